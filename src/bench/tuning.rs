//! Finding the step kernel's best shape on the user's own adapter, and remembering it.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use glidefield_device::Gpu;
use glidefield_engine::gpu::{KernelShape, Role, Variant};
use glidefield_engine::{EngineKind, Options};
use glidefield_model::TwoStateRule;
use serde::{Deserialize, Serialize};

use super::{Conditions, RunnerOutcome, Workload, WorkloadRunner};

/// The version of the format of `tuning.json`. A file of another version is ignored.
const VERSION: u32 = 1;

/// The contents of `tuning.json`: the fastest shape of the GPU's step kernel for each graphics adapter, by adapter
/// name.
#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    shapes: BTreeMap<String, KernelShape>,
}

/// The path of `tuning.json`, where `bench --tune` keeps its results. `None` if the platform has no folder for
/// settings.
pub fn tuning_path() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "glidefield")?.config_dir().join("tuning.json"))
}

/// Reads from `path` each graphics adapter's name, with the GPU kernel shape that was fastest on it. A file that cannot
/// be read gives an empty list: that costs only speed, and the next tuning replaces the file.
pub fn saved_shapes(path: &Path) -> Vec<(String, KernelShape)> {
    let saved =
        || serde_json::from_slice::<Saved>(&std::fs::read(path).ok()?).ok().filter(|saved| saved.version == VERSION);
    saved().into_iter().flat_map(|saved| saved.shapes).collect()
}

/// The result of timing one shape (way of dividing up the work) of the GPU's step kernel.
pub struct ShapeTrial {
    /// The shape of the step kernel that was tried.
    pub shape: KernelShape,
    /// The cells stepped a second, or why the kernel failed or was too slow.
    pub rate: Result<f64, String>,
}

/// Measures the cells a second that the `gpu` engine steps under Conway's rule, on a torus of random cells that is
/// large enough to keep `gpu` busy. The error says why the run failed, or that it was too slow.
pub fn gpu_rate(gpu: &Gpu, conditions: &Conditions) -> Result<f64, String> {
    let (side, generations) = if gpu.is_software() {
        (2048, 128)
    } else if gpu.is_discrete() {
        (32_768, 512)
    } else {
        (16_384, 256)
    };
    let conditions =
        Conditions { options: Options { gpu: Some(gpu.clone()), ..conditions.options.clone() }, ..conditions.clone() };
    let workload = Workload::soup(side, true, TwoStateRule::CONWAY, generations);
    match conditions.measure(&workload, WorkloadRunner::Engine(EngineKind::Gpu)) {
        RunnerOutcome::Finished { time, .. } => {
            Ok(f64::from(side).powi(2) * f64::from(generations) / time.as_secs_f64())
        }
        RunnerOutcome::TimedOut => Err("too slow".into()),
        RunnerOutcome::Unavailable(reason) => Err(reason),
    }
}

/// Times the GPU's step kernel in each of `shapes` (ways of dividing up the work), and passes each result to `report`.
/// The fastest that gives the right cells is saved for this adapter in the file at `path`, and is returned. `None`
/// means that the tuning was cancelled. It fails if no shape works, or if the file cannot be written.
pub fn tune(
    gpu: &Gpu,
    conditions: &Conditions,
    shapes: &[KernelShape],
    path: &Path,
    mut report: impl FnMut(&ShapeTrial),
) -> Result<Option<KernelShape>, Box<dyn Error>> {
    let mut best: Option<(f64, KernelShape)> = None;
    for &shape in shapes {
        let mut conditions = conditions.clone();
        conditions.options.tuning.variant =
            Some(Variant::usual(gpu, Role::Inner, &TwoStateRule::CONWAY.into(), Some(shape)));
        let rate = gpu_rate(gpu, &conditions);
        if conditions.cancel.is_cancelled() {
            return Ok(None);
        }
        if let Ok(rate) = rate
            && best.is_none_or(|(best_rate, _)| rate > best_rate)
        {
            best = Some((rate, shape));
        }
        report(&ShapeTrial { shape, rate });
    }
    let (_, shape) = best.ok_or("no shape of the kernel works on this adapter")?;
    let saved =
        Saved { version: VERSION, shapes: saved_shapes(path).into_iter().chain([(gpu.name(), shape)]).collect() };
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        glidefield_process::replace::write_atomically(path, |file| Ok(serde_json::to_writer_pretty(file, &saved)?))
    };
    write().map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(Some(shape))
}
