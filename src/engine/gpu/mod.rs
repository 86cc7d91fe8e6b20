//! The `gpu` engine: tiles of 128 × 256 cells in two ping-pong storage textures, stepped by compute shaders.
//!
//! The cells stay on the GPU. The CPU keeps only the directory of tiles, and reads back counts and flags. Two things
//! are never taken on trust: a step kernel, until it has matched the reference here (`self_test`), and a submission,
//! until the GPU's own count of its work has come back (`batch`).
//!
//! | To learn of | Read |
//! | --- | --- |
//! | Where cells are kept | `geometry`, `atlas`, `seams` |
//! | A pass, and the size of a submission | `stepping`, `quota` |
//! | How submissions are checked | `batch`, `control`, `in_flight` |
//! | How tiles come and go | `readback`, `growth` |
//! | How a rule becomes a kernel | `shader`, `shape`, `generation`, `states` |
//! | Which kernel runs | `steppers`, `compiling`, `self_test`, `kernels` |
//! | Edits, counts, copies and pictures | `transfer`, `sampling` |
//! | Range rules | `range` |

mod atlas;
mod batch;
mod compiling;
mod control;
mod generation;
mod geometry;
mod growth;
mod in_flight;
mod kernels;
mod params;
mod quota;
mod range;
mod readback;
mod role;
mod sampling;
mod seams;
mod self_test;
mod shader;
mod shape;
mod states;
mod steppers;
mod stepping;
mod transfer;

use std::sync::Arc;

use bytemuck::Zeroable;
pub(super) use compiling::prepare;
pub use compiling::{compiler_crash, recipes, spawn_compiler};
use glidefield_device::Gpu;
use glidefield_model::{Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup};
pub use kernels::pipeline;
pub use range::{RANGE_KERNEL, RangeStage, Workgroups, prove_range};
pub use role::Role;
use rustc_hash::FxHashSet;
pub use self_test::{asymmetric_table, compile_untested, prove};
pub use shader::Recipe;
pub use shape::{KernelShape, Variant};
pub use steppers::{RuleKernel, await_compilers};

use self::atlas::Atlas;
use self::geometry::{TILE_ROWS, TILE_WIDTH};
use self::in_flight::InFlightQueue;
use self::kernels::{ChosenKernels, Kernels, Stages};
use self::params::PassParams;
use self::range::Ranges;
use self::seams::Seams;
use self::steppers::Steppers;
use self::stepping::SubmissionSchedule;
use self::transfer::TileCounts;
use super::memory::Allowance;
use super::tiled::{EMPTY, Slot, Stepped, TileBackend, TileDirectory, TileLayout, Tiled};
use super::view::Projection;
use super::{Budget, EngineError, EngineKind, Options, Sample, View};

/// A finite board of up to this many tiles has them all from the start, and so never needs an occupancy readback.
const SMALL_BOARD: u128 = 64;

/// The blocks of 64 × 64 cells in a tile, which are the unit of a board's footprint.
const BLOCKS_A_TILE: u64 = 8;

/// One board's tiles on a GPU.
pub(super) struct GpuTiles {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    stages: Arc<Stages>,
    steppers: Steppers,
    /// Under a range rule, the state that takes the place of `steppers`.
    ranges: Option<Ranges>,
    allowance: Allowance,
    directory: TileDirectory,
    /// The slots whose entries on the GPU are out of date.
    stale: FxHashSet<Slot>,
    atlas: Atlas,
    seams: Seams,
    schedule: SubmissionSchedule,
    in_flight: InFlightQueue,
    /// A fixed length that overrides the quota, while the length of a submission is being measured.
    generations_a_submission: Option<u32>,
    /// The uniform, as far as it is the same for every part of every pass.
    params: PassParams,
    /// The counts and bounds of each slot, until the board next changes.
    tallies: Option<Vec<TileCounts>>,
    /// The squares of 64 × 64 cells that held any at the last occupancy readback, unless many may have changed since.
    occupied_squares: Option<u64>,
}

pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Tiled<GpuTiles>, EngineError> {
    let gpu = match &options.gpu {
        Some(gpu) => gpu.clone(),
        None => Gpu::shared()?,
    };
    let mut steppers = Steppers::new(&gpu, pattern.setting.rule.clone(), options)?;
    if !options.only_read && pattern.setting.rule.range().is_none() {
        // The first kernel is compiled while the board is loaded.
        steppers.plan(TileLayout::new(pattern.setting.topology, TILE_WIDTH, TILE_ROWS).has_rim())?;
    }
    open_with(gpu, steppers, pattern, options)
}

fn open_with(
    gpu: Gpu,
    steppers: Steppers,
    pattern: &Pattern,
    options: &Options,
) -> Result<Tiled<GpuTiles>, EngineError> {
    let kernels = Kernels::of(&gpu)?;
    let layout = TileLayout::new(pattern.setting.topology, TILE_WIDTH, TILE_ROWS);
    let mut params = PassParams::zeroed();
    params.set_rule(&pattern.setting.rule.base().unwrap_or_default());
    params.planes = pattern.setting.rule.planes() as u32;
    params.columns_shift = Atlas::columns_shift(&gpu);
    let mut tiles = GpuTiles {
        allowance: Allowance::on_gpu(options, gpu.is_discrete()),
        stages: kernels.stages(&gpu)?,
        directory: TileDirectory::new(layout),
        stale: FxHashSet::default(),
        atlas: Atlas::new(&gpu, &kernels, 1, params.planes, None)?,
        seams: Seams::default(),
        schedule: SubmissionSchedule::default(),
        in_flight: InFlightQueue::new(&gpu),
        generations_a_submission: options.tuning.generations_a_submission,
        params,
        tallies: None,
        occupied_squares: None,
        ranges: Ranges::of(&pattern.setting.rule, &gpu),
        steppers,
        gpu,
        kernels,
    };
    if layout.count(&layout.extent) <= SMALL_BOARD {
        tiles.cover(&layout.extent)?;
    }
    Tiled::new(tiles, &pattern.setting, &pattern.body)
}

impl GpuTiles {
    /// Opens a board that steps with the `chosen` kernels alone, in order to test them.
    fn open_on_trial(gpu: &Gpu, chosen: &ChosenKernels, pattern: &Pattern) -> Result<Tiled<Self>, EngineError> {
        let steppers = Steppers::on_trial(gpu, &pattern.setting.rule, chosen)?;
        open_with(gpu.clone(), steppers, pattern, &Options::default())
    }

    /// The cells of the tile in `slot`.
    fn rect(&self, slot: Slot) -> Rect {
        self.directory.layout.rect(self.directory.position(slot))
    }
}

impl TileBackend for GpuTiles {
    const KIND: EngineKind = EngineKind::Gpu;

    fn layout(&self) -> &TileLayout {
        &self.directory.layout
    }

    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Stepped, EngineError> {
        self.gpu.check()?;
        if TileLayout::needs_every_tile(setting) && !self.directory.is_full() {
            self.cover(&self.layout().extent.clone())?;
            self.restart();
        }
        if self.ranges.is_some() {
            self.submit_range(setting, limit, budget)
        } else {
            self.submit_passes(setting, limit, budget)
        }
    }

    fn set_rule(&mut self, rule: &Rule) {
        self.params.set_rule(&rule.base().unwrap_or_default());
        self.steppers.set_rule(rule.clone());
        self.ranges = Ranges::of(rule, &self.gpu);
        self.restart();
    }

    fn paint(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        self.paint_tiles(cells, paint)
    }

    fn fill(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        self.occupied_squares = None;
        self.fill_tiles(area, soup)
    }

    fn count(&mut self, odd: bool) -> Result<u64, EngineError> {
        Ok(self.tallies()?.iter().map(|tally| u64::from(if odd { tally.odd } else { tally.count })).sum())
    }

    fn bounds(&mut self) -> Result<Option<Rect>, EngineError> {
        self.tallies()?;
        let mut bounds: Option<Rect> = None;
        for (slot, tally) in (0..).zip(self.tallies.iter().flatten()) {
            if tally.count == 0 {
                continue;
            }
            let corner = self.rect(slot).min;
            let [left, top, right, bottom] = tally.bounds.map(i64::from);
            let rect = Rect { min: corner.offset(left, top), max: corner.offset(right, bottom) };
            bounds = Some(bounds.map_or(rect, |bounds| bounds.union(&rect)));
        }
        Ok(bounds)
    }

    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        self.copy_tiles(area)
    }

    fn sample(&mut self, view: &View, projections: &[Projection]) -> Result<Sample, EngineError> {
        Ok(Sample::Texture(self.draw(view, projections)?))
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.interrupt();
        let tile = cell.map(|cell| self.layout().tile(cell));
        self.add(tile.into_iter().collect())?;
        self.params.tracked_slot = tile.map_or(EMPTY, |tile| self.directory.find(tile));
        self.params.tracked_cell = [0; 4];
        if let Some(cell) = cell {
            self.params.tracked_cell[cell.x as usize / 32 % 4] = 1 << (cell.x & 31);
            self.params.tracked_row = cell.y as u32 % TILE_ROWS;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<u64, EngineError> {
        self.receive_all()?;
        Ok(self.in_flight.take_tracked())
    }

    fn may_repeat(&self) -> bool {
        self.in_flight.repeated
    }

    fn is_compiling(&self) -> bool {
        self.ranges.is_none() && self.steppers.is_compiling()
    }

    fn footprint(&self) -> u64 {
        self.occupied_squares.unwrap_or(self.directory.len() as u64 * BLOCKS_A_TILE)
    }

    fn memory(&self) -> u64 {
        u64::from(self.atlas.slots) * self.atlas.bytes_a_slot()
            + self.atlas.seams.size()
            + self.ranges.as_ref().map_or(0, Ranges::memory)
    }
}
