//! A shortcut for stepping a window that holds only a few cells close together, such as a lone glider.

use fearless_simd::prelude::*;
use glidefield_vector::gates::{Lanes, load, occupied, store, uniform};
use glidefield_vector::logic::Logic;
use glidefield_vector::ring::Ring;

use super::kernel::{EDGE, Nine, RING};
use super::memo::{Memo, MemoEntry, MemoSquare};
use super::tile::{SIDE, Tile};
use super::tile_set::TileBuffer;
use crate::tiled::{Pass, Slot};

/// Two bit masks, of the columns and of the rows that may hold a cell, over a tile and its 16-cell border. Bit 0 is the
/// border's first column or row. `slots` has the storage indices of the eight neighbours, and then of the tile.
#[inline(always)]
pub(super) fn outline(from: &TileBuffer, slots: &[Slot; 9]) -> [u128; 2] {
    const PLACES: [(usize, usize); 9] = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (0, 2), (1, 2), (2, 2), (1, 1)];
    const SEEN: [u64; 3] = [0xffff << 48, u64::MAX, 0xffff];
    let mut columns = [0; 3];
    let mut rows = [0; 3];
    for (&slot, (x, y)) in slots.iter().zip(PLACES) {
        let occupancy = from.summaries[slot as usize].cells;
        let across = occupancy.columns & SEEN[x];
        let down = occupancy.rows & SEEN[y];
        columns[x] |= if down == 0 { 0 } else { across };
        rows[y] |= if across == 0 { 0 } else { down };
    }
    let line = |[a, b, c]: [u64; 3]| u128::from(a >> 48) | u128::from(b) << EDGE | u128::from(c) << (SIDE + EDGE);
    [line(columns), line(rows)]
}

/// What came of [`step_sparse`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SparseOutcome {
    /// The new tile has cells, which have been written.
    Written,
    /// The new tile is empty.
    Empty,
    /// The cells do not fit the square, or grow to touch its edge. Nothing has been written.
    NotStepped,
}

/// A shortcut for stepping the middle tile of `nine` when its few cells and those of its border, such as a lone glider,
/// fit in a 32 × 32 square. `across` and `down` are bit masks of the occupied columns and rows. New cells are written
/// to `next`, which must start clear.
#[inline(always)]
pub(super) fn step_sparse<S: Simd, L: Logic, const G32: usize>(
    simd: S,
    logic: &L,
    memo: &mut Memo,
    [across, down]: [u128; 2],
    nine: &Nine<'_>,
    pass: Pass,
    next: &mut Tile,
) -> SparseOutcome {
    /// The most columns and rows that the cells may span within the 32 × 32 square. It leaves room on each side for a
    /// spaceship to travel while it is stepped.
    const MAX_SPAN: u32 = 20;
    let Some((right, bottom)) = across.checked_ilog2().zip(down.checked_ilog2()) else { return SparseOutcome::Empty };
    let left = across.trailing_zeros();
    let top = down.trailing_zeros();
    if right - left >= MAX_SPAN || bottom - top >= MAX_SPAN {
        return SparseOutcome::NotStepped;
    }
    // (`x`, `y`) is the top left cell of a 32 × 32 square centred on the live cells. Each is from 0 to 95, and is
    // counted from 32 cells before the tile's top left cell.
    let x = ((left + right) / 2) as usize;
    let y = ((top + bottom) / 2) as usize;
    let word = x / 32;
    let shift = x as u32 % 32;
    let lanes = Lanes::<S>::LEN;
    // Masks for the four 32-cell columns that span the tile and its border: only 16 cells of each outer column count.
    // Only the two columns, and the rows, that hold the live cells are read below.
    const SEEN: [u32; 4] = [0xffff_0000, u32::MAX, u32::MAX, 0xffff];
    let (mut column, count) = ([0; RING + 2 * EDGE], (MAX_SPAN as usize).div_ceil(lanes) + 1);
    let first = (top as usize / lanes).min(RING / lanes - count);
    for row in (first..first + count).map(|vector| vector * lanes) {
        let line = &nine[(row + 3 * EDGE) / SIDE];
        let y = (row + 3 * EDGE) % SIDE;
        let west = load(simd, &line[word.div_ceil(2)].0[(word + 1) % 2], y) & SEEN[word];
        let east = load(simd, &line[word / 2 + 1].0[word % 2], y) & SEEN[word + 1];
        store::<S>(west >> shift | east << 1 << (31 - shift), &mut column, row + EDGE);
    }
    let mut before = [0; 32];
    before.copy_from_slice(&column[y..][..32]);
    let entry = memo.square(&before);
    let mut differences = uniform(simd, false);
    for row in (0..32).step_by(lanes) {
        differences |= load(simd, &entry.before, row) ^ load(simd, &before, row);
    }
    if entry.generations != pass.generations || occupied::<S>(differences) != 0 {
        let Some(after) = evolve::<S, L, G32>(simd, logic, &before, pass.generations) else {
            return SparseOutcome::NotStepped;
        };
        let rows = (0..).zip(after).map(|(y, row)| u32::from(row != 0) << y).sum();
        let lines = [after.iter().fold(0, |all, row| all | row), rows];
        *entry = MemoEntry { before, after: (after, lines), generations: pass.generations };
    }
    let (after, [columns, rows]) = &entry.after;
    if (u128::from(*columns) << x >> 32) as u64 == 0 || (u128::from(*rows) << y >> 32) as u64 == 0 {
        return SparseOutcome::Empty;
    }
    column = [0; RING + 2 * EDGE];
    column[y..][..32].copy_from_slice(after);
    for row in (0..SIDE).step_by(lanes) {
        let cells = load(simd, &column, row + 2 * EDGE);
        if word > 0 {
            store::<S>(cells << shift, &mut next.0[word - 1], row);
        }
        if word < 2 {
            store::<S>(cells >> 1 >> (31 - shift), &mut next.0[word], row);
        }
    }
    SparseOutcome::Written
}

/// Steps the 32 × 32 square `before` by `generations`. Returns `None` if a live cell lay on the square's edge before
/// any of those steps, since the result could then be wrong.
#[inline(always)]
fn evolve<S: Simd, L: Logic, const G32: usize>(
    simd: S,
    logic: &L,
    before: &MemoSquare,
    generations: u32,
) -> Option<MemoSquare> {
    let mut ring = Ring::<S, 1, G32>::filled(simd, false);
    ring.load(simd, 0, 0, before);
    let mut seen = ring;
    for _ in 0..generations {
        for group in 0..G32 {
            for half in 0..2 {
                seen.0[0][group][half] |= ring.0[0][group][half];
            }
        }
        ring = ring.step(logic);
    }
    let mut any = uniform(simd, false);
    for group in 0..G32 {
        any |= seen.0[0][group][0] | seen.0[0][group][1];
    }
    if occupied::<S>(any & 0x8000_0001) != 0 || seen.0[0][0][0][0] | seen.0[0][G32 - 1][1][Lanes::<S>::LEN - 1] != 0 {
        return None;
    }
    let mut after = [0; 32];
    ring.store(0, &mut after);
    Some(after)
}
