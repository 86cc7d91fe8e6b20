//! A write-back cache of cells, so that `setcell` and `getcell` seldom need a request.
//!
//! Only the script's thread sets cells. The link's watchdog thread may send them at any time, so that a script which is
//! killed in an endless loop loses none. That is why they are atomics: a cell is stored before its row is marked, and a
//! mark is cleared before its row is read, so no change can be missed. On the usual CPUs these are plain stores.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU16};

use rustc_hash::FxHashMap;

/// The side of a tile, in cells. A row of it is one word of a `_setrows` request.
pub(crate) const SIDE: usize = 64;
/// The most tiles that are kept, which take 32 MB.
const MOST_TILES: usize = 4096;
/// The value of a cell that has been neither read nor set.
const UNKNOWN: u16 = u16::MAX;

/// The x and y of a tile's top left cell.
pub(crate) type Corner = [i64; 2];

pub(crate) fn corner_of(x: i64, y: i64) -> Corner {
    [x & -(SIDE as i64), y & -(SIDE as i64)]
}

fn within_tile(coordinate: i64) -> usize {
    coordinate as usize % SIDE
}

pub(crate) struct Tile {
    corner: Corner,
    /// Whether the link has this tile on its list of those to send.
    pub is_listed: AtomicBool,
    /// Whether each row has a change that has not been sent.
    is_dirty: [AtomicBool; SIDE],
    states: [[AtomicU16; SIDE]; SIDE],
}

impl Tile {
    pub(crate) fn state(&self, x: i64, y: i64) -> Option<u16> {
        Some(self.states[within_tile(y)][within_tile(x)].load(Relaxed)).filter(|&state| state != UNKNOWN)
    }

    pub(crate) fn set(&self, x: i64, y: i64, state: u16) {
        self.states[within_tile(y)][within_tile(x)].store(state, Relaxed);
        self.is_dirty[within_tile(y)].store(true, Release);
    }

    /// Takes in the board's `states`, row by row.
    pub(crate) fn fill(&self, states: &[u8]) {
        for (slot, &state) in self.states.as_flattened().iter().zip(states) {
            slot.store(state.into(), Relaxed);
        }
    }

    /// Appends the known cells of each changed row to `rows`, in the form of a `_setrows` request.
    pub(crate) fn take_changes(&self, rows: &mut Vec<i64>) {
        let [left, top] = self.corner;
        for (row, is_dirty) in self.is_dirty.iter().enumerate() {
            if !is_dirty.load(Relaxed) || !is_dirty.swap(false, Acquire) {
                continue;
            }
            let states: [u16; SIDE] = std::array::from_fn(|column| self.states[row][column].load(Relaxed));
            let mut unsent = !columns_in(&states, UNKNOWN);
            while unsent != 0 {
                let state = states[unsent.trailing_zeros() as usize];
                let columns = columns_in(&states, state);
                rows.extend([left, top + row as i64, columns as i64, state.into()]);
                unsent &= !columns;
            }
        }
    }
}

/// A bit for each of `states` that is `wanted`.
fn columns_in(states: &[u16; SIDE], wanted: u16) -> u64 {
    /// A product with this gathers the lowest bits of a word's eight bytes in its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let matches = states.map(|state| u8::from(state == wanted));
    let mut columns = 0;
    for (index, &bytes) in matches.as_chunks().0.iter().enumerate() {
        columns |= (u64::from_le_bytes(bytes).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    columns
}

/// The cells that a script may name, and the states that it may give them.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub states: i64,
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl Grid {
    pub(crate) fn holds(&self, x: i64, y: i64) -> bool {
        self.left <= x && x <= self.right && self.top <= y && y <= self.bottom
    }

    pub(crate) fn is_unbounded(&self) -> bool {
        self.holds(i64::MIN, i64::MIN) && self.holds(i64::MAX, i64::MAX)
    }
}

/// What is known of the current layer.
#[derive(Default)]
pub(crate) struct Cache {
    pub grid: Option<Grid>,
    tiles: FxHashMap<Corner, Arc<Tile>>,
    /// The tile that was last used, which the next cell is likely to be in.
    latest: Option<Arc<Tile>>,
}

impl Cache {
    /// The tile that holds a cell, if that is kept and the cell is known to be on the grid.
    #[inline]
    pub(crate) fn tile(&mut self, x: i64, y: i64) -> Option<&Arc<Tile>> {
        if !self.grid.as_ref()?.holds(x, y) {
            return None;
        }
        let corner = corner_of(x, y);
        if self.latest.as_ref().is_none_or(|tile| tile.corner != corner) {
            self.turn_to(corner);
        }
        self.latest.as_ref()
    }

    #[cold]
    fn turn_to(&mut self, corner: Corner) {
        self.latest = self.tiles.get(&corner).cloned();
    }

    pub(crate) fn is_full(&self) -> bool {
        self.tiles.len() >= MOST_TILES
    }

    /// The tile that holds a cell. If there was none, all its cells are unknown.
    pub(crate) fn keep_tile(&mut self, x: i64, y: i64) -> Arc<Tile> {
        let corner = corner_of(x, y);
        let unknown = || Tile {
            corner,
            is_listed: AtomicBool::new(false),
            is_dirty: [const { AtomicBool::new(false) }; SIDE],
            states: [const { [const { AtomicU16::new(UNKNOWN) }; SIDE] }; SIDE],
        };
        Arc::clone(self.tiles.entry(corner).or_insert_with(|| Arc::new(unknown())))
    }

    /// Drops every tile. Their changes must have been sent.
    pub(crate) fn forget_cells(&mut self) {
        self.latest = None;
        self.tiles.clear();
    }
}
