//! Looking cells up in a decision tree that is too large to spell out as one table.
//!
//! A lookup costs far more than the arithmetic on an index. So a *stage* takes as many levels of the tree as keep its
//! table small, with their neighbours' states as the digits of one index. Eight cells go through the stages together.

use glidefield_model::rule::Decisions;
use rustc_hash::FxHashMap;

use super::lookup::Wanted;

/// A stage takes more than one neighbour only if its table then has no more entries than this. Such a table is made in
/// a fraction of a millisecond, and the digits of its index fit in 16 bits.
const MOST_ENTRIES: usize = 1 << 15;

/// Some consecutive levels of the tree.
struct Stage {
    neighbours: usize,
    /// For each node at which the stage can start, an entry for each value of the digits. It is the index of the first
    /// entry of a node in the next stage, or in the last stage the cell's next state.
    entries: Vec<u32>,
}

pub(super) struct StagedSearch {
    states: u64,
    stages: Vec<Stage>,
}

impl StagedSearch {
    pub(super) fn new(tree: &Decisions) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        let mut level = tree.order().len();
        let mut starts = vec![tree.root()];
        while level > 0 {
            let mut entries = children(tree, level, &starts);
            let mut neighbours = 1;
            while neighbours < level && entries.len() * tree.states() <= MOST_ENTRIES {
                entries = children(tree, level - neighbours, &entries);
                neighbours += 1;
            }
            // The stage before has only numbered the nodes at which this one starts.
            let each_node = (entries.len() / starts.len()) as u32;
            for entry in stages.last_mut().into_iter().flat_map(|stage| &mut stage.entries) {
                *entry *= each_node;
            }
            level -= neighbours;
            if level > 0 {
                starts = number(&mut entries);
            }
            stages.push(Stage { neighbours, entries });
        }
        Self { states: tree.states() as u64, stages }
    }

    /// Writes the next states of the `wanted` cells to `results`, a byte a cell.
    #[inline(always)]
    pub(super) fn look_up(&self, wanted: Wanted<'_>, results: &mut [u64]) {
        const EVERY_OTHER: u64 = 0x00ff_00ff_00ff_00ff;
        for (&place, result) in wanted.places.iter().zip(results) {
            let mut reached = [0u32; 8];
            let mut offsets = wanted.offsets.iter();
            for stage in &self.stages {
                // The digits of the even cells and of the odd cells, in 16 bits each.
                let mut digits = [0u64; 2];
                for &offset in offsets.by_ref().take(stage.neighbours) {
                    let eight = u64::from_le_bytes(wanted.beside(place, offset));
                    digits[0] = digits[0].wrapping_mul(self.states).wrapping_add(eight & EVERY_OTHER);
                    digits[1] = digits[1].wrapping_mul(self.states).wrapping_add(eight >> 8 & EVERY_OTHER);
                }
                for (at, reached) in reached.iter_mut().enumerate() {
                    let index = *reached as usize + usize::from((digits[at % 2] >> (at / 2 * 16)) as u16);
                    // Beyond a window's edge lie stale states, perhaps of another rule. Their results are never used.
                    *reached = stage.entries.get(index).copied().unwrap_or(0);
                }
            }
            *result = u64::from_le_bytes(reached.map(|state| state as u8));
        }
    }
}

/// The entries of each of the `nodes` of this `level` of `tree`, in order.
fn children(tree: &Decisions, level: usize, nodes: &[u32]) -> Vec<u32> {
    nodes.iter().flat_map(|&node| (0..tree.states()).map(move |state| tree.entry(level, node, state))).collect()
}

/// Replaces each of the `nodes` by its place in the list of the distinct ones, and returns that list.
fn number(nodes: &mut [u32]) -> Vec<u32> {
    let mut distinct = Vec::new();
    let mut places = FxHashMap::default();
    for node in nodes {
        *node = *places.entry(*node).or_insert_with(|| {
            distinct.push(*node);
            distinct.len() as u32 - 1
        });
    }
    distinct
}
