//! From gates to the operations of a CPU back end. The literature calls this technology mapping.
//!
//! One operation can often do the work of several gates. The signals at which it starts are a *cut* of the gates under
//! its result. A cut is chosen for every signal, and then only those that the outputs need become operations.

use super::{Gate, Netlist, NetlistNode, Signal};

/// What one operation of a back end can compute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoweringTarget {
    /// One gate, as in AVX2.
    OneGate,
    /// A gate of two inputs, one of which may be another such gate, as in the interpreter of rules with many states.
    TwoGates,
    /// Any function of three signals, as in AVX-512.
    ThreeInputs,
}

/// A signal that is computed, and the signals that it is computed from.
pub struct Operation {
    /// The signal that the operation computes.
    pub signal: Signal,
    /// The signals that the operation reads. For [`LoweringTarget::TwoGates`], the two operands of an inner gate come
    /// first.
    pub operands: Vec<Signal>,
}

impl Netlist {
    /// Groups the gates that `outputs` need into operations of the CPU back end `target`, in an order in which they can
    /// run. One operation may cover several gates. The netlist's inputs get no operation.
    pub fn lower(&self, outputs: &[Signal], target: LoweringTarget) -> Vec<Operation> {
        let cuts = match target {
            LoweringTarget::OneGate => self.nodes().iter().map(|node| node.operands()).collect(),
            LoweringTarget::TwoGates => self.cuts_of_two_gates(outputs),
            LoweringTarget::ThreeInputs => self.cuts_of_three_inputs(),
        };
        let mut is_needed = vec![false; self.signals()];
        for &output in outputs {
            is_needed[output] = true;
        }
        let mut operations = Vec::new();
        for (signal, operands) in cuts.into_iter().enumerate().rev() {
            if is_needed[signal] && !matches!(self[signal], NetlistNode::Input(_) | NetlistNode::Parity(_)) {
                for &operand in &operands {
                    is_needed[operand] = true;
                }
                operations.push(Operation { signal, operands });
            }
        }
        operations.reverse();
        operations
    }

    /// For each signal, the operands of the operation that computes it (its cut), when a two-input gate with a single
    /// reader may be merged into that reader. A merged gate's two operands come first.
    fn cuts_of_two_gates(&self, outputs: &[Signal]) -> Vec<Vec<Signal>> {
        let uses = self.uses(outputs);
        let pair = |signal: Signal| self.gate(signal).and_then(Gate::two_operands);
        let inner = |signal: Signal| pair(signal).filter(|_| uses[signal] == 1);
        let cut = |signal: Signal| {
            let Some([a, b]) = pair(signal) else { return self[signal].operands() };
            match (inner(a), inner(b)) {
                (Some([x, y]), _) => vec![x, y, b],
                (None, Some([x, y])) => vec![x, y, a],
                (None, None) => vec![a, b],
            }
        };
        (0..self.signals()).map(cut).collect()
    }

    /// For each gate, chooses at most three earlier signals (a cut) from which one operation can compute the gate most
    /// cheaply. The cost of a signal is shared out among the gates that read it, which is known as area flow.
    fn cuts_of_three_inputs(&self) -> Vec<Vec<Signal>> {
        /// How many of a signal's cheapest cuts (sets of operands that it can be computed from) are kept, for the gates
        /// that read the signal to build their own cuts from.
        const CUTS_KEPT: usize = 6;
        let mut readers = vec![0.0f32; self.signals()];
        for operand in self.gates().flat_map(Gate::operands) {
            readers[operand] += 1.0;
        }
        let mut candidates: Vec<Vec<Vec<Signal>>> = Vec::new();
        let mut shares: Vec<f32> = Vec::new();
        let mut chosen = Vec::new();
        for (signal, &readers) in readers.iter().enumerate() {
            let Some(gate) = self.gate(signal) else {
                candidates.push(vec![vec![signal]]);
                shares.push(0.0);
                chosen.push(self[signal].operands());
                continue;
            };
            let mut cuts = vec![Vec::new()];
            for operand in gate.operands() {
                let pairs = cuts.iter().flat_map(|cut| candidates[operand].iter().map(move |more| (cut, more)));
                cuts = pairs.filter_map(|(cut, more)| union(cut, more)).collect();
            }
            let cost = |cut: &Vec<Signal>| 1.0 + cut.iter().map(|&operand| shares[operand]).sum::<f32>();
            cuts.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
            cuts.truncate(CUTS_KEPT);
            let share = cost(&cuts[0]) / readers.max(1.0);
            shares.push(share);
            chosen.push(cuts[0].clone());
            // Add the trivial cut (set of operands) of this signal alone, so that a later gate can read the signal
            // directly.
            cuts.insert(0, vec![signal]);
            candidates.push(cuts);
        }
        chosen
    }
}

/// The union of two sets of signals, or `None` if it has more than the three that one operation can read.
fn union(first: &[Signal], second: &[Signal]) -> Option<Vec<Signal>> {
    let more = second.iter().filter(|signal| !first.contains(signal));
    if first.len() + more.clone().count() > 3 {
        return None;
    }
    Some(first.iter().chain(more).copied().collect())
}
