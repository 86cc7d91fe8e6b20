//! A totalistic rule as two adders and a short formula in their four outputs and the centre.
//!
//! A function of five signals fits in 32 bits. All those of up to two gates are listed once, and a longer formula is
//! found by splitting the function until its parts are on the list.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Builder, Gate, Inputs, Signal};

/// A tree of gates. In `gate`, signal n is the value of `operands[n]`; with no gate, it is the variable `variable`.
struct Formula {
    truth: u32,
    size: u32,
    variable: usize,
    gate: Option<Gate>,
    operands: Vec<Arc<Formula>>,
}

const VARIABLES: usize = 5;

fn join(gate: Gate, operands: &[&Arc<Formula>]) -> Arc<Formula> {
    Arc::new(Formula {
        truth: gate.apply(|signal| operands[signal].truth.into()) as u32,
        size: operands.iter().map(|operand| operand.size).sum::<u32>() + u32::from(!operands.is_empty()),
        variable: 0,
        gate: Some(gate),
        operands: operands.iter().copied().cloned().collect(),
    })
}

/// Every function of at most two gates, the shortest first. The variables come first of all.
fn short_formulas() -> &'static [Arc<Formula>] {
    static LIST: OnceLock<Vec<Arc<Formula>>> = OnceLock::new();
    LIST.get_or_init(|| {
        let variable = |variable: usize| {
            let truth = (0..32).map(|index| (index >> variable & 1) << index).sum();
            Arc::new(Formula { truth, size: 0, variable, gate: None, operands: Vec::new() })
        };
        let variables: Vec<Arc<Formula>> = (0..VARIABLES).map(variable).collect();
        let mut list = variables.clone();
        list.extend([false, true].map(|live| join(Gate::Constant(live), &[])));
        let mut seen: FxHashSet<u32> = list.iter().map(|formula| formula.truth).collect();
        for size in 0..2 {
            for a in list.clone().iter().filter(|formula| formula.size == size) {
                let mut longer = vec![join(Gate::Not(0), &[a])];
                for b in &variables {
                    let gates =
                        [Gate::And(0, 1), Gate::Or(0, 1), Gate::Xor(0, 1), Gate::AndNot(0, 1), Gate::AndNot(1, 0)];
                    longer.extend(gates.map(|gate| join(gate, &[a, b])));
                    for c in &variables {
                        longer
                            .extend([[a, b, c], [b, a, c], [b, c, a]].map(|three| join(Gate::Choose(0, 1, 2), &three)));
                    }
                }
                list.extend(longer.into_iter().filter(|formula| seen.insert(formula.truth)));
            }
        }
        list
    })
}

/// The shortest formula found of at most `most` gates that equals `wanted` wherever `care` is set.
fn search(wanted: u32, care: u32, mut most: u32, splits: u32) -> Option<Arc<Formula>> {
    let list = short_formulas();
    let listed = list.iter().take_while(|short| short.size <= most).find(|short| (short.truth ^ wanted) & care == 0);
    if listed.is_some() || splits == 0 {
        return listed.cloned();
    }
    let mut best = None;
    // Only the first split tries more than the bare variables: that keeps the search to milliseconds.
    for by in list.iter().take_while(|short| short.size <= u32::from(splits == 3)) {
        let (set, unset) = (care & by.truth, care & !by.truth);
        let Some(room) = most.checked_sub(by.size + 1).filter(|_| set != 0 && unset != 0) else { continue };
        let part = |care: u32, room: u32| search(wanted, care, room, splits - 1);
        let found = if wanted & unset == 0 {
            part(set, room).map(|rest| join(Gate::And(0, 1), &[by, &rest]))
        } else if wanted & set == 0 {
            part(unset, room).map(|rest| join(Gate::AndNot(1, 0), &[by, &rest]))
        } else if !wanted & set == 0 {
            part(unset, room).map(|rest| join(Gate::Or(0, 1), &[by, &rest]))
        } else {
            part(set, room).and_then(|a| Some(join(Gate::Choose(0, 1, 2), &[by, &a, &part(unset, room - a.size)?])))
        };
        if let Some(found) = found {
            most = found.size - 1;
            best = Some(found);
        }
    }
    best
}

fn emit(builder: &mut Builder, formula: &Formula, variables: &[Signal; VARIABLES]) -> Signal {
    let Some(gate) = formula.gate else { return variables[formula.variable] };
    let at: Vec<Signal> = formula.operands.iter().map(|operand| emit(builder, operand, variables)).collect();
    builder.add(match gate {
        Gate::Constant(_) => gate,
        Gate::Not(a) => Gate::Not(at[a]),
        Gate::And(a, b) => Gate::And(at[a], at[b]),
        Gate::AndNot(a, b) => Gate::AndNot(at[a], at[b]),
        Gate::Or(a, b) => Gate::Or(at[a], at[b]),
        Gate::Xor(a, b) => Gate::Xor(at[a], at[b]),
        Gate::Choose(when, a, b) => Gate::Choose(at[when], at[a], at[b]),
    })
}

pub(super) fn build(birth: u16, survival: u16) -> (Builder, Signal) {
    let mut builder = Builder::new(Inputs::Sums);
    let ([ones, carry], [twos, fours]) = (builder.full_adder(0, 6, 3), builder.full_adder(2, 8, 5));
    let (mut wanted, mut care) = (0, 0);
    for index in 0..32 {
        let bit = |variable: u32| index >> variable & 1;
        let (sum, centre): (u32, u32) = (bit(0) + 2 * bit(1) + 2 * bit(2) + 4 * bit(3), bit(4));
        // The sum takes in the centre, so a live cell with a sum of 0, or a dead one with 9, never comes up.
        if let Some(neighbours @ ..=8) = sum.checked_sub(centre) {
            care |= 1 << index;
            wanted |= u32::from([birth, survival][centre as usize] >> neighbours & 1) << index;
        }
    }
    let formula = search(wanted, care, u32::MAX, 3).expect("three splits leave functions of two variables, all listed");
    let output = emit(&mut builder, &formula, &[ones, carry, twos, fours, 4]);
    (builder, output)
}
