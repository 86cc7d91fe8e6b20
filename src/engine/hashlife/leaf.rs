//! What HashLife needs of its smallest squares. The rest of the engine is the same for every rule.

use glidefield_model::rule::Rgb;
use glidefield_model::{Block, Paint, Rule, TooLarge, Tree};
use glidefield_vector::InstructionSet;

use super::pool::Item;
use super::shaping::Root;
use super::stepping::Jump;
use super::store::{Id, Stop, Store};
use super::streams::Window;
use crate::RuleKernel;

/// The smallest node of HashLife's quadtree: a square of cells, stored directly.
pub(crate) trait Leaf: Item {
    /// The base-2 logarithm of a leaf's side in cells. It is at most 5.
    const LEVEL: u32;
    /// When a pixel is at least 2^`DISTANT` cells wide, quadtree nodes are drawn by their average, not cell by cell.
    const DISTANT: u32;
    /// A rule, compiled to the form that steps leaves of this type.
    type Program: Send + Sync;

    /// Prepares `rule`. `kernel` says when a two-state rule is compiled to machine code.
    fn program(rule: &Rule, set: InstructionSet, kernel: RuleKernel) -> Self::Program;

    /// The leaf whose row `y` has a cell in state 1 for each set bit of `row(y)`, and state 0 elsewhere.
    fn of_rows(row: impl Fn(usize) -> u32) -> Self;

    /// A bit mask of the cells in row `y` that are not in state 0.
    fn row(&self, y: usize) -> u32;

    /// The number of cells whose state is not 0, or if `odd` is set, the number whose state is odd.
    fn count(&self, odd: bool) -> u32;

    /// The sums of red, green and blue over the cells that are not in state 0. `colours` has a colour for each state.
    fn tint(&self, colours: &[Rgb]) -> [f32; 3];

    /// The leaf at the centre of the 2 × 2 square of leaves `four`, which are in reading order.
    fn middle(four: [&Self; 4]) -> Self;

    /// This leaf after painting the cells of `brush` on it.
    fn painted(&self, brush: &Self, paint: Paint) -> Self;

    /// For each quadtree node in `batch`, whose four children are leaves, computes its middle half after `generations`,
    /// and memoises that. Fails if there is no room for a new leaf.
    fn step(jump: &mut Jump<'_, Self>, batch: &[Id], generations: u32) -> Result<(), Stop>;

    /// The 2 × 2 square of leaves `four`, now and one period of a glider later, on a dead background. `None` if streams
    /// are not looked for under this kind of rule.
    fn window(program: &Self::Program, four: [&Self; 4]) -> Option<Window>;

    /// Writes the 64 × 64 cells of the quadtree node `id` to `planes`, which has a bitmap for each bit of the cells'
    /// states.
    fn block(store: &Store<Self>, id: Id, planes: &mut [Block]);

    /// The id of the square with the 64 × 64 cells of `planes`, which has a bitmap for each bit of the cells' states.
    fn of_block(store: &mut Store<Self>, planes: &[Block]) -> Result<Id, Stop>;

    /// Adds the nodes of `tree` to `store`, reusing equal nodes, and returns their root.
    fn import(store: &mut Store<Self>, tree: &Tree) -> Result<Root, Stop>;

    /// Copies the quadtree under `root` out of `store`, as a standalone tree.
    fn export(store: &Store<Self>, root: Root) -> Result<Tree, TooLarge>;
}
