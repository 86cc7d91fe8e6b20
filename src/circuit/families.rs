//! The gates of Generations, History and Super: the base rule's circuit on the live cells, and a few more.

use glidefield_model::TwoStateRule;

use super::Gate::{And, AndNot, Choose, Or};
use super::network::{NEVER, Network};
use super::{GateSet, Signal};

/// Each of the `planes` bits of the state that `next` gives, from the cell's state and some `facts`.
fn bits(net: &mut Network, planes: u32, facts: &[Signal], next: impl Fn(usize, usize) -> usize) -> Vec<Signal> {
    (0..planes).map(|bit| net.function(facts, |state, facts| Some(next(state, facts) >> bit & 1 == 1))).collect()
}

pub(super) fn generations(base: &TwoStateRule, states: usize, gates: GateSet) -> Network {
    let mut net = Network::new(states, gates);
    let live = net.is(|state| state == 1);
    let lives = net.apply(base, live);
    net.outputs = bits(&mut net, states.next_power_of_two().ilog2(), &[lives], |state, lives| match (state, lives) {
        (0, _) | (1, 1) => lives,
        _ => (state + 1) % states,
    });
    net
}

/// Whether a cell will be live, unless it is a boundary; and whether there is a boundary near it.
fn lives(net: &mut Network, base: &TwoStateRule) -> [Signal; 2] {
    let live = net.is(|state| state % 2 == 1);
    let boundary = net.is(|state| state == 6);
    let by_rule = net.apply(base, live);
    let near = net.near(boundary, base.counted());
    let killed = net.gate(And(live, near));
    [net.gate(AndNot(by_rule, killed)), near]
}

pub(super) fn history(base: &TwoStateRule, gates: GateSet) -> Network {
    /// By state: the next if the cell will be dead, and if it will be live.
    const NEXT: [[usize; 2]; 7] = [[0, 1], [2, 1], [2, 1], [4, 3], [4, 3], [4, 5], [6, 6]];
    let mut net = Network::new(7, gates);
    let [lives, _] = lives(&mut net, base);
    net.outputs = bits(&mut net, 3, &[lives], |state, lives| NEXT[state][lives]);
    net
}

/// Where `when` is set, replaces `next` by the state whose bits are `by`.
fn replace(net: &mut Network, next: &mut [Signal], when: Signal, by: &[Signal]) {
    for (bit, &by) in next.iter_mut().zip(by) {
        *bit = net.gate(Choose(when, by, *bit));
    }
}

/// The five bits of `state`, as constant signals.
fn constant(state: usize) -> [Signal; 5] {
    std::array::from_fn(|bit| state >> bit & 1)
}

/// The network of a Super rule, which has 26 states. The odd states are live.
pub(super) fn labelled(base: &TwoStateRule, gates: GateSet) -> Network {
    let net = &mut Network::new(26, gates);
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
    // A dead label spreads, or is worn away.
    let [live, near_14, near_18] =
        [None, Some(14), Some(18)].map(|wanted| near(net, &|state| wanted.map_or(state % 2 == 1, |it| it == state)));
    let affected = net.gate(Or(live, near_14));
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
    let fragile = net.is(|state| matches!(state, 7 | 8 | 13..));
    let erased = net.gate(And(fragile, boundary));
    replace(net, &mut next, erased, &[NEVER; 5]);
    net.outputs = next;
    net.clone()
}

/// Whether a cell near is in a state for which something holds.
type Near<'a> = &'a dyn Fn(&mut Network, &dyn Fn(usize) -> bool) -> Signal;

/// The state that a newborn cell takes from its live neighbours.
fn inherited(net: &mut Network, near: Near<'_>) -> [Signal; 5] {
    let is_label = |state: usize| state % 2 == 1 && state >= 9;
    // The labels around are all one unless some bit is both set and clear among them.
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
