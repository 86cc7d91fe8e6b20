//! How a topology is cut into tiles: which exist, which touch, and which lie at an edge.

use std::borrow::Cow;

use glidefield_model::{Cells, Join, Parity, Point, Rect, Rule, Setting, TooLarge, Topology};

/// The width, in cells, of the border that is read around a tile to step it. It is also the most generations that a
/// tile can be stepped before the border must be read again.
pub(crate) const HALO: u32 = 16;

/// The steps from a tile to those around it, in reading order. Entry `7 - n` is the opposite of entry `n`.
pub(crate) const AROUND: [(i64, i64); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// The position of a tile: that of its top left cell, divided by the tile's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TilePos {
    pub y: i64,
    pub x: i64,
}

/// One value for each axis.
#[derive(Clone, Copy, Debug)]
struct PerAxis<T> {
    x: T,
    y: T,
}

/// How a board is divided into tiles of one size. The layout's coordinates count from the top left cell of a finite
/// board.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TileLayout {
    pub topology: Topology,
    /// The rectangle of the whole board, in the layout's coordinates, where a finite board starts at (0, 0).
    pub extent: Rect,
    /// The board's top left tile.
    first_tile: TilePos,
    /// The board's bottom right tile.
    pub last_tile: TilePos,
    /// The board's position of the layout's (0, 0).
    origin: Point,
    /// The base-2 logarithms of a tile's width and height.
    shifts: PerAxis<u32>,
    /// For each axis, whether the board wraps round exactly at a tile boundary, so that the last tiles are ordinary
    /// neighbours of the first.
    wraps: PerAxis<bool>,
    /// For each axis, whether the board has an edge that needs special handling: any but a plain wrap at a tile
    /// boundary.
    edges: PerAxis<bool>,
}

impl TileLayout {
    /// Divides `topology` into tiles of `width` × `height` cells. Both must be powers of two.
    pub(crate) fn new(topology: Topology, width: u32, height: u32) -> Self {
        // A `seamless` board is an unshifted torus whose sides are whole numbers of tiles, so that its edges need no
        // special handling.
        let board = topology.extent();
        let (columns, rows) = topology.size();
        let origin = Point::new(columns.map_or(0, |_| board.min.x), rows.map_or(0, |_| board.min.y));
        let seamless = topology.join() == Join::Torus { shift_x: 0, shift_y: 0 }
            && columns.is_none_or(|side| side % width == 0)
            && rows.is_none_or(|side| side % height == 0);
        let wraps = |side: Option<u32>| topology == Topology::Wrap64 || (seamless && side.is_some());
        let mut layout = Self {
            topology,
            extent: board,
            first_tile: TilePos::default(),
            last_tile: TilePos::default(),
            origin,
            shifts: PerAxis { x: width.ilog2(), y: height.ilog2() },
            wraps: PerAxis { x: wraps(columns), y: wraps(rows) },
            edges: PerAxis { x: !seamless && columns.is_some(), y: !seamless && rows.is_some() },
        };
        layout.extent = layout.rect_inward(&board);
        layout.first_tile = layout.tile(layout.extent.min);
        layout.last_tile = layout.tile(layout.extent.max);
        layout
    }

    /// Converts a position from the board's coordinates to the layout's, in which a finite board starts at (0, 0).
    pub(crate) fn inward(&self, cell: Point) -> Point {
        cell.offset(-self.origin.x, -self.origin.y)
    }

    /// Converts a position from the layout's coordinates, in which a finite board starts at (0, 0), to the board's.
    pub(crate) fn outward(&self, cell: Point) -> Point {
        cell.offset(self.origin.x, self.origin.y)
    }

    pub(crate) fn rect_inward(&self, rect: &Rect) -> Rect {
        Rect { min: self.inward(rect.min), max: self.inward(rect.max) }
    }

    /// Converts `cells` from the board's coordinates to the layout's, in which a finite board starts at (0, 0). Fails
    /// if that needs a copy and there is no memory for one.
    pub(crate) fn cells_inward<'a>(&self, cells: &'a Cells) -> Result<Cow<'a, Cells>, TooLarge> {
        match self.origin {
            Point { x: 0, y: 0 } => Ok(Cow::Borrowed(cells)),
            Point { x, y } => cells.translated_if_room(Point::new(-x, -y)).map(Cow::Owned),
        }
    }

    pub(crate) fn cells_outward(&self, cells: Cells) -> Cells {
        if self.origin == Point::default() { cells } else { cells.into_translated(self.origin) }
    }

    /// The tile that holds `cell`.
    pub(crate) fn tile(&self, cell: Point) -> TilePos {
        TilePos { x: cell.x >> self.shifts.x, y: cell.y >> self.shifts.y }
    }

    /// The rectangle of cells that `tile` covers, including any that lie beyond the board's edge.
    pub(crate) fn rect(&self, tile: TilePos) -> Rect {
        let min = Point::new(tile.x << self.shifts.x, tile.y << self.shifts.y);
        Rect { min, max: min.offset((1 << self.shifts.x) - 1, (1 << self.shifts.y) - 1) }
    }

    /// The top left and the bottom right of the tiles that overlap `area`.
    pub(crate) fn span(&self, area: &Rect) -> (TilePos, TilePos) {
        (self.tile(area.min), self.tile(area.max))
    }

    /// The number of tiles under `area`.
    pub(crate) fn count(&self, area: &Rect) -> u128 {
        let (first, last) = self.span(area);
        (u128::from(last.x.abs_diff(first.x)) + 1) * (u128::from(last.y.abs_diff(first.y)) + 1)
    }

    /// The tiles under `area`, row by row.
    pub(crate) fn tiles(&self, area: &Rect) -> impl Iterator<Item = TilePos> + use<> {
        let (first, last) = self.span(area);
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| TilePos { x, y }))
    }

    /// The neighbour of `tile` at the offset `(dx, dy)`, in tiles, wrapping round where the board wraps at a tile
    /// boundary. `None` if any other edge, or the end of the 64-bit coordinates, is in between.
    pub(crate) fn beside(&self, tile: TilePos, (dx, dy): (i64, i64)) -> Option<TilePos> {
        let along = |at: i64, first: i64, last: i64, wraps: bool| {
            if at < first {
                wraps.then_some(last)
            } else if at > last {
                wraps.then_some(first)
            } else {
                Some(at)
            }
        };
        let first = self.first_tile;
        let last = self.last_tile;
        Some(TilePos {
            x: along(tile.x + dx, first.x, last.x, self.wraps.x)?,
            y: along(tile.y + dy, first.y, last.y, self.wraps.y)?,
        })
    }

    /// Whether the neighbour of `tile` at the offset `(dx, dy)` is on an unbounded board, but past the end of the
    /// 64-bit coordinates.
    pub(crate) fn runs_out(&self, tile: TilePos, (dx, dy): (i64, i64)) -> bool {
        (!self.edges.x && self.beside(tile, (dx, 0)).is_none())
            || (!self.edges.y && self.beside(tile, (0, dy)).is_none())
    }

    /// The board's rectangle, relative to the top left cell of `tile`. Edges that are far away, or that need no special
    /// handling, are put 4,096 cells from that cell, well outside the tile.
    pub(crate) fn inside(&self, tile: TilePos) -> Rect {
        const FAR: i64 = 1 << 12;
        let corner = self.rect(tile).min;
        let axis = |edge: bool, last: i64, corner: i64| {
            if edge { ((-corner).max(-FAR), (last - corner).min(FAR)) } else { (-FAR, FAR) }
        };
        let (left, right) = axis(self.edges.x, self.extent.max.x, corner.x);
        let (top, bottom) = axis(self.edges.y, self.extent.max.y, corner.y);
        Rect { min: Point::new(left, top), max: Point::new(right, bottom) }
    }

    /// The rectangle of a tile with a border of `reach` cells on each side, relative to the tile's top left cell.
    pub(crate) fn window(&self, reach: u32) -> Rect {
        let reach = i64::from(reach);
        let own = self.rect(TilePos::default());
        Rect { min: own.min.offset(-reach, -reach), max: own.max.offset(reach, reach) }
    }

    /// Whether the board has an edge that needs special handling: any edge but a plain wrap at a tile boundary.
    pub(crate) fn has_rim(&self) -> bool {
        self.edges.x || self.edges.y
    }

    /// Whether the border of cells that is read around `tile` to step it reaches past an edge of the board.
    pub(crate) fn is_rim(&self, tile: TilePos) -> bool {
        self.has_rim() && !self.inside(tile).encloses(&self.window(HALO))
    }

    /// Whether the board has joined edges across which cells must be copied, because the join is twisted, is shifted,
    /// or does not fall between whole tiles.
    pub(crate) fn has_seams(&self) -> bool {
        self.has_rim() && self.topology.join() != Join::Plane
    }

    /// The most generations that tiles may be stepped between two exchanges of their border cells. A twisted join of
    /// the board's edges mirrors or turns what lies beyond it, where a rule without that symmetry would step it
    /// wrongly, so there the cells are copied afresh for each generation.
    pub(crate) fn depth(&self) -> u32 {
        if matches!(self.topology.join(), Join::Plane | Join::Torus { .. }) { HALO } else { 1 }
    }

    /// The parity that `rule` gives to the top left cell of every tile, in an even generation.
    pub(crate) fn tile_corner(&self, rule: &Rule) -> Parity {
        Setting { rule: rule.clone(), topology: self.topology, ..Setting::default() }.parity(self.origin)
    }
}
