//! When HashLife uses more than one thread, and how the threads' outcomes are put together.
//!
//! A step is made of *attempts*. In each, every thread runs the same recursion from the same root over one shared
//! store, and they keep apart by claiming squares, as [`super::stepping`] describes. The attempt ends for all when the
//! first thread stops: with the result, with a full pool, or to pause. No thread outlives its attempt, so garbage
//! collection never runs beside the recursion.
//!
//! Some patterns have only a few squares to work on at any moment. All threads then find the same results, and only get
//! in each other's way. So they count how much of their work was done twice. If the threads gain too little,
//! [`ParallelPolicy`] lets one go on alone for a while, and then tries them again. Work is measured in results found,
//! not in time.

use std::sync::Arc;

use rayon::ThreadPool;

use super::leaf::Leaf;
use super::stepping::{Jump, Task};
use super::store::{Id, Stop, Store};
use crate::Options;
use crate::worker_pool::WorkerPool;

/// The number of node results (a millisecond or two of work) that is worth waking threads for, and is enough to judge
/// whether the threads help.
const TRIAL_RESULTS: usize = 4096;

/// The most threads that HashLife uses. More have not been measured, and each further thread repeats more work.
const MOST_THREADS: usize = 8;

/// Each thread's stack size. The recursion takes about 500 bytes a level, and a quadtree may have 4,000 levels.
const STACK_BYTES: usize = 8 << 20;

/// What is left of one attempt at stepping the quadtree, whether or not the attempt finished.
#[derive(Default)]
pub(super) struct AttemptLeftovers {
    /// The nodes that were in use when the attempt stopped, which a garbage collection must keep.
    pub keep: Vec<Id>,
    /// The number of nodes whose result was computed.
    pub work: usize,
}

/// Decides whether the next attempt at a step uses several threads. It measures work in node results computed, not in
/// time.
#[derive(Default)]
struct ParallelPolicy {
    /// The number of node results computed so far, by all threads.
    work: usize,
    /// One thread works alone until the count of computed node results, `work`, reaches this number.
    alone_until: usize,
    /// Node results computed in multi-threaded attempts since the benefit of threads was last judged.
    trial_work: usize,
    /// How many of the results in `trial_work` duplicated another thread's work.
    trial_repeated: usize,
    /// Whether there is enough work to share: the last attempt at a step was long, or a long step is still unfinished.
    is_busy: bool,
    /// Whether several threads were enough faster than one, when that was last measured.
    has_gained: bool,
}

impl ParallelPolicy {
    fn shares(&self) -> bool {
        self.is_busy && self.work >= self.alone_until
    }

    /// How many node results each thread may compute before it pauses, so that the number of threads can be chosen
    /// again.
    fn most_work(&self) -> usize {
        // `shares` says that several threads are in use, `has_gained` that they last proved faster, and `alone_until`
        // is the count of results up to which one thread works alone.
        let work = if !self.shares() {
            self.alone_until.saturating_sub(self.work)
        } else if self.has_gained {
            self.work / 4
        } else {
            0
        };
        work.max(TRIAL_RESULTS)
    }

    /// Records an attempt at a step, in which `threads` threads computed `work` node results, `repeated` of them
    /// duplicates. `is_finished` says whether the step was completed. Once there is enough evidence, this judges
    /// whether threads pay off, and if they do not, keeps to one thread for a while.
    fn note(&mut self, threads: usize, work: usize, repeated: usize, is_finished: bool) {
        self.work += work;
        self.is_busy = work >= TRIAL_RESULTS || (self.is_busy && !is_finished);
        if threads > 1 {
            self.trial_work += work;
            self.trial_repeated += repeated;
        }
        if self.trial_work >= TRIAL_RESULTS {
            let work = std::mem::take(&mut self.trial_work);
            let repeated = std::mem::take(&mut self.trial_repeated);
            // Count several threads as a gain only if each extra thread adds a third of one thread's speed, to make up
            // for the traffic between their caches.
            self.has_gained = 3 * threads * (work - repeated) >= (threads + 2) * work;
            self.alone_until = if self.has_gained { 0 } else { self.work + (self.work / 2).max(8 * TRIAL_RESULTS) };
        }
    }
}

/// Runs HashLife's recursion on one thread or on several, whichever has been paying off.
pub(crate) struct ParallelStepper {
    worker_pool: WorkerPool,
    /// Whether to use all threads even for slight work, as tests and benchmarks may ask.
    always_shares: bool,
    policy: ParallelPolicy,
    /// The number of attempts at a step so far. A thread marks the nodes that it is working on with this number, so
    /// that marks from earlier attempts are ignored.
    attempts: u32,
}

impl ParallelStepper {
    /// Prepares to run HashLife on as many threads as `options` allows, up to `MOST_THREADS`. None is started yet.
    pub(super) fn new(options: &Options) -> Self {
        let threads = Some(options.threads.unwrap_or(usize::MAX).min(MOST_THREADS));
        let worker_pool = WorkerPool::new(&Options { threads, ..options.clone() }, STACK_BYTES);
        Self {
            worker_pool,
            always_shares: options.tuning.threads.is_some(),
            policy: ParallelPolicy::default(),
            attempts: 0,
        }
    }

    /// The number of node results computed so far.
    pub(super) fn results(&self) -> usize {
        self.policy.work
    }

    /// The thread pool, or `None` if only one thread is allowed or there has been too little work to start it.
    pub(super) fn threads(&mut self) -> Option<Arc<ThreadPool>> {
        if self.policy.work >= TRIAL_RESULTS || self.always_shares { self.worker_pool.pool() } else { None }
    }

    /// Makes one attempt, on one thread or several, to compute the middle half of the node `id` (2^`level` cells a
    /// side) after the step in `task`. An error means that a pool of nodes is full, or that the attempt paused, which
    /// it may do before the budget runs out in order to change the number of threads. `leftovers` receives the nodes
    /// still in use and the amount of work done.
    pub(super) fn result<L: Leaf>(
        &mut self,
        store: &mut Store<L>,
        mut task: Task<'_, L>,
        id: Id,
        level: u32,
        leftovers: &mut AttemptLeftovers,
    ) -> Result<Id, Stop> {
        let threads = if self.policy.shares() || self.always_shares { self.threads() } else { None };
        let threads = threads.filter(|threads| store.has_room_for(threads.current_num_threads()));
        self.attempts = self.attempts.wrapping_add(1);
        task.attempt = self.attempts;
        task.most_work = if self.worker_pool.is_alone() { usize::MAX } else { self.policy.most_work() };
        let count = threads.as_ref().map_or(1, |threads| threads.current_num_threads());
        let mut parts: Vec<_> = store
            .builders(count)
            .map(|builder| ThreadWork { jump: Jump::new(&task, builder), outcome: Err(Stop::Paused) })
            .collect();
        let run = |ThreadWork { jump, outcome }: &mut ThreadWork<'_, L>| *outcome = jump.result(id, level);
        match (&threads, &mut parts[..]) {
            (Some(threads), [own, others @ ..]) => threads.in_place_scope(|scope| {
                for part in others {
                    scope.spawn(move |_| run(part));
                }
                run(own);
            }),
            (_, parts) => {
                for part in parts {
                    run(part);
                }
            }
        }
        let mut best = Err(Stop::Paused);
        let mut repeated = 0;
        for ThreadWork { jump, outcome } in parts {
            // Of the threads' outcomes, prefer a finished result to a full pool of nodes, and a full pool to a pause.
            if best.is_err() && outcome != Err(Stop::Paused) {
                best = outcome;
            }
            leftovers.keep.extend(jump.keep);
            leftovers.work += jump.work;
            repeated += jump.repeated;
        }
        log::trace!("{count} threads found {} results, {repeated} of them twice", leftovers.work);
        self.policy.note(count, leftovers.work, repeated, best.is_ok());
        best
    }
}

/// One thread's working state and outcome, aligned so that it shares no cache line with another thread's.
#[repr(align(128))]
struct ThreadWork<'a, L: Leaf> {
    jump: Jump<'a, L>,
    outcome: Result<Id, Stop>,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of a long step's work that is done on two threads, if they find that share of it `twice`.
    fn shared(twice: f64) -> f64 {
        let (mut policy, mut shared) = (ParallelPolicy::default(), 0);
        while policy.work < 10_000_000 {
            let threads = 1 + usize::from(policy.shares());
            let work = threads * policy.most_work();
            shared += work * (threads - 1);
            policy.note(threads, work, ((work * (threads - 1)) as f64 * twice) as usize, false);
        }
        shared as f64 / policy.work as f64
    }

    #[test]
    fn threads_are_used_only_while_they_find_different_results() {
        assert!(shared(0.1) > 0.99 && shared(0.45) < 0.02);
    }
}
