//! The soups that a GPU has handed back, as they wait for a core.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::worker::UnfinishedSoup;

/// A soup's turn, and what a GPU has left of it.
pub(super) type PendingSoup = (u64, Option<UnfinishedSoup>);

/// A GPU begins no soups while so many wait, since each may hold its cells.
const FULL: usize = 1 << 12;

#[derive(Default)]
struct State {
    jobs: VecDeque<PendingSoup>,
    /// How many of them have waited since before this round.
    old: usize,
    /// Whether more may come in it.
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
        (state.old, state.is_open) = (state.jobs.len(), true);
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

    /// The one that has waited longest. If there is none, but one may come, it waits for at most `patience`.
    pub(crate) fn take(&self, patience: Duration) -> Option<PendingSoup> {
        let waited = self.changed.wait_timeout_while(self.state(), patience, |it| it.is_open && it.jobs.is_empty());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.old = state.old.saturating_sub(1);
        state.jobs.pop_front()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state().jobs.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.state().jobs.len() >= FULL
    }

    /// Whether one has waited for the whole round.
    pub(crate) fn is_behind(&self) -> bool {
        self.state().old > 0
    }
}
