//! A torus of cells, interleaved so that each of a cell's neighbours lies at the same bit and lane of another vector.
//!
//! In the plain layout, neighbours are adjacent bits and adjacent lanes. Without AVX-512, the shifts and shuffles that
//! fetch them are a third of a [`Ring`](super::ring::Ring)'s work. Interleaving costs as much as one or two
//! generations, and saves most of those shifts and shuffles in every generation that follows. It is a transposition of
//! the data layout, known for stencil codes as dimension lifting.
//!
//! - **Down**, each lane has a band of consecutive rows, one a vector. Only the bands' ends need a shuffle.
//! - **Across**, in a row of W words, cell `x` goes to word `x mod W`, which is rotated right by its number. As W is
//!   odd, that sorting moves no bit within its word, so masks do it. Only the first and last word then need a rotation,
//!   by W, to meet.
//!
//! With four lanes and three vectors, the rows are held like this:
//!
//! ```text
//!            plain          interleaved
//! vector 0   0  1  2  3     0  3  6  9
//! vector 1   4  5  6  7     1  4  7 10
//! vector 2   8  9 10 11     2  5  8 11
//! ```
//!
//! While the cells are interleaved, each [`Column`] also holds the row above and the row below its bands, and whatever
//! writes the column must bring those two up to date.
//!
//! The loops use indices, not iterators: they must unroll so that the arrays become registers.

#![expect(clippy::needless_range_loop)]

use fearless_simd::prelude::*;

use super::column::{Column, Way};
use super::gates::{A, B, C, Lanes, fused, prefetch_early, previous, uniform};
use super::jit::JitKernel;
use super::logic::{Logic, RowContribution};

impl<S: Simd, const G: usize, const N: usize> Column<S, G, N> {
    /// Recomputes the extra vectors above and below the column. Each lane holds a band of consecutive rows, so the row
    /// below one lane's band is the first row of the next lane, and the last lane wraps round to the first.
    #[inline(always)]
    fn update_halo(&mut self) {
        let first = self.rows()[0];
        let last = self.rows()[Self::HEIGHT - 1];
        self.above = previous::<S>(last, last);
        self.below = first.slide::<1>(first);
    }

    /// Overwrites the column of cells `self` with the column `from`, with each 32-bit word rotated right by `by` bits.
    /// That includes `above` and `below`, the extra vectors that hold the neighbouring rows.
    #[inline(always)]
    fn rotate_right(&mut self, from: &Self, by: u32) {
        self.above = rotate_right::<S>(from.above, by);
        self.below = rotate_right::<S>(from.below, by);
        for row in 0..Self::HEIGHT {
            self.rows_mut()[row] = rotate_right::<S>(from.rows()[row], by);
        }
    }

    /// Overwrites the column of cells `self` with the next generation of the middle one of three `columns` (west,
    /// middle and east). Then it refreshes the halo: the two extra vectors that hold the neighbouring rows above and
    /// below.
    ///
    /// It runs the machine code `jit_kernel` if there is any. Otherwise it computes two rows at a time with the rule's
    /// bitwise `logic`, and panics if `L::IS_COSTLY`, which is set for a rule that needs a table of all neighbourhoods.
    #[inline(always)]
    fn step_from<L: Logic>(&mut self, columns: [&Self; 3], logic: &L, jit_kernel: Option<&JitKernel>) {
        let columns = [columns[0].whole(), columns[1].whole(), columns[2].whole()];
        if let Some(jit_kernel) = jit_kernel {
            jit_kernel.step::<S>(columns, self.rows_mut());
        } else if !L::IS_COSTLY {
            let mut above = row::<S, L>(columns, 0);
            let mut even = row::<S, L>(columns, 1);
            for (at, pair) in self.pairs.as_flattened_mut().iter_mut().enumerate() {
                let odd = row::<S, L>(columns, 2 * at + 2);
                let below = row::<S, L>(columns, 2 * at + 3);
                *pair = logic.next::<S>([above, even, odd, below]);
                above = odd;
                even = below;
            }
        } else {
            unreachable!("a costly rule is interleaved only for its JIT kernel");
        }
        self.update_halo();
    }
}

/// The rule's per-row values, such as the sum of three adjacent cells, for vector `at` of three adjacent columns.
#[inline(always)]
fn row<S: Simd, L: Logic>([west, own, east]: [&[Lanes<S>]; 3], at: usize) -> RowContribution<S> {
    L::row::<S>(west[at], own[at], east[at])
}

#[inline(always)]
fn rotate_right<S: Simd>(lanes: Lanes<S>, by: u32) -> Lanes<S> {
    if by.is_multiple_of(32) { lanes } else { lanes >> by | lanes << (32 - by) }
}

/// A mask of the bit positions n, from 0 to 31, for which `n / unit % 3` equals `rest`.
const fn bits_with_remainder(unit: u32, rest: u32) -> u32 {
    let mut bits = 0;
    let mut bit = 0;
    while bit < 32 {
        bits |= ((bit / unit % 3 == rest) as u32) << bit;
        bit += 1;
    }
    bits
}

/// Moves bits between `words`, keeping each bit's position n within its word. Bit n moves `n / UNIT % 3 * UNIT` words
/// forwards, or backwards, wrapping round at the ends of the array.
#[inline(always)]
fn rotate_between_words<S: Simd, const W: usize, const UNIT: u32>(words: [Lanes<S>; W], way: Way) -> [Lanes<S>; W] {
    const CHOOSE: i32 = A & B | !A & C;
    let simd = words[0].token();
    let [none, one, two] =
        const { [bits_with_remainder(UNIT, 0), bits_with_remainder(UNIT, 1), bits_with_remainder(UNIT, 2)] };
    let none = Lanes::<S>::splat(simd, none);
    let one = Lanes::<S>::splat(simd, one);
    let two = Lanes::<S>::splat(simd, two);
    let mut moved = words;
    let step = if way == Way::Back { UNIT as usize } else { W - UNIT as usize % W };
    for at in 0..W {
        let own = words[at];
        let near = words[(at + step) % W];
        let far = words[(at + 2 * step) % W];
        let others = fused::<S, CHOOSE>([one, near, far], near & one | far & two);
        moved[at] = fused::<S, CHOOSE>([none, own, others], own & none | others);
    }
    moved
}

/// The bytes that [`Interleaver::advance`] prefetches from each address: four cache lines of 64 bytes.
pub const FETCHED: usize = 256;

/// The edges of a bounded board, or `None` if there are none: a mask of the cells inside the board, and a number whose
/// bit g says whether the cells outside are live in generation g.
pub(crate) type Walls<'a, W> = Option<(&'a W, u32)>;

/// A torus of `W` columns of 32 cells, where `W` is 3 or 9. It is filled with consecutive rows, interleaved (reordered
/// so that neighbours lie at the same bit and lane of other vectors), stepped, and put back in order.
///
/// Its methods are not inlined, so each must enable the vector instructions again.
#[derive(Clone, Copy)]
pub struct Interleaver<S: Simd, const W: usize, const G: usize, const N: usize>(pub [Column<S, G, N>; W]);

impl<S: Simd, const W: usize, const G: usize, const N: usize> Interleaver<S, W, G, N> {
    /// A torus with no live cell, for the caller to fill with consecutive rows.
    #[inline(always)]
    pub fn blank(simd: S) -> Self {
        const { assert!(W == 3 || W == 9) };
        Self([Column::blank(simd); W])
    }

    /// Reorders the cells from consecutive rows to the interleaved order that [`Self::advance`] needs, in which each
    /// neighbour of a cell lies at the same bit and lane of another vector.
    #[inline(never)]
    pub fn interleave(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                for row in 0..Column::<S, G, N>::HEIGHT {
                    let mut words = [uniform(simd, false); W];
                    for x in 0..W {
                        words[32 * x % W] = self.0[x].rows()[row];
                    }
                    // Send cell x of each row to word x mod W.
                    words = rotate_between_words::<S, W, 1>(words, Way::Forwards);
                    words = if W > 3 { rotate_between_words::<S, W, 3>(words, Way::Forwards) } else { words };
                    for x in 0..W {
                        self.0[x].rows_mut()[row] = rotate_right::<S>(words[x], x as u32);
                    }
                }
                let mut spare = Column::blank(simd);
                for column in &mut self.0 {
                    column.perfect_shuffle(&mut spare, Way::Forwards);
                    column.update_halo();
                }
            },
        );
    }

    /// Reorders the cells from the interleaved order used for stepping back to consecutive rows. The last column is not
    /// restored, and must not be read.
    #[inline(never)]
    pub fn deinterleave(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                for row in 0..Column::<S, G, N>::HEIGHT {
                    let mut words = [uniform(simd, false); W];
                    for x in 0..W {
                        words[x] = rotate_right::<S>(self.0[x].rows()[row], 32 - x as u32);
                    }
                    words = if W > 3 { rotate_between_words::<S, W, 3>(words, Way::Back) } else { words };
                    words = rotate_between_words::<S, W, 1>(words, Way::Back);
                    for x in 0..W - 1 {
                        self.0[x].rows_mut()[row] = words[32 * x % W];
                    }
                }
                let mut spare = Column::blank(simd);
                for column in &mut self.0[..W - 1] {
                    column.perfect_shuffle(&mut spare, Way::Back);
                }
            },
        );
    }

    /// Steps the interleaved cells by `generations`, with the machine code `jit_kernel` if there is any, and otherwise
    /// with `logic`. On a bounded board, `walls` has a mask of the cells inside, and a bit for each generation to which
    /// the cells outside are reset.
    ///
    /// Between columns it prefetches [`FETCHED`] bytes from each address in `soon`, which the caller will read next.
    /// Prefetching them all at once would stall the CPU.
    #[inline(never)]
    pub fn advance<L: Logic>(
        &mut self,
        logic: &L,
        jit_kernel: Option<&JitKernel>,
        generations: u32,
        walls: Walls<'_, Self>,
        soon: &[usize],
    ) {
        // `self.0` is a torus of `W` columns of 32 cells, in the order that `interleave` leaves: each neighbour of a
        // cell lies at the same bit and lane of another vector.
        let simd = self.0[0].above.token();
        simd.vectorize(
            #[inline(always)]
            || {
                let mut spare = Self::blank(simd);
                let mut west = Column::blank(simd);
                let mut east = Column::blank(simd);
                let mut now = self;
                let mut next = &mut spare;
                let mut soon = soon.iter();
                for generation in 0..generations {
                    if let Some((inside, colours)) = walls {
                        now.confine(inside, uniform(simd, colours >> generation & 1 == 1));
                    }
                    // Build the neighbours of the first and last columns of words. Cells are interleaved across the W
                    // columns, so the last column, rotated by W bits, lies west of the first, and the first lies east
                    // of the last.
                    west.rotate_right(&now.0[W - 1], 32 - W as u32);
                    east.rotate_right(&now.0[0], W as u32);
                    for x in 0..W {
                        if let Some(&address) = soon.next() {
                            (0..FETCHED).step_by(64).for_each(|offset| prefetch_early(address + offset));
                        }
                        let sides = [now.0.get(x.wrapping_sub(1)).unwrap_or(&west), now.0.get(x + 1).unwrap_or(&east)];
                        next.0[x].step_from([sides[0], &now.0[x], sides[1]], logic, jit_kernel);
                    }
                    std::mem::swap(&mut now, &mut next);
                }
                // After an odd number of swaps the result is in `spare`, and `next` refers to `self`.
                if generations % 2 == 1 {
                    *next = *now;
                }
            },
        );
    }

    /// Sets each cell whose bit is clear in the mask `keep` to `colour`, which is all ones for live or all zeros for
    /// dead. It then refreshes each column's halo: the extra vectors that hold the neighbouring rows above and below.
    #[inline(always)]
    fn confine(&mut self, keep: &Self, colour: Lanes<S>) {
        for (column, keep) in self.0.iter_mut().zip(&keep.0) {
            for (cells, &keep) in column.rows_mut().iter_mut().zip(keep.rows()) {
                *cells = colour ^ (keep & (*cells ^ colour));
            }
            column.update_halo();
        }
    }
}
