//! Saving, and the record of which revision of the board its file and its autosave hold.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use glidefield_format::{Destination, Files, WriteError};
use glidefield_model::Pattern;

use super::DocumentWorker;
use crate::autosave::Recovery;
use crate::error::DocumentError;
use crate::event::Event;
use crate::file::{BoardFile, Doubt};
use crate::history::{EraState, Revision};
use crate::status::{About, Activity};

/// The least time from an edit to its autosave.
const AUTOSAVE_DELAY: Duration = Duration::from_millis(400);
/// The least time between autosaves, as a multiple of the time that copying the board takes.
const AUTOSAVE_SHARE: u32 = 40;
/// Where a document's board is saved and autosaved, and which version of the user's edits each place holds.
#[derive(Default)]
pub(super) struct Storage {
    /// The file of each pattern in the undo history, keyed by the id of the era (span of history) in which that pattern
    /// was opened or made. A cleared or random board has no file, and undoing the clear or fill brings the old
    /// pattern's file back.
    files: BTreeMap<u64, BoardFile>,
    /// The version of the user's edits that was last saved or opened, and so needs no saving. `None` after an autosave
    /// is restored.
    pub saved: Option<Revision>,
    /// How many boards have been opened. If this count changes while a save or autosave is running, that save is of an
    /// earlier board.
    pub(super) opened: u64,
    /// The folder in which each document's autosave gets a folder of its own. `None` if autosaving is off.
    pub autosaves: Option<PathBuf>,
    /// This document's autosave folder. `None` if there is none yet, or while a job has taken it to write to.
    pub(super) recovery: Option<Recovery>,
    /// The version of the edits that the autosave holds, or that is being written to it.
    pub(super) autosaved: Option<Revision>,
    /// When the next autosave is to begin, if one is planned.
    pub(crate) autosave_due: Option<Instant>,
    /// When the last autosave of this board began.
    pub(super) autosave_began: Option<Instant>,
}

impl Storage {
    pub(crate) fn new(autosaves: Option<PathBuf>) -> Self {
        Self { saved: Some(Revision::default()), autosaves, ..Self::default() }
    }

    /// Resets the record for a newly opened board, and deletes the old board's autosave. `file` is where the new board
    /// came from. `recovery` is the autosave from which it was restored, if any, in which case it starts as unsaved.
    pub(crate) fn begin(&mut self, file: Option<BoardFile>, recovery: Option<Recovery>) {
        self.discard_autosave();
        let first = Some(Revision::default());
        if recovery.is_some() {
            self.saved = None;
            self.autosaved = first;
        } else {
            self.saved = first;
            self.autosaved = None;
        }
        // Record the new board's file under the key 0. The key is the id of an era (a span of undo history), and a new
        // board's history starts with era 0.
        self.files = file.into_iter().map(|file| (0, file)).collect();
        self.recovery = recovery;
        self.opened += 1;
        self.autosave_began = None;
    }

    /// When to autosave an edit that is made `now`, if copying the board takes the time `cost`: after a short delay,
    /// and no sooner than `AUTOSAVE_SHARE` times `cost` after the last autosave began.
    pub(super) fn autosave_time(&self, now: Instant, cost: Duration) -> Instant {
        self.autosave_began.map_or(now, |last| last + AUTOSAVE_SHARE * cost).max(now + AUTOSAVE_DELAY)
    }

    /// Forgets that the board has been autosaved, so that it is autosaved again. The last attempt may not have
    /// finished.
    pub(crate) fn autosave_again(&mut self) {
        self.autosaved = None;
    }

    /// Deletes this document's autosave from the disk, and cancels any autosave that was planned.
    pub(crate) fn discard_autosave(&mut self) {
        if let Some(recovery) = self.recovery.take() {
            recovery.discard();
        }
        self.autosaved = None;
        self.autosave_due = None;
    }
}

impl DocumentWorker {
    /// A copy of the board's cells and settings, with its name and comments. Its rule runs forwards.
    pub(super) fn pattern(&mut self) -> Result<Pattern, DocumentError> {
        let About { name, comments, .. } = About::clone(self.board.about());
        let body = self.board.current.engine.snapshot()?;
        let mut setting = self.board.forward_setting();
        setting.set_generation(&setting.signed_generation());
        Ok(Pattern { name, comments, setting, body })
    }

    /// The file that the present board came from or was last saved to, if it has one.
    pub(super) fn file(&self) -> Option<&BoardFile> {
        self.storage.files.get(&self.board.settled_era_state().root)
    }

    /// A reader and writer of pattern and rule files. It uses this document's rule folders, and passes its warnings
    /// about the files to this document.
    pub(super) fn files(&self) -> Files {
        Files::new(self.setup.rules.clone(), self.setup.engine.notices.clone()).without_file_names()
    }

    /// A reader and writer of pattern and rule files, which also looks for rules in the folder of the board's own file.
    pub(super) fn files_nearby(&self) -> Files {
        match self.file() {
            Some(file) => self.files().beside(&file.path),
            None => self.files(),
        }
    }

    /// Starts a background job that saves the board to the `chosen` file, which the user has agreed to replace. With
    /// `None` it saves to the board's own file. If the user must be asked first, nothing is saved, and the window is
    /// sent a [`Doubt`] that says why.
    pub(super) fn save(&mut self, chosen: Option<PathBuf>) -> Result<(), DocumentError> {
        let &EraState { root, ref edited_at, ref calendar, .. } = self.board.era_state();
        // `revision` identifies the version of the edits that is saved, and `root` is the id under which the board's
        // file is recorded. Neither is recorded if another board is opened before the save ends.
        let revision = self.board.revision();
        // The farthest generation to which the board can go back without losing an edit.
        let since = calendar.generation_at(&edited_at.clone().max(self.board.leg_start()));
        let own = || BoardFile::destination(self.file(), &self.board.setting().signed_generation(), &since);
        let is_confirmed = chosen.is_some();
        let path = match chosen.map_or_else(own, Ok) {
            Ok(path) => path,
            Err(doubt) => {
                self.tell(Event::Doubt(doubt));
                return Ok(());
            }
        };
        let pattern = self.pattern()?;
        let opened = self.storage.opened;
        let files = self.files();
        let write = move |_: &_| {
            let destination = Destination::named(&path)?;
            match files.save(&pattern, &if is_confirmed { destination.confirmed() } else { destination }) {
                Ok(_) => Ok(Ok(BoardFile::saved(path, &pattern.setting.signed_generation()))),
                Err(WriteError::WouldLose { lost, .. }) => Ok(Err(Doubt::WouldLose { file: path, lost })),
                Err(error) => Err(error.into()),
            }
        };
        self.jobs.start(Activity::Saving, write, move |worker, saved| {
            match saved {
                Ok(file) => {
                    worker.tell(Event::Saved(file.path.clone()));
                    if worker.storage.opened == opened {
                        worker.storage.files.insert(root, file);
                        worker.storage.saved = Some(revision);
                    }
                }
                Err(doubt) => worker.tell(Event::Doubt(doubt)),
            }
            Ok(())
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_board_is_autosaved_at_once_and_then_seldom() {
        let (mut storage, start, cost) = (Storage::new(None), Instant::now(), Duration::from_secs(1));
        assert_eq!(storage.autosave_time(start, cost), start + AUTOSAVE_DELAY);
        storage.autosave_began = Some(start);
        assert_eq!(storage.autosave_time(start + cost, cost), start + 40 * cost);
        assert_eq!(storage.autosave_time(start + 60 * cost, cost), start + 60 * cost + AUTOSAVE_DELAY);
    }
}
