//! The menu bar.

use std::path::Path;

use egui::{Align, Atom, AtomExt, Button, Layout, RichText, Role, Ui, WidgetInfo, vec2};
use glidefield_document::{PatternSource, file_name};

use crate::action::Action;
use crate::icons::Icon;
use crate::look;
use crate::scope::{Request, Scope};
use crate::script_list::ScriptFolder;

/// The title of each menu, and its actions in groups, which separators divide.
#[rustfmt::skip]
const MENUS: [(&str, &[&[Action]]); 7] = {
    use Action::*;
    [
        ("File", &[&[New, Open, OpenClipboard], &[NewTab, OpenInTab, DuplicateTab, CloseTab], &[Library, AddFolder], &[Save, SaveAs], &[ExportPicture, ExportAnimation, ExportGraph], &[Info, Quit]]),
        ("Edit", &[
            &[Undo, Redo], &[Cut, Copy, CopyDescribed, Paste], &[SelectAll, Deselect, ShrinkSelection],
            &[ClearSelection, ClearOutside, RandomFill, Invert, Tile, FloodTool], &[AdvanceSelection, AdvanceOutside, Mark],
            &[Shift, FlipAcross, FlipDown, RotateClockwise, RotateAnticlockwise], &[Future, FutureGeneration], &[LabelTool, ArrowTool], &[Fold, FoldTool],
        ]),
        ("Control", &[&[PlayPause, PlayBackwards, NextGeneration, PreviousGeneration, Step, StepBack, Reset, GoToGeneration], &[StepSize, SetSpeed, Faster, Slower, Exponential], &[Random, Clear], &[EditRule, EditTable, History]]),
        ("View", &[
            &[ZoomIn, ZoomOut, ActualSize, Fit, FitSelection, Follow, KeepView], &[Middle, GoToCell, NextCluster], &[Grid, Labels, Icons, Minimap, Graph, LogGraph, TrueColours],
            &[NextTab, PreviousTab, SideBySide], &[SidePanel, FullScreen], &[ChooseColours, Keys],
        ]),
        ("Discover", &[&[Identify, Explore, Search, OpenSoup], &[Find, FindPlacements, FindParent, FindStillLife, FindPeriodic], &[MeasureShips, Unstable]]),
        ("Scripts", &[&[RunScript, RunAgain], &[AddScriptFolder]]),
        ("Help", &[&[Manual, Commands], &[Controls, Keys], &[Doctor]]),
    ]
};

/// Shows the menu bar: the menus, Undo and Redo, the command search, and the switch for the side panel.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = if ui.available_width() < 700.0 { 5.0 } else { 9.0 };
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.set_min_height(28.0);
        for (title, groups) in MENUS {
            ui.menu_button(title, |ui| scrolling(ui, |ui| menu(scope, ui, groups)));
        }
        ui.add_space(10.0);
        scope.icon_button(ui, Icon::UNDO, Action::Undo);
        scope.icon_button(ui, Icon::REDO, Action::Redo);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            scope.icon_button(ui, Icon::PANEL, Action::SidePanel);
            let width = (ui.available_width() - 8.0).min(280.0);
            let keys = if width < 250.0 { String::new() } else { scope.shortcut(Action::Commands) };
            let search = Button::new(RichText::new("Search commands").weak()).shortcut_text(keys);
            let response = ui.add(search.fill(ui.visuals().extreme_bg_color).min_size(vec2(width, 24.0)));
            scope.bind(response, Action::Commands);
        });
    });
}

/// Lays out the `items` of an open menu, which scroll if the window is too low for them.
fn scrolling(ui: &mut Ui, items: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical().min_scrolled_height(ui.ctx().content_rect().height() - 60.0).show(ui, |ui| {
        ui.set_min_width(275.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().button_padding.x = 8.0;
        items(ui);
    });
}

/// The room that each item leaves at its left for a tick.
fn gutter() -> Atom<'static> {
    Atom::default().atom_size(vec2(14.0, 14.0))
}

fn separator(ui: &mut Ui) {
    ui.add(egui::Separator::default().spacing(9.0));
}

/// Shows the items of one open menu, with a separator between its `groups`, and requests the action that is clicked.
fn menu(scope: &mut Scope<'_>, ui: &mut Ui, groups: &[&[Action]]) {
    for (at, group) in groups.iter().enumerate() {
        if at > 0 {
            separator(ui);
        }
        for &action in *group {
            let label = match (action, scope.status.undo, scope.status.redo) {
                (Action::Undo, Some(what), _) | (Action::Redo, _, Some(what)) => {
                    format!("{} {what}", action.label())
                }
                _ => action.label().into(),
            };
            let item = Button::new((gutter(), label.as_str())).shortcut_text(scope.shortcut(action));
            let item = ui.add_enabled(scope.is_enabled(action), item).on_hover_text(action.tip());
            let is_on = scope.is_checked(action);
            if is_on {
                Icon::TICK.paint(ui.painter(), item.rect.left_center() + vec2(14.0, 0.0), look::accent(ui));
            }
            if is_on || scope.toggle_state(action).is_some() {
                item.widget_info(|| WidgetInfo::selected(Role::MenuItemCheckBox, item.enabled(), is_on, &label));
            }
            if item.clicked() {
                scope.request(action);
            }
            if action == Action::Open {
                ui.add_enabled_ui(!scope.settings.recent.is_empty(), |ui| {
                    ui.menu_button((gutter(), "Open Recent"), |ui| recent_files(scope, ui))
                });
            } else if action == Action::RunAgain {
                ui.add_enabled_ui(scope.is_enabled(Action::RunScript), |ui| scripts(scope, ui));
            }
        }
    }
}

/// Shows the recent scripts, and a submenu for each folder of scripts.
fn scripts(scope: &mut Scope<'_>, ui: &mut Ui) {
    if !scope.settings.recent_scripts.is_empty() {
        separator(ui);
    }
    for file in scope.settings.recent_scripts.clone() {
        script(scope, ui, &file);
    }
    let mut is_first = true;
    for folder in scope.scripts {
        let is_own = scope.settings.script_folders.contains(&folder.path);
        if !is_own && (folder.is_empty() || !scope.golly.iter().any(|home| folder.path.starts_with(home))) {
            continue;
        }
        if std::mem::take(&mut is_first) {
            separator(ui);
        }
        let name = if is_own { file_name(&folder.path) } else { "Golly's Scripts".into() };
        ui.menu_button((gutter(), name), |ui| {
            scrolling(ui, |ui| {
                script_folder(scope, ui, folder);
                if is_own {
                    separator(ui);
                    if ui.button((gutter(), "Take This Folder off the Menu")).clicked() {
                        scope.settings.script_folders.retain(|other| *other != folder.path);
                    }
                }
            })
        });
    }
}

/// Shows the subfolders and scripts of `folder`. If it holds just one subfolder, that one's are shown in its place.
fn script_folder(scope: &mut Scope<'_>, ui: &mut Ui, folder: &ScriptFolder) {
    if let ([only], [], None) = (&folder.folders[..], &folder.scripts[..], &folder.omission) {
        return script_folder(scope, ui, only);
    }
    for inner in &folder.folders {
        ui.menu_button((gutter(), file_name(&inner.path)), |ui| scrolling(ui, |ui| script_folder(scope, ui, inner)));
    }
    for file in &folder.scripts {
        script(scope, ui, file);
    }
    if let Some(omission) = &folder.omission {
        ui.add_enabled(false, Button::new((gutter(), omission.as_str())));
    } else if folder.is_empty() {
        ui.add_enabled(false, Button::new((gutter(), "No .lua or .py files")));
    }
}

/// Shows the item that runs the script in `file`.
fn script(scope: &mut Scope<'_>, ui: &mut Ui, file: &Path) {
    let item = ui.add(Button::new((gutter(), file_name(file))).truncate());
    if item.on_hover_text(file.display().to_string()).clicked() {
        scope.request(Request::RunScript(file.to_owned()));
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
