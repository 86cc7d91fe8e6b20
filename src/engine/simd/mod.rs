//! The `simd` engine: tiles of 64 × 64 cells, stepped in vector registers on every core.
//!
//! [`crate::tiled`] explains tiles, halos and passes. Here, [`stepping`] schedules the passes and lets tiles sleep,
//! [`waking`] chooses the tiles that a pass must step, and [`sharing`] decides whether threads share it. The cells
//! themselves are stepped by a [`Stepper`], of which there is one for each kind of rule.
//!
//! Between calls, `layers[0]` always holds a whole generation. Whatever changes it other than a pass must reset the
//! schedule's history, or a tile could sleep through the change.

mod alternating;
mod compact;
mod kernel;
mod memo;
mod range;
mod runs;
mod sharing;
mod slab;
mod sparse;
mod states;
mod stepper;
mod stepping;
mod tile;
mod tile_set;
mod two_states;
mod waking;

use glidefield_model::{Block, BlockPos, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, TooLarge};
use glidefield_process::machine;
use glidefield_vector::InstructionSet;
use rayon::prelude::*;

use self::stepper::Stepper;
use self::stepping::TileSchedule;
use self::tile::{SIDE, Summary, Tile};
use self::tile_set::{TileBuffer, TileSet, TrackedPlace};
use super::memory::Allowance;
use super::tiled::{EMPTY, Slot, Stepped, TileBackend, TileLayout, TilePos, Tiled};
use super::view::{Projection, SampleCanvas};
use super::worker_pool::WorkerPool;
use super::{Budget, EngineError, EngineKind, Options, RuleKernel, Sample, View};

pub(super) const BYTES_A_TILE: u64 = TileSet::BYTES_A_TILE;

pub(super) struct Simd {
    tile_set: TileSet,
    /// Two copies of every tile: first the current generation, and then the board one sweep earlier, which the next
    /// sweep overwrites.
    layers: [TileBuffer; 2],
    schedule: TileSchedule,
    set: InstructionSet,
    kernel: RuleKernel,
    stepper: Box<dyn Stepper>,
    worker_pool: WorkerPool,
}

pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Tiled<Simd>, EngineError> {
    Tiled::new(Simd::new(&pattern.setting, options)?, &pattern.setting, &pattern.body)
}

impl Simd {
    /// An empty board with the rule and topology of `setting`.
    pub(super) fn new(setting: &Setting, options: &Options) -> Result<Self, EngineError> {
        let Setting { ref rule, topology, .. } = *setting;
        let set = options.tuning.instructions.unwrap_or_else(InstructionSet::best);
        let allowance = Allowance::new(EngineKind::Simd, options);
        let mut tile_set = TileSet::new(rule.clone(), TileLayout::new(topology, SIDE as u32, SIDE as u32), allowance);
        let kernel = options.tuning.rule_kernel;
        // Each thread gets a stack of 2 MiB.
        let worker_pool = WorkerPool::new(options, 2 << 20);
        let mut simd = Simd {
            stepper: stepper::for_rule(&mut tile_set, set, kernel, &worker_pool),
            tile_set,
            layers: Default::default(),
            schedule: TileSchedule::new(options.tuning.threads.is_some()),
            set,
            kernel,
            worker_pool,
        };
        simd.tile_set.reserve(&mut simd.layers, 0)?;
        Ok(simd)
    }

    #[cfg(test)]
    pub(super) fn is_compiled(&self) -> bool {
        self.stepper.is_compiled()
    }

    fn corner(&self, slot: Slot) -> Point {
        self.layout().rect(self.tile_set.directory.position(slot)).min
    }

    /// The current cells of the tile at the storage index `slot`, as a bitmap for each bit of their states.
    fn planes(&self, slot: Slot) -> &[Tile] {
        let planes = self.tile_set.rule.planes();
        &self.layers[0].tiles[slot as usize * planes..][..planes]
    }

    /// Calls `visit` for the tile at each storage index in `slots`, with the tile's top left cell and its bitmaps, one
    /// for each bit of the cells' states.
    fn each_block(&self, slots: Vec<Slot>, mut visit: impl FnMut(Point, &[Block])) {
        let mut blocks = Vec::new();
        for slot in slots {
            blocks.clear();
            blocks.extend(self.planes(slot).iter().map(Tile::block));
            visit(self.corner(slot), &blocks);
        }
    }

    /// The storage indices of the tiles that overlap `area` and are not blank.
    fn occupied(&self, area: &Rect) -> Vec<Slot> {
        let mut slots = self.tile_set.directory.within(area);
        slots.retain(|&slot| self.layers[0].summaries[slot as usize].count != 0);
        slots
    }

    /// Creates every missing tile that overlaps `area`. Fails if there is no memory for them.
    fn cover(&mut self, area: &Rect) -> Result<(), EngineError> {
        self.tile_set.reserve(&mut self.layers, self.tile_set.directory.missing(area))?;
        for tile in self.layout().tiles(area) {
            self.tile_set.obtain(&mut self.layers, tile)?;
        }
        Ok(())
    }
}

/// A bitmap of a tile's cells that are not in state 0, given a bitmap for each bit of their states.
fn union(planes: &[Tile]) -> Block {
    planes.iter().map(Tile::block).fold([0; SIDE], |all, plane| std::array::from_fn(|y| all[y] | plane[y]))
}

/// Replaces each of a tile's `planes` (a bitmap for each bit of the cells' states) by `new(bit, old bitmap)`, and
/// recomputes the tile's `summary`.
fn rewrite(planes: &mut [Tile], summary: &mut Summary, new: impl Fn(usize, Block) -> Block) {
    for (bit, tile) in planes.iter_mut().enumerate() {
        *tile = Tile::from_block(&new(bit, tile.block()));
    }
    *summary = Summary::of(&union(planes));
}

impl TileBackend for Simd {
    const KIND: EngineKind = EngineKind::Simd;

    fn layout(&self) -> &TileLayout {
        &self.tile_set.directory.layout
    }

    /// Steps by at most `limit` generations within `budget`, and reports what was done. First checks that the stepper's
    /// scratch memory (`workspace`) fits under the memory cap, and creates every tile if cells can appear far from any
    /// other.
    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Stepped, EngineError> {
        // `self.layers` are the two copies of the tiles.

        // Reserving room for 0 new tiles reallocates the buffer for the next generation, if the method `copy` freed it.
        self.tile_set.reserve(&mut self.layers, 0)?;
        if self.tile_set.allowance.workspace > 0 {
            // A change of rule may have raised the scratch memory since the tiles were made, so check the cap again.
            self.tile_set
                .allowance
                .check(u128::from(self.tile_set.bytes_a_slot()) * self.tile_set.directory.len() as u128)?;
        }
        if setting.changes_when_empty() && !self.tile_set.directory.is_full() {
            self.cover(&self.layout().extent.clone())?;
            self.schedule.reset_history();
        }
        self.run_passes(setting, limit, budget)
    }

    /// Switches to `rule`, with a new stepper for it, and forgets which tiles could be skipped as unchanging.
    fn set_rule(&mut self, rule: &Rule) {
        self.tile_set.rule = rule.clone();
        self.stepper = stepper::for_rule(&mut self.tile_set, self.set, self.kernel, &self.worker_pool);
        self.schedule.reset_history();
    }

    /// Sets, clears or flips `cells` on the board, as `paint` says. Missing tiles are created, except when clearing.
    fn paint(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        // `self.layers[0]` is the current generation, in which a tile has one bitmap (plane) for each bit of a state.
        let mut blocks: Vec<(TilePos, &Block)> =
            cells.blocks().map(|(at, block)| (TilePos { x: at.x, y: at.y }, block)).collect();
        blocks.retain(|&(tile, _)| paint != Paint::Unset || self.tile_set.directory.find(tile) != EMPTY);
        // The tiles are added in reading order, so that neighbours on the board are near each other in memory.
        blocks.sort_unstable_by_key(|&(tile, _)| tile);
        let missing = blocks.iter().filter(|&&(tile, _)| self.tile_set.directory.find(tile) == EMPTY).count();
        self.tile_set.reserve(&mut self.layers, missing as u128)?;
        self.schedule.reset_history();
        for (tile, brush) in blocks {
            let slot = self.tile_set.obtain(&mut self.layers, tile)? as usize;
            let planes = self.tile_set.rule.planes();
            let TileBuffer { tiles, summaries } = &mut self.layers[0];
            let planes = &mut tiles[slot * planes..][..planes];
            let occupied = union(planes);
            rewrite(planes, &mut summaries[slot], |bit, old| {
                let new = cells.plane(BlockPos { x: tile.x, y: tile.y }, bit);
                std::array::from_fn(|y| paint.apply_to_plane([old[y], occupied[y]], [new[y], brush[y]]))
            });
        }
        Ok(())
    }

    /// Replaces the cells of `area` by the random cells of `soup`, or clears them if `soup` is `None`. Many tiles are
    /// filled on several threads.
    fn fill(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        // `self.layers[0]` is the current generation, in which a tile has one bitmap (plane) for each bit of a state.

        /// The fewest tiles that are filled on several threads. Fewer are filled in less time than threads take to
        /// start.
        const WORTH_SHARING: usize = 4096;
        if soup.is_some() {
            self.cover(area)?;
        }
        self.schedule.reset_history();
        let slots = self.tile_set.directory.within(area);
        let pool = if slots.len() >= WORTH_SHARING { self.worker_pool.pool() } else { None };
        let directory = &self.tile_set.directory;
        let TileBuffer { tiles, summaries } = &mut self.layers[0];
        let planes = self.tile_set.rule.planes();
        let refill = |slot: Slot, tile: &mut [Tile], summary: &mut Summary| {
            let corner = directory.layout.rect(directory.position(slot)).min;
            let mask = Cells::block_mask(corner, area);
            let fresh = soup.map_or([0; SIDE], |soup| soup.block(corner));
            rewrite(tile, summary, |bit, old| {
                std::array::from_fn(|y| old[y] & !mask[y] | if bit == 0 { fresh[y] & mask[y] } else { 0 })
            });
        };
        let Some(pool) = pool else {
            for slot in slots {
                refill(slot, &mut tiles[slot as usize * planes..][..planes], &mut summaries[slot as usize]);
            }
            return Ok(());
        };
        let mut chosen = vec![false; summaries.len()];
        for slot in slots {
            chosen[slot as usize] = true;
        }
        pool.install(|| {
            let all = tiles.par_chunks_mut(planes).zip(summaries).enumerate().filter(|(slot, _)| chosen[*slot]);
            all.for_each(|(slot, (tile, summary))| refill(slot as Slot, tile, summary));
        });
        Ok(())
    }

    /// The number of cells not in state 0, from each tile's cached summary. If `odd` is set, it is instead the number
    /// in odd states, counted from the bitmap of the states' lowest bit.
    fn count(&mut self, odd: bool) -> Result<u64, EngineError> {
        let ones = |slot: Slot| self.planes(slot)[0].0.as_flattened().iter().map(|row| row.count_ones() as u16).sum();
        let count =
            |(slot, summary): (Slot, &Summary)| if odd && summary.count != 0 { ones(slot) } else { summary.count };
        Ok((0..).zip(&self.layers[0].summaries).map(count).map(u64::from).sum())
    }

    /// The bounding box of all stored cells, from the cached summary of each current tile. `None` if there are no
    /// cells.
    fn bounds(&mut self) -> Result<Option<Rect>, EngineError> {
        let occupied = (0..).zip(&self.layers[0].summaries).filter(|(_, summary)| summary.count != 0);
        let rects = occupied.filter_map(|(slot, summary)| summary.cells.bounds(self.corner(slot)));
        Ok(rects.reduce(|a, b| a.union(&b)))
    }

    /// A copy of the cells within `area`. If memory is short, it first frees `self.layers[1]`, the spare copy of the
    /// tiles, and fails if that was already freed.
    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let mut cells = Cells::new();
        let slots = self.occupied(area);
        if !machine::has_room((slots.len() * (2 * self.tile_set.rule.planes() - 1)) as u64 * Cells::BYTES_A_BLOCK) {
            // Free the spare copy of the tiles, which is about as large as the result, so that a board that has filled
            // the memory can still be saved.
            self.schedule.reset_history();
            if std::mem::take(&mut self.layers[1]).tiles.is_empty() {
                return Err(TooLarge.into());
            }
        }
        self.each_block(slots, |corner, planes| cells.add_planes(corner, planes, area));
        Ok(cells)
    }

    /// Draws a picture of `view`. Each of `projections` maps a visible rectangle of the board to pixels. Once a pixel
    /// is at least as wide as a tile, each tile adds its cached count of cells to one pixel.
    fn sample(&mut self, view: &View, projections: &[Projection]) -> Result<Sample, EngineError> {
        let mut canvas = SampleCanvas::new(view, &self.tile_set.rule);
        for projection in projections {
            let layout = self.layout();
            let slots = self.occupied(&self.layout().rect_inward(&projection.area));
            if view.shift < SIDE.ilog2() {
                self.each_block(slots, |corner, planes| canvas.draw(projection, layout.outward(corner), planes));
                continue;
            }
            for slot in slots {
                let pixel = projection.pixel(layout.outward(self.corner(slot)));
                let summary = &self.layers[0].summaries[slot as usize];
                canvas.add(pixel, summary.count.into());
                if let planes @ [_, _, ..] = self.planes(slot) {
                    canvas.tint_by(pixel, &planes.iter().map(Tile::block).collect::<Vec<_>>());
                }
            }
        }
        Ok(canvas.finish())
    }

    /// Chooses the cell whose live generations are counted, and creates its tile if need be. `None` stops the counting.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        let layout = *self.layout();
        let slot = cell.map(|cell| self.tile_set.obtain(&mut self.layers, layout.tile(cell))).transpose()?;
        self.tile_set.tracked = slot.zip(cell).map(|(slot, cell)| TrackedPlace {
            slot,
            x: cell.x as usize % SIDE,
            y: cell.y as usize % SIDE,
        });
        self.schedule.reset_history();
        Ok(())
    }

    fn is_compiling(&self) -> bool {
        self.stepper.is_compiling()
    }

    fn footprint(&self) -> u64 {
        self.layers[0].summaries.iter().filter(|summary| summary.count != 0).count() as u64
    }

    fn memory(&self) -> u64 {
        self.layers[0].summaries.len() as u64 * self.tile_set.bytes_a_slot()
    }
}
