//! A circuit on the nine cells that is still being worked on, and the search for a signal among those that it has.
//!
//! Each signal carries its value on all 512 neighbourhoods. A signal need only be right where someone cares, and the
//! fewer such neighbourhoods, the likelier that one gate of two existing signals will do.

use fastrand::Rng;

use super::Gate::{self, And, AndNot, Or, Xor};
use super::truth::Truth;
use super::{Inputs, Netlist, NetlistNode, Signal};

/// Gates on one row: its west, middle and east cell are signals 0 to 2. Three rows of cells share each.
const ROW: [Gate; 7] = [Xor(0, 2), And(0, 2), Or(0, 2), Xor(3, 1), And(3, 1), Or(7, 4), And(5, 1)];

/// The signal of [`ROW`] that is set where the west and the east cell differ.
pub(crate) const DIFFER: Signal = 3;
/// The signal of [`ROW`] that is set where the west and the east cell are both live.
pub(crate) const BOTH: Signal = 4;
/// The low bit of a row's sum.
pub(crate) const LOW: Signal = 6;
/// The high bit of a row's sum.
pub(crate) const HIGH: Signal = 8;

/// The signals that every candidate circuit starts with: the cells, and each row's gates.
pub(crate) const FIXED: Signal = 9 + 3 * ROW.len();

/// A signal of [`ROW`], for the row above (0), of (1) or below (2) the cell.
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
    pub(crate) fn new(function: Truth, care: Truth) -> Self {
        Self { live: function & care, dead: !function & care }
    }

    /// The care set: the neighbourhoods on which the value matters.
    pub(crate) fn care(&self) -> Truth {
        self.live | self.dead
    }

    /// This goal, restricted to the neighbourhoods in `part`.
    pub(crate) fn within(&self, part: Truth) -> Self {
        Self { live: self.live & part, dead: self.dead & part }
    }

    /// What must be XORed with `other` to meet this goal.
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
    /// See [`CandidateCircuit::bar`].
    pub(crate) barred: Vec<bool>,
}

impl CandidateCircuit {
    pub(crate) fn new() -> Self {
        let mut candidate =
            Self { netlist: Netlist::with_inputs(9), truths: Inputs::Cells.truths(), barred: Vec::new() };
        for (gate, row) in ROW.into_iter().flat_map(|gate| [0, 1, 2].map(|row| (gate, row))) {
            candidate.add(gate.with(|signal| of_row(row, signal)));
        }
        candidate
    }

    /// The signal of `gate`. An AND of a signal with itself is that signal.
    pub(crate) fn add(&mut self, gate: Gate) -> Signal {
        if let And(a, b) = gate
            && a == b
        {
            return a;
        }
        self.truths.push(Truth::of_gate(gate, &self.truths));
        self.netlist.push(NetlistNode::Gate(gate))
    }

    /// The gate of `signal`. That of a cell is the AND of it with itself.
    pub(crate) fn gate(&self, signal: Signal) -> Gate {
        self.netlist.gate(signal).unwrap_or(And(signal, signal))
    }

    /// Removes the signals from number `signals` on.
    pub(crate) fn truncate(&mut self, signals: usize) {
        self.netlist.truncate(signals);
        self.truths.truncate(signals);
    }

    /// Calls `found` with each gate on two of `signals` that meets `goal`. If one signal meets the goal alone, `found`
    /// is called only once, with the AND of that signal with itself.
    pub(crate) fn gates_for(&self, goal: &Goal, signals: &[Signal], mut found: impl FnMut(Gate)) {
        // Signals that are set wherever the goal is live: operands for an AND.
        let mut over = Vec::new();
        // Signals that are clear wherever the goal is dead: operands for an OR.
        let mut under = Vec::new();
        // Signals that are clear wherever the goal is live: second operands for an AND-NOT.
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

    /// Calls `found` with XOR gates on two of `signals` that meet `goal`. A collision in the hash table may hide one.
    ///
    /// The digest of an XOR is the XOR of the digests, so each signal can look up the partner that it needs.
    fn xor_gates_for(&self, goal: &Goal, signals: &[Signal], mut found: impl FnMut(Gate)) {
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
        // Fibonacci hashing: the top 10 bits choose the slot, and the next 16 are the tag.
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

    pub(crate) fn offer(&mut self, rank: u32, item: T, rng: &mut Rng) {
        let rank = rank << 8 | u32::from(rng.u8(..));
        if self.item.is_none() || rank < self.rank {
            self.item = Some(item);
            self.rank = rank;
        }
    }

    pub(crate) fn take(self) -> Option<T> {
        self.item
    }
}
