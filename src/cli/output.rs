//! Saving a command's result, so that neither it nor an earlier file is lost.

use std::path::Path;

use glidefield_format::{self as format, Destination};
use glidefield_model::Pattern;

use super::{Failure, board, signals};

/// Fails now, before any work is done, if a pattern with the rule of `start` could not be saved to `path`.
pub(super) fn check(start: &Pattern, path: &Path) -> Result<(), Failure> {
    Ok(Destination::named(path)?.check(&start.setting.rule)?)
}

/// Saves `pattern` to `path`, in the format of its extension. A first Ctrl-C lets the save finish.
pub(super) fn save(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    let files = board::files_with(&[])?;
    signals::saving(|| files.save(pattern, &Destination::named(path)?))?;
    Ok(())
}

/// Saves to `path` a `pattern` that took work to compute. If that fails, it tries to save the pattern under another
/// name, and returns an error that gives the name.
pub(super) fn save_or_rescue(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    match save(pattern, path) {
        Err(Failure::Failed(reason)) => Err(rescue(pattern, path, &reason)),
        saved => saved,
    }
}

/// Saves `pattern` under a fallback name, because `reason` keeps it from being saved as `path`. Returns the failure to
/// report, which gives `reason` and then the fallback name, or why that save failed too.
pub(super) fn rescue(pattern: &Pattern, path: &Path, reason: &str) -> Failure {
    Failure::Failed(match signals::saving(|| format::rescue(pattern, path)) {
        Ok(kept) => format!("{reason}; the board was saved to {} instead", kept.display()),
        Err(error) => format!("{reason}; nor could the board be kept elsewhere: {error}"),
    })
}

/// Fails if `path` is a file with contents, unless they are a pattern with no cells. Call it before saving a board on
/// which nothing was ever put, as when an input has been forgotten, so that the empty board destroys no work.
pub(super) fn keep_from_blank_board(path: &Path) -> Result<(), Failure> {
    let is_blank = |old: format::Loaded| !old.partial && old.pattern.body.bounds().is_none();
    let has_contents = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    if has_contents && !format::Rules::default().read_path(path, None).is_ok_and(is_blank) {
        let file = path.display();
        return Err(Failure::message(format!("the board never had a cell, so {file} was not replaced by it")));
    }
    Ok(())
}
