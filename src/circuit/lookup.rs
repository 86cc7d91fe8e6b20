//! A large decision tree, in the form in which kernels look cells up in it.

use std::borrow::Cow;
use std::sync::Arc;

use glidefield_model::rule::Decisions;

/// A flat table of up to this many bytes stays in a core's cache.
const CACHED: usize = 1 << 20;

/// A rule whose next states are read from a table, and not computed by gates.
#[derive(Clone)]
pub struct LookupRule {
    /// The rule. A kernel walks down it, unless the table [is flat](Self::is_flat).
    pub tree: Arc<Decisions>,
}

impl LookupRule {
    /// Whether a cell takes one look in a table of every neighbourhood, and not a walk down the tree.
    pub fn is_flat(&self) -> bool {
        let size = self.tree.states().checked_pow(self.tree.order().len() as u32);
        size.is_some_and(|size| size <= CACHED.max(2 * self.tree.leaves().len()))
    }

    /// The next states. In a flat table, the cells in the tree's order are the digits of the index, the highest first.
    pub fn next_states(&self) -> Cow<'_, [u8]> {
        if !self.is_flat() {
            return self.tree.leaves().into();
        }
        let mut flat = Vec::new();
        self.flatten(self.tree.order().len(), self.tree.root(), &mut flat);
        flat.into()
    }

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
