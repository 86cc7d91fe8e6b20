//! Which rule a file is under.
//!
//! A rule's table may come after the cells, so the rule is resolved in two steps. Before the cells, `settle` parses
//! what has been named so far, to learn which states the cells may have. If the rule is not known yet, any state is
//! accepted. After the whole file, `close` finds the rule's table and checks the highest state that was read against
//! it.
//!
//! A field that names the rule takes precedence over a comment that labels one.

use glidefield_model::rule::{self, RuleError, RuleSpec};
use glidefield_model::{Body, Rule, TwoStateRule};

use super::error::{Cause, ReadError};
use super::extras::Extras;
use super::limits;
use super::notices::ReadNotices;
use super::rules::{RuleSource, Rules, is_called, is_run_together, starts_rule};
use super::states::{HighestState, States};
use super::strings::{is_blank, quoted};
use super::text::Line;

/// The unparsed text of a rule in a file, and the number of its line.
#[derive(Clone)]
pub(super) struct WrittenRule {
    pub text: String,
    pub line: u64,
}

impl WrittenRule {
    /// Whether `other` is the same text as the rule in `self`, or another spelling of the same rule and grid.
    fn means(&self, other: &str) -> bool {
        self.text == other || self.text.parse::<RuleSpec>().is_ok_and(|spec| other.parse() == Ok(spec))
    }
}

/// Works out a pattern's rule from the fields, comments and embedded rule files that its file holds.
#[derive(Default)]
pub(super) struct RuleResolver {
    rules: Rules,
    /// The rule that a field, such as `rule =`, names. The rule is looked up late, because a later field may replace
    /// it.
    written: Option<WrittenRule>,
    /// The text of the last rule that was looked up, without its grid suffix.
    name: Option<String>,
    /// The number of the line that gave the rule's `name`, for errors.
    line: u64,
    /// The first two different rules declared in comments, as in `Rule: B3/S23`. They are used only if no field, such
    /// as `rule =`, names a rule.
    labels: Vec<WrittenRule>,
    /// Whether the rule in use came from a comment, and not from a field.
    is_labelled: bool,
    /// Whether glidefield saved the file. If so, and no field names a rule, the rule is Conway's, whatever comments
    /// say.
    is_ours: bool,
    /// Whether the named rule must still be looked up among `.rule` files, once the whole pattern has been read.
    pending: bool,
    /// The states that cells may have under the rule named so far.
    states: States,
    /// Whether the lines being read belong to an embedded rule file, the one that the latest `@RULE` started.
    in_table: bool,
    /// The names of the embedded rules whose `@RULE` lines were seen among the file's first lines.
    pub tables_to_come: Vec<String>,
    /// The highest state of any cell read, to be checked against the rule at the end.
    pub highest: HighestState,
}

impl RuleResolver {
    pub(crate) fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Records `text`, from a field on line number `line`, as the file's rule. As in Golly, the last field counts.
    /// Blank text is ignored.
    pub(crate) fn state_rule(&mut self, text: &str, line: u64) {
        // `is_labelled` would mean that the rule came from a comment, and not from a field.
        let text = text.trim_matches(is_blank);
        if !text.is_empty() {
            self.written = Some(WrittenRule { text: text.to_owned(), line });
            self.is_labelled = false;
        }
    }

    /// Records a rule that a comment declares, as in `Rule: B3/S23`. Only the first two different ones are kept: the
    /// first to use, and the second to report a conflict.
    pub(crate) fn label_rule(&mut self, text: &str, line: u64) {
        let labels = &mut self.labels;
        if labels.len() < 2 && !labels.iter().any(|label| label.means(text)) {
            labels.push(WrittenRule { text: text.to_owned(), line });
        }
    }

    /// Notes that glidefield saved the file, and takes the `rule` of its metadata comment unless a field has named one.
    pub(crate) fn note_own_comment(&mut self, rule: Option<&str>, line: u64) {
        self.is_ours = true;
        if self.written.is_none()
            && let Some(rule) = rule
        {
            self.state_rule(rule, line);
        }
    }

    /// If `text`, from `line`, starts or continues a `.rule` file embedded in the pattern, stores it and returns
    /// `true`. `false` means that the caller must handle the line. Fails if the rule has lost its line ends, or is past
    /// a limit.
    pub(crate) fn take_table(&mut self, text: &str, line: &Line) -> Result<bool, ReadError> {
        // `in_table` says that the previous line belonged to an embedded rule file, and `line.ends_block` that a
        // forum's code block ends here, which ends the rule's text too.
        let RuleResolver { rules, in_table, .. } = self;
        if is_run_together(text) {
            return Err(ReadError::malformed("the rule's table has lost its line ends").on_line(line.number));
        }
        if let Some(name) = starts_rule(text) {
            if rules.embedded.len() >= limits::EMBEDDED {
                return Err(Cause::Limit(format!("a file has at most {} rules", limits::EMBEDDED)).into());
            }
            rules.embedded.push(RuleSource::new(name, line));
            *in_table = true;
        }
        // A forum post may put each section of a rule file in its own code block. So a section's tag, such as `@TABLE`,
        // resumes the embedded rule file that an earlier block began.
        *in_table |= text.starts_with('@') && !text.contains(is_blank) && !rules.embedded.is_empty();
        let Some(source) = rules.embedded.last_mut().filter(|_| *in_table) else { return Ok(false) };
        source.push(text, line)?;
        *in_table = !line.ends_block;
        Ok(true)
    }

    /// Takes the rule to look up now: that of a field not yet handled, or else that of a comment. A comment's counts
    /// only if no rule is set yet, and glidefield did not save the file. `None` if there is nothing new to look up.
    fn next_rule(&mut self, extras: &Extras) -> Option<WrittenRule> {
        // `self.written` is the rule from a field such as `rule =`, `self.labels` are the rules from comments,
        // `extras.rule` is the rule set so far, and `self.is_ours` says that glidefield saved the file.
        if self.written.is_some() || extras.rule.is_some() || self.is_ours {
            return self.written.take();
        }
        self.is_labelled = !self.labels.is_empty();
        self.labels.first().cloned()
    }

    /// Parses the rule named so far into `extras.rule`, before the cells are read, and returns which states they may
    /// have. Any state is allowed if the rule is not known yet, as when its table follows the cells.
    ///
    /// `extras` is the file's metadata. Sets `self.pending` if the name must still be looked up among `.rule` files
    /// after the cells.
    pub(crate) fn settle(&mut self, extras: &mut Extras, notices: &mut ReadNotices) -> Result<States, ReadError> {
        // `self.rules.chosen` is a rule that the user wants in place of the file's, and `self.tables_to_come` names the
        // rules that the file embeds.
        let Some(WrittenRule { text, line }) = self.next_rule(extras) else {
            let chosen = self.rules.chosen.as_ref().filter(|_| self.name.is_none());
            let is_open = chosen.is_some_and(|text| !text.parse().is_ok_and(|spec: RuleSpec| spec.rule.states() == 2));
            return Ok(if is_open { States::ANY } else { self.states });
        };
        let (name, suffix) = rule::split_grid(&text);
        let name = name.trim_end();
        let place = |error: RuleError| ReadError::from(error).on_line(line);
        let grid = (!suffix.is_empty()).then(|| suffix.parse()).transpose().map_err(place)?;
        // History and Super rules add annotation states to a two-state base rule. Those states cannot be kept if the
        // base rule has B0 (birth with no neighbours), which makes the background flash. The live cells evolve the same
        // under the base rule alone, so use the base rule.
        let (base, marked) = States::of_marked(name);
        let flashing = base.parse::<TwoStateRule>().ok().filter(|base| marked != States::Two && base.next(0));
        let expects_table = self.tables_to_come.iter().any(|table| is_called(table, name));
        let known = match name.parse::<Rule>() {
            _ if expects_table => None,
            _ if rule::is_name(name) => self.rules.named(name).ok().map(|(rule, _)| rule),
            Ok(rule) if rule::gives_way_to_file(name, &rule) => self.rules.named(name).ok().map(|(rule, _)| rule),
            parsed => parsed.ok(),
        };
        let (rule, states) = match (flashing, known) {
            (Some(base), _) => {
                notices.left_out(format!(
                    "{} is read as {base}: its live cells are kept, its marks are not",
                    quoted(name)
                ));
                (base.into(), marked)
            }
            (None, Some(rule)) => (rule.clone(), States::of(&rule)),
            (None, None) => (Rule::default(), States::ANY),
        };
        extras.rule = Some(RuleSpec::new(rule, grid).map_err(place)?);
        self.name = Some(name.to_owned());
        self.line = line;
        self.states = states;
        self.pending = flashing.is_none();
        Ok(states)
    }

    /// The rule that a field has named so far, or else the one that the user wants in place of the file's. `None` if
    /// there is neither.
    pub(crate) fn rule_at_hand(&self) -> Result<Option<Rule>, ReadError> {
        let written = self.written.as_ref().map(|written| &written.text).filter(|text| !text.is_empty());
        let Some(text) = written.or(self.rules.chosen.as_ref()) else { return Ok(None) };
        Ok(Some(self.rules.find(text)?.0.rule))
    }

    /// The number of states of the rule named so far, looking up its `.rule` file now if need be. If the rule cannot be
    /// found yet, this is the most that any rule has.
    pub(crate) fn count_states(&mut self, extras: &mut Extras, notices: &mut ReadNotices) -> Result<u32, ReadError> {
        // `settle` parses the rule into the file's metadata, `extras`, and gives `States::ANY` if the states are not
        // known yet. `self.pending` says that the rule's name has yet to be looked up.
        if self.settle(extras, notices)? == States::ANY
            && self.pending
            && let Some(name) = &self.name
            && let Ok((rule, _)) = self.rules.named(name)
        {
            self.states = States::of(&rule);
        }
        Ok(if let States::Many(states) = self.states { states } else { 2 })
    }

    /// The error for the rule named so far, if it is of a family that is not supported.
    pub(crate) fn unsupported(&self) -> Option<ReadError> {
        let error = self.rules.named(self.name.as_ref()?).err()?;
        matches!(error.cause, Cause::Rule(RuleError::Unsupported { .. })).then(|| error.on_line(self.line))
    }

    /// Sets `extras.rule` to the file's final rule, now that the whole file has been read, and checks the cells' states
    /// against it. Returns the rule that the user has chosen in its place, if any. `body` holds the cells, and
    /// `self.highest` their highest state with its line. Also fails if a rule cannot be found, if comments give
    /// conflicting rules, or if the file embeds a table but names no rule.
    pub(crate) fn close(
        &mut self,
        body: &Body,
        extras: &mut Extras,
        notices: &mut ReadNotices,
    ) -> Result<Option<RuleSpec>, ReadError> {
        self.settle(extras, notices)?;
        self.check_labels_agree()?;
        let mut chosen = None;
        let mut lookup_notices = Vec::new();
        if let Some(text) = &self.rules.chosen {
            let (spec, found_notices) = self.rules.find(text)?;
            chosen = Some(spec);
            lookup_notices = found_notices;
        }
        let chosen_rule = chosen.as_ref().map(|spec| &spec.rule);
        let own = self.find_own_rule(body, chosen_rule, &mut lookup_notices)?;
        let states = own.as_ref().or(extras.rule.as_ref().map(|spec| &spec.rule)).map_or(2, Rule::states);
        if self.highest.state as usize >= states {
            return Err(States::lacking(self.highest.state, states as u32).on_line(self.highest.line));
        }
        self.check_tables_are_used(own.as_ref(), chosen_rule, notices)?;
        for notice in lookup_notices {
            notices.add(notice);
        }
        if let Some(rule) = own {
            extras.rule.get_or_insert_default().rule = rule;
        }
        Ok(chosen)
    }

    /// Refuses a file whose rule comes from comments that contradict each other, unless the user has chosen a rule.
    fn check_labels_agree(&self) -> Result<(), ReadError> {
        // `self.labels` are the first two different rules that comments declare, and `self.is_labelled` says that the
        // first is in use.
        if let [first, second] = &self.labels[..]
            && self.is_labelled
            && self.rules.chosen.is_none()
        {
            let earlier = quoted(&first.text);
            let later = quoted(&second.text);
            let mistake = malformed!("one comment gives the rule as {earlier}, and this one as {later}");
            return Err(mistake.on_line(second.line));
        }
        Ok(())
    }

    /// Looks up the rule that the file names, or returns `None` to keep the one that [`Self::settle`] parsed. The
    /// user's `chosen` rule stands in if it has the same name, if the file's rule has no `.rule` file, or if the file
    /// names no rule yet `body` has more than two states. Warnings about the rule's file go to `notices`.
    fn find_own_rule(
        &self,
        body: &Body,
        chosen: Option<&Rule>,
        notices: &mut Vec<String>,
    ) -> Result<Option<Rule>, ReadError> {
        // `self.name` is the rule's name in the file, and `self.pending` says that the name has yet to be looked up
        // among `.rule` files.
        let is_chosen = self.rules.chosen.is_some() && self.rules.chosen == self.name;
        if let Some(name) = &self.name
            && self.pending
            && !is_chosen
        {
            return match self.rules.named(name) {
                Ok((rule, found_notices)) => {
                    notices.extend(found_notices);
                    Ok(Some(rule))
                }
                Err(ReadError { cause: Cause::NoRule(_) | Cause::Rule(RuleError::Unsupported { .. }), .. })
                    if chosen.is_some() =>
                {
                    Ok(chosen.cloned())
                }
                Err(error) => Err(error.on_line(self.line)),
            };
        }
        Ok(chosen.filter(|_| is_chosen || (self.name.is_none() && body.has_states())).cloned())
    }

    /// Warns the user of an embedded rule table that neither the file's `own` rule nor the user's `chosen` rule uses.
    /// If no rule is named at all, such a table is an error.
    fn check_tables_are_used(
        &self,
        own: Option<&Rule>,
        chosen: Option<&Rule>,
        notices: &mut ReadNotices,
    ) -> Result<(), ReadError> {
        // `self.name` is the rule's name in the file. A table of that name also counts as used if the name was left to
        // be looked up (`self.pending`).
        let embedded = &self.rules.embedded;
        let is_used = |source: &RuleSource| {
            [own, chosen].into_iter().flatten().filter_map(Rule::file).any(|file| file.name == source.name)
                || self.name.as_ref().is_some_and(|name| self.pending && is_called(&source.name, name))
        };
        // Of two embedded rules with the same name, only the first is used.
        let is_repeat = |at: usize| embedded[..at].iter().any(|earlier| earlier.name == embedded[at].name);
        let Some((_, unused)) = embedded.iter().enumerate().find(|&(at, source)| is_repeat(at) || !is_used(source))
        else {
            return Ok(());
        };
        let name = quoted(&unused.name);
        let line = unused.first_line;
        if self.name.is_none() && chosen.is_none() {
            let mistake = malformed!("the file brings a table for the rule {name}, which its header does not name");
            return Err(mistake.on_line(line));
        }
        notices.left_out(format!("the table of another rule, {name}, on line {line}, is not saved with the pattern"));
        Ok(())
    }

    /// Makes the first `@RULE` embedded in the file, if there is one, the file's rule.
    pub(crate) fn use_first_embedded_rule(&mut self) {
        // `self.pending` marks the rule's name to be looked up once the whole file has been read.
        if let Some(source) = self.rules.embedded.first() {
            self.name = Some(source.name.clone());
            self.line = source.first_line;
            self.pending = true;
        }
    }
}
