//! The one container of gates. Circuits, networks, shader code and the JIT's listings are all netlists.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::{Gate, Signal};

/// One of the three facts of a cell's [`glidefield_model::Parity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParityBit {
    /// Whether the cell's column is odd.
    Column,
    /// Whether the cell's row is odd.
    Row,
    /// Whether the generation is odd.
    Generation,
}

/// What makes a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NetlistNode {
    /// A value from outside, by a number whose meaning is up to the netlist's owner: a cell, or a bit of a state.
    Input(usize),
    /// A signal that is set where the cell's column, its row or the generation is odd.
    Parity(ParityBit),
    /// A gate of earlier signals.
    Gate(Gate),
    /// A signal as it is in the cell to the west (−1) or east (1).
    Across(i8, Signal),
    /// A signal as it is in the cell to the north (−1) or south (1).
    Down(i8, Signal),
}

impl NetlistNode {
    /// The signals that this node reads.
    pub fn operands(self) -> Vec<Signal> {
        match self {
            Self::Input(_) | Self::Parity(_) => vec![],
            Self::Across(_, signal) | Self::Down(_, signal) => vec![signal],
            Self::Gate(gate) => gate.operands(),
        }
    }
}

/// A circuit, as a list of inputs and gates (nodes). A signal is the index of the node that computes it, and every node
/// comes after its operands.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    nodes: Vec<NetlistNode>,
    /// The nodes that came from [`Netlist::add`], so that none is added twice (structural hashing).
    known: FxHashMap<NetlistNode, Signal>,
}

impl Netlist {
    /// A netlist with no gates yet, whose signals 0 to `count` − 1 are inputs 0 to `count` − 1.
    pub fn with_inputs(count: usize) -> Self {
        Self { nodes: (0..count).map(NetlistNode::Input).collect(), known: FxHashMap::default() }
    }

    /// Every node, indexed by its signal.
    pub fn nodes(&self) -> &[NetlistNode] {
        &self.nodes
    }

    /// The number of signals, inputs included.
    pub fn signals(&self) -> usize {
        self.nodes.len()
    }

    /// The gate that computes `signal`. `None` if the signal is an input, or a value taken from a neighbouring cell.
    #[inline]
    pub fn gate(&self, signal: Signal) -> Option<Gate> {
        if let NetlistNode::Gate(gate) = self.nodes[signal] { Some(gate) } else { None }
    }

    /// All the gates, in order.
    pub(crate) fn gates(&self) -> impl Iterator<Item = Gate> {
        (0..self.signals()).filter_map(|signal| self.gate(signal))
    }

    /// Returns the signal of `node`. The node is appended, unless an earlier call has added an equal node.
    pub fn add(&mut self, node: NetlistNode) -> Signal {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Appends `node` without looking for a duplicate, and returns its signal. For callers that avoid duplicates in
    /// their own way.
    #[inline]
    pub(crate) fn push(&mut self, node: NetlistNode) -> Signal {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Overwrites the gate of `signal`, which must have come from `push`, not `add`. The new gate may read later
    /// signals, and the caller must then sort the nodes so that operands come first again.
    pub(crate) fn replace(&mut self, signal: Signal, gate: Gate) {
        self.nodes[signal] = NetlistNode::Gate(gate);
    }

    /// Keeps only the first `signals` signals. The removed ones must have come from `push`, not `add`.
    pub(crate) fn truncate(&mut self, signals: usize) {
        self.nodes.truncate(signals);
    }

    /// For each signal, how many times it is read by the nodes that `outputs` depend on. Being an output counts as one
    /// read, so 0 means that the signal is not needed.
    pub fn uses(&self, outputs: &[Signal]) -> Vec<usize> {
        let mut uses = vec![0; self.signals()];
        for &output in outputs {
            uses[output] += 1;
        }
        for (signal, node) in self.nodes.iter().enumerate().rev() {
            if uses[signal] > 0 {
                for operand in node.operands() {
                    uses[operand] += 1;
                }
            }
        }
        uses
    }
}

impl Index<Signal> for Netlist {
    type Output = NetlistNode;

    fn index(&self, signal: Signal) -> &NetlistNode {
        &self.nodes[signal]
    }
}
