//! Keeping the tabs when the window closes, and opening them again in the next run.
//!
//! A tab with a file comes back from that file. One without comes back from a copy, unless its edits were discarded.

use std::path::PathBuf;
use std::time::Duration;

use glidefield_document::{Command, PatternSource};
use glidefield_format::{self as format, Format};
use glidefield_model::rule::RuleSpec;

use super::App;
use crate::kept_tabs::{KeptBoard, KeptTab, KeptTabs};
use crate::tab::Tab;

/// The most cells of a board without a file that are copied for the next run.
const MOST_COPIED_CELLS: u32 = 1 << 20;
/// How long a closing window waits for such a copy.
const COPY_WAIT: Duration = Duration::from_secs(2);

/// The tab's file, or the one that it is still opening again.
pub(super) fn file_of(tab: &Tab) -> Option<PathBuf> {
    match &tab.reopening {
        Some(KeptTab { board: KeptBoard::File(file), .. }) => Some(file.clone()),
        _ => tab.status.file.clone(),
    }
}

/// The tab's board as macrocell text. `None` if it has unsaved edits, is too large, or is not worth keeping.
fn copy_of(tab: &Tab) -> Option<String> {
    let status = &tab.status;
    let differing = &status.census.differing;
    if status.unsaved || tab.shows_demo || tab.is_blank() || *differing > MOST_COPIED_CELLS.into() {
        return None;
    }
    tab.document.send(Command::Stop);
    let copy = tab.document.call(|board| {
        let mut pattern = board.pattern()?;
        pattern.setting.rule = pattern.setting.rule.embedded(true);
        Ok(format::to_bytes(&pattern, Format::Macrocell)?)
    });
    let bytes = copy.recv_timeout(COPY_WAIT).ok()?.inspect_err(|error| log::warn!("a tab was not kept: {error}"));
    String::from_utf8(bytes.ok()?).ok()
}

/// What is kept of `tab`, if anything. A board without a file is copied only if the window `is_closing`.
fn kept(tab: &Tab, is_closing: bool) -> Option<KeptTab> {
    if tab.reopening.is_some() {
        return tab.reopening.clone();
    }
    let board = match tab.status.file.clone().filter(|file| file.to_str().is_some()) {
        Some(file) => KeptBoard::File(file),
        None if is_closing => KeptBoard::Text(copy_of(tab)?),
        None => return None,
    };
    let setting = &tab.status.setting;
    let rule = RuleSpec::of(setting).to_string();
    Some(KeptTab { board, rule, generation: setting.signed_generation(), view: tab.canvas.kept_view() })
}

impl App {
    /// Opens the tabs that the last run had, paused. Returns false if there were none.
    pub(super) fn reopen_tabs(&mut self) -> bool {
        let Some(file) = self.tabs_file.as_ref().filter(|_| self.settings.reopen_tabs) else { return false };
        let KeptTabs { tabs, active, beside, .. } = KeptTabs::read(file).unwrap_or_else(|error| {
            self.toasts.error(error);
            KeptTabs::default()
        });
        let mut ids = Vec::new();
        let mut is_first = true;
        for kept in tabs {
            let source = match &kept.board {
                KeptBoard::Text(text) => PatternSource::Text(text.clone()),
                // A member of an archive has a path that goes on from the archive's own.
                KeptBoard::File(file) if file.ancestors().any(|file| file.is_file()) => {
                    PatternSource::File(file.clone(), Default::default())
                }
                KeptBoard::File(file) => {
                    self.toasts.notice(format!("{} is gone, so its tab was not opened.", file.display()));
                    ids.push(None);
                    continue;
                }
            };
            if !std::mem::take(&mut is_first) {
                self.add_tab();
            }
            self.tab.send(Command::Open(source));
            self.tab.reopening = Some(kept);
            ids.push(Some(self.tab.id));
        }
        if let Some(&Some(id)) = ids.get(active) {
            self.activate(id);
        }
        self.others.beside = beside.and_then(|at| *ids.get(at)?).filter(|&id| id != self.tab.id);
        self.kept_files = self.open_files();
        !is_first
    }

    fn open_files(&self) -> Vec<PathBuf> {
        self.all_tabs().into_iter().filter_map(file_of).collect()
    }

    /// Keeps the tabs whenever a file has been opened or closed, so that they come back after a crash too.
    pub(super) fn keep_tabs_if_changed(&mut self) {
        let files = self.open_files();
        if files != self.kept_files && !self.quit {
            self.kept_files = files;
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

    fn keep_tabs(&self, is_closing: bool) -> Result<(), String> {
        let Some(file) = self.tabs_file.as_ref().filter(|_| self.settings.reopen_tabs) else { return Ok(()) };
        let mut all = KeptTabs::default();
        for tab in self.all_tabs() {
            let Some(kept) = kept(tab, is_closing) else { continue };
            if tab.id == self.tab.id {
                all.active = all.tabs.len();
            } else if Some(tab.id) == self.others.beside {
                all.beside = Some(all.tabs.len());
            }
            all.tabs.push(kept);
        }
        all.write(file)
    }
}
