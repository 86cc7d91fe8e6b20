//! A file's comments: collecting them as they are read, with the blank lines between paragraphs, and writing them.

use std::io::{self, Write};

use glidefield_model::Pattern;

use super::error::ReadError;
use super::extras::Extras;
use super::limits;
use super::strings::is_blank;
use super::text::Line;
use super::written_text::{written_comments, written_name};

/// The comments read from a file so far.
#[derive(Default)]
pub(super) struct Remarks {
    pub lines: Vec<String>,
    /// The memory that the comments take, in bytes, which counts against their limit.
    bytes: usize,
    /// The number of the last line of the file that was a comment.
    last: Option<u64>,
}

impl Remarks {
    /// Appends `text` as a line of comment. Fails once all the comments together exceed 16 MiB.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), ReadError> {
        self.bytes += text.len() + limits::COMMENT_OVERHEAD;
        if self.bytes > limits::COMMENTS {
            return Err(past_limit!("the comments are longer than 16 MiB"));
        }
        self.lines.push(text.trim_end_matches(is_blank).to_owned());
        Ok(())
    }

    /// Appends `text`, from `line`, as a comment. If only blank lines separate it from the previous comment, they are
    /// kept too, as empty comments.
    pub(crate) fn add_from(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        // `self.last` is the line number of the previous comment, and `line.blanks` the number of blank lines just
        // before `line`.
        if self.last.is_some_and(|last| last + line.blanks + 1 == line.number) {
            for _ in 0..line.blanks {
                self.add("")?;
            }
        }
        self.last = Some(line.number);
        self.add(text)
    }
}

/// The prefixes with which a file format starts its name line and its comment lines.
pub(super) struct LineMarks {
    /// The prefix of the line that names the pattern. If empty, the name goes in glidefield's metadata comment.
    pub name: &'static str,
    pub comment: &'static str,
}

/// Writes the name and comments of `pattern`, and then `extras` as glidefield's metadata comment. `marks` gives the
/// format's prefixes for those lines.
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
