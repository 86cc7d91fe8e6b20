//! A rule of many states, or one that heeds parity, as gates on bit planes, in which a neighbour is a signal moved by one cell.
//!
//! What is the same for all neighbours, such as "is live", is found once for each cell and then moved. No path moves
//! a signal twice along one axis, so a generation reads only the 3 × 3 neighbourhood.

use glidefield_model::TwoStateRule;
use rustc_hash::FxHashMap;

use super::adder::{Carry, full_adder};
use super::{Circuit, Gate, GateSet, Inputs, Netlist, NetlistNode, ParityBit, Signal, formula};

/// The gates of a rule with many states.
#[derive(Clone)]
pub struct Network {
    /// The gates. Input n of the netlist is bit n of the cell's current state.
    pub netlist: Netlist,
    /// The signal for each bit of the cell's next state, lowest bit first.
    pub outputs: Vec<Signal>,
    /// The number of states that the rule has.
    states: usize,
    /// The hardware's instructions, for which circuits are optimised.
    gates: GateSet,
}

/// The constant signal that is clear in every cell.
pub(super) const NEVER: Signal = 0;
/// The constant signal that is set in every cell.
pub(super) const ALWAYS: Signal = 1;

impl Network {
    /// An empty network for a rule with this many `states`. It holds only the constants false (signal 0) and true
    /// (signal 1), and then the bits of a cell's state.
    pub(super) fn new(states: usize, gates: GateSet) -> Self {
        let mut netlist = Netlist::default();
        let constants = [false, true].map(|value| netlist.add(NetlistNode::Gate(Gate::Constant(value))));
        assert_eq!(constants, [NEVER, ALWAYS]);
        for bit in 0..states.next_power_of_two().ilog2() as usize {
            netlist.add(NetlistNode::Input(bit));
        }
        Self { netlist, outputs: Vec::new(), states, gates }
    }

    /// The signal for bit number `bit` of the cell's current state.
    pub(super) fn state_bit(bit: usize) -> Signal {
        ALWAYS + 1 + bit
    }

    /// The signal that is set where the cell's column, its row or the generation is odd.
    pub(super) fn parity(&mut self, bit: ParityBit) -> Signal {
        self.netlist.add(NetlistNode::Parity(bit))
    }

    /// The number of gates that the outputs need.
    pub(super) fn size(&self) -> usize {
        let uses = self.netlist.uses(&self.outputs);
        (0..uses.len()).filter(|&signal| uses[signal] > 0 && self.netlist.gate(signal).is_some()).count()
    }

    /// Returns a signal that computes `gate`. Constants are folded and Boolean identities applied first, so the result
    /// may be an existing signal or a simpler gate. A signal is the number of a wire in the circuit.
    pub(super) fn gate(&mut self, gate: Gate) -> Signal {
        // `NEVER` and `ALWAYS` are the constant signals 0 and 1.
        use Gate::{And, AndNot, Choose, Not, Or, Xor};
        let opposite =
            |signal: Signal| if let NetlistNode::Gate(Not(other)) = self.netlist[signal] { Some(other) } else { None };
        let simpler = match gate {
            // Swap the operands so that the lower signal comes first. A constant operand is then always the first.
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
            Choose(when, a, b) if let Some(other) = opposite(when) => Choose(other, b, a),
            Choose(when, a, NEVER) => And(when, a),
            Choose(when, NEVER, b) => AndNot(b, when),
            Choose(when, ALWAYS, b) => Or(when, b),
            Choose(when, a, b) if opposite(a) == Some(b) || opposite(b) == Some(a) => Xor(when, b),
            _ => return self.netlist.add(NetlistNode::Gate(gate)),
        };
        self.gate(simpler)
    }

    /// Adds gates for the OR of all `signals`, and returns the result. With no signals, that is constant false.
    pub(super) fn any_of(&mut self, signals: impl IntoIterator<Item = Signal>) -> Signal {
        signals.into_iter().fold(NEVER, |any, signal| self.gate(Gate::Or(any, signal)))
    }

    /// A signal for the value that `signal` has in one cell of the 3 × 3 neighbourhood. `cell` counts in reading order:
    /// 0 is north-west, 4 the cell itself, and 8 south-east. A signal is a wire of the circuit, with one bit for each
    /// cell.
    pub(super) fn at(&mut self, cell: usize, signal: Signal) -> Signal {
        // The signals up to `ALWAYS` are constants, which need no shift to be read from a neighbouring cell.
        let across = cell as i8 % 3 - 1;
        let down = cell as i8 / 3 - 1;
        let beside = if across == 0 || signal <= ALWAYS {
            signal
        } else {
            self.netlist.add(NetlistNode::Across(across, signal))
        };
        if down == 0 || signal <= ALWAYS { beside } else { self.netlist.add(NetlistNode::Down(down, beside)) }
    }

    /// A signal that is set where `signal` is set in the cell itself or in one of its `neighbours`. `neighbours` is a
    /// bit mask of the 3 × 3 cells, from 256 at the north-west to 1 at the south-east.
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

    /// Adds the gates of the two-state `rule`, and returns the signal for "the cell is live in the next generation".
    /// `live` is the signal for "the cell is live now". The rule's circuit reads either the nine cells, or the two bits
    /// of each row's sum of three cells.
    pub(super) fn apply(&mut self, rule: &TwoStateRule, live: Signal) -> Signal {
        let circuit = Circuit::new(rule, self.gates);
        let west = self.at(3, live);
        let east = self.at(5, live);
        let inputs: Vec<Signal> = match circuit.inputs {
            Inputs::Cells => (0..9).map(|cell| self.at(cell, live)).collect(),
            Inputs::Sums => {
                let [low, high] = full_adder([west, east, live], Carry::Chosen, |gate| self.gate(gate));
                // Take the row sums from above (1), here (4) and below (7). The circuit reads the middle cell only of
                // the cell's own row, so `live` can fill that input for all three.
                [1, 4, 7].map(|cell| [self.at(cell, low), live, self.at(cell, high)]).concat()
            }
        };
        circuit.apply(std::array::from_fn(|input| inputs[input]), |gate| self.gate(gate))
    }

    /// Adds gates for a signal that is set in the cells whose state satisfies the predicate `holds`.
    pub(super) fn is(&mut self, holds: impl Fn(usize) -> bool) -> Signal {
        self.function(&[], |state, _| Some(holds(state)))
    }

    /// Adds gates for a Boolean function of the cell's state and of some other signals, the `facts`, and returns the
    /// result. `value` defines the function: it is given a state, and a number whose bit n is the value of `facts[n]`.
    /// It returns `None` where the result does not matter (a "don't care").
    pub(super) fn function(&mut self, facts: &[Signal], value: impl Fn(usize, usize) -> Option<bool>) -> Signal {
        let planes = self.states.next_power_of_two().ilog2() as usize;
        let mut inputs: Vec<Signal> = (0..planes).rev().map(Self::state_bit).collect();
        inputs.extend(facts);
        // The state's bits are reversed in the table index, so that the table is split on the low bit early. Adding 1
        // to the state then takes few gates.
        let state = |index: usize| index.reverse_bits() >> (usize::BITS as usize - planes);
        let states = self.states;
        self.table(&inputs, |index| if state(index) < states { value(state(index), index >> planes) } else { None })
    }

    /// Adds gates for a Boolean function of `inputs`, and returns the result. `value` is given a number whose bit n is
    /// the value of `inputs[n]`, and returns `None` where the result does not matter.
    pub(super) fn table(&mut self, inputs: &[Signal], value: impl Fn(usize) -> Option<bool>) -> Signal {
        let values: Vec<Option<bool>> = (0..1 << inputs.len()).map(value).collect();
        // A search for the shortest formula of five inputs takes about a millisecond, and a large table has thousands
        // of such parts.
        let most_searched = if inputs.len() <= 9 { formula::VARIABLES } else { 3 };
        self.tabulated(inputs, &values, most_searched, &mut FxHashMap::default())
    }

    /// Adds gates for the truth table `values`, and returns the result. Bit n of a table index is `inputs[n]`, and
    /// `None` means "don't care". The table is halved on its top input (Shannon expansion) until it has at most
    /// `most_searched` inputs, for which a formula is searched. `known` memoises the tables done so far.
    fn tabulated(
        &mut self,
        inputs: &[Signal],
        values: &[Option<bool>],
        most_searched: usize,
        known: &mut FxHashMap<Vec<Option<bool>>, Signal>,
    ) -> Signal {
        let is_ever_set = values.contains(&Some(true));
        let is_mixed = is_ever_set && values.contains(&Some(false));
        let Some((&top, rest)) = inputs.split_last().filter(|_| is_mixed) else {
            return if is_ever_set { ALWAYS } else { NEVER };
        };
        let (clear, set) = values.split_at(values.len() / 2);
        // `clear` and `set` are the halves of the truth table for the last input being 0 and 1. If they agree wherever
        // both are specified, the function does not depend on that input, so drop the input.
        if clear.iter().zip(set).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b)) {
            let merged: Vec<_> = clear.iter().zip(set).map(|(a, b)| a.or(*b)).collect();
            return self.tabulated(rest, &merged, most_searched, known);
        }
        let signal = match known.get(values) {
            Some(&signal) => signal,
            None if inputs.len() <= most_searched => formula::shortest(values, inputs, &mut |gate| self.gate(gate)),
            None => {
                let clear = self.tabulated(rest, clear, most_searched, known);
                let set = self.tabulated(rest, set, most_searched, known);
                self.gate(Gate::Choose(top, set, clear))
            }
        };
        *known.entry(values.to_vec()).or_insert(signal)
    }
}
