//! The process's streams. Nothing here panics on a closed stream, as `println!` does.

use std::fmt::Display;
use std::io::{self, Write};

pub(crate) use glidefield_process::notices::{print_notice as notice, printable};

/// Writes `line` and a newline to standard output, and flushes it. The control characters and line separators that JSON
/// leaves unescaped are written as `\uXXXX`, which keeps a line of JSON valid.
pub(crate) fn print_line(line: impl Display) -> io::Result<()> {
    let mut line = format!("{line}\n");
    while let Some(control) = line.chars().find(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}')) {
        line = line.replace(control, &format!("\\u{:04x}", u32::from(control)));
    }
    let mut out = io::stdout().lock();
    out.write_all(line.as_bytes())?;
    out.flush()
}
