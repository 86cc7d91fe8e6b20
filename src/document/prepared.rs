//! A board that a background job has read and put on an engine, and that has not yet replaced the open one.

use std::fmt;

use glidefield_device::DeviceError;
use glidefield_engine::{Board, EngineError, Options};
use glidefield_model::Bounds;
use glidefield_tasks::Start;

use crate::autosave::Recovery;
use crate::change::Checkpoint;
use crate::error::DocumentError;
use crate::file::BoardFile;
use crate::history::Revision;
use crate::status::About;

/// The state of the document when a new board was asked for, so that changes made while that board loads can be
/// noticed.
pub(crate) struct OpenContext {
    pub(crate) options: Options,
    /// How many times the GPU device had been replaced when the new board was asked for.
    pub(crate) device: u32,
    /// The version of the old board's edits that the user agreed to lose. `None` once the user has been asked again,
    /// after which the new board replaces the old whatever was edited.
    pub(crate) revision: Option<Revision>,
    /// The GPU's error, if the new board could not be put on the GPU and is on the CPU instead.
    pub(crate) refusal: Option<DeviceError>,
}

impl OpenContext {
    /// Builds a board from the checkpoint `first`, on the engine that was asked for. If the GPU fails, the board is
    /// built on the CPU, and the GPU's error is kept in `refusal`.
    pub(crate) fn fill(&mut self, first: &Checkpoint) -> Result<Board, EngineError> {
        match first.open(&self.options) {
            Err(EngineError::Device(error)) if self.options.gpu.is_some() => {
                self.refusal = Some(error);
                first.open(&self.options.without_gpu())
            }
            opened => opened,
        }
    }
}

/// A board that has been read and put on an engine, and is ready to replace the document's board.
pub struct Prepared {
    pub(crate) context: OpenContext,
    pub(crate) opened: Board,
    /// The copy of the new board with which its undo history starts.
    pub(crate) first: Checkpoint,
    pub(crate) about: About,
    /// The area for the window to show: all of a finite board, or else the pattern's bounds.
    pub(crate) area: Option<Bounds>,
    pub(crate) file: Option<BoardFile>,
    /// The autosave from which the board was restored, if it came from one.
    pub(crate) recovery: Option<Recovery>,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Prepared").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Prepared {
    /// Puts the starting board `start` on an engine, ready to replace the document's board. `file` is where it was read
    /// from, and `context` has the engine's options. `marked` is a cell whose live generations are to be counted, and
    /// `soup` is a random fill to lay over the pattern.
    pub(crate) fn new(
        start: Start,
        file: Option<BoardFile>,
        mut context: OpenContext,
    ) -> Result<Box<Self>, DocumentError> {
        let marked = start.tracked_cell();
        let Start { mut pattern, soup, puzzle, .. } = start;
        let bounds = pattern.body.bounds().into_iter().chain(soup.map(|soup| soup.area.into()));
        let area = pattern.setting.topology.worth_seeing(bounds.reduce(|a: Bounds, b| a.union(&b)));
        let about = About { name: pattern.name.take(), comments: std::mem::take(&mut pattern.comments), puzzle };
        let first = Checkpoint { pattern, soup, tracking: None, marked };
        let opened = context.fill(&first)?;
        Ok(Box::new(Self { context, opened, first, about, area, file, recovery: None }))
    }
}
