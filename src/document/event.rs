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

/// A one-time message from a document to the window, such as a result or an error.
#[derive(Debug)]
pub enum Event {
    /// Another board was opened in place of the old one.
    Opened {
        /// The absolute path of the board's file, or `None` if the board did not come from a file.
        file: Option<PathBuf>,
        /// The area for the window to show: all of a finite board, or else the pattern's bounds. `None` if an unbounded
        /// board is empty.
        area: Option<Bounds>,
    },
    /// A new board has been read but not opened, because the present board was edited meanwhile and has unsaved edits.
    Postponed(Box<Prepared>),
    /// The cells have moved, or the board's shape has changed, so the window should show this area. `None` if an
    /// unbounded board is empty.
    Reshaped(Option<Bounds>),
    /// The file to open is an archive of several patterns, and the user must choose one.
    Archive {
        /// The archive, as an absolute path.
        file: PathBuf,
        /// The paths of the patterns within the archive. To open a pattern, join its path to `file`.
        members: Vec<String>,
    },
    /// The board has been written whole to this file.
    Saved(PathBuf),
    /// Nothing was saved, because the user must first be asked a question, for this reason.
    Doubt(Doubt),
    /// Cells have been copied, and their text is ready to put on the clipboard.
    Copied {
        /// The cells and their rule, as RLE.
        text: String,
        /// The copied cells themselves, so that a paste need not parse the text. `None` if no cells were copied.
        clip: Option<Arc<Clip>>,
        /// Whether this answers [`crate::Command::CopyDescribed`].
        for_post: bool,
        /// Whether the text includes the pattern's name and comments.
        described: bool,
    },
    /// The pattern that [`Command::ReadClip`](crate::Command::ReadClip) has read, ready to be placed.
    Clip(Arc<Clip>),
    /// A copy of the selection, in answer to [`Selected::Lift`](crate::Selected::Lift). The board is unchanged.
    Lifted(Arc<Clip>),
    /// The answer to `Command::NextCluster`: where the next separate group of cells lies.
    Cluster {
        /// The smallest rectangle that holds the group of cells.
        area: Bounds,
        /// Which of the board's groups of cells this is, counting from 1.
        number: usize,
        /// How many separate groups of cells the board has.
        count: usize,
    },
    /// The answer to [`Command::Identify`](crate::Command::Identify).
    Identified(Arc<Findings>),
    /// The motion of the selected spaceship, and its speed as text. `None` if the selection is not a spaceship.
    Ship(Option<(Drift, String)>),
    /// The file that defines the rule of this name has changed on disk, and has been read again.
    Reloaded(String),
    /// A sentence for the user that needs no answer.
    Notice(String),
    /// A command, or work in the background, has ended in this error.
    Failed(DocumentError),
}
