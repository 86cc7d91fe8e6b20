//! The menu bar.

use egui::{Align, Button, Layout, RichText, Ui};
use glidefield_document::{PatternSource, file_name};

use crate::action::Action;
use crate::icons::Icon;
use crate::scope::Scope;

/// The title of each menu, and its actions in groups, which separators divide.
#[rustfmt::skip]
const MENUS: [(&str, &[&[Action]]); 6] = {
    use Action::*;
    [
        ("File", &[&[New, Open, OpenClipboard], &[NewTab, OpenInTab, DuplicateTab, CloseTab], &[Library, AddFolder], &[RunScript, RunAgain], &[Save, SaveAs], &[ExportPicture, ExportAnimation, ExportGraph], &[Info, Quit]]),
        ("Edit", &[
            &[Undo, Redo], &[Cut, Copy, CopyDescribed, Paste], &[SelectAll, Deselect, ShrinkSelection],
            &[ClearSelection, ClearOutside, RandomFill, AdvanceSelection, AdvanceOutside, Mark],
            &[FlipAcross, FlipDown, RotateClockwise, RotateAnticlockwise], &[Future, FutureGeneration], &[Fold, FoldTool],
        ]),
        ("Control", &[&[PlayPause, PlayBackwards, Step, Stride, StepBack, StrideBack, Reset, GoToGeneration], &[StepSize, SetSpeed, Faster, Slower, Exponential], &[Random, Clear], &[EditRule, History]]),
        ("View", &[
            &[ZoomIn, ZoomOut, ActualSize, Fit, FitSelection, Follow], &[Middle, GoToCell, NextCluster], &[Grid, Icons, Minimap, Graph, TrueColours], 
            &[NextTab, PreviousTab, SideBySide], &[SidePanel, FullScreen],
        ]),
        ("Discover", &[&[Identify, Explore, Search, OpenSoup], &[Find, FindPlacements, FindParent, FindStillLife, FindPeriodic], &[MeasureShips, Unstable]]),
        ("Help", &[&[Commands, Controls], &[Doctor]]),
    ]
};

/// Shows the menu bar: the menus, Undo and Redo, the command search, and the switch for the side panel.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 9.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.set_min_height(28.0);
        for (title, groups) in MENUS {
            ui.menu_button(title, |ui| {
                egui::ScrollArea::vertical()
                    .min_scrolled_height(ui.ctx().content_rect().height() - 60.0)
                    .show(ui, |ui| menu(scope, ui, groups))
            });
        }
        ui.add_space(10.0);
        scope.icon_button(ui, Icon::UNDO, Action::Undo);
        scope.icon_button(ui, Icon::REDO, Action::Redo);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            scope.icon_button(ui, Icon::PANEL, Action::SidePanel);
            let width = (ui.available_width() - 8.0).min(280.0);
            let keys = if width < 250.0 { String::new() } else { scope.shortcut(Action::Commands) };
            let search = Button::new(RichText::new("Search commands").weak()).shortcut_text(keys);
            let response = ui.add(search.fill(ui.visuals().extreme_bg_color).min_size(egui::vec2(width, 24.0)));
            scope.bind(response, Action::Commands);
        });
    });
}

/// Shows the items of one open menu, with a separator between its `groups`, and requests the action that is clicked.
fn menu(scope: &mut Scope<'_>, ui: &mut Ui, groups: &[&[Action]]) {
    ui.set_min_width(250.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().button_padding.x = 8.0;
    for (at, group) in groups.iter().enumerate() {
        if at > 0 {
            ui.add(egui::Separator::default().spacing(9.0));
        }
        for &action in *group {
            let label = match (action, scope.status.undo, scope.status.redo) {
                (Action::Undo, Some(what), _) | (Action::Redo, _, Some(what)) => {
                    format!("{} {what}", action.label())
                }
                _ => action.label().into(),
            };
            let item = Button::new(label).shortcut_text(scope.shortcut(action)).selected(scope.is_checked(action));
            if ui.add_enabled(scope.is_enabled(action), item).on_hover_text(action.tip()).clicked() {
                scope.request(action);
            }
            if action == Action::Open {
                ui.add_enabled_ui(!scope.settings.recent.is_empty(), |ui| {
                    ui.menu_button("Open Recent", |ui| recent_files(scope, ui))
                });
            }
        }
    }
}

/// Shows the submenu of recent files, and opens the one that is clicked.
fn recent_files(scope: &mut Scope<'_>, ui: &mut Ui) {
    for file in scope.settings.recent.clone() {
        let item = ui.add(Button::new(file_name(&file)).truncate());
        if item.on_hover_text(file.display().to_string()).clicked() {
            scope.open(PatternSource::File(file, Default::default()));
        }
    }
}
