//! What a document tells the window once, as opposed to the status, which always describes the present.

use std::path::PathBuf;
use std::sync::Arc;

use glidefield_model::Bounds;

use crate::clip::Clip;
use crate::drift::Drift;
use crate::error::DocumentError;
use crate::file::Doubt;
use crate::findings::Findings;
use crate::prepared::Prepared;

/// Something that happened once.
#[derive(Debug)]
pub enum Event {
    /// Another board was opened, from this file if any. `area` is worth showing.
    Opened {
        /// An absolute path, or `None` if the board did not come from a file.
        file: Option<PathBuf>,
        /// All of a finite board, or else the pattern's bounds. `None` if an unbounded board is empty.
        area: Option<Bounds>,
    },
    /// A board has been read but not opened, because the present one was edited meanwhile.
    Postponed(Box<Prepared>),
    /// The cells have moved, or the board's shape has changed, and this area is worth showing.
    Reshaped(Option<Bounds>),
    /// The archive holds several patterns, one of which must be chosen.
    Archive {
        /// The archive, as an absolute path.
        file: PathBuf,
        /// The paths of the patterns within it. To open one, join it to `file`.
        members: Vec<String>,
    },
    /// The board has been written whole to this file.
    Saved(PathBuf),
    /// Nothing was saved, because the user must be asked first.
    Doubt(Doubt),
    /// Text for the clipboard, which may be `described` by a name and comments, and its cells.
    Copied {
        /// The cells and their rule, as RLE.
        text: String,
        /// The same cells, to paste without reading the text again. `None` if there are none.
        clip: Option<Arc<Clip>>,
        /// Whether it answers [`crate::Command::CopyDescribed`], and so has the name and the comments.
        described: bool,
    },
    /// The pattern that [`Command::ReadClip`](crate::Command::ReadClip) has read, ready to be placed.
    Clip(Arc<Clip>),
    /// A copy of the selection, in answer to [`Selected::Lift`](crate::Selected::Lift). The board is unchanged.
    Lifted(Arc<Clip>),
    /// A group of cells: the `number`th of `count`, from 1.
    Cluster {
        /// The smallest rectangle that holds it.
        area: Bounds,
        /// Its place among the groups, from 1.
        number: usize,
        /// How many groups the board has.
        count: usize,
    },
    /// The answer to [`Command::Identify`](crate::Command::Identify).
    Identified(Arc<Findings>),
    /// How the selection moves and at what speed, if it is a spaceship.
    Ship(Option<(Drift, String)>),
    /// The file of the rule of this name was saved, and has been read again.
    Reloaded(String),
    /// A sentence for the user that needs no answer.
    Notice(String),
    /// A command, or work in the background, has ended in this error.
    Failed(DocumentError),
}
