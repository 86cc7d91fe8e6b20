//! Changes to a board's cells.

use glidefield_model::{BigPoint, Bounds, Cells, Paint, Point, Rect, Soup, Topology};

/// A change to a board's stored cells, which are those whose state differs from the background's.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Paints `cells`, moved so that their (0, 0) lands on `origin`.
    Paint {
        /// The board position at which the cell (0, 0) of the painted `cells` is placed.
        origin: BigPoint,
        /// The cells to paint (the brush), with their states. Any that fall outside the board are ignored.
        cells: Cells,
        /// Whether the board's cells at the painted positions are set, unset or flipped.
        paint: Paint,
    },
    /// Resets every cell of a rectangle to the background. The time taken depends on the number of cells stored there,
    /// not on the rectangle's area.
    Clear(Bounds),
    /// Replaces a rectangle by random cells, which the engine makes itself.
    Soup(Soup),
}

impl Edit {
    /// Paints one cell.
    pub fn cell(cell: Point, paint: Paint) -> Self {
        Self::Paint { origin: cell.into(), cells: Cells::from_iter([Point::default()]), paint }
    }
}

/// Moves `cells` so that their (0, 0) is at `origin`, and drops any that then lie outside the board. On the torus of
/// 2^64 cells a side, they wrap round instead.
pub(super) fn place(origin: &BigPoint, cells: &Cells, topology: &Topology) -> Cells {
    let shift = origin.wrapped();
    if *topology == Topology::Wrap64 {
        return cells.translated(shift.x, shift.y);
    }
    let board = Bounds::from(topology.extent());
    let reachable = Bounds { x: &board.x - &origin.x, y: &board.y - &origin.y, ..board }.clipped(&Rect::ALL);
    reachable.map_or_else(Cells::new, |area| cells.cropped(&area).translated(shift.x, shift.y))
}

/// Clips `area` to the board. That gives at most one rectangle, except on the torus of 2^64 cells a side, where an area
/// that wraps round the edges is split into up to four.
pub(super) fn cover(area: &Bounds, topology: &Topology) -> Vec<Rect> {
    if *topology != Topology::Wrap64 {
        return area.clipped(&topology.extent()).into_iter().collect();
    }
    let origin = area.origin().wrapped();
    let laps = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(across, down): (i128, i128)| Bounds {
        x: (i128::from(origin.x) - (across << 64)).into(),
        y: (i128::from(origin.y) - (down << 64)).into(),
        ..area.clone()
    });
    laps.iter().filter_map(|lap| lap.clipped(&Rect::ALL)).collect()
}

/// Copies the cells within `area`, with positions relative to its top left corner. `copy` is called for each rectangle
/// of the board that `area` covers, and returns that rectangle's cells in the board's coordinates.
pub(super) fn read<E>(
    area: &Bounds,
    topology: &Topology,
    mut copy: impl FnMut(&Rect) -> Result<Cells, E>,
) -> Result<Cells, E> {
    let origin = area.origin().wrapped();
    let mut cells = Cells::new();
    for part in cover(area, topology) {
        let moved = copy(&part)?.into_translated(origin.opposite());
        if cells.is_empty() { cells = moved } else { cells.paint(&moved, Paint::Set) }
    }
    Ok(cells)
}
