//! The leaves of a rule whose cells are looked up one by one: 4 × 4 cells. Stepping 16 × 16 such cells costs ten times
//! as much as composing their result from memoised squares of 8 × 8, of which a circuit has few.

use glidefield_model::rule::Rgb;
use glidefield_model::{Block, MOST_PLANES, Paint, Rule, TooLarge, Tree};
use glidefield_vector::InstructionSet;
use glidefield_vector::states::{StateProgram, WindowShape};

use super::leaf::Leaf;
use super::planes::{self, CORNER, InPlanes, Planes};
use super::pool::Item;
use super::shaping::Root;
use super::stepping::{BATCH, Jump};
use super::store::{BLANK, Id, Stop, Store, hash_words};
use super::streams::Window;
use crate::RuleKernel;

const LEVEL: u32 = 2;
/// The buffer in which nodes of 2 × 2 leaves are stepped: 8 rows of one byte for each node of a batch.
const WINDOW: WindowShape = WindowShape { stride: 1, rows: 8, count: BATCH };

/// A leaf of 4 × 4 cells: a word for each bit of the cells' states, with four bits for each row.
pub(super) type SmallLeaf = [u16; MOST_PLANES];

impl Item for SmallLeaf {
    type Note = ();

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash_words::<1>(bytemuck::cast(*self))
    }

    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

/// A bit mask of the cells of a leaf that are not in state 0.
fn union(leaf: &SmallLeaf) -> u16 {
    leaf.iter().fold(0, |all, plane| all | plane)
}

/// The 8 × 8 cells that `four` leaves make, in reading order.
#[inline(always)]
fn joined([nw, ne, sw, se]: [&SmallLeaf; 4]) -> Planes {
    let a_byte_a_row = |plane: u16| {
        let halves = (u64::from(plane) | u64::from(plane) << 8) & 0x00ff_00ff;
        (halves | halves << 4) & 0x0f0f_0f0f
    };
    let side_by_side = |west: u16, east: u16| a_byte_a_row(west) | a_byte_a_row(east) << 4;
    std::array::from_fn(|bit| side_by_side(nw[bit], ne[bit]) | side_by_side(sw[bit], se[bit]) << 32)
}

/// The leaf whose top left cell is at `x` and `y` in 8 × 8 cells.
#[inline(always)]
fn part(planes: &Planes, x: usize, y: usize) -> SmallLeaf {
    std::array::from_fn(|bit| {
        let rows = planes[bit] >> (8 * y + x) & 0x0f0f_0f0f;
        let halves = (rows | rows >> 4) & 0x00ff_00ff;
        (halves | halves >> 8) as u16
    })
}

impl InPlanes for SmallLeaf {
    fn planes(store: &Store<Self>, id: Id) -> Planes {
        joined(store.children(id).map(|leaf| store.cells(leaf)))
    }

    fn square(store: &mut Store<Self>, planes: &Planes) -> Result<Id, Stop> {
        let mut four = [BLANK; 4];
        for (at, id) in four.iter_mut().enumerate() {
            *id = store.leaf(&part(planes, at % 2 * 4, at / 2 * 4))?;
        }
        store.join(four)
    }
}

impl Leaf for SmallLeaf {
    const LEVEL: u32 = LEVEL;
    const DISTANT: u32 = planes::LEVEL;
    type Program = StateProgram;

    fn program(rule: &Rule, set: InstructionSet, _: RuleKernel) -> StateProgram {
        StateProgram::new(rule, WINDOW, CORNER, set)
    }

    fn of_rows(row: impl Fn(usize) -> u32) -> Self {
        let mut leaf = [0; MOST_PLANES];
        for y in 0..4 {
            leaf[0] |= (row(y) as u16 & 0xf) << (4 * y);
        }
        leaf
    }

    fn row(&self, y: usize) -> u32 {
        (union(self) >> (4 * y) & 0xf).into()
    }

    fn count(&self, odd: bool) -> u32 {
        if odd { self[0] } else { union(self) }.count_ones()
    }

    fn tint(&self, colours: &[Rgb]) -> [f32; 3] {
        planes::tint(&self.map(u64::from), colours)
    }

    fn middle(four: [&Self; 4]) -> Self {
        part(&joined(four), 2, 2)
    }

    fn painted(&self, brush: &Self, paint: Paint) -> Self {
        let plane_of = |leaf: &Self, bit: usize| [leaf[bit].into(), union(leaf).into()];
        std::array::from_fn(|bit| paint.apply_to_plane(plane_of(self, bit), plane_of(brush, bit)) as u16)
    }

    #[inline(never)]
    fn step(jump: &mut Jump<'_, Self>, batch: &[Id], generations: u32) -> Result<(), Stop> {
        let store = jump.builder.squares();
        let program = jump.task.program;
        // Stored cells are differences from the background, which can be live only under a rule of two states.
        let (before, after) = jump.task.backgrounds;
        let [before, after] = [before, after].map(|live| u64::MAX * u64::from(live));
        let mut middles = [[0; MOST_PLANES]; BATCH];
        program.with_windows(
            #[inline(always)]
            |windows| {
                for (at, &id) in batch.iter().enumerate() {
                    let [nw, ne, sw, se] = store.children(id);
                    let cells = joined([store.cells(nw), store.cells(ne), store.cells(sw), store.cells(se)]);
                    for (bit, plane) in cells[..program.planes].iter().enumerate() {
                        windows.plane(bit).as_chunks_mut().0[at] = (plane ^ before).to_le_bytes();
                    }
                }
                program.advance(windows, batch.len(), jump.task.odd_generation, generations);
                for (at, middle) in middles[..batch.len()].iter_mut().enumerate() {
                    let mut cells = [0; MOST_PLANES];
                    for (bit, plane) in cells[..program.planes].iter_mut().enumerate() {
                        *plane = u64::from_le_bytes(windows.plane(bit).as_chunks().0[at]) ^ after;
                    }
                    *middle = part(&cells, 2, 2);
                    store.leaves.prefetch_entry(middle.hash());
                }
            },
        );
        for (&id, middle) in batch.iter().zip(&middles) {
            let result = jump.builder.leaf(middle, middle.hash())?;
            jump.file(id, LEVEL + 1, result);
        }
        Ok(())
    }

    fn window(_: &StateProgram, _: [&Self; 4]) -> Option<Window> {
        None
    }

    fn block(store: &Store<Self>, id: Id, blocks: &mut [Block]) {
        planes::block(store, id, blocks);
    }

    fn of_block(store: &mut Store<Self>, blocks: &[Block]) -> Result<Id, Stop> {
        planes::of_block(store, blocks)
    }

    fn import(store: &mut Store<Self>, tree: &Tree) -> Result<Root, Stop> {
        planes::import(store, tree)
    }

    fn export(store: &Store<Self>, root: Root) -> Result<Tree, TooLarge> {
        planes::export(store, root)
    }
}
