//! A zip archive's directory: the paths of its files, which of them to read, and the rules among them.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use zip::ZipArchive;
use zip::read::ZipArchiveMetadata;
use zip::result::ZipError;

use super::error::{Cause, ReadError};
use super::file_format::READ_EXTENSIONS;
use super::limits;
use super::rules::{ZippedRule, is_rule_file};

/// A file that was modified less than this long ago could change again and keep the same modification time.
const CLOCK_TICK: Duration = Duration::from_millis(50);

pub(super) struct ZipDirectory {
    /// The zip library's parsed directory, kept so that the archive can be opened again without parsing it.
    entries: Arc<ZipArchiveMetadata>,
    /// A unique, printable path for each entry of the archive. The path of a folder is empty.
    pub paths: Vec<String>,
    /// The index of each entry, by its printable path and also by its original name in the archive.
    by_path: HashMap<String, usize>,
    /// The indices of the archive's entries that are likeliest to be patterns, judging by their extensions.
    patterns: Vec<usize>,
    pub rules: Arc<[ZippedRule]>,
}

/// Identifies one version of an archive, so that a cached directory is not used after the file has changed.
#[derive(PartialEq)]
struct ArchiveFingerprint {
    path: PathBuf,
    length: u64,
    modified: SystemTime,
}

pub(super) fn damaged(error: ZipError) -> ReadError {
    malformed!("the zip archive cannot be read: {error}")
}

impl ZipDirectory {
    /// Reads the directory of the archive in `source`, which messages call `name`. It also unpacks the archive's
    /// `.rule` files.
    pub(crate) fn read(source: impl Read + Seek, name: &str) -> Result<Self, ReadError> {
        // `patterns` lists the entries whose extensions are likeliest to be those of patterns, which is the lowest
        // `rank`.
        let mut archive = ZipArchive::new(source).map_err(damaged)?;
        let names = archive.file_names().map(|name| name.map(String::from));
        let names = names.collect::<Result<Vec<String>, _>>().map_err(damaged)?;
        let paths = unique_paths(&names);
        let mut by_path: HashMap<String, usize> = paths.iter().cloned().zip(0..).collect();
        for (at, name) in names.iter().enumerate() {
            by_path.entry(normalised(name)).or_insert(at);
        }
        let best = paths.iter().filter_map(|path| rank(path)).min();
        let patterns = (0..paths.len()).filter(|&at| best.is_some() && rank(&paths[at]) == best).collect();
        let rules = read_rules(&mut archive, &paths, name).into();
        Ok(Self { entries: archive.metadata(), paths, by_path, patterns, rules })
    }

    /// Reads the directory of an archive that is a file. The last directory is cached, or else reading each member of
    /// an archive in turn would take quadratic time. The cache is used only while the file's path, length and
    /// modification time are unchanged. A file modified within the last `CLOCK_TICK` is not cached, since it could
    /// change again and keep that time.
    pub(crate) fn of_file(source: impl Read + Seek, path: &Path, metadata: &Metadata) -> Result<Arc<Self>, ReadError> {
        static LAST: Mutex<Option<(ArchiveFingerprint, Arc<ZipDirectory>)>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = metadata.modified().ok().filter(|time| !time.elapsed().is_ok_and(|age| age < CLOCK_TICK));
        let fingerprint =
            modified.map(|modified| ArchiveFingerprint { path: path.to_owned(), length: metadata.len(), modified });
        if let Some((known, directory)) = &*last()
            && fingerprint.as_ref() == Some(known)
        {
            return Ok(Arc::clone(directory));
        }
        let directory = Arc::new(Self::read(source, &path.display().to_string())?);
        *last() = fingerprint.map(|fingerprint| (fingerprint, Arc::clone(&directory)));
        Ok(directory)
    }

    /// Opens the zip archive in `source` without parsing its directory again. `self` must have been read from `source`.
    pub(crate) fn open<R: Read + Seek>(&self, source: R) -> ZipArchive<R> {
        // SAFETY: the zip directory was read from these same bytes. If the bytes have changed since, an entry fails its
        // checksum.
        unsafe { ZipArchive::unsafe_new_with_metadata(source, Arc::clone(&self.entries)) }
    }

    /// The index of the zip entry at the path `wanted`, or of the only pattern if no path is given. The second value is
    /// the path to look for inside that entry, when the entry is itself an archive. Fails if there is no such entry, or
    /// if there are several patterns and no path is given.
    pub(crate) fn choose<'a>(&self, wanted: Option<&'a str>) -> Result<(usize, Option<&'a str>), ReadError> {
        // `self.patterns` lists the entries that are likeliest to be patterns.
        let Some(wanted) = wanted else {
            return match self.patterns[..] {
                [] => Err(malformed!("the archive holds no pattern file")),
                [only] => Ok((only, None)),
                _ => Err(Cause::Several(self.patterns.iter().map(|&at| self.paths[at].clone()).collect()).into()),
            };
        };
        if let Some(&at) = self.by_path.get(wanted) {
            return Ok((at, None));
        }
        for (slash, _) in wanted.match_indices('/') {
            if let Some(&at) = self.by_path.get(&wanted[..slash]).filter(|&&at| !self.paths[at].is_empty()) {
                return Ok((at, Some(&wanted[slash + 1..])));
            }
        }
        match self.patterns[..] {
            [only] if self.paths[only].to_ascii_lowercase().contains(".zip") => Ok((only, Some(wanted))),
            _ => Err(malformed!("the archive holds no {wanted:?}")),
        }
    }
}

/// A zip entry's `name` with `/` as its separator, and with no empty or `.` part, as the system would give that path.
fn normalised(name: &str) -> String {
    name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// A printable path for each entry. Where two would be equal, the later one's file name gets its entry's number.
fn unique_paths(names: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut paths = Vec::with_capacity(names.len());
    for (at, name) in names.iter().enumerate() {
        let is_folder = name.ends_with(['/', '\\']);
        let mut path = if is_folder { String::new() } else { normalised(name).replace(char::is_control, "_") };
        while !path.is_empty() && !taken.insert(path.clone()) {
            let file_name_start = path.rfind('/').map_or(0, |slash| slash + 1);
            path.insert_str(file_name_start, &format!("{}~", at + 1));
        }
        paths.push(path);
    }
    paths
}

/// How likely the file at `path` is to be a pattern: 0 for a pattern's extension; 1 for text, pictures (often just a
/// collection's notes), zips or no extension; 2 for a rule. `None` for folders, hidden files and other types.
fn rank(path: &str) -> Option<u8> {
    let file = path.rsplit('/').next().filter(|file| !file.is_empty() && !file.starts_with('.'))?;
    match file.to_ascii_lowercase().rsplit_once('.') {
        None | Some((_, "txt" | "png" | "zip")) => Some(1),
        Some((_, "rule" | "table" | "tree")) => Some(2),
        Some((_, extension)) => READ_EXTENSIONS.contains(&extension).then_some(0),
    }
}

/// Unpacks every rule file and `.colors` file of the archive called `name`.
/// If one cannot be unpacked, the reason is stored in place of
/// its bytes, so that only a pattern which needs that rule fails.
fn read_rules(archive: &mut ZipArchive<impl Read + Seek>, paths: &[String], name: &str) -> Vec<ZippedRule> {
    let mut rules = Vec::new();
    let mut bytes_left = limits::RULE;
    let is_wanted = |path: &str| is_rule_file(path) || path.to_ascii_lowercase().ends_with(".colors");
    for (at, path) in paths.iter().enumerate().filter(|(_, path)| is_wanted(path)) {
        let mut bytes = Vec::new();
        let entry = archive.by_index(at).map_err(io::Error::from);
        let read = entry.and_then(|entry| entry.take(bytes_left + 1).read_to_end(&mut bytes));
        let fits = bytes.len() as u64 <= bytes_left;
        bytes_left = bytes_left.saturating_sub(bytes.len() as u64);
        let bytes = match read {
            Ok(_) if fits => Ok(bytes),
            Ok(_) => Err("the archive's rules are longer than 128 MiB".into()),
            Err(error) => Err(format!("it cannot be unpacked: {error}")),
        };
        rules.push(ZippedRule { path: format!("{name}/{path}"), bytes });
    }
    rules
}
