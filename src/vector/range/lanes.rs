//! Totals in the lanes of vectors, of any width: adding up their terms, and comparing them with a rule's intervals.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{i8x64, u8x64, u16x32, u32x16};
use glidefield_circuit::StencilTerm;
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};

/// How many 64-byte vectors of neighbourhood totals are computed together.
pub(super) const GROUP: usize = 4;

/// An unsigned integer type that holds one cell's sum in a lane of a 64-byte vector.
pub(crate) trait Lane: fearless_simd::SimdIntElement + Pod + PrimInt + WrappingAdd + Default {
    type Vector<S: Simd>: SimdInt<S, Element = Self, ByteVector = u8x64<S>>;

    /// Truncates `value` to this integer type.
    fn of(value: u32) -> Self;

    /// Widens 64 `bytes` to this integer type. They fill the first one, two or four vectors of the result, and any
    /// other vectors are to be ignored.
    fn widened<S: Simd>(bytes: u8x64<S>) -> [Self::Vector<S>; GROUP];

    /// Packs four comparison `masks` into a bit for each lane, in the first four, two or one words of the result. The
    /// masks are narrowed to bytes first: the bits of wider lanes are gathered by an instruction that some CPUs only
    /// emulate.
    fn bits<S: Simd>(masks: Masks<S, Self>) -> [u64; GROUP];
}

type Masks<S, L> = [<<L as Lane>::Vector<S> as SimdBase<S>>::Mask; GROUP];

macro_rules! lanes {
    ($($lane:ty, $vector:ident, |$bytes:ident| $widened:expr, |$masks:pat_param| $bits:expr;)*) => {$(
        impl Lane for $lane {
            type Vector<S: Simd> = $vector<S>;

            #[inline(always)]
            fn of(value: u32) -> Self {
                value.as_()
            }

            #[inline(always)]
            fn widened<S: Simd>($bytes: u8x64<S>) -> [Self::Vector<S>; GROUP] {
                $widened
            }

            #[inline(always)]
            fn bits<S: Simd>($masks: Masks<S, Self>) -> [u64; GROUP] {
                $bits
            }
        }
    )*};
}

lanes! {
    u8, u8x64,
    |bytes| [bytes; GROUP],
    |[a, b, c, d]| [a.to_bitmask(), b.to_bitmask(), c.to_bitmask(), d.to_bitmask()];

    u16, u16x32,
    |bytes| { let (a, b) = bytes.widen(); [a, b, a, b] },
    |[a, b, c, d]| [a.narrow(b).to_bitmask(), c.narrow(d).to_bitmask(), 0, 0];

    u32, u32x16,
    |bytes| { let (low, high) = bytes.widen(); let ((a, b), (c, d)) = (low.widen(), high.widen()); [a, b, c, d] },
    |[a, b, c, d]| [a.narrow(b).narrow(c.narrow(d)).to_bitmask(), 0, 0, 0];
}

/// The sort key of one term of a weighted sum: 0 if its factor is 1, so that it is added; 1 if its factor is -1, so
/// that it is subtracted; and 2 if it needs a multiplication.
pub(super) fn term_kind(term: &StencilTerm) -> usize {
    [1, -1].iter().position(|&factor| factor == term.factor).unwrap_or(2)
}

/// Where the kinds of term end in a sorted list. The terms after both need a multiplication.
#[derive(Clone, Copy)]
pub(super) struct FactorEnds {
    /// The end of those with factor 1.
    pub(super) added: usize,
    /// The end of those with factor -1.
    pub(super) taken: usize,
}

/// The neighbourhood totals of four vectors of consecutive cells: `bias`, plus each term's factor times the running
/// sums that start at its index in `sums`, which `places` gives.
#[inline(always)]
pub(super) fn total<S: Simd, L: Lane>(
    simd: S,
    bias: u32,
    sums: &[L],
    places: &[usize],
    terms: &[StencilTerm],
    FactorEnds { added, taken }: FactorEnds,
) -> [L::Vector<S>; GROUP] {
    let lanes = 64 / size_of::<L>();
    let mut totals = [L::Vector::<S>::splat(simd, L::of(bias)); GROUP];
    macro_rules! each {
        ($place:expr, |$total:ident, $sum:ident| $change:expr) => {{
            let group = &sums[$place..][..GROUP * lanes];
            for (at, $total) in totals.iter_mut().enumerate() {
                let $sum = L::Vector::<S>::from_slice(simd, &group[at * lanes..][..lanes]);
                $change;
            }
        }};
    }
    for &place in &places[..added] {
        each!(place, |total, sum| *total += sum);
    }
    for &place in &places[added..taken] {
        each!(place, |total, sum| *total -= sum);
    }
    for (&place, term) in places[taken..].iter().zip(&terms[taken..]) {
        each!(place, |total, sum| *total += sum * L::of(term.factor as u32));
    }
    totals
}

/// A bit for each lane of `totals`, set if its value is in one of the `intervals`. An interval `[first, more]` runs
/// from `first` to `first + more`, inclusive.
#[inline(always)]
pub(super) fn in_intervals<S: Simd, L: Lane>(
    simd: S,
    totals: &[L::Vector<S>; GROUP],
    intervals: &[[u32; 2]],
) -> [u64; GROUP] {
    let mut masks: Masks<S, L> = [SimdMask::splat(simd, false); GROUP];
    for &[first, more] in intervals {
        let first = L::Vector::<S>::splat(simd, L::of(first));
        let more = L::Vector::<S>::splat(simd, L::of(more));
        for (mask, &total) in masks.iter_mut().zip(totals) {
            *mask |= (total - first).simd_le(more);
        }
    }
    L::bits(masks)
}

/// Adds 128 signed bytes, `changes`, to the 128 `totals` in place, and also returns the new totals as vectors.
#[inline(always)]
pub(super) fn add_changes<S: Simd>(simd: S, totals: &mut [u16], changes: [u8x64<S>; 2]) -> [u16x32<S>; GROUP] {
    let (a, b) = changes[0].bitcast::<i8x64<S>>().widen();
    let (c, d) = changes[1].bitcast::<i8x64<S>>().widen();
    let mut sums: [u16x32<S>; GROUP] = [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()];
    for (sum, totals) in sums.iter_mut().zip(totals.chunks_exact_mut(32)) {
        *sum += u16x32::from_slice(simd, totals);
        sum.store_slice(totals);
    }
    sums
}
