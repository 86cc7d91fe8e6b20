//! What passes between a running search and whoever started it: limits one way, and solutions and progress the other.
//!
//! Every solution goes through one [`Reporter`], which counts them. So it alone decides whether the limit has been
//! reached, and whether a search that ran to its end has really handed over everything.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use glidefield_engine::{Budget, Cancel};
use glidefield_model::Cells;
use serde_json::{Value, json};

use crate::{FindError, Solution};

/// When a search ends early, and how much of the machine it may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The search ends once it has this many solutions. 0 asks for all of them.
    pub solutions: u64,
    /// The search ends after this long.
    pub time: Option<Duration>,
    /// The most threads. `None` is one for each core.
    pub threads: Option<usize>,
}

impl Limits {
    /// A time limit of so many `seconds`, or `None` if that is negative or no number. Over a century counts as one.
    pub fn seconds(seconds: f64) -> Option<Duration> {
        const CENTURY: f64 = 100.0 * 365.0 * 86_400.0;
        Duration::try_from_secs_f64(seconds.clamp(f64::MIN, CENTURY)).ok()
    }

    /// A budget that ends with the time limit, counted from now.
    pub fn budget(&self) -> Budget {
        self.time.map_or_else(Budget::default, Budget::lasting)
    }
}

/// What a search has to tell.
#[derive(Debug)]
pub enum News {
    /// One more solution.
    Found(Box<Solution>),
    /// The search is over, and nothing follows.
    Ended(Result<Summary, FindError>),
}

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// How many solutions were handed over.
    pub found: u64,
    /// Whether the whole space was searched, so that there are no others.
    pub exhausted: bool,
    /// What was searched, if the search ran to its end but left out something that a user might count on.
    pub space: Option<&'static str>,
}

impl Summary {
    /// The summary as JSON.
    pub fn json(&self) -> Value {
        let mut answer = json!({ "found": self.found, "exhausted": self.exhausted });
        if let Some(space) = self.space {
            answer["space"] = space.into();
        }
        answer
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(space) = self.space {
            let found = self.found;
            return match (found, self.exhausted) {
                (0, true) => write!(out, "none exists among {space}"),
                (_, true) => write!(out, "found {found}, and there are no others among {space}"),
                (0, false) => write!(out, "none found among {space}; there may be one elsewhere"),
                (_, false) => write!(out, "found {found} among {space}; there may be more elsewhere"),
            };
        }
        match (self.found, self.exhausted) {
            (0, true) => write!(out, "none exists: the whole space was searched"),
            (0, false) => write!(out, "none found before the search was stopped; there may still be one"),
            (found, true) => write!(out, "found {found}, and there are no others"),
            (found, false) => write!(out, "found {found}; there may be more"),
        }
    }
}

/// How far a search has got.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// How many placements, or choices of cells, have been tried.
    pub tried: u64,
    /// The share of the space that has been searched, from 0 to 1. `None` if the method cannot tell.
    pub share: Option<f64>,
    /// The best that there is to show so far: the longest partial oscillator or spaceship, or the smallest parent or
    /// still life while a smaller one is sought.
    pub partial: Option<Arc<Cells>>,
}

/// The progress of a search, as its threads write it.
#[derive(Default)]
pub(crate) struct SharedProgress {
    tried: AtomicU64,
    share: Mutex<Option<f64>>,
    partial: Mutex<Option<Arc<Cells>>>,
}

impl SharedProgress {
    pub(crate) fn read(&self) -> Progress {
        let tried = self.tried.load(Ordering::Relaxed);
        Progress { tried, share: *locked(&self.share), partial: locked(&self.partial).clone() }
    }

    /// Counts `count` more things as tried, and returns the total.
    pub(crate) fn add_tried(&self, count: u64) -> u64 {
        self.tried.fetch_add(count, Ordering::Relaxed) + count
    }

    pub(crate) fn set_share(&self, share: f64) {
        *locked(&self.share) = Some(share);
    }

    pub(crate) fn set_partial(&self, cells: Cells) {
        *locked(&self.partial) = Some(Arc::new(cells));
    }
}

/// Locks `mutex`, even if a thread has panicked while holding it. That panic is reported when the thread is joined.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a method got through all of its space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Whole,
    /// It did, and the space is defined by these words.
    WholeOf(&'static str),
    /// It got through all that it tries, which these words name, but that is only a part of the space.
    Only(&'static str),
    /// It was stopped.
    Partial,
}

/// A search's own side of its link with whoever started it.
pub(crate) struct Reporter {
    pub threads: usize,
    /// Is spent once the search should stop, for any reason.
    pub budget: Budget,
    pub progress: Arc<SharedProgress>,
    cancel: Cancel,
    news: SyncSender<News>,
    /// The most solutions to hand over.
    limit: u64,
    /// How many solutions there have been, including any past the limit.
    offered: AtomicU64,
}

impl Reporter {
    pub(crate) fn new(limits: Limits, cancel: Cancel, news: SyncSender<News>, progress: Arc<SharedProgress>) -> Self {
        Self {
            threads: glidefield_process::machine::threads(limits.threads),
            budget: limits.budget().cancelled_by(&cancel),
            progress,
            cancel,
            news,
            limit: if limits.solutions == 0 { u64::MAX } else { limits.solutions },
            offered: AtomicU64::new(0),
        }
    }

    pub(crate) fn should_stop(&self) -> bool {
        self.budget.is_spent()
    }

    /// How many more solutions are wanted, or `None` if all are.
    pub(crate) fn wanted(&self) -> Option<u64> {
        if self.limit == u64::MAX {
            return None;
        }
        Some(self.limit.saturating_sub(self.offered.load(Ordering::Relaxed)))
    }

    /// Hands over `solution`, which must have been checked on the reference engine, unless the limit has been reached.
    /// This waits while many earlier solutions have not been taken.
    pub(crate) fn found(&self, solution: Solution) {
        let number = self.offered.fetch_add(1, Ordering::Relaxed) + 1;
        let is_unheard = number <= self.limit && self.news.send(News::Found(Box::new(solution))).is_err();
        if is_unheard || number >= self.limit {
            self.cancel.cancel();
        }
    }

    /// Tells how the search ended. One that reached its limit is never called exhausted, since it is luck whether the
    /// other threads had finished by then.
    pub(crate) fn end(self, outcome: Result<Coverage, FindError>) {
        let offered = self.offered.into_inner();
        let found = offered.min(self.limit);
        let summary = outcome.map(|coverage| match if offered < self.limit { coverage } else { Coverage::Partial } {
            Coverage::Whole => Summary { found, exhausted: true, space: None },
            Coverage::WholeOf(space) => Summary { found, exhausted: true, space: Some(space) },
            Coverage::Only(space) => Summary { found, exhausted: false, space: Some(space) },
            Coverage::Partial => Summary { found, exhausted: false, space: None },
        });
        // This fails only if the search has been dropped, and then nobody wants to know.
        drop(self.news.send(News::Ended(summary)));
    }
}
