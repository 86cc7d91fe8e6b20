//! Which rule a file is under. Its table may come after its cells, so that is settled in two steps.

use glidefield_model::rule::{self, RuleError, RuleSpec};
use glidefield_model::{Body, Rule, TwoStateRule};

use super::error::{Cause, ReadError};
use super::pattern_builder::PatternBuilder;
use super::rules::{Found, RuleSource, is_called, is_run_together, starts_rule};
use super::runs::States;
use super::text::{Line, is_blank, quoted};
use super::{Loaded, Placement, Rules};

/// A rule as a file writes it.
#[derive(Clone)]
struct Written {
    text: String,
    line: u64,
}

impl Written {
    fn means(&self, other: &str) -> bool {
        self.text == other || self.text.parse::<RuleSpec>().is_ok_and(|spec| other.parse() == Ok(spec))
    }
}

#[derive(Default)]
pub(super) struct RuleResolver {
    rules: Rules,
    /// The rule that a field names. It is looked up late, because a later one may replace it.
    written: Option<Written>,
    /// The last that was looked up, without its grid, and its line.
    name: Option<String>,
    line: u64,
    /// The first rule that a comment labels, and the first other one. They count only if no field names a rule.
    labels: Vec<Written>,
    /// Whether the rule is a label's.
    is_labelled: bool,
    /// Whether we saved the file. Then a rule that is not stated is Conway's, whatever its comments say.
    is_ours: bool,
    /// Whether it has yet to be found.
    pending: bool,
    states: States,
    /// Whether lines now belong to the last of the embedded rules.
    in_table: bool,
    /// The highest state that has been read, and its first line.
    pub highest: (u32, u64),
}

impl RuleResolver {
    pub(crate) fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }
}

impl PatternBuilder {
    /// Takes in a field that names the rule. As in Golly, the last one counts.
    pub(crate) fn state_rule(&mut self, text: &str, line: u64) {
        let text = text.trim_matches(is_blank);
        if !text.is_empty() {
            self.resolver.written = Some(Written { text: text.to_owned(), line });
            self.resolver.is_labelled = false;
        }
    }

    /// Takes in a rule that a comment labels.
    pub(crate) fn label_rule(&mut self, text: &str, line: u64) {
        let labels = &mut self.resolver.labels;
        if labels.len() < 2 && !labels.iter().any(|label| label.means(text)) {
            labels.push(Written { text: text.to_owned(), line });
        }
    }

    /// Takes in our own comment. A format's own field for the rule comes before it.
    pub(crate) fn read_extras(&mut self, version: &str, fields: &str, line: u64) -> Result<(), ReadError> {
        self.resolver.is_ours = true;
        if let Some(rule) = self.extras.read(version, fields)?.filter(|_| self.resolver.written.is_none()) {
            self.state_rule(rule, line);
        }
        Ok(())
    }

    /// Keeps `text` if it is part of an embedded rule, and says whether it is.
    pub(crate) fn take_table(&mut self, text: &str, line: &Line) -> Result<bool, ReadError> {
        let RuleResolver { rules, in_table, .. } = &mut self.resolver;
        if is_run_together(text) {
            return Err(ReadError::malformed("the rule's table has lost its line ends").on_line(line.number));
        }
        if let Some(name) = starts_rule(text) {
            if rules.embedded.len() >= super::limits::EMBEDDED {
                return Err(Cause::Limit(format!("a file has at most {} rules", super::limits::EMBEDDED)).into());
            }
            rules.embedded.push(RuleSource::new(name, line));
            *in_table = true;
        }
        // A forum's post may have each section in a block of its own.
        *in_table |= text.starts_with('@') && !text.contains(is_blank) && !rules.embedded.is_empty();
        let Some(source) = rules.embedded.last_mut().filter(|_| *in_table) else { return Ok(false) };
        source.push(text, line)?;
        *in_table = !line.ends_block;
        Ok(true)
    }

    /// The rule that is to be looked up now, if any is.
    fn next_rule(&mut self) -> Option<Written> {
        let resolver = &mut self.resolver;
        if resolver.written.is_some() || self.extras.rule.is_some() || resolver.is_ours {
            return resolver.written.take();
        }
        resolver.is_labelled = !resolver.labels.is_empty();
        resolver.labels.first().cloned()
    }

    /// Looks the rule up, now that the cells are about to come, and says what their states mean.
    pub(crate) fn settle_rule(&mut self) -> Result<States, ReadError> {
        let Some(Written { text, line }) = self.next_rule() else {
            let chosen = self.resolver.rules.chosen.as_ref().filter(|_| self.resolver.name.is_none());
            let is_open = chosen.is_some_and(|text| !text.parse().is_ok_and(|spec: RuleSpec| spec.rule.states() == 2));
            return Ok(if is_open { States::ANY } else { self.resolver.states });
        };
        let (name, suffix) = text.split_at(text.find(':').unwrap_or(text.len()));
        let (name, place) = (name.trim_end(), |error: RuleError| ReadError::from(error).on_line(line));
        let grid = (!suffix.is_empty()).then(|| suffix.parse()).transpose().map_err(place)?;
        // Marks cannot be kept on a background that flashes, and the live cells evolve the same without them.
        let (base, marked) = States::of_marked(name);
        let flashing = base.parse::<TwoStateRule>().ok().filter(|base| marked != States::Two && base.next(0));
        let expects_table = self.tables_to_come.iter().any(|table| is_called(table, name));
        let known = match name.parse::<Rule>() {
            _ if expects_table => None,
            _ if rule::is_name(name) => self.resolver.rules.named(name).ok().map(|(rule, _)| rule),
            parsed => parsed.ok(),
        };
        let (rule, states) = match (flashing, known) {
            (Some(base), _) => {
                self.left_out(format!(
                    "{} is read as {base}: its live cells are kept, its marks are not",
                    quoted(name)
                ));
                (base.into(), marked)
            }
            (None, Some(rule)) => (rule.clone(), States::of(&rule)),
            (None, None) => (Rule::default(), States::ANY),
        };
        self.extras.rule = Some(RuleSpec::new(rule, grid).map_err(place)?);
        let resolver = &mut self.resolver;
        (resolver.name, resolver.line, resolver.states) = (Some(name.to_owned()), line, states);
        resolver.pending = flashing.is_none();
        Ok(states)
    }

    /// The number of states, unless the rule's table is still to come.
    pub(crate) fn count_states(&mut self) -> Result<u32, ReadError> {
        if self.settle_rule()? == States::ANY
            && self.resolver.pending
            && let Some(name) = &self.resolver.name
            && let Ok((rule, _)) = self.resolver.rules.named(name)
        {
            self.resolver.states = States::of(&rule);
        }
        Ok(if let States::Many(states) = self.resolver.states { states } else { 2 })
    }

    /// Finds the rule, now that the whole file has been seen, and returns any that the user has chosen in its place.
    pub(crate) fn close_rule(&mut self, body: &Body) -> Result<Option<RuleSpec>, ReadError> {
        self.settle_rule()?;
        if let [first, second] = &self.resolver.labels[..]
            && self.resolver.is_labelled
            && self.resolver.rules.chosen.is_none()
        {
            let (earlier, later) = (quoted(&first.text), quoted(&second.text));
            let mistake = malformed!("one comment gives the rule as {earlier}, and this one as {later}");
            return Err(mistake.on_line(second.line));
        }
        let RuleResolver { rules, name, line, pending, highest, .. } = &self.resolver;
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
        let states = own.as_ref().or(self.extras.rule.as_ref().map(|spec| &spec.rule)).map_or(2, Rule::states);
        if highest.0 as usize >= states {
            return Err(States::lacking(highest.0, states as u32).on_line(highest.1));
        }
        let used = [own.as_ref(), chosen.as_ref().map(|spec| &spec.rule)]
            .map(|rule| rule.and_then(Rule::file).map(|file| file.name.clone()));
        let is_used = |source: &RuleSource| {
            used.iter().flatten().any(|own| *own == source.name)
                || name.as_ref().is_some_and(|name| *pending && is_called(&source.name, name))
        };
        // Of two tables with one name, the first counts.
        let is_repeat = |at: usize| rules.embedded[..at].iter().any(|earlier| earlier.name == rules.embedded[at].name);
        let unused = rules.embedded.iter().enumerate().find(|&(at, source)| is_repeat(at) || !is_used(source));
        if let Some((_, RuleSource { name: other, lines, .. })) = unused {
            if name.is_none() && chosen.is_none() {
                let mistake = malformed!(
                    "the file brings a table for the rule {}, which its header does not name",
                    quoted(other)
                );
                return Err(mistake.on_line(lines.0));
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
    pub(crate) fn finish_rule(mut self, (rule, notices): Found) -> Result<Loaded, ReadError> {
        notices.into_iter().for_each(|notice| self.notice(notice));
        (self.extras.rule, self.has_data, self.partial) = (Some(RuleSpec { rule, grid: None }), true, true);
        self.finish(Body::default(), Placement::Stated)
    }

    /// The same for the first rule that was read.
    pub(crate) fn finish_own_rule(mut self) -> Result<Loaded, ReadError> {
        if let Some(RuleSource { name, lines, .. }) = self.resolver.rules.embedded.first().cloned() {
            (self.resolver.name, self.resolver.line, self.resolver.pending) = (Some(name), lines.0, true);
        }
        (self.has_data, self.partial) = (true, true);
        self.finish(Body::default(), Placement::Stated)
    }
}
