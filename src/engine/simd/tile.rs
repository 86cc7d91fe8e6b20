//! A tile of the `simd` engine, and the summary that lets most work on it be skipped.

use glidefield_model::{Block, Point, Rect};

/// The side of a tile, in cells. It is that of a pattern's block.
pub(super) const SIDE: usize = 64;

/// The left 32 cells of each row, then the right 32: a vector load takes one half of consecutive rows.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Tile(pub [[u32; SIDE]; 2]);

impl Tile {
    pub(crate) const CLEAR: Self = Self([[0; SIDE]; 2]);

    #[inline(always)]
    pub(super) fn block(&self) -> Block {
        std::array::from_fn(|y| u64::from(self.0[0][y]) | u64::from(self.0[1][y]) << 32)
    }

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

/// The rows and the columns of a tile in which some set of cells has a member, a bit each.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occupancy {
    pub rows: u64,
    pub columns: u64,
}

/// The tiles that lie within `distance` of some set of cells: bits 0 to 7 for the neighbours, in the order of `AROUND`,
/// and bit 8 for the cells' own tile. `rows` has three masks of rows: those with a cell within `distance` of the west
/// edge, those with a cell anywhere, and those with a cell within `distance` of the east edge.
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
    /// The least rectangle around the cells, in a tile with this `corner`.
    pub(super) fn bounds(&self, corner: Point) -> Option<Rect> {
        let max = corner.offset(self.columns.checked_ilog2()?.into(), self.rows.checked_ilog2()?.into());
        Some(Rect { min: corner.offset(self.columns.trailing_zeros().into(), self.rows.trailing_zeros().into()), max })
    }

    /// At least the [`reach`] of the cells.
    pub(super) fn reach(&self, distance: u32) -> u16 {
        let rows_if = |columns: u64| if columns == 0 { 0 } else { self.rows };
        reach([rows_if(self.columns << (64 - distance)), self.rows, rows_if(self.columns >> (64 - distance))], distance)
    }
}

/// What is known of one copy of a tile without reading it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    pub cells: Occupancy,
    pub count: u16,
    /// The tiles that the pass which wrote this copy must wake, as in [`reach`]. Under a range rule, where it
    /// made changes, as in [`super::range::dirty`].
    pub(crate) dirty_region: u16,
    /// In how many generations of that pass the tracked cell was live, if it is in this tile.
    pub tracked: u8,
}

impl Summary {
    #[inline(always)]
    pub(super) fn of(block: &Block) -> Self {
        let rows = (0..).zip(block).map(|(y, &row)| u64::from(row != 0) << y).sum();
        let columns = block.iter().fold(0, |all, row| all | row);
        let count = block.iter().map(|row| row.count_ones() as u16).sum();
        Self { cells: Occupancy { rows, columns }, count, ..Self::default() }
    }
}
