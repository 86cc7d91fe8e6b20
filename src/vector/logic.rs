//! Rules as bit-sliced logic that needs no compiler at run time.
//!
//! Conway's rule is written out. The others are polynomials over GF(2), evaluated by Horner's scheme: each term is
//! one [`flip`], and the rule only chooses which ready-made vector is each coefficient.

use fearless_simd::prelude::*;

use super::gates::{A, B, C, Lanes, add, flip, fused, tally, uniform};
use crate::model::Rule;

/// What a row contributes to its own next state and to those of the rows above and below.
pub type Row<S> = [Lanes<S>; 3];

/// A rule, split so that the work on a row is shared by the three rows that need it.
pub trait Logic {
    /// By default, the two bits of the sum across, and the cells.
    #[inline(always)]
    fn row<S: Simd>(west: Lanes<S>, centre: Lanes<S>, east: Lanes<S>) -> Row<S> {
        let [ones, twos] = add::<S>(west, centre, east);
        [ones, twos, centre]
    }

    fn next<S: Simd>(&self, above: Row<S>, own: Row<S>, below: Row<S>) -> Lanes<S>;
}

/// B3/S23 in nine three-input gates, the row's two included.
#[derive(Clone)]
pub struct Conway;

impl Logic for Conway {
    /// The nine cells must sum to 3, or to 4 with the centre live: (ones, twos) is (3, 0), (1, 1), (2, 1) or (0, 2).
    #[inline(always)]
    fn next<S: Simd>(&self, above: Row<S>, own: Row<S>, below: Row<S>) -> Lanes<S> {
        let [odd, mixed] = tally::<S>(above[0], own[0], below[0]);
        let [twos_odd, twos_mixed] = tally::<S>(above[1], own[1], below[1]);
        let near = fused::<S, { (A & !B) ^ C }>([odd, mixed, twos_mixed], (odd & !mixed) ^ twos_mixed);
        let three_or_four = fused::<S, { A & !(B ^ C) }>([near, mixed, twos_odd], near & !(mixed ^ twos_odd));
        fused::<S, { A & (B | C) }>([three_or_four, odd, own[2]], three_or_four & (odd | own[2]))
    }
}

/// Turns the values of a function into the coefficients of its polynomial, in place.
fn to_polynomial(values: &mut [u8]) {
    let mut bit = 1;
    while bit < values.len() {
        (0..values.len()).filter(|index| index & bit != 0).for_each(|index| values[index] ^= values[index ^ bit]);
        bit *= 2;
    }
}

/// A polynomial of three variables, the lowest first, whose coefficients `terms` picks from `ready`.
#[inline(always)]
fn cubic<S: Simd, const N: usize>(ready: &[Lanes<S>; N], terms: &[u8], [x, y, z]: Row<S>) -> Lanes<S> {
    let low = flip::<S>(linear::<S, N>(ready, terms, x), y, linear::<S, N>(ready, &terms[2..], x));
    let high = flip::<S>(linear::<S, N>(ready, &terms[4..], x), y, linear::<S, N>(ready, &terms[6..], x));
    flip::<S>(low, z, high)
}

#[inline(always)]
fn linear<S: Simd, const N: usize>(ready: &[Lanes<S>; N], terms: &[u8], x: Lanes<S>) -> Lanes<S> {
    flip::<S>(ready[usize::from(terms[0]) % N], x, ready[usize::from(terms[1]) % N])
}

/// A polynomial in the four bits of the nine cells' sum, whose coefficients are functions of the centre.
#[derive(Clone)]
pub struct Totalistic {
    /// Bit 0 is the value for a dead centre, and bit 1 for a live one.
    terms: [u8; 10],
}

impl Totalistic {
    pub fn new(birth: u16, survival: u16) -> Self {
        let mut terms = std::array::from_fn(|sum| (birth >> sum & 1 | (survival << 1 >> sum & 1) << 1) as u8);
        to_polynomial(&mut terms);
        Self { terms }
    }
}

impl Logic for Totalistic {
    #[inline(always)]
    fn next<S: Simd>(&self, above: Row<S>, own: Row<S>, below: Row<S>) -> Lanes<S> {
        let [ones, carry] = add::<S>(above[0], own[0], below[0]);
        let [twos, fours] = add::<S>(above[1], own[1], below[1]);
        let (sum, eights) = ([ones, twos ^ carry, flip::<S>(fours, twos, carry)], fours & twos & carry);
        let ready = [uniform(ones.token(), false), !own[2], own[2], uniform(ones.token(), true)];
        flip::<S>(cubic::<S, 4>(&ready, &self.terms, sum), eights, linear::<S, 4>(&ready, &self.terms[8..], ones))
    }
}

/// A polynomial in seven of the nine cells, whose coefficients are functions of the south and south-east ones.
#[derive(Clone)]
pub struct Table {
    /// Truth tables, indexed by 2 × south + south-east.
    terms: [u8; 128],
    from_nothing: bool,
}

impl Table {
    pub fn new(rule: &Rule) -> Self {
        let mut terms = std::array::from_fn(|high| (0..4).map(|low| u8::from(rule.next(high * 4 + low)) << low).sum());
        to_polynomial(&mut terms);
        Self { terms, from_nothing: rule.next(0) }
    }
}

impl Logic for Table {
    #[inline(always)]
    fn row<S: Simd>(west: Lanes<S>, centre: Lanes<S>, east: Lanes<S>) -> Row<S> {
        [west, centre, east]
    }

    #[inline(always)]
    fn next<S: Simd>(&self, above: Row<S>, own: Row<S>, below: Row<S>) -> Lanes<S> {
        let simd = own[0].token();
        let any = above[0] | above[1] | above[2] | own[0] | own[1] | own[2] | below[0] | below[1] | below[2];
        if any.simd_eq(0).all_true() {
            return uniform(simd, self.from_nothing);
        }
        let (s, e) = (below[1], below[2]);
        let (none, all) = (uniform(simd, false), uniform(simd, true));
        #[rustfmt::skip]
        let ready = [
            none,  !(s | e), !s & e, !s,     s & !e, !e,     s ^ e, !(s & e),
            s & e, !(s ^ e), e,      !s | e, s,      s | !e, s | e, all,
        ];
        let mut by_top = [none; 8];
        for (value, terms) in by_top.iter_mut().zip(self.terms.as_chunks::<16>().0) {
            let low = [below[0], own[2], own[1]];
            *value = flip::<S>(cubic::<S, 16>(&ready, terms, low), own[0], cubic::<S, 16>(&ready, &terms[8..], low));
        }
        cubic::<S, 8>(&by_top, &[0, 1, 2, 3, 4, 5, 6, 7], [above[2], above[1], above[0]])
    }
}
