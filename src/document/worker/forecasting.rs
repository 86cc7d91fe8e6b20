//! Works out the live forecast on another thread.
//!
//! One request is worked on at a time. Of those that come meanwhile, only the last counts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_analysis::PlacementTrial;
use glidefield_engine::{self as engine, Budget, Edit, EngineKind, Options};
use glidefield_model::{BigPoint, Bounds, Cells, Join, Pattern, Rect, Setting};
use glidefield_render::Raster;

use super::DocumentWorker;
use crate::clip::{Clip, PasteMode, paste_edits};
use crate::error::DocumentError;
use crate::footing::Footing;
use crate::forecast::{Forecast, Held, Prospect};
use crate::history::Position;
use crate::status::Activity;

/// The most blocks of 64 × 64 cells that a forecast steps. Of a large board, it steps only the part near the cells that
/// the user is about to put down.
const MOST_SQUARES: u64 = 4096;
/// How many generations ahead the forecast of a paste or move judges the outcome, if the forecast steps the whole
/// board. Each number is divided by the radius of the rule's neighbourhood.
const HORIZONS: [u64; 2] = [1000, 6000];
/// A forecast is given up after this long.
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// A forecast is cancelled after this long if a newer request is waiting.
const TIME_LIMIT_IF_SUPERSEDED: Duration = Duration::from_millis(150);
/// The least time between forecasts while the board is playing.
const PLAYING_REST: Duration = Duration::from_millis(100);
/// The longest side, in texels, of the picture that previews the forecast generation.
const GHOST_SIDE: usize = 512;

/// Tracks the window's request for a forecast, which shows what a paste or a move of the selection would lead to.
#[derive(Default)]
pub(super) struct Forecaster {
    /// The window's latest request for a forecast, or `None` if it wants no forecast.
    wanted: Option<Prospect>,
    /// The point in the board's history for which the latest forecast was begun. `None` if the request has changed
    /// since.
    begun: Option<Position>,
    /// When the latest forecast was begun.
    began: Option<Instant>,
}

impl Forecaster {
    /// Marks the latest forecast as out of date, so that it is worked out again.
    pub(crate) fn forget(&mut self) {
        self.begun = None;
    }
}

/// A copy of the board, or of its part near a planned paste or move, from which another thread works out the forecast.
struct Surroundings {
    setting: Setting,
    cells: Cells,
    /// The edits that remove a dragged selection from its old place. Empty for a paste.
    removal: Vec<Edit>,
    /// The cells that the user is about to put down: a paste, or the dragged selection.
    piece: Arc<Clip>,
    /// If only part of the board was copied for the forecast, the area in which the forecast is still exact. `None` if
    /// the whole board was copied.
    exact: Option<Rect>,
}

impl DocumentWorker {
    /// Stores the window's request for a forecast of a paste or a move. `None` cancels any forecast, and removes it
    /// from the status.
    pub(super) fn foresee(&mut self, wanted: Option<Prospect>) {
        if wanted.is_none() {
            self.jobs.cancel(|kind| kind == Activity::Foreseeing);
            self.publisher.status.forecast = None;
        }
        self.forecaster.wanted = wanted;
        self.forecaster.begun = None;
    }

    /// When to start the requested forecast, or to cancel a running forecast that a newer request has replaced. `None`
    /// if there is nothing to do yet: no forecast is wanted, it is up to date, the board is busy, or a job must end
    /// first. A forecast shows what a paste or a move would lead to.
    pub(super) fn forecast_due(&self) -> Option<Instant> {
        // `begun` is the position in history for which the latest forecast of a paste or move was started, or `None` if
        // the request has changed since. `began` is the time at which that forecast was started.
        let Forecaster { wanted, begun, began } = &self.forecaster;
        if wanted.is_none() || begun.as_ref() == Some(self.board.here()) || !self.is_available() {
            return None;
        }
        let wait = if self.jobs.lingers(Activity::Foreseeing) {
            if begun.is_some() || !self.jobs.is_running(Activity::Foreseeing) {
                return None;
            }
            TIME_LIMIT_IF_SUPERSEDED
        } else if begun.is_some() && self.publisher.status.playing {
            PLAYING_REST
        } else {
            Duration::ZERO
        };
        Some(began.map_or_else(Instant::now, |began| began + wait))
    }

    /// If a forecast (of what a paste or a move would lead to) is due, starts a background job for it. If an outdated
    /// forecast is still running, cancels that instead, and a later call starts the new one.
    pub(super) fn forecast(&mut self) -> Result<(), DocumentError> {
        let is_due = self.forecast_due().is_some_and(|due| due <= Instant::now());
        let Some(prospect) = self.forecaster.wanted.clone().filter(|_| is_due) else { return Ok(()) };
        if self.jobs.lingers(Activity::Foreseeing) {
            self.jobs.cancel(|kind| kind == Activity::Foreseeing);
            return Ok(());
        }
        self.forecaster.begun = Some(self.board.here().clone());
        self.forecaster.began = Some(Instant::now());
        // Copy the part of the board that the forecast of a paste or move needs. A GPU fault in doing so is returned as
        // an error. Any other error is shown to the user as the forecast's text.
        let surroundings = match self.surroundings(&prospect) {
            Err(error) if error.of_device().is_some() => return Err(error),
            other => other,
        };
        self.jobs.start(
            Activity::Foreseeing,
            move |control| {
                let budget = Budget::lasting(TIME_LIMIT).cancelled_by(&control.cancel);
                let seen = surroundings.and_then(|surroundings| surroundings.look_ahead(&prospect, &budget));
                let (ghost, outcome) = seen.unwrap_or_else(|why| (None, why.to_string()));
                Ok(Forecast { of: prospect, ghost, outcome })
            },
            |worker, forecast| {
                worker.publisher.status.forecast = Some(Arc::new(forecast));
                Ok(())
            },
        );
        Ok(())
    }

    /// Copies what is needed to forecast the paste or move in `prospect`: all of a small board, or else the part that
    /// can affect the result. Fails if that part is too large, or crosses a joined edge of the board.
    fn surroundings(&mut self, prospect: &Prospect) -> Result<Surroundings, DocumentError> {
        const TOO_LARGE: DocumentError = DocumentError::Refused("too large to look so far ahead");
        let setting = self.board.forward_setting();
        // `MOST_SQUARES` is the most blocks of 64 × 64 cells that a forecast of a paste or move may step.
        let is_small = self.board.current.engine.footprint() <= MOST_SQUARES / 4;
        let is_little = |area: &Bounds| &area.width * &area.height <= (MOST_SQUARES << 12).into();
        let mut planner = self.board.planner();
        // `piece` is the pasted or moved cells, and `removal` erases a moved selection from its old place.
        let (piece, removal) = match &prospect.held {
            Held::Paste(clip, _) => (Arc::clone(clip), Vec::new()),
            Held::Selection if is_small || is_little(&planner.area()?) => (planner.lift()?.into(), planner.removal()?),
            Held::Selection => return Err(TOO_LARGE),
        };
        let area = piece.at(&prospect.at);
        if area.to_rect().is_none() || piece.cells.block_count() as u64 > MOST_SQUARES {
            return Err(TOO_LARGE);
        }
        if is_small {
            let cells = planner.engine.snapshot()?.into_cells()?;
            // `exact` is the area in which a forecast from a partial copy of the board is right.
            return Ok(Surroundings { setting, cells, removal, piece, exact: None });
        }
        // During the forecast, the pasted or moved cells can affect cells up to `reach` away. The affected cells depend
        // in turn on cells up to twice as far away, so the board is copied out to twice `reach`.
        let reach = (prospect.ahead + PlacementTrial::OVERRUN as u32)
            .saturating_mul(setting.rule.reach().into_iter().fold(1, u32::max));
        let exact = area.grown(reach);
        let read = area.grown(reach.saturating_mul(2));
        let rect = read.to_rect().filter(|_| is_little(&read)).ok_or(TOO_LARGE)?;
        if setting.topology.join() != Join::Plane && !setting.topology.extent().encloses(&rect) {
            return Err(DocumentError::Refused("too near the edge of so large a board"));
        }
        let cells = planner.engine.read(&read)?.into_translated(rect.min);
        Ok(Surroundings { setting, cells, removal, piece, exact: exact.to_rect() })
    }
}

impl Surroundings {
    /// Puts a paste or a dragged selection down on this copy of the board, and steps it `prospect.ahead` generations.
    /// Returns a picture of the result with the cell at its top left (`None` if no cells are in view), and words on the
    /// outcome. Fails if the time `budget` ends before that generation is reached.
    fn look_ahead(
        self,
        prospect: &Prospect,
        budget: &Budget,
    ) -> Result<(Option<(Raster, BigPoint)>, String), DocumentError> {
        const TOO_SLOW: DocumentError = DocumentError::Refused("too slow to look so far ahead");
        // `piece` is the pasted or dragged cells. `exact` is the area in which a partial copy of the board gives the
        // right forecast.
        let Self { setting, cells, removal, piece, exact } = self;
        let area = piece.at(&prospect.at);
        let rule = setting.rule.clone();
        let mode = if let Held::Paste(_, mode) = prospect.held { mode } else { PasteMode::Or };
        let options = Options { threads: Some(1), ..Options::on(EngineKind::Simd) };
        let engine = &mut *engine::open(&Pattern::new(setting.clone(), cells), &options)?;
        for edit in &removal {
            engine.edit(edit)?;
        }
        let board = engine.snapshot()?.into_cells()?;
        let piece = piece.cells_under(&rule);
        for edit in paste_edits(piece.clone(), area, mode, |area| engine.read(area))? {
            engine.edit(&edit)?;
        }
        let piece = piece.into_translated(prospect.at.wrapped()).cropped(&setting.topology.extent());
        let trial = PlacementTrial { setting, board, piece, together: engine.snapshot()?.into_cells()? };

        let ahead = u64::from(prospect.ahead);
        let mut future = trial.future(ahead, budget)?.ok_or(TOO_SLOW)?;
        if let Some(exact) = &exact {
            future = future.cropped(exact);
        }
        let drawn = future.bounds().and_then(|bounds| prospect.view.clipped(&bounds));
        let ghost = drawn.map(|area| {
            let mut raster = Raster::new(&future, &area, GHOST_SIDE, &Default::default());
            if rule.is_triangular() {
                raster = raster.in_triangles(Footing::at(&trial.setting, area.min).points_down(), 2 * GHOST_SIDE);
            }
            (raster, area.min.into())
        });
        // `horizons` are the generations at which the outcome of the paste or move is judged.
        let mut horizons = HORIZONS.map(|far| ahead.max(far / u64::from(rule.reach()[0]))).to_vec();
        horizons.dedup();
        let outcome = trial.outcome(if exact.is_some() { std::slice::from_ref(&ahead) } else { &horizons }, budget)?;
        Ok((ghost, outcome.unwrap_or_else(|| "too slow to tell the outcome".into())))
    }
}
