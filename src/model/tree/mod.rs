//! A quadtree whose equal squares are stored once: the form of a macrocell file, and of a board that leaves HashLife.
//!
//! A leaf holds 8 × 8 cells in one word, and a branch names its four quarters by their numbers. [`TreeBuilder`] looks
//! each new square up before adding it (hash consing), so a regular pattern can have far more cells than would fit in
//! memory. Sharing only saves space: a tree that stores a square twice is still right.
//!
//! The nodes lie in one list, children before parents, with the root last. Number 0 stands for an empty square of any
//! level. So the population or the bounds take one pass over the list, however often each square occurs. Whatever must
//! list every cell first checks that they fit, and gives [`TooLarge`] if they do not.
//!
//! The root of level k has a side of 2^k, and its top left cell is (−2^(k−1), 1 − 2^(k−1)). The extra row is Golly's
//! convention. Keeping it means that loading and saving shift no tree, which can multiply its nodes.

mod building;
mod states;

pub use building::{CellRun, TreeBuilder};
use glidefield_process::machine;
use num_bigint::{BigInt, BigUint};
use num_traits::Zero;
pub use states::{LayerNodes, StateSquare, StateTreeBuilder};

use super::{BLOCK, Block, Bounds, Cells, Paint, Point};

/// The number of a quadtree node. Nodes count from 1, children before parents, and 0 is an empty square of any size.
pub type NodeId = u32;

/// The level (log2 of the side) of a quadtree leaf, which has 8 × 8 cells.
const LEAF_LEVEL: u32 = 3;

/// The quadtree level (log2 of the side) of a [`Block`], which has 64 × 64 cells.
const BLOCK_LEVEL: u32 = 6;

/// A node of a quadtree: a square of cells whose side is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// 8 × 8 cells, which is level 3. The cell (x, y) is bit 8y + x.
    Leaf(u64),
    /// A square made of four nodes of half its side: north-west, north-east, south-west and south-east.
    Branch {
        /// The base-2 logarithm of the side: 4 or more.
        level: u32,
        /// The node numbers of the four quarters, with 0 for an empty quarter.
        children: [NodeId; 4],
    },
}

impl Node {
    /// The base-2 logarithm of the node's side in cells.
    pub fn level(&self) -> u32 {
        match self {
            Self::Leaf(_) => LEAF_LEVEL,
            Self::Branch { level, .. } => *level,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the pattern is too large to list cell by cell in the memory at hand; the hashlife engine and macrocell (.mc) files may hold it"
)]
/// The error for a pattern that is too large to expand or rebuild in the available memory or range of coordinates.
pub struct TooLarge;

/// A set of cells as a quadtree in which identical squares can share one node.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The nodes, children before parents, with the root last. Node number n is at index n − 1.
    nodes: Vec<Node>,
    /// The cells' states. Layer n is a tree of the cells in which bit n of `state ^ 1` is set. Each layer is empty, or
    /// has a root of the same size as this tree's.
    layers: Vec<Tree>,
}

#[doc(hidden)]
impl Tree {
    /// The most blocks of 64 × 64 cells that a quadtree may be expanded to: 2 GiB of memory.
    pub const MAX_BLOCKS: u64 = 1 << 22;
    /// The highest level (log2 of the side) of a root. It bounds the depth of recursion and the length of coordinates.
    pub const MAX_LEVEL: u32 = 4096;

    /// About how many bytes a node takes while a tree is being built: the node, and its entry in the hash table that
    /// finds duplicates.
    pub const BYTES_A_NEW_NODE: u64 = 80;

    /// Appends a node, which becomes the root, and returns its number. Each of its children must be 0 (empty), or an
    /// earlier node of half its side.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.root()
    }

    /// The number of the root, which is the last node, or 0 if the tree has no nodes.
    pub fn root(&self) -> NodeId {
        self.nodes.len() as NodeId
    }

    /// The node with this number, or `None` for 0 and for a number past the root.
    pub fn node(&self, id: NodeId) -> Option<Node> {
        self.nodes.get((id as usize).checked_sub(1)?).copied()
    }

    /// Every node, from number 1 on.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The base-2 logarithm of the root's side in cells. A tree with no nodes counts as one leaf of 8 × 8.
    pub fn level(&self) -> u32 {
        self.nodes.last().map_or(LEAF_LEVEL, Node::level)
    }

    /// Computes a value for each node, bottom up, and returns the root's. `leaf` is given a leaf's 8 × 8 cells as bits,
    /// and `branch` a node's level (log2 of its side) and its four children's values. An empty square has the default.
    fn fold<T: Default>(&self, leaf: impl Fn(u64) -> T, branch: impl Fn(u32, [&T; 4]) -> T) -> T {
        let mut values = Vec::with_capacity(self.nodes.len() + 1);
        values.push(T::default());
        for node in &self.nodes {
            values.push(match *node {
                Node::Leaf(cells) => leaf(cells),
                Node::Branch { level, children } => branch(level, children.map(|child| &values[child as usize])),
            });
        }
        values.pop().unwrap_or_default()
    }

    /// The number of cells.
    pub fn count(&self) -> BigUint {
        self.fold(|cells| cells.count_ones().into(), |_, children| children.into_iter().sum())
    }

    /// The number of blocks of 64 × 64 cells that are not empty, saturating at `u64::MAX`.
    pub fn block_count(&self) -> u64 {
        self.fold(
            |cells| u64::from(cells != 0),
            |level, children| {
                let sum = children.into_iter().fold(0, |sum: u64, &count| sum.saturating_add(count));
                if level <= BLOCK_LEVEL { sum.min(1) } else { sum }
            },
        )
    }

    /// The smallest rectangle that holds every cell, or `None` if there are no cells.
    pub fn bounds(&self) -> Option<Bounds> {
        // The number of empty columns or rows along one side of the root: 0 is left, 1 top, 2 right and 3 bottom.
        // `near` lists the two quarters on that side. `None` if the tree is empty.
        let gap = |side: usize, near: [usize; 2]| {
            self.fold(
                |cells| {
                    let depth = |bit: u64| [bit % 8, bit / 8, 7 - bit % 8, 7 - bit / 8][side];
                    (0..64).filter(|bit| cells >> bit & 1 == 1).map(depth).min().map(BigUint::from)
                },
                |level, children| {
                    let least = |pair: [usize; 2]| pair.iter().filter_map(|&at| children[at].as_ref()).min().cloned();
                    least(near).or_else(|| Some(least(near.map(|at| 3 - at))? + (BigUint::from(1u8) << (level - 1))))
                },
            )
        };
        let left = gap(0, [0, 2])?;
        let top = gap(1, [0, 1])?;
        let right = gap(2, [1, 3])?;
        let bottom = gap(3, [2, 3])?;
        let side = BigUint::from(1u8) << self.level();
        let half = BigInt::from(1) << (self.level() - 1);
        Some(Bounds {
            width: &side - &left - right,
            height: &side - &top - bottom,
            x: BigInt::from(left) - &half,
            y: BigInt::from(top) - &half + 1,
        })
    }

    /// Expands the quadtree to a set of cells stored by position. Fails if the cells would not fit in memory, or their
    /// coordinates in 64 bits.
    pub fn to_cells(&self) -> Result<Cells, TooLarge> {
        match self.bounds() {
            Some(bounds) if bounds.to_rect().is_none() => Err(TooLarge),
            _ => self.expand(Point::default()),
        }
    }

    /// Expands the quadtree to a set of cells, moved so that the top left corner of their bounding box is (0, 0),
    /// however far away that was. Fails if the cells would not fit in memory, or a side of the box is 2^62 or more.
    pub fn to_shape(&self) -> Result<Cells, TooLarge> {
        match self.bounds() {
            Some(bounds) if bounds.width.bits().max(bounds.height.bits()) > 62 => Err(TooLarge),
            bounds => self.expand(bounds.map(|bounds| bounds.origin().wrapped()).unwrap_or_default()),
        }
    }

    /// Fails if this many `blocks` of 64 × 64 cells exceed the limit on expanding a quadtree, or the available memory.
    pub fn check_expansion(blocks: u64) -> Result<(), TooLarge> {
        if blocks > Self::MAX_BLOCKS || !machine::has_room(blocks * Cells::BYTES_A_BLOCK) {
            return Err(TooLarge);
        }
        Ok(())
    }

    /// Expands the quadtree to a set of cells with their states, in coordinates relative to `zero`. Fails if that would
    /// take too much memory.
    fn expand(&self, zero: Point) -> Result<Cells, TooLarge> {
        self.with_layers().map(|set| set.expand_set(zero)).collect::<Result<Vec<_>, _>>().map(Cells::from_layers)
    }

    /// Expands the nodes of `self`, without the layers that hold states, to a set of cells in coordinates relative to
    /// `zero`. Fails if that would take too much memory.
    fn expand_set(&self, zero: Point) -> Result<Cells, TooLarge> {
        let mut cells = Cells::new();
        Self::check_expansion(self.block_count())?;
        // Half the side of a node, modulo 2^64. Every cell's final position fits in 64 bits, so wrapping arithmetic
        // finds it however large the root is.
        let half = |level: u32| 1i64.checked_shl(level - 1).unwrap_or(0);
        let occupied = self.occupied();
        let corner = half(self.level()).wrapping_neg();
        let mut pending = vec![(self.root(), Point::new(corner, corner).counted_from(zero).offset(0, 1))];
        while let Some((id, origin)) = pending.pop() {
            match self.node(id).filter(|_| occupied[id as usize]) {
                Some(Node::Branch { level, children }) if level > BLOCK_LEVEL => pending.extend(
                    (0..4)
                        .zip(children)
                        .map(|(at, id)| (id, origin.offset(at % 2 * half(level), at / 2 * half(level)))),
                ),
                Some(_) => {
                    let mut block = [0; BLOCK];
                    self.draw(id, 0, 0, &mut block);
                    cells.paint_block(origin, &block, Paint::Set);
                }
                None => {}
            }
        }
        Ok(cells)
    }

    /// For each node number, whether that node holds any cell. A file may define a node that is empty, instead of using
    /// the number 0.
    fn occupied(&self) -> Vec<bool> {
        let mut occupied = vec![false];
        for node in &self.nodes {
            occupied.push(match node {
                Node::Leaf(cells) => !cells.is_zero(),
                Node::Branch { children, .. } => children.iter().any(|&child| occupied[child as usize]),
            });
        }
        occupied
    }

    /// ORs the cells of node `id`, which is at most 64 × 64 cells, into `block`, with its top left cell at (`x`, `y`).
    pub fn draw(&self, id: NodeId, x: usize, y: usize, block: &mut Block) {
        match self.node(id) {
            Some(Node::Leaf(cells)) => {
                for (row, byte) in block[y..].iter_mut().zip(cells.to_le_bytes()) {
                    *row |= u64::from(byte) << x;
                }
            }
            Some(Node::Branch { level, children }) => {
                for (at, child) in children.into_iter().enumerate() {
                    self.draw(child, x + ((at % 2) << (level - 1)), y + ((at / 2) << (level - 1)), block);
                }
            }
            None => {}
        }
    }
}
