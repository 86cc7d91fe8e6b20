//! Adding and freeing tiles, within the limits on memory, and telling the GPU of them.
//!
//! The directory of tiles lives on the CPU. When its slots outgrow the atlas, a larger atlas is allocated and the old
//! one is copied into it on the GPU. Like a dynamic array, the atlas grows geometrically, by half where memory allows.
//! Three limits are checked before anything is allocated: the adapter's largest texture and buffer, the board's
//! allowance, and the driver's memory budget. A refusal therefore leaves the board as it was.
//!
//! The GPU has a copy of the directory, a [`TileEntry`] for each slot. Adding or freeing a tile marks its entry and
//! those of its neighbours as stale, and the stale entries are uploaded ahead of the next pass.

use glidefield_device::DeviceError;
use glidefield_model::Rect;

use super::GpuTiles;
use super::atlas::{Atlas, TileEntry};
use super::batch::Batch;
use super::geometry::fingerprint_weight;
use crate::tiled::{EMPTY, Slot, TileBackend, TilePos};
use crate::{EngineError, EngineKind, check_gpu_budget};

/// The value of `TileEntry::kind` for a tile away from the board's edges: `INNER` in `atlas.wgsl`.
const KIND_INNER: u32 = 1;
/// The value of `TileEntry::kind` for a tile at an edge of the board: `SPECIAL` in `atlas.wgsl`.
const KIND_SPECIAL: u32 = 2;

impl GpuTiles {
    /// Makes sure that the atlas (the GPU's tile storage) has room for `more` new tiles. If it has not, allocates a
    /// larger atlas, half as large again where memory allows, and copies the old one into it. Fails before allocating
    /// if the adapter's limits, the board's memory allowance or the driver's budget would be exceeded.
    pub(super) fn reserve(&mut self, more: u128) -> Result<(), EngineError> {
        let needed = self.directory.slots_with(more);
        let held = u128::from(self.atlas.slots);
        if needed <= held {
            return Ok(());
        }
        let bytes = |slots: u128| slots.saturating_mul(self.atlas.bytes_a_slot().into());
        let most = self.atlas.max_slots(&self.gpu);
        let refusal = |slots: u64| EngineError::Memory {
            engine: EngineKind::Gpu,
            needed: bytes(needed),
            allowed: slots * self.atlas.bytes_a_slot(),
            limit: format!("the adapter ({})", self.gpu.name()),
        };
        if needed > most.into() {
            return Err(refusal(most));
        }
        self.allowance.check(bytes(needed))?;
        // Check that the GPU has free memory for the whole new size, not just the increase, since the old tile storage
        // is held until it has been copied into the new.
        let free = self.check_budget(bytes(needed))?;
        let roomy = needed.max(held + held / 2).min(most.min(free / self.atlas.bytes_a_slot()).into());
        let slots = self.allowance.slots(needed, roomy, self.atlas.bytes_a_slot());
        let grow =
            |slots: u128| Atlas::new(&self.gpu, &self.kernels, slots as u32, self.atlas.planes, Some(&self.atlas));
        let larger = grow(slots).or_else(|error| if slots > needed { grow(needed) } else { Err(error) })?;
        let mut batch = self.batch();
        larger.copy_from(&self.atlas, &mut batch.encoder);
        self.atlas = larger;
        log::debug!("the atlas has grown to {} tiles", self.atlas.slots);
        Ok(self.mutating(|tiles| tiles.send(batch, None))?)
    }

    /// Checks that `more` bytes fit in the driver's memory budget, and returns the bytes that are free. Before it
    /// fails, it waits for the queued submissions and checks again.
    pub(super) fn check_budget(&mut self, more: u128) -> Result<u64, EngineError> {
        check_gpu_budget(&self.gpu, more, self.memory()).or_else(|_| {
            // Queued submissions may keep older tile storage alive, so wait for them to release that memory.
            self.receive_all()?;
            check_gpu_budget(&self.gpu, more, self.memory())
        })
    }

    /// Whether `more` optional tiles, which only save time, may be added: they fit in the present storage, or they
    /// would leave at least half of each memory limit free for tiles that are really needed.
    pub(super) fn has_room_to_spare(&self, more: u128) -> bool {
        let slots = self.directory.slots_with(more);
        if slots <= self.atlas.slots.into() {
            return true;
        }
        let twice = 2 * slots * u128::from(self.atlas.bytes_a_slot());
        2 * slots <= self.atlas.max_slots(&self.gpu).into()
            && self.allowance.permits(twice)
            // Ask the driver's memory budget for double the new size, because while tile storage grows, the old and the
            // new textures both exist.
            && check_gpu_budget(&self.gpu, 2 * twice, 0).is_ok()
    }

    /// Creates each of `tiles` that does not exist yet. The list must have no duplicates. On an error, such as a lack
    /// of memory, no tile is added.
    pub(super) fn add(&mut self, mut tiles: Vec<TilePos>) -> Result<(), EngineError> {
        // For a new tile at a joined edge, as on a torus, it also lists the `strips`: runs of cells to copy across that
        // edge.
        tiles.retain(|&tile| self.directory.find(tile) == EMPTY);
        self.reserve(tiles.len() as u128)?;
        let layout = self.directory.layout;
        for tile in tiles {
            let slot = self.directory.insert(tile);
            self.mark_stale(slot);
            if layout.has_seams() && layout.is_rim(tile) {
                self.seams.strips.insert(slot, layout.strips(tile, layout.depth()));
            }
        }
        Ok(())
    }

    /// Removes the tile in `slot`, so that the slot can be reused. The tile must be empty in both ping-pong textures.
    pub(super) fn free(&mut self, slot: Slot) {
        self.mark_stale(slot);
        self.directory.remove(slot);
        self.seams.strips.remove(&slot);
    }

    /// Creates every missing tile that overlaps `area`, or none if there is no room for them all.
    pub(super) fn cover(&mut self, area: &Rect) -> Result<(), EngineError> {
        self.reserve(self.directory.missing(area))?;
        self.add(self.directory.layout.tiles(area).collect())
    }

    /// Notes that the tile in `slot` is being added or freed, so that its directory entry and its neighbours' entries
    /// are uploaded again. Also drops a range rule's plan of tiles to step.
    pub(super) fn mark_stale(&mut self, slot: Slot) {
        if let Some(ranges) = &mut self.ranges {
            ranges.forget_round();
        }
        self.stale.insert(slot);
        self.stale.extend(self.directory.around(slot).iter().filter(|&&other| other != EMPTY));
        // Mark the list of cells to copy across the board's joined edges (as on a torus) as out of date, but only if
        // this tile is near an edge. No other tile takes part in those copies.
        let layout = &self.directory.layout;
        self.seams.stale |= layout.has_seams() && layout.is_rim(self.directory.position(slot));
    }

    /// Adds to `batch` the uploads that bring the GPU's tile directory up to date: the changed entries, in runs of
    /// nearby slots, and the list of cells to copy across joined edges.
    pub(super) fn send_directory(&mut self, batch: &mut Batch) -> Result<(), DeviceError> {
        /// Changed entries at most this many slots apart go in one copy. Sending the unchanged entries between them is
        /// cheaper than starting another copy.
        const GAP: Slot = 16;
        self.send_seams(batch)?;
        let mut stale: Vec<Slot> = self.stale.drain().collect();
        stale.sort_unstable();
        if stale.is_empty() {
            return Ok(());
        }
        let windows: Vec<Slot> = self.seams.strips.keys().copied().collect();
        let runs: Vec<_> = stale.chunk_by(|a, b| b - a <= GAP).map(|run| run[0]..run[run.len() - 1] + 1).collect();
        let entries: Vec<TileEntry> = runs.iter().cloned().flatten().map(|slot| self.entry(slot, &windows)).collect();
        let source = self.gpu.source(bytemuck::cast_slice(&entries))?;
        let mut from = 0;
        for run in runs {
            let [to, bytes] = [run.start as usize, run.len()].map(|slots| (slots * size_of::<TileEntry>()) as u64);
            batch.encoder.copy_buffer_to_buffer(&source, from, &self.atlas.entries, to, bytes);
            from += bytes;
        }
        Ok(())
    }

    /// Builds the GPU's directory entry for the tile in `slot`, or a zeroed entry if the slot is free. `windows` is the
    /// sorted list of slots whose tiles lie at a joined edge, and so have a halo buffer.
    fn entry(&self, slot: Slot, windows: &[Slot]) -> TileEntry {
        if !self.directory.holds(slot) {
            return TileEntry::default();
        }
        let layout = &self.directory.layout;
        let tile = self.directory.position(slot);
        let inside = layout.inside(tile);
        TileEntry {
            around: *self.directory.around(slot),
            inside: [inside.min.x, inside.min.y, inside.max.x, inside.max.y].map(|at| at as i32),
            kind: if layout.is_rim(tile) { KIND_SPECIAL } else { KIND_INNER },
            // A tile at a joined edge of the board has a halo buffer, which holds the cells from across that edge. The
            // buffers are numbered from 1. Buffer 0 is always clear, and serves all other tiles.
            seam: windows.binary_search(&slot).map_or(0, |index| index as u32 + 1),
            weight: fingerprint_weight(tile),
            padding: 0,
        }
    }
}
