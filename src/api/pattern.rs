//! Patterns of two states, and their files.

use std::path::Path;

use num_bigint::BigUint;

use crate::format::{self, Cause, ReadError, WriteError};
use crate::model::{self, Body, Rule, Topology};

/// Everything about a board of two states except its cells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The rule.
    pub rule: Rule,
    /// The shape of the board.
    pub topology: Topology,
    /// The number of the current generation.
    pub generation: BigUint,
    /// The true colour of every cell that is not listed. Never live unless [`Topology::has_background`].
    pub background: bool,
}

impl Setting {
    /// The true colour beyond an open edge.
    pub fn outside(&self) -> bool {
        self.general().outside()
    }

    /// Moves the generation, the background and a following border on by `generations`.
    pub fn advance(&mut self, generations: &BigUint) {
        let mut general = self.general();
        general.advance(generations);
        *self = Self::of(general);
    }

    /// The number of live cells, given how many differ from the background. `None` if there are infinitely many.
    pub fn population(&self, differing: &BigUint) -> Option<BigUint> {
        self.general().population(differing)
    }

    fn general(&self) -> model::Setting {
        let Self { rule, topology, generation, background } = self.clone();
        model::Setting { rule: rule.into(), topology, generation, background }
    }

    pub(super) fn of(model::Setting { rule, topology, generation, background }: model::Setting) -> Self {
        Self { rule: rule.two_states().expect("only two-state rules come here"), topology, generation, background }
    }
}

/// A board of two states at one generation, with what its author said of it.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The rule, topology, generation and background.
    pub setting: Setting,
    /// The cells that differ from the background.
    pub body: Body,
    /// The pattern's name.
    pub name: Option<String>,
    /// Comments, a line each.
    pub comments: Vec<String>,
}

impl Pattern {
    /// A pattern with no name and no comments.
    pub fn new(setting: Setting, body: impl Into<Body>) -> Self {
        Self { setting, body: body.into(), ..Self::default() }
    }

    pub(super) fn general(&self) -> model::Pattern {
        model::Pattern {
            setting: self.setting.general(),
            body: self.body.clone(),
            name: self.name.clone(),
            comments: self.comments.clone(),
        }
    }

    pub(super) fn of(model::Pattern { setting, body, name, comments }: model::Pattern) -> Self {
        Self { setting: Setting::of(setting), body, name, comments }
    }
}

/// A pattern of two states as it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The pattern, on the file's own board, which it fits.
    pub pattern: Pattern,
    /// Whether the file names its rule. If not, the rule is Conway's.
    pub rule_stated: bool,
    /// What the user should know about how it was read, a sentence each.
    pub notices: Vec<String>,
}

impl Loaded {
    fn of(format::Loaded { pattern, rule_stated, mut notices, .. }: format::Loaded) -> Result<Self, ReadError> {
        let rule = pattern.setting.rule.clone();
        let has_boundary = rule.has_marks() && pattern.body.state_counts().contains_key(&6);
        let pattern = pattern.without_marks()?;
        if has_boundary || pattern.setting.rule.two_states().is_none() {
            return Err(
                Cause::Malformed(format!("under {rule}, the pattern does not evolve as one of two states")).into()
            );
        }
        if rule.has_marks() {
            notices.push(format!(
                "{rule} is read as {}: its live cells are kept, its marks are not",
                pattern.setting.rule
            ));
        }
        Ok(Self { pattern: Pattern::of(pattern), rule_stated, notices })
    }
}

/// Reads a file of two states in any format. `-` is standard input, and `all.zip/guns/p30.rle` is a file in an archive.
/// Under History or Super it gives the live cells. [`super::AnyPattern`] reads every state.
pub fn read_path(path: &Path) -> Result<Loaded, ReadError> {
    format::read_path(path).and_then(Loaded::of)
}

/// Reads the contents of such a file. `name` stands for it in errors.
pub fn read_bytes(bytes: &[u8], name: &str) -> Result<Loaded, ReadError> {
    format::read_bytes(bytes, name).and_then(Loaded::of)
}

/// Saves `pattern` in the format of the name's extension, and returns what the user should know about the result, a
/// sentence each. `-` is standard output.
pub fn save(pattern: &Pattern, path: &Path) -> Result<Vec<String>, WriteError> {
    format::save(&pattern.general(), path)
}
