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

/// A small torus of cells in vectors: `W` columns of 32 cells across, and `G` groups of rows down. A group is two
/// vectors, one with its even rows and one with its odd rows, a row a lane.
#[derive(Clone, Copy)]
pub struct Ring<S: Simd, const W: usize, const G: usize>(pub [[[Lanes<S>; 2]; G]; W]);

impl<S: Simd, const W: usize, const G: usize> Ring<S, W, G> {
    /// The rows of cells in a group, which is a pair of vectors with one row in each lane.
    pub const GROUP: usize = 2 * Lanes::<S>::LEN;

    /// A torus whose cells are all live if `live`, and otherwise all dead.
    #[inline(always)]
    pub fn filled(simd: S, live: bool) -> Self {
        Self([[[uniform(simd, live); 2]; G]; W])
    }

    /// Writes one group of rows in a `column` of 32 cells. `first` holds the upper half of the rows and `second` the
    /// lower half, in order. They are stored as one vector of even rows and one of odd rows.
    #[inline(always)]
    pub fn set(&mut self, column: usize, group: usize, first: Lanes<S>, second: Lanes<S>) {
        self.0[column][group] = [first.unzip_low(second), first.unzip_high(second)];
    }

    /// Reads one group of rows in a `column` of 32 cells. The group is stored as even and odd rows, and is returned in
    /// order: a vector with the upper half of the rows, and a vector with the lower half.
    #[inline(always)]
    pub fn get(&self, column: usize, group: usize) -> [Lanes<S>; 2] {
        let [even, odd] = self.0[column][group];
        [even.zip_low(odd), even.zip_high(odd)]
    }

    /// Copies `rows`, of 32 cells each, into a `column`, starting at group number `first`. A group is two vectors of
    /// rows, and rows that do not fill a whole group are ignored.
    #[inline(always)]
    pub fn load(&mut self, simd: S, column: usize, first: usize, rows: &[u32]) {
        for group in 0..rows.len() / Self::GROUP {
            let at = group * Self::GROUP;
            self.set(column, first + group, load(simd, rows, at), load(simd, rows, at + Self::GROUP / 2));
        }
    }

    /// Copies the top rows of a `column` of 32 cells into `rows`, in order, in whole groups of two vectors.
    #[inline(always)]
    pub fn store(&self, column: usize, rows: &mut [u32]) {
        for group in 0..rows.len() / Self::GROUP {
            let [first, second] = self.get(column, group);
            store::<S>(first, rows, group * Self::GROUP);
            store::<S>(second, rows, group * Self::GROUP + Self::GROUP / 2);
        }
    }

    /// Inverts every cell if the background is `live`. That converts bits that mean "differs from the background" to
    /// bits that mean "is live", or back.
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

    /// Makes each cell whose bit is clear in the mask `keep` live if `live`, and otherwise dead.
    #[inline(always)]
    pub fn confine(&mut self, keep: &Self, live: bool) {
        // The indices are the column of 32 cells (`x`), the group of rows (`g`), and the group's even or odd rows
        // (`half`).
        let colour = uniform(keep.0[0][0][0].token(), live);
        for x in 0..W {
            for g in 0..G {
                for half in 0..2 {
                    self.0[x][g][half] = colour ^ (keep.0[x][g][half] & (self.0[x][g][half] ^ colour));
                }
            }
        }
    }

    /// Returns the next generation of the whole torus, under the rule `logic`.
    #[inline(always)]
    pub fn step<L: Logic>(&self, logic: &L) -> Self {
        self.step_part(logic, W, G)
    }

    /// Steps the whole torus in place by `generations`, under the rule `logic`.
    #[inline(always)]
    pub fn advance<L: Logic>(&mut self, logic: &L, generations: u32) {
        for _ in 0..generations {
            *self = self.step(logic);
        }
    }

    /// Returns a copy of the torus in which only the top left part has been stepped one generation: the first `columns`
    /// of 32 cells, and in each the first `groups` of rows (pairs of vectors).
    #[inline(always)]
    pub fn step_part<L: Logic>(&self, logic: &L, columns: usize, groups: usize) -> Self {
        let mut next = *self;
        // The up to three columns are stepped by separate calls, because the compiler finds a loop too long to unroll.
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

    /// Computes the rule's per-row values, such as the sum of each cell and its side neighbours, for one vector of rows
    /// in column `x`: the even rows of `group` if `half` is 0, and its odd rows if `half` is 1.
    #[inline(always)]
    fn rows<L: Logic>(&self, x: usize, group: usize, half: usize) -> RowContribution<S> {
        let west = self.0[(x + W - 1) % W][group][half];
        let cells = self.0[x][group][half];
        let east = self.0[(x + 1) % W][group][half];
        L::row::<S>(cells << 1 | west >> 31, cells, cells >> 1 | east << 31)
    }

    /// Writes to `next` the next generation of the first `groups` (pairs of vectors of rows) in column `x`. It walks
    /// down the column, so that only the neighbouring rows need registers, of which AVX2 has few.
    ///
    /// The column wraps round from bottom to top.
    #[inline(always)]
    fn step_column<L: Logic>(&self, logic: &L, x: usize, groups: usize, next: &mut Self) {
        // A group is one vector of even rows and one of odd rows, a row a lane. `self.rows` gives three values for each
        // row, such as its sums of adjacent cells, from which `logic` computes the next states.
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
