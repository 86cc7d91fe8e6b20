//! Jobs that both front ends do: setting up a board, folding it, and showing or reading it as text.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod fold;
mod half_blocks;
mod letters;
mod start;
#[cfg(test)]
mod tests;

pub use fold::{FoldError, fold};
pub use half_blocks::{half_blocks, picture_area};
pub use letters::read_letters;
pub use start::{BoardError, BoardOptions, Random, Start, move_to, opening};
