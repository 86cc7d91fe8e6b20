//! The commands that replace the board. The new one is read and put on an engine by a job, so that it can be
//! given up, and the old one stays until it is ready.

use glidefield_model::Pattern;
use glidefield_tasks::{BoardOptions, Start};

use super::DocumentWorker;
use crate::autosave::Recovery;
use crate::board::UndoableBoard;
use crate::change::Checkpoint;
use crate::command::Command;
use crate::error::DocumentError;
use crate::event::Event;
use crate::file::{BoardFile, FileFingerprint};
use crate::history::EraState;
use crate::prepared::{OpenContext, Prepared};
use crate::source::PatternSource;
use crate::status::{About, Activity};

impl DocumentWorker {
    /// Records the engine's options, the GPU device and the version of the edits now, as a new board starts to load.
    fn open_context(&self) -> OpenContext {
        OpenContext {
            options: self.board.current.options.clone(),
            device: self.publisher.status.device,
            revision: Some(self.board.revision()),
            refusal: None,
        }
    }

    /// Brings a newly opened board up to date with what has happened since it was asked for. If the GPU refused the
    /// board, bars the GPU and tells the user. If the chosen engine or the GPU device has changed meanwhile, rebuilds
    /// the board.
    fn reconcile_with(&mut self, OpenContext { options, device, refusal, .. }: OpenContext) {
        if let Some(error) = refusal {
            self.board.current.options = self.board.current.options.without_gpu();
            self.tell(Event::Notice(format!("The new board is on the CPU, because {error}.")));
        } else if options.kind != self.board.current.options.kind || device != self.publisher.status.device {
            self.board.rebuild();
        }
    }

    /// Starts a background job that reads `source` and puts it on an engine, to replace the board. Any earlier opening
    /// is cancelled. For an archive of several patterns, the window is asked to choose one instead.
    pub(super) fn open(&mut self, source: PatternSource) {
        self.forget_opening();
        let context = self.open_context();
        let file = match source {
            PatternSource::Made(start) => {
                return self.jobs.start(Activity::Filling, |_| Prepared::new(*start, None, context), Self::install);
            }
            // Make the path absolute: an autosave stores it, and may be restored by a program that runs in another
            // folder. The path "-" means standard input.
            PatternSource::File(ref file, _) if file.as_os_str() != "-" => std::path::absolute(file).ok(),
            PatternSource::File(..) | PatternSource::Text(_) => None,
        };
        let options = match &source {
            PatternSource::File(_, options) => options.clone(),
            _ => BoardOptions::default(),
        };
        let archive = file.clone();
        let files = self.files();
        let rule = self.board.setting().rule.forwards();
        self.jobs.start(
            Activity::Opening,
            move |_| {
                let stamp = file.as_deref().and_then(FileFingerprint::of);
                Ok(source.read(&files, rule).and_then(|(start, _)| {
                    let file = file.map(|path| BoardFile::opened(path, stamp, options, &start));
                    Prepared::new(start, file, context)
                }))
            },
            |worker, prepared| {
                match (prepared, archive) {
                    (Err(DocumentError::Read(error)), Some(file)) if error.members().is_some() => {
                        worker.tell(Event::Archive { file, members: error.members().unwrap_or_default().to_vec() });
                    }
                    (prepared, _) => worker.receive(Command::Install(prepared?))?,
                }
                Ok(())
            },
        );
    }

    /// Starts a background job that reads the autosave `recovery` and puts it on an engine, to replace the board.
    pub(super) fn recover(&mut self, recovery: Recovery) {
        self.forget_opening();
        let context = self.open_context();
        let prepare = |_: &_| {
            let start = Start { pattern: recovery.read()?, ..Start::default() };
            let mut prepared = Prepared::new(start, recovery.board_file(), context)?;
            prepared.recovery = Some(recovery);
            Ok(prepared)
        };
        self.jobs.start(Activity::Opening, prepare, |worker, prepared| worker.receive(Command::Install(prepared)));
    }

    /// Replaces the board and its undo history by `prepared`. If that would lose unsaved edits that were made while it
    /// was being read, `prepared` is sent to the window in `Event::Postponed` instead.
    pub(super) fn install(&mut self, mut prepared: Box<Prepared>) -> Result<(), DocumentError> {
        // A `revision` identifies a version of the user's edits.
        let revision = self.board.revision();
        if prepared.context.revision.take().is_some_and(|old| old != revision) && self.storage.saved != Some(revision) {
            self.tell(Event::Postponed(prepared));
            return Ok(());
        }
        let Prepared { context, opened, first, about, area, file, recovery } = *prepared;
        let board =
            UndoableBoard::holding(opened, first, about, &self.board.current.options, self.board.history.budget);
        // `series` is the population graph.
        let UndoableBoard { trails, series, .. } = std::mem::replace(&mut self.board, board);
        self.board.trails = trails;
        self.board.series = series;
        self.interrupt();
        self.storage.begin(file.clone(), recovery);
        self.publisher.status.series.clear();
        self.forecaster.forget();
        self.publisher.invalidate();
        self.tell(Event::Opened { file: file.map(|file| file.path), area });
        self.reconcile_with(context);
        // Start a new record of each cell's age and activity (the trails). `true` erases the old board's record.
        self.board.record_trails(true)
    }

    /// Replaces the board by `pattern`, which was made elsewhere, as an undo entry called `label`. Unless `is_new`, the
    /// pattern is a later version of the same board, and so keeps the board's file and trails (cell ages).
    pub(super) fn adopt(
        &mut self,
        mut pattern: Pattern,
        label: &'static str,
        is_new: bool,
    ) -> Result<(), DocumentError> {
        let about = About { name: pattern.name.take(), comments: std::mem::take(&mut pattern.comments), puzzle: None };
        let first = Checkpoint { pattern, soup: None, tracking: None, marked: None };
        let mut context = self.open_context();
        let opened = context.fill(&first)?;
        // `root` is the id under which the board's file is recorded. A later version of the same board keeps that id,
        // and so keeps the file.
        let root = self.board.era_state().root;
        self.interrupt();
        self.board.restart(label, opened, first, about);
        if !is_new {
            let here = self.board.here().clone();
            let era_state = self.board.era_state().clone();
            self.board.history.set_era_state(&here, EraState { root, ..era_state });
        }
        self.finish();
        self.reconcile_with(context);
        self.board.record_trails(is_new)
    }

    /// Starts a background job that replaces the board by a new one at generation 0, which can be undone. `random` is
    /// the density (the chance that a cell is live) and the seed of a random fill. With `None` the new board is empty.
    pub(super) fn refill(&mut self, random: Option<(f64, u64)>) {
        let first = self.board.refilled(random);
        let mut context = self.open_context();
        let build = move |_: &_| Ok((context.fill(&first)?, first, context));
        self.jobs.start(Activity::Filling, build, move |worker, (opened, first, context)| {
            worker.finish();
            worker.board.restart(
                if random.is_some() { "Reset Random" } else { "Clear" },
                opened,
                first,
                About::default(),
            );
            worker.finish();
            worker.publisher.awaited = true;
            worker.reconcile_with(context);
            // On an unbounded or huge board, tell the window where the random cells are.
            if random.is_some() && worker.board.setting().topology.area().is_none_or(|area| area.bits() > 64) {
                worker.reshaped()?;
            }
            // Start a new record of each cell's age and activity (the trails). `true` erases the old board's record.
            worker.board.record_trails(true)
        });
    }
}
