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

/// The bytes that are read from the stream first. The format is detected from them, unless they are nearly all
/// comments.
const HEAD: usize = 1 << 20;
/// The bytes that are read at a time after that: few enough to stay in a core's cache.
const REFILL: usize = 1 << 16;
/// Once this many bytes outside comments have been buffered, there are enough to detect the format.
const SAMPLE: usize = 1 << 16;

/// Plain lines are joined up to about this many bytes, which stay in a core's nearest cache.
const JOINED: usize = 1 << 12;

/// How many of a file's first bytes are sampled. The file is taken as binary if over an eighth of them are zero.
const BINARY_SAMPLE: usize = 512;

/// A stream of lines.
pub(super) struct Text<'a> {
    stream: Box<dyn Read + 'a>,
    decoder: Decoder,
    /// Whether email quoting and forum code tags are stripped from each line, by [`wrapping`].
    unwraps: bool,
    /// The bytes last read from the stream. They are kept only so that their memory is used again.
    bytes: Vec<u8>,
    buffer: String,
    /// How many bytes at the start of `buffer` have already been returned as lines.
    taken: usize,
    /// Whether the end of the stream has been read into `buffer`.
    exhausted: bool,
    /// The number of the next line.
    number: u64,
    /// How many characters of the current line have already been returned, when it comes in several parts.
    skipped: u64,
    /// Whether the text last returned stopped short of a line end, as it does when a line is too long to buffer.
    was_cut: bool,
    /// The number of consecutive blank lines that have just been returned.
    blanks: u64,
    /// The bytes of all blank lines so far.
    blank_bytes: usize,
    /// Whether the decoder has met an invalid byte, and replaced it with U+FFFD.
    is_lossy: bool,
    /// The number of the first line in which an invalid byte was replaced with U+FFFD.
    undecodable: Option<u64>,
}

/// A line of a file, or part of one, without its line end, email quoting or forum code tags.
#[derive(Debug)]
pub(super) struct Line {
    pub text: String,
    /// The line's number in the file, counted from 1.
    pub number: u64,
    /// The number of characters on the file's line before `text`, so that errors give the right column.
    skipped: u64,
    /// Whether this text continues a line that was too long to be returned whole.
    pub(crate) is_continuation: bool,
    /// Whether a forum's code block may end with this line, at a closing tag or a Markdown fence.
    pub(crate) ends_block: bool,
    /// The number of blank lines just before this line.
    pub blanks: u64,
    /// If `text` is several of the file's lines joined together, the offset in it at which each of them ends.
    line_ends: Vec<usize>,
}

/// The length in bytes of the line end with which `text` starts, or 0 if it starts with none.
fn line_end(text: &str) -> usize {
    match text.as_bytes() {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

/// The length in bytes of the first line of `text`, and that of its line end, which is 0 if it has none.
fn measure(text: &str) -> (usize, usize) {
    let length = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
    (length, line_end(&text[length..]))
}

impl<'a> Text<'a> {
    /// Opens `stream` as lines of text, with email quoting and forum code tags stripped from each line.
    pub(crate) fn unwrapped(stream: impl Read + 'a) -> Result<Self, ReadError> {
        Ok(Self { unwraps: true, ..Self::verbatim(stream)? })
    }

    /// Opens `stream` as lines of text, with nothing stripped from them. Fails if its first bytes look binary.
    pub(crate) fn verbatim(stream: impl Read + 'a) -> Result<Self, ReadError> {
        let mut text = Self {
            stream: Box::new(stream),
            decoder: UTF_8.new_decoder(),
            unwraps: false,
            bytes: Vec::new(),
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

    /// Drops the text already returned from the buffer, then reads up to `length` more bytes and decodes them into it.
    /// Sets `exhausted` at the end of the stream, and `is_lossy` if a byte could not be decoded.
    fn fill(&mut self, length: usize) -> Result<(), ReadError> {
        // `self.taken` is the bytes already returned.
        self.buffer.drain(..std::mem::take(&mut self.taken));
        let bytes = &mut self.bytes;
        bytes.clear();
        self.exhausted = self.stream.by_ref().take(length as u64).read_to_end(bytes)? < length;
        // Reserve room for the worst case, so that one call decodes all the bytes. The decoder touches every page of
        // that room, so give back what the head needed.
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        self.buffer.shrink_to(2 * (self.buffer.len() + room));
        self.buffer.reserve(room);
        let (_, _, replaced) = self.decoder.decode_to_string(bytes, &mut self.buffer, self.exhausted);
        self.is_lossy |= replaced;
        Ok(())
    }

    /// The first line so far in which a byte could not be decoded.
    pub(crate) fn first_undecodable_line(&self) -> Option<u64> {
        self.undecodable
    }

    /// The first lines, trimmed, without using them up: all the opening comments, and some of what follows them. The
    /// last may be cut short. The buffer is filled until it has `SAMPLE` bytes outside comments, the stream ends, or
    /// the comments pass their limit.
    pub(crate) fn head(&mut self) -> Result<Vec<String>, ReadError> {
        loop {
            let lines = self.buffered();
            let data: usize = lines.iter().filter(|line| !line.starts_with(['#', '!'])).map(String::len).sum();
            // Estimate the memory that the buffered comments will count against the limit on a file's comments. The
            // buffer also holds each line's prefix and line end, which that limit does not count, so allow 8 bytes less
            // overhead for each line.
            let cost = self.buffer.len() + lines.len() * (limits::COMMENT_OVERHEAD - 8);
            if self.exhausted || data >= SAMPLE || cost > limits::COMMENTS + HEAD {
                return Ok(lines);
            }
            drop(lines);
            self.fill(self.buffer.len())?;
        }
    }

    /// Locates the text of `line` up to its first forum code tag, without email quoting. The whole line is taken if
    /// stripping is off, or if it continues an over-long line.
    fn first_piece(&self, line: &str) -> LinePiece {
        if self.unwraps && !self.was_cut { wrapping::first_piece(line) } else { LinePiece::whole(line) }
    }

    /// All the unread lines now in the buffer, trimmed and stripped of any forum tags, without consuming them.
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

    /// Fills the buffer until it holds a whole line, or more than a line may have. Returns the length in bytes of that
    /// line and of its line end, which is 0 if none was found.
    fn buffer_line(&mut self) -> Result<(usize, usize), ReadError> {
        loop {
            let rest = &self.buffer[self.taken..];
            let (length, end) = measure(rest);
            // Read a byte past the line end first: a CR at the very end of the buffer could be half of a CRLF.
            if length + end < rest.len() || self.exhausted || (end == 0 && length > limits::LINE) {
                return Ok((length, end));
            }
            self.fill(REFILL.max(rest.len()))?;
        }
    }

    /// The next line, or `None` at the end. A line comes in several parts if it is longer than [`limits::LINE`], or if
    /// forum code tags split it.
    ///
    /// Fails if the file has too many blank lines.
    pub(crate) fn part(&mut self) -> Result<Option<Line>, ReadError> {
        // `self.taken` is the buffered bytes already returned, and `skipped` the characters of the line before this
        // part. `was_cut` says that a part stopped short of its line end, and `blanks` counts consecutive blank lines.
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
            line_ends: Vec::new(),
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

    /// A quick [`Self::part`], which joins as many of the next lines as are buffered, plain and not empty, or returns
    /// `None` if there are none. `plain_length` counts the plain bytes at the start of a text. It must accept only
    /// ASCII, with no blank, line end, quoting or tag.
    pub(crate) fn join_plain_lines(&mut self, plain_length: impl Fn(&[u8]) -> usize) -> Option<Line> {
        if self.was_cut || self.skipped != 0 {
            return None;
        }
        let number = self.number;
        let mut text = String::new();
        let mut line_ends = Vec::new();
        while text.len() < JOINED {
            let rest = &self.buffer[self.taken..];
            let length = plain_length(rest.as_bytes());
            let end = line_end(&rest[length..]);
            // A byte must follow the line end, since a CR at the very end of the buffer could be half of a CRLF.
            if length == 0 || end == 0 || length + end == rest.len() {
                break;
            }
            text.push_str(&rest[..length]);
            line_ends.push(text.len());
            self.number += 1;
            self.taken += length + end;
        }
        if text.is_empty() {
            return None;
        }
        let blanks = std::mem::take(&mut self.blanks);
        Some(Line { text, number, skipped: 0, is_continuation: false, ends_block: false, blanks, line_ends })
    }

    /// The next line, or `None` at the end of the text. A line longer than 16 MiB is an error.
    pub(crate) fn line(&mut self) -> Result<Option<Line>, ReadError> {
        match self.part()? {
            Some(line) if line.text.len() > limits::LINE => {
                Err(past_limit!("the line is longer than 16 MiB").on_line(line.number))
            }
            line => Ok(line),
        }
    }

    /// Calls `read` on each remaining line that is not blank, and also on blank ones that end a forum's code block.
    /// Attaches the line's number to any error.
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

    /// Calls `read` on each remaining line that is not blank, and attaches the line's number to any error.
    pub(crate) fn each(&mut self, mut read: impl FnMut(&Line) -> Result<(), ReadError>) -> Result<(), ReadError> {
        self.each_with_block_ends(|line| if line.trimmed().is_empty() { Ok(()) } else { read(line) })
    }
}

impl Line {
    /// The number of the file's line that has the byte `at` of this text.
    pub(crate) fn number_at(&self, at: usize) -> u64 {
        self.number + self.line_ends.partition_point(|&end| end <= at) as u64
    }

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

    /// Attaches to `error` the line and the column of the character at byte `at` of the text.
    pub(crate) fn locate(&self, at: usize, error: ReadError) -> ReadError {
        let line_start = self.line_ends.iter().copied().rfind(|&end| end <= at).unwrap_or(0);
        let characters = self.text[line_start..].char_indices();
        let before = characters.take_while(|&(start, _)| line_start + start < at).count() as u64;
        ReadError { column: Some(self.skipped + before + 1), ..error.on_line(self.number_at(at)) }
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
