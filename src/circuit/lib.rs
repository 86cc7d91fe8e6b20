//! A rule as a small network of gates, each of which works on 32 cells at once.
//!
//! A totalistic rule adds up row sums, which three rows share, and ends in the shortest formula that a search finds.
//! Any other rule is [`split`] into simple cases, and that circuit is then shortened by [`rewire`]; or, if it has
//! no order in it and gates may have three inputs, it becomes a [`diagram`]. Every circuit is proved against the table
//! on all 512 inputs.
//!
//! A rule of more states is a [`Network`] around such circuits, or if that would be too large, a [`Lookup`]. A range
//! rule is a [`Stencil`], and for a card most are also a [`Slide`].

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod code;
mod diagram;
mod families;
mod formula;
mod known;
mod lookup;
mod network;
mod rewire;
mod sketch;
mod slide;
mod split;
mod stencil;
mod table;
mod truth;

use std::ops::{BitAnd, BitOr, BitXor, Not};

pub use code::{Code, Word};
use glidefield_model::{Family, Rule, TwoStateRule};
pub use lookup::Lookup;
pub use network::{Network, Node};
use rustc_hash::FxHashMap;

pub use self::rewire::Effort;
pub use self::slide::Slide;
pub use self::stencil::{Direction, Stencil, Term};
use self::truth::Truth;

/// An input, from 0 to 8, or the output of gate `n - 9`.
pub type Signal = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Constant(bool),
    Not(Signal),
    And(Signal, Signal),
    /// The first and not the second.
    AndNot(Signal, Signal),
    Or(Signal, Signal),
    Xor(Signal, Signal),
    /// The second where the first is set, and the third elsewhere.
    Choose(Signal, Signal, Signal),
}

impl Gate {
    /// The same gate, on other signals.
    pub fn with(self, other: impl Fn(Signal) -> Signal) -> Self {
        match self {
            Self::Constant(_) => self,
            Self::Not(a) => Self::Not(other(a)),
            Self::And(a, b) => Self::And(other(a), other(b)),
            Self::AndNot(a, b) => Self::AndNot(other(a), other(b)),
            Self::Or(a, b) => Self::Or(other(a), other(b)),
            Self::Xor(a, b) => Self::Xor(other(a), other(b)),
            Self::Choose(when, a, b) => Self::Choose(other(when), other(a), other(b)),
        }
    }

    /// The signals that it reads.
    pub fn operands(self) -> Vec<Signal> {
        match self {
            Self::Constant(_) => vec![],
            Self::Not(a) => vec![a],
            Self::And(a, b) | Self::AndNot(a, b) | Self::Or(a, b) | Self::Xor(a, b) => vec![a, b],
            Self::Choose(when, a, b) => vec![when, a, b],
        }
    }

    /// Its value, given that of each signal, in any type that is a row of bits and whose default is all zeros.
    #[inline(always)]
    pub fn on<T>(self, value: impl Fn(Signal) -> T) -> T
    where
        T: Default + Not<Output = T> + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
    {
        match self {
            Self::Constant(false) => T::default(),
            Self::Constant(true) => !T::default(),
            Self::Not(a) => !value(a),
            Self::And(a, b) => value(a) & value(b),
            Self::AndNot(a, b) => value(a) & !value(b),
            Self::Or(a, b) => value(a) | value(b),
            Self::Xor(a, b) => value(a) ^ value(b),
            Self::Choose(when, a, b) => value(when) & value(a) | !value(when) & value(b),
        }
    }
}

/// What a card's instructions can do, and so which of a rule's circuits is the shortest there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateSet {
    /// Any two-input gate, and `a ^ b ^ c`, `a | b | c` and `a & b | c`.
    Plain,
    /// Any gate of three inputs, as on NVIDIA's cards.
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
    /// The inputs for the middle two of four rows.
    pub fn of_pair(self, [above, upper, lower, below]: [[Word; 3]; 4]) -> [[Word; 9]; 2] {
        // Sums commute, so both rows give the pair first, and share the gates that take only it.
        let for_upper = match self {
            Self::Sums => [upper, [lower[0], upper[1], lower[2]], above],
            Self::Cells => [above, upper, lower],
        };
        [for_upper, [upper, lower, below]].map(|rows| std::array::from_fn(|input| rows[input / 3][input % 3]))
    }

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

/// Collects gates, and never adds one whose function is there already.
#[derive(Clone)]
struct Builder {
    gates: Vec<Gate>,
    truths: Vec<Truth>,
    known: FxHashMap<Truth, Signal>,
}

impl Builder {
    fn new(inputs: Inputs) -> Self {
        let truths = inputs.truths();
        Self { gates: Vec::new(), known: truths.iter().copied().zip(0..).collect(), truths }
    }

    fn add(&mut self, gate: Gate) -> Signal {
        let truth = Truth::of_gate(gate, &self.truths);
        *self.known.entry(truth).or_insert_with(|| {
            self.gates.push(gate);
            self.truths.push(truth);
            self.truths.len() - 1
        })
    }

    /// The low and the high bit of a + b + c. The two gates of a and b alone can serve two rows.
    fn full_adder(&mut self, a: Signal, b: Signal, c: Signal) -> [Signal; 2] {
        let differ = self.add(Gate::Xor(a, b));
        let (both, carried) = (self.add(Gate::And(a, b)), self.add(Gate::And(differ, c)));
        [self.add(Gate::Xor(differ, c)), self.add(Gate::Or(carried, both))]
    }
}

/// How kernels step a 3 × 3 rule of more than two states.
#[derive(Clone)]
pub enum Method {
    Gates(Network),
    Lookup(Lookup),
}

impl Method {
    /// It takes some milliseconds to find.
    pub fn of(rule: &Rule, gates: GateSet) -> Self {
        match rule.family() {
            Family::TwoStates(base) => Self::Gates(families::generations(base, 2, gates)),
            Family::Generations(base, states) => Self::Gates(families::generations(base, *states, gates)),
            Family::History(base) => Self::Gates(families::history(base, gates)),
            Family::Super(base) => Self::Gates(families::labelled(base, gates)),
            Family::Range(_) => unreachable!("a range rule is stepped by its stencil"),
            Family::Table(tree) => {
                table::network(tree, gates).map_or_else(|| Self::Lookup(Lookup { tree: tree.clone() }), Self::Gates)
            }
        }
    }
}

/// A network of gates that computes a two-state rule.
#[derive(Clone, Debug)]
pub struct Circuit {
    pub inputs: Inputs,
    gates: Vec<Gate>,
    output: Signal,
}

impl Circuit {
    /// The circuit for `rule`. It takes some milliseconds to find.
    pub fn new(rule: &TwoStateRule, set: GateSet) -> Self {
        let (gates, output) = match (known::gates(rule, set), rule.as_totalistic()) {
            (Some(gates), _) => (gates.to_vec(), 8 + gates.len()),
            (None, Some((birth, survival))) => formula::build(birth, survival),
            (None, None) => {
                let circuit = Self::on_cells(rule, Effort::GREAT);
                // A compiler makes about four ternary gates of every five of these, and one of each node.
                let is_shorter = |(nodes, _): &(Builder, Signal)| 5 * nodes.gates.len() < 4 * circuit.gates.len();
                return match (set == GateSet::Ternary).then(|| diagram::build(rule)).filter(is_shorter) {
                    Some((nodes, output)) => Self { inputs: Inputs::Cells, gates: nodes.gates, output }.proved(rule),
                    None => circuit,
                };
            }
        };
        Self { inputs: Inputs::Sums, gates, output }.proved(rule)
    }

    /// A circuit for `rule` that reads [`Inputs::Cells`]. Its gates have two inputs, but for a NOT at the end.
    pub fn on_cells(rule: &TwoStateRule, effort: Effort) -> Self {
        let (gates, output) = rewire::build(rule, effort);
        Self { inputs: Inputs::Cells, gates, output }.proved(rule)
    }

    /// What the circuit makes of these `inputs`, where `add` makes a gate of earlier signals.
    pub fn apply(&self, inputs: [Signal; 9], mut add: impl FnMut(Gate) -> Signal) -> Signal {
        let mut signals = inputs.to_vec();
        for gate in &self.gates {
            signals.push(add(gate.with(|signal| signals[signal])));
        }
        signals[self.output]
    }

    fn proved(self, rule: &TwoStateRule) -> Self {
        let mut inputs = self.inputs.truths();
        assert!(self.rule(inputs.clone()) == *rule, "the circuit differs from its table: {rule:?}");
        if self.inputs == Inputs::Sums {
            inputs.swap(0, 3);
            inputs.swap(2, 5);
            assert!(self.rule(inputs) == *rule, "the circuit minds the order of its rows: {rule:?}");
        }
        self
    }

    /// The rule that the gates compute from the `truths` of their inputs, found on all 512 neighbourhoods.
    fn rule(&self, mut truths: Vec<Truth>) -> TwoStateRule {
        self.gates.iter().for_each(|&gate| truths.push(Truth::of_gate(gate, &truths)));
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
            assert!(circuit.gates.len() <= most, "{} gates for {rule:?}", circuit.gates.len());
            assert!(ternary.gates.len() <= 140, "{} for {rule:?}", ternary.gates.len());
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
            assert!(circuit.gates.len() <= 6 + (1 << heeded.count_ones()), "{heeded:o}");
        }
    }
}
