//! A shortcut for stepping a window whose cells stay within 64 × 64 of its 96 × 96, which is under half the work. Most
//! windows of a small pattern are so, and those along the outside of a large one.

use fearless_simd::prelude::*;
use glidefield_vector::gates::{Lanes, load, store};
use glidefield_vector::square::{Quarter, SquareStepper};

use super::kernel::{EDGE, Nine, RING};
use super::tile::{SIDE, Tile};

/// Where a square lies in a window: the columns to its left and the rows above it, each from 0 to 32.
#[derive(Clone, Copy)]
pub(super) struct Inset {
    x: usize,
    y: usize,
}

impl Inset {
    /// A place for a square that holds all of the window that its cells can reach in these `generations`, if there is
    /// one. `across` and `down` are bit masks of the window's occupied columns and rows.
    #[inline(always)]
    pub(super) fn around([across, down]: [u128; 2], generations: u32) -> Option<Self> {
        let along = |occupied: u128| {
            let first = (occupied.trailing_zeros().saturating_sub(generations) as usize).min(RING - SIDE);
            let last = ((occupied.checked_ilog2()? + generations) as usize).min(RING - 1);
            if last < first + SIDE { Some(first) } else { None }
        };
        Some(Self { x: along(across)?, y: along(down)? })
    }
}

/// The 32 cells from column `x`, which is below 32, of rows whose halves are `west` and `east`.
#[inline(always)]
fn from_column<S: Simd>(west: Lanes<S>, east: Lanes<S>, x: u32) -> Lanes<S> {
    west >> x | east << 1 << (31 - x)
}

/// Steps the middle tile of `nine` by stepping only the square at `inset`, and writes the new tile to `next`. Empty
/// space must stay empty.
#[inline(always)]
pub(super) fn step_compact<S: Simd>(
    simd: S,
    stepper: &SquareStepper<'_>,
    inset: Inset,
    nine: &Nine<'_>,
    next: &mut Tile,
) {
    // The square's left and right halves, for all the rows of the window. The square starts this many cells into the
    // four words of a row that overlap the window.
    let start = EDGE + inset.x;
    let mut halves = [[0; RING]; 2];
    for row in (0..RING).step_by(Lanes::<S>::LEN) {
        let [west, own, east] = nine[(row + SIDE - EDGE) / SIDE];
        let y = (row + SIDE - EDGE) % SIDE;
        let words = &[&west.0[1], &own.0[0], &own.0[1], &east.0[0]][start / 32..];
        for half in 0..2 {
            let cells = from_column::<S>(load(simd, words[half], y), load(simd, words[half + 1], y), start as u32 % 32);
            store::<S>(cells, &mut halves[half], row);
        }
    }
    let quarter = |at: usize| -> &Quarter { &halves[at % 2][inset.y..].as_chunks().0[at / 2] };
    let stepped = stepper.step([0, 1, 2, 3].map(quarter));

    // Four words of each row of the window, with the stepped square in the middle two.
    let mut words = [[0; RING]; 4];
    for (at, quarter) in stepped.iter().enumerate() {
        words[1 + at % 2][inset.y + at / 2 * 32..][..32].copy_from_slice(quarter);
    }
    let start = 32 + EDGE - inset.x;
    for row in (0..SIDE).step_by(Lanes::<S>::LEN) {
        for half in 0..2 {
            let west = load(simd, &words[start / 32 + half], EDGE + row);
            let east = load(simd, &words[start / 32 + half + 1], EDGE + row);
            store::<S>(from_column::<S>(west, east, start as u32 % 32), &mut next.0[half], row);
        }
    }
}
