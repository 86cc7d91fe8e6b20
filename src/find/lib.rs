//! Searches for a pattern that does something: a parent, a still life, an oscillator or spaceship, or a placement.
//!
//! A [`Problem`] says what is wanted, and a [`Search`] works on it in the background. Whatever the method, each
//! [`Solution`] has been run on the reference engine before it is handed over, and a search calls itself exhausted only
//! if it has handed over every solution that there is.
//!
//! | Problem | Method | Start reading at |
//! | --- | --- | --- |
//! | [`Parent`], [`StillLife`] | A SAT solver, with a falling bound on the population | `sat/mod.rs` |
//! | [`Periodic`] | Backtracking over the cells of every phase | `periodic/mod.rs` |
//! | [`Placements`] | Running each placement that reacts | `placements/mod.rs` |

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod agenda;
mod drawing;
mod error;
mod parent;
mod periodic;
mod placements;
mod reference;
mod reporter;
mod sat;
mod search;
mod ships;
mod solution;
mod still_life;
mod ternary;
#[cfg(test)]
mod tests;

pub use drawing::{UNKNOWN_STATE, keeping_marks, plain_rule};
pub use error::FindError;
pub use parent::Parent;
pub use periodic::{Periodic, Symmetry};
pub use placements::{Goal, Listing, Piece, Placements};
pub use reporter::{Limits, News, Progress, Summary};
pub use search::{Problem, Search};
pub use ships::{Change, Flight, Ship, Traffic};
pub use solution::{Mess, Outcome, Placement, Solution};
pub use still_life::{StillLife, unstable_cells};
