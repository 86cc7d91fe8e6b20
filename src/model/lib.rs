//! What a board is, apart from how it is stepped, stored or shown. Nothing here touches a GPU or a file.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod cells;
mod geometry;
mod lattice;
mod parity;
mod pattern;
pub mod rule;
mod soup;
mod states;
#[cfg(test)]
mod tests;
mod topology;
mod tree;

pub use cells::{BLOCK, Block, BlockPos, Cells, Paint, ones};
pub use geometry::{BigPoint, Bounds, Point, Rect};
pub use lattice::{Isometry, Lattice};
pub use parity::{Parity, Tiling};
pub use pattern::{Body, Pattern, Setting};
pub use rule::{CountSet, Family, RangeRule, Rule, RuleKind, StateMeaning, TwoStateRule};
pub use soup::Soup;
pub use states::{MOST_PLANES, StateCounts};
pub use topology::{Axis, Border, Grid, Join, Topology};
pub use tree::{CellRun, LayerNodes, Node, NodeId, StateSquare, StateTreeBuilder, TooLarge, Tree, TreeBuilder};
