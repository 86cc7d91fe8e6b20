//! A circuit, applied to some consecutive rows, as a list of operations of one instruction each.

use glidefield_circuit::{Circuit, Gate, LoweringTarget, Netlist, NetlistNode, Operation, Signal};

use super::ROWS;
use crate::gates::{A, B, C};

/// The signals below this are cells: three for each row, from the one above the first.
pub(crate) const CELLS: Signal = 3 * (ROWS + 2);

pub(crate) struct OperationList {
    /// No gate is a NOT, which AVX2 lacks.
    pub(crate) netlist: Netlist,
    pub(crate) operations: Vec<Operation>,
    /// The next state of each row.
    pub(crate) outputs: [Signal; ROWS],
}

impl OperationList {
    pub(super) fn new(circuit: &Circuit, target: LoweringTarget) -> Self {
        let mut netlist = Netlist::with_inputs(CELLS);
        let mut add = |gate: Gate| netlist.add(NetlistNode::Gate(gate));
        let outputs = std::array::from_fn(|row| {
            circuit.apply(std::array::from_fn(|cell| 3 * row + cell), |gate| match gate {
                Gate::Not(signal) => {
                    let ones = add(Gate::Constant(true));
                    add(Gate::Xor(signal, ones))
                }
                _ => add(gate),
            })
        });
        Self { operations: netlist.lower(&outputs, target), netlist, outputs }
    }

    pub(super) fn gate(&self, signal: Signal) -> Gate {
        self.netlist.gate(signal).expect("between an operation and its operands there are only gates")
    }

    /// The truth table of `signal` in terms of an operation's `operands`, in this order.
    pub(super) fn table(&self, signal: Signal, operands: [Option<Signal>; 3]) -> u8 {
        match operands.iter().position(|&operand| operand == Some(signal)) {
            Some(at) => [A, B, C][at] as u8,
            None => self.gate(signal).on(|below| self.table(below, operands)),
        }
    }
}
