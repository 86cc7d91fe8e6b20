//! Tests of the crate as a whole.

mod stored;
mod tuning;
