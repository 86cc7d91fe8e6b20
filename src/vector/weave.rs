//! A torus of 96 × 96 cells, woven so that most of a cell's neighbours lie at its own place in another vector.
//!
//! Without AVX-512, the shifts and shuffles that fetch neighbours are a third of a [`Ring`](super::ring::Ring)'s work.
//! Weaving costs about one generation, and saves most of them in all that follow.
//!
//! - **Down**, each lane has a band of consecutive rows, one a vector. Only the bands' ends need a shuffle.
//! - **Across**, cell `x` goes to word `x mod 3`, which is rotated right by its number. As 3 and 32 have no common
//!   factor, that sorting moves no bit within its word, so masks do it. Only the first and last word then need a
//!   rotation, by 3, to meet.

use fearless_simd::prelude::*;

use super::gates::{Lanes, previous, uniform};
use super::logic::{Logic, Row};

/// The bits whose number leaves 0, 1 and 2 when divided by 3.
const THIRDS: [u32; 3] = [0x4924_9249, 0x9249_2492, 0x2492_4924];

/// The vectors of one column of words, in `G` pairs.
pub type Column<S, const G: usize> = [[Lanes<S>; 2]; G];

#[derive(Clone, Copy)]
pub struct Weave<S: Simd, const G: usize>([Column<S, G>; 3]);

/// Word `k` of three whose cells are sorted by their column modulo 3. Sorting twice restores them.
#[inline(always)]
fn sorted<S: Simd>([a, b, c]: [Lanes<S>; 3], k: usize) -> Lanes<S> {
    a & THIRDS[k] | b & THIRDS[(k + 1) % 3] | c & THIRDS[(k + 2) % 3]
}

#[inline(always)]
fn rotate_right<S: Simd>(lanes: Lanes<S>, by: u32) -> Lanes<S> {
    lanes >> by | lanes << (32 - by)
}

/// From consecutive rows to a band a lane. Each riffle doubles a row's place, modulo the last.
#[inline(always)]
fn into_bands<S: Simd, const G: usize>(mut column: Column<S, G>) -> Column<S, G> {
    for _ in 0..Lanes::<S>::LEN.ilog2() {
        let before = column;
        let (upper, lower) = before.as_flattened().split_at(G);
        for g in 0..G {
            column[g] = [upper[g].zip_low(lower[g]), upper[g].zip_high(lower[g])];
        }
    }
    column
}

#[inline(always)]
fn out_of_bands<S: Simd, const G: usize>(mut column: Column<S, G>) -> Column<S, G> {
    for _ in 0..Lanes::<S>::LEN.ilog2() {
        let before = column;
        let (upper, lower) = column.as_flattened_mut().split_at_mut(G);
        for (g, [even, odd]) in before.into_iter().enumerate() {
            (upper[g], lower[g]) = (even.unzip_low(odd), even.unzip_high(odd));
        }
    }
    column
}

impl<S: Simd, const G: usize> Weave<S, G> {
    /// Weaves three columns of consecutive rows.
    #[inline(always)]
    pub fn new(plain: &[Column<S, G>; 3]) -> Self {
        let mut woven = [into_bands::<S, G>(plain[0]), into_bands::<S, G>(plain[1]), into_bands::<S, G>(plain[2])];
        let [first, middle, last] = &mut woven;
        for row in 0..2 * G {
            let (g, half) = (row / 2, row % 2);
            let words = [first[g][half], middle[g][half], last[g][half]];
            first[g][half] = sorted::<S>(words, 0);
            middle[g][half] = rotate_right::<S>(sorted::<S>(words, 1), 1);
            last[g][half] = rotate_right::<S>(sorted::<S>(words, 2), 2);
        }
        Self(woven)
    }

    /// The first two columns, in consecutive rows, after `generations`.
    #[inline(always)]
    pub fn after<L: Logic>(&mut self, logic: &L, generations: u32) -> [Column<S, G>; 2] {
        let none = [[uniform(self.0[0][0][0].token(), false); 2]; G];
        let mut spare = Self([none; 3]);
        let (mut now, mut next) = (self, &mut spare);
        for _ in 0..generations {
            // Spelled out, because the compiler finds a loop over columns too long to unroll.
            now.step_column(logic, 0, next);
            now.step_column(logic, 1, next);
            now.step_column(logic, 2, next);
            std::mem::swap(&mut now, &mut next);
        }
        let (mut left, mut right) = (none, none);
        for row in 0..2 * G {
            let (g, half) = (row / 2, row % 2);
            let (middle, last) = (rotate_right::<S>(now.0[1][g][half], 31), rotate_right::<S>(now.0[2][g][half], 30));
            let words = [now.0[0][g][half], middle, last];
            (left[g][half], right[g][half]) = (sorted::<S>(words, 0), sorted::<S>(words, 1));
        }
        [out_of_bands::<S, G>(left), out_of_bands::<S, G>(right)]
    }

    /// What one vector of a column gives to the rule.
    #[inline(always)]
    fn row<L: Logic>(&self, x: usize, g: usize, half: usize) -> Row<S> {
        let [first, middle, last] = [self.0[0][g][half], self.0[1][g][half], self.0[2][g][half]];
        match x {
            0 => L::row::<S>(rotate_right::<S>(last, 29), first, middle),
            1 => L::row::<S>(first, middle, last),
            _ => L::row::<S>(middle, last, rotate_right::<S>(first, 3)),
        }
    }

    #[inline(always)]
    fn step_column<L: Logic>(&self, logic: &L, x: usize, next: &mut Self) {
        let (first, last) = (self.row::<L>(x, 0, 0), self.row::<L>(x, G - 1, 1));
        let (mut above, mut even, mut beyond) = (last, first, first);
        for part in 0..3 {
            above[part] = previous::<S>(last[part], last[part]);
            beyond[part] = first[part].slide::<1>(first[part]);
        }
        for g in 0..G - 1 {
            let (odd, below) = (self.row::<L>(x, g, 1), self.row::<L>(x, g + 1, 0));
            next.0[x][g] = logic.next::<S>([above, even, odd, below]);
            (above, even) = (odd, below);
        }
        next.0[x][G - 1] = logic.next::<S>([above, even, last, beyond]);
    }
}
