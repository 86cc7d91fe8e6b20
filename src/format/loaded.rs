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
    /// The pattern, on the board that the file specifies. All its cells lie on that board.
    pub pattern: Pattern,
    /// The format that the file was in.
    pub format: Format,
    /// Whether the file fixes the cells' position, which decides where they go on another board.
    #[doc(hidden)]
    pub placement: Placement,
    /// Whether the file names its rule. If not, the rule is Conway's.
    pub rule_stated: bool,
    /// The question that the file poses, if it is a puzzle's input.
    #[doc(hidden)]
    pub puzzle: Option<Puzzle>,
    /// Whether the file holds more than was read, so that saving over it would lose something.
    pub partial: bool,
    /// The rule that the user chose in place of the file's own, through [`super::Rules::choosing`].
    #[doc(hidden)]
    pub chosen: Option<RuleSpec>,
    /// Warnings for the user from reading the file, a sentence each.
    pub notices: Vec<String>,
}

/// How much a file says about the position of its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The file gives the cells' coordinates.
    Stated,
    /// The file gives only the cells' shape, and the reader has chosen their position.
    Loose {
        /// The board coordinates at which the file's first column and row have been put.
        corner: Point,
        /// The width and height that an RLE header claims, by which Golly centres the pattern on a grid.
        size: Option<(u32, u32)>,
        /// The width and height that the file claims or draws. On a board of just that size, the rectangle of that
        /// width and height covers the board.
        frame: Option<(u64, u64)>,
    },
    /// The file gives every cell of this rectangle, the dead ones too.
    Whole(Rect),
}

/// A question that comes with a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Puzzle {
    /// How many pixels are lit after some steps?
    Enhance,
    /// In how many generations is a cell green?
    GreenRed {
        /// The cell whose green (live) generations are counted.
        cell: Point,
        /// The last generation that counts.
        generations: BigUint,
    },
    /// What picture do the live cells show after these folds, as of a sheet of paper? There is at least one fold.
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
