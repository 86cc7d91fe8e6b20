//! All that is inside the window: its state, its layout, and what it makes of the document's events.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{CentralPanel, Context, Panel, Ui, ViewportCommand};

use super::background::Background;
use super::canvas::Canvas;
use super::dialogs::{Dialog, Examiners};
use super::graphics::Graphics;
use super::keys::TypedAhead;
use super::library::Library;
use super::panels::SidePanel;
use super::settings::{Settings, SettingsFile};
use super::toasts::Toasts;
use super::wall::WallView;
use super::{Folders, Launch, look};
use crate::device::Gpu;
use crate::document::{Command, Document, Event, Recovery, Setup, Source, Speed, Status};
use crate::engine::{Options, Tuning};
use crate::model::Bounds;
use crate::render::{Camera, Colouring, Sprite, Style, Theme};
use crate::tasks::{self, BoardOptions};

/// A pattern that is more cells across than this starts at a higher speed.
const SMALL: u32 = 200;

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

/// Something that drops the board, and so waits for an answer if it has unsaved changes.
pub(super) enum Intent {
    /// A command that opens another board.
    Open(Box<Command>),
    Quit,
}

/// The contents of the window.
pub struct App {
    pub(super) context: Context,
    pub(super) document: Document,
    pub(super) status: Arc<Status>,
    pub(super) graphics: Option<Graphics>,
    pub(super) settings: Settings,
    settings_file: SettingsFile,
    pub(super) system_dialogs: bool,

    pub(super) canvas: Canvas,
    pub(super) panel: SidePanel,
    pub(super) library: Library,
    pub(super) wall: Option<WallView>,
    pub(super) dialog: Option<Dialog>,
    pub(super) examiners: Examiners,
    /// The kernel shapes that `bench --tune` has found.
    pub(super) tuning: Tuning,
    /// Work that an earlier run left unsaved, to be offered once no dialog is open.
    offers: Vec<Recovery>,
    pub(super) toasts: Toasts,
    pub(super) background: Background,

    pub(super) colouring: Colouring,
    pub(super) true_colours: bool,
    pub(super) sprite: Option<(PathBuf, Sprite)>,
    /// The picture that was last asked for, which may still be being read.
    wanted_sprite: Option<PathBuf>,
    /// What to do once the save that is under way has succeeded.
    pub(super) after_save: Option<Intent>,
    /// Whether the clipboard's text, which has been asked for, is to be opened rather than pasted.
    pub(super) opening_clipboard: bool,
    /// Whether a control had the keyboard at the end of the last frame.
    pub(super) had_focus: bool,
    pub(super) typed_ahead: TypedAhead,
    /// Whether the user has set the speed. Until then it suits the size of each pattern.
    pub(super) speed_chosen: bool,
    /// Whether the board that is being opened is the opening one, which is shown close enough to watch.
    showing_off: bool,
    applied: (Option<Theme>, String),
    quit: bool,
}

pub(super) fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or(file.as_os_str()).to_string_lossy().into_owned()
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
            history: u64::from(settings.history_mib) << 20,
            autosave: host.folders.as_ref().map(|folders| folders.autosaves.clone()),
            // Any delay asks egui for one frame; none would ask for two.
            wake: Arc::new(move || waker.request_repaint_after(Duration::from_nanos(1))),
        });
        let mut app = Self {
            context: context.clone(),
            status: document.status(),
            graphics: host.gpu.map(|(gpu, format)| Graphics::new(&gpu, format, 0)),
            system_dialogs: host.system_dialogs,
            canvas: Canvas::default(),
            panel: SidePanel::default(),
            library: Library::new(context),
            wall: None,
            dialog: None,
            examiners: Examiners::default(),
            tuning: launch.engine.tuning.clone(),
            offers: Vec::new(),
            toasts: Toasts::default(),
            background: Background::default(),
            colouring: Colouring::Plain,
            true_colours: false,
            sprite: None,
            wanted_sprite: None,
            after_save: None,
            opening_clipboard: false,
            had_focus: false,
            typed_ahead: TypedAhead::default(),
            speed_chosen: false,
            showing_off: false,
            applied: (None, String::new()),
            quit: false,
            document,
            settings,
            settings_file,
        };
        notice.into_iter().for_each(|notice| app.toasts.error(notice));
        host.folders.iter().for_each(|folders| app.look_for_lost_work(&folders.autosaves));
        app.read_sprite(launch.sprite.or(app.settings.sprite.clone()), false);
        app.begin(launch.file, launch.board);
        app
    }

    /// A program that has been killed holds its autosave until its memory is freed, so those that are held are watched.
    fn look_for_lost_work(&mut self, autosaves: &Path) {
        let (abandoned, held) = Recovery::find(autosaves);
        self.offers.extend(abandoned);
        for folder in held {
            self.in_background(|| Recovery::inherit(folder), |app, left| app.offers.extend(left));
        }
    }

    /// Opens what the command line named, paused, or else sets the opening board going.
    fn begin(&mut self, file: Option<PathBuf>, options: BoardOptions) {
        let BoardOptions { rule, board, border, random } = &options;
        let plain = rule.is_none() && board.is_none() && border.is_none() && random.is_none();
        let made = |start| Command::Open(Source::Made(Box::new(start)));
        match (file, plain) {
            (Some(file), _) => self.document.send(Command::Open(Source::File(file, options))),
            (None, true) => {
                self.showing_off = true;
                self.document.send(made(tasks::opening()));
                self.document.send(Command::Play);
            }
            (None, false) => match options.start(None) {
                Ok(start) => self.document.send(made(start)),
                Err(error) => self.toasts.error(error),
            },
        }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn camera(&self) -> &Camera {
        &self.canvas.camera
    }

    /// The middle of `cell` in the window.
    pub fn position_of(&self, cell: &crate::model::BigPoint) -> egui::Pos2 {
        self.canvas.middle_of(cell)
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
        self.document.send(Command::SetDevice(gpu.clone()));
        self.set_colouring(self.colouring);
    }

    /// Says what `faults` have led to the window being drawn with `gpu`.
    pub(super) fn tell_of_device(&mut self, faults: &[String], gpu: &Gpu) {
        let sentence = format!("{}. The window is now drawn with {}", faults.join("; "), gpu.name());
        log::warn!("{sentence}");
        self.toasts.clear();
        self.toasts.error(sentence);
    }

    pub(super) fn style(&self) -> Style {
        let Settings { theme, grid, hexagons, .. } = self.settings;
        Style { theme, grid, hexagons, colouring: self.colouring, true_colours: self.true_colours }
    }

    pub(super) fn set_colouring(&mut self, colouring: Colouring) {
        self.colouring = colouring;
        self.document.send(Command::KeepTrails(colouring != Colouring::Plain));
    }

    /// Takes a picture for live cells, or none, and keeps the choice for later runs.
    pub(super) fn choose_sprite(&mut self, file: Option<PathBuf>) {
        self.read_sprite(file, true);
    }

    /// A picture that cannot be read changes nothing.
    fn read_sprite(&mut self, file: Option<PathBuf>, remember: bool) {
        self.wanted_sprite = file.clone();
        let Some(file) = file else { return self.set_sprite(None, remember) };
        let read = || (Sprite::open(&file), file);
        self.in_background(read, move |app, (sprite, file)| match sprite {
            _ if app.wanted_sprite.as_ref() != Some(&file) => {}
            Ok(sprite) => app.set_sprite(Some((file, sprite)), remember),
            Err(error) => app.toasts.error(error),
        });
    }

    fn set_sprite(&mut self, sprite: Option<(PathBuf, Sprite)>, remember: bool) {
        if let Some(graphics) = &mut self.graphics {
            graphics.renderer.set_sprite(sprite.as_ref().map(|(_, sprite)| sprite));
        }
        if remember {
            self.settings.sprite = sprite.as_ref().map(|(file, _)| file.clone()).filter(|file| file.to_str().is_some());
        }
        self.sprite = sprite;
    }

    /// What the board is called.
    pub(super) fn name(&self) -> String {
        self.status
            .file
            .as_deref()
            .map(file_name)
            .or_else(|| self.status.about.name.clone())
            .unwrap_or_else(|| "Untitled".into())
    }

    pub(super) fn open(&mut self, source: Source) {
        self.guard(Intent::Open(Box::new(Command::Open(source))));
    }

    pub(super) fn open_file(&mut self, file: PathBuf) {
        self.open(Source::File(file, BoardOptions::default()));
    }

    /// Carries out `intent`, after a question if it would drop unsaved changes.
    pub(super) fn guard(&mut self, intent: Intent) {
        self.after_save = None;
        if self.document.status().unsaved {
            self.dialog = Some(Dialog::Unsaved(intent))
        } else {
            self.carry_out(intent)
        }
    }

    pub(super) fn carry_out(&mut self, intent: Intent) {
        match intent {
            Intent::Open(command) => {
                self.toasts.clear();
                self.document.send(*command);
            }
            Intent::Quit if self.document.status().writing => self.dialog = Some(Dialog::Writing),
            Intent::Quit => self.quit(),
        }
    }

    pub(super) fn quit(&mut self) {
        if self.context.input(|input| input.viewport().fullscreen != Some(true)) {
            let size = self.context.content_rect().size() * self.context.zoom_factor();
            self.settings.window = Some([size.x as u32, size.y as u32]);
        }
        self.settings_file.store(&self.settings).unwrap_or_else(|error| log::warn!("{error}"));
        self.document.send(Command::Abandon);
        self.quit = true;
    }

    fn opened(&mut self, file: Option<PathBuf>, area: Option<Bounds>) {
        file.iter().for_each(|file| self.settings.remember(file));
        if !self.speed_chosen {
            let large = area.as_ref().is_some_and(|area| area.width > SMALL.into() || area.height > SMALL.into());
            self.document.send(Command::SetSpeed(if large { Speed::Rate(30) } else { Speed::default() }));
        }
        (self.wall, self.true_colours) = (None, false);
        self.canvas.drop_paste();
        match area {
            Some(area) if std::mem::take(&mut self.showing_off) => self.canvas.close_in_on(&area),
            area => self.canvas.fit(area),
        }
    }

    fn hear(&mut self, event: Event) {
        match event {
            Event::Opened { file, area } => self.opened(file, area),
            Event::Postponed(prepared) => self.guard(Intent::Open(Box::new(Command::Install(prepared)))),
            Event::Reshaped(area) => self.canvas.fit(area),
            Event::Archive { file, members } => {
                let archive = Dialog::Archive(file, members, Default::default());
                if let Some(Dialog::Recover(recovery)) = self.dialog.replace(archive) {
                    self.offers.push(recovery);
                }
            }
            Event::Saved(file) => {
                self.toasts.notice(format!("Saved {}", file.display()));
                self.settings.remember(&file);
                self.after_save.take().into_iter().for_each(|intent| self.guard(intent));
            }
            Event::Doubt(doubt) => self.raise(doubt),
            Event::Copied(text) => self.context.copy_text(text),
            Event::Clip(clip) => {
                self.wall = None;
                self.canvas.float(clip);
                self.typed_ahead.release();
            }
            Event::Lifted(clip) => self.canvas.carry(clip),
            Event::Cluster { area, number, count } => {
                self.canvas.fit(Some(area));
                self.toasts.clear();
                self.toasts.notice(format!("Cluster {number} of {count}"));
            }
            Event::Identified(text) if self.dialog.is_none() => self.dialog = Some(Dialog::Identity(text)),
            Event::Identified(text) | Event::Notice(text) => self.toasts.notice(super::numbers::capitalised(text)),
            Event::Failed(error) => {
                self.after_save = None;
                self.dialog.take_if(|dialog| matches!(dialog, Dialog::Writing));
                self.typed_ahead.release();
                self.toasts.error(error);
            }
        }
    }

    /// Lays out one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        self.canvas.density = ui.pixels_per_point();
        let events = self.document.events();
        self.status = self.document.status();
        events.into_iter().for_each(|event| self.hear(event));
        self.take_background_results();
        self.dialog = self.dialog.take().or_else(|| self.offers.pop().map(Dialog::Recover));
        let covered = self.dialog.is_some() || egui::Popup::is_any_open(&self.context);
        if let Some(file) = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
            if file.is_dir() { self.add_folder(file) } else { self.open_file(file) }
        }
        self.read_keys();
        self.dress(ui);

        Panel::top("menus").frame(look::panel(ui, 8, 3)).show(ui, |ui| self.menu_bar(ui));
        Panel::bottom("status").frame(look::panel(ui, 12, 2)).show(ui, |ui| self.status_bar(ui));
        if self.wall.is_none() {
            Panel::right("side")
                .resizable(false)
                .exact_size(304.0)
                .frame(look::panel(ui, 0, 0))
                .show(ui, |ui| self.side_panel(ui));
            Panel::bottom("transport").frame(look::panel(ui, 10, 7)).show(ui, |ui| self.transport(ui));
            if self.settings.graph {
                Panel::bottom("graph")
                    .resizable(false)
                    .exact_size(150.0)
                    .frame(look::panel(ui, 12, 6))
                    .show(ui, |ui| self.graph(ui));
            }
        }
        let centre = ui.available_rect_before_wrap();
        CentralPanel::no_frame()
            .show(ui, |ui| if self.wall.is_some() { self.show_wall(ui) } else { self.show_canvas(ui, covered) });
        self.toasts.show(ui, centre);
        self.show_dialog(ui);

        self.had_focus = ui.memory(|memory| memory.focused().is_some());
        if !ui.input(|input| input.pointer.any_down()) {
            self.settings_file.store(&self.settings).unwrap_or_else(|error| self.toasts.error(error));
        }
    }

    /// Keeps the theme and the title up to date.
    fn dress(&mut self, ui: &mut Ui) {
        if self.applied.0.replace(self.settings.theme) != Some(self.settings.theme) {
            look::apply(&self.context, self.settings.theme);
            ui.set_style(self.context.global_style());
        }
        let name: String = self.name().chars().filter(|letter| !letter.is_control()).take(120).collect();
        let title = format!("{}{name} - glidefield", if self.status.unsaved { "*" } else { "" });
        if self.applied.1 != title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.applied.1 = title;
        }
    }
}
