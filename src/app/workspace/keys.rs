//! The keyboard. Keys act on the board until a control has the focus: F10 or Shift+Tab gives it, and Escape takes it.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, FocusDirection, Key, Modifiers};
use glidefield_document::{Clip, Command, Footing, PatternSource, Selected};
use glidefield_model::{Bounds, Point};

use super::App;
use crate::action::Action;
use crate::chord::Chord;
use crate::settings::Settings;

/// The longest time for which key presses are held back while pasted text is being parsed.
const PASTE_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Keyboard {
    /// Whether a control had the keyboard's focus at the end of the last frame.
    pub(crate) had_focus: bool,
    /// Whether the clipboard's text, which has been asked for, is to be opened rather than pasted.
    pub(crate) opening_clipboard: bool,
    /// Key events that are kept for a later frame, because they came before their target was ready: a dialog that is
    /// not laid out yet, or a paste that is still being parsed.
    typed_ahead: Vec<Event>,
    /// For how many more frames, at most, keys are held back for a text field that is about to take the focus.
    field_frames: u8,
    /// When the parsing of a paste began, while key presses are held back for it.
    pasted: Option<Instant>,
    copied: Option<CopiedClip>,
}

/// The cells that were last copied in this window, with a hash of their clipboard text. Pasting that same text uses
/// these cells without parsing, as another tab might not find their rule's file.
struct CopiedClip {
    text_hash: u64,
    clip: Arc<Clip>,
}

/// Hashes clipboard text, ignoring carriage returns and the white space at its ends.
fn hash(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text.replace('\r', "").trim())
}

impl Keyboard {
    /// Stops holding key presses back for a paste, because the paste is ready or never will be.
    pub(super) fn release(&mut self) {
        self.pasted = None;
    }

    /// Holds key presses back until a paste has been parsed, so that keys typed right after it act on the paste.
    pub(crate) fn await_paste(&mut self) {
        self.pasted = Some(Instant::now());
    }

    /// Holds key presses back until a text field has the focus. That takes a frame, or two just after a dialog.
    pub(super) fn await_field(&mut self) {
        self.field_frames = 2;
    }

    pub(crate) fn remember_copy(&mut self, text: &str, clip: Option<Arc<Clip>>) {
        self.copied = clip.map(|clip| CopiedClip { text_hash: hash(text), clip });
    }

    fn awaits_paste(&self) -> bool {
        self.pasted.is_some_and(|pasted| pasted.elapsed() < PASTE_WAIT)
    }
}

/// The x and y of one step in the direction of an arrow key, with y downwards. `None` for any other key.
fn direction(key: Key) -> Option<[i64; 2]> {
    match key {
        Key::ArrowLeft => Some([-1, 0]),
        Key::ArrowRight => Some([1, 0]),
        Key::ArrowUp => Some([0, -1]),
        Key::ArrowDown => Some([0, 1]),
        _ => None,
    }
}

impl App {
    /// Acts on this frame's key presses and clipboard events, and leaves the unused ones in egui's input for the
    /// widgets. Keys that follow the opening of a dialog or the start of a paste are kept for a later frame. Does
    /// nothing while a dialog or a menu is open.
    pub(super) fn read_keys(&mut self) {
        let held = std::mem::take(&mut self.keyboard.typed_ahead);
        self.context.input_mut(|input| drop(input.events.splice(..0, held)));
        let is_covered = self.dialog.is_some() || egui::Popup::is_any_open(&self.context);
        let typing = self.context.text_edit_focused();
        self.keyboard.field_frames = if typing { 0 } else { self.keyboard.field_frames.saturating_sub(1) };
        if is_covered || typing {
            self.hold_keys_after_escape();
        }
        if is_covered {
            return;
        }
        let mut events = self.context.input_mut(|input| std::mem::take(&mut input.events));
        // Whether the previous input event was handled as a shortcut. If so, the text event that follows is dropped, so
        // that a key that opens a dialog is not also typed into the dialog.
        let mut used = false;
        events.retain(|event| {
            let early = self.dialog.is_some() || self.keyboard.awaits_paste() || self.keyboard.field_frames > 0;
            used = match event {
                Event::Text(_) if used => return false,
                Event::Key { key: Key::Escape, pressed: true, .. } if self.keyboard.awaits_paste() => {
                    self.keyboard.typed_ahead.clear();
                    self.keyboard.pasted = None;
                    self.perform(Action::Stop);
                    true
                }
                Event::Text(_) | Event::Key { pressed: true, .. } if early => {
                    self.keyboard.typed_ahead.push(event.clone());
                    self.context.request_repaint_after(Duration::from_millis(20));
                    used = false;
                    return false;
                }
                _ if self.dialog.is_some() => false,
                Event::Key { key: Key::Enter, repeat: true, .. } if !self.keyboard.had_focus => true,
                Event::Key { key, pressed: true, modifiers, .. } => self.key(*key, *modifiers, typing),
                Event::Copy | Event::Cut | Event::Paste(_) if !typing => self.clipboard_key(event),
                _ => false,
            };
            !used
        });
        self.context.input_mut(|input| input.events = events);
    }

    /// Keeps the keys that follow an Escape for the next frame. They are meant for the board, and not for the dialog,
    /// menu or field that Escape is about to leave.
    fn hold_keys_after_escape(&mut self) {
        let is_escape = |event: &Event| matches!(event, Event::Key { key: Key::Escape, pressed: true, .. });
        let is_typed = |event: &mut Event| matches!(event, Event::Text(_) | Event::Key { pressed: true, .. });
        self.context.input_mut(|input| {
            if let Some(escape) = input.events.iter().position(is_escape) {
                self.keyboard.typed_ahead.extend(input.events.extract_if(escape + 1.., is_typed));
            }
        });
        if !self.keyboard.typed_ahead.is_empty() {
            self.context.request_repaint();
        }
    }

    /// Acts on a Copy, Cut or Paste event for the board, or refuses it while a script runs. Always returns true, which
    /// means that the event is used up. Pasted text opens as a new board if Open Clipboard asked for it. Text that this
    /// window copied is pasted from the remembered cells (`clip`) without parsing, which closes the rule explorer
    /// (`self.wall`). Other text goes to the document to be parsed.
    fn clipboard_key(&mut self, event: &Event) -> bool {
        if self.script.is_some() {
            self.toasts.refusal(super::SCRIPT_IS_RUNNING);
            return true;
        }
        match event {
            Event::Paste(text) if std::mem::take(&mut self.keyboard.opening_clipboard) => {
                self.open(PatternSource::pasted(text))
            }
            Event::Paste(text)
                if let Some(copied) = self.keyboard.copied.as_ref().filter(|copied| copied.text_hash == hash(text)) =>
            {
                self.wall = None;
                self.tab.canvas.float(Arc::clone(&copied.clip));
            }
            Event::Paste(text) => {
                self.keyboard.await_paste();
                self.tab.send(Command::ReadClip(PatternSource::pasted(text)));
            }
            Event::Cut => self.perform(Action::Cut),
            _ => self.perform(Action::Copy),
        }
        true
    }

    /// Acts on one key press, and returns whether it was used. `typing` says that a text field has the focus, so that
    /// the keys that edit text are left to that field. While any control has the focus, the arrows, Enter, Space,
    /// Escape and Tab are left to that control.
    pub(super) fn key(&mut self, key: Key, modifiers: Modifiers, typing: bool) -> bool {
        let navigates = direction(key).is_some()
            || matches!(key, Key::Enter | Key::Space | Key::Escape)
            || key == Key::Tab && !modifiers.command;
        let edits_text = !modifiers.command
            || matches!(key, Key::A | Key::K | Key::Y | Key::Z | Key::Backspace | Key::Delete | Key::Home | Key::End);
        if typing && edits_text || self.keyboard.had_focus && navigates {
            return false;
        }
        if let Some(direction) = direction(key) {
            self.arrow(direction, modifiers);
        } else if matches!(key, Key::PageUp | Key::PageDown) && !modifiers.command {
            self.page_forecast(key, modifiers);
        } else if key == Key::Space && self.tab.canvas.is_pasting() {
            self.perform(if modifiers.shift { Action::RewindPaste } else { Action::AdvancePaste });
        } else if key == Key::F10 || key == Key::Tab && modifiers.shift && !modifiers.command {
            self.context.memory_mut(|memory| memory.move_focus(FocusDirection::Next));
        } else if key == Key::Enter && self.tab.canvas.is_pasting() {
            if let Some(paste) = self.tab.canvas.place_paste(modifiers.shift) {
                self.tab.send(paste);
            }
        } else if let Some(action) = self.settings.keys.action(Chord::new(modifiers, key)) {
            self.context.memory_mut(|memory| memory.move_focus(FocusDirection::None));
            self.perform(action);
        } else {
            return false;
        }
        true
    }

    /// Handles Page Up and Page Down, which raise and lower the generations that the forecast of a paste looks ahead.
    /// With Shift the change is 1. Otherwise it is 10 up to 1,000, then 100 up to 10,000, and so on.
    fn page_forecast(&mut self, key: Key, modifiers: Modifiers) {
        let ahead = self.settings.ahead;
        let change = if modifiers.shift {
            1
        } else {
            let magnitude = (ahead - u32::from(key == Key::PageDown)).max(100).ilog10();
            10u32.pow(magnitude - 1)
        };
        let ahead = if key == Key::PageUp { ahead + change } else { ahead.saturating_sub(change) };
        self.settings.ahead = ahead.clamp(*Settings::AHEAD.start(), *Settings::AHEAD.end());
    }

    /// Handles an arrow key, which moves the paste or the selection, or else scrolls the view. With Alt it moves the
    /// keyboard's cursor (the centre cell) instead, and with Shift it extends a selection. With Ctrl it goes ten cells
    /// at a time. While a find is on show, it goes to another. While a script runs, it only scrolls.
    fn arrow(&mut self, direction: [i64; 2], modifiers: Modifiers) {
        let [x, y] = direction.map(|along| along * if modifiers.command { 10 } else { 1 });
        let by = Point::new(x, y);
        let canvas = &mut self.tab.canvas;
        let anchor = canvas.anchor.take();
        self.toasts.clear_refusals();
        if self.script.is_some() {
            canvas.scroll(by);
        } else if canvas.is_showing_find() && !modifiers.alt {
            canvas.walk_finds(x + y);
        } else if canvas.is_pasting() && !modifiers.alt {
            canvas.nudge_paste(Footing::stride(by, self.tab.status.setting.rule.tiling()));
        } else if modifiers.shift && !canvas.is_pasting() {
            let anchor = anchor.unwrap_or_else(|| canvas.camera.centre().clone());
            canvas.move_cursor(by);
            let area = Bounds::spanning(canvas.anchor.insert(anchor), canvas.camera.centre());
            self.tab.send(Command::Select(Some(area)));
        } else if let Some(area) = self.tab.status.selection.as_ref().filter(|_| !modifiers.alt) {
            let half = Bounds { width: &area.width / 2u8 + 1u8, height: &area.height / 2u8 + 1u8, ..area.clone() };
            canvas.keep_in_view(&half.last(), by);
            self.tab.send(Command::Selection(Selected::Nudge(by)));
        } else if modifiers.alt || modifiers.command {
            canvas.move_cursor(by);
        } else {
            canvas.scroll(by);
        }
    }
}
