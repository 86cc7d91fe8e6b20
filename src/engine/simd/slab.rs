//! One pass over a slab: 4 × 4 tiles that are stepped as one, where most of them are busy.
//!
//! A tile alone keeps 44% of the cells that it steps, and the rest is halo. A slab keeps 79%, and its two generations
//! still fit in the first-level cache. The halos follow its cells, as they do a [tile's](super::kernel).

use fearless_simd::prelude::*;
use glidefield_vector::Kernel;
use glidefield_vector::interleave::{FETCHED, Interleaver};
use glidefield_vector::logic::Logic;

use super::kernel::{FEW, Stepping, cut, replace, restore};
use super::tile::Tile;
use super::tile_set::{TileBuffer, TileSet, WriteTarget, members};
use crate::tiled::{EMPTY, Slot};

/// The number of tiles along each side of a slab, a square of tiles that is stepped as one.
pub(crate) const TILES: usize = 4;

/// Stepping 4 × 4 tiles as one is faster than stepping them singly once this many of them need stepping and have more
/// than a few cells.
const MIN_BUSY_TILES: usize = 9;

/// The index of the neighbour to the east in [`crate::tiled::AROUND`].
const EAST: usize = 4;
/// The index of the neighbour to the south in `AROUND`.
const SOUTH: usize = 6;

/// A square of 4 × 4 tiles that is stepped as one, so that less work goes on the tiles' borders.
pub(crate) struct Slab {
    /// The storage indices of the tiles, row by row.
    slots: [[Slot; TILES]; TILES],
    /// A bit for each tile, in reading order, set if the tile's new cells must be written.
    awake: u16,
}

impl Slab {
    /// Finds the squares of 4 × 4 tiles that are worth stepping as one. `awake` has a bit for each storage index whose
    /// tile must be stepped, and the bits of the tiles in the returned squares are cleared.
    pub(super) fn all(tile_set: &TileSet, from: &TileBuffer, awake: &mut [u64]) -> Vec<Self> {
        // Tiles are stepped in squares of 4 × 4, but those at the board's edge are stepped singly. So on a board with
        // edges, the grid of squares begins one tile in.
        let inset = i64::from(tile_set.directory.layout.has_rim());
        let is_corner = |&slot: &Slot| {
            let at = tile_set.directory.position(slot);
            [at.x, at.y].map(|along| along.rem_euclid(TILES as i64)) == [inset; 2]
        };
        let corners: Vec<Slot> = members(awake).filter(is_corner).collect();
        corners.into_iter().filter_map(|corner| Self::gather(tile_set, from, corner, awake)).collect()
    }

    /// The square of 4 × 4 tiles whose top left tile is at the storage index `corner`, with its tiles removed from the
    /// bit set `awake`. Returns `None`, changing nothing, if a tile is missing, is at an edge or holds the tracked
    /// cell, or if too few tiles are busy. A busy tile must be stepped and has more than `FEW` cells; `MIN_BUSY_TILES`
    /// of them are needed.
    fn gather(tile_set: &TileSet, from: &TileBuffer, corner: Slot, awake: &mut [u64]) -> Option<Self> {
        let directory = &tile_set.directory;
        let mut slab = Self { slots: [[EMPTY; TILES]; TILES], awake: 0 };
        let mut busy = 0;
        let first = directory.position(corner);
        let last = directory.layout.last_tile;
        // Refuse a square of 4 × 4 tiles that starts fewer than 3 tiles before the last row or column of tiles. On a
        // torus it would wrap round the edge and overlap another square.
        if last.x.abs_diff(first.x).min(last.y.abs_diff(first.y)) < TILES as u64 - 1 {
            return None;
        }
        for (y, x) in (0..TILES * TILES).map(|at| (at / TILES, at % TILES)) {
            let slot = match (x, y) {
                (0, 0) => corner,
                (0, _) => directory.around(slab.slots[y - 1][0])[SOUTH],
                _ => directory.around(slab.slots[y][x - 1])[EAST],
            };
            if slot == EMPTY || tile_set.is_special(slot) {
                return None;
            }
            let is_awake = awake.get(slot as usize / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1);
            busy += usize::from(is_awake && from.summaries[slot as usize].count > FEW);
            slab.slots[y][x] = slot;
            slab.awake |= u16::from(is_awake) << (TILES * y + x);
        }
        if busy < MIN_BUSY_TILES {
            return None;
        }
        for (_, slot) in slab.awake_tiles() {
            awake[slot as usize / 64] &= !(1 << (slot % 64));
        }
        Some(slab)
    }

    /// Each of the 4 × 4 tiles that must be stepped: its index in reading order, and its storage index.
    fn awake_tiles(&self) -> impl Iterator<Item = (usize, Slot)> {
        self.slots.as_flattened().iter().copied().enumerate().filter(|(at, _)| self.awake >> at & 1 == 1)
    }

    /// The storage index of the tile at column `x` and row `y` of a 6 × 6 grid, made of this slab's 4 × 4 tiles and a
    /// border of their neighbours.
    #[inline(always)]
    fn around(&self, tile_set: &TileSet, x: usize, y: usize) -> Slot {
        let own_x = x.clamp(1, TILES);
        let own_y = y.clamp(1, TILES);
        let nearest = self.slots[own_y - 1][own_x - 1];
        match 3 * (y + 1 - own_y) + (x + 1 - own_x) {
            4 => nearest,
            side => tile_set.directory.around(nearest)[side - usize::from(side > 4)],
        }
    }
}

/// The job of stepping one square of 4 × 4 tiles.
pub(crate) struct SlabKernel<'a, 'layer> {
    pub stepping: Stepping<'a>,
    pub(crate) slab: &'a Slab,
    /// The square of tiles that this thread is likely to step next, whose cells are prefetched.
    pub following: &'a Slab,
    pub target: &'a WriteTarget<'layer>,
}

impl Kernel for SlabKernel<'_, '_> {
    type Output = ();

    /// Steps the 4 × 4 tiles as one grid, and writes out those that needed stepping, with their summaries.
    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        // `slab` names the 4 × 4 tiles, `following` is the square of tiles likely to be stepped next, and `target` is
        // the copy of the board to write.
        let Self { stepping: Stepping { tile_set, from, pass, jit_kernel }, slab, following, target } = self;
        let mut tiles = [[&from.tiles[EMPTY as usize]; TILES + 2]; TILES + 2];
        for (y, line) in tiles.iter_mut().enumerate() {
            for (x, tile) in line.iter_mut().enumerate() {
                *tile = &from.tiles[slab.around(tile_set, x, y) as usize];
            }
        }
        // The addresses to prefetch while stepping: the tiles that will be written, and the next square's input tiles.
        let mut to_prefetch = [[0; size_of::<Tile>() / FETCHED]; TILES * TILES + (TILES + 2) * (TILES + 2)];
        for (at, parts) in to_prefetch.iter_mut().enumerate() {
            let (layer, slot) = match at.checked_sub(TILES * TILES) {
                None => (target.address, slab.slots.as_flattened()[at]),
                Some(at) => {
                    (from.tiles.as_ptr().addr(), following.around(tile_set, at % (TILES + 2), at / (TILES + 2)))
                }
            };
            *parts = std::array::from_fn(|part| layer + slot as usize * size_of::<Tile>() + part * FETCHED);
        }
        let mut interleaver = Interleaver::<S, { 2 * TILES + 1 }, G96, 3>::blank(simd);
        cut(simd, &tiles, pass.backgrounds.0, &mut interleaver);
        interleaver.interleave(simd);
        interleaver.advance(logic, jit_kernel, pass.generations, None, to_prefetch.as_flattened());
        interleaver.deinterleave(simd);
        let mut next = Tile::CLEAR;
        for (at, slot) in slab.awake_tiles() {
            restore(simd, &interleaver, [at % TILES, at / TILES], pass.backgrounds.1, &mut next);
            let (mut chunk, index) = target.lock(slot);
            chunk.summaries[index] = replace(simd, &mut chunk.tiles[index], &next, pass.generations);
        }
    }
}
