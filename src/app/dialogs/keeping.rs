//! The questions that are asked before work could be lost.

use egui::Ui;

use super::{Dialog, Purpose, buttons, title};
use crate::app::scope::Intent;
use crate::app::{Action, Request, Scope, numbers};
use crate::document::{Command, Doubt, file_name};

/// The two questions about edits that no file holds.
pub(super) fn decide(scope: &mut Scope<'_>, ui: &mut Ui, dialog: Dialog) -> Option<Dialog> {
    let (heading, text, labels) = match &dialog {
        Dialog::Recover(recovery) => {
            let name = recovery.file().map(file_name);
            let name = name.as_deref().or(recovery.name()).unwrap_or("an untitled board");
            let text = format!("glidefield ended without saving the changes to {name}. A copy was kept.");
            ("Restore unsaved work?", text, ["Restore", "Later", "Discard"])
        }
        _ => (
            "Save the changes?",
            format!("{} has changes that are not saved.", scope.status.name()),
            ["Save", "Cancel", "Discard"],
        ),
    };
    title(ui, heading);
    ui.label(text);
    match (buttons(ui, &labels, false), dialog) {
        (None, dialog) => return Some(dialog),
        (Some(0), Dialog::Recover(recovery)) => {
            scope.request(Request::Guard(Intent::Open(Command::Recover(recovery).into())))
        }
        (Some(2), Dialog::Recover(recovery)) => recovery.discard(),
        (Some(0), Dialog::Unsaved(intent)) => {
            scope.request(Request::AfterSave(Some(intent)));
            scope.request(Action::Save);
        }
        (Some(2), Dialog::Unsaved(intent)) => scope.request(Request::Proceed(intent)),
        _ => {}
    }
    None
}

/// Asks whether to replace a file that is not what the board shows. Returns whether there is an answer.
pub(super) fn replace(scope: &mut Scope<'_>, ui: &mut Ui, doubt: &Doubt) -> bool {
    let mut labels = vec!["Save As…", "Cancel", "Replace"];
    let (file, heading, text) = match doubt {
        Doubt::OtherGeneration { file, saved, shown, can_return } => {
            labels.extend(can_return.then_some("Go Back and Save"));
            let [saved, shown] = [saved, shown].map(|generation| numbers::brief(generation, 15));
            (file, "Save which generation?", format!("holds generation {saved}, but the board is at {shown}"))
        }
        Doubt::ChangedOnDisk(file) | Doubt::PartlyRead(file) => {
            (file, "Replace the file?", "has changed on disk since it was opened or saved here".into())
        }
        Doubt::NoFile => return true,
    };
    title(ui, heading);
    ui.label(format!("{} {text}.", file_name(file)));
    match (buttons(ui, &labels, false), doubt) {
        (None, _) => return false,
        (Some(0), _) => scope.request(Request::Choose(Purpose::Save)),
        (Some(2), _) => scope.request(Command::Save(Some(file.clone()))),
        (Some(3), Doubt::OtherGeneration { saved, .. }) => {
            let commands = [Command::Stop, Command::GoTo(saved.clone()), Command::Save(None)];
            commands.into_iter().for_each(|command| scope.request(command));
        }
        _ => scope.request(Request::AfterSave(None)),
    }
    true
}

/// Holds a quit back until the last save or export is written. Returns whether the wait is over.
pub(super) fn await_writing(scope: &mut Scope<'_>, ui: &mut Ui) -> bool {
    title(ui, "A file is still being written");
    ui.label("glidefield quits when it is done. To quit now drops an export, or a save that has not begun.");
    let answer = buttons(ui, &["Do Not Quit", "Quit Now"], false);
    let quits = answer.map_or(!scope.status.writing, |answer| answer == 1);
    if quits {
        scope.request(Request::QuitNow);
    }
    quits || answer.is_some()
}
