//! The folder in which a running shard keeps its results, and from which it resumes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::claim::Claim;
use super::results::{failed, files_at};
use super::{Results, Search, SearchError};

/// The time between saves of the results. A killed process loses at most this much work, besides the soups that it was
/// running.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// The folder in which one shard (part of a search) saves its results, with a lock on that shard's file. No other
/// search can write the file until the `ResultsFolder` is dropped.
#[derive(Debug)]
pub struct ResultsFolder {
    path: PathBuf,
    saved: Instant,
    _claim: Claim,
}

impl ResultsFolder {
    /// Opens the folder at `path` for the shard (part of a search) of `results`, locks the shard's file, and loads the
    /// stored census into `results` if it counts at least as many soups. The search's number of soups may have been
    /// changed, as long as it still covers all that were run.
    ///
    /// If an earlier version began the folder's search on mirror-image soups, `results` are switched to those soups. It
    /// is an error if the file is locked, unreadable or from another search, or if the folder cannot be written.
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
        // Save the search's results at once, so that a folder that cannot be written gives an error now, and not after
        // the first hour.
        folder.save(results)?;
        Ok(folder)
    }

    /// Writes `results` to their file in the folder now. The file is replaced atomically, so a killed process leaves
    /// either the old file or the new.
    pub fn save(&mut self, results: &Results) -> Result<(), SearchError> {
        results.save(&self.path)?;
        self.saved = Instant::now();
        Ok(())
    }

    /// Saves `results`, unless the last save was less than `SAVE_EVERY` ago.
    pub fn save_if_due(&mut self, results: &Results) -> Result<(), SearchError> {
        if self.saved.elapsed() >= SAVE_EVERY { self.save(results) } else { Ok(()) }
    }
}

/// Gives the search `asked` the symmetry of the search `stored`, if `stored` is the same search as results versions 1
/// and 2 ran it, on mirror-image soups. A resumed search then goes on with the same soups.
fn keep_to_mirrored_soups(asked: &mut Search, stored: &Search) {
    if (Search { soups: stored.soups, ..asked.before_version_3() }) == *stored {
        asked.symmetry = stored.symmetry;
    }
}
