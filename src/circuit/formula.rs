//! A totalistic rule as two adders and a short formula in their four outputs and the centre.
//!
//! A function of five signals fits in 32 bits. All those of up to two instructions are listed once, and a longer
//! formula is found by taking factors off the function until what is left is on the list.
//!
//! Instructions are counted as on the most frugal GPUs in use: any two-input gate but AND-NOT is one, and so are
//! `a ^ b ^ c`, `a | b | c` and `a & b | c`. A compiler with any three-input gate at hand does better from there.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::adder::{Carry, full_adder};
use super::{Builder, Gate, Inputs, Netlist, Signal};

/// A Boolean expression of up to five variables, as a tree of gates.
struct Formula {
    /// The expression's truth table. Bit n of an index into it is the value of variable n.
    truth: u32,
    /// The number of GPU instructions that the whole expression takes.
    cost: u32,
    /// The number of the variable that this expression is, if it has no gate.
    variable: usize,
    /// The gate at the top of the expression, in which signal n means `operands[n]`. `None` for a bare variable.
    gate: Option<Gate>,
    operands: Vec<Arc<Formula>>,
}

/// The most variables that a formula can have, so that its truth table fits in 32 bits.
pub(super) const VARIABLES: usize = 5;

/// How many ways to write a function as `short AND rest` or `short OR rest` are tried at each depth of the search.
/// Trying more finds nothing shorter for the well-known rules.
const BREADTH: usize = 6;

/// The depth of the formula search. Splitting on three of the five variables leaves functions of two variables, which
/// are all on the precomputed list of short formulas.
const DEPTH: u32 = 3;

const AND: Gate = Gate::And(0, 1);
const OR: Gate = Gate::Or(0, 1);
const XOR: Gate = Gate::Xor(0, 1);

/// The formula that applies `gate` to `operands`, where signal n of the gate means `operands[n]`. `cost` is the number
/// of instructions that the gate adds: 0 if it merges into an operand's instruction.
fn join(gate: Gate, cost: u32, operands: &[&Arc<Formula>]) -> Arc<Formula> {
    Arc::new(Formula {
        truth: gate.on(|signal| operands[signal].truth),
        cost: operands.iter().map(|operand| operand.cost).sum::<u32>() + cost,
        variable: 0,
        gate: Some(gate),
        operands: operands.iter().copied().cloned().collect(),
    })
}

/// A formula for every Boolean function of five variables that takes at most two GPU instructions.
struct ShortFormulas {
    /// The cheapest come first, and the bare variables first of all.
    formulas: Vec<Arc<Formula>>,
    /// The truth tables of the formulas, which a search reads many times over.
    truths: Vec<u32>,
    /// For each number of instructions, how many of the formulas take no more.
    ends: [usize; 3],
}

impl ShortFormulas {
    fn new() -> Self {
        let variable = |variable: usize| {
            let truth = (0..32).map(|index| (index >> variable & 1) << index).sum();
            Arc::new(Formula { truth, cost: 0, variable, gate: None, operands: Vec::new() })
        };
        let variables: Vec<Arc<Formula>> = (0..VARIABLES).map(variable).collect();
        let mut formulas = variables.clone();
        formulas.extend([false, true].map(|live| join(Gate::Constant(live), 0, &[])));
        let mut seen: FxHashSet<u32> = formulas.iter().map(|formula| formula.truth).collect();
        let mut ends = [formulas.len(); 3];
        let mut start = 0;
        for cost in 1..ends.len() {
            for at in start..ends[cost - 1] {
                let longer = one_longer(&formulas[at], &variables, &seen);
                formulas.extend(longer.into_iter().filter(|formula| seen.insert(formula.truth)));
            }
            start = ends[cost - 1];
            ends[cost] = formulas.len();
        }
        Self { truths: formulas.iter().map(|formula| formula.truth).collect(), formulas, ends }
    }
}

/// The formulas that apply one more instruction to `a` and some `variables`, those of two operands first. Most of those
/// whose truth table has been `seen` are left out.
fn one_longer(a: &Arc<Formula>, variables: &[Arc<Formula>], seen: &FxHashSet<u32>) -> Vec<Arc<Formula>> {
    let mut longer = vec![join(Gate::Not(0), 1, &[a])];
    for b in variables {
        let [and, or, xor] = [AND, OR, XOR].map(|gate| join(gate, 1, &[a, b]));
        longer.push(join(Gate::Not(0), 0, &[&xor]));
        for c in variables {
            for (gate, inner) in [(XOR, &xor), (OR, &or), (OR, &and)] {
                if !seen.contains(&gate.on(|signal| [inner, c][signal].truth)) {
                    longer.push(join(gate, 0, &[inner, c]));
                }
            }
            if !seen.contains(&(b.truth & c.truth | a.truth)) {
                longer.push(join(OR, 0, &[&join(AND, 1, &[b, c]), a]));
            }
        }
        longer.splice(..0, [and, or, xor]);
    }
    longer
}

static SHORT_FORMULAS: LazyLock<ShortFormulas> = LazyLock::new(ShortFormulas::new);

/// A way to write a wanted function as `by AND other` or `by OR other`, where `by` is a known short formula and `other`
/// is still to be found.
struct Factor<'a> {
    by: &'a Arc<Formula>,
    gate: Gate,
    /// A mask of the truth table entries that `by` does not decide, on which the other operand must be right.
    rest: u32,
    /// The entries that `by` decides for each instruction, in sixths, so that dividing by up to three is exact.
    merit: u32,
}

/// The short formulas that decide the most entries of `wanted` for each instruction, the best first.
/// Only the entries in `care` count.
fn best_factors(wanted: u32, care: u32) -> Vec<Factor<'static>> {
    let ShortFormulas { formulas, truths, .. } = &*SHORT_FORMULAS;
    let mut factors: Vec<Factor<'_>> = Vec::with_capacity(BREADTH + 1);
    let mut offer = |at: usize, gate: Gate, rest: u32| {
        let by = &formulas[at];
        let merit = (care ^ rest).count_ones() * 6 / (by.cost + 1);
        if factors.get(BREADTH - 1).is_none_or(|last| last.merit < merit) {
            factors.insert(factors.partition_point(|factor| factor.merit >= merit), Factor { by, gate, rest, merit });
            factors.truncate(BREADTH);
        }
    };
    // Joined by AND, a formula forces 0 wherever it is 0; joined by OR, it forces 1 wherever it is 1.
    for (at, &truth) in truths.iter().enumerate() {
        if wanted & care & !truth == 0 {
            offer(at, AND, care & truth);
        }
        if !wanted & care & truth == 0 {
            offer(at, OR, care & !truth);
        }
    }
    factors
}

/// Searches for a cheap formula of at most `most` instructions whose truth table equals `wanted` at the bits set in
/// `care`. `depth` limits how many times the function may be broken into smaller ones. `None` if none is found.
fn search(wanted: u32, care: u32, mut most: u32, depth: u32) -> Option<Arc<Formula>> {
    let ShortFormulas { formulas, truths, ends } = &*SHORT_FORMULAS;
    let listed = truths[..ends[most.min(2) as usize]].iter().position(|truth| (truth ^ wanted) & care == 0);
    if listed.is_some() || depth == 0 || most < 3 {
        return listed.map(|at| Arc::clone(&formulas[at]));
    }
    let factors = best_factors(wanted, care);
    let mut best = None;
    let mut consider = |attempt: &dyn Fn(u32) -> Option<Arc<Formula>>| {
        if let Some(found) = attempt(most) {
            most = found.cost - 1;
            best = Some(found);
        }
    };
    // Searches for the formula of one operand of a gate, within a budget of `most` instructions less the `spent` that
    // the rest of the formula uses.
    let part =
        |wanted: u32, care: u32, most: u32, spent: u32| search(wanted, care, most.checked_sub(spent)?, depth - 1);
    for Factor { by, gate, rest, .. } in factors {
        consider(&|most| Some(join(gate, 1, &[by, &part(wanted, rest, most, by.cost + 1)?])));
    }
    for by in &formulas[..VARIABLES] {
        consider(&|most| Some(join(XOR, 1, &[by, &part(wanted ^ by.truth, care, most, 1)?])));
        consider(&|most| {
            let set = part(wanted, care & by.truth, most, 3)?;
            Some(join(Gate::Choose(0, 1, 2), 3, &[by, &set, &part(wanted, care & !by.truth, most, 3 + set.cost)?]))
        });
    }
    best
}

/// Calls `add` with each gate of `formula`, operands first, and returns the output signal. `variables` gives the signal
/// for each variable, and a variable beyond its end is taken as false.
fn emit(formula: &Formula, variables: &[Signal], add: &mut dyn FnMut(Gate) -> Signal) -> Signal {
    let Some(gate) = formula.gate else {
        return variables.get(formula.variable).copied().unwrap_or_else(|| add(Gate::Constant(false)));
    };
    let at: Vec<Signal> = formula.operands.iter().map(|operand| emit(operand, variables, add)).collect();
    add(gate.with(|operand| at[operand]))
}

/// Searches for a short formula with the truth table `values`, calls `add` with each of its gates, and returns the
/// output signal. Bit n of an index into `values` is `variables[n]`, of which there are at most five. An entry of
/// `None` means "don't care".
pub(super) fn shortest(values: &[Option<bool>], variables: &[Signal], add: &mut dyn FnMut(Gate) -> Signal) -> Signal {
    let mask_where = |wanted: &dyn Fn(Option<bool>) -> bool| {
        (0..).zip(values).map(|(at, &value)| u32::from(wanted(value)) << at).sum()
    };
    let formula =
        search(mask_where(&|value| value == Some(true)), mask_where(&|value| value.is_some()), u32::MAX, DEPTH);
    emit(&formula.expect("splitting on three variables always succeeds"), variables, add)
}

/// Builds the circuit of a totalistic rule, and returns its gates and its output signal. Bit n of `birth` or `survival`
/// is set if a cell with n live neighbours is born or survives. The circuit reads row sums ([`Inputs::Sums`]).
pub(super) fn build(birth: u16, survival: u16) -> (Netlist, Signal) {
    let mut builder = Builder::new(Inputs::Sums);
    // Inputs 0, 3 and 6 are the low bits of the three row sums, 2, 5 and 8 the high bits, and 4 the cell itself.
    let [ones, carry] = full_adder([0, 3, 6], Carry::Shared, |gate| builder.add(gate));
    let [twos, fours] = full_adder([2, 5, 8], Carry::Shared, |gate| builder.add(gate));
    let values: [Option<bool>; 32] = std::array::from_fn(|index| {
        let bit = |variable: usize| index >> variable & 1;
        let sum = bit(0) + 2 * bit(1) + 2 * bit(2) + 4 * bit(3);
        let centre = bit(4);
        // The sum includes the cell itself, so a live cell with a sum of 0, or a dead cell with 9, never occurs. Those
        // entries are "don't care".
        let neighbours = sum.checked_sub(centre).filter(|&neighbours| neighbours <= 8)?;
        Some([birth, survival][centre] >> neighbours & 1 == 1)
    });
    let output = shortest(&values, &[ones, carry, twos, fours, 4], &mut |gate| builder.add(gate));
    (builder.netlist, output)
}
