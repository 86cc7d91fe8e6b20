//! `script`: what each function gives in both languages, and how a script of each is run, stopped and saved.

mod functions;
mod lua;
mod python;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::program::command;

/// A new folder with a glider in `in.rle` and `code` in `scripts/NAME`, and the command that runs that script there.
fn prepared(name: &str, code: &str, options: &str) -> (Command, TempDir) {
    let folder = TempDir::new().unwrap();
    let script = format!("scripts/{name}");
    fs::create_dir(folder.path().join("scripts")).unwrap();
    fs::write(folder.path().join(&script), code).unwrap();
    fs::write(folder.path().join("in.rle"), "x = 3, y = 3\nbo$2bo$3o!").unwrap();
    let mut program = command(&["script", &script].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>());
    program.current_dir(folder.path());
    (program, folder)
}
