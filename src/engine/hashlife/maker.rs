//! One thread's way to add squares to a store, which other threads may be adding to as well.

use super::leaf::Leaf;
use super::pool::{Item, Supply};
use super::store::{BLANK, Branch, Id, LEAF, Stop, Store};

#[derive(Clone, Default)]
pub(crate) struct Supplies {
    branches: Supply,
    leaves: Supply,
}

pub(crate) struct Maker<'a, L: Leaf> {
    pub store: &'a Store<L>,
    pub(crate) supplies: Supplies,
    /// Whether there are such threads.
    pub shared: bool,
}

impl<L: Leaf> Maker<'_, L> {
    #[inline(always)]
    pub(super) fn join(&mut self, children: Branch) -> Result<Id, Stop> {
        if children == [BLANK; 4] {
            return Ok(BLANK);
        }
        let index = self.store.branches.intern(&children, children.hash(), &mut self.supplies.branches, self.shared);
        index.ok_or(Stop::BranchesFull)
    }

    /// Joins many at once, onto the end of `ids`. A search misses the cache twice, and here those misses overlap.
    pub(crate) fn join_all(&mut self, all: &[Branch], ids: &mut Vec<Id>) -> Result<(), Stop> {
        /// A pool of this many branches stays in the cache.
        const CACHED: u32 = 1 << 14;
        let branches = &self.store.branches;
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
        let index = self.store.leaves.intern(cells, hash, &mut self.supplies.leaves, self.shared);
        index.map(|index| index | LEAF).ok_or(Stop::LeavesFull)
    }

    /// The middle half of the square of `level` that these four make.
    pub(super) fn middle(&mut self, four: Branch, level: u32) -> Result<Id, Stop> {
        if level > L::LEVEL + 1 {
            return self.join(std::array::from_fn(|at| self.store.children(four[at])[3 - at]));
        }
        let cells = L::middle(four.map(|id| self.store.cells(id)));
        self.leaf(&cells, cells.hash())
    }
}
