//! When HashLife uses more than one thread, and how their parts are put together.
//!
//! Some patterns have only a few squares to work on at any moment. All threads then find the same results, and only
//! get in each other's way. So they count how much of their work was done twice, and one goes on alone if that is most.

use std::sync::Arc;

use rayon::ThreadPool;

use super::leaf::Leaf;
use super::stepping::{Jump, Task};
use super::store::{Id, Stop, Store};
use crate::Options;
use crate::worker_pool::WorkerPool;

/// Results that are worth waking threads for, and enough to judge them by: a millisecond or two.
const TRIAL: usize = 4096;

/// More have not been measured, and each one more repeats more work.
const MOST_THREADS: usize = 8;

/// The recursion takes about 500 bytes a level, and a tree may have 4,000.
const STACK: usize = 8 << 20;

/// What an attempt at a result leaves behind.
#[derive(Default)]
pub(super) struct AttemptLeftovers {
    /// The squares that were in use when it stopped.
    pub keep: Vec<Id>,
    /// Results found.
    pub work: usize,
}

/// Whether the next attempt is shared. It sees only counts of results.
#[derive(Default)]
struct ParallelPolicy {
    /// In all attempts.
    work: usize,
    /// One thread works alone until there are this many.
    rest: usize,
    /// Since threads were last judged, and those of them that were found twice.
    trial: (usize, usize),
    /// Whether the last attempt was long, or has yet to be finished.
    is_busy: bool,
    has_gained: bool,
}

impl ParallelPolicy {
    fn shares(&self) -> bool {
        self.is_busy && self.work >= self.rest
    }

    /// The results after which each thread stops, for the choice to be made again.
    fn most_work(&self) -> usize {
        match self.shares() {
            true if self.has_gained => self.work / 4,
            true => 0,
            false => self.rest.saturating_sub(self.work),
        }
        .max(TRIAL)
    }

    fn note(&mut self, threads: usize, work: usize, repeated: usize, is_finished: bool) {
        self.work += work;
        self.is_busy = work >= TRIAL || (self.is_busy && !is_finished);
        if threads > 1 {
            self.trial = (self.trial.0 + work, self.trial.1 + repeated);
        }
        if self.trial.0 >= TRIAL {
            let (work, repeated) = std::mem::take(&mut self.trial);
            // Each thread must add a third of one thread's speed, to make up for the traffic between their caches.
            self.has_gained = 3 * threads * (work - repeated) >= (threads + 2) * work;
            self.rest = if self.has_gained { 0 } else { self.work + (self.work / 2).max(8 * TRIAL) };
        }
    }
}

pub(crate) struct ParallelStepper {
    worker_pool: WorkerPool,
    always_shares: bool,
    policy: ParallelPolicy,
    attempts: u32,
}

impl ParallelStepper {
    pub(super) fn new(options: &Options) -> Self {
        let threads = Some(options.threads.unwrap_or(usize::MAX).min(MOST_THREADS));
        let worker_pool = WorkerPool::new(&Options { threads, ..options.clone() }, STACK);
        Self {
            worker_pool,
            always_shares: options.tuning.threads.is_some(),
            policy: ParallelPolicy::default(),
            attempts: 0,
        }
    }

    /// The threads, if there are several and the work has been enough to start them.
    pub(super) fn threads(&mut self) -> Option<Arc<ThreadPool>> {
        (self.policy.work >= TRIAL || self.always_shares).then(|| self.worker_pool.pool()).flatten()
    }

    /// An attempt at [`Jump::result`]. It may pause before the budget is spent, to go on with other threads.
    pub(super) fn result<L: Leaf>(
        &mut self,
        store: &mut Store<L>,
        mut task: Task<'_, L>,
        (id, level): (Id, u32),
        leftovers: &mut AttemptLeftovers,
    ) -> Result<Id, Stop> {
        let threads = (self.policy.shares() || self.always_shares).then(|| self.threads()).flatten();
        let threads = threads.filter(|threads| store.has_room_for(threads.current_num_threads()));
        self.attempts = self.attempts.wrapping_add(1);
        task.attempt = self.attempts;
        task.most_work = if self.worker_pool.is_alone() { usize::MAX } else { self.policy.most_work() };
        let count = threads.as_ref().map_or(1, |threads| threads.current_num_threads());
        let mut parts: Vec<_> =
            store.makers(count).map(|builder| ThreadWork(Jump::new(&task, builder), Err(Stop::Paused))).collect();
        let play = |ThreadWork(jump, outcome): &mut ThreadWork<'_, L>| *outcome = jump.result(id, level);
        match (&threads, &mut parts[..]) {
            (Some(threads), [own, others @ ..]) => threads.in_place_scope(|scope| {
                others.iter_mut().for_each(|part| scope.spawn(move |_| play(part)));
                play(own);
            }),
            (_, parts) => parts.iter_mut().for_each(play),
        }
        let (mut best, mut repeated) = (Err(Stop::Paused), 0);
        for ThreadWork(jump, outcome) in parts {
            best = if best.is_err() && outcome != Err(Stop::Paused) { outcome } else { best };
            leftovers.keep.extend(jump.keep);
            leftovers.work += jump.work;
            repeated += jump.repeated;
        }
        log::trace!("{count} threads found {} results, {repeated} of them twice", leftovers.work);
        self.policy.note(count, leftovers.work, repeated, best.is_ok());
        best
    }
}

/// A thread's work and how it ended, in cache lines of their own.
#[repr(align(128))]
struct ThreadWork<'a, L: Leaf>(Jump<'a, L>, Result<Id, Stop>);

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
