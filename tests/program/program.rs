//! Running the real binary, as a user would.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use glidefield_testing::process::{Ran, finish};
use glidefield_testing::shim::Shim;

/// The program with these arguments, no display, and all three streams piped.
pub(crate) fn command(arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_glidefield"));
    command.args(arguments).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs the program with the words of `line`, followed by `paths`, which may hold blanks.
pub(crate) fn run(line: &str, paths: &[&PathBuf], input: &str) -> Ran {
    let words = line.split_whitespace().map(OsStr::new);
    finish(command(&words.chain(paths.iter().map(|path| path.as_os_str())).collect::<Vec<_>>()), input)
}

/// Running the program on a machine with faults.
pub(crate) trait RunOnShim {
    /// Runs the program with the words of `line`, which must end without a panic or a crash.
    fn run(&self, line: &str) -> Ran;
}

impl RunOnShim for Shim {
    #[track_caller]
    fn run(&self, line: &str) -> Ran {
        let ran = finish(self.around(command(&line.split_whitespace().collect::<Vec<_>>())), "");
        assert!(matches!(ran.status, Some(0 | 1)) && !ran.err.contains("panicked"), "{}: {ran:?}", self.faults);
        ran
    }
}
