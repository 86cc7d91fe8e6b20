//! A board being worked on: its engine, its history and its file, on a thread of their own.
//!
//! All that a user can do is a [`Command`]. The window sends commands and draws the latest [`DocumentStatus`], and
//! never waits for the board, however slow a generation is.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod autosave;
mod board;
mod call;
mod change;
mod clip;
mod command;
mod drift;
mod editing;
mod error;
mod file;
mod findings;
mod forecast;
mod history;
mod jobs;
mod opening;
mod pace;
mod publisher;
mod rule_file;
mod selection;
mod series;
mod status;
mod storage;
#[cfg(test)]
mod tests;
mod transform;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

pub use autosave::{Autosaves, Recovery, Unreadable};
pub use call::{Call, CallAccess, CallReply};
pub use clip::{Clip, PasteMode, PlacedPaste, Pose, Turn};
pub use command::{BrushStroke, Command, Event, Kind, PatternSource, Selected, Viewport};
pub use drift::Drift;
pub use error::DocumentError;
pub use file::{Doubt, file_name};
pub use findings::Findings;
pub use forecast::{Forecast, Held, Prospect};
use glidefield_engine::Options;
use glidefield_format::Rules;
pub(crate) use opening::Prepared;
pub use pace::{Speed, StepSize};
use publisher::SharedStatus;
pub use series::Series;
pub use status::{About, Activity, ActivityProgress, BoardCounts, DocumentStatus, Tracking};
pub use transform::Transform;
use worker::{DocumentWorker, Message};

/// What a document works with.
#[derive(Clone)]
pub struct Setup {
    /// The engine, and the device on which it steps and pictures are drawn.
    pub engine: Options,
    /// How often that device has been replaced.
    pub device: u32,
    /// Where rules are looked for.
    pub rules: Rules,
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
        Self {
            engine: Options::default(),
            device: 0,
            rules: Rules::default(),
            history: 512 << 20,
            autosave: None,
            frame,
            wake: Arc::new(|| ()),
        }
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
        let thread = std::thread::spawn(move || DocumentWorker::new(setup, replies, outbox, shared).run(&inbox));
        Self { messages, events, shared_status, thread: Some(thread) }
    }

    /// Hands over a command. Commands are carried out in order, but for those that say otherwise.
    pub fn send(&self, command: Command) {
        drop(self.messages.send(Message::Command(Box::new(command))));
    }

    /// The latest news. Asking for it also lets the next picture be taken.
    pub fn status(&self) -> Arc<DocumentStatus> {
        self.shared_status.read()
    }

    /// What has happened since this was last called.
    pub fn events(&self) -> Vec<Event> {
        self.events.try_iter().collect()
    }

    /// Hands over a question, and does not wait for the answer.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl Fn(&mut CallAccess<'_>) -> Result<T, DocumentError> + Send + Sync + 'static,
    ) -> CallReply<T> {
        let (call, reply) = Call::new(work);
        self.send(Command::Call(call));
        reply
    }

    /// Waits until every command and job so far is done, and the status shows it.
    pub fn settle(&self) {
        // Nothing is ever sent: the worker lets go of its end.
        let (waiter, settled) = mpsc::channel();
        drop(self.messages.send(Message::WhenSettled(waiter)));
        settled.recv().unwrap_or_default()
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        drop(self.messages.send(Message::Quit));
        drop(self.thread.take().map(JoinHandle::join));
    }
}
