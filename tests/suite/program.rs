//! Running the real binary, as a user would.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// The program with these arguments, no display, and all three streams piped.
pub fn command(arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_glidefield"));
    command.args(arguments).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs `command` to its end, with `input` on its standard input.
pub fn finish(mut command: Command, input: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    // A program that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    // Python ends its lines as the system does.
    let text = |bytes| String::from_utf8(bytes).unwrap().replace(if cfg!(windows) { "\r\n" } else { "\n" }, "\n");
    Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs the program with the words of `line`, followed by `paths`, which may hold blanks.
pub fn run(line: &str, paths: &[&PathBuf], input: &str) -> Ran {
    let words = line.split_whitespace().map(OsStr::new);
    finish(command(&words.chain(paths.iter().map(|path| path.as_os_str())).collect::<Vec<_>>()), input)
}

impl Ran {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.err);
        &self.out
    }

    /// Each line of it as JSON.
    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.ok().lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// One field of each line, with blanks between.
    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        self.json().iter().map(|line| line[name].to_string()).collect::<Vec<_>>().join(" ")
    }

    /// Checks that the run failed with `status`, no result, and a message that holds `words`.
    #[track_caller]
    pub fn refused(&self, status: i32, words: &str) {
        assert!(self.status == Some(status) && self.out.is_empty() && self.err.contains(words), "{words}: {self:?}");
    }
}

/// Waits until `ready`, which is asked again and again.
#[track_caller]
pub fn eventually(what: &str, mut ready: impl FnMut() -> bool) {
    let began = Instant::now();
    while !ready() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
