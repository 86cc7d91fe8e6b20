//! A shard's results so far, as a versioned JSON file that is always whole; and the sum of such files.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use glidefield_process::replace::write_atomically;
use serde::{Deserialize, Serialize};

use super::{Census, Search, SearchError, Shard, Symmetry};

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
    seed: String,
    #[serde(default)]
    symmetry: Symmetry,
    soups: u64,
    shard: Shard,
    census: Census,
}

/// The combined results of several shards (parts of one search).
#[derive(Clone, Debug)]
pub struct Merged {
    /// The search that all the shards are parts of.
    pub search: Search,
    /// What the shards have found together. This covers the whole search only if no shard is missing or unfinished.
    pub census: Census,
    /// The shards (parts of the search) for which there was no results file.
    pub missing: Vec<Shard>,
    /// The shards (parts of the search) that were stopped before their end. The soups that they had run are counted in
    /// `census`.
    pub unfinished: Vec<Shard>,
}

impl From<Results> for Merged {
    /// Treats one shard's results as those of a whole search, with no shard missing or unfinished.
    fn from(Results { search, census, .. }: Results) -> Self {
        Self { search, census, missing: Vec::new(), unfinished: Vec::new() }
    }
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
        SearchError::Mixed { path: path.to_owned(), found: other.describe(), expected: self.describe() }
    }

    /// Atomically writes these results to their shard's JSON file in `folder`, which is made if need be. A whole search
    /// with no end is stored as a finished search of the soups run so far.
    pub(super) fn save(&self, folder: &Path) -> Result<(), SearchError> {
        let Self { search: Search { rule, seed, symmetry, soups }, shard, census } = self.clone();
        let soups = if soups == Search::ENDLESS && shard == Shard::WHOLE { census.soups } else { soups };
        let stored = Stored { version: VERSION, rule: rule.to_string(), seed, symmetry, soups, shard, census };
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
        let Stored { version, rule, seed, symmetry, soups, shard, census } =
            serde_json::from_value(value).map_err(|error| damaged(&error))?;
        if census.soups > shard.share(soups) {
            return Err(damaged(&"it counts more soups than its shard has"));
        }
        if let Some(name) =
            census.objects.keys().find(|name| !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
        {
            return Err(damaged(&format!("{name:?} is no apgcode")));
        }
        let search = Search { rule: rule.parse().map_err(|error| damaged(&error))?, seed, symmetry, soups };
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

/// Sums the results of one search's shards (parts) in `places`, which are folders or files. If a shard is given twice,
/// the copy with more soups counts. It is an error if there are no results files, if one cannot be read, or if they are
/// from different searches.
pub fn merge(places: &[PathBuf]) -> Result<Merged, SearchError> {
    let mut shards: BTreeMap<u64, Results> = BTreeMap::new();
    for path in places.iter().map(|place| files_at(place)).collect::<Result<Vec<_>, _>>()?.concat() {
        let results = Results::read(&path)?;
        if let Some(first) = shards.values().next()
            && (first.search != results.search || first.shard.count != results.shard.count)
        {
            return Err(first.mixed_with(&results, &path));
        }
        if shards.get(&results.shard.index).is_none_or(|other| other.census.soups < results.census.soups) {
            shards.insert(results.shard.index, results);
        }
    }
    let Some(first) = shards.values().next() else {
        return Err(failed(
            places.first().map_or(Path::new("."), PathBuf::as_path),
            "there are no shard-*.json files to merge",
        ));
    };
    let count = first.shard.count;
    let mut merged = Merged {
        search: first.search.clone(),
        census: Census::default(),
        missing: (1..=count).filter(|index| !shards.contains_key(index)).map(|index| Shard { index, count }).collect(),
        unfinished: shards.values().filter(|results| results.remaining() > 0).map(|results| results.shard).collect(),
    };
    for results in shards.into_values() {
        merged.census.add(results.census);
    }
    Ok(merged)
}
