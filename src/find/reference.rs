//! Running a find on the reference engine, which shares no code with any search.

use glidefield_engine::{self as engine, Engine, EngineKind, Options, advance_by};
use glidefield_model::{Cells, Pattern};

use crate::FindError;

/// A pattern on the reference engine.
pub(crate) struct ReferenceRun {
    engine: Box<dyn Engine>,
    generation: u64,
}

impl ReferenceRun {
    pub(crate) fn new(pattern: &Pattern) -> Result<Self, FindError> {
        Self::at(pattern, 0)
    }

    /// A run in which `pattern` counts as `generation`.
    pub(crate) fn at(pattern: &Pattern, generation: u64) -> Result<Self, FindError> {
        Ok(Self { engine: engine::open(pattern, &Options::on(EngineKind::Reference))?, generation })
    }

    /// The cells in `generation`, which must not be before the one that was last asked for.
    pub(crate) fn cells_at(&mut self, generation: u64) -> Result<Cells, FindError> {
        advance_by(&mut *self.engine, generation - self.generation)?;
        self.generation = generation;
        Ok(self.engine.snapshot()?.into_cells()?)
    }
}

/// Fails unless `is_right`, which is what the reference engine has shown of a find.
pub(crate) fn confirm(is_right: bool) -> Result<(), FindError> {
    if is_right { Ok(()) } else { Err(FindError::Disproved) }
}
