//! A file's comments: collecting them as they are read, with the blank lines between paragraphs, and writing them.

use std::io::{self, Write};

use glidefield_model::Pattern;

use super::error::ReadError;
use super::extras::Extras;
use super::limits;
use super::strings::is_blank;
use super::text::Line;
use super::written_text::{written_comments, written_name};

#[derive(Default)]
pub(super) struct Remarks {
    pub lines: Vec<String>,
    bytes: usize,
    /// The number of the last line of the file that was a comment.
    last: Option<u64>,
}

impl Remarks {
    pub(crate) fn add(&mut self, text: &str) -> Result<(), ReadError> {
        self.bytes += text.len() + limits::COMMENT_OVERHEAD;
        if self.bytes > limits::COMMENTS {
            return Err(past_limit!("the comments are longer than 16 MiB"));
        }
        self.lines.push(text.trim_end_matches(is_blank).to_owned());
        Ok(())
    }

    /// Adds the `text` of `line`, and the blank lines that part it from the last comment, if nothing else does.
    pub(crate) fn add_from(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        if self.last.is_some_and(|last| last + line.blanks + 1 == line.number) {
            for _ in 0..line.blanks {
                self.add("")?;
            }
        }
        self.last = Some(line.number);
        self.add(text)
    }
}

/// What starts a line in some format.
pub(super) struct LineMarks {
    /// The mark of the pattern's name. If it is empty, the name goes among the extras.
    pub name: &'static str,
    pub comment: &'static str,
}

/// Writes the name, the comments and `extras`.
pub(super) fn write_remarks(
    pattern: &Pattern,
    extras: &Extras,
    marks: LineMarks,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut extras = Extras { name: written_name(pattern), ..extras.clone() };
    if !marks.name.is_empty()
        && let Some(name) = extras.name.take()
    {
        writeln!(out, "{}{name}", marks.name)?;
    }
    for line in written_comments(pattern) {
        let space = if line.is_empty() { "" } else { " " };
        writeln!(out, "{}{space}{line}", marks.comment)?;
    }
    if let Some(comment) = extras.comment() {
        writeln!(out, "{}{comment}", marks.comment)?;
    }
    Ok(())
}
