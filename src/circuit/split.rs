//! A first circuit for any rule, made as a decision tree is learnt: by greatest information gain.
//!
//! The neighbourhoods are split in two by whichever signal tells most about the rule, and each part is split again
//! until one gate serves it. A few gates then join the parts. The result is right but long, and
//! [`rewire`](super::rewire) shortens it.
//!
//! Sums of the neighbours are among the signals to split by, so a Hensel rule comes out as a totalistic one with
//! exceptions.

use std::sync::LazyLock;

use fastrand::Rng;

use super::Gate::{And, AndNot, Or, Xor};
use super::Signal;
use super::adder::{Carry, full_adder};
use super::candidate::{BOTH, Best, CandidateCircuit, DIFFER, Goal, HIGH, LOW, of_row};
use super::truth::Truth;

/// The value, in bits of entropy, of the one gate that is saved by correcting an existing signal with an XOR instead of
/// building a new signal.
const CORRECTION_BONUS: f32 = 3.0;
/// The penalty, in bits of entropy, for each side of a split that still mixes live and dead results, and so needs more
/// gates.
const PART_COST: f32 = 1.0;

impl CandidateCircuit {
    /// Adds a full adder for three signals, and returns the low and the high bit of their sum.
    fn adder(&mut self, terms: [Signal; 3]) -> [Signal; 2] {
        full_adder(terms, Carry::Shared, |gate| self.add(gate))
    }

    /// Adds gates that compute each binary digit of the number of `signals` that are set, for later gates to build on.
    pub(crate) fn add_count(&mut self, mut signals: Vec<Signal>) {
        while signals.len() > 1 {
            let mut low = signals[0];
            let mut carries = Vec::new();
            for more in signals[1..].chunks(2) {
                let [sum, carry] = match *more {
                    [a, b] => self.adder([a, b, low]),
                    _ => [Xor(low, more[0]), And(low, more[0])].map(|gate| self.add(gate)),
                };
                low = sum;
                carries.push(carry);
            }
            signals = carries;
        }
    }

    /// Forbids [`CandidateCircuit::meet`] to use any existing signal that depends on one of these `cells`, which the
    /// rule ignores. Splitting the neighbourhoods by such a signal would only scatter them. Cells are numbered 0 to 8
    /// in reading order.
    pub(crate) fn bar(&mut self, cells: &[Signal]) {
        self.barred = self.truths.iter().map(|truth| !cells.iter().all(|cell| truth.ignores(8 - cell))).collect();
    }

    /// The signals that new gates may read: all that have not been forbidden for depending on an irrelevant cell.
    fn usable(&self) -> impl Iterator<Item = Signal> {
        (0..self.netlist.signals()).filter(|&signal| self.barred.get(signal) != Some(&true))
    }

    /// Adds building blocks that isotropic rules are likely to need: the bits of the count of live neighbours, and
    /// comparisons of opposite neighbours. `with_centre` includes the cell itself in the count. Gates that go unused
    /// cost nothing.
    pub(crate) fn add_sums(&mut self, with_centre: bool) {
        let middle = if with_centre { [LOW, HIGH] } else { [DIFFER, BOTH] };
        let [_, carry] = self.adder([of_row(0, LOW), of_row(2, LOW), of_row(1, middle[0])]);
        let [twos, fours] = self.adder([of_row(0, HIGH), of_row(2, HIGH), of_row(1, middle[1])]);
        self.add(Xor(twos, carry));
        let more = self.add(And(twos, carry));
        self.add(Xor(fours, more));
        // Compare opposite neighbours: north (1) with south (7), and the ends of each diagonal (0 with 8, 2 with 6).
        let upright = self.add(Xor(1, 7));
        let both = self.add(And(1, 7));
        let falling = self.add(Xor(0, 8));
        let rising = self.add(Xor(2, 6));
        for (a, b) in [(upright, of_row(1, DIFFER)), (both, of_row(1, BOTH)), (falling, rising)] {
            for gate in [Xor(a, b), And(a, b), Or(a, b)] {
                self.add(gate);
            }
        }
    }

    /// Adds gates until a signal has the values required by `goal`, and returns that signal. If one gate is not enough,
    /// the neighbourhoods are split in two by an existing signal, and each side is solved recursively. `goal` must not
    /// require a 1 on the all-dead neighbourhood, where every signal is 0.
    ///
    /// `goal.live` and `goal.dead` are the sets of 3 × 3 neighbourhoods on which the signal (wire) must be 1 and 0.
    pub(crate) fn meet(&mut self, goal: &Goal, rng: &mut Rng) -> Signal {
        // `within` restricts a goal to some neighbourhoods, and `less` XORs its required values with a truth table.
        let signals: Vec<Signal> = self.usable().collect();
        let mut simple = Best::new();
        self.gates_for(goal, &signals, |gate| simple.offer(0, gate, rng));
        if let Some(gate) = simple.take() {
            return self.add(gate);
        }
        let by = self.splitter(goal, rng);
        let inside = goal.within(self.truths[by]);
        let outside = goal.within(!self.truths[by]);
        let gate = if outside.live == Truth::NEVER {
            if rng.bool() {
                And(by, self.meet(&inside, rng))
            } else {
                AndNot(by, self.meet(&inside.less(Truth::ALWAYS), rng))
            }
        } else if inside.live == Truth::NEVER {
            AndNot(self.meet(&outside, rng), by)
        } else if inside.dead == Truth::NEVER {
            Or(self.meet(&outside, rng), by)
        } else {
            let first = self.meet(&outside, rng);
            let change = inside.less(self.truths[first]);
            // `first` gives the right output on the neighbourhoods in `outside`. Reuse `first`, and correct its errors
            // on those in `inside` with an XOR. That saves a gate, unless the errors have more entropy than `inside`
            // itself.
            if change.live == Truth::NEVER {
                return first;
            } else if information(&change) <= information(&inside) + CORRECTION_BONUS {
                let change = self.meet(&change, rng);
                Xor(first, self.add(And(by, change)))
            } else {
                let second = self.meet(&inside, rng);
                Or(self.add(AndNot(first, by)), self.add(And(by, second)))
            }
        };
        self.add(gate)
    }

    /// The existing signal that best separates the neighbourhoods where `goal` requires 1 from those where it requires
    /// 0: the split with the least entropy left. A little random noise makes each attempt differ.
    fn splitter(&self, goal: &Goal, rng: &mut Rng) -> Signal {
        // `PART_COST` is a penalty, in bits, for each side of a split that still mixes live and dead results.
        let mut best = Best::new();
        let live = goal.live.count();
        let dead = goal.dead.count();
        for (signal, truth) in self.usable().map(|signal| (signal, self.truths[signal])) {
            let inside = [(goal.live & truth).count(), (goal.dead & truth).count()];
            if inside != [0, 0] && inside != [live, dead] {
                let parts = [inside, [live - inside[0], dead - inside[1]]].map(bits);
                let rest: f32 = parts.iter().map(|&bits| if bits > 0.0 { bits + PART_COST } else { 0.0 }).sum();
                best.offer((rest * (16.0 + rng.f32())) as u32, signal, rng);
            }
        }
        best.take().expect("a goal that no gate meets has two neighbourhoods, which some cell tells apart")
    }
}

/// The entropy of a set of neighbourhoods of which `live` must give 1 and `dead` must give 0: the number of bits that
/// it takes to say which are which.
fn bits([live, dead]: [u32; 2]) -> f32 {
    static TERMS: LazyLock<[f32; 513]> =
        LazyLock::new(|| std::array::from_fn(|count| count as f32 * (count.max(1) as f32).log2()));
    let terms = &*TERMS;
    terms[(live + dead) as usize] - terms[live as usize] - terms[dead as usize]
}

/// The entropy, in bits, of the values that `goal` requires: a measure of how hard they are to compute.
fn information(goal: &Goal) -> f32 {
    bits([goal.live.count(), goal.dead.count()])
}
