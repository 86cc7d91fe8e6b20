//! A file's comments as they are read, and whether a text that was taken for one might be more than that.

use super::error::ReadError;
use super::limits;
use super::text::{Line, after, is_blank};
use crate::model::rule::RuleSpec;

#[derive(Default)]
pub(super) struct Remarks {
    pub lines: Vec<String>,
    bytes: usize,
    /// The number of the last line of the file that was a comment, or one of the blank lines after it, and how many of
    /// those there are. They are kept only if another comment follows.
    last: Option<(u64, u64)>,
}

impl Remarks {
    pub fn add(&mut self, text: &str) -> Result<(), ReadError> {
        self.bytes += text.len() + limits::COMMENT_OVERHEAD;
        if self.bytes > limits::COMMENTS {
            return Err(past_limit!("the comments are longer than 16 MiB"));
        }
        self.lines.push(text.trim_end_matches(is_blank).to_owned());
        Ok(())
    }

    /// The blank lines between the last comment and `line`, if nothing else is.
    fn gap(&self, line: &Line) -> Option<u64> {
        self.last.filter(|&(last, _)| last + line.blanks + 1 == line.number).map(|(_, blanks)| blanks + line.blanks)
    }

    /// Adds the `text` of `line`, and the blank lines that part it from the paragraph before.
    pub fn add_from(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        (0..self.gap(line).unwrap_or(0)).try_for_each(|_| self.add(""))?;
        self.last = Some((line.number, 0));
        self.add(text)
    }

    /// Notes a line that is blank but for a mark, such as an email's `>`.
    pub fn skip(&mut self, line: &Line) {
        self.last = self.gap(line).map(|blanks| (line.number, blanks + 1));
    }

    /// The rule in a comment such as `Rule: B36/S23` or `HighLife`, or after a tag such as `#R` where that means nothing.
    pub fn named_rule(&self) -> Option<RuleSpec> {
        self.lines.iter().find_map(|comment| {
            let comment = comment.trim_start_matches(is_blank);
            let tagged = || ["R ", "U ", "T "].into_iter().find_map(|tag| comment.strip_prefix(tag));
            let mentioned = comment.to_ascii_lowercase().find("rule").map(|at| &comment[at + "rule".len()..]);
            // Digits alone, as in 3/4, may be anything.
            let Some(rest) = mentioned.or_else(tagged) else {
                return comment.parse().ok().filter(|_| comment.contains(char::is_alphabetic) && comment.len() > 3);
            };
            let rest = rest.trim_start_matches(|c| c == ':' || c == '=' || is_blank(c));
            let rest = after(rest, "is ").unwrap_or(rest);
            let first = rest.split(is_blank).next().filter(|word| word.contains(['/', 'L']));
            rest.parse().ok().or_else(|| first?.trim_end_matches([',', '.']).parse().ok())
        })
    }
}

/// Whether `word` would be cells in RLE or in a picture, and is nothing in English.
fn is_cells(word: &str) -> bool {
    let made_of = |alphabet: &str| word.chars().all(|c| c.is_ascii_digit() || alphabet.contains(c));
    let runs = made_of("bo.A$!") && word.contains(['o', 'A']);
    let counted = word.contains('$') || (word.ends_with('!') && word.contains(|c: char| c.is_ascii_digit()));
    let row = made_of(".*O$") && word.trim_end_matches('.').contains('.') && word.contains(['*', 'O']);
    (runs && counted) || row
}

/// Whether a whole line of prose looks like part of a pattern.
pub(super) fn is_like_cells(text: &str) -> bool {
    let made_of = |alphabet: &str| text.len() > 1 && text.chars().all(|c| alphabet.contains(c));
    let row = made_of("O.") || (made_of("o#.") && text.contains('.'));
    let runs = made_of("0123456789bo$!") && text.contains(|c: char| c == '!' || c.is_ascii_digit());
    let states = made_of("0123456789.ABCDEF$!") && text.contains('$');
    let mut words = text.split(is_blank).filter(|word| !word.is_empty());
    ((row || runs || states) && text.contains(['O', 'o', '#', 'A']))
        || super::draft::is_position(text)
        || super::rle::data_in_sentence(text).is_some()
        || (words.next().is_some_and(is_cells) && words.all(|word| word.is_ascii() && is_cells(word)))
}

/// Whether there may be cells anywhere in `text`, as there are when a file has lost its line ends.
pub(super) fn may_hold_cells(text: &str) -> bool {
    let words: Vec<&str> = text.split(|c| c == ',' || is_blank(c)).filter(|word| !word.is_empty()).collect();
    let is_solid =
        |word: &str| word.len() > 1 && (word.bytes().all(|byte| byte == b'O') || word.bytes().all(|byte| byte == b'*'));
    words.iter().any(|word| is_cells(word) || is_solid(word) || *word == "#L")
        || words.windows(2).any(|pair| pair.iter().all(|word| word.parse::<i128>().is_ok()))
}
