//! The row above the board: the tools, and then the controls for whatever is in hand.
//!
//! It is always there and always as high, so the board never moves under the pointer.

use egui::{ComboBox, DragValue, ScrollArea, Slider, Ui, vec2};
use glidefield_document::PasteMode;
use glidefield_format::Puzzle;
use glidefield_model::Bounds;

use super::bars::caption;
use super::{Canvas, Paste};
use crate::action::Action;
use crate::icons::Icon;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::tool::Tool;
use crate::{look, numbers};

/// The height of the row, in points.
const HEIGHT: f32 = 28.0;
/// From this width, in points, the row has room for a slider, and for a button for each paste mode.
const ROOMY: f32 = 900.0;
/// Below this width, in points, the Label and Arrow tools make way for a selection's controls, as they do for a paste's.
const CROWDED: f32 = 740.0;
/// About how wide a button with a word on it is, in points.
const WORD_BUTTON: f32 = 60.0;

struct WordButton {
    text: &'static str,
    action: Action,
}

/// The buttons that act on the selection, the most used first.
const SELECTION_BUTTONS: &[WordButton] = &[
    WordButton { text: "Identify", action: Action::Identify },
    WordButton { text: "Copy", action: Action::Copy },
    WordButton { text: "Cut", action: Action::Cut },
    WordButton { text: "Delete", action: Action::ClearSelection },
    WordButton { text: "Mark", action: Action::Mark },
    WordButton { text: "Random", action: Action::RandomFill },
    WordButton { text: "Advance", action: Action::AdvanceSelection },
    WordButton { text: "Shift…", action: Action::Shift },
    WordButton { text: "Invert", action: Action::Invert },
    WordButton { text: "Tile…", action: Action::Tile },
];

/// Shows the buttons that rotate and flip a paste or a selection.
fn turns(scope: &mut Scope<'_>, ui: &mut Ui) {
    scope.icon_button(ui, Icon::ANTICLOCKWISE, Action::RotateAnticlockwise);
    scope.icon_button(ui, Icon::CLOCKWISE, Action::RotateClockwise);
    scope.icon_button(ui, Icon::FLIP_ACROSS, Action::FlipAcross);
    scope.icon_button(ui, Icon::FLIP_DOWN, Action::FlipDown);
}

fn paste_mode_tip(mode: PasteMode) -> &'static str {
    match mode {
        PasteMode::Or => "Add the cells",
        PasteMode::Copy => "Replace the whole rectangle",
        PasteMode::Xor => "Toggle the cells",
        PasteMode::And => "Keep only cells that are in both",
    }
}

impl Canvas {
    pub(crate) fn toolbar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let width = ui.available_width();
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        ui.spacing_mut().button_padding.x = 7.0;
        // In the narrowest windows, the row scrolls.
        ScrollArea::horizontal().show(ui, |ui| {
            ui.allocate_ui_with_layout(vec2(width, HEIGHT), egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.set_height(HEIGHT);
                let right = ui.cursor().left() + width;
                self.tools(scope, ui, width);
                ui.separator();
                self.controls(scope, ui, width >= ROOMY, right);
            });
        });
    }

    fn tools(&self, scope: &mut Scope<'_>, ui: &mut Ui, width: f32) {
        let is_crowded =
            self.is_pasting() || width < CROWDED && scope.status.selection.is_some() && !self.tool.annotates();
        let folds = self.tool == Tool::Fold || matches!(scope.status.about.puzzle, Some(Puzzle::Fold(_)));
        for tool in Tool::ALL {
            // The Pick tool's button is in the palette of states.
            let is_offered = tool != Tool::Pick && (tool != Tool::Fold || folds);
            if is_offered && !(tool.annotates() && is_crowded) {
                scope.icon_button(ui, tool.icon(), tool.action());
            }
        }
    }

    /// Shows the controls for a find, a paste, or the brush and the selection. The row ends at the position `right`.
    fn controls(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, is_roomy: bool, right: f32) {
        if scope.script.is_some() {
            return;
        }
        if self.is_showing_find() {
            self.find_bar(scope, ui);
            if self.in_hand(scope).is_some() {
                future_controls(scope, ui);
            }
            return;
        }
        if let Some(Paste { floating, .. }) = &self.paste {
            return self.paste_controls(scope, ui, floating.pose.phase, is_roomy);
        }
        if self.tool.annotates() {
            return self.annotation_controls(scope, ui);
        }
        let selection = self.selection(scope.status.selection.as_ref());
        if self.tool.has_brush() {
            let label = caption(ui, "Brush");
            let brush = &mut scope.settings.brush;
            if is_roomy || selection.is_none() {
                ui.add(Slider::new(brush, Settings::BRUSHES).logarithmic(true)).labelled_by(label);
            } else {
                ui.add(DragValue::new(brush).range(Settings::BRUSHES)).labelled_by(label);
            }
        }
        if let Some(area) = selection {
            let is_moving = self.in_hand(scope).is_some();
            selection_controls(scope, ui, &area, is_moving, right);
        } else if !self.tool.has_brush() {
            caption(ui, self.tool.action().tip());
        }
    }

    /// Shows the controls of a paste that is not yet placed. `phase` is the generations by which it has been advanced.
    fn paste_controls(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, phase: i32, is_roomy: bool) {
        let chosen = format!("{:?}", self.paste_mode);
        let mut modes = |ui: &mut Ui| {
            for mode in PasteMode::ALL {
                let button = egui::Button::new(format!("{mode:?}")).selected(self.paste_mode == mode);
                if ui.add(button).on_hover_text(paste_mode_tip(mode)).clicked() {
                    self.paste_mode = mode;
                }
            }
        };
        if is_roomy {
            caption(ui, "Click to place");
            modes(ui);
        } else {
            let list = ComboBox::from_id_salt("paste mode").width(62.0).selected_text(chosen);
            ui.name_inputs("Paste mode", |ui| list.show_ui(ui, modes));
        }
        turns(scope, ui);
        scope.icon_button(ui, Icon::BACK, Action::RewindPaste);
        ui.add_sized([62.0, HEIGHT], egui::Label::new(format!("Phase {phase}")));
        scope.icon_button(ui, Icon::STEP, Action::AdvancePaste);
        future_controls(scope, ui);
        if Icon::CLOSE.button(ui, "Cancel the paste", false).on_hover_text("Cancel (Escape)").clicked() {
            self.drop_paste();
        }
    }
}

/// Shows the switch for the live future, and how many generations ahead it looks.
fn future_controls(scope: &mut Scope<'_>, ui: &mut Ui) {
    ui.separator();
    scope.checkbox(ui, "Future", Action::Future);
    ui.add_space(4.0);
    let ahead = look::number(&mut scope.settings.ahead).range(Settings::AHEAD).prefix("+");
    let ahead = ui.name_inputs("Generations ahead", |ui| ui.add_enabled(scope.settings.future, ahead));
    ahead.on_hover_text("The generations that the ghost is ahead (Page Up and Page Down)");
}

/// Shows the size of the selection `area`, and as many of the buttons that act on it as fit left of `right`. The rest
/// go in a menu. While the selection `is_moving`, the live future's controls come first.
fn selection_controls(scope: &mut Scope<'_>, ui: &mut Ui, area: &Bounds, is_moving: bool, right: f32) {
    caption(ui, &format!("{} × {}", numbers::brief(&area.width, 6), numbers::brief(&area.height, 6)));
    turns(scope, ui);
    scope.icon_button(ui, Icon::CLOSE, Action::Deselect);
    if is_moving {
        future_controls(scope, ui);
    }
    let mut buttons = SELECTION_BUTTONS.iter().collect::<Vec<_>>();
    buttons.retain(|button| button.action != Action::Mark || scope.status.setting.rule.has_marks());
    let mut shown = 0;
    while shown < buttons.len() && ui.cursor().left() + 2.0 * WORD_BUTTON <= right {
        scope.text_button(ui, buttons[shown].text, buttons[shown].action);
        shown += 1;
    }
    if shown < buttons.len() {
        ui.menu_button("More", |ui| {
            for button in &buttons[shown..] {
                scope.text_button(ui, button.text, button.action);
            }
        });
    }
}
