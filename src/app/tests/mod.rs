//! The window, driven as a user drives it, and judged by what happens to the board.

mod building;
mod classics;
mod customising;
mod discovering;
mod editing;
mod filling;
mod finding;
mod habits;
mod jobs;
mod keeping;
mod layout;
mod library;
mod parity;
mod pictures;
mod ranges;
mod reopening;
mod replacing;
mod rules;
mod script_menu;
mod scripts;
mod seeing;
mod showing;
mod states;
mod tabs;
mod time;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use glidefield_device::Gpu;
use glidefield_document::{Document, DocumentStatus};
use glidefield_engine::{Options, Tuning};
use glidefield_model::{Cells, Pattern, Point};
use glidefield_render::Renderer;
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::{GLIDER, is_kept};
use glidefield_testing::process::eventually;
use tempfile::TempDir;

use crate::launch::Launch;
use crate::manual::ManualPage;
use crate::settings::Folders;
use crate::workspace::{App, WindowHost};

const CTRL: Modifiers = Modifiers::COMMAND;

const MANUAL: &[ManualPage] = &[
    ManualPage { file: "window.md", markdown: include_str!("../../../docs/window.md") },
    ManualPage { file: "tour.md", markdown: include_str!("../../../docs/tour.md") },
];

/// The board, once all is done.
pub(crate) fn pattern_of(document: &Document) -> Pattern {
    document.settle();
    let pattern = document.call(|board| board.pattern()).recv().unwrap().unwrap();
    document.settle();
    pattern
}

/// A window with a home folder of its own. Every control is checked for an accessible name on every frame.
struct Window {
    harness: Harness<'static, Option<App>>,
    home: Arc<TempDir>,
    /// What was last put on the clipboard.
    clipboard: String,
    /// Whether the clipboard has been asked for.
    wants_paste: bool,
    title: String,
}

impl Window {
    /// On a file that holds `text`, and on the default engine.
    fn on(text: &str) -> Self {
        Self::open(text, None, Options::default())
    }

    /// Likewise, for a run that must last, which HashLife would finish at once.
    fn on_simd(text: &str) -> Self {
        Self::open(text, None, Options::on(glidefield_engine::EngineKind::Simd))
    }

    /// Likewise, with a device to draw with.
    fn drawing(text: &str) -> Self {
        Self::open(text, Some(Gpu::shared().unwrap()), Options::default())
    }

    /// Likewise, as on a machine with a hardware GPU, where `auto` steps the board on it.
    fn on_hardware_gpu(text: &str) -> Self {
        let tuning = Tuning { any_adapter: true, ..Tuning::default() };
        Self::open(text, Some(Gpu::shared().unwrap()), Options { tuning, ..Options::default() })
    }

    fn empty() -> Self {
        Self::on("x = 0, y = 0, rule = B3/S23\n!")
    }

    fn open(text: &str, gpu: Option<Gpu>, engine: Options) -> Self {
        let home = Arc::new(TempDir::new().unwrap());
        let file = home.path().join("board.rle");
        std::fs::write(&file, text).unwrap();
        Self::launch(home, Some(file), gpu, engine)
    }

    fn launch(home: Arc<TempDir>, file: Option<PathBuf>, gpu: Option<Gpu>, engine: Options) -> Self {
        Self::launch_with(home, Launch { file, engine, ..Launch::default() }, gpu)
    }

    fn launch_with(home: Arc<TempDir>, launch: Launch, gpu: Option<Gpu>) -> Self {
        let show = |ui: &mut egui::Ui, app: &mut Option<App>| app.iter_mut().for_each(|app| app.show(ui));
        let mut harness = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.2).build_ui_state(show, None);
        let folders = Folders { settings: home.path().join("settings"), autosaves: home.path().join("autosaves") };
        let host = WindowHost {
            gpu: gpu.map(|gpu| (gpu, Renderer::RGBA)),
            folders: Some(folders),
            system_dialogs: false,
            golly: vec![home.path().join("golly")],
        };
        let launch = Launch { manual: MANUAL, ..launch };
        *harness.state_mut() = Some(App::new(&harness.ctx, launch, host));
        let mut window = Self { harness, home, clipboard: String::new(), wants_paste: false, title: String::new() };
        window.settle();
        window
    }

    /// Ends the program with no goodbye, and starts it again on `file`.
    fn restart(self, file: Option<PathBuf>) -> Self {
        drop(self.harness);
        Self::launch(self.home, file, None, Options::default())
    }

    fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Writes a file under the home folder, with any folders that lead to it.
    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn status(&self) -> Arc<DocumentStatus> {
        self.app().document().status()
    }

    fn pattern(&self) -> Pattern {
        pattern_of(self.app().document())
    }

    fn cells(&self) -> Cells {
        cells_of(&self.pattern())
    }

    fn generation(&self) -> u128 {
        self.pattern().setting.generation.try_into().unwrap()
    }

    fn frame(&mut self) {
        self.harness.step();
        let output = self.harness.output();
        for command in &output.platform_output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                self.clipboard = text.clone();
            }
        }
        for command in output.viewport_output.values().flat_map(|viewport| &viewport.commands) {
            self.wants_paste |= *command == egui::ViewportCommand::RequestPaste;
            if let egui::ViewportCommand::Title(title) = command {
                self.title = title.clone();
            }
        }
    }

    /// Lets the window and the document answer each other until both are done.
    fn settle(&mut self) {
        for _ in 0..3 {
            self.app().document().settle();
            self.frame();
        }
        self.app().document().settle();
        self.harness.check_accessibility();
    }

    fn send(&mut self, event: Event) {
        self.harness.input_mut().events.push(event);
        self.frame();
    }

    fn tap(&mut self, modifiers: Modifiers, key: Key) {
        for pressed in [true, false] {
            self.send(Event::Key { key, physical_key: None, pressed, repeat: false, modifiers });
        }
    }

    fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.tap(modifiers, key);
        self.settle();
    }

    /// Types `text` and presses Enter.
    fn enter(&mut self, text: &str) {
        self.send(Event::Text(text.into()));
        self.press(Key::Enter);
    }

    fn enter_path(&mut self, path: &Path) {
        self.enter(path.to_str().unwrap());
    }

    /// Picks a command from the list of all.
    fn command(&mut self, name: &str) {
        self.press(Key::F1);
        self.enter(name);
    }

    /// Clicks the control of this name.
    #[track_caller]
    fn click(&mut self, name: &str) {
        let is_control = |node: &egui_kittest::Node<'_>| node.accesskit_node().role() != egui::Role::Label;
        let named =
            |node: &egui_kittest::Node<'_>| node.accesskit_node().label().is_some_and(|label| label.trim() == name);
        let mut found: Vec<_> = self.harness.query_all_by_label_contains(name).filter(is_control).collect();
        found.sort_by_key(named);
        let middle = found.last().unwrap_or_else(|| panic!("no control is called {name:?}")).rect().center();
        self.drag(&[middle]);
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Waits for something that another thread brings.
    #[track_caller]
    fn await_text(&mut self, text: &str) {
        eventually(text, || {
            self.frame();
            self.shows(text)
        });
        self.settle();
    }

    fn at(&self, x: i64, y: i64) -> Pos2 {
        self.app().position_of(&Point::new(x, y).into())
    }

    /// Presses the button at the first place, moves through the others and lets go.
    fn drag(&mut self, places: &[Pos2]) {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.send(Event::PointerMoved(places[0]));
        self.send(button(places[0], true));
        places[1..].iter().for_each(|&place| self.send(Event::PointerMoved(place)));
        self.send(button(places[places.len() - 1], false));
        self.settle();
    }

    fn drag_cells(&mut self, path: &[(i64, i64)]) {
        self.drag(&path.iter().map(|&(x, y)| self.at(x, y)).collect::<Vec<_>>());
    }

    fn select(&mut self, from: (i64, i64), to: (i64, i64)) {
        self.press(Key::K);
        self.press(Key::F4);
        self.drag_cells(&[from, to]);
    }

    fn paste(&mut self, text: &str) {
        self.send(Event::Paste(text.into()));
        self.settle();
    }

    /// Waits until the live future is that of where things are now, and returns its words.
    fn outcome(&mut self) -> String {
        eventually("the future", || {
            self.settle();
            self.app().is_future_current()
        });
        self.status().forecast.as_ref().unwrap().outcome.clone()
    }

    /// Puts the keyboard's cursor on a cell.
    fn go_to_cell(&mut self, x: i64, y: i64) {
        self.press(Key::G);
        self.enter(&format!("{x}, {y}"));
    }

    fn go_to_generation(&mut self, generation: &str) {
        self.press_with(CTRL, Key::G);
        self.enter(generation);
    }

    fn open_file(&mut self, file: &Path) {
        self.press_with(CTRL, Key::O);
        self.enter_path(file);
    }
}
