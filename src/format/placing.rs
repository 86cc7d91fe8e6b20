//! Where a file's cells go on its own board.
//!
//! A pattern that is read fits its board: cells across a joined edge are wrapped, and any other misfit is refused.

use glidefield_model::{BigPoint, Body, Bounds, Join, Pattern, Point, Rect, Rule, Tiling, Topology, Tree};
use num_bigint::BigInt;

use super::error::ReadError;
use super::limits;

/// The last column and the last row that hold a live cell, counted from a file's first column and row.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    pub column: u64,
    pub row: u64,
}

/// Cells not yet positioned on a board. Their coordinates count from a file's first column and row, and may run up to
/// 2^64 − 1, so they can wrap to negative.
#[derive(Default)]
pub(super) struct UnplacedCells {
    pub body: Body,
    pub reach: Reach,
    /// The width and height that the file's header claims, if it has one.
    pub size: Option<(u32, u32)>,
    /// The width and height that a picture spells out, dead cells included.
    pub drawn: Option<(u64, u64)>,
}

impl UnplacedCells {
    /// The bounding box of the cells. `None` if there are none, or if the box does not fit in 64-bit coordinates.
    pub(crate) fn bounds(&self) -> Option<Rect> {
        self.body.bounds()?.to_rect()
    }

    /// Moves the cells so that the file's first column and row are at `corner`. Cells beyond the 64-bit coordinates
    /// wrap if `board` is the 2^64 torus, and otherwise go in a quadtree. Fails if not even a quadtree can hold them.
    pub(crate) fn at(self, corner: &BigPoint, board: &Topology) -> Result<Body, ReadError> {
        // `self.reach` is the last column and row with a live cell, counted from the file's first.
        let last = BigPoint { x: &corner.x + self.reach.column, y: &corner.y + self.reach.row };
        let near = corner.to_point().is_some() && last.to_point().is_some();
        let fits_tree = self.reach.column.max(self.reach.row) >> 62 == 0
            && corner.x.bits().max(corner.y.bits()) < u64::from(Tree::MAX_LEVEL) - 2;
        Ok(match self.body {
            body @ Body::Flat(_) if near || *board == Topology::Wrap64 => body.moved(corner.wrapped())?,
            Body::Flat(cells) if fits_tree => Tree::from_cells_at(&cells, corner)?.into(),
            Body::Tree(tree) if near || fits_tree || *board == Topology::Wrap64 => tree.moved(corner)?.into(),
            _ => return Err(past_limit!("the cells run past the 64-bit coordinates")),
        })
    }
}

/// Where Golly puts the first column and row of a file whose header claims `size`: centred if that fits the grid, and
/// else in the grid's corner. `cells` is the live cells' bounding box, counted from that column and row. If it would
/// then fall off the grid, yet is small enough, it is centred itself. (0, 0) unless `board` is a Golly grid.
pub fn golly_corner(board: &Topology, size: Option<(u32, u32)>, cells: Option<Rect>) -> Point {
    let Topology::Grid(grid) = board else { return Point::default() };
    let fits = |length: u32, side: u32| length > 0 && (length <= side || side == 0);
    let centred = size.filter(|&(width, height)| fits(width, grid.width) && fits(height, grid.height));
    let (width, height) = centred.unwrap_or((grid.width, grid.height));
    let corner = Point::new(-i64::from(width / 2), -i64::from(height / 2));
    let moved = |cell: Point| cell.offset(corner.x, corner.y);
    let extent = board.extent();
    match cells.filter(|rect| rect.width() <= extent.width() && rect.height() <= extent.height()) {
        Some(rect) if !extent.encloses(&Rect { min: moved(rect.min), max: moved(rect.max) }) => {
            let back = |least: i64, length: u128| least.wrapping_add((length / 2) as i64).wrapping_neg();
            Point::new(back(rect.min.x, rect.width()), back(rect.min.y, rect.height()))
        }
        _ => corner,
    }
}

/// Whether a file that gives no position starts, under `rule`, at the top left of a block or at a triangle that points
/// down, as in LifeViewer. A triangular rule in range notation is Golly's, and its patterns go where Golly puts them.
pub fn is_drawn_from_anchor(rule: &Rule) -> bool {
    let has_suffix = rule.halves()[0].range().is_some_and(|rule| rule.neighbourhood.triangular_shape().is_some());
    rule.tiling() == Tiling::Blocks || has_suffix
}

/// Moves the cells of `pattern` by at most one column and row, so that what is now at `cell` lands on the top left of a
/// block, or on a triangle that points down. Returns the shift. Cells that fill a torus wrap round. Fails if they fill
/// any other board, since they would then evolve differently.
pub fn align(pattern: &mut Pattern, cell: Point) -> Result<Point, ReadError> {
    let tiling = pattern.setting.rule.tiling();
    let board = pattern.setting.topology;
    let drift = cell.counted_from(pattern.setting.anchor());
    if tiling.repeats_after(drift) {
        return Ok(Point::default());
    }
    let Some(cells) = pattern.body.bounds() else { return Ok(Point::default()) };
    let fits = |step: &Point| {
        board.size() == (None, None) || cells.to_rect().is_some_and(|rect| board.extent().encloses(&rect.moved(*step)))
    };
    let wrapping = tiling.corrections(drift).next().filter(|_| matches!(board.join(), Join::Torus { .. }));
    let Some(step) = tiling.corrections(drift).find(fits).or(wrapping) else {
        let shapes = if tiling == Tiling::Blocks { "2 × 2 blocks" } else { "triangles" };
        return Err(malformed!(
            "the pattern must move by one cell to line up with the rule's {shapes}, and the board {board} has no room; \
             give a larger board, or a position as in #CXRLE Pos=0,0"
        ));
    };
    pattern.body = fitted(std::mem::take(&mut pattern.body).moved(step)?, &board)?;
    Ok(step)
}

/// `body` with every cell on `board`: cells beyond a joined edge wrap round to the other side. Fails if the pattern is
/// larger than the board, has too many cells to wrap, or has a cell with no place of its own.
pub(super) fn fitted(body: Body, board: &Topology) -> Result<Body, ReadError> {
    let bounds = if board.size() == (None, None) { None } else { body.bounds() };
    let Some(bounds) = bounds.filter(|bounds| !board.holds(bounds)) else { return Ok(body) };
    let extent = board.extent();
    let count = body.count();
    let is_small_enough = bounds.width <= extent.width().into() && bounds.height <= extent.height().into();
    let refusal = || misfit(&bounds, board, is_small_enough);
    if !is_small_enough || bounds.to_rect().is_none() || count > limits::ACROSS_SEAM.into() {
        return Err(refusal());
    }
    let all = body.cells()?;
    let mut inside = body.cropped(&extent)?.into_cells()?;
    for cell in all.iter().filter(|&cell| !extent.contains(cell)) {
        inside.set_states(across_seam(cell, board).ok_or_else(refusal)?, 1, all.state(cell));
    }
    // Fail if wrapping has lost a cell. Edges that are joined with a twist or a shift can wrap two cells to one place.
    if count != inside.count().into() {
        return Err(refusal());
    }
    Ok(inside.into())
}

/// Wraps `cell`, which is outside `board`, across the joined edges to a cell on the board. `None` if the edges are not
/// joined, or if the result would be ambiguous.
fn across_seam(cell: Point, board: &Topology) -> Option<Point> {
    let extent = board.extent();
    let crossings =
        |at: i64, first: i64, side: u128| (i128::from(at) - i128::from(first)).div_euclid(side as i128).abs();
    let across = crossings(cell.x, extent.min.x, extent.width());
    let down = crossings(cell.y, extent.min.y, extent.height());
    let has_one_meaning = match board.join() {
        Join::Torus { .. } => true,
        Join::Klein { .. } => across.max(down) == 1,
        Join::CrossSurface => across + down == 1,
        Join::Plane | Join::Sphere => false,
    };
    if has_one_meaning { board.resolve(cell) } else { None }
}

/// The error for a pattern with bounds `cells` that does not fit on `board`, with the size that it needs.
/// `is_small_enough` says that the pattern is no larger than the board, so only its position is at fault.
fn misfit(cells: &Bounds, board: &Topology, is_small_enough: bool) -> ReadError {
    let Bounds { x, y, width, height } = cells;
    let last = cells.last();
    // A Golly grid is centred on the origin, so its side must be about twice the farthest coordinate.
    let side = |first: &BigInt, last: &BigInt| -> BigInt { (first * -2i8).max(last * 2i8 + 1i8) };
    let needed = match board {
        _ if !is_small_enough => format!("; it needs {width} × {height}"),
        Topology::Grid(_) => format!("; there it needs {} × {}", side(x, &last.x), side(y, &last.y)),
        _ => String::new(),
    };
    malformed!("the pattern, {width} × {height} cells from {x},{y}, does not fit on its own board, {board}{needed}")
}
