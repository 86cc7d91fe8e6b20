//! Which cells a range rule counts, and how much each weighs.

use super::TriangularShape;
use crate::{Isometry, Point};

/// The neighbourhood shapes that need only a range to define them: each one's letter after `N` in a rule, and its name.
pub const SHAPES: [(char, &str); 15] = [
    ('M', "Moore"),
    ('N', "von Neumann"),
    ('C', "Circular"),
    ('2', "Euclidean"),
    ('B', "Checkerboard"),
    ('D', "Aligned checkerboard"),
    ('+', "Cross"),
    ('X', "Saltire"),
    ('*', "Star"),
    ('#', "Hash"),
    ('H', "Hexagonal"),
    ('A', "Asterisk"),
    ('3', "Tripod"),
    ('L', "Triangular"),
    ('G', "Gaussian"),
];

/// A custom neighbourhood, whose weights are listed cell by cell in the rule's notation (`NW` or `N@`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Listed {
    /// The weight of each cell in the square of side 2 × range + 1, in reading order.
    pub weights: Vec<i8>,
    /// For each state, the value that a cell adds to a count before weighting. Empty if only state 1 counts, as 1.
    pub values: Vec<u8>,
    /// `H` if the cells are hexagons, `L` if they are triangles, and `None` if they are squares.
    pub lattice: Option<char>,
    /// The text after `NW` or `N@` in the rule's notation, kept for printing the rule.
    pub text: String,
    /// The set of triangles that the weights were made from, if the rule names it by a suffix such as `LE`.
    pub shape: Option<&'static TriangularShape>,
}

/// The cells that a range rule counts around a cell, and the weight of each. They are given by a named shape and its
/// range, or by a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbourhood {
    letter: char,
    range: u32,
    listed: Option<Listed>,
    /// The sum of the negative weights.
    negative_total: i64,
    /// The sum of the positive weights.
    positive_total: i64,
}

impl Neighbourhood {
    /// The largest range that Golly allows for the neighbourhood shape with this `letter`: `G` is Gaussian, and `L` is
    /// triangular.
    pub fn most_range(letter: char) -> u32 {
        match letter {
            'G' => 50,
            'L' => 250,
            _ => 500,
        }
    }

    /// Fails, with a message for the user, if `range` is 0 or too large for the neighbourhood shape with this `letter`.
    pub(super) fn check_range(letter: char, range: u32) -> Result<(), String> {
        let most = Self::most_range(letter);
        if !(1..=most).contains(&range) {
            return Err(format!("its range must be from 1 to {most}"));
        }
        Ok(())
    }

    /// The neighbourhood of this `range` whose shape has this `letter` in [`SHAPES`], such as `M` for Moore. The error
    /// says that the letter is unknown, or the range is not allowed.
    pub fn named(letter: char, range: u32) -> Result<Self, String> {
        if SHAPES.iter().all(|&(known, _)| known != letter) {
            let letters: String = SHAPES.iter().flat_map(|&(known, _)| [known, ' ']).collect();
            return Err(format!("N must be followed by one of {letters}W @"));
        }
        Self::check_range(letter, range)?;
        Ok(Self::new(letter, range, None))
    }

    /// Makes a neighbourhood with no validation, and adds up its weights. `listed` holds the weights of a custom
    /// neighbourhood, and is `None` for the named shape `letter`.
    pub(super) fn new(letter: char, range: u32, listed: Option<Listed>) -> Self {
        let mut new = Self { letter, range, listed, negative_total: 0, positive_total: 0 };
        for (dx, dy) in new.offsets() {
            let weight = i64::from(new.weight(dx, dy));
            new.negative_total += weight.min(0);
            new.positive_total += weight.max(0);
        }
        new
    }

    /// The letter after `N` in the rule's notation: a letter from [`SHAPES`], or `W` or `@` for a custom neighbourhood.
    pub fn letter(&self) -> char {
        self.letter
    }

    /// The number after `R` in the notation. Triangles may [reach](Self::reach) twice as many columns.
    pub fn range(&self) -> u32 {
        self.range
    }

    /// The weights of a custom neighbourhood, or `None` for a named shape.
    pub(super) fn listed(&self) -> Option<&Listed> {
        self.listed.as_ref()
    }

    /// The set of triangles that this neighbourhood is, if it was named by a suffix such as `LE`.
    pub fn triangular_shape(&self) -> Option<&'static TriangularShape> {
        self.listed.as_ref()?.shape
    }

    /// The sums of the negative and of the positive weights.
    pub(super) fn totals(&self) -> (i64, i64) {
        (self.negative_total, self.positive_total)
    }

    /// The greatest distance, in columns and in rows, from a cell to a neighbour that it counts.
    pub fn reach(&self) -> [u32; 2] {
        [if self.letter == 'L' { 2 * self.range } else { self.range }, self.range]
    }

    /// Every offset (dx, dy) in the rectangle that bounds the neighbourhood, in reading order, whatever its weight.
    pub fn offsets(&self) -> impl Iterator<Item = (i32, i32)> + use<> {
        let [columns, rows] = self.reach().map(|reach| reach as i32);
        (-rows..=rows).flat_map(move |dy| (-columns..=columns).map(move |dx| (dx, dy)))
    }

    /// The letter that tells the shape of the cells: a custom neighbourhood's `H` or `L` suffix, or else the
    /// neighbourhood's own letter.
    fn lattice(&self) -> char {
        self.listed.as_ref().and_then(|listed| listed.lattice).unwrap_or(self.letter)
    }

    /// Whether the neighbourhood's cells are hexagons, which are stored on a sheared square grid.
    pub fn is_hexagonal(&self) -> bool {
        matches!(self.lattice(), 'H' | 'A' | '3')
    }

    /// Whether the cells are triangles. A cell with an odd x + y, counted from the board's corner, then has the
    /// neighbourhood upside down.
    pub fn is_triangular(&self) -> bool {
        self.lattice() == 'L'
    }

    /// Whether the neighbourhood's weights are unchanged by the rotation or reflection `isometry`.
    pub(crate) fn is_kept_by(&self, isometry: Isometry) -> bool {
        let [columns, rows] = self.reach().map(i64::from);
        let weight = |Point { x, y }: Point| {
            if x.abs() <= columns && y.abs() <= rows { self.weight(x as i32, y as i32) } else { 0 }
        };
        let mut steps = self.offsets().map(|(dx, dy)| Point::new(dx.into(), dy.into()));
        steps.all(|step| weight(step) == 0 || weight(step) == weight(isometry.apply(step)))
    }

    /// The weight, in a cell's count, of the neighbour `dx` to the right and `dy` below. The offset must be within the
    /// neighbourhood's reach. For triangles, this is for a cell with an even x + y.
    pub fn weight(&self, dx: i32, dy: i32) -> i32 {
        // `self.listed` has the weights of a custom neighbourhood. Otherwise `self.letter` names the shape: Gaussian
        // (G), von Neumann (N), circular (C), Euclidean (2), checkerboard (B), aligned checkerboard (D), cross (+),
        // saltire (X), star (*), hash (#), hexagonal (H), asterisk (A), tripod (3), triangular (L), or else the whole
        // square.
        let range = self.range as i32;
        let across = dx.abs();
        let down = dy.abs();
        if let Some(listed) = &self.listed {
            return listed.weights[((dy + range) * (2 * range + 1) + dx + range) as usize].into();
        }
        if self.letter == 'G' {
            return (range + 1 - across) * (range + 1 - down);
        }
        if (dx, dy) == (0, 0) {
            return 0;
        }
        i32::from(match self.letter {
            'N' => across + down <= range,
            'C' => dx * dx + dy * dy <= range * range + range,
            '2' => dx * dx + dy * dy <= range * range,
            'B' => (across + down) % 2 == 1,
            'D' => (across + down) % 2 == 0,
            '+' => dx == 0 || dy == 0,
            'X' => across == down,
            '*' => dx == 0 || dy == 0 || across == down,
            '#' => across == 1 || down == 1,
            'H' => (dx - dy).abs() <= range,
            'A' => dx == 0 || dy == 0 || dx == dy,
            '3' => dx.max(dy) == 0 || (dx == dy && dx > 0),
            'L' => across + down <= 2 * range + i32::from(dy < 0),
            _ => true,
        })
    }

    /// Whether the rule lists a value for each state to add to a count, instead of counting only the cells in state 1.
    pub fn weighs_states(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| !listed.values.is_empty())
    }

    /// The value that a cell in `state` adds to a neighbour's count, before the weight of its position. Unless the rule
    /// lists values, that is 1 for state 1 and 0 for the rest.
    pub fn value(&self, state: u8) -> u8 {
        let given = self.listed.as_ref().and_then(|listed| listed.values.get(usize::from(state)));
        given.copied().unwrap_or(u8::from(state == 1))
    }
}
