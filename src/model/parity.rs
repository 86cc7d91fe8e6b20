//! Parity: whether a cell's column, row and generation are even or odd. Most rules ignore it, but some step a cell
//! differently by where it is, or by when.
//!
//! | Rule | Heeds |
//! | --- | --- |
//! | Margolus | All three, which together say which corner of its block a cell is |
//! | Triangular | The sum of column and row, which says which way up a cell is |
//! | Alternating | The generation, which says which of two rules acts |

use super::{Point, Rule, Setting};

/// Whether a cell's column, row and generation are odd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parity {
    /// Whether the cell's column is odd.
    pub odd_column: bool,
    /// Whether the cell's row is odd.
    pub odd_row: bool,
    /// Whether the generation that is about to be stepped is odd.
    pub odd_generation: bool,
}

/// How a rule depends on where a cell is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    /// Every cell is alike, so a pattern may be moved anywhere.
    Uniform,
    /// Cells point up and down by turns, so a pattern must be moved by an even x + y.
    Triangles,
    /// Cells lie in blocks of 2 × 2, so a pattern must be moved by an even x and an even y.
    Blocks,
}

impl Tiling {
    /// Whether moving a pattern by `shift` puts each cell on a cell of its own sort.
    pub fn repeats_after(self, shift: Point) -> bool {
        match self {
            Self::Uniform => true,
            Self::Triangles => (shift.x ^ shift.y) & 1 == 0,
            Self::Blocks => (shift.x | shift.y) & 1 == 0,
        }
    }

    /// The shifts of at most one cell along each axis, shortest first, that can be added to `shift` so that the sum
    /// puts each cell on a cell of its own sort. If `shift` already does, the first is no shift at all.
    pub fn corrections(self, shift: Point) -> impl Iterator<Item = Point> {
        let steps = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];
        let steps = steps.into_iter().map(|(x, y)| Point::new(x, y));
        steps.filter(move |step| self.repeats_after(shift.offset(step.x, step.y)))
    }
}

impl Rule {
    /// Whether a pattern evolves the same when it is moved by `shift` and started later, by a number of generations
    /// that is odd or not.
    #[doc(hidden)]
    pub fn repeats_after(&self, shift: Point, odd_generations: bool) -> bool {
        if !odd_generations || !self.heeds_generation() {
            return self.tiling().repeats_after(shift);
        }
        // The blocks of an odd generation lie one cell down and across from those of an even one.
        self.margolus().is_some_and(|rule| !rule.hides_flashing()) && self.tiling().repeats_after(shift.offset(1, 1))
    }
}

impl Setting {
    /// The parity of `cell` in the current generation, as the rule counts it. As in Golly, triangles count from the
    /// board's top left cell. As in LifeViewer, blocks count from (0, 0).
    #[doc(hidden)]
    pub fn parity(&self, cell: Point) -> Parity {
        let is_from_corner = self.rule.tiling() == Tiling::Triangles;
        let Point { x, y } = if is_from_corner { cell.counted_from(self.topology.extent().min) } else { cell };
        Parity { odd_column: x & 1 == 1, odd_row: y & 1 == 1, odd_generation: self.generation.bit(0) }
    }

    /// A cell within one step of (0, 0) that is of the first sort in the current generation: a triangle that points
    /// down, or the top left cell of a block. People draw patterns from such a cell.
    #[doc(hidden)]
    pub fn anchor(&self) -> Point {
        let Parity { odd_column, odd_row, odd_generation } = self.parity(Point::default());
        match self.rule.tiling() {
            Tiling::Uniform => Point::default(),
            Tiling::Triangles => Point::new((odd_column != odd_row).into(), 0),
            Tiling::Blocks => Point::new(odd_generation.into(), odd_generation.into()),
        }
    }

    /// The nearest cell, at or to the left of and above `cell`, that is of the same sort as [`Self::anchor`]. A
    /// pattern that is cut out from there can be put down at any other such cell, and evolves the same.
    #[doc(hidden)]
    pub fn anchor_before(&self, cell: Point) -> Point {
        let Point { x, y } = cell.counted_from(self.anchor());
        match self.rule.tiling() {
            Tiling::Uniform => cell,
            Tiling::Triangles => cell.offset(-((x ^ y) & 1), 0),
            Tiling::Blocks => cell.offset(-(x & 1), -(y & 1)),
        }
    }
}
