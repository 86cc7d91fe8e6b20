//! One pass of a [`super::field::Field`]: eight generations of each tile that is awake, in vector registers.
//!
//! A tile is stored as the 64 × 64 square that is stepped, a word a row, with zeros where its halo goes. The rows are
//! in bands of eight, and a vector holds the same row of neighbouring bands. The rows above and below are then in the
//! same lane of other vectors, and a generation needs almost no shuffle:
//!
//! ```text
//! band       0 (north's)  1   2  …   6   7 (south's)        bit   0 … 7    8 … 55    56 … 63
//! words 0…7      0        8  16  …  48   56                       west's   its own   east's
//! words 8…15     1        9  17  …  49   57
//! ```

// Indices, not iterators: these loops must unroll so that the arrays become registers.
#![expect(clippy::needless_range_loop)]

use fearless_simd::prelude::*;

use crate::vector::Kernel;
use crate::vector::gates::{Lanes, load, store, uniform};
use crate::vector::logic::{Logic, Row};

/// The generations in a pass, and so the width of the halo and the height of a band. Sixteen would halve the passes,
/// but keep a quarter of the square and not over half, and wake more neighbours.
pub(super) const PASS: usize = 8;
/// The side of a tile.
pub(super) const SIDE: usize = 64 - 2 * PASS;
/// The rows or columns of a tile that the neighbour before it, and the one after it, take for their halo.
pub(super) const NEAR: [u64; 2] = [(1 << PASS) - 1, ((1 << PASS) - 1) << (SIDE - PASS)];

/// A tile's own cells in a row of each band.
const OWN: [u64; 8] = {
    let own = ((1 << SIDE) - 1) << PASS;
    [0, own, own, own, own, own, own, 0]
};

/// The cells of a tile.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bits([u64; 64]);

impl Bits {
    pub const EMPTY: Self = Self([0; 64]);

    fn word(y: usize) -> usize {
        (y % 8 * 8 + y / 8 + 1) % 64
    }

    /// The cells of the tile's row `y`, x = 0 in bit 0.
    pub fn row(&self, y: usize) -> u64 {
        self.0[Self::word(y)] >> PASS
    }

    pub fn flip(&mut self, x: usize, y: usize) {
        self.0[Self::word(y)] ^= 1 << (x + PASS);
    }
}

/// A tile to step. The masks that come back have a bit for each of its rows, y = 0 in bit 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub tile: u32,
    /// The rows that hold a cell afterwards.
    pub live: u64,
    /// The rows that changed; then a row of each band that changed near the west edge, and near the east edge.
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

/// A square in registers: for each row of a band, the `P` vectors that hold it for all eight bands.
type Square<S, const P: usize> = [[Lanes<S>; P]; 8];

impl Kernel for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        for visit in self.visits {
            let mut sources = [&Bits::EMPTY; 9];
            for side in 0..9 {
                sources[side] = &self.bits[self.front[self.around[visit.tile as usize][side] as usize] as usize];
            }
            let mut square = gather::<S, G32>(simd, &sources);
            let mut envelope = self.envelope.get_mut(visit.tile as usize);
            for generation in 0.. {
                if let Some(envelope) = &mut envelope {
                    record(simd, &square, envelope);
                }
                if generation == PASS {
                    break;
                }
                step::<S, L, G32>(&mut square, logic);
            }
            let front = self.front[visit.tile as usize] as usize;
            let Ok([old, new]) = self.bits.get_disjoint_mut([front, front ^ 1]) else { continue };
            scatter(simd, &square, old, new, visit);
        }
    }
}

/// Vector `part` of the eight `words` that hold `row`.
#[inline(always)]
fn fetch<S: Simd>(simd: S, words: &[u64], row: usize, part: usize) -> Lanes<S> {
    load(simd, bytemuck::cast_slice(words), 16 * row + part * Lanes::<S>::LEN)
}

#[inline(always)]
fn put<S: Simd>(lanes: Lanes<S>, words: &mut [u64], row: usize, part: usize) {
    store::<S>(lanes, bytemuck::cast_slice_mut(words), 16 * row + part * Lanes::<S>::LEN);
}

#[inline(always)]
fn words<S: Simd>(lanes: Lanes<S>) -> S::u64s {
    lanes.bitcast()
}

/// A vector of the middle one of three tiles side by side, with its halo from the other two.
#[inline(always)]
fn widened<S: Simd>(simd: S, tiles: &[&Bits], row: usize, part: usize) -> Lanes<S> {
    let west = words::<S>(fetch(simd, &tiles[0].0, row, part)) >> SIDE as u32;
    let east = words::<S>(fetch(simd, &tiles[2].0, row, part)) << SIDE as u32;
    fetch(simd, &tiles[1].0, row, part) | (west | east).bitcast::<Lanes<S>>()
}

#[inline(always)]
fn gather<S: Simd, const P: usize>(simd: S, sources: &[&Bits; 9]) -> Square<S, P> {
    let none = uniform(simd, false);
    let mut square = [[none; P]; 8];
    for row in 0..8 {
        for part in 0..P {
            square[row][part] = widened(simd, &sources[3..6], row, part);
        }
        // North's last two bands become the first two here, and south's first two the last. One of each is empty.
        let north = widened(simd, &sources[..3], row, P - 1);
        square[row][0] |= match Lanes::<S>::LEN {
            16 => north.slide::<12>(none),
            8 => north.slide::<4>(none),
            _ => north,
        };
        square[row][P - 1] |= none.slide::<4>(widened(simd, &sources[6..], row, 0));
    }
    square
}

#[inline(always)]
fn prepared<S: Simd, L: Logic>(cells: Lanes<S>) -> Row<S> {
    L::row::<S>((words::<S>(cells) << 1).bitcast(), cells, (words::<S>(cells) >> 1).bitcast())
}

/// One generation. The cells at the square's edge go wrong, by one more each time, which the halo absorbs.
#[inline(always)]
fn step<S: Simd, L: Logic, const P: usize>(square: &mut Square<S, P>, logic: &L) {
    let mut before = square[7][P - 1];
    for part in 0..P {
        let over = match Lanes::<S>::LEN {
            16 => before.slide::<14>(square[7][part]),
            8 => before.slide::<6>(square[7][part]),
            _ => before.slide::<2>(square[7][part]),
        };
        let under = square[0][part].slide::<2>(square[0][(part + 1) % P]);
        before = square[7][part];
        let (mut above, mut own) = (prepared::<S, L>(over), prepared::<S, L>(square[0][part]));
        for pair in 0..4 {
            let second = prepared::<S, L>(square[2 * pair + 1][part]);
            let below = prepared::<S, L>(if pair == 3 { under } else { square[2 * pair + 2][part] });
            [square[2 * pair][part], square[2 * pair + 1][part]] = logic.next::<S>([above, own, second, below]);
            (above, own) = (second, below);
        }
    }
}

/// A bit for each band that has a cell in vector `part`.
#[inline(always)]
fn bands<S: Simd>(cells: S::u64s, part: usize) -> u64 {
    cells.simd_ne(0).to_bitmask() << (part * Lanes::<S>::LEN / 2)
}

/// From a bit for each word of a square to a bit for each row of its tile: an 8 × 8 transposition, in three swaps.
#[inline(always)]
fn by_row(mut mask: u64) -> u64 {
    for (distance, moved) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)] {
        let swapped = (mask ^ mask >> distance) & moved;
        mask ^= swapped | swapped << distance;
    }
    mask >> PASS
}

#[inline(always)]
fn scatter<S: Simd, const P: usize>(simd: S, square: &Square<S, P>, old: &Bits, new: &mut Bits, visit: &mut Visit) {
    let (mut live, mut changed, mut west, mut east) = (0, 0, 0, 0);
    for part in 0..P {
        let mut ever = words::<S>(uniform(simd, false));
        for row in 0..8 {
            let cells = square[row][part] & fetch(simd, &OWN, 0, part);
            let change = words::<S>(cells ^ fetch(simd, &old.0, row, part));
            put::<S>(cells, &mut new.0, row, part);
            live |= bands::<S>(words::<S>(cells), part) << (8 * row);
            changed |= bands::<S>(change, part) << (8 * row);
            ever |= change;
        }
        west |= bands::<S>(ever & (NEAR[0] << PASS), part);
        east |= bands::<S>(ever & (NEAR[1] << PASS), part);
    }
    (visit.live, visit.changed) = (by_row(live), [by_row(changed), by_row(west), by_row(east)]);
}

#[inline(always)]
fn record<S: Simd, const P: usize>(simd: S, square: &Square<S, P>, envelope: &mut Bits) {
    for row in 0..8 {
        for part in 0..P {
            let cells = square[row][part] & fetch(simd, &OWN, 0, part) | fetch(simd, &envelope.0, row, part);
            put::<S>(cells, &mut envelope.0, row, part);
        }
    }
}
