//! A range rule's weighted count as a few terms on running sums (prefix sums), so that its cost need not grow with the
//! area of the neighbourhood.
//!
//! If the cells are summed along a direction, a run of equal weights in that direction is the difference of two sums:
//!
//! ```text
//! weights on the cells    0  1  1  1  1  1  0
//! factors on their sums  -1  0  0  0  0  1  0
//! ```
//!
//! If they are summed along two directions, a square or a diamond of any size takes only its corners. For a square,
//! that is the summed-area table. In general, summing the cells along a direction and differencing the weights along it
//! leaves the total unchanged. So [`Stencil::new`] differences the weights along each choice of directions, and keeps
//! the choice that leaves the least work. Each factor that is not 0 becomes a [`StencilTerm`].
//!
//! A cell's *total* is its terms plus a bias, which keeps it from being negative. The rule's counts for birth and
//! survival are restated as thresholds on the total, in [`Stencil::flips`].
//!
//! Sums may wrap round and may start from any value, since only their differences count.

use glidefield_model::rule::Neighbourhood;
use glidefield_model::{CountSet, RangeRule};

/// The step from a cell back to the one whose running sum it continues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Along a row, from the left.
    West,
    /// Down a column.
    North,
    /// Down a diagonal, from the upper left.
    NorthWest,
    /// Down a diagonal, from the upper right.
    NorthEast,
}

impl Direction {
    /// The offset (columns right, rows down) from a cell to the previous cell of its running sum. At least one of the
    /// two is negative.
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
pub struct StencilTerm {
    /// The columns from the cell to the sum, to the right.
    pub dx: i32,
    /// The rows from the cell to the sum, downward.
    pub dy: i32,
    /// What the running sum is multiplied by before it is added to the count. Negative to subtract it. Never 0.
    pub factor: i32,
}

/// How to count a range rule's neighbours: the running sums to make, and the terms that give a cell's total from them.
#[derive(Clone, Debug)]
pub struct Stencil {
    /// The directions in which to take running sums, each of the result of the one before. Sums along rows come first.
    pub directions: Vec<Direction>,
    /// The multiples of running sums that add up to a cell's neighbour count. There is one list; or on a triangular
    /// lattice, one for the cells with an even x + y and one for the others.
    pub terms: Vec<Vec<StencilTerm>>,
    /// A constant that is added to every cell's weighted neighbour count, so that the total is never negative.
    pub bias: u32,
    /// The number of bits needed for the largest total (weighted neighbour count plus bias).
    pub bits: u32,
    /// The total (weighted neighbour count plus bias) of a cell if every cell around adds the most that it can: a
    /// number of all ones, as many bits wide as the largest that any state adds.
    pub full: u32,
    /// The cells, with factors, to add to the neighbour count of the cell above to get this cell's count. `None` if
    /// they are very many, or the lattice is triangular.
    pub changes: Option<Vec<StencilTerm>>,
    /// Thresholds on the total (weighted neighbour count plus bias): list 0 for a dead cell, list 1 for a live cell.
    /// The cell is next live if its total reaches an odd number of its thresholds.
    pub flips: [Vec<u32>; 2],
    /// A cell adds a value to its neighbours' counts that depends on its state. For each bit of that value, this lists
    /// the states in which the bit differs from that of state 0.
    pub value_bits: Vec<Vec<u8>>,
    /// The value that a cell adds to its neighbours' counts, before weighting, in state 0 and in state 1.
    pub values: [u8; 2],
    /// The greatest distance, in columns and in rows, from a cell to any running sum that its count reads.
    pub margin: [usize; 2],
}

/// The work per cell of computing one running sum, where adding one term to a cell's count costs 1.
pub(super) const COST_OF_A_SUM: usize = 3;

/// The longest list of [`Stencil::changes`] (cells by which a count differs from the count above) that is kept. Even
/// far shorter lists are too long to be of use.
const MOST_CHANGES: usize = 1 << 14;

/// The directions in which running sums may be taken, each listed as often as it may be used. Gaussian weights rise
/// linearly, so it takes two sums along each axis to flatten them.
const CHOICES: [Direction; 6] =
    [Direction::West, Direction::West, Direction::North, Direction::North, Direction::NorthWest, Direction::NorthEast];

/// A grid of the multiplier for each position around a cell in its neighbour count. A rim of zeros leaves room for the
/// multipliers to spread when they are differenced.
///
/// At the longest range there are a million places. So each choice of directions is tried in this one array and then
/// taken back, and only the best becomes a list of terms.
struct Factors {
    /// The multiplier at each position, row by row.
    values: Vec<i32>,
    width: usize,
    /// The column and the row, in this grid, of the cell whose neighbours are counted.
    middle: [usize; 2],
}

impl Factors {
    /// A grid of the weights of the neighbourhood `shape`, with a rim of zeros. `down` is 1, or −1 to turn the weights
    /// upside down, as alternate triangles need.
    fn new(shape: &Neighbourhood, down: i32) -> Self {
        // The rim, `CHOICES.len()` wide, leaves room for the weights to spread when they are differenced. The cell's
        // own weight comes from `middle`, which replaces a 0 by an adjacent weight.
        let centre = shape.reach().map(|reach| reach as usize + CHOICES.len());
        let width = 2 * centre[0] + 1;
        let mut values = vec![0; width * (2 * centre[1] + 1)];
        for (dx, dy) in shape.offsets() {
            let at = (centre[1] as i32 + dy) as usize * width + (centre[0] as i32 + dx) as usize;
            values[at] = if (dx, dy) == (0, 0) { middle(shape) } else { shape.weight(dx, dy * down) };
        }
        Self { values, width, middle: centre }
    }

    /// How far the index into `values` goes back for one step in `direction`.
    fn lag(&self, direction: Direction) -> usize {
        let (dx, dy) = direction.step();
        (-dx - dy * self.width as i32) as usize
    }

    /// Subtracts from each weight in the grid `self.values` the next weight along `direction`. The new weights give the
    /// same neighbour count from running sums along that direction as the old weights gave from the cells.
    fn difference(&mut self, direction: Direction) {
        let lag = self.lag(direction);
        let values = &mut self.values[..];
        for at in lag..values.len() {
            values[at - lag] -= values[at];
        }
    }

    /// Undoes [`Self::difference`] on the grid of neighbour weights `self.values`, by taking running sums of the
    /// weights along `direction`.
    fn sum(&mut self, direction: Direction) {
        let lag = self.lag(direction);
        let values = &mut self.values[..];
        for at in (lag..values.len()).rev() {
            values[at - lag] += values[at];
        }
    }

    /// The number of factors that are not 0.
    fn count(&self) -> usize {
        self.values.iter().filter(|&&factor| factor != 0).count()
    }

    /// Each weight (factor) in the grid `self.values` that is not 0, with its offset from the cell whose neighbours are
    /// counted, in reading order.
    fn terms(&self) -> Vec<StencilTerm> {
        let mut terms = Vec::with_capacity(self.count());
        for (dy, row) in (-(self.middle[1] as i32)..).zip(self.values.chunks(self.width)) {
            let places = (-(self.middle[0] as i32)..).zip(row).filter(|&(_, &factor)| factor != 0);
            terms.extend(places.map(|(dx, &factor)| StencilTerm { dx, dy, factor }));
        }
        terms
    }
}

/// A candidate list of directions in which to take running sums, and its estimated work for each cell.
struct DirectionChoice {
    directions: Vec<Direction>,
    cost: usize,
}

impl DirectionChoice {
    /// Estimates the work per cell of taking running sums in `directions`: that of the sums, plus 1 for each factor
    /// that is not 0. The grids of factors in `lists` must already be differenced along those directions.
    fn new(directions: Vec<Direction>, lists: &[Factors]) -> Self {
        // A sum along a row costs more, because it runs across the lanes of a vector.
        let sum = |direction: &Direction| COST_OF_A_SUM + usize::from(*direction == Direction::West);
        let cost = directions.iter().map(sum).sum::<usize>() + lists.iter().map(Factors::count).sum::<usize>();
        Self { directions, cost }
    }

    /// Searches recursively for the cheapest list of running-sum directions: the list in `self`, or that list extended
    /// by some of `more`. The grids of factors in `lists` are changed during the search, and restored afterwards.
    fn cheapest(self, lists: &mut [Factors], more: &[Direction]) -> Self {
        let mut best = Self { directions: self.directions.clone(), cost: self.cost };
        for (index, &direction) in more.iter().enumerate().filter(|&(index, it)| !more[..index].contains(it)) {
            for list in lists.iter_mut() {
                list.difference(direction);
            }
            let next = Self::new([&self.directions[..], &[direction]].concat(), lists);
            // Search on from this choice of running sums only if it has not raised the cost much. With irregular
            // neighbour weights, each further difference only doubles the number of terms to add.
            if next.cost <= self.cost * 3 / 2 + 64 {
                best = std::cmp::min_by_key(best, next.cheapest(lists, &more[index + 1..]), |choice| choice.cost);
            }
            for list in lists.iter_mut() {
                list.sum(direction);
            }
        }
        best
    }
}

/// The thresholds at which a rising total enters or leaves the set `counts`, where a total is a neighbour count plus
/// `shift`. Thresholds above `most`, the largest possible total, are left out.
fn flips(counts: &CountSet, shift: i64, most: i64) -> Vec<u32> {
    let ends = counts.intervals().iter().flat_map(|&[first, last]| [i64::from(first), i64::from(last) + 1]);
    ends.map(|count| count + shift).filter(|&total| total <= most).map(|total| total.max(0) as u32).collect()
}

/// The weight to use for the cell itself when counting the neighbourhood `shape`. A weight of 0 would leave a hole that
/// takes extra terms, so it is filled with an adjacent weight. The cell's own state is known, so the thresholds for
/// birth and survival are shifted to make up for that.
fn middle(shape: &Neighbourhood) -> i32 {
    match shape.weight(0, 0) {
        0 => shape.weight(1, 0).max(shape.weight(1, 1)),
        weight => weight,
    }
}

impl Stencil {
    /// Works out how to count the neighbours of `rule` from running sums (prefix sums). It tries the combinations of
    /// directions to sum in, and keeps the one that leaves the least work for each cell.
    pub fn new(rule: &RangeRule) -> Self {
        // `lists` holds the grid of neighbour weights, or two grids for triangles, which point two ways. `bias` is
        // added to every count to keep it from being negative, and `flips` are the counts at which birth or survival
        // starts or stops. `changes` gives a count's difference from that of the cell above.
        let shape = &rule.neighbourhood;
        let own = rule.weight(0, 0);
        let middle = middle(shape);
        let ways_up: &[i32] = if shape.is_triangular() { &[1, -1] } else { &[1] };
        let mut lists: Vec<Factors> = ways_up.iter().map(|&down| Factors::new(shape, down)).collect();
        // Take the largest number that one cell can add to a neighbour count, before weighting, and round it up to all
        // ones in binary. Totals must not overflow for any bit pattern, since a GPU leaves rubbish in cells whose
        // contents cannot affect the result.
        let most_value = (2 << rule.most_value().max(1).ilog2()) - 1;
        let total = |part: fn(i32) -> i32| {
            lists[0].values.iter().map(|&factor| i64::from(part(factor))).sum::<i64>() * most_value
        };
        let bias = total(|factor| (-factor).max(0));
        let most = total(i32::abs);
        let shift = |state: u8| bias + i64::from(middle - own) * i64::from(shape.value(state));
        let mut changes = None;
        if let [list] = &mut lists[..] {
            list.difference(Direction::North);
            if list.count() <= MOST_CHANGES {
                changes = Some(list.terms());
            }
            list.sum(Direction::North);
        }
        let DirectionChoice { directions, .. } =
            DirectionChoice::new(Vec::new(), &lists).cheapest(&mut lists, &CHOICES);
        for &direction in &directions {
            for list in lists.iter_mut() {
                list.difference(direction);
            }
        }
        let terms = lists.iter().map(Factors::terms).collect();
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

    /// The most by which a cell's neighbour count can differ from that of the cell above. `None` if the stencil keeps
    /// no list of [`Self::changes`] between the two.
    pub fn most_change(&self) -> Option<u64> {
        let gains = self.changes.as_ref()?.iter().map(|term| term.factor.max(0) as u64);
        Some(gains.sum::<u64>() * ((1 << self.value_bits.len()) - 1))
    }

    /// The bytes of memory that the stencil's lists of terms take.
    pub fn bytes(&self) -> u64 {
        self.terms.iter().chain(&self.changes).map(|terms| size_of_val(&terms[..]) as u64).sum()
    }

    /// How many running sums go along the rows.
    pub fn sums_along_rows(&self) -> usize {
        self.directions.iter().filter(|&&direction| direction == Direction::West).count()
    }

    /// An estimate of the work for each cell: the number of terms to add and thresholds to compare, at least 1.
    /// Computing the running sums is not included.
    pub fn cost(&self) -> usize {
        self.terms.iter().map(|terms| terms.len() + self.flips[0].len() + self.flips[1].len()).sum::<usize>().max(1)
    }

    /// The side, in cells, of the square regions in which to step a board. It is a power of two: large enough that the
    /// margin of neighbours around a region adds little work, and small enough to be stepped in a moment.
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
            for (letter, _) in glidefield_model::rule::SHAPES {
                assert!(terms(letter, range) <= 6 * (2 * range + 1), "{letter} {range}: {}", terms(letter, range));
            }
        }
        assert_eq!([terms('M', 500), terms('N', 500)], [4, 8]);
    }
}
