//! What a pattern is, and what it becomes.
//!
//! A pattern has settled when it is a set of objects that each repeat alone and can never meet. That is proved,
//! not guessed from the population, so a census does not depend on when, or on which engine, the question is asked.

mod arena;
mod ash;
mod field;
mod growth;
mod identify;
mod identity;
mod kernel;
mod object;
mod separation;
mod series;
mod shape;

pub use arena::{Arena, Fate};
pub use ash::Ash;
pub use identify::{DEFAULT_GENERATIONS, budget_for, identify};
pub use identity::{Identity, with_name};
