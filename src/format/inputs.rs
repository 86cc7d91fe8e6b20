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

/// A file's size and modification time, by which a change to the file is noticed.
#[derive(PartialEq)]
struct Version {
    bytes: u64,
    modified: Option<SystemTime>,
}

/// What a file holds beyond live and dead cells, and so could lose if it were saved over.
struct Holdings {
    /// A description of any part of the file that the pattern in memory does not hold.
    unread: Option<&'static str>,
    highest_state: u8,
    /// Whether the rule's extra states are marks, annotations on live and dead cells as in LifeHistory.
    has_marks: bool,
    table: Option<EmbeddedTable>,
}

/// A rule's table within a pattern's file.
#[derive(PartialEq)]
struct EmbeddedTable {
    name: String,
    sha256: [u8; 32],
}

/// A file that this process has read, and what it held then.
struct Input {
    version: Version,
    holdings: Holdings,
}

/// The name and hash of the rule table that is saved within patterns under `rule`. `None` if no table is.
fn embedded_table(rule: &Rule) -> Option<EmbeddedTable> {
    let file = rule.file().filter(|file| file.defines_rule)?;
    Some(EmbeddedTable { name: file.name.clone(), sha256: Sha256::digest(rule.text_to_embed()?).into() })
}

impl Holdings {
    /// Summarises what the file of `pattern` holds. `unread` describes any part of the file that `pattern` lacks.
    fn of(pattern: &Pattern, unread: Option<&'static str>) -> Self {
        // `has_marks` means a History or Super rule, whose extra states annotate the cells, and `table` identifies any
        // rule table embedded in the file.
        let rule = &pattern.setting.rule;
        Self {
            unread,
            highest_state: pattern.body.highest_state(),
            has_marks: rule.has_marks(),
            table: embedded_table(rule),
        }
    }

    /// Describes what the file would lose if a pattern under `rule` were saved over it. `None` if nothing would be
    /// lost. The file may lose a part that was never read (`self.unread`), states that `rule` lacks, or its embedded
    /// rule table.
    fn lost_under(&self, rule: &Rule) -> Option<String> {
        if let Some(unread) = self.unread {
            return Some(unread.into());
        }
        // Count the states above 1 as lost if only one of the old and the new rule has marks (annotating states, as in
        // LifeHistory). Marks mean nothing to other rules, even those with as many states.
        let changes_meaning = self.highest_state > 1 && self.has_marks != rule.has_marks();
        if usize::from(self.highest_state) >= rule.states() || changes_meaning {
            return Some(format!("the states that {rule} lacks"));
        }
        let table = self.table.as_ref().filter(|&table| embedded_table(rule).as_ref() != Some(table));
        table.map(|table| format!("the table of the rule {}", table.name))
    }
}

/// Locks the process-wide record of files that were read and could lose something if saved over, by canonical path.
fn inputs() -> MutexGuard<'static, BTreeMap<PathBuf, Input>> {
    static INPUTS: Mutex<BTreeMap<PathBuf, Input>> = Mutex::new(BTreeMap::new());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The canonical path of a file, with its size and modification time. `None` unless `path` is an ordinary file.
fn identify(path: &Path) -> Option<(PathBuf, Version)> {
    let path = fs::canonicalize(path).ok()?;
    let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    Some((path, Version { bytes: metadata.len(), modified: metadata.modified().ok() }))
}

/// The canonical path, size and time of the file on disk behind `input`: the file itself, the archive that contains it,
/// or for `-` the file redirected to standard input. `None` if there is no such file.
fn source_of(input: &Path) -> Option<(PathBuf, Version)> {
    if input == Path::new("-") { identify(Path::new("/dev/stdin")) } else { input.ancestors().find_map(identify) }
}

/// Whether saving to `output` would replace the file from which `input` is read.
pub fn is_same_file(input: &Path, output: &Path) -> bool {
    source_of(input).is_some_and(|source| Some(source) == identify(output))
}

/// Records what the file `input` holds, in the process-wide list that is checked before a save, if saving a plain
/// two-state pattern over the file would lose something.
pub(super) fn note_read(input: &Path, loaded: &Loaded) {
    // `loaded.partial` says that the file holds more than its pattern, such as a puzzle's question.
    let unread = if loaded.puzzle.is_some() { "its puzzle" } else { "what was not read of it" };
    let holdings = Holdings::of(&loaded.pattern, loaded.partial.then_some(unread));
    let is_at_risk = holdings.lost_under(&Rule::default()).is_some();
    if is_at_risk && let Some((path, version)) = source_of(input) {
        inputs().insert(path, Input { version, holdings });
    }
}

/// Records that a change to the board read from `input` has discarded part of that file, so that saving over the file
/// is refused. `dropped` describes the part, for the error message.
pub fn note_dropped(input: &Path, dropped: &'static str) {
    if let Some((path, version)) = source_of(input) {
        inputs().insert(path, Input { version, holdings: Holdings::of(&Pattern::default(), Some(dropped)) });
    }
}

/// Updates the record of a file that was read earlier, now that `pattern` has been saved over it. The record says what
/// the file holds, so that no later save replaces the file with less. A file with no record gets none.
pub(super) fn note_saved(path: &Path, pattern: &Pattern) {
    let Some((path, version)) = identify(path) else { return };
    if let Some(input) = inputs().get_mut(&path) {
        *input = Input { version, holdings: Holdings::of(pattern, None) };
    }
}

/// Fails if this process has read the file at `path`, the file is unchanged since, and saving a pattern under `rule`
/// over it would lose something, such as states or an embedded rule table.
pub(super) fn check_replacement(path: &Path, rule: &Rule) -> Result<(), WriteError> {
    let Some((canonical, version)) = identify(path) else { return Ok(()) };
    let inputs = inputs();
    let input = inputs.get(&canonical).filter(|input| input.version == version);
    match input.and_then(|input| input.holdings.lost_under(rule)) {
        Some(lost) => Err(WriteError::WouldLose { file: path.display().to_string(), lost }),
        None => Ok(()),
    }
}
