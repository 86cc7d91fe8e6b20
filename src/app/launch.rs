//! What the command line hands to the window.

use std::path::PathBuf;

use glidefield_engine::Options;
use glidefield_format::Rules;
use glidefield_tasks::BoardOptions;

/// What the command line asks the window to open.
#[derive(Clone, Default)]
pub struct Launch {
    /// The pattern for the first tab.
    pub file: Option<PathBuf>,
    /// Each of these gets a tab too.
    pub more_files: Vec<PathBuf>,
    /// The rule, board and soup that were asked for.
    pub board: BoardOptions,
    /// Where `.rule` files are looked for.
    pub rules: Rules,
    /// How each board is stepped.
    pub engine: Options,
    /// A picture for live cells.
    pub sprite: Option<PathBuf>,
}
