//! The test that a step kernel must pass on an adapter before any board is given to it.
//!
//! A driver's compiler can be wrong, and so can what an adapter says of itself. The kernel steps small boards that use
//! every lane, every word of a row and every side of a tile, and must match the reference cell for cell. Those boards
//! also go through the stages that edit, wake, count and copy.
//!
//! This is differential testing, with the `reference` engine as the oracle. The verdict is kept in the disk cache, so a
//! kernel is not tested again on the same adapter and driver.

use std::fmt::{self, Display};
use std::time::Instant;

use glidefield_device::{CachedPipeline, DeviceError, Gpu};
use glidefield_model::{
    Border, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, Tiling, Topology, TwoStateRule,
};
use num_bigint::BigUint;

use super::GpuTiles;
use super::geometry::{TILE_ROWS, TILE_WIDTH};
use super::kernels::{ChosenKernels, Kernels, StepKernel};
use super::role::Role;
use super::shader::Recipe;
use crate::reference::Reference;
use crate::{Edit, Engine, EngineError, advance_by};

/// The generations to run before each comparison with the reference engine. A run of 1 tests even a rule under which
/// everything soon dies, and a run of 16 uses a tile's whole 16-cell halo.
const RUN_LENGTHS: [u8; 2] = [1, 16];

/// A fixed pseudo-random two-state rule for testing kernels: each of the 512 neighbourhoods gets a coin flip, except
/// that the empty neighbourhood stays dead.
pub fn asymmetric_table() -> TwoStateRule {
    let area = Rect { min: Point::default(), max: Point::new(63, 63) };
    let flips = Soup { area, density: 0.5, seed: 0 }.block(Point::default());
    TwoStateRule::from_fn(|index| index != 0 && flips[index / 64] >> (index % 64) & 1 == 1)
}

/// One small board on which a kernel is compared with the reference engine. `soups` are the areas to fill at random.
pub(crate) struct Case {
    pub(super) rule: Rule,
    topology: Topology,
    soups: Vec<Rect>,
    tracked: Option<Point>,
}

/// The test boards for the kernel that `recipe` describes. Every kernel gets a plane. A kernel that handles edges also
/// gets a torus and a bounded board, and one that reads its rule at run time gets three rules.
fn cases(recipe: &Recipe) -> Vec<Case> {
    let rect = |left, top, right, bottom| Rect { min: Point::new(left, top), max: Point::new(right, bottom) };
    // Random cells in a cross over the corner where four tiles meet. One arm spans a tile's width, and the other spans
    // a tile's height.
    let cross = |rule: &Rule| {
        let soups = vec![rect(-20, -18, 147, 17), rect(-18, -20, 17, 275)];
        // A rule that fills empty space needs a finite board, and a torus of one tile has no edge either.
        let topology =
            if rule.fills_space() { Topology::Torus { width: TILE_WIDTH, height: TILE_ROWS } } else { Topology::Plane };
        Case { rule: rule.clone(), topology, soups, tracked: None }
    };
    let finite = |rule: &Rule, topology: Topology| Case {
        rule: rule.clone(),
        topology,
        soups: vec![topology.extent()],
        tracked: Some(Point::new(37, 11)),
    };
    let seams = |rule: &Rule| {
        // Blocks and triangles fit together only across sides of even length.
        let more = u32::from(rule.tiling() != Tiling::Uniform);
        finite(rule, Topology::Torus { width: 37 + 128 + more, height: 19 + more })
    };
    let walls = |rule: &Rule| finite(rule, Topology::Bounded { width: 41, height: 256 + 9, border: Border::Live });
    match (recipe.role(), recipe.rule()) {
        (Role::Inner, Some(rule)) => vec![cross(rule)],
        (_, Some(rule)) => vec![cross(rule), seams(rule), walls(rule)],
        (_, None) => {
            let [table, conway, green_red] =
                &[asymmetric_table(), TwoStateRule::CONWAY, TwoStateRule::GREEN_RED].map(Rule::from);
            vec![cross(table), seams(table), walls(table), seams(conway), walls(green_red)]
        }
    }
}

/// The test boards for the kernels of range rules (those with wide neighbourhoods). Together they use every kernel,
/// every number of sums packed into a word, and every kind of board edge.
pub(crate) fn range_cases() -> Vec<Case> {
    let case = |rule: &str, board: &str| {
        let (rule, topology): (Rule, Topology) =
            rule.parse().ok().zip(board.parse().ok()).expect("a test runs these cases");
        let around_a_corner = Rect { min: Point::new(-40, -30), max: Point::new(50, 30) };
        let soups = vec![if topology.is_finite() { topology.extent() } else { around_a_corner }];
        Case { rule, topology, soups, tracked: Some(Point::new(7, 11)) }
    };
    vec![
        case("R4,C0,S14-30,33,B20-28", "torus:165x270"),
        case("R3,C5,S3-7,B4-6,NN", "plane"),
        case("R2,C0,S4-12,B7-11,NL", "torus:166x40"),
        case("R7,C0,S80-170,B100-140,NL", "torus:300x16"),
        case("R23,C0,S480-700,B560-690,NC", "torus:50x47"),
        case("R9,C0,S60-130,B0,90-140,NC", ":P271,41"),
        case("R3,C0,S12-22,B14-20,NW0001000001110001111101110111011111000111000001000,02", "41x265"),
        case("R1,C3,S100-5000,B30-700,NW7F0285003F017E4312,0F3L", "torus:30x20"),
        case("R16,C0,S20000-36000,B25000-34000,NG", "torus:70x40"),
    ]
}

/// The results on which the GPU engine and the reference engine must agree after each run of generations.
#[derive(PartialEq)]
struct SelfTestResults {
    cells: Cells,
    /// The count of cells that differ from the background, plus the count of those in odd states.
    counts: BigUint,
    bounds: Option<Bounds>,
    /// The generations in which the tracked cell was live.
    tracked: Option<BigUint>,
}

impl fmt::Debug for SelfTestResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", (&self.cells, &self.counts, &self.bounds, &self.tracked))
    }
}

impl Case {
    /// Fills this test's areas on `engine` with fixed random cells, and steps it by each of `RUN_LENGTHS` in turn.
    /// Returns the cells, counts and bounds after each run.
    fn run(&self, engine: &mut dyn Engine) -> Result<Vec<SelfTestResults>, EngineError> {
        for &area in &self.soups {
            engine.edit(&Edit::Soup(Soup { area, density: 0.4, seed: 1 }))?;
            if self.rule.states() > 2 {
                let cells = Soup { area, density: 0.3, seed: 2 }.in_states(self.rule.states());
                engine.edit(&Edit::Paint { origin: Default::default(), cells, paint: Paint::Set })?;
            }
        }
        engine.track(self.tracked)?;
        let mut results = Vec::new();
        for generations in RUN_LENGTHS {
            advance_by(engine, generations)?;
            results.push(SelfTestResults {
                cells: engine.snapshot()?.cells()?.into_owned(),
                counts: engine.differing()? + engine.odd()?,
                bounds: engine.bounds()?,
                tracked: engine.tracked()?,
            });
        }
        Ok(results)
    }

    /// Runs this test board on the GPU with the `chosen` kernels and on the reference engine. Returns whether all the
    /// results are equal, and logs any that differ.
    fn passes(&self, gpu: &Gpu, chosen: &ChosenKernels) -> Result<bool, EngineError> {
        let setting = Setting { rule: self.rule.clone(), topology: self.topology, ..Setting::default() };
        let empty = Pattern::new(setting, Cells::new());
        let found = self.run(&mut GpuTiles::open_on_trial(gpu, chosen, &empty)?)?;
        let wanted = self.run(&mut Reference::new(&empty)?)?;
        for (found, wanted) in found.iter().zip(&wanted).filter(|(found, wanted)| found != wanted) {
            log::debug!("under {} on {}, a kernel gave {found:?} and not {wanted:?}", self.rule, self.topology);
        }
        Ok(found == wanted)
    }
}

/// Tests the `chosen` kernels against the reference engine on each of `cases`, and stops at the first failure.
/// `Ok(false)` means a wrong result. An error means that the kernel skipped tiles or the test could not run. `name` is
/// what messages call the kernel.
fn passes(gpu: &Gpu, name: &dyn Display, cases: &[Case], chosen: &ChosenKernels) -> Result<bool, DeviceError> {
    let began = Instant::now();
    let failed = cases.iter().map(|case| case.passes(gpu, chosen)).find(|outcome| !matches!(outcome, Ok(true)));
    let passed = failed.unwrap_or(Ok(true)).map_err(|error| match error {
        // The GPU's results are incomplete, but the device is still healthy, so every dispatch did run. The kernel
        // under test is therefore at fault.
        EngineError::Device(DeviceError::Dropped) if gpu.check().is_ok() => {
            DeviceError::Untrusted(format!("{name} skips tiles"))
        }
        EngineError::Device(error) => error,
        other => DeviceError::Untrusted(format!("{name} could not be tested ({other})")),
    })?;
    log::info!("{name} {} its test in {:.0?}", if passed { "passed" } else { "failed" }, began.elapsed());
    Ok(passed)
}

/// Returns whether the `chosen` kernels give correct cells. Uses the verdict in the disk cache entry `cached` if it has
/// one, and otherwise tests them on `cases`. Then saves the entry with the verdict. `name` is for messages.
pub(super) fn judge(
    gpu: &Gpu,
    name: &dyn Display,
    cases: &[Case],
    chosen: &ChosenKernels,
    mut cached: CachedPipeline,
) -> Result<bool, DeviceError> {
    let passed = match cached.verdict {
        Some(verdict) => verdict,
        None => passes(gpu, name, cases, chosen)?,
    };
    cached.verdict = Some(passed);
    cached.store();
    Ok(passed)
}

/// Returns whether `kernel`, compiled from `recipe`, gives correct cells when it steps a board alone. Uses the verdict
/// in the disk cache entry `cached` if it has one, and otherwise runs the self-test.
fn judge_kernel(gpu: &Gpu, recipe: &Recipe, kernel: &StepKernel, cached: CachedPipeline) -> Result<bool, DeviceError> {
    let chosen = if recipe.role() == Role::Inner {
        ChosenKernels { inner: Some(kernel.clone()), special: None }
    } else {
        ChosenKernels { inner: None, special: Some(kernel.clone()) }
    };
    judge(gpu, recipe, &cases(recipe), &chosen, cached)
}

/// Compiles the step kernel for `recipe`, and returns it if it matches the reference engine on this adapter and driver,
/// by a verdict in the disk cache or else by a test now. A kernel that gives wrong cells is an `Untrusted` error.
pub(super) fn tested(gpu: &Gpu, recipe: &Recipe) -> Result<StepKernel, DeviceError> {
    let (kernel, cached) = Kernels::of(gpu)?.compile(gpu, recipe)?;
    let passed = judge_kernel(gpu, recipe, &kernel, cached)?;
    if passed { Ok(kernel) } else { Err(DeviceError::Untrusted(format!("{recipe} gives wrong cells"))) }
}

/// Compiles the step kernel for `recipe` and tests it against the reference engine, ignoring any verdict in the disk
/// cache. Returns whether it passed, and saves that as the new verdict.
pub fn prove(gpu: &Gpu, recipe: &Recipe) -> Result<bool, DeviceError> {
    let (kernel, mut cached) = Kernels::of(gpu)?.compile(gpu, recipe)?;
    cached.verdict = None;
    judge_kernel(gpu, recipe, &kernel, cached)
}

/// Compiles the step kernel for `recipe` and discards it, without running it. This serves a driver that has no GPU
/// behind it, but can report on the code that its compiler made.
pub fn compile_untested(gpu: &Gpu, recipe: &Recipe) -> Result<(), DeviceError> {
    Kernels::of(gpu)?.compile(gpu, recipe).map(drop)
}
