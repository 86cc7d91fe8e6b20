//! Gosper's algorithm: the future of a square's middle, from the futures of smaller squares, each found only once.

use super::leaf::Leaf;
use super::store::{BLANK, Id, Stop, Store};
use crate::engine::Budget;
use crate::vector::gates::prefetch;

/// Squares that go through each stage together. Nearly all the time of one square alone is spent waiting for memory.
pub const BATCH: usize = 16;

/// One step of 2^`exponent` generations.
pub struct Jump<'a, L: Leaf> {
    pub store: &'a mut Store<L>,
    pub program: &'a L::Program,
    pub budget: &'a Budget,
    pub exponent: u32,
    /// The background before and after. They differ only for a single generation.
    pub backgrounds: (bool, bool),
    /// Counts the changes of rule, so that results of an earlier one are not taken for this one's.
    pub epoch: u32,
    /// A stack of the squares in use, which a collection must keep if a pool fills up.
    pub keep: Vec<Id>,
    /// The children of squares that are about to be joined.
    pub pending: Vec<[Id; 4]>,
    /// Results found.
    pub work: usize,
}

impl<L: Leaf> Store<L> {
    /// The middle half of the square of `level` that these four make.
    pub fn middle(&mut self, four: [Id; 4], level: u32) -> Result<Id, Stop> {
        if level > L::LEVEL + 1 {
            return self.join(std::array::from_fn(|at| self.children(four[at])[3 - at]));
        }
        self.leaf(&L::middle(four.map(|id| self.cells(id))))
    }
}

impl<L: Leaf> Jump<'_, L> {
    /// The level at which cells are stepped.
    const BASE: u32 = L::LEVEL + 1;

    /// A square goes as far as its size allows, unless the whole step is shorter.
    #[inline(always)]
    fn tag(&self, level: u32) -> u32 {
        self.epoch << 14 | (self.exponent.min(level - 2) + 1) << 1 | u32::from(self.backgrounds.0)
    }

    /// The middle half of a square, after the step or after 2^(`level` − 2) generations, whichever is less.
    pub fn result(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        self.keep.push(id);
        self.solve(self.keep.len() - 1, level)?;
        Ok(self.store.branches.get(id).result)
    }

    /// Finds the results that are not known of the squares in `keep` from `first` on.
    fn solve(&mut self, first: usize, level: u32) -> Result<(), Stop> {
        // A batch is all in use at once, which a pool that must stay small cannot afford.
        let room = self.store.branches.limit().max(self.store.branches.most() / 64);
        let size = (room as usize / 4096).clamp(1, BATCH);
        let (tag, end) = (self.tag(level), self.keep.len());
        let (mut batch, mut count) = ([BLANK; BATCH], 0);
        for at in first..end {
            let id = self.keep[at];
            let branch = self.store.branches.get(id);
            if branch.tag != tag && !batch.contains(&id) && id != BLANK {
                for child in branch.children {
                    if level == Self::BASE {
                        prefetch(self.store.cells(child))
                    } else {
                        prefetch(self.store.branches.get(child))
                    }
                }
                batch[count] = id;
                count += 1;
            }
            if count == size || (count > 0 && at + 1 == end) {
                if level == Self::BASE {
                    L::step(self, &batch[..count], 1 << self.exponent.min(level - 2))
                } else {
                    self.compose(&batch[..count], level)
                }?;
                self.note_work(std::mem::take(&mut count))?;
            }
        }
        Ok(())
    }

    /// Only finished squares count, so a step that is paused at every look at the clock still gets on.
    fn note_work(&mut self, squares: usize) -> Result<(), Stop> {
        /// Squares between looks at the clock: a fraction of a millisecond.
        const BETWEEN_LOOKS: usize = 512;
        self.work += squares;
        if self.work % BETWEEN_LOOKS < squares && self.budget.is_spent() { Err(Stop::Paused) } else { Ok(()) }
    }

    pub fn file(&mut self, id: Id, level: u32, result: Id) {
        let tag = self.tag(level);
        let branch = self.store.branches.get_mut(id);
        (branch.result, branch.tag) = (result, tag);
    }

    /// Finds the results of squares above the base level, each from nine overlapping parts and then four.
    fn compose(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        let (first, whole_step) = (self.keep.len(), self.exponent >= level - 2);
        if whole_step {
            self.push_parts(batch)?;
            self.solve(first, level - 1)?;
        } else {
            self.push_middles(batch, level)?;
        }
        let second = self.keep.len();
        self.pending.clear();
        for nine in self.keep[first..].as_chunks::<9>().0 {
            let at = |at: usize| if whole_step { self.store.branches.get(nine[at]).result } else { nine[at] };
            let [a, b, c, d, e, f, g, h, i] = [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8)];
            self.pending.extend([[a, b, d, e], [b, c, e, f], [d, e, g, h], [e, f, h, i]]);
        }
        self.store.join_all(&self.pending, &mut self.keep)?;
        self.solve(second, level - 1)?;

        let third = self.keep.len();
        self.pending.clear();
        let result = |id: Id| self.store.branches.get(id).result;
        let fours = self.keep[second..].as_chunks::<4>().0.iter();
        self.pending.extend(fours.map(|&[a, b, c, d]| [result(a), result(b), result(c), result(d)]));
        self.store.join_all(&self.pending, &mut self.keep)?;
        for (&id, at) in batch.iter().zip(third..) {
            self.file(id, level, self.keep[at]);
        }
        self.keep.truncate(first);
        Ok(())
    }

    /// The children of each of a square's nine overlapping halves, in reading order.
    #[inline(always)]
    fn parts(&self, id: Id) -> [[Id; 4]; 9] {
        let (store, [nw, ne, sw, se]) = (&self.store, self.store.children(id));
        let (a, b, c, d) = (store.children(nw), store.children(ne), store.children(sw), store.children(se));
        let (west, centre, east) = ([a[2], a[3], c[0], c[1]], [a[3], b[2], c[1], d[0]], [b[2], b[3], d[0], d[1]]);
        [a, [a[1], b[0], a[3], b[2]], b, west, centre, east, c, [c[1], d[0], c[3], d[2]], d]
    }

    /// Adds those nine to `keep` for each square.
    fn push_parts(&mut self, batch: &[Id]) -> Result<(), Stop> {
        self.pending.clear();
        for &id in batch {
            let [_, north, _, west, centre, east, _, south, _] = self.parts(id);
            self.pending.extend([north, west, centre, east, south]);
        }
        let first = self.keep.len();
        self.store.join_all(&self.pending, &mut self.keep)?;
        // The corners exist already. They are spliced in from the back, where nothing is overwritten too soon.
        self.keep.resize(first + 9 * batch.len(), BLANK);
        for (index, &id) in batch.iter().enumerate().rev() {
            let ([nw, ne, sw, se], joined) = (self.store.children(id), &self.keep[first + 5 * index..][..5]);
            let nine = [nw, joined[0], ne, joined[1], joined[2], joined[3], sw, joined[4], se];
            self.keep[first + 9 * index..][..9].copy_from_slice(&nine);
        }
        Ok(())
    }

    /// Adds the middles of those nine instead, for a step that is too short to need their futures.
    fn push_middles(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        self.pending.clear();
        for &id in batch {
            for four in self.parts(id) {
                if level - 1 == Self::BASE {
                    self.keep.push(self.store.middle(four, Self::BASE)?);
                } else {
                    self.pending.push(std::array::from_fn(|at| self.store.children(four[at])[3 - at]));
                }
            }
        }
        self.store.join_all(&self.pending, &mut self.keep)
    }
}
