//! Every generation of a pattern that runs alone, kept so that each placement can be compared with it.

use glidefield_analysis::step;
use glidefield_model::{Point, TwoStateRule};

use crate::FindError;
use crate::reporter::Reporter;

/// The most live cells that are kept of one run, or of all the runs of the pieces, counting each generation.
pub(super) const MOST_CELLS: usize = 1 << 22;

/// The sorted live cells of each generation, from 0 on.
pub(super) struct Run(Vec<Vec<Point>>);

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
        Ok(Some(Self(generations)))
    }

    pub(super) fn cells(&self, generation: u64) -> &[Point] {
        &self.0[generation as usize]
    }

    /// The live cells of all generations together.
    pub(super) fn size(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }
}
