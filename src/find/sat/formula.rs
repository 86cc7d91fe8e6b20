//! A Boolean formula in conjunctive normal form, with clauses that say that cells follow a rule, and that count them.
//!
//! A rule's clauses are its prime implicants: the partly known neighbourhoods that decide the next state, and no longer
//! would if any cell were forgotten. With all of them, unit propagation draws every conclusion that one neighbourhood
//! allows.

use std::ops::Not;

use glidefield_model::TwoStateRule;

use crate::FindError;
use crate::drawing::Drawing;
use crate::ternary::{self, LIVE, NEIGHBOURHOODS, NEXT, UNKNOWN, WEIGHTS};

/// The most clauses that a problem's cells may need. Each solver takes about half a gigabyte for so many.
const MOST_CLAUSES: u128 = 1 << 23;

/// A variable or its negation: twice the variable's number, plus 1 if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Literal(u32);

impl Literal {
    /// Variable 0 is always true. It stands for known cells, and never reaches a solver.
    pub(crate) const TRUE: Self = Self(0);
    pub(crate) const FALSE: Self = Self(1);

    pub(crate) fn constant(value: bool) -> Self {
        Self::TRUE.equal_to(value)
    }

    /// The literal that says that this one has `value`.
    pub(crate) fn equal_to(self, value: bool) -> Self {
        if value { self } else { !self }
    }

    pub(super) fn variable(self) -> u32 {
        self.0 / 2
    }

    pub(super) fn is_positive(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A partly known neighbourhood that decides the centre's next state. The masks have a bit for each of the nine cells.
struct Implicant {
    known: u16,
    live: u16,
    next: bool,
}

fn prime_implicants(rule: &TwoStateRule) -> Vec<Implicant> {
    let table = ternary::possibilities(rule);
    let decides = |number: usize| (table[number].dead & table[number].live) >> NEXT == 0;
    let mut primes = Vec::new();
    for number in (0..NEIGHBOURHOODS).filter(|&number| decides(number)) {
        let mut implicant = Implicant { known: 0, live: 0, next: table[number].live >> NEXT == 1 };
        let mut is_prime = true;
        for (place, &weight) in WEIGHTS[..NEXT].iter().enumerate() {
            let state = ternary::digit(number, place);
            if state != UNKNOWN {
                implicant.known |= 1 << place;
                implicant.live |= u16::from(state == LIVE) << place;
                is_prime &= !decides(number - usize::from(weight) * usize::from(state));
            }
        }
        if is_prime {
            primes.push(implicant);
        }
    }
    primes
}

/// One table, in the form from which its clauses are made.
struct Step {
    table: TwoStateRule,
    implicants: Vec<Implicant>,
}

/// Clauses, which are only ever added to.
pub(crate) struct Formula {
    /// The step of the drawing's own generation, and then that of the next if the background alternates.
    steps: Vec<Step>,
    /// The number of the latest variable.
    pub(super) variables: u32,
    /// The literals of all clauses, with [`Literal::FALSE`] after each clause.
    pub(super) literals: Vec<Literal>,
}

impl Formula {
    /// An empty formula for cells under the rule of `drawing`.
    pub(crate) fn new(drawing: &Drawing) -> Self {
        let tables = std::iter::once(drawing.table).chain(drawing.odd_table);
        let steps = tables.map(|table| Step { table, implicants: prime_implicants(&table) }).collect();
        Self { steps, variables: 0, literals: Vec::new() }
    }

    /// Fails, with `advice` on what to make smaller, if there is no room for the rule's clauses of so many `cells`.
    pub(crate) fn check_room(&self, cells: u128, advice: &str) -> Result<(), FindError> {
        let clauses: usize = self.steps.iter().map(|step| step.implicants.len()).sum();
        let most = MOST_CLAUSES / clauses.max(128) as u128;
        if cells > most {
            return Err(FindError::TooLarge(format!("it has over {most} unknown cells; {advice}")));
        }
        Ok(())
    }

    pub(crate) fn variable(&mut self) -> Literal {
        self.variables += 1;
        Literal(2 * self.variables)
    }

    /// Requires at least one of `literals` to be true.
    pub(crate) fn clause(&mut self, literals: impl IntoIterator<Item = Literal>) {
        push_clause(&mut self.literals, literals);
    }

    /// Requires the `neighbourhood`, whose cells are in the order of their bits, to give its centre the state `next`.
    /// It is `distance` generations before or after the drawing.
    pub(crate) fn follows_rule(&mut self, distance: u32, neighbourhood: [Literal; 9], next: Literal) {
        let Step { table, implicants } = &self.steps[distance as usize % self.steps.len()];
        if neighbourhood.iter().all(|cell| cell.variable() == 0) {
            let index = (0..9).map(|bit| usize::from(neighbourhood[bit] == Literal::TRUE) << bit).sum();
            return push_clause(&mut self.literals, [next.equal_to(table.next(index))]);
        }
        for implicant in implicants {
            let known = (0..9).filter(|bit| implicant.known >> bit & 1 == 1);
            let differing = known.map(|bit| neighbourhood[bit].equal_to(implicant.live >> bit & 1 == 0));
            push_clause(&mut self.literals, [next.equal_to(implicant.next)].into_iter().chain(differing));
        }
    }

    /// Adds a totalizer, which is a tree of sums in unary. Entry `n` of the result is true if more than `n` of `inputs`
    /// are, so assuming it false allows at most `n`. There is an entry for each input, but at most `length` entries.
    /// The sums hold only if `condition` is true.
    pub(super) fn counter(&mut self, inputs: &[Literal], length: usize, condition: Literal) -> Vec<Literal> {
        if inputs.len() <= 1 {
            return inputs.to_vec();
        }
        let (left, right) = inputs.split_at(inputs.len() / 2);
        let left = self.counter(left, length, condition);
        let right = self.counter(right, length, condition);
        let sum: Vec<Literal> = (0..length.min(inputs.len())).map(|_| self.variable()).collect();
        let at_least = |count: usize, of: &[Literal]| if count == 0 { Literal::TRUE } else { of[count - 1] };
        for from_left in 0..=left.len().min(sum.len()) {
            for from_right in 0..=right.len().min(sum.len() - from_left) {
                let both = at_least(from_left + from_right, &sum);
                self.clause([!at_least(from_left, &left), !at_least(from_right, &right), both, !condition]);
            }
        }
        sum
    }
}

/// Appends a clause to `all`, without its false constants. A clause that has a true constant is left out.
fn push_clause(all: &mut Vec<Literal>, literals: impl IntoIterator<Item = Literal>) {
    let start = all.len();
    for literal in literals {
        if literal == Literal::TRUE {
            return all.truncate(start);
        }
        if literal != Literal::FALSE {
            all.push(literal);
        }
    }
    all.push(Literal::FALSE);
}
