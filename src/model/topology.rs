//! The shape of a board: where it ends, and what a cell at its edge sees beyond.

use num_bigint::BigUint;

use super::{Bounds, Point, Rect};

/// The shape of a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// The unbounded plane.
    #[default]
    Plane,
    /// The 2^64 × 2^64 torus, on which every 64-bit integer is a coordinate.
    Wrap64,
    /// A rectangle whose top left cell is (0, 0). The cells outside it are either all dead or all live.
    Bounded {
        /// Columns, at least 1.
        width: u32,
        /// Rows, at least 1.
        height: u32,
        /// Whether the cells outside the rectangle are dead or live.
        border: Border,
    },
    /// A rectangle from (0, 0) whose opposite edges meet.
    Torus {
        /// Columns, at least 1.
        width: u32,
        /// Rows, at least 1.
        height: u32,
    },
    /// One of Golly's bounded grids, named by a suffix on the rule such as `:T30,20`. As in Golly, it is centred on the
    /// origin, and its background evolves under the rule.
    Grid(Grid),
}

/// Whether the cells outside a [`Topology::Bounded`] board are dead or live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Border {
    /// The cells outside the board are always dead.
    #[default]
    Dead,
    /// The cells outside the board are always live.
    Live,
    /// The cells outside the board evolve under the rule, as an infinite field of identical cells would.
    Follow {
        /// Whether the cells outside are live in the current generation.
        live: bool,
    },
}

/// One of Golly's bounded grids. Its top left cell is (−⌊width / 2⌋, −⌊height / 2⌋).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    /// Columns. 0 means unbounded, which only a plane or an unshifted torus allows.
    pub width: u32,
    /// Rows. 0 means unbounded, which only a plane or an unshifted torus allows.
    pub height: u32,
    /// How the edges meet.
    pub join: Join,
}

/// One of a board's two directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Along a row.
    X,
    /// Along a column.
    Y,
}

/// How the edges of a [`Grid`] meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Join {
    /// `:P`. The edges are not joined, and the cells outside are in the background's state.
    Plane,
    /// `:T`. Opposite edges meet, perhaps with an offset. At most one of the two offsets is not 0.
    Torus {
        /// The columns added to x on leaving by the bottom edge: `s` in `:Tw+s,h`.
        shift_x: i32,
        /// The rows added to y on leaving by the right edge: `s` in `:Tw,h+s`.
        shift_y: i32,
    },
    /// `:K`. Opposite edges meet, one pair of them reversed.
    Klein {
        /// The coordinate that is mirrored: x, on crossing the top or bottom, for `:Kw*,h`.
        twist: Axis,
        /// Whether the mirror image is moved by one cell: `:Kw*+1,h`.
        shift: bool,
    },
    /// `:C`. Both pairs of opposite edges meet reversed.
    CrossSurface,
    /// `:S`. The top meets the left and the bottom meets the right. The grid is square.
    Sphere,
}

impl Topology {
    /// The longest side of a finite board, as in Golly.
    pub const MAX_SIDE: u32 = 2_000_000_000;

    /// The width and height, each `None` along an axis that has no edge.
    pub fn size(&self) -> (Option<u32>, Option<u32>) {
        match *self {
            Self::Plane | Self::Wrap64 => (None, None),
            Self::Bounded { width, height, .. } | Self::Torus { width, height } => (Some(width), Some(height)),
            Self::Grid(Grid { width, height, .. }) => ((width > 0).then_some(width), (height > 0).then_some(height)),
        }
    }

    /// Checks that the board's sizes and joined edges are valid. Returns a phrase for what is wrong, such as "a side of
    /// 0 cells", or `None` if nothing is. Parsing a board from text never gives an invalid one.
    #[doc(hidden)]
    pub fn flaw(&self) -> Option<&'static str> {
        let (width, height) = self.size();
        let shifted = matches!(self.join(), Join::Torus { shift_x, shift_y } if shift_x != 0 || shift_y != 0);
        if width == Some(0) || height == Some(0) {
            return Some("a side of 0 cells");
        }
        if width.max(height) > Some(Self::MAX_SIDE) {
            return Some("a side of over 2,000,000,000 cells");
        }
        if matches!(self.join(), Join::Plane | Join::Torus { .. }) && !shifted {
            return None;
        }
        if !self.is_finite() {
            return Some("a side of 0 cells and a twisted or shifted join");
        }
        match self.join() {
            Join::Torus { shift_x, shift_y } if shift_x != 0 && shift_y != 0 => Some("both of its joins shifted"),
            Join::Sphere if width != height => Some("a sphere's joins and sides of two lengths"),
            _ => None,
        }
    }

    /// Whether the rectangle `cells` lies wholly on the board, and within 64-bit coordinates.
    #[doc(hidden)]
    pub fn holds(&self, cells: &Bounds) -> bool {
        cells.to_rect().is_some_and(|rect| self.extent().encloses(&rect))
    }

    /// Whether the board has both a limited width and a limited height.
    #[doc(hidden)]
    pub fn is_finite(&self) -> bool {
        matches!(self.size(), (Some(_), Some(_)))
    }

    /// The area that a view should show: the whole board if it is finite, and otherwise `bounds`, the bounding box of
    /// the pattern (`None` if that is empty).
    #[doc(hidden)]
    pub fn worth_seeing(&self, bounds: Option<Bounds>) -> Option<Bounds> {
        if self.is_finite() { Some(self.extent().into()) } else { bounds }
    }

    /// The rectangle that the board covers. Along an axis with no edge, it spans all 64-bit coordinates. One of Golly's
    /// bounded grids (`Grid`) is centred on the origin, and any other finite board starts at (0, 0).
    pub fn extent(&self) -> Rect {
        let span = |side: Option<u32>| match side.map(i64::from) {
            None => (i64::MIN, i64::MAX),
            Some(side) if matches!(self, Self::Grid(_)) => (-(side / 2), side - side / 2 - 1),
            Some(side) => (0, side - 1),
        };
        let (width, height) = self.size();
        let (left, right) = span(width);
        let (top, bottom) = span(height);
        Rect { min: Point::new(left, top), max: Point::new(right, bottom) }
    }

    /// The number of cells on the board, live or dead, or `None` if there are infinitely many. `Wrap64` is the torus of
    /// 2^64 × 2^64 cells.
    pub fn area(&self) -> Option<BigUint> {
        match (self, self.size()) {
            (Self::Wrap64, _) => Some(BigUint::from(1u8) << 128),
            (_, (Some(width), Some(height))) => Some(BigUint::from(width) * height),
            _ => None,
        }
    }

    /// Whether empty space (the background) evolves under the rule on this board, with cells stored as differences from
    /// it. If not, the background is always dead.
    pub fn has_background(&self) -> bool {
        !matches!(self, Self::Bounded { .. } | Self::Torus { .. })
    }

    /// How the board's edges are joined to one another. `Join::Plane` means that they are not.
    pub fn join(&self) -> Join {
        match self {
            Self::Plane | Self::Bounded { .. } => Join::Plane,
            Self::Wrap64 | Self::Torus { .. } => Join::Torus { shift_x: 0, shift_y: 0 },
            Self::Grid(grid) => grid.join,
        }
    }

    /// Maps `cell`, which is on the board or just outside it, to the board's cell that appears there through the joined
    /// edges. `None` if `cell` is beyond an edge that is not joined, or outside a board that is invalid. A Klein bottle
    /// mirrors the coordinate `twist` across one pair of edges, and a cross-surface mirrors across both pairs. A sphere
    /// joins the top to the left and the bottom to the right.
    pub fn resolve(&self, cell: Point) -> Option<Point> {
        let extent = self.extent();
        if extent.contains(cell) {
            return Some(cell);
        }
        if self.flaw().is_some() {
            return None;
        }
        let (w, h) = (extent.width() as i128, extent.height() as i128);
        let (i, j) = (i128::from(cell.x) - i128::from(extent.min.x), i128::from(cell.y) - i128::from(extent.min.y));
        // `across` is −1, 0 or 1 for a cell left of, within or right of the board's columns. `down` is −1, 0 or 1 for a
        // cell above, within or below its rows.
        let across = i.div_euclid(w);
        let down = j.div_euclid(h);
        let (i, j) = match self.join() {
            Join::Plane => return None,
            Join::Torus { shift_x, shift_y } => (i + down * i128::from(shift_x), j + across * i128::from(shift_y)),
            Join::Klein { twist: Axis::X, shift } if down != 0 => (w - 1 - i128::from(shift) - i, j),
            Join::Klein { twist: Axis::Y, shift } if across != 0 => (i, h - 1 - i128::from(shift) - j),
            Join::Klein { .. } => (i, j),
            Join::CrossSurface | Join::Sphere if across != 0 && down != 0 => (i - across, j - down),
            Join::CrossSurface if down != 0 => (w - 1 - i, j),
            Join::CrossSurface => (i, h - 1 - j),
            Join::Sphere => (j - down, i - across),
        };
        Some(extent.min.offset(i.rem_euclid(w) as i64, j.rem_euclid(h) as i64))
    }
}
