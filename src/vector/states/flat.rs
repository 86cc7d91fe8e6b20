//! Looking cells up in one table of every neighbourhood, which a small decision tree is spelt out as.
//!
//! The indices are worked out in one short loop, and looked up in another, so that their cache misses overlap.

use glidefield_circuit::TreeLookup;
use glidefield_process::machine;

use super::lookup::Wanted;

pub(super) struct FlatSearch {
    states: u32,
    next_states: Vec<u8>,
}

impl FlatSearch {
    /// `None` unless the rule is flat, and reads five cells or all nine.
    pub(super) fn new(lookup: &TreeLookup) -> Option<Self> {
        if !lookup.is_flat() || !matches!(lookup.tree.order().len(), 5 | 9) {
            return None;
        }
        Some(Self { states: lookup.tree.states() as u32, next_states: machine::in_large_pages(&lookup.next_states()) })
    }

    /// Writes the next states of the `wanted` cells to `results`, a byte a cell. `indices` is working memory, as long
    /// as `results`.
    #[inline(always)]
    pub(super) fn look_up(&self, wanted: Wanted<'_>, indices: &mut [[u32; 8]], results: &mut [u64]) {
        if wanted.offsets.len() == 5 {
            self.index::<5>(wanted, indices);
        } else {
            self.index::<9>(wanted, indices);
        }
        let last = self.next_states.len() as u32 - 1;
        for index in indices.as_flattened_mut() {
            *index = last.min(*index);
        }
        for (result, &index) in bytemuck::cast_slice_mut::<_, u8>(results).iter_mut().zip(indices.as_flattened()) {
            // SAFETY: every index has just been clamped to the last entry of `next_states`.
            *result = unsafe { *self.next_states.get_unchecked(index as usize) };
        }
    }

    /// For each eight `wanted` cells, writes to `indices` where their next states
    /// are in a table of all neighbourhoods of `N` cells. The `N` states are the index's digits.
    #[inline(always)]
    fn index<const N: usize>(&self, wanted: Wanted<'_>, indices: &mut [[u32; 8]]) {
        // `wanted.offsets` gives the distance, in cells, from a cell to each of the `N` cells that the rule reads.
        let offsets: [isize; N] = std::array::from_fn(|at| wanted.offsets[at]);
        let states = self.states;
        for (&place, indices) in wanted.places.iter().zip(indices) {
            let mut sums = [0u32; 8];
            for offset in offsets {
                let eight = wanted.beside(place, offset);
                for at in 0..8 {
                    sums[at] = sums[at].wrapping_mul(states).wrapping_add(eight[at].into());
                }
            }
            // `black_box` makes the compiler vectorise over these eight cells, and not over several turns of the outer
            // loop.
            *std::hint::black_box(indices) = sums;
        }
    }
}
