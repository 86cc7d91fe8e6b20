//! The one container of gates. Circuits, networks, shader code and the JIT's listings are all netlists.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::{Gate, Signal};

/// What makes a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NetlistNode {
    /// A value from outside, by a number whose meaning is up to the netlist's owner: a cell, or a bit of a state.
    Input(usize),
    /// A gate of earlier signals.
    Gate(Gate),
    /// A signal as it is in the cell to the west (−1) or east (1).
    Across(i8, Signal),
    /// A signal as it is in the cell to the north (−1) or south (1).
    Down(i8, Signal),
}

impl NetlistNode {
    /// The signals that it reads.
    pub fn operands(self) -> Vec<Signal> {
        match self {
            Self::Input(_) => vec![],
            Self::Across(_, signal) | Self::Down(_, signal) => vec![signal],
            Self::Gate(gate) => gate.operands(),
        }
    }
}

/// A list of nodes. A signal is the index of its node, and comes after all that it is made of.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    nodes: Vec<NetlistNode>,
    /// The nodes that came from [`Netlist::add`], so that none is added twice (structural hashing).
    known: FxHashMap<NetlistNode, Signal>,
}

impl Netlist {
    /// A netlist whose first `count` signals are the inputs of those numbers.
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

    /// The gate that makes `signal`, if a gate does.
    #[inline]
    pub fn gate(&self, signal: Signal) -> Option<Gate> {
        if let NetlistNode::Gate(gate) = self.nodes[signal] { Some(gate) } else { None }
    }

    /// All the gates, in order.
    pub(crate) fn gates(&self) -> impl Iterator<Item = Gate> {
        (0..self.signals()).filter_map(|signal| self.gate(signal))
    }

    /// The signal of `node`, which is added unless it has been already.
    pub fn add(&mut self, node: NetlistNode) -> Signal {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Adds `node` even if it is there, for an owner that has its own way to avoid repeats.
    #[inline]
    pub(crate) fn push(&mut self, node: NetlistNode) -> Signal {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Overwrites a gate that was pushed. The new gate may read later signals, and the caller must then restore the
    /// order.
    pub(crate) fn replace(&mut self, signal: Signal, gate: Gate) {
        self.nodes[signal] = NetlistNode::Gate(gate);
    }

    /// Removes the pushed signals from number `signals` on.
    pub(crate) fn truncate(&mut self, signals: usize) {
        self.nodes.truncate(signals);
    }

    /// How often each signal is read on the way to the `outputs`. An output counts as read once.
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
