//! The lattice on which a rule's cells lie, and its rotations and reflections.
//!
//! Hexagons are skewed onto squares, so that the north-west and south-east cells are neighbours:
//!
//! ```text
//!  a b        a b .
//! f o c   →   f o c
//!  e d        . e d
//! ```

use super::{Point, TwoStateRule};

/// How cells are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lattice {
    /// Each cell touches eight others.
    #[default]
    Square,
    /// Each row lies half a cell left of the one above, so a cell touches six others.
    Hexagonal,
    /// A cell with an odd x + y is upside down. Triangles are held and drawn as squares.
    Triangular,
}

/// Where a lattice's cells are on the screen.
impl Lattice {
    /// The distance between rows of hexagons that are 1 wide.
    const ROW: f64 = 0.866_025_403_784_438_6;

    /// Where a place on the board is drawn, in units of one cell's width.
    pub fn to_screen(self, [x, y]: [f64; 2]) -> [f64; 2] {
        if self == Self::Hexagonal { [x - y / 2.0, y * Self::ROW] } else { [x, y] }
    }

    /// The inverse of [`Self::to_screen`].
    pub fn to_board(self, [x, y]: [f64; 2]) -> [f64; 2] {
        if self == Self::Hexagonal { [x + y / Self::ROW / 2.0, y / Self::ROW] } else { [x, y] }
    }

    /// The cell that holds a place on the board.
    pub fn cell(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let corner = [x.floor(), y.floor()];
        if self != Self::Hexagonal {
            return corner;
        }
        let distance = |cell: &[f64; 2]| {
            let [dx, dy] = self.to_screen([cell[0] + 0.5 - x, cell[1] + 0.5 - y]);
            dx.hypot(dy)
        };
        let near = (0..9).map(|at| [corner[0] + f64::from(at % 3 - 1), corner[1] + f64::from(at / 3 - 1)]);
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(corner)
    }
}

/// A rotation or a reflection about the origin, by where it takes a step to the east and a step to the south.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isometry {
    east: Point,
    south: Point,
}

impl Lattice {
    /// The lattice of a rule that looks at these `neighbours`, given as the sum of their weights in a [`TwoStateRule`].
    pub(crate) fn of(neighbours: usize) -> Self {
        let heeds = |dx: i64, dy: i64| neighbours & weight(Point::new(dx, dy)) != 0;
        // Every other side of a hexagon.
        let heeds_tripod = |way: i64| heeds(way, way) && heeds(-way, 0) && heeds(0, -way);
        let is_skewed = (heeds(-1, -1) && heeds(1, 1)) || heeds_tripod(1) || heeds_tripod(-1);
        if is_skewed && !heeds(1, -1) && !heeds(-1, 1) { Self::Hexagonal } else { Self::Square }
    }

    /// Whether cells that are so far apart touch, or are the same.
    pub fn touches(self, Point { x, y }: Point) -> bool {
        x.abs() <= 1 && y.abs() <= 1 && (self != Self::Hexagonal || (x - y).abs() <= 1)
    }

    /// Whether a pattern that is moved by `shift` lands on cells of the same shape.
    pub fn repeats_after(self, shift: Point) -> bool {
        self != Self::Triangular || (shift.x ^ shift.y) & 1 == 0
    }

    /// The square's 8, or the hexagon's 12. Of a triangle's, only 2 are linear in the coordinates that hold it.
    pub fn isometries(self) -> Vec<Isometry> {
        let (turn, turns) = match self {
            Self::Square => (Isometry { east: Point::new(0, 1), south: Point::new(-1, 0) }, 4),
            Self::Hexagonal => (Isometry { east: Point::new(1, 1), south: Point::new(-1, 0) }, 6),
            Self::Triangular => return vec![Isometry::IDENTITY, Isometry::LEFT_RIGHT],
        };
        let mut east = Point::new(1, 0);
        let mut south = Point::new(0, 1);
        let mut all = Vec::new();
        for _ in 0..turns {
            // The diagonal x = y is a mirror of both lattices.
            all.extend([Isometry { east, south }, Isometry { east: south, south: east }]);
            east = turn.apply(east);
            south = turn.apply(south);
        }
        all
    }
}

/// The weight, as in [`TwoStateRule`], of the neighbour that is a `step` away.
fn weight(step: Point) -> usize {
    1 << (4 - step.x - 3 * step.y)
}

impl Isometry {
    /// Leaves every cell where it is.
    pub const IDENTITY: Self = Self { east: Point::new(1, 0), south: Point::new(0, 1) };

    /// The mirror that exchanges left and right on the square lattice.
    pub const LEFT_RIGHT: Self = Self { east: Point::new(-1, 0), south: Point::new(0, 1) };

    /// Where it takes a cell.
    #[inline]
    pub fn apply(self, Point { x, y }: Point) -> Point {
        Point::new(x * self.east.x + y * self.south.x, x * self.east.y + y * self.south.y)
    }

    /// Whether every pattern's image evolves under `rule` as the pattern does. On the rule's own lattice, only
    /// neighbours that it ignores can land outside the 3 × 3 square.
    pub fn keeps(self, rule: &TwoStateRule) -> bool {
        let steps = (-1..=1).flat_map(|y| (-1..=1).map(move |x| Point::new(x, y)));
        let moves = steps.map(|step| (step, self.apply(step))).filter(|&(_, to)| Lattice::Square.touches(to));
        let moves: Vec<(usize, usize)> = moves.map(|(from, to)| (weight(from), weight(to))).collect();
        let image = |index: usize| moves.iter().filter(|(from, _)| index & from != 0).map(|(_, to)| to).sum();
        (0..512).all(|index| rule.next(index) == rule.next(image(index)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_has_those_symmetries_of_its_lattice_that_keep_it() {
        let count = |rule: &TwoStateRule| crate::Rule::from(*rule).symmetries().len();
        for (rule, symmetries) in [("B3/S23", 8), ("B2/S013V", 8), ("B2/S34H", 12), ("B2o/S2m34H", 12)] {
            assert_eq!(count(&rule.parse().unwrap()), symmetries, "{rule}");
        }
        // A tripod: north, west and south-east.
        assert_eq!(count(&TwoStateRule::from_fn(|index| (index & (128 + 32 + 1)).count_ones() == 2)), 6);
    }
}
