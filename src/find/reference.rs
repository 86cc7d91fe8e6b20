//! Running a find on the reference engine, which shares no code with any search.

use glidefield_engine::{self as engine, Budget, Engine, EngineKind, LongRun, Options};
use glidefield_model::{Cells, Pattern};

use crate::FindError;

/// A pattern on the reference engine.
pub(crate) struct ReferenceRun {
    engine: Box<dyn Engine>,
    generation: u64,
    budget: Budget,
}

impl ReferenceRun {
    pub(crate) fn new(pattern: &Pattern) -> Result<Self, FindError> {
        Self::at(pattern, 0, &Budget::default())
    }

    /// A run in which `pattern` counts as `generation`, and which fails with [`FindError::Stopped`] once `budget` is
    /// spent.
    pub(crate) fn at(pattern: &Pattern, generation: u64, budget: &Budget) -> Result<Self, FindError> {
        Ok(Self {
            engine: engine::open(pattern, &Options::on(EngineKind::Reference))?,
            generation,
            budget: budget.clone(),
        })
    }

    /// The cells in `generation`, which must not be before the one that was last asked for.
    pub(crate) fn cells_at(&mut self, generation: u64) -> Result<Cells, FindError> {
        let mut run = LongRun::new((generation - self.generation).into());
        if self.budget.is_spent() || !run.proceed(&mut *self.engine, &self.budget)? {
            return Err(FindError::Stopped);
        }
        self.generation = generation;
        Ok(self.engine.snapshot()?.into_cells()?)
    }
}

/// Fails unless `is_right`, which is what the reference engine has shown of a find.
pub(crate) fn confirm(is_right: bool) -> Result<(), FindError> {
    if is_right { Ok(()) } else { Err(FindError::Disproved) }
}
