//! A circuit, applied to some consecutive rows, as a list of operations of one instruction each.

use glidefield_circuit::{Circuit, Gate, LoweringTarget, Netlist, NetlistNode, Operation, Signal};

use super::ROWS;
use crate::gates::{A, B, C};

/// The number of input cells. Signals (wires of the circuit) below this number are those cells: west, middle and east
/// for each row, starting with the row above the first that is stepped.
pub(crate) const CELLS: Signal = 3 * (ROWS + 2);

/// The operations, of one machine instruction each, that compute the next state of `ROWS` consecutive rows.
pub(crate) struct OperationList {
    /// The gates for all the rows. None is a NOT, which AVX2 lacks: XOR with all ones takes its place.
    pub(crate) netlist: Netlist,
    pub(crate) operations: Vec<Operation>,
    /// For each row, the signal (wire of the circuit) that carries its next state.
    pub(crate) outputs: [Signal; ROWS],
}

impl OperationList {
    /// Applies the rule's `circuit` to each of `ROWS` consecutive rows, and groups the gates into operations that one
    /// instruction of `target` can do.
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

    /// The eight-bit truth table of the circuit's wire `signal`, as a function of three `operands` in this order.
    /// `None` is an unused operand. It evaluates the gates between the operands and `signal` recursively.
    pub(super) fn table(&self, signal: Signal, operands: [Option<Signal>; 3]) -> u8 {
        match operands.iter().position(|&operand| operand == Some(signal)) {
            Some(at) => [A, B, C][at] as u8,
            None => self.gate(signal).on(|below| self.table(below, operands)),
        }
    }
}
