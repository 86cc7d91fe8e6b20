//! What this process knows of the files that it has read, so that no save replaces one with less than it held.
//!
//! Cells can travel from a file to a save by many routes: on a board, in a script's cell list, in a numpy array. A
//! record that travelled with the pattern would be lost on most of them, so it is kept here, by the file's path. Only a
//! file with something to lose has one, and it counts only until something else changes the file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use glidefield_model::{Pattern, Rule};
use sha2::{Digest, Sha256};

use super::error::WriteError;
use super::loaded::Loaded;

/// What tells one version of a file from the next.
#[derive(PartialEq)]
struct Version {
    bytes: u64,
    modified: Option<SystemTime>,
}

/// What a file holds, beyond live and dead cells.
struct Holdings {
    /// What no pattern can carry, in words.
    unread: Option<&'static str>,
    highest_state: u8,
    has_marks: bool,
    table: Option<EmbeddedTable>,
}

/// A rule's table within a pattern's file.
#[derive(PartialEq)]
struct EmbeddedTable {
    name: String,
    sha256: [u8; 32],
}

struct Input {
    version: Version,
    holdings: Holdings,
}

fn embedded_table(rule: &Rule) -> Option<EmbeddedTable> {
    let file = rule.file().filter(|file| file.defines_rule)?;
    Some(EmbeddedTable { name: file.name.clone(), sha256: Sha256::digest(rule.text_to_embed()?).into() })
}

impl Holdings {
    fn of(pattern: &Pattern, unread: Option<&'static str>) -> Self {
        let rule = &pattern.setting.rule;
        Self {
            unread,
            highest_state: pattern.body.highest_state(),
            has_marks: rule.has_marks(),
            table: embedded_table(rule),
        }
    }

    /// The part of the file that a pattern under `rule` cannot hold, in words.
    fn lost_under(&self, rule: &Rule) -> Option<String> {
        if let Some(unread) = self.unread {
            return Some(unread.into());
        }
        // Marks mean nothing to other families, even to one that has as many states.
        let changes_meaning = self.highest_state > 1 && self.has_marks != rule.has_marks();
        if usize::from(self.highest_state) >= rule.states() || changes_meaning {
            return Some(format!("the states that {rule} lacks"));
        }
        let table = self.table.as_ref().filter(|&table| embedded_table(rule).as_ref() != Some(table));
        table.map(|table| format!("the table of the rule {}", table.name))
    }
}

/// The files that have something to lose, by canonical path.
fn inputs() -> MutexGuard<'static, BTreeMap<PathBuf, Input>> {
    static INPUTS: Mutex<BTreeMap<PathBuf, Input>> = Mutex::new(BTreeMap::new());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The canonical path and the version of an ordinary file.
fn identify(path: &Path) -> Option<(PathBuf, Version)> {
    let path = fs::canonicalize(path).ok()?;
    let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    Some((path, Version { bytes: metadata.len(), modified: metadata.modified().ok() }))
}

/// The file from which `input` is read: itself, the archive that it is in, or whatever a shell gave as standard input.
fn source_of(input: &Path) -> Option<(PathBuf, Version)> {
    if input == Path::new("-") { identify(Path::new("/dev/stdin")) } else { input.ancestors().find_map(identify) }
}

/// Whether saving to `output` would replace the file from which `input` is read.
pub fn is_same_file(input: &Path, output: &Path) -> bool {
    source_of(input).is_some_and(|source| Some(source) == identify(output))
}

pub(super) fn note_read(input: &Path, loaded: &Loaded) {
    let unread = if loaded.puzzle.is_some() { "its puzzle" } else { "what was not read of it" };
    let holdings = Holdings::of(&loaded.pattern, loaded.partial.then_some(unread));
    let is_at_risk = holdings.lost_under(&Rule::default()).is_some();
    if is_at_risk && let Some((path, version)) = source_of(input) {
        inputs().insert(path, Input { version, holdings });
    }
}

/// Records that a change to a board from `input` has, as a side effect, dropped what `dropped` describes.
pub fn note_dropped(input: &Path, dropped: &'static str) {
    if let Some((path, version)) = source_of(input) {
        inputs().insert(path, Input { version, holdings: Holdings::of(&Pattern::default(), Some(dropped)) });
    }
}

/// A file that was an input stays one, with what it now holds.
pub(super) fn note_saved(path: &Path, pattern: &Pattern) {
    let Some((path, version)) = identify(path) else { return };
    if let Some(input) = inputs().get_mut(&path) {
        *input = Input { version, holdings: Holdings::of(pattern, None) };
    }
}

/// Refuses to put a pattern under `rule` in the place of an input that holds more.
pub(super) fn check_replacement(path: &Path, rule: &Rule) -> Result<(), WriteError> {
    let Some((canonical, version)) = identify(path) else { return Ok(()) };
    let inputs = inputs();
    let input = inputs.get(&canonical).filter(|input| input.version == version);
    match input.and_then(|input| input.holdings.lost_under(rule)) {
        Some(lost) => Err(WriteError::WouldLose { file: path.display().to_string(), lost }),
        None => Ok(()),
    }
}
