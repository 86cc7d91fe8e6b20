//! The settings with which a document is created.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glidefield_engine::Options;
use glidefield_format::Rules;

/// The settings with which a document is created.
#[derive(Clone)]
pub struct Setup {
    /// Which engine steps the board, and the GPU device on which it may step and pictures are drawn.
    pub engine: Options,
    /// How many times the GPU device has been lost and replaced so far.
    pub device: u32,
    /// The number by which the board is known while it has no name, as in "Untitled 2".
    pub number: usize,
    /// The places in which rule files are looked for.
    pub rules: Rules,
    /// The bytes of memory that the undo history may take.
    pub history: u64,
    /// The folder in which unsaved edits are autosaved in case of a crash. `None` turns autosaving off.
    pub autosave: Option<PathBuf>,
    /// The least time between two pictures of a running board.
    pub frame: Duration,
    /// Called from the document's thread when there is something new to show.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

impl Default for Setup {
    /// The default engine options and rule folders, 512 MiB for the undo history, no autosaving, and at least 16 ms
    /// between pictures.
    fn default() -> Self {
        Self {
            engine: Options::default(),
            device: 0,
            number: 1,
            rules: Rules::default(),
            history: 512 << 20,
            autosave: None,
            frame: Duration::from_millis(16),
            wake: Arc::new(|| ()),
        }
    }
}
