//! One of a script's boards. Its cells are those that Golly would list: the ones that differ from the background.

use std::path::PathBuf;

use glidefield_engine::{self as engine, Board, Edit, Engine, Options};
use glidefield_format::{self as format, golly_background};
use glidefield_model::rule::{Rgb, RuleSpec};
use glidefield_model::{BigPoint, Body, Bounds, Cells, Paint, Pattern, Point, Rect, Setting, Soup, Topology};
use num_bigint::{BigInt, BigUint};

use super::{ScriptError, cell_list};

/// The view of a board, and its step size, as a script can read and set them.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlook {
    /// The cell in the middle of the viewport.
    pub centre: BigPoint,
    /// The magnification: a cell is 2^`zoom` pixels wide.
    pub zoom: i64,
    /// The width and height of the viewport, in pixels.
    pub viewport: [i64; 2],
    /// The number of generations in one step.
    pub step: BigUint,
}

impl Default for Outlook {
    fn default() -> Self {
        Self { centre: BigPoint::default(), zoom: 4, viewport: [1024, 768], step: 1u8.into() }
    }
}

/// A function that supplies the first pattern of a layer (one of a script's boards). It is called when the script first
/// needs that board.
type Fetch = Box<dyn FnOnce() -> Result<Pattern, ScriptError> + Send>;

/// A board with its name, selection and view: what Golly calls a layer.
pub struct ScriptLayer {
    /// A number by which the program that shows this layer, such as the window, can recognise it.
    pub id: Option<u64>,
    /// The layer's name, which the script's `getname` returns. Opening or saving a file sets it to that file's name.
    pub name: String,
    /// The file that was last opened or saved, or `None` for a new board.
    pub path: Option<PathBuf>,
    /// The selected rectangle, in the board's cells.
    pub selection: Option<Bounds>,
    /// The view and the step size, which a script can read and set even with no window.
    pub outlook: Outlook,
    /// The colours that the script has set, each with the cell state that it is for.
    pub colours: Vec<(u8, Rgb)>,
    /// Whether the board has changed since this flag was last cleared.
    pub is_changed: bool,
    /// Whether the board has been replaced by another, as by the script's `new` or `open`, since this flag was last
    /// cleared.
    pub is_replaced: bool,
    /// The function that supplies the first pattern. `None` once it has been called, or is no longer needed.
    fetch: Option<Fetch>,
    board: Option<Board>,
    /// The generation to which `reset` returns.
    first_generation: BigInt,
    /// A copy of the board from just before it last ran from `first_generation`, which `reset` restores.
    start: Option<Pattern>,
    /// Whether the board began with cells or past generation 0, or has been run with cells on it.
    has_had_cells: bool,
    options: Options,
}

impl ScriptLayer {
    /// Makes a layer (a script's board) called `name`. `fetch` supplies its pattern, and is not called until the script
    /// first needs the board.
    pub fn new(
        name: String,
        options: &Options,
        fetch: impl FnOnce() -> Result<Pattern, ScriptError> + Send + 'static,
    ) -> Self {
        // The layer's `outlook` is its view and step size, and `start` will hold the copy of the board that the
        // script's `reset` restores.
        Self {
            id: None,
            name,
            path: None,
            selection: None,
            outlook: Outlook::default(),
            colours: Vec::new(),
            is_changed: false,
            is_replaced: false,
            fetch: Some(Box::new(fetch)),
            board: None,
            first_generation: BigInt::ZERO,
            start: None,
            has_had_cells: false,
            options: options.clone(),
        }
    }

    /// The layer's board. The first call fetches its pattern, which does not count as a change. Fails if that fetch
    /// failed.
    pub(super) fn board(&mut self) -> Result<&mut Board, ScriptError> {
        if let Some(fetch) = self.fetch.take() {
            self.begin(fetch()?)?;
            self.is_changed = false;
            self.is_replaced = false;
        }
        self.board.as_mut().ok_or_else(|| ScriptError::new("this layer's board could not be had"))
    }

    pub(super) fn engine(&mut self) -> Result<&mut dyn Engine, ScriptError> {
        Ok(&mut *self.board()?.engine)
    }

    pub(super) fn setting(&mut self) -> Result<&Setting, ScriptError> {
        Ok(self.engine()?.setting())
    }

    /// A copy of the board.
    pub fn pattern(&mut self) -> Result<Pattern, ScriptError> {
        Ok(self.board()?.pattern()?)
    }

    /// Whether the board is empty and has never been used, as opposed to holding a pattern that has died out.
    pub fn is_blank(&mut self) -> Result<bool, ScriptError> {
        Ok(self.board()?.bounds()?.is_none() && !self.has_had_cells)
    }

    /// Sets the pattern's own name, which is saved in its file, to the layer's name.
    pub fn rename(&mut self) -> Result<(), ScriptError> {
        let name = self.name.clone();
        self.board()?.name = Some(name);
        self.is_changed = true;
        Ok(())
    }

    /// Replaces the contents of this layer's board (one of a script's boards) by `pattern`, and flags the layer as
    /// changed. Unlike `begin`, it keeps the starting point to which the script's `reset` returns.
    fn replace_board(&mut self, pattern: &Pattern) -> Result<(), ScriptError> {
        self.board()?.replace(pattern)?;
        self.is_changed = true;
        Ok(())
    }

    /// Replaces the layer's board by a new board of `pattern`, whose generation becomes the one to which `reset`
    /// returns.
    pub(super) fn begin(&mut self, pattern: Pattern) -> Result<(), ScriptError> {
        self.board = Some(Board::open(&pattern, None, &self.options)?);
        self.fetch = None;
        self.has_had_cells = !pattern.is_blank();
        self.first_generation = pattern.setting.signed_generation();
        self.start = None;
        self.is_changed = true;
        self.is_replaced = true;
        Ok(())
    }

    /// An empty pattern at generation 0, with the same rule and topology as this layer's board.
    pub(super) fn blank(&mut self) -> Result<Pattern, ScriptError> {
        let Setting { rule, topology, .. } = self.setting()?.clone();
        Ok(Pattern::new(as_in_golly(Setting { rule, topology, ..Setting::default() }), Body::default()))
    }

    /// Applies `edit` to the cells of this layer (one of a script's boards), and flags the layer as changed.
    pub(super) fn edit(&mut self, edit: &Edit) -> Result<(), ScriptError> {
        self.engine()?.edit(edit)?;
        self.is_changed = true;
        Ok(())
    }

    /// The cells inside `area`, with coordinates relative to its top left corner.
    pub(super) fn read(&mut self, area: &Rect) -> Result<Cells, ScriptError> {
        Ok(self.engine()?.read(&(*area).into())?)
    }

    /// Steps the board by `generations`, and fails with `Interrupted` if `keep_going` returns `false` first. A board at
    /// its starting generation is copied beforehand, so that `reset` can restore it.
    pub(super) fn run(
        &mut self,
        generations: BigUint,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<(), ScriptError> {
        if self.setting()?.signed_generation() == self.first_generation {
            let start = self.pattern()?;
            self.has_had_cells |= !start.is_blank();
            self.start = Some(start);
        }
        self.is_changed = true;
        if !engine::advance_while(self.engine()?, generations, keep_going)? {
            return Err(ScriptError::Interrupted);
        }
        Ok(())
    }

    /// Restores the board as it was before it ran from its starting generation. Does nothing if it has not left that
    /// generation.
    pub(super) fn reset(&mut self) -> Result<(), ScriptError> {
        let has_left = self.setting()?.signed_generation() != self.first_generation;
        match self.start.take() {
            Some(start) if has_left => self.replace_board(&start),
            _ => Ok(()),
        }
    }

    /// Sets the board's generation count, and leaves its cells alone. If the board is at its starting generation, or
    /// `generation` is no later than that, `generation` becomes the start to which `reset` returns. Fails if the cells
    /// would then evolve differently.
    pub(super) fn set_generation(&mut self, generation: BigInt) -> Result<(), ScriptError> {
        let mut pattern = self.pattern()?;
        let changes_parity = generation.bit(0) != pattern.setting.generation.bit(0);
        if changes_parity && pattern.setting.rule.heeds_generation() && pattern.body.bounds().is_some() {
            return Err(ScriptError::new(
                "this rule tells odd generations from even, so the change must be an even number",
            ));
        }
        if pattern.setting.signed_generation() == self.first_generation || generation <= self.first_generation {
            self.first_generation = generation.clone();
            self.start = None;
        }
        pattern.setting.set_generation(&generation);
        self.replace_board(&pattern)
    }

    /// Changes the board's rule, and its bounded `grid` if one is given. As in Golly, a cell whose state the new rule
    /// lacks takes that rule's highest state, and cells outside the new grid are lost.
    pub(super) fn set_rule(&mut self, RuleSpec { rule, grid }: RuleSpec) -> Result<(), ScriptError> {
        let old = self.setting()?.clone();
        // If the rule's text has no suffix for one of Golly's bounded grids, a board that is such a grid becomes the
        // unbounded plane. Any other kind of board is kept: no suffix can describe it, so `setrule(getrule())` would
        // otherwise lose it.
        let topology =
            grid.unwrap_or(if let Topology::Grid(_) = old.topology { Topology::Plane } else { old.topology });
        if (&rule, topology) == (&old.rule, old.topology) {
            return Ok(());
        }
        let new = as_in_golly(Setting { rule, topology, ..old.clone() });
        self.colours.clear();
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
        if topology.size() != (None, None) && body.bounds().is_some_and(|bounds| !topology.holds(&bounds)) {
            body = body.cropped(&topology.extent())?;
            self.note_dropped("the cells that a change of grid has dropped");
        }
        self.replace_board(&Pattern::new(new, body))
    }

    /// Protects the layer's file from being saved over, because the file still holds data that the board has just lost.
    /// `dropped` describes that data for the user.
    fn note_dropped(&self, dropped: &'static str) {
        if let Some(path) = &self.path {
            format::note_dropped(path, dropped);
        }
    }

    /// Puts the cells of a Golly cell `list` (x, y and perhaps a state for each) on the board. `mode` is Golly's name
    /// for how they combine with the cells there: "or", "xor", "and" or "not", and any other overwrites them. Fails if
    /// a cell is off the grid, or has a state that the rule lacks.
    pub(super) fn put_cells(&mut self, list: &[i64], mode: &str) -> Result<(), ScriptError> {
        let setting = self.setting()?;
        let states = setting.rule.states();
        let extent = setting.topology.extent();
        let Some(area) = cell_list::read(list).map(|(cell, _)| Rect::spanning(cell, cell)).reduce(|a, b| a.union(&b))
        else {
            return Ok(());
        };
        if !extent.encloses(&area) {
            return Err(ScriptError::new("a cell is outside the bounded grid"));
        }
        let has_states = list.len() % 2 == 1;
        let reads_board = matches!(mode, "xor" | "and");
        let mut set = if reads_board { self.board()?.cells(area)? } else { Cells::new() };
        let mut unset = Cells::new();
        for (cell, state) in cell_list::read(list) {
            let state = cell_list::state(state, states)?;
            let old = if reads_board { set.state(cell) } else { 0 };
            let new = match mode {
                "or" if state == 0 => continue,
                "not" if has_states => (states - 1) as u8 - state,
                "not" => 0,
                "and" if state != old => 0,
                "xor" if usize::from(state ^ old) >= states => old,
                "xor" => state ^ old,
                _ => state,
            };
            set.set_states(cell, 1, new);
            if new == 0 {
                unset.insert(cell);
            }
        }
        for (cells, paint) in [(unset, Paint::Unset), (set, Paint::Set)] {
            if !cells.is_empty() {
                self.edit(&Edit::Paint { origin: Point::default().into(), cells, paint })?;
            }
        }
        Ok(())
    }

    /// Replaces the cells in `soup.area` by random cells. As in Golly, they take all the live states of the rule. It
    /// fails if a fill of more than two states would not fit in memory.
    pub(super) fn fill(&mut self, soup: Soup) -> Result<(), ScriptError> {
        let states = self.setting()?.rule.states();
        if states == 2 {
            return self.edit(&Edit::Soup(soup));
        }
        let bytes = u64::try_from(soup.area.width().saturating_mul(soup.area.height())).unwrap_or(u64::MAX);
        if !glidefield_process::machine::has_room(bytes.saturating_mul(4)) {
            return Err(glidefield_model::TooLarge.into());
        }
        self.edit(&Edit::Clear(soup.area.into()))?;
        self.edit(&Edit::Paint { origin: Point::default().into(), cells: soup.in_states(states), paint: Paint::Set })
    }

    /// Removes all the cells outside `area`.
    pub(super) fn crop(&mut self, area: &Rect) -> Result<(), ScriptError> {
        let pattern = Pattern::new(self.setting()?.clone(), self.board()?.cells(*area)?);
        self.replace_board(&pattern)
    }

    /// Steps the cells of a Golly cell `list` by `generations` on a separate board with this layer's rule and topology,
    /// and returns the result as a cell list. Fails with `Interrupted` if `keep_going` returns `false` first.
    pub(super) fn evolve(
        &mut self,
        list: &[i64],
        generations: BigUint,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<i64>, ScriptError> {
        let mut setting = self.blank()?.setting;
        if setting.rule.heeds_generation() {
            setting.generation = self.setting()?.generation.clone();
        }
        let states = setting.rule.states();
        let engine = &mut *engine::open(&Pattern::new(setting, cell_list::to_cells(list, states)?), &self.options)?;
        if !engine::advance_while(engine, generations, keep_going)? {
            return Err(ScriptError::Interrupted);
        }
        cell_list::of(&engine.snapshot()?.into_cells()?, Point::default(), states > 2)
    }
}

/// Returns `setting` with the background (whether empty space is live) that Golly would assume for its rule and
/// generation.
fn as_in_golly(setting: Setting) -> Setting {
    Setting { background: setting.topology.has_background() && golly_background(&setting), ..setting }
}
