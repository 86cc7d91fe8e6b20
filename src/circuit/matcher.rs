//! A table's transitions as bit sets, in which a kernel finds the first that matches a cell, many transitions at a time.
//! It is for tables whose decision tree is too large, and its size is only proportional to the table's.
//!
//! The bit sets are the rows of one matrix. There is a row for each cell of the neighbourhood and each state.
//!
//! **In order.** Each column is a transition, turned or mirrored in one way, and a row has the columns that accept its
//! state in its cell. The AND of a neighbourhood's rows leaves the columns that match, and the lowest is the first. This
//! is known as bit-vector packet classification. Each row also has a summary, with a bit for each of its words that is
//! not zero, and the AND of the summaries rules most words out unread.
//!
//! **In any order.** Under `permute`, a transition can have 40,320 arrangements, so they are not listed. By Hall's
//! marriage theorem, its sets can be paired off with the neighbours just if it meets some *quotas*, each of the form
//! "at least k neighbours are in this set". Each quota is a column, and all neighbours share one row for each state. A
//! kernel counts the neighbours of every column at once, from a start of 8 − k, so a quota is met if its count reaches
//! 8. After a transition's quotas comes a *guard* column, which is never met. Adding 1 to the first of its columns
//! then carries into the guard just if all its quotas are met:
//!
//! ```text
//!              guard quotas   guard quotas
//! met            0    1 1       0   1 0 1
//! + starts       0    0 1       0   0 0 1
//! =              1    0 0       0   1 1 0     so only the left transition matches
//! ```

use glidefield_model::ones;
use glidefield_model::rule::{Arrangements, StateSet, Transition, Transitions};

/// A table's transitions, as a matrix of bits.
#[derive(Clone)]
pub struct Matcher {
    /// The number of the rule's states.
    pub states: usize,
    /// The cell itself and then its neighbours, each as an index into the 3 × 3 cells in reading order.
    pub cells: Vec<usize>,
    /// Whether the columns are quotas and guards, for neighbours that may come in any order.
    pub is_any_order: bool,
    /// The length of a row of the matrix, in 64-bit words. It is at least 1.
    pub words: usize,
    /// The matrix, row by row. Row `cell × states + state` is for a cell in a state. With quotas, cell 0 is the centre
    /// and cell 1 is any neighbour. Three rows then follow with the bits of each count's start, lowest first, and one
    /// with each transition's first column.
    pub rows: Vec<u64>,
    /// For each column, the next state if the column is the lowest that matches.
    pub results: Vec<u8>,
    /// For each row, a bit for each of its words that is not zero.
    summaries: Vec<u64>,
}

/// The demand that at least `least` of a cell's neighbours are in `set`.
struct Quota {
    set: StateSet,
    least: usize,
}

impl Matcher {
    /// The matrix for `table`.
    pub fn new(table: &Transitions) -> Self {
        match &table.arrangements {
            Arrangements::Listed(orders) => Self::in_order(table, orders),
            Arrangements::Any => Self::in_any_order(table),
        }
    }

    /// A matrix of zeros for `table`.
    fn blank(table: &Transitions, rows: usize, columns: usize) -> Self {
        let words = columns.div_ceil(64).max(1);
        Self {
            states: table.states,
            cells: table.cells.clone(),
            is_any_order: table.arrangements == Arrangements::Any,
            words,
            rows: vec![0; rows * words],
            results: vec![0; 64 * words],
            summaries: vec![0; rows * words.div_ceil(64)],
        }
    }

    fn set(&mut self, row: usize, column: usize) {
        self.rows[row * self.words + column / 64] |= 1 << (column % 64);
        self.summaries[row * self.words.div_ceil(64) + column / 64 / 64] |= 1 << (column / 64 % 64);
    }

    /// Makes `column` accept the states in `set` for the cell number `cell`.
    fn accept(&mut self, cell: usize, set: StateSet, column: usize) {
        for state in set.members() {
            self.set(cell * self.states + usize::from(state), column);
        }
    }

    fn in_order(table: &Transitions, orders: &[Vec<usize>]) -> Self {
        let columns = table.iter().map(|transition| images(transition, orders).len()).sum();
        let mut matcher = Self::blank(table, table.cells.len() * table.states, columns);
        let mut column = 0;
        for transition in table.iter() {
            for image in images(transition, orders) {
                for (cell, set) in std::iter::once(transition.centre).chain(image).enumerate() {
                    matcher.accept(cell, table.sets[set as usize], column);
                }
                matcher.results[column] = transition.result;
                column += 1;
            }
        }
        matcher
    }

    fn in_any_order(table: &Transitions) -> Self {
        let columns = table.iter().map(|transition| quotas(table, transition).len() + 1).sum();
        let counts = 2 * table.states;
        let mut matcher = Self::blank(table, counts + 4, columns);
        let mut column = 0;
        for transition in table.iter() {
            matcher.set(counts + 3, column);
            for Quota { set, least } in quotas(table, transition) {
                matcher.accept(1, set, column);
                for bit in (0..3).filter(|bit| (8 - least) >> bit & 1 == 1) {
                    matcher.set(counts + bit, column);
                }
                column += 1;
            }
            matcher.accept(0, table.sets[transition.centre as usize], column);
            matcher.results[column] = transition.result;
            column += 1;
        }
        matcher
    }

    /// The next state of a cell in the state `own`, whose `neighbours` are in the order of `self.cells`.
    pub fn next(&self, own: u8, neighbours: &[u8]) -> u8 {
        let column = if self.is_any_order {
            self.first_in_any_order(own, neighbours)
        } else {
            self.first_in_order(own, neighbours)
        };
        column.map_or(own, |column| self.results[column])
    }

    /// The number of the row for the cell number `cell` in `state`. What lies outside a window may be in no real state.
    fn row(&self, cell: usize, state: u8) -> usize {
        cell * self.states + usize::from(state).min(self.states - 1)
    }

    /// The lowest column that accepts a cell in the state `own` and its `neighbours`.
    fn first_in_order(&self, own: u8, neighbours: &[u8]) -> Option<usize> {
        // The AND of the word number `at` of the neighbourhood's rows in `matrix`, whose rows have this `length`.
        let common = |matrix: &[u64], length: usize, at: usize| {
            let mut bits = matrix[self.row(0, own) * length + at];
            for (cell, &state) in (1..).zip(neighbours) {
                bits &= matrix[self.row(cell, state) * length + at];
            }
            bits
        };
        let groups = self.words.div_ceil(64);
        for group in 0..groups {
            for word in ones(common(&self.summaries, groups, group)).map(|bit| 64 * group + bit) {
                let matching = common(&self.rows, self.words, word);
                if matching != 0 {
                    return Some(64 * word + matching.trailing_zeros() as usize);
                }
            }
        }
        None
    }

    /// The guard of the first transition that accepts a cell in the state `own`, and whose quotas its `neighbours` meet.
    fn first_in_any_order(&self, own: u8, neighbours: &[u8]) -> Option<usize> {
        let mut carry = false;
        for word in 0..self.words {
            let of_row = |row: usize| self.rows[row * self.words + word];
            let mut counts = [0, 1, 2].map(|bit| of_row(2 * self.states + bit));
            let mut met = 0;
            for &state in neighbours {
                let mut added = of_row(self.row(1, state));
                for bit in &mut counts {
                    *bit ^= added;
                    added &= !*bit;
                }
                met |= added;
            }
            let sum = u128::from(met) + u128::from(of_row(2 * self.states + 3)) + u128::from(carry);
            carry = sum >> 64 != 0;
            let matching = sum as u64 & of_row(self.row(0, own));
            if matching != 0 {
                return Some(64 * word + matching.trailing_zeros() as usize);
            }
        }
        None
    }
}

/// The distinct lists of sets that the neighbours of `transition` make when they are put in each of `orders`.
fn images(transition: Transition<'_>, orders: &[Vec<usize>]) -> Vec<Vec<u32>> {
    let image = |order: &Vec<usize>| order.iter().map(|&at| transition.neighbours[at]).collect();
    let mut images: Vec<Vec<u32>> = orders.iter().map(image).collect();
    images.sort_unstable();
    images.dedup();
    images
}

/// The quotas that a cell's neighbours meet just if they match `transition` in some order.
///
/// Hall's theorem has a quota for every group of the transition's sets: at least as many neighbours are in the group's
/// union as the group has members. A set of all states needs none. Nor does a group that falls into parts with no state
/// in common, since its parts' quotas add up to its own.
fn quotas(table: &Transitions, transition: Transition<'_>) -> Vec<Quota> {
    let mut demands: Vec<Quota> = Vec::new();
    for set in transition.neighbours.iter().map(|&set| table.sets[set as usize]) {
        match demands.iter_mut().find(|demand| demand.set == set) {
            Some(demand) => demand.least += 1,
            None if set.len() < table.states => demands.push(Quota { set, least: 1 }),
            None => {}
        }
    }
    // Grow each demand's set by every set that overlaps it, in every way. A union's quota counts all the demands that
    // lie within it.
    let mut unions: Vec<StateSet> = demands.iter().map(|demand| demand.set).collect();
    let mut grown = 0;
    while let Some(&union) = unions.get(grown) {
        for demand in demands.iter().filter(|demand| demand.set.overlaps(union)) {
            let wider = union.union(demand.set);
            if wider.len() < table.states && !unions.contains(&wider) {
                unions.push(wider);
            }
        }
        grown += 1;
    }
    let within = |set: StateSet| demands.iter().filter(move |demand| demand.set.union(set) == set);
    unions.into_iter().map(|set| Quota { set, least: within(set).map(|demand| demand.least).sum() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_matrix_gives_what_the_transitions_do() {
        let mut rng = fastrand::Rng::with_seed(1);
        let turns = (0..8).map(|turn| (0..8).map(|at| (at + turn) % 8).collect()).collect();
        for (arrangements, widest) in [(Arrangements::Listed(turns), 7), (Arrangements::Any, 4)] {
            let mut sets: Vec<StateSet> = vec![(0..7).collect()];
            sets.extend((0..30).map(|_| (0..rng.u8(1..=widest)).map(|_| rng.u8(..7)).collect::<StateSet>()));
            let rows = (0..400).map(|at| if at % 10 == 9 { rng.u32(..7) } else { rng.u32(..40).saturating_sub(9) });
            let table = Transitions::new(7, vec![4, 1, 2, 5, 8, 7, 6, 3, 0], arrangements, sets, rows.collect());
            let matcher = Matcher::new(&table);
            assert!(matcher.words > 2);
            let mut changed = 0;
            for _ in 0..5000 {
                let cells: [u8; 9] = std::array::from_fn(|_| rng.u8(..7));
                let states: Vec<u8> = table.cells.iter().map(|&at| cells[at]).collect();
                assert_eq!(matcher.next(states[0], &states[1..]), table.next(&cells), "{cells:?}");
                changed += usize::from(table.next(&cells) != cells[4]);
            }
            assert!(changed > 200, "only {changed} neighbourhoods matched");
        }
    }
}
