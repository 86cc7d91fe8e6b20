//! Decides when unsaved work is autosaved. `autosave.rs` has the files and their format.
//!
//! An autosave is wanted while the board's revision is neither the saved one nor the autosaved one. It begins shortly
//! after the edit, and on a large board no sooner than a multiple of the time that a copy takes, so that copying takes
//! only a small share of the time.
//!
//! The worker copies the board, and a job writes the copy. That job owns the autosave's folder until it returns, and
//! only one runs at a time. A failed write is tried again, and the user is told only of the first failure in a row.

use std::time::Instant;

use super::DocumentWorker;
use crate::autosave::Recovery;
use crate::error::DocumentError;
use crate::event::Event;
use crate::status::Activity;

impl DocumentWorker {
    /// Starts a background job that autosaves the board, if it has unsaved edits and an autosave is due. If one is not
    /// due yet, records when it will be. Deletes the autosave once nothing is unsaved, or autosaving is off.
    pub(super) fn autosave(&mut self) -> Result<(), DocumentError> {
        // A `revision` identifies a version of the user's edits.
        let revision = Some(self.board.revision());
        // `opened` counts the boards opened so far, and so shows whether the board is replaced while it is being
        // autosaved.
        let opened = self.storage.opened;
        let due = self.storage.autosave_due.take();
        if self.board.is_replaying() || self.jobs.is_running(Activity::Autosaving) {
            return Ok(());
        }
        let Some(autosaves) = self.storage.autosaves.clone().filter(|_| self.storage.saved != revision) else {
            self.storage.discard_autosave();
            return Ok(());
        };
        if self.storage.autosaved == revision {
            return Ok(());
        }
        let due = due.unwrap_or_else(|| self.storage.autosave_time(Instant::now(), self.board.snapshot_time()));
        if due > Instant::now() {
            self.storage.autosave_due = Some(due);
            return Ok(());
        }
        self.storage.autosaved = revision;
        self.storage.autosave_began = Some(Instant::now());
        let pattern = self.pattern()?;
        let file = self.file().cloned();
        // `recovery` is the folder that holds this document's autosave.
        let recovery = self.storage.recovery.take();
        let write = move |_: &_| match recovery.map_or_else(|| Recovery::create(&autosaves), Ok) {
            Ok(mut recovery) => Ok((recovery.write(pattern, file), Some(recovery))),
            Err(error) => Ok((Err(error), None)),
        };
        self.jobs.start(Activity::Autosaving, write, move |worker, (written, recovery)| {
            let was_failing = std::mem::replace(&mut worker.autosave_fails, written.is_err());
            // If another board has been opened meanwhile, this autosave is of the old board, and is deleted.
            if worker.storage.opened == opened {
                worker.storage.recovery = recovery;
                if written.is_err() {
                    worker.storage.autosave_again();
                }
            } else if let Some(recovery) = recovery {
                recovery.discard();
            }
            if let Some(error) = written.err().filter(|_| !was_failing) {
                worker.tell(Event::Notice(format!("Autosave has failed, and keeps trying: {error}")));
            }
            Ok(())
        });
        Ok(())
    }
}
