//! Any rule as a binary decision diagram: one gate a node, in the order of cells that needs fewest.

use glidefield_model::TwoStateRule;

use super::truth::Truth;
use super::{Builder, Gate, Inputs, Signal};

/// Builds `rule` as a binary decision diagram with one gate for each node, and returns the gates and the output. A good
/// order for testing the nine cells is found by sifting: each cell in turn is tried at every depth, until no change of
/// order saves a gate.
pub(super) fn build(rule: &TwoStateRule) -> (Builder, Signal) {
    let wanted = Truth::from_fn(|index| rule.next(index));
    let blank = Builder::new(Inputs::Cells);
    let attempt = |order: &[Signal]| {
        let mut builder = blank.clone();
        let output = node(&mut builder, wanted, order);
        (builder, output)
    };
    let mut order: Vec<Signal> = (0..9).collect();
    let (mut best, mut best_output) = attempt(&order);
    loop {
        let before = best.netlist.signals();
        for (from, to) in (0..9).flat_map(|from| (0..9).map(move |to| (from, to))) {
            let mut moved = order.clone();
            let cell = moved.remove(from);
            moved.insert(to, cell);
            let (candidate, output) = attempt(&moved);
            if candidate.netlist.signals() < best.netlist.signals() {
                best = candidate;
                best_output = output;
                order = moved;
            }
        }
        if best.netlist.signals() == before {
            return (best, best_output);
        }
    }
}

/// Adds a binary decision diagram for the truth table `wanted`, and returns its output signal. The cells are tested in
/// `order`, and `wanted` must depend on no others. Existing signals are reused.
fn node(builder: &mut Builder, wanted: Truth, order: &[Signal]) -> Signal {
    if let Some(&signal) = builder.known.get(&wanted) {
        return signal;
    }
    if let Some(&opposite) = builder.known.get(&!wanted) {
        return builder.add(Gate::Not(opposite));
    }
    let Some((&cell, rest)) = order.split_first() else { return builder.add(Gate::Constant(wanted.get(0))) };
    let dead = wanted.given(8 - cell, false);
    let live = wanted.given(8 - cell, true);
    let mut below = |truth: Truth| node(builder, truth, rest);
    if dead == live {
        return below(dead);
    }
    let gate = match (dead, live) {
        (Truth::ALWAYS, Truth::NEVER) => Gate::Not(cell),
        (Truth::NEVER, _) => Gate::And(cell, below(live)),
        (_, Truth::NEVER) => Gate::AndNot(below(dead), cell),
        (_, Truth::ALWAYS) => Gate::Or(cell, below(dead)),
        _ if dead == !live => Gate::Xor(cell, below(dead)),
        _ => Gate::Choose(cell, below(live), below(dead)),
    };
    builder.add(gate)
}
