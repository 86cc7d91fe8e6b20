//! Sharing a search among threads, so that its finds come in the same order however many threads there are.
//!
//! The space is cut into *jobs*, which sort in the order in which one thread would do them. A thread takes the earliest
//! job, works on it for a moment, and hands back what is left of it as later jobs. So all threads stay near the front,
//! where the next find is. A find is held back until every earlier job is done.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use crate::FindError;
use crate::reporter::{Coverage, Reporter, locked};

/// What came of working on a job for a moment.
pub(crate) struct Worked<Job, Found> {
    /// The job's first find, if it was reached.
    pub find: Option<Found>,
    /// What is left of the job. These sort after it, and before any job that followed it.
    pub rest: Vec<Job>,
}

struct Agenda<Job, Found, Deliver> {
    waiting: BTreeSet<Job>,
    running: BTreeSet<Job>,
    /// The finds that an earlier job may yet precede, each under the job that made it.
    held: BTreeMap<Job, Found>,
    deliver: Deliver,
    error: Option<FindError>,
}

impl<Job: Ord, Found, Deliver: FnMut(Found) -> Result<(), FindError>> Agenda<Job, Found, Deliver> {
    /// Takes in what came of `job`, and delivers the finds that no unfinished job precedes.
    fn record(&mut self, job: Job, worked: Worked<Job, Found>) -> Result<(), FindError> {
        self.running.remove(&job);
        self.waiting.extend(worked.rest);
        self.held.extend(worked.find.map(|find| (job, find)));
        let front = self.waiting.first().into_iter().chain(self.running.first()).min();
        while let Some(first) = self.held.first_entry() {
            if front.is_some_and(|front| front < first.key()) {
                break;
            }
            (self.deliver)(first.remove())?;
        }
        Ok(())
    }
}

/// Does `jobs` on all of the search's threads, until none is left or the search should stop. Each thread calls `worker`
/// once, for the function with which it works on a job. `deliver` gets the finds in order, one at a time. If the search
/// stops early, it gets those that were being held back too.
pub(crate) fn share<Job, Found, Work>(
    reporter: &Reporter,
    jobs: impl IntoIterator<Item = Job>,
    worker: impl Fn() -> Work + Sync,
    deliver: impl FnMut(Found) -> Result<(), FindError> + Send,
) -> Result<Coverage, FindError>
where
    Job: Ord + Clone + Send,
    Found: Send,
    Work: FnMut(&Job) -> Result<Worked<Job, Found>, FindError>,
{
    let waiting = jobs.into_iter().collect();
    let shared = Mutex::new(Agenda { waiting, running: BTreeSet::new(), held: BTreeMap::new(), deliver, error: None });
    let changed = Condvar::new();
    let work_through = || -> Result<(), FindError> {
        let mut work = worker();
        let mut agenda = locked(&shared);
        while agenda.error.is_none() && !reporter.should_stop() {
            let Some(job) = agenda.waiting.pop_first() else {
                if agenda.running.is_empty() {
                    break;
                }
                agenda = changed.wait(agenda).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            agenda.running.insert(job.clone());
            drop(agenda);
            let worked = work(&job)?;
            agenda = locked(&shared);
            let was_idle = agenda.waiting.is_empty();
            agenda.record(job, worked)?;
            if was_idle {
                changed.notify_all();
            }
        }
        Ok(())
    };
    let thread = || {
        if let Err(error) = catch_unwind(AssertUnwindSafe(&work_through)).unwrap_or(Err(FindError::Panicked)) {
            locked(&shared).error.get_or_insert(error);
        }
        changed.notify_all();
    };
    std::thread::scope(|scope| {
        for _ in 1..reporter.threads {
            scope.spawn(thread);
        }
        thread();
    });
    let mut agenda = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    for find in agenda.held.into_values() {
        (agenda.deliver)(find)?;
    }
    match agenda.error {
        Some(error) => Err(error),
        None if agenda.waiting.is_empty() => Ok(Coverage::Whole),
        None => Ok(Coverage::Partial),
    }
}
