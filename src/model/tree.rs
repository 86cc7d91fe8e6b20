//! A quadtree whose equal squares are stored once: the form of a macrocell file, and of a board that leaves HashLife.
//!
//! The root of level k has a side of 2^k, and its top left cell is (−2^(k−1), 1 − 2^(k−1)). The extra row is Golly's
//! convention. Keeping it means that no tree is ever shifted, which could multiply its nodes.

use num_bigint::{BigInt, BigUint};
use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::{BLOCK, BigPoint, Block, Bounds, Cells, Paint, Point};

/// A node's number. Nodes count from 1, children before parents, and 0 is an empty square of any level.
pub type NodeId = u32;

/// A square of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// 8 × 8 cells, which is level 3. The cell (x, y) is bit 8y + x.
    Leaf(u64),
    /// Four squares of the level below: north-west, north-east, south-west and south-east.
    Branch { level: u32, children: [NodeId; 4] },
}

impl Node {
    /// The base-2 logarithm of the side.
    pub fn level(&self) -> u32 {
        match self {
            Self::Leaf(_) => 3,
            Self::Branch { level, .. } => *level,
        }
    }
}

/// A tree cannot be listed cell by cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pattern is too large to list cell by cell; only the hashlife engine and macrocell (.mc) files hold it")]
pub struct TooLarge;

/// A set of cells as a tree of shared squares.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
}

#[doc(hidden)]
impl Tree {
    /// The most blocks that a tree is expanded to: 2 GiB of cells.
    pub const MAX_BLOCKS: u64 = 1 << 22;
    /// The highest level of a root. It bounds the depth of recursion and the length of coordinates.
    pub const MAX_LEVEL: u32 = 4096;

    /// About what a node takes while a tree is made from cells: itself, and its entry in an index.
    pub const BYTES_A_NEW_NODE: u64 = 80;

    /// Adds a node, which becomes the root. Its children must be 0, or earlier nodes of the level below.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.root()
    }

    /// The last node, or 0 if there is none.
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

    /// The level of the root.
    pub fn level(&self) -> u32 {
        self.nodes.last().map_or(3, Node::level)
    }

    /// A value for the root, computed once for each node from those of its children.
    fn fold<T: Default>(&self, leaf: impl Fn(u64) -> T, branch: impl Fn(u32, [&T; 4]) -> T) -> T {
        let mut values = vec![T::default()];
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

    /// The number of 64 × 64 squares that hold a cell, or `u64::MAX` if that is less.
    pub fn block_count(&self) -> u64 {
        self.fold(
            |cells| u64::from(cells != 0),
            |level, children| {
                let sum = children.into_iter().fold(0, |sum: u64, &count| sum.saturating_add(count));
                if level <= 6 { sum.min(1) } else { sum }
            },
        )
    }

    /// The smallest rectangle that holds every cell.
    pub fn bounds(&self) -> Option<Bounds> {
        // The empty columns or rows at a square's left, top, right and bottom; `None` for an empty square.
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
        let (left, top, right, bottom) = (gap(0, [0, 2])?, gap(1, [0, 1])?, gap(2, [1, 3])?, gap(3, [2, 3])?);
        let side = BigUint::from(1u8) << self.level();
        let half = BigInt::from(1) << (self.level() - 1);
        Some(Bounds {
            width: &side - &left - right,
            height: &side - &top - bottom,
            x: BigInt::from(left) - &half,
            y: BigInt::from(top) - &half + 1,
        })
    }

    /// The tree of `cells`, with a root of level 7 or more.
    pub fn from_cells(cells: &Cells) -> Self {
        Self::from_cells_at(cells, &BigPoint::default())
    }

    /// The same, unless making it would take more than about `bytes`.
    pub fn from_cells_within(cells: &Cells, bytes: u64) -> Option<Self> {
        Self::from_blocks(cells, BigPoint::default(), bytes / Self::BYTES_A_NEW_NODE)
    }

    /// The tree of `cells`, moved so that their (0, 0) lands on `origin`. None may be within 64 of the last coordinate.
    pub fn from_cells_at(cells: &Cells, origin: &BigPoint) -> Self {
        let Point { x, y } = origin.wrapped();
        let shifted = ((x | y) & 63 != 0).then(|| cells.translated(x & 63, y & 63));
        Self::from_blocks(shifted.as_ref().unwrap_or(cells), origin.clone(), u64::MAX).expect("there is no limit")
    }

    /// The tree of `cells`, moved by the whole blocks in `origin`. `None` if its blocks need over `most` nodes.
    fn from_blocks(cells: &Cells, origin: BigPoint, most: u64) -> Option<Self> {
        let mut far = [origin.y >> 6, origin.x >> 6];
        let mut tree = Self::default();
        let mut known = FxHashMap::default();
        let mut intern = |node: Node| match node {
            Node::Leaf(0) | Node::Branch { children: [0, 0, 0, 0], .. } => 0,
            _ => *known.entry(node).or_insert_with(|| tree.push(node)),
        };
        // Rows move up by one, so the top row of the 64-bit range falls into a block above it.
        let mut squares: Vec<((i64, i64), NodeId)> = Vec::new();
        let mut wanted: Vec<(i64, i64)> =
            cells.blocks().flat_map(|(pos, _)| [(pos.y - 1, pos.x), (pos.y, pos.x)]).collect();
        wanted.sort_unstable();
        wanted.dedup();
        for (y, x) in wanted {
            let mut block = [0; BLOCK];
            if let Some(own) = cells.block(super::BlockPos { x, y }) {
                block[..BLOCK - 1].copy_from_slice(&own[1..]);
            }
            block[BLOCK - 1] = cells.block(super::BlockPos { x, y: y + 1 }).map_or(0, |below| below[0]);
            let id = split_block(&block, 6, 0, 0, &mut intern);
            (u64::from(id) <= most).then_some(())?;
            squares.push(((y, x), id));
        }
        squares.retain(|&(_, id)| id != 0);
        for level in 7.. {
            // The move is made a bit a level, until the rest of it is small enough to make at once.
            let [dy, dx] = far.each_mut().map(|far: &mut BigInt| {
                let part = i32::try_from(&*far).unwrap_or(far.bit(0).into());
                *far = (&*far - part) >> 1;
                i64::from(part)
            });
            squares.iter_mut().for_each(|((y, x), _)| (*y, *x) = (*y + dy, *x + dx));
            let central = far.iter().all(Zero::is_zero)
                && squares.iter().all(|((y, x), _)| (-1..=0).contains(y) && (-1..=0).contains(x));
            let mut parents: std::collections::BTreeMap<(i64, i64), [NodeId; 4]> = Default::default();
            for ((y, x), id) in squares {
                let (y, x) = if central { (y + 1, x + 1) } else { (y, x) };
                parents.entry((y >> 1, x >> 1)).or_default()[((y & 1) * 2 + (x & 1)) as usize] = id;
            }
            squares =
                parents.into_iter().map(|(at, children)| (at, intern(Node::Branch { level, children }))).collect();
            if central {
                break;
            }
        }
        Some(tree)
    }

    /// Each cell by its position.
    pub fn to_cells(&self) -> Result<Cells, TooLarge> {
        match self.bounds() {
            Some(bounds) if bounds.to_rect().is_none() => Err(TooLarge),
            _ => self.expand(Point::default()),
        }
    }

    /// Each cell by its position from the top left corner of their box, however far away that is.
    pub fn to_shape(&self) -> Result<Cells, TooLarge> {
        match self.bounds() {
            Some(bounds) if bounds.width.bits().max(bounds.height.bits()) > 62 => Err(TooLarge),
            bounds => self.expand(bounds.map(|bounds| bounds.origin().wrapped()).unwrap_or_default()),
        }
    }

    /// Each cell by its position from `zero`.
    fn expand(&self, zero: Point) -> Result<Cells, TooLarge> {
        let mut cells = Cells::new();
        if self.block_count() > Self::MAX_BLOCKS {
            return Err(TooLarge);
        }
        // Every cell fits in 64 bits, so arithmetic modulo 2^64 finds it, whatever the level.
        let half = |level: u32| 1i64.checked_shl(level - 1).unwrap_or(0);
        let occupied = self.occupied();
        let corner = half(self.level()).wrapping_neg();
        let mut pending =
            vec![(self.root(), Point::new(corner.wrapping_sub(zero.x), corner.wrapping_sub(zero.y)).offset(0, 1))];
        while let Some((id, origin)) = pending.pop() {
            match self.node(id).filter(|_| occupied[id as usize]) {
                Some(Node::Branch { level, children }) if level > 6 => pending.extend(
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

    /// Whether each node holds a cell. A file may spell out an empty square instead of writing 0.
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

    /// Draws a node of level 6 or less into `block`, with its top left cell at (`x`, `y`).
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

/// The node for the square of `level` at (`x`, `y`) in `block`.
fn split_block(block: &Block, level: u32, x: usize, y: usize, intern: &mut impl FnMut(Node) -> NodeId) -> NodeId {
    if level == 3 {
        return intern(Node::Leaf(u64::from_le_bytes(std::array::from_fn(|row| (block[y + row] >> x) as u8))));
    }
    let half = 1 << (level - 1);
    let children = [0, 1, 2, 3].map(|at| split_block(block, level - 1, x + at % 2 * half, y + at / 2 * half, intern));
    intern(Node::Branch { level, children })
}
