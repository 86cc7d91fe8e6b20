//! The guide to the mouse and the keys.

use egui::Ui;

use super::{buttons, title};
use crate::action::Action;
use crate::look;
use crate::scope::Scope;

/// Shows the table of mouse actions and keys. Returns true when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) -> bool {
    title(ui, "Mouse and keys");
    let rows = [
        ("Click".into(), "Toggle a cell, or use the tool chosen above the board"),
        ("Drag".into(), "Move the view. The right and middle buttons do so with any tool"),
        ("Shift and drag".into(), "Select"),
        ("Wheel or pinch".into(), "Zoom about the pointer"),
        (scope.shortcut(Action::PlayPause), "Play or pause"),
        (format!("{} and {}", scope.shortcut(Action::Faster), scope.shortcut(Action::Slower)), "Change the speed"),
        (scope.shortcut(Action::NextGeneration), "Go one generation forward"),
        (scope.shortcut(Action::PreviousGeneration), "Go one generation back"),
        (scope.shortcut(Action::Fit), "Fit the pattern in the view"),
        (scope.shortcut(Action::Undo), "Undo any edit, run or rule change"),
        (scope.shortcut(Action::Paste), "Paste a pattern from anywhere. Space advances it"),
        (
            scope.shortcut(Action::FindPlacements),
            "Try the paste in every place. The arrows then walk through the finds",
        ),
        ("Arrow keys".into(), "Nudge the paste or the selection, or else move the view"),
        ("Alt and an arrow".into(), "Move the cursor. With Shift instead, select. Add Ctrl for ten cells"),
        (scope.shortcut(Action::ToggleCentre), "Toggle the cell at the cursor, which is the centre"),
        (scope.shortcut(Action::NewTab), "Open a tab"),
        ("F10".into(), "Reach the controls. Tab goes on, and Escape returns"),
        (scope.shortcut(Action::Commands), "Search every command, and see its key"),
    ];
    look::table(ui, 118.0, &rows.map(|(keys, effect)| (keys, effect.into())));
    let pressed = buttons(ui, &["Close", "Change Keys…"], false);
    if pressed == Some(1) {
        scope.request(Action::Keys);
    }
    pressed.is_some()
}
