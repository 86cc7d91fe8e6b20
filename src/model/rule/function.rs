//! A rule of many states that is given as a plain function of nine cells.
//!
//! The function is called once for each neighbourhood that it can tell apart, and the answers make a decision tree. The
//! fast engines step that tree as they would a `.rule` file's. The reference engine calls the function itself.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Decisions, Rule, TwoStateRule};

/// The most calls that may go into a tree. They take about a second.
const MOST_CALLS: u64 = 1 << 26;

/// The middle of nine cells in reading order.
const CENTRE: usize = 4;

/// What a [`FunctionRule`] must say of itself, besides its function.
pub struct Signature {
    /// The rule's notation. Parsing it must give the rule back, since that is how files name their rule.
    pub name: String,
    /// The number of its states, from 3 to 256.
    pub states: usize,
    /// The weights, as in [`TwoStateRule`], of the neighbours that it looks at, such as [`super::VON_NEUMANN`].
    pub neighbours: usize,
    /// For a neighbour in some state, the least state that has the same effect. If the rule only asks whether a
    /// neighbour is in state 1, this is `|state| u8::from(state == 1)`. The fewer kinds, the quicker the tree is built.
    pub seen_as: fn(u8) -> u8,
}

type Next = dyn Fn(&[u8; 9]) -> u8 + Send + Sync + RefUnwindSafe;

/// A function, and its decision tree.
pub struct FunctionRule {
    name: String,
    next: Box<Next>,
    tree: Arc<Decisions>,
}

impl FunctionRule {
    /// The rule in which the middle of nine cells, in reading order, goes to the state that `next` gives. The error is
    /// why there is no such rule.
    pub fn new(
        signature: Signature,
        next: impl Fn(&[u8; 9]) -> u8 + Send + Sync + RefUnwindSafe + 'static,
    ) -> Result<Self, &'static str> {
        let tree = tabulate(&signature, &next)?;
        Ok(Self { name: signature.name, next: Box::new(next), tree: Arc::new(tree) })
    }

    /// Its notation.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the function itself gives for these nine `cells`.
    pub fn next(&self, cells: &[u8; 9]) -> u8 {
        (self.next)(cells)
    }

    /// All the function's answers.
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

fn tabulate(signature: &Signature, next: &impl Fn(&[u8; 9]) -> u8) -> Result<Decisions, &'static str> {
    if !(3..=Rule::MOST_STATES).contains(&signature.states) {
        return Err("a rule that is given as a function has from 3 to 256 states");
    }
    let seen_as: Vec<usize> = (0..signature.states).map(|state| (signature.seen_as)(state as u8).into()).collect();
    if seen_as.iter().enumerate().any(|(state, &like)| like > state || seen_as[like] != like) {
        return Err("a neighbour must be seen as the least state of its kind");
    }
    let heeded = signature.neighbours & !TwoStateRule::CENTRE;
    let mut order: Vec<usize> = (0..9).filter(|cell| heeded & 256 >> cell != 0).collect();
    if order.is_empty() {
        return Err("a rule looks at one neighbour at least");
    }
    let kinds = seen_as.iter().enumerate().filter(|&(state, &like)| like == state).count() as u64;
    if kinds.saturating_pow(order.len() as u32).saturating_mul(signature.states as u64) > MOST_CALLS {
        return Err("it tells too many neighbourhoods apart to list them");
    }
    order.push(CENTRE);
    let levels = order.len();
    let mut tabulator = Tabulator {
        tree: Decisions::new(signature.states, order),
        known: vec![FxHashMap::default(); levels + 1],
        cells: [0; 9],
        seen_as: &seen_as,
        next,
    };
    tabulator.node(levels)?;
    Ok(tabulator.tree)
}

struct Tabulator<'a, F> {
    tree: Decisions,
    /// By level, where the node with some entries starts.
    known: Vec<FxHashMap<Vec<u32>, u32>>,
    /// The answers to the questions above the node in hand.
    cells: [u8; 9],
    seen_as: &'a [usize],
    next: &'a F,
}

impl<F: Fn(&[u8; 9]) -> u8> Tabulator<'_, F> {
    /// Where the node starts that asks for the last `level` cells of the tree's order.
    fn node(&mut self, level: usize) -> Result<u32, &'static str> {
        let cell = self.tree.order()[self.tree.order().len() - level];
        let states = self.tree.states();
        let mut entries: Vec<u32> = Vec::with_capacity(states);
        for state in 0..states {
            self.cells[cell] = state as u8;
            let entry = if cell == CENTRE {
                (self.next)(&self.cells).into()
            } else if self.seen_as[state] == state {
                self.node(level - 1)?
            } else {
                entries[self.seen_as[state]]
            };
            entries.push(entry);
        }
        if let Some(&start) = self.known[level].get(&entries) {
            return Ok(start);
        }
        if cell == CENTRE && entries.iter().any(|&state| state as usize >= states) {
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

    fn signature(states: usize, neighbours: usize, seen_as: fn(u8) -> u8) -> Signature {
        Signature { name: "Test".into(), states, neighbours, seen_as }
    }

    #[test]
    fn the_tree_gives_what_the_function_does() {
        let next = |cells: &[u8; 9]| (cells.iter().filter(|&&cell| cell % 2 == 1).count() as u8 * cells[4]) % 20;
        let rule = FunctionRule::new(signature(20, MOORE, |state| state % 2), next).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let cells = std::array::from_fn(|_| random.u8(..20));
            assert_eq!(rule.tree().next(&cells), next(&cells), "{cells:?}");
        }
    }

    #[test]
    fn a_function_that_cannot_be_listed_is_refused() {
        for (signature, words) in [
            (signature(20, MOORE, |state| state), "too many"),
            (signature(2, MOORE, |state| state), "from 3 to 256"),
            (signature(9, 0, |state| state), "one neighbour"),
            (signature(9, VON_NEUMANN, |_| 1), "least state"),
            (signature(5, VON_NEUMANN, |state| state), "does not have"),
        ] {
            let error = FunctionRule::new(signature, |cells| 2 * cells[1]).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
