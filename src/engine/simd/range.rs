//! The stepper for range rules. A pass is one generation, stepped a patch of tiles at a time.
//!
//! A range rule sees further than one cell, so tiles are not stepped one by one with a fixed halo. The awake tiles are
//! grouped into rectangles, called *patches*, each of which is gathered once with the margin that the rule needs.
//! Threads take patches from a shared counter, and each works in a workspace of its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use glidefield_circuit::Stencil;
use glidefield_model::{Block, Point, RangeRule, Rect};
use glidefield_vector::InstructionSet;
use glidefield_vector::range::{Bitmap, Patch, RangeProgram};
use rayon::prelude::*;

use super::stepper::{BETWEEN_BUDGET_CHECKS, PassWork, Stepper};
use super::tile::{SIDE, Summary, Tile};
use super::tile_set::{TileBuffer, TileChunk, TileSet, TrackedPlace, WriteTarget, members};
use super::waking::Waking;
use crate::EngineError;
use crate::memory::Allowance;
use crate::tiled::{Pass, Slot, WindowPiece, grouped};

/// The greatest width, in cells, of a patch: a rectangle of tiles that is stepped as one.
const WIDEST: usize = 2048;

/// The threads' scratch buffers may together take the memory cap divided by this, unless a single buffer takes more.
const PARTS_OF_THE_CAP: u64 = 4;

/// Steps tiles under a range rule, one generation at a time, in rectangles of tiles called patches.
pub(super) struct RangeStepper {
    program: RangeProgram,
    /// A scratch buffer for each thread that may step at once. At the longest ranges, each grows to some 15 MiB.
    workspaces: Vec<Patch>,
    /// The rectangles of tiles into which the current generation's work is divided.
    patches: Vec<Rect>,
    /// How many of the rectangles of tiles in `patches` have been stepped so far in this generation.
    done: usize,
}

impl RangeStepper {
    /// A stepper for `rule`, with a scratch buffer for each of up to `threads` threads: as many as the memory
    /// `allowance` has room for, and at least one.
    pub(super) fn new(rule: &RangeRule, set: InstructionSet, threads: usize, allowance: &Allowance) -> Self {
        let program = RangeProgram::new(Stencil::new(rule), set);
        let each = program.patch_bytes(largest_patch(&program));
        let fits = |count: &usize| allowance.permits((*count as u64 * each * PARTS_OF_THE_CAP).into());
        let count = (2..=threads).rev().find(fits).unwrap_or(1);
        let workspaces = std::iter::repeat_with(Patch::default).take(count).collect();
        Self { program, workspaces, patches: Vec::new(), done: 0 }
    }
}

impl Stepper for RangeStepper {
    fn depth(&self) -> u32 {
        1
    }

    fn cost_of_a_tile(&self) -> usize {
        1 + (self.program.stencil.cost() + self.program.stencil.margin[0]) / 16
    }

    fn workspace_bytes(&self) -> u64 {
        let workspace = self.program.patch_bytes(largest_patch(&self.program));
        self.program.stencil.bytes() + self.workspaces.len() as u64 * workspace
    }

    fn wake(&self, waking: &mut Waking<'_>) -> Result<(), EngineError> {
        waking.wake_within_reach(dirty)
    }

    fn begin(&mut self, _: &TileSet, _: &TileBuffer, _: &[u64], _: Pass) {
        self.done = 0;
    }

    /// Continues the current generation, a batch of rectangles of tiles at a time, until the budget runs out. Returns
    /// whether the generation is complete.
    fn step(&mut self, work: PassWork<'_>) -> bool {
        // `self.patches` are rectangles that cover the tiles whose bits are set in `awake`. `room` is how many tiles to
        // step between checks of the budget, and `self.workspaces` are the threads' scratch buffers.
        let PassWork { tile_set, from, to, pass, awake, threads, budget } = work;
        let room = 4 * BETWEEN_BUDGET_CHECKS * threads / self.cost_of_a_tile();
        let threads = threads.min(self.workspaces.len());
        // At the start of a generation, group the tiles to step into rectangles. The method `begin` cannot do this,
        // since the grouping depends on the number of threads.
        if self.done == 0 {
            let rect = |slot: Slot| tile_set.directory.layout.rect(tile_set.directory.position(slot));
            self.patches = patches(&self.program, members(awake).map(rect).collect(), threads);
        }
        let target = WriteTarget::new(to, tile_set.rule.planes());
        let generation = Generation { program: &self.program, tile_set, from, target, pass, awake };
        let tiles_a_patch =
            self.patches.iter().map(|patch| (patch.width() * patch.height()) as usize >> 12).max().unwrap_or(1);
        for batch in self.patches[self.done..].chunks((room / tiles_a_patch).max(1).next_multiple_of(threads)) {
            generation.step_all(batch, &mut self.workspaces[..threads]);
            self.done += batch.len();
            if self.done < self.patches.len() && budget.is_spent() {
                return false;
            }
        }
        true
    }
}

/// The greatest width and height, in cells, of a rectangle of tiles that is stepped as one under this rule.
fn largest_patch(program: &RangeProgram) -> [usize; 2] {
    let side = program.stencil.patch_side().max(SIDE);
    // Use the widest rectangles of tiles only under a cheap rule. A rectangle's left and right margins are rounded up
    // to whole words, so wide rectangles waste least. But a rectangle `WIDEST` cells across is quick enough to step
    // only under a rule that costs little for each cell.
    if program.stencil.cost() < 256 { [WIDEST, WIDEST.min(2 * side)] } else { [side, side] }
}

/// Groups `awake`, the rectangles of the tiles that must be stepped, into larger rectangles that are each stepped as
/// one. They are made short enough to give all `threads` work, unless the rule's margin would then waste too much.
fn patches(program: &RangeProgram, awake: Vec<Rect>, threads: usize) -> Vec<Rect> {
    let [width, mut height] = largest_patch(program);
    let margin = program.stencil.margin[1];
    // How many rectangles of tiles to aim for. Two for each thread even out the threads' loads, but are worthwhile only
    // while the rule's margin is a small part of a rectangle's height.
    let wanted = |height: usize| if height > 32 * margin { 2 * threads } else { threads };
    while threads > 1 && height > SIDE.max(2 * margin) && awake.len() * SIDE * SIDE < wanted(height) * width * height {
        height /= 2;
    }
    // Count from the first tiles, so that a small pattern is one rectangle wherever it lies.
    let Some(Rect { min: corner, .. }) = awake.iter().copied().reduce(|all, tile| all.union(&tile)) else {
        return awake;
    };
    let from_corner = awake.iter().map(|tile| tile.moved(corner.opposite()));
    grouped(from_corner, [width.ilog2(), height.ilog2()]).iter().map(|patch| patch.moved(corner)).collect()
}

/// Decodes `dirty_region` into the rectangle of changed cells within the rectangle `tile`, or `None` if nothing
/// changed. Its low byte has a bit for each group of eight columns, and its high byte a bit for each group of eight
/// rows.
fn dirty(tile: &Rect, dirty_region: u16) -> Option<Rect> {
    let ends = |bits: u8| Some((i64::from(bits.trailing_zeros()) * 8, i64::from(bits.checked_ilog2()?) * 8 + 7));
    let (left, right) = ends(dirty_region as u8)?;
    let (top, bottom) = ends((dirty_region >> 8) as u8)?;
    Some(Rect { min: tile.min.offset(left, top), max: tile.min.offset(right, bottom) })
}

/// Encodes where a 64 × 64 bitmap of `changes` has set bits. The low byte has a bit for each group of eight columns,
/// and the high byte a bit for each group of eight rows.
#[inline(always)]
fn dirty_region(changes: &Block) -> u16 {
    let bands = changes.as_chunks::<8>().0.iter().map(|band| band.iter().fold(0, |all, row| all | row));
    let (columns, rows) =
        bands.zip(8..).fold((0u64, 0), |(all, rows), (band, at)| (all | band, rows | u16::from(band != 0) << at));
    (0..).zip(columns.to_le_bytes()).fold(rows, |all, (at, byte)| all | u16::from(byte != 0) << at)
}

/// A bitmap of a tile's cells that are in any of `states`. `planes` has a bitmap for each bit of the cells' states.
#[inline(always)]
fn cells_in(planes: &[Tile], states: &[u8]) -> Block {
    let mut all = [0; SIDE];
    for &state in states {
        let mut cells = [u64::MAX; SIDE];
        for (bit, plane) in planes.iter().enumerate() {
            let wanted = u64::from(state >> bit & 1).wrapping_sub(1);
            cells.iter_mut().zip(plane.block()).for_each(|(cells, row)| *cells &= row ^ wanted);
        }
        all.iter_mut().zip(cells).for_each(|(all, cells)| *all |= cells);
    }
    all
}

/// ORs `width` columns of `rows`, starting at column `first`, into `bitmap`, with their top left cell at `[x, y]`.
#[inline(always)]
fn lay(bitmap: &mut Bitmap, [x, y]: [usize; 2], rows: &[u64], first: usize, width: usize) {
    let mask = u64::MAX >> (64 - width);
    let shift = x % 64;
    let span = y..y + rows.len();
    bitmap
        .column(x / 64, span.clone())
        .iter_mut()
        .zip(rows)
        .for_each(|(word, row)| *word |= (row >> first & mask) << shift);
    if shift + width > 64 {
        let words = bitmap.column(x / 64 + 1, span).iter_mut();
        words.zip(rows).for_each(|(word, row)| *word |= (row >> first & mask) >> (64 - shift));
    }
}

/// What the threads share while they step one generation of a range rule.
struct Generation<'a> {
    program: &'a RangeProgram,
    tile_set: &'a TileSet,
    from: &'a TileBuffer,
    target: WriteTarget<'a>,
    pass: Pass,
    /// A bit for each storage index, set if the tile there is to be stepped.
    awake: &'a [u64],
}

impl Generation<'_> {
    /// Steps the tiles in each rectangle of `areas`, using one thread for each scratch buffer in `workspaces`.
    fn step_all(&self, areas: &[Rect], workspaces: &mut [Patch]) {
        let next = AtomicUsize::new(0);
        let work = |patch: &mut Patch| {
            while let Some(area) = areas.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.step(area, patch);
            }
        };
        match workspaces {
            [only] => work(only),
            _ => workspaces.par_iter_mut().with_max_len(1).for_each(work),
        }
    }

    /// Steps the rectangle of tiles `area` by one generation. It loads the area and its margin into the scratch buffer
    /// `patch`, applies the rule, and writes out those tiles that were chosen for stepping.
    fn step(&self, area: &Rect, patch: &mut Patch) {
        let program = self.program;
        let directory = &self.tile_set.directory;
        program.begin(patch, [area.width() as usize / SIDE, area.height() as usize]);
        program.compiled(
            #[inline(always)]
            || {
                for piece in directory.layout.pieces(area, program.stencil.margin) {
                    self.gather(&piece, patch);
                }
            },
        );
        let empty = program.stencil.values[usize::from(self.pass.backgrounds.0)];
        program.decide(patch, empty);
        program.compiled(
            #[inline(always)]
            || {
                for tile in directory.layout.tiles(area) {
                    let slot = directory.find(tile) as usize;
                    if self.awake.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1) {
                        self.write(slot, directory.layout.rect(tile).min.counted_from(area.min), patch);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn planes(&self, slot: usize) -> &[Tile] {
        let planes = self.tile_set.rule.planes();
        &self.from.tiles[slot * planes..][..planes]
    }

    /// Loads `piece`, one rectangle of the area being stepped or of its margin, into the scratch buffer `patch`. What
    /// is loaded is the value that each cell adds to a neighbour count, as a bitmap for each bit of that value.
    #[inline(always)]
    fn gather(&self, piece: &WindowPiece, patch: &mut Patch) {
        let directory = &self.tile_set.directory;
        let stencil = &self.program.stencil;
        let left = piece.at[0] + self.program.margin()[0] - stencil.margin[0];
        let top = piece.at[1];
        let Some(cells) = piece.cells else {
            let differs = self.pass.outside_after(0) != self.pass.backgrounds.0;
            for (bitmap, _) in
                patch.values.iter_mut().zip(&stencil.value_bits).filter(|it| differs && it.1.contains(&1))
            {
                let rows = vec![u64::MAX; piece.size[1]];
                (0..piece.size[0])
                    .step_by(64)
                    .for_each(|x| lay(bitmap, [left + x, top], &rows, 0, 64.min(piece.size[0] - x)));
            }
            return;
        };
        for tile in directory.layout.tiles(&cells) {
            let slot = directory.find(tile) as usize;
            let whole = directory.layout.rect(tile);
            let Some(part) = whole.intersection(&cells).filter(|_| self.from.summaries[slot].count != 0) else {
                continue;
            };
            let from = part.min.counted_from(whole.min);
            let to = part.min.counted_from(cells.min);
            for (bitmap, states) in patch.values.iter_mut().zip(&stencil.value_bits) {
                let rows = &cells_in(self.planes(slot), states)[from.y as usize..][..part.height() as usize];
                lay(bitmap, [left + to.x as usize, top + to.y as usize], rows, from.x as usize, part.width() as usize);
            }
        }
    }

    /// Writes the next generation of the tile at the storage index `slot`, and its summary, from the births and
    /// survivals computed in `patch`. `at` is the position of the tile's top left cell within `patch`.
    #[inline(always)]
    fn write(&self, slot: usize, at: Point, patch: &mut Patch) {
        let old = self.planes(slot);
        let TileSet { directory, rule, .. } = self.tile_set;
        let [born, stays] = patch
            .verdicts
            .each_mut()
            .map(|bits| bits.column(at.x as usize / SIDE, at.y as usize..at.y as usize + SIDE));
        let [before, after] = [self.pass.backgrounds.0, self.pass.backgrounds.1].map(|live| u64::MAX * u64::from(live));
        let live = cells_in(old, &[1]);
        // `carry` marks the cells whose state goes up by one: births, and cells that die or decay. With two states, it
        // marks the cells whose stored bit (their difference from the background) flips.
        let mut carry: Block = if rule.states() == 2 {
            std::array::from_fn(|y| ((live[y] ^ before) & stays[y] | !(live[y] ^ before) & born[y]) ^ after ^ live[y])
        } else {
            let dead = cells_in(old, &[0]);
            std::array::from_fn(|y| !(live[y] & stays[y] | dead[y] & !born[y]))
        };
        // Cells outside `kept` become 0: those that were in the last state of decay, and those off the board.
        let mut kept =
            if rule.states() == 2 { [0; SIDE] } else { cells_in(old, &[(rule.states() - 1) as u8]) }.map(|last| !last);
        if directory.layout.has_rim() {
            let inside = directory.layout.inside(directory.position(slot as Slot));
            let columns = u64::MAX >> (63 - inside.max.x.min(63));
            (0..).zip(&mut kept).for_each(|(y, row)| *row &= if y <= inside.max.y { columns } else { 0 });
        }
        let (mut chunk, index) = self.target.lock(slot as Slot);
        let TileChunk { tiles, summaries } = &mut *chunk;
        let tiles = &mut tiles[index * old.len()..];
        let mut all = [0; SIDE];
        let mut changes = [0; SIDE];
        for (old, tile) in old.iter().zip(tiles) {
            let old = old.block();
            let older = tile.block();
            let mut new = [0; SIDE];
            for y in 0..SIDE {
                new[y] = (old[y] ^ carry[y]) & kept[y];
                carry[y] &= old[y];
                changes[y] |= new[y] ^ older[y];
                all[y] |= new[y];
            }
            *tile = Tile::from_block(&new);
        }
        let tracked = self.tile_set.tracked.filter(|tracked| tracked.slot as usize == slot);
        let tracked = tracked.map_or(0, |TrackedPlace { x, y, .. }| ((all[y] ^ after) >> x & 1) as u8);
        summaries[index] = Summary { dirty_region: dirty_region(&changes), tracked, ..Summary::of(&all) };
    }
}
