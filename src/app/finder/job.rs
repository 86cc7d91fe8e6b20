//! One search, from the copying of the board to its last find. The window never waits for any of it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use glidefield_document::{Clip, Command, Document, DocumentStatus, PasteMode};
use glidefield_engine::{Budget, Cancel};
use glidefield_find::{FindError, Goal, Limits, News, Outcome, Problem, Progress, Search, Solution, Summary, Traffic};
use glidefield_model::{Cells, Paint, Pattern, Point, Rect, Setting};

use super::form::{FindForm, Kind};
use super::source::Source;
use crate::background;
use crate::thumbnails::PatternLocation;

/// How often a running search is asked for its finds and its progress.
const POLL_INTERVAL: Duration = Duration::from_millis(80);
/// Measuring a reaction's spaceships is given up after this long.
const MEASURING_TIME: Duration = Duration::from_secs(10);
/// A placement's picture shows the board to this many cells around the piece.
const PICTURE_MARGIN: i64 = 16;

/// One solution, with what the list shows of it.
pub(crate) struct ListedFind {
    /// How many finds came before it.
    pub number: usize,
    pub solution: Arc<Solution>,
    /// The smallest rectangle that holds the piece, or all of a solution that is no placement.
    pub area: Rect,
    /// What a placement leads to, once that has been worked out, or else why it could not be.
    pub outcome: Option<Result<Outcome, String>>,
    picture: Option<PatternLocation>,
}

impl ListedFind {
    fn new(number: usize, solution: Solution) -> Self {
        let bounds = match &solution.placement {
            Some(placement) => placement.piece.bounds(),
            None => solution.pattern.body.bounds().and_then(|bounds| bounds.to_rect()),
        };
        let area = bounds.unwrap_or(Rect::spanning(Point::default(), Point::default()));
        Self { number, solution: Arc::new(solution), area, outcome: None, picture: None }
    }

    /// What its thumbnail is made from.
    pub(crate) fn picture(&mut self) -> &PatternLocation {
        let Rect { min, max } = self.area;
        let near =
            Rect { min: min.offset(-PICTURE_MARGIN, -PICTURE_MARGIN), max: max.offset(PICTURE_MARGIN, PICTURE_MARGIN) };
        let cropped = || self.solution.pattern.body.cropped(&near).unwrap_or_default();
        self.picture.get_or_insert_with(|| PatternLocation::of_pattern(&Pattern::new(Setting::default(), cropped())))
    }
}

/// A find as a paste.
pub(crate) struct FoundPaste {
    pub clip: Clip,
    /// Where on the board it goes.
    pub area: Rect,
    pub mode: PasteMode,
}

/// What the thread that sets a job up hands back.
struct Begun {
    source: Source,
    search: Option<Search>,
    goal: Option<Goal>,
    traffic: Option<Traffic>,
}

/// A placement whose outcome another thread is working out.
struct PendingOutcome {
    number: usize,
    reply: Receiver<Result<Option<Outcome>, FindError>>,
}

#[derive(Default)]
pub(crate) struct Job {
    pub kind: Kind,
    beginning: Option<Receiver<Result<Begun, String>>>,
    search: Option<Search>,
    is_stopped: bool,
    /// Whether the board has changed since it was copied.
    is_stale: bool,
    pub source: Option<Source>,
    /// The goal of a search for placements.
    pub goal: Option<Goal>,
    /// The spaceships that were measured.
    pub traffic: Option<Traffic>,
    /// Placements are kept with the cleanest first, and other finds as they came.
    pub finds: Vec<ListedFind>,
    pub progress: Progress,
    /// How the search ended, or why it failed.
    pub end: Option<Result<Summary, String>>,
    /// The number of the find that is to be shown as a paste.
    chosen: Option<usize>,
    /// Whether the first of the list is chosen whenever the list changes, as it is until the user chooses.
    follows_first: bool,
    pending_outcome: Option<PendingOutcome>,
}

/// The text of `error`, which calls what was searched the selection if it `is_selection`.
fn worded(error: &FindError, is_selection: bool) -> String {
    let text = error.to_string();
    if is_selection { text.replace("the pattern", "the selection") } else { text }
}

/// Starts what `form` asks for on `source`.
fn begin(form: &FindForm, source: Source) -> Result<Begun, FindError> {
    let Some(problem) = form.problem(&source)? else {
        let traffic = Traffic::of(&source.pattern, form.measured_at, &Budget::lasting(MEASURING_TIME))?;
        return Ok(Begun { source, search: None, goal: None, traffic: Some(traffic) });
    };
    let goal = if let Problem::Placements(placements) = &problem { Some(placements.goal.clone()) } else { None };
    let search = Search::start(problem, Limits { solutions: form.kind.limit(), ..Limits::default() });
    Ok(Begun { source, search: Some(search), goal, traffic: None })
}

impl Job {
    /// Pauses the board of `document`, and starts on it what `form` asks for.
    pub(super) fn start(form: FindForm, document: &Document, context: &egui::Context) -> Self {
        let kind = form.kind;
        let status = document.status();
        document.send(Command::Pause);
        let asked = form.clone();
        let copy = document.call(move |board| Source::read(board, &status, &asked));
        let beginning = background::start(context, move || {
            let source = copy.recv().map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
            let is_selection = source.selection.is_some();
            begin(&form, source).map_err(|error| worded(&error, is_selection))
        });
        Self { kind, beginning: Some(beginning), follows_first: true, ..Self::default() }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.beginning.is_some() || self.search.is_some()
    }

    /// Ends the search. All that it has found is kept.
    pub(super) fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Takes in what the other threads have sent.
    pub(super) fn update(&mut self, status: &DocumentStatus, context: &egui::Context) {
        self.receive_beginning();
        self.is_stale = self.source.as_ref().is_some_and(|source| !source.is_current(status));
        let is_selection = self.source.as_ref().is_some_and(|source| source.selection.is_some());
        self.receive_outcome();
        let Some(search) = &self.search else { return };
        if self.is_stopped {
            search.stop();
        }
        self.progress = search.progress();
        while let Some(news) = search.news(Duration::ZERO) {
            match news {
                News::Found(solution) => {
                    let mess = |solution: &Solution| solution.placement.as_ref().map(|placement| placement.mess);
                    let at = self.finds.partition_point(|find| mess(&find.solution) <= mess(&solution));
                    self.finds.insert(at, ListedFind::new(self.finds.len(), *solution));
                }
                News::Ended(end) => self.end = Some(end.map_err(|error| worded(&error, is_selection))),
            }
        }
        if self.follows_first {
            self.chosen = self.finds.first().map(|find| find.number);
        }
        self.search.take_if(|_| self.end.is_some());
        context.request_repaint_after(POLL_INTERVAL);
    }

    fn receive_beginning(&mut self) {
        let begun = match self.beginning.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return,
            Some(Err(TryRecvError::Disconnected)) => Err(FindError::Panicked.to_string()),
            Some(Ok(begun)) => begun,
        };
        self.beginning = None;
        match begun {
            Ok(Begun { source, search, goal, traffic }) => {
                self.source = Some(source);
                self.search = search;
                self.goal = goal;
                self.traffic = traffic;
            }
            Err(reason) => self.end = Some(Err(reason)),
        }
    }

    fn receive_outcome(&mut self) {
        let Some(PendingOutcome { number, reply }) = &self.pending_outcome else { return };
        let outcome = match reply.try_recv() {
            Err(TryRecvError::Empty) => return,
            Err(TryRecvError::Disconnected) => Err(FindError::Panicked),
            Ok(outcome) => outcome,
        };
        if let Some(find) = self.finds.iter_mut().find(|find| find.number == *number) {
            find.outcome = outcome.map_err(|error| error.to_string()).transpose();
        }
        self.pending_outcome = None;
    }

    /// Starts to work out what the placement in `row` of the list leads to, unless that is known, or another's is being
    /// worked out. So only the rows that are looked at cost any time.
    pub(crate) fn want_outcome(&mut self, row: usize, context: &egui::Context) {
        let ListedFind { number, solution, outcome, .. } = &self.finds[row];
        if self.pending_outcome.is_none() && outcome.is_none() && solution.placement.is_some() {
            let solution = Arc::clone(solution);
            let reply = background::start(context, move || solution.outcome(None, &Cancel::default()));
            self.pending_outcome = Some(PendingOutcome { number: *number, reply });
        }
    }

    /// The row whose find is to be shown as a paste. A find that replaces cells is not offered once the board has
    /// changed, since it would erase the changes.
    pub(crate) fn placeable_row(&self) -> Option<usize> {
        self.chosen_row().filter(|_| self.kind == Kind::Placements || !self.is_stale)
    }

    /// The row of the list that is chosen.
    pub(crate) fn chosen_row(&self) -> Option<usize> {
        self.finds.iter().position(|find| Some(find.number) == self.chosen)
    }

    pub(crate) fn choose(&mut self, row: usize) {
        self.follows_first = false;
        self.chosen = self.finds.get(row).map(|find| find.number);
    }

    /// Chooses the find that is `rows` farther down the list, going round at its ends.
    pub(crate) fn walk(&mut self, rows: i64) {
        if let Some(row) = self.chosen_row() {
            self.choose((row as i64 + rows).rem_euclid(self.finds.len() as i64) as usize);
        }
    }

    pub(super) fn let_go(&mut self) {
        self.follows_first = false;
        self.chosen = None;
    }

    /// The paste that puts the find in `row` on the board. A piece is added. Any other find replaces the cells that were
    /// searched from, and keeps those around them.
    pub(crate) fn paste(&self, row: usize) -> Option<FoundPaste> {
        let ListedFind { solution, area, .. } = self.finds.get(row)?;
        let Source { pattern, around, .. } = self.source.as_ref()?;
        let paste = |cells: Cells, area: Rect, mode: PasteMode| {
            let rule = Some(pattern.setting.rule.clone()).filter(|_| cells.has_states());
            let back = area.min.opposite();
            FoundPaste {
                clip: Clip {
                    cells: cells.into_translated(back),
                    area: area.moved(back),
                    rule,
                    footing: Default::default(),
                },
                area,
                mode,
            }
        };
        if let Some(placement) = &solution.placement {
            return Some(paste(placement.piece.clone(), *area, PasteMode::Or));
        }
        let old = pattern.body.bounds().and_then(|bounds| bounds.to_rect());
        let area = old.map_or(*area, |old| old.union(area));
        let mut cells = around.cropped(&area);
        cells.paint(&*solution.pattern.body.cells().ok()?, Paint::Set);
        Some(paste(cells, area, PasteMode::Copy))
    }
}
