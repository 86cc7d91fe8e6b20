//! The folder in which a running shard keeps its results, and from which it resumes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::claim::Claim;
use super::results::{failed, files_at};
use super::{Results, Search, SearchError};

/// The time between saves, which is the most that a kill can lose, beside the round in hand.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// One shard's place in a folder. No other search can take it until this is dropped.
#[derive(Debug)]
pub struct ResultsFolder {
    path: PathBuf,
    saved: Instant,
    _claim: Claim,
}

impl ResultsFolder {
    /// Locks the shard of `results` in the folder at `path`, and gives them any fuller census that is stored there.
    /// The number of soups may have been changed, as long as it still takes in all that were run.
    ///
    /// If the folder's search was begun on mirrored soups, `results` take that symmetry.
    pub fn resume(path: &Path, results: &mut Results) -> Result<Self, SearchError> {
        let file = results.shard.file_in(path);
        let lock = path.join(format!(".shard-{}-of-{}.lock", results.shard.index, results.shard.count));
        let claim = fs::create_dir_all(path).and_then(|()| Claim::take(lock)).map_err(|error| failed(path, error))?;
        let Some(claim) = claim else {
            return Err(failed(&file, "another search is writing to it now; keep each search in a folder of its own"));
        };
        if file.exists() {
            let earlier = Results::read(&file)?;
            keep_to_mirrored_soups(&mut results.search, &earlier.search);
            let resized = Search { soups: results.search.soups, ..earlier.search.clone() };
            if resized != results.search || earlier.shard != results.shard {
                return Err(results.mixed_with(&earlier, &file));
            }
            let done = earlier.census.soups;
            let share = results.shard.share(results.search.soups);
            if done > share {
                return Err(failed(&file, format!("it already counts {done} soups, and only {share} are asked for")));
            }
            if done >= results.census.soups {
                results.census = earlier.census;
            }
        } else if results.search.before_version_3() != results.search
            && let Some(other_shard) = files_at(path)?.first()
        {
            keep_to_mirrored_soups(&mut results.search, &Results::read(other_shard)?.search);
        }
        let mut folder = Self { path: path.to_owned(), saved: Instant::now(), _claim: claim };
        // A folder that cannot be written should show now, and not after the first hour.
        folder.save(results)?;
        Ok(folder)
    }

    /// Writes the shard's file now. It is replaced in one step, so a kill leaves either the old file or the new.
    pub fn save(&mut self, results: &Results) -> Result<(), SearchError> {
        results.save(&self.path)?;
        self.saved = Instant::now();
        Ok(())
    }

    /// Saves, unless that was done a moment ago.
    pub fn save_if_due(&mut self, results: &Results) -> Result<(), SearchError> {
        if self.saved.elapsed() >= SAVE_EVERY { self.save(results) } else { Ok(()) }
    }
}

/// Makes the search that is `asked` for go on with mirrored soups, if the `stored` one is that search on those.
fn keep_to_mirrored_soups(asked: &mut Search, stored: &Search) {
    if (Search { soups: stored.soups, ..asked.before_version_3() }) == *stored {
        asked.symmetry = stored.symmetry;
    }
}
