//! The settings with which a document is created.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glidefield_engine::Options;
use glidefield_format::Rules;

/// What a document works with.
#[derive(Clone)]
pub struct Setup {
    /// The engine, and the device on which it steps and pictures are drawn.
    pub engine: Options,
    /// How often that device has been replaced.
    pub device: u32,
    /// Where rules are looked for.
    pub rules: Rules,
    /// The bytes that undo and the timeline may hold.
    pub history: u64,
    /// The folder in which unsaved work is kept against a crash.
    pub autosave: Option<PathBuf>,
    /// The least time between two pictures of a running board.
    pub frame: Duration,
    /// Called from the document's thread when there is something new to show.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            engine: Options::default(),
            device: 0,
            rules: Rules::default(),
            history: 512 << 20,
            autosave: None,
            frame: Duration::from_millis(16),
            wake: Arc::new(|| ()),
        }
    }
}
