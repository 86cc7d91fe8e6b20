//! One thread's way to add squares to a store, which other threads may be adding to as well.

use super::leaf::Leaf;
use super::pool::{Item, PoolWriter, Values};
use super::store::{BLANK, Branch, Id, LEAF, MemoisedResult, Stop};

/// Read-only access to the quadtree's nodes: its branches and its leaves.
#[derive(Clone, Copy)]
pub(super) struct Squares<'a, L: Leaf> {
    pub(super) branches: &'a Values<Branch>,
    pub(super) leaves: &'a Values<L>,
}

impl<'a, L: Leaf> Squares<'a, L> {
    #[inline(always)]
    pub(super) fn children(self, id: Id) -> Branch {
        self.branches.get(id).value
    }

    #[inline(always)]
    pub(super) fn memoised_result(self, id: Id) -> &'a MemoisedResult {
        &self.branches.get(id).note
    }

    #[inline(always)]
    pub(super) fn cells(self, id: Id) -> &'a L {
        &self.leaves.get(id & !LEAF).value
    }
}

/// One thread's handle for adding nodes to the quadtree's store.
pub(super) struct NodeBuilder<'a, L: Leaf> {
    pub(super) branches: PoolWriter<'a, Branch>,
    pub(super) leaves: PoolWriter<'a, L>,
}

impl<'a, L: Leaf> NodeBuilder<'a, L> {
    #[inline(always)]
    pub(super) fn squares(&self) -> Squares<'a, L> {
        Squares { branches: self.branches.values(), leaves: self.leaves.values() }
    }

    /// Whether other threads are adding nodes to the same store.
    #[inline(always)]
    pub(super) fn is_shared(&self) -> bool {
        self.branches.is_shared()
    }

    /// The id of the branch with these four `children`, which is added if it is new. Fails if the pool of branches is
    /// full.
    #[inline(always)]
    pub(super) fn join(&mut self, children: Branch) -> Result<Id, Stop> {
        if children == [BLANK; 4] {
            return Ok(BLANK);
        }
        self.branches.intern(&children, children.hash()).ok_or(Stop::BranchesFull)
    }

    /// Finds or adds a branch for each set of four children in `all`, and appends the branches' ids to `ids`. A lookup
    /// misses the CPU's cache twice, and prefetching for the whole batch lets those misses overlap.
    pub(crate) fn join_all(&mut self, all: &[Branch], ids: &mut Vec<Id>) -> Result<(), Stop> {
        /// A pool of up to this many branches stays in the CPU's cache, and needs no prefetching.
        const CACHED: u32 = 1 << 14;
        let branches = self.branches.values();
        if branches.limit() > CACHED {
            all.iter().for_each(|children| branches.prefetch_entry(children.hash()));
            all.iter().for_each(|children| branches.prefetch_value(children.hash()));
        }
        all.iter().try_for_each(|&children| self.join(children).map(|id| ids.push(id)))
    }

    /// The id of the leaf with these `cells`, which is added if it is new. `hash` is the hash of `cells`. Fails if the
    /// pool of leaves is full.
    #[inline(always)]
    pub(super) fn leaf(&mut self, cells: &L, hash: u64) -> Result<Id, Stop> {
        if cells.same(&L::zeroed()) {
            return Ok(BLANK);
        }
        self.leaves.intern(cells, hash).map(|index| index | LEAF).ok_or(Stop::LeavesFull)
    }

    /// The node at the centre of the square that the nodes `four` make, in reading order. That square has 2^`level`
    /// cells a side, and the result has half as many.
    pub(super) fn middle(&mut self, four: Branch, level: u32) -> Result<Id, Stop> {
        if level > L::LEVEL + 1 {
            return self.join(std::array::from_fn(|at| self.squares().children(four[at])[3 - at]));
        }
        let cells = L::middle(four.map(|id| self.squares().cells(id)));
        self.leaf(&cells, cells.hash())
    }
}
