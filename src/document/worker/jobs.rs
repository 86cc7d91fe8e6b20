//! Slow work that needs no engine of the document's, on threads of its own: reading, writing, exporting animations,
//! identifying.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glidefield_engine::Cancel;

use super::{DocumentWorker, Message};
use crate::error::DocumentError;
use crate::status::{Activity, ActivityProgress};

/// A function that holds a background job's result, and that the document's thread runs to act on that result.
pub(super) type Completion = Box<dyn FnOnce(&mut DocumentWorker) -> Result<(), DocumentError> + Send>;

/// What a background job shares with the document's thread: a flag that asks it to stop, and its progress.
#[derive(Clone, Default)]
pub(super) struct JobControl {
    pub cancel: Cancel,
    /// How much of the job is done, from 0 to 1000. 0 is shown as unknown.
    thousandths: Arc<AtomicU32>,
}

impl JobControl {
    /// Records the job's progress: `done` units of work out of a total of `of`, which must not be 0.
    pub(crate) fn report(&self, done: u64, of: u64) {
        self.thousandths.store((done * 1000 / of) as u32, Ordering::Relaxed);
    }
}

struct BackgroundJob {
    id: u64,
    kind: Activity,
    began: Instant,
    control: JobControl,
    thread: JoinHandle<()>,
}

/// A document's background jobs, each on a thread of its own.
pub(super) struct Jobs {
    /// The channel to the document's thread, on which each job sends its result.
    replies: Sender<Message>,
    running: Vec<BackgroundJob>,
    /// How many jobs have been started, which is also the id of the latest.
    started: u64,
}

impl Jobs {
    pub(crate) fn new(replies: Sender<Message>) -> Self {
        Self { replies, running: Vec::new(), started: 0 }
    }

    /// Runs `work` on a new thread, and then passes its result to `completion` on the document's thread. If `work`
    /// fails or panics, the error is reported instead. If the job is cancelled, neither happens.
    pub(crate) fn start<T: Send + 'static>(
        &mut self,
        kind: Activity,
        work: impl FnOnce(&JobControl) -> Result<T, DocumentError> + Send + 'static,
        completion: impl FnOnce(&mut DocumentWorker, T) -> Result<(), DocumentError> + Send + 'static,
    ) {
        self.started += 1;
        let id = self.started;
        let control = JobControl::default();
        let replies = self.replies.clone();
        let shared = control.clone();
        let thread = std::thread::spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&shared))).unwrap_or(Err(DocumentError::Panicked));
            drop(replies.send(Message::Returned(id, Box::new(move |worker| completion(worker, result?)))));
        });
        self.running.push(BackgroundJob { id, kind, began: Instant::now(), control, thread });
    }

    /// Removes the finished job with this `id` from the list. Returns `false` if it was cancelled or is unknown, in
    /// which case its result is to be discarded.
    pub(crate) fn returned(&mut self, id: u64) -> bool {
        let Some(at) = self.running.iter().position(|job| job.id == id) else { return false };
        !self.running.remove(at).control.cancel.is_cancelled()
    }

    /// Asks the jobs of the chosen kinds to stop. Their results will be discarded.
    pub(crate) fn cancel(&mut self, should_cancel: impl Fn(Activity) -> bool) {
        for job in &self.running {
            if should_cancel(job.kind) {
                job.control.cancel.cancel();
            }
        }
    }

    /// The running jobs that have not been cancelled.
    fn wanted(&self) -> impl Iterator<Item = &BackgroundJob> {
        self.running.iter().filter(|job| !job.control.cancel.is_cancelled())
    }

    /// Whether a job of this `kind` is running and has not been cancelled.
    pub(crate) fn is_running(&self, kind: Activity) -> bool {
        self.wanted().any(|job| job.kind == kind)
    }

    /// Whether a job of this `kind` is still running, even if it has been cancelled.
    pub(crate) fn lingers(&self, kind: Activity) -> bool {
        self.running.iter().any(|job| job.kind == kind)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The progress of the oldest uncancelled job that has lasted longer than `patience`, if there is one. Autosaves
    /// and forecasts are never shown.
    pub(crate) fn progress(&self, patience: Duration) -> Option<ActivityProgress> {
        let is_shown = |job: &&BackgroundJob| !matches!(job.kind, Activity::Autosaving | Activity::Foreseeing);
        let job = self.wanted().filter(is_shown).find(|job| job.began.elapsed() > patience)?;
        let done = job.control.thousandths.load(Ordering::Relaxed) as f32 / 1000.0;
        Some(ActivityProgress { operation: job.kind, done: (done > 0.0).then_some(done) })
    }
}

impl Drop for Jobs {
    /// Cancels the jobs that can be stopped, and waits for exports and for the jobs that cannot, so that no file is
    /// left half written.
    fn drop(&mut self) {
        self.cancel(Activity::is_stoppable);
        for job in self.running.drain(..).filter(|job| !job.kind.is_stoppable() || job.kind == Activity::Exporting) {
            drop(job.thread.join());
        }
    }
}
