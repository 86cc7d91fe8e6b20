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

use fearless_simd::prelude::*;

use super::gates::{Lanes, load, previous, store, uniform};
use super::logic::{Logic, RowContribution};

/// `W` columns of 32 cells by `G` groups of rows.
#[derive(Clone, Copy)]
pub struct Ring<S: Simd, const W: usize, const G: usize>(pub [[[Lanes<S>; 2]; G]; W]);

impl<S: Simd, const W: usize, const G: usize> Ring<S, W, G> {
    /// The rows in a group.
    pub const GROUP: usize = 2 * Lanes::<S>::LEN;

    /// One whose cells are all live, or all dead.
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

    /// Steps by `generations`.
    #[inline(always)]
    pub fn advance<L: Logic>(&mut self, logic: &L, generations: u32) {
        for _ in 0..generations {
            *self = self.step(logic);
        }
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

    /// What a column's rows of one group give to the rule.
    #[inline(always)]
    fn rows<L: Logic>(&self, x: usize, group: usize, half: usize) -> RowContribution<S> {
        let west = self.0[(x + W - 1) % W][group][half];
        let cells = self.0[x][group][half];
        let east = self.0[(x + 1) % W][group][half];
        L::row::<S>(cells << 1 | west >> 31, cells, cells >> 1 | east << 31)
    }

    /// Walks down a column with only the rows in reach in registers, of which AVX2 has few.
    #[inline(always)]
    fn step_column<L: Logic>(&self, logic: &L, x: usize, groups: usize, next: &mut Self) {
        let first = self.rows::<L>(x, 0, 0);
        let last = self.rows::<L>(x, G - 1, 1);
        let mut above = last;
        let mut even = first;
        for g in 0..groups {
            let (odd, following) =
                if g + 1 < G { (self.rows::<L>(x, g, 1), self.rows::<L>(x, g + 1, 0)) } else { (last, first) };
            let mut below = following;
            for part in 0..3 {
                above[part] = previous::<S>(above[part], odd[part]);
                below[part] = even[part].slide::<1>(below[part]);
            }
            next.0[x][g] = logic.next::<S>([above, even, odd, below]);
            above = odd;
            even = following;
        }
    }
}
