//! The questions that are asked before work could be lost.

use egui::Ui;

use super::{Dialog, Purpose, buttons, title};
use crate::app::workspace::{Intent, file_name};
use crate::app::{Action, App, numbers};
use crate::document::{Command, Doubt};

impl App {
    /// The two questions about edits that no file holds.
    pub(super) fn decide(&mut self, ui: &mut Ui, dialog: Dialog) -> Option<Dialog> {
        let (heading, text, labels) = match &dialog {
            Dialog::Recover(recovery) => {
                let name = recovery
                    .file()
                    .map(file_name)
                    .or(recovery.name().map(String::from))
                    .unwrap_or("an untitled board".into());
                let text = format!("glidefield ended without saving the changes to {name}. A copy was kept.");
                ("Restore unsaved work?", text, ["Restore", "Later", "Discard"])
            }
            _ => (
                "Save the changes?",
                format!("{} has changes that are not saved.", self.name()),
                ["Save", "Cancel", "Discard"],
            ),
        };
        title(ui, heading);
        ui.label(text);
        match (buttons(ui, &labels, false), dialog) {
            (None, dialog) => return Some(dialog),
            (Some(0), Dialog::Recover(recovery)) => self.guard(Intent::Open(Box::new(Command::Recover(recovery)))),
            (Some(2), Dialog::Recover(recovery)) => recovery.discard(),
            (Some(0), Dialog::Unsaved(intent)) => {
                self.after_save = Some(intent);
                self.perform(Action::Save);
            }
            (Some(2), Dialog::Unsaved(intent)) => self.carry_out(intent),
            _ => {}
        }
        None
    }

    /// Asks what a save that was held back should do.
    pub(in crate::app) fn raise(&mut self, doubt: Doubt) {
        match doubt {
            Doubt::NoFile => self.choose(Purpose::Save),
            Doubt::PartlyRead(file) => {
                let name = file_name(&file);
                self.choose(Purpose::Save);
                self.toasts.notice(format!("Not all of {name} was read, so saving over it would lose the rest."));
            }
            doubt => self.dialog = Some(Dialog::Replace(doubt)),
        }
    }

    /// Asks whether to replace a file that is not what the board shows. Returns whether there is an answer.
    pub(super) fn replace(&mut self, ui: &mut Ui, doubt: &Doubt) -> bool {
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
            (Some(0), _) => self.choose(Purpose::Save),
            (Some(2), _) => self.document.send(Command::Save(Some(file.clone()))),
            (Some(3), Doubt::OtherGeneration { saved, .. }) => {
                let commands = [Command::Stop, Command::GoTo(saved.clone()), Command::Save(None)];
                commands.into_iter().for_each(|command| self.document.send(command));
            }
            _ => self.after_save = None,
        }
        true
    }

    /// Holds a quit back until the last save or export is written. Returns whether the wait is over.
    pub(super) fn await_writing(&mut self, ui: &mut Ui) -> bool {
        title(ui, "A file is still being written");
        ui.label("glidefield quits when it is done. To quit now drops an export, or a save that has not begun.");
        let answer = buttons(ui, &["Do Not Quit", "Quit Now"], false);
        let quits = answer.map_or(!self.document.status().writing, |answer| answer == 1);
        if quits {
            self.quit();
        }
        quits || answer.is_some()
    }
}
