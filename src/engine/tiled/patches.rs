//! Patches: rectangles of tiles that a range rule steps together, so that they share one margin.

use glidefield_model::{Join, Point, Rect, Topology};
use rustc_hash::FxHashMap;

use super::{TileLayout, TilePos};

/// A part of a window that lies all on the board, or all beyond an open edge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowPiece {
    /// Its column and row in the window, and its width and height.
    pub at: [usize; 2],
    pub size: [usize; 2],
    /// The cells that are seen there.
    pub cells: Option<Rect>,
}

/// For each square of a grid, whose cells are `shifts` bits across and down, the least rectangle around those `areas`
/// that start in it. They come in reading order.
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
    /// The pieces of the window that holds `area` and a `margin` of columns and rows on each side.
    pub(crate) fn pieces(&self, area: &Rect, margin: [usize; 2]) -> Vec<WindowPiece> {
        let wraps = self.topology.join() != Join::Plane;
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

    /// The tiles within `reach` columns and rows of any of `areas`, and perhaps a few more, some of them twice. `None`
    /// stands for those past the end of the 64-bit coordinates.
    ///
    /// They come one by one, since a list of them all could be many times the memory cap.
    pub(crate) fn near(self, areas: &[Rect], reach: [usize; 2]) -> impl Iterator<Item = Option<TilePos>> + use<> {
        // Areas that are close together have much the same tiles near them.
        let shifts = reach.map(|reach| reach.max(256).ilog2());
        let pieces = grouped(areas.iter().copied(), shifts).into_iter().flat_map(move |area| self.pieces(&area, reach));
        pieces.flat_map(move |piece| {
            let is_past_the_end = piece.cells.is_none() && self.topology == Topology::Plane;
            let tiles = piece.cells.into_iter().flat_map(move |cells| self.tiles(&cells));
            tiles.map(Some).chain(is_past_the_end.then_some(None))
        })
    }
}
