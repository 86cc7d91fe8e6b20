//! A tile of the `simd` engine, and the summary that lets most work on it be skipped.

use glidefield_model::{Block, Point, Rect};

/// The side of a tile, in cells. It equals the side of the blocks in which a pattern stores its cells.
pub(super) const SIDE: usize = 64;

/// A bitmap of 64 × 64 cells: the left 32 cells of every row, and then the right 32. One vector load thus takes the
/// same half of several consecutive rows.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Tile(pub [[u32; SIDE]; 2]);

impl Tile {
    pub(crate) const CLEAR: Self = Self([[0; SIDE]; 2]);

    #[inline(always)]
    pub(super) fn block(&self) -> Block {
        std::array::from_fn(|y| u64::from(self.0[0][y]) | u64::from(self.0[1][y]) << 32)
    }

    /// Converts a bitmap with a 64-bit word for each row to a tile, which keeps the rows' left and right halves apart.
    #[inline(always)]
    pub(crate) fn from_block(block: &Block) -> Self {
        let mut tile = Self::CLEAR;
        for (y, &row) in block.iter().enumerate() {
            tile.0[0][y] = row as u32;
            tile.0[1][y] = (row >> 32) as u32;
        }
        tile
    }
}

/// Bit masks of the rows and of the columns of a tile that hold at least one cell.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occupancy {
    pub rows: u64,
    pub columns: u64,
}

/// A bit mask of the tiles that lie within `distance` cells of some set of cells in one tile: bits 0 to 7 for the
/// neighbours, in reading order, and bit 8 for the cells' own tile. `rows` describes the set by three masks of rows:
/// those with a cell within `distance` of the west edge, those with any cell, and those with a cell within `distance`
/// of the east edge.
#[inline(always)]
pub(super) fn reach(rows: [u64; 3], distance: u32) -> u16 {
    let band = |band: u64| {
        u16::from(rows[0] & band != 0) | u16::from(rows[1] & band != 0) << 1 | u16::from(rows[2] & band != 0) << 2
    };
    let north = band(u64::MAX >> (64 - distance));
    let middle = band(u64::MAX);
    let south = band(u64::MAX << (64 - distance));
    north | (middle & 1) << 3 | (middle & 4) << 2 | south << 5 | (middle & 2) << 7
}

impl Occupancy {
    /// The smallest rectangle around the tile's cells, given its top left cell `corner`. `None` if the tile is empty.
    pub(super) fn bounds(&self, corner: Point) -> Option<Rect> {
        let max = corner.offset(self.columns.checked_ilog2()?.into(), self.rows.checked_ilog2()?.into());
        Some(Rect { min: corner.offset(self.columns.trailing_zeros().into(), self.rows.trailing_zeros().into()), max })
    }

    /// A bit mask of the tiles that may lie within `distance` cells of this tile's cells: bits 0 to 7 for the
    /// neighbours in reading order, and bit 8 for this tile. It may include too many, but never too few.
    pub(super) fn reach(&self, distance: u32) -> u16 {
        let rows_if = |columns: u64| if columns == 0 { 0 } else { self.rows };
        reach([rows_if(self.columns << (64 - distance)), self.rows, rows_if(self.columns >> (64 - distance))], distance)
    }
}

/// Facts about one copy of a tile, kept so that its cells need not be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    pub cells: Occupancy,
    /// The number of cells that are not in state 0.
    pub count: u16,
    /// What the changes made in writing this copy can affect: a bit for each nearby tile that must be stepped next, as
    /// [`reach`] encodes them. Under a range rule it says instead where in the tile the changes were, as
    /// [`super::range::dirty`] decodes it.
    pub(crate) dirty_region: u16,
    /// If the tracked cell is in this tile, the number of generations in which it was live during the sweep that wrote
    /// this copy.
    pub tracked: u8,
}

impl Summary {
    /// The count and the occupied rows and columns of the cells in `block`, with no changes noted.
    #[inline(always)]
    pub(super) fn of(block: &Block) -> Self {
        let rows = (0..).zip(block).map(|(y, &row)| u64::from(row != 0) << y).sum();
        let columns = block.iter().fold(0, |all, row| all | row);
        let count = block.iter().map(|row| row.count_ones() as u16).sum();
        Self { cells: Occupancy { rows, columns }, count, ..Self::default() }
    }
}
