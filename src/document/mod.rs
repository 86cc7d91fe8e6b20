//! A board being worked on: its engine, its history and its file, on a thread of their own.
//!
//! All that a user can do is a [`Command`]. The window sends commands and draws the latest [`Status`], and never
//! waits for the board, however slow a generation is.

mod autosave;
mod board;
mod change;
mod clip;
mod clusters;
mod command;
mod editing;
mod error;
mod file;
mod history;
mod jobs;
mod opening;
mod pace;
mod publisher;
mod series;
mod status;
mod storage;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

pub use autosave::Recovery;
pub use clip::{Clip, PasteMode, Turn};
pub use command::{Command, Event, Selected, Source, Stroke, Watch};
pub use error::DocumentError;
pub use file::Doubt;
pub use history::About;
pub use opening::Prepared;
pub use pace::Speed;
pub use series::Series;
pub use status::{Census, Operation, Progress, Status, Tracking};

use crate::engine::Options;
use crate::model::Pattern;
use publisher::SharedStatus;
use worker::{Message, Worker};

/// What a document works with.
#[derive(Clone)]
pub struct Setup {
    /// The engine, and the device on which it steps and pictures are drawn.
    pub engine: Options,
    /// The bytes that undo and the timeline may hold.
    pub history: u64,
    /// The folder in which unsaved work is kept against a crash.
    pub autosave: Option<PathBuf>,
    /// The least time between two pictures of a running board.
    pub frame: Duration,
    /// Called from the document's thread when there is something new to show.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

impl Default for Setup {
    fn default() -> Self {
        let frame = Duration::from_micros(16_000);
        Self { engine: Options::default(), history: 512 << 20, autosave: None, frame, wake: Arc::new(|| ()) }
    }
}

/// The handle of a document. Dropping it stops the thread, and leaves any autosave to be recovered.
pub struct Document {
    messages: Sender<Message>,
    events: Receiver<Event>,
    shared_status: Arc<SharedStatus>,
    thread: Option<JoinHandle<()>>,
}

impl Document {
    /// An empty plane.
    pub fn new(setup: Setup) -> Self {
        let (messages, inbox) = mpsc::channel();
        let (outbox, events) = mpsc::channel();
        let shared_status = Arc::new(SharedStatus::default());
        let (replies, shared) = (messages.clone(), Arc::clone(&shared_status));
        let thread = std::thread::spawn(move || Worker::new(setup, replies, outbox, shared).run(&inbox));
        Self { messages, events, shared_status, thread: Some(thread) }
    }

    /// Hands over a command. Commands are carried out in order, but for those that say otherwise.
    pub fn send(&self, command: Command) {
        drop(self.messages.send(Message::Command(Box::new(command))));
    }

    /// The latest news. Asking for it also lets the next picture be taken.
    pub fn status(&self) -> Arc<Status> {
        self.shared_status.read()
    }

    /// What has happened since this was last called.
    pub fn events(&self) -> Vec<Event> {
        self.events.try_iter().collect()
    }

    /// Waits until every command so far is done and the status shows it.
    pub fn settle(&self) {
        self.when_settled(|_| ());
    }

    /// Waits likewise, and returns a copy of the board.
    pub fn pattern(&self) -> Option<Pattern> {
        // If the GPU fails at it, the CPU has the board by the second time.
        let copy = |worker: &mut Worker| worker.pattern().map_err(|error| worker.attempt(|_| Err(error))).ok();
        (0..2).find_map(|_| self.when_settled(copy).flatten())
    }

    fn when_settled<T: Send + 'static>(&self, ask: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.messages.send(Message::WhenSettled(Box::new(move |worker| drop(reply.send(ask(worker)))))).ok()?;
        answer.recv().ok()
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        drop(self.messages.send(Message::Quit));
        drop(self.thread.take().map(JoinHandle::join));
    }
}
