//! Bytes to lines, whatever the encoding and the line ends. Every text format is read through this.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{Cursor, Read};
use std::str::FromStr;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{Cause, ReadError};
use super::limits;

/// The bytes from which a format is told, unless they are nearly all comments.
const HEAD: usize = 1 << 20;
/// The bytes that are enough of all that is not a comment.
const SAMPLE: usize = 1 << 16;

/// A stream of lines.
pub(super) struct Text<'a> {
    stream: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    taken: usize,
    /// The bytes that have been read of the file as it is stored, before any unpacking.
    stored: &'a Cell<u64>,
    exhausted: bool,
    /// The number of the next line, and how many of its bytes have been handed out.
    next: (u64, u64),
    /// The blank lines that have just been handed out.
    blanks: u64,
}

/// A line, or a part of a very long one, without its line end.
#[derive(Debug)]
pub(super) struct Line {
    pub text: String,
    /// From 1.
    pub number: u64,
    /// The bytes of the line that came in earlier parts.
    pub skipped: u64,
    /// The blank lines just before it.
    pub blanks: u64,
}

/// Whether `character` takes no part in any format: white space, or a mark that editors and web pages leave unseen.
pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// What follows `prefix` in `text`, in either case.
pub(super) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The start of `text` in quotes, safe to print.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// Reads a whole number of any size, such as a generation. `what` names it in the error.
pub(super) fn big_number<T: FromStr>(text: &str, what: &str) -> Result<T, ReadError> {
    if text.len() > limits::DIGITS {
        return Err(past_limit!("{what} has more than {} digits", limits::DIGITS));
    }
    text.parse().map_err(|_| malformed!("expected {what}, found {}", quoted(text)))
}

/// The text of a line. A Markdown fence has none. Old files have comments in Latin-1, and no way of saying so.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.trim_ascii().strip_prefix(b"```").is_some_and(|language| language.iter().all(u8::is_ascii_alphabetic)) {
        return Cow::Borrowed("");
    }
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

/// The length of the first line of `bytes`, and that of its line end, which is 0 if it has none.
fn measure(bytes: &[u8]) -> (usize, usize) {
    match bytes.iter().position(|&byte| byte == b'\n' || byte == b'\r') {
        Some(end) => (end, if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 }),
        None => (bytes.len(), 0),
    }
}

impl<'a> Text<'a> {
    pub fn new(mut stream: impl Read + 'a, stored: &'a Cell<u64>) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        stream.by_ref().take(2).read_to_end(&mut start)?;
        let unmarked = match start[..] {
            [1..=255, 0] => Some(UTF_16LE),
            [0, 1..=255] => Some(UTF_16BE),
            _ => None,
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(unmarked).utf8_passthru(true).strip_bom(true);
        let stream = Box::new(decoder.build(Cursor::new(start).chain(stream)));
        let mut text = Self { stream, buffer: Vec::new(), taken: 0, stored, exhausted: false, next: (1, 0), blanks: 0 };
        text.fill(HEAD)?;
        match text.buffer.iter().take(512).any(|&byte| byte == 0) {
            true => Err(Cause::Unrecognised.into()),
            false => Ok(text),
        }
    }

    fn fill(&mut self, bytes: usize) -> Result<(), ReadError> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        self.exhausted = self.stream.by_ref().take(bytes as u64).read_to_end(&mut self.buffer)? < bytes;
        Ok(())
    }

    /// The first lines, trimmed, without using them up: all the opening comments, and some of what follows them. The
    /// last may be cut short.
    pub fn head(&mut self) -> Result<Vec<String>, ReadError> {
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

    fn buffered(&self) -> Vec<String> {
        let mut rest = &self.buffer[self.taken..];
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let (length, end) = measure(rest);
            lines.push(decode(&rest[..length]).trim_matches(is_blank).to_owned());
            rest = &rest[length + end..];
        }
        lines
    }

    /// The stored bytes read so far, which earn the file its memory: see [`limits::blocks`].
    pub fn stored(&self) -> u64 {
        self.stored.get()
    }

    /// The next line, or the next part of one that is longer than [`limits::LINE`].
    pub fn part(&mut self) -> Result<Option<Line>, ReadError> {
        loop {
            let rest = &self.buffer[self.taken..];
            let (length, end) = measure(rest);
            // With a byte beyond the line end in sight, a CR cannot be half of a CRLF.
            if length + end < rest.len() || self.exhausted || (end == 0 && length > limits::LINE) {
                let (number, skipped) = self.next;
                let (text, blanks) = (String::from(decode(&rest[..length])), self.blanks);
                self.blanks = if text.chars().all(is_blank) { blanks + 1 } else { 0 };
                let line = (!rest.is_empty()).then_some(Line { text, number, skipped, blanks });
                self.next = if end == 0 { (number, skipped + length as u64) } else { (number + 1, 0) };
                self.taken += length + end;
                return Ok(line);
            }
            self.fill(HEAD.max(rest.len()))?;
        }
    }

    /// The next line.
    pub fn line(&mut self) -> Result<Option<Line>, ReadError> {
        match self.part()? {
            Some(line) if line.text.len() > limits::LINE => {
                Err(past_limit!("the line is longer than 16 MiB").on_line(line.number))
            }
            line => Ok(line),
        }
    }

    /// Calls `read` on each remaining line that is not blank, and gives its errors their line.
    pub fn each(&mut self, mut read: impl FnMut(&Line, u64) -> Result<(), ReadError>) -> Result<(), ReadError> {
        while let Some(line) = self.line()? {
            if !line.trimmed().is_empty() {
                read(&line, self.stored()).map_err(|error| error.on_line(line.number))?;
            }
        }
        Ok(())
    }
}

impl Line {
    pub fn trimmed(&self) -> &str {
        self.text.trim_matches(is_blank)
    }

    /// The line up to any comment that starts with `#` or `//`, trimmed.
    pub fn uncommented(&self) -> &str {
        let code = self.text.split('#').next().and_then(|code| code.split("//").next());
        code.unwrap_or_default().trim_matches(is_blank)
    }

    /// `error`, at the character that starts at byte `at`.
    pub fn locate(&self, at: usize, error: ReadError) -> ReadError {
        let before = self.text.char_indices().take_while(|&(start, _)| start < at).count() as u64;
        ReadError { column: Some(self.skipped + before + 1), ..error.on_line(self.number) }
    }

    /// The error for a character at byte `at` that is not one of `expected`.
    pub fn unexpected(&self, at: usize, expected: &str) -> ReadError {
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
        for bytes in ["é\n\nb".as_bytes(), "\u{feff}é\r\n\r\nb\r\n".as_bytes(), b"\xe9\r\rb", &utf16] {
            let (stored, mut lines) = (Cell::new(0), Vec::new());
            let mut text = Text::new(bytes, &stored).unwrap();
            while let Some(line) = text.line().unwrap() {
                lines.push(format!("{}:{}:{}", line.number, line.blanks, line.text));
            }
            assert_eq!(lines, ["1:0:é", "2:0:", "3:1:b"]);
        }
    }
}
