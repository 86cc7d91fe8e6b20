//! What can happen to a board between generations, and the engine to which it happens.
//!
//! A change gives the same board whenever it is made on the same board, so history can be replayed.

use glidefield_engine::{self as engine, Board, Edit, EngineError, EngineKind, Options, TrackedEngine};
use glidefield_model::{Body, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Soup, Topology};
use glidefield_tasks as tasks;

use crate::clip::Clip;
use crate::error::DocumentError;
use crate::status::Tracking;
use crate::transform::Transform;

/// The cells of a larger area than this are not copied to undo an edit. It is undone by replay.
const COPIED_AREA: u64 = 1 << 26;

#[derive(Debug)]
pub(super) enum Change {
    Edits(Vec<Edit>),
    Rule(Rule),
    Track(Option<Point>),
    Board(Topology),
    Transform(Transform),
    /// Removes all cells outside an area.
    Crop(Bounds),
    /// Steps all cells outside an area by one generation, as if the area were empty.
    AdvanceOutside(Bounds),
}

/// The memory of a block, with its allocation and its slot in the map.
const BYTES_A_BLOCK: u64 = 576;
/// About what a change, an edit and a checkpoint take beyond their cells.
const CHANGE_OVERHEAD: u64 = 128;
const EDIT_OVERHEAD: u64 = 256;
const CHECKPOINT_OVERHEAD: u64 = 512;

fn bytes_of(cells: &Cells) -> u64 {
    cells.with_layers().map(|set| set.block_count() as u64 * BYTES_A_BLOCK).sum()
}

impl Change {
    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> u64 {
        let edit = |edit: &Edit| EDIT_OVERHEAD + if let Edit::Paint { cells, .. } = edit { bytes_of(cells) } else { 0 };
        CHANGE_OVERHEAD + if let Self::Edits(edits) = self { edits.iter().map(edit).sum() } else { 0 }
    }
}

/// All that is needed to put a board on an engine again.
#[derive(Debug)]
pub(super) struct Checkpoint {
    pub pattern: Pattern,
    /// Random cells that the engine adds, which take no memory here.
    pub soup: Option<Soup>,
    pub tracking: Option<Tracking>,
    /// A cell whose count starts here, unless `tracking` has one.
    pub marked: Option<Point>,
}

impl Checkpoint {
    pub(crate) fn of(board: &mut Board) -> Result<Self, EngineError> {
        Ok(Self { pattern: board.pattern()?, soup: None, tracking: tracking(&mut board.engine)?, marked: None })
    }

    pub(crate) fn open(&self, options: &Options) -> Result<Board, EngineError> {
        let mut board = Board::open(&self.pattern, self.soup, options)?;
        match self.tracking.clone() {
            Some(Tracking { cell, count }) => board.engine.resume(cell, count)?,
            None if self.marked.is_some() => board.engine.track(self.marked)?,
            None => {}
        }
        Ok(board)
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> u64 {
        CHECKPOINT_OVERHEAD
            + match &self.pattern.body {
                Body::Flat(cells) => bytes_of(cells),
                Body::Tree(tree) => tree.with_layers().map(|set| size_of_val(set.nodes()) as u64).sum(),
            }
    }
}

/// The tracked cell of a board, and its count.
pub(super) fn tracking(engine: &mut TrackedEngine) -> Result<Option<Tracking>, EngineError> {
    Ok(engine.count()?.map(|(cell, count)| Tracking { cell, count }))
}

/// 1 if a cell is tracked and live now.
fn tracked_is_live(engine: &mut TrackedEngine) -> Result<i8, EngineError> {
    let Some(cell) = engine.cell() else { return Ok(0) };
    let state = engine.read(&Rect::spanning(cell, cell).into())?.state(Point::default());
    Ok(engine.setting().is_live(state).into())
}

impl Change {
    /// The change that would take this one back, if there is a cheap one. It is asked for beforehand.
    pub(crate) fn inverse(&self, engine: &mut TrackedEngine) -> Result<Option<Change>, EngineError> {
        let edits = match self {
            Change::Rule(new)
                if let old = &engine.setting().rule
                    && new.keeps_cells_of(old)
                    && old.keeps_cells_of(new) =>
            {
                return Ok(Some(Change::Rule(old.clone())));
            }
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

    /// Makes the change. If that fails, only [`Change::Edits`] can have been made in part.
    pub(crate) fn apply(&self, board: &mut Board) -> Result<(), DocumentError> {
        let was_live = tracked_is_live(&mut board.engine)?;
        match self {
            Change::Edits(edits) => edits.iter().try_for_each(|edit| board.engine.edit(edit))?,
            Change::Rule(rule) => board.set_rule(rule.clone())?,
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
        // This generation has been counted, so the count follows a change to the cell itself.
        let is_live = tracked_is_live(&mut board.engine)?;
        board.engine.correct((is_live - was_live).into());
        Ok(())
    }
}

fn advanced_outside(pattern: Pattern, area: &Bounds, options: &Options) -> Result<Pattern, DocumentError> {
    let mut rest = engine::open(
        &pattern,
        &Options { kind: EngineKind::Auto, interactive: false, gpu_barred: true, ..options.clone() },
    )?;
    Clip::rect(area)?;
    let cells = rest.read(area)?;
    rest.edit(&Edit::Clear(area.clone()))?;
    engine::advance_by(&mut *rest, 1u8)?;
    if rest.setting().background != pattern.setting.background {
        return Err(DocumentError::Refused("under this rule all the plane outside the selection would fill"));
    }
    rest.edit(&Edit::Paint { origin: area.origin(), cells, paint: Paint::Set })?;
    Ok(Pattern::new(pattern.setting, rest.snapshot()?))
}

/// Whether a pattern within `bounds` is too large for a board, wherever it is put.
pub(super) fn overflows(bounds: &Bounds, topology: &Topology) -> bool {
    let (width, height) = topology.size();
    width.is_some_and(|width| bounds.width > width.into()) || height.is_some_and(|height| bounds.height > height.into())
}

/// `pattern` on another board. If it is too large, its middle is kept.
fn reshaped(mut pattern: Pattern, topology: Topology) -> Result<Pattern, DocumentError> {
    if pattern.body.bounds().is_some_and(|bounds| overflows(&bounds, &topology)) {
        let cells = pattern.body.cells()?;
        let Rect { min, max } = cells.bounds().unwrap_or(Rect::ALL);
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
    Ok(tasks::move_to(&pattern, topology)?)
}
