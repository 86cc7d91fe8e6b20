//! Which tiles a pass steps, and on which threads.
//!
//! A pass overwrites the board of two passes ago, and notes where the new cells differ from it. If nothing differs in
//! a tile's window, and the next pass equals the one before last, then that pass would write what the other copy
//! already holds: the tile sleeps. So empty, still and period-2 regions cost nothing. Waking a tile that does not
//! exist creates it, which is all there is to growth.

use rayon::prelude::*;

use super::kernel::Run;
use super::memo::Memo;
use super::sharing::{DOUBTFUL, Sharing};
use super::tile::OWN;
use super::tile_set::Layer;
use super::{Simd, Stepper, states};
use crate::engine::tiled::{AROUND, EMPTY, HALO, Layout, Pass, Slot, Stepped, Tiles};
use crate::engine::{Budget, EngineError, EngineKind, PAST_64_BITS};
use crate::model::Setting;

/// Tiles that each thread steps between looks at the clock: about 2 ms.
const BETWEEN_LOOKS: usize = 4096;

#[derive(Default)]
pub struct Schedule {
    /// A bit a slot: the tiles stepped by the pass in hand, or by the last one.
    awake: Vec<u64>,
    /// The same for the pass being planned.
    planned: Vec<u64>,
    /// The last pass and the one before it, unless the board was changed since.
    history: [Option<Pass>; 2],
    /// A pass that has been planned, and the first word of `awake` that it has yet to step.
    in_hand: Option<(Pass, usize)>,
    /// The number of tiles at which those that are empty and asleep are next freed.
    next_sweep: usize,
    sharing: Sharing,
}

impl Schedule {
    /// Forgets the past, after a change to the cells or the rule. The next two passes step every tile.
    pub fn disturb(&mut self) {
        self.history = [None; 2];
        self.in_hand = None;
    }

    fn awake_count(&self) -> usize {
        self.awake.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn wake(&mut self, slot: Slot) {
        let word = slot as usize / 64;
        if word >= self.planned.len() {
            self.planned.resize(word + 1, 0);
        }
        self.planned[word] |= 1 << (slot % 64);
    }
}

impl Simd {
    pub(super) fn run_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        let busy = self.schedule.awake_count().max(self.tile_set.directory.len() / 16) >= DOUBTFUL.0;
        // The passes run on a thread of the pool, from which sharing costs least.
        match busy.then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| self.run_batch(setting, limit, budget, pool.current_num_threads())),
            None => self.run_batch(setting, limit, budget, 1),
        }
    }

    fn run_batch(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
        threads: usize,
    ) -> Result<Stepped, EngineError> {
        let depth = self.layout().depth().min(match &self.stepper {
            Stepper::TwoStates(_, program) if program.is_costly() => 1,
            Stepper::TwoStates(..) => HALO,
            Stepper::States(_) => states::DEPTH as u32,
        });
        let length = |left: u64| left.min(depth.into()) as u32;
        let (mut stepped, mut pass) = (Stepped::default(), Pass::first(setting, length(limit)));
        let mut work = 0;
        loop {
            if self.schedule.in_hand.is_none_or(|(begun, _)| begun != pass) {
                match self.plan(setting, pass) {
                    Err(_) if stepped.generations > 0 => return Ok(stepped),
                    planned => planned?,
                }
            }
            let awake = self.schedule.awake_count();
            let shared = threads > 1 && self.schedule.sharing.decide(awake);
            if !self.step_awake(if shared { threads } else { 1 }, budget) {
                return Ok(stepped);
            }
            self.layers.swap(0, 1);
            self.schedule.history = [Some(pass), self.schedule.history[0]];
            stepped.generations += u64::from(pass.generations);
            if let Some((slot, _)) = self.tile_set.tracked {
                stepped.tracked += u64::from(self.layers[0].summaries[slot as usize].tracked);
            }
            let left = limit - stepped.generations;
            if awake == 0 && Some(pass.then(setting, pass.generations)) == self.schedule.history[1] {
                stepped.period = Some(2 * pass.generations);
            }
            // Even an idle pass reads the set of awake tiles.
            work += awake * self.tile_set.rule.planes().pow(2) + 8 + self.schedule.awake.len() / 16;
            if left == 0 || stepped.period.is_some() {
                return Ok(stepped);
            }
            if work >= BETWEEN_LOOKS / 4 {
                work = 0;
                if budget.is_spent() || (threads == 1 && awake >= DOUBTFUL.0 && self.threads != Some(1)) {
                    return Ok(stepped);
                }
            }
            pass = pass.then(setting, length(left));
        }
    }

    /// Chooses the tiles that `pass` must step, and creates those that are missing.
    fn plan(&mut self, setting: &Setting, pass: Pass) -> Result<(), EngineError> {
        if self.schedule.in_hand.is_some() {
            // A pass that was given up has spoiled the older copy.
            self.schedule.disturb();
        }
        self.schedule.planned.fill(0);
        let [last, before_last] = self.schedule.history;
        // Changes were noted only as far as the last pass could carry them.
        if before_last == Some(pass) && last.is_some_and(|last| last.generations >= pass.generations) {
            for word in 0..self.schedule.awake.len() {
                let mut rest = self.schedule.awake[word];
                while rest != 0 {
                    let slot = word as Slot * 64 + rest.trailing_zeros();
                    rest &= rest - 1;
                    self.stir(slot, self.layers[0].summaries[slot as usize].stirs)?;
                }
            }
        } else {
            for slot in self.tile_set.directory.used().collect::<Vec<Slot>>() {
                self.schedule.wake(slot);
                self.stir(slot, self.layers[0].summaries[slot as usize].cells.reach(pass.generations))?;
            }
        }
        if let Some((slot, _)) = self.tile_set.tracked {
            self.schedule.wake(slot);
        }
        std::mem::swap(&mut self.schedule.awake, &mut self.schedule.planned);
        self.schedule.in_hand = Some((pass, 0));
        if self.tile_set.directory.len() >= self.schedule.next_sweep && !Layout::needs_every_tile(setting) {
            self.sweep();
        }
        Ok(())
    }

    /// Wakes a tile and those around it that `reach` names.
    #[inline]
    fn stir(&mut self, slot: Slot, reach: u16) -> Result<(), EngineError> {
        if reach == 0 {
            return Ok(());
        }
        self.schedule.wake(slot);
        let mut sides = reach & !OWN;
        while sides != 0 {
            let side = sides.trailing_zeros() as usize;
            sides &= sides - 1;
            match self.tile_set.directory.around(slot)[side] {
                EMPTY => self.grow(slot, AROUND[side])?,
                other => self.schedule.wake(other),
            }
        }
        if self.tile_set.is_special(slot) {
            for tile in self.tile_set.beyond_seams(slot) {
                let other = self.tile_set.obtain(&mut self.layers, tile)?;
                self.schedule.wake(other);
            }
        }
        Ok(())
    }

    fn grow(&mut self, slot: Slot, step: (i64, i64)) -> Result<(), EngineError> {
        let (layout, tile) = (self.layout(), self.tile_set.directory.position(slot));
        if let Some(other) = layout.beside(tile, step) {
            let other = self.tile_set.obtain(&mut self.layers, other)?;
            self.schedule.wake(other);
        } else if layout.runs_out(tile, step) {
            return Err(EngineError::Unsupported { engine: EngineKind::Simd, what: PAST_64_BITS });
        }
        Ok(())
    }

    /// Frees the tiles that are asleep and clear in both copies.
    fn sweep(&mut self) {
        let idle = |slot: usize| {
            self.schedule.awake.get(slot / 64).is_none_or(|word| word >> (slot % 64) & 1 == 0)
                && self.layers.iter().all(|layer| layer.summaries[slot].count == 0)
        };
        let idle: Vec<Slot> = self.tile_set.directory.used().filter(|&slot| idle(slot as usize)).collect();
        idle.into_iter().for_each(|slot| self.tile_set.release(slot));
        let tiles = self.tile_set.directory.len();
        self.schedule.next_sweep = tiles + (tiles / 4).max(self.tile_set.directory.slots() / 16).max(64);
    }

    /// Goes on with the pass in hand, and returns whether it is complete.
    fn step_awake(&mut self, threads: usize, budget: &Budget) -> bool {
        let [from, Layer { tiles, summaries }] = &mut self.layers;
        let (tile_set, planes, awake) = (&self.tile_set, self.tile_set.rule.planes(), &self.schedule.awake);
        let step = |run: Run<'_>| match &self.stepper {
            Stepper::TwoStates(rule, program) => Memo::with(rule, |memo| program.run((run, memo))),
            Stepper::States(program) => states::step(program, run),
        };
        while let Some((pass, start)) = self.schedule.in_hand {
            let mut room = BETWEEN_LOOKS * threads / planes.pow(2);
            let fits = |word: &&u64| room.checked_sub(word.count_ones() as usize).map(|left| room = left).is_some();
            let end = start + awake[start..].iter().take_while(fits).count();
            let (tiles, summaries) =
                (&mut tiles[start * 64 * planes..end * 64 * planes], &mut summaries[start * 64..end * 64]);
            let runs = tiles
                .chunks_mut(64 * planes)
                .zip(summaries.chunks_mut(64))
                .zip(start..)
                .filter(|run| awake[run.1] != 0);
            let runs = runs.map(|((tiles, summaries), word)| Run {
                tile_set,
                from,
                pass,
                first: word * 64,
                awake: awake[word],
                tiles,
                summaries,
            });
            if threads > 1 {
                runs.collect::<Vec<Run<'_>>>().into_par_iter().with_max_len(1).for_each(step);
            } else {
                runs.for_each(step);
            }
            self.schedule.in_hand = (end < awake.len()).then_some((pass, end));
            if end < awake.len() && budget.is_spent() {
                return false;
            }
        }
        true
    }
}
