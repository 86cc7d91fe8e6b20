//! The keyboard. Keys act on the board until a control has the focus: F10 or Shift+Tab gives it, and Escape takes it.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, FocusDirection, Key, KeyboardShortcut, Modifiers};
use glidefield_document::{Clip, Command, PatternSource, Selected};
use glidefield_model::{Bounds, Point};

use super::App;
use crate::action::Action;
use crate::settings::Settings;

/// The longest that keys wait for a paste to be read.
const PASTE_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Keyboard {
    /// Whether a control had the keyboard's focus at the end of the last frame.
    pub(crate) had_focus: bool,
    /// Whether the clipboard's text, which has been asked for, is to be opened rather than pasted.
    pub(crate) opening_clipboard: bool,
    /// Keys that came before what they are meant for: a dialog that is not laid out yet, or a paste that is being read.
    typed_ahead: Vec<Event>,
    /// When the paste was asked for.
    pasted: Option<Instant>,
    copied: Option<CopiedClip>,
}

/// What was last copied here. Pasting the same text uses these cells, as another tab might not find their rule's file.
struct CopiedClip {
    text_hash: u64,
    clip: Arc<Clip>,
}

fn hash(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text.replace('\r', "").trim())
}

impl Keyboard {
    /// Lets the keys through, because the paste has come or never will.
    pub(super) fn release(&mut self) {
        self.pasted = None;
    }

    /// Holds the keys back until a paste has been read.
    pub(crate) fn await_paste(&mut self) {
        self.pasted = Some(Instant::now());
    }

    pub(crate) fn remember_copy(&mut self, text: &str, clip: Option<Arc<Clip>>) {
        self.copied = clip.map(|clip| CopiedClip { text_hash: hash(text), clip });
    }

    fn awaits_paste(&self) -> bool {
        self.pasted.is_some_and(|pasted| pasted.elapsed() < PASTE_WAIT)
    }
}

fn matches(shortcut: &KeyboardShortcut, key: Key, modifiers: Modifiers) -> bool {
    // Many layouts need Shift or AltGr to type these at all.
    let symbol = matches!(key, Key::Plus | Key::Equals | Key::Questionmark | Key::OpenBracket | Key::CloseBracket);
    shortcut.logical_key == key && (modifiers.matches_exact(shortcut.modifiers) || symbol && !modifiers.command)
}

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
    /// Acts on this frame's keys, and leaves to the widgets those that it does not use.
    pub(super) fn read_keys(&mut self) {
        let held = std::mem::take(&mut self.keyboard.typed_ahead);
        self.context.input_mut(|input| drop(input.events.splice(..0, held)));
        if self.dialog.is_some() || egui::Popup::is_any_open(&self.context) {
            return;
        }
        let typing = self.context.text_edit_focused();
        let mut events = self.context.input_mut(|input| std::mem::take(&mut input.events));
        // A key that opens a dialog is not also typed into it.
        let mut used = false;
        events.retain(|event| {
            let early = self.dialog.is_some() || self.keyboard.awaits_paste();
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

    /// Acts on one key, and returns whether it was used. `typing` says that a text field has the focus.
    pub(super) fn key(&mut self, key: Key, modifiers: Modifiers, typing: bool) -> bool {
        let navigates = direction(key).is_some()
            || matches!(key, Key::Enter | Key::Space | Key::Escape)
            || key == Key::Tab && !modifiers.command;
        let edits_text = !modifiers.command
            || matches!(key, Key::A | Key::K | Key::Y | Key::Z | Key::Backspace | Key::Delete | Key::Home | Key::End);
        if typing && edits_text || self.keyboard.had_focus && navigates {
            return false;
        }
        let scales = [Key::Num1, Key::Num2, Key::Num4, Key::Num8, Key::Num6];
        if let Some(direction) = direction(key) {
            self.arrow(direction, modifiers);
        } else if let Some(zoom) = scales.iter().position(|&scale| scale == key && modifiers.is_none()) {
            self.tab.canvas.zoom_to(zoom as f64);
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
        } else if let Some(&action) =
            Action::ALL.iter().find(|action| action.keys().iter().any(|keys| matches(keys, key, modifiers)))
        {
            self.context.memory_mut(|memory| memory.move_focus(FocusDirection::None));
            self.perform(action);
        } else {
            return false;
        }
        true
    }

    /// Page Up and Page Down change how far ahead the forecast looks: by 1 with Shift, and otherwise by one in the
    /// second digit of that number, or by 10 if that is more.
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

    /// An arrow key nudges the paste or the selection, or else moves the view. With Alt it moves the cursor instead,
    /// and with Shift it selects. With Ctrl it goes ten cells at a time.
    fn arrow(&mut self, direction: [i64; 2], modifiers: Modifiers) {
        let [x, y] = direction.map(|along| along * if modifiers.command { 10 } else { 1 });
        let by = Point::new(x, y);
        let canvas = &mut self.tab.canvas;
        let anchor = canvas.anchor.take();
        self.toasts.clear_refusals();
        if self.script.is_some() {
            canvas.scroll(by);
        } else if canvas.is_pasting() && !modifiers.alt {
            canvas.nudge_paste(by);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_actions_share_a_key_or_a_name() {
        for (at, action) in Action::ALL.iter().enumerate() {
            for other in &Action::ALL[..at] {
                let clash = |own: &KeyboardShortcut| {
                    other.keys().iter().any(|keys| matches(keys, own.logical_key, own.modifiers))
                };
                assert!(
                    !action.keys().iter().any(clash) && action.label() != other.label(),
                    "{action:?} and {other:?}"
                );
            }
        }
    }
}
