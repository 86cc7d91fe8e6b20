//! Making trees: from cells, from long runs of them, and from other trees, without spelling out a cell.

use std::collections::BTreeMap;

use glidefield_process::machine;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::{BLOCK_LEVEL, LEAF_LEVEL, Node, NodeId, TooLarge, Tree};
use crate::{BLOCK, BigPoint, Block, BlockPos, Bounds, Cells, Point, Rect};

/// Cells side by side, counted from a corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRun {
    /// The rows down from the corner.
    pub row: u64,
    /// The column of its leftmost cell.
    pub first: u64,
    /// The column of its rightmost cell, which belongs to it.
    pub last: u64,
}

/// A tree in the making, in which equal squares are one node as far as memory allows.
pub struct TreeBuilder {
    tree: Tree,
    known: FxHashMap<Node, NodeId>,
    /// The bytes that it may take, if fewer than the machine has.
    allowed: u64,
    /// What has been worked out for some nodes of another tree.
    memo: FxHashMap<[NodeId; 4], NodeId>,
}

/// The most that the lists of squares and of their parents take for each block, while a tree is made from cells.
const LISTED_BYTES: u64 = 256;

/// A node, after its row and column among the squares of its level.
type PlacedSquare = ((i64, i64), NodeId);

/// Whether `map` can take one more entry. One that is full takes twice its size again as it grows.
fn can_grow<K, V>(map: &FxHashMap<K, V>) -> bool {
    map.len() < map.capacity() || machine::has_room((map.len() * (size_of::<(K, V)>() + 1) / 3 * 7) as u64)
}

impl TreeBuilder {
    /// One with no nodes, which refuses to grow past about `allowed` bytes. `u64::MAX` leaves only the machine's limit.
    pub fn new(allowed: u64) -> Self {
        Self { tree: Tree::default(), known: FxHashMap::default(), allowed, memo: FxHashMap::default() }
    }

    /// The tree whose root is the last new node.
    pub fn finish(self) -> Tree {
        self.tree
    }

    /// The number of `node`, which is added unless it is known.
    pub fn intern(&mut self, node: Node) -> Result<NodeId, TooLarge> {
        if matches!(node, Node::Leaf(0) | Node::Branch { children: [0, 0, 0, 0], .. }) {
            return Ok(0);
        }
        if let Some(&id) = self.known.get(&node) {
            return Ok(id);
        }
        let id = self.add(node)?;
        // Clearing the index is safe. It only means that a square may be stored twice.
        if !can_grow(&self.known) {
            self.known.clear();
        }
        self.known.insert(node, id);
        Ok(id)
    }

    /// Adds a node that is known to be new.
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

    /// The node of `level` whose quarters `make` gives, from their columns and rows.
    fn branch(
        &mut self,
        level: u32,
        mut make: impl FnMut(&mut Self, usize, usize) -> Result<NodeId, TooLarge>,
    ) -> Result<NodeId, TooLarge> {
        let children = [make(self, 0, 0)?, make(self, 1, 0)?, make(self, 0, 1)?, make(self, 1, 1)?];
        self.intern(Node::Branch { level, children })
    }

    /// The square of `level` at (`x`, `y`) in `block`.
    fn part_of(&mut self, block: &Block, level: u32, x: usize, y: usize) -> Result<NodeId, TooLarge> {
        if level == LEAF_LEVEL {
            return self.intern(Node::Leaf(u64::from_le_bytes(std::array::from_fn(|row| (block[y + row] >> x) as u8))));
        }
        self.branch(level, |this, i, j| this.part_of(block, level - 1, x + (i << (level - 1)), y + (j << (level - 1))))
    }

    /// The node of each square of 64 × 64 cells that is not empty, in reading order.
    fn block_squares(&mut self, cells: &Cells) -> Result<Vec<PlacedSquare>, TooLarge> {
        // A tree's squares start one row below the blocks. So rows move up by one, and the top row of the 64-bit range
        // falls into a block above it.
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

    /// The square of `level` at (`x`, `y`), given the runs and the blocks that reach into it.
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
        // Where every run goes right across, the east is the same as the west.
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

    /// The square of `level` that is cut from a 2 × 2 arrangement of such squares of `old`, the `four`. Its corner lies
    /// `offset` cells, modulo its side, into the first. Results are memoised, so a builder serves only one offset.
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

    /// A square of `old` less its `margins`: the columns and rows at its left, top, right and bottom.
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
    /// The tree of `cells`, with a root of level 7 or more.
    pub fn from_cells(cells: &Cells) -> Result<Self, TooLarge> {
        Self::from_cells_at(cells, &BigPoint::default())
    }

    /// The tree of `cells`, unless making it would take more than about `bytes`.
    pub fn from_cells_within(cells: &Cells, bytes: u64) -> Result<Self, TooLarge> {
        Self::from_blocks(cells, BigPoint::default(), bytes)
    }

    /// The tree of `cells`, moved so that their (0, 0) lands on `origin`. None may be within 64 of the last coordinate.
    pub fn from_cells_at(cells: &Cells, origin: &BigPoint) -> Result<Self, TooLarge> {
        let Point { x, y } = origin.wrapped();
        let shifted = ((x | y) & 63 != 0).then(|| cells.translated_if_room(Point::new(x & 63, y & 63))).transpose()?;
        Self::from_blocks(shifted.as_ref().unwrap_or(cells), origin.clone(), u64::MAX)
    }

    /// The tree of `cells`, moved by the whole blocks in `origin`.
    fn from_blocks(cells: &Cells, origin: BigPoint, bytes: u64) -> Result<Self, TooLarge> {
        Self::from_layers(cells.with_layers().map(|set| Self::from_set(set, origin.clone(), bytes)))
    }

    /// The tree of one layer. It makes a node for each block, and then joins the nodes in fours, a level at a time,
    /// until one square around the origin holds them all.
    fn from_set(cells: &Cells, origin: BigPoint, bytes: u64) -> Result<Self, TooLarge> {
        if !machine::has_room(cells.block_count() as u64 * LISTED_BYTES) {
            return Err(TooLarge);
        }
        let mut far = [origin.y >> 6, origin.x >> 6];
        let mut builder = TreeBuilder::new(bytes);
        let mut squares = builder.block_squares(cells)?;
        for level in BLOCK_LEVEL + 1.. {
            // The move is made a bit a level, until the rest of it is small enough to make at once.
            let [dy, dx] = far.each_mut().map(|far: &mut BigInt| {
                let part = i32::try_from(&*far).unwrap_or(far.bit(0).into());
                *far = (&*far - part) >> 1;
                i64::from(part)
            });
            for ((y, x), _) in &mut squares {
                *y += dy;
                *x += dx;
            }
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

    /// The tree of `runs` and of `cells`, whose coordinates count as unsigned.
    pub fn from_runs(runs: &[CellRun], cells: &Cells) -> Result<Self, TooLarge> {
        let mut builder = TreeBuilder::new(u64::MAX);
        let blocks: Vec<_> = cells.blocks().map(|(pos, block)| (pos.origin(), block)).collect();
        let all = builder.of_runs(64, (0, 0), runs, &blocks)?;
        builder.tree.push(Node::Branch { level: 65, children: [0, 0, 0, all] });
        builder.tree.moved(&Point::new(0, -1).into())
    }

    /// The same shape, moved right and down `by` so many cells.
    pub fn moved(&self, by: &BigPoint) -> Result<Self, TooLarge> {
        let Some(Bounds { x, y, width, height }) = self.bounds() else { return Ok(Self::default()) };
        let bounds = Bounds { x: x + &by.x, y: y + &by.y, width, height };
        let bits = [bounds.origin(), bounds.last()].map(|BigPoint { x, y }| x.bits().max(y.bits()));
        let level = u32::try_from(bits[0].max(bits[1]) + 1).ok().filter(|&level| level <= Self::MAX_LEVEL);
        let level = level.ok_or(TooLarge)?.max(4);
        Self::from_layers(self.with_layers().map(|set| set.reframed(level, by)))
    }

    /// The cells inside `area`, where they are.
    pub fn cropped(&self, area: &Rect) -> Result<Self, TooLarge> {
        Self::from_layers(self.with_layers().map(|set| set.cropped_set(area)))
    }

    fn cropped_set(&self, area: &Rect) -> Result<Self, TooLarge> {
        /// A root of this level holds every 64-bit coordinate.
        const LEVEL: u32 = 65;
        let near = self.reframed(LEVEL, &BigPoint::default())?;
        let [left, top, right, bottom] = [area.min.x, area.min.y, area.max.x, area.max.y].map(i128::from);
        let half = 1 << (LEVEL - 1);
        let margins = [half + left, half - 1 + top, half - 1 - right, half - bottom];
        let mut builder = TreeBuilder::new(u64::MAX);
        builder.trimmed(&near, near.root(), margins, &mut FxHashMap::default())?;
        builder.tree.moved(&BigPoint::default())
    }

    /// What a root of `level` holds of the cells once they have been moved `by` so many.
    pub(super) fn reframed(&self, level: u32, by: &BigPoint) -> Result<Self, TooLarge> {
        let mut old = Self { nodes: self.nodes.clone(), layers: Vec::new() };
        // It grows to the right and downward, so its top left cell stays where it is.
        for level in self.level() + 1..=level {
            old.push(Node::Branch { level, children: [old.root(), 0, 0, 0] });
        }
        let half = |level: u32| BigInt::from(1) << (level - 1);
        let [x, y] = [&by.x, &by.y].map(|by| half(self.level()) - half(level) - by);
        let depth = u64::from(old.level() - level);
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

    /// The quarters of a branch. An empty square has empty ones.
    pub(super) fn children(&self, id: NodeId) -> [NodeId; 4] {
        if let Some(Node::Branch { children, .. }) = self.node(id) { children } else { [0; 4] }
    }
}
