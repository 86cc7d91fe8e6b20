//! Soup search: run seeded random squares until they settle, and count what is left.
//!
//! A soup's fate is a function of its rule, seed and number alone, and a [`Census`] is a sum over soups in any order.
//! So the result is the same on every engine, on any number of threads, and however the work is cut into shards.

mod batch;
mod census;
mod claim;
mod json;
mod results;
mod searcher;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use census::{Census, Find, Sightings};
pub use claim::Claim;
pub use results::{Merged, Results, merge};
pub use searcher::Searcher;

use crate::engine::EngineError;
use crate::model::{Cells, Pattern, Point, Rule, Setting};

/// A soup with more cells than this, at generation 256 or at any later power of two, is explosive. The longest-lived
/// soups of Conway's rule stay far below.
pub const MAX_POPULATION: u64 = 1 << 14;
/// The first generation at which that is checked.
const FIRST_CHECK: u64 = 256;
/// A soup that has not settled by this generation is given up. It is over twice the longest known life in Conway's rule.
pub const MAX_GENERATIONS: u64 = 1 << 17;
/// A soup that lives longer than this may be reported as long-lived.
pub const LONG_LIFE: u64 = 1 << 12;

/// Which soups to run, and under what rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// The rule, which must not have B0.
    pub rule: Rule,
    /// The text from which the soups are made.
    pub seed: String,
    /// How many there are in all shards together. They count from 0.
    pub soups: u64,
}

/// One of `count` independent parts of a search: the soups whose number leaves `index` − 1 when divided by `count`.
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
    #[error("{0} has B0, so the empty plane around a soup would not stay empty; a search needs a rule without it")]
    BirthFromNothing(Rule),
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A results file or folder cannot be read or written.
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    /// Results of two searches were brought together.
    #[error("{} is from another search ({found}, not {expected}); keep each search in a folder of its own", path.display())]
    Mixed { path: PathBuf, found: String, expected: String },
}

/// The 16 × 16 soup that Catagolue makes of `text`: its SHA-256, two bytes a row, the high bit on the left.
fn cells_of(text: &str) -> Vec<Point> {
    let digest = Sha256::digest(text);
    (0..256)
        .filter(|bit| digest[bit / 8] << (bit % 8) & 128 != 0)
        .map(|bit| Point::new(bit as i64 % 16, bit as i64 / 16))
        .collect()
}

/// The soup of `text`, which is a search's seed followed by the soup's number, as a pattern under `rule`.
pub fn soup(text: &str, rule: Rule) -> Pattern {
    let pattern = Pattern::new(Setting { rule: rule.into(), ..Setting::default() }, Cells::from_iter(cells_of(text)));
    Pattern { name: Some(format!("soup {text}")), ..pattern }
}

impl Search {
    /// The text that soup number `number` is made of.
    pub fn soup_text(&self, number: u64) -> String {
        format!("{}{number}", self.seed)
    }
}

impl Shard {
    /// The whole of a search.
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    /// The most shards: more than any scheduler takes in one array.
    const MOST: u64 = 1_000_000;

    /// How many of a search's `soups` fall to this shard.
    pub fn share(self, soups: u64) -> u64 {
        soups.saturating_sub(self.index - 1).div_ceil(self.count)
    }

    /// The number in the whole search of this shard's soup `turn`.
    fn number(self, turn: u64) -> u64 {
        self.index - 1 + turn * self.count
    }
}

impl FromStr for Shard {
    type Err = String;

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
