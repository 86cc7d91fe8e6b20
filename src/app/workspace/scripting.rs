//! The window's side of a running script: its layers as tabs, its questions, and its keys and clicks.

use std::path::Path;

use egui::{Event, Key, Modifiers, PointerButton, ViewportCommand};
use glidefield_document::{Call, Command, StepSize};
use glidefield_script::{Adjustment, QuestionKind, ScriptError, View};

use super::App;
use crate::action::Action;
use crate::canvas::Canvas;
use crate::dialogs::Dialog;
use crate::file_purpose::FilePurpose;
use crate::script::{ChangedBoard, LayerTab, LayerUpdate, Note, Script, StatusMessage, TabSnapshot, UpdateGuard};
use crate::tab::Tab;
use crate::tool::Tool;

/// The most keys and clicks that are queued for a script to read. Further ones are dropped.
const MOST_EVENTS: usize = 1000;
/// The most characters of the title that a script gives itself.
const LONGEST_TITLE: usize = 60;
/// Golly's names for the keys that do not type a visible character.
#[rustfmt::skip]
const NAMED_KEYS: [(Key, &str); 14] = [
    (Key::Space, "space"), (Key::Home, "home"), (Key::End, "end"), (Key::PageUp, "pageup"), (Key::PageDown, "pagedown"),
    (Key::Insert, "insert"), (Key::Delete, "delete"), (Key::Backspace, "delete"), (Key::Tab, "tab"), (Key::Enter, "return"),
    (Key::ArrowLeft, "left"), (Key::ArrowRight, "right"), (Key::ArrowUp, "up"), (Key::ArrowDown, "down"),
];

/// The name of `key` in the event strings of Golly's scripts, such as `space`, `left` or `a`.
fn key_name(key: Key) -> String {
    match NAMED_KEYS.iter().find(|(own, _)| *own == key) {
        Some((_, name)) => (*name).into(),
        None if key == Key::Minus => "-".into(),
        None => key.symbol_or_name().to_lowercase(),
    }
}

/// The held modifier keys as Golly's event strings write them: their names run together, as in `ctrlshift`, or `none`.
fn modifier_names(Modifiers { alt, ctrl, shift, mac_cmd, .. }: Modifiers) -> String {
    let held = [(alt, "alt"), (mac_cmd, "cmd"), (ctrl, "ctrl"), (shift, "shift")]
        .map(|(is_held, name)| if is_held { name } else { "" });
    if held == [""; 4] { "none".into() } else { held.concat() }
}

/// Writes a key event, or a mouse button event on the board, as the text that Golly's `getevent` returns, such as `key
/// a none`. Returns `None` for any other event.
fn golly_event(event: &Event, canvas: &Canvas, context: &egui::Context) -> Option<String> {
    match *event {
        Event::Key { key, pressed: true, modifiers, .. } => {
            // The key's name for a script. Shift is not reported together with a symbol, since Shift is part of typing
            // that symbol.
            let name = key_name(key);
            let is_sign = name.len() == 1 && !name.starts_with(|letter: char| letter.is_ascii_alphanumeric());
            let held = modifier_names(Modifiers { shift: modifiers.shift && !is_sign, ..modifiers });
            Some(format!("key {name} {held}"))
        }
        Event::Key { key, .. } => Some(format!("kup {}", key_name(key))),
        Event::PointerButton { pos, button, pressed, modifiers } if canvas.is_exposed(context, pos) => {
            let cell = canvas.cell_at(pos);
            let button = match button {
                PointerButton::Primary => "left",
                PointerButton::Middle => "middle",
                _ => "right",
            };
            if pressed {
                Some(format!("click {} {} {button} {}", cell.x, cell.y, modifier_names(modifiers)))
            } else {
                Some(format!("mup {button}"))
            }
        }
        _ => None,
    }
}

/// A tab's view, in the whole numbers that a script sees.
fn view(tab: &Tab) -> View {
    let camera = &tab.canvas.camera;
    let viewport = tab.canvas.viewport().map(|side| (side as i64).max(1));
    View { centre: camera.centre().clone(), zoom: camera.zoom().round() as i64, viewport }
}

impl App {
    /// Stops every tab's board, and starts the script in `file` with a layer (a copy of the board) for each tab.
    /// A failure to start is shown to the user. The rule explorer (`self.wall`), the floating messages and any unplaced
    /// paste are closed.
    pub(super) fn run_script(&mut self, file: &Path) {
        self.wall = None;
        self.toasts.clear();
        for tab in self.each_tab() {
            tab.send(Command::Stop);
        }
        let original = |tab: &Tab| {
            let status = tab.document.status();
            TabSnapshot {
                id: tab.id,
                name: status.name(),
                path: status.file.clone(),
                selection: status.selection.clone(),
                rule: status.setting.rule.clone(),
                view: view(tab),
                step: status.step.generations().clone(),
            }
        };
        let tabs: Vec<TabSnapshot> = self.all_tabs().into_iter().map(original).collect();
        let current = tabs.partition_point(|tab| tab.id < self.tab.id);
        self.last_script = Some(file.to_owned());
        match Script::start(file, tabs, current, &self.setup, &self.settings, &self.context) {
            Ok(script) => self.script = Some(script),
            Err(ScriptError::Failed(why)) => self.toasts.error(why),
            Err(ScriptError::Interrupted | ScriptError::Cancelled) => {}
        }
        self.tab.canvas.drop_paste();
    }

    /// Stops any running script and closes its dialog, without waiting for its thread to finish.
    pub(super) fn stop_script(&mut self) {
        if let Some(script) = &mut self.script {
            script.stop();
            self.dismiss_dialog();
        }
    }

    /// Stops any running script, and blocks until the boards that it changed have been handed to the tabs.
    pub(super) fn end_script(&mut self) {
        self.stop_script();
        while let Some(note) = self.script.as_ref().and_then(|script| script.notes.recv().ok()) {
            self.handle_note(note);
        }
    }

    /// Acts on the messages that a running script has sent since the last frame, and tells it which cell is under the
    /// pointer.
    pub(super) fn serve_script(&mut self) {
        let notes: Vec<Note> = self.script.iter().flat_map(|script| script.notes.try_iter()).collect();
        for note in notes {
            self.handle_note(note);
        }
        if let Some(script) = &self.script {
            script.shared().pointer = self.tab.canvas.hovered.clone();
        }
    }

    /// Acts on one message from the running script's thread. A script that has been stopped gets no dialog and no
    /// clipboard text.
    fn handle_note(&mut self, note: Note) {
        let Some(script) = &mut self.script else { return };
        match note {
            Note::Ask(_) | Note::ReadClipboard(_) if script.is_stopped() => {}
            Note::Fetch(id, reply) => {
                let (fetch, _) = Call::new(move |board| {
                    drop(reply.send(board.pattern().map_err(|error| error.to_string())));
                    Ok(())
                });
                for tab in self.all_tabs().into_iter().filter(|tab| tab.id == id) {
                    tab.document.send(Command::Call(fetch.clone()));
                }
            }
            // A layer is the script's copy of a tab's board.
            Note::Show(layers, current, update_guard) => self.show_layers(layers, current, &update_guard),
            Note::Ask(question) => {
                self.dismiss_dialog();
                match question.kind {
                    // `true`: the dialog has just opened, so its answer field takes the focus.
                    QuestionKind::Note | QuestionKind::Text | QuestionKind::Choice => {
                        self.dialog = Some(Dialog::Script(Box::new(question), true))
                    }
                    QuestionKind::Open | QuestionKind::Save | QuestionKind::Folder => {
                        self.choose(FilePurpose::Answer(question.into()))
                    }
                }
            }
            Note::Event(event, reply) => {
                self.perform_script_event(&event);
                drop(reply.send(view(&self.tab)));
            }
            Note::ReadClipboard(reply) => {
                script.clipboard = Some(reply);
                self.context.send_viewport_cmd(ViewportCommand::RequestPaste);
            }
            Note::Copy(text) => self.context.copy_text(text),
            Note::Adjust(Adjustment::Cursor(name)) => self.tab.canvas.take_up(match name {
                "Draw" => Tool::Draw,
                "Pick" => Tool::Pick,
                "Select" => Tool::Select,
                _ => Tool::Pan,
            }),
            Note::Adjust(Adjustment::Option(name, value)) => match name {
                "showgrid" => self.settings.grid = value != 0,
                "showicons" => self.settings.icons = value != 0,
                _ => {}
            },
            Note::Adjust(Adjustment::Title(title)) => script.name = title.chars().take(LONGEST_TITLE).collect(),
            Note::Adjust(Adjustment::Viewport(size)) => self.resize_viewport(size),
            Note::Notice(text) => self.toasts.notice(text),
            Note::Ended(failure) => self.close_script(failure),
        }
    }

    /// Asks the desktop for a window in which the board is `size` pixels wide and high, as far as the screen allows.
    fn resize_viewport(&self, size: [i64; 2]) {
        let now = view(&self.tab).viewport;
        let growth = egui::vec2((size[0] - now[0]) as f32, (size[1] - now[1]) as f32) / self.context.pixels_per_point();
        let wanted = self.context.viewport_rect().size() + growth;
        let screen = self.context.input(|input| input.viewport().monitor_size);
        if let Some(screen) = screen {
            self.context.send_viewport_cmd(ViewportCommand::InnerSize(wanted.min(screen)));
        }
    }

    /// Cleans up after a script that has ended: closes the undo step of each board that it changed, and tells the user
    /// the outcome. `failure` is the error message, if the script failed. If the script ended normally, the last
    /// message that it asked to show stays on screen.
    fn close_script(&mut self, failure: Option<String>) {
        let Some(script) = self.script.take() else { return };
        for tab in self.each_tab().filter(|tab| tab.is_scripted) {
            tab.is_scripted = false;
            tab.document.send(Command::Group(None));
        }
        let StatusMessage { text, is_error } = std::mem::take(&mut script.shared().message);
        if let Some(failure) = failure {
            self.dismiss_dialog();
            self.dialog = Some(Dialog::ScriptFailed(script.name.clone(), failure));
        } else if script.is_stopped() {
            self.toasts.notice(format!("{} was stopped. Undo takes back what it did.", script.name));
        } else if !text.trim().is_empty() {
            self.toasts.lasting(text, is_error);
        }
    }

    /// Updates the tabs to match the script's `layers` (its boards), opening and closing tabs as needed, and activates
    /// the tab of the layer at index `current`. All that a script does to one board is one step of undo. Each document
    /// holds a clone of `update_guard` until it has taken the changes in.
    fn show_layers(&mut self, layers: Vec<LayerUpdate>, current: usize, update_guard: &UpdateGuard) {
        let Some(mut tabs) = self.script.as_mut().map(|script| std::mem::take(&mut script.tabs)) else { return };
        let keys: Vec<u64> = layers.iter().map(|layer| layer.key).collect();
        for LayerUpdate { key, board, selection, view, step } in layers {
            let LayerTab { id, .. } = *tabs.entry(key).or_insert_with(|| {
                self.add_tab();
                LayerTab { id: self.tab.id, opened_by_script: true }
            });
            let Some(tab) = self.each_tab().find(|tab| tab.id == id) else { continue };
            if let Some(ChangedBoard { pattern, is_new }) = board {
                if !std::mem::replace(&mut tab.is_scripted, true) {
                    tab.document.send(Command::Group(Some("Script")));
                }
                tab.document.send(Command::Adopt { pattern: Box::new(pattern), label: "Script", is_new });
            }
            tab.document.send(Command::Select(selection));
            if let Some(View { centre, zoom, .. }) = view {
                tab.canvas.set_view(centre, zoom as f64);
            }
            if let Some(step) = step.and_then(StepSize::new) {
                tab.document.send(Command::SetStepSize(step));
            }
            // The script cannot update the display again while any clone of `update_guard` exists. Queue a call that
            // holds a clone, so that the script waits until the document has carried out the commands just sent.
            let update_guard = update_guard.clone();
            drop(tab.document.call(move |_| Ok(UpdateGuard::strong_count(&update_guard))));
        }
        // When the script has deleted one of its layers (boards), close the tab that showed the layer, but only if the
        // script opened that tab. The user's own tabs stay open.
        for (_, LayerTab { id, opened_by_script }) in tabs.extract_if(|key, _| !keys.contains(key)) {
            if opened_by_script {
                self.activate(id);
                self.close_tab();
            }
        }
        self.activate(tabs[&keys[current]].id);
        if let Some(script) = &mut self.script {
            script.tabs = tabs;
        }
    }

    /// Acts on a key that a script has passed back to the window, in Golly's form `key NAME MODIFIERS`, as if the user
    /// had pressed it. Other events are ignored. While the script runs, actions that would change a board are refused.
    fn perform_script_event(&mut self, event: &str) {
        let ["key", name, held] = event.split(' ').collect::<Vec<_>>()[..] else { return };
        let command = held.contains("ctrl") || held.contains("cmd");
        let modifiers = Modifiers {
            alt: held.contains("alt"),
            shift: held.contains("shift"),
            command,
            ctrl: command,
            mac_cmd: false,
        };
        if let Some(&key) = Key::ALL.iter().find(|&&key| key_name(key) == name) {
            // Handle the script's key press as if the user had typed it. `false` says that no text field has the focus.
            self.key(key, modifiers, false);
        }
    }

    /// Removes from this frame's input the events that belong to a running script: Escape, which stops it, clipboard
    /// text that it has asked for, and keys and clicks if it is reading them. While a dialog or a menu is open, only
    /// the clipboard text is taken.
    pub(super) fn read_script_input(&mut self) {
        let Some(script) = &mut self.script else { return };
        let is_free = self.dialog.is_none() && !egui::Popup::is_any_open(&self.context);
        let canvas = &self.tab.canvas;
        let mut stops = false;
        let mut events = self.context.input_mut(|input| std::mem::take(&mut input.events));
        events.retain(|event| {
            if let Event::Paste(text) = event
                && let Some(reply) = script.clipboard.take()
            {
                drop(reply.send(text.clone()));
                return false;
            }
            if !is_free {
                return true;
            }
            if let Event::Key { key: Key::Escape, pressed: true, .. } = event {
                stops = true;
                return false;
            }
            let Some(text) = golly_event(event, canvas, &self.context) else { return true };
            let mut shared = script.shared();
            let Some(queue) = &mut shared.events else { return true };
            if queue.len() < MOST_EVENTS {
                queue.push_back(text);
            }
            false
        });
        self.context.input_mut(|input| input.events = events);
        if stops {
            self.perform(Action::Stop);
        }
    }
}
