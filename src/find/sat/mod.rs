//! Problems that a SAT solver answers, with the smallest solution first.
//!
//! `formula.rs` turns the rule into clauses, `portfolio.rs` runs a solver on each core, and `smallest.rs` asks them for
//! solutions under a falling bound on the population.

mod formula;
mod portfolio;
mod smallest;

pub(crate) use formula::{Formula, Literal};
pub(crate) use smallest::{FreeCell, smallest_first};
