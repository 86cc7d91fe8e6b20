//! All that is inside the window: its state and its layout. Only this folder sees that state; panels get a `Scope`.
//!
//! A frame, in [`App::show`], has four stages. It takes in what the documents and other threads have sent, reads the
//! keys, lays the window out, and then serves the requests that were left during the layout. So every panel of one
//! frame sees the same tabs and the same status.

mod events;
mod keys;
mod layout;
mod perform;
mod reopening;
mod scripting;
mod tabs;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use egui::{Context, Ui, ViewportCommand};
use glidefield_device::Gpu;
use glidefield_document::{Autosaves, CallReply, Command, Document, PatternSource, Recovery, Setup, Unreadable};
use glidefield_engine::{MemoryShare, Options};
use glidefield_model::Pattern;
use glidefield_render::{Sprite, SpriteError, Theme};
use glidefield_tasks::{self as tasks, BoardOptions};
use keys::Keyboard;
use num_bigint::BigUint;
use reopening::LastingTab;
use tabs::OtherTabs;

use crate::dialogs::{Dialog, Examiners};
use crate::graphics::Graphics;
use crate::kept_tabs::TabsFile;
use crate::launch::Launch;
use crate::manual::ManualPage;
use crate::panels::SidePanel;
use crate::panels::find::FindPanel;
use crate::panels::search::SearchPanel;
use crate::scope::Intent;
use crate::script::Script;
use crate::script_list::ScriptList;
use crate::settings::{Folders, Settings, SettingsFile};
use crate::tab::Tab;
use crate::toasts::Toasts;
use crate::wall::WallView;
use crate::{background, look};

/// What the app gets from the system that it runs on: a GPU, folders for its files, and file dialogs.
#[derive(Clone, Default)]
pub(crate) struct WindowHost {
    /// The GPU device, and the texture format of the frames. With `None`, everything works but the board is not drawn.
    pub gpu: Option<(Gpu, wgpu::TextureFormat)>,
    /// The folders for settings and autosaves. With `None`, nothing is kept from one run to the next.
    pub folders: Option<Folders>,
    /// Whether the system's file dialogs may be opened.
    pub system_dialogs: bool,
    /// The folders of any Golly that is installed, which may hold `Patterns` and `Scripts`.
    pub golly: Vec<PathBuf>,
}

const SCRIPT_IS_RUNNING: &str = "a script is running; Escape stops it";

type NamedSprite = (PathBuf, Sprite);

/// A picture with which to draw live cells, while another thread reads its file.
struct PendingSprite {
    reply: Receiver<Result<NamedSprite, SpriteError>>,
    /// Whether to store the picture's path in the settings, so that later runs use it too.
    remember: bool,
}

/// The whole application inside the window: its tabs, panels, dialogs and settings.
pub(crate) struct App {
    context: Context,
    /// The running script, if any. This field comes first, so that the script is stopped before the documents that it
    /// may be waiting for are dropped.
    script: Option<Script>,
    last_script: Option<PathBuf>,
    /// The active tab, to which keys, menus and panels apply.
    tab: Tab,
    others: OtherTabs,
    /// The configuration with which each new tab's document is created.
    setup: Setup,
    /// Receives the copy of a board that Duplicate Tab has asked for.
    duplicate: Option<CallReply<Pattern>>,
    graphics: Option<Graphics>,
    settings: Settings,
    settings_file: SettingsFile,
    system_dialogs: bool,
    /// The folders of any Golly that is installed.
    golly: Vec<PathBuf>,
    scripts: ScriptList,
    manual: &'static [ManualPage],
    /// The file in which the tabs are kept for the next run.
    tabs_file: TabsFile,
    /// The tabs that were open when the tabs were last kept.
    lasting_tabs: Vec<LastingTab>,
    /// Whether a dialog or a menu was open in the last frame.
    was_covered: bool,

    panel: SidePanel,
    /// The generation at which the user is holding the timeline's handle, or `None` if it is not held.
    scrubbing: Option<BigUint>,
    /// The rule explorer, while it is shown in place of the board.
    wall: Option<WallView>,
    /// The panel for searching random starting patterns, which is made when it is first shown.
    search: Option<SearchPanel>,
    /// Whether the side panel was asked for after the search's panel. A narrow window shows only the later of the two.
    side_panel_in_front: bool,
    /// The Find panel, which is made when it is first shown.
    find: Option<FindPanel>,
    /// The folder in which the results of searches of random starting patterns are saved.
    searches: Option<PathBuf>,
    dialog: Option<Dialog>,
    toasts: Toasts,
    keyboard: Keyboard,
    examiners: Examiners,
    /// Autosaved boards that an earlier run left unsaved. The user is asked whether to restore them once no dialog is
    /// open.
    offers: Vec<Recovery>,
    /// One channel for each autosave that another process still holds, which delivers that autosave if it is released.
    /// A program that has been killed holds its autosave until its memory is freed.
    held_autosaves: Vec<Receiver<Result<Option<Recovery>, Unreadable>>>,
    sprite: Option<NamedSprite>,
    next_sprite: Option<PendingSprite>,
    /// What to do (open a board, close the tab or quit) once the save that is under way has succeeded.
    after_save: Option<Intent>,
    /// The theme that egui was last given.
    applied_theme: Option<Theme>,
    /// The title that the window was last given.
    applied_title: String,
    quit: bool,
}

/// The configuration with which every tab's document is created: its engine, the memory for undo, where it autosaves,
/// and how it wakes the window.
fn document_setup(context: &Context, launch: &Launch, host: &WindowHost, settings: &Settings) -> Setup {
    let gpu = host.gpu.as_ref().map(|(gpu, _)| gpu.clone());
    let waker = context.clone();
    Setup {
        // The least time between pictures of a running board. It is doubled on a software adapter, which draws with the
        // cores that would otherwise step the board.
        frame: Duration::from_millis(if gpu.as_ref().is_some_and(Gpu::is_software) { 33 } else { 15 }),
        engine: Options { gpu, share: Some(MemoryShare::default()), ..launch.engine.clone() },
        device: 0,
        number: 1,
        rules: launch.rules.clone(),
        history: u64::from(settings.history_mib) << 20,
        autosave: host.folders.as_ref().map(|folders| folders.autosaves.clone()),
        // Request the repaint with a delay of 1 ns. With any delay egui draws one frame, while with no delay it draws
        // two.
        wake: Arc::new(move || waker.request_repaint_after(Duration::from_nanos(1))),
    }
}

/// Whether the command line's `options` say nothing of the board to start with.
fn is_plain(options: &BoardOptions) -> bool {
    options.rule.is_none() && options.board.is_none() && options.border.is_none() && options.random.is_none()
}

impl App {
    /// Starts the app: reads the settings, looks for the autosaves of earlier runs, and opens a tab for each file that
    /// `launch` names, or else the tabs of the last run or one starting board. Autosaves that another process still
    /// holds are waited for on other threads.
    pub(crate) fn new(context: &Context, launch: Launch, host: WindowHost) -> Self {
        look::install_fonts(context);
        let (settings_file, settings, notice) =
            SettingsFile::open(host.folders.as_ref().map(|folders| &*folders.settings));
        let setup = document_setup(context, &launch, &host, &settings);
        let Autosaves { abandoned, held, unreadable } =
            host.folders.as_ref().map(|folders| Recovery::find(&folders.autosaves)).unwrap_or_default();
        let mut app = Self {
            context: context.clone(),
            tab: Tab::new(0, setup.clone()),
            others: OtherTabs::default(),
            setup,
            duplicate: None,
            script: None,
            last_script: None,
            graphics: host.gpu.map(|(gpu, format)| Graphics::new(&gpu, format, 0)),
            settings,
            settings_file,
            system_dialogs: host.system_dialogs,
            golly: host.golly,
            scripts: ScriptList::default(),
            manual: launch.manual,
            tabs_file: TabsFile::new(host.folders.as_ref().map(Folders::tabs)),
            lasting_tabs: Vec::new(),
            was_covered: false,

            panel: SidePanel::new(context, launch.rules.clone()),
            scrubbing: None,
            wall: None,
            search: None,
            side_panel_in_front: false,
            find: None,
            searches: host.folders.as_ref().map(Folders::searches),
            dialog: None,
            toasts: Toasts::default(),
            keyboard: Keyboard::default(),
            examiners: Examiners::default(),
            // `offers` holds the autosaves that are ready to be restored.
            offers: abandoned,
            held_autosaves: held
                .into_iter()
                .map(|left| background::start(context, || Recovery::inherit(left)))
                .collect(),
            sprite: None,
            next_sprite: None,
            after_save: None,
            applied_theme: None,
            applied_title: String::new(),
            quit: false,
        };
        if let Some(notice) = notice {
            app.toasts.error(notice);
        }
        for work in unreadable {
            app.toasts.error(work);
        }
        // Load the image with which live cells are drawn. `false` keeps its path out of the settings, because an image
        // named on the command line is for this run only.
        app.read_sprite(launch.sprite.or(app.settings.sprite.clone()), false);
        app.list_scripts();
        if launch.file.is_none() && is_plain(&launch.board) && app.reopen_tabs() {
            return app;
        }
        app.begin(launch.file, launch.board.clone());
        for file in launch.more_files {
            app.add_tab();
            app.begin(Some(file), launch.board.clone());
        }
        app.activate(0);
        app
    }

    /// Opens the active tab's first board, paused: `file`, or else the board that `options` describe. If the command
    /// line gave neither, opens the demonstration board and plays it.
    fn begin(&mut self, file: Option<PathBuf>, options: BoardOptions) {
        let made = |start| Command::Open(PatternSource::Made(Box::new(start)));
        match (file, is_plain(&options)) {
            (Some(file), _) => self.tab.send(Command::Open(PatternSource::File(file, options))),
            (None, true) => {
                self.tab.is_opening_demo = true;
                self.tab.send(made(tasks::opening()));
                self.tab.send(Command::Play);
            }
            (None, false) => match options.start(None, &Default::default()) {
                Ok(start) => self.tab.send(made(start)),
                Err(error) => self.toasts.error(error),
            },
        }
    }

    pub(crate) fn document(&self) -> &Document {
        &self.tab.document
    }

    #[cfg(test)]
    pub(crate) fn is_running_a_script(&self) -> bool {
        self.script.is_some()
    }

    /// The documents of all tabs, in the order of the tabs from left to right.
    pub(crate) fn documents(&self) -> Vec<&Document> {
        self.all_tabs().into_iter().map(|tab| &tab.document).collect()
    }

    /// The active document's status, as the last frame showed it.
    pub(super) fn status(&self) -> &glidefield_document::DocumentStatus {
        &self.tab.status
    }

    /// Whether the forecast on show is up to date for the paste or selection that is being positioned.
    #[cfg(test)]
    pub(crate) fn is_future_current(&self) -> bool {
        self.tab.canvas.is_future_current()
    }

    pub(crate) fn camera(&self) -> &glidefield_render::Camera {
        &self.tab.canvas.camera
    }

    /// The window position of the middle of `cell`.
    #[cfg(test)]
    pub(crate) fn position_of(&self, cell: &glidefield_model::BigPoint) -> egui::Pos2 {
        self.tab.canvas.middle_of(cell)
    }

    /// The size that the window had when it was last closed, in points.
    pub(crate) fn window_size(&self) -> Option<[u32; 2]> {
        self.settings.window
    }

    pub(crate) fn has_quit(&self) -> bool {
        self.quit
    }

    /// Switches the drawing, and every tab's document, to the GPU device `gpu` after the old one was lost. Closes the
    /// rule explorer.
    pub(crate) fn replace_device(&mut self, gpu: &Gpu, format: wgpu::TextureFormat) {
        // `device` counts the replacements of the GPU device, so that pictures from an older device are not drawn.
        let device = self.graphics.as_ref().map_or(0, |old| old.device) + 1;
        let graphics = self.graphics.insert(Graphics::new(gpu, format, device));
        graphics.renderer.set_sprite(self.sprite.as_ref().map(|(_, sprite)| sprite));
        // Close the rule explorer.
        self.wall = None;
        self.setup.engine.gpu = Some(gpu.clone());
        self.setup.device = device;
        for tab in self.each_tab() {
            tab.send(Command::SetDevice(gpu.clone()));
            tab.set_colouring(tab.colouring);
        }
    }

    /// Logs and shows a message that the window is now drawn with `gpu`, with the `faults` that led to the change.
    pub(super) fn report_device_change(&mut self, faults: &[String], gpu: &Gpu) {
        let sentence = format!("{}. The window is now drawn with {}", faults.join("; "), gpu.name());
        log::warn!("{sentence}");
        self.toasts.clear();
        self.toasts.error(sentence);
    }

    /// Starts to read, on another thread, the picture in `file` with which live cells will be drawn. `None` removes the
    /// picture at once. If `remember` is true, the choice is stored in the settings. A file that cannot be read leaves
    /// the old picture in use.
    fn read_sprite(&mut self, file: Option<PathBuf>, remember: bool) {
        let read =
            |file: PathBuf| background::start(&self.context, || Sprite::open(&file).map(|sprite| (file, sprite)));
        self.next_sprite = file.map(|file| PendingSprite { reply: read(file), remember });
        if self.next_sprite.is_none() {
            self.set_sprite(None, remember);
        }
    }

    /// Draws live cells with `sprite` from now on, or plainly if it is `None`. If `remember` is true, the choice is
    /// stored in the settings for later runs.
    fn set_sprite(&mut self, sprite: Option<NamedSprite>, remember: bool) {
        if let Some(graphics) = &mut self.graphics {
            graphics.renderer.set_sprite(sprite.as_ref().map(|(_, sprite)| sprite));
        }
        if remember {
            self.settings.sprite = sprite.as_ref().map(|(file, _)| file.clone()).filter(|file| file.to_str().is_some());
        }
        self.sprite = sprite;
    }

    /// Runs one frame: takes in what the documents and other threads have sent, handles the input, lays the window out,
    /// carries out the requests that this made, and saves any changed settings.
    pub(crate) fn show(&mut self, ui: &mut Ui) {
        self.poll_tabs(ui.pixels_per_point());
        self.share_history();
        self.serve_script();
        self.receive_sprite();
        self.offer_recoveries();
        // `covered` means that a dialog or a menu is open over the board.
        let covered = self.dialog.is_some() || egui::Popup::is_any_open(&self.context);
        // Scripts come and go as the user works, so they are listed again for each menu or dialog that may offer them.
        if !std::mem::replace(&mut self.was_covered, covered) && covered {
            self.list_scripts();
        }
        self.scripts.update();
        self.take_dropped(
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()),
        );
        self.read_script_input();
        if !covered && self.script.is_none() {
            self.follow_pointer(ui);
        }
        self.read_keys();
        self.apply_theme_and_title(ui);
        if let Some(graphics) = &mut self.graphics {
            graphics.colours = self.settings.cell_colours();
        }
        for request in self.lay_out(ui, covered) {
            self.serve(request);
        }

        self.keyboard.had_focus = ui.memory(|memory| memory.focused().is_some());
        if !ui.input(|input| input.pointer.any_down()) {
            self.store_settings();
        }
        self.keep_tabs_if_changed();
    }

    /// Starts to list the user's folders of scripts, and Golly's.
    fn list_scripts(&mut self) {
        let mut folders = self.settings.script_folders.clone();
        for golly in self.golly.iter().map(|home| home.join("Scripts")) {
            if !folders.contains(&golly) {
                folders.push(golly);
            }
        }
        self.scripts.refresh(folders, &self.context);
    }

    /// Writes the settings to their file if they have changed, and shows the user a message if that fails.
    fn store_settings(&mut self) {
        if let Err(error) = self.settings_file.store(&self.settings) {
            self.toasts.error(error);
        }
    }

    /// Puts the picture for live cells to use once another thread has read it, or reports why it could not be read.
    fn receive_sprite(&mut self) {
        let Some(pending) = &self.next_sprite else { return };
        match pending.reply.try_recv() {
            Ok(Ok(sprite)) => self.set_sprite(Some(sprite), pending.remember),
            Ok(Err(error)) => self.toasts.error(error),
            Err(_) => {}
        }
    }

    /// Collects the autosaves that other processes have released, and opens the dialog that offers to restore the
    /// autosaved boards of earlier runs, once no other dialog is open.
    fn offer_recoveries(&mut self) {
        for left in self.held_autosaves.iter().filter_map(|left| left.try_recv().ok()) {
            match left {
                Ok(work) => self.offers.extend(work),
                Err(unreadable) => self.toasts.error(unreadable),
            }
        }
        if self.dialog.is_none() && !self.offers.is_empty() {
            self.dialog = Some(Dialog::Recover(std::mem::take(&mut self.offers)));
        }
    }

    /// Handles files and folders that were dropped on the window. A folder is added to the pattern library. A single
    /// file replaces the board, and several files each open in a new tab. All are refused while a script runs.
    fn take_dropped(&mut self, paths: Vec<PathBuf>) {
        let is_alone = paths.len() == 1;
        for path in paths {
            if self.script.is_some() {
                self.toasts.refusal(SCRIPT_IS_RUNNING);
            } else if path.is_dir() {
                self.add_folder(path);
            } else if is_alone {
                self.open(PatternSource::File(path, BoardOptions::default()));
            } else {
                self.dismiss_dialog();
                self.add_tab();
                self.tab.send(Command::Open(PatternSource::File(path, BoardOptions::default())));
            }
        }
    }

    /// Passes a changed theme to egui, and a changed title to the window. The title is the board's name, after a `*` if
    /// there are unsaved changes.
    fn apply_theme_and_title(&mut self, ui: &mut Ui) {
        if self.applied_theme.replace(self.settings.theme) != Some(self.settings.theme) {
            look::apply(&self.context, self.settings.theme);
            ui.set_style(self.context.global_style());
        }
        let name: String = self.tab.status.name().chars().filter(|letter| !letter.is_control()).take(120).collect();
        let title = format!("{}{name} - glidefield", if self.tab.status.unsaved { "*" } else { "" });
        if self.applied_title != title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.applied_title = title;
        }
    }
}
