//! What the window makes of a document's events, and what it asks before a board is dropped.

use super::App;
use crate::app::dialogs::{Dialog, Purpose};
use crate::app::numbers;
use crate::app::scope::Intent;
use crate::document::{Command, Doubt, Event, Source, file_name};

impl App {
    pub(super) fn open(&mut self, source: Source) {
        self.guard(Intent::Open(Command::Open(source).into()));
    }

    /// Carries out `intent`, after a question if it would drop unsaved changes.
    pub(super) fn guard(&mut self, intent: Intent) {
        self.after_save = None;
        // A rule's file changes the rule, and keeps the board.
        if let Intent::Open(command) = &intent
            && let Command::Open(Source::File(file, _)) = &**command
            && let Some(path) = file.to_str().filter(|path| path.ends_with(".rule") && file.is_file())
        {
            return self.tab.send(Command::FindRule(path.into()));
        }
        if self.tab.document.status().unsaved {
            self.dialog = Some(Dialog::Unsaved(intent))
        } else {
            self.proceed(intent)
        }
    }

    pub(super) fn proceed(&mut self, intent: Intent) {
        match intent {
            Intent::Open(command) => {
                self.toasts.clear();
                self.tab.send(*command);
            }
            Intent::Quit if self.tab.document.status().writing => self.dialog = Some(Dialog::Writing),
            Intent::Quit => self.quit(),
        }
    }

    pub(super) fn quit(&mut self) {
        if self.context.input(|input| input.viewport().fullscreen != Some(true)) {
            let size = self.context.content_rect().size() * self.context.zoom_factor();
            self.settings.window = Some([size.x as u32, size.y as u32]);
        }
        self.settings_file.store(&self.settings).unwrap_or_else(|error| log::warn!("{error}"));
        self.tab.send(Command::Abandon);
        self.quit = true;
    }

    /// Asks what a save that was held back should do.
    pub(super) fn raise(&mut self, doubt: Doubt) {
        match doubt {
            Doubt::NoFile => self.choose(Purpose::Save),
            Doubt::PartlyRead(file) => {
                let name = file_name(&file);
                self.choose(Purpose::Save);
                self.toasts.notice(format!("Not all of {name} was read, so saving over it would lose the rest."));
            }
            Doubt::ChangedOnDisk(_) | Doubt::OtherGeneration { .. } => self.dialog = Some(Dialog::Replace(doubt)),
        }
    }

    pub(super) fn hear(&mut self, event: Event) {
        match event {
            Event::Opened { file, area } => {
                file.iter().for_each(|file| self.settings.remember(file));
                self.wall = None;
                self.tab.opened(area);
            }
            Event::Postponed(prepared) => self.guard(Intent::Open(Command::Install(prepared).into())),
            Event::Reshaped(area) => self.tab.canvas.fit(area),
            Event::Archive { file, members } => {
                let archive = Dialog::Archive(file, members, Default::default());
                if let Some(Dialog::Recover(recovery)) = self.dialog.replace(archive) {
                    self.offers.push(recovery);
                }
            }
            Event::Saved(file) => {
                self.toasts.notice(format!("Saved {}", file.display()));
                self.settings.remember(&file);
                self.after_save.take().into_iter().for_each(|intent| self.guard(intent));
            }
            Event::Doubt(doubt) => self.raise(doubt),
            Event::Copied(text) => self.context.copy_text(text),
            Event::Clip(clip) => {
                self.wall = None;
                self.tab.canvas.float(clip);
                self.keyboard.release();
            }
            Event::Lifted(clip) => self.tab.canvas.carry(clip),
            Event::Cluster { area, number, count } => {
                self.tab.canvas.fit(Some(area));
                self.toasts.clear();
                self.toasts.notice(format!("Cluster {number} of {count}"));
            }
            Event::Identified(text) if self.dialog.is_none() => self.dialog = Some(Dialog::Identity(text)),
            Event::Identified(text) | Event::Notice(text) => {
                self.keyboard.release();
                self.toasts.notice(numbers::capitalised(text));
            }
            Event::Reloaded(rule) => {
                self.toasts.clear_errors();
                self.toasts.notice(format!("The rule {rule} was read again."));
            }
            Event::Failed(error) => {
                self.after_save = None;
                self.dialog.take_if(|dialog| matches!(dialog, Dialog::Writing));
                self.keyboard.release();
                self.toasts.error(error);
            }
        }
    }
}
