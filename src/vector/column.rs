//! A column of cells in which each lane holds a band of consecutive rows, so that the rows above and below a vector
//! are simply the vectors before and after it.

use fearless_simd::prelude::*;

use super::gates::{Lanes, uniform};

/// The direction in which cells are reordered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// From reading order into the order for stepping.
    Forwards,
    Back,
}

/// A column of cells in `N` × `G` pairs of vectors. One more vector at each end holds the neighbouring rows
/// above and below.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Column<S: Simd, const G: usize, const N: usize> {
    pub(super) above: Lanes<S>,
    pub(super) pairs: [[[Lanes<S>; 2]; G]; N],
    pub(super) below: Lanes<S>,
}

impl<S: Simd, const G: usize, const N: usize> Column<S, G, N> {
    /// The number of vectors in a column. Once the column is interleaved, each lane holds this many consecutive rows.
    pub const HEIGHT: usize = 2 * G * N;

    #[inline(always)]
    pub(super) fn blank(simd: S) -> Self {
        let none = uniform(simd, false);
        Self { above: none, pairs: [[[none; 2]; G]; N], below: none }
    }

    /// The column's vectors from the top, without the two extra vectors that hold the neighbours above and below.
    #[inline(always)]
    pub fn rows(&self) -> &[Lanes<S>] {
        self.pairs.as_flattened().as_flattened()
    }

    /// The column's vectors from the top, to be written. The two extra vectors that hold the neighbours above and below
    /// are left out, and are not brought up to date.
    #[inline(always)]
    pub fn rows_mut(&mut self) -> &mut [Lanes<S>] {
        self.pairs.as_flattened_mut().as_flattened_mut()
    }

    /// All the column's vectors from the top, including the extra one at each end for the neighbours above and below.
    #[inline(always)]
    pub(super) fn whole(&self) -> &[Lanes<S>] {
        // SAFETY: the struct's fields are laid out in order, and are all of one type, so there is no padding.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), Self::HEIGHT + 2) }
    }

    /// As [`Self::whole`], to be written.
    #[inline(always)]
    pub(super) fn whole_mut(&mut self) -> &mut [Lanes<S>] {
        // SAFETY: as for `whole`.
        unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(self).cast(), Self::HEIGHT + 2) }
    }

    /// Transposes the column between consecutive words in each vector and consecutive words in each lane.
    /// `spare` is scratch space. Each turn of the outer loop is a perfect shuffle, which doubles a row's index
    /// modulo the index of the last row.
    #[inline(always)]
    pub(super) fn perfect_shuffle(&mut self, spare: &mut Self, way: Way) {
        let mut from = self.rows_mut();
        let mut to = spare.rows_mut();
        let half = G * N;
        for _ in 0..Lanes::<S>::LEN.ilog2() {
            for at in 0..half {
                if way == Way::Back {
                    let even = from[2 * at];
                    let odd = from[2 * at + 1];
                    to[at] = even.unzip_low(odd);
                    to[half + at] = even.unzip_high(odd);
                } else {
                    let upper = from[at];
                    let lower = from[half + at];
                    to[2 * at] = upper.zip_low(lower);
                    to[2 * at + 1] = upper.zip_high(lower);
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
        // After an odd number of shuffles the result is in `spare`, so copy it back.
        if Lanes::<S>::LEN.ilog2() % 2 == 1 {
            to.copy_from_slice(from);
        }
    }
}
