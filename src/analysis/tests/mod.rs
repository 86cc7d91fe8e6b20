//! Tests of the crate as a whole.

mod identify;
mod ranges;
