//! A shard's results so far, as a versioned JSON file that is always whole.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use glidefield_format::Rules;
use glidefield_process::replace::write_atomically;
use serde::{Deserialize, Serialize};

use super::{Census, Search, SearchError, Shard, Symmetry, rule_for_search};

/// The version of the results file's format. Raise it whenever the same soups would give another census, and whenever
/// the file's fields change.
const VERSION: u64 = 3;

/// The progress of one shard (part of a search): the census of the soups that it has run so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Results {
    /// The whole search, of which the shard is a part.
    pub search: Search,
    /// Which part of the search's soups these results cover.
    pub shard: Shard,
    /// The counts for the soups that are done. Those are always the shard's first soups, so their number says where to
    /// resume.
    pub census: Census,
}

/// The fields of a results file, as they are written in JSON.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    rule: String,
    /// The text of the `.rule` file that defines the rule, so that the results stand alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    table: Option<String>,
    seed: String,
    #[serde(default)]
    symmetry: Symmetry,
    soups: u64,
    shard: Shard,
    census: Census,
}

/// The error that says that the file or folder at `path` cannot be used, for `reason`.
pub(super) fn failed(path: &Path, reason: impl Display) -> SearchError {
    SearchError::File { path: path.to_owned(), reason: reason.to_string() }
}

impl Shard {
    /// The path of this shard's results file in `folder`.
    pub(super) fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("shard-{}-of-{}.json", self.index, self.count))
    }
}

impl Results {
    /// Empty results for one `shard` (part) of `search`, with no soups run yet.
    pub fn new(search: Search, shard: Shard) -> Self {
        Self { search, shard, census: Census::default() }
    }

    /// How many soups of this shard (part of the search) are still to run.
    pub fn remaining(&self) -> u64 {
        self.shard.share(self.search.soups).saturating_sub(self.census.soups)
    }

    fn describe(&self) -> String {
        let Search { rule, seed, symmetry, soups } = &self.search;
        format!("rule {rule}, seed {seed:?}, symmetry {symmetry}, {soups} soups in {} shards", self.shard.count)
    }

    /// The error that says that `other`, read from `path`, belongs to a different search from `self`.
    pub(super) fn mixed_with(&self, other: &Self, path: &Path) -> SearchError {
        let advice = if !self.search.adds_up_with(&other.search) || self.shard.count != other.shard.count {
            "keep each search in a folder of its own"
        } else if self.search.seed == other.search.seed {
            "resume every shard with the same --soups"
        } else {
            "keep each search in a folder of its own, and add them up with --merge --any-seed"
        };
        SearchError::Mixed { path: path.to_owned(), found: other.describe(), expected: self.describe(), advice }
    }

    /// Atomically writes these results to their shard's JSON file in `folder`, which is made if need be. A whole search
    /// with no end is stored as a finished search of the soups run so far.
    pub(super) fn save(&self, folder: &Path) -> Result<(), SearchError> {
        let Self { search: Search { rule, seed, symmetry, soups }, shard, census } = self.clone();
        let soups = if soups == Search::ENDLESS && shard == Shard::WHOLE { census.soups } else { soups };
        let table = rule.file().filter(|file| file.defines_rule).map(|file| file.text.to_string());
        let stored = Stored { version: VERSION, rule: rule.to_string(), table, seed, symmetry, soups, shard, census };
        let path = shard.file_in(folder);
        fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
        write_atomically(&path, |out| {
            serde_json::to_writer(&mut *out, &stored).map_err(io::Error::from).and_then(|()| writeln!(out))
        })
        .map_err(|error| failed(&path, error))
    }

    /// Reads the results file at `path`, and brings an older version's results up to date. It is an error if the file
    /// is unreadable, damaged or of an unknown version.
    pub(super) fn read(path: &Path) -> Result<Self, SearchError> {
        let damaged = |error: &dyn Display| failed(path, format!("this is not a whole results file ({error})"));
        let file = fs::File::open(path).map_err(|error| failed(path, error))?;
        let value: serde_json::Value =
            serde_json::from_reader(BufReader::new(file)).map_err(|error| damaged(&error))?;
        if let Some(version) = value["version"].as_u64().filter(|version| !(1..=VERSION).contains(version)) {
            return Err(failed(
                path,
                format!("its version is {version}, and this glidefield reads versions 1 to {VERSION}"),
            ));
        }
        let Stored { version, rule, table, seed, symmetry, soups, shard, census } =
            serde_json::from_value(value).map_err(|error| damaged(&error))?;
        if census.soups > shard.share(soups) {
            return Err(damaged(&"it counts more soups than its shard has"));
        }
        if let Some(name) = census
            .objects
            .keys()
            .chain(census.escaping.keys())
            .find(|name| !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
        {
            return Err(damaged(&format!("{name:?} is no apgcode")));
        }
        let rule = match table {
            Some(text) => Rules::default().read_pasted(&text).map_err(|error| damaged(&error))?.pattern.setting.rule,
            None => rule.parse().map_err(|error| damaged(&error))?,
        };
        let search = Search { rule: rule_for_search(&rule), seed, symmetry, soups };
        search.check().map_err(|error| damaged(&error))?;
        let mut results = Self { search, shard, census };
        results.migrate(version);
        Ok(results)
    }
}

/// `place` itself if it is a file, or else the `shard-*.json` results files in that folder, sorted.
pub(super) fn files_at(place: &Path) -> Result<Vec<PathBuf>, SearchError> {
    if place.is_file() {
        return Ok(vec![place.to_owned()]);
    }
    let entries = fs::read_dir(place).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| failed(place, error))?;
    files.retain(|file| {
        file.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.starts_with("shard-") && name.ends_with(".json"))
    });
    files.sort_unstable();
    Ok(files)
}
