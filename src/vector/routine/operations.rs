//! A circuit, applied to some consecutive rows, as a list of operations of one instruction each.

use glidefield_circuit::{Circuit, Gate, Signal};
use rustc_hash::FxHashMap;

use super::ROWS;
use crate::gates::{A, B, C};

/// The signals below this are cells: three for each row, from the one above the first.
pub(crate) const CELLS: Signal = 3 * (ROWS + 2);

/// A gate, with those under it that lie between it and its `operands`.
pub(crate) struct Operation {
    pub signal: Signal,
    pub operands: Vec<Signal>,
}

pub(crate) struct Listing {
    /// Gate n gives signal [`CELLS`] + n. None is a NOT, which AVX2 lacks.
    gates: Vec<Gate>,
    pub(crate) operations: Vec<Operation>,
    /// The next state of each row.
    pub outputs: [Signal; ROWS],
}

impl Listing {
    /// If `ternary`, an operation is any function of up to three signals. If not, it is one gate.
    pub(super) fn new(circuit: &Circuit, ternary: bool) -> Self {
        let (mut gates, mut known) = (Vec::new(), FxHashMap::default());
        let mut add = |gate: Gate| {
            *known.entry(gate).or_insert_with(|| {
                gates.push(gate);
                CELLS + gates.len() - 1
            })
        };
        let outputs = std::array::from_fn(|row| {
            circuit.apply(std::array::from_fn(|cell| 3 * row + cell), |gate| match gate {
                Gate::Not(signal) => {
                    let ones = add(Gate::Constant(true));
                    add(Gate::Xor(signal, ones))
                }
                _ => add(gate),
            })
        });
        let mut listing = Self { gates, operations: Vec::new(), outputs };
        let mut operands = match ternary {
            true => listing.cuts(),
            false => listing.gates.iter().map(|gate| gate.operands()).collect(),
        };
        let mut needed = vec![false; listing.signals()];
        outputs.iter().for_each(|&output| needed[output] = true);
        for signal in (CELLS..listing.signals()).rev() {
            if let Some(operands) = operands.pop().filter(|_| needed[signal]) {
                operands.iter().for_each(|&operand| needed[operand] = true);
                listing.operations.push(Operation { signal, operands });
            }
        }
        listing.operations.reverse();
        listing
    }

    pub(super) fn signals(&self) -> usize {
        CELLS + self.gates.len()
    }

    pub(super) fn gate(&self, signal: Signal) -> Gate {
        self.gates[signal - CELLS]
    }

    /// The truth table of `signal` in terms of an operation's `operands`, in this order.
    pub(super) fn table(&self, signal: Signal, operands: [Option<Signal>; 3]) -> u8 {
        match operands.iter().position(|&operand| operand == Some(signal)) {
            Some(at) => [A, B, C][at] as u8,
            None => self.gate(signal).on(|below| self.table(below, operands)),
        }
    }

    /// For each gate, the three signals or fewer from which it costs least. The cost of a signal is shared out among
    /// the gates that read it.
    fn cuts(&self) -> Vec<Vec<Signal>> {
        let mut readers = vec![0.0f32; self.signals()];
        self.gates.iter().flat_map(|gate| gate.operands()).for_each(|operand| readers[operand] += 1.0);
        let mut all: Vec<Vec<Vec<Signal>>> = (0..CELLS).map(|cell| vec![vec![cell]]).collect();
        let (mut shares, mut chosen) = (vec![0.0; CELLS], Vec::new());
        for (signal, gate) in (CELLS..).zip(&self.gates) {
            let mut cuts = vec![Vec::new()];
            for operand in gate.operands() {
                let pairs = cuts.iter().flat_map(|cut| all[operand].iter().map(move |more| (cut, more)));
                cuts = pairs.filter_map(|(cut, more)| union(cut, more)).collect();
            }
            let cost = |cut: &Vec<Signal>| 1.0 + cut.iter().map(|&operand| shares[operand]).sum::<f32>();
            cuts.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
            cuts.truncate(6);
            let share = cost(&cuts[0]) / readers[signal].max(1.0);
            shares.push(share);
            chosen.push(cuts[0].clone());
            cuts.insert(0, vec![signal]);
            all.push(cuts);
        }
        chosen
    }
}

/// The signals of both, if they are at most three.
fn union(first: &[Signal], second: &[Signal]) -> Option<Vec<Signal>> {
    let more = second.iter().filter(|signal| !first.contains(signal));
    (first.len() + more.clone().count() <= 3).then(|| first.iter().chain(more).copied().collect())
}
