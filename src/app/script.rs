//! A script that runs in the window. Nothing that it does can hold the window up.
//!
//! The script is a child process. A thread serves its requests from copies of the tabs' boards, which Golly calls
//! layers. Its [`WindowFrontEnd`] hands the boards back whenever the script updates the display, asks a question, or
//! ends. That reaches the window by sending a [`Note`], and `workspace::scripting` acts on each.
//!
//! Updates of the display are throttled in two ways. The next one waits until the documents have taken in the last,
//! which an [`UpdateGuard`] shows. It also waits for several times as long as the last took to prepare. An update that
//! comes too early is owed, and is made at a later request.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glidefield_document::{Setup, file_name};
use glidefield_engine::{Cancel, Options};
use glidefield_format::Files;
use glidefield_model::{BigPoint, Bounds, Pattern, Rule};
use glidefield_process::notices::Notices;
use glidefield_script::{
    Adjustment, Child, Ending, FrontEnd, KeepGoing, Launch, Layers, Question, QuestionKind, ScriptError, Session,
    Stopper, Universe, View,
};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::settings::Settings;
use crate::tab_id::TabId;

/// The least time between two occasions on which a script's boards are sent to the window to be shown.
const MIN_UPDATE_INTERVAL: Duration = Duration::from_millis(16);
/// After a script's boards are sent to the window, the next update waits at least this many times as long as the last
/// update took to prepare.
const UPDATE_BACKOFF: u32 = 8;
/// Layers (boards) that a script creates get keys from this number up, so that they never clash with the ids of tabs.
const FIRST_SCRIPT_LAYER_KEY: u64 = 1 << 40;

/// How long a script may go on after Escape, to tidy up.
const TIME_TO_TIDY_UP: Duration = Duration::from_millis(400);
/// How often a wait for the window's answer looks whether the window has given the script up.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The most characters of a script's status line that are kept.
const LONGEST_MESSAGE: usize = 1000;

/// The state of a tab when a script starts, from which the script's layer (its copy of the tab) is made.
pub(super) struct TabSnapshot {
    pub id: TabId,
    pub name: String,
    pub path: Option<PathBuf>,
    pub selection: Option<Bounds>,
    pub rule: Rule,
    pub view: View,
    /// The generations in one step.
    pub step: BigUint,
}

/// One of a script's layers (boards), with whatever has changed since it was last sent to the window.
pub(super) struct LayerUpdate {
    /// The id of the tab that the layer was copied from, or a new number if the script created the layer.
    pub key: u64,
    /// The layer's cells, or `None` if they have not changed.
    pub board: Option<ChangedBoard>,
    pub selection: Option<Bounds>,
    /// `None` if it has not changed.
    pub view: Option<View>,
    /// The generations in one step, or `None` if they have not changed.
    pub step: Option<BigUint>,
}

/// A board that a script has changed.
pub(super) struct ChangedBoard {
    pub pattern: Pattern,
    /// Whether the script replaced the board with another, and did not just edit it.
    pub is_new: bool,
}

/// The tab that shows one of a script's layers (boards).
#[derive(Clone, Copy)]
pub(super) struct LayerTab {
    pub id: TabId,
    pub opened_by_script: bool,
}

/// The message that a script has asked to show while it runs.
#[derive(Default)]
pub(super) struct StatusMessage {
    pub text: String,
    pub is_error: bool,
}

/// A token that is held until the documents have taken in the boards that a script sent. The script's thread keeps a
/// weak reference, and puts off further display updates while the token lives.
pub(super) type UpdateGuard = Arc<()>;

/// What a script asks of the user.
pub(super) struct ScriptQuestion {
    pub kind: QuestionKind,
    pub title: String,
    /// The words to show, or for a file dialog the folder to start in.
    pub text: String,
    /// The answer that the script suggests, which the user may edit.
    pub answer: String,
    /// The labels of the buttons, if the answer is one of them.
    pub choices: Vec<String>,
    pub(crate) can_cancel: bool,
    /// The channel that takes the user's answer to the script. Dropping it unused cancels the question.
    pub reply: Sender<String>,
}

/// What a script's thread tells the window.
pub(super) enum Note {
    /// Asks for a copy of a tab's board.
    Fetch(TabId, Sender<Result<Pattern, String>>),
    /// Asks the window to show the script's layers (boards). The number is the index of the script's current layer.
    Show(Vec<LayerUpdate>, usize, UpdateGuard),
    Ask(ScriptQuestion),
    /// Asks the window to act on a key event, in Golly's text form. The reply is the active tab's view afterwards.
    Event(String, Sender<View>),
    ReadClipboard(Sender<String>),
    /// Puts this text on the clipboard.
    Copy(String),
    Adjust(Adjustment),
    Notice(String),
    /// The script has ended. Holds the error message if it failed.
    Ended(Option<String>),
}

/// The state that a script's thread and the window's thread share behind a mutex.
#[derive(Default)]
pub(super) struct Shared {
    pub message: StatusMessage,
    /// The keys and clicks that wait for the script to read them, in Golly's text form. `None` while the script does
    /// not want any.
    pub events: Option<VecDeque<String>>,
    /// The cell under the pointer, if that is over the board.
    pub pointer: Option<BigPoint>,
}

/// The window's handle on a running script. Dropping it stops the script.
pub(super) struct Script {
    pub name: String,
    pub notes: Receiver<Note>,
    /// The tab that shows each of the script's layers (boards), by the layer's key.
    pub tabs: FxHashMap<u64, LayerTab>,
    /// The channel on which the script waits for the clipboard's text, while the system is being asked for it.
    pub clipboard: Option<Sender<String>>,
    shared: Arc<Mutex<Shared>>,
    stopper: Stopper,
    abandoned: Cancel,
    thread: Option<JoinHandle<()>>,
}

/// Sends messages from a script's thread to the window, and wakes the window to read them.
#[derive(Clone)]
struct NoteSender {
    sender: Sender<Note>,
    context: egui::Context,
    /// Is raised when the window drops its [`Script`], after which no answer will come.
    abandoned: Cancel,
}

impl NoteSender {
    fn send(&self, note: Note) {
        drop(self.sender.send(note));
        self.context.request_repaint();
    }

    /// Sends the window the message that `note` makes around a reply channel, and blocks until the reply comes. Returns
    /// `None` if the window drops the channel without answering, or abandons the script.
    fn ask<T>(&self, note: impl FnOnce(Sender<T>) -> Note) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.send(note(reply));
        while !self.abandoned.is_cancelled() {
            match answer.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => return outcome.ok(),
            }
        }
        None
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Script {
    /// Starts the script in `file`, and a thread that serves its requests. The script gets a layer (a copy of the
    /// board, fetched when first needed) for each of `tabs`, and starts on the layer at index `current`.
    pub(crate) fn start(
        file: &Path,
        tabs: Vec<TabSnapshot>,
        current: usize,
        setup: &Setup,
        settings: &Settings,
        context: &egui::Context,
    ) -> Result<Self, ScriptError> {
        let launch = Launch { is_at_terminal: false, outlives_reader: true, time_to_tidy_up: TIME_TO_TIDY_UP };
        let child = Child::start(file, launch)?;
        let stopper = child.stopper();
        let (sender, notes) = mpsc::channel();
        let abandoned = Cancel::default();
        let post = NoteSender { sender, context: context.clone(), abandoned: abandoned.clone() };
        let teller = post.clone();
        let notices = Notices::to(move |sentence| teller.send(Note::Notice(sentence.into())));
        let options = Options { notices, ..setup.engine.clone() };
        let ids = tabs.iter().map(|tab| (tab.id, LayerTab { id: tab.id, opened_by_script: false })).collect();
        let mut files = Files::new(setup.rules.clone(), options.notices.clone());
        for path in tabs.iter().filter_map(|tab| tab.path.as_deref()).chain([file]) {
            files = files.beside(path);
        }
        let mut layers = Layers { current, ..Layers::default() };
        let mut display = Display::default();
        for TabSnapshot { id, name, path, selection, rule, view, step } in tabs {
            let post = post.clone();
            let fetch = move || {
                post.ask(|reply| Note::Fetch(id, reply)).ok_or(ScriptError::Interrupted)?.map_err(ScriptError::Failed)
            };
            let mut universe = Universe::new(&rule, path, &options, fetch);
            universe.selection = selection;
            universe.set_step_size(&step);
            display.seen.insert(
                id,
                Seen { name: name.clone(), names_pattern: false, view: view.clone(), step: universe.step_size() },
            );
            layers.push(Some(id), name, view, universe);
        }
        let mut session = Session::new(layers, &std::path::absolute(file)?, files, options);
        session.inherit_option("showgrid", settings.grid);
        session.inherit_option("showicons", settings.icons);
        let shared = Arc::<Mutex<Shared>>::default();
        let front_end = WindowFrontEnd { post, shared: Arc::clone(&shared), display, copied: None };
        let thread = Some(std::thread::spawn(move || front_end.serve(&child, session)));
        Ok(Self { name: file_name(file), notes, tabs: ids, clipboard: None, shared, stopper, abandoned, thread })
    }

    pub(crate) fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Interrupts the script, which is killed unless it ends soon. The serving thread then sends the window the boards
    /// as the script left them, and reports that the script has ended.
    pub(crate) fn stop(&mut self) {
        self.stopper.stop();
        self.clipboard = None;
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopper.is_stopped()
    }
}

impl Drop for Script {
    /// Kills the script, and waits for the thread that serves it to end.
    fn drop(&mut self) {
        self.stopper.kill();
        // The script's thread may be waiting for an answer, as from a dialog that is still open.
        self.abandoned.cancel();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// A layer as it was last sent to the window.
struct Seen {
    name: String,
    /// Whether the script has chosen that name, and the pattern is sent with it.
    names_pattern: bool,
    view: View,
    step: Option<BigUint>,
}

/// The boards and views that a script's thread has sent to the window so far, and when the thread may next send more.
#[derive(Default)]
struct Display {
    /// By the layers' keys.
    seen: FxHashMap<u64, Seen>,
    /// A counter from which the layers that the script creates get their keys.
    made: u64,
    /// Whether the script asked for an update of the display that has been put off.
    is_owed: bool,
    /// The earliest time for the next update of the display.
    due: Option<Instant>,
    /// A weak reference to a token that was sent to the window with the script's boards. While the token lives, the
    /// tabs' documents have not yet taken those boards in.
    update_guard: Weak<()>,
}

/// The window, as a script's thread reaches it.
struct WindowFrontEnd {
    post: NoteSender,
    shared: Arc<Mutex<Shared>>,
    display: Display,
    /// The text that the script last put on the clipboard, which is returned when the script reads the clipboard. The
    /// text is forgotten once the user has had a chance to copy something else.
    copied: Option<String>,
}

impl WindowFrontEnd {
    /// Serves the requests of `child` until it ends. Then sends the window the final boards, and the news that the
    /// script has ended, with the reason if it failed.
    fn serve(mut self, child: &Child, mut session: Session) {
        let serve = std::panic::AssertUnwindSafe(|| child.serve(&mut session, &mut self, &mut || true));
        let failure = match std::panic::catch_unwind(serve) {
            Ok(Ok(Ending::Finished)) => None,
            Ok(Ok(Ending::Stopped(report) | Ending::Raised(report))) => report,
            Ok(Ok(Ending::Crashed(sentence))) => Some(format!("{sentence}.")),
            Ok(Err(error)) => Some(format!("The link to the script broke: {error}.")),
            Err(_) => Some("An internal error stopped the script.".into()),
        };
        let unshown = match self.send_layers(&mut session.layers) {
            Err(ScriptError::Failed(why)) => Some(format!("The script's board could not be shown: {why}.")),
            _ => None,
        };
        self.post.send(Note::Ended(failure.or(unshown)));
    }

    /// Sends the window all of the script's layers now, each with its cells, view and step only if they have changed
    /// since they were last sent. Also sets the earliest time for the next update.
    fn send_layers(&mut self, layers: &mut Layers) -> Result<(), ScriptError> {
        let began = Instant::now();
        let display = &mut self.display;
        let mut all = Vec::new();
        for layer in &mut layers.all {
            display.made += 1;
            let key = *layer.id.get_or_insert(FIRST_SCRIPT_LAYER_KEY + display.made);
            let universe = &mut layers.universes[layer.universe];
            let before = display.seen.remove(&key);
            // A tab shows the name of its file, or else of its pattern. So the pattern takes a name that the script has
            // given the layer, unless it is in a tab of the user's that has a file.
            let can_be_named = match &universe.path {
                Some(path) => key >= FIRST_SCRIPT_LAYER_KEY && file_name(path) != layer.name,
                None => true,
            };
            let is_renamed = can_be_named && before.as_ref().is_none_or(|before| before.name != layer.name);
            let names_pattern =
                is_renamed || can_be_named && before.as_ref().is_some_and(|before| before.names_pattern);
            let now =
                Seen { name: layer.name.clone(), names_pattern, view: layer.view.clone(), step: universe.step_size() };
            let mut board = None;
            // A clone is a tab with a copy of the board, which it needs even if the board has not changed.
            if universe.is_changed || is_renamed || before.is_none() {
                let mut pattern = universe.pattern()?;
                pattern.setting.rule = pattern.setting.rule.recoloured(&universe.colours);
                let is_new = universe.is_replaced || before.is_none();
                if names_pattern || pattern.name.is_none() && is_new {
                    pattern.name = Some(layer.name.clone());
                }
                board = Some(ChangedBoard { pattern, is_new });
            }
            let view = Some(now.view.clone()).filter(|_| before.as_ref().is_none_or(|before| before.view != now.view));
            let step = now.step.clone().filter(|_| before.is_none_or(|before| before.step != now.step));
            all.push(LayerUpdate { key, board, selection: universe.selection.clone(), view, step });
            display.seen.insert(key, now);
        }
        for universe in &mut layers.universes {
            universe.is_changed = false;
            universe.is_replaced = false;
        }
        display.seen.retain(|key, _| all.iter().any(|shown| shown.key == *key));
        // The window holds `update_guard` until its documents have taken the script's boards in.
        let update_guard = UpdateGuard::default();
        display.is_owed = false;
        display.update_guard = Arc::downgrade(&update_guard);
        display.due = Some(Instant::now() + MIN_UPDATE_INTERVAL.max(UPDATE_BACKOFF * began.elapsed()));
        self.post.send(Note::Show(all, layers.current, update_guard));
        Ok(())
    }
}

impl FrontEnd for WindowFrontEnd {
    fn show(&mut self, text: &str, is_error: bool) {
        lock(&self.shared).message = StatusMessage { text: text.chars().take(LONGEST_MESSAGE).collect(), is_error };
        self.post.context.request_repaint_after(MIN_UPDATE_INTERVAL);
    }

    /// A stop closes the dialog, which ends the wait.
    fn ask(
        &mut self,
        question: &Question<'_>,
        layers: &mut Layers,
        _keep_going: KeepGoing<'_>,
    ) -> Result<Option<String>, ScriptError> {
        self.send_layers(layers)?;
        self.copied = None;
        Ok(self.post.ask(|reply| {
            Note::Ask(ScriptQuestion {
                kind: question.kind,
                title: question.title.into(),
                text: question.text.into(),
                answer: question.initial.into(),
                choices: question.choices.iter().map(|&label| label.into()).collect(),
                can_cancel: question.can_cancel,
                reply,
            })
        }))
    }

    fn next_event(&mut self, wanted: bool) -> Option<String> {
        let mut shared = lock(&self.shared);
        if !wanted {
            shared.events = None;
            return None;
        }
        let event = shared.events.get_or_insert_default().pop_front()?;
        self.copied = None;
        Some(event)
    }

    fn clipboard(&mut self) -> Result<String, ScriptError> {
        Ok(self.copied.clone().or_else(|| self.post.ask(Note::ReadClipboard)).unwrap_or_default())
    }

    fn set_clipboard(&mut self, text: &str) -> Result<(), ScriptError> {
        self.copied = Some(text.into());
        self.post.send(Note::Copy(text.into()));
        Ok(())
    }

    fn update(&mut self, layers: &mut Layers) -> Result<(), ScriptError> {
        self.display.is_owed = true;
        self.catch_up(layers)
    }

    /// The update is put off again if the documents are still taking in the last one, or if that was too recent.
    fn catch_up(&mut self, layers: &mut Layers) -> Result<(), ScriptError> {
        let Display { is_owed, due, update_guard, .. } = &self.display;
        let is_free = update_guard.strong_count() == 0 && due.is_none_or(|due| due <= Instant::now());
        if *is_owed && is_free { self.send_layers(layers) } else { Ok(()) }
    }

    /// Copies the view that results to the script's current layer.
    fn press(&mut self, event: &str, layers: &mut Layers) -> Result<(), ScriptError> {
        self.send_layers(layers)?;
        let layer = layers.layer();
        layer.view = self.post.ask(|reply| Note::Event(event.into(), reply)).ok_or(ScriptError::Interrupted)?;
        // The window knows this view already, so it is not sent back.
        if let Some(seen) = layer.id.and_then(|id| self.display.seen.get_mut(&id)) {
            seen.view = layer.view.clone();
        }
        Ok(())
    }

    fn pointer(&mut self) -> Option<BigPoint> {
        lock(&self.shared).pointer.clone()
    }

    fn adjust(&mut self, adjustment: Adjustment) {
        self.post.send(Note::Adjust(adjustment));
    }
}
