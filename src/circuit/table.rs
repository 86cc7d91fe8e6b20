//! Turns the decision tree of a rule with many states into gates, if few enough will do. Otherwise the rule is looked
//! up.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use glidefield_model::TwoStateRule;
use glidefield_model::rule::Decisions;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Gate::{And, Choose, Not};
use super::network::{NEVER, Network};
use super::{GateSet, NetlistNode, Signal};

/// The middle of nine cells in reading order.
const CENTRE: usize = 4;
/// A decision tree with more entries than this is too large to try converting to gates.
const MOST_ENTRIES: usize = 1 << 15;

/// A tree whose nodes make more choices than this in all would need too many gates, so none are searched for.
const MOST_CHOICES: usize = 300;
/// The most two-state rules from which the gates of a rule are built.
const MOST_TWO_STATE_RULES: usize = 30;

/// A tree that has been converted, and what came of it.
struct Converted {
    tree: Weak<Decisions>,
    gates: GateSet,
    network: Option<Network>,
}

/// As [`convert`], which takes milliseconds. The last answer is kept, since each engine that a board moves to asks
/// again.
pub(super) fn network(tree: &Arc<Decisions>, gates: GateSet) -> Option<Network> {
    thread_local! {
        static LAST: RefCell<Option<Converted>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| {
        last.take_if(|last| last.tree.as_ptr() != Arc::as_ptr(tree) || last.gates != gates);
        let fresh = || Converted { tree: Arc::downgrade(tree), gates, network: convert(tree, gates) };
        last.get_or_insert_with(fresh).network.clone()
    })
}

/// The most gates for the rule of `tree`. Beyond that, a lookup is as fast, and a GPU would take seconds to compile the
/// gates. A lookup skips still cells, so it catches up sooner under the rules of machines, which have many states.
/// Rules of few states are more often gases, in which all cells move.
fn most_gates(tree: &Decisions) -> usize {
    if tree.states() <= 8 { 480 } else { 300 }
}

/// The number of bits in a state.
fn planes(tree: &Decisions) -> u32 {
    tree.states().next_power_of_two().ilog2()
}

/// The sum, over the nodes of `tree`, of their distinct entries less one. Each takes about one gate or more.
fn choices(tree: &Decisions) -> usize {
    let nodes = tree.branches().chunks(tree.states()).map(|node| node.iter().collect::<FxHashSet<_>>().len());
    let leaves = tree.leaves().chunks(tree.states()).map(|leaf| leaf.iter().collect::<FxHashSet<_>>().len());
    nodes.chain(leaves).map(|entries| entries - 1).sum()
}

/// Converts a rule's decision tree to logic gates on the bits of the cells' states. `None` if the tree is too large or
/// needs too many gates, so that the rule should be looked up instead. `gates` says which instructions the hardware
/// has. If the rule sees each neighbour only as one of two classes of state, the gates are built from two-state rules,
/// and otherwise node by node from the tree.
fn convert(tree: &Decisions, gates: GateSet) -> Option<Network> {
    if tree.branches().len() + tree.leaves().len() > MOST_ENTRIES {
        return None;
    }
    let mut net = Network::new(tree.states(), gates);
    net.outputs = match two_kinds(tree) {
        Some(counts) => counted(&mut net, tree, &counts)?,
        None if choices(tree) > MOST_CHOICES || estimated_gates(tree, gates)? > most_gates(tree) => return None,
        None => TreeToGates::new(&mut net, tree, SetTests::Formulas).outputs()?,
    };
    if net.size() <= most_gates(tree) { Some(net) } else { None }
}

/// About how many gates `tree` takes node by node, or `None` if that is far too many. This spares the milliseconds that
/// go on finding a formula for each set of states. Such a formula has about one gate fewer than a state has bits.
fn estimated_gates(tree: &Decisions, gates: GateSet) -> Option<usize> {
    let mut draft = Network::new(tree.states(), gates);
    let mut walk = TreeToGates::new(&mut draft, tree, SetTests::Placeholders);
    let outputs = walk.outputs()?;
    let sets = walk.sets.len();
    draft.outputs = outputs;
    Some(draft.size() + sets * (planes(tree) as usize - 1))
}

/// Tests whether a neighbour's states fall into exactly two classes with the same effect, as in WireWorld. If so,
/// returns for each state whether it is in the other class than state 0. Otherwise `None`.
fn two_kinds(tree: &Decisions) -> Option<Vec<bool>> {
    // For each state, collect every tree entry that a neighbour in that state leads to. States with equal lists have
    // the same effect.
    let mut effects = vec![Vec::new(); tree.states()];
    let mut nodes = vec![tree.root()];
    for (level, &cell) in (1..=tree.order().len()).rev().zip(tree.order()) {
        let entries = |state: usize| nodes.iter().map(move |&node| tree.entry(level, node, state));
        if cell != CENTRE {
            for (state, effect) in effects.iter_mut().enumerate() {
                effect.extend(entries(state));
            }
        }
        nodes = (0..tree.states()).flat_map(entries).collect::<FxHashSet<u32>>().into_iter().collect();
    }
    let kinds = effects.iter().collect::<FxHashSet<_>>().len();
    if kinds != 2 {
        return None;
    }
    Some(effects.iter().map(|effect| *effect != effects[0]).collect())
}

/// Builds gates for a rule that sees each neighbour only as live or dead, where `counts[state]` says which. For each
/// state of the cell, each bit of the next state is then a two-state rule. Returns the signal for each
/// bit, or `None` if that takes too many distinct two-state rules.
fn counted(net: &mut Network, tree: &Decisions, counts: &[bool]) -> Option<Vec<Signal>> {
    let live = net.is(|state| counts[state]);
    let example = counts.iter().position(|&counts| counts)? as u8;
    let mut circuits: FxHashMap<TwoStateRule, Signal> = FxHashMap::default();
    let mut outputs = Vec::new();
    for bit in 0..planes(tree) {
        let next = |state: usize, index: usize| {
            let cells =
                std::array::from_fn(
                    |at| if at == CENTRE { state as u8 } else { example * (index >> (8 - at) & 1) as u8 },
                );
            tree.next(&cells) >> bit & 1 == 1
        };
        // Write this bit of the next state as its value with no live neighbours, XORed with a two-state rule that gives
        // 0 in that case. There is one such rule for each state of the cell.
        let changes: Vec<TwoStateRule> = (0..tree.states())
            .map(|state| cheapest(&TwoStateRule::from_fn(|index| next(state, index) != next(state, 0)), counts[state]))
            .collect();
        let mut output = net.is(|state| next(state, 0));
        for (first, change) in
            changes.iter().enumerate().filter(|&(at, it)| !changes[..at].contains(it) && it.neighbours() != 0)
        {
            if circuits.len() >= MOST_TWO_STATE_RULES {
                return None;
            }
            let changed = *circuits.entry(*change).or_insert_with(|| net.apply(change, live));
            let here = net.is(|state| changes[state] == changes[first]);
            let flipped = net.gate(And(here, changed));
            output = net.gate(super::Gate::Xor(output, flipped));
        }
        outputs.push(output);
    }
    Some(outputs)
}

/// A rule that agrees with `rule` when the centre cell is `live` (or dead, if `live` is false), and is chosen to take
/// the fewest gates otherwise. `rule` must ignore the centre. A totalistic rule is made to depend only on the sum of
/// all nine cells, and any other is returned unchanged.
fn cheapest(rule: &TwoStateRule, live: bool) -> TwoStateRule {
    match rule.as_totalistic() {
        Some((counts, _)) if live => TwoStateRule::totalistic(counts << 1 & 511, counts),
        Some((counts, _)) => TwoStateRule::totalistic(counts, counts >> 1),
        None => *rule,
    }
}

/// How to make the signal for whether a cell's state is in some set.
#[derive(Clone, Copy)]
enum SetTests {
    Formulas,
    /// A further input, which takes no gates. Such a network can only be measured.
    Placeholders,
}

/// Converts a decision tree to gates: each node becomes a chain of multiplexers that choose among its distinct entries.
struct TreeToGates<'a> {
    net: &'a mut Network,
    tree: &'a Decisions,
    /// The signals made so far, by level, node and bit of the next state.
    bits: FxHashMap<(usize, u32, u32), Signal>,
    /// A cache of the signals for "the cell's state is in this set". A key has one flag for each state.
    sets: FxHashMap<Vec<bool>, Signal>,
    set_tests: SetTests,
}

impl<'a> TreeToGates<'a> {
    fn new(net: &'a mut Network, tree: &'a Decisions, set_tests: SetTests) -> Self {
        Self { net, tree, bits: FxHashMap::default(), sets: FxHashMap::default(), set_tests }
    }

    /// Adds the gates of the whole tree, and returns the signal for each bit of the next state. `None` if the gates
    /// become too many.
    fn outputs(&mut self) -> Option<Vec<Signal>> {
        let tree = self.tree;
        (0..planes(tree)).map(|bit| self.bit(tree.order().len(), tree.root(), bit)).collect()
    }

    /// Adds gates for bit number `bit` of the next state, as the decision tree gives it from `node` down. `level` is
    /// the number of cells still to be tested, and at 0 `node` is the next state itself. `None` if the gates are
    /// becoming too many.
    fn bit(&mut self, level: usize, node: u32, bit: u32) -> Option<Signal> {
        // A signal is a wire of the circuit `self.net`, `NEVER` is the constant 0, and `self.bits` memoises the
        // results.
        if level == 0 {
            // Signals 0 and 1 are the constants false and true.
            return Some((node >> bit & 1) as Signal);
        }
        if let Some(&signal) = self.bits.get(&(level, node, bit)) {
            return Some(signal);
        }
        let tree = self.tree;
        let entries: Vec<Signal> = (0..tree.states())
            .map(|state| self.bit(level - 1, tree.entry(level, node, state), bit))
            .collect::<Option<_>>()?;
        let mut signal = if entries.contains(&NEVER) { NEVER } else { entries[0] };
        let usual = signal;
        for (_, &entry) in
            entries.iter().enumerate().filter(|&(at, entry)| *entry != usual && !entries[..at].contains(entry))
        {
            if self.net.netlist.signals() > 3 * most_gates(tree) {
                return None;
            }
            let when = self
                .is_in(tree.order()[tree.order().len() - level], entries.iter().map(|&other| other == entry).collect());
            signal = self.net.gate(Choose(when, entry, signal));
        }
        Some(*self.bits.entry((level, node, bit)).or_insert(signal))
    }

    /// A signal for whether the state of `cell` (0 to 8 in the 3 × 3 neighbourhood, in reading order) is in `set`,
    /// which has one flag for each state. A set and its complement share their gates.
    fn is_in(&mut self, cell: usize, set: Vec<bool>) -> Signal {
        let inverted = set[0];
        let net = &mut *self.net;
        let set: Vec<bool> = set.into_iter().map(|member| member != inverted).collect();
        let here = *self.sets.entry(set).or_insert_with_key(|set| match self.set_tests {
            SetTests::Formulas => net.is(|state| set[state]),
            SetTests::Placeholders => net.netlist.add(NetlistNode::Input(net.netlist.signals())),
        });
        let there = net.at(cell, here);
        if inverted { net.gate(Not(there)) } else { there }
    }
}
