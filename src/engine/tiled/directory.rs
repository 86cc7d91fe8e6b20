//! Which tiles exist, in which slot each is kept, and which slots are around it.
//!
//! A tile keeps its slot until it is removed, and freed slots are reused. The links between neighbouring slots are
//! always mutual, so a kernel finds a halo with no search.

use glidefield_model::Rect;
use rustc_hash::FxHashMap;

use super::{AROUND, TileLayout, TilePos};

/// The index of a tile in an engine's storage.
pub(crate) type Slot = u32;

/// The storage index that stands for every tile that does not exist. The tile stored there is always blank.
pub(crate) const EMPTY: Slot = 0;

/// A finite board of up to this many tiles looks them up in a flat table, not a hash map. The table's untouched pages
/// cost nothing.
const MAX_TABLE: u128 = 1 << 25;

/// A lookup from a tile's position to its storage index.
enum Index {
    Table { columns: usize, slots: Vec<Slot> },
    Map(FxHashMap<TilePos, Slot>),
}

/// Records which tiles exist, the slot (storage index) of each, and the slots of its neighbours.
pub(crate) struct TileDirectory {
    pub layout: TileLayout,
    index: Index,
    /// The position of the tile at each storage index. The entry of a freed index is stale.
    positions: Vec<TilePos>,
    /// For each storage index, the indices of the tile's eight neighbours, in reading order.
    around: Vec<[Slot; 8]>,
    /// Storage indices that have been freed, and can be used again.
    free: Vec<Slot>,
}

impl TileDirectory {
    /// The bytes that the directory uses for each tile, with its hash map at the usual load.
    pub(crate) const BYTES_A_TILE: u64 = 88;

    /// A directory with no tiles. Storage index 0 is reserved to stand for missing tiles.
    pub(crate) fn new(layout: TileLayout) -> Self {
        let index = match layout.count(&layout.extent) {
            count @ ..=MAX_TABLE => {
                Index::Table { columns: layout.last_tile.x as usize + 1, slots: vec![EMPTY; count as usize] }
            }
            _ => Index::Map(FxHashMap::default()),
        };
        Self { layout, index, positions: vec![TilePos::default()], around: vec![[EMPTY; 8]], free: Vec::new() }
    }

    /// The number of tiles.
    pub(crate) fn len(&self) -> usize {
        self.slots() - 1 - self.free.len()
    }

    /// The number of slots (storage indices) that storage must have: one more than the highest ever used.
    pub(crate) fn slots(&self) -> usize {
        self.positions.len()
    }

    /// Whether every tile of the board exists.
    pub(crate) fn is_full(&self) -> bool {
        self.len() as u128 == self.layout.count(&self.layout.extent)
    }

    /// How many slots (storage indices) would be needed after adding `more` tiles, given that freed slots are reused.
    pub(crate) fn slots_with(&self, more: u128) -> u128 {
        self.slots() as u128 + more.saturating_sub(self.free.len() as u128)
    }

    /// The storage index of the tile at position `tile`, which must be on the board, or [`EMPTY`] if that tile does not
    /// exist.
    pub(crate) fn find(&self, tile: TilePos) -> Slot {
        match &self.index {
            Index::Table { columns, slots } => slots[tile.y as usize * columns + tile.x as usize],
            Index::Map(slots) => slots.get(&tile).copied().unwrap_or(EMPTY),
        }
    }

    pub(crate) fn position(&self, slot: Slot) -> TilePos {
        self.positions[slot as usize]
    }

    /// The storage indices of the eight neighbours of the tile in `slot`, in the order of [`AROUND`].
    pub(crate) fn around(&self, slot: Slot) -> &[Slot; 8] {
        &self.around[slot as usize]
    }

    /// Whether the storage index `slot` is in use by a tile.
    pub(crate) fn holds(&self, slot: Slot) -> bool {
        slot != EMPTY && self.find(self.position(slot)) == slot
    }

    /// The storage indices of all existing tiles, in rising order.
    pub(crate) fn used(&self) -> impl Iterator<Item = Slot> {
        (1..self.slots() as Slot).filter(|&slot| self.free.is_empty() || self.holds(slot))
    }

    /// The storage indices of the existing tiles that overlap `area`. It searches either the area or the list of all
    /// tiles, whichever is smaller.
    pub(crate) fn within(&self, area: &Rect) -> Vec<Slot> {
        if self.layout.count(area) < self.len() as u128 {
            return self.layout.tiles(area).map(|tile| self.find(tile)).filter(|&slot| slot != EMPTY).collect();
        }
        self.used().filter(|&slot| self.layout.rect(self.position(slot)).intersection(area).is_some()).collect()
    }

    /// The number of tiles under `area` that do not exist.
    pub(crate) fn missing(&self, area: &Rect) -> u128 {
        self.layout.count(area) - self.within(area).len() as u128
    }

    /// Adds a tile that does not exist yet, links it with its eight neighbours, and returns its storage index.
    pub(crate) fn insert(&mut self, tile: TilePos) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.positions.push(tile);
            self.around.push([EMPTY; 8]);
            self.slots() as Slot - 1
        });
        self.positions[slot as usize] = tile;
        self.enter(tile, slot);
        for (side, step) in AROUND.into_iter().enumerate() {
            let other = self.layout.beside(tile, step).map_or(EMPTY, |other| self.find(other));
            self.around[slot as usize][side] = other;
            if other != EMPTY {
                self.around[other as usize][7 - side] = slot;
            }
        }
        slot
    }

    /// Removes the tile at the storage index `slot`, unlinks it from its neighbours, and frees the index for reuse. The
    /// tile's cells must all be clear.
    pub(crate) fn remove(&mut self, slot: Slot) {
        for (side, other) in std::mem::take(&mut self.around[slot as usize]).into_iter().enumerate() {
            self.around[other as usize][7 - side] = EMPTY;
        }
        self.enter(self.position(slot), EMPTY);
        self.free.push(slot);
    }

    /// Sets the lookup entry for the position `tile` to the storage index `slot`. `EMPTY` removes the entry.
    fn enter(&mut self, tile: TilePos, slot: Slot) {
        match &mut self.index {
            Index::Table { columns, slots } => slots[tile.y as usize * *columns + tile.x as usize] = slot,
            Index::Map(slots) if slot == EMPTY => drop(slots.remove(&tile)),
            Index::Map(slots) => drop(slots.insert(tile, slot)),
        }
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::Topology;

    use super::*;

    #[test]
    fn neighbours_stay_mutual_as_tiles_come_and_go() {
        let mut random = fastrand::Rng::with_seed(1);
        for topology in [Topology::Plane, Topology::Torus { width: 192, height: 128 }] {
            let mut directory = TileDirectory::new(TileLayout::new(topology, 64, 64));
            for _ in 0..200 {
                let tile = TilePos { x: random.i64(0..3), y: random.i64(0..2) };
                match directory.find(tile) {
                    EMPTY => drop(directory.insert(tile)),
                    slot => directory.remove(slot),
                }
                for slot in directory.used() {
                    let beside = |step| directory.layout.beside(directory.position(slot), step);
                    assert_eq!(
                        *directory.around(slot),
                        AROUND.map(|step| beside(step).map_or(EMPTY, |it| directory.find(it)))
                    );
                }
            }
            assert!(directory.slots() <= 7, "a freed slot is used again");
        }
    }
}
