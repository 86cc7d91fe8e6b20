//! What the command line hands to the window.

use std::path::PathBuf;

use glidefield_engine::Options;
use glidefield_format::Rules;
use glidefield_tasks::BoardOptions;

use crate::manual::ManualPage;

/// What the command line asks the window to open.
#[derive(Clone, Default)]
pub struct Launch {
    /// The pattern for the first tab.
    pub file: Option<PathBuf>,
    /// Further pattern files, each of which opens in a tab of its own.
    pub more_files: Vec<PathBuf>,
    /// The rule, the board's shape and the random fill that the command line asked for.
    pub board: BoardOptions,
    /// Where `.rule` files are looked for.
    pub rules: Rules,
    /// The options of the engine that steps each board.
    pub engine: Options,
    /// An image file with which to draw live cells.
    pub sprite: Option<PathBuf>,
    /// The pages that Help shows, starting with the first.
    pub manual: &'static [ManualPage],
}
