//! Every generation of a pattern that runs alone, kept so that each placement can be compared with it.

use std::sync::Mutex;

use glidefield_analysis::step;
use glidefield_engine::Budget;
use glidefield_model::{Point, TwoStateRule};

use crate::FindError;
use crate::drawing::Drawing;
use crate::reference::{ReferenceRun, confirm};
use crate::reporter::{Reporter, locked};

/// The most live cells that are kept of one run, or of all the runs of the pieces, counting each generation.
pub(super) const MOST_CELLS: usize = 1 << 22;

pub(super) struct Run {
    /// The sorted live cells of each generation, from 0 on.
    generations: Vec<Vec<Point>>,
    /// The last generation that has been checked on the reference engine.
    confirmed: Mutex<u64>,
}

pub(super) fn too_many_cells() -> FindError {
    FindError::TooLarge(format!(
        "the live cells of all generations come to over {MOST_CELLS}; take a smaller pattern or fewer generations"
    ))
}

impl Run {
    /// Steps the sorted `cells` to generation `last`. `None` if the search was stopped.
    pub(super) fn new(
        cells: Vec<Point>,
        rule: &TwoStateRule,
        last: u64,
        reporter: &Reporter,
    ) -> Result<Option<Self>, FindError> {
        let mut total = cells.len();
        let mut generations = vec![cells];
        for generation in 0..last as usize {
            if reporter.should_stop() {
                return Ok(None);
            }
            let next = step(&generations[generation], rule);
            total += next.len();
            if total > MOST_CELLS {
                return Err(too_many_cells());
            }
            generations.push(next);
        }
        Ok(Some(Self { generations, confirmed: Mutex::new(0) }))
    }

    pub(super) fn cells(&self, generation: u64) -> &[Point] {
        &self.generations[generation as usize]
    }

    /// Fails unless the reference engine gives the same cells up to generation `last`. Each is checked only once.
    pub(super) fn confirm_to(&self, last: u64, drawing: &Drawing, budget: &Budget) -> Result<(), FindError> {
        let mut confirmed = locked(&self.confirmed);
        if *confirmed < last {
            let mut run =
                ReferenceRun::at(&drawing.pattern(self.cells(*confirmed).iter().copied()), *confirmed, budget)?;
            for generation in *confirmed + 1..=last {
                confirm(run.cells_at(generation)?.sorted() == self.cells(generation))?;
            }
            *confirmed = last;
        }
        Ok(())
    }

    /// The live cells of all generations together.
    pub(super) fn size(&self) -> usize {
        self.generations.iter().map(Vec::len).sum()
    }
}
