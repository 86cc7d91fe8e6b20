//! The native side of `glidefield.find`: starting a search on a board's pattern, and taking its news.

use std::sync::{Arc, Mutex, PoisonError};

use glidefield_engine::{Budget, Cancel};
use glidefield_find::{
    Limits, Listing, News, Parent, Periodic, Piece, Placements, Problem, Search, StillLife, Traffic,
};
use glidefield_format::golly_background;
use glidefield_model::{Cells, Pattern, Point, Setting};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::board::{BoardMaker, PyBoard};
use super::errors::Raise;
use super::warnings::Warnings;
use super::{SIGNAL_POLL_INTERVAL, interruptibly};

/// When a search ends early. Python passes the most solutions, the seconds and the threads as a tuple.
struct PyLimits(Limits);

impl FromPyObject<'_, '_> for PyLimits {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (solutions, seconds, threads): (u64, Option<f64>, Option<usize>) = object.extract()?;
        if threads == Some(0) {
            return Err(PyValueError::new_err("threads are at least 1"));
        }
        let time = |seconds| Limits::seconds(seconds).ok_or_else(|| PyValueError::new_err("seconds are at least 0"));
        Ok(Self(Limits { solutions, time: seconds.map(time).transpose()?, threads }))
    }
}

/// How placements are listed. Python passes these as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PlacementOptions {
    distinct: bool,
    outcomes: bool,
}

/// A search that is under way.
#[pyclass(name = "Search", module = "glidefield._native")]
pub(super) struct PySearch {
    /// PyO3 needs the class to be `Sync`. The mutex is held only for a moment at a time.
    search: Mutex<Search>,
    /// Whether each placement comes with its outcome.
    outcomes: bool,
    /// No outcome is worked out past this time limit.
    budget: Budget,
    /// Is raised once the search has been told to stop, after which no outcome is worked out.
    cancel: Cancel,
    /// The setting of the board that is searched from.
    setting: Setting,
    maker: BoardMaker,
}

impl PySearch {
    /// Starts on the problem that `problem` makes of the pattern on `board`.
    fn start(board: &Bound<'_, PyBoard>, limits: PyLimits, problem: impl FnOnce(Pattern) -> Problem) -> PyResult<Self> {
        let mut board = board.try_borrow_mut()?;
        let pattern = board.pattern()?;
        let setting = pattern.setting.clone();
        let budget = limits.0.budget();
        let search = Mutex::new(Search::start(problem(pattern), limits.0));
        Ok(Self { search, outcomes: false, budget, cancel: Cancel::default(), setting, maker: board.maker() })
    }

    fn with<T>(&self, work: impl FnOnce(&Search) -> T) -> T {
        work(&self.search.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[pymethods]
impl PySearch {
    #[staticmethod]
    fn parent(board: &Bound<'_, PyBoard>, generations: u32, margin: u32, limits: PyLimits) -> PyResult<Self> {
        Self::start(board, limits, |child| Problem::Parent(Parent { child, generations, margin }))
    }

    #[staticmethod]
    fn still_life(board: &Bound<'_, PyBoard>, margin: u32, limits: PyLimits) -> PyResult<Self> {
        Self::start(board, limits, |drawing| Problem::StillLife(StillLife { drawing, margin }))
    }

    #[staticmethod]
    fn periodic(
        board: &Bound<'_, PyBoard>,
        size: [u32; 2],
        at: Option<[i64; 2]>,
        period: u32,
        displacement: [i64; 2],
        symmetry: &str,
        limits: PyLimits,
    ) -> PyResult<Self> {
        let point = |[x, y]: [i64; 2]| Point::new(x, y);
        let [width, height] = size;
        let corner = at.map(point);
        let displacement = point(displacement);
        let symmetry = symmetry.parse().map_err(PyValueError::new_err)?;
        Self::start(board, limits, |mut known| {
            if known.body.bounds().is_none() {
                known.setting.background = golly_background(&known.setting);
            }
            Problem::Periodic(Periodic { known, corner, width, height, period, displacement, symmetry })
        })
    }

    /// Each of `pieces` is a board, or a text that `names_piece`.
    #[staticmethod]
    fn placements(
        board: &Bound<'_, PyBoard>,
        pieces: Vec<Bound<'_, PyAny>>,
        goal: &str,
        generations: u64,
        contact_by: Option<u64>,
        options: PlacementOptions,
        limits: PyLimits,
    ) -> PyResult<Self> {
        let PlacementOptions { distinct, outcomes } = options;
        let piece = |piece: &Bound<'_, PyAny>| match piece.extract::<String>().ok().as_deref().and_then(Piece::named) {
            Some(named) => Ok(named),
            None => Piece::of(&piece.cast::<PyBoard>()?.try_borrow_mut()?.pattern()?).raise(),
        };
        let pieces = pieces.iter().map(piece).collect::<PyResult<_>>()?;
        let goal = goal.parse().map_err(PyValueError::new_err)?;
        let listing = if distinct { Listing::EachShape } else { Listing::Every };
        let problem = |board| Problem::Placements(Placements { board, pieces, goal, generations, contact_by, listing });
        Ok(Self { outcomes, ..Self::start(board, limits, problem)? })
    }

    /// The next solution as JSON, with its board, or the summary that ends the search, with no board. `None` if neither
    /// comes in a moment.
    fn news(&self, py: Python<'_>) -> PyResult<Option<(String, Option<PyBoard>)>> {
        py.detach(|| match self.with(|search| search.news(SIGNAL_POLL_INTERVAL)) {
            None => Ok(None),
            Some(News::Ended(summary)) => Ok(Some((summary.raise()?.json().to_string(), None))),
            Some(News::Found(solution)) => {
                let outcome =
                    if self.outcomes { solution.outcome(self.budget.remaining(), &self.cancel).raise()? } else { None };
                let json = solution.json(outcome.as_ref()).raise()?.to_string();
                Ok(Some((json, Some(self.maker.board(&solution.pattern)?))))
            }
        })
    }

    /// How many things have been tried, the share of the space that is done, and the best partial result.
    fn progress(&self, py: Python<'_>) -> PyResult<(u64, Option<f64>, Option<PyBoard>)> {
        let progress = py.detach(|| self.with(Search::progress));
        let board = |cells: Arc<Cells>| {
            self.maker.board(&Pattern::new(self.setting.clone(), Arc::unwrap_or_clone(cells)).without_marks().raise()?)
        };
        Ok((progress.tried, progress.share, progress.partial.map(board).transpose()?))
    }

    fn stop(&self, py: Python<'_>) {
        self.cancel.cancel();
        py.detach(|| self.with(Search::stop));
    }
}

/// Whether `text` is an apgcode, an object's name, `catalysts` or `gliders`.
#[pyfunction]
pub(super) fn names_piece(text: &str) -> bool {
    Piece::named(text).is_some()
}

/// The spaceships that go into the reaction on `board` and come out, as JSON.
#[pyfunction]
pub(super) fn ships(py: Python<'_>, mut board: PyRefMut<'_, PyBoard>, generations: u64) -> PyResult<String> {
    let pattern = board.pattern()?;
    interruptibly(py, &Warnings::default(), |cancel| {
        Ok(Traffic::of(&pattern, generations, &Budget::default().cancelled_by(cancel)).raise()?.json().to_string())
    })
}

/// The x and y of each cell of `board` that changes in the next generation.
#[pyfunction]
pub(super) fn unstable_cells(mut board: PyRefMut<'_, PyBoard>) -> PyResult<Vec<(i64, i64)>> {
    let cells = glidefield_find::unstable_cells(&board.pattern()?).raise()?;
    Ok(cells.sorted().into_iter().map(|cell| (cell.x, cell.y)).collect())
}
