//! Which tiles a pass must step. Waking a tile that does not exist creates it, which is all there is to growth.
//!
//! Each pass leaves in every tile that it steps a *dirty region*, which says what its changes can affect. While the
//! schedule is steady, only the tiles that those regions reach are woken. Otherwise every tile is, with all that its
//! cells can reach. To wake too many tiles costs only time, but to wake too few gives wrong cells.

use glidefield_model::{Rect, ones};

use super::tile_set::{TileBuffer, TileSet, members};
use crate::tiled::{AROUND, EMPTY, Pass, Slot};
use crate::{EngineError, EngineKind, PAST_64_BITS};

/// Chooses the tiles that the next pass (a sweep over the board) must step. To wake a tile is to choose it.
pub(super) struct Waking<'a> {
    pub(super) tile_set: &'a mut TileSet,
    pub(super) layers: &'a mut [TileBuffer; 2],
    pub(super) pass: Pass,
    /// A bit for each storage index whose tile the last sweep stepped, if only tiles near that sweep's changes need
    /// stepping. If `None`, every tile must be stepped, with every tile that its cells can reach.
    pub(super) last_stepped: Option<&'a [u64]>,
    /// A bit for each storage index, set if its tile has been chosen for stepping so far.
    pub(super) planned: &'a mut Vec<u64>,
}

impl Waking<'_> {
    /// Marks the tile at the storage index `slot` to be stepped in the next sweep.
    #[inline]
    pub(super) fn wake(&mut self, slot: Slot) {
        let word = slot as usize / 64;
        if word >= self.planned.len() {
            self.planned.resize(word + 1, 0);
        }
        self.planned[word] |= 1 << (slot % 64);
    }

    /// Marks for stepping the tiles that the next sweep can change, under a rule whose effects in one sweep reach only
    /// the eight neighbouring tiles. Those are the tiles near the last sweep's changes, or if those are unknown, all
    /// tiles and all that their cells can reach. Missing tiles are created.
    pub(super) fn wake_neighbours(&mut self) -> Result<(), EngineError> {
        if let Some(stepped) = self.last_stepped {
            for (word, &bits) in stepped.iter().enumerate() {
                for slot in ones(bits).map(|bit| (word * 64 + bit) as Slot) {
                    self.wake_reached(slot, self.layers[0].summaries[slot as usize].dirty_region)?;
                }
            }
            return Ok(());
        }
        for slot in self.tile_set.directory.used().collect::<Vec<Slot>>() {
            self.wake(slot);
            self.wake_reached(slot, self.layers[0].summaries[slot as usize].cells.reach(self.pass.generations))?;
        }
        Ok(())
    }

    /// Marks for stepping every tile within the rule's range of the last sweep's changes, and creates any that is
    /// missing. If the changes are unknown, it marks all tiles, and all within range of a cell. `changed` decodes a
    /// tile's rectangle and its `dirty_region` into the rectangle of changed cells.
    pub(super) fn wake_within_reach(&mut self, changed: fn(&Rect, u16) -> Option<Rect>) -> Result<(), EngineError> {
        if self.last_stepped.is_none() {
            for slot in self.tile_set.directory.used().collect::<Vec<Slot>>() {
                self.wake(slot);
            }
        }
        let directory = &self.tile_set.directory;
        let summaries = &self.layers[0].summaries;
        let layout = directory.layout;
        let reach = self.tile_set.rule.reach().map(|reach| reach as usize);
        let rect = |slot: Slot| layout.rect(directory.position(slot));
        let areas: Vec<Rect> = if let Some(stepped) = self.last_stepped {
            let changes =
                members(stepped).filter_map(|slot| changed(&rect(slot), summaries[slot as usize].dirty_region));
            changes.filter_map(|area| area.intersection(&layout.extent)).collect()
        } else {
            directory.used().filter_map(|slot| summaries[slot as usize].cells.bounds(rect(slot).min)).collect()
        };
        for tile in layout.near(&areas, reach) {
            let tile = tile.ok_or(EngineError::Unsupported { engine: EngineKind::Simd, what: PAST_64_BITS })?;
            let slot = self.tile_set.obtain(self.layers, tile)?;
            self.wake(slot);
        }
        Ok(())
    }

    /// Marks for stepping the tile at the storage index `slot`, those of its neighbours whose bits are set in `reach`
    /// (bits 0 to 7, in reading order), and any tiles across a joined edge from it. Missing tiles are created. A
    /// `reach` of 0 marks nothing.
    #[inline]
    fn wake_reached(&mut self, slot: Slot, reach: u16) -> Result<(), EngineError> {
        if reach == 0 {
            return Ok(());
        }
        self.wake(slot);
        // Set the bit of each affected neighbouring tile in `planned`, the set of tiles to step. This avoids branching,
        // since the CPU cannot predict which neighbours are affected.
        let around = self.tile_set.directory.around(slot);
        let planned = &mut self.planned[..];
        for (side, &other) in around.iter().enumerate() {
            planned[other as usize / 64] |= u64::from(reach >> side & 1) << (other % 64);
        }
        // `EMPTY` is the index that stands for every missing tile. If its bit was set, a change reaches a neighbouring
        // tile that does not exist yet, so create that tile.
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
                let other = self.tile_set.obtain(self.layers, tile)?;
                self.wake(other);
            }
        }
        Ok(())
    }

    /// Creates the neighbour at the offset `step` from the tile in `slot`, and marks it for stepping. Does nothing at
    /// an edge of the board, and fails at the end of the 64-bit coordinates.
    fn grow(&mut self, slot: Slot, step: (i64, i64)) -> Result<(), EngineError> {
        let layout = &self.tile_set.directory.layout;
        let tile = self.tile_set.directory.position(slot);
        if let Some(other) = layout.beside(tile, step) {
            let other = self.tile_set.obtain(self.layers, other)?;
            self.wake(other);
        } else if layout.runs_out(tile, step) {
            return Err(EngineError::Unsupported { engine: EngineKind::Simd, what: PAST_64_BITS });
        }
        Ok(())
    }
}
