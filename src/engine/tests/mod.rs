//! Tests of the crate as a whole.

mod conformance;
mod engines;
mod faults;
mod golly;
mod hardware;
mod parity;
mod ranges;
mod shaders;
mod states;
pub(crate) mod streams;
