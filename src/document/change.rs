//! What can happen to a board between generations, and the engine to which it happens.
//!
//! A change gives the same board whenever it is made on the same board, so history can be replayed.

use glidefield_engine::{self as engine, Board, Edit, EngineError, EngineKind, Options, TrackedEngine};
use glidefield_model::{Body, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Soup, Topology};
use glidefield_tasks as tasks;

use crate::clip::Clip;
use crate::edits::middle;
use crate::error::DocumentError;
use crate::status::Tracking;
use crate::transform::Transform;

/// The largest area, in cells, that is copied so as to undo an edit. A larger edit is undone by replaying history.
const COPIED_AREA: u64 = 1 << 26;

/// One modification of a board between generations. The undo history stores these, and can apply them again.
#[derive(Debug)]
pub(super) enum Change {
    Edits(Vec<Edit>),
    Rule(Rule),
    /// Reverses the direction in which a reversible rule runs.
    TurnRound,
    /// Starts to count the generations in which this cell is live, or with `None` stops counting.
    Track(Option<Point>),
    /// Moves the pattern to a board of another size or topology.
    Board(Topology),
    Transform(Transform),
    /// Removes all cells outside an area.
    Crop(Bounds),
    /// Steps all cells outside an area by one generation, as if the area were empty.
    AdvanceOutside(Bounds),
}

/// The bytes that a block of 64 × 64 cells takes, with its allocation and its entry in the map of blocks.
const BYTES_A_BLOCK: u64 = 576;
/// About how many bytes a `Change` takes, apart from its cells.
const CHANGE_OVERHEAD: u64 = 128;
/// About how many bytes an `Edit` takes, apart from its cells.
const EDIT_OVERHEAD: u64 = 256;
/// About how many bytes a `Checkpoint` takes, apart from its cells.
const CHECKPOINT_OVERHEAD: u64 = 512;

/// About how many bytes of memory `cells` take, including the bit planes that hold their states.
fn bytes_of(cells: &Cells) -> u64 {
    cells.with_layers().map(|set| set.block_count() as u64 * BYTES_A_BLOCK).sum()
}

impl Change {
    /// About how many bytes of memory this change takes.
    pub(crate) fn bytes(&self) -> u64 {
        let edit = |edit: &Edit| EDIT_OVERHEAD + if let Edit::Paint { cells, .. } = edit { bytes_of(cells) } else { 0 };
        CHANGE_OVERHEAD + if let Self::Edits(edits) = self { edits.iter().map(edit).sum() } else { 0 }
    }
}

/// A full copy of a board, kept for undo: all that is needed to put the board on an engine again.
#[derive(Debug)]
pub(super) struct Checkpoint {
    pub pattern: Pattern,
    /// A random fill that the engine generates when the checkpoint is opened, so that its cells take no memory here.
    pub soup: Option<Soup>,
    /// The tracked cell, if any, and the number of generations in which it has been live so far.
    pub tracking: Option<Tracking>,
    /// A cell to start tracking (counting its live generations) when a board is built from this stored copy. Ignored if
    /// `tracking` is set.
    pub marked: Option<Point>,
}

impl Checkpoint {
    /// Copies the board's pattern, and its tracked cell with that cell's count of live generations.
    pub(crate) fn of(board: &mut Board) -> Result<Self, EngineError> {
        Ok(Self { pattern: board.pattern()?, soup: None, tracking: tracking(&mut board.engine)?, marked: None })
    }

    /// Builds a board from this checkpoint, on an engine chosen by `options`, and resumes or starts the tracking of a
    /// cell.
    pub(crate) fn open(&self, options: &Options) -> Result<Board, EngineError> {
        let mut board = Board::open(&self.pattern, self.soup, options)?;
        match self.tracking.clone() {
            Some(Tracking { cell, count }) => board.engine.resume(cell, count)?,
            None if self.marked.is_some() => board.engine.track(self.marked)?,
            None => {}
        }
        Ok(board)
    }

    /// About how many bytes of memory this checkpoint takes.
    pub(crate) fn bytes(&self) -> u64 {
        CHECKPOINT_OVERHEAD
            + match &self.pattern.body {
                Body::Flat(cells) => bytes_of(cells),
                Body::Tree(tree) => tree.with_layers().map(|set| size_of_val(set.nodes()) as u64).sum(),
            }
    }
}

/// The cell that the engine tracks, and the number of generations in which it has been live. `None` if none is tracked.
pub(super) fn tracking(engine: &mut TrackedEngine) -> Result<Option<Tracking>, EngineError> {
    Ok(engine.count()?.map(|(cell, count)| Tracking { cell, count }))
}

/// Returns 1 if the tracked cell is live now, and 0 if it is dead or no cell is tracked.
fn tracked_is_live(engine: &mut TrackedEngine) -> Result<i8, EngineError> {
    let Some(cell) = engine.cell() else { return Ok(0) };
    let state = engine.read(&Rect::spanning(cell, cell).into())?.state(Point::default());
    Ok(engine.setting().is_live(state).into())
}

impl Change {
    /// The change that would undo this change. It reads the old cells from `engine`, so call it before applying the
    /// change. `None` means that there is no cheap inverse, and undo must replay history instead.
    pub(crate) fn inverse(&self, engine: &mut TrackedEngine) -> Result<Option<Change>, EngineError> {
        let edits = match self {
            Change::Rule(new)
                if let old = &engine.setting().rule
                    && new.keeps_cells_of(old)
                    && old.keeps_cells_of(new) =>
            {
                return Ok(Some(Change::Rule(old.clone())));
            }
            Change::TurnRound => return Ok(Some(Change::TurnRound)),
            Change::Edits(edits) => edits,
            _ => return Ok(None),
        };
        let area = |edit: &Edit| match edit {
            Edit::Paint { origin, cells, .. } => cells.bounds().map(|rect| Bounds::placed(rect, origin)),
            Edit::Clear(area) => Some(area.clone()),
            Edit::Soup(soup) => Some(soup.area.into()),
        };
        let mut inverse = Vec::new();
        for area in edits.iter().filter_map(area) {
            if &area.width * &area.height > COPIED_AREA.into() {
                return Ok(None);
            }
            let origin = area.origin();
            let cells = engine.read(&area)?;
            inverse.extend([Edit::Clear(area), Edit::Paint { origin, cells, paint: Paint::Set }]);
        }
        Ok(Some(Change::Edits(inverse)))
    }

    /// Applies this change to `board`. After an error the board is unchanged, except that some of a list of edits may
    /// have been made. The count of generations in which the tracked cell (one that the user watches) has been live is
    /// corrected to match.
    pub(crate) fn apply(&self, board: &mut Board) -> Result<(), DocumentError> {
        let was_live = tracked_is_live(&mut board.engine)?;
        match self {
            Change::Edits(edits) => edits.iter().try_for_each(|edit| board.engine.edit(edit))?,
            Change::Rule(rule) => board.set_rule(rule.clone())?,
            Change::TurnRound => {
                let rule = &board.setting().rule;
                board.set_rule(rule.reversed().ok_or_else(|| EngineError::Irreversible(rule.to_string()))?)?
            }
            Change::Track(cell) => return Ok(board.engine.track(*cell)?),
            Change::Board(topology) => board.remake(|pattern| reshaped(pattern, *topology))?,
            Change::Transform(transform) => board.remake::<DocumentError>(|pattern| {
                let cells = transform.apply(&*pattern.body.cells()?)?;
                Ok(Pattern::new(pattern.setting, cells))
            })?,
            Change::AdvanceOutside(area) => {
                let options = board.options.clone();
                board.remake(|pattern| advanced_outside(pattern, area, &options))?
            }
            Change::Crop(area) => board.remake::<DocumentError>(|pattern| {
                let cells = pattern.body.cells()?;
                let inside = area.clipped(&Rect::ALL).map_or_else(Cells::new, |area| cells.cropped(&area));
                Ok(Pattern::new(pattern.setting.clone(), inside))
            })?,
        }
        // The tracked cell's count of live generations already includes this generation. So add 1 if the change brought
        // that cell to life, and subtract 1 if it killed it.
        let is_live = tracked_is_live(&mut board.engine)?;
        board.engine.correct((is_live - was_live).into());
        Ok(())
    }
}

/// Returns `pattern` with the cells outside `area` stepped by one generation, as if `area` were empty. The cells inside
/// `area` are then put back. Fails if the step would change the background (the state of empty space).
fn advanced_outside(pattern: Pattern, area: &Bounds, options: &Options) -> Result<Pattern, DocumentError> {
    if pattern.setting.rule.heeds_generation() {
        return Err(DocumentError::Refused("this rule tells odd generations from even, so the board steps as a whole"));
    }
    let mut forwards = pattern;
    let setting = forwards.setting.clone();
    forwards.setting.rule = setting.rule.forwards();
    let mut rest = engine::open(
        &forwards,
        &Options { kind: EngineKind::Auto, interactive: false, gpu_barred: true, ..options.clone() },
    )?;
    Clip::rect(area)?;
    let cells = rest.read(area)?;
    rest.edit(&Edit::Clear(area.clone()))?;
    engine::advance_by(&mut *rest, 1u8)?;
    if rest.setting().background != setting.background {
        return Err(DocumentError::Refused("under this rule all the plane outside the selection would fill"));
    }
    rest.edit(&Edit::Paint { origin: area.origin(), cells, paint: Paint::Set })?;
    Ok(Pattern::new(setting, rest.snapshot()?))
}

/// Whether a pattern within `bounds` is too large for a board of this `topology`, wherever the pattern is put.
pub(super) fn overflows(bounds: &Bounds, topology: &Topology) -> bool {
    let (width, height) = topology.size();
    width.is_some_and(|width| bounds.width > width.into()) || height.is_some_and(|height| bounds.height > height.into())
}

/// Moves `pattern` to a board of the given `topology`. A pattern that is too large is first cropped to its middle.
/// One that is given edges for the first time is centred, except on one of Golly's grids, where Golly leaves it in
/// place.
fn reshaped(mut pattern: Pattern, topology: Topology) -> Result<Pattern, DocumentError> {
    if pattern.body.bounds().is_some_and(|bounds| overflows(&bounds, &topology)) {
        let cells = pattern.body.cells()?;
        let Rect { min, max } = cells.bounds().unwrap_or(Rect::ALL);
        // The first and last coordinates to keep along one axis. `side` is the board's length, or `None` if unbounded.
        let middle = |min: i64, max: i64, side: Option<u32>| match side.map(u64::from) {
            Some(side) if max.abs_diff(min) >= side => {
                let first = min.wrapping_add_unsigned((max.abs_diff(min) - (side - 1)) / 2);
                (first, first.wrapping_add_unsigned(side - 1))
            }
            _ => (min, max),
        };
        let (width, height) = topology.size();
        let (left, right) = middle(min.x, max.x, width);
        let (top, bottom) = middle(min.y, max.y, height);
        pattern.body = cells.cropped(&Rect { min: Point::new(left, top), max: Point::new(right, bottom) }).into();
    }
    let gains_edges =
        !pattern.setting.topology.is_finite() && matches!(topology, Topology::Bounded { .. } | Topology::Torus { .. });
    if gains_edges && let Some(bounds) = pattern.body.bounds() {
        let shift = middle(&topology.extent().into()).wrapped().counted_from(middle(&bounds).wrapped());
        // An even shift suits every lattice.
        pattern.body = pattern.body.moved(Point::new(shift.x & !1, shift.y & !1))?;
    }
    Ok(tasks::move_to(&pattern, topology)?)
}
