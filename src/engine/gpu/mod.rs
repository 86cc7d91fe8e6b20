//! The `gpu` engine: tiles of 128 × 256 cells in two ping-pong storage textures, stepped by compute shaders.
//!
//! The cells stay on the GPU. The CPU keeps only the directory of tiles, and reads back counts and flags.

mod atlas;
mod growth;
mod kernels;
mod sampling;
mod seams;
pub mod shader;
mod stepping;
mod transfer;

use std::sync::Arc;

use bytemuck::Zeroable;
use rustc_hash::FxHashSet;
pub use shader::Shape;

use self::atlas::{Atlas, TILE_ROWS, TILE_WIDTH};
use self::kernels::{Kernels, Work};
use self::seams::Seams;
use self::stepping::Pace;
use self::transfer::Tally;
use super::memory::Allowance;
use super::tiled::{Directory, EMPTY, Layout, Progress, Slot, Tiled, Tiles};
use super::view::Projection;
use super::{Budget, EngineError, EngineKind, Options, Sample, View};
use crate::device::Gpu;
use crate::model::{Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup};

/// A finite board of up to this many tiles has them all from the start, and so never waits to grow.
const SMALL_BOARD: u128 = 64;

/// Which step kernel runs a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RuleKernel {
    /// The one that follows the rule uniform, until the rule's own has been compiled in the background.
    #[default]
    Background,
    /// Always the one that follows the rule uniform.
    Uniform,
    /// Always the rule's own, however long it takes to compile.
    Compiled,
}

pub(super) struct GpuTiles {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    shape: Shape,
    rule_kernel: RuleKernel,
    /// A card's own memory is capped only if the user says so.
    allowance: Option<Allowance>,
    directory: Directory,
    /// The slots whose entries on the GPU are out of date.
    stale: FxHashSet<Slot>,
    atlas: Atlas,
    seams: Seams,
    pace: Pace,
    /// The uniform, as far as it is the same for every part of every pass.
    work: Work,
    tallies: Option<Vec<Tally>>,
    /// The squares of 64 × 64 cells that held any at the last survey, unless many may have changed since.
    surveyed: Option<u64>,
    /// How often the tracked cell has been live: so far, after the last whole pass, and when that was last read.
    tracked_count: wgpu::Buffer,
    tracked_whole: wgpu::Buffer,
    tracked_seen: u32,
}

pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Tiled<GpuTiles>, EngineError> {
    let gpu = options.gpu.clone().map_or_else(Gpu::shared, Ok)?;
    let kernels = Kernels::of(&gpu)?;
    let layout = Layout::new(pattern.setting.topology, TILE_WIDTH, TILE_ROWS);
    let tuned = options.tuning.shapes.iter().find(|(name, shape)| *name == gpu.name() && shape.suits(&gpu));
    let [tracked_count, tracked_whole] = [(); 2].map(|()| atlas::buffer(&gpu.device, 16, wgpu::BufferUsages::STORAGE));
    let mut work = Work::zeroed();
    work.set_rule(&pattern.setting.rule);
    work.columns_shift = Atlas::columns_shift(&gpu);
    let mut tiles = GpuTiles {
        shape: tuned.map_or_else(|| Shape::usual(&gpu), |tuned| tuned.1),
        rule_kernel: options.tuning.rule_kernel,
        allowance: (options.memory.is_some() || gpu.is_software())
            .then(|| Allowance::new(EngineKind::Gpu, options.memory)),
        directory: Directory::new(layout),
        stale: FxHashSet::default(),
        atlas: Atlas::new(&gpu, &kernels, 1, None)?,
        seams: Seams::default(),
        pace: Pace::new(&gpu, &kernels, &tracked_count),
        work,
        tallies: None,
        surveyed: None,
        tracked_count,
        tracked_whole,
        tracked_seen: 0,
        gpu,
        kernels,
    };
    if layout.count(&layout.extent) <= SMALL_BOARD {
        tiles.cover(&layout.extent)?;
    }
    Tiled::new(tiles, &pattern.setting, &pattern.body)
}

impl GpuTiles {
    fn rect(&self, slot: Slot) -> Rect {
        self.directory.layout.rect(self.directory.position(slot))
    }
}

impl Tiles for GpuTiles {
    const KIND: EngineKind = EngineKind::Gpu;

    fn layout(&self) -> &Layout {
        &self.directory.layout
    }

    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Progress, EngineError> {
        self.gpu.check()?;
        if Layout::needs_every_tile(setting) && !self.directory.is_full() {
            self.cover(&self.layout().extent.clone())?;
            self.pace.restart();
        }
        self.submit_passes(setting, limit, budget)
    }

    fn set_rule(&mut self, rule: &Rule) {
        self.work.set_rule(rule);
        self.pace.restart();
    }

    fn paint(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        self.paint_tiles(cells, paint)
    }

    fn fill(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        self.surveyed = None;
        self.fill_tiles(area, soup)
    }

    fn count(&mut self) -> Result<u64, EngineError> {
        Ok(self.tallies()?.iter().map(|tally| u64::from(tally.count)).sum())
    }

    fn bounds(&mut self) -> Result<Option<Rect>, EngineError> {
        self.tallies()?;
        let rects =
            (0..).zip(self.tallies.iter().flatten()).filter(|(_, tally)| tally.count != 0).map(|(slot, tally)| {
                let (corner, [left, top, right, bottom]) = (self.rect(slot).min, tally.bounds.map(i64::from));
                Rect { min: corner.offset(left, top), max: corner.offset(right, bottom) }
            });
        Ok(rects.reduce(|a, b| a.union(&b)))
    }

    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        self.copy_tiles(area)
    }

    fn sample(&mut self, view: &View, projections: &[Projection]) -> Result<Sample, EngineError> {
        self.draw(view, projections).map(Sample::Texture)
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.pace.interrupt();
        let tile = cell.map(|cell| self.layout().tile(cell));
        self.add(tile.into_iter().collect())?;
        self.work.tracked_slot = tile.map_or(EMPTY, |tile| self.directory.find(tile));
        self.work.tracked_cell = [0; 4];
        if let Some(cell) = cell {
            self.work.tracked_cell[cell.x as usize / 32 % 4] = 1 << (cell.x & 31);
            self.work.tracked_row = cell.y as u32 % TILE_ROWS;
        }
        Ok(())
    }

    fn footprint(&self) -> u64 {
        self.surveyed.unwrap_or(self.directory.len() as u64 * 8)
    }

    fn memory(&self) -> u64 {
        u64::from(self.atlas.slots) * Atlas::BYTES_A_SLOT + self.atlas.seams.size()
    }
}
