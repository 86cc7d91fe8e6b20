//! The document's thread, which owns the board, so that the window never waits for it.
//!
//! The worker is an actor: everything reaches it as a [`Message`] on one channel, and nothing else touches the board.
//! Each turn of its event loop takes all the messages that have come, does one time slice of work, and then sees to the
//! forecast, the status, the autosave and the rule's file. It then sleeps until the next message, or until the earliest
//! deadline of any of those.
//!
//! A command's [`Kind`] decides how it is queued. An urgent one, such as Stop, is carried out on arrival. Others join
//! the `waiting` queue, and are taken in order once the board has finished any trip through time and no job is about to
//! replace it. So a command acts on the board that the commands before it have left. Only a save or a change of the
//! name and comments may overtake a run, since neither changes the cells.
//!
//! Slow work that needs no engine of the document's runs as a job on a thread of its own, and its result returns
//! through the same channel. Every action goes through `attempt`, which leaves a whole board after an error, a panic or
//! a fault of the GPU.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use glidefield_engine::gpu::await_compilers;
use glidefield_engine::{Budget, EngineKind, Options};
use glidefield_model::{Paint, Pattern};
use glidefield_process::notices::Notices;
use num_bigint::BigUint;

use self::forecasting::Forecaster;
use self::jobs::{Completion, JobControl, Jobs};
use self::rule_file::RuleWatch;
use self::storage::Storage;
use crate::board::UndoableBoard;
use crate::change::Checkpoint;
use crate::command::{CallTarget, Command, Kind};
use crate::error::DocumentError;
use crate::event::Event;
use crate::file::BoardFile;
use crate::pace::Pace;
use crate::publisher::{Publisher, SharedStatus};
use crate::setup::Setup;
use crate::status::{About, Activity, DocumentStatus};

mod autosaving;
mod commands;
mod faults;
mod forecasting;
mod identifying;
mod jobs;
mod opening;
mod rule_file;
mod selecting;
mod sharing;
mod storage;

/// The longest that the engine works before commands are looked at. Half a frame.
const SLICE: Duration = Duration::from_millis(8);
/// Work shows its progress once it has lasted this long, and then as often.
const PATIENCE: Duration = Duration::from_millis(200);
/// A costly count waits until no command has come for this long, so that it never holds up drawing or panning.
const LULL: Duration = Duration::from_millis(400);

pub(super) enum Message {
    Command(Box<Command>),
    /// The job of this number is back.
    Returned(u64, Completion),
    /// An engine has something to tell the user.
    Notice(String),
    /// A channel to close once all is done.
    WhenSettled(Sender<()>),
    Quit,
}

pub(super) struct DocumentWorker {
    pub board: UndoableBoard,
    jobs: Jobs,
    storage: Storage,
    pub(crate) publisher: Publisher,
    forecaster: Forecaster,
    pub(crate) autosave_fails: bool,
    rule_watch: Option<RuleWatch>,
    pub setup: Setup,
    shared_status: Arc<SharedStatus>,
    outbox: Sender<Event>,
    /// Events wait for the next status, so that the window never hears of what it cannot see yet.
    events: Vec<Event>,
    /// Commands that wait for a trip to end.
    waiting: VecDeque<Command>,
    /// The channels of callers of `Document::settle`, which are closed once all is done.
    waiters: Vec<Sender<()>>,
    /// The clock of play, while it plays.
    pace: Option<Pace>,
    gesture: Option<Gesture>,
    /// Whether the status has changed in more than its picture and counts.
    news: bool,
    published: Instant,
    /// When the last command came.
    commanded: Instant,
}

/// A series of commands that is undone as one.
#[derive(Clone, Copy, PartialEq)]
enum Gesture {
    Stroke(Paint),
    Scrub,
    Nudge,
    Describe,
}

impl DocumentWorker {
    pub(crate) fn new(
        mut setup: Setup,
        replies: Sender<Message>,
        outbox: Sender<Event>,
        shared_status: Arc<SharedStatus>,
    ) -> Self {
        let sender = replies.clone();
        setup.engine.notices = Notices::to(move |sentence| drop(sender.send(Message::Notice(sentence.into()))));
        setup.engine.interactive = true;
        let mut publisher = Publisher::default();
        publisher.status.device = setup.device;
        if setup.device >= faults::MOST_DEVICES {
            setup.engine = setup.engine.without_gpu();
        }
        let empty = |options: &Options| {
            let first = Checkpoint { pattern: Pattern::default(), soup: None, tracking: None, marked: None };
            UndoableBoard::new(first, About::default(), options, setup.history)
        };
        let mut events = Vec::new();
        let board = empty(&setup.engine).unwrap_or_else(|error| {
            events.push(Event::Failed(error.into()));
            empty(&Options { kind: EngineKind::Simd, memory: None, ..setup.engine.clone() })
                .expect("the CPU holds an empty plane")
        });
        Self {
            jobs: Jobs::new(replies),
            storage: Storage::new(setup.autosave.clone()),
            publisher,
            forecaster: Forecaster::default(),
            autosave_fails: false,
            rule_watch: None,
            waiting: VecDeque::new(),
            waiters: Vec::new(),
            pace: None,
            gesture: None,
            news: true,
            published: Instant::now(),
            commanded: Instant::now(),
            board,
            setup,
            shared_status,
            outbox,
            events,
        }
    }

    pub(crate) fn run(mut self, inbox: &Receiver<Message>) {
        loop {
            let first = match self.due() {
                Some(due) => inbox.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
                None => inbox.recv().ok(),
            };
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Command(command) => {
                        self.commanded = Instant::now();
                        self.attempt(|worker| worker.receive(*command));
                    }
                    Message::Returned(id, completion) => self.complete_job(id, completion),
                    Message::Notice(sentence) => self.tell(Event::Notice(sentence + ".")),
                    Message::WhenSettled(waiter) => self.waiters.push(waiter),
                    Message::Quit => return self.shut_down(inbox),
                }
            }
            self.attempt(Self::work);
            if let Some(share) = &self.setup.engine.share {
                share.set(self.board.current.engine.memory());
            }
            self.attempt(Self::forecast);
            self.attempt(Self::publish);
            self.attempt(Self::autosave);
            self.attempt(Self::watch_rule);
            if self.is_settled() {
                self.waiters.clear();
            }
        }
    }

    /// Ends the thread: autosaves, frees the board, and waits for any shader that is still being compiled.
    fn shut_down(mut self, inbox: &Receiver<Message>) {
        self.quit(inbox);
        let Options { gpu, share, .. } = self.board.current.options.clone();
        drop(self);
        if let Some(share) = share {
            share.set(0);
        }
        if let Some(gpu) = &gpu {
            await_compilers(gpu);
        }
    }

    /// Autosaves the last edits, since the system may end the program with no question asked, as the Dock does on
    /// macOS.
    fn quit(&mut self, inbox: &Receiver<Message>) {
        self.jobs.cancel(Activity::is_stoppable);
        self.await_autosave(inbox);
        self.storage.autosave_due = Some(Instant::now());
        self.attempt(Self::autosave);
        self.await_autosave(inbox);
        if self.storage.autosaves.is_none() || self.storage.saved == Some(self.board.revision()) {
            self.storage.discard_autosave();
        }
    }

    fn await_autosave(&mut self, inbox: &Receiver<Message>) {
        while self.jobs.is_running(Activity::Autosaving) {
            if let Ok(Message::Returned(id, completion)) = inbox.recv() {
                self.complete_job(id, completion);
            }
        }
    }

    fn complete_job(&mut self, job: u64, completion: Completion) {
        self.news = true;
        if self.jobs.returned(job) {
            self.attempt(completion);
        }
    }

    fn is_settled(&self) -> bool {
        self.waiting.is_empty()
            && !self.board.is_travelling()
            && self.jobs.is_idle()
            && !self.news
            && (self.pace.is_some() || self.forecast_due().is_none())
    }

    /// Whether the board is where it was asked to be, and is not about to be replaced.
    pub(crate) fn is_available(&self) -> bool {
        !self.board.is_travelling()
            && ![Activity::Filling, Activity::Editing].into_iter().any(|kind| self.jobs.is_running(kind))
    }

    /// When play next goes on. It waits for an edit that is being made on a copy.
    fn play_due(&self) -> Option<Instant> {
        self.pace.as_ref().filter(|_| !self.jobs.is_running(Activity::Editing)).map(Pace::due)
    }

    /// Whether the next command can be carried out.
    fn is_ready(&self) -> bool {
        let blocked = |command: &Command| match command {
            // Two saves at once could end in either order.
            Command::Save(_) => self.jobs.is_running(Activity::Saving),
            // A fill that was given up holds its memory until it ends.
            Command::Random { .. } => self.jobs.lingers(Activity::Filling),
            _ => false,
        };
        self.is_available() && self.waiting.front().is_some_and(|command| !blocked(command))
    }

    /// When there is next something to do, if no message comes first.
    fn due(&self) -> Option<Instant> {
        let now = Instant::now();
        if self.is_ready() || self.board.is_travelling() || self.news {
            return Some(now);
        }
        let frame = if self.shared_status.is_unread() { now } else { self.published } + self.setup.frame;
        let lull = if self.pace.is_none() && self.gesture.is_none() { self.commanded + LULL } else { now + LULL };
        let reading = self.publisher.due(self.board.here()).map(|due| due.min(lull).max(frame));
        let progress = (!self.jobs.is_idle()).then_some(now + PATIENCE);
        let rule = self.rule_watch.as_ref().map(|watch| watch.due);
        [self.play_due(), self.forecast_due(), rule, reading, progress, self.storage.autosave_due]
            .into_iter()
            .flatten()
            .min()
    }

    pub(crate) fn tell(&mut self, event: Event) {
        self.events.push(event);
        self.news = true;
    }

    /// Starts a job whose result is only news for the window.
    fn start_job(
        &mut self,
        kind: Activity,
        work: impl FnOnce(&JobControl) -> Result<Event, DocumentError> + Send + 'static,
    ) {
        self.jobs.start(kind, work, |worker, event| {
            worker.tell(event);
            Ok(())
        });
    }

    /// Stops playing and travelling.
    pub(crate) fn interrupt(&mut self) {
        self.board.stop();
        self.board.history.seal();
        self.pace = None;
        self.gesture = None;
    }

    /// One slice of work: the commands that wait, then a trip or play.
    fn work(&mut self) -> Result<(), DocumentError> {
        let budget = Budget::lasting(SLICE);
        while self.is_ready() && !budget.is_spent() {
            let Some(command) = self.waiting.pop_front() else { break };
            self.news = true;
            self.publisher.awaited = true;
            if command.kind() != Kind::Quick && !matches!(command, Command::Scrub(_)) {
                self.announce_work();
            }
            self.execute_or_keep(command)?;
        }
        if self.board.is_travelling() {
            self.publisher.status.counting |= self.board.is_replaying();
            let outcome = self.board.travel(&Budget::lasting(SLICE));
            if !self.board.is_travelling() {
                self.news = true;
                if self.gesture.is_none() {
                    self.board.history.seal();
                }
            }
            return outcome;
        }
        // The clock is put back only if the step succeeds, so that an error pauses, unless it is the GPU's.
        let is_due = self.play_due().is_some_and(|due| due <= Instant::now());
        let Some(mut pace) = self.pace.take_if(|_| is_due) else { return Ok(()) };
        match self.board.play(&pace.wanted(), pace.rate(), &Budget::lasting(SLICE)) {
            Ok(done) => pace.did(&done),
            Err(error) => {
                self.pace = error.of_device().map(|_| pace);
                return Err(error);
            }
        }
        self.pace = Some(pace);
        Ok(())
    }

    /// Takes any picture and count that are due, and posts the status if it has changed.
    fn publish(&mut self) -> Result<(), DocumentError> {
        let running = self.pace.is_some() || self.board.is_travelling() || self.is_ready();
        self.publisher.measure(&self.board.setting().generation, running && !self.board.is_replaying());
        let progress = self.board.progress(PATIENCE).or_else(|| self.jobs.progress(PATIENCE));
        let early = self.published.elapsed() < self.setup.frame || self.shared_status.is_unread();
        let in_mid_step = self.pace.as_ref().is_some_and(|pace| pace.rest_of_step() != BigUint::ZERO);
        let can_wait = running && (early || in_mid_step && !self.publisher.awaited) && !self.news;
        let is_brief_replay = self.board.is_replaying() && progress.is_none();
        if can_wait || is_brief_replay {
            return Ok(());
        }
        // The picture goes out first, because counting a large board takes a while.
        let took_picture = self.publisher.take_picture(&mut self.board, running);
        let moved =
            self.publisher.status.setting != *self.board.setting() || self.publisher.status.progress != progress;
        self.publisher.status.progress = progress;
        self.publisher.status.counting &= self.publisher.is_behind(&self.board);
        if self.news || moved || matches!(took_picture, Ok(true)) {
            self.post();
        }
        took_picture?;
        let in_use = self.waiters.is_empty() && (self.gesture.is_some() || self.commanded.elapsed() < LULL);
        if !self.board.is_replaying() && self.publisher.count(&mut self.board, running || in_use)? {
            self.post();
        }
        Ok(())
    }

    /// Tells the window that what comes next cannot be interrupted, and may take a while on a huge board.
    pub(crate) fn announce_work(&mut self) {
        self.shared_status.post(DocumentStatus { working: Some(Instant::now()), ..self.publisher.status.clone() });
        self.news = true;
        (self.setup.wake)();
    }

    /// Hands the window the present status, and then the events that were waiting for it.
    fn post(&mut self) {
        let file = self.file().map(|file| file.path.clone());
        let doubt = BoardFile::lasting_doubt(self.file());
        let writing = [Activity::Saving, Activity::Exporting].into_iter().any(|kind| self.jobs.is_running(kind))
            || self.waiting.iter().any(|command| command.kind() == Kind::Writes);
        let Self { board, storage, publisher, .. } = self;
        let (undo, redo) = board.history.labels();
        publisher.status = DocumentStatus {
            setting: board.setting().clone(),
            selection: board.selection.clone(),
            about: Arc::clone(board.about()),
            pen: board.pen(),
            stage: board.era_state().stage,
            era: board.here().era,
            file,
            doubt,
            writing,
            unsaved: storage.saved != Some(board.revision()),
            playing: self.pace.is_some(),
            timeline: board.history.span(),
            history_bytes: board.history.bytes(),
            engine: board.current.engine.kind(),
            pinned: board.current.options.kind,
            engine_bytes: board.current.engine.memory(),
            undo,
            redo,
            ..publisher.status.clone()
        };
        self.shared_status.post(publisher.status.clone());
        for event in self.events.drain(..) {
            drop(self.outbox.send(event));
        }
        self.news = false;
        self.published = Instant::now();
        (self.setup.wake)();
    }
}

impl CallTarget for DocumentWorker {
    fn board(&self) -> &UndoableBoard {
        &self.board
    }

    fn board_mut(&mut self) -> &mut UndoableBoard {
        &mut self.board
    }

    fn copy_pattern(&mut self) -> Result<Pattern, DocumentError> {
        self.pattern()
    }

    fn execute_now(&mut self, command: Command) -> Result<(), DocumentError> {
        self.execute(command)
    }
}
