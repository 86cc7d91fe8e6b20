//! A rule of many states that is given as a plain function of nine cells.
//!
//! The function is called once for each neighbourhood that it can tell apart, and the answers make a decision tree. The
//! fast engines step that tree as they would a `.rule` file's. The reference engine calls the function itself.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Appearance, Decisions, Rule, TwoStateRule};
use crate::Isometry;

/// The most calls of a rule's function that may be made to build its decision tree. That many take about a second.
const MOST_CALLS: u64 = 1 << 26;

/// The index of the centre cell among the 3 × 3 cells in reading order.
const CENTRE: usize = 4;

/// The facts about a [`FunctionRule`] that are needed besides its function: its name, states and neighbourhood.
pub struct Signature {
    /// The rule's notation. Parsing it must give the rule back, since that is how files name their rule.
    pub name: String,
    /// The number of the rule's states, from 3 to 256.
    pub states: usize,
    /// The neighbours that the rule reads, such as [`super::VON_NEUMANN`]: a bit mask of the 3 × 3 cells, from 256 at
    /// the north-west to 1 at the south-east.
    pub neighbours: usize,
    /// Sorts a neighbour's states into kinds, by giving one number to all that have the same effect. It takes the
    /// cell's own state, the neighbour's index among the 3 × 3 cells in reading order, and the neighbour's state. If
    /// the rule only asks whether a neighbour is in state 1, this is `|_, _, state| u8::from(state == 1)`. The fewer
    /// kinds, the quicker the rule's decision tree is built.
    pub seen_as: fn(u8, usize, u8) -> u8,
}

/// A function from the states of 3 × 3 cells, in reading order, to the next state of the centre cell.
type Next = dyn Fn(&[u8; 9]) -> u8 + Send + Sync + RefUnwindSafe;

/// A rule given as a Rust function of the 3 × 3 cells, with a decision tree that holds all of the function's results.
pub struct FunctionRule {
    name: String,
    next: Box<Next>,
    tree: Arc<Decisions>,
    appearance: Appearance,
    /// The state that a cell takes when it is turned or mirrored. `None` if no state has a direction.
    turned: Option<fn(u8, Isometry) -> u8>,
}

impl FunctionRule {
    /// Makes a rule from `next`, which maps the states of 3 × 3 cells, in reading order, to the centre's next state.
    /// Builds the rule's decision tree, and fails with a reason if the rule is invalid or too large for that.
    pub fn new(
        signature: Signature,
        next: impl Fn(&[u8; 9]) -> u8 + Send + Sync + RefUnwindSafe + 'static,
    ) -> Result<Self, &'static str> {
        let tree = tabulate(&signature, &next)?;
        Ok(Self {
            name: signature.name,
            next: Box::new(next),
            tree: Arc::new(tree),
            appearance: Appearance::default(),
            turned: None,
        })
    }

    /// This rule with colours, names and icons for its states. A `.rule` file can still replace them.
    pub fn with_appearance(self, appearance: Appearance) -> Self {
        Self { appearance, ..self }
    }

    /// This rule, with states that have a direction. `turned` gives the state that a cell takes when it is turned or
    /// mirrored.
    pub(super) fn with_directions(self, turned: fn(u8, Isometry) -> u8) -> Self {
        Self { turned: Some(turned), ..self }
    }

    pub(super) fn turned_state(&self, state: u8, isometry: Isometry) -> u8 {
        self.turned.map_or(state, |turned| turned(state, isometry))
    }

    pub(super) fn appearance(&self) -> &Appearance {
        &self.appearance
    }

    /// The rule's notation, which parses back to this rule.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The next state of the centre of these 3 × 3 `cells`, from the rule's function and not from its decision tree.
    pub fn next(&self, cells: &[u8; 9]) -> u8 {
        (self.next)(cells)
    }

    /// The decision tree that holds the function's result for every neighbourhood.
    pub fn tree(&self) -> &Arc<Decisions> {
        &self.tree
    }
}

impl PartialEq for FunctionRule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.tree == other.tree
    }
}

impl Eq for FunctionRule {}

impl fmt::Debug for FunctionRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Builds a decision tree by calling `next` on every neighbourhood that the rule can tell apart, according to
/// `signature`. The error says why the rule is invalid, or that it is too large.
fn tabulate(signature: &Signature, next: &impl Fn(&[u8; 9]) -> u8) -> Result<Decisions, &'static str> {
    if !(3..=Rule::MOST_STATES).contains(&signature.states) {
        return Err("a rule that is given as a function has from 3 to 256 states");
    }
    let heeded = signature.neighbours & !TwoStateRule::CENTRE;
    let neighbours: Vec<usize> = (0..9).filter(|cell| heeded & 256 >> cell != 0).collect();
    if neighbours.is_empty() {
        return Err("a rule looks at one neighbour at least");
    }
    let mut least_alike = Vec::new();
    let mut calls = 0u64;
    for own in 0..signature.states {
        let mut by_place: [Vec<u8>; 9] = Default::default();
        let mut neighbourhoods = 1u64;
        for &place in &neighbours {
            let mut least_of_kind = [None; 256];
            for state in (0..signature.states).map(|state| state as u8) {
                let kind = (signature.seen_as)(own as u8, place, state);
                by_place[place].push(*least_of_kind[usize::from(kind)].get_or_insert(state));
            }
            neighbourhoods = neighbourhoods.saturating_mul(least_of_kind.iter().flatten().count() as u64);
        }
        calls = calls.saturating_add(neighbourhoods);
        least_alike.push(by_place);
    }
    if calls > MOST_CALLS {
        return Err("it tells too many neighbourhoods apart to list them");
    }
    // The centre is tested first, since what matters in a neighbour depends on it.
    let order: Vec<usize> = [CENTRE].into_iter().chain(neighbours).collect();
    let levels = order.len();
    let mut tabulator = Tabulator {
        tree: Decisions::new(signature.states, order),
        known: vec![FxHashMap::default(); levels + 1],
        cells: [0; 9],
        least_alike,
        next,
    };
    tabulator.node(levels)?;
    Ok(tabulator.tree)
}

/// The working state for building a decision tree from a rule's function, `next`.
struct Tabulator<'a, F> {
    tree: Decisions,
    /// For each level of the tree, a map from a node's entries to the node's offset, so that equal nodes are shared.
    known: Vec<FxHashMap<Vec<u32>, u32>>,
    /// The neighbourhood being explored: the states chosen on the path from the root to the current node.
    cells: [u8; 9],
    /// By a cell's own state, a neighbour's place and that neighbour's state: the least state with the same effect.
    least_alike: Vec<[Vec<u8>; 9]>,
    next: &'a F,
}

impl<F: Fn(&[u8; 9]) -> u8> Tabulator<'_, F> {
    /// Builds the subtree that tests the last `level` cells of the tree's order, given the states already chosen in
    /// `self.cells`, and returns the offset of its top node. An equal node is reused. Fails if the function gives a
    /// state that is out of range, or the tree is full.
    fn node(&mut self, level: usize) -> Result<u32, &'static str> {
        let place = self.tree.order()[self.tree.order().len() - level];
        let states = self.tree.states();
        let own = usize::from(self.cells[CENTRE]);
        let mut entries: Vec<u32> = Vec::with_capacity(states);
        for state in 0..states {
            self.cells[place] = state as u8;
            let alike = if place == CENTRE { state } else { self.least_alike[own][place][state].into() };
            let entry = if alike != state {
                entries[alike]
            } else if level == 1 {
                (self.next)(&self.cells).into()
            } else {
                self.node(level - 1)?
            };
            entries.push(entry);
        }
        if let Some(&start) = self.known[level].get(&entries) {
            return Ok(start);
        }
        if level == 1 && entries.iter().any(|&state| state as usize >= states) {
            return Err("its function gives a state that it does not have");
        }
        let start = self.tree.add(level, &entries).ok_or("its decision tree is too large")?;
        self.known[level].insert(entries, start);
        Ok(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rule::{MOORE, VON_NEUMANN};

    fn signature(states: usize, neighbours: usize, seen_as: fn(u8, usize, u8) -> u8) -> Signature {
        Signature { name: "Test".into(), states, neighbours, seen_as }
    }

    #[test]
    fn the_tree_gives_what_the_function_does() {
        let next = |cells: &[u8; 9]| (cells.iter().filter(|&&cell| cell % 2 == 1).count() as u8 * cells[4]) % 20;
        let rule = FunctionRule::new(signature(20, MOORE, |_, _, state| state % 2), next).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let cells = std::array::from_fn(|_| random.u8(..20));
            assert_eq!(rule.tree().next(&cells), next(&cells), "{cells:?}");
        }
    }

    #[test]
    fn a_function_that_cannot_be_listed_is_refused() {
        for (signature, words) in [
            (signature(20, MOORE, |_, _, state| state), "too many"),
            (signature(2, MOORE, |_, _, state| state), "from 3 to 256"),
            (signature(9, 0, |_, _, state| state), "one neighbour"),
            (signature(5, VON_NEUMANN, |_, _, state| state), "does not have"),
        ] {
            let error = FunctionRule::new(signature, |cells| 2 * cells[1]).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
