//! Finding and reading the header of RLE: `x = 3, y = 3, rule = B3/S23`, and any further fields.
//!
//! A file that has lost its line ends has comments before the header and data after it, all on one line. So a header
//! is looked for anywhere in a line, with a limit on the tries, since each may read the rest of the line.

use super::error::ReadError;
use super::label::is_birth_and_survival;
use super::pattern_builder::PatternBuilder;
use super::point_syntax;
use super::strings::{after, is_blank, quoted};
use super::text::Line;

/// The most words of a line that are tried as the start of an RLE header. Each try may read the rest of the line.
const TRIES: usize = 16;
/// The most commas, semicolons and blanks that are tried as the end of one header field's value.
const SEPARATORS_TRIED: usize = 64 * TRIES;
/// A word of at least this many bytes after the header's rule is taken for cell data, even if it has no `$`.
const DATA_WIDTH: usize = 60;
/// RLE header fields by which other programs set their view and speed. They are ignored without a warning to the user.
const VIEW_FIELDS: [&str; 6] = ["h", "v", "skip", "fps", "color", "colour"];

fn is_separator(character: char) -> bool {
    character == ',' || character == ';' || is_blank(character)
}

/// Splits a leading `key = …` of `text` into the key and all the text after `=`. `None` if `text` starts otherwise.
fn any_field(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(is_separator);
    let (key, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic())?);
    let value = rest.trim_start_matches(is_blank).strip_prefix('=')?.trim_start_matches(is_blank);
    // Reject a second `=`: a rule in MAP notation is base64 and may end in `==`, which must not be taken for `key=`.
    (!key.is_empty() && !value.starts_with('=')).then_some((key, value))
}

fn is_rule_key(key: &str) -> bool {
    matches!(after(key, "rule"), Some("" | "s" | "S" | "string" | "String"))
}

/// If `text` starts with `key = 123`, returns the digits and the text after them.
fn size_field<'a>(text: &'a str, key: &str) -> Option<(&'a str, &'a str)> {
    let (_, value) = any_field(text).filter(|(found, _)| found.eq_ignore_ascii_case(key))?;
    let end = value.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(value.len());
    (end > 0).then(|| value.split_at(end))
}

/// Whether `text`, which follows a blank in an RLE header field's value, starts the cell data. `after_rule` says that
/// the field is the rule; the values of other fields may hold ordinary words.
fn starts_data(text: &str, after_rule: bool) -> bool {
    // `NW` and `N@` start a rule's list of neighbour weights, which is not data even if it has `DATA_WIDTH` bytes or
    // more.
    let word = text.split(is_blank).next().unwrap_or_default();
    let runs = word.split('!').next().unwrap_or_default();
    if !after_rule && !runs.chars().all(|c| c.is_ascii_digit() || c.is_ascii_uppercase() || "bo.$".contains(c)) {
        return word.contains('$');
    }
    let is_weights = ["NW", "N@"].iter().any(|start| after(word, start).is_some());
    let is_run = word.ends_with('o') && word.chars().all(|c| c.is_ascii_digit() || "bo".contains(c));
    word.contains(['$', '!']) || (word.len() >= DATA_WIDTH && !is_weights) || (is_run && !after_rule)
}

/// An iterator over the `key = value` fields at the start of an RLE header's text.
struct Fields<'a> {
    /// The text that has not been read. After the last field, this is any cell data on the same line.
    rest: &'a str,
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, &'a str);

    /// The next `key = value` field of an RLE header, or `None` if the unread text, `self.rest`, does not start with a
    /// field. Moves `self.rest` past the value. A rule's value does not end at a blank in its first two bytes, or
    /// straight after `MAP`, which starts a rule in base64.
    fn next(&mut self) -> Option<Self::Item> {
        let (key, text) = any_field(self.rest)?;
        // A header field's value may hold blanks and commas, so the value ends only where another field or the cell
        // data start.
        let ends_value = |&(at, separator): &(usize, &str)| {
            let value = &text[..at];
            let rest = &text[at + separator.len()..];
            let may_end = !is_rule_key(key) || (at >= "MAP".len() - 1 && after(value, "MAP") != Some(""));
            (separator.contains(is_blank) && may_end && starts_data(rest, is_rule_key(key)))
                || (!rest.starts_with(is_separator) && any_field(rest).is_some())
        };
        let end = text.match_indices(is_separator).take(SEPARATORS_TRIED).find(ends_value).map(|(at, _)| at);
        let (value, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        Some((key, value.trim_end_matches(is_separator)))
    }
}

/// An RLE header, `x = 3, y = 3, …`, found within a line.
pub(super) struct RleHeader<'a> {
    /// The text on the line before the header.
    pub before: &'a str,
    /// The width and height, or `None` if either is not a valid 32-bit size.
    size: Option<(u32, u32)>,
    /// The rest of the line after the width and height: more fields, and perhaps cell data.
    pub rest: &'a str,
}

/// Finds an RLE header, `x = 3, y = 3, …`, anywhere in `text`, trying only the first `TRIES` words that start with x.
/// Returns its size, and the text before and after the size.
pub(super) fn within(text: &str) -> Option<RleHeader<'_>> {
    let starts_word = |&at: &usize| !text[..at].ends_with(char::is_alphanumeric);
    text.match_indices(['x', 'X']).map(|(at, _)| at).filter(starts_word).take(TRIES).find_map(|at| {
        let (width, rest) = size_field(&text[at..], "x")?;
        let (height, rest) = size_field(rest, "y")?;
        // In the middle of a sentence, a size such as `x = 3, y = 3` with no field or cell data after it is not taken
        // for an RLE header.
        let ends = rest.trim_matches(is_blank).is_empty() && !text[..at].ends_with(is_blank);
        let goes_on =
            any_field(rest).is_some() || rest.contains('$') || rest.trim_end_matches(is_blank).ends_with("o!");
        let size = width.parse().ok().zip(height.parse().ok());
        (at == 0 || ends || goes_on).then_some(RleHeader { before: &text[..at], size, rest })
    })
}

/// Finds an RLE header in `line`. `None` if there is none, or if the line is a comment or a `fold along` instruction.
pub(super) fn find(line: &str) -> Option<RleHeader<'_>> {
    let line = line.trim_start_matches(is_blank);
    within(line).filter(|_| !line.starts_with(['#', '!']) && point_syntax::fold_instruction(line).is_none())
}

/// Whether `line` has an RLE header, or starts with `x =` as a mistyped header does.
pub(super) fn is_on(line: &str) -> bool {
    find(line).is_some() || any_field(line).is_some_and(|(key, _)| key.eq_ignore_ascii_case("x"))
}

/// The value of `rule = …` in a `line` of RLE header fields, even if the other fields are missing or out of order.
pub(super) fn stray_rule(line: &str) -> Option<&str> {
    Fields { rest: line }.take(TRIES).find(|(key, _)| is_rule_key(key)).map(|(_, rule)| rule)
}

/// Records in `builder` the rule of an RLE `header`, and any comments before it on `line`. Returns the width and
/// height, and the byte offset in `line` after the last field, where cell data start if line ends were lost.
///
/// Under another key than `rule`, a value such as `B3/S23` counts only as a rule in a comment would (`label_rule`). Any
/// other field gives a warning, except `VIEW_FIELDS`, by which other programs set their view and speed.
pub(super) fn read(
    header: &RleHeader,
    line: &Line,
    builder: &mut PatternBuilder,
) -> Result<(Option<(u32, u32)>, usize), ReadError> {
    let mut fields = Fields { rest: header.rest };
    match stray_rule(header.before) {
        Some(rule) => builder.resolver.state_rule(rule, line.number),
        None => builder.run_together(header.before, line)?,
    }
    for (key, value) in &mut fields {
        if is_rule_key(key) {
            builder.resolver.state_rule(value, line.number);
        } else if is_birth_and_survival(value) {
            builder.resolver.label_rule(value, line.number);
        } else if !VIEW_FIELDS.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            builder
                .notices
                .left_out(format!("the header's field {} was not used", quoted(&format!("{key} = {value}"))));
        }
    }
    Ok((header.size, line.text.len() - fields.rest.trim_start_matches(is_separator).len()))
}
