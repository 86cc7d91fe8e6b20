//! A rule of many states as a decision tree, in which equal branches are one. Tables and trees both become this.

use std::fmt;

/// A rule as a decision tree. Each node tests one cell of the 3 × 3 neighbourhood, and has an entry for each state.
/// Nodes of the last level are in `leaves`, and their entries are next states. The others are in `branches`, and their
/// entries are the offsets of nodes of the next level.
#[derive(PartialEq, Eq)]
pub struct Decisions {
    states: usize,
    order: Vec<usize>,
    branches: Vec<u32>,
    leaves: Vec<u8>,
}

impl Decisions {
    /// The most entries in a decision tree, over all its nodes. That is enough for any rule of 32 states and four
    /// neighbours.
    pub const MOST_ENTRIES: usize = 36_000_000;

    /// An empty decision tree for a rule with this many `states`. `order` lists the cells that it tests from the root
    /// down, each numbered in reading order from 0 at the north-west to 8.
    pub fn new(states: usize, order: Vec<usize>) -> Self {
        Self { states, order, branches: Vec::new(), leaves: Vec::new() }
    }

    /// Appends a node, and returns its offset, or `None` if the tree is full. `level` is the number of cells still to
    /// be tested. There is one entry for each state: a next state at level 1, and otherwise the offset of a child. The
    /// root must be added last.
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

    /// The number of the rule's states, which is also the number of entries in each node.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The cells that the tree tests, from the root down. Each is numbered in reading order, from 0 at the north-west
    /// to 8 at the south-east.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The offset of the root node in [`Self::branches`]. The tree must be complete.
    pub fn root(&self) -> u32 {
        (self.branches.len() - self.states) as u32
    }

    /// The entries of all nodes above the last level, concatenated. Each is the offset of a node of the next level.
    pub fn branches(&self) -> &[u32] {
        &self.branches
    }

    /// The entries of all nodes of the last level, concatenated. Each is a cell's next state.
    pub fn leaves(&self) -> &[u8] {
        &self.leaves
    }

    /// Takes one step down the tree from the node at offset `node`, whose tested cell is in `state`. `level` is the
    /// number of cells still to be tested. Returns the next state at level 1, and otherwise the offset of a child.
    pub fn entry(&self, level: usize, node: u32, state: usize) -> u32 {
        if level == 1 { self.leaves[node as usize + state].into() } else { self.branches[node as usize + state] }
    }

    /// The next state of the centre cell, given the states of the 3 × 3 `cells` in reading order.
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
