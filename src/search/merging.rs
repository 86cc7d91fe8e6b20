//! Adding up results: the shards of one search, or several searches that differ only in their seeds. No soup is ever
//! counted twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glidefield_model::Pattern;

use super::results::{failed, files_at};
use super::{Census, Results, Search, SearchError, Shard, symmetric_soup};

/// The combined results of several shards (parts of one search), or of several searches.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The search that all the shards are parts of. Of several searches, this is the first.
    pub search: Search,
    /// What the shards have found together. This covers the whole search only if no shard is missing or unfinished.
    pub census: Census,
    /// The shards (parts of the search) for which there was no results file.
    pub missing: Vec<Shard>,
    /// The shards (parts of the search) that were stopped before their end. The soups that they had run are counted in
    /// `census`.
    pub unfinished: Vec<Shard>,
    /// The seed of each search after the first, by the number that its soup 0 has in `census`.
    later_seeds: BTreeMap<u64, String>,
}

impl From<Results> for Merged {
    /// Treats one shard's results as those of a whole search, with no shard missing or unfinished.
    fn from(Results { search, census, .. }: Results) -> Self {
        Self { search, census, missing: Vec::new(), unfinished: Vec::new(), later_seeds: BTreeMap::new() }
    }
}

impl Merged {
    /// The seed of each search in this sum.
    pub fn seeds(&self) -> impl Iterator<Item = &String> {
        [&self.search.seed].into_iter().chain(self.later_seeds.values())
    }

    /// The text that is hashed to make the soup that has `number` in the census: its seed and its own number.
    pub fn soup_text(&self, number: u64) -> String {
        match self.later_seeds.range(..=number).next_back() {
            Some((first, seed)) => format!("{seed}{}", number - first),
            None => self.search.soup_text(number),
        }
    }

    /// The soup that has `number` in the census, as a pattern at generation 0.
    pub fn soup(&self, number: u64) -> Pattern {
        symmetric_soup(&self.soup_text(number), self.search.rule.clone(), self.search.symmetry)
    }

    /// Adds up `sums`, which must be of one rule and symmetry. `None` if there are none. It is an error if two share a
    /// soup, as the seeds `a` and `a1` do: `a10` is soup 10 of one and soup 0 of the other.
    pub fn of_seeds(sums: Vec<Self>) -> Result<Option<Self>, SearchError> {
        let extent = |sum: &Self| if sum.search.soups == Search::ENDLESS { sum.census.soups } else { sum.search.soups };
        for (at, short) in sums.iter().enumerate() {
            for (_, long) in sums.iter().enumerate().filter(|&(other, _)| other != at) {
                let Some(rest) = long.search.seed.strip_prefix(&short.search.seed) else { continue };
                let first = format!("{rest}0");
                if first.parse::<u64>().is_ok_and(|number| number.to_string() == first && number < extent(short)) {
                    return Err(SearchError::Overlap(short.search.seed.clone(), long.search.seed.clone()));
                }
            }
        }
        let mut sums = sums.into_iter();
        let Some(mut total) = sums.next() else { return Ok(None) };
        let mut offset = extent(&total);
        for mut sum in sums {
            let soups = extent(&sum);
            sum.census.renumber(offset);
            total.census.add(sum.census);
            total.missing.extend(sum.missing);
            total.unfinished.extend(sum.unfinished);
            total.later_seeds.insert(offset, sum.search.seed);
            offset = offset.saturating_add(soups);
        }
        Ok(Some(total))
    }
}

/// Sums the results of one search's shards (parts) in `places`, which are folders or files. If a shard is given twice,
/// the copy with more soups counts. It is an error if there are no results files, if one cannot be read, or if they are
/// from different searches.
pub fn merge(places: &[PathBuf]) -> Result<Merged, SearchError> {
    sum_of_shards(read_all(places)?)?.ok_or_else(|| nothing_in(places))
}

/// Sums the results in `places` as [`merge`] does, but they may be of several searches that differ in their seeds.
pub fn merge_seeds(places: &[PathBuf]) -> Result<Merged, SearchError> {
    let files = read_all(places)?;
    let mut by_seed: BTreeMap<String, Vec<(PathBuf, Results)>> = BTreeMap::new();
    for (path, results) in &files {
        let first = &files[0].1;
        if !first.search.adds_up_with(&results.search) {
            return Err(first.mixed_with(results, path));
        }
        by_seed.entry(results.search.seed.clone()).or_default().push((path.clone(), results.clone()));
    }
    let sums = by_seed.into_values().filter_map(|files| sum_of_shards(files).transpose());
    Merged::of_seeds(sums.collect::<Result<_, _>>()?)?.ok_or_else(|| nothing_in(places))
}

impl Search {
    /// Whether `other` has the rule and the symmetry of this search, so that their censuses can be added.
    pub fn adds_up_with(&self, other: &Self) -> bool {
        self.rule.family() == other.rule.family() && self.symmetry == other.symmetry
    }
}

fn nothing_in(places: &[PathBuf]) -> SearchError {
    failed(
        places.first().map_or(Path::new("."), PathBuf::as_path),
        "there are no shard-*.json files to merge; --kept lists the searches in its subfolders",
    )
}

/// Each results file in `places`, with what it holds.
fn read_all(places: &[PathBuf]) -> Result<Vec<(PathBuf, Results)>, SearchError> {
    let paths = places.iter().map(|place| files_at(place)).collect::<Result<Vec<_>, _>>()?.concat();
    paths.into_iter().map(|path| Results::read(&path).map(|results| (path, results))).collect()
}

/// The sum of `files`, which must be shards of one search. `None` if there are none.
fn sum_of_shards(files: Vec<(PathBuf, Results)>) -> Result<Option<Merged>, SearchError> {
    let mut shards: BTreeMap<u64, Results> = BTreeMap::new();
    for (path, results) in files {
        if let Some(first) = shards.values().next()
            && (first.search != results.search || first.shard.count != results.shard.count)
        {
            return Err(first.mixed_with(&results, &path));
        }
        if shards.get(&results.shard.index).is_none_or(|other| other.census.soups < results.census.soups) {
            shards.insert(results.shard.index, results);
        }
    }
    let Some(first) = shards.values().next() else { return Ok(None) };
    let count = first.shard.count;
    let mut merged = Merged {
        missing: (1..=count).filter(|index| !shards.contains_key(index)).map(|index| Shard { index, count }).collect(),
        unfinished: shards.values().filter(|results| results.remaining() > 0).map(|results| results.shard).collect(),
        ..Results::new(first.search.clone(), Shard::WHOLE).into()
    };
    for results in shards.into_values() {
        merged.census.add(results.census);
    }
    Ok(Some(merged))
}
