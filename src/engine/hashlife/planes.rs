//! Squares of 8 × 8 cells with any number of states, in which boards enter and leave HashLife.
//!
//! Such a square is a leaf of [`super::many_states`], and four leaves of [`super::small_leaves`].

use glidefield_model::rule::Rgb;
use glidefield_model::{Block, LayerNodes, MOST_PLANES, Parity, StateSquare, StateTreeBuilder, TooLarge, Tree};
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::shaping::Root;
use super::store::{BLANK, Id, Stop, Store};

/// The level of a square of 8 × 8 cells.
pub(super) const LEVEL: u32 = 3;

/// As in Golly, a tree's squares start at an even column and an odd row.
pub(super) const CORNER: Parity = Parity { odd_column: false, odd_row: true, odd_generation: false };

/// 8 × 8 cells: a 64-bit word for each bit of the cells' states, with a byte for each row.
pub(crate) type Planes = [u64; MOST_PLANES];

/// A kind of leaf of which squares of 8 × 8 cells can be made.
pub(super) trait InPlanes: Leaf {
    /// The cells of the square `id`.
    fn planes(store: &Store<Self>, id: Id) -> Planes;

    /// The id of the square with these cells, which is added if it is new.
    fn square(store: &mut Store<Self>, planes: &Planes) -> Result<Id, Stop>;
}

/// The sums of red, green and blue over the cells that are not in state 0. `colours` has a colour for each state.
pub(super) fn tint(planes: &Planes, colours: &[Rgb]) -> [f32; 3] {
    let states = StateSquare::states(planes).into_iter().filter(|&state| state != 0);
    states.fold([0.0; 3], |sum, state| [0, 1, 2].map(|at| sum[at] + f32::from(colours[usize::from(state)][at])))
}

/// Writes the 64 × 64 cells of the square `id` to `blocks`, which has a bitmap for each bit of the cells' states.
pub(super) fn block<L: InPlanes>(store: &Store<L>, id: Id, blocks: &mut [Block]) {
    blocks.fill([0; 64]);
    draw(store, id, 6, 0, 0, blocks);
}

/// Draws the square `id`, of 2^`level` cells a side, with its top left cell at `x` and `y` in `blocks`.
fn draw<L: InPlanes>(store: &Store<L>, id: Id, level: u32, x: usize, y: usize, blocks: &mut [Block]) {
    if id == BLANK {
        return;
    }
    if level == LEVEL {
        for (block, cells) in blocks.iter_mut().zip(L::planes(store, id)) {
            for (row, byte) in block[y..].iter_mut().zip(cells.to_le_bytes()) {
                *row |= u64::from(byte) << x;
            }
        }
        return;
    }
    let half = 1 << (level - 1);
    for (at, child) in store.children(id).into_iter().enumerate() {
        draw(store, child, level - 1, x + at % 2 * half, y + at / 2 * half, blocks);
    }
}

/// The id of the square of 64 × 64 cells in `blocks`, which has a bitmap for each bit of the cells' states.
pub(super) fn of_block<L: InPlanes>(store: &mut Store<L>, blocks: &[Block]) -> Result<Id, Stop> {
    let occupied: Block = std::array::from_fn(|y| blocks.iter().fold(0, |all, block| all | block[y]));
    of_part(store, blocks, &occupied, 6, 0, 0)
}

/// The id of the square of 2^`level` cells a side whose top left cell is at `x` and `y` in `blocks`.
fn of_part<L: InPlanes>(
    store: &mut Store<L>,
    blocks: &[Block],
    occupied: &Block,
    level: u32,
    x: usize,
    y: usize,
) -> Result<Id, Stop> {
    let side = 1 << level;
    let columns = occupied[y..y + side].iter().fold(0, |all, row| all | row);
    if columns >> x << (64 - side) == 0 {
        return Ok(BLANK);
    }
    if level == LEVEL {
        let mut planes = [0; MOST_PLANES];
        for (plane, block) in planes.iter_mut().zip(blocks) {
            *plane = u64::from_le_bytes(std::array::from_fn(|row| (block[y + row] >> x) as u8));
        }
        return L::square(store, &planes);
    }
    let mut four = [BLANK; 4];
    for (at, id) in four.iter_mut().enumerate() {
        *id = of_part(store, blocks, occupied, level - 1, x + at % 2 * side / 2, y + at / 2 * side / 2)?;
    }
    store.join(four)
}

/// Adds the squares of `tree` to `store`, and returns their root, padded to the least size that a root may have.
pub(super) fn import<L: InPlanes>(store: &mut Store<L>, tree: &Tree) -> Result<Root, Stop> {
    let id = tree.fold_states(&mut |square| match square {
        StateSquare::Leaf(planes) => L::square(store, &planes),
        StateSquare::Branch(_, quarters) => store.join(quarters),
    })?;
    let mut root = Root { id, level: tree.level() };
    if root.level == L::LEVEL {
        // The tree is a single leaf. Centre it in a square of twice the side, by moving each of its quarters to the
        // inner corner of a new leaf.
        let mut four = [BLANK; 4];
        for (at, quarter) in four.iter_mut().enumerate() {
            *quarter = store.middle(std::array::from_fn(|part| if part == 3 - at { id } else { BLANK }), LEVEL + 1)?;
        }
        root = Root { id: store.join(four)?, level: LEVEL + 1 };
    }
    store.expand(root, Root::EMPTY.level)
}

/// Copies the quadtree under `root` out of `store`, as a standalone tree.
pub(super) fn export<L: InPlanes>(store: &Store<L>, root: Root) -> Result<Tree, TooLarge> {
    let mut builder = StateTreeBuilder::default();
    let mut known = FxHashMap::from_iter([(BLANK, LayerNodes::default())]);
    let root = export_square(store, root.id, root.level, &mut builder, &mut known)?;
    builder.finish(root)
}

/// Copies the square `id`, of 2^`level` cells a side, and all below it into `builder`, and returns its ids there.
/// `known` caches the squares that have been copied already.
fn export_square<L: InPlanes>(
    store: &Store<L>,
    id: Id,
    level: u32,
    builder: &mut StateTreeBuilder,
    known: &mut FxHashMap<Id, LayerNodes>,
) -> Result<LayerNodes, TooLarge> {
    if let Some(&ids) = known.get(&id) {
        return Ok(ids);
    }
    let square = if level == LEVEL {
        StateSquare::Leaf(L::planes(store, id))
    } else {
        let mut quarters = [LayerNodes::default(); 4];
        for (quarter, child) in quarters.iter_mut().zip(store.children(id)) {
            *quarter = export_square(store, child, level - 1, builder, known)?;
        }
        StateSquare::Branch(level, quarters)
    };
    let ids = builder.add(square)?;
    known.try_reserve(1).map_err(|_| TooLarge)?;
    Ok(*known.entry(id).or_insert(ids))
}
