//! The live future: what the board would be some generations on, if what the user holds were put down.
//!
//! It is worked out on another thread, for one request at a time. Of those that come meanwhile, only the last counts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_analysis::PlacementTrial;
use glidefield_engine::{self as engine, Budget, Edit, EngineKind, Options};
use glidefield_model::{BigPoint, Bounds, Cells, Join, Pattern, Rect, Setting};
use glidefield_render::Raster;

use super::clip::paste_edits;
use super::history::Position;
use super::worker::DocumentWorker;
use super::{Activity, Clip, DocumentError, PasteMode};

/// The most squares of 64 × 64 cells that are stepped. Of a larger board, only the part near the piece is.
const MOST_SQUARES: u64 = 4096;
/// On a board that is stepped whole, the outcome is judged at these generations, divided by the rule's range.
const HORIZONS: [u64; 2] = [1000, 6000];
/// A forecast is given up after this long, or after the second time if another is wanted.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(3), Duration::from_millis(150));
/// The least time between forecasts of a board that plays.
const PLAYING_REST: Duration = Duration::from_millis(100);
/// The longest side of the ghost, in texels.
const GHOST: usize = 512;

/// What the user holds.
#[derive(Clone, Debug)]
pub enum Held {
    /// A clip that has not been put down, already in its pose, and how it would combine with the board.
    Paste(Arc<Clip>, PasteMode),
    /// The selection, which is being moved and so would leave its old place.
    Selection,
}

/// A request for a forecast.
#[derive(Clone, Debug)]
pub struct Prospect {
    /// The piece that would be put down.
    pub held: Held,
    /// Where its top left cell would go.
    pub at: BigPoint,
    /// The generations to look ahead.
    pub ahead: u32,
    /// The part of the board to draw.
    pub view: Bounds,
}

impl PartialEq for Prospect {
    fn eq(&self, other: &Self) -> bool {
        let holds_the_same = match (&self.held, &other.held) {
            (Held::Paste(a, mode), Held::Paste(b, other)) => Arc::ptr_eq(a, b) && mode == other,
            (a, b) => matches!((a, b), (Held::Selection, Held::Selection)),
        };
        holds_the_same && (&self.at, self.ahead, &self.view) == (&other.at, other.ahead, &other.view)
    }
}

/// What the board would become if a piece were put down.
#[derive(Debug)]
pub struct Forecast {
    /// The request that it answers, which may no longer be the latest.
    pub of: Prospect,
    /// The live cells of that generation, and the top left one of their picture.
    pub ghost: Option<(Raster, BigPoint)>,
    /// What comes of it, or why that is not known.
    pub outcome: String,
}

#[derive(Default)]
pub(super) struct Forecaster {
    wanted: Option<Prospect>,
    /// The board for which the latest was begun, and when, unless another has been asked for since.
    begun: Option<Position>,
    began: Option<Instant>,
}

impl Forecaster {
    /// Works out the one that is wanted again.
    pub(crate) fn forget(&mut self) {
        self.begun = None;
    }
}

/// A copy of as much of the board as matters.
struct Surroundings {
    setting: Setting,
    cells: Cells,
    /// The edits that take the piece off it.
    removal: Vec<Edit>,
    piece: Arc<Clip>,
    /// The part whose future is exact, unless the copy is whole.
    exact: Option<Rect>,
}

impl DocumentWorker {
    pub(super) fn foresee(&mut self, wanted: Option<Prospect>) {
        if wanted.is_none() {
            self.jobs.cancel(|kind| kind == Activity::Foreseeing);
            self.publisher.status.forecast = None;
        }
        (self.forecaster.wanted, self.forecaster.begun) = (wanted, None);
    }

    /// When [`Self::forecast`] has something to do.
    pub(super) fn forecast_due(&self) -> Option<Instant> {
        let Forecaster { wanted, begun, began } = &self.forecaster;
        let wait = match self.jobs.lingers(Activity::Foreseeing) {
            _ if wanted.is_none() || begun.as_ref() == Some(self.board.here()) || !self.is_at_hand() => return None,
            true if begun.is_some() || !self.jobs.is_running(Activity::Foreseeing) => return None,
            true => PATIENCE.1,
            false if begun.is_some() && self.publisher.status.playing => PLAYING_REST,
            false => Duration::ZERO,
        };
        Some(began.map_or_else(Instant::now, |began| began + wait))
    }

    /// Begins the forecast that is wanted, or gives up one that has been overtaken.
    pub(super) fn forecast(&mut self) -> Result<(), DocumentError> {
        let is_due = self.forecast_due().is_some_and(|due| due <= Instant::now());
        let Some(of) = self.forecaster.wanted.clone().filter(|_| is_due) else { return Ok(()) };
        if self.jobs.lingers(Activity::Foreseeing) {
            self.jobs.cancel(|kind| kind == Activity::Foreseeing);
            return Ok(());
        }
        (self.forecaster.begun, self.forecaster.began) = (Some(self.board.here().clone()), Some(Instant::now()));
        let surroundings = match self.surroundings(&of) {
            Err(error) if error.of_device().is_some() => return Err(error),
            other => other,
        };
        self.jobs.start(
            Activity::Foreseeing,
            move |control| {
                let budget = Budget::lasting(PATIENCE.0).cancelled_by(&control.cancel);
                let seen = surroundings.and_then(|surroundings| surroundings.look_ahead(&of, &budget));
                let (ghost, outcome) = seen.unwrap_or_else(|why| (None, why.to_string()));
                Ok(Forecast { of, ghost, outcome })
            },
            |worker, forecast| {
                worker.publisher.status.forecast = Some(Arc::new(forecast));
                Ok(())
            },
        );
        Ok(())
    }

    fn surroundings(&mut self, of: &Prospect) -> Result<Surroundings, DocumentError> {
        const TOO_LARGE: DocumentError = DocumentError::Refused("too large to look so far ahead");
        let setting = self.board.setting().clone();
        let is_small = self.board.current.engine.footprint() <= MOST_SQUARES / 4;
        let is_little = |area: &Bounds| &area.width * &area.height <= (MOST_SQUARES << 12).into();
        let mut planner = self.board.planner();
        let (piece, removal) = match &of.held {
            Held::Paste(clip, _) => (Arc::clone(clip), Vec::new()),
            Held::Selection if is_small || is_little(&planner.area()?) => (planner.lift()?.into(), planner.removal()?),
            Held::Selection => return Err(TOO_LARGE),
        };
        let area = piece.at(&of.at);
        area.to_rect().filter(|_| piece.cells.block_count() as u64 <= MOST_SQUARES).ok_or(TOO_LARGE)?;
        if is_small {
            let cells = planner.engine.snapshot()?.into_cells()?;
            return Ok(Surroundings { setting, cells, removal, piece, exact: None });
        }
        // The piece has a say within this reach, and what happens there is settled within twice that.
        let reach = (of.ahead + PlacementTrial::OVERRUN as u32)
            .saturating_mul(setting.rule.reach().into_iter().fold(1, u32::max));
        let (exact, read) = (area.grown(reach), area.grown(reach.saturating_mul(2)));
        let rect = read.to_rect().filter(|_| is_little(&read)).ok_or(TOO_LARGE)?;
        if setting.topology.join() != Join::Plane && !setting.topology.extent().encloses(&rect) {
            return Err(DocumentError::Refused("too near the edge of so large a board"));
        }
        let cells = planner.engine.read(&read)?.into_translated(rect.min);
        Ok(Surroundings { setting, cells, removal, piece, exact: exact.to_rect() })
    }
}

impl Surroundings {
    fn look_ahead(self, of: &Prospect, budget: &Budget) -> Result<(Option<(Raster, BigPoint)>, String), DocumentError> {
        const TOO_SLOW: DocumentError = DocumentError::Refused("too slow to look so far ahead");
        let Self { setting, cells, removal, piece, exact } = self;
        let (area, rule) = (piece.at(&of.at), setting.rule.clone());
        let mode = if let Held::Paste(_, mode) = of.held { mode } else { PasteMode::Or };
        let options = Options { threads: Some(1), ..Options::on(EngineKind::Simd) };
        let engine = &mut *engine::open(&Pattern::new(setting.clone(), cells), &options)?;
        removal.iter().try_for_each(|edit| engine.edit(edit))?;
        let board = engine.snapshot()?.into_cells()?;
        let piece = piece.cells_under(&rule);
        paste_edits(piece.clone(), area, mode, |area| engine.read(area))?
            .iter()
            .try_for_each(|edit| engine.edit(edit))?;
        let piece = piece.into_translated(of.at.wrapped()).cropped(&setting.topology.extent());
        let trial = PlacementTrial { setting, board, piece, together: engine.snapshot()?.into_cells()? };

        let ahead = u64::from(of.ahead);
        let mut future = trial.future(ahead, budget)?.ok_or(TOO_SLOW)?;
        exact.inspect(|exact| future = future.cropped(exact));
        let drawn = future.bounds().and_then(|bounds| of.view.clipped(&bounds));
        let ghost = drawn.map(|area| (Raster::new(&future, &area, GHOST, &Default::default()), area.min.into()));
        let mut horizons = HORIZONS.map(|far| ahead.max(far / u64::from(rule.reach()[0]))).to_vec();
        horizons.dedup();
        let outcome = trial.outcome(if exact.is_some() { std::slice::from_ref(&ahead) } else { &horizons }, budget)?;
        Ok((ghost, outcome.unwrap_or_else(|| "too slow to tell the outcome".into())))
    }
}
