//! Making and freeing tiles.
//!
//! Nothing travels more than one cell a generation. So once every tile within 64 cells of a live one exists, 64
//! generations can run with no word from the GPU. All that comes back then is which 32 × 32 squares are occupied.

use super::GpuTiles;
use super::atlas::{Atlas, Entry, Status};
use crate::engine::tiled::{AROUND, EMPTY, HALO, Layout, Slot, TilePos};
use crate::engine::{EngineError, EngineKind, PAST_64_BITS};
use crate::model::Rect;

/// Two squares. More would double the tiles around a lone object, and less would double the waits.
const MARGIN: u32 = 64;

/// For each tile around, the squares of this one that are within the margin of it.
const NEAR: [u32; 8] = {
    let (west, east, north, south) = (0x3333_3333, 0xcccc_cccc, 0xff, 0xff00_0000);
    [north & west, north, north & east, west, east, south & west, south, south & east]
};

impl GpuTiles {
    /// Makes room for `more` tiles, or refuses before anything is allocated.
    pub(super) fn reserve(&mut self, more: u128) -> Result<(), EngineError> {
        let (needed, held) = (self.directory.slots_with(more), u128::from(self.atlas.slots));
        if needed <= held {
            return Ok(());
        }
        let bytes = |slots: u128| slots.saturating_mul(Atlas::BYTES_A_SLOT.into());
        let most = Atlas::max_slots(&self.gpu);
        let refusal = |slots: u64| EngineError::Memory {
            engine: EngineKind::Gpu,
            needed: bytes(needed),
            allowed: slots * Atlas::BYTES_A_SLOT,
            limit: format!("the adapter ({})", self.gpu.name()),
        };
        if needed > most.into() {
            return Err(refusal(most));
        }
        self.allowance.map_or(Ok(()), |allowance| allowance.check(bytes(needed)))?;
        let roomy = needed.max(held + held / 2).min(most.into());
        let slots = if self.allowance.is_none_or(|allowance| allowance.permits(bytes(roomy))) { roomy } else { needed };
        let grow = |slots: u128| Atlas::new(&self.gpu, &self.kernels, slots as u32, Some(&self.atlas));
        self.atlas = grow(slots).or_else(|_| grow(needed))?;
        Ok(())
    }

    /// Adds those of `tiles`, which are distinct, that do not exist: all of them, or none.
    pub(super) fn add(&mut self, mut tiles: Vec<TilePos>) -> Result<(), EngineError> {
        tiles.retain(|&tile| self.directory.find(tile) == EMPTY);
        self.reserve(tiles.len() as u128)?;
        let layout = self.directory.layout;
        for tile in tiles {
            let slot = self.directory.insert(tile);
            self.touch(slot);
            if layout.has_seams() && layout.is_rim(tile) {
                self.seams.strips.insert(slot, layout.strips(tile, layout.depth()));
            }
        }
        Ok(())
    }

    /// Adds every tile under `area`.
    pub(super) fn cover(&mut self, area: &Rect) -> Result<(), EngineError> {
        self.reserve(self.directory.missing(area))?;
        self.add(self.directory.layout.tiles(area).collect())
    }

    /// Notes that the entries of a slot and of those around it must be sent again.
    fn touch(&mut self, slot: Slot) {
        self.stale.insert(slot);
        self.stale.extend(self.directory.around(slot).iter().filter(|&&other| other != EMPTY));
        self.seams.stale |= self.directory.layout.has_seams();
    }

    /// Brings the GPU's copy of the directory up to date.
    pub(super) fn send_directory(&mut self) -> Result<(), EngineError> {
        /// Sending this many entries that have not changed is cheaper than starting another copy.
        const GAP: Slot = 16;
        self.send_seams()?;
        let mut stale: Vec<Slot> = self.stale.drain().collect();
        stale.sort_unstable();
        let windows: Vec<Slot> =
            if stale.is_empty() { Vec::new() } else { self.seams.strips.keys().copied().collect() };
        for run in stale.chunk_by(|a, b| b - a <= GAP) {
            let entries: Vec<Entry> = (run[0]..=run[run.len() - 1]).map(|slot| self.entry(slot, &windows)).collect();
            self.gpu.write(&self.atlas.entries, u64::from(run[0]) * size_of::<Entry>() as u64, &entries);
        }
        Ok(())
    }

    fn entry(&self, slot: Slot, windows: &[Slot]) -> Entry {
        if !self.directory.holds(slot) {
            return Entry::default();
        }
        let (layout, tile) = (&self.directory.layout, self.directory.position(slot));
        let inside = layout.inside(tile);
        Entry {
            around: *self.directory.around(slot),
            inside: [inside.min.x, inside.min.y, inside.max.x, inside.max.y].map(|at| at as i32),
            kind: 1 + u32::from(layout.is_rim(tile)),
            seam: windows.binary_search(&slot).map_or(0, |index| index as u32 + 1),
            padding: [0; 2],
        }
    }

    /// Makes the tiles that the coming generations may reach, and frees the rest. Returns for how many generations
    /// that holds, and whether the last pass changed nothing.
    pub(super) fn survey(&mut self) -> Result<(u32, bool), EngineError> {
        let status: Vec<Status> = self.download(&self.atlas.sides[0].status, self.directory.slots())?;
        let layout = self.directory.layout;
        let squares =
            |occupied: u32| ((occupied | occupied >> 1 | occupied >> 4 | occupied >> 5) & 0x0505_0505).count_ones();
        self.surveyed = Some(status.iter().map(|status| u64::from(squares(status.occupied))).sum());
        let margin = if layout.depth() == HALO { MARGIN } else { 1 };
        let mut wanted: Vec<bool> = status.iter().map(|status| status.occupied | status.changed != 0).collect();
        let mut missing = Vec::new();
        for (slot, status) in (0..).zip(&status).filter(|(_, status)| status.occupied != 0) {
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
            if layout.has_seams() && !layout.inside(tile).encloses(&layout.window(margin)) {
                for source in Layout::sources(&layout.strips(tile, margin)) {
                    wanted[self.directory.find(source) as usize] = true;
                    missing.push(source);
                }
            }
        }
        // Only after a whole pass is an unchanged, empty tile known to be clear in both textures.
        if self.pace.last.is_some() {
            let spare = |slot: &Slot| !wanted[*slot as usize] && *slot != self.work.tracked_slot;
            for slot in self.directory.used().filter(spare).collect::<Vec<Slot>>() {
                self.touch(slot);
                self.directory.remove(slot);
                self.seams.strips.remove(&slot);
            }
        }
        // No pass writes the status of a free slot, so one of its two copies may be stale.
        let still = self.directory.used().all(|slot| status[slot as usize].changed == 0);
        missing.sort_unstable();
        missing.dedup();
        self.add(missing)?;
        Ok((margin, still))
    }
}
