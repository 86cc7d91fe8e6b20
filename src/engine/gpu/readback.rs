//! Keeping tiles ahead of a growing pattern, without making the GPU wait.
//!
//! Only tiles near live cells exist, and only the CPU can add one. If it looked at the board after every pass, the GPU
//! would stand idle meanwhile. But nothing travels more than one cell a generation. So once every tile within a
//! *margin* of m cells of a live cell exists, m generations can run with no word from the GPU.
//!
//! An *occupancy readback* is each tile's map of occupied 32 × 32 squares, read back asynchronously at the end of a
//! submission. From it the CPU adds the tiles within the margin, frees the empty ones beyond it, and moves the
//! schedule's *horizon* to the readback's generation plus the margin. The invariant is that no pass is submitted which
//! would end past the horizon. No submission takes more than half the margin, so the next is running while a readback
//! is acted on.
//!
//! A small board fits many passes in a submission, for which the least margin is too narrow. The margin is then widened
//! by whole rings of empty tiles, as far as there is memory to spare. A finite board that lacks only a few tiles gets
//! them all, and needs no more readbacks.

use super::GpuTiles;
use super::atlas::TileStatus;
use super::geometry::TILE_WIDTH;
use crate::tiled::{AROUND, EMPTY, HALO, Pass, Slot, TileLayout, TilePos};
use crate::{EngineError, EngineKind, PAST_64_BITS};

/// The least distance from any live cell, in cells, within which tiles are kept allocated. More would double the tiles
/// around a lone object, and less would not cover two submissions of two 16-generation passes each.
const MARGIN: u32 = 64;

/// For each of the eight neighbouring tiles, in the order of [`AROUND`], a mask of this tile's 32 × 32-cell squares
/// that are within [`MARGIN`] cells of that neighbour. Bit 4y + x stands for the square in column x and row y.
const NEAR: [u32; 8] = {
    let west = 0x3333_3333;
    let east = 0xcccc_cccc;
    let north = 0xff;
    let south = 0xff00_0000;
    [north & west, north, north & east, west, east, south & west, south, south & east]
};

/// How many empty tiles a software adapter may allocate ahead of a growing pattern, or a quarter of the needed tiles if
/// that is more. They are not stepped, so they cost little but their 8 KiB each.
const SPARE_TILES_IN_SOFTWARE: usize = 64;
/// How many empty tiles a hardware GPU may allocate ahead of a growing pattern, or a quarter of the needed tiles if
/// that is more.
const SPARE_TILES_ON_HARDWARE: usize = 4096;

/// A mask with one bit for each 64 × 64 block of a tile. In the tile's bitmap of 32 × 32-cell squares (4 wide, 8 high),
/// it picks the top left square of each block.
const BLOCK_CORNERS: u32 = 0x0505_0505;

/// A report from the GPU of where each tile has cells and where they changed, as of one generation.
pub(super) struct OccupancyReadback {
    /// How many generations had been submitted when this report was asked for.
    pub generation: u64,
    /// The last complete pass (one sweep that steps the board) before this report. `None` if there was none, or if
    /// every tile had to be stepped afresh.
    pub last: Option<Pass>,
    /// For each tile slot, where the tile has cells and where they changed. Tiles added after the report are empty.
    pub(crate) statuses: Vec<TileStatus>,
}

/// The tiles that must exist so that everything within `margin` cells of a live cell is covered.
struct Reach {
    margin: u32,
    /// For each slot, whether its tile must be kept.
    wanted: Vec<bool>,
    /// The tiles that may have to be added.
    missing: Vec<TilePos>,
}

impl GpuTiles {
    /// Adds the tiles that the pattern may soon grow into and frees the unneeded ones, given `readback`, the GPU's
    /// report of where cells are. Then sets the horizon: the generation up to which it is safe to step. If memory
    /// allows, it adds enough for submissions of `stretch` generations each. Returns the last pass (sweep of the board)
    /// before the report if that changed no cell, and otherwise `None`.
    pub(super) fn act_on(&mut self, readback: &OccupancyReadback, stretch: u32) -> Result<Option<Pass>, EngineError> {
        self.note_footprint(&readback.statuses);
        // Whether the GPU reported no change in the tile at storage index `slot`. Ask only about indices that hold a
        // tile: stepping never writes the status of a free index, so that status may be stale.
        let unchanged = |slot: Slot| readback.statuses.get(slot as usize).is_none_or(|status| status.changed == 0);
        let unchanging_pass = readback.last.filter(|_| self.directory.used().all(unchanged));

        let mut reach = self.reach(&readback.statuses)?;
        let generations_since = (self.schedule.generation - readback.generation) as u32;
        let wanted_margin = stretch + generations_since.max(stretch);
        if reach.margin < wanted_margin {
            if self.covers_board(&reach) {
                self.occupied_squares = None;
                return Ok(unchanging_pass);
            }
            self.widen(&mut reach, generations_since + HALO, wanted_margin);
        }
        // Free tiles only after a complete sweep of the board: only then is an unchanged, empty tile known to be clear
        // in both ping-pong textures.
        if readback.last.is_some() && generations_since <= reach.margin {
            let spare = |slot: &Slot| !reach.wanted[*slot as usize] && *slot != self.params.tracked_slot;
            for slot in self.directory.used().filter(spare).collect::<Vec<Slot>>() {
                self.free(slot);
            }
            self.schedule.horizon = 0;
        }
        self.add(reach.missing)?;
        self.schedule.horizon = self.schedule.horizon.max(readback.generation + u64::from(reach.margin));
        self.schedule.margin = reach.margin;
        Ok(unchanging_pass)
    }

    /// Counts the blocks of 64 × 64 cells that hold any cell, and stores the count in `occupied_squares`. Each status
    /// has a bit for each 32 × 32 square, so the bits are merged in groups of 2 × 2.
    pub(super) fn note_footprint(&mut self, statuses: &[TileStatus]) {
        let squares =
            |occupied: u32| ((occupied | occupied >> 1 | occupied >> 4 | occupied >> 5) & BLOCK_CORNERS).count_ones();
        self.occupied_squares = Some(statuses.iter().map(|status| u64::from(squares(status.occupied))).sum());
    }

    /// Works out which tiles to keep and which to add, so that all within the minimum margin of a live cell exist.
    /// `statuses` tells where each tile has cells. Fails if the pattern nears the end of 64-bit coordinates.
    fn reach(&self, statuses: &[TileStatus]) -> Result<Reach, EngineError> {
        let layout = self.directory.layout;
        let mut wanted: Vec<bool> = statuses.iter().map(|status| status.occupied | status.changed != 0).collect();
        wanted.resize(self.directory.slots(), false);
        let mut missing = Vec::new();
        let mut margin = MARGIN;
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
                // A twisted join (one that mirrors or turns the board) can be crossed only one generation at a time, so
                // the margin there is 1 cell.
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

    /// How many empty tiles may be allocated ahead of need: a fixed number for the kind of adapter, or a quarter of the
    /// tiles that `reach` keeps if that is more.
    fn spare_tiles(&self, reach: &Reach) -> usize {
        let least = if self.gpu.is_software() { SPARE_TILES_IN_SOFTWARE } else { SPARE_TILES_ON_HARDWARE };
        least.max(reach.wanted.iter().filter(|&&wanted| wanted).count() / 4)
    }

    /// If a finite board lacks only a few tiles and memory is plentiful, adds them all, so that growth need not be
    /// watched any more. Returns whether it did.
    fn covers_board(&mut self, reach: &Reach) -> bool {
        let extent = self.directory.layout.extent;
        let lacking = self.directory.layout.count(&extent) - self.directory.len() as u128;
        lacking <= self.spare_tiles(reach) as u128 && self.has_room_to_spare(lacking) && self.cover(&extent).is_ok()
    }

    /// Widens the margin of allocated tiles around the pattern, a ring of whole tiles at a time, and updates `reach`.
    /// It stops at a margin of `most` cells, or at `least` cells once the allowance of spare tiles is used up. It stops
    /// sooner if memory is short, near a joined edge, or where the coordinates end.
    fn widen(&mut self, reach: &mut Reach, least: u32, most: u32) {
        let layout = self.directory.layout;
        let mut spare = self.spare_tiles(reach);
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
                // Stop searching outwards at a tile near a joined edge of the board (as on a torus): rings of
                // neighbouring tiles do not continue across that edge, and the tiles along the edge may be narrow.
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
            spare = spare.saturating_sub(ring.len());
            margin += TILE_WIDTH;
        }
    }
}
