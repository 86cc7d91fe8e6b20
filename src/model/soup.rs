//! Random rectangles. Each cell is a function of seed, density and position, the same on every engine and machine.
//!
//! `docs/engines.md` states the function, and `shaders/board/edit.wgsl` has its twin on the GPU.

use super::{Block, BlockPos, Cells, Paint, Point, Rect};

/// A rectangle of random cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Soup {
    /// The rectangle that the random cells fill. Each cell depends only on its position relative to the top left
    /// corner.
    pub area: Rect,
    /// The chance that a cell is live, from 0 to 1. It is rounded to a multiple of 2^−24.
    pub density: f64,
    /// The random seed. The same seed and density always give the same cells.
    pub seed: u64,
}

/// An integer hash: a bijection on 32 bits in which each input bit flips about half of the output bits.
fn mix(mut value: u32) -> u32 {
    value = (value ^ value >> 16).wrapping_mul(0x7feb_352d);
    value = (value ^ value >> 15).wrapping_mul(0x846c_a68b);
    value ^ value >> 16
}

#[doc(hidden)]
impl Soup {
    /// The number of binary digits to which the chance that a cell is live is rounded.
    pub const DIGITS: u32 = 24;

    /// The chance that a cell is live, as an integer in units of 2^−24.
    pub fn threshold(&self) -> u32 {
        (self.density.clamp(0.0, 1.0) * f64::from(1 << Self::DIGITS)).round() as u32
    }

    /// Two 32-bit hashes of the seed, which are mixed into the hash of each cell's column and row.
    pub fn keys(&self) -> [u32; 2] {
        let first = mix(self.seed as u32 ^ 0x9e37_79b9);
        [first, mix((self.seed >> 32) as u32 ^ first)]
    }

    /// The soup's live cells within the block of 64 × 64 cells whose top left cell is `origin`. Cells outside the
    /// soup's rectangle are dead. A soup is a rectangle of random cells.
    pub fn block(&self, origin: Point) -> Block {
        // `threshold` is the chance that a cell is live, in units of 2^−24, and `keys` are hashes of the seed.
        let mut block = Cells::block_mask(origin, &self.area);
        let threshold = self.threshold();
        let keys = self.keys();
        let left = origin.x.wrapping_sub(self.area.min.x);
        // Random cells come in words of 32, aligned to the soup's left edge, so a row of 64 overlaps up to three.
        let columns = [0, 1, 2].map(|word| mix(((left >> 5) + word) as u32 ^ keys[0]));
        for (y, cells) in (0..).zip(&mut block).filter(|(_, cells)| **cells != 0) {
            let row = mix(origin.y.wrapping_sub(self.area.min.y).wrapping_add(y) as u32 ^ keys[1]);
            let word = |index: usize| u128::from(word(columns[index], row, threshold)) << (32 * index);
            *cells &= ((word(0) | word(1) | word(2)) >> (left & 31)) as u64;
        }
        block
    }

    /// Generates the live cells of this soup (a rectangle of random cells), each in a random state from 1 to
    /// `states` − 1. The state is a hash of the seed and of the cell's position in the rectangle.
    pub fn in_states(&self, states: usize) -> Cells {
        // `keys` are hashes of the seed. `planes[n]` collects bit n of the states in one block of 64 × 64 cells.
        let plain = self.cells();
        let mut cells = Cells::new();
        let keys = self.keys();
        for (pos, block) in plain.blocks() {
            let mut planes = [[0; 64]; super::MOST_PLANES];
            for (x, y) in (0..64 * 64).map(|at| (at % 64, at / 64)).filter(|&(x, y)| block[y] >> x & 1 == 1) {
                let cell = pos.origin().offset(x as i64, y as i64).counted_from(self.area.min);
                let state = 1 + mix(mix(cell.x as u32 ^ keys[1]).wrapping_add(cell.y as u32)) as usize % (states - 1);
                for (bit, plane) in planes.iter_mut().enumerate() {
                    plane[y] |= (state as u64 >> bit & 1) << x;
                }
            }
            cells.add_planes(pos.origin(), &planes, &Rect::ALL);
        }
        cells
    }

    /// Generates all the live cells of this soup (a rectangle of random cells), a block of 64 × 64 at a time. Memory
    /// use grows with the area, so let an engine generate a large soup.
    pub fn cells(&self) -> Cells {
        let mut cells = Cells::new();
        let first = BlockPos::of(self.area.min);
        let last = BlockPos::of(self.area.max);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let origin = BlockPos { x, y }.origin();
                cells.paint_block(origin, &self.block(origin), Paint::Set);
            }
        }
        cells
    }
}

/// 32 random cells, one a bit, each live with a chance of `threshold` / 2^24. `column` and `row` are hashes of their
/// position. Each binary digit of `threshold`, from its lowest 1 upward, mixes in fresh random bits: a 1 ORs them in,
/// which halves the chance of a dead cell, and a 0 ANDs them in, which halves the chance of a live cell.
fn word(column: u32, row: u32, threshold: u32) -> u32 {
    if threshold >> Soup::DIGITS != 0 {
        return u32::MAX;
    }
    let place = mix(column.wrapping_add(row));
    (threshold.trailing_zeros()..Soup::DIGITS).fold(0, |cells, digit| {
        let noise = mix(place ^ row.wrapping_add(digit.wrapping_mul(0x9e37_79b9)));
        if threshold >> digit & 1 == 1 { cells | noise } else { cells & noise }
    })
}
