//! Tests of the crate as a whole.

mod classics;
mod identify;
mod ranges;
