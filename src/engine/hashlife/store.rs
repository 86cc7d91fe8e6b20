//! The squares of a quadtree, each stored once, and the mark-and-sweep garbage collector that reclaims them.
//!
//! Leaves and branches are interned in a [`Pool`] each. When a pool is full, the work in hand unwinds, naming the
//! squares that it still needs. The pool is then grown or its garbage is collected, and the work starts again and finds
//! its earlier results.
//!
//! A collection marks all that can be reached from its roots. At first it follows memoised results too; if that would
//! free too little, it marks again without them. Squares that survive keep their ids. The hash tables are then rebuilt,
//! and results that point to a freed square are forgotten.
//!
//! Marking and rebuilding are together called *upkeep*. Upkeep can itself be paused, and no square may be added until
//! [`Store::upkeep`] reports that it is complete.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Zeroable;
use rayon::ThreadPool;

use super::leaf::Leaf;
use super::node_builder::{NodeBuilder, Squares};
use super::pool::{IndexBitmap, Item, Pool};
use crate::memory::Allowance;
use crate::{Budget, EngineError};

/// The id of a quadtree node of any level. The ids of leaves have the top bit set.
pub(super) type Id = u32;

/// The id of the node with no cells, at every level.
pub(crate) const BLANK: Id = 0;
/// The bit that is set in the id of a leaf.
pub(crate) const LEAF: Id = 1 << 31;
/// An id that no square has, since a blank leaf's is [`BLANK`]. It marks records in the pool of branches that are not
/// squares.
pub(crate) const NO_SQUARE: Id = LEAF;

/// Once the pools of nodes take this many bytes, all threads help to rebuild their hash tables.
const WORTH_SHARING: u64 = 8 << 20;

/// A quadtree node that is not a leaf: the ids of its north-west, north-east, south-west and south-east children.
pub(crate) type Branch = [Id; 4];

/// A branch's memoised result, in one atomic word: the id of its middle half some generations later, and a tag that
/// says for which rule, step and background that holds. A tag of 0 means that there is no result.
#[derive(Default, Zeroable)]
pub(super) struct MemoisedResult(AtomicU64);

impl MemoisedResult {
    /// The id of the memoised node, and the tag that says for which step it is valid.
    #[inline(always)]
    pub(super) fn get(&self) -> (Id, u32) {
        let both = self.0.load(Ordering::Acquire);
        (both as Id, (both >> 32) as u32)
    }

    #[inline(always)]
    pub(super) fn set(&self, result: Id, tag: u32) {
        self.0.store(u64::from(tag) << 32 | u64::from(result), Ordering::Release);
    }

    /// Marks this node as being worked on, by atomically replacing the result and tag that were `seen` with a blank
    /// result and `tag`. Returns `false` if another thread has changed them since.
    #[inline(always)]
    pub(super) fn claim(&self, seen: (Id, u32), tag: u32) -> bool {
        let seen = u64::from(seen.1) << 32 | u64::from(seen.0);
        self.0.compare_exchange(seen, u64::from(tag) << 32, Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }
}

/// A folded multiply, which mixes two words of a hash into one.
#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

const KEYS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];

impl Item for Branch {
    type Note = MemoisedResult;

    #[inline(always)]
    fn hash(&self) -> u64 {
        let [north, south]: [u64; 2] = bytemuck::cast(*self);
        fold(north ^ KEYS[0], south ^ KEYS[1]).wrapping_mul(KEYS[0])
    }

    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        bytemuck::cast::<_, u128>(*self) == bytemuck::cast::<_, u128>(*other)
    }
}

/// Hashes `N` pairs of words. Each pair is mixed with keys that depend on its position, so that the order matters.
#[inline(always)]
pub(crate) fn hash_words<const N: usize>(words: [[u64; 2]; N]) -> u64 {
    let part = |(at, [a, b]): (u64, [u64; 2])| fold(a ^ KEYS[0].wrapping_mul(at), b ^ KEYS[1].wrapping_mul(at));
    fold((1..).zip(words).map(part).fold(0, u64::wrapping_add), KEYS[0])
}

/// Why work on the tree stopped short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    LeavesFull,
    BranchesFull,
    /// The work paused, and can be resumed: its time or allowed work ran out, or another thread stopped.
    Paused,
}

/// The state of a garbage collection that is still marking the reachable nodes.
struct MarkPhase {
    /// Which pool of nodes was full, the leaves or the branches, and so caused this collection.
    cause: Stop,
    roots: Vec<Id>,
    /// Whether the memoised results of reachable nodes are kept too. If that frees too little, marking starts again
    /// without them.
    keeps_results: bool,
    /// Nodes that have been reached, but not yet marked.
    pending: Vec<Id>,
    leaves: IndexBitmap,
    branches: IndexBitmap,
}

/// Some of the work of rebuilding the hash tables: a range in each pool.
#[derive(Clone)]
struct PoolRanges {
    leaves: Range<u32>,
    branches: Range<u32>,
}

impl PoolRanges {
    fn longest(&self) -> usize {
        self.leaves.len().max(self.branches.len())
    }

    /// Calls `work` on each of the `threads` with an equal part of the ranges, or else on this thread with all. It is
    /// also told whether other threads are at work.
    fn share_out(&self, threads: Option<&ThreadPool>, work: impl Fn(Self, bool) + Sync) {
        let Some(threads) = threads else { return work(self.clone(), false) };
        threads.broadcast(|thread| {
            let share = |all: &Range<u32>| {
                let at = |part: usize| all.start + (all.len() * part / thread.num_threads()) as u32;
                at(thread.index())..at(thread.index() + 1)
            };
            work(Self { leaves: share(&self.leaves), branches: share(&self.branches) }, true);
        });
    }
}

/// All the nodes of a quadtree, each stored once, with their garbage collector.
pub(super) struct Store<L: Leaf> {
    pub branches: Pool<Branch>,
    pub leaves: Pool<L>,
    allowance: Allowance,
    marking: Option<MarkPhase>,
    /// The number of garbage collections so far. Each may let node ids be reused.
    pub collections: u64,
    /// The number of garbage collections that had to drop memoised results, since the engine last reset this count. It
    /// measures how tight memory is.
    pub(crate) strain: u32,
}

impl<L: Leaf> Store<L> {
    /// An empty store of quadtree nodes that may grow up to `allowance`. Fails if even its starting size does not fit.
    pub(super) fn new(allowance: Allowance) -> Result<Self, EngineError> {
        let bytes = allowance.bytes();
        let refusal = |_| allowance.refusal(allowance.bytes().into());
        // Branch nodes and leaf nodes have separate pools. Memory that one pool has taken is lost to the other, so
        // neither may take all of it.
        let branches = Pool::new(bytes / 8 * 7).map_err(refusal)?;
        let leaves = Pool::new(bytes / 4 * 3).map_err(refusal)?;
        let mut store = Self { branches, leaves, allowance, marking: None, collections: 0, strain: 0 };
        store.allowance.check(store.bytes().into())?;
        store.rebuild_tables(&Budget::default(), None);
        Ok(store)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.branches.bytes() + self.leaves.bytes()
    }

    #[inline(always)]
    fn squares(&self) -> Squares<'_, L> {
        Squares { branches: &self.branches, leaves: &self.leaves }
    }

    #[inline(always)]
    pub(super) fn children(&self, id: Id) -> Branch {
        self.squares().children(id)
    }

    #[inline(always)]
    pub(super) fn memoised_result(&self, id: Id) -> &MemoisedResult {
        self.squares().memoised_result(id)
    }

    #[inline(always)]
    pub(super) fn cells(&self, id: Id) -> &L {
        self.squares().cells(id)
    }

    /// A node builder for each of `count` threads.
    #[inline(always)]
    pub(super) fn builders(&mut self, count: usize) -> impl Iterator<Item = NodeBuilder<'_, L>> {
        self.branches
            .writers(count)
            .zip(self.leaves.writers(count))
            .map(|(branches, leaves)| NodeBuilder { branches, leaves })
    }

    #[inline(always)]
    pub(super) fn builder(&mut self) -> NodeBuilder<'_, L> {
        self.builders(1).next().expect("one was asked for")
    }

    pub(super) fn join(&mut self, children: Branch) -> Result<Id, Stop> {
        self.builder().join(children)
    }

    pub(super) fn leaf(&mut self, cells: &L) -> Result<Id, Stop> {
        self.builder().leaf(cells, cells.hash())
    }

    pub(super) fn middle(&mut self, four: Branch, level: u32) -> Result<Id, Stop> {
        self.builder().middle(four, level)
    }

    /// Whether there is room for `threads` threads to add nodes at once. Each holds nodes and free indices of its own,
    /// which a store at its memory cap may need for even a single thread to make progress.
    pub(super) fn has_room_for(&self, threads: usize) -> bool {
        // `self.strain` counts recent garbage collections that had to drop memoised results.
        let least = self.branches.limit().min(self.leaves.limit()) as usize;
        self.collections == 0 || (self.strain == 0 && least >= 4096 * threads)
    }

    /// Grows the pool of leaves or of branches, whichever `cause` says is full. Returns `false` if there is no memory
    /// for a worthwhile growth.
    pub(super) fn grow(&mut self, cause: Stop) -> bool {
        fn grow<T: Item>(pool: &mut Pool<T>, spare: u64) -> bool {
            /// Each growth rebuilds the hash table, so a pool of up to this many nodes grows fourfold. A larger one
            /// only doubles, to waste less memory.
            const SMALL_POOL: u64 = 1 << 20;
            let limit = u64::from(pool.limit());
            let wanted = limit * if limit <= SMALL_POOL { 3 } else { 1 };
            // Half of the spare memory is left for the other pool.
            let more = wanted.min(spare / 2 / Pool::<T>::BYTES_AN_ITEM).min(u64::from(pool.most()) - limit) / 64 * 64;
            more > limit / 16 && pool.resize((limit + more) as u32).is_ok()
        }
        // Hold back a quarter of the cap, or 8 MiB if that is less, for what the process needs beside the nodes.
        let cap = self.allowance.bytes();
        let spare = (cap - (cap / 4).min(8 << 20)).saturating_sub(self.bytes());
        if cause == Stop::LeavesFull { grow(&mut self.leaves, spare) } else { grow(&mut self.branches, spare) }
    }

    /// Begins a garbage collection, which `upkeep` then carries out. It keeps all nodes reachable from `roots` and from
    /// the roots' memoised results. If `keeps_results` is set, it keeps the results of all those nodes too. `cause`
    /// says which pool was full.
    pub(super) fn collect(&mut self, cause: Stop, roots: Vec<Id>, keeps_results: bool) {
        let results = roots.iter().filter(|&&id| id & LEAF == 0).map(|&id| self.memoised_result(id).get().0);
        let pending = roots.iter().copied().chain(results).collect();
        let leaves = IndexBitmap::new(self.leaves.limit());
        let branches = IndexBitmap::new(self.branches.limit());
        self.marking = Some(MarkPhase { cause, roots, keeps_results, pending, leaves, branches });
    }

    /// Fails if work that needs `bytes` of memory would exceed the memory cap even with nothing else stored.
    pub(crate) fn permit(&self, bytes: u128) -> Result<(), EngineError> {
        self.allowance.check(bytes)
    }

    pub(super) fn refusal(&self) -> EngineError {
        self.allowance.refusal(u128::from(self.allowance.bytes()) + 1)
    }

    /// Continues any pending garbage collection and rebuilding of the hash tables, until `budget` runs out. Returns
    /// whether all is done; no node may be added until it is. Fails if a collection frees too little memory.
    pub(crate) fn upkeep(&mut self, budget: &Budget, worker_pool: Option<&ThreadPool>) -> Result<bool, EngineError> {
        // `marking` is the garbage collection's mark phase, and `self.strain` counts collections that had to drop
        // memoised results.
        while let Some(mut marking) = self.marking.take() {
            if !self.mark(&mut marking, budget) {
                self.marking = Some(marking);
                return Ok(false);
            }
            let (kept, limit) = match marking.cause {
                Stop::LeavesFull => (marking.leaves.count(), self.leaves.limit()),
                _ => (marking.branches.count(), self.branches.limit()),
            };
            if marking.keeps_results && kept > limit / 3 * 2 {
                // Too few nodes would be freed, so restart the garbage collection. `false` lets it drop memoised
                // results.
                self.collect(marking.cause, marking.roots, false);
            } else if kept > limit / 8 * 7 {
                return Err(self.refusal());
            } else {
                self.collections += 1;
                self.strain += u32::from(!marking.keeps_results);
                // Nothing is freed unless both pools have their new hash tables, since the memoised results of branches
                // may point to leaves.
                let tables = self.leaves.resize(self.leaves.limit()).and(self.branches.resize(self.branches.limit()));
                tables.map_err(|_| self.refusal())?;
                self.leaves.retain(marking.leaves);
                self.branches.retain(marking.branches);
            }
        }
        Ok(self.rebuild_tables(budget, worker_pool))
    }

    /// Continues entering nodes in the hash tables, after a pool has grown or garbage has been collected, until
    /// `budget` runs out. It also forgets memoised results that were freed. Returns whether all nodes are entered.
    fn rebuild_tables(&mut self, budget: &Budget, worker_pool: Option<&ThreadPool>) -> bool {
        /// The entries of a hash table that a thread touches at a time: two huge pages.
        const TOUCHED: u32 = 1 << 20;
        let threads = worker_pool.filter(|_| self.bytes() >= WORTH_SHARING);
        let count = threads.map_or(1, |threads| threads.current_num_threads() as u32);
        loop {
            let untouched = PoolRanges {
                leaves: self.leaves.take_untouched(count * TOUCHED),
                branches: self.branches.take_untouched(count * TOUCHED),
            };
            if untouched.longest() > 0 {
                untouched.share_out(threads.filter(|_| untouched.longest() > TOUCHED as usize), |part, _| {
                    self.leaves.touch(part.leaves);
                    self.branches.touch(part.branches);
                });
            } else if !self.reindex_some(threads) {
                return true;
            }
            if budget.is_spent() {
                return false;
            }
        }
    }

    /// Enters some more nodes in the hash tables. Returns `false` if there were none left.
    fn reindex_some(&mut self, threads: Option<&ThreadPool>) -> bool {
        /// The nodes that one thread enters between two checks of the budget. So few are not worth sharing.
        const ALONE: u32 = 4096;
        let most = threads.map_or(ALONE, |threads| 8 * ALONE * threads.current_num_threads() as u32);
        let unindexed =
            PoolRanges { leaves: self.leaves.take_unindexed(most), branches: self.branches.take_unindexed(most) };
        unindexed.share_out(threads.filter(|_| unindexed.longest() > ALONE as usize), |part, is_shared| {
            self.leaves.reindex(part.leaves, is_shared);
            self.branches.reindex(part.branches.clone(), is_shared);
            if self.collections > 0 {
                for index in part.branches {
                    self.drop_stale_result(index);
                }
            }
        });
        unindexed.longest() > 0
    }

    /// Forgets the memoised result of the branch at `index`, if a garbage collection has freed the result's node.
    fn drop_stale_result(&self, index: u32) {
        if self.branches.used().contains(index) {
            let result = self.memoised_result(index).get().0;
            if !(if result & LEAF == 0 { self.branches.used() } else { self.leaves.used() }).contains(result & !LEAF) {
                self.memoised_result(index).set(BLANK, 0);
            }
        }
    }

    /// Continues a garbage collection's marking of reachable nodes until `budget` runs out. Returns whether all are
    /// marked.
    fn mark(&self, marking: &mut MarkPhase, budget: &Budget) -> bool {
        for turn in 1u64.. {
            let Some(id) = marking.pending.pop() else { break };
            if id & LEAF != 0 {
                marking.leaves.insert(id & !LEAF);
            } else if marking.branches.insert(id) {
                marking.pending.extend(self.children(id));
                marking.pending.extend(marking.keeps_results.then_some(self.memoised_result(id).get().0));
            }
            if turn % 16_384 == 0 && budget.is_spent() {
                return false;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::EngineKind;

    #[test]
    fn a_collection_keeps_what_is_wanted_under_its_old_number() {
        let mut store = Store::<[u32; 32]>::new(Allowance::new(
            EngineKind::HashLife,
            &crate::Options { memory: Some(1 << 20), ..Default::default() },
        ))
        .unwrap();
        let leaves = [1, 2].map(|row| store.leaf(&[row; 32]).unwrap());
        let [kept, lost] = leaves.map(|leaf| store.join([leaf, BLANK, BLANK, leaf]).unwrap());
        store.memoised_result(kept).set(leaves[1], 1);
        let above = store.join([kept; 4]).unwrap();
        store.collect(Stop::BranchesFull, vec![above], false);
        assert!(store.upkeep(&Budget::default(), None).unwrap());
        assert!(!store.branches.used().contains(lost));
        assert_eq!(store.memoised_result(kept).get().1, 0, "a result that was freed is forgotten");
        assert_eq!((store.leaf(&[1; 32]), store.join([kept; 4])), (Ok(leaves[0]), Ok(above)));
        assert_eq!((store.leaf(&[0; 32]), store.join([BLANK; 4])), (Ok(BLANK), Ok(BLANK)));
    }
}
