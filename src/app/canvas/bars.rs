//! The controls that float over the board: the tools, the zoom, and a bar for whatever is in hand.

use egui::{Align2, Area, Id, Rect, Slider, Ui, Vec2, vec2};

use super::{Canvas, Tool};
use crate::app::icons::Icon;
use crate::app::settings::Settings;
use crate::app::{Action, Scope, look, numbers};
use crate::document::{Command, PasteMode};
use crate::model::{AnyRule, Bounds};

const TURNS: [(Icon, Action); 4] = [
    (Icon::ANTICLOCKWISE, Action::RotateAnticlockwise),
    (Icon::CLOCKWISE, Action::RotateClockwise),
    (Icon::FLIP_ACROSS, Action::FlipAcross),
    (Icon::FLIP_DOWN, Action::FlipDown),
];

pub(super) fn bar(ui: &Ui, over: Rect, name: &str, (anchor, offset): (Align2, Vec2), contents: impl FnOnce(&mut Ui)) {
    Area::new(Id::unique(name)).constrain_to(over).anchor(anchor, offset).show(ui.ctx(), |ui| {
        ui.spacing_mut().item_spacing = vec2(3.0, 2.0);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        look::floating(ui).inner_margin(4).show(ui, contents);
    });
}

fn top_bar(ui: &Ui, over: Rect, name: &str, contents: impl FnOnce(&mut Ui)) {
    bar(ui, over, name, (Align2::CENTER_TOP, vec2(22.0, 10.0)), |ui| {
        ui.spacing_mut().interact_size.y = 28.0;
        ui.horizontal(contents);
    });
}

impl Canvas {
    pub(super) fn bars(&mut self, scope: &mut Scope<'_>, ui: &Ui) {
        bar(ui, self.rect, "tools", (Align2::LEFT_TOP, vec2(10.0, 10.0)), |ui| {
            Tool::ALL
                .into_iter()
                .filter(|tool| tool.0 != Tool::Pick)
                .for_each(|(_, icon, action)| scope.icon_button(ui, icon, action));
        });
        if self.rect.height() > 350.0 {
            bar(ui, self.rect, "zoom", (Align2::LEFT_BOTTOM, vec2(10.0, -10.0)), |ui| {
                let buttons = [(Icon::PLUS, Action::ZoomIn), (Icon::MINUS, Action::ZoomOut), (Icon::FIT, Action::Fit)];
                buttons.into_iter().for_each(|(icon, action)| scope.icon_button(ui, icon, action));
            });
        }
        self.state_bar(scope, ui);
        if let Some(paste) = &self.floating {
            let rule = paste.clip.rule.clone().filter(|rule| rule.family() != scope.status.setting.rule.family());
            top_bar(ui, self.rect, "paste", |ui| self.paste_bar(scope, ui));
            rule.into_iter().for_each(|rule| self.rule_offer(scope, ui, rule));
        } else if self.tool.has_brush() {
            top_bar(ui, self.rect, "brush", |ui| {
                let label = caption(ui, "Brush");
                ui.add(Slider::new(&mut scope.settings.brush, Settings::BRUSHES).logarithmic(true)).labelled_by(label);
            });
        } else if let Some(area) = self.selection(scope.status.selection.as_ref()) {
            top_bar(ui, self.rect, "selection", |ui| self.selection_bar(scope, ui, &area));
        }
    }

    fn selection_bar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, area: &Bounds) {
        caption(ui, &format!("{} × {}", numbers::brief(&area.width, 6), numbers::brief(&area.height, 6)));
        ui.spacing_mut().button_padding.x = 7.0;
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        let roomy = self.rect.width() > 720.0;
        let buttons = [
            ("Copy", Action::Copy),
            ("Cut", Action::Cut),
            ("Delete", Action::ClearSelection),
            ("Fill", Action::RandomFill),
            ("Advance", Action::AdvanceSelection),
            ("Identify", Action::Identify),
        ];
        buttons[..if roomy { 6 } else { 4 }].iter().for_each(|&(text, action)| scope.text_button(ui, text, action));
        TURNS.into_iter().for_each(|(icon, action)| scope.icon_button(ui, icon, action));
        scope.icon_button(ui, Icon::CLOSE, Action::Deselect);
    }

    fn paste_bar(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        caption(ui, "Click to place");
        let tips =
            ["Add the cells", "Replace the whole rectangle", "Toggle the cells", "Keep only cells that are in both"];
        for (mode, tip) in PasteMode::ALL.into_iter().zip(tips) {
            ui.selectable_value(&mut self.paste_mode, mode, format!("{mode:?}")).on_hover_text(tip);
        }
        TURNS.into_iter().for_each(|(icon, action)| scope.icon_button(ui, icon, action));
        if Icon::CLOSE.button(ui, "Cancel the paste", false).on_hover_text("Cancel (Escape)").clicked() {
            self.drop_paste();
        }
    }

    fn rule_offer(&mut self, scope: &mut Scope<'_>, ui: &Ui, rule: AnyRule) {
        bar(ui, self.rect, "offer", (Align2::CENTER_TOP, vec2(22.0, 54.0)), |ui| {
            ui.horizontal(|ui| {
                caption(ui, &format!("This pattern was made for {}.", crate::app::panels::rule_name(&rule)));
                if ui.add(look::primary(ui, "Use its rule")).clicked() {
                    scope.request(Command::SetRule(rule));
                }
            });
        });
    }
}

fn caption(ui: &mut Ui, text: &str) -> Id {
    ui.add_space(8.0);
    let label = ui.weak(text).id;
    ui.add_space(6.0);
    label
}
