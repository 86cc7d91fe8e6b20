//! Choosing the tiles that a range rule steps in each round, without making the GPU wait.
//!
//! A round is some generations with one set of awake tiles, and ends with a request for an occupancy readback. To wait
//! for that readback would leave the GPU with nothing queued. So the next round is planned from the readback before it,
//! while the GPU is still at work:
//!
//! ```text
//! GPU   |-- round 1 --| readback 1 |-- round 2 --| readback 2 |-- round 3 --|
//! CPU                              plans round 3, from readback 1
//! ```
//!
//! A change travels at most the rule's reach in a generation. A tile is therefore awake if anything that the readback
//! saw changing could reach it between that readback and the end of the round, which is about two rounds later. Any
//! other tile has the same cells in both textures all that time, so it may sleep, and if it is empty it may be freed.

use glidefield_device::DeviceError;
use glidefield_model::{Rect, Setting};
use rustc_hash::FxHashSet;

use super::pacing::Load;
use crate::gpu::GpuTiles;
use crate::gpu::atlas::TileStatus;
use crate::gpu::readback::OccupancyReadback;
use crate::tiled::{EMPTY, Pass, Slot, TilePos};
use crate::{EngineError, EngineKind, PAST_64_BITS};

/// The bounding box, in board cells, of the 32 × 32-cell squares of `tile` that are set in the bitmap `squares`. A tile
/// is 4 squares wide and 8 high, and bit 4y + x stands for column x and row y. `None` if no bit is set.
fn bounding_box(tile: &Rect, squares: u32) -> Option<Rect> {
    let columns = (0..8).fold(0, |all, row| all | squares >> (4 * row) & 15);
    let [right, bottom] = [columns.checked_ilog2()?, squares.ilog2() / 4].map(|last| i64::from(last) * 32 + 31);
    let [left, top] = [columns.trailing_zeros(), squares.trailing_zeros() / 4].map(|first| i64::from(first) * 32);
    Some(Rect { min: tile.min.offset(left, top), max: tile.min.offset(right, bottom) })
}

fn count_awake(awake: &[bool]) -> usize {
    awake.iter().filter(|&&is_awake| is_awake).count()
}

/// How many generations ahead to plan when choosing the tiles to step.
#[derive(Clone, Copy)]
struct Lookahead {
    /// How many generations to run with the chosen tiles.
    generations: usize,
    /// For how many generations changes are assumed to spread, counted from the GPU's report of where they were.
    travel: usize,
}

impl GpuTiles {
    /// Chooses the tiles to step for the next few generations of a range rule, from the GPU's report of where cells
    /// changed. `pass` describes the first of those generations. If memory or coordinates run short, it retries for a
    /// single generation. Returns false if the board can no longer change.
    pub(super) fn begin_round(&mut self, setting: &Setting, pass: Pass) -> Result<bool, EngineError> {
        let generations = self.ranges.as_ref().map_or(1, |ranges| ranges.pacing.generations());
        // Get the GPU's report of which tiles have changed. The 1 lets one newer report still be on its way, so that
        // the GPU is not left with nothing queued.
        let readback = self.take_readback(1)?;
        let generations_since = (self.schedule.generation - readback.generation) as usize;
        // `travel` is how many generations a change may have spread for since the GPU's report, by the end of this
        // plan. It is at least twice `generations`, so that an unusually recent report leads to the same choice of
        // tiles.
        let lookahead = Lookahead { generations, travel: generations_since.max(generations) + generations };
        let planned = self.plan_round(setting, pass, &readback, lookahead);
        self.in_flight.readback = Some(readback);
        if !matches!(planned, Err(EngineError::Memory { .. } | EngineError::Unsupported { .. })) {
            return planned;
        }

        // The tiles needed for the planned generations exceed the memory or the 64-bit coordinates. Retry with the
        // fewest tiles: plan one generation, from the GPU's newest report of which tiles changed.
        if let Some(ranges) = &mut self.ranges {
            ranges.pacing.shorten();
        }
        let readback = self.take_readback(0)?;
        let planned = self.plan_round(setting, pass, &readback, Lookahead { generations: 1, travel: 1 });
        self.in_flight.readback = Some(readback);
        planned
    }

    /// Takes the GPU's latest report of where cells are and have changed, waiting until at most `still_awaited` newer
    /// reports are in flight. If there is no report at all, as after an edit, it asks for one and waits.
    fn take_readback(&mut self, still_awaited: usize) -> Result<OccupancyReadback, DeviceError> {
        loop {
            let awaited = self.in_flight.awaited_readbacks();
            if let Some(readback) = self.in_flight.readback.take_if(|_| awaited <= still_awaited) {
                return Ok(readback);
            }
            if awaited > 0 {
                self.receive_oldest()?;
            } else {
                self.send_readback()?;
            }
        }
    }

    /// Plans the next `lookahead.generations` generations from `readback`, the GPU's report of where cells changed.
    /// Creates the tiles that changes can reach, arranges them in batches to step, frees empty tiles out of reach, and
    /// lets stepping go on to the end of those generations. Returns false if the board can no longer change.
    fn plan_round(
        &mut self,
        setting: &Setting,
        pass: Pass,
        readback: &OccupancyReadback,
        lookahead: Lookahead,
    ) -> Result<bool, EngineError> {
        self.note_footprint(&readback.statuses);
        // Check whether every generation has the same background and the same state beyond the board's edges. Only then
        // may a tile with no change nearby be skipped.
        let is_steady = readback.last == Some(pass) && pass.then(setting, 1) == pass;
        let active = self.active_areas(readback, is_steady);
        let reached = self.reached_tiles(setting, &active, lookahead.travel)?;
        self.add(reached.clone())?;

        let mut awake = vec![false; self.directory.slots()];
        for tile in reached {
            awake[self.directory.find(tile) as usize] = true;
        }
        awake[self.params.tracked_slot as usize] = self.params.tracked_slot != EMPTY;
        if is_steady && count_awake(&awake) == 0 {
            return Ok(false);
        }
        if !self.round_covers(&awake, is_steady) {
            self.settle_unreached(setting, readback, is_steady, &mut awake);
            for half in 0..setting.rule.halves().len() {
                self.cut(setting, half, awake.clone())?;
            }
        }

        let awake = count_awake(&awake);
        if let Some(ranges) = &mut self.ranges {
            let cost = ranges.halves.iter().map(|half| half.counting.cost() as usize).max().unwrap_or(0);
            ranges.pacing.note(Load { active: active.len(), awake, cost });
        }
        // When no tile is stepped, no hash of the board is taken to detect a cycle. But then only the background can
        // change, so report that the board may be repeating.
        self.in_flight.repeated |= awake == 0;
        self.schedule.horizon = self.schedule.generation + lookahead.generations as u64;
        Ok(true)
    }

    /// For each tile, the rectangle from which a change can spread, according to the GPU's `readback`. It bounds the
    /// changed cells if `is_steady` (the background and border are the same in every generation), and otherwise all the
    /// tile's cells. Tiles with no such cells are left out.
    fn active_areas(&self, readback: &OccupancyReadback, is_steady: bool) -> Vec<Rect> {
        let area = |slot: Slot| {
            let status: &TileStatus = readback.statuses.get(slot as usize)?;
            let squares = if is_steady { status.changed } else { status.occupied };
            bounding_box(&self.rect(slot), squares)?.intersection(&self.directory.layout.extent)
        };
        self.directory.used().filter_map(area).collect()
    }

    /// The tiles that a change anywhere in `areas` can reach within `generations`, sorted and without duplicates. Fails
    /// if they would exceed the board's memory allowance, or lie beyond 64-bit coordinates.
    fn reached_tiles(
        &self,
        setting: &Setting,
        areas: &[Rect],
        generations: usize,
    ) -> Result<Vec<TilePos>, EngineError> {
        let layout = &self.directory.layout;
        // How many cells a change can spread in `generations`. The distance is capped at the board's side, so that on a
        // small torus the margin does not wrap round many times.
        let margin =
            |reach: u32, side: Option<u32>| (reach as usize * generations).min(side.unwrap_or(u32::MAX) as usize);
        let [across, down] = setting.rule.reach();
        let (width, height) = layout.topology.size();
        let mut reached = FxHashSet::default();
        for tile in layout.near(areas, [margin(across, width), margin(down, height)]) {
            let tile = tile.ok_or(EngineError::Unsupported { engine: EngineKind::Gpu, what: PAST_64_BITS })?;
            if reached.insert(tile) && reached.len().is_power_of_two() {
                self.allowance.check(reached.len() as u128 * u128::from(self.atlas.bytes_a_slot()))?;
            }
        }
        let mut tiles = Vec::from_iter(reached);
        tiles.sort_unstable();
        Ok(tiles)
    }

    /// Whether the present plan of tiles to step can be reused. It must include every slot that is true in `needed`,
    /// with at most an eighth more, and the background and border must be constant (`is_steady`). Reuse matters, since
    /// making a plan takes the CPU longer than a generation takes a GPU.
    fn round_covers(&self, needed: &[bool], is_steady: bool) -> bool {
        let Some(round) = self.ranges.as_ref().and_then(|ranges| ranges.halves[0].round.as_ref()) else { return false };
        let has_all = needed.iter().zip(&round.awake).all(|(&is_needed, &is_awake)| is_awake || !is_needed);
        let needed = count_awake(needed);
        is_steady && has_all && count_awake(&round.awake) <= needed + needed / 8
    }

    /// Deals with the tiles that no change can reach, which are those that are false in `awake`. Frees those that
    /// `readback` shows to be empty and unchanged, where that is safe. Sets the others to true in `awake`, so that they
    /// are stepped, unless `is_steady` (the background and border are the same in every generation).
    fn settle_unreached(
        &mut self,
        setting: &Setting,
        readback: &OccupancyReadback,
        is_steady: bool,
        awake: &mut [bool],
    ) {
        // Allow tiles to be freed only after a complete generation: only then is an unchanged, empty tile known to be
        // clear in both ping-pong textures.
        let may_free = readback.last.is_some() && !setting.changes_when_empty();
        let unreached: Vec<Slot> = self.directory.used().filter(|&slot| !awake[slot as usize]).collect();
        for slot in unreached {
            let status = readback.statuses.get(slot as usize);
            if may_free && status.is_none_or(|status| status.occupied | status.changed == 0) {
                self.free(slot);
            } else {
                awake[slot as usize] = !is_steady;
            }
        }
    }
}
