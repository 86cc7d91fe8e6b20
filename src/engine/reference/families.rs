//! The definition of each family of 3 × 3 rules: the next state of one cell.

use std::collections::BTreeSet;

use glidefield_model::rule::{MargolusRule, PartitionedRule};
use glidefield_model::{Family, Point, Rule, TwoStateRule};

/// Where and when a cell is stepped, and in which direction.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) cell: Point,
    /// Whether the earlier of the two generations is odd.
    pub(crate) odd_generation: bool,
    /// Whether the earlier generation is to be found from the later one.
    pub(crate) is_reversed: bool,
}

/// The next state of the middle of nine `cells`, in reading order.
pub(crate) fn next_state(rule: &Rule, cells: &[u8; 9], step: Step) -> u8 {
    let lives = |base: &TwoStateRule, is_live: fn(u8) -> bool| {
        base.next(cells.iter().fold(0, |index, &cell| index * 2 + usize::from(is_live(cell))))
    };
    match rule.family() {
        Family::TwoStates(rule) => lives(rule, |state| state == 1).into(),
        Family::Generations(base, states) => match cells[4] {
            0 | 1 if lives(base, |state| state == 1) => 1,
            0 => 0,
            state => ((usize::from(state) + 1) % states) as u8,
        },
        Family::History(base) => history(cells[4], lives(base, is_odd), &around(base, cells)),
        Family::Super(base) => labelled(cells[4], lives(base, is_odd), &around(base, cells)),
        Family::Investigator(base) => investigator(base, cells),
        Family::Table(table) => table.next(cells),
        Family::Transitions(table) => table.next(cells),
        Family::Function(function) => function.next(cells),
        Family::Margolus(rule) => margolus(rule, cells, step),
        Family::Partitioned(rule) => partitioned(rule, cells, step.is_reversed),
        Family::Range(_) => unreachable!("a range rule has a definition of its own"),
        Family::Alternating(_) => unreachable!("each half is stepped in its turn"),
    }
}

/// The next state of a cell under a Margolus rule: its own corner of what its block becomes.
fn margolus(rule: &MargolusRule, cells: &[u8; 9], step: Step) -> u8 {
    let within_block = |at: i64| (at.rem_euclid(2) as usize + usize::from(step.odd_generation)) % 2;
    let column = within_block(step.cell.x);
    let row = within_block(step.cell.y);
    let first = 4 - column - 3 * row;
    let block = [cells[first], cells[first + 1], cells[first + 3], cells[first + 4]];
    let next = if step.is_reversed {
        rule.previous(block, step.odd_generation).expect("only a reversible rule is reversed")
    } else {
        rule.next(block, step.odd_generation)
    };
    next[2 * row + column]
}

/// The next state of a cell under a partitioned rule, or the state before if `is_reversed`.
fn partitioned(rule: &PartitionedRule, cells: &[u8; 9], is_reversed: bool) -> u8 {
    let table = rule.numbers();
    let has = |state: u8, bit: u8| u8::from(state & bit != 0);
    let [_, north, _, west, _, east, _, south, _] = *cells;
    if is_reversed {
        let arrived = |state: u8| (0..16).find(|&parts| table[usize::from(parts)] == state).unwrap_or(0);
        return has(arrived(south), 4)
            + 2 * has(arrived(west), 8)
            + 4 * has(arrived(north), 1)
            + 8 * has(arrived(east), 2);
    }
    table[usize::from(4 * has(north, 1) + 8 * has(east, 2) + has(south, 4) + 2 * has(west, 8))]
}

/// The next state of a cell under an Investigator rule that is built on `base`.
fn investigator(base: &TwoStateRule, cells: &[u8; 9]) -> u8 {
    let around = around(base, cells);
    let beside = |states: &[u8]| states.iter().any(|state| around.contains(state));
    let lives = |also: [u8; 2]| {
        let is_live = |state: &u8| [1, 2, 4, 6, 8, 10, 12, 15, 16].contains(state) || also.contains(state);
        u8::from(base.next(cells.iter().fold(0, |index, state| index * 2 + usize::from(is_live(state)))))
    };
    match cells[4] {
        0 if beside(&[8, 9, 12, 13, 14]) => 1,
        0 if beside(&[15, 16]) && !beside(&[1]) => 0,
        0 => lives([17, 19]),
        1 if beside(&[2, 3, 6, 7, 14, 16]) => 0,
        1 => lives([18, 20]),
        6 => 7,
        7 => 6,
        10 => 11,
        11 => 10,
        12 => 13,
        13 => 12,
        19 => 20,
        20 => 19,
        fixed => fixed,
    }
}

fn is_odd(state: u8) -> bool {
    state % 2 == 1
}

/// The distinct states among those neighbours that the rule `base` counts. `cells` is a 3 × 3 neighbourhood in reading
/// order.
fn around(base: &TwoStateRule, cells: &[u8; 9]) -> BTreeSet<u8> {
    thread_local! {
        /// A rule's counted neighbours are cached: they take longer to find than a thousand cells take to step.
        static COUNTED: std::cell::Cell<Option<(TwoStateRule, usize)>> = const { std::cell::Cell::new(None) };
    }
    let known = COUNTED.get().filter(|(rule, _)| rule == base).unwrap_or_else(|| (*base, base.counted()));
    COUNTED.set(Some(known));
    (0..9).filter(|at| known.1 & 256 >> at != 0).map(|at| cells[at]).collect()
}

/// The next state of a cell under a History rule. `lives` says whether the underlying two-state rule makes the cell
/// live, and `around` holds its neighbours' states. Odd states are live, and a neighbour in state 6 kills a live cell.
fn history(state: u8, lives: bool, around: &BTreeSet<u8>) -> u8 {
    match state {
        1 if !lives || around.contains(&6) => 2,
        3 | 5 if !lives || around.contains(&6) => 4,
        0 | 2 if lives => 1,
        4 if lives => 3,
        _ => state,
    }
}

/// The next state of a cell under a rule of the Super family. `lives` says whether the underlying two-state rule makes
/// the cell live, and `around` holds its neighbours' states. Odd states are live.
fn labelled(state: u8, lives: bool, around: &BTreeSet<u8>) -> u8 {
    let beside = |state: u8| around.contains(&state);
    let live: Vec<u8> = around.iter().copied().filter(|&state| is_odd(state)).collect();
    match state {
        7 | 8 | 13.. if beside(6) => 0,
        _ if is_odd(state) && lives && !beside(6) => state,
        5 => 4,
        1 | 3 | 7 | 9 | 11 => state + 1,
        _ if is_odd(state) => 0,
        6 => 6,
        4 | 8 if lives => state - 1,
        _ if lives => match live[..] {
            [label @ 9..=25] | [3, label @ 13..=25] | [7, label @ (9 | 11)] => label,
            [_, ..] if live.iter().all(|&parent| parent == 7 || parent >= 13) => 13,
            _ => 1,
        },
        14 => 0,
        16 if !live.is_empty() || beside(14) => 14,
        18 if beside(22) => 22,
        20 if beside(18) => 18,
        22 if beside(20) => 20,
        24 if !live.is_empty() || beside(14) || beside(18) => 18,
        _ => state,
    }
}
