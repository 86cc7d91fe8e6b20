//! Slow work that needs no engine of the document's, on threads of its own: reading, writing, filming, identifying.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::worker::{Message, Worker};
use super::{DocumentError, Operation, Progress};
use crate::engine::Cancel;

/// What the document does with an errand's result, on its own thread.
pub(super) type Sequel = Box<dyn FnOnce(&mut Worker) -> Result<(), DocumentError> + Send>;

/// How an errand learns that it should stop, and says how far it is.
#[derive(Clone, Default)]
pub(super) struct Tether {
    pub cancel: Cancel,
    thousandths: Arc<AtomicU32>,
}

impl Tether {
    pub fn report(&self, done: u64, of: u64) {
        self.thousandths.store((done * 1000 / of) as u32, Ordering::Relaxed);
    }
}

struct Errand {
    id: u64,
    kind: Operation,
    began: Instant,
    tether: Tether,
    thread: JoinHandle<()>,
}

pub(super) struct Errands {
    replies: Sender<Message>,
    running: Vec<Errand>,
    started: u64,
}

impl Errands {
    pub fn new(replies: Sender<Message>) -> Self {
        Self { replies, running: Vec::new(), started: 0 }
    }

    /// Runs `work` on a new thread, and then `sequel` on the document's.
    pub fn start<T: Send + 'static>(
        &mut self,
        kind: Operation,
        work: impl FnOnce(&Tether) -> Result<T, DocumentError> + Send + 'static,
        sequel: impl FnOnce(&mut Worker, T) -> Result<(), DocumentError> + Send + 'static,
    ) {
        self.started += 1;
        let (id, tether, replies) = (self.started, Tether::default(), self.replies.clone());
        let held = tether.clone();
        let thread = std::thread::spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&held))).unwrap_or(Err(DocumentError::Panicked));
            drop(replies.send(Message::Returned(id, Box::new(move |worker| sequel(worker, result?)))));
        });
        self.running.push(Errand { id, kind, began: Instant::now(), tether, thread });
    }

    /// Notes that an errand is back, and says whether its result is still wanted.
    pub fn returned(&mut self, id: u64) -> bool {
        let Some(at) = self.running.iter().position(|errand| errand.id == id) else { return false };
        !self.running.remove(at).tether.cancel.is_cancelled()
    }

    /// Stops the errands of one kind, or all that may be stopped.
    pub fn cancel(&mut self, kind: Option<Operation>) {
        let doomed = |errand: &&Errand| kind.map_or(errand.kind.is_stoppable(), |kind| kind == errand.kind);
        self.running.iter().filter(doomed).for_each(|errand| errand.tether.cancel.cancel());
    }

    /// Stops all that may be stopped but an export, which may be an hour's work.
    pub fn cancel_sparing_exports(&mut self) {
        let doomed = |errand: &&Errand| errand.kind.is_stoppable() && errand.kind != Operation::Exporting;
        self.running.iter().filter(doomed).for_each(|errand| errand.tether.cancel.cancel());
    }

    fn wanted(&self) -> impl Iterator<Item = &Errand> {
        self.running.iter().filter(|errand| !errand.tether.cancel.is_cancelled())
    }

    pub fn is_running(&self, kind: Operation) -> bool {
        self.wanted().any(|errand| errand.kind == kind)
    }

    /// Whether one of this kind has a thread, even if its result is no longer wanted.
    pub fn lingers(&self, kind: Operation) -> bool {
        self.running.iter().any(|errand| errand.kind == kind)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The oldest errand, once it has lasted `patience`.
    pub fn progress(&self, patience: Duration) -> Option<Progress> {
        self.wanted().filter(|errand| errand.began.elapsed() > patience).find_map(|errand| {
            let done =
                Some(errand.tether.thousandths.load(Ordering::Relaxed) as f32 / 1000.0).filter(|&done| done > 0.0);
            (errand.kind != Operation::Autosaving).then_some(Progress { operation: errand.kind, done })
        })
    }
}

impl Drop for Errands {
    /// Waits for those that write a file, so that none is left half done.
    fn drop(&mut self) {
        self.cancel(None);
        for errand in
            self.running.drain(..).filter(|errand| !errand.kind.is_stoppable() || errand.kind == Operation::Exporting)
        {
            drop(errand.thread.join());
        }
    }
}
