//! Two range rules that take turns. Each pass is one generation, and goes to the stepper of one of them.

use super::range::RangeStepper;
use super::stepper::{PassWork, Stepper};
use super::tile_set::{TileBuffer, TileSet};
use super::waking::Waking;
use crate::EngineError;
use crate::tiled::Pass;

/// The stepper for even generations, and that for odd ones.
pub(super) struct Alternating(pub(super) [RangeStepper; 2]);

impl Stepper for Alternating {
    fn depth(&self) -> u32 {
        1
    }

    fn cost_of_a_tile(&self) -> usize {
        self.0[0].cost_of_a_tile().max(self.0[1].cost_of_a_tile())
    }

    fn workspace_bytes(&self) -> u64 {
        self.0.iter().map(Stepper::workspace_bytes).sum()
    }

    fn wake(&self, waking: &mut Waking<'_>) -> Result<(), EngineError> {
        self.0[usize::from(waking.pass.odd_generation)].wake(waking)
    }

    fn begin(&mut self, tile_set: &TileSet, from: &TileBuffer, awake: &[u64], pass: Pass) {
        self.0[usize::from(pass.odd_generation)].begin(tile_set, from, awake, pass);
    }

    fn step(&mut self, work: PassWork<'_>) -> bool {
        self.0[usize::from(work.pass.odd_generation)].step(work)
    }
}
