//! One thread's way to add squares to a store, which other threads may be adding to as well.

use glidefield_model::{Paint, ones};
use glidefield_vector::gates::prefetch;
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::pool::{Item, PoolWriter, Values};
use super::store::{BLANK, Branch, Id, LEAF, MemoisedResult, Stop};

/// The most squares that are examined together, with a bit for each in one word.
pub(super) const MASK_BITS: usize = u64::BITS as usize;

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

    /// Starts to load the squares `children` into the CPU's cache.
    #[inline(always)]
    pub(super) fn prefetch_children(self, children: Branch) {
        for child in children {
            if child & LEAF != 0 {
                prefetch(self.cells(child));
            } else {
                prefetch(self.branches.get(child));
            }
        }
    }

    /// Cuts the square that four branches make into a 3 × 3 grid of overlapping squares of half its side, and returns
    /// the four children of each, in reading order.
    #[inline(always)]
    pub(super) fn nine_parts(&self, [nw, ne, sw, se]: Branch) -> [Branch; 9] {
        let a = self.children(nw);
        let b = self.children(ne);
        let c = self.children(sw);
        let d = self.children(se);
        let west = [a[2], a[3], c[0], c[1]];
        let centre = [a[3], b[2], c[1], d[0]];
        let east = [b[2], b[3], d[0], d[1]];
        [a, [a[1], b[0], a[3], b[2]], b, west, centre, east, c, [c[1], d[0], c[3], d[2]], d]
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

    /// Finds or adds a branch for each set of four children in `all`, and appends the branches' ids to `ids`. If the
    /// pool fills up, the appended ids may be wrong, but a garbage collection can safely keep them as roots.
    pub(crate) fn join_all(&mut self, all: &[Branch], ids: &mut Vec<Id>) -> Result<(), Stop> {
        let first = ids.len();
        ids.resize(first + all.len(), BLANK);
        for (chunk, ids) in all.chunks(MASK_BITS).zip(ids[first..].chunks_mut(MASK_BITS)) {
            self.join_chunk(chunk, ids)?;
        }
        Ok(())
    }

    /// Writes to `ids` the id of the branch with each set of children in `chunk`, which has at most
    /// [`MASK_BITS`].
    ///
    /// A lookup misses the CPU's cache twice, in the hash table and then in the record. So the lookups go through each
    /// stage together, with no jump that depends on what is being fetched, and their misses overlap. Nine in ten find
    /// an old branch. The rest are added while the records of the old ones are on their way.
    #[inline(always)]
    fn join_chunk(&mut self, chunk: &[Branch], ids: &mut [Id]) -> Result<(), Stop> {
        let branches = self.branches.values();
        for children in chunk {
            branches.prefetch_entry(children.hash());
        }
        let mut unfound = 0;
        for (at, (children, id)) in chunk.iter().zip(&mut *ids).enumerate() {
            *id = branches.guess(children.hash());
            prefetch(branches.get(*id));
            unfound |= u64::from((*id == BLANK) & !children.same(&[BLANK; 4])) << at;
        }
        for at in ones(unfound) {
            // A new branch is nearly always stepped next, which starts by reading its children.
            self.squares().prefetch_children(chunk[at]);
            ids[at] = self.join(chunk[at])?;
        }
        for (children, id) in chunk.iter().zip(ids) {
            if !branches.get(*id).value.same(children) {
                *id = self.join(*children)?;
            }
        }
        Ok(())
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

    /// The square that results from painting the square `brush` on `base`. Both have 2^`level` cells a side.
    pub(super) fn paint(&mut self, base: Id, brush: Id, level: u32, paint: Paint) -> Result<Id, Stop> {
        self.paint_once([base, brush], level, paint, &mut FxHashMap::default())
    }

    /// Paints the second square of `pair` on the first. `known` caches the pairs that have been painted already.
    fn paint_once(
        &mut self,
        pair: [Id; 2],
        level: u32,
        paint: Paint,
        known: &mut FxHashMap<[Id; 2], Id>,
    ) -> Result<Id, Stop> {
        let squares = self.squares();
        let id = match pair {
            [base, BLANK] => return Ok(base),
            [BLANK, brush] => return Ok(if paint == Paint::Unset { BLANK } else { brush }),
            _ if let Some(&id) = known.get(&pair) => return Ok(id),
            [base, brush] if level == L::LEVEL => {
                let cells = squares.cells(base).painted(squares.cells(brush), paint);
                self.leaf(&cells, cells.hash())?
            }
            [base, brush] => {
                let mut four = squares.children(base);
                for (id, brush) in four.iter_mut().zip(squares.children(brush)) {
                    *id = self.paint_once([*id, brush], level - 1, paint, known)?;
                }
                self.join(four)?
            }
        };
        known.insert(pair, id);
        Ok(id)
    }
}
