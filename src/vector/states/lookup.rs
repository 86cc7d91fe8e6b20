//! Stepping a window by looking each cell up, a byte a cell and eight cells at a time.
//!
//! Patterns under large rules are mostly still wire. So after the first generation, only cells beside a change are
//! looked up again.

use std::sync::Arc;

use super::{WindowShape, Windows};
use crate::circuit::Lookup;
use crate::model::rule::Decisions;

/// The spare bytes of a plane before and after a window: more than a row and a cell.
const MARGIN: usize = 24;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// Each bit of a byte as a byte of its own.
const SPREAD: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = (((byte as u64 * LOW_BITS) & 0x8040_2010_0804_0201) + 0x7f * LOW_BITS) >> 7 & LOW_BITS;
        byte += 1;
    }
    table
};

/// The lowest bit of each of eight bytes.
#[inline(always)]
fn gathered(bytes: u64) -> u8 {
    ((bytes & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// The first three have an entry for each byte of a plane, between two margins.
#[derive(Default)]
pub struct Scratch {
    cells: Vec<u64>,
    /// The cells that have just changed, and those that are beside one.
    changed: Vec<u8>,
    stirred: Vec<u8>,
    /// The entries of `cells` to look up, and their next states.
    places: Vec<u16>,
    results: Vec<u64>,
}

pub struct Table {
    tree: Arc<Decisions>,
    flat: Option<Vec<u8>>,
    /// The distance from a cell to each that is asked for.
    offsets: Vec<isize>,
    shape: WindowShape,
}

impl Table {
    pub fn new(lookup: &Lookup, shape: WindowShape) -> Self {
        let offset = |&cell: &usize| (cell as isize / 3 - 1) * 8 * shape.stride as isize + cell as isize % 3 - 1;
        let (flat, offsets) =
            (lookup.is_flat().then(|| lookup.next_states().into_owned()), lookup.tree.order().iter().map(offset));
        Self { tree: Arc::clone(&lookup.tree), flat, offsets: offsets.collect(), shape }
    }

    #[inline(always)]
    pub fn run(&self, windows: &mut Windows, planes: usize, count: usize, generations: u32) {
        let (mut scratch, bytes) = (std::mem::take(&mut windows.scratch), self.shape.bytes());
        for list in [&mut scratch.changed, &mut scratch.stirred] {
            list.resize(bytes + 2 * MARGIN, 0);
        }
        scratch.cells.clear();
        scratch.cells.resize(bytes + 2 * MARGIN, 0);
        scratch.places.resize(bytes + 8, 0);
        scratch.results.resize(bytes, 0);
        for start in (0..count).map(|window| window * bytes) {
            scratch.changed.fill(0);
            let (cells, changed) = (&mut scratch.cells[MARGIN..][..bytes], &mut scratch.changed[MARGIN..][..bytes]);
            cells.fill(0);
            for bit in 0..planes {
                for ((cells, changed), &byte) in cells.iter_mut().zip(&mut *changed).zip(&windows.plane(bit)[start..]) {
                    (*cells, *changed) = (*cells | SPREAD[usize::from(byte)] << bit, *changed | byte);
                }
            }
            for generation in 1..=generations as usize {
                if !self.step(&mut scratch, generation) {
                    break;
                }
            }
            for bit in 0..planes {
                for (byte, &cells) in windows.plane(bit)[start..][..bytes].iter_mut().zip(&scratch.cells[MARGIN..]) {
                    *byte = gathered(cells >> bit);
                }
            }
        }
        windows.scratch = scratch;
    }

    /// Steps all but `rim` rows at the top and at the bottom, which would go wrong. Returns whether any cell changed.
    #[inline(always)]
    fn step(&self, scratch: &mut Scratch, rim: usize) -> bool {
        let Scratch { cells, changed, stirred, places, results } = scratch;
        let (stride, first) = (self.shape.stride, MARGIN + rim * self.shape.stride);
        let length = self.shape.bytes() - 2 * rim * stride;
        let lines = [first - 1 - stride, first - 1, first - 1 + stride];
        let (above, own, below) = (
            &changed[lines[0]..][..length + 2],
            &changed[lines[1]..][..length + 2],
            &changed[lines[2]..][..length + 2],
        );
        for (at, stirred) in stirred[..length].iter_mut().enumerate() {
            let (west, east) = (above[at] | own[at] | below[at], above[at + 2] | own[at + 2] | below[at + 2]);
            *stirred = west & 0x80 | above[at + 1] | own[at + 1] | below[at + 1] | east & 1;
        }
        stirred[length..][..8].fill(0);
        let mut count = 0;
        for (eight, start) in stirred[..length.next_multiple_of(8)].as_chunks::<8>().0.iter().zip((first..).step_by(8))
        {
            if *eight != [0; 8] {
                for (at, &stirred) in eight.iter().enumerate() {
                    places[count] = (start + at) as u16;
                    count += usize::from(stirred != 0);
                }
            }
        }
        let (places, results, states) = (&places[..count], &mut results[..count], bytemuck::cast_slice(cells));
        match self.offsets.len() {
            3 => self.look_up::<3>(states, places, results),
            5 => self.look_up::<5>(states, places, results),
            7 => self.look_up::<7>(states, places, results),
            _ => self.look_up::<9>(states, places, results),
        }
        changed.fill(0);
        let mut any = 0;
        for (&at, &mut next) in places.iter().zip(results) {
            let differing = std::mem::replace(&mut cells[usize::from(at)], next) ^ next;
            // Only whether the first, the last or any cell changed matters.
            changed[usize::from(at)] =
                u8::from(differing as u8 != 0) | u8::from(differing != 0) << 1 | u8::from(differing >> 56 != 0) << 7;
            any |= differing;
        }
        any != 0
    }

    /// The next states of eight cells at each of `places`, under a rule that asks for `N` cells.
    #[inline(always)]
    fn look_up<const N: usize>(&self, cells: &[u8], places: &[u16], results: &mut [u64]) {
        let (offsets, states) = (&self.offsets[..N], self.tree.states() as u32);
        let (branches, root) = (self.tree.branches(), self.tree.root());
        let table = self.flat.as_deref().unwrap_or(self.tree.leaves());
        for (&place, result) in places.iter().zip(results) {
            let mut indices = [if self.flat.is_some() { 0 } else { root }; 8];
            for (level, &offset) in offsets.iter().enumerate() {
                let eight = &cells[(8 * usize::from(place)).wrapping_add_signed(offset)..][..8];
                for (index, &state) in indices.iter_mut().zip(eight) {
                    *index = u32::from(state)
                        + match self.flat {
                            Some(_) => *index * states,
                            None if level == 0 => *index,
                            None => branches.get(*index as usize).copied().unwrap_or(0),
                        };
                }
            }
            let mut next = [0; 8];
            for (next, index) in next.iter_mut().zip(indices) {
                *next = table.get(index as usize).copied().unwrap_or(0);
            }
            *result = u64::from_le_bytes(next);
        }
    }
}
