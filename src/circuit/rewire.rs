//! Shortens a circuit by a random walk. In logic synthesis, its move is called resubstitution with observability
//! don't-cares.
//!
//! Each move picks one gate and inverts its value, to find the neighbourhoods on which the output depends on it. The
//! gate need only be right on those. The move then looks for another gate, or a pair of gates, that is right there and
//! reads only signals that do not depend on the old gate, so no cycle can form. Most moves gain nothing by themselves,
//! but they open the way for moves that leave gates unused.
//!
//! [`build`] makes several first circuits, gives the shortest of them a brief trial walk, and spends the remaining
//! moves on the winner. Every move keeps the function of the output. The random generator has a fixed seed, so the same
//! rule and effort always give the same circuit.

use fastrand::Rng;
use glidefield_model::TwoStateRule;

use super::Gate::{self, And, AndNot, Or, Xor};
use super::candidate::{Best, CandidateCircuit, FIXED, Goal};
use super::truth::Truth;
use super::{Builder, Inputs, Netlist, Signal};

/// How much work to spend on the search for a short circuit.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many initial circuits to generate and compare.
    starts: usize,
    /// How many random gate replacements to try on the best initial circuit.
    moves: usize,
}

impl Effort {
    /// A quick search for a circuit, which takes one to three milliseconds.
    #[cfg(any(test, target_arch = "x86_64"))]
    pub const SLIGHT: Self = Self { starts: 6, moves: 400 };
    /// A thorough search for a circuit, which saves a tenth of the gates. It takes some tens of milliseconds, which is
    /// little beside compiling a shader.
    pub(crate) const GREAT: Self = Self { starts: 24, moves: 6000 };
}

/// How many random gate replacements are tried on each of the better initial circuits, to see which has most promise.
const TRIAL_MOVES: usize = 60;

/// A rule whose best initial circuit has this many gates has no structure to exploit. The search then stops early,
/// since more work saves hardly any gates.
const PATTERNLESS_GATES: usize = 160;

/// Searches for a short circuit for `rule` on the nine cells, and returns its gates and its output signal. It generates
/// several initial circuits and shortens the best by random gate replacements. The random seed is fixed, so the same
/// rule and `effort` always give the same circuit.
///
/// `effort.starts` is the number of initial circuits, and `effort.moves` the replacements tried on the best.
pub(super) fn build(rule: &TwoStateRule, effort: Effort) -> (Netlist, Signal) {
    // A `RandomWalk` is one circuit being shortened, and its `cost` is its number of gates. The search stops early if
    // the cost stays at `PATTERNLESS_GATES` or more.

    // A candidate circuit gives 0 on the empty neighbourhood, so a rule that gives 1 there is built inverted.
    let inverted = rule.next(0);
    let rng = &mut Rng::with_seed(1);
    let goal = Goal::new(Truth::from_fn(|index| rule.next(index) != inverted), Truth::ALWAYS);
    let blank = CandidateCircuit::new();
    let mut walks: Vec<RandomWalk> = Vec::new();
    // Sort the nine cells by whether they affect the rule. Cell 4 is the centre, and cell n is bit 8 − n of a
    // neighbourhood's index.
    let (ignored, heeded): (Vec<Signal>, Vec<Signal>) = (0..9).partition(|cell| goal.live.ignores(8 - cell));
    for start in 0..effort.starts {
        let mut candidate = blank.clone();
        // Offer sums of the cells as building blocks. Every other attempt leaves the centre out of the sums.
        if ignored.iter().all(|&cell| cell == 4) {
            candidate.add_sums(start % 2 == 0);
        } else {
            candidate.add_count(heeded.iter().copied().filter(|&cell| cell != 4 || start % 2 == 0).collect());
        }
        // Forbid signals that depend on cells the rule ignores. If it ignores all nine, forbid none, since even a
        // constant output has to be built from some cell.
        candidate.bar(if heeded.is_empty() { &[] } else { &ignored });
        let output = candidate.meet(&goal, rng);
        walks.push(RandomWalk::new(blank.clone(), &candidate, output));
        walks.sort_by_key(|walk| walk.cost);
        if walks[0].cost >= PATTERNLESS_GATES && start >= effort.starts / 8 {
            return walks[0].built(inverted);
        }
    }
    let trials = walks.into_iter().take(effort.starts / 2).map(|walk| walk.shortened(TRIAL_MOVES, rng));
    let best = trials.min_by_key(|walk| walk.cost).expect("every effort has some starts");
    best.shortened(effort.moves, rng).built(inverted)
}

/// A circuit that is being shortened by random gate replacements. It has no unused gates, apart from the per-row gates
/// that every candidate circuit starts with.
#[derive(Clone)]
struct RandomWalk {
    candidate: CandidateCircuit,
    output: Signal,
    /// The number of gates to evaluate for each row of cells. A gate that three rows share counts once.
    cost: usize,
    /// For each signal, the number of gates that read it. The output counts as read once.
    uses: Vec<u8>,
}

/// The two signals that `gate` reads. Panics if it is not a two-input gate.
fn operands(gate: Gate) -> [Signal; 2] {
    gate.two_operands().expect("a candidate circuit has only gates of two inputs")
}

impl RandomWalk {
    /// Starts a search from a copy of the circuit `from`, keeping only the gates that `output` needs, and counts its
    /// cost. The gates of `from` may be in any order. `candidate` is only storage to reuse for the copy.
    ///
    /// The cost is the number of gates to evaluate for each row of cells.
    fn new(mut candidate: CandidateCircuit, from: &CandidateCircuit, output: Signal) -> Self {
        // Signals 0 to 8 are the cells, and the others below `FIXED` are the gates that every circuit starts with.

        /// Copies the gate of `signal` into `to`, operands first, and returns its number there. `copies` maps old
        /// numbers to new, with `Signal::MAX` for "not copied yet". Signals below `FIXED` are the same in both.
        fn copy(signal: Signal, from: &CandidateCircuit, to: &mut CandidateCircuit, copies: &mut [Signal]) -> Signal {
            if signal >= FIXED && copies[signal] == Signal::MAX {
                let [a, b] = operands(from.gate(signal));
                let first = copy(a, from, to, copies);
                let second = copy(b, from, to, copies);
                copies[signal] = to.add(from.gate(signal).with(|operand| if operand == a { first } else { second }));
            }
            if signal < FIXED { signal } else { copies[signal] }
        }
        candidate.truncate(FIXED);
        let output = copy(output, from, &mut candidate, &mut vec![Signal::MAX; from.netlist.signals()]);
        let mut uses = vec![0u8; candidate.netlist.signals()];
        uses[output] = 1;
        for signal in (9..uses.len()).rev() {
            if uses[signal] > 0 {
                for operand in operands(candidate.gate(signal)) {
                    uses[operand] = uses[operand].saturating_add(1);
                }
            }
        }
        // Count the initial gates in use, which each work within one row of cells. Each has three copies, for the rows
        // above, at and below the cell. Adjacent rows share those results, so the three copies count as one gate.
        let shared = uses[9..FIXED].chunks(3).filter(|rows| rows.iter().any(|&uses| uses > 0)).count();
        Self { cost: uses.len() - FIXED + shared, candidate, output, uses }
    }

    /// The finished circuit: a netlist of the gates that are in use, and its output signal. If `inverted`, a NOT is
    /// added at the end.
    fn built(&self, inverted: bool) -> (Netlist, Signal) {
        // Signals 0 to 8 are the input cells, and `self.uses` counts the reads of each signal.
        let mut builder = Builder::new(Inputs::Cells);
        let mut signals = Vec::from_iter(0..self.uses.len());
        for signal in (9..self.uses.len()).filter(|&signal| self.uses[signal] > 0) {
            signals[signal] = builder.add(self.candidate.gate(signal).with(|operand| signals[operand]));
        }
        let output = if inverted { builder.add(Gate::Not(signals[self.output])) } else { signals[self.output] };
        (builder.netlist, output)
    }

    /// Tries `moves` times to replace a random gate without changing the output, and returns the shortest circuit seen.
    /// A circuit's `cost` is its number of gates. The signals below `FIXED` are the cells and the gates that every
    /// circuit starts with, and are never replaced.
    fn shortened(mut self, moves: usize, rng: &mut Rng) -> Self {
        let mut best = self.clone();
        // `spare`, `flipped` and `free` are scratch buffers, reused by every turn of the loop.
        let mut spare = self.candidate.clone();
        let mut flipped = Vec::new();
        let mut free = Vec::new();
        for _ in 0..moves {
            let count = self.uses.len();
            if count == FIXED {
                break;
            }
            let signal = rng.usize(FIXED..count);
            let goal = self.goal(signal, &mut flipped, &mut free);
            // How many gates the circuit may gain: it may be at most one gate longer than the best so far.
            let slack = (best.cost + 1).saturating_sub(self.cost);
            let Some(gate) = self.replacement(signal, &goal, &free, slack > 0, rng) else { continue };
            let old = self.candidate.gate(signal);
            self.candidate.netlist.replace(signal, gate);
            let next = Self::new(spare, &self.candidate, self.output);
            if next.cost <= self.cost + slack {
                spare = std::mem::replace(&mut self, next).candidate;
                if self.cost < best.cost {
                    best = self.clone();
                }
            } else {
                spare = next.candidate;
                self.candidate.netlist.replace(signal, old);
                self.candidate.truncate(count);
            }
        }
        best
    }

    /// The values that any replacement for `signal` must have: the same as now, on those neighbourhoods where inverting
    /// `signal` would change the circuit's output. Fills `free` with the signals that do not depend on `signal`.
    /// `flipped` is a scratch buffer.
    fn goal(&self, signal: Signal, flipped: &mut Vec<Truth>, free: &mut Vec<Signal>) -> Goal {
        // A `Truth` is a signal's value on all 512 neighbourhoods of 3 × 3 cells.
        let truths = &self.candidate.truths;
        let mut depends = vec![false; truths.len()];
        flipped.resize(truths.len().max(flipped.len()), Truth::NEVER);
        flipped[signal] = !truths[signal];
        depends[signal] = true;
        free.clear();
        free.extend(0..signal);
        for later in signal + 1..truths.len() {
            depends[later] = operands(self.candidate.gate(later)).iter().any(|&operand| depends[operand]);
            if depends[later] {
                flipped[later] = self.candidate.gate(later).on(|at| if depends[at] { flipped[at] } else { truths[at] });
            } else {
                free.push(later);
            }
        }
        Goal::new(truths[signal], flipped[self.output] ^ truths[self.output])
    }

    /// Looks for a different gate for `signal` that has the values required by `goal` and reads only the signals in
    /// `free`. The result may also read one new gate, which is then added to the circuit. `may_grow` allows an
    /// occasional replacement that lengthens the circuit. `None` if no replacement was found.
    fn replacement(
        &mut self,
        signal: Signal,
        goal: &Goal,
        free: &[Signal],
        may_grow: bool,
        rng: &mut Rng,
    ) -> Option<Gate> {
        let now = self.candidate.gate(signal);
        let old = operands(now);
        // An operand costs 1 if it is a gate (signals 0 to 8 are cells) that nothing but the old gate reads, since it
        // could otherwise be dropped.
        let price = |at: Signal| u32::from(at >= 9 && self.uses[at] == u8::from(old.contains(&at)));
        let rank = |gate: Gate| operands(gate).map(price).iter().sum::<u32>();
        let mut best = Best::new();
        self.candidate.gates_for(goal, free, |gate| {
            if gate != now && gate != now.with(|at| old[0] + old[1] - at) {
                best.offer(rank(gate), gate, rng);
            }
        });
        if let Some(gate) = best.take() {
            return Some(gate);
        }
        // Replacing one gate by two costs nothing if that leaves an old operand unused. Otherwise accept the extra gate
        // only one time in five, to escape a local minimum.
        if rank(now) == 0 && !(may_grow && rng.u8(..5) == 0) {
            return None;
        }
        let (outer, inner) = self.two_gate_replacement(old, goal, free, rank, rng)?;
        let placeholder = self.uses.len();
        let added = self.candidate.add(inner);
        Some(outer.with(|at| if at == placeholder { added } else { at }))
    }

    /// Looks for an outer and an inner gate that together have the values required by `goal`, to replace a gate that
    /// read the signals `old`. `free` lists the signals that may be read. `rank` gives a gate's cost, and the lowest is
    /// preferred. `None` if the few outer gates that are tried all fail.
    ///
    /// The outer gate takes one existing signal, and what is left of the goal falls to the inner gate. The outer gate
    /// refers to the inner one by the first unused signal number.
    ///
    /// `goal.live` and `goal.dead` are the sets of 3 × 3 neighbourhoods on which the result must be 1 and 0.
    fn two_gate_replacement(
        &self,
        old: [Signal; 2],
        goal: &Goal,
        free: &[Signal],
        rank: impl Fn(Gate) -> u32,
        rng: &mut Rng,
    ) -> Option<(Gate, Gate)> {
        // A truth table `holds` a set if it is 1 on all of the set, and `avoids` it if it is 0 on all of it.
        let inner = self.uses.len();
        let mut outers = Vec::new();
        for &at in free {
            let truth = self.candidate.truths[at];
            if truth.holds(&goal.live) && !truth.holds(&goal.dead) {
                outers.extend([And(at, inner), AndNot(at, inner)]);
            } else if truth.avoids(&goal.dead) && !truth.avoids(&goal.live) {
                outers.push(Or(at, inner));
            } else if truth.avoids(&goal.live) && !truth.avoids(&goal.dead) {
                outers.push(AndNot(inner, at));
            }
        }
        let near = old.into_iter().flat_map(|at| operands(self.candidate.gate(at)));
        outers.extend(near.chain([free[rng.usize(..free.len())]]).map(|at| Xor(at, inner)));
        for _ in 0..outers.len().min(3) {
            let outer = outers.swap_remove(rng.usize(..outers.len()));
            let other = operands(outer).into_iter().min()?;
            let truth = self.candidate.truths[other];
            // Work out what the inner gate must compute, given the outer gate and its other operand.
            let rest = match outer {
                And(..) => goal.within(truth),
                AndNot(first, _) if first == other => goal.within(truth).less(Truth::ALWAYS),
                Xor(..) => goal.less(truth),
                _ => goal.within(!truth),
            };
            let mut best = Best::new();
            self.candidate.gates_for(&rest, free, |gate| best.offer(rank(gate), gate, rng));
            if let Some(gate) = best.take() {
                return Some((outer, gate));
            }
        }
        None
    }
}
