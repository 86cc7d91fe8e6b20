//! All that is inside the window: its state and its layout. Only this folder sees that state; panels get a [`Scope`].

mod events;
mod keys;
mod perform;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use egui::{CentralPanel, Context, Panel, Ui, ViewportCommand};
use num_bigint::BigUint;

use super::dialogs::{Dialog, Examiners};
use super::graphics::Graphics;
use super::panels::{SidePanel, graph, transport};
use super::scope::Intent;
use super::settings::{Settings, SettingsFile};
use super::tab::Tab;
use super::toasts::Toasts;
use super::wall::WallView;
use super::{Folders, Launch, Request, Scope, background, look, menus};
use crate::device::Gpu;
use crate::document::{Command, Document, Recovery, Setup, Source};
use crate::engine::{Options, Tuning};
use crate::render::{Camera, Sprite, SpriteError, Theme};
use crate::tasks::{self, BoardOptions};
use keys::Keyboard;

/// What the window's surroundings give it.
#[derive(Clone, Default)]
pub struct Host {
    /// The device, and the format of the frames. Without them all works but the board is not drawn.
    pub gpu: Option<(Gpu, wgpu::TextureFormat)>,
    /// Without them nothing is kept from one run to the next.
    pub folders: Option<Folders>,
    /// Whether the system's file dialogs may be opened.
    pub system_dialogs: bool,
}

type NamedSprite = (PathBuf, Sprite);

/// The contents of the window.
pub struct App {
    context: Context,
    tab: Tab,
    graphics: Option<Graphics>,
    settings: Settings,
    settings_file: SettingsFile,
    system_dialogs: bool,
    /// The kernel shapes that `bench --tune` has found.
    tuning: Tuning,
    panel: SidePanel,
    /// The generation at which the timeline's handle is being held.
    scrubbing: Option<BigUint>,
    wall: Option<WallView>,
    dialog: Option<Dialog>,
    toasts: Toasts,
    keyboard: Keyboard,
    examiners: Examiners,
    /// Work that an earlier run left unsaved, to be offered once no dialog is open.
    offers: Vec<Recovery>,
    /// A program that has been killed holds its autosave until its memory is freed, so those that are held are watched.
    held_autosaves: Vec<Receiver<Option<Recovery>>>,
    sprite: Option<NamedSprite>,
    /// A picture that is being read, and whether later runs use it too.
    next_sprite: Option<(Receiver<Result<NamedSprite, SpriteError>>, bool)>,
    /// What to do once the save that is under way has succeeded.
    after_save: Option<Intent>,
    applied: (Option<Theme>, String),
    quit: bool,
}

impl App {
    pub fn new(context: &Context, launch: Launch, host: Host) -> Self {
        look::install_fonts(context);
        let (settings_file, settings, notice) =
            SettingsFile::open(host.folders.as_ref().map(|folders| &*folders.settings));
        let (gpu, waker) = (host.gpu.as_ref().map(|(gpu, _)| gpu.clone()), context.clone());
        let document = Document::new(Setup {
            // A software adapter draws with the cores that would otherwise step.
            frame: Duration::from_millis(if gpu.as_ref().is_some_and(Gpu::is_software) { 33 } else { 15 }),
            engine: Options { gpu, ..launch.engine.clone() },
            rules: launch.rules.clone(),
            history: u64::from(settings.history_mib) << 20,
            autosave: host.folders.as_ref().map(|folders| folders.autosaves.clone()),
            // Any delay asks egui for one frame; none would ask for two.
            wake: Arc::new(move || waker.request_repaint_after(Duration::from_nanos(1))),
        });
        let (abandoned, held) = host.folders.map(|folders| Recovery::find(&folders.autosaves)).unwrap_or_default();
        let mut app = Self {
            context: context.clone(),
            tab: Tab::new(document),
            graphics: host.gpu.map(|(gpu, format)| Graphics::new(&gpu, format, 0)),
            settings,
            settings_file,
            system_dialogs: host.system_dialogs,
            tuning: launch.engine.tuning.clone(),
            panel: SidePanel::new(context, launch.rules.clone()),
            scrubbing: None,
            wall: None,
            dialog: None,
            toasts: Toasts::default(),
            keyboard: Keyboard::default(),
            examiners: Examiners::default(),
            offers: abandoned.into_iter().collect(),
            held_autosaves: held
                .into_iter()
                .map(|left| background::start(context, || Recovery::inherit(left)))
                .collect(),
            sprite: None,
            next_sprite: None,
            after_save: None,
            applied: (None, String::new()),
            quit: false,
        };
        notice.into_iter().for_each(|notice| app.toasts.error(notice));
        app.read_sprite(launch.sprite.or(app.settings.sprite.clone()), false);
        app.begin(launch.file, launch.board);
        app
    }

    /// Opens what the command line named, paused, or else sets the opening board going.
    fn begin(&mut self, file: Option<PathBuf>, options: BoardOptions) {
        let BoardOptions { rule, board, border, random, .. } = &options;
        let plain = rule.is_none() && board.is_none() && border.is_none() && random.is_none();
        let made = |start| Command::Open(Source::Made(Box::new(start)));
        match (file, plain) {
            (Some(file), _) => self.tab.send(Command::Open(Source::File(file, options))),
            (None, true) => {
                self.tab.showing_off = true;
                self.tab.send(made(tasks::opening()));
                self.tab.send(Command::Play);
            }
            (None, false) => match options.start(None) {
                Ok(start) => self.tab.send(made(start)),
                Err(error) => self.toasts.error(error),
            },
        }
    }

    pub fn document(&self) -> &Document {
        &self.tab.document
    }

    /// The status that the last frame showed.
    pub(super) fn status(&self) -> &crate::document::Status {
        &self.tab.status
    }

    pub fn camera(&self) -> &Camera {
        &self.tab.canvas.camera
    }

    /// The middle of `cell` in the window.
    pub fn position_of(&self, cell: &crate::model::BigPoint) -> egui::Pos2 {
        self.tab.canvas.middle_of(cell)
    }

    /// The size that the window had when it was last closed, in points.
    pub fn window_size(&self) -> Option<[u32; 2]> {
        self.settings.window
    }

    pub fn has_quit(&self) -> bool {
        self.quit
    }

    /// Goes on with a new device after the old one was lost.
    pub fn replace_device(&mut self, gpu: &Gpu, format: wgpu::TextureFormat) {
        let device = self.graphics.as_ref().map_or(0, |old| old.device) + 1;
        let graphics = self.graphics.insert(Graphics::new(gpu, format, device));
        graphics.renderer.set_sprite(self.sprite.as_ref().map(|(_, sprite)| sprite));
        self.wall = None;
        self.tab.send(Command::SetDevice(gpu.clone()));
        self.tab.set_colouring(self.tab.colouring);
    }

    /// Says what `faults` have led to the window being drawn with `gpu`.
    pub(super) fn tell_of_device(&mut self, faults: &[String], gpu: &Gpu) {
        let sentence = format!("{}. The window is now drawn with {}", faults.join("; "), gpu.name());
        log::warn!("{sentence}");
        self.toasts.clear();
        self.toasts.error(sentence);
    }

    /// Takes a picture for live cells, or none. One that cannot be read changes nothing.
    fn read_sprite(&mut self, file: Option<PathBuf>, remember: bool) {
        let read =
            |file: PathBuf| background::start(&self.context, || Sprite::open(&file).map(|sprite| (file, sprite)));
        self.next_sprite = file.map(|file| (read(file), remember));
        if self.next_sprite.is_none() {
            self.set_sprite(None, remember);
        }
    }

    fn set_sprite(&mut self, sprite: Option<NamedSprite>, remember: bool) {
        if let Some(graphics) = &mut self.graphics {
            graphics.renderer.set_sprite(sprite.as_ref().map(|(_, sprite)| sprite));
        }
        if remember {
            self.settings.sprite = sprite.as_ref().map(|(file, _)| file.clone()).filter(|file| file.to_str().is_some());
        }
        self.sprite = sprite;
    }

    /// Runs one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        self.tab.canvas.density = ui.pixels_per_point();
        self.tab.update(&self.context).into_iter().for_each(|event| self.hear(event));
        match self.next_sprite.as_ref().and_then(|(reply, remember)| Some((reply.try_recv().ok()?, *remember))) {
            Some((Ok(sprite), remember)) => self.set_sprite(Some(sprite), remember),
            Some((Err(error), _)) => self.toasts.error(error),
            None => {}
        }
        self.offers.extend(self.held_autosaves.iter().filter_map(|left| left.try_recv().ok()?));
        self.dialog = self.dialog.take().or_else(|| self.offers.pop().map(Dialog::Recover));
        let covered = self.dialog.is_some() || egui::Popup::is_any_open(&self.context);
        if let Some(file) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            if file.is_dir() { self.add_folder(file) } else { self.open(Source::File(file, BoardOptions::default())) }
        }
        self.read_keys();
        self.dress(ui);
        self.lay_out(ui, covered).into_iter().for_each(|request| self.serve(request));

        self.keyboard.had_focus = ui.memory(|memory| memory.focused().is_some());
        if !ui.input(|input| input.pointer.any_down()) {
            self.settings_file.store(&self.settings).unwrap_or_else(|error| self.toasts.error(error));
        }
    }

    /// Shows the panels, the board, which may be `covered`, and any dialog. Returns what they ask for.
    fn lay_out(&mut self, ui: &mut Ui, covered: bool) -> Vec<Request> {
        let style = self.tab.style(&self.settings);
        let Tab { status, canvas, sheet, .. } = &mut self.tab;
        let scope = &mut Scope {
            context: &self.context,
            status,
            style,
            settings: &mut self.settings,
            graphics: self.graphics.as_ref(),
            sprite: self.sprite.as_ref(),
            letters: sheet.letters.as_deref(),
            tool: canvas.tool,
            pasting: canvas.is_pasting(),
            following: canvas.following,
            exploring: self.wall.is_some(),
            requests: Vec::new(),
        };
        Panel::top("menus").frame(look::panel(ui, 8, 3)).show(ui, |ui| menus::show(scope, ui));
        Panel::bottom("status").frame(look::panel(ui, 12, 2)).show(ui, |ui| transport::status_bar(scope, ui, canvas));
        if self.wall.is_none() {
            let side = Panel::right("side").resizable(false).exact_size(304.0);
            side.frame(look::panel(ui, 0, 0)).show(ui, |ui| self.panel.show(scope, ui));
            let bar = Panel::bottom("transport").frame(look::panel(ui, 10, 7));
            bar.show(ui, |ui| transport::show(scope, ui, &mut self.scrubbing));
            if scope.settings.graph {
                let strip = Panel::bottom("graph").resizable(false).exact_size(150.0);
                strip.frame(look::panel(ui, 12, 6)).show(ui, |ui| graph::show(scope, ui));
            }
        }
        let centre = ui.available_rect_before_wrap();
        CentralPanel::no_frame().show(ui, |ui| match self.wall.take() {
            Some(mut wall) => self.wall = wall.show(scope, ui).then_some(wall),
            None => canvas.show(scope, ui, covered),
        });
        self.toasts.show(ui, centre);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(scope, ui, canvas));
        std::mem::take(&mut scope.requests)
    }

    /// Keeps the theme and the title up to date.
    fn dress(&mut self, ui: &mut Ui) {
        if self.applied.0.replace(self.settings.theme) != Some(self.settings.theme) {
            look::apply(&self.context, self.settings.theme);
            ui.set_style(self.context.global_style());
        }
        let name: String = self.tab.status.name().chars().filter(|letter| !letter.is_control()).take(120).collect();
        let title = format!("{}{name} - glidefield", if self.tab.status.unsaved { "*" } else { "" });
        if self.applied.1 != title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.applied.1 = title;
        }
    }
}
