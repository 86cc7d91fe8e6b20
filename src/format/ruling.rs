//! Which rule a file is under. Its table may come after its cells, so that is settled in two steps.

use super::draft::Draft;
use super::error::{Cause, ReadError};
use super::rules::{Found, Source, is_called, is_run_together, starts_rule};
use super::runs::States;
use super::text::{Line, after, is_blank, quoted};
use super::{Loaded, Placement, Rules};
use crate::model::rule::{self, RuleError, RuleSpec};
use crate::model::{AnyRule, Body, Rule};

#[derive(Default)]
pub(super) struct Ruling {
    rules: Rules,
    /// The rule as written, and its line. It is looked up late, because a later one may replace it.
    written: Option<(String, u64)>,
    /// The last that was looked up, without its grid, and its line.
    pub name: Option<String>,
    line: u64,
    /// Whether it has yet to be found.
    pending: bool,
    states: States,
    /// Whether lines now belong to the last of the embedded rules.
    in_table: bool,
    /// The highest state that has been read, and its first line.
    pub highest: (u32, u64),
}

impl Ruling {
    pub fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }
}

impl Draft {
    pub fn state_rule(&mut self, text: &str, line: u64) {
        self.ruling.written = Some((text.trim_matches(is_blank).to_owned(), line));
    }

    /// Takes in our own comment. A format's own field for the rule comes before it.
    pub fn read_extras(&mut self, version: &str, fields: &str, line: u64) -> Result<(), ReadError> {
        if let Some(rule) = self.extras.read(version, fields)?.filter(|_| self.ruling.written.is_none()) {
            self.state_rule(rule, line);
        }
        Ok(())
    }

    /// Keeps `text` if it is part of an embedded rule, and says whether it is.
    pub fn take_table(&mut self, text: &str, line: &Line) -> Result<bool, ReadError> {
        let Ruling { rules, in_table, .. } = &mut self.ruling;
        if is_run_together(text) {
            return Err(ReadError::malformed("the rule's table has lost its line ends").on_line(line.number));
        }
        if let Some(name) = starts_rule(text) {
            if rules.embedded.len() >= super::limits::EMBEDDED {
                return Err(Cause::Limit(format!("a file has at most {} rules", super::limits::EMBEDDED)).into());
            }
            rules.embedded.push(Source::new(name, line));
            *in_table = true;
        }
        *in_table &= after(text, "[/code]").is_none();
        rules
            .embedded
            .last_mut()
            .filter(|_| *in_table)
            .map_or(Ok(false), |source| source.push(text, line).map(|()| true))
    }

    /// A rule of two states, or the one that History or Super is built on.
    fn plain_rule(&mut self, name: &str) -> Result<(AnyRule, States), RuleError> {
        let (base, states) = States::of_marked(name);
        // The whole name makes the better message.
        let rule: Rule = base.parse().map_err(|error| name.parse::<Rule>().err().unwrap_or(error))?;
        let rule = name.parse().ok().and_then(|whole: AnyRule| whole.base()).unwrap_or(rule);
        if states != States::Two {
            self.left_out(format!("{} is read as {rule}: its live cells are kept, its marks are not", quoted(name)));
        }
        Ok((rule.into(), states))
    }

    /// Looks the rule up, now that the cells are about to come, and says what their states mean.
    pub fn settle_rule(&mut self) -> Result<States, ReadError> {
        let Some((text, line)) = self.ruling.written.take().filter(|(text, _)| !text.is_empty()) else {
            let chosen = self.ruling.rules.chosen.as_ref().filter(|_| self.ruling.name.is_none());
            let is_open = chosen.is_some_and(|text| !text.parse().is_ok_and(|spec: RuleSpec| spec.rule.states() == 2));
            return Ok(if is_open { States::ANY } else { self.ruling.states });
        };
        let (name, suffix) = text.split_at(text.find(':').unwrap_or(text.len()));
        let (name, place) = (name.trim_end(), |error: ReadError| error.on_line(line));
        let grid =
            (!suffix.is_empty()).then(|| suffix.parse()).transpose().map_err(|error: RuleError| place(error.into()))?;
        // Marks cannot be kept on a background that flashes.
        let flashes =
            rule::split_marks(name).is_some_and(|(base, _)| base.parse().is_ok_and(|base: Rule| base.next(0)));
        let expects_table = self.tables_to_come.iter().any(|table| is_called(table, name));
        let (rule, states) = match name.parse::<AnyRule>() {
            _ if self.ruling.rules.two_states || flashes => {
                self.plain_rule(name).map_err(|error| place(error.into()))?
            }
            Ok(rule) if !expects_table && !rule::is_name(name) => (rule.clone(), States::of(&rule)),
            _ => match self.ruling.rules.named(name).ok().filter(|_| !expects_table && rule::is_name(name)) {
                Some((rule, _)) => (rule.clone(), States::of(&rule)),
                None => (AnyRule::default(), States::ANY),
            },
        };
        rule::dispute(States::of_marked(name).0).into_iter().for_each(|notice| self.notice(notice));
        self.extras.rule = Some(RuleSpec::new(rule, grid));
        let ruling = &mut self.ruling;
        (ruling.name, ruling.line, ruling.states) = (Some(name.to_owned()), line, states);
        ruling.pending = !ruling.rules.two_states && !flashes;
        Ok(states)
    }

    /// The number of states, in a format that has no rule after its cells.
    pub fn count_states(&mut self) -> Result<u32, ReadError> {
        if self.settle_rule()? == States::ANY
            && self.ruling.pending
            && let Some(name) = &self.ruling.name
            && let Ok((rule, _)) = self.ruling.rules.named(name)
        {
            self.ruling.states = States::of(&rule);
        }
        Ok(if let States::Many(states) = self.ruling.states { states } else { 2 })
    }

    /// Finds the rule, now that the whole file has been seen, and returns any that the user has chosen in its place.
    pub fn close_rule(&mut self, body: &Body) -> Result<Option<RuleSpec>, ReadError> {
        self.settle_rule()?;
        let Ruling { rules, name, line, pending, highest, .. } = &self.ruling;
        let (chosen, mut notices) = rules
            .chosen
            .as_deref()
            .map(|text| rules.find(text))
            .transpose()?
            .map_or((None, Vec::new()), |found| (Some(found.0), found.1));
        let is_chosen = rules.chosen.is_some() && rules.chosen == *name;
        let own = match (name.as_deref().filter(|_| *pending && !is_chosen).map(|name| rules.named(name)), &chosen) {
            (Some(Err(ReadError { cause: Cause::NoRule(_), .. })), Some(chosen)) => Some(chosen.rule.clone()),
            (Some(found), _) => {
                let (rule, more) = found.map_err(|error| error.on_line(*line))?;
                notices.extend(more);
                Some(rule)
            }
            (None, Some(chosen)) if is_chosen || (name.is_none() && body.has_states()) => Some(chosen.rule.clone()),
            (None, _) => None,
        };
        let states = own.as_ref().or(self.extras.rule.as_ref().map(|spec| &spec.rule)).map_or(2, AnyRule::states);
        if highest.0 as usize >= states {
            return Err(States::lacking(highest.0, states as u32).on_line(highest.1));
        }
        let used = [own.as_ref(), chosen.as_ref().map(|spec| &spec.rule)]
            .map(|rule| rule.and_then(AnyRule::file).map(|file| file.name.clone()));
        let mut unused = rules.embedded.iter().filter(|source| {
            !used.iter().flatten().any(|own| *own == source.name)
                && !name.as_ref().is_some_and(|name| *pending && is_called(&source.name, name))
        });
        if let Some(Source { name: other, lines, .. }) = unused.next() {
            if rules.two_states && name.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(other))
                || name.is_none() && chosen.is_none()
            {
                let cause =
                    if rules.two_states { "only a reader of many states takes" } else { "its header does not name" };
                return Err(ReadError::malformed(format!(
                    "the file brings a table for the rule {}, which {cause}",
                    quoted(other)
                ))
                .on_line(lines.0));
            }
            self.left_out(format!(
                "the table of another rule, {}, on line {}, is not saved with the pattern",
                quoted(other),
                lines.0
            ));
        }
        notices.into_iter().for_each(|notice| self.notice(notice));
        own.into_iter().for_each(|rule| self.extras.rule.get_or_insert_default().rule = rule);
        Ok(chosen)
    }

    /// Finishes a file that is only a rule: an empty board under it.
    pub fn finish_rule(mut self, (rule, notices): Found) -> Result<Loaded, ReadError> {
        notices.into_iter().for_each(|notice| self.notice(notice));
        (self.extras.rule, self.has_data, self.partial) = (Some(RuleSpec { rule, grid: None }), true, true);
        self.finish(Body::default(), Placement::Stated)
    }

    /// The same for the first rule that was read.
    pub fn finish_own_rule(mut self) -> Result<Loaded, ReadError> {
        if let Some(Source { name, lines, .. }) =
            self.ruling.rules.embedded.first().filter(|_| !self.ruling.rules.two_states).cloned()
        {
            (self.ruling.name, self.ruling.line, self.ruling.pending) = (Some(name), lines.0, true);
        }
        (self.has_data, self.partial) = (true, true);
        self.finish(Body::default(), Placement::Stated)
    }
}
