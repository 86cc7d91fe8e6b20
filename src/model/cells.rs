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

/// 64 × 64 cells, one bit each. Each word is a row, from the top, and bit 0 is its leftmost cell.
pub type Block = [u64; BLOCK];

/// The positions of the set bits of `word`, lowest first.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        place
    })
}

/// The position of a block of 64 × 64 cells: the coordinates of its top left cell, divided by 64. Positions sort by
/// row, then by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockPos {
    /// The block's row, counted in blocks. The field comes first so that the derived order sorts by row.
    pub y: i64,
    /// The block's column, counted in blocks.
    pub x: i64,
}

impl BlockPos {
    /// The position of the block of 64 × 64 cells that holds `cell`.
    pub fn of(cell: Point) -> Self {
        Self { x: cell.x >> 6, y: cell.y >> 6 }
    }

    /// The coordinates of the block's top left cell.
    pub fn origin(self) -> Point {
        Point::new(self.x << 6, self.y << 6)
    }

    /// The cells that the block covers.
    pub fn rect(self) -> Rect {
        Rect { min: self.origin(), max: self.origin().offset(63, 63) }
    }
}

/// How an edit changes each cell that it covers: by adding the cell to a set of cells, removing it, or toggling it.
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
    /// Paints 64 cells, and returns one bit of each new state. `plane` holds that bit of the old states, and `occupied`
    /// marks the old cells that are not in state 0. `brush` holds that bit of the states being painted, and `covered`
    /// marks the cells being painted.
    pub fn apply_to_plane(self, [plane, occupied]: [u64; 2], [brush, covered]: [u64; 2]) -> u64 {
        plane & !covered | brush & self.apply(occupied, covered)
    }

    /// Sets, clears or flips those bits of `word` (64 cells) that are set in `brush`, and returns the result.
    pub fn apply(self, word: u64, brush: u64) -> u64 {
        match self {
            Self::Set => word | brush,
            Self::Unset => word & !brush,
            Self::Flip => word ^ brush,
        }
    }
}

/// A sparse set of cells. Its memory use depends on how many blocks of 64 × 64 cells are occupied, and not on how far
/// apart they lie.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cells {
    blocks: FxHashMap<BlockPos, Box<Block>>,
    /// The cells' states. Layer n is the set of cells in which bit n of `state ^ 1` is set, so cells in state 1 need no
    /// layer. The last layer is never empty.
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

    /// The smallest rectangle that holds every cell, or `None` if the set is empty.
    pub fn bounds(&self) -> Option<Rect> {
        self.blocks().filter_map(|(pos, block)| Self::block_bounds(pos.origin(), block)).reduce(|a, b| a.union(&b))
    }

    /// A copy of the cells of `self`, moved right by `dx` and down by `dy`.
    pub fn translated(&self, dx: i64, dy: i64) -> Self {
        self.rearranged(|moved, pos, block| moved.paint_block(pos.origin().offset(dx, dy), block, Paint::Set))
    }
}

/// Access to a row of 64 cells or a block of 64 × 64 cells at a time, for file readers, file writers and engines.
#[doc(hidden)]
impl Cells {
    /// The bytes of memory for one block of 64 × 64 cells, including its share of a hash map that has just grown.
    pub const BYTES_A_BLOCK: u64 = 600;

    /// The number of blocks of 64 × 64 cells that are not empty.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A copy of the cells of `self`, moved right by `by.x` and down by `by.y`. Fails if there is not enough memory for
    /// a copy.
    pub fn translated_if_room(&self, by: Point) -> Result<Self, super::TooLarge> {
        if !glidefield_process::machine::has_room(self.bytes()) {
            return Err(super::TooLarge);
        }
        Ok(self.translated(by.x, by.y))
    }

    /// Moves the cells of `self` right by `by.x` and down by `by.y` without holding two copies: each block of 64 × 64
    /// cells is freed once it has been moved. The cells keep their states.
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

    /// The block of 64 × 64 cells at `pos`, or `None` if it is empty.
    pub fn block(&self, pos: BlockPos) -> Option<&Block> {
        self.blocks.get(&pos).map(|block| &**block)
    }

    /// Each block of 64 × 64 cells that is not empty, with its position, in no particular order.
    pub fn blocks(&self) -> impl Iterator<Item = (BlockPos, &Block)> {
        self.blocks.iter().map(|(&pos, block)| (pos, &**block))
    }

    /// The smallest rectangle around the set bits of `block`, whose top left cell is at `origin`. `None` if the block
    /// is empty.
    pub fn block_bounds(origin: Point, block: &Block) -> Option<Rect> {
        let top = block.iter().position(|&row| row != 0)? as i64;
        let bottom = block.iter().rposition(|&row| row != 0)? as i64;
        let columns = block.iter().fold(0, |all, row| all | row);
        Some(Rect {
            min: origin.offset(columns.trailing_zeros().into(), top),
            max: origin.offset(columns.ilog2().into(), bottom),
        })
    }

    /// A bit mask for the block of 64 × 64 cells whose top left cell is `origin`, set for the cells that lie in `area`.
    pub fn block_mask(origin: Point, area: &Rect) -> Block {
        let mut mask = [0; BLOCK];
        if let Some(part) = area.intersection(&Rect { min: origin, max: origin.offset(63, 63) }) {
            let columns = u64::MAX >> (64 - part.width()) << (part.min.x - origin.x);
            mask[(part.min.y - origin.y) as usize..=(part.max.y - origin.y) as usize].fill(columns);
        }
        mask
    }

    /// The 64 cells from `start` rightwards, as bits that are set for the cells in the set. `start` is bit 0.
    pub fn word(&self, start: Point) -> u64 {
        let row = |cell: Point| self.block(BlockPos::of(cell)).map_or(0, |block| block[(cell.y & 63) as usize]);
        match start.x & 63 {
            0 => row(start),
            shift => row(start) >> shift | row(start.offset(64, 0)) << (64 - shift),
        }
    }

    /// Adds, removes or toggles, as `paint` says, up to 64 cells of one row. Bit n of `brush` selects the cell n to the
    /// right of `start`. Selected cells that end up in the set are in state 1.
    pub fn paint_word(&mut self, start: Point, brush: u64, paint: Paint) {
        // Put the selected cells in state 1, by clearing them from each layer (a set of cells for one bit of
        // `state ^ 1`).
        self.edit_layers(|layer| layer.paint_word(start, brush, Paint::Unset));
        let wide = u128::from(brush) << (start.x & 63);
        for (cell, brush) in [(start, wide as u64), (start.offset(64, 0), (wide >> 64) as u64)] {
            if brush != 0 {
                let y = (cell.y & 63) as usize;
                self.change(BlockPos::of(cell), paint, |block| block[y] = paint.apply(block[y], brush));
            }
        }
    }

    /// Adds, removes or toggles, as `paint` says, the cells selected by `brush`, a bitmap of 64 × 64 cells. Its top
    /// left cell lands on `origin`, which need not be a multiple of 64. Selected cells that end up in the set are in
    /// state 1.
    pub fn paint_block(&mut self, origin: Point, brush: &Block, paint: Paint) {
        // Put the selected cells in state 1, by clearing them from each layer (a set of cells for one bit of
        // `state ^ 1`).
        self.edit_layers(|layer| layer.paint_block(origin, brush, Paint::Unset));
        let shift = origin.x & 63;
        let down = (origin.y & 63) as usize;
        // A brush of 64 × 64 cells that is not aligned to multiples of 64 overlaps up to four stored blocks of cells:
        // two rows of two.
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

    /// Adds, removes or toggles every cell of `brush`, as `paint` says. Added cells take the states they have in
    /// `brush`.
    pub fn paint(&mut self, brush: &Self, paint: Paint) {
        // The states are copied from `brush.layers`, each of which is the set of cells for one bit of `state ^ 1`.
        for (pos, block) in brush.blocks() {
            self.paint_block(pos.origin(), block, paint);
        }
        for (bit, layer) in brush.layers.iter().enumerate() {
            for (pos, block) in layer.blocks() {
                self.add_to_layer(bit, pos, block);
            }
        }
    }

    /// Adds, removes or toggles every cell of `area`, as `paint` says. The time grows with the area, and so does the
    /// memory unless cells are being removed.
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

    /// Adds those cells of `block` that lie in `area`, in state 1. The block's top left cell is at `origin`.
    pub fn add_within(&mut self, origin: Point, block: &Block, area: &Rect) {
        let mask = Self::block_mask(origin, area);
        self.paint_block(origin, &std::array::from_fn(|y| block[y] & mask[y]), Paint::Set);
    }

    /// A copy of only the cells inside `area`, with their coordinates unchanged.
    pub fn cropped(&self, area: &Rect) -> Self {
        self.rearranged(|inside, pos, block| {
            if pos.rect().intersection(area).is_some() {
                inside.add_within(pos.origin(), block, area);
            }
        })
    }

    /// Runs `edit` on the block of 64 × 64 cells at `pos`. `paint` says what kind of edit it is, so that no empty block
    /// is stored: a missing block is created unless cells are being removed, and a block left empty is dropped.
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
    /// Writes the number of cells, and then the first 100 in reading order, each as `x,y`, or as `x,y=state` if its
    /// state is not 1.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 100;
        write!(f, "{} cells:", self.count())?;
        self.sorted().iter().take(SHOWN).try_for_each(|cell| match self.state(*cell) {
            1 => write!(f, " {},{}", cell.x, cell.y),
            state => write!(f, " {},{}={state}", cell.x, cell.y),
        })
    }
}
