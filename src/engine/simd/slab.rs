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

/// The tiles along a side.
pub(crate) const TILES: usize = 4;

/// From this many busy tiles, a slab is faster than they are alone.
const MIN_BUSY_TILES: usize = 9;

/// Two of the sides in [`crate::tiled::AROUND`].
const EAST: usize = 4;
const SOUTH: usize = 6;

pub(crate) struct Slab {
    /// Its tiles, in rows.
    slots: [[Slot; TILES]; TILES],
    /// A bit for each of them that is to be written.
    awake: u16,
}

impl Slab {
    /// The slabs that are worth stepping. Their tiles are taken out of `awake`, which has a bit a slot.
    pub(super) fn all(tile_set: &TileSet, from: &TileBuffer, awake: &mut [u64]) -> Vec<Self> {
        // Tiles at an edge are stepped alone, so the slabs begin beside them.
        let inset = i64::from(tile_set.directory.layout.has_rim());
        let is_corner = |&slot: &Slot| {
            let at = tile_set.directory.position(slot);
            [at.x, at.y].map(|along| along.rem_euclid(TILES as i64)) == [inset; 2]
        };
        let corners: Vec<Slot> = members(awake).filter(is_corner).collect();
        corners.into_iter().filter_map(|corner| Self::gather(tile_set, from, corner, awake)).collect()
    }

    /// The slab whose top left tile is `corner`, if it is worth stepping.
    fn gather(tile_set: &TileSet, from: &TileBuffer, corner: Slot, awake: &mut [u64]) -> Option<Self> {
        let directory = &tile_set.directory;
        let mut slab = Self { slots: [[EMPTY; TILES]; TILES], awake: 0 };
        let mut busy = 0;
        let first = directory.position(corner);
        let last = directory.layout.last_tile;
        // On a torus it would go on round the edge, into another slab.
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

    /// Each awake tile of the slab: its place in reading order, and its slot.
    fn awake_tiles(&self) -> impl Iterator<Item = (usize, Slot)> {
        self.slots.as_flattened().iter().copied().enumerate().filter(|(at, _)| self.awake >> at & 1 == 1)
    }

    /// The slot at a place in the square that has one more tile on each side.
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

/// The work on one slab.
pub(crate) struct SlabKernel<'a, 'layer> {
    pub stepping: Stepping<'a>,
    pub(crate) slab: &'a Slab,
    /// The slab that this thread is likely to step next.
    pub following: &'a Slab,
    pub target: &'a WriteTarget<'layer>,
}

impl Kernel for SlabKernel<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(self, simd: S, logic: &L) {
        let Self { stepping: Stepping { tile_set, from, pass, jit_kernel }, slab, following, target } = self;
        let mut tiles = [[&from.tiles[EMPTY as usize]; TILES + 2]; TILES + 2];
        for (y, line) in tiles.iter_mut().enumerate() {
            for (x, tile) in line.iter_mut().enumerate() {
                *tile = &from.tiles[slab.around(tile_set, x, y) as usize];
            }
        }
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
