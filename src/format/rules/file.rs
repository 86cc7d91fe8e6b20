//! A `.rule` file: its text, its sections, and the rule that they make.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Found, Rules, looks, table, tree};
use crate::format::error::{Cause, ReadError};
use crate::format::limits;
use crate::format::text::{Line, Text, after, is_blank, quoted};
use crate::model::rule::RuleFile;
use crate::model::{AnyRule, Family};

/// The text of a rule, from its line `@RULE` on, and where that is.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: Arc<String>,
    /// The numbers of its first and last lines.
    pub lines: (u64, u64),
    /// The file, for errors; and its path, if it is one of its own.
    pub file: String,
    pub path: Option<PathBuf>,
}

/// The lines of a section that are not blank, trimmed, each with its number.
pub type Lines<'a> = Box<dyn Iterator<Item = (u64, &'a str)> + 'a>;

/// The name, if `line` starts a rule.
pub fn starts_rule(line: &str) -> Option<&str> {
    let rest = after(line, "@RULE").filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
    Some(rest.split(is_blank).find(|word| !word.is_empty()).unwrap_or_default())
}

/// The words of `line`, up to any comment.
pub fn words<'a>(line: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let code = line.split('#').next().unwrap_or_default();
    code.split(|c| separators.contains(&c) || is_blank(c)).filter(|word| !word.is_empty())
}

/// A number within `range`, of which `what` is the name.
pub fn number(word: &str, range: std::ops::RangeInclusive<usize>, what: &str) -> Result<usize, ReadError> {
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

impl Source {
    pub fn new(name: &str, line: &Line) -> Self {
        Self { name: name.into(), lines: (line.number, line.number), ..Self::default() }
    }

    /// Adds the `text` of `line`, and the blank lines before it.
    pub fn push(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        let own = Arc::make_mut(&mut self.text);
        let gap = line.number - std::mem::replace(&mut self.lines.1, line.number);
        if (own.len() + text.len()) as u64 + gap > limits::RULE {
            return Err(Cause::Limit("the rule is longer than 128 MiB".into()).into());
        }
        own.extend(std::iter::repeat_n('\n', gap as usize));
        own.push_str(text);
        Ok(())
    }

    pub fn read(text: &mut Text<'_>) -> Result<Self, ReadError> {
        let mut source: Option<Self> = None;
        text.each(|line, _| {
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
        let is_tag =
            |line: &str, tag: &str| after(line, tag).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        let (which, start) =
            lines.find_map(|(number, line)| Some((tags.iter().position(|tag| is_tag(line, tag))?, number)))?;
        Some((which, start, Box::new(lines.take_while(|(_, line)| !line.starts_with('@')))))
    }

    fn rule(&self) -> Result<Option<AnyRule>, ReadError> {
        if self.name.is_empty() || self.name.contains([':', ',', '=', '!', '$']) || self.name.contains(char::is_control)
        {
            return Err(ReadError::malformed("after @RULE comes the rule's name, with none of : , = ! $ in it"));
        }
        let Some((which, start, lines)) = self.section(&["@TABLE", "@TREE"]) else { return Ok(None) };
        let decisions = if which == 0 { table::read(lines) } else { tree::read(lines) };
        let rule =
            decisions.and_then(|decisions| AnyRule::new(Family::Table(decisions.into())).map_err(ReadError::malformed));
        rule.map(Some).map_err(|error| error.on_line(start))
    }
}

impl Rules {
    /// The rule that `source` defines, or whose notation is its name.
    pub(in crate::format) fn compile(&self, source: &Source) -> Result<Found, ReadError> {
        let place = |error: ReadError| error.on_line(source.lines.0).in_file(&source.file);
        match source.rule().map_err(place)? {
            Some(rule) => self.dress(rule, source, true),
            None => {
                let lacking = || {
                    place(ReadError::malformed(format!(
                        "the rule {} has no line @TABLE or @TREE",
                        quoted(&source.name)
                    )))
                };
                self.dress(source.name.parse().map_err(|_| lacking())?, source, false)
            }
        }
    }

    /// `rule` with the looks that `source` gives it.
    pub(super) fn dress(&self, rule: AnyRule, source: &Source, defines_rule: bool) -> Result<Found, ReadError> {
        let (looks, notices) = looks::read(source, || self.shared(&source.name), rule.states());
        let file = RuleFile {
            name: source.name.clone(),
            text: Arc::clone(&source.text),
            path: source.path.clone(),
            defines_rule,
            looks,
        };
        Ok((rule.with_file(file), notices))
    }
}
