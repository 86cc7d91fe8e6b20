//! The body of a loop, as loads, stores, and operations of one instruction each.

use glidefield_circuit::{Circuit, Gate, LoweringTarget, Netlist, NetlistNode, Operation, Signal};

use crate::gates::{A, B, C};

/// Where a vector lies: so many bytes from one of the loop's four pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) pointer: usize,
    pub(crate) offset: i32,
}

/// A vector that is read from memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Load {
    pub(crate) address: Address,
    /// The bits by which each of its 32-bit words is then shifted: left if positive, and right if negative.
    pub(crate) shift: i8,
}

/// A signal that is written to memory.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub(crate) signal: Signal,
    pub(crate) address: Address,
}

/// One turn of a loop.
pub(crate) struct OperationList {
    /// The gates. `Input(n)` is `loads[n]`.
    pub(crate) netlist: Netlist,
    pub(crate) loads: Vec<Load>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) stores: Vec<Store>,
    /// The bytes by which every pointer moves on after each turn.
    pub(crate) advance: usize,
}

/// Collects the loads and gates of an [`OperationList`].
pub(super) struct ListBuilder {
    target: LoweringTarget,
    netlist: Netlist,
    loads: Vec<Load>,
}

impl ListBuilder {
    pub(super) fn new(target: LoweringTarget) -> Self {
        Self { target, netlist: Netlist::default(), loads: Vec::new() }
    }

    pub(super) fn load(&mut self, load: Load) -> Signal {
        let number = self.loads.iter().position(|&known| known == load).unwrap_or_else(|| {
            self.loads.push(load);
            self.loads.len() - 1
        });
        self.netlist.add(NetlistNode::Input(number))
    }

    /// Adds `gate`. AVX2 has no NOT and no multiplexer, so those are spelt out.
    pub(super) fn gate(&mut self, gate: Gate) -> Signal {
        match gate {
            Gate::Not(signal) => {
                let ones = self.gate(Gate::Constant(true));
                self.gate(Gate::Xor(signal, ones))
            }
            Gate::Choose(when, a, b) if self.target == LoweringTarget::OneGate => {
                let differing = self.gate(Gate::Xor(a, b));
                let change = self.gate(Gate::And(when, differing));
                self.gate(Gate::Xor(b, change))
            }
            _ => self.netlist.add(NetlistNode::Gate(gate)),
        }
    }

    /// Groups the gates that `stores` need into operations that one instruction can do.
    pub(super) fn finish(self, stores: Vec<Store>, advance: usize) -> OperationList {
        let outputs: Vec<Signal> = stores.iter().map(|store| store.signal).collect();
        let operations = self.netlist.lower(&outputs, self.target);
        OperationList { netlist: self.netlist, loads: self.loads, operations, stores, advance }
    }
}

impl OperationList {
    /// Applies a two-state rule's `circuit` to each of `rows` consecutive vectors of `width` bytes. Pointers 0 to 2 are
    /// the west, middle and east columns, from the row above, and pointer 3 is the column to write.
    pub(super) fn of_circuit(circuit: &Circuit, rows: usize, width: usize, target: LoweringTarget) -> Self {
        let mut list = ListBuilder::new(target);
        let address = |pointer: usize, row: usize| Address { pointer, offset: (row * width) as i32 };
        let cells: Vec<Signal> = (0..3 * (rows + 2))
            .map(|cell| list.load(Load { address: address(cell % 3, cell / 3), shift: 0 }))
            .collect();
        let store = |row: usize| Store {
            signal: circuit.apply(std::array::from_fn(|cell| cells[3 * row + cell]), |gate| list.gate(gate)),
            address: address(3, row),
        };
        let stores = (0..rows).map(store).collect();
        list.finish(stores, rows * width)
    }

    /// The load that `signal` is, if it is one.
    pub(super) fn load(&self, signal: Signal) -> Option<Load> {
        if let NetlistNode::Input(number) = self.netlist[signal] { Some(self.loads[number]) } else { None }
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
