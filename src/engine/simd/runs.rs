//! Steps tiles one by one, in runs of consecutive slots that are shared out among the threads.

use glidefield_vector::jit::JitKernel;
use rayon::prelude::*;

use super::kernel::{SlotRun, Stepping};
use super::stepper::{BETWEEN_BUDGET_CHECKS, PassWork};
use super::tile_set::TileBuffer;

/// The tiles that the current sweep over the board steps one by one, and how far it has got.
#[derive(Default)]
pub(super) struct SlotRuns {
    /// A bit for each storage index, set if the tile there is to be stepped.
    pub(super) awake: Vec<u64>,
    /// The first word of `awake` that has yet to be stepped.
    start: usize,
}

impl SlotRuns {
    pub(super) fn begin(&mut self, awake: &[u64]) {
        awake.clone_into(&mut self.awake);
        self.start = 0;
    }

    /// Calls `step` on runs of consecutively stored tiles, in parallel if `work` has several threads, until the budget
    /// runs out. Returns whether all the tiles are done; if not, the next call resumes.
    pub(super) fn step(
        &mut self,
        work: PassWork<'_>,
        jit_kernel: Option<&JitKernel>,
        step: impl Fn(SlotRun<'_>) + Sync,
    ) -> bool {
        let PassWork { tile_set, from, to: TileBuffer { tiles, summaries }, pass, threads, budget, .. } = work;
        let planes = tile_set.rule.planes();
        let awake = &self.awake;
        loop {
            let start = self.start;
            let most = BETWEEN_BUDGET_CHECKS * threads / planes.pow(2);
            let mut room = most;
            let fits = |word: &&u64| room.checked_sub(word.count_ones() as usize).map(|left| room = left).is_some();
            let end = start + awake[start..].iter().take_while(fits).count();
            let tiles = &mut tiles[start * 64 * planes..end * 64 * planes];
            let summaries = &mut summaries[start * 64..end * 64];
            // How many consecutive tile slots a thread takes at once: 16 when there are few tiles to step, so that
            // every thread gets some, and otherwise 64.
            let length = if threads > 1 && most - room < 256 * threads { 16 } else { 64 };
            let runs =
                tiles.chunks_mut(length * planes).zip(summaries.chunks_mut(length)).zip((start * 64..).step_by(length));
            let runs = runs.map(|((tiles, summaries), first)| SlotRun {
                stepping: Stepping { tile_set, from, pass, jit_kernel },
                first,
                awake: awake[first / 64] >> (first % 64) & u64::MAX >> (64 - length),
                tiles,
                summaries,
            });
            let runs = runs.filter(|run| run.awake != 0);
            if threads > 1 {
                runs.collect::<Vec<SlotRun<'_>>>().into_par_iter().with_max_len(1).for_each(&step);
            } else {
                for run in runs {
                    step(run);
                }
            }
            self.start = end;
            if end == awake.len() || budget.is_spent() {
                return end == awake.len();
            }
        }
    }
}
