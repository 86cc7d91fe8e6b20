//! The scheduler: how long each pass is, which tiles sleep through it, and whether threads share it.
//!
//! There are two copies of each tile, so a pass overwrites the board of two passes ago. As it does so, it notes where
//! the new cells differ from those that it overwrites. Suppose that nothing differs in a tile's window, and that the
//! next [`Pass`] equals the one before last. The next pass would then have the same input as that one, and would write
//! what the other copy already holds. So the tile *sleeps*: it is skipped. Empty, still and period-2 regions cost
//! nothing.
//!
//! The invariant is that a sleeping tile's spare copy already holds what the pass would write. An edit, a change of
//! rule or an abandoned pass breaks that, so each resets the history, and every tile is stepped until it holds again.
//!
//! A pass may stop part way when the budget is spent. It has then written only the spare copy, and it goes on at the
//! next call. The copies are swapped only when it is complete. If every tile sleeps, the whole board repeats, and the
//! caller is told the period so that it can skip ahead.

use glidefield_model::Setting;

use super::Simd;
use super::sharing::{MIN_SHARED_TILES, Sharing};
use super::stepper::{BETWEEN_BUDGET_CHECKS, PassWork};
use super::tile_set::TrackedPlace;
use super::waking::Waking;
use crate::tiled::{Pass, Slot, Stepped, TileBackend};
use crate::{Budget, EngineError};

/// What is remembered between passes (sweeps that step the tiles), so that tiles that cannot change can be skipped.
#[derive(Default)]
pub(crate) struct TileSchedule {
    /// A bit for each storage index, set if its tile is stepped by the current sweep, or was by the last.
    awake: Vec<u64>,
    /// A bit for each storage index, set if its tile will be stepped by the sweep that is being planned.
    planned: Vec<u64>,
    /// The parameters of the last sweep over the tiles, and of the sweep before it. Each is `None` if the board has
    /// been changed since.
    history: [Option<Pass>; 2],
    /// The parameters of a sweep over the tiles that has been planned, and is not yet complete.
    in_progress: Option<Pass>,
    /// When the number of tiles reaches this, the tiles that are empty and need no stepping are freed.
    next_sweep: usize,
    sharing: Sharing,
    /// Whether to use all threads even for slight work, as tests and benchmarks may ask.
    always_shares: bool,
}

impl TileSchedule {
    pub(super) fn new(always_shares: bool) -> Self {
        Self { always_shares, ..Self::default() }
    }

    /// Forgets the earlier sweeps over the tiles, after a change to the cells or the rule. The next two sweeps then
    /// step every tile.
    pub(crate) fn reset_history(&mut self) {
        self.history = [None; 2];
        self.in_progress = None;
    }

    fn awake_count(&self) -> usize {
        self.awake.iter().map(|word| word.count_ones() as usize).sum()
    }
}

impl Simd {
    /// Steps the board by up to `limit` generations within `budget`, using the thread pool if there are enough tiles to
    /// step. It may return early, and reports what was done.
    pub(super) fn run_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        if self.schedule.history[0].is_none() {
            // No generation has been stepped yet (the 0), but the `limit` generations to come may already justify
            // compiling the rule to machine code.
            self.stepper.note(self.tile_set.directory.len(), 0, limit);
        }
        let busy = self.schedule.awake_count().max(self.tile_set.directory.len() / 16) >= MIN_SHARED_TILES;
        // With enough tiles to step, run the whole stepping loop on a thread of the thread pool, since handing tiles to
        // the other threads costs least from there.
        let pool = if busy || self.schedule.always_shares { self.worker_pool.pool() } else { None };
        match pool {
            Some(pool) => pool.install(|| self.run_batch(setting, limit, budget, pool.current_num_threads())),
            None => self.run_batch(setting, limit, budget, 1),
        }
    }

    /// Sweeps over the tiles repeatedly, on up to `threads` threads, until `limit` generations are done, the budget
    /// runs out, the board repeats, or the choice of threads or of kernel should be made again. An error is returned
    /// only if no generation was done.
    fn run_batch(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
        threads: usize,
    ) -> Result<Stepped, EngineError> {
        // A `pass` is one sweep over the tiles, of up to `depth` generations. `awake` counts the tiles that it steps,
        // and `self.layers` are the current and the spare copy of the tiles.
        let depth = self.layout().depth().min(self.stepper.depth());
        let length = |left: u64| left.min(depth.into()) as u32;
        let mut stepped = Stepped::default();
        let mut pass = Pass::first(setting, length(limit));
        let mut work = 0;
        loop {
            if self.schedule.in_progress != Some(pass) {
                match self.plan(setting, pass) {
                    Err(_) if stepped.generations > 0 => return Ok(stepped),
                    planned => planned?,
                }
            }
            let awake = self.schedule.awake_count();
            let shared = threads > 1 && (self.schedule.always_shares || self.schedule.sharing.decide(awake));
            if !self.step_awake(pass, if shared { threads } else { 1 }, budget) {
                return Ok(stepped);
            }
            self.layers.swap(0, 1);
            self.schedule.history = [Some(pass), self.schedule.history[0]];
            stepped.generations += u64::from(pass.generations);
            if let Some(TrackedPlace { slot, .. }) = self.tile_set.tracked {
                stepped.tracked += u64::from(self.layers[0].summaries[slot as usize].tracked);
            }
            let left = limit - stepped.generations;
            // If no tile needed stepping, and the parameters of the sweeps over the board repeat too, report that the
            // board repeats every two sweeps.
            if awake == 0 && Some(pass.then(setting, pass.generations)) == self.schedule.history[1] {
                stepped.period = Some(2 * pass.generations);
            }
            // Add this sweep of the board to the estimate of work done. Even a sweep that steps no tile reads the bit
            // set of tiles to step, so that is counted too.
            work += awake * self.stepper.cost_of_a_tile() + 8 + self.schedule.awake.len() / 16;
            let has_compiled = self.stepper.note(awake, pass.generations, left);
            if left == 0 || stepped.period.is_some() || has_compiled {
                return Ok(stepped);
            }
            if work >= BETWEEN_BUDGET_CHECKS / 4 {
                work = 0;
                if budget.is_spent() || (threads == 1 && awake >= MIN_SHARED_TILES && !self.worker_pool.is_alone()) {
                    return Ok(stepped);
                }
            }
            pass = pass.then(setting, length(left));
        }
    }

    /// Continues stepping the tiles chosen for `pass`, the sweep that has been planned, until `budget` runs out.
    /// Returns whether the sweep is complete.
    fn step_awake(&mut self, pass: Pass, threads: usize, budget: &Budget) -> bool {
        let [from, to] = &mut self.layers;
        let work = PassWork { tile_set: &self.tile_set, from, to, pass, awake: &self.schedule.awake, threads, budget };
        let is_complete = self.stepper.step(work);
        if is_complete {
            self.schedule.in_progress = None;
        }
        is_complete
    }

    /// Prepares the sweep `pass`: chooses the tiles that it must step, creates those that are missing, and now and then
    /// frees empty tiles.
    fn plan(&mut self, setting: &Setting, pass: Pass) -> Result<(), EngineError> {
        if self.schedule.in_progress.is_some() {
            // An unfinished sweep of the board is being abandoned, and has partly overwritten the buffer for the next
            // generation. Forget the earlier sweeps, so that no tile is skipped as unchanged.
            self.schedule.reset_history();
        }
        self.schedule.planned.clear();
        self.schedule.planned.resize(self.tile_set.directory.slots().div_ceil(64), 0);
        let [last, before_last] = self.schedule.history;
        // Unchanged tiles can be skipped only if this sweep of the board has the same parameters as the sweep before
        // last. The last sweep must also have had at least as many generations as this one, since it noted changes only
        // as far as they could spread in its own generations.
        let is_steady = before_last == Some(pass) && last.is_some_and(|last| last.generations >= pass.generations);
        let mut waking = Waking {
            tile_set: &mut self.tile_set,
            layers: &mut self.layers,
            pass,
            last_stepped: is_steady.then_some(&self.schedule.awake),
            planned: &mut self.schedule.planned,
        };
        self.stepper.wake(&mut waking)?;
        if let Some(TrackedPlace { slot, .. }) = waking.tile_set.tracked {
            waking.wake(slot);
        }
        std::mem::swap(&mut self.schedule.awake, &mut self.schedule.planned);
        self.schedule.in_progress = Some(pass);
        // Free empty tiles now, before the stepper plans which tiles to step in `begin`: that plan may include empty
        // tiles, and find neighbours through them.
        if self.tile_set.directory.len() >= self.schedule.next_sweep && !setting.changes_when_empty() {
            self.sweep();
        }
        self.stepper.begin(&self.tile_set, &self.layers[0], &self.schedule.awake, pass);
        Ok(())
    }

    /// Frees the tiles that need no stepping and are empty in both copies of the board, and sets the number of tiles at
    /// which to do so again.
    fn sweep(&mut self) {
        let idle = |slot: usize| {
            self.schedule.awake.get(slot / 64).is_none_or(|word| word >> (slot % 64) & 1 == 0)
                && self.layers.iter().all(|layer| layer.summaries[slot].count == 0)
        };
        let idle: Vec<Slot> = self.tile_set.directory.used().filter(|&slot| idle(slot as usize)).collect();
        for slot in idle {
            self.tile_set.release(slot);
        }
        let tiles = self.tile_set.directory.len();
        self.schedule.next_sweep = tiles + (tiles / 4).max(self.tile_set.directory.slots() / 16).max(64);
    }
}
