//! A rule of many states as a decision tree, in which equal branches are one. Tables and trees both become this.

use std::fmt;

/// Each node asks for the state of one cell, and has an entry for each answer. Nodes of the last level are `leaves`,
/// whose entries are next states. The others are `branches`, whose entries are where a node of the next level starts.
#[derive(PartialEq, Eq)]
pub struct Decisions {
    states: usize,
    order: Vec<usize>,
    branches: Vec<u32>,
    leaves: Vec<u8>,
}

impl Decisions {
    /// The most entries of all nodes together. That holds any rule of 32 states and four neighbours.
    pub const MOST_ENTRIES: usize = 36_000_000;

    /// A tree with no nodes yet, which asks for the cells in `order`: from 0 at the north-west to 8, in reading order.
    pub fn new(states: usize, order: Vec<usize>) -> Self {
        Self { states, order, branches: Vec::new(), leaves: Vec::new() }
    }

    /// Adds a node that has `level` cells left to ask for, and returns where it starts, unless the tree is full. The
    /// last node is the root.
    pub fn add(&mut self, level: usize, entries: &[u32]) -> Option<u32> {
        if self.branches.len() + self.leaves.len() + self.states > Self::MOST_ENTRIES {
            return None;
        }
        let start = if level == 1 { self.leaves.len() } else { self.branches.len() };
        if level == 1 {
            self.leaves.extend(entries.iter().map(|&state| state as u8))
        } else {
            self.branches.extend(entries)
        }
        Some(start as u32)
    }

    /// The number of the rule's states, which is also that of each node's entries.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The cells that it asks for, from the root down. Each is from 0 at the north-west to 8, in reading order.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// Where the first node to ask starts in [`Self::branches`]. The tree must be complete.
    pub fn root(&self) -> u32 {
        (self.branches.len() - self.states) as u32
    }

    /// The nodes above the last level, end to end. Each entry is where a node of the next level starts.
    pub fn branches(&self) -> &[u32] {
        &self.branches
    }

    /// The nodes of the last level, end to end. Each entry is a next state.
    pub fn leaves(&self) -> &[u8] {
        &self.leaves
    }

    /// The entry for `state` in a node of `level`.
    pub fn entry(&self, level: usize, node: u32, state: usize) -> u32 {
        if level == 1 { self.leaves[node as usize + state].into() } else { self.branches[node as usize + state] }
    }

    /// The next state of the middle of nine `cells`, in reading order.
    pub fn next(&self, cells: &[u8; 9]) -> u8 {
        let levels = (1..=self.order.len()).rev().zip(&self.order);
        levels.fold(self.root(), |node, (level, &cell)| self.entry(level, node, cells[cell].into())) as u8
    }
}

impl fmt::Debug for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a tree of {} states and {} entries", self.states, self.branches.len() + self.leaves.len())
    }
}
