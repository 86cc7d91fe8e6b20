//! The queue of soups that the GPU has handed back, as they wait for a CPU thread. They leave in the order in which
//! they came.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::worker::UnfinishedSoup;

/// A soup that a CPU thread is to run.
pub(super) struct PendingSoup {
    /// The soup's index among the soups of this shard (part of the search).
    pub turn: u64,
    /// The cells and generation that the GPU had reached with the soup. If this is `None`, the soup is run from its
    /// start.
    pub progress: Option<UnfinishedSoup>,
}

/// Back-pressure: the GPU starts no new soups while this many wait for the CPU. Each may carry its cells, so this
/// bounds memory.
const MAX_WAITING: usize = 1 << 12;

#[derive(Default)]
struct State {
    jobs: VecDeque<PendingSoup>,
    /// How many of the queued soups were already waiting when the current round (about a second of searching) began.
    carried_over: usize,
    /// Whether the GPU may still add soups to the queue in the current round (about a second of searching).
    is_open: bool,
}

/// A thread-safe queue of the soups that the GPU could not finish, which wait for a CPU thread.
#[derive(Default)]
pub(super) struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
}

impl Backlog {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a round (about a second of searching): notes how many soups are left over from earlier rounds, and lets
    /// `take` wait for more soups until [`Self::close`].
    pub(crate) fn open(&self) {
        let mut state = self.state();
        state.carried_over = state.jobs.len();
        state.is_open = true;
    }

    /// Declares that no more soups will be queued for now, and wakes every thread that is waiting for one.
    pub(crate) fn close(&self) {
        self.state().is_open = false;
        self.changed.notify_all();
    }

    /// Queues the soups `jobs`, and wakes the threads that are waiting for work.
    pub(crate) fn add(&self, jobs: Vec<PendingSoup>) {
        if !jobs.is_empty() {
            self.state().jobs.extend(jobs);
            self.changed.notify_all();
        }
    }

    /// Removes and returns the soup that has waited longest. If the queue is empty but more soups may come, this blocks
    /// for at most `timeout`. `None` if there is still no soup.
    pub(crate) fn take(&self, timeout: Duration) -> Option<PendingSoup> {
        let waited = self.changed.wait_timeout_while(self.state(), timeout, |it| it.is_open && it.jobs.is_empty());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.carried_over = state.carried_over.saturating_sub(1);
        state.jobs.pop_front()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state().jobs.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.state().jobs.len() >= MAX_WAITING
    }

    /// Whether a soup that was queued before the current round (about a second of searching) is still waiting.
    pub(crate) fn is_behind(&self) -> bool {
        self.state().carried_over > 0
    }
}
