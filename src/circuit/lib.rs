//! Circuit synthesis: turns a rule into a small network of gates, each of which works on 32 cells at once (bit
//! slicing).
//!
//! A two-state rule is a Boolean function of nine cells, so its truth table has 512 entries. Every gate is paid for in
//! every generation, so it is worth some milliseconds to search for a short circuit. There are three methods:
//!
//! - A totalistic rule adds up row sums, which three rows share, and ends in the shortest [`formula`] that a search
//!   finds.
//! - Any other rule is [`split`] into simple cases, and that circuit is then shortened by [`rewire`].
//! - If such a rule has no structure to exploit, and gates may have three inputs, it becomes a binary decision
//!   [`diagram`].
//!
//! The searches are heuristic, so a circuit may not be the shortest there is. It is always right: before a [`Circuit`]
//! is returned, it is compared with the rule's table on all 512 inputs.
//!
//! A rule of more states, or one that heeds parity, is a [`Network`] around such circuits, or if that would be too
//! large, a [`LookupRule`]. A range rule is a [`Stencil`], and for a GPU most are also a [`Slide`].
//!
//! Gates are always kept in a [`Netlist`]. [`Netlist::lower`] turns them into operations for the JIT and for the
//! interpreter of rules with many states, and [`Code`] writes them as WGSL.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod adder;
mod candidate;
mod code;
mod diagram;
mod families;
mod formula;
mod gate;
mod known;
mod lookup;
mod lowering;
mod matcher;
mod netlist;
mod network;
mod reversible;
mod rewire;
mod slide;
mod split;
mod stencil;
mod table;
mod truth;

use std::sync::Arc;

pub use code::{Code, Word};
pub use gate::{Gate, Signal};
use glidefield_model::rule::Decisions;
use glidefield_model::{Family, Rule, TwoStateRule};
pub use lookup::{LookupRule, TreeLookup};
pub use lowering::{LoweringTarget, Operation};
pub use matcher::Matcher;
pub use netlist::{Netlist, NetlistNode, ParityBit};
pub use network::Network;
use rustc_hash::FxHashMap;

pub use self::rewire::Effort;
pub use self::slide::Slide;
pub use self::stencil::{Direction, Stencil, StencilTerm};
use self::truth::Truth;

/// What a GPU's instructions can do, and so which of a rule's circuits is the shortest there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateSet {
    /// Any two-input gate, and `a ^ b ^ c`, `a | b | c` and `a & b | c`.
    Plain,
    /// Any gate of three inputs, as on NVIDIA's GPUs.
    Ternary,
}

/// What a circuit reads from each of the rows above, at and below a cell: inputs 0 to 2, 3 to 5 and 6 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// The west, middle and east cell.
    Cells,
    /// The low bit of their sum, the middle cell, and the high bit. Sums commute, so the rows may come in any order,
    /// as long as input 4 is the cell itself and its row is not the last.
    Sums,
}

impl Inputs {
    /// The nine circuit inputs for each of the middle two of four consecutive rows of cells. Each row is given as the
    /// three words that a circuit reads from a row: west, middle and east cells, or low sum bit, middle cell and high
    /// sum bit.
    pub fn of_pair(self, [above, upper, lower, below]: [[Word; 3]; 4]) -> [[Word; 9]; 2] {
        // Row sums may be added in any order. So both middle rows list `upper` and `lower` first, and can share the
        // gates that read only those two rows.
        let for_upper = match self {
            Self::Sums => [upper, [lower[0], upper[1], lower[2]], above],
            Self::Cells => [above, upper, lower],
        };
        [for_upper, [upper, lower, below]].map(|rows| std::array::from_fn(|input| rows[input / 3][input % 3]))
    }

    /// The truth table of each of the nine circuit inputs: the input's value on all 512 neighbourhoods of 3 × 3 cells.
    fn truths(self) -> Vec<Truth> {
        let input = |input: usize, index: usize| {
            let row = index >> (6 - input / 3 * 3) & 7;
            match (self, input % 3) {
                (Self::Sums, 0) => row.count_ones() % 2 == 1,
                (Self::Sums, 2) => row.count_ones() >= 2,
                (_, column) => row >> (2 - column) & 1 == 1,
            }
        };
        (0..9).map(|number| Truth::from_fn(|index| input(number, index))).collect()
    }
}

/// Collects the gates of a circuit, and never adds a gate whose truth table equals that of an existing signal.
#[derive(Clone)]
struct Builder {
    netlist: Netlist,
    /// The truth table of each signal.
    truths: Vec<Truth>,
    /// The signal that computes each truth table, for finding duplicates.
    known: FxHashMap<Truth, Signal>,
}

impl Builder {
    fn new(inputs: Inputs) -> Self {
        let truths = inputs.truths();
        Self { netlist: Netlist::with_inputs(9), known: truths.iter().copied().zip(0..).collect(), truths }
    }

    /// Returns a signal that computes `gate`. The gate is added only if no existing signal has the same truth table.
    fn add(&mut self, gate: Gate) -> Signal {
        let truth = Truth::of_gate(gate, &self.truths);
        *self.known.entry(truth).or_insert_with(|| {
            self.truths.push(truth);
            self.netlist.push(NetlistNode::Gate(gate))
        })
    }
}

/// How kernels step a 3 × 3 rule that has more than two states, or heeds parity.
#[derive(Clone)]
pub enum Method {
    /// Compute the next states with logic gates on bit planes (each plane holds one bit of every cell's state).
    Gates(Network),
    /// Look each cell's next state up in a table.
    Lookup(LookupRule),
}

impl Method {
    /// Chooses between logic gates and a lookup table for stepping `rule`, and builds the one chosen. `gates` says
    /// which instructions the hardware has. If `odd_generation` is given, the gates are only for generations of that
    /// parity, and otherwise the parity is one of their inputs. Takes some milliseconds. Panics on a rule that looks
    /// beyond 3 × 3 cells.
    pub fn of(rule: &Rule, gates: GateSet, odd_generation: Option<bool>) -> Self {
        assert!(!rule.is_wide(), "a range rule is stepped by its stencil");
        match rule.family() {
            Family::Table(tree) => Self::of_tree(tree, gates),
            Family::Function(function) => Self::of_tree(function.tree(), gates),
            Family::Transitions(table) => Self::Lookup(LookupRule::Transitions(Matcher::new(table).into())),
            _ => {
                let mut net = Network::new(rule.states(), gates);
                let odd_generation = match odd_generation {
                    Some(is_odd) => net.gate(Gate::Constant(is_odd)),
                    None => net.parity(ParityBit::Generation),
                };
                net.outputs = families::next_state(&mut net, rule, odd_generation);
                Self::Gates(net)
            }
        }
    }

    /// Whether the CPU looks up the cells of `rule` one by one.
    pub fn is_lookup(rule: &Rule) -> bool {
        match rule.family() {
            Family::Table(tree) => table::network(tree, GateSet::Plain).is_none(),
            Family::Function(function) => table::network(function.tree(), GateSet::Plain).is_none(),
            Family::Transitions(_) => true,
            _ => false,
        }
    }

    /// Converts a rule's decision tree to logic gates, or falls back on a lookup if that takes too many gates.
    fn of_tree(tree: &Arc<Decisions>, gates: GateSet) -> Self {
        let lookup = || Self::Lookup(LookupRule::Tree(TreeLookup { tree: tree.clone() }));
        table::network(tree, gates).map_or_else(lookup, Self::Gates)
    }
}

/// A network of gates that computes a two-state rule.
#[derive(Clone, Debug)]
pub struct Circuit {
    /// Whether the circuit's nine inputs are the 3 × 3 cells themselves, or sums of their rows.
    pub inputs: Inputs,
    netlist: Netlist,
    /// The signal that gives the cell's next state.
    output: Signal,
}

impl Circuit {
    /// Searches for a short circuit of logic gates that computes `rule` on hardware with the instructions in `set`. The
    /// result is checked against the rule's table. The search takes some milliseconds.
    ///
    /// A rule that only counts live neighbours gets a circuit on the sums of rows, which is precomputed for a few
    /// rules. Any other gets the result of a random search on the nine cells, or with three-input gates (`Ternary`), a
    /// binary decision diagram if that takes fewer instructions.
    pub fn new(rule: &TwoStateRule, set: GateSet) -> Self {
        if let Some((birth, survival)) = rule.as_totalistic() {
            let (netlist, output) = known::build(rule, set).unwrap_or_else(|| formula::build(birth, survival));
            return Self { inputs: Inputs::Sums, netlist, output }.proved(rule);
        }
        let rewired = Self::on_cells(rule, Effort::GREAT);
        if set == GateSet::Ternary {
            let (Builder { netlist, .. }, output) = diagram::build(rule);
            let diagram = Self { inputs: Inputs::Cells, netlist, output };
            // Compare the instruction counts: a shader compiler makes one three-input instruction for each node of a
            // decision diagram, and about four for every five gates of the other circuit.
            if 5 * diagram.size() < 4 * rewired.size() {
                return diagram.proved(rule);
            }
        }
        rewired
    }

    /// The number of gates in the circuit.
    fn size(&self) -> usize {
        self.netlist.gates().count()
    }

    /// Searches for a circuit for `rule` whose inputs are the nine cells themselves, not row sums. `effort` sets how
    /// long to search. Every gate has two inputs, except for a possible NOT at the end.
    pub fn on_cells(rule: &TwoStateRule, effort: Effort) -> Self {
        let (netlist, output) = rewire::build(rule, effort);
        Self { inputs: Inputs::Cells, netlist, output }.proved(rule)
    }

    /// Copies this circuit into the caller's own list of gates, wired to `inputs`, and returns the output signal there.
    /// `add` must add one gate to that list and return the gate's signal.
    pub fn apply(&self, inputs: [Signal; 9], mut add: impl FnMut(Gate) -> Signal) -> Signal {
        let mut signals = inputs.to_vec();
        for gate in self.netlist.gates() {
            signals.push(add(gate.with(|signal| signals[signal])));
        }
        signals[self.output]
    }

    /// Returns the circuit once it has been checked against `rule` on every input. Panics if they differ.
    fn proved(self, rule: &TwoStateRule) -> Self {
        let mut inputs = self.inputs.truths();
        assert!(self.rule(inputs.clone()) == *rule, "the circuit differs from its table: {rule:?}");
        if self.inputs == Inputs::Sums {
            // Callers may exchange the sums of the first two rows, so check the circuit in that order too.
            inputs.swap(0, 3);
            inputs.swap(2, 5);
            assert!(self.rule(inputs) == *rule, "the circuit minds the order of its rows: {rule:?}");
        }
        self
    }

    /// The two-state rule that this circuit computes, found by evaluating every gate on all 512 neighbourhoods.
    /// `truths` holds the truth tables of the nine inputs.
    fn rule(&self, mut truths: Vec<Truth>) -> TwoStateRule {
        for gate in self.netlist.gates() {
            truths.push(Truth::of_gate(gate, &truths));
        }
        TwoStateRule::from_fn(|index| truths[self.output].get(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn circuits_compute_their_rules_with_few_gates() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut cases =
            vec![(TwoStateRule::CONWAY, 17), (TwoStateRule::GREEN_RED, 19), (TwoStateRule::totalistic(0, 0), 11)];
        cases.push((TwoStateRule::from_fn(|index| index & 256 != 0), 0));
        for _ in 0..12 {
            cases.push((TwoStateRule::totalistic(rng.u16(..512), rng.u16(..512)), 38));
            cases.push((TwoStateRule::from_fn(|_| rng.bool()), 215));
        }
        cases.extend(["B3/S2-i34q", "B2-a/S12", "B2n3/S23-q", "B2/S34H"].map(|text| (text.parse().unwrap(), 42)));
        // It heeds seven cells.
        cases.push(("MAPr0Njyvb2ZIcI+/fKbUwieA".parse().unwrap(), 75));
        for (rule, most) in cases {
            let [circuit, ternary] = [GateSet::Plain, GateSet::Ternary].map(|set| Circuit::new(&rule, set));
            assert_eq!([&circuit, &ternary].map(|each| each.rule(each.inputs.truths())), [rule; 2]);
            assert!(circuit.size() <= most, "{} gates for {rule:?}", circuit.size());
            assert!(ternary.size() <= 140, "{} for {rule:?}", ternary.size());
        }
    }

    #[test]
    fn a_table_of_any_set_of_cells_has_a_circuit() {
        let mut rng = fastrand::Rng::with_seed(2);
        for heeded in 0..512 {
            let table = TwoStateRule::from_fn(|_| rng.bool());
            let rule = TwoStateRule::from_fn(|index| table.next(index & heeded));
            let circuit = Circuit::on_cells(&rule, Effort::SLIGHT);
            assert_eq!(circuit.rule(circuit.inputs.truths()), rule);
            assert!(circuit.size() <= 6 + (1 << heeded.count_ones()), "{heeded:o}");
        }
    }
}
