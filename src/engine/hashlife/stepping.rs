//! Gosper's recursion: the result of a square, from the memoised results of smaller squares.
//!
//! A square is cut into nine overlapping squares of half its side. Their nine results are joined into four overlapping
//! squares, and the four results of those are the quarters of the answer. Each of the two rounds advances half of the
//! generations. For a step shorter than the square allows, the first round takes the plain middles of the nine, and no
//! time passes in it.
//!
//! Threads share a step with no plan and no waiting. All start from the same root. Each claims the squares that it
//! takes up, and puts off those that another has claimed. When only claimed squares are left it takes them up too, and
//! so meets the other thread among their parts, where the two again go separate ways. Work that is done twice gives the
//! same result, so a claim is only a hint, and never a lock.
//!
//! A branch has room for one result, beside a 32-bit *tag* that says which result it is. A claim has zeros in place of
//! the exponent, so it is never taken for a result.
//!
//! ```text
//! bits     31..14     13..1                          0
//! result   epoch      log2 of the generations, + 1   background
//! claim    attempt    0                              1
//! ```

use std::sync::atomic::{AtomicBool, Ordering};

use glidefield_vector::gates::prefetch;

use super::leaf::Leaf;
use super::node_builder::NodeBuilder;
use super::store::{BLANK, Branch, Id, Stop};
use crate::Budget;

/// Squares that go through each stage together. Nearly all the time of one square alone is spent waiting for memory.
pub(crate) const BATCH: usize = 16;

/// Where a result's tag has its epoch, and a claim its attempt.
const TAG_EPOCH_SHIFT: u32 = 14;

/// One step of 2^`exponent` generations.
pub(crate) struct Task<'a, L: Leaf> {
    pub program: &'a L::Program,
    pub budget: &'a Budget,
    pub exponent: u32,
    /// The background before and after. They differ only for a single generation.
    pub(crate) backgrounds: (bool, bool),
    /// Counts the changes of rule, so that results of an earlier one are not taken for this one's.
    pub(crate) epoch: u32,
    /// Tells this attempt's claims from those that earlier ones left behind.
    pub attempt: u32,
    /// The results after which a thread pauses.
    pub(crate) most_work: usize,
    /// Raised by the first thread to stop, for whatever reason.
    pub(crate) is_over: AtomicBool,
}

/// One thread's part in a task.
pub(super) struct Jump<'a, L: Leaf> {
    pub(crate) task: &'a Task<'a, L>,
    pub(super) builder: NodeBuilder<'a, L>,
    /// A stack of the squares in use, which a collection must keep if a pool fills up.
    pub keep: Vec<Id>,
    /// The children of squares that are about to be joined.
    pending: Vec<Branch>,
    /// The results that this thread has found.
    pub work: usize,
    /// How many of `work` were for squares that another thread had claimed.
    pub(crate) repeated: usize,
}

impl<'a, L: Leaf> Jump<'a, L> {
    /// The level at which cells are stepped.
    const BASE: u32 = L::LEVEL + 1;

    pub(super) fn new(task: &'a Task<'a, L>, builder: NodeBuilder<'a, L>) -> Self {
        Self { task, builder, keep: Vec::new(), pending: Vec::new(), work: 0, repeated: 0 }
    }

    /// The tag of the results that this task wants at `level`. A square advances as far as its size allows, unless the
    /// whole step is shorter.
    #[inline(always)]
    fn tag(&self, level: u32) -> u32 {
        self.task.epoch << TAG_EPOCH_SHIFT
            | (self.task.exponent.min(level - 2) + 1) << 1
            | u32::from(self.task.backgrounds.0)
    }

    /// The middle half of a square, after the step or after 2^(`level` − 2) generations, whichever is less.
    pub(super) fn result(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        self.keep.push(id);
        let solved = self.solve(self.keep.len() - 1, level);
        self.task.is_over.store(true, Ordering::Relaxed);
        solved.map(|()| self.builder.squares().memoised_result(id).get().0)
    }

    /// Finds the missing results of the squares in `keep[first..]`, which are all of this `level`.
    fn solve(&mut self, first: usize, level: u32) -> Result<(), Stop> {
        if self.solve_some(first, level, self.builder.is_shared())? {
            self.solve_some(first, level, false)?;
        }
        Ok(())
    }

    /// One sweep of [`Self::solve`]. If `claiming`, it solves only the squares that it can claim. Returns whether it
    /// put any off.
    fn solve_some(&mut self, first: usize, level: u32, claiming: bool) -> Result<bool, Stop> {
        let store = self.builder.squares();
        // A batch is all in use at once, which a pool that must stay small cannot afford.
        let room = store.branches.limit().max(store.branches.most() / 64);
        let size = (room as usize / 4096).clamp(1, BATCH);
        // No result's tag has zeros in place of its exponent.
        let tag = self.tag(level);
        let claim = self.task.attempt << TAG_EPOCH_SHIFT | 1;
        let end = self.keep.len();
        let mut batch = [BLANK; BATCH];
        let mut count = 0;
        let mut put_off = false;
        for at in first..end {
            let id = self.keep[at];
            let seen = store.memoised_result(id).get();
            if seen.1 != tag && id != BLANK && !batch.contains(&id) {
                if claiming && (seen.1 == claim || !store.memoised_result(id).claim(seen, claim)) {
                    put_off = true;
                } else {
                    for child in store.children(id) {
                        if level == Self::BASE {
                            prefetch(store.cells(child))
                        } else {
                            prefetch(store.branches.get(child))
                        }
                    }
                    batch[count] = id;
                    count += 1;
                }
            }
            if count == size || (count > 0 && at + 1 == end) {
                if level == Self::BASE {
                    L::step(self, &batch[..count], 1 << self.task.exponent.min(level - 2))
                } else {
                    self.compose(&batch[..count], level)
                }?;
                self.repeated += if self.builder.is_shared() && !claiming { count } else { 0 };
                self.note_work(std::mem::take(&mut count))?;
            }
        }
        Ok(put_off)
    }

    /// Only finished squares count, so a step that is paused at every look at the clock still gets on.
    fn note_work(&mut self, squares: usize) -> Result<(), Stop> {
        /// Squares between looks at the clock: a fraction of a millisecond.
        const BETWEEN_BUDGET_CHECKS: usize = 512;
        self.work += squares;
        let Task { budget, most_work, is_over, .. } = self.task;
        let is_due = self.work % BETWEEN_BUDGET_CHECKS < squares && (self.work >= *most_work || budget.is_spent());
        if is_due || is_over.load(Ordering::Relaxed) { Err(Stop::Paused) } else { Ok(()) }
    }

    /// Memoises `result` as the result of the square `id`.
    pub(super) fn file(&self, id: Id, level: u32, result: Id) {
        self.builder.squares().memoised_result(id).set(result, self.tag(level));
    }

    /// Finds the results of squares above the base level, each from nine overlapping parts and then four.
    fn compose(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        let first = self.keep.len();
        let whole_step = self.task.exponent >= level - 2;
        if whole_step {
            self.push_parts(batch)?;
            self.solve(first, level - 1)?;
        } else {
            self.push_middles(batch, level)?;
        }
        let second = self.keep.len();
        self.pending.clear();
        for nine in self.keep[first..].as_chunks::<9>().0 {
            let at = |at: usize| {
                if whole_step { self.builder.squares().memoised_result(nine[at]).get().0 } else { nine[at] }
            };
            let [a, b, c, d, e, f, g, h, i] = [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8)];
            self.pending.extend([[a, b, d, e], [b, c, e, f], [d, e, g, h], [e, f, h, i]]);
        }
        self.builder.join_all(&self.pending, &mut self.keep)?;
        self.solve(second, level - 1)?;

        let third = self.keep.len();
        self.pending.clear();
        let result = |id: Id| self.builder.squares().memoised_result(id).get().0;
        let fours = self.keep[second..].as_chunks::<4>().0.iter();
        self.pending.extend(fours.map(|&[a, b, c, d]| [result(a), result(b), result(c), result(d)]));
        self.builder.join_all(&self.pending, &mut self.keep)?;
        for (&id, at) in batch.iter().zip(third..) {
            self.file(id, level, self.keep[at]);
        }
        self.keep.truncate(first);
        Ok(())
    }

    /// The children of each of a square's nine overlapping halves, in reading order.
    #[inline(always)]
    fn parts(&self, id: Id) -> [[Id; 4]; 9] {
        let store = self.builder.squares();
        let [nw, ne, sw, se] = self.builder.squares().children(id);
        let a = store.children(nw);
        let b = store.children(ne);
        let c = store.children(sw);
        let d = store.children(se);
        let west = [a[2], a[3], c[0], c[1]];
        let centre = [a[3], b[2], c[1], d[0]];
        let east = [b[2], b[3], d[0], d[1]];
        [a, [a[1], b[0], a[3], b[2]], b, west, centre, east, c, [c[1], d[0], c[3], d[2]], d]
    }

    /// For each square of `batch`, pushes its nine overlapping [parts](Self::parts) onto `keep`.
    fn push_parts(&mut self, batch: &[Id]) -> Result<(), Stop> {
        self.pending.clear();
        for &id in batch {
            let [_, north, _, west, centre, east, _, south, _] = self.parts(id);
            self.pending.extend([north, west, centre, east, south]);
        }
        let first = self.keep.len();
        self.builder.join_all(&self.pending, &mut self.keep)?;
        // The corners exist already. They are spliced in from the back, where nothing is overwritten too soon.
        self.keep.resize(first + 9 * batch.len(), BLANK);
        for (index, &id) in batch.iter().enumerate().rev() {
            let [nw, ne, sw, se] = self.builder.squares().children(id);
            let joined = &self.keep[first + 5 * index..][..5];
            let nine = [nw, joined[0], ne, joined[1], joined[2], joined[3], sw, joined[4], se];
            self.keep[first + 9 * index..][..9].copy_from_slice(&nine);
        }
        Ok(())
    }

    /// For each square of `batch`, pushes the middles of its nine parts onto `keep`. This is for a step that is too
    /// short to need their results.
    fn push_middles(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        self.pending.clear();
        for &id in batch {
            for four in self.parts(id) {
                if level - 1 == Self::BASE {
                    self.keep.push(self.builder.middle(four, Self::BASE)?);
                } else {
                    self.pending.push(std::array::from_fn(|at| self.builder.squares().children(four[at])[3 - at]));
                }
            }
        }
        self.builder.join_all(&self.pending, &mut self.keep)
    }
}
