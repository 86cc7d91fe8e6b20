//! What the window makes of a document's events, and what it asks before a board is dropped.
//!
//! Whatever would drop a board is an [`Intent`], and passes two checks. [`App::guard`] asks about unsaved changes.
//! Then, to close a tab or to quit, [`App::leave_once_written`] waits for any file that is being written. Either may
//! open a dialog, which holds the intent and hands it back as a request once the user has answered.

use glidefield_document::{Command, DocumentError, Doubt, Event, PatternSource, file_name};
use glidefield_model::Pattern;

use super::App;
use crate::dialogs::Dialog;
use crate::file_purpose::FilePurpose;
use crate::numbers;
use crate::page::Page;
use crate::scope::Intent;
use crate::tab::Tab;

impl App {
    pub(super) fn open(&mut self, source: PatternSource) {
        self.guard(Intent::Open(Command::Open(source).into()));
    }

    /// Carries out `intent` (opening a board, closing the tab or quitting), but first asks the user if that would
    /// discard unsaved changes. Quitting goes to each unsaved tab in turn to ask.
    pub(super) fn guard(&mut self, intent: Intent) {
        self.after_save = None;
        // Opening a `.rule` file changes only the rule and keeps the cells, so open it without asking about unsaved
        // changes.
        if let Intent::Open(command) = &intent
            && let Command::Open(PatternSource::File(file, _)) = &**command
            && let Some(path) = file.to_str().filter(|path| path.ends_with(".rule") && file.is_file())
        {
            return self.tab.send(Command::FindRule(path.into()));
        }
        if let Intent::Quit(from) = intent {
            let is_unsaved = |tab: &&Tab| tab.id >= from && tab.document.status().unsaved;
            match self.all_tabs().into_iter().find(is_unsaved).map(|tab| tab.id) {
                Some(id) => self.activate(id),
                None => return self.leave_once_written(intent),
            }
        }
        if self.tab.document.status().unsaved {
            self.dismiss_dialog();
            self.dialog = Some(Dialog::Unsaved(intent))
        } else {
            self.proceed(intent)
        }
    }

    /// Carries out `intent` (opening a board, closing the tab or quitting) without asking about the active tab's
    /// unsaved changes. Quitting goes on to ask about the later tabs.
    pub(super) fn proceed(&mut self, intent: Intent) {
        match intent {
            Intent::Open(command) => {
                self.toasts.clear();
                self.tab.send(*command);
            }
            Intent::CloseTab => self.leave_once_written(intent),
            Intent::Quit(_) => self.guard(Intent::Quit(self.tab.id + 1)),
        }
    }

    /// Closes the active tab or quits, as `intent` says. If a tab that would close is still writing a file, opens a
    /// dialog that waits for it instead.
    pub(super) fn leave_once_written(&mut self, intent: Intent) {
        let is_concerned = |tab: &&Tab| tab.id == self.tab.id || matches!(intent, Intent::Quit(_));
        let writing = self.all_tabs().into_iter().filter(is_concerned).find(|tab| tab.document.status().writing);
        match writing.map(|tab| tab.id) {
            Some(id) => {
                self.activate(id);
                self.dialog = Some(Dialog::Writing(intent));
            }
            None => self.leave(intent),
        }
    }

    pub(super) fn leave(&mut self, intent: Intent) {
        if let Intent::Quit(_) = intent { self.quit() } else { self.close_tab() }
    }

    /// Closes any dialog. If the dialog was offering to restore autosaved work, the offer is made again later.
    pub(super) fn dismiss_dialog(&mut self) {
        if let Some(Dialog::Recover(work)) = self.dialog.take() {
            self.offers.extend(work);
        }
    }

    /// Saves the settings, with the window's size unless it is full screen, keeps the tabs, removes every tab's
    /// autosave, and marks the app as having quit.
    fn quit(&mut self) {
        if self.context.input(|input| input.viewport().fullscreen != Some(true)) {
            let size = self.context.content_rect().size() * self.context.zoom_factor();
            self.settings.window = Some([size.x as u32, size.y as u32]);
        }
        if let Err(error) = self.settings_file.store(&self.settings) {
            log::warn!("{error}");
        }
        self.keep_tabs_on_closing();
        for document in self.documents() {
            // `Command::Abandon` removes a document's autosave.
            document.send(Command::Abandon);
        }
        self.quit = true;
    }

    /// Asks the user how to go on with a save that `doubt` has held back. A board with no file, or with one that was
    /// only partly read, gets the Save As dialog. Otherwise the question is whether to overwrite the file.
    pub(super) fn raise(&mut self, doubt: Doubt) {
        match doubt {
            Doubt::NoFile => self.choose(FilePurpose::Save),
            Doubt::PartlyRead(file) => {
                let name = file_name(&file);
                self.choose(FilePurpose::Save);
                self.toasts.notice(format!("Not all of {name} was read, so saving over it would lose the rest."));
            }
            Doubt::WouldLose { .. } | Doubt::ChangedOnDisk(_) | Doubt::OtherGeneration { .. } => {
                self.dialog = Some(Dialog::Replace(doubt))
            }
        }
    }

    /// Fetches each tab's status, and acts on its document's events. If a tab has a question waiting and no dialog is
    /// open, switches to that tab and asks it. `density` is the display's physical pixels for each of egui's points.
    pub(super) fn poll_tabs(&mut self, density: f32) {
        let mut heard = Vec::new();
        for tab in self.others.tabs.iter_mut().chain([&mut self.tab]) {
            tab.canvas.density = density;
            let events: Vec<Event> =
                tab.update(&self.context).into_iter().filter_map(|event| tab.handle_event(event)).collect();
            heard.extend(events.into_iter().map(|event| (tab.id, event)));
            if let Some(notice) = tab.notice.take() {
                self.toasts.notice(notice);
            }
        }
        for (id, event) in heard {
            match self.others.tabs.iter().position(|tab| tab.id == id) {
                Some(at) => self.handle_other_tab_event(at, event),
                None if id == self.tab.id => self.handle_event(event),
                None => {}
            }
        }
        self.close_unreadable_tabs();
        self.number_tabs();
        self.tab.catch_up();
        if let Some(beside) = self.others.tabs.iter_mut().find(|tab| Some(tab.id) == self.others.beside) {
            beside.catch_up();
        }
        let asking = self.all_tabs().into_iter().find(|tab| !tab.questions.is_empty()).map(|tab| tab.id);
        if let Some(id) = asking.filter(|_| self.dialog.is_none() && self.after_save.is_none()) {
            self.activate(id);
            if let Some(event) = self.tab.questions.pop_front() {
                self.handle_event(event);
            }
        }
        self.receive_duplicate();
    }

    /// Opens in a new tab the copy of a board that Duplicate Tab asked for, once the copy has arrived and no dialog is
    /// open. A copy of a board with unsaved changes counts as unsaved too.
    fn receive_duplicate(&mut self) {
        if self.dialog.is_some() {
            return;
        }
        let pattern = match self.duplicate.as_ref().and_then(|reply| reply.try_recv().ok()) {
            Some(Ok(pattern)) => pattern,
            Some(Err(error)) => return self.toasts.error(error),
            None => return,
        };
        let name = pattern.name.clone().or_else(|| Some(format!("Copy of {}", self.tab.status.name())));
        let pattern = Pattern { name, ..pattern };
        let camera = self.tab.canvas.camera.clone();
        let is_unsaved = self.tab.status.unsaved;
        self.add_tab();
        self.tab.canvas.camera = camera;
        if is_unsaved {
            self.tab.send(Command::Adopt { pattern: Box::new(pattern), label: "Duplicate", is_new: true });
        } else {
            self.tab.send(Command::Open(pattern.into()));
        }
    }

    /// Acts on an event from the document of an inactive tab, which is at index `at` in `self.others.tabs`. An event
    /// that needs the user's answer is queued until that tab is active. Messages are shown with the tab's name in
    /// front, and a file that was opened is added to the recent files.
    fn handle_other_tab_event(&mut self, at: usize, event: Event) {
        let tab = &mut self.others.tabs[at];
        let name = tab.status.name();
        match event {
            Event::Postponed(_) | Event::Archive { .. } | Event::Doubt(_) => tab.questions.push_back(event),
            Event::Opened { file, .. } => {
                if let Some(file) = &file {
                    self.settings.remember(file);
                }
            }
            Event::Saved(file) => self.saved(&file),
            Event::Failed(error) => self.toasts.error(format!("{name}: {error}")),
            Event::Notice(text) => self.toasts.notice(format!("{name}: {text}")),
            Event::Identified(_) => self.toasts.notice(format!("{name} has been identified.")),
            Event::Copied { .. } | Event::Clip(_) | Event::Reloaded(_) => self.handle_event(event),
            Event::Reshaped(_) | Event::Lifted(_) | Event::Cluster { .. } | Event::Ship(_) => {}
        }
    }

    fn saved(&mut self, file: &std::path::Path) {
        self.toasts.notice(format!("Saved {}", file.display()));
        self.settings.remember(file);
    }

    /// Acts on an event from the active tab's document, mostly by showing a message, opening a dialog or starting a
    /// paste. Opening a board or starting a paste also closes the rule explorer (`self.wall`).
    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Opened { file, .. } => {
                if let Some(file) = &file {
                    self.settings.remember(file);
                }
                self.wall = None;
                if self.dialog.is_none() && self.settings.page == Page::Info {
                    self.context.memory_mut(|memory| memory.stop_text_input());
                }
            }
            // `Postponed` carries a board that was read but not yet opened.
            Event::Postponed(prepared) => self.guard(Intent::Open(Command::Install(prepared).into())),
            Event::Reshaped(_) | Event::Lifted(_) => {}
            Event::Archive { file, members } => {
                self.dismiss_dialog();
                self.dialog = Some(Dialog::Archive(file, members, Default::default()));
            }
            Event::Saved(file) => {
                self.saved(&file);
                if let Some(intent) = self.after_save.take() {
                    self.guard(intent);
                }
            }
            // A `doubt` is a reason to ask the user before saving.
            Event::Doubt(doubt) => self.raise(doubt),
            // A `clip` holds cells to paste.
            Event::Copied { text, clip, for_post, described } => {
                if for_post {
                    self.toasts.notice(if described {
                        "Copied as RLE, with its name and comments."
                    } else {
                        "Copied the selection as RLE, without the whole pattern's name and comments."
                    });
                }
                self.keyboard.remember_copy(&text, clip);
                self.context.copy_text(text);
            }
            Event::Clip(clip) => {
                self.wall = None;
                self.tab.canvas.float(clip);
                self.keyboard.release();
            }
            Event::Cluster { number, count, .. } => {
                self.toasts.clear();
                self.toasts.notice(format!("Cluster {} of {}", numbers::count(number), numbers::count(count)));
            }
            Event::Identified(_) => {
                self.settings.page = Page::Info;
                self.side_panel_in_front = true;
                self.tab.canvas.finder.is_shown = false;
                self.settings.side_panel = true;
            }
            Event::Ship(Some((_, speed))) => self.toasts.notice(format!("Following the spaceship at {speed}.")),
            Event::Ship(None) => self.toasts.notice("The selection is no spaceship, so the whole pattern is followed."),
            Event::Notice(text) => {
                self.keyboard.release();
                self.toasts.notice(numbers::capitalised(text));
            }
            Event::Reloaded(rule) => {
                self.toasts.clear_errors();
                self.toasts.notice(format!("The rule {rule} was read again."));
            }
            Event::Failed(error) => {
                self.after_save = None;
                self.dialog.take_if(|dialog| matches!(dialog, Dialog::Writing(_)));
                self.keyboard.release();
                if let DocumentError::Refused(_) = error {
                    self.toasts.refusal(error)
                } else {
                    self.toasts.error(error)
                }
            }
        }
    }
}
