//! The commands that replace the board. The new one is read and put on an engine by a job, so that it can be
//! given up, and the old one stays until it is ready.

use std::fmt;
use std::path::PathBuf;

use glidefield_device::DeviceError;
use glidefield_engine::{Board, EngineError, Options};
use glidefield_format::{Files, Format};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Bounds, Pattern, Rule};
use glidefield_tasks::{BoardOptions, Start};

use super::board::UndoableBoard;
use super::change::Checkpoint;
use super::file::{BoardFile, FileFingerprint};
use super::history::{EraState, Revision};
use super::worker::DocumentWorker;
use super::{About, Activity, Command, DocumentError, Event, PatternSource, Recovery};

impl From<Pattern> for PatternSource {
    fn from(pattern: Pattern) -> Self {
        Self::Made(Box::new(Start { pattern, ..Start::default() }))
    }
}

impl PatternSource {
    /// What the clipboard holds: a pattern, or a file that was copied in a file manager. On Wayland that stands in for
    /// dropping it, which winit does not report.
    pub fn pasted(text: &str) -> Self {
        let line = text.trim();
        let decoded =
            line.strip_prefix("file://").map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
        let file = PathBuf::from(decoded.as_deref().unwrap_or(line));
        if file.is_absolute() && file.is_file() {
            Self::File(file, BoardOptions::default())
        } else {
            Self::Text(text.into())
        }
    }

    /// The board, and whether it says what its rule is. An apgcode means nothing without one, so a bare one takes the
    /// `current` rule.
    pub(super) fn read(self, files: &Files, current: Rule) -> Result<(Start, bool), DocumentError> {
        let (loaded, mut options) = match self {
            Self::File(file, options) => {
                (files.clone().choosing(options.rule_text.as_deref()).read_path(&file, None)?, options)
            }
            Self::Text(text) => (files.read_pasted(&text)?, BoardOptions::default()),
            Self::Made(start) => return Ok((*start, true)),
        };
        let rule_stated = loaded.rule_stated;
        if loaded.format == Format::Apgcode && !rule_stated {
            options.rule.get_or_insert(RuleSpec { rule: current, grid: None });
        }
        Ok((options.start(Some(loaded), files.notices())?, rule_stated))
    }
}

/// How things stood when a new board was asked for.
struct OpenContext {
    options: Options,
    /// How often the device had been replaced.
    device: u32,
    /// The revision that the user was ready to lose, or `None` once they have been asked again.
    revision: Option<Revision>,
    /// Why the GPU would not take the board, if it did not.
    refusal: Option<DeviceError>,
}

impl OpenContext {
    /// Puts `first` on the engine that was asked for, or on the CPU if the GPU fails.
    fn fill(&mut self, first: &Checkpoint) -> Result<Board, EngineError> {
        match first.open(&self.options) {
            Err(EngineError::Device(error)) if self.options.gpu.is_some() => {
                self.refusal = Some(error);
                first.open(&self.options.without_gpu())
            }
            opened => opened,
        }
    }
}

/// A board that is ready to replace the document's.
pub struct Prepared {
    order: OpenContext,
    opened: Board,
    first: Checkpoint,
    about: About,
    /// What is worth showing.
    area: Option<Bounds>,
    file: Option<BoardFile>,
    /// The autosave from which it came.
    recovery: Option<Recovery>,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Prepared").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Prepared {
    fn new(start: Start, file: Option<BoardFile>, mut order: OpenContext) -> Result<Box<Self>, DocumentError> {
        let marked = start.tracked_cell();
        let Start { mut pattern, soup, puzzle, .. } = start;
        let bounds = pattern.body.bounds().into_iter().chain(soup.map(|soup| soup.area.into()));
        let area = pattern.setting.topology.worth_seeing(bounds.reduce(|a: Bounds, b| a.union(&b)));
        let about = About { name: pattern.name.take(), comments: std::mem::take(&mut pattern.comments), puzzle };
        let first = Checkpoint { pattern, soup, tracking: None, marked };
        let opened = order.fill(&first)?;
        Ok(Box::new(Self { order, opened, first, about, area, file, recovery: None }))
    }
}

impl DocumentWorker {
    fn order(&self) -> OpenContext {
        let (options, device) = (self.board.current.options.clone(), self.publisher.status.device);
        OpenContext { options, device, revision: Some(self.board.revision()), refusal: None }
    }

    /// Brings a board that has just been taken up into line with what has happened since it was ordered.
    fn receive_order(&mut self, OpenContext { options, device, refusal, .. }: OpenContext) {
        if let Some(error) = refusal {
            self.board.current.options = self.board.current.options.without_gpu();
            self.tell(Event::Notice(format!("The new board is on the CPU, because {error}.")));
        } else if (options.kind, device) != (self.board.current.options.kind, self.publisher.status.device) {
            self.board.rebuild();
        }
    }

    pub(super) fn open(&mut self, source: PatternSource) {
        self.forget_opening();
        let order = self.order();
        let file = match source {
            PatternSource::Made(start) => {
                return self.jobs.start(Activity::Filling, |_| Prepared::new(*start, None, order), Self::install);
            }
            // An autosave names the file, and may be restored by a program that runs in another folder.
            PatternSource::File(ref file, _) if file.as_os_str() != "-" => std::path::absolute(file).ok(),
            PatternSource::File(..) | PatternSource::Text(_) => None,
        };
        let (archive, files, rule) = (file.clone(), self.files(), self.board.setting().rule.clone());
        self.jobs.start(
            Activity::Opening,
            move |_| {
                let stamp = file.as_deref().and_then(FileFingerprint::of);
                Ok(source.read(&files, rule).and_then(|(start, _)| {
                    let file = file.map(|path| BoardFile::opened(path, stamp, &start));
                    Prepared::new(start, file, order)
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

    pub(super) fn recover(&mut self, recovery: Recovery) {
        self.forget_opening();
        let order = self.order();
        let prepare = |_: &_| {
            let start = Start { pattern: recovery.read()?, ..Start::default() };
            let mut prepared = Prepared::new(start, recovery.board_file(), order)?;
            prepared.recovery = Some(recovery);
            Ok(prepared)
        };
        self.jobs.start(Activity::Opening, prepare, |worker, prepared| worker.receive(Command::Install(prepared)));
    }

    /// Makes `prepared` the board, unless that would drop edits which were made while it was being read.
    pub(super) fn install(&mut self, mut prepared: Box<Prepared>) -> Result<(), DocumentError> {
        let revision = self.board.revision();
        if prepared.order.revision.take().is_some_and(|old| old != revision) && self.storage.saved != Some(revision) {
            self.tell(Event::Postponed(prepared));
            return Ok(());
        }
        let Prepared { order, opened, first, about, area, file, recovery } = *prepared;
        let board =
            UndoableBoard::holding(opened, first, about, &self.board.current.options, self.board.history.budget);
        let UndoableBoard { trails, series, .. } = std::mem::replace(&mut self.board, board);
        (self.board.trails, self.board.series) = (trails, series);
        self.interrupt();
        self.storage.begin(file.clone(), recovery);
        self.publisher.status.series.clear();
        self.forecaster.forget();
        self.publisher.invalidate();
        self.tell(Event::Opened { file: file.map(|file| file.path), area });
        self.receive_order(order);
        self.board.record_trails(true)
    }

    pub(super) fn adopt(
        &mut self,
        mut pattern: Pattern,
        label: &'static str,
        is_new: bool,
    ) -> Result<(), DocumentError> {
        let about = About { name: pattern.name.take(), comments: std::mem::take(&mut pattern.comments), puzzle: None };
        let (first, mut order) = (Checkpoint { pattern, soup: None, tracking: None, marked: None }, self.order());
        let (opened, root) = (order.fill(&first)?, self.board.marks().root);
        self.interrupt();
        self.board.restart(label, opened, first, about);
        if !is_new {
            let (here, marks) = (self.board.here().clone(), self.board.marks().clone());
            self.board.history.set_marks(&here, EraState { root, ..marks });
        }
        self.finish();
        self.receive_order(order);
        self.board.record_trails(is_new)
    }

    /// Starts again at generation 0, with random cells of a density and seed or with none, in a way that can be undone.
    pub(super) fn refill(&mut self, random: Option<(f64, u64)>) {
        let (first, mut order) = (self.board.refilled(random), self.order());
        let build = move |_: &_| Ok((order.fill(&first)?, first, order));
        self.jobs.start(Activity::Filling, build, move |worker, (opened, first, order)| {
            worker.finish();
            worker.board.restart(
                if random.is_some() { "Reset Random" } else { "Clear" },
                opened,
                first,
                About::default(),
            );
            worker.finish();
            worker.publisher.awaited = true;
            worker.receive_order(order);
            if random.is_some() && worker.board.setting().topology.area().is_none_or(|area| area.bits() > 64) {
                worker.reshaped()?;
            }
            worker.board.record_trails(true)
        });
    }
}
