//! What comes out of a file: a pattern, and what the file says beyond it.

use std::fmt;

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Pattern, Point, Rect};
use num_bigint::BigUint;

use super::file_format::Format;

/// A pattern as it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The pattern, on the file's own board, which it fits.
    pub pattern: Pattern,
    /// The format that it was in.
    pub format: Format,
    /// How it should be put on another board.
    #[doc(hidden)]
    pub placement: Placement,
    /// Whether the file names its rule. If not, the rule is Conway's.
    pub rule_stated: bool,
    /// What the file asks to have done.
    #[doc(hidden)]
    pub puzzle: Option<Puzzle>,
    /// Whether the file holds more than was read, so that saving over it would lose something.
    pub partial: bool,
    /// The rule that [`super::Rules::choosing`] asked for.
    #[doc(hidden)]
    pub chosen: Option<RuleSpec>,
    /// The notices that reading it gave, a sentence each.
    pub notices: Vec<String>,
}

/// How firmly a file places its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// It gives their coordinates.
    Stated,
    /// It gives only their shape.
    Loose {
        /// Where the file's first column and row have been put.
        corner: Point,
        /// The width and height that an RLE header claims, by which Golly centres it on a grid.
        size: Option<(u32, u32)>,
        /// The width and height that the file claims or spells out. On a board of just that size, it is the board.
        frame: Option<(u64, u64)>,
    },
    /// It gives every cell of this rectangle, the dead ones too.
    Whole(Rect),
}

/// A question that comes with a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Puzzle {
    /// How many pixels are lit after some steps?
    Enhance,
    /// In how many generations is a cell green?
    GreenRed {
        /// The cell.
        cell: Point,
        /// The last generation that counts.
        generations: BigUint,
    },
    /// What do the dots show after these folds? There is at least one.
    Fold(Vec<Fold>),
}

/// One step of folding, along one line or both. A coordinate v past the line f goes to 2f − v.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fold {
    /// The column about which the right side folds left.
    pub x: Option<i64>,
    /// The row about which the bottom folds up.
    pub y: Option<i64>,
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = [self.x.map(|x| format!("x={x}")), self.y.map(|y| format!("y={y}"))];
        write!(f, "fold along {}", lines.into_iter().flatten().collect::<Vec<_>>().join(","))
    }
}
