//! A small torus of cells held in vector registers, and its generations.
//!
//! A square cut from a larger board is stepped as a torus. The cells next to the false seam go wrong, by one more
//! each generation, and the rest stay right: so a halo of 16 cells buys 16 generations with no access to memory.
//!
//! Rows come in groups of two vectors, the even rows and the odd. Half of the neighbours above and below are then
//! in the same lane of the other vector, and need no shuffle:
//!
//! ```text
//! even   0  2  4  6 …      above: odd, moved one lane on     below: odd
//! odd    1  3  5  7 …      above: even                       below: even, moved one lane back
//! ```

// Indices, not iterators: these loops must unroll so that the arrays become registers.
#![expect(clippy::needless_range_loop)]

use fearless_simd::prelude::*;

use super::gates::{Lanes, load, previous, store, uniform};
use super::logic::Logic;

/// `W` columns of 32 cells by `G` groups of rows.
#[derive(Clone, Copy)]
pub struct Ring<S: Simd, const W: usize, const G: usize>(pub [[[Lanes<S>; 2]; G]; W]);

impl<S: Simd, const W: usize, const G: usize> Ring<S, W, G> {
    /// The rows in a group.
    pub const GROUP: usize = 2 * Lanes::<S>::LEN;

    #[inline(always)]
    pub fn filled(simd: S, live: bool) -> Self {
        Self([[[uniform(simd, live); 2]; G]; W])
    }

    /// Sets a group from its first and its second half of consecutive rows.
    #[inline(always)]
    pub fn set(&mut self, column: usize, group: usize, first: Lanes<S>, second: Lanes<S>) {
        self.0[column][group] = [first.unzip_low(second), first.unzip_high(second)];
    }

    /// A group's first and second half of consecutive rows.
    #[inline(always)]
    pub fn get(&self, column: usize, group: usize) -> [Lanes<S>; 2] {
        let [even, odd] = self.0[column][group];
        [even.zip_low(odd), even.zip_high(odd)]
    }

    /// Sets the groups of a column from `first` on, as many as `rows` fills.
    #[inline(always)]
    pub fn load(&mut self, simd: S, column: usize, first: usize, rows: &[u32]) {
        for group in 0..rows.len() / Self::GROUP {
            let at = group * Self::GROUP;
            self.set(column, first + group, load(simd, rows, at), load(simd, rows, at + Self::GROUP / 2));
        }
    }

    /// Fills `rows` from the top of a column.
    #[inline(always)]
    pub fn store(&self, column: usize, rows: &mut [u32]) {
        for group in 0..rows.len() / Self::GROUP {
            let [first, second] = self.get(column, group);
            store::<S>(first, rows, group * Self::GROUP);
            store::<S>(second, rows, group * Self::GROUP + Self::GROUP / 2);
        }
    }

    /// Flips every cell if `live`: from cells that differ from a background to true ones, or back.
    #[inline(always)]
    pub fn against(&mut self, live: bool) {
        if live {
            for column in &mut self.0 {
                for group in column {
                    *group = [!group[0], !group[1]];
                }
            }
        }
    }

    /// Sets each cell that is not in `keep` to one colour.
    #[inline(always)]
    pub fn confine(&mut self, keep: &Self, live: bool) {
        let colour = uniform(keep.0[0][0][0].token(), live);
        for x in 0..W {
            for g in 0..G {
                for half in 0..2 {
                    self.0[x][g][half] = colour ^ (keep.0[x][g][half] & (self.0[x][g][half] ^ colour));
                }
            }
        }
    }

    /// The next generation.
    #[inline(always)]
    pub fn step<L: Logic>(&self, logic: &L) -> Self {
        self.step_part(logic, W, G)
    }

    /// The next generation of the first `columns` and `groups`. The rest is left as it is.
    #[inline(always)]
    pub fn step_part<L: Logic>(&self, logic: &L, columns: usize, groups: usize) -> Self {
        let mut next = *self;
        // Spelled out, because the compiler finds a loop over columns too long to unroll.
        self.step_column(logic, 0, groups, &mut next);
        if W > 1 && columns > 1 {
            self.step_column(logic, 1 % W, groups, &mut next);
        }
        if W > 2 && columns > 2 {
            self.step_column(logic, 2 % W, groups, &mut next);
        }
        const { assert!(W <= 3) };
        next
    }

    #[inline(always)]
    fn step_column<L: Logic>(&self, logic: &L, x: usize, groups: usize, next: &mut Self) {
        let (west, centre, east) = (&self.0[(x + W - 1) % W], &self.0[x], &self.0[(x + 1) % W]);
        let mut rows = [[[centre[0][0]; 3]; 2]; G];
        for g in 0..G {
            for half in 0..2 {
                let cells = centre[g][half];
                rows[g][half] = L::row::<S>(cells << 1 | west[g][half] >> 31, cells, cells >> 1 | east[g][half] << 31);
            }
        }
        for g in 0..groups {
            let [even, odd] = rows[g];
            let (mut above, mut below) = (rows[(g + G - 1) % G][1], rows[(g + 1) % G][0]);
            for part in 0..3 {
                above[part] = previous::<S>(above[part], odd[part]);
                below[part] = even[part].slide::<1>(below[part]);
            }
            next.0[x][g] = logic.next::<S>([above, even, odd, below]);
        }
    }
}
