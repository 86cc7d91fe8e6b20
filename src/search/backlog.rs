//! The queue of soups that the GPU has handed back, as they wait for a CPU thread. They leave in the order in which
//! they came.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::worker::UnfinishedSoup;

/// A soup that a CPU thread is to run.
pub(super) struct PendingSoup {
    /// Its index within the shard.
    pub turn: u64,
    /// How far the GPU had got with it. Without this, the soup is run from its start.
    pub progress: Option<UnfinishedSoup>,
}

/// Back-pressure: the GPU starts no new soups while this many wait for the CPU. Each may carry its cells, so this
/// bounds memory.
const MAX_WAITING: usize = 1 << 12;

#[derive(Default)]
struct State {
    jobs: VecDeque<PendingSoup>,
    /// How many of the soups have waited since before this round.
    carried_over: usize,
    /// Whether more soups may come in this round.
    is_open: bool,
}

#[derive(Default)]
pub(super) struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
}

impl Backlog {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a round, in which more may come until [`Self::close`].
    pub(crate) fn open(&self) {
        let mut state = self.state();
        state.carried_over = state.jobs.len();
        state.is_open = true;
    }

    pub(crate) fn close(&self) {
        self.state().is_open = false;
        self.changed.notify_all();
    }

    pub(crate) fn add(&self, jobs: Vec<PendingSoup>) {
        if !jobs.is_empty() {
            self.state().jobs.extend(jobs);
            self.changed.notify_all();
        }
    }

    /// The soup that has waited longest. If there is none, but one may come, this blocks for at most `timeout`.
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

    /// Whether a soup from before this round is still waiting.
    pub(crate) fn is_behind(&self) -> bool {
        self.state().carried_over > 0
    }
}
