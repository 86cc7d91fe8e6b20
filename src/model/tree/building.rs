//! Making trees: from cells, from long runs of them, and from other trees, without spelling out a cell.

use std::collections::BTreeMap;

use glidefield_process::machine;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::{BLOCK_LEVEL, LEAF_LEVEL, Node, NodeId, TooLarge, Tree};
use crate::{BLOCK, BigPoint, Block, BlockPos, Bounds, Cells, Point, Rect};

/// A horizontal run of cells, in coordinates relative to the top left corner of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRun {
    /// The run's row, counted down from the top.
    pub row: u64,
    /// The column of the run's leftmost cell.
    pub first: u64,
    /// The column of the run's rightmost cell, inclusive.
    pub last: u64,
}

/// Builds a quadtree in which identical squares share one node (hash consing), as far as memory allows.
pub struct TreeBuilder {
    tree: Tree,
    /// The number of each node added so far, for finding duplicates. It is cleared if memory runs short.
    known: FxHashMap<Node, NodeId>,
    /// The most bytes that the builder may use. The machine's available memory is a further limit.
    allowed: u64,
    /// Memoised results of shifting another tree: for 2 × 2 nodes of that tree, the new node that was cut out of them.
    memo: FxHashMap<[NodeId; 4], NodeId>,
}

/// The most bytes of temporary lists (of nodes and of their parents) that each block of 64 × 64 cells needs while a
/// quadtree is built from cells.
const LISTED_BYTES: u64 = 256;

/// A quadtree node's position, as (row, column) in units of the node's own side, and then the node's number.
type PlacedSquare = ((i64, i64), NodeId);

/// Whether there is memory for one more entry in `map`. A full map allocates twice its present size when it grows.
fn can_grow<K, V>(map: &FxHashMap<K, V>) -> bool {
    map.len() < map.capacity() || machine::has_room((map.len() * (size_of::<(K, V)>() + 1) / 3 * 7) as u64)
}

impl TreeBuilder {
    /// An empty builder, which refuses to grow past about `allowed` bytes. With `u64::MAX`, only the machine's memory
    /// limits it.
    pub fn new(allowed: u64) -> Self {
        Self { tree: Tree::default(), known: FxHashMap::default(), allowed, memo: FxHashMap::default() }
    }

    /// The finished tree. Its root is the last node that was added.
    pub fn finish(self) -> Tree {
        self.tree
    }

    /// Returns the number of `node`, adding it unless an equal node is known. An empty node is always number 0. Fails
    /// if there is no memory for a new node.
    pub fn intern(&mut self, node: Node) -> Result<NodeId, TooLarge> {
        if matches!(node, Node::Leaf(0) | Node::Branch { children: [0, 0, 0, 0], .. }) {
            return Ok(0);
        }
        if let Some(&id) = self.known.get(&node) {
            return Ok(id);
        }
        let id = self.add(node)?;
        // There is no memory to grow the table that finds duplicate nodes. Clearing the table is safe: an identical
        // node may then merely be stored twice.
        if !can_grow(&self.known) {
            self.known.clear();
        }
        self.known.insert(node, id);
        Ok(id)
    }

    /// Appends `node` without looking for a duplicate, and returns its number. Fails if that would exceed the builder's
    /// allowance or the machine's memory, even after freeing the table that finds duplicates.
    pub fn add(&mut self, node: Node) -> Result<NodeId, TooLarge> {
        let nodes = &mut self.tree.nodes;
        if (nodes.len() + self.memo.len()) as u64 * Tree::BYTES_A_NEW_NODE > self.allowed {
            return Err(TooLarge);
        }
        if nodes.len() == nodes.capacity() {
            let more = nodes.len() / 4 + 64;
            let has_room = || machine::has_room((more * size_of::<Node>()) as u64);
            if !has_room() {
                self.known = FxHashMap::default();
            }
            if !has_room() || nodes.try_reserve_exact(more).is_err() {
                return Err(TooLarge);
            }
        }
        Ok(self.tree.push(node))
    }

    /// Builds a node of side 2^`level`, and returns its number. `make` is called for each quarter in reading order,
    /// with the quarter's column and row (0 or 1), and returns the quarter's node.
    fn branch(
        &mut self,
        level: u32,
        mut make: impl FnMut(&mut Self, usize, usize) -> Result<NodeId, TooLarge>,
    ) -> Result<NodeId, TooLarge> {
        let children = [make(self, 0, 0)?, make(self, 1, 0)?, make(self, 0, 1)?, make(self, 1, 1)?];
        self.intern(Node::Branch { level, children })
    }

    /// Builds the node for the square of side 2^`level` whose top left cell is at (`x`, `y`) in `block`.
    fn part_of(&mut self, block: &Block, level: u32, x: usize, y: usize) -> Result<NodeId, TooLarge> {
        if level == LEAF_LEVEL {
            return self.intern(Node::Leaf(u64::from_le_bytes(std::array::from_fn(|row| (block[y + row] >> x) as u8))));
        }
        self.branch(level, |this, i, j| this.part_of(block, level - 1, x + (i << (level - 1)), y + (j << (level - 1))))
    }

    /// Builds a quadtree node for each square of 64 × 64 cells that holds any of `cells`. Returns each node with its
    /// row and column in units of 64 cells, in reading order.
    fn block_squares(&mut self, cells: &Cells) -> Result<Vec<PlacedSquare>, TooLarge> {
        // By Golly's convention, a quadtree's nodes of 64 × 64 cells start one row below the 64 × 64 blocks of `cells`.
        // So the top row of each block belongs to the node above, even at the top of the 64-bit range.
        let mut wanted: Vec<(i64, i64)> =
            cells.blocks().flat_map(|(pos, _)| [(pos.y - 1, pos.x), (pos.y, pos.x)]).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let mut squares = Vec::with_capacity(wanted.len());
        for (y, x) in wanted {
            let mut block = [0; BLOCK];
            if let Some(own) = cells.block(BlockPos { x, y }) {
                block[..BLOCK - 1].copy_from_slice(&own[1..]);
            }
            block[BLOCK - 1] = cells.block(BlockPos { x, y: y + 1 }).map_or(0, |below| below[0]);
            squares.push(((y, x), self.part_of(&block, BLOCK_LEVEL, 0, 0)?));
        }
        squares.retain(|&(_, id)| id != 0);
        Ok(squares)
    }

    /// Builds the node for the square of side 2^`level` whose top left cell is (`x`, `y`). Its cells are the union of
    /// the horizontal `runs` and of the `blocks` of 64 × 64 cells, each given with its top left cell. Both lists must
    /// hold only what overlaps the square.
    fn of_runs(
        &mut self,
        level: u32,
        (x, y): (u64, u64),
        runs: &[CellRun],
        blocks: &[(Point, &Block)],
    ) -> Result<NodeId, TooLarge> {
        let end = x + (u64::MAX >> (64 - level));
        if runs.is_empty() && blocks.is_empty() {
            return Ok(0);
        }
        if level == BLOCK_LEVEL {
            let mut block = blocks.first().map_or([0; BLOCK], |(_, block)| **block);
            for run in runs {
                block[(run.row - y) as usize] |=
                    u64::MAX << run.first.saturating_sub(x) & u64::MAX >> end.saturating_sub(run.last);
            }
            return self.part_of(&block, BLOCK_LEVEL, 0, 0);
        }
        // If every horizontal run of cells spans this node's whole width, each eastern quarter of the node equals the
        // western quarter beside it, and is not built again.
        let striped = blocks.is_empty() && runs.iter().all(|run| run.first <= x && run.last >= end);
        let mut west = 0;
        let half = 1 << (level - 1);
        self.branch(level, |this, i, j| {
            if i == 0 || !striped {
                let (x, y) = (x + half * i as u64, y + half * j as u64);
                let holds = |start: u64, at: u64| at.wrapping_sub(start) < half;
                let reaches = |run: &&CellRun| holds(y, run.row) && run.last >= x && run.first <= x + (half - 1);
                let runs: Vec<CellRun> = runs.iter().filter(reaches).copied().collect();
                let inside = |(at, _): &&(Point, &Block)| holds(x, at.x as u64) && holds(y, at.y as u64);
                let blocks: Vec<_> = blocks.iter().filter(inside).copied().collect();
                west = this.of_runs(level - 1, (x, y), &runs, &blocks)?;
            }
            Ok(west)
        })
    }

    /// Builds one node of a shifted copy of the tree `old`. `four` are 2 × 2 adjacent nodes of `old`, each of side
    /// 2^`level`. The result is the square of that side whose top left cell lies `offset` cells, modulo the side, into
    /// the first of them. Results are memoised by `four` alone, so a builder must be used with only one offset.
    fn window(&mut self, old: &Tree, level: u32, four: [NodeId; 4], offset: &BigPoint) -> Result<NodeId, TooLarge> {
        if let Some(&id) = self.memo.get(&four) {
            return Ok(id);
        }
        if four == [0; 4] {
            return Ok(0);
        }
        let bit = |of: &BigInt, at: u32| usize::from(of.bit(at.into()));
        let id = if level == LEAF_LEVEL {
            let [dx, dy] = [&offset.x, &offset.y].map(|of| (0..3).map(|at| bit(of, at) << at).sum::<usize>());
            let rows = four.map(|id| if let Some(Node::Leaf(cells)) = old.node(id) { cells } else { 0 }.to_le_bytes());
            let row = |y: usize| (u16::from_le_bytes([0, 1].map(|x| rows[y / 8 * 2 + x][y % 8])) >> dx) as u8;
            self.intern(Node::Leaf(u64::from_le_bytes(std::array::from_fn(|y| row(y + dy)))))?
        } else {
            let quarter = |x: usize, y: usize| old.children(four[y / 2 * 2 + x / 2])[y % 2 * 2 + x % 2];
            let (dx, dy) = (bit(&offset.x, level - 1), bit(&offset.y, level - 1));
            self.branch(level, |this, i, j| {
                this.window(old, level - 1, [0, 1, 2, 3].map(|at| quarter(dx + i + at % 2, dy + j + at / 2)), offset)
            })?
        };
        if !can_grow(&self.memo) {
            return Err(TooLarge);
        }
        self.memo.insert(four, id);
        Ok(id)
    }

    /// Copies node `id` of the tree `old`, with the cells in its `margins` erased, and returns the copy's number. The
    /// margins are the columns or rows to erase at the left, top, right and bottom, and a negative one counts as 0.
    /// `done` memoises the results.
    fn trimmed(
        &mut self,
        old: &Tree,
        id: NodeId,
        margins: [i128; 4],
        done: &mut FxHashMap<(NodeId, [i128; 4]), NodeId>,
    ) -> Result<NodeId, TooLarge> {
        let margins @ [left, top, right, bottom] = margins.map(|margin| margin.max(0));
        let Some(node) = old.node(id).filter(|node| (left + right).max(top + bottom) < 1 << node.level()) else {
            return Ok(0);
        };
        if let Some(&id) = done.get(&(id, margins)) {
            return Ok(id);
        }
        let new = match node {
            Node::Leaf(cells) => {
                let columns = u64::from_le_bytes([u8::MAX << left & u8::MAX >> right; 8]);
                self.intern(Node::Leaf(cells & columns & u64::MAX << (8 * top) & u64::MAX >> (8 * bottom)))?
            }
            Node::Branch { level, children } => self.branch(level, |this, i, j| {
                let [x, y, half] = [i, j, 1].map(|at| (at as i128) << (level - 1));
                this.trimmed(old, children[2 * j + i], [left - x, top - y, right + x - half, bottom + y - half], done)
            })?,
        };
        if !can_grow(done) {
            return Err(TooLarge);
        }
        done.insert((id, margins), new);
        Ok(new)
    }
}

#[doc(hidden)]
impl Tree {
    /// Builds the quadtree of `cells`. Its root is at least 128 × 128 cells (level 7). Fails if memory runs short.
    pub fn from_cells(cells: &Cells) -> Result<Self, TooLarge> {
        Self::from_cells_at(cells, &BigPoint::default())
    }

    /// Builds the quadtree of `cells`. Fails if that would take more than about `bytes` of memory.
    pub fn from_cells_within(cells: &Cells, bytes: u64) -> Result<Self, TooLarge> {
        Self::from_blocks(cells, BigPoint::default(), bytes)
    }

    /// Builds the quadtree of `cells`, moved so that their (0, 0) lands on `origin`. No cell may be within 64 of the
    /// largest 64-bit coordinate. Fails if memory runs short.
    pub fn from_cells_at(cells: &Cells, origin: &BigPoint) -> Result<Self, TooLarge> {
        let Point { x, y } = origin.wrapped();
        let shifted = ((x | y) & 63 != 0).then(|| cells.translated_if_room(Point::new(x & 63, y & 63))).transpose()?;
        Self::from_blocks(shifted.as_ref().unwrap_or(cells), origin.clone(), u64::MAX)
    }

    /// Builds the quadtree of `cells` with their states, moved by `origin` rounded down to multiples of 64. Fails if
    /// the tree of the cells, or of one bit of `state ^ 1`, would take more than about `bytes` of memory.
    fn from_blocks(cells: &Cells, origin: BigPoint, bytes: u64) -> Result<Self, TooLarge> {
        Self::from_layers(cells.with_layers().map(|set| Self::from_set(set, origin.clone(), bytes)))
    }

    /// Builds a quadtree of the positions of `cells`, without their states, moved by `origin` rounded down to multiples
    /// of 64. It makes a node for each block of 64 × 64 cells, and then joins the nodes in fours, a level at a time,
    /// until one square around (0, 0) holds them all. Fails if that takes more than about `bytes` of memory.
    fn from_set(cells: &Cells, origin: BigPoint, bytes: u64) -> Result<Self, TooLarge> {
        // A node's level is the base-2 logarithm of its side, and `squares` lists each node of the current level with
        // its row and column.
        if !machine::has_room(cells.block_count() as u64 * LISTED_BYTES) {
            return Err(TooLarge);
        }
        let mut far = [origin.y >> 6, origin.x >> 6];
        let mut builder = TreeBuilder::new(bytes);
        let mut squares = builder.block_squares(cells)?;
        for level in BLOCK_LEVEL + 1.. {
            // `far` is the distance still to move the cells, in units of a node's side at the current level, and may
            // exceed 64 bits. Apply its lowest bit at each level, until the remainder fits in an `i32` and can be
            // applied at once.
            let [dy, dx] = far.each_mut().map(|far: &mut BigInt| {
                let part = i32::try_from(&*far).unwrap_or(far.bit(0).into());
                *far = (&*far - part) >> 1;
                i64::from(part)
            });
            for ((y, x), _) in &mut squares {
                *y += dy;
                *x += dx;
            }
            // Once only the four nodes around (0, 0) are left, they become the quarters of the root.
            let central = far.iter().all(Zero::is_zero)
                && squares.iter().all(|((y, x), _)| (-1..=0).contains(y) && (-1..=0).contains(x));
            if !machine::has_room(squares.len() as u64 * LISTED_BYTES / 4) {
                return Err(TooLarge);
            }
            let mut parents: BTreeMap<(i64, i64), [NodeId; 4]> = BTreeMap::new();
            for ((y, x), id) in squares {
                let (y, x) = if central { (y + 1, x + 1) } else { (y, x) };
                parents.entry((y >> 1, x >> 1)).or_default()[((y & 1) * 2 + (x & 1)) as usize] = id;
            }
            let join = |(at, children)| Ok((at, builder.intern(Node::Branch { level, children })?));
            squares = parents.into_iter().map(join).collect::<Result<_, _>>()?;
            if central {
                break;
            }
        }
        Ok(builder.tree)
    }

    /// Builds the quadtree of the union of the horizontal `runs` and of `cells`, whose coordinates are read as
    /// unsigned. Fails if memory runs short. The root, of level 65, has a side of 2^65 cells.
    pub fn from_runs(runs: &[CellRun], cells: &Cells) -> Result<Self, TooLarge> {
        let mut builder = TreeBuilder::new(u64::MAX);
        let blocks: Vec<_> = cells.blocks().map(|(pos, block)| (pos.origin(), block)).collect();
        let all = builder.of_runs(64, (0, 0), runs, &blocks)?;
        // The cells become the south-east quarter of the quadtree's root. That quarter starts at (0, 1), so the cells
        // are then moved up a row.
        builder.tree.push(Node::Branch { level: 65, children: [0, 0, 0, all] });
        builder.tree.moved(&Point::new(0, -1).into())
    }

    /// A copy of the tree, moved right by `by.x` and down by `by.y` cells. Fails if memory runs short, or the root
    /// would exceed the largest size allowed. The cells keep their states.
    pub fn moved(&self, by: &BigPoint) -> Result<Self, TooLarge> {
        // A level is the base-2 logarithm of a node's side. The layers are further trees, one for each bit of
        // `state ^ 1`.
        let Some(Bounds { x, y, width, height }) = self.bounds() else { return Ok(Self::default()) };
        let bounds = Bounds { x: x + &by.x, y: y + &by.y, width, height };
        let bits = [bounds.origin(), bounds.last()].map(|BigPoint { x, y }| x.bits().max(y.bits()));
        let level = u32::try_from(bits[0].max(bits[1]) + 1).ok().filter(|&level| level <= Self::MAX_LEVEL);
        let level = level.ok_or(TooLarge)?.max(4);
        Self::from_layers(self.with_layers().map(|set| set.reframed(level, by)))
    }

    /// A tree of only the cells inside `area`, with their coordinates unchanged. Fails if memory runs short.
    pub fn cropped(&self, area: &Rect) -> Result<Self, TooLarge> {
        Self::from_layers(self.with_layers().map(|set| set.cropped_set(area)))
    }

    /// A tree of those cells of `self` that are inside `area`, without their states.
    fn cropped_set(&self, area: &Rect) -> Result<Self, TooLarge> {
        /// A root of this level (log2 of the side) holds every 64-bit coordinate.
        const LEVEL: u32 = 65;
        let near = self.reframed(LEVEL, &BigPoint::default())?;
        let [left, top, right, bottom] = [area.min.x, area.min.y, area.max.x, area.max.y].map(i128::from);
        let half = 1 << (LEVEL - 1);
        let margins = [half + left, half - 1 + top, half - 1 - right, half - bottom];
        let mut builder = TreeBuilder::new(u64::MAX);
        builder.trimmed(&near, near.root(), margins, &mut FxHashMap::default())?;
        // Moving the tree by (0, 0) shrinks its root to fit the cells that are left after cropping.
        builder.tree.moved(&BigPoint::default())
    }

    /// A copy of this tree with a root of side 2^`level`, and with the cells moved right and down by `by`. Cells that
    /// fall outside the new root are dropped, and the layers that hold states are not copied.
    pub(super) fn reframed(&self, level: u32, by: &BigPoint) -> Result<Self, TooLarge> {
        let mut old = Self { nodes: self.nodes.clone(), layers: Vec::new() };
        // Enlarge the old root to at least the new size. The root grows right and down, so its top left cell stays in
        // place.
        for level in self.level() + 1..=level {
            old.push(Node::Branch { level, children: [old.root(), 0, 0, 0] });
        }
        let half = |level: u32| BigInt::from(1) << (level - 1);
        let [x, y] = [&by.x, &by.y].map(|by| half(self.level()) - half(level) - by);
        let depth = u64::from(old.level() - level);
        // Finds one of the 2 × 2 old nodes that the new root overlaps, or 0 (empty) if it is outside the old tree.
        let square = |at: usize| {
            let (x, y): (BigInt, BigInt) = ((&x >> level) + at % 2, (&y >> level) + at / 2);
            let inside = [&x, &y].iter().all(|place| !place.is_negative() && place.bits() <= depth);
            let down = |id, bit| old.children(id)[2 * usize::from(y.bit(bit)) + usize::from(x.bit(bit))];
            if inside { (0..depth).rev().fold(old.root(), down) } else { 0 }
        };
        let mut builder = TreeBuilder::new(u64::MAX);
        builder.window(&old, level, [0, 1, 2, 3].map(square), &BigPoint { x, y })?;
        Ok(builder.tree)
    }

    /// The node numbers of the four quarters of node `id`. All are 0 (empty) if the node is not a branch.
    pub(super) fn children(&self, id: NodeId) -> [NodeId; 4] {
        if let Some(Node::Branch { children, .. }) = self.node(id) { children } else { [0; 4] }
    }
}
