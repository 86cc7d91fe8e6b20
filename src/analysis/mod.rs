//! What a pattern is, and what it becomes.
//!
//! A pattern has settled when it is a set of objects that each repeat alone and can never meet. That is proved,
//! not guessed from the population, so a census does not depend on when, or on which engine, the question is asked.

mod arena;
mod ash;
mod catalogue;
mod field;
mod flights;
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
mod tiles;

pub(crate) use arena::LOOK;
pub use arena::{Arena, Fate};
pub use ash::Ash;
pub(crate) use catalogue::{Catalogue, LONGEST_SHIP};
pub use identify::{DEFAULT_GENERATIONS, MAX_GENERATIONS, budget_for, examine, identify};
pub use identity::Identity;
pub use inventory::{Inventory, Sort};
pub use names::{name_of, with_name};
pub(crate) use object::{Body, Placed};
pub use outcome::Trial;
pub use phase::in_phase;
pub(crate) use shape::normalise;
pub(crate) use stamp::Stamp;
