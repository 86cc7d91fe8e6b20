//! Dialogs that are only read: what a pattern is, its comments, and the guide to the controls.

use egui::{Label, RichText, ScrollArea, Ui};

use super::{buttons, title};
use crate::app::{Action, Scope, look, numbers};
use crate::model::rule::RuleSpec;

/// The most lines of comments that are shown, and the most characters of each.
const MOST_COMMENTS: usize = 2000;

/// Text that can be selected, and scrolls if it is long.
fn passage(ui: &mut Ui, text: RichText, height: f32) {
    look::card(ui).show(ui, |ui| {
        let area = ScrollArea::vertical().max_height(height).auto_shrink([false, true]);
        area.show(ui, |ui| ui.add(Label::new(text).selectable(true).wrap()));
    });
}

fn table(ui: &mut Ui, rows: &[(String, String)]) {
    for (name, value) in rows {
        ui.horizontal_top(|ui| {
            let used = ui.weak(name).rect.width();
            ui.add_space((118.0 - used).max(0.0));
            ui.add(Label::new(value).selectable(true).wrap());
        });
        ui.add_space(-4.0);
    }
    ui.add_space(6.0);
}

pub(super) fn identity(ui: &mut Ui, text: &str) -> bool {
    title(ui, "What it is");
    passage(ui, RichText::new(text.trim_end()).monospace(), 320.0);
    let pressed = buttons(ui, &["Close", "Copy"], false);
    if pressed == Some(1) {
        ui.ctx().copy_text(text.into());
    }
    pressed.is_some()
}

pub(super) fn info(scope: &Scope<'_>, ui: &mut Ui) -> bool {
    let (status, census) = (scope.status, &scope.status.census);
    title(ui, status.about.name.as_ref().unwrap_or(&scope.status.name()));
    let bounds = census.bounds.as_ref().map(|bounds| {
        let [width, height] = [&bounds.width, &bounds.height].map(|side| numbers::brief(side, 20));
        format!("{width} × {height} from {}", numbers::place(&bounds.origin()))
    });
    let rows = [
        ("File", status.file.as_ref().map(|file| file.display().to_string())),
        ("Rule", Some(RuleSpec::of(&status.setting).to_string())),
        ("Board", Some(numbers::shape(&status.setting.topology))),
        ("Generation", Some(numbers::brief(&status.setting.generation, 90))),
        ("Population", Some(census.population.as_ref().map_or("infinite".into(), |count| numbers::brief(count, 90)))),
        ("Bounds", bounds),
    ];
    table(ui, &rows.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect::<Vec<_>>());
    if !status.about.comments.is_empty() {
        let lines = status.about.comments.iter().take(MOST_COMMENTS);
        let text: String = lines.flat_map(|line| line.chars().take(MOST_COMMENTS).chain(['\n'])).collect();
        passage(ui, RichText::new(text.trim_end()).monospace().size(12.0), 200.0);
    }
    buttons(ui, &["Close"], false).is_some()
}

pub(super) fn controls(scope: &Scope<'_>, ui: &mut Ui) -> bool {
    title(ui, "Mouse and keys");
    let rows = [
        ("Click".into(), "Toggle a cell, or use the tool chosen at the left of the board"),
        ("Drag".into(), "Move the view. The right and middle buttons do so with any tool"),
        ("Shift and drag".into(), "Select"),
        ("Wheel or pinch".into(), "Zoom about the pointer. F fits the pattern"),
        ("Enter".into(), "Play or pause. + and - set the speed"),
        ("Space".into(), "Step. With Shift, step back"),
        (scope.shortcut(Action::Undo), "Undo any edit, run or rule change"),
        (scope.shortcut(Action::Paste), "Paste a pattern from anywhere. X, Y, < and > turn it"),
        ("Arrow keys".into(), "Move the view: with Alt by one cell, with Shift selecting"),
        ("D".into(), "Toggle the cell in the centre"),
        ("F10".into(), "Reach the controls. Tab goes on, and Escape returns"),
        (scope.shortcut(Action::Commands), "Search every command, and see its key"),
    ];
    table(ui, &rows.map(|(keys, effect)| (keys, effect.into())));
    buttons(ui, &["Close"], false).is_some()
}
