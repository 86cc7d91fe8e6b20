//! The native board that `glidefield.Board` wraps. Its methods convert arguments, release the GIL for slow work, and
//! turn errors into exceptions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use glidefield_analysis::{Measures, budget_for, examine};
use glidefield_engine::{self as engine, Engine, EngineError, Options};
use glidefield_format::viewer::is_frame_note;
use glidefield_format::{Destination, Files, Format, Loaded, ReadError};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Bounds, Pattern, Point, Rect, TooLarge};
use glidefield_tasks::{BoardError, BoardOptions, move_to};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::errors::{Raise, options};
use super::integer::Int;
use super::picture::picture;
use super::planes::{pack, unpack};
use super::warnings::Warnings;
use super::{files_with, interruptibly, is_undisturbed};

/// A rectangle as Python sees it: x, y, width and height, in cells.
type Area = (Int, Int, Int, Int);

/// The options of a new board. Python passes them as a tuple, in the order of these fields.
struct Choices {
    rule: Option<String>,
    board: Option<String>,
    border: Option<String>,
    folders: Vec<PathBuf>,
    engine: String,
    memory: Option<u64>,
    threads: Option<usize>,
}

impl FromPyObject<'_, '_> for Choices {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (rule, board, border, folders, engine, memory, threads) = object.extract()?;
        Ok(Self { rule, board, border, folders, engine, memory, threads })
    }
}

fn area_of(Bounds { x, y, width, height }: Bounds) -> Area {
    (Int(x), Int(y), width.into(), height.into())
}

#[pyclass(name = "Board", module = "glidefield._native")]
pub(super) struct PyBoard {
    /// PyO3 needs the class to be `Sync`. The mutex is never locked, since every method borrows the whole object.
    board: Mutex<engine::Board>,
    options: Options,
    files: Files,
    warnings: Warnings,
}

/// What it takes, besides a pattern, to make a board like an earlier one.
pub(super) struct BoardMaker {
    options: Options,
    files: Files,
    warnings: Warnings,
}

impl BoardMaker {
    pub(super) fn board(&self, pattern: &Pattern) -> PyResult<PyBoard> {
        PyBoard::holding(pattern, self.options.clone(), self.files.clone(), self.warnings.clone())
    }
}

impl PyBoard {
    fn board(&mut self) -> &mut engine::Board {
        self.board.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn engine(&mut self) -> &mut dyn Engine {
        &mut *self.board().engine
    }

    /// Makes a Python board that holds `pattern`, on an engine chosen by `options`.
    fn holding(pattern: &Pattern, options: Options, files: Files, warnings: Warnings) -> PyResult<Self> {
        let board = Mutex::new(engine::Board::open(pattern, None, &options).raise()?);
        Ok(Self { board, options, files, warnings })
    }

    /// Makes other boards with this one's engine options and rule folders.
    pub(super) fn maker(&self) -> BoardMaker {
        BoardMaker { options: self.options.clone(), files: self.files.clone(), warnings: self.warnings.clone() }
    }

    /// Runs `work` on this board with Python's global interpreter lock released. Then issues, as Python warnings, any
    /// messages that the engine or the file readers left for the user.
    fn detach<T: Send>(&mut self, py: Python<'_>, work: impl FnOnce(&mut Self) -> PyResult<T> + Send) -> PyResult<T> {
        self.warnings.clone().detach(py, || work(self))
    }

    pub(super) fn pattern(&mut self) -> PyResult<Pattern> {
        self.board().pattern().raise()
    }

    /// Makes a board with the rule, shape and engine in `Choices`, with Python's global interpreter lock released.
    /// `load` reads the starting pattern, or returns `None` for an empty board. `fill` may then change the pattern
    /// before it is put on the engine.
    fn build(
        py: Python<'_>,
        Choices { rule, board, border, folders, engine, memory, threads }: Choices,
        load: impl FnOnce(&Files) -> Option<Result<Loaded, ReadError>> + Send,
        fill: impl FnOnce(&mut Pattern) -> PyResult<()> + Send,
    ) -> PyResult<Self> {
        let warnings = Warnings::default();
        let options = options(&engine, memory, threads, &warnings)?;
        warnings.detach(py, || {
            let files = files_with(&folders, &warnings);
            let loaded = load(&files.clone().choosing(rule.as_deref())).transpose().raise()?;
            let wanted = BoardOptions {
                rule: rule.filter(|_| loaded.is_none()).map(|text| files.find_rule(&text)).transpose().raise()?,
                board: board.map(|text| text.parse()).transpose().raise()?,
                border: border.map(|text| text.parse()).transpose().raise()?,
                ..BoardOptions::default()
            };
            let mut pattern = wanted.start(loaded, files.notices()).raise()?.pattern;
            fill(&mut pattern)?;
            Self::holding(&pattern, options, files, warnings.clone())
        })
    }
}

#[pymethods]
impl PyBoard {
    /// With no `origin`, the cells start at (0, 0) on the plane, and are centred on a finite board.
    // Makes a board from an array of `width` × `height` cells. `planes` has one bitmap for each bit of a cell's state,
    // with rows padded to whole bytes. `origin` is the top left cell, and `choices` has the rule, the board's shape and
    // the engine.
    #[staticmethod]
    fn from_planes(
        py: Python<'_>,
        planes: &[u8],
        width: usize,
        height: usize,
        origin: Option<(i64, i64)>,
        choices: Choices,
    ) -> PyResult<Self> {
        Self::build(
            py,
            choices,
            |_| None,
            |pattern| {
                let (board_width, board_height) = pattern.setting.topology.size();
                let corner = pattern.setting.topology.extent().min;
                let centred = |side: Option<u32>, edge: i64, length: usize| {
                    side.map_or(0, |side| edge + (i64::from(side) - length as i64) / 2)
                };
                let (x, y) =
                    origin.unwrap_or((centred(board_width, corner.x, width), centred(board_height, corner.y, height)));
                Rect::sized(Point::new(x, y), width.max(1) as u64, height.max(1) as u64)
                    .ok_or_else(|| PyValueError::new_err("the array would pass the 64-bit coordinates"))?;
                pattern.body = unpack(planes, width, height)?.into_translated(Point::new(x, y)).into();
                Ok(())
            },
        )
    }

    #[staticmethod]
    fn from_file(py: Python<'_>, path: PathBuf, choices: Choices) -> PyResult<Self> {
        Self::build(py, choices, |files| Some(files.read_path(&path, None)), |_| Ok(()))
    }

    #[staticmethod]
    fn from_text(py: Python<'_>, text: &str, choices: Choices) -> PyResult<Self> {
        Self::build(py, choices, |files| Some(files.read_bytes(text.as_bytes(), "the text")), |_| Ok(()))
    }

    // Makes an independent copy of the board, with the same engine options and rule folders.
    fn copy(&mut self, py: Python<'_>) -> PyResult<Self> {
        self.detach(py, |board| {
            Self::holding(&board.pattern()?, board.options.clone(), board.files.clone(), board.warnings.clone())
        })
    }

    #[getter]
    fn get_name(&mut self) -> Option<String> {
        self.board().name.clone()
    }

    #[setter]
    fn set_name(&mut self, name: Option<String>) {
        self.board().name = name;
    }

    #[getter]
    fn get_comments(&mut self) -> Vec<String> {
        self.board().comments.iter().filter(|comment| !is_frame_note(comment)).cloned().collect()
    }

    #[setter]
    fn set_comments(&mut self, comments: Vec<String>) {
        let own = &mut self.board().comments;
        own.retain(|comment| is_frame_note(comment));
        own.splice(..0, comments);
    }

    // Steps the board by `generations`, which must not be negative, with Python's global interpreter lock released. If
    // a signal handler raises an exception, as on Ctrl-C, the stepping stops and that exception is returned.
    fn advance(&mut self, py: Python<'_>, generations: Int) -> PyResult<()> {
        let generations = generations.count()?;
        let mut raised = None;
        self.detach(py, |board| {
            engine::advance_while(board.engine(), generations, &mut || is_undisturbed(&mut raised)).raise()
        })?;
        raised.map_or(Ok(()), Err)
    }

    // Steps the board backwards by `generations`, as `advance` steps it forwards. The rule must be reversible.
    fn rewind(&mut self, py: Python<'_>, generations: Int) -> PyResult<()> {
        let generations = generations.count()?;
        let mut raised = None;
        let step = |board: &mut engine::Board| {
            engine::advance_while(&mut *board.engine, generations, &mut || is_undisturbed(&mut raised))
        };
        self.detach(py, |board| board.board().backwards(step).raise())?;
        raised.map_or(Ok(()), Err)
    }

    fn generation(&mut self) -> Int {
        Int(self.engine().setting().signed_generation())
    }

    fn population(&mut self, py: Python<'_>) -> PyResult<Option<Int>> {
        Ok(self.detach(py, |board| board.engine().population().raise())?.map(Int::from))
    }

    fn differing(&mut self, py: Python<'_>) -> PyResult<Int> {
        self.detach(py, |board| board.engine().differing().map(Int::from).raise())
    }

    fn state_counts(&mut self, py: Python<'_>) -> PyResult<BTreeMap<u8, Int>> {
        let counts = self.detach(py, |board| board.board().state_counts().raise())?;
        Ok(counts.into_iter().map(|(state, count)| (state, count.into())).collect())
    }

    fn bounds(&mut self, py: Python<'_>) -> PyResult<Option<Area>> {
        Ok(self.detach(py, |board| board.engine().bounds().raise())?.map(area_of))
    }

    /// All of a finite board.
    fn extent(&mut self) -> Option<Area> {
        let topology = self.engine().setting().topology;
        topology.is_finite().then(|| area_of(topology.extent().into()))
    }

    fn background(&mut self) -> bool {
        self.engine().setting().background
    }

    fn states(&mut self) -> usize {
        self.engine().setting().rule.states()
    }

    fn engine_name(&mut self) -> &'static str {
        self.engine().kind().name()
    }

    fn rule(&mut self) -> String {
        RuleSpec::of(self.engine().setting()).to_string()
    }

    // Changes the board's rule to the one that `text` names. If `text` also gives a different bounded grid, as in
    // "B3/S23:T64,64", the pattern is moved to that grid.
    fn set_rule(&mut self, py: Python<'_>, text: &str) -> PyResult<()> {
        self.detach(py, |board| {
            let RuleSpec { rule, grid } = board.files.find_rule(text).raise()?;
            let Some(grid) = grid.filter(|grid| *grid != board.engine().setting().topology) else {
                return board.board().set_rule(rule).raise();
            };
            let moved =
                board.pattern()?.under(rule).map_err(BoardError::from).and_then(|pattern| move_to(&pattern, grid));
            board.board().replace(&moved.raise()?).raise()
        })
    }

    /// The planes of the cells that differ from the background in a rectangle.
    // The rectangle's top left cell is (`x`, `y`). The planes are one bitmap for each bit of a cell's state, with rows
    // padded to whole bytes. Too large a rectangle is a `MemoryError`.
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        x: Int,
        y: Int,
        width: usize,
        height: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let count = self.engine().setting().rule.planes();
        if !glidefield_process::machine::has_room(
            (width as u64).saturating_mul(height as u64).saturating_mul(1 + u64::from(count > 1)),
        ) {
            return Err(TooLarge).raise();
        }
        PyBytes::new_with(py, count * width.div_ceil(8) * height, |planes| {
            let area = Bounds { x: x.0, y: y.0, width: width.into(), height: height.into() };
            if width == 0 || height == 0 {
                return Ok(());
            }
            self.detach(py, |board| board.engine().read(&area).map(|cells| pack(&cells, planes, width, height)).raise())
        })
    }

    /// Replaces the cells of a rectangle by those of `planes`.
    // `corner` is the rectangle's top left cell. `planes` has one bitmap for each bit of a cell's state, with rows
    // padded to whole bytes. Cells off the board are an `IndexError`.
    fn write(
        &mut self,
        py: Python<'_>,
        corner: (Int, Int),
        planes: &[u8],
        width: usize,
        height: usize,
    ) -> PyResult<()> {
        let (Int(x), Int(y)) = corner;
        let area = Bounds { x, y, width: width.into(), height: height.into() };
        self.detach(py, |board| match board.board().overwrite(area, unpack(planes, width, height)?) {
            Err(EngineError::OffBoard) => Err(PyIndexError::new_err("those cells are not all on the board")),
            written => written.raise(),
        })
    }

    // Saves the board to `path`, in the format that the path's extension names.
    fn save(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.detach(py, |board| {
            let pattern = board.pattern()?;
            board.files.save(&pattern, &Destination::named(&path).raise()?).map(drop).raise()
        })
    }

    // Returns the board as text in Life's run-length format, RLE.
    fn rle(&mut self, py: Python<'_>) -> PyResult<String> {
        self.detach(py, |board| {
            let pattern = board.pattern()?;
            Ok(String::from_utf8_lossy(&board.files.to_bytes(&pattern, Format::Rle).raise()?).into_owned())
        })
    }

    /// A copy to search from, under the rule that `text` gives. Marks are kept under any rule of two states.
    fn under(&mut self, py: Python<'_>, text: &str) -> PyResult<Self> {
        self.detach(py, |board| {
            let RuleSpec { rule, grid } = board.files.find_rule(text).raise()?;
            let pattern = board.pattern()?;
            let rule = glidefield_find::keeping_marks(&pattern.setting.rule, rule);
            let mut pattern = pattern.under(rule).raise()?;
            if let Some(grid) = grid {
                pattern = move_to(&pattern, grid).raise()?;
            }
            board.maker().board(&pattern)
        })
    }

    /// What the pattern is, as JSON.
    // Finds whether the pattern repeats, dies, settles or grows, by watching a copy for at most `generations`. `None`
    // chooses a number that suits the pattern's size. Ctrl-C cancels it.
    fn identify(&mut self, py: Python<'_>, generations: Option<u64>) -> PyResult<String> {
        interruptibly(py, &self.warnings.clone(), |cancel| {
            let pattern = self.pattern()?;
            let (identity, inventory) =
                examine(&pattern, generations.unwrap_or_else(|| budget_for(&pattern)), &self.options, cancel)
                    .raise()?;
            let measures = Measures::of(&pattern, &identity, &self.options, cancel).raise()?;
            Ok(identity.json(inventory.as_ref(), measures.as_ref()).to_string())
        })
    }

    /// A PNG of an area, of about `side` pixels at most along its longer side.
    fn picture<'py>(&mut self, py: Python<'py>, area: Area, side: u32) -> PyResult<Bound<'py, PyBytes>> {
        let (Int(x), Int(y), width, height) = area;
        let area = Bounds { x, y, width: width.count()?, height: height.count()? };
        Ok(PyBytes::new(py, &self.detach(py, |board| picture(board.engine(), &area, side.clamp(16, 4096)))?))
    }
}
