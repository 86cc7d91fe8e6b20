//! A rule of many states as gates on bit planes, in which a neighbour is a signal moved by one cell.
//!
//! What is the same for all neighbours, such as "is live", is found once for each cell and then moved. No path moves
//! a signal twice along one axis, so a generation reads only the 3 × 3 neighbourhood.

use glidefield_model::TwoStateRule;
use rustc_hash::FxHashMap;

use super::adder::{Carry, full_adder};
use super::{Circuit, Gate, GateSet, Inputs, Netlist, NetlistNode, Signal, formula};

/// The gates of a rule with many states.
#[derive(Clone)]
pub struct Network {
    /// Input n is bit n of the cell's state.
    pub netlist: Netlist,
    /// Each bit of the next state.
    pub outputs: Vec<Signal>,
    states: usize,
    gates: GateSet,
}

/// The constant signal that is clear in every cell.
pub(super) const NEVER: Signal = 0;
/// The constant signal that is set in every cell.
pub(super) const ALWAYS: Signal = 1;

impl Network {
    pub(super) fn new(states: usize, gates: GateSet) -> Self {
        let mut netlist = Netlist::default();
        let constants = [false, true].map(|value| netlist.add(NetlistNode::Gate(Gate::Constant(value))));
        assert_eq!(constants, [NEVER, ALWAYS]);
        Self { netlist, outputs: Vec::new(), states, gates }
    }

    /// The number of gates that the outputs need.
    pub(super) fn size(&self) -> usize {
        let uses = self.netlist.uses(&self.outputs);
        (0..uses.len()).filter(|&signal| uses[signal] > 0 && self.netlist.gate(signal).is_some()).count()
    }

    /// The signal of `gate`, which is added unless something simpler gives the same.
    pub(super) fn gate(&mut self, gate: Gate) -> Signal {
        use Gate::{And, AndNot, Choose, Not, Or, Xor};
        let opposite =
            |signal: Signal| if let NetlistNode::Gate(Not(other)) = self.netlist[signal] { Some(other) } else { None };
        let simpler = match gate {
            And(a, b) | Or(a, b) | Xor(a, b) if a > b => gate.with(|signal| a + b - signal),
            Not(ALWAYS) | And(NEVER, _) | AndNot(NEVER, _) | AndNot(_, ALWAYS) => return NEVER,
            Not(NEVER) | Or(ALWAYS, _) => return ALWAYS,
            And(ALWAYS, a)
            | Or(NEVER, a)
            | Xor(NEVER, a)
            | AndNot(a, NEVER)
            | Choose(ALWAYS, a, _)
            | Choose(NEVER, _, a) => return a,
            And(a, b) | Or(a, b) | Choose(_, a, b) if a == b => return a,
            Xor(a, b) | AndNot(a, b) if a == b => return NEVER,
            Not(a) if let Some(other) = opposite(a) => return other,
            Xor(ALWAYS, a) | AndNot(ALWAYS, a) => Not(a),
            And(a, b) if let Some(other) = opposite(b) => AndNot(a, other),
            And(a, b) if let Some(other) = opposite(a) => AndNot(b, other),
            Choose(when, a, NEVER) => And(when, a),
            Choose(when, NEVER, b) => AndNot(b, when),
            Choose(when, ALWAYS, b) => Or(when, b),
            Choose(when, a, b) if opposite(a) == Some(b) || opposite(b) == Some(a) => Xor(when, b),
            _ => return self.netlist.add(NetlistNode::Gate(gate)),
        };
        self.gate(simpler)
    }

    pub(super) fn any_of(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        signals.into_iter().fold(NEVER, |any, signal| self.gate(Gate::Or(any, signal)))
    }

    /// `signal` as it is in one of the nine cells, which count in reading order.
    pub(super) fn at(&mut self, cell: usize, signal: Signal) -> Signal {
        let across = cell as i8 % 3 - 1;
        let down = cell as i8 / 3 - 1;
        let beside = if across == 0 || signal <= ALWAYS {
            signal
        } else {
            self.netlist.add(NetlistNode::Across(across, signal))
        };
        if down == 0 || signal <= ALWAYS { beside } else { self.netlist.add(NetlistNode::Down(down, beside)) }
    }

    /// Whether `signal` is set in the cell itself, or in a neighbour whose weight is in `neighbours`.
    pub(super) fn near(&mut self, signal: Signal, neighbours: usize) -> Signal {
        let rows = [0, 1, 2].map(|row| {
            let columns = [1, 0, 2]
                .into_iter()
                .filter(|column| (neighbours | TwoStateRule::CENTRE) & 256 >> (3 * row + column) != 0);
            let cells: Vec<Signal> = columns.map(|column| self.at(3 + column, signal)).collect();
            let any = self.any_of(cells);
            self.at(3 * row + 1, any)
        });
        self.any_of(rows)
    }

    /// What the two-state `rule` makes of the cells in which `live` is set.
    pub(super) fn apply(&mut self, rule: &TwoStateRule, live: Signal) -> Signal {
        let circuit = Circuit::new(rule, self.gates);
        let west = self.at(3, live);
        let east = self.at(5, live);
        let inputs: Vec<Signal> = match circuit.inputs {
            Inputs::Cells => (0..9).map(|cell| self.at(cell, live)).collect(),
            Inputs::Sums => {
                let [low, high] = full_adder([west, east, live], Carry::Chosen, |gate| self.gate(gate));
                // The circuit reads no middle cell but its own.
                [1, 4, 7].map(|cell| [self.at(cell, low), live, self.at(cell, high)]).concat()
            }
        };
        circuit.apply(std::array::from_fn(|input| inputs[input]), |gate| self.gate(gate))
    }

    /// Whether the cell's state is one that `holds` for.
    pub(super) fn is(&mut self, holds: impl Fn(usize) -> bool) -> Signal {
        self.function(&[], |state, _| Some(holds(state)))
    }

    /// A function of the cell's state and of some other signals, the `facts`. `value` is given the state, and the facts
    /// as the bits of a number. It returns `None` where the result does not matter (a "don't care").
    pub(super) fn function(&mut self, facts: &[Signal], value: impl Fn(usize, usize) -> Option<bool>) -> Signal {
        let planes = self.states.next_power_of_two().ilog2() as usize;
        let mut inputs: Vec<Signal> = (0..planes).rev().map(|bit| self.netlist.add(NetlistNode::Input(bit))).collect();
        inputs.extend(facts);
        // With the low bit of the state asked for early, counting up takes few gates.
        let state = |index: usize| index.reverse_bits() >> (usize::BITS as usize - planes);
        let value = |index: usize| if state(index) < self.states { value(state(index), index >> planes) } else { None };
        let values: Vec<Option<bool>> = (0..1 << inputs.len()).map(value).collect();
        self.tabulated(&inputs, &values, &mut FxHashMap::default())
    }

    /// The signal whose truth table is `values`, indexed by a bit for each of `inputs`. The table is halved on its top
    /// input (Shannon expansion) until it is small enough for the formula search. `known` holds the tables done so far.
    fn tabulated(
        &mut self,
        inputs: &[Signal],
        values: &[Option<bool>],
        known: &mut FxHashMap<Vec<Option<bool>>, Signal>,
    ) -> Signal {
        let is_ever_set = values.contains(&Some(true));
        let is_mixed = is_ever_set && values.contains(&Some(false));
        let Some((&top, rest)) = inputs.split_last().filter(|_| is_mixed) else {
            return if is_ever_set { ALWAYS } else { NEVER };
        };
        let (clear, set) = values.split_at(values.len() / 2);
        if clear.iter().zip(set).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b)) {
            let merged: Vec<_> = clear.iter().zip(set).map(|(a, b)| a.or(*b)).collect();
            return self.tabulated(rest, &merged, known);
        }
        let signal = match known.get(values) {
            Some(&signal) => signal,
            None if inputs.len() <= formula::VARIABLES => {
                formula::shortest(values, inputs, &mut |gate| self.gate(gate))
            }
            None => {
                let clear = self.tabulated(rest, clear, known);
                let set = self.tabulated(rest, set, known);
                self.gate(Gate::Choose(top, set, clear))
            }
        };
        *known.entry(values.to_vec()).or_insert(signal)
    }
}
