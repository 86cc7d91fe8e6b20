//! Keeping tiles ahead of a growing pattern, without making the GPU wait.
//!
//! Nothing travels more than one cell a generation. So once every tile within a margin of m cells of a live one exists,
//! m generations can run with no word from the GPU. An occupancy readback is the map of occupied 32 × 32 squares, read
//! back at the end of a submission. No submission takes more than half the margin, so the next is running while an
//! occupancy readback is acted on.

use super::GpuTiles;
use super::atlas::{TILE_WIDTH, TileStatus};
use crate::tiled::{AROUND, EMPTY, HALO, Pass, Slot, TileLayout, TilePos};
use crate::{EngineError, EngineKind, PAST_64_BITS};

/// Two squares. More would double the tiles around a lone object, and less would not hold two passes twice over.
const MARGIN: u32 = 64;

/// For each tile around, the squares of this one that are within that margin of it.
const NEAR: [u32; 8] = {
    let (west, east, north, south) = (0x3333_3333, 0xcccc_cccc, 0xff, 0xff00_0000);
    [north & west, north, north & east, west, east, south & west, south, south & east]
};

/// The empty tiles that a wider margin may add, on a software adapter and on a hardware GPU, or a quarter more than are
/// needed if that is more. They sleep, so they cost little but their 8 KiB each.
const SPARE_TILES: (usize, usize) = (64, 4096);

pub(super) struct OccupancyReadback {
    /// The schedule's generation, and its last whole pass, when it was taken.
    pub generation: u64,
    pub last: Option<Pass>,
    /// By slot. Tiles that have been added since are empty.
    pub(crate) statuses: Vec<TileStatus>,
}

/// The tiles that must exist for a margin.
struct Reach {
    margin: u32,
    /// By slot.
    wanted: Vec<bool>,
    missing: Vec<TilePos>,
}

impl GpuTiles {
    /// Makes the tiles that the coming generations may reach, if possible enough for submissions of `stretch`
    /// generations, and frees the rest. Returns the pass that changed nothing, if the occupancy readback's last one did
    /// not.
    pub(super) fn act_on(&mut self, readback: &OccupancyReadback, stretch: u32) -> Result<Option<Pass>, EngineError> {
        self.note_footprint(&readback.statuses);
        // No pass writes the status of a free slot, so one of its two copies may be stale.
        let unchanged = |slot: Slot| readback.statuses.get(slot as usize).is_none_or(|status| status.changed == 0);
        let still = readback.last.filter(|_| self.directory.used().all(unchanged));

        let mut reach = self.reach(&readback.statuses)?;
        let since = (self.schedule.generation - readback.generation) as u32;
        if reach.margin < stretch + since.max(stretch) {
            if self.covers_board(&reach) {
                self.occupied_squares = None;
                return Ok(still);
            }
            self.widen(&mut reach, since + HALO, stretch + since.max(stretch));
        }
        // Only after a whole pass is an unchanged, empty tile known to be clear in both textures.
        if readback.last.is_some() && since <= reach.margin {
            let spare = |slot: &Slot| !reach.wanted[*slot as usize] && *slot != self.work.tracked_slot;
            for slot in self.directory.used().filter(spare).collect::<Vec<Slot>>() {
                self.free(slot);
            }
            self.schedule.horizon = 0;
        }
        self.add(reach.missing)?;
        self.schedule.horizon = self.schedule.horizon.max(readback.generation + u64::from(reach.margin));
        self.schedule.margin = reach.margin;
        Ok(still)
    }

    pub(super) fn note_footprint(&mut self, statuses: &[TileStatus]) {
        let squares =
            |occupied: u32| ((occupied | occupied >> 1 | occupied >> 4 | occupied >> 5) & 0x0505_0505).count_ones();
        self.occupied_squares = Some(statuses.iter().map(|status| u64::from(squares(status.occupied))).sum());
    }

    /// The tiles within the least margin of a live cell.
    fn reach(&self, statuses: &[TileStatus]) -> Result<Reach, EngineError> {
        let layout = self.directory.layout;
        let mut wanted: Vec<bool> = statuses.iter().map(|status| status.occupied | status.changed != 0).collect();
        wanted.resize(self.directory.slots(), false);
        let (mut missing, mut margin) = (Vec::new(), MARGIN);
        for (slot, status) in (0..).zip(statuses).filter(|(_, status)| status.occupied != 0) {
            let tile = self.directory.position(slot);
            for side in (0..8).filter(|&side| status.occupied & NEAR[side] != 0) {
                match self.directory.around(slot)[side] {
                    EMPTY if layout.runs_out(tile, AROUND[side]) => {
                        return Err(EngineError::Unsupported { engine: EngineKind::Gpu, what: PAST_64_BITS });
                    }
                    EMPTY => missing.extend(layout.beside(tile, AROUND[side])),
                    other => wanted[other as usize] = true,
                }
            }
            if layout.has_seams() && !layout.inside(tile).encloses(&layout.window(MARGIN)) {
                // Only one cell can be seen across a twisted join.
                margin = if layout.depth() == HALO { MARGIN } else { 1 };
                for source in TileLayout::sources(&layout.strips(tile, margin)) {
                    wanted[self.directory.find(source) as usize] = true;
                    missing.push(source);
                }
            }
        }
        missing.sort_unstable();
        missing.dedup();
        Ok(Reach { margin, wanted, missing })
    }

    fn spare_tiles(&self, reach: &Reach) -> usize {
        let least = if self.gpu.is_software() { SPARE_TILES.0 } else { SPARE_TILES.1 };
        least.max(reach.wanted.iter().filter(|&&wanted| wanted).count() / 4)
    }

    /// Adds every tile of a finite board that lacks only a few, which then needs no more occupancy readbacks.
    fn covers_board(&mut self, reach: &Reach) -> bool {
        let extent = self.directory.layout.extent;
        let lacking = self.directory.layout.count(&extent) - self.directory.len() as u128;
        lacking <= self.spare_tiles(reach) as u128 && self.has_room_to_spare(lacking) && self.cover(&extent).is_ok()
    }

    /// Adds rings of whole tiles until the margin is `most`, or until it is `least` and has used up the spare tiles.
    fn widen(&mut self, reach: &mut Reach, least: u32, most: u32) {
        let (layout, mut spare) = (self.directory.layout, self.spare_tiles(reach));
        let mut ring = reach.missing.clone();
        let mut outermost: Vec<Slot> = self.directory.used().filter(|&slot| reach.wanted[slot as usize]).collect();
        let mut margin = reach.margin;
        while self.has_room_to_spare(ring.len() as u128) && self.add(ring.clone()).is_ok() {
            reach.margin = margin;
            reach.wanted.resize(self.directory.slots(), false);
            for slot in ring.drain(..).map(|tile| self.directory.find(tile)) {
                reach.wanted[slot as usize] = true;
                outermost.push(slot);
            }
            if margin >= most {
                return;
            }
            for slot in outermost.drain(..) {
                let tile = self.directory.position(slot);
                // Rings do not follow seams, and the tiles along one may be narrow.
                if layout.has_seams() && !layout.inside(tile).encloses(&layout.window(TILE_WIDTH)) {
                    return;
                }
                for (&other, step) in self.directory.around(slot).iter().zip(AROUND) {
                    if other == EMPTY && layout.runs_out(tile, step) {
                        return;
                    } else if other == EMPTY || !reach.wanted[other as usize] {
                        ring.extend(layout.beside(tile, step));
                    }
                }
            }
            ring.sort_unstable();
            ring.dedup();
            if ring.len() > spare && margin >= least {
                return;
            }
            (spare, margin) = (spare.saturating_sub(ring.len()), margin + TILE_WIDTH);
        }
    }
}
