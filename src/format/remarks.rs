//! A file's comments as they are read, with the blank lines between their paragraphs.

use super::error::ReadError;
use super::limits;
use super::text::{Line, is_blank};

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
