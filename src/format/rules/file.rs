//! A `.rule` file: its text, its sections, and the rule that they make.

use std::path::PathBuf;
use std::sync::Arc;

use glidefield_model::rule::RuleFile;
use glidefield_model::{Family, Rule};

use super::{Found, Rules, appearance, table, tree};
use crate::error::ReadError;
use crate::text::{Line, Text, after, is_blank, quoted};
use crate::{limits, wrapping};

/// The text of a rule, from its line `@RULE` on, and where that is.
#[derive(Clone, Debug, Default)]
pub(crate) struct RuleSource {
    pub name: String,
    pub text: Arc<String>,
    /// The numbers of its first and last lines.
    pub lines: (u64, u64),
    /// The file, for errors; and its path, if it is one of its own.
    pub file: String,
    pub path: Option<PathBuf>,
}

/// The lines of a section that are not blank, trimmed, each with its number.
pub(super) type Lines<'a> = Box<dyn Iterator<Item = (u64, &'a str)> + 'a>;

/// The sections that say how cells change.
const STEPPING: [&str; 2] = ["@TABLE", "@TREE"];

/// The name, if `line` starts a rule.
pub(crate) fn starts_rule(line: &str) -> Option<&str> {
    let rest = after(line, "@RULE").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
    Some(rest.split(is_blank).find(|word| !word.is_empty()).unwrap_or_default())
}

/// The words of `line`, up to any comment.
pub(super) fn words<'a>(line: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let code = line.split('#').next().unwrap_or_default();
    code.split(|c| separators.contains(&c) || is_blank(c)).filter(|word| !word.is_empty())
}

/// A number within `range`, of which `what` is the name.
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

/// Whether `line` is a whole rule whose line ends have been lost.
pub(crate) fn is_run_together(line: &str) -> bool {
    line.split_once("@RULE").is_some_and(|(_, rest)| STEPPING.iter().any(|tag| rest.contains(tag)))
}

/// Whether a rule that is `written` so has a file or an embedded rule called `name`.
pub(crate) fn is_called(name: &str, written: &str) -> bool {
    name.eq_ignore_ascii_case(&written.replace('/', "_")) || name == written
}

pub(super) fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| ":,=!$".contains(c) || c.is_control() || is_blank(c))
}

fn check_size(bytes: u64, lines: u64) -> Result<(), ReadError> {
    if bytes > limits::RULE {
        return Err(past_limit!("the rule is longer than 128 MiB"));
    }
    if lines > limits::RULE_LINES {
        return Err(past_limit!("the rule has more than 2^21 lines"));
    }
    Ok(())
}

fn is_tag(line: &str, tag: &str) -> bool {
    after(line, tag).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

impl RuleSource {
    pub(crate) fn new(name: &str, line: &Line) -> Self {
        Self { name: name.into(), lines: (line.number, line.number), ..Self::default() }
    }

    /// Adds the `text` of `line`, and the blank lines before it.
    pub(crate) fn push(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        // Blank lines are added with the next that is not, so that none trail.
        if text.is_empty() {
            return Ok(());
        }
        let own = Arc::make_mut(&mut self.text);
        let gap = line.number - std::mem::replace(&mut self.lines.1, line.number);
        let length = own.len() + text.len() + gap as usize;
        check_size(length as u64, line.number - self.lines.0)?;
        if length > own.capacity() {
            // The text doubles its room, and is later copied twice.
            limits::check_room_for_rule(4 * length)?;
        }
        own.extend(std::iter::repeat_n('\n', gap as usize));
        // A NUL near the start of a saved pattern would mark it as no text at all.
        own.push_str(&if text.contains('\0') {
            text.replace('\0', "\u{fffd}").into()
        } else {
            std::borrow::Cow::Borrowed(text)
        });
        Ok(())
    }

    /// Reads a whole file.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        // Counting the lines is far quicker than reading them.
        check_size(bytes.len() as u64, bytes.iter().filter(|&&byte| byte == b'\n').count() as u64)?;
        let mut source: Option<Self> = None;
        Text::verbatim(bytes)?.each(|line| {
            source = source.take().or_else(|| starts_rule(line.trimmed()).map(|name| Self::new(name, line)));
            source.as_mut().map_or(Ok(()), |source| source.push(line.text.trim_end_matches(is_blank), line))
        })?;
        source.ok_or_else(|| ReadError::malformed("a rule file starts with a line @RULE and the rule's name"))
    }

    fn all_lines(&self) -> impl Iterator<Item = (u64, &str)> {
        (self.lines.0..)
            .zip(self.text.split('\n').map(|line| line.trim_matches(is_blank)))
            .filter(|(_, line)| !line.is_empty())
    }

    /// The first section that has one of these `tags`: which, its line, and its contents.
    pub(super) fn section(&self, tags: &[&str]) -> Option<(usize, u64, Lines<'_>)> {
        let mut lines = self.all_lines();

        let (which, start) =
            lines.find_map(|(number, line)| Some((tags.iter().position(|tag| is_tag(line, tag))?, number)))?;
        Some((which, start, Box::new(lines.take_while(|(_, line)| !line.starts_with('@')))))
    }

    /// The text that a pattern carries, under `name`: without what would end it or start another rule there, and without
    /// a table that is not the rule's.
    fn carried(&self, name: &str, with_table: bool) -> String {
        let (mut text, mut skipping) = (format!("@RULE {name}"), false);
        for line in self.text.split('\n').skip(1) {
            let trimmed = line.trim_matches(is_blank);
            if trimmed.starts_with('@') {
                skipping = !with_table && STEPPING.iter().any(|tag| is_tag(trimmed, tag));
            }
            let piece = wrapping::first_piece(trimmed);
            if starts_rule(trimmed).is_some() {
                // It still ends the section before it.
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

    /// The same with the first of `other`'s sections that has one of these `tags`, unless it has such a one.
    fn completed(mut self, other: &Self, tags: &[&str]) -> Self {
        if let Some((which, _, lines)) = other.section(tags).filter(|_| self.section(tags).is_none()) {
            let lines = ["", tags[which]].into_iter().chain(lines.map(|(_, line)| line));
            Arc::make_mut(&mut self.text).extend(lines.flat_map(|line| ["\n", line]));
        }
        self
    }

    fn rule(&self) -> Result<Option<Rule>, ReadError> {
        if !is_valid_name(&self.name) {
            return Err(ReadError::malformed("after @RULE comes the rule's name, with none of : , = ! $ in it"));
        }
        let Some((which, start, lines)) = self.section(&STEPPING) else { return Ok(None) };
        let decisions = if which == 0 { table::read(lines) } else { tree::read(lines) };
        let rule =
            decisions.and_then(|decisions| Rule::new(Family::Table(decisions.into())).map_err(ReadError::malformed));
        rule.map(Some).map_err(|error| error.on_line(start))
    }
}

impl Rules {
    /// The rule that `source` defines. If it gives only an appearance, that is for the notation or the stock rule
    /// `written`.
    pub(crate) fn compile(&self, source: &RuleSource, written: &str) -> Result<Found, ReadError> {
        let rule_in =
            |source: &RuleSource| source.rule().map_err(|error| error.on_line(source.lines.0).in_file(&source.file));
        if let Some(rule) = rule_in(source)? {
            return Ok(self.dress(rule, source, true));
        }
        if let Ok(rule) = written.parse() {
            return Ok(self.dress(rule, source, false));
        }
        if let Some(stock) = self.stock(written)?
            && let Some(rule) = rule_in(&stock)?
        {
            return Ok(self.dress(rule, &source.clone().completed(&stock, &STEPPING), true));
        }
        let lacking = format!("the rule {} has no line @TABLE or @TREE", quoted(&source.name));
        Err(ReadError::malformed(lacking).on_line(source.lines.0).in_file(&source.file))
    }

    /// `rule` with the appearance that `source` gives it.
    pub(super) fn dress(&self, rule: Rule, source: &RuleSource, defines_rule: bool) -> Found {
        let mut notices = Vec::new();
        let shared = self.shared(&source.name).unwrap_or_else(|error| {
            notices.push(format!("some of the rule's colours and icons were not read: {error}"));
            None
        });
        let appearance = appearance::read(source, shared.as_ref(), rule.states(), &mut notices);
        let name = if defines_rule { source.name.clone() } else { rule.to_string().replace('/', "_") };
        let whole = appearance::SECTIONS
            .iter()
            .fold(source.clone(), |own, (tag, _)| shared.iter().fold(own, |own, shared| own.completed(shared, &[tag])));
        let text = whole.carried(&name, defines_rule).into();
        (rule.with_file(RuleFile { name, text, path: source.path.clone(), defines_rule, appearance }), notices)
    }
}
