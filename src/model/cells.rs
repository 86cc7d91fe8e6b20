//! A sparse set of cells, kept as 64 × 64 blocks of bits.
//!
//! With more than two states, the set is of the cells that are not in state 0: see `states`.
//!
//! No stored block is empty, so two sets are equal exactly when their maps are. Coordinates wrap at 2^64.

use std::collections::hash_map::Entry;
use std::fmt;

use rustc_hash::FxHashMap;

use super::{Point, Rect};

/// The side of a block, in cells.
pub const BLOCK: usize = 64;

/// One word a row, from the top. Bit 0 is the leftmost cell.
pub type Block = [u64; BLOCK];

/// The places of the bits of `word`, from the lowest.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

/// The position of a block: that of its top left cell, divided by 64. Sorts by row, then by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockPos {
    /// The row of blocks. It comes first for the sake of the order.
    pub y: i64,
    /// The column of blocks.
    pub x: i64,
}

impl BlockPos {
    /// The block that holds `cell`.
    pub fn of(cell: Point) -> Self {
        Self { x: cell.x >> 6, y: cell.y >> 6 }
    }

    /// The top left cell.
    pub fn origin(self) -> Point {
        Point::new(self.x << 6, self.y << 6)
    }

    /// The cells that the block covers.
    pub fn rect(self) -> Rect {
        Rect { min: self.origin(), max: self.origin().offset(63, 63) }
    }
}

/// What painting does to each cell under the brush.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// The cell joins the set.
    Set,
    /// The cell leaves the set.
    Unset,
    /// The cell leaves the set if it was in it, and joins it otherwise.
    Flip,
}

impl Paint {
    /// One bit of the states of 64 cells after painting. Each argument is that bit, and the cells not in state 0.
    pub fn apply_to_plane(self, [plane, occupied]: [u64; 2], [brush, covered]: [u64; 2]) -> u64 {
        plane & !covered | brush & self.apply(occupied, covered)
    }

    /// The 64 cells of `word` after painting those of `brush`.
    pub fn apply(self, word: u64, brush: u64) -> u64 {
        match self {
            Self::Set => word | brush,
            Self::Unset => word & !brush,
            Self::Flip => word ^ brush,
        }
    }
}

/// A set of cells whose memory follows its members, however far apart they lie.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cells {
    blocks: FxHashMap<BlockPos, Box<Block>>,
    /// For each bit of a state, the cells in which it differs from that of state 1. The last is not empty.
    pub(super) layers: Vec<Cells>,
}

impl Cells {
    /// The empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the set has no cell.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The number of cells.
    pub fn count(&self) -> u64 {
        self.blocks.values().flat_map(|block| block.iter()).map(|row| u64::from(row.count_ones())).sum()
    }

    /// Whether `cell` is in the set.
    pub fn contains(&self, cell: Point) -> bool {
        self.block(BlockPos::of(cell)).is_some_and(|block| block[(cell.y & 63) as usize] >> (cell.x & 63) & 1 == 1)
    }

    /// Adds `cell`.
    pub fn insert(&mut self, cell: Point) {
        self.paint_word(cell, 1, Paint::Set);
    }

    /// Removes `cell`.
    pub fn remove(&mut self, cell: Point) {
        self.paint_word(cell, 1, Paint::Unset);
    }

    /// Every cell, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = Point> + '_ {
        self.blocks().flat_map(|(pos, block)| Self::block_cells(pos, block))
    }

    /// The cells of a `block` that is at `pos`, by row and then by column.
    #[doc(hidden)]
    pub fn block_cells(pos: BlockPos, block: &Block) -> impl Iterator<Item = Point> + '_ {
        (0..).zip(block).flat_map(move |(y, &row)| ones(row).map(move |x| pos.origin().offset(x as i64, y)))
    }

    /// Every cell, by row and then by column.
    pub fn sorted(&self) -> Vec<Point> {
        let mut points: Vec<Point> = self.iter().collect();
        points.sort_unstable();
        points
    }

    /// The smallest rectangle that holds every cell.
    pub fn bounds(&self) -> Option<Rect> {
        self.blocks().filter_map(|(pos, block)| Self::block_bounds(pos.origin(), block)).reduce(|a, b| a.union(&b))
    }

    /// The same shape, moved right by `dx` and down by `dy`.
    pub fn translated(&self, dx: i64, dy: i64) -> Self {
        self.rearranged(|moved, pos, block| moved.paint_block(pos.origin().offset(dx, dy), block, Paint::Set))
    }
}

/// Access by the word and by the block, for readers, writers and engines.
#[doc(hidden)]
impl Cells {
    /// What a block takes, with its share of a map that has just grown.
    pub const BYTES_A_BLOCK: u64 = 600;

    /// The number of blocks that hold a cell.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// [`Cells::translated`], unless there is no room for the copy.
    pub fn translated_if_room(&self, by: Point) -> Result<Self, super::TooLarge> {
        if !glidefield_process::machine::has_room(self.bytes()) {
            return Err(super::TooLarge);
        }
        Ok(self.translated(by.x, by.y))
    }

    /// [`Cells::translated`] with no second copy: each block is freed once it has been moved.
    pub fn into_translated(self, by: Point) -> Self {
        let mut blocks: Vec<_> = self.blocks.into_iter().collect();
        blocks.sort_unstable_by_key(|&(pos, _)| pos);
        let layers = self.layers.into_iter().map(|layer| layer.into_translated(by)).collect();
        let mut moved = Self::new();
        for (pos, block) in blocks {
            moved.paint_block(pos.origin().offset(by.x, by.y), &block, Paint::Set);
        }
        Self { layers, ..moved }
    }

    pub fn block(&self, pos: BlockPos) -> Option<&Block> {
        self.blocks.get(&pos).map(|block| &**block)
    }

    /// The blocks that hold a cell, in no particular order.
    pub fn blocks(&self) -> impl Iterator<Item = (BlockPos, &Block)> {
        self.blocks.iter().map(|(&pos, block)| (pos, &**block))
    }

    /// The smallest rectangle around the cells of a block whose top left cell is `origin`.
    pub fn block_bounds(origin: Point, block: &Block) -> Option<Rect> {
        let top = block.iter().position(|&row| row != 0)? as i64;
        let bottom = block.iter().rposition(|&row| row != 0)? as i64;
        let columns = block.iter().fold(0, |all, row| all | row);
        Some(Rect {
            min: origin.offset(columns.trailing_zeros().into(), top),
            max: origin.offset(columns.ilog2().into(), bottom),
        })
    }

    /// The cells of `area` within the block whose top left cell is `origin`.
    pub fn block_mask(origin: Point, area: &Rect) -> Block {
        let mut mask = [0; BLOCK];
        if let Some(part) = area.intersection(&Rect { min: origin, max: origin.offset(63, 63) }) {
            let columns = u64::MAX >> (64 - part.width()) << (part.min.x - origin.x);
            mask[(part.min.y - origin.y) as usize..=(part.max.y - origin.y) as usize].fill(columns);
        }
        mask
    }

    /// The 64 cells from `start` rightwards, `start` in bit 0.
    pub fn word(&self, start: Point) -> u64 {
        let row = |cell: Point| self.block(BlockPos::of(cell)).map_or(0, |block| block[(cell.y & 63) as usize]);
        match start.x & 63 {
            0 => row(start),
            shift => row(start) >> shift | row(start.offset(64, 0)) << (64 - shift),
        }
    }

    /// Paints up to 64 cells from `start` rightwards, `start` in bit 0. Those that are set are in state 1.
    pub fn paint_word(&mut self, start: Point, brush: u64, paint: Paint) {
        self.edit_layers(|layer| layer.paint_word(start, brush, Paint::Unset));
        let wide = u128::from(brush) << (start.x & 63);
        for (cell, brush) in [(start, wide as u64), (start.offset(64, 0), (wide >> 64) as u64)] {
            if brush != 0 {
                let y = (cell.y & 63) as usize;
                self.change(BlockPos::of(cell), paint, |block| block[y] = paint.apply(block[y], brush));
            }
        }
    }

    /// Paints a block of cells whose top left one lands on `origin`, which need not be aligned.
    pub fn paint_block(&mut self, origin: Point, brush: &Block, paint: Paint) {
        self.edit_layers(|layer| layer.paint_block(origin, brush, Paint::Unset));
        let shift = origin.x & 63;
        let down = (origin.y & 63) as usize;
        for (dy, rows, first) in [(0, &brush[..BLOCK - down], down), (64, &brush[BLOCK - down..], 0)] {
            for dx in [0, 64] {
                let part = |row: u64| (u128::from(row) << shift >> dx) as u64;
                if part(rows.iter().fold(0, |all, row| all | row)) != 0 {
                    self.change(BlockPos::of(origin.offset(dx, dy)), paint, |block| {
                        for (word, &row) in block[first..].iter_mut().zip(rows) {
                            *word = paint.apply(*word, part(row));
                        }
                    });
                }
            }
        }
    }

    /// Paints every cell of `brush`. Those that join the set keep their states.
    pub fn paint(&mut self, brush: &Self, paint: Paint) {
        for (pos, block) in brush.blocks() {
            self.paint_block(pos.origin(), block, paint);
        }
        for (bit, layer) in brush.layers.iter().enumerate() {
            for (pos, block) in layer.blocks() {
                self.add_to_layer(bit, pos, block);
            }
        }
    }

    /// Paints every cell of `area`. Time, and memory unless erasing, follow its size.
    pub fn paint_rect(&mut self, area: &Rect, paint: Paint) {
        let first = BlockPos::of(area.min);
        let last = BlockPos::of(area.max);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let origin = BlockPos { x, y }.origin();
                self.paint_block(origin, &Self::block_mask(origin, area), paint);
            }
        }
    }

    /// Adds those cells of a block, whose top left one is `origin`, that lie in `area`.
    pub fn add_within(&mut self, origin: Point, block: &Block, area: &Rect) {
        let mask = Self::block_mask(origin, area);
        self.paint_block(origin, &std::array::from_fn(|y| block[y] & mask[y]), Paint::Set);
    }

    /// The cells inside `area`, where they are.
    pub fn cropped(&self, area: &Rect) -> Self {
        self.rearranged(|inside, pos, block| {
            if pos.rect().intersection(area).is_some() {
                inside.add_within(pos.origin(), block, area);
            }
        })
    }

    fn change(&mut self, pos: BlockPos, paint: Paint, edit: impl FnOnce(&mut Block)) {
        match self.blocks.entry(pos) {
            Entry::Occupied(mut entry) => {
                edit(entry.get_mut());
                if paint != Paint::Set && entry.get().iter().all(|&row| row == 0) {
                    entry.remove();
                }
            }
            Entry::Vacant(_) if paint == Paint::Unset => {}
            Entry::Vacant(entry) => edit(entry.insert(Box::new([0; BLOCK]))),
        }
    }
}

impl FromIterator<Point> for Cells {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let mut cells = Self::new();
        for cell in points {
            cells.insert(cell);
        }
        cells
    }
}

impl fmt::Debug for Cells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 100;
        write!(f, "{} cells:", self.count())?;
        self.sorted().iter().take(SHOWN).try_for_each(|cell| match self.state(*cell) {
            1 => write!(f, " {},{}", cell.x, cell.y),
            state => write!(f, " {},{}={state}", cell.x, cell.y),
        })
    }
}
