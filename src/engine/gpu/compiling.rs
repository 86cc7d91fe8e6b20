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

/// Drivers' compilers recurse deeply on long kernels, and expect the stack of a main thread.
const COMPILER_STACK_BYTES: usize = 16 << 20;

pub(super) type CompileResult = Result<StepKernel, DeviceError>;

/// The kernels that may fill a role, in the order in which they are tried.
pub fn recipes(gpu: &Gpu, role: Role, rule: &Rule, options: &Options) -> Vec<Recipe> {
    let tuned = options.tuning.shapes.iter().find(|(name, shape)| *name == gpu.name() && shape.suits(gpu));
    let usual = Variant::usual(gpu, role, rule, tuned.map(|&(_, shape)| shape));
    let portable =
        if rule.states() > 2 { Variant { shape: usual.shape, ..Variant::PORTABLE } } else { Variant::PORTABLE };
    let variants = match options.tuning.variant {
        Some(forced) => vec![forced],
        None => vec![usual, portable],
    };
    let mut recipes: Vec<Recipe> =
        variants.into_iter().map(|variant| Recipe::new(role, rule.clone(), variant)).collect();
    recipes.dedup();
    recipes
}

/// The first of the kernels for a role that passes its test. It may take seconds.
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

/// The roles of the fastest kernels for a board, which may have `special` tiles.
pub(super) fn best_roles(special: bool) -> &'static [Role] {
    if special { &[Role::Special, Role::Inner] } else { &[Role::Inner] }
}

/// Makes the best kernels for a board ready, so that an engine which is opened afterwards starts at full speed.
pub(crate) fn prepare(gpu: &Gpu, setting: &Setting, tracking: bool, options: &Options) -> Result<(), DeviceError> {
    Kernels::of(gpu)?.stages(gpu)?;
    if setting.rule.range().is_some() {
        return RangeStages::tested(gpu).map(drop);
    }
    let special = tracking || TileLayout::new(setting.topology, TILE_WIDTH, TILE_ROWS).has_rim();
    for &role in best_roles(special) {
        make_ready(gpu, role, &setting.rule, options)?;
    }
    Ok(())
}

/// Starts a thread to compile on, which must be joined.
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
