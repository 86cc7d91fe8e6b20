//! A script that runs in the window. Nothing that it does can hold the window up.
//!
//! Python is a child process. A [`ScriptRunner`], on a thread of its own, serves its requests from copies of the tabs'
//! boards, which Golly calls layers. The runner hands the boards back whenever the script updates the display, asks a
//! question, or ends. It reaches the window by sending a [`Note`], and `workspace::scripting` acts on each.
//!
//! Updates of the display are throttled in two ways. The next one waits until the documents have taken in the last,
//! which an [`UpdateGuard`] shows. It also waits for several times as long as the last took to prepare. An update that
//! comes too early is owed, and is made at a later request.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glidefield_document::{Setup, file_name};
use glidefield_engine::{Cancel, Options};
use glidefield_format::Files;
use glidefield_model::{BigPoint, Bounds, Pattern};
use glidefield_process::notices::Notices;
use glidefield_script::{Child, Outlook, ScriptError, ScriptLayer, ScriptReply, ScriptRequest, Session};
use rustc_hash::FxHashMap;

use crate::tab_id::TabId;

/// The least time between two occasions on which a script's boards are sent to the window to be shown.
const MIN_UPDATE_INTERVAL: Duration = Duration::from_millis(16);
/// After a script's boards are sent to the window, the next update waits at least this many times as long as the last
/// update took to prepare.
const UPDATE_BACKOFF: u32 = 8;
/// Layers (boards) that a script creates get keys from this number up, so that they never clash with the ids of tabs.
const FIRST_SCRIPT_LAYER_KEY: u64 = 1 << 40;

/// The most characters of a script's status line that are kept.
const LONGEST_MESSAGE: usize = 1000;

/// The state of a tab when a script starts, from which the script's layer (its copy of the tab) is made.
pub(super) struct TabSnapshot {
    pub id: TabId,
    pub name: String,
    pub path: Option<PathBuf>,
    pub selection: Option<Bounds>,
    /// The tab's view and step size.
    pub(crate) outlook: Outlook,
}

/// One of a script's layers (boards), with whatever has changed since it was last sent to the window.
pub(super) struct LayerUpdate {
    /// The id of the tab that the layer was copied from, or a new number if the script created the layer.
    pub key: u64,
    /// The layer's cells, or `None` if they have not changed.
    pub board: Option<ChangedBoard>,
    pub selection: Option<Bounds>,
    /// The layer's view and step size, or `None` if they have not changed.
    pub(crate) outlook: Option<Outlook>,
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
    /// The kind of dialog: `note` for a message, `text` for a typed answer, or `open`, `save` or `folder` for a file
    /// dialog.
    pub kind: String,
    pub title: String,
    /// The words to show, or for a file dialog the folder to start in.
    pub text: String,
    /// The answer that the script suggests, which the user may edit.
    pub answer: String,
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
    Event(String, Sender<Outlook>),
    ReadClipboard(Sender<String>),
    /// Puts this text on the clipboard.
    Copy(String),
    /// Chooses the tool that has this name in Golly.
    Cursor(String),
    /// Turns on or off the option that has this name in Golly.
    Option(String, bool),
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
    cancel: Cancel,
    /// Kills the Python process.
    kill: Box<dyn Fn() + Send>,
    thread: Option<JoinHandle<()>>,
}

/// Sends messages from a script's thread to the window, and wakes the window to read them.
#[derive(Clone)]
struct NoteSender {
    sender: Sender<Note>,
    context: egui::Context,
}

impl NoteSender {
    fn send(&self, note: Note) {
        drop(self.sender.send(note));
        self.context.request_repaint();
    }

    /// Sends the window the message that `note` makes around a reply channel, and blocks until the reply comes. Returns
    /// `None` if the window drops the channel without answering.
    fn ask<T>(&self, note: impl FnOnce(Sender<T>) -> Note) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.send(note(reply));
        answer.recv().ok()
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Script {
    /// Starts the Python script in `file`, and a thread that serves its requests. The script gets a layer (a copy of
    /// the board, fetched when first needed) for each of `tabs`, and starts on the layer at index `current`.
    pub(crate) fn start(
        file: &Path,
        tabs: Vec<TabSnapshot>,
        current: usize,
        setup: &Setup,
        context: &egui::Context,
    ) -> Result<Self, ScriptError> {
        let child = Child::start(file, &["window".into(), "".into()])?;
        let (sender, notes) = mpsc::channel();
        let kill = Box::new(child.killer()?);
        let post = NoteSender { sender, context: context.clone() };
        let shared = Arc::<Mutex<Shared>>::default();
        let cancel = Cancel::default();
        let teller = post.clone();
        let notices = Notices::to(move |sentence| teller.send(Note::Notice(sentence.into())));
        let options = Options { notices, ..setup.engine.clone() };
        let ids = tabs.iter().map(|tab| (tab.id, LayerTab { id: tab.id, opened_by_script: false })).collect();
        // An `outlook` is a tab's view and step size.
        let seen = tabs.iter().map(|tab| (tab.id, (tab.name.clone(), tab.outlook.clone()))).collect();
        let mut files = Files::new(setup.rules.clone(), options.notices.clone());
        for path in tabs.iter().filter_map(|tab| tab.path.as_deref()).chain([file]) {
            files = files.beside(path);
        }
        let layer = |TabSnapshot { id, name, path, selection, outlook }| {
            let post = post.clone();
            let fetch = move || {
                post.ask(|reply| Note::Fetch(id, reply)).ok_or(ScriptError::Interrupted)?.map_err(ScriptError::Failed)
            };
            let mut layer = ScriptLayer::new(name, &options, fetch);
            layer.id = Some(id);
            layer.path = path;
            layer.selection = selection;
            layer.outlook = outlook;
            layer
        };
        let session = Session::new(tabs.into_iter().map(layer).collect(), current, files, options.clone());
        let runner = ScriptRunner {
            session,
            post,
            shared: Arc::clone(&shared),
            cancel: cancel.clone(),
            display: Display { seen, ..Display::default() },
            failure: None,
            copied: None,
        };
        let thread = Some(std::thread::spawn(move || runner.run(&child)));
        Ok(Self { name: file_name(file), notes, tabs: ids, clipboard: None, shared, cancel, kill, thread })
    }

    pub(crate) fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Kills the script's Python process. The serving thread then sends the window the boards as the script left them,
    /// and reports that the script has ended.
    pub(crate) fn stop(&mut self) {
        self.cancel.cancel();
        self.clipboard = None;
        (self.kill)();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.cancel.is_cancelled()
    }
}

impl Drop for Script {
    /// Stops the script, and waits for the thread that serves it to end.
    fn drop(&mut self) {
        self.stop();
        // The script's thread may be waiting for the window to answer a message. Drop the queued messages to end that
        // wait, so that the thread can be joined.
        self.notes = mpsc::channel().1;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// The boards and views that a script's thread has sent to the window so far, and when the thread may next send more.
#[derive(Default)]
struct Display {
    /// The name and the view of each layer (board) as last sent to the window, by the layer's key.
    seen: FxHashMap<u64, (String, Outlook)>,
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

/// Serves a script's requests on a thread of its own, from copies of the tabs' boards.
struct ScriptRunner {
    session: Session,
    post: NoteSender,
    shared: Arc<Mutex<Shared>>,
    cancel: Cancel,
    display: Display,
    /// The error that the script itself reported, such as a Python traceback.
    failure: Option<String>,
    /// The text that the script last put on the clipboard, which is returned when the script reads the clipboard. The
    /// text is forgotten once the user has had a chance to copy something else.
    copied: Option<String>,
}

impl ScriptRunner {
    /// Serves the requests of the Python process `child` until it ends. Then sends the window the final boards, and the
    /// news that the script has ended, with the reason if it failed.
    fn run(mut self, child: &Child) {
        let served =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| child.serve(|request| self.serve(request))));
        let cut_short = match served {
            // A script that the user has stopped has not failed, however it ended.
            _ if self.cancel.is_cancelled() => None,
            Ok(Ok(Ok(_))) => None,
            Ok(Ok(Err(status))) => Some(format!("Python ended in the middle of the script ({status}).")),
            Ok(Err(error)) => Some(format!("The link to the script broke: {error}.")),
            Err(_) => Some("An internal error stopped the script.".into()),
        };
        let unshown = match self.show() {
            Err(ScriptError::Failed(why)) => Some(format!("The script's board could not be shown: {why}.")),
            _ => None,
        };
        self.post.send(Note::Ended(self.failure.take().or(cut_short).or(unshown)));
    }

    /// Answers one request from the script. Requests that concern the window (the display, dialogs, input and the
    /// clipboard) are handled here, and all others go to the session that holds the boards. Fails with `Interrupted`
    /// once the user has stopped the script.
    fn serve(&mut self, request: &ScriptRequest<'_>) -> Result<ScriptReply, ScriptError> {
        let &ScriptRequest { numbers, text, .. } = request;
        // For the script's requests that take an on/off flag, the flag is the first number, and any value but 0 means
        // on.
        let is_set = numbers.first().is_some_and(|&flag| flag != 0);
        if self.cancel.is_cancelled() {
            return Err(ScriptError::Interrupted);
        }
        match request.name {
            "update" | "idle" => self.update(request.name == "update")?,
            "show" => {
                lock(&self.shared).message =
                    StatusMessage { text: text.chars().take(LONGEST_MESSAGE).collect(), is_error: is_set };
                self.post.context.request_repaint_after(MIN_UPDATE_INTERVAL);
            }
            "ask" => return self.ask_user(text, is_set),
            "event" => return self.next_event(is_set),
            "doevent" => self.pass_event(text)?,
            "pointer" => {
                let shared = lock(&self.shared);
                let place = shared.pointer.as_ref().map(|cell| format!("{} {}", cell.x, cell.y));
                return Ok(place.unwrap_or_default().into());
            }
            "getclipboard" => {
                let clipboard = self.copied.clone().or_else(|| self.post.ask(Note::ReadClipboard));
                return Ok(clipboard.unwrap_or_default().into());
            }
            "setclipboard" => {
                self.copied = Some(text.into());
                self.post.send(Note::Copy(text.into()));
            }
            "cursor" => self.post.send(Note::Cursor(text.into())),
            "option" if !numbers.is_empty() => self.post.send(Note::Option(text.into(), is_set)),
            "failed" => self.failure = Some(text.into()),
            _ => return self.session.serve(request, &mut || !self.cancel.is_cancelled()),
        }
        Ok(ScriptReply::default())
    }

    /// Shows a script's question in a dialog, and waits for the answer. `fields` has the dialog's kind, title, text and
    /// suggested answer, parted by NULs. The reply holds the number 1 and the answer, or 0 if the user cancelled.
    fn ask_user(&mut self, fields: &str, can_cancel: bool) -> Result<ScriptReply, ScriptError> {
        self.show()?;
        let mut fields = fields.split('\0').map(str::to_owned);
        let [kind, title, text, answer] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        let answer = self.post.ask(|reply| Note::Ask(ScriptQuestion { kind, title, text, answer, can_cancel, reply }));
        self.copied = None;
        Ok(ScriptReply { numbers: vec![answer.is_some().into()], bytes: answer.unwrap_or_default().into() })
    }

    /// Replies to the script with the oldest key or click in its queue, or with empty text if there is none. If
    /// `wanted` is true, the window queues input for the script from now on. If false, the queue is dropped and input
    /// is handled as usual.
    fn next_event(&mut self, wanted: bool) -> Result<ScriptReply, ScriptError> {
        // Show the script's boards in the window if an earlier update of the display was put off. `false` means that no
        // new update is asked for.
        self.update(false)?;
        let mut shared = lock(&self.shared);
        let event = if wanted {
            shared.events.get_or_insert_default().pop_front()
        } else {
            shared.events = None;
            None
        };
        if event.is_some() {
            // Once the script gets a key or a click, forget the text that the script last copied, since the user may
            // have copied something else.
            self.copied = None;
        }
        Ok(event.unwrap_or_default().into())
    }

    /// Has the window act on `event`, a key in Golly's text form, and copies the view that results to the script's
    /// current layer (board).
    fn pass_event(&mut self, event: &str) -> Result<(), ScriptError> {
        self.show()?;
        let Outlook { centre, zoom, viewport, .. } =
            self.post.ask(|reply| Note::Event(event.into(), reply)).ok_or(ScriptError::Interrupted)?;
        let layer = self.session.layer();
        layer.outlook = Outlook { centre, zoom, viewport, step: layer.outlook.step.clone() };
        if let Some(id) = layer.id {
            // Record the view and step size (the outlook) as already known to the window, so that they are not sent
            // back.
            self.display.seen.insert(id, (layer.name.clone(), layer.outlook.clone()));
        }
        Ok(())
    }

    /// Sends the script's boards to the window if `wanted` is true or an earlier update was put off. The update is put
    /// off if the documents are still taking in the last one, or if that was too recent.
    fn update(&mut self, wanted: bool) -> Result<(), ScriptError> {
        let Display { is_owed, due, update_guard, .. } = &mut self.display;
        *is_owed |= wanted;
        let is_free = update_guard.strong_count() == 0 && due.is_none_or(|due| due <= Instant::now());
        if *is_owed && is_free { self.show() } else { Ok(()) }
    }

    /// Sends the window all of the script's layers (boards) now, each with its cells and its view only if they have
    /// changed since they were last sent. Also sets the earliest time for the next update.
    fn show(&mut self) -> Result<(), ScriptError> {
        let began = Instant::now();
        let display = &mut self.display;
        let mut all = Vec::new();
        for layer in &mut self.session.layers {
            display.made += 1;
            let key = *layer.id.get_or_insert(FIRST_SCRIPT_LAYER_KEY + display.made);
            // `seen` has the name and the outlook (view and step size) of each of the script's boards, as last sent to
            // the window.
            let (name, outlook) = display.seen.insert(key, (layer.name.clone(), layer.outlook.clone())).unzip();
            if name.as_ref() != Some(&layer.name) && layer.path.is_none() {
                layer.rename()?;
            }
            let mut board = None;
            if layer.is_changed {
                let mut pattern = layer.pattern()?;
                pattern.setting.rule = pattern.setting.rule.recoloured(&layer.colours);
                if pattern.name.is_none() && layer.is_replaced {
                    pattern.name = Some(layer.name.clone());
                }
                board = Some(ChangedBoard { pattern, is_new: layer.is_replaced });
            }
            layer.is_changed = false;
            layer.is_replaced = false;
            let outlook = Some(layer.outlook.clone()).filter(|own| Some(own) != outlook.as_ref());
            all.push(LayerUpdate { key, board, selection: layer.selection.clone(), outlook });
        }
        display.seen.retain(|key, _| all.iter().any(|shown| shown.key == *key));
        // The window holds `update_guard` until its documents have taken the script's boards in.
        let update_guard = UpdateGuard::default();
        display.is_owed = false;
        display.update_guard = Arc::downgrade(&update_guard);
        display.due = Some(Instant::now() + MIN_UPDATE_INTERVAL.max(UPDATE_BACKOFF * began.elapsed()));
        self.post.send(Note::Show(all, self.session.current, update_guard));
        Ok(())
    }
}
