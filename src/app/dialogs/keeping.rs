//! The questions that are asked before work could be lost.

use egui::Ui;
use glidefield_document::{Command, Doubt, Recovery, file_name};

use super::{Dialog, buttons, title};
use crate::action::Action;
use crate::file_purpose::FilePurpose;
use crate::numbers;
use crate::scope::{Intent, Request, Scope};

/// Shows a dialog that waits for the user's answer: whether to restore autosaves, to save changes, or to wait for a
/// file to be written. Returns the dialog if it should stay open, or `None` once it is answered.
pub(super) fn decide(scope: &mut Scope<'_>, ui: &mut Ui, dialog: Dialog) -> Option<Dialog> {
    match dialog {
        Dialog::Recover(work) => recover(scope, ui, work).map(Dialog::Recover),
        Dialog::Unsaved(intent) => unsaved(scope, ui, intent).map(Dialog::Unsaved),
        Dialog::Writing(intent) => await_writing(scope, ui, intent).map(Dialog::Writing),
        other => Some(other),
    }
}

/// Asks whether to restore, keep for later or discard the autosaved boards in `work`. Returns `work` while the user has
/// not answered, and then `None`.
fn recover(scope: &mut Scope<'_>, ui: &mut Ui, work: Vec<Recovery>) -> Option<Vec<Recovery>> {
    let name = |recovery: &Recovery| {
        recovery.file().map(file_name).or(recovery.name().map(str::to_owned)).unwrap_or("an untitled board".into())
    };
    title(ui, "Restore unsaved work?");
    let names = work.iter().map(name).collect::<Vec<_>>().join(", ");
    let kept = if work.len() > 1 { "Copies were" } else { "A copy was" };
    ui.label(format!("glidefield ended without saving the changes to {names}. {kept} kept."));
    match buttons(ui, &["Restore", "Later", "Discard"], false) {
        None => return Some(work),
        Some(0) => scope.request(Request::Restore(work)),
        Some(2) => {
            for recovery in work {
                recovery.discard();
            }
        }
        Some(_) => {}
    }
    None
}

/// Asks whether to save the board before `intent` (opening another, closing the tab or quitting) drops its changes.
/// Returns `intent` while the user has not answered, and then `None`.
fn unsaved(scope: &mut Scope<'_>, ui: &mut Ui, intent: Intent) -> Option<Intent> {
    title(ui, "Save the changes?");
    ui.label(format!("{} has changes that are not saved.", scope.status.name()));
    match buttons(ui, &["Save", "Cancel", "Discard"], false) {
        None => return Some(intent),
        Some(0) => {
            scope.request(Request::AfterSave(Some(intent)));
            scope.request(Action::Save);
        }
        Some(2) => scope.request(Request::Proceed(intent)),
        Some(_) => {}
    }
    None
}

/// Asks whether a save should overwrite its file, when `doubt` gives a reason not to: the file holds another
/// generation, has changed on disk, or would lose something. Returns true when the dialog should close.
pub(super) fn replace(scope: &mut Scope<'_>, ui: &mut Ui, doubt: &Doubt) -> bool {
    let mut labels = vec!["Save As…", "Cancel", "Replace"];
    let (file, heading, text) = match doubt {
        Doubt::OtherGeneration { file, saved, shown, can_return } => {
            if *can_return {
                labels.push("Go Back and Save");
            }
            let [saved, shown] = [saved, shown].map(|generation| numbers::signed(generation, 15));
            (file, "Save which generation?", format!("holds generation {saved}, but the board is at {shown}"))
        }
        Doubt::ChangedOnDisk(file) | Doubt::PartlyRead(file) => {
            (file, "Replace the file?", "has changed on disk since it was opened or saved here".into())
        }
        Doubt::WouldLose { file, lost } => (file, "Replace the file?", format!("would lose {lost}")),
        Doubt::NoFile => return true,
    };
    title(ui, heading);
    ui.label(format!("{} {text}.", file_name(file)));
    // The buttons are, by index: Save As, Cancel, Replace, and if the board can return to the saved generation, Go Back
    // and Save.
    match (buttons(ui, &labels, false), doubt) {
        (None, _) => return false,
        (Some(0), _) => scope.request(Request::Choose(FilePurpose::Save)),
        (Some(2), _) => scope.request(Command::Save(Some(file.clone()))),
        (Some(3), Doubt::OtherGeneration { saved, .. }) => {
            let commands = [Command::Stop, Command::GoTo(saved.clone()), Command::Save(None)];
            for command in commands {
                scope.request(command);
            }
        }
        // The user cancelled the dialog, so cancel any action that was waiting for the save, such as quitting.
        _ => scope.request(Request::AfterSave(None)),
    }
    true
}

/// Shows the dialog that holds back `intent` (quitting, or closing a tab) until a save or export has been written, or
/// the user chooses not to wait. Returns `intent` while the wait goes on, and then `None`.
fn await_writing(scope: &mut Scope<'_>, ui: &mut Ui, intent: Intent) -> Option<Intent> {
    let (what, labels) = match intent {
        Intent::Quit(_) => ("glidefield quits when it is done. To quit", ["Do Not Quit", "Quit Now"]),
        _ => ("The tab closes when it is done. To close it", ["Do Not Close", "Close Now"]),
    };
    title(ui, "A file is still being written");
    ui.label(format!("{what} now drops an export, or a save that has not begun."));
    match buttons(ui, &labels, false) {
        None if scope.status.writing => return Some(intent),
        None | Some(1) => scope.request(Request::LeaveNow(intent)),
        Some(_) => {}
    }
    None
}
