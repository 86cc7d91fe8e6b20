//! Several SAT solvers that race on one formula, each from another random start. The first answer counts.
//!
//! A solver's time on these problems varies tenfold with its luck, so the race gains even though nothing is shared.
//! Most questions are easy, and for those only the first solver is ever woken.

use std::sync::Arc;
use std::time::Duration;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use glidefield_engine::{Budget, Cancel};
use glidefield_process::machine;

use super::{Formula, Literal};
use crate::reporter::{Reporter, SharedProgress};

/// The first solver has a question to itself for this long.
const HEAD_START: Duration = Duration::from_millis(30);
/// About how many bytes a solver takes for each literal of the formula, with what it learns.
const BYTES_A_LITERAL: u64 = 16;

/// What the solvers say to a question.
pub(super) enum Answer {
    /// There is a solution, in which the variables that were asked about have these values.
    Model(Vec<bool>),
    Impossible,
    /// The time ran out, or the search was stopped.
    Unknown,
}

/// What a solver consults as it works.
struct Supervisor {
    search: Budget,
    question: Budget,
    progress: Arc<SharedProgress>,
}

impl Callbacks for Supervisor {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.progress.add_tried(1);
        }
    }

    fn stop(&self) -> bool {
        self.search.is_spent() || self.question.is_spent()
    }
}

struct Racer {
    solver: Solver<Supervisor>,
    /// How many of the formula's literals the solver has been given.
    given: usize,
}

impl Racer {
    /// Solver `number` of the race.
    fn new(number: usize, reporter: &Reporter) -> Self {
        let options =
            SolverOpts { random_seed: 1.0 + number as f64, rnd_init_act: number > 0, ..SolverOpts::default() };
        let progress = Arc::clone(&reporter.progress);
        let supervisor = Supervisor { search: reporter.budget.clone(), question: Budget::default(), progress };
        Self { solver: Solver::new(options, supervisor), given: 0 }
    }

    fn translated(&mut self, literal: Literal) -> Lit {
        Lit::new(self.solver.var_of_int(literal.variable() - 1), literal.is_positive())
    }

    /// Gives the solver the clauses that it lacks, and asks it for the `shown` variables of a solution in which the
    /// `assumed` literals are true.
    fn answer(&mut self, formula: &Formula, assumed: &[Literal], shown: &[Literal], budget: Budget) -> Answer {
        self.solver.cb_mut().question = budget;
        let mut clause = Vec::new();
        for (count, literals) in formula.literals[self.given..].split_inclusive(|&it| it == Literal::FALSE).enumerate()
        {
            if count % 1024 == 1023 && self.solver.cb().stop() {
                return Answer::Unknown;
            }
            clause.clear();
            clause.extend(literals[..literals.len() - 1].iter().map(|&literal| self.translated(literal)));
            self.solver.add_clause_reuse(&mut clause);
            self.given += literals.len();
        }
        let assumed: Vec<Lit> = assumed.iter().map(|&literal| self.translated(literal)).collect();
        let shown: Vec<Lit> = shown.iter().map(|&literal| self.translated(literal)).collect();
        let result = self.solver.solve_limited(&assumed);
        if result == lbool::TRUE {
            return Answer::Model(shown.into_iter().map(|it| self.solver.value_lit(it) == lbool::TRUE).collect());
        }
        if result == lbool::FALSE { Answer::Impossible } else { Answer::Unknown }
    }
}

pub(super) struct Portfolio {
    pub formula: Formula,
    racers: Vec<Racer>,
}

impl Portfolio {
    /// A solver of `formula` for each of the search's threads, or as many as fit in half of the memory.
    pub(super) fn new(formula: Formula, reporter: &Reporter) -> Self {
        let room = machine::memory() / 2 / (BYTES_A_LITERAL * formula.literals.len() as u64).max(1);
        let count = reporter.threads.min(room.max(1) as usize);
        Self { formula, racers: (0..count).map(|number| Racer::new(number, reporter)).collect() }
    }

    /// Seeks a solution in which the `assumed` literals are true, until `budget` is spent, and gives the values of the
    /// `shown` variables. Neither list may hold a constant.
    pub(super) fn ask(&mut self, assumed: &[Literal], shown: &[Literal], budget: &Budget) -> Answer {
        let formula = &self.formula;
        if let [only] = &mut self.racers[..] {
            return only.answer(formula, assumed, shown, budget.clone());
        }
        let answer = self.racers[0].answer(formula, assumed, shown, Budget::lasting(HEAD_START));
        if !matches!(answer, Answer::Unknown) {
            return answer;
        }
        let is_won = Cancel::default();
        let race = |racer: &mut Racer| {
            let answer = racer.answer(formula, assumed, shown, budget.clone().cancelled_by(&is_won));
            is_won.cancel();
            answer
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = self.racers.iter_mut().map(|racer| scope.spawn(|| race(racer))).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            let mut answers = joined.map(|answer| answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            answers.find(|answer| !matches!(answer, Answer::Unknown)).unwrap_or(Answer::Unknown)
        })
    }
}
