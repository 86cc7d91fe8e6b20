//! Tests of the crate as a whole.

mod arena;
mod families;
mod shaders;
