//! Compiling step kernels and testing them, on a thread of their own.
//!
//! No kernel is handed out until it has passed `self_test`. If the usual variant fails, the portable one is tried.

use std::thread::JoinHandle;

use glidefield_device::{DeviceError, Gpu};
use glidefield_model::{Rule, Setting};

use super::geometry::{TILE_ROWS, TILE_WIDTH};
use super::kernels::{Kernels, StepKernel};
use super::range::RangeStages;
use super::role::Role;
use super::self_test;
use super::shader::Recipe;
use super::shape::Variant;
use crate::Options;
use crate::tiled::TileLayout;

/// The stack size of a thread that compiles shaders. Drivers' compilers recurse deeply on long kernels, and expect the
/// stack of a main thread.
const COMPILER_STACK_BYTES: usize = 16 << 20;

pub(super) type CompileResult = Result<StepKernel, DeviceError>;

/// Describes the step kernels to try for `role` and `rule`, in order: the variant that suits this adapter, then the
/// portable fallback. If `options` forces a variant, only that one is listed. `role` says which tiles the kernel takes,
/// such as those away from edges.
pub fn recipes(gpu: &Gpu, role: Role, rule: &Rule, options: &Options) -> Vec<Recipe> {
    // Prefer a `shape` (how a tile is spread over shader invocations) that was found by benchmarking this adapter.
    let tuned = options.tuning.shapes.iter().find(|(name, shape)| *name == gpu.name() && shape.suits(gpu));
    let usual = Variant::usual(gpu, role, rule, tuned.map(|&(_, shape)| shape));
    let portable =
        if rule.is_general() { Variant { shape: usual.shape, ..Variant::PORTABLE } } else { Variant::PORTABLE };
    let variants = match options.tuning.variant {
        Some(forced) => vec![forced],
        None => vec![usual, portable],
    };
    let mut recipes: Vec<Recipe> =
        variants.into_iter().map(|variant| Recipe::new(role, rule.clone(), variant)).collect();
    recipes.dedup();
    recipes
}

/// Compiles and self-tests the candidate step kernels for `role` and `rule` in turn, and returns the first that passes.
/// Tells the user if that is the portable fallback, and returns the last error if none passes. It may take seconds.
/// `role` says which tiles the kernel takes, such as those away from edges.
pub(super) fn make_ready(gpu: &Gpu, role: Role, rule: &Rule, options: &Options) -> CompileResult {
    let kernels = Kernels::of(gpu)?;
    let mut last_failure = None;
    for recipe in &recipes(gpu, role, rule, options) {
        let outcome = kernels.pending(recipe).get_or_init(|| self_test::tested(gpu, recipe)).clone();
        gpu.check()?;
        match outcome {
            Ok(kernel) => {
                match last_failure {
                    Some(DeviceError::Untrusted(cause)) => {
                        options.notify(&format!("{cause}, so the portable one is used"))
                    }
                    Some(error) => options.notify(&format!("the portable kernel is used, as {error}")),
                    None => {}
                }
                return Ok(kernel);
            }
            Err(error) => {
                log::info!("{recipe} cannot be used: {error}");
                last_failure = Some(error);
            }
        }
    }
    Err(last_failure.unwrap_or(DeviceError::NoAdapter))
}

/// The kinds of step kernel that together run a board fastest. `special` says whether the board may have tiles that
/// need the slower kernel: those at an edge, or the one with the tracked cell.
pub(super) fn best_roles(special: bool) -> &'static [Role] {
    if special { &[Role::Special, Role::Inner] } else { &[Role::Inner] }
}

/// Compiles and tests the fastest kernels for `setting` now, so that an engine opened afterwards starts at full speed.
/// `tracking` says whether that engine will count the live generations of one cell. A range rule (one with a wide
/// neighbourhood) has kernels of its own.
pub(crate) fn prepare(gpu: &Gpu, setting: &Setting, tracking: bool, options: &Options) -> Result<(), DeviceError> {
    // `has_rim` says whether the board has edges, whose tiles need a second kernel.
    Kernels::of(gpu)?.stages(gpu)?;
    if setting.rule.is_wide() {
        return RangeStages::tested(gpu).map(drop);
    }
    let special = tracking || TileLayout::new(setting.topology, TILE_WIDTH, TILE_ROWS).has_rim();
    for &role in best_roles(special) {
        make_ready(gpu, role, &setting.rule, options)?;
    }
    Ok(())
}

/// Runs `work` on a new thread whose stack is large enough for a shader compiler. The caller must join the thread.
pub fn spawn_compiler<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>, DeviceError> {
    let thread = std::thread::Builder::new().name("compiler".into()).stack_size(COMPILER_STACK_BYTES).spawn(work);
    thread.map_err(|error| DeviceError::Refused(format!("there is no thread to compile on: {error}")))
}

/// The error to report if a thread from [`spawn_compiler`] panics.
pub fn compiler_crash() -> DeviceError {
    DeviceError::Invalid("the shader compiler crashed".into())
}
