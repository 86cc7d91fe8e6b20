//! Which cells a range rule counts, and how much each weighs.

use crate::{Isometry, Point};

/// The letter and the name of each shape that a range alone defines.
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

/// A neighbourhood that is given cell by cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Listed {
    /// Of the whole square, in reading order.
    pub weights: Vec<i8>,
    /// What a cell in each state counts as, or none if only state 1 counts.
    pub values: Vec<u8>,
    /// `H` or `L`, if the cells are hexagons or triangles.
    pub lattice: Option<char>,
    /// What follows the letter in the notation.
    pub text: String,
}

/// The weight of each cell around a middle one: by a named shape and its range, or from a list.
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
    /// The largest range of the shape with this letter, as in Golly.
    pub fn most_range(letter: char) -> u32 {
        match letter {
            'G' => 50,
            'L' => 250,
            _ => 500,
        }
    }

    pub(super) fn check_range(letter: char, range: u32) -> Result<(), String> {
        let most = Self::most_range(letter);
        if !(1..=most).contains(&range) {
            return Err(format!("its range must be from 1 to {most}"));
        }
        Ok(())
    }

    /// One of [`SHAPES`]. The error is why there is none such.
    pub fn named(letter: char, range: u32) -> Result<Self, String> {
        if SHAPES.iter().all(|&(known, _)| known != letter) {
            let letters: String = SHAPES.iter().flat_map(|&(known, _)| [known, ' ']).collect();
            return Err(format!("N must be followed by one of {letters}W @"));
        }
        Self::check_range(letter, range)?;
        Ok(Self::new(letter, range, None))
    }

    pub(super) fn new(letter: char, range: u32, listed: Option<Listed>) -> Self {
        let mut new = Self { letter, range, listed, negative_total: 0, positive_total: 0 };
        for (dx, dy) in new.offsets() {
            let weight = i64::from(new.weight(dx, dy));
            new.negative_total += weight.min(0);
            new.positive_total += weight.max(0);
        }
        new
    }

    /// That of one of [`SHAPES`], or `W` or `@`.
    pub fn letter(&self) -> char {
        self.letter
    }

    /// The number after `R` in the notation. Triangles may [reach](Self::reach) twice as many columns.
    pub fn range(&self) -> u32 {
        self.range
    }

    pub(super) fn listed(&self) -> Option<&Listed> {
        self.listed.as_ref()
    }

    /// The sums of the negative and of the positive weights.
    pub(super) fn totals(&self) -> (i64, i64) {
        (self.negative_total, self.positive_total)
    }

    /// The most columns, and the most rows, from a cell to one that it counts.
    pub fn reach(&self) -> [u32; 2] {
        [if self.letter == 'L' { 2 * self.range } else { self.range }, self.range]
    }

    /// Every step within the reach, in reading order.
    pub fn offsets(&self) -> impl Iterator<Item = (i32, i32)> + use<> {
        let [columns, rows] = self.reach().map(|reach| reach as i32);
        (-rows..=rows).flat_map(move |dy| (-columns..=columns).map(move |dx| (dx, dy)))
    }

    fn lattice(&self) -> char {
        self.listed.as_ref().and_then(|listed| listed.lattice).unwrap_or(self.letter)
    }

    /// Whether its cells are hexagons, which are kept on a square grid that is sheared.
    pub fn is_hexagonal(&self) -> bool {
        matches!(self.lattice(), 'H' | 'A' | '3')
    }

    /// Whether a cell with an odd x + y, counted from the board's corner, has the neighbourhood upside down.
    pub fn is_triangular(&self) -> bool {
        self.lattice() == 'L'
    }

    /// Whether it looks the same when it is turned or mirrored by `isometry`.
    pub(crate) fn is_kept_by(&self, isometry: Isometry) -> bool {
        let [columns, rows] = self.reach().map(i64::from);
        let weight = |Point { x, y }: Point| {
            if x.abs() <= columns && y.abs() <= rows { self.weight(x as i32, y as i32) } else { 0 }
        };
        let mut steps = self.offsets().map(|(dx, dy)| Point::new(dx.into(), dy.into()));
        steps.all(|step| weight(step) == 0 || weight(step) == weight(isometry.apply(step)))
    }

    /// The weight of the cell `dx` to the right of and `dy` below one with an even x + y. It must be within the reach.
    pub fn weight(&self, dx: i32, dy: i32) -> i32 {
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

    /// Whether each state has a weight of its own.
    pub fn weighs_states(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| !listed.values.is_empty())
    }

    /// What a cell in `state` counts as, before its weight.
    pub fn value(&self, state: u8) -> u8 {
        let given = self.listed.as_ref().and_then(|listed| listed.values.get(usize::from(state)));
        given.copied().unwrap_or(u8::from(state == 1))
    }
}
