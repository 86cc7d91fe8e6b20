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
//! result   epoch      log2 of the generations, + 1   background, or odd generation
//! claim    attempt    0                              1
//! ```

use std::sync::atomic::{AtomicBool, Ordering};

use glidefield_model::ones;

use super::leaf::Leaf;
use super::node_builder::{MASK_BITS, NodeBuilder};
use super::store::{BLANK, Branch, Id, Stop};
use super::streams::Diagonal;
use crate::Budget;

/// The most quadtree nodes that go through each stage of the recursion together, so that their cache misses overlap. A
/// node handled alone spends nearly all its time waiting for memory.
pub(crate) const BATCH: usize = 16;

/// The bit position, in the tag beside a memoised result, of the count of rule changes. A thread's claim on a node has
/// the number of its attempt there instead.
pub(super) const TAG_EPOCH_SHIFT: u32 = 14;

/// What the squares of one stage of the recursion are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// Squares in two layers, for the sake of [streams](super::streams) along this diagonal.
    Layered(Diagonal),
}

/// One step of 2^`exponent` generations.
pub(crate) struct Task<'a, L: Leaf> {
    pub program: &'a L::Program,
    pub budget: &'a Budget,
    pub exponent: u32,
    /// The form of the square at the top of the recursion.
    pub(crate) form: Form,
    /// Whether the background is live before, and after, the step. The two differ only in a step of one generation.
    pub(crate) backgrounds: (bool, bool),
    /// Whether the step starts from an odd generation, under a rule that heeds that. Such a rule has no background. A
    /// step of several generations is made of shorter steps of an even number, which all start from this parity.
    pub(crate) odd_generation: bool,
    /// The number of changes of rule so far, so that results memoised under an earlier rule are not reused.
    pub(crate) epoch: u32,
    /// The number of this attempt at a step. Threads mark the nodes that they work on with it, so that marks left by
    /// earlier attempts are ignored.
    pub attempt: u32,
    /// The number of node results that a thread may compute before it pauses.
    pub(crate) most_work: usize,
    /// Set by the first thread that stops, for whatever reason, to make the other threads stop too.
    pub(crate) is_over: AtomicBool,
}

/// One thread's working state while it computes a step of the quadtree.
pub(super) struct Jump<'a, L: Leaf> {
    pub(crate) task: &'a Task<'a, L>,
    pub(super) builder: NodeBuilder<'a, L>,
    /// A stack of the quadtree nodes in use, which a garbage collection must keep if a pool of nodes fills up.
    pub keep: Vec<Id>,
    /// Scratch space: the four children of each branch that is about to be looked up or added.
    pub(super) pending: Vec<Branch>,
    /// The number of node results that this thread has computed.
    pub work: usize,
    /// How many of the results in `work` were for nodes that another thread had already started on.
    pub(crate) repeated: usize,
}

impl<'a, L: Leaf> Jump<'a, L> {
    /// The quadtree level at which the recursion ends and cells are stepped directly: nodes of 2 × 2 leaves.
    const BASE: u32 = L::LEVEL + 1;

    pub(super) fn new(task: &'a Task<'a, L>, builder: NodeBuilder<'a, L>) -> Self {
        Self { task, builder, keep: Vec::new(), pending: Vec::new(), work: 0, repeated: 0 }
    }

    /// The tag that marks a memoised result as valid for this step, on a node of 2^`level` cells a side. It packs the
    /// count of rule changes, the generations advanced, and the background or the parity. A node advances by 2^(`level`
    /// − 2) generations, unless the whole step is shorter.
    #[inline(always)]
    fn tag(&self, level: u32) -> u32 {
        self.task.epoch << TAG_EPOCH_SHIFT
            | (self.task.exponent.min(level - 2) + 1) << 1
            | u32::from(self.task.backgrounds.0 || self.task.odd_generation)
    }

    /// Computes the middle half of the node `id`, of 2^`level` cells a side, after the step or after 2^(`level` − 2)
    /// generations, whichever is less. It then tells the other threads to stop. An error means that a pool of nodes is
    /// full, or that the work has paused.
    pub(super) fn result(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        self.keep.push(id);
        let solved = self.solve(self.keep.len() - 1, level, self.task.form);
        self.task.is_over.store(true, Ordering::Relaxed);
        solved.map(|()| self.builder.squares().memoised_result(id).get().0)
    }

    /// Computes and memoises the result (the future middle half) of each node in `keep[first..]` that lacks one. All
    /// have 2^`level` cells a side. Nodes that other threads are working on are left until last.
    pub(super) fn solve(&mut self, first: usize, level: u32, form: Form) -> Result<(), Stop> {
        // The first call skips nodes that other threads have claimed to work on, and returns true if it skipped any.
        // The second call, with `false`, ignores claims and computes whatever is still missing.
        if self.solve_some(first, level, form, self.builder.is_shared())? {
            self.solve_some(first, level, form, false)?;
        }
        Ok(())
    }

    /// Makes one sweep over the nodes in `keep[first..]`, all of this `level`, and computes in batches the results
    /// (future middle halves) that are missing. If `claiming` is set, it marks each node as this thread's, and skips
    /// nodes that another thread has marked. Returns whether it skipped any.
    fn solve_some(&mut self, first: usize, level: u32, form: Form, claiming: bool) -> Result<bool, Stop> {
        let store = self.builder.squares();
        // Choose how many quadtree nodes to step in one batch. They are all in use at once, so a pool of nodes that
        // must stay small gets smaller batches.
        let room = store.branches.limit().max(store.branches.most() / 64);
        let size = (room as usize / 4096).clamp(1, BATCH);
        // `tag` labels a node's memoised result, and `claim` labels a node that a thread is still working on. A claim
        // has zeros in the bits where a tag has its step's exponent plus one, so the two are never confused.
        let tag = self.tag(level);
        let claim = self.task.attempt << TAG_EPOCH_SHIFT | 1;
        let end = self.keep.len();
        let mut batch = [BLANK; BATCH];
        let mut count = 0;
        let mut put_off = false;
        for start in (first..end).step_by(MASK_BITS) {
            // Which nodes lack a result cannot be predicted, so they are all found before any is acted on.
            let mut unsolved = 0;
            for &id in self.keep[start..end.min(start + MASK_BITS)].iter().rev() {
                unsolved = unsolved << 1 | u64::from((store.memoised_result(id).get().1 != tag) & (id != BLANK));
            }
            for at in ones(unsolved) {
                let id = self.keep[start + at];
                let seen = store.memoised_result(id).get();
                if seen.1 == tag || batch[..count].contains(&id) {
                    continue;
                }
                if claiming && (seen.1 == claim || !store.memoised_result(id).claim(seen, claim)) {
                    put_off = true;
                    continue;
                }
                store.prefetch_children(store.children(id));
                batch[count] = id;
                count += 1;
                if count == size {
                    self.solve_batch(&batch[..std::mem::take(&mut count)], level, form, claiming)?;
                }
            }
        }
        if count > 0 {
            self.solve_batch(&batch[..count], level, form, claiming)?;
        }
        Ok(put_off)
    }

    /// Computes and memoises the result of each node in `batch`. `is_claimed` says whether they are this thread's own.
    #[inline(always)]
    fn solve_batch(&mut self, batch: &[Id], level: u32, form: Form, is_claimed: bool) -> Result<(), Stop> {
        match form {
            Form::Layered(diagonal) => self.step_layered(batch, level, diagonal)?,
            Form::Plain if level > Self::BASE => self.compose(batch, level, form)?,
            Form::Plain => L::step(self, batch, 1 << self.task.exponent.min(level - 2))?,
        }
        if self.builder.is_shared() && !is_claimed {
            self.repeated += batch.len();
        }
        self.note_work(batch.len())
    }

    /// Counts `squares` more finished nodes, and returns `Stop::Paused` if another thread has stopped, or if a periodic
    /// check finds the time or the allowed work used up. Only finished nodes count, so a step that is paused at every
    /// check still makes progress.
    fn note_work(&mut self, squares: usize) -> Result<(), Stop> {
        /// Nodes finished between two checks of the time budget: a fraction of a millisecond of work.
        const BETWEEN_BUDGET_CHECKS: usize = 512;
        self.work += squares;
        let Task { budget, most_work, is_over, .. } = self.task;
        let is_due = self.work % BETWEEN_BUDGET_CHECKS < squares && (self.work >= *most_work || budget.is_spent());
        if is_due || is_over.load(Ordering::Relaxed) { Err(Stop::Paused) } else { Ok(()) }
    }

    /// Memoises `result` as the middle half, after this step, of the node `id`, which has 2^`level` cells a side.
    pub(super) fn file(&self, id: Id, level: u32, result: Id) {
        self.builder.squares().memoised_result(id).set(result, self.tag(level));
    }

    /// Computes and memoises the future middle half of each node in `batch`, whose children are branches. Each node is
    /// cut into nine overlapping parts. Their results are joined into four nodes, whose results are the quarters of the
    /// answer. If the step is shorter than this `level` allows, the nine parts are cropped to their middles, not
    /// advanced.
    pub(super) fn compose(&mut self, batch: &[Id], level: u32, form: Form) -> Result<(), Stop> {
        let first = self.keep.len();
        let whole_step = self.task.exponent >= level - 2;
        match form {
            Form::Plain => self.push_nine(batch, level)?,
            Form::Layered(_) => self.push_layered_nine(batch, level)?,
        }
        if whole_step {
            self.solve(first, level - 1, form)?;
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
        self.join_pending(form)?;
        self.solve(second, level - 1, form)?;

        let third = self.keep.len();
        self.pending.clear();
        let result = |id: Id| self.builder.squares().memoised_result(id).get().0;
        let fours = self.keep[second..].as_chunks::<4>().0.iter();
        self.pending.extend(fours.map(|&[a, b, c, d]| [result(a), result(b), result(c), result(d)]));
        self.join_pending(form)?;
        for (&id, at) in batch.iter().zip(third..) {
            self.file(id, level, self.keep[at]);
        }
        self.keep.truncate(first);
        Ok(())
    }

    /// Pushes onto `keep` the square that each four squares in `pending` make.
    fn join_pending(&mut self, form: Form) -> Result<(), Stop> {
        match form {
            Form::Plain => self.builder.join_all(&self.pending, &mut self.keep),
            Form::Layered(_) => self.join_layered(),
        }
    }

    /// The children of each of the nine overlapping parts of the node `id`.
    #[inline(always)]
    fn parts(&self, id: Id) -> [Branch; 9] {
        self.builder.squares().nine_parts(self.builder.squares().children(id))
    }

    /// For each node of `batch`, pushes onto `keep` the nine squares with which its step starts: its parts, or their
    /// middles if no time passes in the first round.
    pub(super) fn push_nine(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        if self.task.exponent >= level - 2 { self.push_parts(batch) } else { self.push_middles(batch, level) }
    }

    /// For each node of `batch`, pushes onto `keep` its nine overlapping squares of half its side, in reading order.
    fn push_parts(&mut self, batch: &[Id]) -> Result<(), Stop> {
        self.pending.clear();
        for &id in batch {
            let [_, north, _, west, centre, east, _, south, _] = self.parts(id);
            self.pending.extend([north, west, centre, east, south]);
        }
        let first = self.keep.len();
        self.builder.join_all(&self.pending, &mut self.keep)?;
        // Widen each node's five new sub-squares to a 3 × 3 grid, whose four corners are the node's own children. The
        // list is rewritten from its end, so that no entry is overwritten before it is read.
        self.keep.resize(first + 9 * batch.len(), BLANK);
        for (index, &id) in batch.iter().enumerate().rev() {
            let [nw, ne, sw, se] = self.builder.squares().children(id);
            let joined = &self.keep[first + 5 * index..][..5];
            let nine = [nw, joined[0], ne, joined[1], joined[2], joined[3], sw, joined[4], se];
            self.keep[first + 9 * index..][..9].copy_from_slice(&nine);
        }
        Ok(())
    }

    /// Cuts each node of `batch`, of 2^`level` cells a side, into nine overlapping squares of half its side, and pushes
    /// their middle halves onto `keep` unstepped. This is for a step so short that no time passes in this stage.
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
