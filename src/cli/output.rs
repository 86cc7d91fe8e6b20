//! Saving a command's result, so that neither it nor an earlier file is lost.

use std::path::Path;

use glidefield_format::{self as format, Destination};
use glidefield_model::Pattern;

use super::{Failure, board, signals};

/// Refuses now what could not be saved at the end, if the rule stays that of `start`.
pub(super) fn check(start: &Pattern, path: &Path) -> Result<(), Failure> {
    Ok(Destination::named(path)?.check(&start.setting.rule)?)
}

pub(super) fn save(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    let files = board::files_with(&[])?;
    signals::saving(|| files.save(pattern, &Destination::named(path)?))?;
    Ok(())
}

/// Saves a `pattern` that took work to reach. If that fails, it is kept under another name, which the failure gives.
pub(super) fn save_or_rescue(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    match save(pattern, path) {
        Err(Failure::Failed(reason)) => Err(rescue(pattern, path, &reason)),
        saved => saved,
    }
}

/// Keeps a `pattern` that is not to be saved as `path`, for some `reason`, under another name. The failure says which.
pub(super) fn rescue(pattern: &Pattern, path: &Path, reason: &str) -> Failure {
    Failure::Failed(match signals::saving(|| format::rescue(pattern, path)) {
        Ok(kept) => format!("{reason}; the board was saved to {} instead", kept.display()),
        Err(error) => format!("{reason}; nor could the board be kept elsewhere: {error}"),
    })
}

/// Call before saving a board that is empty because nothing was ever put on it, as when an input has been forgotten.
/// Such a board may replace only a file that is empty too.
pub(super) fn keep_from_blank_board(path: &Path) -> Result<(), Failure> {
    let is_blank = |old: format::Loaded| !old.partial && old.pattern.body.bounds().is_none();
    let has_contents = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    if has_contents && !format::Rules::default().read_path(path, None).is_ok_and(is_blank) {
        let file = path.display();
        return Err(Failure::message(format!("the board never had a cell, so {file} was not replaced by it")));
    }
    Ok(())
}
