//! What the scheduler asks of the code that steps tiles. There is one stepper for each kind of rule.

use glidefield_model::RuleKind;
use glidefield_vector::InstructionSet;

use super::range::RangeStepper;
use super::states::ManyStates;
use super::tile_set::{TileBuffer, TileSet};
use super::two_states::TwoStates;
use super::waking::Waking;
use crate::gpu::RuleKernel;
use crate::memory::SLIGHT;
use crate::tiled::Pass;
use crate::worker_pool::WorkerPool;
use crate::{Budget, EngineError};

/// Tiles that each thread steps between looks at the clock: about 2 ms.
pub(super) const BETWEEN_BUDGET_CHECKS: usize = 4096;

/// A pass, and the board that it steps.
pub(super) struct PassWork<'a> {
    pub(super) tile_set: &'a TileSet,
    pub(super) from: &'a TileBuffer,
    pub(super) to: &'a mut TileBuffer,
    pub(super) pass: Pass,
    /// A bit for each slot that is to be stepped.
    pub(super) awake: &'a [u64],
    pub(super) threads: usize,
    pub(super) budget: &'a Budget,
}

/// For each pass the scheduler calls `wake`, then `begin`, and then `step` until that is done or the pass is given up.
pub(super) trait Stepper: Send + Sync {
    /// The most generations in a pass.
    fn depth(&self) -> u32;

    /// The rough cost of one pass over one tile, where that of Conway's rule is 1.
    fn cost_of_a_tile(&self) -> usize;

    /// The most memory that it takes besides the tiles, if that is enough to count.
    fn workspace_bytes(&self) -> u64 {
        0
    }

    /// Tells the stepper that so many `tiles` have been stepped by `generations`, with more generations `left`. Returns
    /// whether it has now taken up a faster kernel, which may have another depth.
    fn note(&mut self, _tiles: usize, _generations: u32, _left: u64) -> bool {
        false
    }

    /// Whether it runs machine code that was made for its rule.
    #[cfg(test)]
    fn is_compiled(&self) -> bool {
        false
    }

    /// Wakes the tiles that the next pass can change.
    fn wake(&self, waking: &mut Waking<'_>) -> Result<(), EngineError> {
        waking.wake_neighbours()
    }

    /// Forgets any earlier pass, and gets ready to step the `awake` tiles of `from`.
    fn begin(&mut self, tile_set: &TileSet, from: &TileBuffer, awake: &[u64], pass: Pass);

    /// Goes on with the pass until the budget is spent, and returns whether it is complete.
    fn step(&mut self, work: PassWork<'_>) -> bool;
}

/// The stepper for the rule of `tile_set`, whose allowance is told what that takes.
pub(super) fn for_rule(
    tile_set: &mut TileSet,
    set: InstructionSet,
    kernel: RuleKernel,
    worker_pool: &WorkerPool,
) -> Box<dyn Stepper> {
    let TileSet { rule, allowance, .. } = tile_set;
    allowance.workspace = 0;
    let stepper: Box<dyn Stepper> = match rule.kind() {
        RuleKind::TwoStates(rule) => Box::new(TwoStates::new(rule, set, kernel)),
        RuleKind::ManyStates => Box::new(ManyStates::new(rule, set)),
        RuleKind::Range(rule) => Box::new(RangeStepper::new(rule, set, worker_pool.size(), allowance)),
    };
    allowance.workspace = stepper.workspace_bytes().saturating_sub(SLIGHT);
    stepper
}
