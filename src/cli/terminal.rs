//! The process's streams and Ctrl-C. Nothing here panics on a closed stream, as `println!` does.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use crate::engine::Cancel;
use crate::format;

/// The exit status of a program that SIGINT stopped.
pub(super) const INTERRUPTED: u8 = 130;

static CANCEL: OnceLock<Cancel> = OnceLock::new();

/// Makes Ctrl-C end the program at once, unless a command has asked for [`interrupt`] and it is the first.
pub(super) fn handle_interrupts() {
    // If no handler can be set, Ctrl-C still stops the program, only less tidily.
    let _ = ctrlc::set_handler(|| match CANCEL.get() {
        Some(cancel) if !cancel.is_cancelled() => cancel.cancel(),
        _ => {
            format::discard_unfinished_saves();
            std::process::exit(INTERRUPTED.into());
        }
    });
}

/// The flag that Ctrl-C raises from now on, for work that has something to tidy or save before it stops.
pub fn interrupt() -> Cancel {
    CANCEL.get_or_init(Cancel::default).clone()
}

/// `text` with its control characters spelt out, so that a file cannot send commands to the terminal.
pub(super) fn printable(text: &str) -> String {
    let spelt = |c: char| if c.is_control() && c != '\t' { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spelt).collect()
}

/// Tells the user something, on standard error.
pub fn notice(sentence: &str) {
    let _ = writeln!(io::stderr(), "glidefield: {}", printable(sentence));
}

/// Writes a result to standard output, and sends it at once.
pub fn print_line(line: impl Display) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(format!("{line}\n").as_bytes())?;
    out.flush()
}
