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
mod tables;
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
pub use steppers::await_compilers;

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

/// A finite board of up to this many tiles gets all its tiles when it is opened. The CPU then never has to read back
/// where the live cells are in order to add more tiles.
const SMALL_BOARD: u128 = 64;

/// How many blocks of 64 × 64 cells make one tile. A board's footprint (its occupied area) is counted in such blocks.
const BLOCKS_A_TILE: u64 = 8;

/// One board's tiles on a GPU.
pub(super) struct GpuTiles {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    stages: Arc<Stages>,
    steppers: Steppers,
    /// The stepping state for a range rule (one with a wide neighbourhood). `None` under a 3 × 3 rule.
    ranges: Option<Ranges>,
    allowance: Allowance,
    directory: TileDirectory,
    /// The slots (tile indices) whose directory entries have changed and must be uploaded to the GPU again.
    stale: FxHashSet<Slot>,
    atlas: Atlas,
    seams: Seams,
    schedule: SubmissionSchedule,
    in_flight: InFlightQueue,
    /// A fixed limit on the generations in one GPU submission, set while benchmarking that length. `None` sizes
    /// submissions by their measured times.
    generations_a_submission: Option<u32>,
    /// The shader parameters that all dispatches share, such as the rule and the tracked cell. Each use fills in the
    /// rest on a copy.
    params: PassParams,
    /// The cached cell counts and bounding box of each tile, by slot. `None` if the board has changed since they were
    /// counted.
    tallies: Option<Vec<TileCounts>>,
    /// How many blocks of 64 × 64 cells held a cell when the GPU last reported occupancy. `None` if that is unknown, or
    /// if many blocks may have changed since.
    occupied_squares: Option<u64>,
}

/// Loads `pattern` into a new GPU engine, on the device named in `options` or else on the process's shared device.
/// Unless the board is only to be read, or has a range rule (a wide neighbourhood), a step kernel starts compiling at
/// once.
pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Tiled<GpuTiles>, EngineError> {
    let gpu = match &options.gpu {
        Some(gpu) => gpu.clone(),
        None => Gpu::shared()?,
    };
    let mut steppers = Steppers::new(&gpu, pattern.setting.rule.clone(), options)?;
    if !options.only_read && !pattern.setting.rule.is_wide() {
        // Start compiling the first step kernel in the background now, so that it overlaps with loading the board.
        steppers.plan(TileLayout::new(pattern.setting.topology, TILE_WIDTH, TILE_ROWS).has_rim())?;
    }
    open_with(gpu, steppers, pattern, options)
}

/// Builds the engine's state on `gpu` and loads `pattern` into it. `steppers` supplies the kernels that step the board.
/// A finite board of at most `SMALL_BOARD` tiles gets all its tiles now.
fn open_with(
    gpu: Gpu,
    steppers: Steppers,
    pattern: &Pattern,
    options: &Options,
) -> Result<Tiled<GpuTiles>, EngineError> {
    let kernels = Kernels::of(&gpu)?;
    let layout = TileLayout::new(pattern.setting.topology, TILE_WIDTH, TILE_ROWS);
    let mut params = PassParams::zeroed();
    params.set_rule(&pattern.setting.rule, &layout);
    params.planes = pattern.setting.rule.planes() as u32;
    params.columns_shift = Atlas::columns_shift(&gpu);
    let mut tiles = GpuTiles {
        allowance: Allowance::on_gpu(options, gpu.is_discrete()),
        stages: kernels.stages(&gpu)?,
        directory: TileDirectory::new(layout),
        stale: FxHashSet::default(),
        // Start with the smallest GPU storage for tiles: room for at least 1 tile. `None` means that there is no older
        // storage to take over from.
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
    /// Loads `pattern` into an engine that steps only with the `chosen` kernels, which are not yet trusted, so that
    /// they can be tested.
    fn open_on_trial(gpu: &Gpu, chosen: &ChosenKernels, pattern: &Pattern) -> Result<Tiled<Self>, EngineError> {
        let steppers = Steppers::on_trial(gpu, &pattern.setting.rule, chosen)?;
        open_with(gpu.clone(), steppers, pattern, &Options::default())
    }

    /// The rectangle of the board that the tile stored at index `slot` covers.
    fn rect(&self, slot: Slot) -> Rect {
        self.directory.layout.rect(self.directory.position(slot))
    }
}

impl TileBackend for GpuTiles {
    const KIND: EngineKind = EngineKind::Gpu;

    fn layout(&self) -> &TileLayout {
        &self.directory.layout
    }

    /// Sends the GPU at most one submission of stepping work, towards at most `limit` generations. If the setting needs
    /// every tile of the board to exist, the missing tiles are added first. A range rule (one with a wide
    /// neighbourhood, for which `self.ranges` is set) has a path of its own.
    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Stepped, EngineError> {
        self.gpu.check()?;
        if setting.changes_when_empty() && !self.directory.is_full() {
            self.cover(&self.layout().extent.clone())?;
            self.restart();
        }
        if self.ranges.is_some() {
            self.submit_range(setting, limit, budget)
        } else {
            self.submit_passes(setting, limit, budget)
        }
    }

    /// Switches to `rule`, and forgets the old rule's timings and which tiles could be skipped as unchanging.
    fn set_rule(&mut self, rule: &Rule) {
        self.params.set_rule(rule, &self.directory.layout);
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

    /// Counts the cells in any state but 0, or, if `odd` is true, only the cells in odd-numbered states.
    fn count(&mut self, odd: bool) -> Result<u64, EngineError> {
        Ok(self.tallies()?.iter().map(|tally| u64::from(if odd { tally.odd } else { tally.count })).sum())
    }

    /// The bounding box of all stored cells, joined from the box of each tile. `None` if the board has no cells.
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

    /// Chooses the cell whose live generations the shaders count, and makes sure that its tile exists. `None` stops
    /// tracking.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.interrupt();
        let tile = cell.map(|cell| self.layout().tile(cell));
        self.add(tile.into_iter().collect())?;
        self.params.tracked_slot = tile.map_or(EMPTY, |tile| self.directory.find(tile));
        self.params.tracked_cell = [0; 4];
        if let Some(cell) = cell {
            // A tile's row is four 32-bit words. Set the one bit that stands for the cell's column.
            self.params.tracked_cell[cell.x as usize / 32 % 4] = 1 << (cell.x & 31);
            self.params.tracked_row = cell.y as u32 % TILE_ROWS;
        }
        Ok(())
    }

    /// Waits for all submitted work. Returns the generations in which the tracked cell was live, not counting those
    /// already reported.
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

    /// The occupied area in blocks of 64 × 64 cells. Without a recent count, every block of every tile is included.
    fn footprint(&self) -> u64 {
        self.occupied_squares.unwrap_or(self.directory.len() as u64 * BLOCKS_A_TILE)
    }

    /// The bytes of GPU memory held for tiles, for cells copied across joined edges, and for a range rule's scratch
    /// space.
    fn memory(&self) -> u64 {
        u64::from(self.atlas.slots) * self.atlas.bytes_a_slot()
            + self.atlas.seams.size()
            + self.ranges.as_ref().map_or(0, Ranges::memory)
    }
}
