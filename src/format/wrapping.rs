//! The one pass that strips what forums and email put around a pattern: quoting, code tags and Markdown's fences.
//!
//! Only those marks go. Prose stays, for the reader to keep as a comment, and a tag within a line parts it:
//!
//! ```text
//! > Try this: [code]bo$2bo$3o![/code] Nice?    becomes    Try this:
//!                                                         bo$2bo$3o!
//!                                                         Nice?
//! ```

use std::ops::Range;

use super::strings::{after, is_blank};

const OPENING_TAGS: [&str; 3] = ["[code]", "<pre>", "Code: Select all"];
const CLOSING_TAGS: [&str; 2] = ["[/code]", "</pre>"];
/// In a line of more bytes than this, forum code tags are looked for only at the ends, because each tag within a line
/// costs another scan of it.
const LONGEST_PARTED: usize = 1000;

/// The part of a line up to its first inner forum code tag, without email quoting or opening tags.
pub(super) struct LinePiece {
    /// The byte range of the line that holds this part's text.
    pub text: Range<usize>,
    /// The byte offset at which the line continues after a code tag, or `None` if nothing follows.
    pub next: Option<usize>,
    /// Whether a forum's code block may end here, at a closing tag or a Markdown fence.
    pub(crate) ends_block: bool,
}

impl LinePiece {
    pub(crate) fn whole(line: &str) -> Self {
        Self { text: 0..line.len(), next: None, ends_block: false }
    }
}

/// Locates the text of `line` after any email quoting and opening code tags, up to the next forum tag such as
/// `[/code]`. A tag within a comment stays as text, and a Markdown fence gives no text.
pub(super) fn first_piece(line: &str) -> LinePiece {
    let mut text = unquoted(line);
    if is_fence(text) {
        return LinePiece { text: 0..0, next: None, ends_block: true };
    }
    while let Some(rest) = OPENING_TAGS.iter().find_map(|tag| after(text.trim_start_matches(is_blank), tag)) {
        text = rest;
    }
    let start = line.len() - text.len();
    let Some((at, tag)) = first_tag(text).filter(|&(at, _)| !is_comment(&text[..at])) else {
        return LinePiece { text: start..line.len(), next: None, ends_block: false };
    };
    let next = start + at + tag.len();
    LinePiece {
        text: start..start + at,
        next: Some(next).filter(|&next| !line[next..].chars().all(is_blank)),
        ends_block: CLOSING_TAGS.contains(&tag),
    }
}

/// `line` without the leading `>` of a quoted email. A `>` before a comma stays: it is a variable in a rule's table.
fn unquoted(mut line: &str) -> &str {
    while let Some(rest) = line.trim_start_matches(is_blank).strip_prefix('>').filter(|rest| !rest.starts_with(',')) {
        line = rest.strip_prefix([' ', '\u{a0}']).unwrap_or(rest);
    }
    line
}

/// Whether `line` is a Markdown code fence: three backticks, and perhaps a language's name.
fn is_fence(line: &str) -> bool {
    let language = line.trim_matches(is_blank).strip_prefix("```");
    language.is_some_and(|language| language.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// The byte offset of the first forum code tag in `text`, such as `[code]` or `</pre>`, and that tag. In a very long
/// line, only a closing tag at the end is found.
fn first_tag(text: &str) -> Option<(usize, &'static str)> {
    let tag_at = |at: usize| {
        let rest = text.get(at..)?;
        let tag = OPENING_TAGS.iter().chain(&CLOSING_TAGS).find(|tag| after(rest, tag).is_some())?;
        Some((at, *tag))
    };
    if text.len() > LONGEST_PARTED {
        let end = text.trim_end_matches(is_blank).len();
        return CLOSING_TAGS.iter().find_map(|tag| tag_at(end.checked_sub(tag.len())?));
    }
    memchr::memchr2_iter(b'[', b'<', text.as_bytes()).find_map(tag_at)
}

/// Whether `text`, the start of a line, has begun a comment, so that a forum code tag after it is only being quoted.
/// MCell's `#L` data and rows of cells also start with `#`, but are not comments.
fn is_comment(text: &str) -> bool {
    let text = text.trim_start_matches(is_blank);
    let is_marked = text.starts_with(['#', '!']) && text.contains(is_blank) && !text.starts_with("#L ");
    is_marked || text.contains("# ")
}
