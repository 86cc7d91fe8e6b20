//! Keeps the window's [`DocumentStatus`] up to date, without taking much time from stepping.
//!
//! Pictures and counts both cost a pass over the board. While it runs, each is therefore repeated only after a
//! multiple of the time that it last took. When it rests, they are exact at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use glidefield_engine::EngineError;
use glidefield_render::{Camera, Picture};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::board::UndoableBoard;
use crate::change::tracking;
use crate::command::Viewport;
use crate::history::Position;
use crate::status::{BoardCounts, DocumentStatus};

/// The pause between pictures of a running board, as a multiple of the time that taking a picture costs.
const PICTURE_REST: u32 = 12;
/// The pause between counts of a running board's cells, as a multiple of the time that a count costs.
const CENSUS_REST: u32 = 30;
/// A picture or a count of the cells that takes no longer than this may be repeated for every frame.
const CHEAP: Duration = Duration::from_micros(1500);
/// The least time over which the speed, in generations a second, is measured.
const RATE_SPAN: Duration = Duration::from_millis(700);

/// The latest status of a document, which its thread writes and the window reads.
#[derive(Default)]
pub(super) struct SharedStatus {
    status: Mutex<Arc<DocumentStatus>>,
    /// Set while the window has not read the latest status, as when the window is hidden. No picture of a running board
    /// is taken while this flag is set.
    unread: AtomicBool,
}

impl SharedStatus {
    pub(crate) fn read(&self) -> Arc<DocumentStatus> {
        self.unread.store(false, Ordering::Relaxed);
        Arc::clone(&self.status.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn post(&self, status: DocumentStatus) {
        *self.status.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(status);
        self.unread.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_unread(&self) -> bool {
        self.unread.load(Ordering::Relaxed)
    }
}

/// When a picture or a count of the cells was last finished, and how long the next is expected to take.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LastRun {
    ended: Instant,
    /// The expected duration: the lesser of the last two, because the first run may be slowed by compiling a shader.
    cost: Duration,
}

/// A time and the board's generation at that time, from which the speed in generations a second is measured.
struct RateSample {
    time: Instant,
    generation: BigUint,
}

/// Limits how often a costly reading of the board (a picture or a count of its cells) is repeated.
#[derive(Default)]
struct Throttled {
    /// The point in the board's history at which the last picture or cell count was taken. `None` forces a new one to
    /// be taken.
    position: Option<Position>,
    last: Option<LastRun>,
    /// How long the last picture or count took.
    took: Duration,
}

impl Throttled {
    /// When the next picture or count may be taken: after a pause of `rest` times its cost beyond `CHEAP`. `None` if
    /// the last one is already of the board at position `here`.
    fn due(&self, here: &Position, rest: u32) -> Option<Instant> {
        let after = |LastRun { ended, cost }| ended + cost.saturating_sub(CHEAP) * rest;
        (self.position.as_ref() != Some(here)).then(|| self.last.map_or_else(Instant::now, after))
    }

    fn is_due(&self, here: &Position, rest: u32) -> bool {
        self.due(here, rest).is_some_and(|due| due <= Instant::now())
    }

    /// Records that a picture or count of the board at `here` is starting, and returns the time. It counts as taken
    /// from now on, so that a failure is not retried without end.
    fn begin(&mut self, here: &Position) -> Instant {
        self.position = Some(here.clone());
        Instant::now()
    }

    fn end(&mut self, began: Instant) {
        self.note(Instant::now(), began.elapsed());
    }

    /// Records that a picture or count `ended` at that time and `took` that long, and updates the estimate of its cost.
    fn note(&mut self, ended: Instant, took: Duration) {
        let previous = std::mem::replace(&mut self.took, took);
        self.last = Some(LastRun { ended, cost: took.min(previous) });
    }
}

/// Builds the status that the window sees, and decides when to take pictures of the board and count its cells.
#[derive(Default)]
pub(super) struct Publisher {
    pub status: DocumentStatus,
    /// Which part of the board the window shows, and which pictures and counts the window wants.
    watch: Viewport,
    picture: Throttled,
    census: Throttled,
    /// Whether the user is waiting for the next picture, having moved the view or edited the board.
    pub(crate) awaited: bool,
    /// The era (an id that changes with each edit) at the end of the timeline when the cells were last counted.
    graphed_era: u64,
    /// The board's generation when its cells were last counted.
    graphed_generation: BigUint,
    rate_since: Option<RateSample>,
}

impl Publisher {
    /// Stores which part of the board the window shows. If that has changed, a new picture is due. If the size of the
    /// overview (the small picture of the whole pattern) has changed, a new count of the cells is due, because the
    /// overview is drawn with the count.
    pub(crate) fn watch(&mut self, watch: Viewport) {
        // `drift` is the motion of a spaceship that the view follows, and `holds_all` widens the view to the whole
        // pattern.
        if (&watch.view, &watch.drift, watch.holds_all) != (&self.watch.view, &self.watch.drift, self.watch.holds_all) {
            self.picture.position = None;
            // `awaited` means that the user is waiting for the next picture of the board.
            self.awaited = true;
        }
        if watch.overview != self.watch.overview {
            self.census.position = None;
        }
        self.watch = watch;
    }

    /// Forces a new picture and a new count of the cells, even if the board has not changed.
    pub(crate) fn invalidate(&mut self) {
        self.picture.position = None;
        self.census.position = None;
        self.awaited = true;
    }

    /// The pause between pictures, as a multiple of the time that one takes. It is short while the user waits for a
    /// picture.
    fn picture_rest(&self) -> u32 {
        if self.awaited { 1 } else { PICTURE_REST }
    }

    /// When the next picture or count of a running board is due. `None` if both are already of the board at position
    /// `here`.
    pub(crate) fn due(&self, here: &Position) -> Option<Instant> {
        [self.picture.due(here, self.picture_rest()), self.census.due(here, CENSUS_REST)].into_iter().flatten().min()
    }

    /// Takes a picture of the watched view for the status if one is due, and returns whether it did. While the board is
    /// `running`, pictures are spaced out. Otherwise an outdated picture is replaced at once. The view follows a
    /// spaceship if `drift` is set, and is widened to the whole pattern if `holds_all` is.
    pub(crate) fn take_picture(&mut self, board: &mut UndoableBoard, running: bool) -> Result<bool, EngineError> {
        if !self.picture.is_due(board.here(), if running { self.picture_rest() } else { 0 }) {
            return Ok(false);
        }
        let began = self.picture.begin(board.here());
        let mut view = self.watch.view.clone();
        if let Some(drift) = &self.watch.drift {
            view = view.map(|view| drift.carried(view, board.setting()));
        }
        // If the picture must show the whole pattern, measure the pattern's bounds now. The pattern may have outgrown
        // the area that the window asked for.
        let bounds = if self.watch.holds_all { board.current.engine.bounds()? } else { None };
        if let Some(bounds) = &bounds {
            view = view.map(|view| view.holding(bounds));
        }
        let take = |view| {
            Picture::take(&mut *board.current.engine, view, board.trails.as_ref(), board.current.options.gpu.as_ref())
        };
        let picture = view.map(take).transpose();
        self.picture.end(began);
        self.awaited = false;
        self.status.picture = picture?.map(Arc::new);
        self.status.pictured = bounds;
        if !running {
            // Wait for the GPU now: on a paused board, no later call would notice that a fault had lost this picture.
            board.current.engine.finish()?;
        }
        Ok(true)
    }

    /// Whether the cell counts in the status are out of date, and will stay so for long enough that the user could read
    /// them: during a replay, or if counting is slow.
    pub(crate) fn is_behind(&self, board: &UndoableBoard) -> bool {
        self.census.position.as_ref() != Some(board.here()) && (board.is_replaying() || self.census.took > CHEAP)
    }

    /// Counts the board's cells for the status if that is due, and returns whether it did. While the board is
    /// `running`, counts are spaced out. Otherwise an outdated count is replaced at once.
    pub(crate) fn count(&mut self, board: &mut UndoableBoard, running: bool) -> Result<bool, EngineError> {
        // `self.census` times the counts of the board's cells. The pause between counts is about `CENSUS_REST` times
        // what a count costs.
        if !self.census.is_due(board.here(), if running { CENSUS_REST } else { 0 }) {
            return Ok(false);
        }
        let began = self.census.begin(board.here());
        let counted = self.take_census(board);
        self.census.end(began);
        counted.map(|()| true)
    }

    /// Puts the board's population, bounds and tracked cell in the status, and adds a reading to the population graph.
    /// Also draws the overview (a small picture of the whole pattern), if the window wants one.
    fn take_census(&mut self, board: &mut UndoableBoard) -> Result<(), EngineError> {
        let differing = board.current.engine.differing()?;
        let bounds = board.current.engine.bounds()?;
        // Count the live cells. Under a rule whose extra states only mark cells, such as LifeHistory, only the odd
        // states are live.
        let counted = if board.setting().rule.has_marks() { board.current.engine.odd()? } else { differing.clone() };
        let population = board.setting().population(&counted);
        let tracking = tracking(&mut board.current.engine)?;
        self.status.counting = false;
        self.status.census = BoardCounts { population, differing, bounds: bounds.clone(), tracking };
        self.trim_series(board);
        self.status.series.record(board.setting(), &counted, self.status.census.differing.clone());
        self.status.overview = None;
        if let Some((side, area)) = self.watch.overview.zip(board.setting().topology.worth_seeing(bounds)) {
            let mut camera = Camera::default();
            let viewport = [f64::from(side); 2];
            camera.fit(&area, viewport, 4.0);
            let view = camera.view(viewport, 0.0);
            let gpu = board.current.options.gpu.as_ref();
            self.status.overview = Some(Arc::new(Picture::take(&mut *board.current.engine, view, None, gpu)?));
        }
        Ok(())
    }

    /// Drops the population graph's readings of generations that are no longer on the timeline. Seeking drops none. An
    /// edit or an undo drops the readings after the generation at which it happened.
    fn trim_series(&mut self, board: &UndoableBoard) {
        // `tip` is the end of the timeline, and its `era` is an id that changes with each edit.
        let tip = &board.history.entry().tip;
        let now = &board.setting().generation;
        let era = std::mem::replace(&mut self.graphed_era, tip.era);
        let before = std::mem::replace(&mut self.graphed_generation, now.clone());
        self.status.series.forget_after(if era == tip.era { &tip.generation } else { now.min(&before) });
    }

    /// Updates the measured speed in the status, in generations a second, given the board's present `generation`. The
    /// speed is 0 unless the board is `advancing`. It is averaged over at least `RATE_SPAN`.
    pub(crate) fn measure(&mut self, generation: &BigUint, advancing: bool) {
        match &self.rate_since {
            Some(since) if advancing && since.generation <= *generation => {
                if since.time.elapsed() < RATE_SPAN || since.generation == *generation {
                    return;
                }
                let generations = (generation - &since.generation).to_f64().unwrap_or(0.0);
                self.status.rate = generations / since.time.elapsed().as_secs_f64();
            }
            _ => self.status.rate = 0.0,
        }
        self.rate_since = advancing.then(|| RateSample { time: Instant::now(), generation: generation.clone() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_reading_does_not_delay_the_next_but_two_do() {
        let (mut reading, now, slow) = (Throttled::default(), Instant::now(), Duration::from_secs(1));
        reading.note(now, slow);
        assert_eq!(reading.last, Some(LastRun { ended: now, cost: Duration::ZERO }));
        reading.note(now, slow);
        assert_eq!(reading.last, Some(LastRun { ended: now, cost: slow }));
    }
}
