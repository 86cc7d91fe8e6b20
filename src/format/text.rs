//! Bytes to lines, whatever the line ends. Every text format is read through this.
//!
//! Text is UTF-8 unless a byte order mark says UTF-16. No other encoding is guessed at: a byte that cannot be decoded
//! becomes U+FFFD, which no format takes for data.

use std::io::Read;

use encoding_rs::{Decoder, UTF_8};

use super::error::ReadError;
use super::limits;
use super::strings::is_blank;
use super::wrapping::{self, LinePiece};

/// The bytes from which a format is told, unless they are nearly all comments.
const HEAD: usize = 1 << 20;
/// The bytes outside comments that are enough to tell a format from.
const SAMPLE: usize = 1 << 16;

/// A file is taken as binary if more than one in eight of this many first bytes is zero.
const BINARY_SAMPLE: usize = 512;

/// A stream of lines.
pub(super) struct Text<'a> {
    stream: Box<dyn Read + 'a>,
    decoder: Decoder,
    /// Whether lines pass through [`wrapping`].
    unwraps: bool,
    buffer: String,
    /// How much of the buffer has been handed out.
    taken: usize,
    exhausted: bool,
    /// The number of the next line.
    number: u64,
    /// How many characters of that line have been handed out.
    skipped: u64,
    /// Whether the last part was cut from a line that is too long.
    was_cut: bool,
    /// The blank lines that have just been handed out.
    blanks: u64,
    /// The bytes of all blank lines so far.
    blank_bytes: usize,
    /// Whether the decoder has replaced a byte.
    is_lossy: bool,
    /// The first line that shows a replaced byte.
    undecodable: Option<u64>,
}

/// A line or a part of one, without its line end and its wrapping.
#[derive(Debug)]
pub(super) struct Line {
    pub text: String,
    /// From 1.
    pub number: u64,
    /// The characters of the file's line that come before the text.
    skipped: u64,
    /// Whether it goes on from a part that was cut for its length.
    pub(crate) is_continuation: bool,
    /// Whether a forum's block of code may end with it.
    pub(crate) ends_block: bool,
    /// The blank lines just before it.
    pub blanks: u64,
}

/// The length of the first line of `text`, and that of its line end, which is 0 if it has none.
fn measure(text: &str) -> (usize, usize) {
    match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
        Some(end) => (end, if text[end..].starts_with("\r\n") { 2 } else { 1 }),
        None => (text.len(), 0),
    }
}

impl<'a> Text<'a> {
    /// The lines of a pattern, without what a forum or an email has put around them.
    pub(crate) fn unwrapped(stream: impl Read + 'a) -> Result<Self, ReadError> {
        Ok(Self { unwraps: true, ..Self::verbatim(stream)? })
    }

    /// The lines as they are.
    pub(crate) fn verbatim(stream: impl Read + 'a) -> Result<Self, ReadError> {
        let mut text = Self {
            stream: Box::new(stream),
            decoder: UTF_8.new_decoder(),
            unwraps: false,
            buffer: String::new(),
            taken: 0,
            exhausted: false,
            number: 1,
            skipped: 0,
            was_cut: false,
            blanks: 0,
            blank_bytes: 0,
            is_lossy: false,
            undecodable: None,
        };
        text.fill(HEAD)?;
        let start = &text.buffer.as_bytes()[..text.buffer.len().min(BINARY_SAMPLE)];
        if start.iter().filter(|&&byte| byte == 0).count() * 8 > start.len() {
            return Err(malformed!(
                "this is not a pattern: it is binary, or is UTF-16 with no byte order mark; save text as UTF-8"
            ));
        }
        Ok(text)
    }

    fn fill(&mut self, length: usize) -> Result<(), ReadError> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        let mut bytes = Vec::new();
        self.exhausted = self.stream.by_ref().take(length as u64).read_to_end(&mut bytes)? < length;
        // With this much room, one call decodes them all.
        self.buffer.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_, _, replaced) = self.decoder.decode_to_string(&bytes, &mut self.buffer, self.exhausted);
        self.is_lossy |= replaced;
        Ok(())
    }

    /// The first line so far in which a byte could not be decoded.
    pub(crate) fn first_undecodable_line(&self) -> Option<u64> {
        self.undecodable
    }

    /// The first lines, trimmed, without using them up: all the opening comments, and some of what follows them. The
    /// last may be cut short.
    pub(crate) fn head(&mut self) -> Result<Vec<String>, ReadError> {
        loop {
            let lines = self.buffered();
            let data: usize = lines.iter().filter(|line| !line.starts_with(['#', '!'])).map(String::len).sum();
            // Its mark and its line end make a comment a little longer in the file than its limit counts it.
            let cost = self.buffer.len() + lines.len() * (limits::COMMENT_OVERHEAD - 8);
            if self.exhausted || data >= SAMPLE || cost > limits::COMMENTS + HEAD {
                return Ok(lines);
            }
            drop(lines);
            self.fill(self.buffer.len())?;
        }
    }

    fn first_piece(&self, line: &str) -> LinePiece {
        if self.unwraps && !self.was_cut { wrapping::first_piece(line) } else { LinePiece::whole(line) }
    }

    fn buffered(&self) -> Vec<String> {
        let mut rest = &self.buffer[self.taken..];
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let (length, end) = measure(rest);
            let piece = self.first_piece(&rest[..length]);
            lines.push(rest[piece.text].trim_matches(is_blank).to_owned());
            rest = &rest[piece.next.unwrap_or(length + end)..];
        }
        lines
    }

    /// Fills the buffer until it holds a whole line or too long a one, and returns the [`measure`] of that line.
    fn buffer_line(&mut self) -> Result<(usize, usize), ReadError> {
        loop {
            let rest = &self.buffer[self.taken..];
            let (length, end) = measure(rest);
            // With a byte beyond the line end in sight, a CR cannot be half of a CRLF.
            if length + end < rest.len() || self.exhausted || (end == 0 && length > limits::LINE) {
                return Ok((length, end));
            }
            self.fill(HEAD.max(rest.len()))?;
        }
    }

    /// The next line, or the next part of one that is longer than [`limits::LINE`].
    pub(crate) fn part(&mut self) -> Result<Option<Line>, ReadError> {
        let (length, end) = self.buffer_line()?;
        if length + end == 0 {
            return Ok(None);
        }
        let whole = &self.buffer[self.taken..][..length];
        let piece = self.first_piece(whole);
        let line = Line {
            skipped: self.skipped + whole[..piece.text.start].chars().count() as u64,
            text: whole[piece.text].to_owned(),
            number: self.number,
            is_continuation: self.was_cut,
            ends_block: piece.ends_block,
            blanks: self.blanks,
        };
        if self.is_lossy && self.undecodable.is_none() && whole.contains(char::REPLACEMENT_CHARACTER) {
            self.undecodable = Some(line.number);
        }
        let used = piece.next.unwrap_or(length + end);
        self.was_cut = end == 0 && piece.next.is_none();
        if used > length {
            self.number += 1;
            self.skipped = 0;
        } else {
            self.skipped += whole[..used].chars().count() as u64;
        }
        self.taken += used;
        if line.trimmed().is_empty() {
            self.blanks += 1;
            self.blank_bytes += used + limits::COMMENT_OVERHEAD;
        } else {
            self.blanks = 0;
        }
        if self.blank_bytes > limits::BLANKS {
            return Err(past_limit!("the file has more than 256 MiB of blank lines").on_line(line.number));
        }
        Ok(Some(line))
    }

    /// The next line.
    pub(crate) fn line(&mut self) -> Result<Option<Line>, ReadError> {
        match self.part()? {
            Some(line) if line.text.len() > limits::LINE => {
                Err(past_limit!("the line is longer than 16 MiB").on_line(line.number))
            }
            line => Ok(line),
        }
    }

    /// Calls `read` on each remaining line that is not blank or that ends a block, and gives its errors their line.
    pub(crate) fn each_with_block_ends(
        &mut self,
        mut read: impl FnMut(&Line) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        while let Some(line) = self.line()? {
            if line.ends_block || !line.trimmed().is_empty() {
                read(&line).map_err(|error| error.on_line(line.number))?;
            }
        }
        Ok(())
    }

    /// Calls `read` on each remaining line that is not blank, and gives its errors their line.
    pub(crate) fn each(&mut self, mut read: impl FnMut(&Line) -> Result<(), ReadError>) -> Result<(), ReadError> {
        self.each_with_block_ends(|line| if line.trimmed().is_empty() { Ok(()) } else { read(line) })
    }
}

impl Line {
    pub(crate) fn trimmed(&self) -> &str {
        self.text.trim_matches(is_blank)
    }

    /// The line up to any comment that starts with `#` or `//`, trimmed.
    pub(crate) fn uncommented(&self) -> &str {
        let code = self.text.split('#').next().and_then(|code| code.split("//").next());
        code.unwrap_or_default().trim_matches(is_blank)
    }

    /// The text of the comment that starts with `#` or `//`, if there is one.
    pub(crate) fn comment(&self) -> Option<&str> {
        let start = [self.text.find('#'), self.text.find("//")].into_iter().flatten().min()?;
        Some(self.text[start..].trim_start_matches(['#', '/']).trim_matches(is_blank))
    }

    /// `error`, at the character that starts at byte `at`.
    pub(crate) fn locate(&self, at: usize, error: ReadError) -> ReadError {
        let before = self.text.char_indices().take_while(|&(start, _)| start < at).count() as u64;
        ReadError { column: Some(self.skipped + before + 1), ..error.on_line(self.number) }
    }

    /// The error for a character at byte `at` that is not one of `expected`.
    pub(crate) fn unexpected(&self, at: usize, expected: &str) -> ReadError {
        let found: String = self.text.get(at..).unwrap_or_default().chars().take(1).collect();
        self.locate(at, malformed!("expected {expected}, found {found:?}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_in_every_encoding_and_with_any_line_ends() {
        let utf16: Vec<u8> = "\u{feff}é\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\n\nb".as_bytes(), "\u{feff}é\r\n\r\nb\r\n".as_bytes(), "é\r\rb".as_bytes(), &utf16] {
            let (mut text, mut lines) = (Text::unwrapped(bytes).unwrap(), Vec::new());
            while let Some(line) = text.line().unwrap() {
                lines.push(format!("{}:{}:{}", line.number, line.blanks, line.text));
            }
            assert_eq!(lines, ["1:0:é", "2:0:", "3:1:b"]);
        }
    }
}
