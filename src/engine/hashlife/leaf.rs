//! What HashLife needs of its smallest squares. The rest of the engine is the same for every rule.

use glidefield_model::rule::Rgb;
use glidefield_model::{Block, Paint, Rule, TooLarge, Tree};
use glidefield_vector::InstructionSet;

use super::pool::Item;
use super::shaping::Root;
use super::stepping::Jump;
use super::store::{Id, Stop, Store};

pub(crate) trait Leaf: Item {
    /// The base-2 logarithm of the side, up to 5.
    const LEVEL: u32;
    /// The shift of a view from which whole squares are drawn, and not their cells.
    const DISTANT: u32;
    /// A rule, ready to step such leaves.
    type Program: Send + Sync;

    fn program(rule: &Rule, set: InstructionSet) -> Self::Program;

    /// The leaf whose rows have these cells in state 1.
    fn of_rows(row: impl Fn(usize) -> u32) -> Self;

    /// The cells of a row that are not in state 0.
    fn row(&self, y: usize) -> u32;

    /// The cells in any state but 0, or only in the `odd` ones.
    fn count(&self, odd: bool) -> u32;

    /// The sum of the `colours` of the cells that are not in state 0.
    fn tint(&self, colours: &[Rgb]) -> [f32; 3];

    /// The middle half of the square that four leaves make.
    fn middle(four: [&Self; 4]) -> Self;

    /// This leaf after painting the cells of `brush` on it.
    fn painted(&self, brush: &Self, paint: Paint) -> Self;

    /// Finds and memoises the results of a `batch` of squares that are made of leaves.
    fn step(jump: &mut Jump<'_, Self>, batch: &[Id], generations: u32) -> Result<(), Stop>;

    /// The planes of a square of 64 × 64 cells.
    fn block(store: &Store<Self>, id: Id, planes: &mut [Block]);

    /// Interns the squares of `tree` in `store`, and returns their root.
    fn import(store: &mut Store<Self>, tree: &Tree) -> Result<Root, Stop>;

    /// Copies the squares under `root` out of `store`.
    fn export(store: &Store<Self>, root: Root) -> Result<Tree, TooLarge>;
}
