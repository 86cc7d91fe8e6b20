//! What the scheduler asks of the code that steps tiles. There is one stepper for each kind of rule.

use std::sync::Arc;

use glidefield_model::{RangeRule, Rule, RuleKind};
use glidefield_vector::InstructionSet;

use super::alternating::Alternating;
use super::range::RangeStepper;
use super::states::General;
use super::tile_set::{TileBuffer, TileSet};
use super::two_states::TwoStates;
use super::waking::Waking;
use crate::memory::SLIGHT;
use crate::tiled::Pass;
use crate::worker_pool::WorkerPool;
use crate::{Budget, EngineError, RuleKernel};

/// Tiles that each thread steps between two checks of the time budget: about 2 ms of work.
pub(super) const BETWEEN_BUDGET_CHECKS: usize = 4096;

/// What is needed for one pass (a sweep that steps the tiles by some generations), reading `from` and writing `to`.
pub(super) struct PassWork<'a> {
    pub(super) tile_set: &'a TileSet,
    pub(super) from: &'a TileBuffer,
    pub(super) to: &'a mut TileBuffer,
    pub(super) pass: Pass,
    /// A bit for each storage index, set if the tile there is to be stepped.
    pub(super) awake: &'a [u64],
    pub(super) threads: usize,
    pub(super) budget: &'a Budget,
}

/// Steps tiles under one kind of rule. For each pass (a sweep over the tiles), the scheduler calls `wake`, then
/// `begin`, and then `step` until the pass is complete or is given up.
pub(super) trait Stepper: Send + Sync {
    /// The most generations that this stepper can advance in one sweep over the tiles.
    fn depth(&self) -> u32;

    /// The rough cost of stepping one tile in one sweep, where the cost under Conway's rule is 1.
    fn cost_of_a_tile(&self) -> usize;

    /// The most bytes of scratch memory that this stepper takes besides the tiles, or 0 if that is negligible.
    fn workspace_bytes(&self) -> u64 {
        0
    }

    /// Tells the stepper that `_tiles` tiles have been stepped by `_generations`, and that `_left` generations remain.
    /// Returns whether it has now switched to a faster kernel, which may do a different number of generations at a
    /// time.
    fn note(&mut self, _tiles: usize, _generations: u32, _left: u64) -> bool {
        false
    }

    /// Whether the next sweep will start by compiling the rule, so that its time says little about later ones.
    fn is_compiling(&self) -> bool {
        false
    }

    /// Whether this stepper runs machine code that was compiled for its rule.
    #[cfg(test)]
    fn is_compiled(&self) -> bool {
        false
    }

    /// Marks for stepping every tile that the next sweep can change, and creates any of those that is missing.
    fn wake(&self, waking: &mut Waking<'_>) -> Result<(), EngineError> {
        waking.wake_neighbours()
    }

    /// Forgets any earlier sweep, and prepares to step those tiles of `from` whose bits are set in `awake`.
    fn begin(&mut self, tile_set: &TileSet, from: &TileBuffer, awake: &[u64], pass: Pass);

    /// Continues the current sweep over the tiles until the budget runs out, and returns whether the sweep is complete.
    fn step(&mut self, work: PassWork<'_>) -> bool;
}

/// Makes the stepper for the rule of `tile_set`, and charges the stepper's scratch memory to the tile set's memory cap.
/// `kernel` says when a two-state rule is compiled.
pub(super) fn for_rule(
    tile_set: &mut TileSet,
    set: InstructionSet,
    kernel: RuleKernel,
    worker_pool: &WorkerPool,
) -> Box<dyn Stepper> {
    let TileSet { rule, allowance, directory, .. } = tile_set;
    allowance.workspace = 0;
    let stepper: Box<dyn Stepper> = match rule.kind() {
        RuleKind::TwoStates(rule) => Box::new(TwoStates::new(rule, set, kernel)),
        RuleKind::General => Box::new(General::new(rule, directory.layout.tile_corner(rule), set)),
        RuleKind::Range => {
            let stepper = |rule: &Arc<RangeRule>| RangeStepper::new(rule, set, worker_pool.size(), allowance);
            let mut steppers: Vec<RangeStepper> = rule.halves().iter().filter_map(Rule::range).map(stepper).collect();
            let first = steppers.remove(0);
            match steppers.pop() {
                Some(second) => Box::new(Alternating([first, second])),
                None => Box::new(first),
            }
        }
    };
    allowance.workspace = stepper.workspace_bytes().saturating_sub(SLIGHT);
    stepper
}
