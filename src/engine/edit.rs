//! Changes to a board's cells.

use glidefield_model::{BigPoint, Bounds, Cells, Paint, Point, Rect, Soup, Topology};

/// A change to the cells that differ from the background.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Paints `cells`, moved so that their (0, 0) lands on `origin`.
    Paint {
        /// The cell of the board on which the brush's (0, 0) lands.
        origin: BigPoint,
        /// The brush, with its states. Cells that miss the board are left out.
        cells: Cells,
        /// Whether the cells under the brush are set, unset or flipped.
        paint: Paint,
    },
    /// Returns a rectangle to the background. Time follows the cells that were in it, not its area.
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

/// The cells of an [`Edit::Paint`] where they land, less those that miss the board.
pub(super) fn place(origin: &BigPoint, cells: &Cells, topology: &Topology) -> Cells {
    let shift = origin.wrapped();
    if *topology == Topology::Wrap64 {
        return cells.translated(shift.x, shift.y);
    }
    let board = Bounds::from(topology.extent());
    let reachable = Bounds { x: &board.x - &origin.x, y: &board.y - &origin.y, ..board }.clipped(&Rect::ALL);
    reachable.map_or_else(Cells::new, |area| cells.cropped(&area).translated(shift.x, shift.y))
}

/// The parts of the board that `area` covers: at most one, or four across the seams of the 2^64 torus.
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

/// Carries out [`super::Engine::read`], given a way to copy one rectangle of the board where it lies.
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
