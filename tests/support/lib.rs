//! The harness and the helpers that the tests of all the crates share.
//!
//! Rust's own harness cannot say at run time that a test is ignored, and has no deadline. This one does both. A crate
//! uses it by setting `harness = false` in its manifest, and by these lines at its root:
//!
//! ```text
//! #[cfg(test)]
//! #[macro_use]
//! extern crate glidefield_testing;
//! #[cfg(test)]
//! use glidefield_testing::main;
//! ```
//!
//! Every `#[test]` in the crate is then ours, and may list what it needs: `#[test(Gpu, Program("bgolly"))]`.

pub mod boards;
mod deadline;
pub mod files;
pub mod golly;
mod harness;
mod need;
#[cfg(feature = "front-end")]
pub mod pictures;
pub mod process;
pub mod rules;
#[cfg(feature = "gpu")]
pub mod shaders;
pub mod shim;

pub use glidefield_test_macros::test;
pub use harness::{Test, is_long_run, main};
pub use inventory;
pub use need::Need;
