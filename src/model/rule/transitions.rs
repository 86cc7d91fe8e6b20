//! A rule of many states as the list of transitions in its `.rule` file.
//!
//! Most tables become a decision tree, which finds a next state in a few steps. But the tree of even a short table can
//! have billions of nodes. Such a table is kept in this form, whose size is only that of the file.

use std::fmt;

/// A set of cell states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateSet([u64; 4]);

impl StateSet {
    /// Whether `state` is in the set.
    #[inline]
    pub fn contains(&self, state: u8) -> bool {
        self.0[usize::from(state / 64)] >> (state % 64) & 1 == 1
    }

    /// The states in the set, in rising order.
    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..4).flat_map(move |word| crate::ones(self.0[word]).map(move |bit| (word * 64 + bit) as u8))
    }

    /// The number of states in the set.
    #[expect(clippy::len_without_is_empty, reason = "a table has no empty sets")]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The states that are in either set.
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Whether some state is in both sets.
    pub fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }
}

impl FromIterator<u8> for StateSet {
    fn from_iter<I: IntoIterator<Item = u8>>(states: I) -> Self {
        let mut words = [0; 4];
        for state in states {
            words[usize::from(state / 64)] |= 1 << (state % 64);
        }
        Self(words)
    }
}

/// The orders in which a transition's neighbours may be matched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arrangements {
    /// Each of these. In an arrangement, entry n says which of the transition's neighbours the nth neighbour of a cell
    /// must match.
    Listed(Vec<Vec<usize>>),
    /// Any order at all, which is the symmetry `permute`.
    Any,
}

/// A table's transitions, in order. The first that matches a neighbourhood gives the cell's next state, and if none
/// does, the cell keeps its state.
#[derive(PartialEq, Eq)]
pub struct Transitions {
    /// The number of the rule's states.
    pub states: usize,
    /// The cell itself and then its neighbours, in the order in which a transition lists them. Each is an index into
    /// the 3 × 3 cells in reading order.
    pub cells: Vec<usize>,
    /// The orders in which neighbours may be matched, by the table's symmetry.
    pub arrangements: Arrangements,
    /// The sets of states that the transitions name.
    pub sets: Vec<StateSet>,
    rows: Vec<u32>,
    /// Whether a cell in empty space leaves state 0. Engines ask before every step.
    fills_space: bool,
}

/// One line of a table, with one value for each of its bound variables.
#[derive(Clone, Copy)]
pub struct Transition<'a> {
    /// The index of the set that the cell's own state must be in.
    pub centre: u32,
    /// The index of a set for each neighbour.
    pub neighbours: &'a [u32],
    /// The cell's next state.
    pub result: u8,
}

impl Transitions {
    /// A table whose transitions are `rows`, end to end. Each is an index into `sets` for each of `cells`, and then the
    /// next state.
    pub fn new(
        states: usize,
        cells: Vec<usize>,
        arrangements: Arrangements,
        sets: Vec<StateSet>,
        rows: Vec<u32>,
    ) -> Self {
        let table = Self { states, cells, arrangements, sets, rows, fills_space: false };
        Self { fills_space: table.next(&[0; 9]) != 0, ..table }
    }

    /// The transitions, in the order in which they are tried.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Transition<'_>> {
        let width = self.cells.len();
        let rows = self.rows.chunks(width + 1);
        rows.map(move |row| Transition { centre: row[0], neighbours: &row[1..width], result: row[width] as u8 })
    }

    /// Whether a cell in empty space leaves state 0.
    pub fn fills_space(&self) -> bool {
        self.fills_space
    }

    /// The next state of the centre of the 3 × 3 `cells`, which are in reading order. This is the table's definition,
    /// and is slow.
    pub fn next(&self, cells: &[u8; 9]) -> u8 {
        let own = cells[self.cells[0]];
        let around: Vec<u8> = self.cells[1..].iter().map(|&at| cells[at]).collect();
        for Transition { centre, neighbours, result } in self.iter() {
            if !self.sets[centre as usize].contains(own) {
                continue;
            }
            let accepts = |wanted: usize, state: u8| self.sets[neighbours[wanted] as usize].contains(state);
            let matches = match &self.arrangements {
                Arrangements::Listed(orders) => {
                    orders.iter().any(|order| order.iter().zip(&around).all(|(&wanted, &state)| accepts(wanted, state)))
                }
                Arrangements::Any => can_pair(&around, accepts),
            };
            if matches {
                return result;
            }
        }
        own
    }
}

/// Whether the states `around` a cell can be paired off with as many demands, where `accepts(n, state)` says that
/// demand n takes that state.
fn can_pair(around: &[u8], accepts: impl Fn(usize, u8) -> bool) -> bool {
    // Each way has a bit for each demand that the states so far have met.
    let mut ways = vec![0u8];
    for &state in around {
        let mut longer = Vec::new();
        for demand in (0..around.len()).filter(|&demand| accepts(demand, state)) {
            longer.extend(ways.iter().filter(|&&met| met >> demand & 1 == 0).map(|met| met | 1 << demand));
        }
        longer.sort_unstable();
        longer.dedup();
        ways = longer;
    }
    !ways.is_empty()
}

impl fmt::Debug for Transitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a table of {} states and {} transitions", self.states, self.iter().len())
    }
}
