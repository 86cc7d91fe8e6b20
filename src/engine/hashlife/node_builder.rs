//! One thread's way to add squares to a store, which other threads may be adding to as well.

use super::leaf::Leaf;
use super::pool::{Item, PoolWriter, Values};
use super::store::{BLANK, Branch, Id, LEAF, MemoisedResult, Stop};

/// The squares of a store, to read.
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

pub(super) struct NodeBuilder<'a, L: Leaf> {
    pub(super) branches: PoolWriter<'a, Branch>,
    pub(super) leaves: PoolWriter<'a, L>,
}

impl<'a, L: Leaf> NodeBuilder<'a, L> {
    #[inline(always)]
    pub(super) fn squares(&self) -> Squares<'a, L> {
        Squares { branches: self.branches.values(), leaves: self.leaves.values() }
    }

    /// Whether other threads are adding squares too.
    #[inline(always)]
    pub(super) fn is_shared(&self) -> bool {
        self.branches.is_shared()
    }

    #[inline(always)]
    pub(super) fn join(&mut self, children: Branch) -> Result<Id, Stop> {
        if children == [BLANK; 4] {
            return Ok(BLANK);
        }
        self.branches.intern(&children, children.hash()).ok_or(Stop::BranchesFull)
    }

    /// Joins many at once, onto the end of `ids`. A search misses the cache twice, and here those misses overlap.
    pub(crate) fn join_all(&mut self, all: &[Branch], ids: &mut Vec<Id>) -> Result<(), Stop> {
        /// A pool of this many branches stays in the cache.
        const CACHED: u32 = 1 << 14;
        let branches = self.branches.values();
        if branches.limit() > CACHED {
            all.iter().for_each(|children| branches.prefetch_entry(children.hash()));
            all.iter().for_each(|children| branches.prefetch_value(children.hash()));
        }
        all.iter().try_for_each(|&children| self.join(children).map(|id| ids.push(id)))
    }

    #[inline(always)]
    pub(super) fn leaf(&mut self, cells: &L, hash: u64) -> Result<Id, Stop> {
        if cells.same(&L::zeroed()) {
            return Ok(BLANK);
        }
        self.leaves.intern(cells, hash).map(|index| index | LEAF).ok_or(Stop::LeavesFull)
    }

    /// The middle half of the square of `level` that these four make.
    pub(super) fn middle(&mut self, four: Branch, level: u32) -> Result<Id, Stop> {
        if level > L::LEVEL + 1 {
            return self.join(std::array::from_fn(|at| self.squares().children(four[at])[3 - at]));
        }
        let cells = L::middle(four.map(|id| self.squares().cells(id)));
        self.leaf(&cells, cells.hash())
    }
}
