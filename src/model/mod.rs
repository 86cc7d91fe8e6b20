//! What a board is, apart from how it is stepped, stored or shown. Nothing here touches a GPU or a file.

mod cells;
mod geometry;
mod lattice;
mod pattern;
pub mod rule;
mod soup;
mod states;
mod topology;
mod tree;

pub(crate) use cells::ones;
pub use cells::{BLOCK, Block, BlockPos, Cells, Paint};
pub use geometry::{BigPoint, Bounds, Point, Rect};
pub(crate) use lattice::Isometry;
pub use lattice::Lattice;
pub use pattern::{Body, Pattern, Setting};
pub use rule::{Counts, Family, RangeRule, Rule, TwoStateRule};
pub use soup::Soup;
pub use states::{MOST_PLANES, StateCounts};
pub use topology::{Axis, Border, Grid, Join, Topology};
pub(crate) use tree::{Layers, Square, StateTreeBuilder, TreeBuilder};
pub use tree::{Node, NodeId, Run, TooLarge, Tree};
