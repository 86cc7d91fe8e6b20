//! The gates of each family that has a structure to use. Most are a two-state rule's circuit on the live cells, and a
//! few gates more. Each function adds gates to a network, and returns a signal for each bit of the next state.

use glidefield_model::{Family, RangeRule, Rule, TwoStateRule};

use super::Gate::{And, AndNot, Choose, Or, Xor};
use super::network::{ALWAYS, NEVER, Network};
use super::{ParityBit, Signal, reversible};

/// Adds the gates of `rule`, for a generation whose parity is the signal `odd_generation`. Panics on a rule that is
/// given by a table or a function, or that looks beyond 3 × 3 cells.
pub(super) fn next_state(net: &mut Network, rule: &Rule, odd_generation: Signal) -> Vec<Signal> {
    // A reversed rule undoes the step from the generation before, whose parity is the opposite.
    let is_reversed = rule.is_reversed();
    let odd_step = net.gate(Xor(odd_generation, if is_reversed { ALWAYS } else { NEVER }));
    step(net, rule.family(), odd_step, is_reversed)
}

/// Adds the gates of the step from a generation whose parity is `odd_generation`, or if `is_reversed`, those that undo
/// that step.
fn step(net: &mut Network, family: &Family, odd_generation: Signal, is_reversed: bool) -> Vec<Signal> {
    match family {
        Family::TwoStates(base) => decaying(net, 2, |net, live| net.apply(base, live)),
        Family::Generations(base, states) => decaying(net, *states, |net, live| net.apply(base, live)),
        Family::History(base) => history(net, base),
        Family::Super(base) => labelled(net, base),
        Family::Investigator(base) => investigator(net, base),
        Family::Range(rule) => decaying(net, rule.states, |net, live| triangles(net, rule, live)),
        Family::Margolus(rule) => reversible::margolus(net, rule, odd_generation, is_reversed),
        Family::Partitioned(rule) => reversible::partitioned(net, rule, is_reversed),
        Family::Alternating(halves) => match odd_generation {
            NEVER => step(net, halves[0].family(), NEVER, is_reversed),
            ALWAYS => step(net, halves[1].family(), ALWAYS, is_reversed),
            _ => {
                let mut next = step(net, family, NEVER, is_reversed);
                let odd = step(net, family, ALWAYS, is_reversed);
                replace(net, &mut next, odd_generation, &odd);
                next
            }
        },
        Family::Table(_) | Family::Transitions(_) | Family::Function(_) => unreachable!("a table has no structure"),
    }
}

/// Adds gates for whether a triangle is next live under `rule`, which counts only cells within the 3 × 3 square.
fn triangles(net: &mut Network, rule: &RangeRule, live: Signal) -> Signal {
    let odd_column = net.parity(ParityBit::Column);
    let odd_row = net.parity(ParityBit::Row);
    let is_upside_down = net.gate(Xor(odd_column, odd_row));
    let upright = net.apply(&rule.nearest(false), live);
    let upside_down = net.apply(&rule.nearest(true), live);
    net.gate(Choose(is_upside_down, upside_down, upright))
}

/// Adds gates that compute a cell's next state, and returns a signal for each of its `planes` bits, lowest first.
/// `next` gives that state from the current state and a number whose bit n is the value of the signal `facts[n]`.
fn bits(net: &mut Network, planes: u32, facts: &[Signal], next: impl Fn(usize, usize) -> usize) -> Vec<Signal> {
    (0..planes).map(|bit| net.function(facts, |state, facts| Some(next(state, facts) >> bit & 1 == 1))).collect()
}

/// Adds the gates of a rule with this many `states`, in which state 1 is live, and a cell that fails to survive counts
/// up through the higher states and back to 0. `lives` is given the signal for "is live", and adds gates for "is born
/// or survives".
fn decaying(net: &mut Network, states: usize, lives: impl FnOnce(&mut Network, Signal) -> Signal) -> Vec<Signal> {
    let live = net.is(|state| state == 1);
    let lives = lives(net, live);
    bits(net, states.next_power_of_two().ilog2(), &[lives], |state, lives| match (state, lives) {
        (0, _) | (1, 1) => lives,
        _ => (state + 1) % states,
    })
}

/// Adds the gates of an Investigator rule: the two-state rule `base`, among fixed cells in 19 more states that count as
/// live or not, and may kill or feed their neighbours.
fn investigator(net: &mut Network, base: &TwoStateRule) -> Vec<Signal> {
    let mut near = |states: &[usize]| {
        let here = net.is(|state| states.contains(&state));
        net.near(here, base.counted())
    };
    let killer = near(&[2, 3, 6, 7, 14, 16]);
    let egg = near(&[8, 9, 12, 13, 14]);
    let catalyst = near(&[15, 16]);
    let parent = near(&[1]);
    let mut by_rule = |also_live: [usize; 2]| {
        let live = net.is(|state| matches!(state, 1 | 2 | 4 | 6 | 8 | 10 | 12 | 15 | 16) || also_live.contains(&state));
        net.apply(base, live)
    };
    let born = by_rule([17, 19]);
    let survives = by_rule([18, 20]);
    let barren = net.gate(AndNot(catalyst, parent));
    let born = net.gate(AndNot(born, barren));
    let born = net.gate(Or(born, egg));
    let survives = net.gate(AndNot(survives, killer));
    let lives = net.gate(Choose(Network::state_bit(0), survives, born));
    bits(net, 5, &[lives], |state, lives| match state {
        0 | 1 => lives,
        6 | 10 | 12 | 19 => state + 1,
        7 | 11 | 13 | 20 => state - 1,
        _ => state,
    })
}

/// Adds the gates that History and Super rules share, and returns two signals. The first says that the cell will be
/// live under `base` and is not killed by a boundary cell (state 6); it is meaningless for a boundary cell itself. The
/// second says that the cell or a neighbour is a boundary cell. The odd states are live.
fn lives(net: &mut Network, base: &TwoStateRule) -> [Signal; 2] {
    let live = net.is(|state| state % 2 == 1);
    let boundary = net.is(|state| state == 6);
    let by_rule = net.apply(base, live);
    let near = net.near(boundary, base.counted());
    let killed = net.gate(And(live, near));
    [net.gate(AndNot(by_rule, killed)), near]
}

/// Adds the gates of a History rule: the two-state rule `base`, with seven states that record where cells have been.
/// The odd states are live.
fn history(net: &mut Network, base: &TwoStateRule) -> Vec<Signal> {
    /// For each current state, the next state if the cell will be dead, and the next state if it will be live.
    const NEXT: [[usize; 2]; 7] = [[0, 1], [2, 1], [2, 1], [4, 3], [4, 3], [4, 5], [6, 6]];
    let [lives, _] = lives(net, base);
    bits(net, 3, &[lives], |state, lives| NEXT[state][lives])
}

/// Adds multiplexers so that the state `next` becomes the state `by` in the cells where `when` is set. Each state is
/// given as one signal for each bit.
fn replace(net: &mut Network, next: &mut [Signal], when: Signal, by: &[Signal]) {
    for (bit, &by) in next.iter_mut().zip(by) {
        *bit = net.gate(Choose(when, by, *bit));
    }
}

/// The five bits of `state`, lowest first, as constant signals: signal 0 is always false, and signal 1 always true.
fn constant(state: usize) -> [Signal; 5] {
    std::array::from_fn(|bit| state >> bit & 1)
}

/// Adds the gates of a Super rule: the two-state rule `base`, with 26 states that record where cells have been and
/// give them inheritable labels. The odd states are live.
///
/// Each call of `replace` overrides the five bits of the next state where its condition holds. `near` gives a signal
/// for "the cell or a neighbour is in such a state". A boundary cell is one in state 6.
fn labelled(net: &mut Network, base: &TwoStateRule) -> Vec<Signal> {
    let near = |net: &mut Network, holds: &dyn Fn(usize) -> bool| {
        let here = net.is(holds);
        net.near(here, base.counted())
    };
    let [lives, boundary] = lives(net, base);
    let mut next = bits(net, 5, &[lives], |state, lives| match (state, lives) {
        (4, 1) | (8, 1) => state - 1,
        (5, 0) => 4,
        (1..=11, 0) => state + state % 2,
        (14, 0) => 0,
        (13.., 0) if state % 2 == 1 => 0,
        _ => state,
    });
    // Dead cells in the even states from 16 to 24 change state according to their neighbours. Find whether a live cell
    // (`None`), a cell in state 14, or a cell in state 18 is near.
    let [live, near_14, near_18] =
        [None, Some(14), Some(18)].map(|wanted| near(net, &|state| wanted.map_or(state % 2 == 1, |it| it == state)));
    let affected = net.gate(Or(live, near_14));
    // Each entry is a state, the condition under which a cell leaves it, and the state that the cell goes to.
    let changes = [
        (16, affected, 14),
        (18, near(net, &|state| state == 22), 22),
        (20, near_18, 18),
        (22, near(net, &|state| state == 20), 20),
        (24, net.gate(Or(affected, near_18)), 18),
    ];
    for (from, cause, to) in changes {
        let here = net.is(|state| state == from);
        let when = net.gate(And(here, cause));
        replace(net, &mut next, when, &constant(to));
    }
    let child = inherited(net, &near);
    let open = net.is(|state| state % 2 == 0 && !matches!(state, 4 | 6 | 8));
    let born = net.gate(And(open, lives));
    replace(net, &mut next, born, &child);
    // A cell in state 7, 8, or 13 and above is reset to state 0 if a boundary cell is next to it.
    let fragile = net.is(|state| matches!(state, 7 | 8 | 13..));
    let erased = net.gate(And(fragile, boundary));
    replace(net, &mut next, erased, &[NEVER; 5]);
    next
}

/// A function that adds gates for "this cell or a neighbour is in a state that satisfies the given predicate".
type Near<'a> = &'a dyn Fn(&mut Network, &dyn Fn(usize) -> bool) -> Signal;

/// Adds gates for the state that a newborn cell inherits from its live neighbours under a Super rule, and returns the
/// state's five bits. That is the neighbours' common label (an odd state from 9 up), state 13 for certain mixtures, or
/// else state 1. `near` makes a signal for "some neighbour's state satisfies this predicate".
fn inherited(net: &mut Network, near: Near<'_>) -> [Signal; 5] {
    let is_label = |state: usize| state % 2 == 1 && state >= 9;
    // A label is an odd state from 9 up. `label` gathers the bits of the neighbours' labels, and `mixed` is set if the
    // labels differ: that is, if some bit is set in one label and clear in another.
    let mut label = constant(1);
    let mut mixed = NEVER;
    for (bit, set) in label.iter_mut().enumerate().skip(1) {
        *set = near(net, &|state| is_label(state) && state >> bit & 1 == 1);
        let clear = near(net, &|state| is_label(state) && state >> bit & 1 == 0);
        let both = net.gate(And(*set, clear));
        mixed = net.gate(Or(mixed, both));
    }
    let [plain, three, seven, low] =
        [&[1, 5][..], &[3], &[7], &[9, 11]].map(|states| near(net, &|state| states.contains(&state)));
    let any_label = net.gate(Or(label[3], label[4]));
    let clash = net.gate(Choose(low, three, seven));
    let spoilt = net.any_of([mixed, plain, clash]);
    let copies = net.gate(AndNot(any_label, spoilt));
    let others = net.any_of([plain, three, low]);
    let any = net.gate(Or(any_label, seven));
    let mut child = constant(1);
    let merges = net.gate(AndNot(any, others));
    replace(net, &mut child, merges, &constant(13));
    replace(net, &mut child, copies, &label);
    child
}
