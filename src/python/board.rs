//! A board for Python.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::errors::{Raise, options};
use super::integer::Int;
use super::picture::picture;
use super::planes::{pack, unpack};
use super::warnings::Warnings;
use super::{interruptibly, is_undisturbed, rules_in};
use crate::analysis::{budget_for, examine};
use crate::engine::{self, Edit, Engine, Options};
use crate::format::{self, Format};
use crate::model::rule::RuleSpec;
use crate::model::{Bounds, Paint, Pattern, Point, Rect, Setting, TooLarge};
use crate::tasks::{BoardOptions, Start};

/// x, y, width and height.
type Area = (Int, Int, Int, Int);
/// The rule, the board, the border, the folders of rules, the engine, the memory and the threads.
type Choices = (Option<String>, Option<String>, Option<String>, Vec<PathBuf>, String, Option<u64>, Option<usize>);

fn area_of(Bounds { x, y, width, height }: Bounds) -> Area {
    (Int(x), Int(y), width.into(), height.into())
}

#[pyclass(module = "glidefield._native")]
pub(super) struct Board {
    engine: Mutex<Box<dyn Engine>>,
    options: Options,
    warnings: Warnings,
    folders: Vec<PathBuf>,
    #[pyo3(get, set)]
    name: Option<String>,
    #[pyo3(get, set)]
    comments: Vec<String>,
}

impl Board {
    fn engine(&mut self) -> &mut dyn Engine {
        &mut **self.engine.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn holding(pattern: Pattern, options: Options, warnings: Warnings, folders: Vec<PathBuf>) -> PyResult<Self> {
        let engine = Mutex::new(engine::open(&pattern, &options).raise()?);
        Ok(Self { engine, options, warnings, folders, name: pattern.name, comments: pattern.comments })
    }

    /// Another board with the same choices.
    fn holding_instead(&self, pattern: Pattern) -> PyResult<Self> {
        Self::holding(pattern, self.options.clone(), self.warnings.clone(), self.folders.clone())
    }

    /// Does `work` without the GIL, and then gives its notices.
    fn detach<T: Send>(&mut self, py: Python<'_>, work: impl FnOnce(&mut Self) -> PyResult<T> + Send) -> PyResult<T> {
        self.warnings.clone().detach(py, || work(self))
    }

    fn pattern(&mut self) -> PyResult<Pattern> {
        let (setting, body) = (self.engine().setting().clone(), self.engine().snapshot().raise()?);
        Ok(Pattern { setting, body, name: self.name.clone(), comments: self.comments.clone() })
    }

    /// The board of what `load` reads, if anything, under these `choices`.
    fn of(
        py: Python<'_>,
        (rule, board, border, folders, engine, memory, threads): Choices,
        load: impl FnOnce(&format::Rules) -> Option<Result<format::Loaded, format::ReadError>> + Send,
        fill: impl FnOnce(&mut Pattern) -> PyResult<()> + Send,
    ) -> PyResult<Self> {
        let warnings = Warnings::default();
        let options = options(&engine, memory, threads, &warnings)?;
        warnings.detach(py, || {
            let rules = rules_in(&folders).choosing(rule.as_deref());
            let loaded = load(&rules).transpose().raise()?;
            let found = rule.filter(|_| loaded.is_none()).map(|text| rules.find(&text)).transpose().raise()?;
            let (rule, said) = found.unzip();
            let (board, border) =
                (board.map(|it| it.parse()).transpose().raise()?, border.map(|it| it.parse()).transpose().raise()?);
            let Start { mut pattern, notices, .. } =
                BoardOptions { rule, board, border, ..BoardOptions::default() }.start(loaded).raise()?;
            warnings.add(said.into_iter().flatten().chain(notices));
            fill(&mut pattern)?;
            Self::holding(pattern, options, warnings.clone(), folders)
        })
    }
}

#[pymethods]
impl Board {
    /// With no `origin`, the cells start at (0, 0) on the plane, and are centred on a finite board.
    #[staticmethod]
    fn from_planes(
        py: Python<'_>,
        planes: &[u8],
        width: usize,
        height: usize,
        origin: Option<(i64, i64)>,
        choices: Choices,
    ) -> PyResult<Self> {
        Self::of(
            py,
            choices,
            |_| None,
            |pattern| {
                let (size, corner) = (pattern.setting.topology.size(), pattern.setting.topology.extent().min);
                let centred = |side: Option<u32>, edge: i64, length: usize| {
                    side.map_or(0, |side| edge + (i64::from(side) - length as i64) / 2)
                };
                let (x, y) = origin.unwrap_or((centred(size.0, corner.x, width), centred(size.1, corner.y, height)));
                Rect::sized(Point::new(x, y), width.max(1) as u64, height.max(1) as u64)
                    .ok_or_else(|| PyValueError::new_err("the array would pass the 64-bit coordinates"))?;
                pattern.body = unpack(planes, width, height)?.into_translated(Point::new(x, y)).into();
                Ok(())
            },
        )
    }

    #[staticmethod]
    fn from_file(py: Python<'_>, path: PathBuf, choices: Choices) -> PyResult<Self> {
        Self::of(py, choices, |rules| Some(rules.read_path(&path, None)), |_| Ok(()))
    }

    #[staticmethod]
    fn from_text(py: Python<'_>, text: &str, choices: Choices) -> PyResult<Self> {
        Self::of(py, choices, |rules| Some(rules.read_bytes(text.as_bytes(), "the text")), |_| Ok(()))
    }

    fn copy(&mut self, py: Python<'_>) -> PyResult<Self> {
        self.detach(py, |board| board.pattern().and_then(|pattern| board.holding_instead(pattern)))
    }

    fn advance(&mut self, py: Python<'_>, generations: Int) -> PyResult<()> {
        let (generations, mut raised) = (generations.count()?, None);
        self.detach(py, |board| {
            engine::advance_while(board.engine(), generations, &mut || is_undisturbed(&mut raised)).raise()
        })?;
        raised.map_or(Ok(()), Err)
    }

    fn generation(&mut self) -> Int {
        self.engine().setting().generation.clone().into()
    }

    fn population(&mut self, py: Python<'_>) -> PyResult<Option<Int>> {
        Ok(self.detach(py, |board| board.engine().population().raise())?.map(Int::from))
    }

    fn differing(&mut self, py: Python<'_>) -> PyResult<Int> {
        self.detach(py, |board| board.engine().differing().map(Int::from).raise())
    }

    fn state_counts(&mut self, py: Python<'_>) -> PyResult<BTreeMap<u8, Int>> {
        self.detach(py, |board| {
            Ok(board
                .engine()
                .snapshot()
                .raise()?
                .state_counts()
                .into_iter()
                .map(|(state, count)| (state, count.into()))
                .collect())
        })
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

    fn set_rule(&mut self, py: Python<'_>, text: &str) -> PyResult<()> {
        let (RuleSpec { rule, grid }, notices) = rules_in(&self.folders).find(text).raise()?;
        self.warnings.add(notices);
        self.detach(py, |board| {
            let Setting { rule: old, topology, .. } = board.engine().setting();
            if grid.is_none_or(|grid| grid == *topology) && rule.keeps_cells_of(old) {
                return board.engine().set_rule(rule).raise();
            }
            let pattern = board.pattern()?.under(rule).raise()?;
            let pattern = grid.map_or(Ok(pattern.clone()), |grid| crate::tasks::move_to(&pattern, grid)).raise()?;
            *board = board.holding_instead(pattern)?;
            Ok(())
        })
    }

    /// The planes of the cells that differ from the background in a rectangle.
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        x: Int,
        y: Int,
        width: usize,
        height: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let count = self.engine().setting().rule.planes();
        if !crate::machine::has_room(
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

    /// Replaces them.
    fn write(
        &mut self,
        py: Python<'_>,
        corner: (Int, Int),
        planes: &[u8],
        width: usize,
        height: usize,
    ) -> PyResult<()> {
        let area = Bounds { x: corner.0.0, y: corner.1.0, width: width.into(), height: height.into() };
        self.detach(py, |board| {
            let (cells, Setting { rule, topology, .. }) = (unpack(planes, width, height)?, board.engine().setting());
            if let Some(state) = cells.state_counts().into_keys().find(|&state| usize::from(state) >= rule.states()) {
                return Err(engine::EngineError::State(state, rule.states())).raise();
            }
            if topology.size() != (None, None) && !topology.holds(&area) {
                return Err(PyIndexError::new_err("those cells are not all on the board"));
            }
            let paint = Edit::Paint { origin: area.origin(), cells, paint: Paint::Set };
            [Edit::Clear(area), paint].iter().try_for_each(|edit| board.engine().edit(edit)).raise()
        })
    }

    fn save(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.detach(py, |board| {
            let notices = format::save(&board.pattern()?, &path).raise()?;
            board.warnings.add(notices);
            Ok(())
        })
    }

    fn rle(&mut self, py: Python<'_>) -> PyResult<String> {
        let mut text = Vec::new();
        self.detach(py, |board| format::write(&board.pattern()?, Format::Rle, &mut text).raise())?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// What the pattern is, as JSON.
    fn identify(&mut self, py: Python<'_>, generations: Option<u64>) -> PyResult<String> {
        interruptibly(py, &self.warnings.clone(), |cancel| {
            let pattern = self.pattern()?;
            let (identity, inventory) =
                examine(&pattern, generations.unwrap_or_else(|| budget_for(&pattern)), &self.options, cancel)
                    .raise()?;
            Ok(identity.json(inventory.as_ref()).to_string())
        })
    }

    /// A PNG of an area, of about `side` pixels at most along its longer side.
    fn picture<'py>(&mut self, py: Python<'py>, area: Area, side: u32) -> PyResult<Bound<'py, PyBytes>> {
        let (x, y, width, height) = area;
        let area = Bounds { x: x.0, y: y.0, width: width.count()?, height: height.count()? };
        Ok(PyBytes::new(py, &self.detach(py, |board| picture(board.engine(), &area, side.clamp(16, 4096)))?))
    }
}
