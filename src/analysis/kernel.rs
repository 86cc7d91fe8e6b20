//! One pass of a [`super::field::Field`]: eight generations of each tile that is awake, in vector registers.
//!
//! A tile is stored as the 64 × 64 square that is stepped, with zeros where its halo goes, so that the halo is filled
//! by OR from aligned loads:
//!
//! ```text
//!              left half                right half
//! bit     0 … 7   8 …………… 31      0 …………… 23   24 … 31
//!         west    x = 0 … 23      x = 24 … 47   east
//! rows    0 … 7 north,    8 … 55 the tile's own,    56 … 63 south
//! ```

use fearless_simd::prelude::*;

use crate::vector::Kernel;
use crate::vector::gates::{Lanes, load, occupied, store, uniform};
use crate::vector::logic::Logic;
use crate::vector::ring::Ring;

/// The generations in a pass, and so the width of the halo. Sixteen would halve the passes, but keep a quarter of the
/// square and not over half, and wake more neighbours.
pub(super) const PASS: usize = 8;
/// The side of a tile.
pub(super) const SIDE: usize = 64 - 2 * PASS;

/// A tile's own cells in each half.
const OWN: [u32; 2] = [u32::MAX << PASS, u32::MAX >> PASS];
/// Those that the west and the east neighbour take for their halo.
const EDGE: [u32; 2] = [0xff << PASS, 0xff << (32 - 2 * PASS)];
/// All ones in a tile's own rows.
const OWN_ROWS: [u32; 64] = {
    let (mut rows, mut row) = ([0; 64], PASS);
    while row < PASS + SIDE {
        rows[row] = u32::MAX;
        row += 1;
    }
    rows
};

/// The left and the right half of a tile, row by row.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bits(pub [[u32; 64]; 2]);

impl Bits {
    pub const EMPTY: Self = Self([[0; 64]; 2]);

    /// The cells of the tile's row `y`, x = 0 in bit 0.
    pub fn row(&self, y: usize) -> u64 {
        (u64::from(self.0[0][y + PASS]) | u64::from(self.0[1][y + PASS]) << 32) >> PASS
    }

    pub fn flip(&mut self, x: usize, y: usize) {
        self.0[(x + PASS) / 32][y + PASS] ^= 1 << ((x + PASS) % 32);
    }
}

/// A tile to step. The masks that come back have a bit for each of its rows, y = 0 in bit 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub tile: u32,
    /// The rows that hold a cell afterwards.
    pub live: u64,
    /// The rows that changed: anywhere, within a halo of the west edge, and within one of the east edge.
    pub changed: [u64; 3],
}

/// The work of one pass.
pub(super) struct Pass<'a> {
    pub visits: &'a mut [Visit],
    /// The 3 × 3 tiles around each tile, in reading order.
    pub around: &'a [[u32; 9]],
    /// Where each tile's cells are in `bits`. The new ones go to the same place with its lowest bit flipped.
    pub front: &'a [u32],
    pub bits: &'a mut [Bits],
    /// If it is not empty: for each tile, the cells that have been live in any generation.
    pub envelope: &'a mut [Bits],
}

impl Kernel for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        for visit in self.visits {
            let mut sources = [0; 9];
            for (source, &tile) in sources.iter_mut().zip(&self.around[visit.tile as usize]) {
                *source = self.front[tile as usize] as usize;
            }
            let mut ring = gather::<S, G64>(simd, self.bits, &sources);
            match self.envelope.get_mut(visit.tile as usize) {
                Some(envelope) => {
                    for _ in 0..PASS {
                        record(simd, &ring, envelope);
                        ring = ring.step(logic);
                    }
                    record(simd, &ring, envelope);
                }
                None => {
                    for _ in 0..PASS {
                        ring = ring.step(logic);
                    }
                }
            }
            let Ok([old, new]) = self.bits.get_disjoint_mut([sources[4], sources[4] ^ 1]) else { continue };
            scatter(simd, &ring, old, new, visit);
        }
    }
}

/// The rows from `row` of one half of a column of three tiles, as the middle one sees them.
#[inline(always)]
fn stacked<S: Simd>(simd: S, [north, middle, south]: [&[u32; 64]; 3], row: usize) -> Lanes<S> {
    let own = load(simd, middle, row);
    if row < PASS {
        own | load(simd, north, row + SIDE)
    } else if row + Lanes::<S>::LEN > PASS + SIDE {
        own | load(simd, south, row - SIDE)
    } else {
        own
    }
}

#[inline(always)]
fn gather<S: Simd, const G: usize>(simd: S, bits: &[Bits], sources: &[usize; 9]) -> Ring<S, 2, G> {
    let column = |x: usize, half: usize| {
        [&bits[sources[x]].0[half], &bits[sources[x + 3]].0[half], &bits[sources[x + 6]].0[half]]
    };
    let (west, left, right, east) = (column(0, 1), column(1, 0), column(1, 1), column(2, 0));
    let mut ring = Ring::filled(simd, false);
    for group in 0..G {
        let mut halves = [[uniform(simd, false); 2]; 2];
        for (part, pair) in halves.iter_mut().enumerate() {
            let row = (2 * group + part) * Lanes::<S>::LEN;
            *pair = [
                stacked(simd, left, row) | stacked(simd, west, row) >> 16,
                stacked(simd, right, row) | stacked(simd, east, row) << 16,
            ];
        }
        ring.set(0, group, halves[0][0], halves[1][0]);
        ring.set(1, group, halves[0][1], halves[1][1]);
    }
    ring
}

/// The tile's own cells in one vector of rows.
#[inline(always)]
fn own<S: Simd, const G: usize>(simd: S, ring: &Ring<S, 2, G>, half: usize, vector: usize) -> Lanes<S> {
    ring.get(half, vector / 2)[vector % 2] & load(simd, &OWN_ROWS, vector * Lanes::<S>::LEN) & OWN[half]
}

#[inline(always)]
fn scatter<S: Simd, const G: usize>(simd: S, ring: &Ring<S, 2, G>, old: &Bits, new: &mut Bits, visit: &mut Visit) {
    let (mut live, mut changed) = (0, [0; 3]);
    for vector in 0..2 * G {
        let row = vector * Lanes::<S>::LEN;
        let (left, right) = (own(simd, ring, 0, vector), own(simd, ring, 1, vector));
        let (west, east) = (left ^ load(simd, &old.0[0], row), right ^ load(simd, &old.0[1], row));
        store::<S>(left, &mut new.0[0], row);
        store::<S>(right, &mut new.0[1], row);
        live |= occupied::<S>(left | right) << row;
        changed[0] |= occupied::<S>(west | east) << row;
        changed[1] |= occupied::<S>(west & EDGE[0]) << row;
        changed[2] |= occupied::<S>(east & EDGE[1]) << row;
    }
    (visit.live, visit.changed) = (live >> PASS, [changed[0] >> PASS, changed[1] >> PASS, changed[2] >> PASS]);
}

#[inline(always)]
fn record<S: Simd, const G: usize>(simd: S, ring: &Ring<S, 2, G>, envelope: &mut Bits) {
    for half in 0..2 {
        for vector in 0..2 * G {
            let row = vector * Lanes::<S>::LEN;
            store::<S>(own(simd, ring, half, vector) | load(simd, &envelope.0[half], row), &mut envelope.0[half], row);
        }
    }
}
