//! A circuit on the nine cells that is still being worked on, and the search for a signal among those that it has.
//!
//! Each signal carries its value on all 512 neighbourhoods. A signal need only be right where someone cares, and the
//! fewer such neighbourhoods, the likelier that one gate of two existing signals will do.

use fastrand::Rng;

use super::Gate::{self, And, AndNot, Or, Xor};
use super::truth::Truth;
use super::{Inputs, Netlist, NetlistNode, Signal};

/// Gates that combine three cells of one row. Signals 0 to 2 are the west, middle and east cell, and these gates are
/// signals 3 to 9. Each result serves three rows of cells: the row itself, and those above and below.
const ROW: [Gate; 7] = [Xor(0, 2), And(0, 2), Or(0, 2), Xor(3, 1), And(3, 1), Or(7, 4), And(5, 1)];

/// The signal of [`ROW`] that is set where the west and the east cell differ.
pub(crate) const DIFFER: Signal = 3;
/// The signal of [`ROW`] that is set where the west and the east cell are both live.
pub(crate) const BOTH: Signal = 4;
/// The signal of [`ROW`] for the low bit of the number of live cells among three in a row.
pub(crate) const LOW: Signal = 6;
/// The signal of [`ROW`] for the high bit of the number of live cells among three in a row.
pub(crate) const HIGH: Signal = 8;

/// The number of signals that every candidate circuit starts with: the nine cells, and the gates of each of three rows.
pub(crate) const FIXED: Signal = 9 + 3 * ROW.len();

/// Converts a signal number within the one-row circuit [`ROW`] to its number in the whole circuit. `row` is 0 for the
/// row above the cell, 1 for the cell's own row, and 2 for the row below.
pub(crate) fn of_row(row: usize, signal: Signal) -> Signal {
    if signal < 3 { 3 * row + signal } else { 3 * signal + row }
}

/// A partly specified function: the neighbourhoods on which it must be `live`, and those on which it must be `dead`. On
/// all others its value does not matter.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub live: Truth,
    pub dead: Truth,
}

impl Goal {
    /// The requirement to equal `function` on the neighbourhoods where `care` is true. Elsewhere any value will do.
    pub(crate) fn new(function: Truth, care: Truth) -> Self {
        Self { live: function & care, dead: !function & care }
    }

    /// The care set: the neighbourhoods on which the value matters.
    pub(crate) fn care(&self) -> Truth {
        self.live | self.dead
    }

    /// The requirement `self`, restricted to the neighbourhoods in `part`.
    pub(crate) fn within(&self, part: Truth) -> Self {
        Self { live: self.live & part, dead: self.dead & part }
    }

    /// The requirement on a signal `x` such that `x ^ other` meets the requirement `self`. If `other` is all ones, that
    /// is `self` inverted.
    pub(crate) fn less(&self, other: Truth) -> Self {
        Self::new(self.live ^ other, self.care())
    }
}

/// A circuit of two-input gates, with the truth table of each signal.
///
/// No gate makes a 1 from zeros, so every signal is 0 on the empty neighbourhood.
#[derive(Clone)]
pub(crate) struct CandidateCircuit {
    pub(crate) netlist: Netlist,
    /// The truth table of each signal.
    pub(crate) truths: Vec<Truth>,
    /// For each signal, whether new gates must avoid it because it depends on a cell that the rule ignores. Signals
    /// past the end of the list are allowed.
    pub(crate) barred: Vec<bool>,
}

impl CandidateCircuit {
    /// The circuit that every search starts from: the nine cells, and the gates that combine the cells of each row.
    pub(crate) fn new() -> Self {
        let mut candidate =
            Self { netlist: Netlist::with_inputs(9), truths: Inputs::Cells.truths(), barred: Vec::new() };
        for (gate, row) in ROW.into_iter().flat_map(|gate| [0, 1, 2].map(|row| (gate, row))) {
            candidate.add(gate.with(|signal| of_row(row, signal)));
        }
        candidate
    }

    /// Appends `gate` with its truth table, and returns its signal. `And(a, a)` stands for plain `a`, and adds nothing.
    pub(crate) fn add(&mut self, gate: Gate) -> Signal {
        if let And(a, b) = gate
            && a == b
        {
            return a;
        }
        self.truths.push(Truth::of_gate(gate, &self.truths));
        self.netlist.push(NetlistNode::Gate(gate))
    }

    /// The gate that computes `signal`. An input cell has no gate, so `And(signal, signal)` stands for it.
    pub(crate) fn gate(&self, signal: Signal) -> Gate {
        self.netlist.gate(signal).unwrap_or(And(signal, signal))
    }

    /// Removes the signals from number `signals` on.
    pub(crate) fn truncate(&mut self, signals: usize) {
        self.netlist.truncate(signals);
        self.truths.truncate(signals);
    }

    /// Calls `found` with each gate on two of `signals` that has the values required by `goal`. If one signal has those
    /// values by itself, `found` is called only once, with the AND of that signal with itself. `goal.live` and
    /// `goal.dead` are the sets of 3 × 3 neighbourhoods on which the gate must be 1 and 0.
    pub(crate) fn gates_for(&self, goal: &Goal, signals: &[Signal], mut found: impl FnMut(Gate)) {
        // A truth table `holds` a set if it is 1 on all of the set, and `avoids` it if it is 0 on all of it.

        // Signals that are 1 wherever the result must be 1: possible operands for an AND.
        let mut over = Vec::new();
        // Signals that are 0 wherever the result must be 0: possible operands for an OR.
        let mut under = Vec::new();
        // Signals that are 0 wherever the result must be 1: possible second operands for an AND-NOT.
        let mut beside = Vec::new();
        for &signal in signals {
            let truth = &self.truths[signal];
            match (truth.holds(&goal.live), truth.avoids(&goal.dead)) {
                (true, true) => return found(And(signal, signal)),
                (true, false) => over.push(signal),
                (false, true) => under.push(signal),
                (false, false) if truth.avoids(&goal.live) => beside.push(signal),
                _ => {}
            }
        }
        for (at, &a) in over.iter().enumerate() {
            let excess = self.truths[a] & goal.dead;
            for &b in &over[..at] {
                if self.truths[b].avoids(&excess) {
                    found(And(a, b));
                }
            }
            for &b in &beside {
                if self.truths[b].holds(&excess) {
                    found(AndNot(a, b));
                }
            }
        }
        for (at, &a) in under.iter().enumerate() {
            let rest = goal.live & !self.truths[a];
            for &b in &under[..at] {
                if self.truths[b].holds(&rest) {
                    found(Or(a, b));
                }
            }
        }
        self.xor_gates_for(goal, signals, found);
    }

    /// Calls `found` with XOR gates on two of `signals` that have the values required by `goal`. A collision in the
    /// hash table may hide such a gate.
    ///
    /// `goal.care()` is the set of neighbourhoods on which the value matters, and `goal.live` those on which it must be
    /// 1.
    fn xor_gates_for(&self, goal: &Goal, signals: &[Signal], mut found: impl FnMut(Gate)) {
        // The digest of an XOR is the XOR of the digests, so each signal can look up the partner that it needs. A
        // digest is a hash of a truth table.

        /// An entry of the hash table: a signal, and 16 more bits of its hash.
        #[derive(Clone, Copy)]
        struct Slot {
            signal: u16,
            tag: u16,
        }
        const SLOTS: usize = 1024;
        let care = goal.care();
        let wanted = goal.live.digest();
        let mut slots = [Slot { signal: 0, tag: 0 }; SLOTS];
        // Maps a truth table's digest to an index in the hash table (the top 10 bits of a Fibonacci hash) and a tag for
        // rejecting mismatches quickly (the next 16 bits).
        let place = |digest: u64| {
            let mixed = digest.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed >> 54) as usize, (mixed >> 38) as u16)
        };
        for &a in signals {
            let digest = (self.truths[a] & care).digest();
            let (at, tag) = place(digest ^ wanted);
            let b = usize::from(slots[at].signal);
            if slots[at].tag == tag && (self.truths[a] ^ self.truths[b]) & care == goal.live {
                found(Xor(a, b));
            }
            let (at, tag) = place(digest);
            slots[at] = Slot { signal: a as u16, tag };
        }
    }
}

/// Keeps the item of least rank among those that it is offered. Ties are broken at random.
pub(crate) struct Best<T> {
    item: Option<T>,
    /// The rank of `item`, above eight random bits that break ties.
    rank: u32,
}

impl<T> Best<T> {
    pub(crate) fn new() -> Self {
        Self { item: None, rank: 0 }
    }

    /// Keeps `item` if its `rank` is the lowest offered so far. Ties are broken at random.
    pub(crate) fn offer(&mut self, rank: u32, item: T, rng: &mut Rng) {
        let rank = rank << 8 | u32::from(rng.u8(..));
        if self.item.is_none() || rank < self.rank {
            self.item = Some(item);
            self.rank = rank;
        }
    }

    /// The item with the lowest rank, or `None` if no item was offered.
    pub(crate) fn take(self) -> Option<T> {
        self.item
    }
}
