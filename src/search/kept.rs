//! A folder of searches, each in a results folder of its own, which is named after its rule, symmetry and seed.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::results::{failed, files_at};
use super::{Results, Search, SearchError, Shard};

/// The most characters of a rule, and of a seed, in a folder's name.
const NAMED: usize = 24;

impl Search {
    /// The path of this search's results folder inside the folder `searches`. The name has the rule, symmetry and seed,
    /// and a hash that tells apart searches whose shortened names would be alike.
    pub fn folder_in(&self, searches: &Path) -> PathBuf {
        let parts = [format!("{:#}", self.rule), self.symmetry.to_string(), self.seed.clone()];
        let hash: String = Sha256::digest(parts.join("\n"))[..4].iter().map(|byte| format!("{byte:02x}")).collect();
        let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || *letter == '_';
        let words = parts.map(|part| part.chars().filter(is_plain).take(NAMED).collect::<String>());
        searches.join(format!("{}-{hash}", words.join("-")))
    }
}

/// Reads the results of each search that is saved in a subfolder of `searches`, the most recently saved first. Each is
/// set to run until stopped. A missing folder gives an empty list, and an unreadable file gives an error in its place.
pub fn kept_in(searches: &Path) -> Vec<Result<Results, SearchError>> {
    let endless = |results: Results| Results { search: Search { soups: Search::ENDLESS, ..results.search }, ..results };
    kept_with_folders(searches).into_iter().map(|kept| kept.map(|(_, results)| endless(results))).collect()
}

/// The folder in which the window keeps the user's searches, or `None` if the user has no home folder.
pub fn kept_folder() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "glidefield")?.data_local_dir().join("searches"))
}

/// Each subfolder of `searches` that holds a search in one shard, with its results, the most recently saved first.
pub fn kept_with_folders(searches: &Path) -> Vec<Result<(PathBuf, Results), SearchError>> {
    let folders = match fs::read_dir(searches) {
        Ok(folders) => folders,
        Err(_) if !searches.is_dir() => return Vec::new(),
        Err(error) => return vec![Err(failed(searches, error))],
    };
    let mut files: Vec<PathBuf> = folders.flatten().map(|folder| Shard::WHOLE.file_in(&folder.path())).collect();
    files.retain(|file| file.exists());
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|about| about.modified()).ok()));
    files.iter().map(|file| Ok((file.parent().unwrap_or(searches).to_owned(), Results::read(file)?))).collect()
}

/// Reads the results in `place`, which is a results file or a folder that holds just one, so that they can be resumed.
pub fn stored_in(place: &Path) -> Result<Results, SearchError> {
    match &files_at(place)?[..] {
        [file] => Results::read(file),
        [] => Err(failed(place, "there is no shard-*.json file to resume")),
        _ => Err(failed(place, "there are several shards; name the file of the one to resume")),
    }
}
