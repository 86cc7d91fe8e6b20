//! The squares of a quadtree, each stored once, and the reclaiming of those that are no longer wanted.
//!
//! When a pool is full, the work in hand unwinds, naming the squares that it still needs. Upkeep then grows the pool
//! or collects garbage, and the work starts again and finds its earlier results. Upkeep can itself be paused.

use bytemuck::{Pod, Zeroable};

use super::leaf::Leaf;
use super::pool::{Item, Marks, Pool};
use crate::engine::memory::Allowance;
use crate::engine::{Budget, EngineError};

/// A square of any level. Leaves have the top bit set.
pub type Id = u32;

/// The square with no cells, at every level.
pub const BLANK: Id = 0;
const LEAF: Id = 1 << 31;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Branch {
    /// North-west, north-east, south-west, south-east.
    pub children: [Id; 4],
    /// The middle half, some generations later.
    pub result: Id,
    /// Which result that is, or 0 for none.
    pub tag: u32,
}

impl Branch {
    #[inline(always)]
    fn of(children: [Id; 4]) -> Self {
        Self { children, result: BLANK, tag: 0 }
    }
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

const KEYS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];

impl Item for Branch {
    #[inline(always)]
    fn hash(&self) -> u64 {
        let [north, south]: [u64; 2] = bytemuck::cast(self.children);
        fold(north ^ KEYS[0], south ^ KEYS[1]).wrapping_mul(KEYS[0])
    }

    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        self.children == other.children
    }
}

#[inline(always)]
pub fn hash_words<const N: usize>(words: [[u64; 2]; N]) -> u64 {
    let part = |(at, [a, b]): (u64, [u64; 2])| fold(a ^ KEYS[0].wrapping_mul(at), b ^ KEYS[1].wrapping_mul(at));
    fold((1..).zip(words).map(part).fold(0, u64::wrapping_add), KEYS[0])
}

/// Why work on the tree stopped short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    LeavesFull,
    BranchesFull,
    /// The budget is spent.
    Paused,
}

/// A collection that has yet to find every square that is wanted.
struct Marking {
    /// The pool that was full.
    cause: Stop,
    roots: Vec<Id>,
    /// Whether results are kept too. If that frees too little, marking starts again without.
    gentle: bool,
    pending: Vec<Id>,
    leaves: Marks,
    branches: Marks,
}

pub struct Store<L> {
    pub branches: Pool<Branch>,
    pub leaves: Pool<L>,
    allowance: Allowance,
    marking: Option<Marking>,
    pub collections: u64,
    /// Collections that had to drop results, since the owner last reset this.
    pub strain: u32,
}

impl<L: Leaf> Store<L> {
    pub fn new(allowance: Allowance) -> Result<Self, EngineError> {
        let (bytes, refusal) = (allowance.bytes(), |_| allowance.refusal(allowance.bytes().into()));
        // Memory that one pool has taken is lost to the other, so neither may take it all.
        let (branches, leaves) =
            (Pool::new(bytes / 8 * 7).map_err(refusal)?, Pool::new(bytes / 4 * 3).map_err(refusal)?);
        let store = Self { branches, leaves, allowance, marking: None, collections: 0, strain: 0 };
        store.allowance.check(store.bytes().into())?;
        Ok(store)
    }

    pub fn bytes(&self) -> u64 {
        self.branches.bytes() + self.leaves.bytes()
    }

    #[inline(always)]
    pub fn children(&self, id: Id) -> [Id; 4] {
        self.branches.get(id).children
    }

    #[inline(always)]
    pub fn cells(&self, id: Id) -> &L {
        self.leaves.get(id & !LEAF)
    }

    #[inline(always)]
    pub fn join(&mut self, children: [Id; 4]) -> Result<Id, Stop> {
        let branch = Branch::of(children);
        if children == [BLANK; 4] {
            Ok(BLANK)
        } else {
            self.branches.intern(&branch, branch.hash()).ok_or(Stop::BranchesFull)
        }
    }

    /// Joins many at once, onto the end of `ids`. A search misses the cache twice, and here those misses overlap.
    pub fn join_all(&mut self, all: &[[Id; 4]], ids: &mut Vec<Id>) -> Result<(), Stop> {
        /// A pool of this many branches stays in the cache.
        const CACHED: u32 = 1 << 14;
        if self.branches.limit() > CACHED {
            all.iter().for_each(|&children| self.branches.prefetch_entry(Branch::of(children).hash()));
            all.iter().for_each(|&children| self.branches.prefetch_value(Branch::of(children).hash()));
        }
        all.iter().try_for_each(|&children| self.join(children).map(|id| ids.push(id)))
    }

    #[inline(always)]
    pub fn leaf(&mut self, cells: &L) -> Result<Id, Stop> {
        self.hashed_leaf(cells, cells.hash())
    }

    #[inline(always)]
    pub fn hashed_leaf(&mut self, cells: &L, hash: u64) -> Result<Id, Stop> {
        if cells.same(&L::zeroed()) {
            return Ok(BLANK);
        }
        self.leaves.intern(cells, hash).map(|index| index | LEAF).ok_or(Stop::LeavesFull)
    }

    /// Grows the pool that is full, and returns whether the cap allowed that.
    pub fn grow(&mut self, cause: Stop) -> bool {
        fn grow<T: Item>(pool: &mut Pool<T>, spare: u64) -> bool {
            let limit = u64::from(pool.limit());
            // Each growth rebuilds the table, so early ones are large. Half of the spare is left to the other pool.
            let wanted = limit * if limit < 1 << 20 { 3 } else { 1 };
            let more = wanted.min(spare / 2 / Pool::<T>::BYTES_AN_ITEM).min(u64::from(pool.most()) - limit) / 64 * 64;
            more > limit / 16 && pool.resize((limit + more) as u32).is_ok()
        }
        // The cap is for the whole process, which needs a little of it for itself.
        let cap = self.allowance.bytes();
        let spare = (cap - (cap / 4).min(8 << 20)).saturating_sub(self.bytes());
        if cause == Stop::LeavesFull { grow(&mut self.leaves, spare) } else { grow(&mut self.branches, spare) }
    }

    /// Begins a collection that keeps `roots` and their results.
    pub fn collect(&mut self, cause: Stop, roots: Vec<Id>, gentle: bool) {
        let results = roots.iter().filter(|&&id| id & LEAF == 0).map(|&id| self.branches.get(id).result);
        let pending = roots.iter().copied().chain(results).collect();
        let (leaves, branches) = (Marks::new(self.leaves.limit()), Marks::new(self.branches.limit()));
        self.marking = Some(Marking { cause, roots, gentle, pending, leaves, branches });
    }

    /// Refuses work that needs more than the cap on its own.
    pub fn permit(&self, bytes: u128) -> Result<(), EngineError> {
        self.allowance.check(bytes)
    }

    pub fn refusal(&self) -> EngineError {
        self.allowance.refusal(u128::from(self.allowance.bytes()) + 1)
    }

    /// Goes on with any upkeep, and returns whether it is complete. No square may be added until it is.
    pub fn upkeep(&mut self, budget: &Budget) -> Result<bool, EngineError> {
        while let Some(mut marking) = self.marking.take() {
            if !self.mark(&mut marking, budget) {
                self.marking = Some(marking);
                return Ok(false);
            }
            let (kept, limit) = match marking.cause {
                Stop::LeavesFull => (marking.leaves.count(), self.leaves.limit()),
                _ => (marking.branches.count(), self.branches.limit()),
            };
            if marking.gentle && kept > limit / 3 * 2 {
                self.collect(marking.cause, marking.roots, false);
            } else if kept > limit / 8 * 7 {
                return Err(self.refusal());
            } else {
                self.collections += 1;
                self.strain += u32::from(!marking.gentle);
                self.leaves
                    .retain(marking.leaves)
                    .and(self.branches.retain(marking.branches))
                    .map_err(|_| self.refusal())?;
            }
        }
        loop {
            let (leaves, branches) = (self.leaves.reindex(), self.branches.reindex());
            if leaves.is_empty() && branches.is_empty() {
                break;
            }
            branches.for_each(|index| self.drop_stale_result(index));
            if budget.is_spent() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn drop_stale_result(&mut self, index: u32) {
        if self.collections > 0 && self.branches.used().contains(index) {
            let result = self.branches.get(index).result;
            if !(if result & LEAF == 0 { self.branches.used() } else { self.leaves.used() }).contains(result & !LEAF) {
                self.forget_result(index);
            }
        }
    }

    fn forget_result(&mut self, index: u32) {
        let branch = self.branches.get_mut(index);
        (branch.result, branch.tag) = (BLANK, 0);
    }

    fn mark(&self, marking: &mut Marking, budget: &Budget) -> bool {
        for turn in 1u64.. {
            let Some(id) = marking.pending.pop() else { break };
            if id & LEAF != 0 {
                marking.leaves.insert(id & !LEAF);
            } else if marking.branches.insert(id) {
                let branch = self.branches.get(id);
                marking.pending.extend(branch.children);
                marking.pending.extend(marking.gentle.then_some(branch.result));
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
    use crate::engine::EngineKind;

    #[test]
    fn a_collection_keeps_what_is_wanted_under_its_old_number() {
        let mut store = Store::<[u32; 32]>::new(Allowance::new(
            EngineKind::HashLife,
            &crate::engine::Options { memory: Some(1 << 20), ..Default::default() },
        ))
        .unwrap();
        let leaves = [1, 2].map(|row| store.leaf(&[row; 32]).unwrap());
        let [kept, lost] = leaves.map(|leaf| store.join([leaf, BLANK, BLANK, leaf]).unwrap());
        let branch = store.branches.get_mut(kept);
        (branch.result, branch.tag) = (leaves[1], 1);
        let above = store.join([kept; 4]).unwrap();
        store.collect(Stop::BranchesFull, vec![above], false);
        assert!(store.upkeep(&Budget::default()).unwrap());
        assert!(!store.branches.used().contains(lost));
        assert_eq!(store.branches.get(kept).tag, 0, "a result that was freed is forgotten");
        assert_eq!((store.leaf(&[1; 32]), store.join([kept; 4])), (Ok(leaves[0]), Ok(above)));
        assert_eq!((store.leaf(&[0; 32]), store.join([BLANK; 4])), (Ok(BLANK), Ok(BLANK)));
    }
}
