//! The card for what a puzzle's file asks, and for the tracked cell.

use egui::{RichText, Ui};
use glidefield_document::{Command, Tracking};
use glidefield_format::{Fold, Puzzle};

use crate::action::Action;
use crate::scope::Scope;
use crate::{look, numbers, sheet};

/// Writes the line or lines of a fold, as in `x = 5 and y = 7`.
fn fold_text(Fold { x, y }: Fold) -> String {
    let lines: Vec<_> =
        [("x", x), ("y", y)].into_iter().filter_map(|(axis, at)| Some(format!("{axis} = {}", at?))).collect();
    lines.join(" and ")
}

/// Shows the controls for a board that was opened from a puzzle's file, the count of a tracked cell, and the switch for
/// a background that may flash. Shows nothing if none of these applies.
pub(super) fn card(scope: &mut Scope<'_>, ui: &mut Ui) {
    let status = scope.status;
    // Whether empty space may alternate between dead and live: either the rule brings an all-dead plane to life, or
    // empty space (the background) is live now.
    let flashes = status.setting.rule.next_uniform(false) || status.setting.background;
    if status.about.puzzle.is_none() && status.census.tracking.is_none() && !flashes {
        return;
    }
    ui.add_space(4.0);
    look::card(ui).show(ui, |ui| {
        ui.take_available_width();
        if let Some(tracked) = &status.census.tracking {
            tracking(scope, ui, tracked);
        }
        match &status.about.puzzle {
            Some(Puzzle::GreenRed { generations, .. }) => {
                let run = ui.add(look::primary(ui, format!("Run to generation {}", numbers::brief(generations, 9))));
                if run.clicked() {
                    scope.request(Command::GoTo(generations.clone().into()));
                }
            }
            Some(Puzzle::Enhance) => enhancement(scope, ui),
            Some(Puzzle::Fold(_)) => folding(scope, ui),
            None => {}
        }
        if flashes {
            scope.checkbox(ui, "True colours, which may flash", Action::TrueColours);
        }
    });
}

/// Shows in how many generations the tracked cell has been live, with a button that stops tracking unless the puzzle
/// asks about that cell. `count` is that number of generations. A Green vs. Red puzzle asks for this count of one cell.
fn tracking(scope: &mut Scope<'_>, ui: &mut Ui, Tracking { cell, count }: &Tracking) {
    look::note(ui, format!("Cell {} has been live in", numbers::place(&(*cell).into())));
    ui.horizontal(|ui| {
        let text = format!("{} generation{}", numbers::grouped(count), if *count == 1u8.into() { "" } else { "s" });
        ui.add(egui::Label::new(RichText::new(text).size(16.0)).wrap());
    });
    if !matches!(scope.status.about.puzzle, Some(Puzzle::GreenRed { cell: asked, .. }) if asked == *cell) {
        look::note(ui, "Every generation is looked at, so HashLife cannot jump.");
        if ui.button("Stop tracking").clicked() {
            scope.request(Command::Track(None));
        }
    }
}

/// Shows the controls for the image enhancement puzzle: buttons that go to generations 2 and 50, which it asks about.
fn enhancement(scope: &mut Scope<'_>, ui: &mut Ui) {
    look::note(ui, "An image to enhance. Its lit pixels are the population.");
    ui.horizontal(|ui| {
        for steps in [2u8, 50] {
            if ui.add(look::primary(ui, format!("After {steps} steps"))).clicked() {
                scope.request(Command::GoTo(steps.into()));
            }
        }
    });
}

/// Shows the controls for the paper folding puzzle: a button for the next fold, or after the last fold the letters that
/// the live cells spell.
fn folding(scope: &mut Scope<'_>, ui: &mut Ui) {
    let Some(fold) = sheet::next_fold(scope.status) else {
        ui.label(scope.letters.map_or("Every fold is made.".into(), |text| format!("The sheet reads {text}.")));
        return;
    };
    look::note(ui, "A sheet to fold. Each step makes one fold.");
    if ui.add(look::primary(ui, format!("Fold along {}", fold_text(fold)))).clicked() {
        scope.request(Action::NextGeneration);
    }
}
