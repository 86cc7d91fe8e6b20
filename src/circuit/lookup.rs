//! A large table, in the form in which kernels look cells up in it.

use std::borrow::Cow;
use std::sync::Arc;

use glidefield_model::rule::Decisions;

use super::Matcher;

/// A flat table of up to this many bytes stays in a core's cache.
const CACHED: usize = 1 << 20;

/// A rule whose next states are read from a table, and not computed by gates.
#[derive(Clone)]
pub enum LookupRule {
    /// The rule's decision tree.
    Tree(TreeLookup),
    /// The rule's transitions, for a table that has no decision tree.
    Transitions(Arc<Matcher>),
}

impl LookupRule {
    /// The cells that a lookup reads, in the order in which it takes them. Each is an index into the 3 × 3 cells in
    /// reading order.
    pub fn order(&self) -> &[usize] {
        match self {
            Self::Tree(lookup) => lookup.tree.order(),
            Self::Transitions(matcher) => &matcher.cells,
        }
    }
}

/// A decision tree that has too many nodes to become gates.
#[derive(Clone)]
pub struct TreeLookup {
    /// The rule as a decision tree. A kernel walks down the tree, unless the rule [is flat](Self::is_flat): small
    /// enough for one table of every neighbourhood.
    pub tree: Arc<Decisions>,
}

impl TreeLookup {
    /// Whether to look cells up in one flat table of every neighbourhood, instead of walking down the decision tree.
    /// That is so if the table fits in a core's cache, or is at most twice the size of the tree's leaves.
    pub fn is_flat(&self) -> bool {
        let size = self.tree.states().checked_pow(self.tree.order().len() as u32);
        size.is_some_and(|size| size <= CACHED.max(2 * self.tree.leaves().len()))
    }

    /// The array from which a kernel reads next states: a flat table of every neighbourhood if that is small enough, or
    /// else the decision tree's leaves. A flat table's index has one digit for each cell's state, in the order in which
    /// the tree tests the cells, most significant first.
    pub fn next_states(&self) -> Cow<'_, [u8]> {
        if !self.is_flat() {
            return self.tree.leaves().into();
        }
        let mut flat = Vec::new();
        self.flatten(self.tree.order().len(), self.tree.root(), &mut flat);
        flat.into()
    }

    /// Appends to `flat` the next state for every path down from `node` of the decision tree. `level` is the number of
    /// cells still to be tested, so 1 is a leaf.
    fn flatten(&self, level: usize, node: u32, flat: &mut Vec<u8>) {
        let states = self.tree.states();
        if level == 1 {
            flat.extend(&self.tree.leaves()[node as usize..][..states]);
            return;
        }
        for state in 0..states {
            self.flatten(level - 1, self.tree.entry(level, node, state), flat);
        }
    }
}
