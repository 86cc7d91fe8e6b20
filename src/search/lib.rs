//! Soup search: run seeded random squares until they settle, and count what is left.
//!
//! A soup's fate is a function of its rule, seed and number alone, and a [`Census`] is a sum over soups in any order.
//! So the result is the same on every engine, on any number of threads, and however the work is cut into shards.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod backlog;
mod batch;
mod census;
mod claim;
mod folder;
mod gpu;
mod json;
mod kept;
mod listing;
mod merging;
mod migration;
mod results;
mod scouting;
mod searcher;
mod symmetry;
mod tally;
#[cfg(test)]
mod tests;
mod worker;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

pub(crate) use census::Sightings;
pub use census::{Census, Find, FirstRelease};
pub use folder::ResultsFolder;
use glidefield_engine::EngineError;
use glidefield_format::apgcode::Layers;
use glidefield_model::{Cells, Pattern, Rule, Setting};
pub use gpu::Stage;
pub use kept::{kept_folder, kept_in, kept_with_folders, stored_in};
pub use listing::{Filter, Lister, ObjectKind, Order, Row, SpeedFilter, write_csv};
pub use merging::{Merged, merge, merge_seeds};
pub use results::Results;
pub use scouting::{Scouted, scout};
pub use searcher::Searcher;
use serde::{Deserialize, Serialize};
pub use symmetry::Symmetry;

/// A soup with more cells than this, at generation 256 or at any later power of two, is counted as explosive, unless it
/// is seen to grow steadily. The longest-lived soups of Conway's rule stay far below this.
pub(crate) const MAX_POPULATION: u64 = 1 << 14;
/// The first generation at which a soup's population is compared with [`MAX_POPULATION`].
const FIRST_CHECK: u64 = 256;
/// A soup that has not settled by this generation is given up. The limit is over twice the longest known lifespan in
/// Conway's rule.
pub const MAX_GENERATIONS: u64 = 1 << 17;
/// A soup that takes more than this many generations to settle may be reported as long-lived. From this generation on,
/// soups are also tested for endless growth.
pub(crate) const LONG_LIFE: u64 = 1 << 12;

/// From this generation on, a soup's growing parts are identified and counted even if they are near the origin, or
/// other parts are still settling.
const PATIENCE: u64 = 1 << 15;

/// If one of a search's first this many soups does not settle, the spaceships that leave it are noted.
const WATCHED_SOUPS: u64 = 1000;

/// Which soups to run, and under what rule.
#[derive(Clone, Debug, Eq)]
pub struct Search {
    /// The rule, as [`rule_for_search`] gives it.
    pub rule: Rule,
    /// The text that, followed by a soup's number, is hashed to give that soup's cells.
    pub seed: String,
    /// The shape and symmetry of each soup.
    pub symmetry: Symmetry,
    /// How many soups the whole search has, over all its shards, or [`Self::ENDLESS`]. Soups are numbered from 0.
    pub soups: u64,
}

impl PartialEq for Search {
    /// Rules are compared by what they do, wherever their files were found.
    fn eq(&self, other: &Self) -> bool {
        self.rule.family() == other.rule.family()
            && self.seed == other.seed
            && self.symmetry == other.symmetry
            && self.soups == other.soups
    }
}

/// One of `count` independent parts of a search: the soups whose number leaves the remainder `index` − 1 when divided
/// by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u64,
    count: u64,
}

/// Why a search cannot be run, resumed or merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError {
    /// The rule has B0, under which the empty plane around a soup would not stay empty.
    #[error("{0} has B0, so the empty plane around a soup would not stay empty; a search needs a rule without it")]
    BirthFromNothing(String),
    /// The rule's cells leave marks, so that nothing that moves would ever repeat.
    #[error("the cells of {0} leave marks; search the rule without its History or Super")]
    Marks(String),
    /// Searches that were to be added up share soups.
    #[error("the seeds {0:?} and {1:?} give some of the same soups, which would be counted twice")]
    Overlap(String, String),
    /// An engine, or the GPU, could not run the soups.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A results file or folder cannot be read or written.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file or the folder.
        path: PathBuf,
        /// What is wrong with the file or folder, in words for the user.
        reason: String,
    },
    #[error("{} is from another search ({found}, not {expected}); {advice}", path.display())]
    /// A results file belongs to a different search from the one that is being resumed or merged.
    Mixed {
        /// The results file that does not belong.
        path: PathBuf,
        /// The search that the file is from, in words: its rule, seed, symmetry, number of soups and number of shards.
        found: String,
        /// The search that the file should be from, in the same form as `found`.
        expected: String,
        /// What the user can do about it.
        advice: &'static str,
    },
}

/// The random 16 × 16 soup whose cells are the bits of the hash of `text`, as a pattern under `rule`. `text` is a
/// search's seed followed by the soup's number.
pub fn soup(text: &str, rule: impl Into<Rule>) -> Pattern {
    symmetric_soup(text, rule, Symmetry::default())
}

/// The random soup made from the hash of `text`, laid out with `symmetry`, as a pattern under `rule`. `text` is a
/// search's seed followed by the soup's number.
pub fn symmetric_soup(text: &str, rule: impl Into<Rule>, symmetry: Symmetry) -> Pattern {
    let mut cells = Vec::new();
    symmetry.layout(text).fill(text, &mut cells);
    let pattern = Pattern::new(Setting { rule: rule.into(), ..Setting::default() }, Cells::from_iter(cells));
    let comments = if symmetry == Symmetry::default() { Vec::new() } else { vec![format!("Symmetry {symmetry}")] };
    Pattern { name: Some(format!("soup {text}")), comments, ..pattern }
}

impl Search {
    /// The value of `soups` for a search that runs until it is stopped. Such a search is saved as a finished search of
    /// the soups that it has run.
    pub const ENDLESS: u64 = u64::MAX;

    /// Returns an error if soups cannot be run under the search's rule.
    pub fn check(&self) -> Result<(), SearchError> {
        if glidefield_analysis::has_census(&self.rule) {
            return Ok(());
        }
        let name = self.rule.to_string();
        Err(if self.rule.has_marks() { SearchError::Marks(name) } else { SearchError::BirthFromNothing(name) })
    }

    /// Soup `number` of the whole search, counted from 0, as a pattern at generation 0.
    pub fn soup(&self, number: u64) -> Pattern {
        symmetric_soup(&self.soup_text(number), self.rule.clone(), self.symmetry)
    }

    /// The text that is hashed to make soup `number`: the search's seed followed by the number.
    pub fn soup_text(&self, number: u64) -> String {
        format!("{}{number}", self.seed)
    }
}

impl Shard {
    /// Shard 1 of 1, which has every soup of a search.
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    /// The most shards that a search may be cut into: more than any cluster's scheduler takes in one job array.
    const MOST: u64 = 1_000_000;

    /// How many soups this shard runs, in a search that has `soups` in all.
    pub fn share(self, soups: u64) -> u64 {
        soups.saturating_sub(self.index - 1).div_ceil(self.count)
    }

    /// Converts `turn`, a soup's index within this shard, to the soup's number in the whole search.
    fn number(self, turn: u64) -> u64 {
        self.index - 1 + turn * self.count
    }
}

impl FromStr for Shard {
    type Err = String;

    /// Parses `I/M`, which means part I of a search that is cut into M parts (shards). Fails unless I is from 1 to M,
    /// and M is at most `Self::MOST`.
    fn from_str(text: &str) -> Result<Self, String> {
        let pair =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = pair.filter(|&(index, count)| 1 <= index && index <= count && count <= Self::MOST);
        shard
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| "expected I/M, with I from 1 to M, and M at most 1,000,000".into())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// The rule under which a search of `rule` runs: the same, but forwards, and with no marks or colours. Only a rule that
/// has no notation keeps its file.
pub fn rule_for_search(rule: &Rule) -> Rule {
    if let Some(base) = rule.two_states().or(rule.base().filter(|_| rule.has_marks())) {
        return base.into();
    }
    if rule.file().is_some_and(|file| file.defines_rule) {
        return rule.forwards();
    }
    Rule::new(rule.family().clone()).unwrap_or_else(|_| rule.forwards())
}

/// The object whose apgcode is `code`, as a pattern under `rule`. `None` if the code spells no cells, as that of a
/// growing or an oversized object does not.
pub fn object(code: &str, rule: &Rule) -> Option<Pattern> {
    let cells = Layers::of(rule).cells(code).filter(|_| code.starts_with('x'))?;
    let pattern = Pattern::new(Setting { rule: rule.clone(), ..Setting::default() }, cells);
    Some(Pattern { name: Some(code.into()), ..pattern })
}
