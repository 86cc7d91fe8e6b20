//! Jobs that both front ends do: setting up a board, folding it, and showing or reading it as text.

mod fold;
mod half_blocks;
mod letters;
mod start;

pub use fold::{FoldError, fold};
pub use half_blocks::{half_blocks, picture_area};
pub use letters::read_letters;
pub use start::{BoardError, BoardOptions, Random, Start, move_to, opening};
