//! The text of a `.rule` file: its lines, its sections, and the copy of it that a saved pattern carries.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::ReadError;
use crate::strings::{after, is_blank, quoted};
use crate::text::{Line, Text};
use crate::{limits, wrapping};

/// The text of a `.rule` file, from its `@RULE` line on, and where it came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct RuleSource {
    pub name: String,
    pub text: Arc<String>,
    pub first_line: u64,
    pub last_line: u64,
    /// The name of the file, for errors.
    pub file: String,
    /// The path of the rule's file on disk. `None` for a rule that is bundled, in an archive or embedded in a pattern.
    pub path: Option<PathBuf>,
    /// Whether the file is an old `.table` or `.tree`. The text then starts with two lines that the file lacks: `@RULE`
    /// and the section's tag.
    pub is_old: bool,
}

/// The non-blank lines of one section of a rule file, trimmed, each with its line number.
pub(super) type Lines<'a> = Box<dyn Iterator<Item = (u64, &'a str)> + 'a>;

/// The tags of the rule file sections that define how cells change state.
pub(super) const STEPPING: [&str; 2] = ["@TABLE", "@TREE"];

/// If `line` starts with `@RULE`, the rule's name after it, which may be empty.
pub(crate) fn starts_rule(line: &str) -> Option<&str> {
    let rest = after(line, "@RULE").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
    Some(rest.split(is_blank).find(|word| !word.is_empty()).unwrap_or_default())
}

/// Splits `line`, up to any `#` comment, into words at blanks and `separators`.
pub(super) fn words<'a>(line: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let code = line.split('#').next().unwrap_or_default();
    code.split(|c| separators.contains(&c) || is_blank(c)).filter(|word| !word.is_empty())
}

/// Parses `word` as a number within `range`. `what` names the number in the error.
pub(super) fn number(word: &str, range: std::ops::RangeInclusive<usize>, what: &str) -> Result<usize, ReadError> {
    let mistake = || {
        ReadError::malformed(format!(
            "expected {what}, from {} to {}, found {}",
            range.start(),
            range.end(),
            quoted(word)
        ))
    };
    word.parse().ok().filter(|number| range.contains(number)).ok_or_else(mistake)
}

/// Whether `line` holds both `@RULE` and `@TABLE` or `@TREE`, as a rule file does that has lost its line ends.
pub(crate) fn is_run_together(line: &str) -> bool {
    line.split_once("@RULE").is_some_and(|(_, rest)| STEPPING.iter().any(|tag| rest.contains(tag)))
}

/// Whether `name`, of a rule file, matches the rule as a pattern has `written` it. Case is ignored, and `_` stands for
/// `/`.
pub(crate) fn is_called(name: &str, written: &str) -> bool {
    name.eq_ignore_ascii_case(&written.replace('/', "_")) || name == written
}

pub(super) fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| ":,=!$".contains(c) || c.is_control() || is_blank(c))
}

/// Fails if a rule file of this many `bytes` or `lines` is past the limits.
fn check_size(bytes: u64, lines: u64) -> Result<(), ReadError> {
    if bytes > limits::RULE {
        return Err(past_limit!("the rule is longer than 128 MiB"));
    }
    if lines > limits::RULE_LINES {
        return Err(past_limit!("the rule has more than 2^21 lines"));
    }
    Ok(())
}

/// Refuses an oversized file before it is parsed, since counting its lines is far quicker.
fn check_file_size(bytes: &[u8]) -> Result<(), ReadError> {
    check_size(bytes.len() as u64, bytes.iter().filter(|&&byte| byte == b'\n').count() as u64)
}

fn is_tag(line: &str, tag: &str) -> bool {
    after(line, tag).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

impl RuleSource {
    pub(crate) fn new(name: &str, line: &Line) -> Self {
        Self { name: name.into(), first_line: line.number, last_line: line.number, ..Self::default() }
    }

    /// Appends `text`, from `line`, to the rule file's text, after enough line ends to keep the original line numbers.
    /// Fails if the rule grows too large.
    pub(crate) fn push(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        // Blank lines are added only with the next non-blank line, so that the text never ends in them.
        if text.is_empty() {
            return Ok(());
        }
        let own = Arc::make_mut(&mut self.text);
        let gap = line.number - std::mem::replace(&mut self.last_line, line.number);
        let length = own.len() + text.len() + gap as usize;
        check_size(length as u64, line.number - self.first_line)?;
        if length > own.capacity() {
            // Check that there is memory for four times the length of the rule's text: the string doubles its capacity,
            // and is later copied twice.
            limits::check_room_for_rule(4 * length)?;
        }
        own.extend(std::iter::repeat_n('\n', gap as usize));
        // Replace NUL characters. This rule's text may be embedded near the start of a saved pattern, where NULs would
        // make the file look binary when it is read.
        own.push_str(&if text.contains('\0') {
            text.replace('\0', "\u{fffd}").into()
        } else {
            std::borrow::Cow::Borrowed(text)
        });
        Ok(())
    }

    /// Reads a whole `.rule` file from `bytes`, keeping its text from the `@RULE` line on. Fails if there is no such
    /// line.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        check_file_size(bytes)?;
        let mut source: Option<Self> = None;
        Text::verbatim(bytes)?.each(|line| {
            if source.is_none()
                && let Some(name) = starts_rule(line.trimmed())
            {
                source = Some(Self::new(name, line));
            }
            if let Some(source) = &mut source {
                source.push(line.text.trim_end_matches(is_blank), line)?;
            }
            Ok(())
        })?;
        source.ok_or_else(|| ReadError::malformed("a rule file starts with a line @RULE and the rule's name"))
    }

    /// Reads `bytes` as the only section, with this `tag`, of a rule called `name`.
    pub(super) fn read_section(bytes: &[u8], name: &str, tag: &str) -> Result<Self, ReadError> {
        check_file_size(bytes)?;
        let text = format!("@RULE {name}\n{tag}").into();
        let mut source = Self { name: name.into(), text, is_old: true, ..Self::default() };
        Text::verbatim(bytes)?.each(|line| source.push(line.text.trim_end_matches(is_blank), line))?;
        Ok(source)
    }

    /// The rule file's non-blank lines, trimmed, each with its line number.
    fn all_lines(&self) -> impl Iterator<Item = (u64, &str)> {
        // The two lines that were put before an old file both have the number 0.
        std::iter::repeat_n(0, self.is_old.into())
            .chain(self.first_line..)
            .zip(self.text.split('\n').map(|line| line.trim_matches(is_blank)))
            .filter(|(_, line)| !line.is_empty())
    }

    /// Finds the rule file's first section that has one of `tags`, such as `@TABLE`. Returns the index of that tag in
    /// `tags`, the tag's line number, and the section's lines.
    pub(super) fn section(&self, tags: &[&str]) -> Option<(usize, u64, Lines<'_>)> {
        let mut lines = self.all_lines();

        let (which, start) =
            lines.find_map(|(number, line)| Some((tags.iter().position(|tag| is_tag(line, tag))?, number)))?;
        Some((which, start, Box::new(lines.take_while(|(_, line)| !line.starts_with('@')))))
    }

    /// The rule file's text, renamed to `name`, for embedding in a saved pattern. Lines that a reader would take for
    /// the end of the rule, or the start of another, are altered or dropped. `@TABLE` and `@TREE` are kept only
    /// `with_table`.
    pub(super) fn carried(&self, name: &str, with_table: bool) -> String {
        // `STEPPING` lists the tags `@TABLE` and `@TREE`, and `first_piece` finds the email quoting and forum code tags
        // that a reader would strip.
        let mut text = format!("@RULE {name}");
        let mut skipping = false;
        for line in self.text.split('\n').skip(1) {
            let trimmed = line.trim_matches(is_blank);
            if trimmed.starts_with('@') {
                skipping = !with_table && STEPPING.iter().any(|tag| is_tag(trimmed, tag));
            }
            let piece = wrapping::first_piece(trimmed);
            if starts_rule(trimmed).is_some() {
                // A second `@RULE` line would start another rule, so write `@END` in its place. `@END` starts no rule,
                // but still ends the section before it.
                text.push_str("\n@END");
            } else if starts_rule(trimmed[piece.text.clone()].trim_start()).is_some() || is_run_together(line) {
                text.extend(["\n", &line.replace('@', "")]);
            } else if skipping || (piece.text.is_empty() && !trimmed.is_empty() && piece.next.is_none()) {
                continue;
            } else if piece.ends_block || piece.next.is_some() {
                text.extend(["\n", &line.replace(['[', '<'], "(")]);
            } else {
                text.extend(["\n", line]);
            }
        }
        text
    }

    /// Appends the first section of the rule file `other` that has one of `tags`, unless `self` already has such a
    /// section.
    pub(super) fn completed(mut self, other: &Self, tags: &[&str]) -> Self {
        if let Some((which, _, lines)) = other.section(tags).filter(|_| self.section(tags).is_none()) {
            let lines = ["", tags[which]].into_iter().chain(lines.map(|(_, line)| line));
            Arc::make_mut(&mut self.text).extend(lines.flat_map(|line| ["\n", line]));
        }
        self
    }
}
