//! Starting, watching and stopping a search of any kind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use glidefield_engine::Cancel;

use crate::reporter::{Reporter, SharedProgress};
use crate::{FindError, Limits, News, Parent, Periodic, Placements, Progress, StillLife};

/// Back-pressure: a search waits while this many of its solutions have not been taken.
const QUEUED: usize = 256;

/// What to search for.
#[derive(Clone, Debug)]
pub enum Problem {
    /// A pattern that turns into a given one.
    Parent(Parent),
    /// A still life that keeps some given cells.
    StillLife(StillLife),
    /// An oscillator or a spaceship.
    Periodic(Periodic),
    /// Where to put a piece so that it meets a goal.
    Placements(Placements),
}

/// A search that runs on threads of its own. Dropping it stops them.
pub struct Search {
    news: Receiver<News>,
    progress: Arc<SharedProgress>,
    cancel: Cancel,
}

impl Search {
    /// Starts to work on `problem`, and returns at once. If the problem is refused, the first news says why.
    pub fn start(problem: Problem, limits: Limits) -> Self {
        let (sender, news) = mpsc::sync_channel(QUEUED);
        let search = Self { news, progress: Arc::default(), cancel: Cancel::default() };
        let reporter = Reporter::new(limits, search.cancel.clone(), sender, Arc::clone(&search.progress));
        std::thread::spawn(move || {
            let solve = || match &problem {
                Problem::Parent(problem) => problem.solve(&reporter),
                Problem::StillLife(problem) => problem.solve(&reporter),
                Problem::Periodic(problem) => problem.solve(&reporter),
                Problem::Placements(problem) => problem.solve(&reporter),
            };
            let outcome = catch_unwind(AssertUnwindSafe(solve)).unwrap_or(Err(FindError::Panicked));
            reporter.end(outcome);
        });
        search
    }

    /// The next solution, or the end of the search. `None` if neither comes within `wait`, and always after the end.
    pub fn news(&self, wait: Duration) -> Option<News> {
        self.news.recv_timeout(wait).ok()
    }

    /// How far the search has got.
    pub fn progress(&self) -> Progress {
        self.progress.read()
    }

    /// Asks the search to end. Any solutions that it was holding back, to put them in order, still come as news.
    pub fn stop(&self) {
        self.cancel.cancel();
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.stop();
    }
}
