//! Patches: rectangles of tiles that a range rule steps together, so that they share one margin.

use glidefield_model::{Join, Point, Rect, Topology};
use rustc_hash::FxHashMap;

use super::{TileLayout, TilePos};

/// A rectangular part of a window (an area to step, plus its margin) that lies wholly on the board, or wholly beyond an
/// unjoined edge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowPiece {
    /// The column and row of this part's top left cell, within the area plus its margin.
    pub at: [usize; 2],
    /// The width and height of this rectangle, in cells.
    pub size: [usize; 2],
    /// The rectangle of the board whose cells appear in this part, or `None` if the part is beyond an unjoined edge.
    pub cells: Option<Rect>,
}

/// Groups `areas` by which box of a grid holds their top left corner, and returns the bounding rectangle of each group,
/// in reading order. The boxes are 2^`shifts[0]` cells wide and 2^`shifts[1]` high.
pub(crate) fn grouped(areas: impl IntoIterator<Item = Rect>, shifts: [u32; 2]) -> Vec<Rect> {
    let mut groups: FxHashMap<(i64, i64), Rect> = FxHashMap::default();
    for area in areas {
        let key = (area.min.y >> shifts[1], area.min.x >> shifts[0]);
        groups.entry(key).and_modify(|all| *all = all.union(&area)).or_insert(area);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_unstable_by_key(|group| group.0);
    groups.into_iter().map(|group| group.1).collect()
}

impl TileLayout {
    /// Widens `area` by `margin` columns and rows on each side, and splits the result at the board's edges. Each piece
    /// either maps to one rectangle of the board, wrapping round if the edges are joined, or lies wholly off the board.
    pub(crate) fn pieces(&self, area: &Rect, margin: [usize; 2]) -> Vec<WindowPiece> {
        let wraps = self.topology.join() != Join::Plane;
        // Splits one axis into runs of (offset, length, first coordinate on the board or `None` if off the board).
        let along = |ends: [i64; 2], board: [i64; 2], margin: usize| {
            let [first, last] = board.map(i128::from);
            let start = i128::from(ends[0]) - margin as i128;
            let end = i128::from(ends[1]) + margin as i128 + 1;
            let mut at = start;
            let mut runs = Vec::new();
            while at < end {
                let seen = if wraps { first + (at - first).rem_euclid(last - first + 1) } else { at };
                let (from, room) = if seen < first {
                    (None, first - seen)
                } else if seen > last {
                    (None, end - at)
                } else {
                    (Some(seen as i64), last + 1 - seen)
                };
                let length = room.min(end - at);
                runs.push(((at - start) as usize, length as usize, from));
                at += length;
            }
            runs
        };
        let columns = along([area.min.x, area.max.x], [self.extent.min.x, self.extent.max.x], margin[0]);
        let rows = along([area.min.y, area.max.y], [self.extent.min.y, self.extent.max.y], margin[1]);
        let piece = |&(x, width, left): &(usize, usize, Option<i64>),
                     &(y, height, top): &(usize, usize, Option<i64>)| {
            let cells = left.zip(top).and_then(|(x, y)| Rect::sized(Point::new(x, y), width as u64, height as u64));
            WindowPiece { at: [x, y], size: [width, height], cells }
        };
        rows.iter().flat_map(|row| columns.iter().map(move |column| piece(column, row))).collect()
    }

    /// The tiles within `reach` columns and rows of any of `areas`. A few more may be included, and some may come
    /// twice. A `None` item stands for tiles past the end of the 64-bit coordinates. This is an iterator because a list
    /// of all the tiles could be many times the memory cap.
    pub(crate) fn near(self, areas: &[Rect], reach: [usize; 2]) -> impl Iterator<Item = Option<TilePos>> + use<> {
        // Rectangles of cells that are close together have much the same tiles near them, so they are merged first.
        let shifts = reach.map(|reach| reach.max(256).ilog2());
        let pieces = grouped(areas.iter().copied(), shifts).into_iter().flat_map(move |area| self.pieces(&area, reach));
        pieces.flat_map(move |piece| {
            let is_past_the_end = piece.cells.is_none() && self.topology == Topology::Plane;
            let tiles = piece.cells.into_iter().flat_map(move |cells| self.tiles(&cells));
            tiles.map(Some).chain(is_past_the_end.then_some(None))
        })
    }
}
