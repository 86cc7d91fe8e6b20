//! A board being worked on: its engine, its history and its file, on a thread of their own.
//!
//! All that a user can do is a [`Command`]. The window sends commands and draws the latest [`DocumentStatus`], and
//! never waits for the board, however slow a generation is.
//!
//! The modules form layers. `worker` is the thread, and only this file imports it. Below it, `command`, `event` and
//! `status` are what passes to and from the window; `board`, `history` and `change` implement undo; and `file` and
//! `autosave` keep work on disk.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod autosave;
mod board;
mod calendar;
mod change;
mod clip;
mod colours;
mod command;
mod drift;
mod editing;
mod edits;
mod error;
mod event;
mod file;
mod filling;
mod findings;
mod footing;
mod forecast;
mod history;
mod pace;
mod prepared;
mod publisher;
mod selection;
mod series;
mod setup;
mod source;
mod status;
#[cfg(test)]
mod tests;
mod transform;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

pub use autosave::{Autosaves, Recovery, Unreadable};
pub use calendar::Calendar;
pub use clip::{Clip, PasteMode, PlacedPaste, Pose, Turn};
pub use colours::CellColours;
pub use command::{BrushStroke, Call, CallAccess, CallReply, Command, Kind, ScriptEdit, Selected, Viewport};
pub use drift::Drift;
pub use error::DocumentError;
pub use event::Event;
pub use file::{Doubt, FileOrigin, file_name};
pub use findings::Findings;
pub use footing::Footing;
pub use forecast::{Forecast, Held, Prospect};
pub use pace::{Speed, StepSize};
use publisher::SharedStatus;
pub use series::Series;
pub use setup::Setup;
pub use source::PatternSource;
pub use status::{About, Activity, ActivityProgress, BoardCounts, DocumentStatus, Tracking};
pub use transform::Transform;
use worker::{DocumentWorker, Message};

/// The handle of a document. Dropping it stops the thread, and leaves any autosave to be recovered.
pub struct Document {
    messages: Sender<Message>,
    events: Receiver<Event>,
    shared_status: Arc<SharedStatus>,
    thread: Option<JoinHandle<()>>,
}

impl Document {
    /// Starts a document's thread, with an empty unbounded board.
    pub fn new(setup: Setup) -> Self {
        let (messages, inbox) = mpsc::channel();
        let (outbox, events) = mpsc::channel();
        let shared_status = Arc::new(SharedStatus::default());
        let replies = messages.clone();
        let shared = Arc::clone(&shared_status);
        let thread = std::thread::spawn(move || DocumentWorker::new(setup, replies, outbox, shared).run(&inbox));
        Self { messages, events, shared_status, thread: Some(thread) }
    }

    /// Queues a command for the document's thread. Commands are carried out in order, except that those of
    /// `Kind::Urgent` skip the queue.
    pub fn send(&self, command: Command) {
        drop(self.messages.send(Message::Command(Box::new(command))));
    }

    /// The document's latest status. Reading the status also lets the document's thread take the next picture of the
    /// board.
    pub fn status(&self) -> Arc<DocumentStatus> {
        self.shared_status.read()
    }

    /// Takes the events that the document has sent since the last call, oldest first.
    pub fn events(&self) -> Vec<Event> {
        self.events.try_iter().collect()
    }

    /// Queues `work` to run on the document's thread, and returns at once with the channel on which its result arrives.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl Fn(&mut CallAccess<'_>) -> Result<T, DocumentError> + Send + Sync + 'static,
    ) -> CallReply<T> {
        let (call, reply) = Call::new(work);
        self.send(Command::Call(call));
        reply
    }

    /// Blocks until every command and background job so far is done, and the document's status shows their results.
    pub fn settle(&self) {
        // Nothing is ever sent on this channel. The document's thread drops the sender once all commands and background
        // jobs are done, and that ends the `recv`.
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
