//! The commands that keep the board and pass it around: saving, autosaving, the clipboard and exports.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_engine::{self as engine, EngineKind, Options};
use glidefield_format::{self as format, Destination, Files, Format, WriteError};
use glidefield_model::{Pattern, Setting, Topology};
use glidefield_render::export::{self, Animation, Shot};
use glidefield_tasks::Start;

use super::file::{BoardFile, Doubt};
use super::history::{EraState, Revision};
use super::worker::DocumentWorker;
use super::{About, Activity, Clip, Command, DocumentError, Event, PatternSource, Recovery};

/// The least time from an edit to its autosave.
const AUTOSAVE_DELAY: Duration = Duration::from_millis(400);
/// The least time between autosaves, as a multiple of what a copy of the board takes.
const AUTOSAVE_SHARE: u32 = 40;
/// The most live cells that go to the clipboard. Their RLE is about 100 MB.
const MOST_COPIED: u64 = 1 << 26;

/// Where a document's work is kept.
#[derive(Default)]
pub(super) struct Storage {
    /// By the root of the boards that belong to it. New cells have no file, and undoing them brings the old one back.
    files: BTreeMap<u64, BoardFile>,
    /// The revision that a file holds, or that needs no saving.
    pub saved: Option<Revision>,
    /// How many boards have been opened. A save that ends after the next one says nothing of that.
    opened: u64,
    pub autosaves: Option<PathBuf>,
    /// The folder of the autosave, unless a job is writing to it.
    recovery: Option<Recovery>,
    autosaved: Option<Revision>,
    pub(crate) autosave_due: Option<Instant>,
    /// When the last autosave of this board began.
    autosave_began: Option<Instant>,
}

impl Storage {
    pub(crate) fn new(autosaves: Option<PathBuf>) -> Self {
        Self { saved: Some(Revision::default()), autosaves, ..Self::default() }
    }

    /// Starts to keep another board, which came from `file`, by way of `recovery` if its edits were not saved there.
    pub(crate) fn begin(&mut self, file: Option<BoardFile>, recovery: Option<Recovery>) {
        self.discard_autosave();
        let first = Some(Revision::default());
        (self.saved, self.autosaved) = if recovery.is_some() { (None, first) } else { (first, None) };
        self.files = file.into_iter().map(|file| (0, file)).collect();
        (self.recovery, self.opened) = (recovery, self.opened + 1);
        self.autosave_began = None;
    }

    /// When to autosave an edit that is made `now`, if a copy of the board takes `cost`.
    fn autosave_time(&self, now: Instant, cost: Duration) -> Instant {
        self.autosave_began.map_or(now, |last| last + AUTOSAVE_SHARE * cost).max(now + AUTOSAVE_DELAY)
    }

    /// Forgets that the board has been autosaved, in case its copy was cut short.
    pub(crate) fn autosave_again(&mut self) {
        self.autosaved = None;
    }

    pub(crate) fn discard_autosave(&mut self) {
        self.recovery.take().into_iter().for_each(Recovery::discard);
        (self.autosaved, self.autosave_due) = (None, None);
    }
}

impl DocumentWorker {
    pub(super) fn pattern(&mut self) -> Result<Pattern, DocumentError> {
        let About { name, comments, .. } = About::clone(self.board.about());
        Ok(Pattern {
            name,
            comments,
            setting: self.board.setting().clone(),
            body: self.board.current.engine.snapshot()?,
        })
    }

    pub(super) fn file(&self) -> Option<&BoardFile> {
        self.storage.files.get(&self.board.settled_marks().root)
    }

    pub(super) fn files(&self) -> Files {
        Files::new(self.setup.rules.clone(), self.setup.engine.notices.clone()).without_file_names()
    }

    /// The same, for what may name a rule that lies beside the board's file.
    pub(super) fn files_nearby(&self) -> Files {
        self.file().iter().fold(self.files(), |files, file| files.beside(&file.path))
    }

    /// Saves to the `chosen` file, which the user has agreed to replace, or else to the board's own if there is no doubt that that is meant.
    pub(super) fn save(&mut self, chosen: Option<PathBuf>) -> Result<(), DocumentError> {
        let (&EraState { root, ref edited_at, .. }, revision) = (self.board.marks(), self.board.revision());
        let since = edited_at.clone().max(self.board.history.span().0);
        let own = || BoardFile::destination(self.file(), &self.board.setting().generation, &since);
        let is_confirmed = chosen.is_some();
        let path = match chosen.map_or_else(own, Ok) {
            Ok(path) => path,
            Err(doubt) => {
                self.tell(Event::Doubt(doubt));
                return Ok(());
            }
        };
        let (pattern, opened, files) = (self.pattern()?, self.storage.opened, self.files());
        let write = move |_: &_| {
            let destination = Destination::named(&path)?;
            match files.save(&pattern, &if is_confirmed { destination.confirmed() } else { destination }) {
                Ok(_) => Ok(Ok(BoardFile::saved(path, &pattern.setting.generation))),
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

    /// Keeps a copy of edits that no file holds, shortly after they are made.
    pub(super) fn autosave(&mut self) -> Result<(), DocumentError> {
        let (revision, opened) = (Some(self.board.revision()), self.storage.opened);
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
        (self.storage.autosaved, self.storage.autosave_began) = (revision, Some(Instant::now()));
        let (pattern, file, recovery) = (self.pattern()?, self.file().cloned(), self.storage.recovery.take());
        let write = move |_: &_| match recovery.map_or_else(|| Recovery::create(&autosaves), Ok) {
            Ok(mut recovery) => Ok((recovery.write(pattern, file), Some(recovery))),
            Err(error) => Ok((Err(error), None)),
        };
        self.jobs.start(Activity::Autosaving, write, move |worker, (written, recovery)| {
            let was_failing = std::mem::replace(&mut worker.autosave_fails, written.is_err());
            if worker.storage.opened == opened {
                worker.storage.recovery = recovery;
                if written.is_err() {
                    worker.storage.autosave_again();
                }
            } else {
                recovery.into_iter().for_each(Recovery::discard);
            }
            if let Some(error) = written.err().filter(|_| !was_failing) {
                worker.tell(Event::Notice(format!("Autosave has failed, and keeps trying: {error}")));
            }
            Ok(())
        });
        Ok(())
    }

    /// Sends the selection to the clipboard, as RLE with the rule. If it is to be `described`, the name and the comments
    /// go with it, and the whole board stands in for no selection.
    pub(super) fn copy(&mut self, described: bool) -> Result<(), DocumentError> {
        const TOO_MANY: DocumentError =
            DocumentError::Refused("the clipboard takes at most 2^26 live cells; save a file instead");
        let mut setting = Setting { rule: self.board.setting().rule.clone(), ..Setting::default() };
        let cells = match self.board.selection {
            None if described && self.board.current.engine.differing()? > MOST_COPIED.into() => return Err(TOO_MANY),
            None if described => {
                setting = Setting { generation: setting.generation, ..self.board.setting().clone() };
                self.board.current.engine.snapshot()?.into_cells()?
            }
            Some(_) if described && setting.rule.is_triangular() => self.isolated()?.0.body.into_cells()?,
            _ => self.board.planner().lift()?.cells,
        };
        if cells.count() > MOST_COPIED {
            return Err(TOO_MANY);
        }
        let About { name, comments, .. } = About::clone(self.board.about());
        let files = self.files();
        self.start_job(Activity::Copying, move |_| {
            let clip = (!cells.is_empty()).then(|| Clip::of(&cells, Some(setting.rule.clone()))).transpose()?;
            // On the plane, a reader of a post has no use for the position, unless it says which way up triangles are.
            let is_loose = setting.topology == Topology::Plane && !setting.rule.is_triangular();
            let cells = clip.as_ref().filter(|_| is_loose).map_or(cells, |clip| clip.cells.clone());
            let pattern = Pattern { name, comments, setting, body: cells.into() };
            let text =
                if described { files.to_bytes(&pattern, Format::Rle)? } else { format::to_rle(&pattern)?.into() };
            Ok(Event::Copied { text: String::from_utf8_lossy(&text).into_owned(), clip: clip.map(Arc::new), described })
        });
        Ok(())
    }

    pub(super) fn read_clip(&mut self, source: PatternSource) {
        self.jobs.cancel(|kind| kind == Activity::Reading);
        let (files, current) = (self.files_nearby(), self.board.setting().rule.clone());
        let read = move |_: &_| {
            let (Start { pattern, .. }, rule_stated) = source.read(&files, current)?;
            let rule = pattern.setting.rule.clone();
            // A rule with no cells is pasted as the board's rule.
            let is_rule = rule.file().is_some() && pattern.body.bounds().is_none();
            Ok((
                (!is_rule).then(|| Clip::of(&*pattern.body.cells()?, rule_stated.then(|| rule.clone()))).transpose()?,
                rule,
            ))
        };
        self.jobs.start(Activity::Reading, read, |worker, (clip, rule)| {
            let Some(clip) = clip else {
                worker.tell(Event::Notice(format!("The rule is now {rule}.")));
                return worker.receive(Command::SetRule(rule));
            };
            worker.tell(Event::Clip(Arc::new(clip)));
            Ok(())
        });
    }

    pub(super) fn export(
        &mut self,
        shot: Shot,
        animation: Option<Animation>,
        file: PathBuf,
    ) -> Result<(), DocumentError> {
        let gpu = self.board.current.options.gpu.clone().ok_or(DocumentError::NO_GPU)?;
        let written = Event::Notice(format!("Wrote {}", file.display()));
        let Some(animation) = animation else {
            let picture = shot.take(&mut *self.board.current.engine, self.board.trails.as_ref())?;
            self.start_job(Activity::Exporting, move |_| {
                Ok(export::png(&gpu, &picture, &shot, &file).map(|()| written)?)
            });
            return Ok(());
        };
        let (frames, pattern) = (animation.frames()?, self.pattern()?);
        let options = Options { kind: EngineKind::Auto, interactive: false, ..self.board.current.options.clone() };
        self.start_job(Activity::Exporting, move |control| {
            let (mut engine, mut done) = (engine::open(&pattern, &options)?, 0);
            drop(pattern);
            export::gif(&gpu, &mut *engine, (&shot, &animation), &file, &control.cancel, || {
                done += 1;
                control.report(done, frames);
            })?;
            Ok(written)
        });
        Ok(())
    }

    pub(super) fn export_series(&mut self, file: PathBuf) {
        let series = self.publisher.status.series.clone();
        self.start_job(Activity::Exporting, move |_| {
            match glidefield_process::replace::write_atomically(&file, |out| series.write_csv(out)) {
                Ok(()) => Ok(Event::Notice(format!("Wrote {}", file.display()))),
                Err(cause) => Err(DocumentError::File { file, cause }),
            }
        });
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
