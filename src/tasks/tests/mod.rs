//! Tests of the crate as a whole.

mod folding;
