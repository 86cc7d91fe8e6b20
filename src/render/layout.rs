//! Where cells lie on the screen: as squares, as hexagons, or as triangles.
//!
//! The unit of length is the distance from one column to the next. A triangle is two units wide, since it overlaps the
//! columns on both sides of its own by half:
//!
//! ```text
//!     0  1  2      columns
//!  ____________
//!  \    /\    /
//!   \  /  \  /
//!    \/____\/
//! ```

use glidefield_model::{BigPoint, Point, Setting};

/// The height of an equilateral triangle whose side is 2.
pub(super) const SQRT_3: f64 = 1.732_050_807_568_877_2;

/// The shape in which cells are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CellLayout {
    /// Each cell touches eight others.
    #[default]
    Squares,
    /// Each row lies half a cell left of the one above, so a cell touches six others.
    Hexagons,
    /// Equilateral triangles, which point down and up by turns.
    Triangles {
        /// Whether the cell (0, 0) points down.
        origin_points_down: bool,
    },
}

impl CellLayout {
    /// The triangles of the board that `setting` describes, each the way up that its rule takes it to be.
    pub fn triangles_of(setting: &Setting) -> Self {
        Self::Triangles { origin_points_down: setting.anchor() == Point::default() }
    }

    /// Whether `cell` is a triangle that points down.
    pub fn points_down(self, cell: &BigPoint) -> bool {
        self == Self::Triangles { origin_points_down: cell.x.bit(0) == cell.y.bit(0) }
    }

    /// How far a cell reaches beyond its own column on each side, in columns.
    pub fn overhang(self) -> f64 {
        if matches!(self, Self::Triangles { .. }) { 0.5 } else { 0.0 }
    }

    /// Converts board coordinates to the position at which they are drawn.
    pub(super) fn to_screen(self, [x, y]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Squares => [x, y],
            Self::Hexagons => [x - y / 2.0, y * SQRT_3 / 2.0],
            Self::Triangles { .. } => [x, y * SQRT_3],
        }
    }

    /// Converts a drawn position to board coordinates.
    pub(super) fn to_board(self, [x, y]: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Squares => [x, y],
            Self::Hexagons => [x + y / SQRT_3, 2.0 * y / SQRT_3],
            Self::Triangles { .. } => [x, y / SQRT_3],
        }
    }

    /// The column and row of the cell that is drawn over a point. Both the point, which is in fractional board
    /// coordinates, and the result are counted from the cell `from`.
    pub(super) fn cell(self, from: &BigPoint, [x, y]: [f64; 2]) -> [f64; 2] {
        let corner = [x.floor(), y.floor()];
        match self {
            Self::Squares => corner,
            Self::Hexagons => {
                let distance = |cell: &[f64; 2]| {
                    let [dx, dy] = self.to_screen([cell[0] + 0.5 - x, cell[1] + 0.5 - y]);
                    dx.hypot(dy)
                };
                let near = (0..9).map(|at| [corner[0] + f64::from(at % 3 - 1), corner[1] + f64::from(at / 3 - 1)]);
                near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(corner)
            }
            Self::Triangles { .. } => triangle_at([x, y], self.points_down(from)),
        }
    }
}

/// The column and row of the triangle that holds a point, which is given in fractional board coordinates.
pub(super) fn triangle_at([x, y]: [f64; 2], origin_points_down: bool) -> [f64; 2] {
    let column = x.floor();
    let row = y.floor();
    let points_down = ((column + row) % 2.0 == 0.0) == origin_points_down;
    let half_width = if points_down { row + 1.0 - y } else { y - row };
    let from_axis = x - column - 0.5;
    if from_axis.abs() <= half_width { [column, row] } else { [column + from_axis.signum(), row] }
}
