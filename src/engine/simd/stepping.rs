//! Which tiles a pass steps, and on which threads.
//!
//! A pass overwrites the board of two passes ago, and notes where the new cells differ from it. If nothing differs in
//! a tile's window, and the next pass equals the one before last, then that pass would write what the other copy
//! already holds: the tile sleeps. So empty, still and period-2 regions cost nothing. Waking a tile that does not
//! exist creates it, which is all there is to growth.

use glidefield_model::{Rect, Setting, ones};
use rayon::prelude::*;

use super::kernel::{Run, RunKernel, Stepping};
use super::memo::Memo;
use super::sharing::{DOUBTFUL, Sharing};
use super::slab::{self, Slab, SlabKernel};
use super::tile_set::{Layer, Target, members};
use super::two_states::WOVEN;
use super::{Simd, Stepper, range, states};
use crate::tiled::{AROUND, EMPTY, Layout, Pass, Slot, Stepped, Tiles};
use crate::{Budget, EngineError, EngineKind, PAST_64_BITS};

/// Tiles that each thread steps between looks at the clock: about 2 ms.
const BETWEEN_LOOKS: usize = 4096;

#[derive(Default)]
pub(crate) struct Schedule {
    /// A bit a slot: the tiles stepped by the pass in hand, or by the last one.
    awake: Vec<u64>,
    /// The same for the pass being planned.
    planned: Vec<u64>,
    /// The last pass and the one before it, unless the board was changed since.
    history: [Option<Pass>; 2],
    /// A pass that has been planned, and the first word of `awake` that it has yet to step.
    in_hand: Option<(Pass, usize)>,
    /// Under a range rule, that pass's patches, which it counts in place of words.
    patches: Vec<Rect>,
    /// Under two states, the slabs that it has yet to step, which come first; and the awake tiles that are in none.
    slabs: Vec<Slab>,
    singles: Vec<u64>,
    /// The number of tiles at which those that are empty and asleep are next freed.
    next_sweep: usize,
    sharing: Sharing,
    always_shares: bool,
}

impl Schedule {
    pub(super) fn new(always_shares: bool) -> Self {
        Self { always_shares, ..Self::default() }
    }

    /// Forgets the past, after a change to the cells or the rule. The next two passes step every tile.
    pub(crate) fn disturb(&mut self) {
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
        if let (Stepper::TwoStates(stepper), None) = (&mut self.stepper, self.schedule.history[0]) {
            stepper.note(self.tile_set.directory.len(), 0, limit);
        }
        let busy = self.schedule.awake_count().max(self.tile_set.directory.len() / 16) >= DOUBTFUL.0;
        // The passes run on a thread of the pool, from which sharing costs least.
        match (busy || self.schedule.always_shares).then(|| self.crew.pool()).flatten() {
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
            Stepper::TwoStates(stepper) => stepper.depth(),
            Stepper::Range(_) => 1,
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
            let shared = threads > 1 && (self.schedule.always_shares || self.schedule.sharing.decide(awake));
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
            work += awake * self.cost_of_a_tile() + 8 + self.schedule.awake.len() / 16;
            let has_compiled = match &mut self.stepper {
                Stepper::TwoStates(stepper) => stepper.note(awake, pass.generations, left),
                _ => false,
            };
            if left == 0 || stepped.period.is_some() || has_compiled {
                return Ok(stepped);
            }
            if work >= BETWEEN_LOOKS / 4 {
                work = 0;
                if budget.is_spent() || (threads == 1 && awake >= DOUBTFUL.0 && !self.crew.is_alone()) {
                    return Ok(stepped);
                }
            }
            pass = pass.then(setting, length(left));
        }
    }

    /// Roughly, where a pass of Conway's rule costs 1.
    fn cost_of_a_tile(&self) -> usize {
        match &self.stepper {
            Stepper::Range(range::Stepper { program, .. }) => {
                1 + (program.stencil.cost() + program.stencil.margin[0]) / 16
            }
            _ => self.tile_set.rule.planes().pow(2),
        }
    }

    /// Chooses the tiles that `pass` must step, and creates those that are missing.
    fn plan(&mut self, setting: &Setting, pass: Pass) -> Result<(), EngineError> {
        if self.schedule.in_hand.is_some() {
            // A pass that was given up has spoiled the older copy.
            self.schedule.disturb();
        }
        self.schedule.planned.clear();
        self.schedule.planned.resize(self.tile_set.directory.slots().div_ceil(64), 0);
        let [last, before_last] = self.schedule.history;
        // Changes were noted only as far as the last pass could carry them.
        let is_steady = before_last == Some(pass) && last.is_some_and(|last| last.generations >= pass.generations);
        if let Stepper::Range(_) = self.stepper {
            self.stir_in_range(is_steady)?;
        } else if is_steady {
            for word in 0..self.schedule.awake.len() {
                for slot in ones(self.schedule.awake[word]).map(|bit| (word * 64 + bit) as Slot) {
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
        // This comes before the slabs, which may hold empty tiles and find their halos through them.
        if self.tile_set.directory.len() >= self.schedule.next_sweep && !Layout::needs_every_tile(setting) {
            self.sweep();
        }
        self.schedule.singles.clone_from(&self.schedule.awake);
        let weaves = matches!(self.stepper, Stepper::TwoStates(_)) && pass.generations >= WOVEN;
        self.schedule.slabs = match weaves && self.tile_set.directory.len() >= slab::TILES.pow(2) {
            true => Slab::all(&self.tile_set, &self.layers[0], &mut self.schedule.singles),
            false => Vec::new(),
        };
        Ok(())
    }

    /// Wakes the tiles within a range rule's reach of a change, or if the pass is not `steady`, all and those near a cell.
    fn stir_in_range(&mut self, is_steady: bool) -> Result<(), EngineError> {
        let (directory, summaries) = (&self.tile_set.directory, &self.layers[0].summaries);
        let (layout, reach) = (directory.layout, self.tile_set.rule.reach().map(|reach| reach as usize));
        let rect = |slot: Slot| layout.rect(directory.position(slot));
        let areas: Vec<Rect> = if is_steady {
            let changes = members(&self.schedule.awake)
                .filter_map(|slot| range::stirred(&rect(slot), summaries[slot as usize].stirs));
            changes.filter_map(|area| area.intersection(&layout.extent)).collect()
        } else {
            directory.used().for_each(|slot| self.schedule.wake(slot));
            directory.used().filter_map(|slot| summaries[slot as usize].cells.bounds(rect(slot).min)).collect()
        };
        for tile in layout.near(&areas, reach) {
            let tile = tile.ok_or(EngineError::Unsupported { engine: EngineKind::Simd, what: PAST_64_BITS })?;
            let slot = self.tile_set.obtain(&mut self.layers, tile)?;
            self.schedule.wake(slot);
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
        // Which sides are stirred cannot be foreseen, so there is no branch for each.
        let (around, planned) = (self.tile_set.directory.around(slot), &mut self.schedule.planned[..]);
        for (side, &other) in around.iter().enumerate() {
            planned[other as usize / 64] |= u64::from(reach >> side & 1) << (other % 64);
        }
        if planned[0] & 1 << EMPTY != 0 {
            planned[0] ^= 1 << EMPTY;
            for side in (0..8).filter(|side| reach >> side & 1 == 1) {
                if self.tile_set.directory.around(slot)[side] == EMPTY {
                    self.grow(slot, AROUND[side])?;
                }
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

    /// As [`Self::step_awake`], under a range rule.
    fn step_patches(&mut self, threads: usize, budget: &Budget) -> bool {
        let room = 4 * BETWEEN_LOOKS * threads / self.cost_of_a_tile();
        let (Stepper::Range(range::Stepper { program, workspaces }), Some((pass, mut start))) =
            (&mut self.stepper, self.schedule.in_hand)
        else {
            return true;
        };
        let threads = threads.min(workspaces.len());
        let (tile_set, [from, to], Schedule { awake, patches, in_hand, .. }) =
            (&self.tile_set, &mut self.layers, &mut self.schedule);
        if start == 0 {
            let rect = |slot: Slot| tile_set.directory.layout.rect(tile_set.directory.position(slot));
            *patches = range::patches(program, members(awake).map(rect).collect(), threads);
        }
        let target = Target::new(to, tile_set.rule.planes());
        let generation = range::Generation { program, tile_set, from, target, pass, awake };
        let tiles_a_patch =
            patches.iter().map(|patch| (patch.width() * patch.height()) as usize >> 12).max().unwrap_or(1);
        for lot in patches[start..].chunks((room / tiles_a_patch).max(1).next_multiple_of(threads)) {
            generation.step_all(lot, &mut workspaces[..threads]);
            start += lot.len();
            if start < patches.len() && budget.is_spent() {
                *in_hand = Some((pass, start));
                return false;
            }
        }
        *in_hand = None;
        true
    }

    /// Goes on with the slabs of the pass in hand, and returns whether they are done.
    fn step_slabs(&mut self, threads: usize, budget: &Budget) -> bool {
        let ([from, to], slabs) = (&mut self.layers, &mut self.schedule.slabs);
        let (Stepper::TwoStates(stepper), Some((pass, _)), 1..) = (&self.stepper, self.schedule.in_hand, slabs.len())
        else {
            return true;
        };
        let stepping = Stepping { tile_set: &self.tile_set, from, pass, routine: stepper.routine.as_ref() };
        let target = Target::new(to, 1);
        loop {
            let lot = &slabs[slabs.len().saturating_sub(2 * BETWEEN_LOOKS * threads / slab::TILES.pow(2))..];
            let step = |at: usize| {
                stepper.program.run(SlabKernel {
                    stepping,
                    slab: &lot[at],
                    following: &lot[(at + 1) % lot.len()],
                    target: &target,
                })
            };
            if threads > 1 {
                (0..lot.len()).into_par_iter().with_max_len(4).for_each(step);
            } else {
                (0..lot.len()).for_each(step);
            }
            slabs.truncate(slabs.len() - lot.len());
            if slabs.is_empty() || budget.is_spent() {
                return slabs.is_empty();
            }
        }
    }

    /// Goes on with the pass in hand, and returns whether it is complete.
    fn step_awake(&mut self, threads: usize, budget: &Budget) -> bool {
        if let Stepper::Range(_) = self.stepper {
            return self.step_patches(threads, budget);
        }
        if !self.step_slabs(threads, budget) {
            return false;
        }
        let [from, Layer { tiles, summaries }] = &mut self.layers;
        let (tile_set, planes, awake) = (&self.tile_set, self.tile_set.rule.planes(), &self.schedule.singles);
        let routine = if let Stepper::TwoStates(stepper) = &self.stepper { stepper.routine.as_ref() } else { None };
        let step = |run: Run<'_>| match &self.stepper {
            Stepper::TwoStates(stepper) => {
                Memo::with(&stepper.rule, |memo| stepper.program.run(RunKernel { run, memo }))
            }
            Stepper::States(program) => states::step(program, run),
            Stepper::Range(_) => unreachable!("it steps patches"),
        };
        while let Some((pass, start)) = self.schedule.in_hand {
            let most = BETWEEN_LOOKS * threads / planes.pow(2);
            let mut room = most;
            let fits = |word: &&u64| room.checked_sub(word.count_ones() as usize).map(|left| room = left).is_some();
            let end = start + awake[start..].iter().take_while(fits).count();
            let (tiles, summaries) =
                (&mut tiles[start * 64 * planes..end * 64 * planes], &mut summaries[start * 64..end * 64]);
            // A few tiles go round the threads only in short runs.
            let length = if threads > 1 && most - room < 256 * threads { 16 } else { 64 };
            let runs =
                tiles.chunks_mut(length * planes).zip(summaries.chunks_mut(length)).zip((start * 64..).step_by(length));
            let runs = runs.map(|((tiles, summaries), first)| Run {
                stepping: Stepping { tile_set, from, pass, routine },
                first,
                awake: awake[first / 64] >> (first % 64) & u64::MAX >> (64 - length),
                tiles,
                summaries,
            });
            let runs = runs.filter(|run| run.awake != 0);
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
