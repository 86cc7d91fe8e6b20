//! Looking cells up in a decision tree, or in the flat table that a small one is spelt out as.
//!
//! Each stage is a short loop over all the cells that are wanted, so that their cache misses overlap.

use std::sync::Arc;

use glidefield_circuit::TreeLookup;
use glidefield_model::rule::Decisions;
use glidefield_process::machine;

use super::lookup::Wanted;

pub(super) struct TreeSearch {
    tree: Arc<Decisions>,
    /// Whether the table lists every neighbourhood, so that no walk down the decision tree is needed.
    is_flat: bool,
    next_states: Vec<u8>,
}

impl TreeSearch {
    pub(super) fn new(lookup: &TreeLookup) -> Self {
        let next_states = machine::in_large_pages(&lookup.next_states());
        Self { tree: Arc::clone(&lookup.tree), is_flat: lookup.is_flat(), next_states }
    }

    /// Writes the next states of the `wanted` cells to `results`, a byte a cell. `indices` is working memory, as long
    /// as `results`.
    #[inline(always)]
    pub(super) fn look_up(&self, wanted: Wanted<'_>, indices: &mut [[u32; 8]], results: &mut [u64]) {
        match (self.is_flat, wanted.offsets.len()) {
            (true, 5) => self.index::<5>(wanted, indices),
            (true, 9) => self.index::<9>(wanted, indices),
            _ => self.walk(wanted, indices),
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
        let states = self.tree.states() as u32;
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

    /// For each eight `wanted` cells, writes to `indices` where their next states
    /// are in the rule's table. It takes one neighbour at a time, as the next digit of the index if the table lists
    /// every neighbourhood (is flat), and otherwise as the next branch of the decision tree.
    #[inline(always)]
    fn walk(&self, wanted: Wanted<'_>, indices: &mut [[u32; 8]]) {
        let branches = self.tree.branches();
        let states = self.tree.states() as u32;
        indices.fill([if self.is_flat { 0 } else { self.tree.root() }; 8]);
        for (level, &offset) in wanted.offsets.iter().enumerate() {
            let all = indices.as_flattened_mut();
            if self.is_flat {
                for index in all {
                    *index = index.wrapping_mul(states);
                }
            } else if let Some(last) = branches.len().checked_sub(1).filter(|_| level > 0) {
                for index in all {
                    *index = branches[last.min(*index as usize)];
                }
            }
            for (&place, indices) in wanted.places.iter().zip(&mut *indices) {
                let eight = wanted.beside(place, offset);
                let indices = std::hint::black_box(indices);
                for at in 0..8 {
                    indices[at] = indices[at].wrapping_add(eight[at].into());
                }
            }
        }
    }
}
