//! One of a script's boards, with all that a layer shares with its clones.
//!
//! Its cells are those that Golly would list: the ones that differ from the background.

use std::path::PathBuf;

use glidefield_engine::{self as engine, Board, Edit, Engine, Options};
use glidefield_format::{self as format, golly_background};
use glidefield_model::rule::{Rgb, RuleSpec};
use glidefield_model::{BlockPos, Body, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, Topology};
use num_bigint::{BigInt, BigUint};

use crate::algorithm::{Algorithm, Step};
use crate::{KeepGoing, ScriptError};

/// Supplies a universe's first pattern. It is called when the script first needs the board.
type Fetch = Box<dyn FnOnce() -> Result<Pattern, ScriptError> + Send>;

/// A universe as it was when it last ran from its starting generation, which `reset` restores.
#[derive(Clone)]
struct Start {
    pattern: Pattern,
    algorithm: Algorithm,
    step: Step,
    spelling: Option<String>,
    selection: Option<Bounds>,
}

/// A board with its selection, step and colours.
pub struct Universe {
    /// The file that was last opened or saved, or `None` for a new board.
    pub path: Option<PathBuf>,
    /// The selected rectangle, in the board's cells.
    pub selection: Option<Bounds>,
    /// The colours that the script has set, each with the cell state that it is for.
    pub colours: Vec<(u8, Rgb)>,
    /// Whether the board has changed since this flag was last cleared.
    pub is_changed: bool,
    /// Whether the board has been replaced by another, as by the script's `new` or `open`, since this flag was last
    /// cleared.
    pub is_replaced: bool,
    pub(crate) algorithm: Algorithm,
    pub(crate) step: Step,
    /// The rule as the script wrote it, where Golly keeps that spelling and we do not, as with `Life` for `B3/S23`.
    pub(crate) spelling: Option<String>,
    /// `None` once it has been called, or is no longer needed.
    fetch: Option<Fetch>,
    board: Option<Board>,
    /// The generation to which `reset` returns.
    first_generation: BigInt,
    start: Option<Start>,
    /// Whether the board began with cells or past generation 0, or has been run with cells on it.
    has_had_cells: bool,
    /// A block that lately held a cell. Every run asks whether the board is empty, and a look at this block is much
    /// quicker than a count of a large board.
    occupied_block: BlockPos,
    options: Options,
}

impl Universe {
    /// Makes a universe whose pattern comes from `fetch`, and has this `rule`. `path` is the pattern's file, if any.
    pub fn new(
        rule: &Rule,
        path: Option<PathBuf>,
        options: &Options,
        fetch: impl FnOnce() -> Result<Pattern, ScriptError> + Send + 'static,
    ) -> Self {
        let name = path.as_ref().and_then(|path| path.file_name()).unwrap_or_default().to_ascii_lowercase();
        let is_macrocell = [".mc", ".mc.gz"].iter().any(|end| name.to_string_lossy().ends_with(end));
        let algorithm = algorithm_for_file(Algorithm::QuickLife, rule, is_macrocell);
        Self {
            path,
            selection: None,
            colours: Vec::new(),
            is_changed: false,
            is_replaced: false,
            algorithm,
            step: Step::usual(algorithm),
            spelling: None,
            fetch: Some(Box::new(fetch)),
            board: None,
            first_generation: BigInt::ZERO,
            start: None,
            has_had_cells: false,
            occupied_block: BlockPos::of(Point::default()),
            options: options.clone(),
        }
    }

    /// A universe with the same rule, grid and algorithm, and no cells.
    pub(crate) fn blank_like(&mut self) -> Result<Self, ScriptError> {
        let blank = self.blank()?;
        let mut universe = Self::new(&blank.setting.rule, None, &self.options, || Ok(Pattern::default()));
        universe.algorithm = self.algorithm;
        universe.spelling = self.spelling.clone();
        universe.begin(blank, None)?;
        Ok(universe)
    }

    pub(crate) fn duplicate(&mut self) -> Result<Self, ScriptError> {
        let mut copy = self.blank_like()?;
        copy.begin(self.pattern()?, self.path.clone())?;
        Ok(Self {
            selection: self.selection.clone(),
            colours: self.colours.clone(),
            step: self.step,
            first_generation: self.first_generation.clone(),
            start: self.start.clone(),
            ..copy
        })
    }

    /// The number of generations in one step, unless that is too large to work out.
    pub fn step_size(&self) -> Option<BigUint> {
        self.step.generations().ok()
    }

    /// Sets the base and the exponent of the step so that it is `generations`, if Golly has such a step.
    pub fn set_step_size(&mut self, generations: &BigUint) {
        self.step = self.step.equal_to(generations);
    }

    /// The board. The first call fetches its pattern, which does not count as a change. Fails if that fetch failed.
    pub(crate) fn board(&mut self) -> Result<&mut Board, ScriptError> {
        if let Some(fetch) = self.fetch.take() {
            self.open_board(&fetch()?)?;
        }
        self.board.as_mut().ok_or_else(|| ScriptError::new("this layer's board could not be had"))
    }

    pub(crate) fn engine(&mut self) -> Result<&mut dyn Engine, ScriptError> {
        Ok(&mut *self.board()?.engine)
    }

    pub(crate) fn setting(&mut self) -> Result<&Setting, ScriptError> {
        Ok(self.engine()?.setting())
    }

    pub(crate) fn states(&mut self) -> Result<usize, ScriptError> {
        Ok(self.setting()?.rule.states())
    }

    /// The rectangle in which cells may lie.
    pub(crate) fn extent(&mut self) -> Result<Rect, ScriptError> {
        Ok(self.setting()?.topology.extent())
    }

    /// A copy of the board.
    pub fn pattern(&mut self) -> Result<Pattern, ScriptError> {
        Ok(self.board()?.pattern()?)
    }

    /// Whether the board is empty and has never been used, as opposed to holding a pattern that has died out.
    pub fn is_blank(&mut self) -> Result<bool, ScriptError> {
        Ok(self.is_empty()? && !self.has_had_cells)
    }

    pub(crate) fn is_empty(&mut self) -> Result<bool, ScriptError> {
        let block = self.occupied_block.rect();
        if !self.read(&block)?.is_empty() {
            return Ok(false);
        }
        let Some(bounds) = self.board()?.bounds()? else { return Ok(true) };
        let top_row = Bounds { height: 1u8.into(), ..bounds }.to_rect().filter(|row| row.width() < 1 << 32);
        if let Some(row) = top_row
            && let Some(cell) = self.board()?.cells(row)?.iter().next()
        {
            self.occupied_block = BlockPos::of(cell);
        }
        Ok(false)
    }

    /// Replaces the contents of the board by `pattern`. Unlike `begin`, it keeps the point to which `reset` returns.
    pub(crate) fn replace_board(&mut self, pattern: &Pattern) -> Result<(), ScriptError> {
        self.board()?.replace(pattern)?;
        self.is_changed = true;
        Ok(())
    }

    /// Makes a new board of `pattern`, whose generation becomes the one to which `reset` returns.
    fn open_board(&mut self, pattern: &Pattern) -> Result<(), ScriptError> {
        self.board = Some(Board::open(pattern, None, &self.options)?);
        self.fetch = None;
        self.has_had_cells = !pattern.is_blank();
        self.first_generation = pattern.setting.signed_generation();
        self.start = None;
        Ok(())
    }

    /// Starts afresh from `pattern`, whose file is `path`, with no selection and with the usual step and colours.
    pub(crate) fn begin(&mut self, pattern: Pattern, path: Option<PathBuf>) -> Result<(), ScriptError> {
        self.open_board(&pattern)?;
        self.path = path;
        self.selection = None;
        self.colours.clear();
        self.step = Step::usual(self.algorithm);
        self.is_changed = true;
        self.is_replaced = true;
        Ok(())
    }

    /// An empty pattern at generation 0, with the same rule and topology as the board.
    pub(crate) fn blank(&mut self) -> Result<Pattern, ScriptError> {
        let Setting { rule, topology, .. } = self.setting()?.clone();
        Ok(Pattern::new(as_in_golly(Setting { rule, topology, ..Setting::default() }), Body::default()))
    }

    pub(crate) fn edit(&mut self, edit: &Edit) -> Result<(), ScriptError> {
        self.engine()?.edit(edit)?;
        self.is_changed = true;
        Ok(())
    }

    /// Gives each of `cells` its state, or with `Paint::Unset` empties it.
    pub(crate) fn paint(&mut self, cells: Cells, paint: Paint) -> Result<(), ScriptError> {
        let Some((block, _)) = cells.blocks().next() else { return Ok(()) };
        if paint == Paint::Set {
            self.occupied_block = block;
        }
        self.edit(&Edit::Paint { origin: Point::default().into(), cells, paint })
    }

    /// The cells inside `area`, with coordinates relative to its top left corner.
    pub(crate) fn read(&mut self, area: &Rect) -> Result<Cells, ScriptError> {
        Ok(self.engine()?.read(&(*area).into())?)
    }

    /// Whether a run would change anything. Golly does not run an empty universe, even to count the generations. A
    /// board of a kind that Golly lacks does run, if its border or its rule brings cells.
    pub(crate) fn can_run(&mut self) -> Result<bool, ScriptError> {
        let setting = self.setting()?;
        let is_gollys = matches!(setting.topology, Topology::Plane | Topology::Grid(_));
        Ok(!is_gollys && setting.changes_when_empty() || !self.is_empty()?)
    }

    pub(crate) fn is_at_start(&mut self) -> Result<bool, ScriptError> {
        Ok(self.setting()?.signed_generation() == self.first_generation)
    }

    /// Steps the board by `generations`. A board at its starting generation is copied beforehand, for `reset`.
    pub(crate) fn run(&mut self, generations: BigUint, keep_going: KeepGoing<'_>) -> Result<(), ScriptError> {
        if self.is_at_start()? {
            let pattern = self.pattern()?;
            self.has_had_cells = true;
            let selection = self.selection.clone();
            let spelling = self.spelling.clone();
            self.start = Some(Start { pattern, algorithm: self.algorithm, step: self.step, spelling, selection });
        }
        self.is_changed = true;
        if !engine::advance_while(self.engine()?, generations, keep_going)? {
            return Err(ScriptError::Interrupted);
        }
        Ok(())
    }

    /// Restores the universe as it was before it ran from its starting generation, and returns whether it had left
    /// that.
    pub(crate) fn reset(&mut self) -> Result<bool, ScriptError> {
        if self.is_at_start()? {
            return Ok(false);
        }
        let Some(Start { pattern, algorithm, step, spelling, selection }) = self.start.take() else { return Ok(false) };
        if pattern.setting.rule != self.setting()?.rule {
            self.colours.clear();
        }
        self.algorithm = algorithm;
        self.step = step;
        self.spelling = spelling;
        self.selection = selection;
        self.replace_board(&pattern)?;
        Ok(true)
    }

    /// Sets the board's generation count, and leaves its cells alone. If the board is at its starting generation, or
    /// `generation` is no later than that, `generation` becomes the start to which `reset` returns. Fails if the cells
    /// would then evolve differently under a rule that Golly lacks.
    pub(crate) fn set_generation(&mut self, generation: BigInt) -> Result<(), ScriptError> {
        let mut pattern = self.pattern()?;
        let changes_parity = generation.bit(0) != pattern.setting.generation.bit(0);
        if changes_parity && pattern.setting.rule.heeds_generation() && pattern.body.bounds().is_some() {
            return Err(ScriptError::new(
                "this rule tells odd generations from even, so the change must be an even number",
            ));
        }
        if self.is_at_start()? || generation <= self.first_generation {
            self.first_generation = generation.clone();
            self.start = None;
        }
        // Golly tells the background of a rule with B0 from the generation alone.
        let had_gollys_background = pattern.setting.background == as_in_golly(pattern.setting.clone()).background;
        format::viewer::renumber(&mut self.board()?.comments, &pattern.setting.signed_generation(), &generation);
        pattern.setting.set_generation(&generation);
        if had_gollys_background {
            pattern.setting = as_in_golly(pattern.setting);
        }
        self.replace_board(&pattern)
    }

    /// Notes another algorithm, which brings its own step and colours.
    pub(crate) fn set_algorithm(&mut self, algorithm: Algorithm) {
        if algorithm != self.algorithm {
            self.algorithm = algorithm;
            self.step = Step::usual(algorithm);
            self.clear_colours();
        }
    }

    pub(crate) fn clear_colours(&mut self) {
        self.is_changed |= !self.colours.is_empty();
        self.colours.clear();
    }

    /// Changes the board's rule, and its bounded `grid` if one is given. As in Golly, a cell whose state the new rule
    /// lacks takes that rule's highest state, and what is outside the new grid is lost.
    pub(crate) fn set_rule(&mut self, RuleSpec { rule, grid }: RuleSpec) -> Result<(), ScriptError> {
        let old = self.setting()?.clone();
        self.clear_colours();
        // If the rule's text has no suffix for one of Golly's bounded grids, a board that is such a grid becomes the
        // unbounded plane. Any other kind of board is kept: no suffix can describe it, so `setrule(getrule())` would
        // otherwise lose it.
        let topology =
            grid.unwrap_or(if let Topology::Grid(_) = old.topology { Topology::Plane } else { old.topology });
        if (&rule, topology) == (&old.rule, old.topology) {
            return Ok(());
        }
        let new = as_in_golly(Setting { rule, topology, ..old.clone() });
        // If no cell needs to change, set the rule in place, without copying the board.
        if new.rule.states() == 2
            && old.rule.states() == 2
            && (new.topology, new.background) == (old.topology, old.background)
            && new.rule.keeps_cells_of(&old.rule)
        {
            self.is_changed = true;
            return Ok(self.board()?.set_rule(new.rule)?);
        }
        let mut body = self.engine()?.snapshot()?;
        let highest = (new.rule.states() - 1) as u8;
        if body.highest_state() > highest {
            body = body.restated(|state| state.min(highest))?;
            self.note_dropped("the states that a change of rule has dropped");
        }
        if topology.size() != (None, None) {
            if body.bounds().is_some_and(|bounds| !topology.holds(&bounds)) {
                body = body.cropped(&topology.extent())?;
                self.note_dropped("the cells that a change of grid has dropped");
            }
            self.selection = self.selection.take().and_then(|area| area.clipped(&topology.extent())).map(Bounds::from);
        }
        self.replace_board(&Pattern::new(new, body))
    }

    /// Protects the board's file from being saved over, because the file still holds data that the board has just lost.
    /// `dropped` describes that data for the user.
    fn note_dropped(&self, dropped: &'static str) {
        if let Some(path) = &self.path {
            format::note_dropped(path, dropped);
        }
    }

    /// Replaces the cells in `soup.area` by random cells. As in Golly, they take all the live states of the rule. It
    /// fails if a fill of more than two states would not fit in memory.
    pub(crate) fn fill(&mut self, soup: Soup) -> Result<(), ScriptError> {
        let states = self.states()?;
        self.occupied_block = BlockPos::of(soup.area.min);
        if states == 2 {
            return self.edit(&Edit::Soup(soup));
        }
        let bytes = u64::try_from(soup.area.width().saturating_mul(soup.area.height())).unwrap_or(u64::MAX);
        if !glidefield_process::machine::has_room(bytes.saturating_mul(4)) {
            return Err(glidefield_model::TooLarge.into());
        }
        self.edit(&Edit::Clear(soup.area.into()))?;
        self.paint(soup.in_states(states), Paint::Set)
    }

    /// Steps `cells` by `generations` on a separate board with this one's rule and topology. That board starts at
    /// generation 0, unless `is_in_phase`, or the rule tells odd generations from even.
    pub(crate) fn evolve(
        &mut self,
        cells: impl Into<Body>,
        generations: BigUint,
        is_in_phase: bool,
        keep_going: KeepGoing<'_>,
    ) -> Result<Cells, ScriptError> {
        let mut setting = self.blank()?.setting;
        if is_in_phase {
            setting = self.setting()?.clone();
        } else if setting.rule.heeds_generation() {
            setting.generation = self.setting()?.generation.clone();
        }
        let engine = &mut *engine::open(&Pattern::new(setting, cells), &self.options)?;
        if !engine::advance_while(engine, generations, keep_going)? {
            return Err(ScriptError::Interrupted);
        }
        Ok(engine.snapshot()?.into_cells()?)
    }
}

/// The algorithm that Golly is on after it opens a file with this `rule`, if it was on `before`.
pub(crate) fn algorithm_for_file(before: Algorithm, rule: &Rule, is_macrocell: bool) -> Algorithm {
    let text = rule.to_string();
    let for_rule = before.or_first_that(|algorithm| algorithm.accepts(rule, &text));
    for_rule.or_first_that(|algorithm| algorithm.accepts(rule, &text) && (algorithm.is_hashing() || !is_macrocell))
}

/// Returns `setting` with the background (whether empty space is live) that Golly would assume for its rule and
/// generation.
pub(crate) fn as_in_golly(setting: Setting) -> Setting {
    Setting { background: setting.topology.has_background() && golly_background(&setting), ..setting }
}
