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

/// The most columns of a patch.
const WIDEST: usize = 2048;

/// The workspaces may take this part of the memory cap together, unless one alone takes more.
const PARTS_OF_THE_CAP: u64 = 4;

/// A rule's program, and the memory in which it works.
pub(super) struct RangeStepper {
    program: RangeProgram,
    /// One for each thread that may step at once. At the longest ranges, each grows to some 15 MiB.
    workspaces: Vec<Patch>,
    /// The patches of the pass in hand.
    patches: Vec<Rect>,
    /// How many of them have been stepped.
    done: usize,
}

impl RangeStepper {
    /// With a workspace for as many of `threads` as the `allowance` has room for.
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

    fn step(&mut self, work: PassWork<'_>) -> bool {
        let PassWork { tile_set, from, to, pass, awake, threads, budget } = work;
        let room = 4 * BETWEEN_BUDGET_CHECKS * threads / self.cost_of_a_tile();
        let threads = threads.min(self.workspaces.len());
        // The patches depend on the number of threads, which is not known when the pass begins.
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

/// The most columns and rows of a patch under this rule.
fn largest_patch(program: &RangeProgram) -> [usize; 2] {
    let side = program.stencil.patch_side().max(SIDE);
    // Margins to the sides are whole words, so wide patches waste least. Only under a cheap rule is there time for
    // them.
    if program.stencil.cost() < 256 { [WIDEST, WIDEST.min(2 * side)] } else { [side, side] }
}

/// The patches that hold the `awake` tiles. There are enough for the `threads`, if the margin allows.
fn patches(program: &RangeProgram, awake: Vec<Rect>, threads: usize) -> Vec<Rect> {
    let [width, mut height] = largest_patch(program);
    let margin = program.stencil.margin[1];
    // Two patches for each thread even out the work, but are not worth much margin.
    let wanted = |height: usize| if height > 32 * margin { 2 * threads } else { threads };
    while threads > 1 && height > SIDE.max(2 * margin) && awake.len() * SIDE * SIDE < wanted(height) * width * height {
        height /= 2;
    }
    grouped(awake, [width.ilog2(), height.ilog2()])
}

/// The part of a tile, whose cells are `tile`, that [`Summary::dirty_region`] names: a bit for each eight columns, and
/// above them one for each eight rows.
fn dirty(tile: &Rect, dirty_region: u16) -> Option<Rect> {
    let ends = |bits: u8| Some((i64::from(bits.trailing_zeros()) * 8, i64::from(bits.checked_ilog2()?) * 8 + 7));
    let (left, right) = ends(dirty_region as u8)?;
    let (top, bottom) = ends((dirty_region >> 8) as u8)?;
    Some(Rect { min: tile.min.offset(left, top), max: tile.min.offset(right, bottom) })
}

#[inline(always)]
fn dirty_region(changes: &Block) -> u16 {
    let bands = changes.as_chunks::<8>().0.iter().map(|band| band.iter().fold(0, |all, row| all | row));
    let (columns, rows) =
        bands.zip(8..).fold((0u64, 0), |(all, rows), (band, at)| (all | band, rows | u16::from(band != 0) << at));
    (0..).zip(columns.to_le_bytes()).fold(rows, |all, (at, byte)| all | u16::from(byte != 0) << at)
}

/// The cells of a tile that are in any of `states`.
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

/// Adds `width` columns of `rows`, from column `first`, to a bitmap at the place `[x, y]`.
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

/// The work of one generation.
struct Generation<'a> {
    program: &'a RangeProgram,
    tile_set: &'a TileSet,
    from: &'a TileBuffer,
    target: WriteTarget<'a>,
    pass: Pass,
    /// A bit for each slot that is to be stepped.
    awake: &'a [u64],
}

impl Generation<'_> {
    /// Steps the patches at `areas`, on a thread for each of the `workspaces`.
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

    /// Puts what the cells of a piece count as into the patch's values.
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

    /// Writes the next copy of the tile whose corner is `at` this place in the patch.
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
        // Each cell that does not stay as it is goes up a state. With two states, that flips it.
        let mut carry: Block = if rule.states() == 2 {
            std::array::from_fn(|y| ((live[y] ^ before) & stays[y] | !(live[y] ^ before) & born[y]) ^ after ^ live[y])
        } else {
            let dead = cells_in(old, &[0]);
            std::array::from_fn(|y| !(live[y] & stays[y] | dead[y] & !born[y]))
        };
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
