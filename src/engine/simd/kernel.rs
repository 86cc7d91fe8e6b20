//! One pass over a run of tiles, in vector registers.
//!
//! A tile and its halo make a ring of 96 × 96 cells. The tile comes first along both axes, so that it needs no
//! shifting, and the two halos follow it back to back, with the false seam between them:
//!
//! ```text
//!            column 0   column 1   column 2
//! rows  0–63   tile       tile     east │ west
//! rows 64–79   south      south    SE   │ SW
//! rows 80–95   north      north    NE   │ NW
//! ```

#![expect(clippy::needless_range_loop)]

use std::hash::BuildHasher;

use fearless_simd::prelude::*;
use glidefield_model::{Join, Rect};
use glidefield_vector::block::BlockStepper;
use glidefield_vector::column::Column;
use glidefield_vector::gates::{Lanes, load, occupied, prefetch, store, uniform, union};
use glidefield_vector::interleave::Interleaver;
use glidefield_vector::jit::JitKernel;
use glidefield_vector::logic::Logic;
use glidefield_vector::ring::Ring;
use glidefield_vector::{Kernel, Program};
use rustc_hash::FxBuildHasher;

use super::compact::{Inset, step_compact};
use super::memo::{Kept, Memo, MemoEntry};
use super::sparse::{SparseOutcome, outline, step_sparse};
use super::tile::{Occupancy, SIDE, Summary, Tile, reach};
use super::tile_set::{TileBuffer, TileSet, TrackedPlace};
use super::two_states::INTERLEAVED;
use crate::tiled::{HALO, Pass, Slot};

/// The width, in cells, of the halo: the border of neighbouring cells that is stepped along with a tile.
pub(crate) const EDGE: usize = HALO as usize;
/// The side, in cells, of a tile together with the border of neighbouring cells around it.
pub(crate) const RING: usize = SIDE + 2 * EDGE;

/// A tile with at most this many live cells is looked for in the caches of earlier outcomes ([`Memo`]): as a small
/// square around its cells ([`super::sparse`]), and then as a whole window.
pub(crate) const FEW: u16 = 64;

/// A `K` × `K` grid of tiles, row by row: the tiles to step, with a border of one neighbouring tile on each side.
pub(crate) type Around<'a, const K: usize> = [[&'a Tile; K]; K];

/// A tile and its eight neighbours, as three rows of three.
pub(crate) type Nine<'a> = Around<'a, 3>;

/// The inputs that all tiles share during one sweep over the board.
#[derive(Clone, Copy)]
pub(crate) struct Stepping<'a> {
    pub(crate) tile_set: &'a TileSet,
    pub from: &'a TileBuffer,
    pub pass: Pass,
    pub(crate) jit_kernel: Option<&'a JitKernel>,
}

impl Stepping<'_> {
    /// Whether a tile that is stepped alone should first be rearranged into the interleaved bit layout. That pays only
    /// over several generations. Without a JIT kernel, it also needs a cheap rule and vectors of fewer than sixteen
    /// lanes: with sixteen, the plain layout fits in registers, and each shift or shuffle is one instruction. A cheap
    /// rule is one whose logic is not `IS_COSTLY`, and several means at least `INTERLEAVED`.
    #[inline(always)]
    fn interleaves<S: Simd, L: Logic>(&self) -> bool {
        self.pass.generations >= INTERLEAVED && (self.jit_kernel.is_some() || (Lanes::<S>::LEN < 16 && !L::IS_COSTLY))
    }
}

/// The job of stepping the tiles in up to 64 consecutive slots (storage indices).
pub(super) struct SlotRun<'a> {
    pub stepping: Stepping<'a>,
    /// The storage index of the first tile.
    pub first: usize,
    /// Bit n is set if the tile at the storage index `first + n` is to be stepped.
    pub awake: u64,
    /// The tiles to overwrite with the new cells. They still hold the board of two sweeps ago.
    pub tiles: &'a mut [Tile],
    pub(crate) summaries: &'a mut [Summary],
}

/// The job of stepping some consecutively stored tiles, with the cache of outcomes of the thread that does it.
pub(crate) struct RunKernel<'a, 'memo> {
    pub run: SlotRun<'a>,
    pub(crate) memo: &'memo mut Memo,
    pub(crate) program: &'a Program,
}

impl Kernel for RunKernel<'_, '_> {
    type Output = ();

    /// Steps each of this job's chosen tiles, and writes its new cells and its summary. The whole window is the last
    /// resort, after the caches of earlier outcomes, and after a block of 64 × 64.
    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        // The job covers tiles stored from the index `first`, and `awake` has a bit for each tile to step. `nine` is a
        // tile with its neighbours, and `memo` is the cache of earlier outcomes. A tile that `is_special` lies at an
        // edge, or holds the cell whose live generations are counted.
        let Self { run: SlotRun { stepping, first, mut awake, tiles, summaries }, memo, program } = self;
        let Stepping { tile_set, from, pass, jit_kernel } = stepping;
        let blocks = BlockStepper { program, jit_kernel, generations: pass.generations, backgrounds: (false, false) };
        // The shortcuts are valid only if empty space stays empty, and pay only over several generations.
        let has_shortcuts = pass.outside == 0 && !tile_set.rule.next_uniform(false) && pass.generations > 1;
        while awake != 0 {
            let index = awake.trailing_zeros() as usize;
            awake &= awake - 1;
            let slot = (first + index) as Slot;
            let mut slots = [slot; 9];
            slots[..8].copy_from_slice(tile_set.directory.around(slot));
            let mut nine = [[&from.tiles[slot as usize]; 3]; 3];
            for side in 0..8 {
                nine.as_flattened_mut()[side + side / 4] = &from.tiles[slots[side] as usize];
            }
            let tile = &mut tiles[index];
            let summary = &mut summaries[index];
            let mut next = Tile::CLEAR;
            let mut tracked = 0;
            if tile_set.is_special(slot) {
                tracked = step_special::<S, L, G64, G96>(simd, logic, stepping, slot, &nine, &mut next);
            } else {
                let count = from.summaries[slot as usize].count;
                let outline = outline(from, &slots);
                let is_sparse = has_shortcuts && count <= FEW;
                let sparse = if is_sparse {
                    step_sparse::<S, L, G32>(simd, logic, memo, outline, &nine, pass, &mut next)
                } else {
                    SparseOutcome::NotStepped
                };
                if sparse == SparseOutcome::Empty && summary.count == 0 {
                    // The new tile is empty, and so is the copy that it would overwrite.
                    *summary = Summary::default();
                    continue;
                }
                if sparse == SparseOutcome::NotStepped {
                    // The tile to write and the next tile's neighbours are far away in memory. Prefetched now, they
                    // arrive while this tile is stepped.
                    prefetch(tile);
                    for side in [2, 7] {
                        prefetch(&from.tiles[(slots[side] as usize + 1).min(from.tiles.len() - 1)]);
                    }
                    if has_shortcuts && let Some(inset) = Inset::around(outline, pass.generations) {
                        step_compact(simd, &blocks, inset, &nine, &mut next);
                    } else {
                        let kept = if is_sparse { memo.window(FxBuildHasher.hash_one((outline, count))) } else { None };
                        recall_or_step::<S, L, G64, G96>(simd, logic, stepping, kept, &nine, &mut next);
                    }
                }
            }
            *summary = Summary { tracked, ..replace(simd, tile, &next, pass.generations) };
        }
    }
}

/// As [`step_whole`], but takes the outcome from the cache entry `kept` if that is for the same cells, and otherwise
/// puts it there.
#[inline(always)]
fn recall_or_step<S: Simd, L: Logic, const G64: usize, const G96: usize>(
    simd: S,
    logic: &L,
    stepping: Stepping<'_>,
    kept: Option<&mut Kept>,
    nine: &Nine<'_>,
    next: &mut Tile,
) {
    let generations = stepping.pass.generations;
    if let Some(Some(outcome)) = kept
        && outcome.generations == generations
        && holds(simd, nine, &outcome.before)
    {
        *next = outcome.after;
        return;
    }
    step_whole::<S, L, G64, G96>(simd, logic, stepping, nine, next);
    if let Some(kept) = kept {
        *kept = Some(Box::new(MemoEntry { before: words(simd, nine), after: *next, generations }));
    }
}

/// Maps `row` of the stepping buffer to its source in a `K` × `K` grid of tiles: the row of tiles, and the row of cells
/// within those. The buffer has the inner tiles' rows first, then the border to the south, then the border to the
/// north.
#[inline(always)]
fn source<const K: usize>(row: usize) -> (usize, usize) {
    if row < (K - 2) * SIDE + EDGE { (1 + row / SIDE, row % SIDE) } else { (0, row % SIDE + 2 * EDGE) }
}

/// Loads the side borders for a vector of rows from `y` on. Each word has the 16 nearest cells of the east tile of
/// `line` in its low half, and the 16 nearest cells of the west tile in its high half.
#[inline(always)]
fn halo<S: Simd, const K: usize>(simd: S, line: &[&Tile; K], y: usize) -> Lanes<S> {
    load(simd, &line[K - 1].0[0], y) & 0xffff | load(simd, &line[0].0[1], y) & 0xffff_0000
}

/// Loads a vector of rows, from `row` on, of the middle tile of `nine` with its border. The three vectors are the
/// tile's left half, its right half, and the east and west borders packed together.
#[inline(always)]
fn rows<S: Simd>(simd: S, nine: &Nine<'_>, row: usize) -> [Lanes<S>; 3] {
    let (line, y) = source::<3>(row);
    [load(simd, &nine[line][1].0[0], y), load(simd, &nine[line][1].0[1], y), halo(simd, &nine[line], y)]
}

/// Loads the inner tiles of the grid `tiles`, with a border of cells from the outer tiles, into `interleaver`. If
/// `background` is live, the stored cells are inverted to give their actual states.
#[inline(always)]
pub(super) fn cut<S: Simd, const K: usize, const W: usize, const G: usize, const N: usize>(
    simd: S,
    tiles: &Around<'_, K>,
    background: bool,
    interleaver: &mut Interleaver<S, W, G, N>,
) {
    let background = uniform(simd, background);
    for vector in 0..Column::<S, G, N>::HEIGHT {
        let (line, y) = source::<K>(vector * Lanes::<S>::LEN);
        for x in 0..W - 1 {
            interleaver.0[x].rows_mut()[vector] = load(simd, &tiles[line][1 + x / 2].0[x % 2], y) ^ background;
        }
        interleaver.0[W - 1].rows_mut()[vector] = halo(simd, &tiles[line], y) ^ background;
    }
}

/// Copies one tile out of a stepped and de-interleaved buffer into `next`. `[x, y]` is the tile's column and row among
/// the buffer's tiles. If `background` is live, the cells are inverted for storage.
#[inline(always)]
pub(super) fn restore<S: Simd, const W: usize, const G: usize, const N: usize>(
    simd: S,
    interleaver: &Interleaver<S, W, G, N>,
    [x, y]: [usize; 2],
    background: bool,
    next: &mut Tile,
) {
    let lanes = Lanes::<S>::LEN;
    let background = uniform(simd, background);
    for column in 0..2 {
        let rows = &interleaver.0[2 * x + column].rows()[y * SIDE / lanes..][..SIDE / lanes];
        for vector in 0..SIDE / lanes {
            store::<S>(rows[vector] ^ background, &mut next.0[column], vector * lanes);
        }
    }
}

/// Steps the middle tile of `nine`, with its border of neighbouring cells, by the generations in `stepping`, and writes
/// the new tile to `next`. The tile must not be at an edge of the board or hold the tracked cell.
#[inline(always)]
fn step_whole<S: Simd, L: Logic, const G64: usize, const G96: usize>(
    simd: S,
    logic: &L,
    stepping: Stepping<'_>,
    nine: &Nine<'_>,
    next: &mut Tile,
) {
    // A `Ring` holds the tile and its border in vector registers, and an `Interleaver` holds them in a bit layout that
    // is faster over several generations.
    let lanes = Lanes::<S>::LEN;
    let pass = stepping.pass;
    if stepping.interleaves::<S, L>() {
        let mut interleaver = Interleaver::<S, 3, G96, 1>::blank(simd);
        cut(simd, nine, pass.backgrounds.0, &mut interleaver);
        interleaver.interleave(simd);
        interleaver.advance(logic, stepping.jit_kernel, pass.generations, None, &[]);
        interleaver.deinterleave(simd);
        return restore(simd, &interleaver, [0, 0], pass.backgrounds.1, next);
    }
    let mut ring = Ring::<S, 3, G96>::filled(simd, false);
    for group in 0..G96 {
        let first = rows(simd, nine, 2 * group * lanes);
        let second = rows(simd, nine, (2 * group + 1) * lanes);
        for column in 0..3 {
            ring.set(column, group, first[column], second[column]);
        }
    }
    ring.against(pass.backgrounds.0);
    ring.advance(logic, pass.generations - 1);
    // The last generation need only compute the tile itself: the first two columns of words, and the first 64 rows.
    ring = ring.step_part(logic, 2, G64);
    ring.against(pass.backgrounds.1);
    ring.store(0, &mut next.0[0]);
    ring.store(1, &mut next.0[1]);
}

/// A tile with its border, 96 × 96 cells, as three columns of plain 32-bit words, for work that is easier outside
/// vector registers.
pub(crate) type Words = [[u32; RING]; 3];

/// Copies the middle tile of `nine`, with its border of neighbouring cells, into three columns of plain words.
#[inline(always)]
fn words<S: Simd>(simd: S, nine: &Nine<'_>) -> Words {
    let mut words = [[0; RING]; 3];
    for row in (0..RING).step_by(Lanes::<S>::LEN) {
        let lanes = rows(simd, nine, row);
        for column in 0..3 {
            store::<S>(lanes[column], &mut words[column], row);
        }
    }
    words
}

/// Whether the middle tile of `nine`, with its border of neighbouring cells, equals `words`.
#[inline(always)]
fn holds<S: Simd>(simd: S, nine: &Nine<'_>, words: &Words) -> bool {
    let mut differences = uniform(simd, false);
    for row in (0..RING).step_by(Lanes::<S>::LEN) {
        let lanes = rows(simd, nine, row);
        for column in 0..3 {
            differences |= lanes[column] ^ load(simd, &words[column], row);
        }
    }
    occupied::<S>(differences) == 0
}

/// The column and row of the word in [`Words`] that holds the cell `(x, y)`, relative to the tile's top left cell.
/// Negative coordinates wrap round to the end, where the west and north borders are kept.
fn place(x: i64, y: i64) -> (usize, usize) {
    (x.rem_euclid(RING as i64) as usize / 32, y.rem_euclid(RING as i64) as usize)
}

/// A bit mask over a tile and its border, set for the cells within `area`, which is relative to the tile's top left
/// cell.
fn mask(area: &Rect) -> Words {
    let span = |min: i64, max: i64| {
        let min = min.max(-(EDGE as i64));
        let max = max.min((SIDE + EDGE - 1) as i64);
        let line = u128::MAX >> (127 - (max - min)) << (min + EDGE as i64);
        line >> EDGE | (line & 0xffff) << (SIDE + EDGE)
    };
    let columns = span(area.min.x, area.max.x);
    let rows = span(area.min.y, area.max.y);
    let mut words = [[0; RING]; 3];
    for (column, words) in words.iter_mut().enumerate() {
        for (third, words) in words.chunks_exact_mut(32).enumerate() {
            let rows = (rows >> (32 * third)) as u32;
            let cells = (columns >> (32 * column)) as u32;
            words.iter_mut().enumerate().for_each(|(y, word)| *word = cells * (rows >> y & 1));
        }
    }
    words
}

/// Loads a tile with its border from plain `words` into vectors, ready to be stepped.
#[inline(always)]
fn ring_of<S: Simd, const G96: usize>(simd: S, words: &Words) -> Ring<S, 3, G96> {
    let mut ring = Ring::filled(simd, false);
    for column in 0..3 {
        ring.load(simd, column, 0, &words[column]);
    }
    ring
}

/// Loads a tile with its border from plain `words` into vectors in the interleaved layout. If `background` is set,
/// every cell is inverted.
#[inline(always)]
fn interleaver_of<S: Simd, const G96: usize>(simd: S, words: &Words, background: bool) -> Interleaver<S, 3, G96, 1> {
    let mut interleaver = Interleaver::blank(simd);
    for column in 0..3 {
        for vector in 0..2 * G96 {
            interleaver.0[column].rows_mut()[vector] =
                load(simd, &words[column], vector * Lanes::<S>::LEN) ^ uniform(simd, background);
        }
    }
    interleaver.interleave(simd);
    interleaver
}

/// Steps the tile in `slot`, which is at an edge of the board or holds the tracked cell, and writes the new tile to
/// `next`. `nine` is the tile with its neighbours. Cells across joined edges are copied in first, and cells off the
/// board are cleared afterwards. Returns the number of generations in which the tracked cell was live, or 0 if it is
/// elsewhere.
#[inline(always)]
fn step_special<S: Simd, L: Logic, const G64: usize, const G96: usize>(
    simd: S,
    logic: &L,
    stepping: Stepping<'_>,
    slot: Slot,
    nine: &Nine<'_>,
    next: &mut Tile,
) -> u8 {
    let Stepping { tile_set, from, pass, jit_kernel } = stepping;
    let layout = &tile_set.directory.layout;
    let mut words = words(simd, nine);
    for (source, strips) in tile_set.seam(slot) {
        let tile = &from.tiles[source as usize];
        for strip in strips {
            let x = usize::from(strip.from.0);
            let y = usize::from(strip.from.1);
            let cells = tile.0[x / 32][y] >> (x % 32) & u32::MAX >> (32 - strip.length);
            let (column, row) = place(strip.to.0.into(), strip.to.1.into());
            words[column][row] |= cells << (strip.to.0 & 31);
        }
    }
    let inside = mask(&layout.inside(tile_set.directory.position(slot)));
    let walled = layout.topology.join() == Join::Plane;
    let tracked = tile_set.tracked.filter(|tracked| tracked.slot == slot);
    if tracked.is_none() && stepping.interleaves::<S, L>() {
        let mut interleaver = interleaver_of::<S, G96>(simd, &words, pass.backgrounds.0);
        let walls = if walled { Some(interleaver_of::<S, G96>(simd, &inside, false)) } else { None };
        interleaver.advance(
            logic,
            jit_kernel,
            pass.generations,
            walls.as_ref().map(|inside| (inside, pass.outside)),
            &[],
        );
        interleaver.deinterleave(simd);
        restore(simd, &interleaver, [0, 0], pass.backgrounds.1, next);
        for column in 0..2 {
            next.0[column].iter_mut().zip(inside[column]).for_each(|(cells, inside)| *cells &= inside);
        }
        return 0;
    }
    let mut ring = ring_of::<S, G96>(simd, &words);
    let inside = ring_of::<S, G96>(simd, &inside);
    let mut count = 0;
    ring.against(pass.backgrounds.0);
    for generation in 0..pass.generations {
        if walled {
            ring.confine(&inside, pass.outside_after(generation));
        }
        ring = ring.step(logic);
        if let Some(TrackedPlace { x, y, .. }) = tracked {
            ring.store(0, &mut next.0[0]);
            ring.store(1, &mut next.0[1]);
            count += (next.0[x / 32][y] >> (x % 32) & 1) as u8;
        }
    }
    ring.against(pass.backgrounds.1);
    ring.confine(&inside, false);
    ring.store(0, &mut next.0[0]);
    ring.store(1, &mut next.0[1]);
    count
}

/// Overwrites `tile` with `next`, and returns a summary of the new cells: their count, their occupied rows and columns,
/// and which tiles lie within `generations` cells of a cell that changed.
#[inline(always)]
pub(super) fn replace<S: Simd>(simd: S, tile: &mut Tile, next: &Tile, generations: u32) -> Summary {
    let none = uniform(simd, false);
    let mut count = none;
    let mut columns = [none; 2];
    let mut rows = 0;
    // Three bit masks of rows: those with a change near the west edge, with any change, and with a change near the east
    // edge.
    let mut changed = [0; 3];
    for row in (0..SIDE).step_by(Lanes::<S>::LEN) {
        let left = load(simd, &next.0[0], row);
        let right = load(simd, &next.0[1], row);
        let west = left ^ load(simd, &tile.0[0], row);
        let east = right ^ load(simd, &tile.0[1], row);
        store::<S>(left, &mut tile.0[0], row);
        store::<S>(right, &mut tile.0[1], row);
        count += left.count_ones() + right.count_ones();
        columns = [columns[0] | left, columns[1] | right];
        rows |= occupied::<S>(left | right) << row;
        changed[0] |= occupied::<S>(west << (32 - generations)) << row;
        changed[1] |= occupied::<S>(west | east) << row;
        changed[2] |= occupied::<S>(east >> (32 - generations)) << row;
    }
    let columns = u64::from(union::<S>(columns[0])) | u64::from(union::<S>(columns[1])) << 32;
    Summary {
        cells: Occupancy { rows, columns },
        count: count.reduce_sum() as u16,
        dirty_region: reach(changed, generations),
        tracked: 0,
    }
}
