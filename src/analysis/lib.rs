//! What a pattern is, and what it becomes.
//!
//! A pattern has settled when it is a set of objects that each repeat alone and can never meet. That is proved,
//! not guessed from the population, so a census does not depend on when, or on which engine, the question is asked.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod any_arena;
mod arena;
mod ash;
mod canonical;
mod catalogue;
mod cell;
mod connected;
mod escaping_ships;
mod field;
mod general;
mod growers;
mod growth;
mod identify;
mod identity;
mod inventory;
mod json;
mod kernel;
mod measures;
mod names;
mod object;
mod outcome;
mod period_map;
mod phase;
mod rule_range;
mod separation;
mod series;
mod shape;
mod speed;
mod spotting;
mod stamp;
#[cfg(test)]
mod tests;
mod tiles;

pub use any_arena::{AnyArena, has_census};
pub use arena::{Arena, Fate, LOOK};
pub use ash::Ash;
pub use catalogue::{Catalogue, LONGEST_SHIP};
pub use cell::{Cell, StateCell, listed};
pub use connected::{distant_groups, groups};
pub use general::GeneralArena;
pub use growers::growth;
pub use identify::{DEFAULT_GENERATIONS, MAX_GENERATIONS, budget_for, examine, identify};
pub use identity::Identity;
pub use inventory::Inventory;
pub use measures::Measures;
pub use names::{code_of, name_of, name_under, with_name};
pub use object::{Cycle, PeriodicCluster, Placed};
pub use outcome::PlacementTrial;
pub use period_map::PeriodMap;
pub use phase::in_phase;
pub use rule_range::RuleRange;
pub use shape::{forms_under, influence, normalise, step};
pub use speed::{Direction, Speed};
pub use spotting::{gun_period, ships_at_large};
pub use stamp::Stamp;
