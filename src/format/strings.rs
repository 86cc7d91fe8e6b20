//! Small helpers for scanning and quoting text, which every reader shares. None of them reads a stream.

use super::error::ReadError;
use super::limits;
use std::str::FromStr;

/// Whether `character` is white space, or an invisible leftover: a byte order mark, a zero-width space or a Ctrl-Z.
pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// What follows `prefix` in `text`, ignoring ASCII case.
pub(super) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The first 40 characters of `text`, quoted and escaped for an error message, with `…` if there are more.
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
