//! Saving a command's result, so that neither it nor the file that it came from is lost.

use std::path::Path;

use super::{Failure, notice, signals};
use crate::format;
use crate::model::Pattern;
use crate::tasks::Start;

/// Refuses an `output` that is the `input` of `start`, if the file holds more than would be saved.
pub(super) fn spare_input(input: Option<&Path>, start: &Start, output: Option<&Path>) -> Result<(), Failure> {
    let lost = if start.puzzle.is_some() { "its puzzle" } else { "what was not read of it" };
    match input.zip(output).filter(|_| start.partial) {
        Some((input, output)) => refuse_same(input, output, lost),
        None => Ok(()),
    }
}

/// Refuses an `output` that is the `input`, of which something would be `lost`.
pub(super) fn refuse_same(input: &Path, output: &Path, lost: &str) -> Result<(), Failure> {
    if format::is_same_file(input, output) {
        let sentence = format!("{} is an input, and saving over it would lose {lost}", output.display());
        return Err(Failure::message(sentence + "; give the output another name"));
    }
    Ok(())
}

/// Saves `pattern`, and tells the user the notices.
pub(super) fn save(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    let notices = signals::saving(|| format::save(pattern, path))?;
    notices.iter().for_each(|sentence| notice(&format!("{}: {sentence}", path.display())));
    Ok(())
}

/// Saves a `pattern` that took work to reach. If that fails, it is kept under another name, which the failure gives.
pub(super) fn save_or_rescue(pattern: &Pattern, path: &Path) -> Result<(), Failure> {
    save(pattern, path).map_err(|failure| match failure {
        Failure::Failed(reason) => Failure::Failed(match signals::saving(|| format::rescue(pattern, path)) {
            Ok(kept) => format!("{reason}; the board was saved to {} instead", kept.display()),
            Err(error) => format!("{reason}; nor could the board be kept elsewhere: {error}"),
        }),
        other => other,
    })
}
