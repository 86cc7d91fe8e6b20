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

/// What the document does with a job's result, on its own thread.
pub(super) type Completion = Box<dyn FnOnce(&mut DocumentWorker) -> Result<(), DocumentError> + Send>;

/// How a job learns that it should stop, and says how far it is.
#[derive(Clone, Default)]
pub(super) struct JobControl {
    pub cancel: Cancel,
    thousandths: Arc<AtomicU32>,
}

impl JobControl {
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

pub(super) struct Jobs {
    replies: Sender<Message>,
    running: Vec<BackgroundJob>,
    started: u64,
}

impl Jobs {
    pub(crate) fn new(replies: Sender<Message>) -> Self {
        Self { replies, running: Vec::new(), started: 0 }
    }

    /// Runs `work` on a new thread, and then `completion` on the document's.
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

    /// Notes that a job is back, and says whether its result is still wanted.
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

    fn wanted(&self) -> impl Iterator<Item = &BackgroundJob> {
        self.running.iter().filter(|job| !job.control.cancel.is_cancelled())
    }

    pub(crate) fn is_running(&self, kind: Activity) -> bool {
        self.wanted().any(|job| job.kind == kind)
    }

    /// Whether a job of this kind still has a thread, even if its result is no longer wanted.
    pub(crate) fn lingers(&self, kind: Activity) -> bool {
        self.running.iter().any(|job| job.kind == kind)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The oldest job, once it has lasted `patience`.
    pub(crate) fn progress(&self, patience: Duration) -> Option<ActivityProgress> {
        let is_shown = |job: &&BackgroundJob| !matches!(job.kind, Activity::Autosaving | Activity::Foreseeing);
        let job = self.wanted().filter(is_shown).find(|job| job.began.elapsed() > patience)?;
        let done = job.control.thousandths.load(Ordering::Relaxed) as f32 / 1000.0;
        Some(ActivityProgress { operation: job.kind, done: (done > 0.0).then_some(done) })
    }
}

impl Drop for Jobs {
    /// Waits for the jobs that write a file, so that none is left half done.
    fn drop(&mut self) {
        self.cancel(Activity::is_stoppable);
        for job in self.running.drain(..).filter(|job| !job.kind.is_stoppable() || job.kind == Activity::Exporting) {
            drop(job.thread.join());
        }
    }
}
