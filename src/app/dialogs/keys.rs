//! The dialog in which keys are changed. Each change takes effect, and is kept, at once.

use egui::{Align, Button, Event, Key, Layout, Ui};

use super::{buttons, main_field, title};
use crate::action::Action;
use crate::chord::Chord;
use crate::icons::Icon;
use crate::keymap::{Keymap, Preset};
use crate::library::mentions;
use crate::look;

/// The height of a command's row, in points.
const ROW: f32 = 28.0;

#[derive(Default)]
pub(crate) struct KeysForm {
    query: String,
    /// The action that the next key press will be given to.
    listening: Option<Action>,
    /// What the last change did.
    news: Option<String>,
}

impl KeysForm {
    /// Takes all of this frame's typing, and gives the first key press to `action`. Escape gives up.
    fn listen(&mut self, ui: &Ui, keymap: &mut Keymap, action: Action) {
        const FIXED: &str = "That key has a meaning that cannot be changed.";
        let mut events = ui.input_mut(|input| std::mem::take(&mut input.events));
        ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        events.retain(|event| {
            match *event {
                Event::Key { key, pressed: true, modifiers, .. } if self.listening.is_some() && !is_modifier(key) => {
                    self.listening = None;
                    let chord = Chord::new(modifiers, key);
                    self.news = if key == Key::Escape {
                        None
                    } else if chord.is_fixed() {
                        Some(FIXED.into())
                    } else {
                        keymap.assign(action, chord).map(|former| format!("{chord} was taken from {}.", name(former)))
                    };
                }
                Event::Copy | Event::Cut | Event::Paste(_) => {
                    self.listening = None;
                    self.news = Some(FIXED.into());
                }
                Event::Key { .. } | Event::Text(_) => {}
                _ => return true,
            }
            false
        });
        ui.input_mut(|input| input.events = events);
    }

    /// Shows the row of `action`: its name, a button for each of its keys, and one that adds a key.
    fn row(&mut self, ui: &mut Ui, keymap: &mut Keymap, action: Action) {
        ui.horizontal(|ui| {
            ui.set_height(ROW);
            ui.label(name(action)).on_hover_text(action.tip());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add_space(10.0);
                let tip = format!("Add a key for {}", name(action));
                if Icon::PLUS.button(ui, &tip, self.listening == Some(action)).on_hover_text(&tip).clicked() {
                    self.listening = Some(action);
                }
                for chord in keymap.keys(action).into_iter().rev() {
                    let button = ui.add_enabled(!chord.is_fixed(), Button::new(chord.to_string()));
                    let tip = format!("Take {chord} from {}", name(action));
                    if button.accessible_name(&tip).on_hover_text(tip).clicked() {
                        keymap.remove(action, chord);
                    }
                }
            });
        });
    }

    /// Shows the dialog for one frame. Returns true when it should close.
    pub(super) fn show(&mut self, ui: &mut Ui, keymap: &mut Keymap) -> bool {
        if let Some(action) = self.listening {
            self.listen(ui, keymap, action);
        }
        title(ui, "Keys");
        let presets = [(Preset::Glidefield, "glidefield's keys"), (Preset::Golly, "Golly's keys")];
        keymap.preset = look::segments(ui, Some(keymap.preset), &presets).unwrap_or(keymap.preset);
        main_field(ui, &mut self.query, "Search by command or key");
        let mut found = Action::ALL.to_vec();
        found.retain(|&action| {
            let keys: Vec<String> = keymap.keys(action).iter().map(Chord::to_string).collect();
            mentions(&format!("{} {}", action.label(), keys.join(" ")), &self.query)
        });
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            look::list(look::list_height(ui, 10.0 * ROW)).show_rows(ui, ROW, found.len(), |ui, rows| {
                for &action in &found[rows] {
                    self.row(ui, keymap, action);
                }
            });
        });
        match (self.listening, &self.news) {
            (Some(action), _) => ui.colored_label(look::accent(ui), format!("Press the key for {}.", name(action))),
            (None, Some(news)) => ui.colored_label(look::accent(ui), news),
            (None, None) => ui.weak("Click + to add a key, or a key to remove it."),
        };
        let labels: &[&str] = if keymap.is_changed() { &["Close", "Forget My Changes"] } else { &["Close"] };
        let pressed = buttons(ui, labels, false);
        if pressed == Some(1) {
            keymap.forget_changes();
            self.news = None;
        }
        pressed == Some(0)
    }
}

fn name(action: Action) -> &'static str {
    action.label().trim_end_matches('…')
}

/// Whether `key` is only ever held with another, as the left Shift key is.
fn is_modifier(key: Key) -> bool {
    ["Shift", "Control", "Alt", "Super"].iter().any(|modifier| key.name().starts_with(modifier))
}
