//! The `simd` engine: tiles of 64 × 64 cells, stepped in vector registers on every core.

mod kernel;
mod memo;
mod sharing;
mod sparse;
mod stepping;
mod tile;
mod tile_set;

use std::sync::Arc;

use rayon::prelude::*;

use self::stepping::Schedule;
use self::tile::{SIDE, Summary, Tile};
use self::tile_set::{Layer, TileSet};
use super::memory::Allowance;
use super::tiled::{EMPTY, Layout, Slot, Stepped, TilePos, Tiled, Tiles};
use super::view::{Canvas, Projection};
use super::{Budget, EngineError, EngineKind, Options, Sample, View};
use crate::machine;
use crate::model::{Block, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, TooLarge};
use crate::vector::{InstructionSet, Program};

pub(super) const BYTES_A_TILE: u64 = TileSet::BYTES_A_TILE;

pub(super) struct Simd {
    tile_set: TileSet,
    /// The current generation, then the one a pass earlier, which the next pass overwrites.
    layers: [Layer; 2],
    schedule: Schedule,
    set: InstructionSet,
    program: Program,
    threads: Option<usize>,
    /// Started only when there is work to share.
    pool: Option<Arc<rayon::ThreadPool>>,
}

pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Tiled<Simd>, EngineError> {
    let Setting { rule, topology, .. } = pattern.setting;
    let set = options.tuning.instructions.unwrap_or_else(InstructionSet::best);
    let allowance = Allowance::new(EngineKind::Simd, options.memory);
    let mut simd = Simd {
        tile_set: TileSet::new(rule, Layout::new(topology, SIDE as u32, SIDE as u32), allowance),
        layers: Default::default(),
        schedule: Schedule::default(),
        set,
        program: Program::new(&rule, set),
        threads: options.threads,
        pool: None,
    };
    simd.tile_set.reserve(&mut simd.layers, 0)?;
    Tiled::new(simd, &pattern.setting, &pattern.body)
}

impl Simd {
    /// The threads to share work among, unless there is only one.
    fn pool(&mut self) -> Option<Arc<rayon::ThreadPool>> {
        if self.pool.is_none()
            && self.threads != Some(1)
            && let threads @ 2.. = *self.threads.insert(machine::threads(self.threads))
        {
            self.pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new);
        }
        self.pool.clone()
    }

    fn corner(&self, slot: Slot) -> Point {
        self.layout().rect(self.tile_set.directory.position(slot)).min
    }

    /// The slots under `area` that hold a cell.
    fn occupied(&self, area: &Rect) -> Vec<Slot> {
        let mut slots = self.tile_set.directory.within(area);
        slots.retain(|&slot| self.layers[0].summaries[slot as usize].count != 0);
        slots
    }

    /// Adds every tile under `area`.
    fn cover(&mut self, area: &Rect) -> Result<(), EngineError> {
        self.tile_set.reserve(&mut self.layers, self.tile_set.directory.missing(area))?;
        self.layout().tiles(area).try_for_each(|tile| self.tile_set.obtain(&mut self.layers, tile).map(drop))
    }
}

fn rewrite(tile: &mut Tile, summary: &mut Summary, row: impl Fn(usize, u64) -> u64) {
    let old = tile.block();
    let block: Block = std::array::from_fn(|y| row(y, old[y]));
    (*tile, *summary) = (Tile::from_block(&block), Summary::of(&block));
}

impl Tiles for Simd {
    const KIND: EngineKind = EngineKind::Simd;

    fn layout(&self) -> &Layout {
        &self.tile_set.directory.layout
    }

    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Stepped, EngineError> {
        self.tile_set.reserve(&mut self.layers, 0)?;
        if Layout::needs_every_tile(setting) && !self.tile_set.directory.is_full() {
            self.cover(&self.layout().extent.clone())?;
            self.schedule.disturb();
        }
        self.run_passes(setting, limit, budget)
    }

    fn set_rule(&mut self, rule: &Rule) {
        self.tile_set.rule = *rule;
        self.program = Program::new(rule, self.set);
        self.schedule.disturb();
    }

    fn paint(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        let mut blocks: Vec<(TilePos, &Block)> =
            cells.blocks().map(|(at, block)| (TilePos { x: at.x, y: at.y }, block)).collect();
        blocks.retain(|&(tile, _)| paint != Paint::Unset || self.tile_set.directory.find(tile) != EMPTY);
        // In reading order, neighbours on the board are near in memory.
        blocks.sort_unstable_by_key(|&(tile, _)| tile);
        let missing = blocks.iter().filter(|&&(tile, _)| self.tile_set.directory.find(tile) == EMPTY).count();
        self.tile_set.reserve(&mut self.layers, missing as u128)?;
        self.schedule.disturb();
        for (tile, brush) in blocks {
            let slot = self.tile_set.obtain(&mut self.layers, tile)? as usize;
            let Layer { tiles, summaries } = &mut self.layers[0];
            rewrite(&mut tiles[slot], &mut summaries[slot], |y, row| paint.apply(row, brush[y]));
        }
        Ok(())
    }

    fn fill(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        /// Fewer tiles are filled sooner than threads start.
        const WORTH_SHARING: usize = 4096;
        if soup.is_some() {
            self.cover(area)?;
        }
        self.schedule.disturb();
        let slots = self.tile_set.directory.within(area);
        let pool = if slots.len() >= WORTH_SHARING { self.pool() } else { None };
        let (directory, Layer { tiles, summaries }) = (&self.tile_set.directory, &mut self.layers[0]);
        let refill = |slot: Slot, tile: &mut Tile, summary: &mut Summary| {
            let corner = directory.layout.rect(directory.position(slot)).min;
            let (mask, fresh) = (Cells::block_mask(corner, area), soup.map_or([0; SIDE], |soup| soup.block(corner)));
            rewrite(tile, summary, |y, row| row & !mask[y] | fresh[y] & mask[y]);
        };
        let Some(pool) = pool else {
            slots.into_iter().for_each(|slot| refill(slot, &mut tiles[slot as usize], &mut summaries[slot as usize]));
            return Ok(());
        };
        let mut chosen = vec![false; tiles.len()];
        slots.into_iter().for_each(|slot| chosen[slot as usize] = true);
        pool.install(|| {
            let all = tiles.par_iter_mut().zip(summaries).enumerate().filter(|(slot, _)| chosen[*slot]);
            all.for_each(|(slot, (tile, summary))| refill(slot as Slot, tile, summary));
        });
        Ok(())
    }

    fn count(&mut self) -> Result<u64, EngineError> {
        Ok(self.layers[0].summaries.iter().map(|summary| u64::from(summary.count)).sum())
    }

    fn bounds(&mut self) -> Result<Option<Rect>, EngineError> {
        let rects =
            (0..).zip(&self.layers[0].summaries).filter(|(_, summary)| summary.count != 0).map(|(slot, summary)| {
                let (corner, cells) = (self.corner(slot), summary.cells);
                Rect {
                    min: corner.offset(cells.columns.trailing_zeros().into(), cells.rows.trailing_zeros().into()),
                    max: corner.offset(cells.columns.ilog2().into(), cells.rows.ilog2().into()),
                }
            });
        Ok(rects.reduce(|a, b| a.union(&b)))
    }

    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let (mut cells, slots) = (Cells::new(), self.occupied(area));
        if !machine::has_room(slots.len() as u64 * Cells::BYTES_A_BLOCK) {
            // The spare layer is about as large as the copy, so a board that has filled the memory can still be saved.
            self.schedule.disturb();
            if std::mem::take(&mut self.layers[1]).tiles.is_empty() {
                return Err(TooLarge.into());
            }
        }
        for slot in slots {
            cells.add_within(self.corner(slot), &self.layers[0].tiles[slot as usize].block(), area);
        }
        Ok(cells)
    }

    fn sample(&mut self, view: &View, projections: &[Projection]) -> Result<Sample, EngineError> {
        let mut canvas = Canvas::new(view);
        for projection in projections {
            for slot in self.occupied(&self.layout().rect_inward(&projection.area)) {
                let corner = self.layout().outward(self.corner(slot));
                if view.shift >= SIDE.ilog2() {
                    canvas.add(projection.pixel(corner), self.layers[0].summaries[slot as usize].count.into());
                } else {
                    canvas.draw(projection, corner, &self.layers[0].tiles[slot as usize].block());
                }
            }
        }
        Ok(canvas.finish())
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        let layout = *self.layout();
        let slot = cell.map(|cell| self.tile_set.obtain(&mut self.layers, layout.tile(cell))).transpose()?;
        self.tile_set.tracked = slot.zip(cell.map(|cell| (cell.x as usize % SIDE, cell.y as usize % SIDE)));
        self.schedule.disturb();
        Ok(())
    }

    fn footprint(&self) -> u64 {
        self.layers[0].summaries.iter().filter(|summary| summary.count != 0).count() as u64
    }

    fn memory(&self) -> u64 {
        self.layers[0].tiles.len() as u64 * TileSet::BYTES_A_TILE
    }
}
