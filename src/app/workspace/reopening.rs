//! Keeping the tabs when the window closes, and opening them again in the next run.
//!
//! A tab with a file comes back from that file. One without comes back from a copy, which is made on closing. Until
//! then, and if its edits are discarded, it keeps the copy from which it was opened.

use std::path::{Path, PathBuf};
use std::time::Duration;

use glidefield_document::{Command, PatternSource};
use glidefield_format::{self as format, Format};

use super::App;
use crate::kept_tabs::{Identity, KeptBoard, KeptOptions, KeptTab, KeptTabs};
use crate::tab::Tab;
use crate::tab_id::TabId;

/// The most cells of a board without a file that are copied for the next run.
const MOST_COPIED_CELLS: u32 = 1 << 20;
/// How long a closing window waits for such a copy.
const COPY_WAIT: Duration = Duration::from_secs(10);

/// A tab that would come back after a crash.
#[derive(PartialEq)]
pub(super) struct LastingTab {
    id: TabId,
    file: Option<PathBuf>,
}

/// The tab's file, or the one that it is still opening again.
pub(super) fn file_of(tab: &Tab) -> Option<PathBuf> {
    match tab.still_reopening() {
        Some(KeptTab { board: KeptBoard::File(file), .. }) => Some(file.clone()),
        _ => tab.status.file.clone(),
    }
}

/// Whether `file` exists. A member of an archive has a path that goes on from the archive's own.
fn is_present(file: &Path) -> bool {
    file.ancestors().any(Path::is_file)
}

/// The tab's board as macrocell text. The error says why it cannot be had.
fn copy_of(tab: &Tab) -> Result<String, String> {
    if tab.status.census.differing > MOST_COPIED_CELLS.into() {
        return Err("it had no file, and over 2^20 cells".into());
    }
    tab.document.send(Command::Stop);
    let copy = tab.document.call(|board| {
        let mut pattern = board.pattern()?;
        pattern.setting.rule = pattern.setting.rule.embedded(true);
        Ok(format::to_bytes(&pattern, Format::Macrocell)?)
    });
    let copy = copy.recv_timeout(COPY_WAIT).map_err(|_| "it was still busy")?;
    String::from_utf8(copy.map_err(|error| error.to_string())?).map_err(|error| error.to_string())
}

/// What is kept of `tab`, if anything. A board without a file is copied only if the window `is_closing`. If that fails,
/// a sentence is added to `losses`.
fn kept(tab: &Tab, is_closing: bool, losses: &mut Vec<String>) -> Option<KeptTab> {
    if let Some(kept) = tab.still_reopening() {
        return Some(kept.clone());
    }
    let status = &tab.status;
    let board = match status.file.clone().filter(|file| file.to_str().is_some()) {
        Some(file) => KeptBoard::File(file),
        None if !is_closing || status.unsaved || tab.shows_demo || tab.is_blank() => return tab.last_copy.clone(),
        None => match copy_of(tab) {
            Ok(text) => KeptBoard::Text(text),
            Err(cause) => {
                losses.push(format!("{} was not kept as it was left: {cause}.", status.name()));
                return tab.last_copy.clone();
            }
        },
    };
    Some(KeptTab {
        name: status.name(),
        board,
        options: status.origin.as_ref().map(|origin| KeptOptions::of(&origin.options)).unwrap_or_default(),
        identity: Identity::of(status),
        was_edited: status.unsaved,
        generation: tab.generation_to_keep(),
        view: tab.canvas.kept_view(),
        is_away: false,
    })
}

impl App {
    /// Opens the tabs that earlier runs had, paused. Returns false if there were none.
    pub(super) fn reopen_tabs(&mut self) -> bool {
        if !self.settings.reopen_tabs {
            return false;
        }
        let KeptTabs { tabs, active, beside, losses: mut notices, .. } =
            self.tabs_file.file.read().unwrap_or_else(|error| {
                self.toasts.error(error);
                KeptTabs::default()
            });
        let mut ids = Vec::new();
        let mut is_first = true;
        for kept in tabs {
            let source = match &kept.board {
                KeptBoard::Text(text) => PatternSource::Text(text.clone()),
                KeptBoard::File(file) if is_present(file) => PatternSource::File(file.clone(), kept.options.parsed()),
                KeptBoard::File(file) => {
                    if !kept.is_away {
                        notices.push(format!("{} is gone, so its tab was not opened.", file.display()));
                    }
                    ids.push(None);
                    continue;
                }
            };
            if !std::mem::take(&mut is_first) {
                self.add_tab();
            }
            self.tab.send(Command::Open(source));
            self.tabs_file.own.push(kept.board.clone());
            self.tab.reopening = Some(KeptTab { is_away: false, ..kept });
            ids.push(Some(self.tab.id));
        }
        if let Some(&Some(id)) = ids.get(active) {
            self.activate(id);
        }
        self.others.beside = beside.and_then(|at| *ids.get(at)?).filter(|&id| id != self.tab.id);
        self.lasting_tabs = self.find_lasting_tabs();
        if !notices.is_empty() {
            self.toasts.notice(notices.join(" "));
            if let Err(error) = self.tabs_file.file.update(forget_what_was_told) {
                self.toasts.error(error);
            }
        }
        !is_first
    }

    /// Closes each tab whose kept board could not be read, unless it is the only tab. A board with no file stays kept.
    pub(super) fn close_unreadable_tabs(&mut self) {
        loop {
            let found = self.each_tab().find_map(|tab| Some((tab.id, tab.unreadable.take()?)));
            let Some((id, board)) = found else { return };
            if let KeptBoard::Text(_) = board {
                self.tabs_file.own.retain(|own| *own != board);
            }
            if !self.others.tabs.is_empty() {
                let active = self.tab.id;
                self.activate(id);
                self.close_tab();
                self.activate(active);
            }
        }
    }

    fn find_lasting_tabs(&self) -> Vec<LastingTab> {
        let mut tabs = self.all_tabs();
        tabs.retain(|tab| tab.status.file.is_some() || tab.last_copy.is_some() || tab.still_reopening().is_some());
        tabs.into_iter().map(|tab| LastingTab { id: tab.id, file: file_of(tab) }).collect()
    }

    /// Keeps the tabs whenever one has been opened or closed, so that they come back after a crash too.
    pub(super) fn keep_tabs_if_changed(&mut self) {
        let tabs = self.find_lasting_tabs();
        if tabs != self.lasting_tabs && !self.quit {
            self.lasting_tabs = tabs;
            if let Err(error) = self.keep_tabs(false) {
                self.toasts.error(error);
            }
        }
    }

    /// Keeps the tabs as they are now, because the window is about to close. Does nothing if it has quit already.
    pub(crate) fn keep_tabs_on_closing(&mut self) {
        if self.quit {
            return;
        }
        for tab in self.each_tab() {
            tab.status = tab.document.status();
        }
        if let Err(error) = self.keep_tabs(true) {
            log::warn!("{error}");
        }
    }

    fn keep_tabs(&mut self, is_closing: bool) -> Result<(), String> {
        if !self.settings.reopen_tabs {
            return Ok(());
        }
        let mut all = KeptTabs::default();
        for tab in self.all_tabs() {
            let Some(kept) = kept(tab, is_closing, &mut all.losses) else { continue };
            if tab.id == self.tab.id {
                all.active = all.tabs.len();
            } else if Some(tab.id) == self.others.beside {
                all.beside = Some(all.tabs.len());
            }
            all.tabs.push(kept);
        }
        self.tabs_file.store(all)
    }
}

/// Removes from `all` its losses and its missing files. A file whose folder is missing too may come back, and is kept.
fn forget_what_was_told(all: &mut KeptTabs) {
    all.losses.clear();
    all.tabs.retain_mut(|tab| match &tab.board {
        KeptBoard::File(file) if !is_present(file) => {
            tab.is_away = !file.parent().is_some_and(Path::exists);
            tab.is_away
        }
        _ => true,
    });
}
