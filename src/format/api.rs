//! The library's functions for files. Rules are looked for where the program looks for them.

use std::path::{Path, PathBuf};

use glidefield_model::{Pattern, Setting};
use glidefield_process::notices::Notices;

use crate::error::{ReadError, WriteError};
use crate::file_format::Format;
use crate::files::Files;
use crate::loaded::Loaded;
use crate::rules::Rules;
use crate::save::Destination;

/// A reader and saver of files that looks for rules in `rule_folders` as well as in the usual places.
fn files(rule_folders: &[PathBuf]) -> Files {
    Files::new(Rules::installed(rule_folders), Notices::default())
}

/// Reads a file in any format, with all its states. `-` is standard input, and `all.zip/guns/p30.rle` is a file in an
/// archive.
pub fn read_path(path: &Path) -> Result<Loaded, ReadError> {
    read_path_with_rules(path, &[])
}

/// Reads a file as [`read_path`] does, and also looks for its rule's `.rule` file in `rule_folders`.
pub fn read_path_with_rules(path: &Path, rule_folders: &[PathBuf]) -> Result<Loaded, ReadError> {
    files(rule_folders).read_path(path, None)
}

/// Reads a pattern from the contents of a file in any format. Errors and warnings call the file `name`.
pub fn read_bytes(bytes: &[u8], name: &str) -> Result<Loaded, ReadError> {
    files(&[]).read_bytes(bytes, name)
}

/// The rule and topology of a new board. `text` is a rule's notation, its name or the path of a `.rule` file, with or
/// without a grid suffix such as `:T64,64`. Names are also looked for in `rule_folders`.
pub fn read_rule(text: &str, rule_folders: &[PathBuf]) -> Result<Setting, ReadError> {
    let spec = files(rule_folders).find_rule(text)?;
    Ok(Setting { rule: spec.rule, topology: spec.grid.unwrap_or_default(), ..Setting::default() })
}

/// Saves `pattern` in the format of the name's extension. `-` is standard output. Returns the warnings that were given
/// to the user, such as that other programs will not see the saved rule.
///
/// A file is replaced whole or not at all. One that this process has read is not replaced if it holds more than the
/// pattern can: states that the rule lacks, a rule's table, or something that was not read.
pub fn save(pattern: &Pattern, path: &Path) -> Result<Vec<String>, WriteError> {
    files(&[]).save(pattern, &Destination::named(path)?)
}

/// The contents of a file that holds `pattern` in one of [`Format::WRITTEN`]. [`read_bytes`] gives it back.
pub fn to_bytes(pattern: &Pattern, format: Format) -> Result<Vec<u8>, WriteError> {
    files(&[]).to_bytes(pattern, format)
}
