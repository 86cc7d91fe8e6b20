//! The `simd` engine's tiles: which exist, and their two copies.

use std::sync::{Mutex, MutexGuard, PoisonError};

use glidefield_model::{Rule, ones};
use glidefield_process::machine;
use rustc_hash::FxHashMap;

use super::tile::{Summary, Tile};
use crate::EngineError;
use crate::memory::Allowance;
use crate::tiled::{EMPTY, Slot, Strip, TileDirectory, TileLayout, TilePos};

/// One copy of every tile, by slot (storage index). Each slot has consecutive [`Tile`] bitmaps, one for each bit of the
/// cells' states.
#[derive(Default)]
pub(super) struct TileBuffer {
    pub tiles: Vec<Tile>,
    pub(crate) summaries: Vec<Summary>,
}

/// The number of consecutively stored tiles that share one lock.
const CHUNK: usize = 64;

/// The cells and summaries of up to [`CHUNK`] consecutively stored tiles.
pub(super) struct TileChunk<'a> {
    pub tiles: &'a mut [Tile],
    pub summaries: &'a mut [Summary],
}

/// The copy of the tiles that a sweep overwrites, split into locked chunks so that any thread can write any tile. Until
/// it is overwritten, it holds the board of two sweeps ago.
pub(super) struct WriteTarget<'a> {
    chunks: Vec<Mutex<TileChunk<'a>>>,
    /// The address of the first tile, from which others can be prefetched with no lock.
    pub address: usize,
}

impl<'a> WriteTarget<'a> {
    /// Splits `layer`, one copy of all the tiles, into chunks with a lock each. `planes` is the number of bits in a
    /// cell's state.
    pub(super) fn new(layer: &'a mut TileBuffer, planes: usize) -> Self {
        let address = layer.tiles.as_ptr().addr();
        let chunks = layer.tiles.chunks_mut(CHUNK * planes).zip(layer.summaries.chunks_mut(CHUNK));
        let chunks = chunks.map(|(tiles, summaries)| Mutex::new(TileChunk { tiles, summaries })).collect();
        Self { chunks, address }
    }

    /// Locks the chunk of tiles that holds the storage index `slot`, and returns the chunk with that tile's index in
    /// it.
    #[inline]
    pub(super) fn lock(&self, slot: Slot) -> (MutexGuard<'_, TileChunk<'a>>, usize) {
        (self.chunks[slot as usize / CHUNK].lock().unwrap_or_else(PoisonError::into_inner), slot as usize % CHUNK)
    }
}

/// Where the tracked cell is: its tile's storage index, and its column and row in that tile.
#[derive(Clone, Copy)]
pub(crate) struct TrackedPlace {
    pub slot: Slot,
    pub x: usize,
    pub y: usize,
}

/// Everything about the board's tiles except their cells: which exist, the rule, the edges and the memory cap.
pub(crate) struct TileSet {
    pub rule: Rule,
    pub directory: TileDirectory,
    pub tracked: Option<TrackedPlace>,
    /// For each storage index, whether the border that is read around the tile reaches past an edge of the board.
    rim: Vec<bool>,
    /// For each tile at a joined edge of the board, the runs of cells that it needs from across the join, grouped by
    /// the tile that they come from.
    seams: FxHashMap<Slot, Vec<(TilePos, Vec<Strip>)>>,
    pub allowance: Allowance,
}

impl TileSet {
    pub(crate) const BYTES_A_TILE: u64 =
        2 * (size_of::<Tile>() + size_of::<Summary>()) as u64 + TileDirectory::BYTES_A_TILE;

    pub(super) fn new(rule: Rule, layout: TileLayout, allowance: Allowance) -> Self {
        let directory = TileDirectory::new(layout);
        Self { rule, directory, tracked: None, rim: vec![false], seams: FxHashMap::default(), allowance }
    }

    pub(crate) fn bytes_a_slot(&self) -> u64 {
        Self::BYTES_A_TILE + (2 * (self.rule.planes() - 1) * size_of::<Tile>()) as u64
    }

    /// Whether a tile needs the slower kernel, which handles the edges of the board and the tracked cell.
    #[inline(always)]
    pub(crate) fn is_special(&self, slot: Slot) -> bool {
        self.rim[slot as usize] || self.tracked.is_some_and(|tracked| tracked.slot == slot)
    }

    /// The runs of cells that the tile in `slot` needs from across the board's joined edges, grouped by the storage
    /// index of their source tile. Sources that do not exist are left out.
    pub(super) fn seam(&self, slot: Slot) -> impl Iterator<Item = (Slot, &[Strip])> {
        let chunks = self.seams.get(&slot).into_iter().flatten();
        chunks
            .map(|(source, strips)| (self.directory.find(*source), &strips[..]))
            .filter(|&(source, _)| source != EMPTY)
    }

    /// The positions of the tiles that border the tile in `slot` across the board's joined edges.
    pub(crate) fn beyond_seams(&self, slot: Slot) -> Vec<TilePos> {
        self.seams.get(&slot).into_iter().flatten().map(|&(source, _)| source).collect()
    }

    /// Makes room for `more` new tiles in both `layers`, the two copies of the board, usually with some to spare. If
    /// the memory cap would be exceeded, it fails before anything is allocated. It also fails if the system has no
    /// memory.
    pub(super) fn reserve(&self, layers: &mut [TileBuffer; 2], more: u128) -> Result<(), EngineError> {
        let needed = self.directory.slots_with(more);
        let held = layers[1].summaries.len();
        if needed <= held as u128 {
            return Ok(());
        }
        let planes = self.rule.planes();
        let each = self.bytes_a_slot();
        let bytes = |slots: u128| slots.saturating_mul(each.into());
        self.allowance.check(bytes(needed))?;
        // Growing by a fixed proportion keeps both the copying and the unused room small.
        let all = self.directory.layout.count(&self.directory.layout.extent) + 1;
        let roomy = (needed + needed / 8).max((held + held / 2) as u128).min(all).max(needed);
        let roomy = self.allowance.slots(needed, roomy, each);
        let capacity = usize::try_from(self.allowance.capacity(roomy, each).min(all)).unwrap_or(0);
        if capacity as u128 > roomy {
            for TileBuffer { tiles, .. } in layers.iter_mut() {
                if let Err(error) =
                    tiles.try_reserve_exact((capacity.next_multiple_of(64) * planes).saturating_sub(tiles.len()))
                {
                    log::debug!("the board will be copied as it grows: {error}");
                }
            }
        }
        let take = |slots: u128| {
            let slots = (Slot::try_from(slots).ok()? as usize).next_multiple_of(64);
            // At the peak, one old copy of the tiles is held beside both new copies. The memory is checked beforehand,
            // since a failure to allocate the directory or the summaries would abort the process.
            let kept = layers[0].tiles.len().saturating_sub(held * planes) * size_of::<Tile>();
            let most = (slots - held) as u64 * each + (held * planes * size_of::<Tile>()) as u64 - kept as u64;
            let reserve = |layer: &mut TileBuffer| {
                layer.tiles.try_reserve_exact((slots * planes).saturating_sub(layer.tiles.len())).is_ok()
            };
            ((machine::is_surely_there(most.into()) || machine::can_map(most)) && layers.iter_mut().all(reserve))
                .then_some(slots)
        };
        let slots = [roomy, (needed + needed / 16).min(roomy)].into_iter().find_map(take);
        let slots = slots.ok_or_else(|| self.allowance.shortage(bytes(needed), held as u64 * each))?;
        for layer in layers {
            layer.tiles.resize(slots * planes, Tile::CLEAR);
            layer.summaries.reserve_exact(slots.saturating_sub(layer.summaries.len()));
            layer.summaries.resize(slots, Summary::default());
        }
        Ok(())
    }

    /// The storage index of the tile at the position `tile`. A missing tile is created blank, which fails if there is
    /// no memory for it.
    pub(crate) fn obtain(&mut self, layers: &mut [TileBuffer; 2], tile: TilePos) -> Result<Slot, EngineError> {
        let found = self.directory.find(tile);
        if found != EMPTY {
            return Ok(found);
        }
        self.reserve(layers, 1)?;
        let layout = self.directory.layout;
        let slot = self.directory.insert(tile);
        self.rim.resize(self.directory.slots(), false);
        self.rim[slot as usize] = layout.is_rim(tile);
        if layout.is_rim(tile) && layout.has_seams() {
            let mut strips = layout.strips(tile, layout.depth());
            strips.sort_by_key(|strip| strip.source);
            let chunks = strips.chunk_by(|a, b| a.source == b.source).map(|chunk| (chunk[0].source, chunk.to_vec()));
            self.seams.insert(slot, chunks.collect());
        }
        Ok(slot)
    }

    /// Removes the tile at the storage index `slot`, which must be empty in both copies of the board.
    pub(super) fn release(&mut self, slot: Slot) {
        self.directory.remove(slot);
        self.seams.remove(&slot);
    }
}

/// The storage indices whose bits are set in the bit set `set`, in rising order.
pub(super) fn members(set: &[u64]) -> impl Iterator<Item = Slot> {
    (0..).zip(set).flat_map(|(index, &word)| ones(word).map(move |bit| index * 64 + bit as Slot))
}
