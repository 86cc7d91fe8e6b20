//! A range rule as a few terms on running sums.
//!
//! Sum the cells along a direction, and a run of equal weights in that direction is the difference of two sums. Do it
//! along two, and a square or a diamond of any size takes only its corners. So the weights are differenced along each
//! choice of directions, and the choice that leaves the least work is kept.
//!
//! Sums may wrap round and may start from rubbish, since only their differences count.

use crate::model::rule::Neighbourhood;
use crate::model::{Counts, RangeRule};

/// The step from a cell back to the one whose running sum it continues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    West,
    North,
    NorthWest,
    NorthEast,
}

impl Direction {
    pub fn step(self) -> (i32, i32) {
        match self {
            Self::West => (-1, 0),
            Self::North => (0, -1),
            Self::NorthWest => (-1, -1),
            Self::NorthEast => (1, -1),
        }
    }
}

/// A running sum near a cell, and how many times it goes into that cell's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub dx: i32,
    pub dy: i32,
    pub factor: i32,
}

#[derive(Clone, Debug)]
pub struct Stencil {
    /// Each sums what the one before it gave. Those to the west come first.
    pub directions: Vec<Direction>,
    /// One list; or on a triangular lattice, one for the cells with an even x + y and one for the others.
    pub terms: Vec<Vec<Term>>,
    /// What is added to the terms, so that no total is negative.
    pub bias: u32,
    /// The bits of the largest total.
    pub bits: u32,
    /// The total amid cells that all count as much as their bits can.
    pub full: u32,
    /// The cells by which a total differs from that of the cell above, unless they are very many or are triangles.
    pub changes: Option<Vec<Term>>,
    /// For a dead and for a live cell: it is next live if its total reaches an odd number of these.
    pub flips: [Vec<u32>; 2],
    /// For each bit of what a cell counts as, the states in which that bit is not as in state 0.
    pub value_bits: Vec<Vec<u8>>,
    /// What a cell counts as in state 0, and in state 1.
    pub values: [u8; 2],
    /// The most columns and rows from a cell to any of its terms.
    pub margin: [usize; 2],
}

/// What a running sum costs each cell, in terms.
pub(super) const COST_OF_A_SUM: usize = 3;

/// The most [`Stencil::changes`] that are kept. Far fewer are too many to be of use.
const MOST_CHANGES: usize = 1 << 14;

/// The most sums in each direction. Gaussian weights rise evenly, so it takes two to flatten them.
const CHOICES: [Direction; 6] =
    [Direction::West, Direction::West, Direction::North, Direction::North, Direction::NorthWest, Direction::NorthEast];

/// The terms on sums along one more `direction`. Both lists are in reading order.
fn differenced(terms: &[Term], direction: Direction) -> Vec<Term> {
    let ((dx, dy), place) = (direction.step(), |term: &Term| (term.dy, term.dx));
    let moved = terms.iter().map(|term| Term { dx: term.dx + dx, dy: term.dy + dy, factor: -term.factor });
    let (mut own, mut all) = (terms.iter().copied().peekable(), Vec::new());
    for mut term in moved {
        all.extend(std::iter::from_fn(|| own.next_if(|next| place(next) < place(&term))));
        term.factor += own.next_if(|next| place(next) == place(&term)).map_or(0, |same| same.factor);
        all.extend((term.factor != 0).then_some(term));
    }
    all.extend(own);
    all
}

type Choice = (Vec<Direction>, Vec<Vec<Term>>);

fn cost((directions, terms): &Choice) -> usize {
    // The lanes of a vector make a sum along a row the dearer.
    let sum = |direction: &Direction| COST_OF_A_SUM + usize::from(*direction == Direction::West);
    directions.iter().map(sum).sum::<usize>() + terms.iter().map(Vec::len).sum::<usize>()
}

/// The cheapest of `start` and of what comes of it by some of `choices`.
fn cheapest(start: Choice, choices: &[Direction]) -> Choice {
    let mut best: Option<Choice> = None;
    for (index, &direction) in choices.iter().enumerate().filter(|&(index, it)| !choices[..index].contains(it)) {
        let next: Choice = (
            [&start.0[..], &[direction]].concat(),
            start.1.iter().map(|terms| differenced(terms, direction)).collect(),
        );
        // Weights with no order in them only double at each step.
        if cost(&next) <= cost(&start) * 3 / 2 + 64 {
            best = best.into_iter().chain([cheapest(next, &choices[index + 1..])]).min_by_key(cost);
        }
    }
    best.filter(|best| cost(best) < cost(&start)).unwrap_or(start)
}

/// The totals up to `most` at which being in `counts` changes, where a total is a count plus `shift`.
fn flips(counts: &Counts, shift: i64, most: i64) -> Vec<u32> {
    let ends = counts.intervals().iter().flat_map(|&[first, last]| [i64::from(first), i64::from(last) + 1]);
    ends.map(|count| count + shift).filter(|&total| total <= most).map(|total| total.max(0) as u32).collect()
}

/// The weight that the middle cell is given. A hole there would cost terms. The cell's own state is known, so its flips
/// make up for filling it.
fn middle(shape: &Neighbourhood) -> i32 {
    match shape.weight(0, 0) {
        0 => shape.weight(1, 0).max(shape.weight(1, 1)),
        weight => weight,
    }
}

/// The terms on the cells themselves, in lists like those of [`Stencil::terms`].
fn weights(shape: &Neighbourhood) -> Vec<Vec<Term>> {
    let list = |down: i32| {
        let weight = |dx, dy| if (dx, dy) == (0, 0) { middle(shape) } else { shape.weight(dx, dy * down) };
        let terms = shape.offsets().map(|(dx, dy)| Term { dx, dy, factor: weight(dx, dy) });
        terms.filter(|term| term.factor != 0).collect()
    };
    [1, -1].into_iter().take(1 + usize::from(shape.is_triangular())).map(list).collect()
}

impl Stencil {
    pub fn new(rule: &RangeRule) -> Self {
        let shape = &rule.neighbourhood;
        let (own, middle, lists) = (rule.weight(0, 0), middle(shape), weights(shape));
        // Totals must fit whatever bits a window holds, since a card leaves rubbish where no awake cell looks.
        let most_value = (2 << rule.most_value().max(1).ilog2()) - 1;
        let total =
            |part: fn(i32) -> i32| lists[0].iter().map(|term| i64::from(part(term.factor))).sum::<i64>() * most_value;
        let (bias, most) = (total(|factor| (-factor).max(0)), total(i32::abs));
        let shift = |state: u8| bias + i64::from(middle - own) * i64::from(shape.value(state));
        let changes = (lists.len() == 1).then(|| differenced(&lists[0], Direction::North));
        let changes = changes.filter(|changes| changes.len() <= MOST_CHANGES);
        let (directions, terms) = cheapest((Vec::new(), lists), &CHOICES);
        let differs = |bit: u32| move |state: &u8| (shape.value(*state) ^ shape.value(0)) >> bit & 1 == 1;
        Self {
            margin: shape.reach().map(|reach| reach as usize + directions.len().max(1)),
            directions,
            terms,
            bias: bias as u32,
            full: (most - bias) as u32,
            changes,
            bits: most.max(1).ilog2() + 1,
            flips: [flips(&rule.birth, shift(0), most), flips(&rule.survival, shift(1), most)],
            value_bits: (0..=rule.most_value().max(1).ilog2())
                .map(|bit| (1..=(rule.states - 1) as u8).filter(differs(bit)).collect())
                .collect(),
            values: [shape.value(0), shape.value(1)],
        }
    }

    /// The most that a total differs from that of the cell above, if [`Self::changes`] tell.
    pub fn most_change(&self) -> Option<u64> {
        let gains = self.changes.as_ref()?.iter().map(|term| term.factor.max(0) as u64);
        Some(gains.sum::<u64>() * ((1 << self.value_bits.len()) - 1))
    }

    /// How many running sums go along the rows.
    pub fn sums_along_rows(&self) -> usize {
        self.directions.iter().filter(|&&direction| direction == Direction::West).count()
    }

    /// The work for each cell, besides that of the running sums.
    pub fn cost(&self) -> usize {
        self.terms.iter().map(|terms| terms.len() + self.flips[0].len() + self.flips[1].len()).sum::<usize>().max(1)
    }

    /// The side, a power of two, of a square that is large enough for its margin to matter little, and small enough to
    /// be stepped in a moment.
    pub fn patch_side(&self) -> usize {
        let affordable = 1 << (((1usize << 30) / self.cost()).max(1).ilog2() / 2);
        (8 * self.margin[0]).next_power_of_two().clamp(256, 2048).min(affordable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_and_diamonds_cost_the_same_at_any_range_and_other_shapes_no_more_than_their_rows() {
        let terms = |letter: char, range: usize| {
            let stencil = Stencil::new(&format!("R{range},C0,S1,B1,N{letter}").parse().unwrap());
            stencil.terms.iter().map(Vec::len).max().unwrap()
        };
        for range in [5, 16, 50] {
            assert_eq!([terms('M', range), terms('N', range), terms('G', range)], [4, 8, 9]);
            for (letter, _) in crate::model::rule::SHAPES {
                assert!(terms(letter, range) <= 6 * (2 * range + 1), "{letter} {range}: {}", terms(letter, range));
            }
        }
        assert_eq!([terms('M', 500), terms('N', 500)], [4, 8]);
    }
}
