//! The menu bar, and the buttons that stand for an action anywhere in the window.

use egui::{Align, Button, Key, Layout, Response, RichText, Ui};

use super::icons::Icon;
use super::{Action, App, look};

/// Each menu's groups of actions.
#[rustfmt::skip]
const MENUS: [(&str, &[&[Action]]); 6] = {
    use Action::*;
    [
        ("File", &[&[New, Open, OpenClipboard], &[Library, AddFolder], &[Save, SaveAs], &[ExportPicture, ExportAnimation, ExportGraph], &[Info, Quit]]),
        ("Edit", &[
            &[Undo, Redo], &[Cut, Copy, Paste], &[SelectAll, Deselect, ShrinkSelection],
            &[ClearSelection, ClearOutside, RandomFill, AdvanceSelection], &[FlipAcross, FlipDown, RotateClockwise, RotateAnticlockwise], &[Fold],
        ]),
        ("Control", &[&[PlayPause, Step, Stride, StepBack, Reset, GoToGeneration], &[Faster, Slower, Exponential], &[Random, Clear], &[EditRule]]),
        ("View", &[
            &[ZoomIn, ZoomOut, ActualSize, Fit, FitSelection, Follow], &[Middle, GoToCell, NextCluster], &[Grid, Minimap, Graph, TrueColours], &[FullScreen],
        ]),
        ("Discover", &[&[Identify, Explore, OpenSoup]]),
        ("Help", &[&[Commands, Controls], &[Doctor]]),
    ]
};

impl App {
    pub(super) fn shortcut(&self, action: Action) -> String {
        let Some(keys) = action.keys().first() else { return String::new() };
        match keys.logical_key {
            Key::Period => ">".into(),
            Key::Comma => "<".into(),
            key @ (Key::Plus | Key::Minus | Key::OpenBracket | Key::CloseBracket | Key::Questionmark) => {
                key.symbol_or_name().into()
            }
            _ => self.context.format_shortcut(keys),
        }
    }

    /// Gives `response` the action's tooltip, and performs the action on a click.
    pub(super) fn bind(&mut self, response: Response, action: Action) {
        let tooltip = |ui: &mut Ui| {
            ui.horizontal(|ui| {
                ui.label(action.label().trim_end_matches('…'));
                ui.weak(self.shortcut(action));
            });
            look::note(ui, action.tip());
        };
        if response.on_hover_ui(tooltip).on_disabled_hover_ui(tooltip).clicked() {
            self.perform(action);
        }
    }

    pub(super) fn icon_button(&mut self, ui: &mut Ui, icon: Icon, action: Action) {
        let chosen = self.is_checked(action) == Some(true);
        let response = ui.add_enabled_ui(self.is_enabled(action), |ui| icon.button(ui, action.label(), chosen)).inner;
        self.bind(response, action);
    }

    pub(super) fn text_button(&mut self, ui: &mut Ui, text: &str, action: Action) {
        let response = ui.add_enabled(self.is_enabled(action), Button::new(text));
        self.bind(response, action);
    }

    pub(super) fn checkbox(&mut self, ui: &mut Ui, text: &str, action: Action) {
        let response = ui.checkbox(&mut (self.is_checked(action) == Some(true)), text);
        self.bind(response, action);
    }

    pub(super) fn menu_bar(&mut self, ui: &mut Ui) {
        egui::MenuBar::new().ui(ui, |ui| {
            (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (9.0, 2.0);
            ui.set_min_height(28.0);
            for (title, groups) in MENUS {
                ui.menu_button(title, |ui| {
                    egui::ScrollArea::vertical()
                        .min_scrolled_height(ui.ctx().content_rect().height() - 60.0)
                        .show(ui, |ui| self.menu(ui, groups))
                });
            }
            ui.add_space(10.0);
            self.icon_button(ui, Icon::UNDO, Action::Undo);
            self.icon_button(ui, Icon::REDO, Action::Redo);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let search =
                    Button::new(RichText::new("Search commands").weak()).shortcut_text(self.shortcut(Action::Commands));
                let response = ui.add(search.fill(ui.visuals().extreme_bg_color).min_size(egui::vec2(280.0, 24.0)));
                self.bind(response, Action::Commands);
            });
        });
    }

    fn menu(&mut self, ui: &mut Ui, groups: &[&[Action]]) {
        ui.set_min_width(250.0);
        (ui.spacing_mut().item_spacing.y, ui.spacing_mut().button_padding.x) = (0.0, 8.0);
        for (at, group) in groups.iter().enumerate() {
            if at > 0 {
                ui.add(egui::Separator::default().spacing(9.0));
            }
            for &action in *group {
                let label = match (action, self.status.undo, self.status.redo) {
                    (Action::Undo, Some(what), _) | (Action::Redo, _, Some(what)) => {
                        format!("{} {what}", action.label())
                    }
                    _ => action.label().into(),
                };
                let item = Button::new(label)
                    .shortcut_text(self.shortcut(action))
                    .selected(self.is_checked(action) == Some(true));
                if ui.add_enabled(self.is_enabled(action), item).on_hover_text(action.tip()).clicked() {
                    self.perform(action);
                }
                if action == Action::Open {
                    ui.add_enabled_ui(!self.settings.recent.is_empty(), |ui| {
                        ui.menu_button("Open Recent", |ui| self.recent_files(ui))
                    });
                }
            }
        }
    }

    fn recent_files(&mut self, ui: &mut Ui) {
        for file in self.settings.recent.clone() {
            if ui
                .add(Button::new(super::workspace::file_name(&file)).truncate())
                .on_hover_text(file.display().to_string())
                .clicked()
            {
                self.open_file(file);
            }
        }
    }
}
