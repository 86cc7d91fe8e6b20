//! The solutions of a formula, in rising order of population.
//!
//! Each solution that a solver finds goes into a *pool*, and a clause rules it out from then on. The pool's smallest
//! are handed over once the solvers have shown that nothing outside the pool is smaller. That proof can take far longer
//! than finding a solution, so unless every solution is wanted it is given up after a few seconds. The pool is then
//! filled to the number that is wanted, and handed over in order. Either way, none is smaller than one before it.

use std::collections::BTreeSet;
use std::time::Duration;

use glidefield_engine::Budget;
use glidefield_model::{Cells, Point, Rect};

use super::portfolio::{Answer, Portfolio};
use super::{Formula, Literal};
use crate::drawing::bounds_of;
use crate::reporter::{Coverage, Reporter};
use crate::{FindError, Solution};

/// How long a smaller solution is sought by bounding the whole population, before it is sought patch by patch.
const FIRST_DESCENT: Duration = Duration::from_millis(500);
/// A solution with more free cells live than this is thinned patch by patch at once.
const FEW_CELLS: usize = 60;
/// How long a solution is thinned patch by patch.
const THINNING: Duration = Duration::from_secs(3);
/// How long one patch is worked on.
const PATCH_TIME: Duration = Duration::from_millis(50);
/// The side of the smallest patch, in cells.
const FIRST_PATCH_SIDE: i64 = 8;
/// The most solutions of one population that are gathered and sorted, so that their order does not depend on luck.
const MOST_TIES: usize = 256;
/// The population is not bounded as a whole if the free cells times the bound is over this, which is about the number
/// of clauses that it would take.
const MOST_COUNTER_CLAUSES: usize = 1 << 22;

/// A cell that a solution may have live or dead.
pub(crate) struct FreeCell {
    pub place: Point,
    pub variable: Literal,
}

/// One solution. These sort by population first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Choice {
    population: usize,
    /// The free cells that are live.
    cells: Vec<Point>,
}

/// How the attempt to find a solution ended.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    Found,
    Impossible,
    GivenUp,
}

struct Enumeration<'a> {
    portfolio: Portfolio,
    free: &'a [FreeCell],
    variables: Vec<Literal>,
    /// The live cells that every solution has.
    kept: &'a Cells,
    /// The count of the live free cells, as [`Formula::counter`] gives it.
    counter: Vec<Literal>,
    pool: BTreeSet<Choice>,
    /// No solution outside the pool has fewer live free cells than this, except those already handed over.
    floor: usize,
    reporter: &'a Reporter,
}

/// Hands over the solutions of `formula`, the smallest first. Each has the `kept` cells and some of the `free` ones.
/// `patience` is how long to go on seeking a smaller one, unless all are wanted. `check` runs the cells of one on the
/// reference engine.
pub(crate) fn smallest_first(
    formula: Formula,
    free: &[FreeCell],
    kept: &Cells,
    patience: Duration,
    reporter: &Reporter,
    check: impl Fn(Cells) -> Result<Solution, FindError>,
) -> Result<Coverage, FindError> {
    let mut all = Enumeration {
        portfolio: Portfolio::new(formula, reporter),
        free,
        variables: free.iter().map(|cell| cell.variable).collect(),
        kept,
        counter: Vec::new(),
        pool: BTreeSet::new(),
        floor: 0,
        reporter,
    };
    let hand_over = |choice: Choice| {
        if reporter.wanted() != Some(0) {
            reporter.found(check(kept.iter().chain(choice.cells).collect())?);
        }
        Ok::<(), FindError>(())
    };
    let mut coverage = Coverage::Partial;
    while !reporter.should_stop() {
        if all.pool.is_empty() && all.attempt(&[], &Budget::default()) == Attempt::Impossible {
            coverage = Coverage::Whole;
            break;
        }
        if !all.minimise(patience) {
            coverage = all.fill();
            break;
        }
        let least = all.least();
        all.gather_ties(patience);
        while all.pool.first().is_some_and(|choice| choice.population == least) {
            all.pool.pop_first().map_or(Ok(()), hand_over)?;
        }
    }
    for choice in all.pool {
        hand_over(choice)?;
    }
    Ok(coverage)
}

impl Enumeration<'_> {
    /// The live free cells of the pool's smallest solution.
    fn least(&self) -> usize {
        self.pool.first().map_or(0, |choice| choice.population)
    }

    /// Seeks a new solution in which the `assumed` literals are true, and adds it to the pool.
    fn attempt(&mut self, assumed: &[Literal], budget: &Budget) -> Attempt {
        if budget.is_spent() || self.reporter.should_stop() {
            return Attempt::GivenUp;
        }
        let values = match self.portfolio.ask(assumed, &self.variables, budget) {
            Answer::Model(values) => values,
            Answer::Impossible => return Attempt::Impossible,
            Answer::Unknown => return Attempt::GivenUp,
        };
        let states = || self.free.iter().zip(values.iter().copied());
        self.portfolio.formula.clause(states().map(|(cell, is_live)| cell.variable.equal_to(!is_live)));
        let cells: Vec<Point> = states().filter(|&(_, is_live)| is_live).map(|(cell, _)| cell.place).collect();
        if self.pool.is_empty() || cells.len() < self.least() {
            self.reporter.progress.set_partial(self.kept.iter().chain(cells.iter().copied()).collect());
        }
        self.pool.insert(Choice { population: cells.len(), cells });
        Attempt::Found
    }

    /// Seeks a new solution with at most `most` live free cells, and adds it to the pool.
    fn attempt_within(&mut self, most: usize, budget: &Budget) -> Attempt {
        if most < self.floor {
            return Attempt::Impossible;
        }
        if most >= self.counter.len() && most < self.free.len() {
            // Leave room for the bound to rise, so that a counter is seldom made again.
            let length = most + most / 4 + 4;
            if length * self.free.len() > MOST_COUNTER_CLAUSES {
                return Attempt::GivenUp;
            }
            self.counter = self.portfolio.formula.counter(&self.variables, length, Literal::TRUE);
        }
        let bound = self.counter.get(most).map(|&is_over| !is_over);
        let attempt = self.attempt(bound.as_slice(), budget);
        if attempt == Attempt::Impossible {
            self.floor = most + 1;
        }
        attempt
    }

    /// Seeks ever smaller solutions until `budget` is spent. Returns whether the pool's smallest is proved least.
    fn descend(&mut self, budget: &Budget) -> bool {
        while self.least() > self.floor {
            if self.attempt_within(self.least() - 1, budget) == Attempt::GivenUp {
                return false;
            }
        }
        true
    }

    /// Makes the pool's smallest solution as small as it can. Returns whether that is proved least.
    fn minimise(&mut self, patience: Duration) -> bool {
        if self.least() <= FEW_CELLS && self.descend(&Budget::lasting(FIRST_DESCENT)) {
            return true;
        }
        // Thinning helps only to find the first solution. Those after it are but a cell or two larger.
        if self.floor == 0 {
            self.thin(&Budget::lasting(THINNING));
        }
        self.descend(&self.effort(patience))
    }

    /// The time for a proof: `patience`, or no limit if every solution is wanted.
    fn effort(&self, patience: Duration) -> Budget {
        if self.reporter.wanted().is_some() { Budget::lasting(patience) } else { Budget::default() }
    }

    /// Takes cells out of the pool's smallest solution, by solving one patch of it again at a time, until `budget` is
    /// spent. Whenever no patch gains, the patches are made larger, until one would hold the whole solution.
    fn thin(&mut self, budget: &Budget) {
        let Some(area) = bounds_of(self.free.iter().map(|cell| &cell.place)) else { return };
        let mut side = FIRST_PATCH_SIDE;
        while (side as u128) < area.width().max(area.height()) {
            // Each free cell lies in four patches, whose corners are on a grid of half their side.
            let corner =
                |place: Point| place.offset(-(place.x - area.min.x) % (side / 2), -(place.y - area.min.y) % (side / 2));
            let corners: BTreeSet<Point> = self.free.iter().map(|cell| corner(cell.place)).collect();
            let before = self.least();
            for corner in corners {
                if budget.is_spent() || self.reporter.should_stop() {
                    return;
                }
                self.thin_patch(&Rect::spanning(corner, corner.offset(side - 1, side - 1)), budget);
            }
            if self.least() == before {
                side += 2;
            }
        }
    }

    /// Seeks solutions that are like the pool's smallest outside `patch`, and have ever fewer cells inside.
    fn thin_patch(&mut self, patch: &Rect, budget: &Budget) {
        let best: Cells = self.pool.first().into_iter().flat_map(|choice| choice.cells.iter().copied()).collect();
        let count = best.cropped(patch).count() as usize;
        if count == 0 {
            return;
        }
        let fixed = self.least() - count;
        let (inside, outside): (Vec<_>, Vec<_>) = self.free.iter().partition(|cell| patch.contains(cell.place));
        let inside: Vec<Literal> = inside.iter().map(|cell| cell.variable).collect();
        // The patch's counter holds only while `is_open` is assumed. Once that is false for good, the solvers drop it.
        let is_open = self.portfolio.formula.variable();
        let counter = self.portfolio.formula.counter(&inside, count, is_open);
        let mut assumed = vec![is_open];
        assumed.extend(outside.iter().map(|cell| cell.variable.equal_to(best.contains(cell.place))));
        while self.least() > fixed && !budget.is_spent() {
            assumed.push(!counter[self.least() - fixed - 1]);
            if self.attempt(&assumed, &Budget::lasting(PATCH_TIME)) != Attempt::Found {
                break;
            }
        }
        self.portfolio.formula.clause([!is_open]);
    }

    /// Adds to the pool the other solutions that are as small as its smallest.
    fn gather_ties(&mut self, patience: Duration) {
        let budget = self.effort(patience);
        for _ in 0..MOST_TIES {
            if self.attempt_within(self.least(), &budget) != Attempt::Found {
                return;
            }
        }
    }

    /// Adds solutions of any size to the pool, until it has as many as are wanted or there are no more.
    fn fill(&mut self) -> Coverage {
        while self.reporter.wanted().is_none_or(|wanted| (self.pool.len() as u64) < wanted) {
            match self.attempt(&[], &Budget::default()) {
                Attempt::Found => {}
                Attempt::Impossible => return Coverage::Whole,
                Attempt::GivenUp => break,
            }
        }
        Coverage::Partial
    }
}
