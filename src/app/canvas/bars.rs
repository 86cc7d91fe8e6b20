//! The controls that float over the board: the tools, the zoom, and a bar for whatever is in hand.

use egui::{Align2, Area, Button, Id, Slider, Ui, Vec2, vec2};

use super::Tool;
use crate::app::icons::Icon;
use crate::app::settings::Settings;
use crate::app::{Action, App, look, numbers};
use crate::document::{Command, PasteMode};
use crate::model::{Bounds, Rule};

const TURNS: [(Icon, Action); 4] = [
    (Icon::ANTICLOCKWISE, Action::RotateAnticlockwise),
    (Icon::CLOCKWISE, Action::RotateClockwise),
    (Icon::FLIP_ACROSS, Action::FlipAcross),
    (Icon::FLIP_DOWN, Action::FlipDown),
];

impl App {
    fn bar(
        &mut self,
        ui: &Ui,
        name: &str,
        (anchor, offset): (Align2, Vec2),
        contents: impl FnOnce(&mut Self, &mut Ui),
    ) {
        Area::new(Id::unique(name)).constrain_to(self.canvas.rect).anchor(anchor, offset).show(ui.ctx(), |ui| {
            ui.spacing_mut().item_spacing = vec2(3.0, 2.0);
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            look::floating(ui).inner_margin(4).show(ui, |ui| contents(self, ui));
        });
    }

    fn top_bar(&mut self, ui: &Ui, name: &str, contents: impl FnOnce(&mut Self, &mut Ui)) {
        self.bar(ui, name, (Align2::CENTER_TOP, vec2(22.0, 10.0)), |app, ui| {
            ui.spacing_mut().interact_size.y = 28.0;
            ui.horizontal(|ui| contents(app, ui));
        });
    }

    pub(super) fn bars(&mut self, ui: &Ui) {
        self.bar(ui, "tools", (Align2::LEFT_TOP, vec2(10.0, 10.0)), |app, ui| {
            Tool::ALL.into_iter().for_each(|(_, icon, action)| app.icon_button(ui, icon, action));
        });
        if self.canvas.rect.height() > 350.0 {
            self.bar(ui, "zoom", (Align2::LEFT_BOTTOM, vec2(10.0, -10.0)), |app, ui| {
                let buttons = [(Icon::PLUS, Action::ZoomIn), (Icon::MINUS, Action::ZoomOut), (Icon::FIT, Action::Fit)];
                buttons.into_iter().for_each(|(icon, action)| app.icon_button(ui, icon, action));
            });
        }
        if let Some(paste) = &self.canvas.floating {
            let rule = paste.clip.rule.filter(|&rule| rule != self.status.setting.rule);
            self.top_bar(ui, "paste", Self::paste_bar);
            rule.into_iter().for_each(|rule| self.rule_offer(ui, rule));
        } else if self.canvas.tool.has_brush() {
            self.top_bar(ui, "brush", |app, ui| {
                let label = caption(ui, "Brush");
                ui.add(Slider::new(&mut app.settings.brush, Settings::BRUSHES).logarithmic(true)).labelled_by(label);
            });
        } else if let Some(area) = self.canvas.selection(self.status.selection.as_ref()) {
            self.top_bar(ui, "selection", |app, ui| app.selection_bar(ui, &area));
        }
    }

    fn selection_bar(&mut self, ui: &mut Ui, area: &Bounds) {
        caption(ui, &format!("{} × {}", numbers::brief(&area.width, 6), numbers::brief(&area.height, 6)));
        ui.spacing_mut().button_padding.x = 7.0;
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        let roomy = self.canvas.rect.width() > 720.0;
        let buttons = [
            ("Copy", Action::Copy),
            ("Cut", Action::Cut),
            ("Delete", Action::ClearSelection),
            ("Fill", Action::RandomFill),
            ("Advance", Action::AdvanceSelection),
            ("Identify", Action::Identify),
        ];
        buttons
            .into_iter()
            .take(if roomy { 6 } else { 4 })
            .for_each(|(text, action)| self.text_button(ui, text, action));
        TURNS.into_iter().for_each(|(icon, action)| self.icon_button(ui, icon, action));
        self.icon_button(ui, Icon::CLOSE, Action::Deselect);
    }

    fn paste_bar(&mut self, ui: &mut Ui) {
        caption(ui, "Click to place");
        let tips =
            ["Add the cells", "Replace the whole rectangle", "Toggle the cells", "Keep only cells that are in both"];
        for (mode, tip) in PasteMode::ALL.into_iter().zip(tips) {
            if ui
                .add(Button::selectable(self.canvas.paste_mode == mode, format!("{mode:?}")))
                .on_hover_text(tip)
                .clicked()
            {
                self.canvas.paste_mode = mode;
            }
        }
        TURNS.into_iter().for_each(|(icon, action)| self.icon_button(ui, icon, action));
        if Icon::CLOSE.button(ui, "Cancel the paste", false).on_hover_text("Cancel (Escape)").clicked() {
            self.canvas.drop_paste();
        }
    }

    fn rule_offer(&mut self, ui: &Ui, rule: Rule) {
        self.bar(ui, "offer", (Align2::CENTER_TOP, vec2(22.0, 54.0)), |app, ui| {
            ui.horizontal(|ui| {
                caption(ui, &format!("This pattern was made for {}.", crate::app::panels::rule_name(&rule)));
                if ui.add(look::primary(ui, "Use its rule")).clicked() {
                    app.document.send(Command::SetRule(rule));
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
