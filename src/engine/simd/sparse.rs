//! The short way through a window that holds only a few cells close together, such as a lone glider.

use std::cell::RefCell;

use fearless_simd::prelude::*;

use super::board::Layer;
use super::kernel::{EDGE, Nine, RING, rows};
use super::tile::{SIDE, Tile};
use crate::engine::tiled::{Pass, Slot};
use crate::model::Rule;
use crate::vector::gates::{Lanes, load, occupied, store, uniform};
use crate::vector::logic::Logic;
use crate::vector::ring::Ring;

/// 32 × 32 cells, a word a row.
type Square = [u32; 32];

#[derive(Clone, Copy, Default)]
struct Outcome {
    before: Square,
    after: Square,
    generations: u32,
}

/// What some squares became under the current rule. Up to four tiles see each glider, and gliders are much alike.
pub struct Memo([Outcome; 64]);

impl Memo {
    /// Runs `work` with this thread's memo for `rule`.
    pub fn with(rule: &Rule, work: impl FnOnce(&mut Self)) {
        thread_local! {
            static MEMO: RefCell<Option<Box<(Rule, Memo)>>> = const { RefCell::new(None) };
        }
        MEMO.with_borrow_mut(|kept| {
            kept.take_if(|kept| kept.0 != *rule);
            work(&mut kept.get_or_insert_with(|| Box::new((*rule, Self([Outcome::default(); 64])))).1);
        });
    }

    /// The cells are centred, so the middle rows tell most squares apart.
    #[inline(always)]
    fn place(square: &Square) -> usize {
        ((square[15].rotate_left(7) ^ square[16] ^ square[17].rotate_right(7)).wrapping_mul(0x9e37_79b9) >> 26) as usize
    }
}

/// The first and last column, and the first and last row, of the cells in a tile's window. The window's corner is 0.
#[inline(always)]
fn extent(from: &Layer, slots: &[Slot; 9]) -> Option<[u32; 4]> {
    const PLACES: [(usize, usize); 9] = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (0, 2), (1, 2), (2, 2), (1, 1)];
    const SEEN: [u64; 3] = [0xffff << 48, u64::MAX, 0xffff];
    let (mut columns, mut rows) = ([0; 3], [0; 3]);
    for (&slot, (x, y)) in slots.iter().zip(PLACES) {
        let shadow = from.summaries[slot as usize].cells;
        let (across, down) = (shadow.columns & SEEN[x], shadow.rows & SEEN[y]);
        columns[x] |= if down == 0 { 0 } else { across };
        rows[y] |= if across == 0 { 0 } else { down };
    }
    let line = |[a, b, c]: [u64; 3]| u128::from(a >> 48) | u128::from(b) << EDGE | u128::from(c) << (SIDE + EDGE);
    let (columns, rows) = (line(columns), line(rows));
    Some([columns.trailing_zeros(), columns.checked_ilog2()?, rows.trailing_zeros(), rows.checked_ilog2()?])
}

/// Steps a window whose few cells, such as a lone glider, fit in a ring a ninth the size. Returns false, with `next`
/// untouched, if they do not fit or grow to touch its seam.
#[inline(always)]
pub fn step_sparse<S: Simd, L: Logic, const G32: usize>(
    simd: S,
    logic: &L,
    (from, memo): (&Layer, &mut Memo),
    slots: &[Slot; 9],
    nine: &Nine<'_>,
    pass: Pass,
    next: &mut Tile,
) -> bool {
    /// Leaves room on each side for a spaceship to travel through a pass.
    const MOST: u32 = 20;
    let Some([left, right, top, bottom]) = extent(from, slots) else { return true };
    if right - left >= MOST || bottom - top >= MOST {
        return false;
    }
    // The small ring's corner, counted from 32 cells before the tile's: from 0 to 95.
    let (x, y) = (((left + right) / 2) as usize, ((top + bottom) / 2) as usize);
    let (word, shift, lanes) = (x / 32, x as u32 % 32, Lanes::<S>::LEN);
    let mut column = [0; RING + 2 * EDGE];
    for row in (0..RING).step_by(lanes) {
        let [low, high, halo] = rows(simd, nine, row);
        let line = [halo & 0xffff_0000, low, high, halo & 0xffff];
        let cells = line[word] >> shift | line[word + 1] << 1 << (31 - shift);
        store::<S>(cells, &mut column, (row + EDGE) % RING + EDGE);
    }
    let mut before = [0; 32];
    before.copy_from_slice(&column[y..][..32]);
    let entry = &mut memo.0[Memo::place(&before)];
    if entry.generations != pass.generations || entry.before != before {
        let Some(after) = evolve::<S, L, G32>(simd, logic, &before, pass.generations) else { return false };
        *entry = Outcome { before, after, generations: pass.generations };
    }
    column = [0; RING + 2 * EDGE];
    column[y..][..32].copy_from_slice(&entry.after);
    for row in (0..SIDE).step_by(lanes) {
        let cells = load(simd, &column, row + 2 * EDGE);
        if word > 0 {
            store::<S>(cells << shift, &mut next.0[word - 1], row);
        }
        if word < 2 {
            store::<S>(cells >> 1 >> (31 - shift), &mut next.0[word], row);
        }
    }
    true
}

/// The square some generations later, unless a cell has touched its edge.
#[inline(always)]
fn evolve<S: Simd, L: Logic, const G32: usize>(
    simd: S,
    logic: &L,
    before: &Square,
    generations: u32,
) -> Option<Square> {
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
