//! Rules as bit-sliced logic that is ready at once, with no [JIT kernel](super::jit) to compile.
//!
//! Conway's rule is written out. The others are polynomials over GF(2), evaluated by Horner's scheme: each term is
//! one [`flip`], and the rule only chooses which ready-made vector is each coefficient.

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;

use super::gates::{A, B, C, Lanes, add, flip, fused, tally, uniform};
use super::lookup::ShuffleLookup;

/// Three values computed once for a row of cells, and used for the next state of that row and of the rows above and
/// below: the two bits of each sum of three adjacent cells and the cells, or the west, centre and east cells.
pub type RowContribution<S> = [Lanes<S>; 3];

/// One value for each of two adjacent rows.
pub(crate) type Pair<S> = [Lanes<S>; 2];

/// A rule, split so that the work on a row is shared by the three rows that need it.
pub trait Logic {
    /// Whether the rule is so slow to compute that reading a tile's halo (the cells around it) from memory each
    /// generation is cheaper than stepping the halo too.
    const IS_COSTLY: bool = false;

    /// Computes the values of one row that `next` needs, from its cells (`centre`) and their side neighbours. By
    /// default they are the low and high bits of `west + centre + east`, and `centre` itself.
    #[inline(always)]
    fn row<S: Simd>(west: Lanes<S>, centre: Lanes<S>, east: Lanes<S>) -> RowContribution<S> {
        let [ones, twos] = add::<S>(west, centre, east);
        [ones, twos, centre]
    }

    /// The next state of the middle two of four consecutive rows, each given as the values that `row` computed.
    fn next<S: Simd>(&self, rows: [RowContribution<S>; 4]) -> Pair<S>;
}

/// Conway's rule, B3/S23, in nine three-input gates, including the two that sum three cells along a row.
#[derive(Clone)]
pub struct Conway;

impl Conway {
    /// The next state of the row `own` under Conway's rule. Each row is given as the low bit and the high bit of its
    /// sums of three adjacent cells, and then the cells themselves.
    ///
    /// The nine cells must sum to 3, or to 4 with the centre live. So the numbers of low and high bits that are set in
    /// the three rows must be (3, 0), (1, 1), (2, 1) or (0, 2).
    #[inline(always)]
    fn one<S: Simd>(above: RowContribution<S>, own: RowContribution<S>, below: RowContribution<S>) -> Lanes<S> {
        // Two adjacent rows are stepped together, each as the other's `below`. With `own` and `below` first, the two
        // calls share the gates on those rows.
        let [odd, mixed] = tally::<S>(own[0], below[0], above[0]);
        let [twos_odd, twos_mixed] = tally::<S>(own[1], below[1], above[1]);
        let near = fused::<S, { (A & !B) ^ C }>([odd, mixed, twos_mixed], (odd & !mixed) ^ twos_mixed);
        let three_or_four = fused::<S, { A & !(B ^ C) }>([near, mixed, twos_odd], near & !(mixed ^ twos_odd));
        fused::<S, { A & (B | C) }>([three_or_four, odd, own[2]], three_or_four & (odd | own[2]))
    }
}

impl Logic for Conway {
    #[inline(always)]
    fn next<S: Simd>(&self, [a, b, c, d]: [RowContribution<S>; 4]) -> Pair<S> {
        [Self::one::<S>(a, b, c), Self::one::<S>(d, c, b)]
    }
}

/// A coefficient of a rule's polynomial, as an index into `R` precomputed pairs of vectors. It is stored as 16 times
/// the index, which a load instruction can scale to a byte offset for free.
#[derive(Clone, Copy)]
struct CoefficientIndex<const R: usize>(u32);

impl<const R: usize> CoefficientIndex<R> {
    /// Turns a function's truth table, `values`, into the coefficients of its polynomial over GF(2), by the Möbius
    /// transform to algebraic normal form. Each value and coefficient is an index into `R` precomputed vectors.
    fn polynomial<const N: usize>(mut values: [u8; N]) -> [Self; N] {
        for bit in (0..N.next_power_of_two().ilog2()).map(|shift| 1 << shift) {
            for index in (0..N).filter(|index| index & bit != 0) {
                values[index] ^= values[index ^ bit];
            }
        }
        values.map(|index| Self(u32::from(index) % R as u32 * 16))
    }

    /// The value of this coefficient: the entry of the precomputed array `ready` that it is an index of.
    #[inline(always)]
    fn pick<S: Simd>(&self, ready: &[Pair<S>; R]) -> Pair<S> {
        // SAFETY: only `polynomial` makes these indices, each 16 times a number below `R`, and a `Pair`'s size is a
        // multiple of 16. A checked index, or a read that the compiler may gather into a vector, makes a table rule
        // half as fast.
        unsafe { *ready.as_ptr().byte_add(std::ptr::read_volatile(&self.0) as usize * (size_of::<Pair<S>>() / 16)) }
    }
}

/// Computes `base ^ (when & change)` for each of two rows.
#[inline(always)]
fn flip_pair<S: Simd>(base: Pair<S>, when: Pair<S>, change: Pair<S>) -> Pair<S> {
    [flip::<S>(base[0], when[0], change[0]), flip::<S>(base[1], when[1], change[1])]
}

/// Evaluates `c0 ^ (x & c1)`, where c0 and c1 are the entries of `ready` that the first two `terms` index.
#[inline(always)]
fn linear<S: Simd, const R: usize>(ready: &[Pair<S>; R], terms: &[CoefficientIndex<R>], x: Pair<S>) -> Pair<S> {
    flip_pair::<S>(terms[0].pick::<S>(ready), x, terms[1].pick::<S>(ready))
}

/// Evaluates a polynomial over GF(2) in `x`, `y` and `z`, for two rows at once. The first eight `terms` index its
/// coefficients in `ready`, in the order 1, x, y, xy, z, xz, yz, xyz.
#[inline(always)]
fn cubic<S: Simd, const R: usize>(
    ready: &[Pair<S>; R],
    terms: &[CoefficientIndex<R>],
    [x, y, z]: [Pair<S>; 3],
) -> Pair<S> {
    let low = flip_pair::<S>(linear::<S, R>(ready, terms, x), y, linear::<S, R>(ready, &terms[2..], x));
    let high = flip_pair::<S>(linear::<S, R>(ready, &terms[4..], x), y, linear::<S, R>(ready, &terms[6..], x));
    flip_pair::<S>(low, z, high)
}

/// A rule that only counts live neighbours, as a polynomial over GF(2) in the four bits of the nine cells' sum. Its
/// coefficients are functions of the centre cell.
#[derive(Clone)]
pub(crate) struct Totalistic {
    terms: [CoefficientIndex<4>; 10],
}

impl Totalistic {
    /// Finds the rule's polynomial. Bit n of `birth` says whether a dead cell with n live neighbours is born, and bit n
    /// of `survival` whether a live one survives.
    pub(crate) fn new(birth: u16, survival: u16) -> Self {
        Self {
            terms: CoefficientIndex::polynomial(std::array::from_fn(|sum| {
                (birth >> sum & 1 | (survival << 1 >> sum & 1) << 1) as u8
            })),
        }
    }

    /// The four bits of the sum of each 3 × 3 neighbourhood, the lowest first. `a`, `b` and `c` are its three rows,
    /// each starting with the low and the high bit of the sum of its three cells.
    #[inline(always)]
    fn sum<S: Simd>(a: RowContribution<S>, b: RowContribution<S>, c: RowContribution<S>) -> [Lanes<S>; 4] {
        let [ones, carry] = add::<S>(a[0], b[0], c[0]);
        let [pairs, more] = add::<S>(a[1], b[1], c[1]);
        [ones, pairs ^ carry, flip::<S>(more, pairs, carry), more & pairs & carry]
    }
}

impl Logic for Totalistic {
    /// The next state of the middle rows `b` and `c` of four, by evaluating the rule's polynomial in the bits of each
    /// neighbourhood's sum.
    #[inline(always)]
    fn next<S: Simd>(&self, [a, b, c, d]: [RowContribution<S>; 4]) -> Pair<S> {
        // `self.terms` are the polynomial's coefficients over GF(2), as indices into `ready`. Item 2 of a row is its
        // cells, and `flip_pair(x, y, z)` is `x ^ (y & z)`.
        let simd = a[0].token();
        // The rule is a polynomial in the bits of the neighbourhood's sum. Each coefficient is one of these four
        // functions of the centre cell: never, if dead, if live, and always.
        let ready = [[uniform(simd, false); 2], [!b[2], !c[2]], [b[2], c[2]], [uniform(simd, true); 2]];
        let upper = Self::sum::<S>(b, c, a);
        let lower = Self::sum::<S>(b, c, d);
        let ones = [upper[0], lower[0]];
        let below_eight = cubic::<S, 4>(&ready, &self.terms, [ones, [upper[1], lower[1]], [upper[2], lower[2]]]);
        flip_pair::<S>(below_eight, [upper[3], lower[3]], linear::<S, 4>(&ready, &self.terms[8..], ones))
    }
}

/// Any two-state 3 × 3 rule, as a polynomial over GF(2) in seven of the nine cells. Its coefficients are functions of
/// the other two, the south and south-east cells.
#[derive(Clone)]
pub struct TableLogic {
    terms: Box<[CoefficientIndex<16>; 128]>,
    /// Bit n is set if any of the eight coefficients from `terms[8 * n]` on is not zero, so that those must be
    /// evaluated. A rule that ignores some neighbours has few such bits.
    needed: u16,
    lookup: ShuffleLookup,
    /// Whether a cell is born with no live neighbours (B0).
    from_nothing: bool,
}

impl TableLogic {
    /// Prepares any two-state `rule`, both as a polynomial over GF(2) in the cells and as a table for byte shuffles.
    pub fn new(rule: &TwoStateRule) -> Self {
        // Bit n of `needed` says that the nth eight coefficients are not all zero, and `from_nothing` that a cell is
        // born with no live neighbours.
        let values = std::array::from_fn(|high| (0..4).map(|low| u8::from(rule.next(high * 4 + low)) << low).sum());
        let terms = Box::new(CoefficientIndex::polynomial(values));
        let needed =
            (0..).zip(terms.chunks(8)).map(|(at, eight)| u16::from(eight.iter().any(|term| term.0 != 0)) << at).sum();
        Self { terms, needed, lookup: ShuffleLookup::new(rule), from_nothing: rule.next(0) }
    }

    /// All 16 Boolean functions of the south cell `s` and the south-east cell `e`. A function's index is its truth
    /// table: bit 2s + e of the index is its value for those two cells.
    #[inline(always)]
    #[rustfmt::skip]
    fn functions<S: Simd>(s: Lanes<S>, e: Lanes<S>) -> [Lanes<S>; 16] {
let none = uniform(s.token(), false);
let all = uniform(s.token(), true);
        [
            none,  !(s | e), !s & e, !s,     s & !e, !e,     s ^ e, !(s & e),
            s & e, !(s ^ e), e,      !s | e, s,      s | !e, s | e, all,
        ]
    }

    /// Evaluates a polynomial over GF(2) in four variables, the three in `low` and then `high`. The 16 terms from
    /// `self.terms[first]` on index its coefficients in `ready`. It skips the upper eight terms, or all 16, if they are
    /// zero.
    #[inline(always)]
    fn quartic<S: Simd>(&self, first: usize, ready: &[Pair<S>; 16], low: [Pair<S>; 3], high: Pair<S>) -> Pair<S> {
        // `self.needed` has a bit for each eight terms of the rule's polynomial, which is set if any of those is not
        // zero.
        let terms = &self.terms[first..first + 16];
        match self.needed >> (first / 8) & 3 {
            0 => ready[0],
            1 => cubic::<S, 16>(ready, terms, low),
            _ => flip_pair::<S>(cubic::<S, 16>(ready, terms, low), high, cubic::<S, 16>(ready, &terms[8..], low)),
        }
    }
}

impl Logic for TableLogic {
    const IS_COSTLY: bool = true;

    #[inline(always)]
    fn row<S: Simd>(west: Lanes<S>, centre: Lanes<S>, east: Lanes<S>) -> RowContribution<S> {
        [west, centre, east]
    }

    /// The next state of the middle rows `b` and `c` of four, each given as its west, centre and east cells. It looks
    /// the cells up by byte shuffles where that is possible and faster, and otherwise evaluates the rule's polynomial.
    #[inline(always)]
    fn next<S: Simd>(&self, [a, b, c, d]: [RowContribution<S>; 4]) -> Pair<S> {
        // If all four rows are empty, every result is `self.from_nothing`: whether a cell is born with no live
        // neighbours. `self.needed` has a bit for each group of eight coefficients that are not all zero.
        let simd = a[0].token();
        if (a[0] | a[1] | a[2] | b[0] | b[1] | b[2] | c[0] | c[1] | c[2] | d[0] | d[1] | d[2]).simd_eq(0).all_true() {
            return [uniform(simd, self.from_nothing); 2];
        }
        // Without AVX-512's 16 lanes, a polynomial with few terms is evaluated in preference to a lookup.
        let is_short = Lanes::<S>::LEN < 16 && self.needed.count_ones() <= 4;
        if !is_short && let Some(next) = self.lookup.next::<S>([a, b, c, d]) {
            return next;
        }
        let upper = Self::functions::<S>(c[1], c[2]);
        let lower = Self::functions::<S>(d[1], d[2]);
        let mut ready = [[a[0]; 2]; 16];
        for (index, pair) in ready.iter_mut().enumerate() {
            *pair = [upper[index], lower[index]];
        }
        let low = [[c[0], d[0]], [b[2], c[2]], [b[1], c[1]]];
        let west = [b[0], c[0]];
        // The rule is a polynomial in the north and north-west cells. These are its coefficients, of 1, north,
        // north-west, and north times north-west. Each coefficient is a polynomial in the other seven cells.
        let mut by_top = [[a[0]; 2]; 4];
        for (index, value) in by_top.iter_mut().enumerate() {
            let without = self.quartic::<S>(32 * index, &ready, low, west);
            let with = self.quartic::<S>(32 * index + 16, &ready, low, west);
            *value = flip_pair::<S>(without, [a[2], b[2]], with);
        }
        let north = [a[1], b[1]];
        flip_pair::<S>(
            flip_pair::<S>(by_top[0], north, by_top[1]),
            [a[0], b[0]],
            flip_pair::<S>(by_top[2], north, by_top[3]),
        )
    }
}
