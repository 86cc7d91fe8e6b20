//! What a pattern is, and what it becomes.
//!
//! A pattern has settled when it is a set of objects that each repeat alone and can never meet. That is proved,
//! not guessed from the population, so a census does not depend on when, or on which engine, the question is asked.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod arena;
mod ash;
mod catalogue;
mod connected;
mod escaping_ships;
mod field;
mod growers;
mod growth;
mod identify;
mod identity;
mod inventory;
mod json;
mod kernel;
mod names;
mod object;
mod outcome;
mod phase;
mod separation;
mod series;
mod shape;
mod stamp;
#[cfg(test)]
mod tests;
mod tiles;

pub use arena::{Arena, Fate, LOOK};
pub use ash::Ash;
pub use catalogue::{Catalogue, LONGEST_SHIP};
pub use connected::{distant_groups, groups};
pub use identify::{DEFAULT_GENERATIONS, MAX_GENERATIONS, budget_for, examine, identify};
pub use identity::Identity;
pub use inventory::Inventory;
pub use names::{code_of, name_of, with_name};
pub use object::{Cycle, PeriodicCluster, Placed};
pub use outcome::PlacementTrial;
pub use phase::in_phase;
pub use shape::{forms_under, influence, normalise, step};
pub use stamp::Stamp;
