//! A shortcut for stepping a window whose cells stay within 64 × 64 of its 96 × 96, which is under half the work. Most
//! windows of a small pattern are so, and those along the outside of a large one.
//!
//! This is one row of such a window. Rows are stored in words of 32 cells, and the block's row starts anywhere in one.
//!
//! ```text
//! |     west      |    own left   |   own right   |     east      |   the words of three tiles
//!         |<-EDGE->                               <-EDGE->|           the window
//!         |<-inset.x->|   block left  |  block right  |               the block
//! ```

use fearless_simd::prelude::*;
use glidefield_vector::block::{BlockStepper, Quarter};
use glidefield_vector::gates::{Lanes, load, store};

use super::kernel::{EDGE, Nine, RING};
use super::tile::{SIDE, Tile};

/// Where a block lies in a window: the columns to its left and the rows above it, each from 0 to 32.
#[derive(Clone, Copy)]
pub(super) struct Inset {
    x: usize,
    y: usize,
}

impl Inset {
    /// A place for a block that holds all of the window that its cells can reach in these `generations`, if there is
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

/// The 32 cells from column `x`, which is below 32, of rows whose halves are `left` and `right`.
#[inline(always)]
fn from_column<S: Simd>(left: Lanes<S>, right: Lanes<S>, x: u32) -> Lanes<S> {
    left >> x | right << 1 << (31 - x)
}

/// Steps the middle tile of `nine` by stepping only the block at `inset`, and writes the new tile to `next`. Empty
/// space must stay empty.
#[inline(always)]
pub(super) fn step_compact<S: Simd>(
    simd: S,
    stepper: &BlockStepper<'_>,
    inset: Inset,
    nine: &Nine<'_>,
    next: &mut Tile,
) {
    // The block's left and right halves, for all the rows of the window.
    let mut halves = [[0; RING]; 2];
    let block_from_west = 32 - EDGE + inset.x;
    for row in (0..RING).step_by(Lanes::<S>::LEN) {
        let [west, own, east] = nine[(row + SIDE - EDGE) / SIDE];
        let y = (row + SIDE - EDGE) % SIDE;
        let words = &[&west.0[1], &own.0[0], &own.0[1], &east.0[0]][block_from_west / 32..];
        for half in 0..2 {
            let left = load(simd, words[half], y);
            let right = load(simd, words[half + 1], y);
            store::<S>(from_column::<S>(left, right, block_from_west as u32 % 32), &mut halves[half], row);
        }
    }
    let quarter = |at: usize| -> &Quarter { &halves[at % 2][inset.y..].as_chunks().0[at / 2] };
    let stepped = stepper.step([0, 1, 2, 3].map(quarter));

    // The stepped block with a blank word on each side, for all the rows of the window. The tile is cut from it.
    let mut padded = [[0; RING]; 4];
    for (at, quarter) in stepped.iter().enumerate() {
        padded[1 + at % 2][inset.y + at / 2 * 32..][..32].copy_from_slice(quarter);
    }
    let tile_from_padding = 32 + EDGE - inset.x;
    for row in (0..SIDE).step_by(Lanes::<S>::LEN) {
        for half in 0..2 {
            let left = load(simd, &padded[tile_from_padding / 32 + half], EDGE + row);
            let right = load(simd, &padded[tile_from_padding / 32 + half + 1], EDGE + row);
            store::<S>(from_column::<S>(left, right, tile_from_padding as u32 % 32), &mut next.0[half], row);
        }
    }
}
