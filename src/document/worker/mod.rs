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

mod annotating;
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

/// The longest that the engine works before the thread checks for new commands. It is half a frame at 60 Hz.
const SLICE: Duration = Duration::from_millis(8);
/// Work shows its progress once it has lasted this long. A background job's progress is then updated at this interval.
const PATIENCE: Duration = Duration::from_millis(200);
/// A slow count of the cells waits until no command has come for this long, so that it never holds up drawing or
/// panning.
const LULL: Duration = Duration::from_millis(400);

/// What the document's thread receives, from the window, from background jobs and from engines.
pub(super) enum Message {
    Command(Box<Command>),
    /// The background job with this id has ended, and the document's thread is to run this function with its result.
    Returned(u64, Completion),
    /// A message from an engine, to be shown to the user.
    Notice(String),
    /// The worker drops this sender once all commands and jobs are done, which wakes the caller of `Document::settle`.
    WhenSettled(Sender<()>),
    Quit,
}

/// The state of a document's thread: the board, the queue of commands, the background jobs and the status.
pub(super) struct DocumentWorker {
    pub board: UndoableBoard,
    jobs: Jobs,
    storage: Storage,
    pub(crate) publisher: Publisher,
    forecaster: Forecaster,
    /// Whether the last autosave failed. The user is told only of the first failure in a row.
    pub(crate) autosave_fails: bool,
    rule_watch: Option<RuleWatch>,
    pub setup: Setup,
    shared_status: Arc<SharedStatus>,
    outbox: Sender<Event>,
    /// Events for the window, held until the next status is posted, so that the window never gets an event before the
    /// status that shows its effect.
    events: Vec<Event>,
    /// The queue of commands, oldest first. They wait while a run or a replay is under way, or a job is replacing the
    /// board.
    waiting: VecDeque<Command>,
    /// One sender for each caller that waits in `Document::settle`. Dropping the senders, once all commands and
    /// background jobs are done, wakes the callers.
    waiters: Vec<Sender<()>>,
    /// The clock that says when to step while the board is playing. `None` while it is paused.
    pace: Option<Pace>,
    /// The step of the board at which the pattern's script pauses the present play.
    stop_at: Option<BigUint>,
    /// The series of commands that is being recorded as one undo entry, such as a brush stroke, if one is under way.
    gesture: Option<Gesture>,
    /// Whether the status must be posted to the window again, because more than its picture and cell counts has
    /// changed.
    news: bool,
    /// When the status was last posted to the window.
    published: Instant,
    /// When the last command came.
    commanded: Instant,
}

/// A series of commands that is undone together: a brush stroke, a drag of the timeline, nudges of the selection, or
/// edits of the name and comments.
#[derive(Clone, Copy, PartialEq)]
enum Gesture {
    Stroke(Paint),
    Scrub,
    Nudge,
    Describe,
}

impl DocumentWorker {
    /// Makes a worker with an empty board, on the CPU if the chosen engine fails. `replies` leads to the worker's own
    /// inbox, for jobs and engines to send to. Events go to the window through `outbox`, and the status through
    /// `shared_status`.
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
        publisher.status.number = setup.number;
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
            stop_at: None,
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

    /// The document thread's event loop, which runs until `Message::Quit`. Each turn waits for a message or a deadline,
    /// handles all the messages, does one time slice of work, and then updates the forecast, the status and the
    /// autosave, and checks the rule's file.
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
            // Report this board's memory to the cap that all the open documents share.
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
        // `share` is this board's part of the memory cap that all open documents share. Give that part back.
        let Options { gpu, share, .. } = self.board.current.options.clone();
        drop(self);
        if let Some(share) = share {
            share.set(0);
        }
        if let Some(gpu) = &gpu {
            await_compilers(gpu);
        }
    }

    /// Cancels the jobs that can be stopped, and autosaves the last edits, since the system may end the program with no
    /// question asked, as the Dock does on macOS. The autosave is deleted instead if nothing is unsaved or autosaving
    /// is off.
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

    /// Blocks until no autosave is being written. Meanwhile it handles the results of jobs, and discards all other
    /// messages.
    fn await_autosave(&mut self, inbox: &Receiver<Message>) {
        while self.jobs.is_running(Activity::Autosaving) {
            if let Ok(Message::Returned(id, completion)) = inbox.recv() {
                self.complete_job(id, completion);
            }
        }
    }

    /// Handles the end of the background job with the id `job`: runs its `completion`, unless the job was cancelled.
    fn complete_job(&mut self, job: u64, completion: Completion) {
        // Setting `self.news` has the document's status sent to the window again.
        self.news = true;
        if self.jobs.returned(job) {
            self.attempt(completion);
        }
    }

    /// Whether all work is done: no command is queued, no run, replay or job is under way, the window has the latest
    /// status, and no forecast is due on a paused board.
    fn is_settled(&self) -> bool {
        // `self.news` means that the status has yet to be sent to the window. `self.pace` is set while the board plays.
        self.waiting.is_empty()
            && !self.board.is_travelling()
            && self.jobs.is_idle()
            && !self.news
            && (self.pace.is_some() || self.forecast_due().is_none())
    }

    /// Whether the board can take a command: no run or replay is under way, and no job is building a board to replace
    /// it.
    pub(crate) fn is_available(&self) -> bool {
        !self.board.is_travelling()
            && ![Activity::Filling, Activity::Editing].into_iter().any(|kind| self.jobs.is_running(kind))
    }

    /// When the playing board should next be stepped. `None` if it is paused, or while a job is editing a copy of it.
    fn play_due(&self) -> Option<Instant> {
        self.pace.as_ref().filter(|_| !self.jobs.is_running(Activity::Editing)).map(Pace::due)
    }

    /// Whether a command is queued and can be carried out now.
    fn is_ready(&self) -> bool {
        let blocked = |command: &Command| match command {
            // A save waits while another save is running, because two at once could finish in either order.
            Command::Save(_) => self.jobs.is_running(Activity::Saving),
            // A new random board waits for any earlier background job that was building a board. Even a cancelled job
            // holds its memory until its thread ends.
            Command::Random { .. } => self.jobs.lingers(Activity::Filling),
            _ => false,
        };
        self.is_available() && self.waiting.front().is_some_and(|command| !blocked(command))
    }

    /// When the thread must next wake if no message comes: for queued work, play, a forecast, a check of the rule's
    /// file, a picture or count, a job's progress, or an autosave. `None` if it can sleep until a message comes.
    fn due(&self) -> Option<Instant> {
        let now = Instant::now();
        // `self.news` means that the status has yet to be sent to the window. `self.pace` is set while the board plays,
        // and `self.gesture` is set during a series of commands such as a brush stroke.
        if self.is_ready() || self.board.is_travelling() || self.news {
            return Some(now);
        }
        let frame = if self.shared_status.is_unread() { now } else { self.published } + self.setup.frame;
        let lull = if self.pace.is_none() && self.gesture.is_none() { self.commanded + LULL } else { now + LULL };
        // When to take the board's next picture or population count: when it is due, or sooner if the user's commands
        // have paused by then (`lull`), but never before the next frame.
        let reading = self.publisher.due(self.board.here()).map(|due| due.min(lull).max(frame));
        let progress = (!self.jobs.is_idle()).then_some(now + PATIENCE);
        let rule = self.rule_watch.as_ref().map(|watch| watch.due);
        [self.play_due(), self.forecast_due(), rule, reading, progress, self.storage.autosave_due]
            .into_iter()
            .flatten()
            .min()
    }

    /// Queues `event` for the window, to be sent just after the next status.
    pub(crate) fn tell(&mut self, event: Event) {
        self.events.push(event);
        self.news = true;
    }

    /// Runs `work` on a background thread, and sends the event that it returns to the window.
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

    /// Stops play and any run or replay, and ends the current undo entry, with any brush stroke or other series of
    /// commands.
    pub(crate) fn interrupt(&mut self) {
        self.board.stop();
        self.board.history.seal();
        // `self.pace` is the clock of play, and `self.gesture` is any series of commands that is under way, such as a
        // brush stroke. Clear both.
        self.pace = None;
        self.gesture = None;
    }

    /// Does one time slice of work: carries out queued commands, and then continues any run or replay, or else steps a
    /// playing board if that is due.
    fn work(&mut self) -> Result<(), DocumentError> {
        let budget = Budget::lasting(SLICE);
        while self.is_ready() && !budget.is_spent() {
            let Some(command) = self.waiting.pop_front() else { break };
            // Setting `self.news` has the document's status sent to the window again.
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
        // Step the playing board if a step is due. The playback timer is taken out of `self.pace`, and put back only
        // after success or a GPU fault, so any other error pauses the board.
        let is_due = self.play_due().is_some_and(|due| due <= Instant::now());
        let Some(mut pace) = self.pace.take_if(|_| is_due) else { return Ok(()) };
        let mut wanted = pace.wanted();
        self.stop_at.take_if(|stop| *stop <= self.board.setting().generation);
        if let Some(stop) = &self.stop_at {
            wanted = wanted.min(stop - &self.board.setting().generation);
        }
        match self.board.play(&wanted, pace.rate(), &Budget::lasting(SLICE)) {
            Ok(done) => pace.did(&done),
            Err(error) => {
                self.pace = error.of_device().map(|_| pace);
                return Err(error);
            }
        }
        self.pace = Some(pace);
        if self.stop_at.as_ref() == Some(&self.board.setting().generation) {
            self.interrupt();
            self.tell(Event::Notice("The pattern's script pauses here.".into()));
        }
        Ok(())
    }

    /// Takes a picture of the board and counts its cells, if either is due, and posts the status to the window if it
    /// has changed. A running board is shown at most once a frame unless there is other news, and a brief replay is not
    /// shown.
    fn publish(&mut self) -> Result<(), DocumentError> {
        // `self.pace` is set while the board plays, and `self.gesture` during a series of commands such as a brush
        // stroke.
        let running = self.pace.is_some() || self.board.is_travelling() || self.is_ready();
        self.publisher.measure(&self.board.setting().generation, running && !self.board.is_replaying());
        let progress = self.board.progress(PATIENCE).or_else(|| self.jobs.progress(PATIENCE));
        let early = self.published.elapsed() < self.setup.frame || self.shared_status.is_unread();
        let in_mid_step = self.pace.as_ref().is_some_and(|pace| pace.rest_of_step() != BigUint::ZERO);
        // `self.news` means that more of the status has changed than the picture and the cell counts.
        let can_wait = running && (early || in_mid_step && !self.publisher.awaited) && !self.news;
        let is_brief_replay = self.board.is_replaying() && progress.is_none();
        if can_wait || is_brief_replay {
            return Ok(());
        }
        // Send the board's picture to the window before counting the cells, because counting a large board takes a
        // while.
        let took_picture = self.publisher.take_picture(&mut self.board, running);
        let moved =
            self.publisher.status.setting != self.board.forward_setting() || self.publisher.status.progress != progress;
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

    /// Tells the window that the thread is starting work that cannot be interrupted, and may take a while on a huge
    /// board.
    pub(crate) fn announce_work(&mut self) {
        self.shared_status.post(DocumentStatus { working: Some(Instant::now()), ..self.publisher.status.clone() });
        self.news = true;
        (self.setup.wake)();
    }

    /// Publishes the present status for the window, sends the events that were held until then, and wakes the window.
    fn post(&mut self) {
        let file = self.file().map(|file| file.path.clone());
        let origin = self.file().map(|file| Arc::clone(&file.origin));
        // In the status, `doubt` is why Save would ask for a file name, `era` is an id that changes with each edit,
        // `stage` counts the edits (such as folds) that the board's file asked for, and `pinned` is the engine that the
        // user chose.
        let doubt = BoardFile::lasting_doubt(self.file());
        let writing = [Activity::Saving, Activity::Exporting].into_iter().any(|kind| self.jobs.is_running(kind))
            || self.waiting.iter().any(|command| command.kind() == Kind::Writes);
        let Self { board, storage, publisher, .. } = self;
        let (undo, redo) = board.history.labels();
        publisher.status = DocumentStatus {
            setting: board.forward_setting(),
            backwards: board.setting().rule.is_reversed(),
            can_step_back: board.setting().rule.is_reversible() || board.setting().generation > board.leg_start(),
            calendar: board.history.era_state(&board.history.entry().tip).calendar.clone(),
            selection: board.selection.clone(),
            about: Arc::clone(board.about()),
            pen: board.pen(),
            stage: board.era_state().stage,
            era: board.here().era,
            file,
            origin,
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
