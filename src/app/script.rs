//! A script that runs in the window. It works on copies of the tabs' boards, on a thread of its own, and hands them back
//! whenever it updates the display, asks a question, or ends. So nothing that it does can hold the window up.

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

use super::tab::TabId;

/// The least time between two updates of the display, and that as a multiple of what one takes.
const REST: (Duration, u32) = (Duration::from_millis(16), 8);
/// A script numbers its own layers from here, clear of the numbers of tabs.
const FIRST_OWN: u64 = 1 << 40;

/// A tab as a script first finds it.
pub(super) struct Original {
    pub id: TabId,
    pub name: String,
    pub path: Option<PathBuf>,
    pub selection: Option<Bounds>,
    pub(crate) outlook: Outlook,
}

/// A layer, with whatever has changed since it was last shown.
pub(super) struct LayerUpdate {
    pub key: u64,
    /// The board, and whether it is another one altogether.
    pub board: Option<(Pattern, bool)>,
    pub selection: Option<Bounds>,
    pub(crate) outlook: Option<Outlook>,
}

/// Alive for as long as an update is on its way to the display.
pub(super) type UpdateGuard = Arc<()>;

/// What a script asks of the user.
pub(super) struct ScriptQuestion {
    /// `note`, `text`, `open`, `save` or `folder`.
    pub kind: String,
    pub title: String,
    /// The words to show, or the folder to start in.
    pub text: String,
    pub answer: String,
    pub(crate) can_cancel: bool,
    /// To drop it cancels.
    pub reply: Sender<String>,
}

/// What a script's thread tells the window.
pub(super) enum Note {
    Fetch(TabId, Sender<Result<Pattern, String>>),
    /// The layers, and the place of the current one.
    Show(Vec<LayerUpdate>, usize, UpdateGuard),
    Ask(ScriptQuestion),
    /// An event to act on. The reply is the view afterwards.
    Event(String, Sender<Outlook>),
    ReadClipboard(Sender<String>),
    Copy(String),
    Cursor(String),
    Option(String, bool),
    Notice(String),
    /// The script is over, perhaps with a failure.
    Ended(Option<String>),
}

/// What both threads look at.
#[derive(Default)]
pub(super) struct Shared {
    /// The script's line in the status bar, and whether it is an error.
    pub message: (String, bool),
    /// The keys and clicks that wait for it, while it wants them.
    pub events: Option<VecDeque<String>>,
    pub pointer: Option<BigPoint>,
}

/// Dropping it stops the script.
pub(super) struct Script {
    pub name: String,
    pub notes: Receiver<Note>,
    /// The tab of each layer that has been shown, and whether the script opened it.
    pub tabs: FxHashMap<u64, (TabId, bool)>,
    /// Where the clipboard's text goes, once the system has handed it over.
    pub clipboard: Option<Sender<String>>,
    shared: Arc<Mutex<Shared>>,
    cancel: Cancel,
    kill: Box<dyn Fn() + Send>,
    thread: Option<JoinHandle<()>>,
}

/// The way to the window.
#[derive(Clone)]
struct Post(Sender<Note>, egui::Context);

impl Post {
    fn send(&self, note: Note) {
        drop(self.0.send(note));
        self.1.request_repaint();
    }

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
    /// Starts the script in `file`, with a layer for each of the `tabs`, on the `current` one.
    pub(crate) fn start(
        file: &Path,
        tabs: Vec<Original>,
        current: usize,
        setup: &Setup,
        context: &egui::Context,
    ) -> Result<Self, ScriptError> {
        let child = Child::start(file, &["window".into(), "".into()])?;
        let ((sender, notes), kill) = (mpsc::channel(), Box::new(child.killer()?));
        let (post, shared, cancel) =
            (Post(sender, context.clone()), Arc::<Mutex<Shared>>::default(), Cancel::default());
        let teller = post.clone();
        let notices = Notices::to(move |sentence| teller.send(Note::Notice(sentence.into())));
        let options = Options { notices, ..setup.engine.clone() };
        let ids = tabs.iter().map(|tab| (tab.id, (tab.id, false))).collect();
        let seen = tabs.iter().map(|tab| (tab.id, (tab.name.clone(), tab.outlook.clone()))).collect();
        let files = tabs
            .iter()
            .filter_map(|tab| tab.path.as_deref())
            .chain([file])
            .fold(Files::new(setup.rules.clone(), options.notices.clone()), Files::beside);
        let layer = |Original { id, name, path, selection, outlook }| {
            let post = post.clone();
            let fetch = move || {
                post.ask(|reply| Note::Fetch(id, reply)).ok_or(ScriptError::Interrupted)?.map_err(ScriptError::Failed)
            };
            let mut layer = ScriptLayer::new(name, &options, fetch);
            (layer.id, layer.path, layer.selection, layer.outlook) = (Some(id), path, selection, outlook);
            layer
        };
        let session = Session::new(tabs.into_iter().map(layer).collect(), current, files, options.clone());
        let (display, failure, copied) = (Display { seen, ..Display::default() }, None, None);
        let runner = ScriptRunner {
            session,
            post,
            shared: Arc::clone(&shared),
            cancel: cancel.clone(),
            display,
            failure,
            copied,
        };
        let thread = Some(std::thread::spawn(move || runner.run(&child)));
        Ok(Self { name: file_name(file), notes, tabs: ids, clipboard: None, shared, cancel, kill, thread })
    }

    pub(crate) fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// Ends the script. Its thread then shows what it had done, and says that it has ended.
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
    fn drop(&mut self) {
        self.stop();
        // The thread may be waiting for an answer to one of these.
        self.notes = mpsc::channel().1;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// What the window has been shown.
#[derive(Default)]
struct Display {
    /// The name and the view of each layer.
    seen: FxHashMap<u64, (String, Outlook)>,
    made: u64,
    /// Whether an update has been put off, the earliest time for the next, and the guard of the last.
    is_owed: bool,
    due: Option<Instant>,
    update_guard: Weak<()>,
}

struct ScriptRunner {
    session: Session,
    post: Post,
    shared: Arc<Mutex<Shared>>,
    cancel: Cancel,
    display: Display,
    failure: Option<String>,
    /// What the script has put on the clipboard, until the user has had a chance to replace it.
    copied: Option<String>,
}

impl ScriptRunner {
    fn run(mut self, child: &Child) {
        let served =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| child.serve(|request| self.serve(request))));
        let cut_short = match served {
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

    fn serve(&mut self, request: &ScriptRequest<'_>) -> Result<ScriptReply, ScriptError> {
        let (&ScriptRequest { numbers, text, .. }, is_set) =
            (request, request.numbers.first().is_some_and(|&flag| flag != 0));
        if self.cancel.is_cancelled() {
            return Err(ScriptError::Interrupted);
        }
        match request.name {
            "update" | "idle" => self.update(request.name == "update")?,
            "show" => {
                lock(&self.shared).message = (text.chars().take(1000).collect(), is_set);
                self.post.1.request_repaint_after(REST.0);
            }
            "ask" => {
                self.show()?;
                let mut texts = text.split('\0').map(str::to_owned);
                let [kind, title, text, answer] = std::array::from_fn(|_| texts.next().unwrap_or_default());
                let answer = self
                    .post
                    .ask(|reply| Note::Ask(ScriptQuestion { kind, title, text, answer, can_cancel: is_set, reply }));
                self.copied = None;
                return Ok(ScriptReply {
                    numbers: vec![answer.is_some().into()],
                    bytes: answer.unwrap_or_default().into(),
                });
            }
            "event" => {
                self.update(false)?;
                let mut shared = lock(&self.shared);
                shared.events = is_set.then(|| shared.events.take().unwrap_or_default());
                let event = shared.events.as_mut().and_then(VecDeque::pop_front);
                self.copied.take_if(|_| event.is_some());
                return Ok(event.unwrap_or_default().into());
            }
            "doevent" => {
                self.show()?;
                let Outlook { centre, zoom, viewport, .. } =
                    self.post.ask(|reply| Note::Event(text.into(), reply)).ok_or(ScriptError::Interrupted)?;
                let layer = self.session.layer();
                layer.outlook = Outlook { centre, zoom, viewport, step: layer.outlook.step.clone() };
                self.display.seen.extend(layer.id.map(|id| (id, (layer.name.clone(), layer.outlook.clone()))));
            }
            "pointer" => {
                return Ok(lock(&self.shared)
                    .pointer
                    .as_ref()
                    .map(|at| format!("{} {}", at.x, at.y))
                    .unwrap_or_default()
                    .into());
            }
            "getclipboard" => {
                return Ok(self
                    .copied
                    .clone()
                    .or_else(|| self.post.ask(Note::ReadClipboard))
                    .unwrap_or_default()
                    .into());
            }
            "setclipboard" => self.post.send(Note::Copy(self.copied.insert(text.into()).clone())),
            "cursor" => self.post.send(Note::Cursor(text.into())),
            "option" if !numbers.is_empty() => self.post.send(Note::Option(text.into(), is_set)),
            "failed" => self.failure = Some(text.into()),
            _ => return self.session.serve(request, &mut || !self.cancel.is_cancelled()),
        }
        Ok(ScriptReply::default())
    }

    /// Shows the layers if that is `wanted` or owed, unless the display is still busy with the last time.
    fn update(&mut self, wanted: bool) -> Result<(), ScriptError> {
        let Display { is_owed, due, update_guard, .. } = &mut self.display;
        *is_owed |= wanted;
        let is_free = update_guard.strong_count() == 0 && due.is_none_or(|due| due <= Instant::now());
        if *is_owed && is_free { self.show() } else { Ok(()) }
    }

    fn show(&mut self) -> Result<(), ScriptError> {
        let (began, display, mut all) = (Instant::now(), &mut self.display, Vec::new());
        for layer in &mut self.session.layers {
            display.made += 1;
            let key = *layer.id.get_or_insert(FIRST_OWN + display.made);
            let (name, outlook) = display.seen.insert(key, (layer.name.clone(), layer.outlook.clone())).unzip();
            if name.as_ref() != Some(&layer.name) && layer.path.is_none() {
                layer.rename()?;
            }
            let board = layer.is_changed.then(|| layer.pattern()).transpose()?.map(|mut pattern| {
                pattern.setting.rule = pattern.setting.rule.recoloured(&layer.colours);
                pattern.name = pattern.name.or_else(|| layer.is_replaced.then(|| layer.name.clone()));
                (pattern, layer.is_replaced)
            });
            (layer.is_changed, layer.is_replaced) = (false, false);
            let outlook = Some(layer.outlook.clone()).filter(|own| Some(own) != outlook.as_ref());
            all.push(LayerUpdate { key, board, selection: layer.selection.clone(), outlook });
        }
        display.seen.retain(|key, _| all.iter().any(|shown| shown.key == *key));
        let update_guard = UpdateGuard::default();
        (display.is_owed, display.update_guard) = (false, Arc::downgrade(&update_guard));
        display.due = Some(Instant::now() + REST.0.max(REST.1 * began.elapsed()));
        self.post.send(Note::Show(all, self.session.current, update_guard));
        Ok(())
    }
}
