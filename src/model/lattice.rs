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
    /// Cells are triangles, and a cell with an odd x + y is upside down. They are stored as squares.
    Triangular,
}

/// A rotation or a reflection about the origin, given by the images of one step east and of one step south.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isometry {
    east: Point,
    south: Point,
}

impl Lattice {
    /// Whether a rule that depends on these `neighbours` is on a hexagonal or a square lattice. `neighbours` is a bit
    /// mask of the 3 × 3 cells, from 256 at the north-west to 1 at the south-east. It is hexagonal if the rule ignores
    /// north-east and south-west, and reads either both other corners or three alternate neighbours of a hexagon.
    pub(crate) fn of(neighbours: usize) -> Self {
        let heeds = |dx: i64, dy: i64| neighbours & weight(Point::new(dx, dy)) != 0;
        // A tripod is three alternate neighbours of a hexagon: south-east, west and north if `way` is 1, and the
        // opposite three if it is −1.
        let heeds_tripod = |way: i64| heeds(way, way) && heeds(-way, 0) && heeds(0, -way);
        let is_skewed = (heeds(-1, -1) && heeds(1, 1)) || heeds_tripod(1) || heeds_tripod(-1);
        if is_skewed && !heeds(1, -1) && !heeds(-1, 1) { Self::Hexagonal } else { Self::Square }
    }

    /// Whether two cells that are `x` columns and `y` rows apart are neighbours, or are the same cell.
    pub fn touches(self, Point { x, y }: Point) -> bool {
        x.abs() <= 1 && y.abs() <= 1 && (self != Self::Hexagonal || (x - y).abs() <= 1)
    }

    /// The rotations and reflections of the lattice: 8 for squares, and 12 for hexagons. Triangles get only the
    /// identity and the left-right mirror, since their other symmetries are not linear in the stored coordinates. Each
    /// is given by where it takes one step `east` and one step `south`.
    pub fn isometries(self) -> Vec<Isometry> {
        let (turn, turns) = match self {
            Self::Square => (Isometry::CLOCKWISE, 4),
            Self::Hexagonal => (Isometry { east: Point::new(1, 1), south: Point::new(-1, 0) }, 6),
            Self::Triangular => return vec![Isometry::IDENTITY, Isometry::LEFT_RIGHT],
        };
        let mut east = Point::new(1, 0);
        let mut south = Point::new(0, 1);
        let mut all = Vec::new();
        for _ in 0..turns {
            // Add this rotation and its mirror image. The diagonal x = y is a mirror line of both squares and hexagons.
            all.extend([Isometry { east, south }, Isometry { east: south, south: east }]);
            east = turn.apply(east);
            south = turn.apply(south);
        }
        all
    }
}

/// The bit, in the index of a 3 × 3 neighbourhood, of the cell at offset `step` from the centre: from 256 at the
/// north-west to 1 at the south-east.
fn weight(step: Point) -> usize {
    1 << (4 - step.x - 3 * step.y)
}

impl Isometry {
    /// The transformation that leaves every cell where it is.
    pub const IDENTITY: Self = Self { east: Point::new(1, 0), south: Point::new(0, 1) };

    /// The mirror that exchanges left and right on the square lattice.
    pub const LEFT_RIGHT: Self = Self { east: Point::new(-1, 0), south: Point::new(0, 1) };

    /// The mirror that exchanges top and bottom on the square lattice.
    pub const TOP_BOTTOM: Self = Self { east: Point::new(1, 0), south: Point::new(0, -1) };

    /// The quarter turn of the square lattice that takes the top to the right.
    pub const CLOCKWISE: Self = Self { east: Point::new(0, 1), south: Point::new(-1, 0) };

    /// The quarter turn of the square lattice that takes the top to the left.
    pub const ANTICLOCKWISE: Self = Self { east: Point::new(0, -1), south: Point::new(1, 0) };

    /// The position of the cell (`x`, `y`) after this rotation or reflection about the origin.
    #[inline]
    pub fn apply(self, Point { x, y }: Point) -> Point {
        Point::new(x * self.east.x + y * self.south.x, x * self.east.y + y * self.south.y)
    }

    /// Whether `rule` is symmetric under this rotation or reflection, so that a transformed pattern evolves just as the
    /// original does. Neighbours that land outside the 3 × 3 square are dropped: for a symmetry of the rule's own
    /// lattice, those are only neighbours that the rule ignores.
    pub fn keeps(self, rule: &TwoStateRule) -> bool {
        // `weight` gives a cell's bit in the 9-bit index of a neighbourhood.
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
