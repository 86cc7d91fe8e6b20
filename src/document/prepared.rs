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

/// How things stood when a new board was asked for.
pub(crate) struct OpenContext {
    pub(crate) options: Options,
    /// How often the device had been replaced.
    pub(crate) device: u32,
    /// The revision that the user was ready to lose, or `None` once they have been asked again.
    pub(crate) revision: Option<Revision>,
    /// Why the GPU would not take the board, if it did not.
    pub(crate) refusal: Option<DeviceError>,
}

impl OpenContext {
    /// Puts `first` on the engine that was asked for, or on the CPU if the GPU fails.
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

/// A board that is ready to replace the document's.
pub struct Prepared {
    pub(crate) context: OpenContext,
    pub(crate) opened: Board,
    pub(crate) first: Checkpoint,
    pub(crate) about: About,
    /// What is worth showing.
    pub(crate) area: Option<Bounds>,
    pub(crate) file: Option<BoardFile>,
    /// The autosave from which it came.
    pub(crate) recovery: Option<Recovery>,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Prepared").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Prepared {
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
