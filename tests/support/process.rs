//! Running other programs, and waiting.

use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ran {
    /// Its exit status, unless a signal ended it.
    pub status: Option<i32>,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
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

/// Waits until `ready`, which is asked again and again.
#[track_caller]
pub fn eventually(what: &str, mut ready: impl FnMut() -> bool) {
    let began = Instant::now();
    while !ready() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
