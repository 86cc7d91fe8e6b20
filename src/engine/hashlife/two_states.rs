//! The leaves of a two-state rule: 32 × 32 cells. Four of them fill the vector registers, and are stepped in the time
//! of a few cache misses.

use glidefield_model::rule::Rgb;
use glidefield_model::{BLOCK, Block, Node, NodeId, Paint, Rule, TooLarge, Tree, TreeBuilder};
use glidefield_vector::InstructionSet;
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::leaf_program::LeafProgram;
use super::pool::Item;
use super::shaping::Root;
use super::stepping::Jump;
use super::store::{BLANK, Id, Stop, Store, hash_words};
use super::streams::{PERIOD, Window};
use crate::RuleKernel;

const LEVEL: u32 = 5;

/// A leaf of 32 × 32 two-state cells, with one word for each row.
pub(super) type Rows = [u32; 32];

impl Item for Rows {
    type Note = ();

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash_words::<8>(bytemuck::cast(*self))
    }

    #[inline(always)]
    fn same(&self, other: &Self) -> bool {
        self.iter().zip(other).fold(0, |differ, (a, b)| differ | a ^ b) == 0
    }
}

/// The cells of a 2 × 2 square of leaves, with a word for each row.
fn as_block(four: [&Rows; 4]) -> Block {
    std::array::from_fn(|y| u64::from(four[y / 32 * 2][y % 32]) | u64::from(four[y / 32 * 2 + 1][y % 32]) << 32)
}

impl Leaf for Rows {
    const LEVEL: u32 = LEVEL;
    const DISTANT: u32 = LEVEL + 1;
    type Program = LeafProgram;

    fn program(rule: &Rule, set: InstructionSet, kernel: RuleKernel) -> LeafProgram {
        LeafProgram::new(rule.base().unwrap_or_default(), set, kernel)
    }

    fn of_rows(row: impl Fn(usize) -> u32) -> Self {
        std::array::from_fn(row)
    }

    fn row(&self, y: usize) -> u32 {
        self[y]
    }

    fn count(&self, _: bool) -> u32 {
        self.iter().map(|row| row.count_ones()).sum()
    }

    fn tint(&self, _: &[Rgb]) -> [f32; 3] {
        [0.0; 3]
    }

    /// The 32 × 32 cells at the centre of a 2 × 2 square of leaves. A leaf has one word for each row.
    #[inline(always)]
    fn middle([nw, ne, sw, se]: [&Self; 4]) -> Self {
        let mut middle = [0; 32];
        for y in 0..16 {
            middle[y] = nw[y + 16] >> 16 | ne[y + 16] << 16;
            middle[y + 16] = sw[y] >> 16 | se[y] << 16;
        }
        middle
    }

    fn painted(&self, brush: &Self, paint: Paint) -> Self {
        std::array::from_fn(|y| paint.apply(self[y].into(), brush[y].into()) as u32)
    }

    /// For each quadtree node in `batch`, made of four 32 × 32 leaves, computes its central 32 × 32 cells after
    /// `generations`, and memoises them with `jump.file`. `jump` is this thread's working state. Fails if there is no
    /// room for a new leaf.
    #[inline(never)]
    fn step(jump: &mut Jump<'_, Self>, batch: &[Id], generations: u32) -> Result<(), Stop> {
        let store = jump.builder.squares();
        let stepper = jump.task.program.stepper(batch.len(), generations, jump.task.backgrounds);
        // Each new leaf is looked up in the hash table only after two later leaves have been computed, which hides the
        // lookup's two cache misses.
        let mut middles = [([0; 32], 0); 4];
        for turn in 0..batch.len() + 2 {
            if let Some(&id) = batch.get(turn) {
                let [nw, ne, sw, se] = store.children(id);
                let (middle, hash) = &mut middles[turn % 4];
                let leaves = [store.cells(nw), store.cells(ne), store.cells(sw), store.cells(se)];
                *middle = Self::middle(stepper.step(leaves).each_ref());
                *hash = middle.hash();
                store.leaves.prefetch_entry(*hash);
            }
            if (1..=batch.len()).contains(&turn) {
                store.leaves.prefetch_value(middles[(turn - 1) % 4].1);
            }
            if let Some(earlier) = turn.checked_sub(2) {
                let (middle, hash) = &middles[earlier % 4];
                let result = jump.builder.leaf(middle, *hash)?;
                jump.file(batch[earlier], LEVEL + 1, result);
            }
        }
        Ok(())
    }

    fn window(program: &LeafProgram, leaves: [&Self; 4]) -> Option<Window> {
        let after = program.stepper(1, PERIOD, (false, false)).step(leaves);
        Some(Window { before: as_block(leaves), after: as_block(after.each_ref()) })
    }

    /// Writes the quadtree node `id`, made of four 32 × 32 leaves, to `planes[0]` as a 64 × 64 bitmap with a word for
    /// each row.
    fn block(store: &Store<Self>, id: Id, planes: &mut [Block]) {
        planes[0] = as_block(store.children(id).map(|leaf| store.cells(leaf)));
    }

    fn of_block(store: &mut Store<Self>, planes: &[Block]) -> Result<Id, Stop> {
        let mut four = [BLANK; 4];
        for (at, id) in four.iter_mut().enumerate() {
            *id = store.leaf(&std::array::from_fn(|y| (planes[0][at / 2 * 32 + y] >> (at % 2 * 32)) as u32))?;
        }
        store.join(four)
    }

    /// Adds the nodes of `tree` to `store`, and returns their root. The tree's nodes of 32 × 32 cells become leaves.
    fn import(store: &mut Store<Self>, tree: &Tree) -> Result<Root, Stop> {
        let mut ids = vec![BLANK];
        for (number, node) in (1..).zip(tree.nodes()) {
            ids.push(match *node {
                Node::Branch { level, children } if level > LEVEL => {
                    store.join(children.map(|child| ids[child as usize]))?
                }
                Node::Branch { level: LEVEL, .. } => {
                    let mut block = [0; BLOCK];
                    tree.draw(number, 0, 0, &mut block);
                    store.leaf(&std::array::from_fn(|y| block[y] as u32))?
                }
                // Nodes smaller than a leaf are drawn as part of the leaf above them, so this id is only a placeholder.
                _ => BLANK,
            });
        }
        let mut root = Root { id: ids[tree.root() as usize], level: tree.level() };
        // A tree no larger than one leaf is centred in a node of 2 × 2 leaves.
        if root.level <= LEVEL {
            let mut block = [0; BLOCK];
            let inset = (BLOCK - (1 << root.level)) / 2;
            tree.draw(tree.root(), inset, inset, &mut block);
            root = Root { id: Self::of_block(store, &[block])?, level: LEVEL + 1 };
        }
        store.expand(root, Root::EMPTY.level)
    }

    /// Copies the quadtree under `root` out of HashLife's `store` of nodes, as a standalone tree.
    fn export(store: &Store<Self>, root: Root) -> Result<Tree, TooLarge> {
        let mut export = Export { store, builder: TreeBuilder::new(u64::MAX), squares: FxHashMap::default() };
        export.square(root.id, root.level)?;
        Ok(export.builder.finish())
    }
}

struct Export<'a> {
    store: &'a Store<Rows>,
    builder: TreeBuilder,
    /// For each of the store's nodes that has been copied, its id in the new tree.
    squares: FxHashMap<Id, NodeId>,
}

impl Export<'_> {
    /// Copies the store's node `id`, of 2^`level` cells a side, and all below it into the new tree, and returns its id
    /// there. A blank node has the id 0.
    fn square(&mut self, id: Id, level: u32) -> Result<NodeId, TooLarge> {
        if id == BLANK {
            return Ok(0);
        }
        if let Some(&number) = self.squares.get(&id) {
            return Ok(number);
        }
        let mut children = [0; 4];
        for (at, child) in children.iter_mut().enumerate() {
            *child = if level == LEVEL {
                self.quarter(id, at)?
            } else {
                self.square(self.store.children(id)[at], level - 1)?
            };
        }
        let number = self.builder.add(Node::Branch { level, children })?;
        self.squares.try_reserve(1).map_err(|_| TooLarge)?;
        self.squares.insert(id, number);
        Ok(number)
    }

    /// Adds one 16 × 16 quarter of a `leaf` to the new tree, as a branch of four 8 × 8 leaves, and returns its id
    /// there. `quarter` is from 0 to 3, in reading order.
    fn quarter(&mut self, leaf: Id, quarter: usize) -> Result<NodeId, TooLarge> {
        let rows = self.store.cells(leaf);
        let mut children = [0; 4];
        for (at, child) in children.iter_mut().enumerate() {
            let x = quarter % 2 * 16 + at % 2 * 8;
            let y = quarter / 2 * 16 + at / 2 * 8;
            let cells = u64::from_le_bytes(std::array::from_fn(|row| (rows[y + row] >> x) as u8));
            *child = self.builder.intern(Node::Leaf(cells))?;
        }
        self.builder.intern(Node::Branch { level: LEVEL - 1, children })
    }
}
