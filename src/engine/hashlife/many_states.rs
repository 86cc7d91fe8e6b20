//! The leaves of a rule that has more than two states or heeds parity, and is stepped by gates: 8 × 8 cells. Such
//! patterns repeat only in small squares, so leaves of 16 or 32 a side are no faster.

use glidefield_model::rule::Rgb;
use glidefield_model::{Block, MOST_PLANES, Paint, Rule, TooLarge, Tree};
use glidefield_vector::InstructionSet;
use glidefield_vector::states::{StateProgram, WindowShape};

use super::leaf::Leaf;
use super::planes::{self, CORNER, InPlanes, LEVEL, Planes};
use super::pool::Item;
use super::shaping::Root;
use super::stepping::{BATCH, Jump};
use super::store::{Id, Stop, Store, hash_words};
use super::streams::Window;
use crate::RuleKernel;

/// The buffer in which nodes of 2 × 2 leaves are stepped: 16 rows of two bytes for each node of a batch.
const WINDOW: WindowShape = WindowShape { stride: 2, rows: 16, count: BATCH };

impl Item for Planes {
    type Note = ();

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash_words::<4>(bytemuck::cast(*self))
    }

    /// Whether two leaves (8 × 8 cells, a word for each bit of a state) are equal, compared without branching.
    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        self.iter().zip(other).fold(0, |differ, (a, b)| differ | a ^ b) == 0
    }
}

/// A bit mask of the cells of a leaf that are not in state 0.
fn union(planes: &Planes) -> u64 {
    planes.iter().fold(0, |all, plane| all | plane)
}

/// Joins two 8 × 8 bitmaps side by side, as eight rows of two bytes: the `west` byte, then the `east` byte.
#[inline(always)]
fn side_by_side(west: u64, east: u64) -> [u8; 16] {
    let both = [west.to_le_bytes(), east.to_le_bytes()];
    let mut rows = [0; 16];
    for (at, byte) in rows.iter_mut().enumerate() {
        *byte = both[at % 2][at / 2];
    }
    rows
}

/// The central 8 × 8 cells, a byte to a row, of a 16 × 16 bitmap that has two bytes to a row.
#[inline(always)]
fn middle_of(window: &[u8]) -> u64 {
    let mut rows = [0; 8];
    for (row, &wide) in rows.iter_mut().zip(window[8..24].as_chunks().0) {
        *row = (u16::from_le_bytes(wide) >> 4) as u8;
    }
    u64::from_le_bytes(rows)
}

impl InPlanes for Planes {
    fn planes(store: &Store<Self>, id: Id) -> Planes {
        *store.cells(id)
    }

    fn square(store: &mut Store<Self>, planes: &Planes) -> Result<Id, Stop> {
        store.leaf(planes)
    }
}

impl Leaf for Planes {
    const LEVEL: u32 = LEVEL;
    const DISTANT: u32 = LEVEL;
    type Program = StateProgram;

    fn program(rule: &Rule, set: InstructionSet, _: RuleKernel) -> StateProgram {
        StateProgram::new(rule, WINDOW, CORNER, set)
    }

    fn of_rows(row: impl Fn(usize) -> u32) -> Self {
        [u64::from_le_bytes(std::array::from_fn(|y| row(y) as u8)), 0, 0, 0, 0, 0, 0, 0]
    }

    fn row(&self, y: usize) -> u32 {
        union(self).to_le_bytes()[y].into()
    }

    fn count(&self, odd: bool) -> u32 {
        if odd { self[0] } else { union(self) }.count_ones()
    }

    fn tint(&self, colours: &[Rgb]) -> [f32; 3] {
        planes::tint(self, colours)
    }

    /// The 8 × 8 cells at the centre of a 2 × 2 square of leaves. A leaf has a word for each bit of the cells' states,
    /// with a byte for each row.
    fn middle([nw, ne, sw, se]: [&Self; 4]) -> Self {
        const LEFT: u64 = 0x0f0f_0f0f_0f0f_0f0f;
        let between = |west: u64, east: u64| west >> 4 & LEFT | (east & LEFT) << 4;
        std::array::from_fn(|bit| between(nw[bit], ne[bit]) >> 32 | between(sw[bit], se[bit]) << 32)
    }

    fn painted(&self, brush: &Self, paint: Paint) -> Self {
        std::array::from_fn(|bit| paint.apply_to_plane([self[bit], union(self)], [brush[bit], union(brush)]))
    }

    /// For each quadtree node in `batch`, made of four 8 × 8 leaves, computes its central 8 × 8 cells after
    /// `generations`, and memoises them with `jump.file`. `jump` is this thread's working state. Fails if there is no
    /// room for a new leaf.
    #[inline(never)]
    fn step(jump: &mut Jump<'_, Self>, batch: &[Id], generations: u32) -> Result<(), Stop> {
        // `windows` is a buffer with a 16 × 16 bitmap for each node and each bit of a state.
        let store = jump.builder.squares();
        let program = jump.task.program;
        // Stored cells are differences from the background, which can be live only under a rule of two states.
        let (before, after) = jump.task.backgrounds;
        let [before, after] = [before, after].map(|live| u64::MAX * u64::from(live));
        let mut middles = [([0; MOST_PLANES], 0); BATCH];
        program.with_windows(
            #[inline(always)]
            |windows| {
                for (&id, start) in batch.iter().zip((0..).step_by(WINDOW.bytes())) {
                    let [nw, ne, sw, se] = store.children(id).map(|leaf| store.cells(leaf));
                    for bit in 0..program.planes {
                        let window = &mut windows.plane(bit)[start..][..WINDOW.bytes()];
                        window[..16].copy_from_slice(&side_by_side(nw[bit] ^ before, ne[bit] ^ before));
                        window[16..].copy_from_slice(&side_by_side(sw[bit] ^ before, se[bit] ^ before));
                    }
                }
                program.advance(windows, batch.len(), jump.task.odd_generation, generations);
                for ((middle, hash), start) in middles[..batch.len()].iter_mut().zip((0..).step_by(WINDOW.bytes())) {
                    for (bit, plane) in middle[..program.planes].iter_mut().enumerate() {
                        *plane = middle_of(&windows.plane(bit)[start..]) ^ after;
                    }
                    *hash = middle.hash();
                    store.leaves.prefetch_entry(*hash);
                }
            },
        );
        for &(_, hash) in &middles[..batch.len()] {
            store.leaves.prefetch_value(hash);
        }
        for (&id, (middle, hash)) in batch.iter().zip(&middles) {
            let result = jump.builder.leaf(middle, *hash)?;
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
