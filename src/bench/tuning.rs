//! Finding the step kernel's best shape on the user's own adapter, and remembering it.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Conditions, Outcome, Runner, Workload};
use crate::device::Gpu;
use crate::engine::gpu::{RuleKernel, Shape};
use crate::engine::{self, EngineError, EngineKind, Options};
use crate::format;
use crate::model::{Cells, Pattern, Point, Rect, Rule, Setting, Soup};

const VERSION: u32 = 1;

/// `tuning.json`: the best shape for each adapter, by name.
#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    shapes: BTreeMap<String, Shape>,
}

/// Where tunings are kept: in the platform's folder for settings.
pub fn tuning_path() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "glidefield")?.config_dir().join("tuning.json"))
}

/// The shapes that earlier tunings found. A file that cannot be read costs only speed, and the next tuning replaces it.
pub fn saved_shapes(path: &Path) -> Vec<(String, Shape)> {
    let saved =
        || serde_json::from_slice::<Saved>(&std::fs::read(path).ok()?).ok().filter(|saved| saved.version == VERSION);
    saved().into_iter().flat_map(|saved| saved.shapes).collect()
}

/// How one shape did.
pub struct Trial {
    pub shape: Shape,
    /// Cells a second, or why the shape is of no use.
    pub rate: Result<f64, String>,
}

/// A soup over the corners of four tiles, after two passes and a bit.
fn specimen(options: &Options) -> Result<Cells, EngineError> {
    let soup = Soup { area: Rect { min: Point::new(-70, -40), max: Point::new(135, 270) }, density: 0.4, seed: 1 };
    let mut engine = engine::open(&Pattern::new(Setting::default(), soup.cells()), options)?;
    engine::advance_by(&mut *engine, 35u8)?;
    Ok(engine.snapshot()?.cells()?.into_owned())
}

/// Tries `shapes`, telling `report` of each, and saves the fastest that is right. Returns it, unless cancelled.
pub fn tune(
    gpu: &Gpu,
    conditions: &Conditions,
    shapes: &[Shape],
    path: &Path,
    mut report: impl FnMut(&Trial),
) -> Result<Option<Shape>, Box<dyn Error>> {
    let right = specimen(&Options::on(EngineKind::Reference))?;
    // Enough tiles to fill the device.
    let workload = if gpu.is_software() {
        Workload::soup(2048, true, Rule::CONWAY, 128)
    } else {
        Workload::soup(32_768, true, Rule::CONWAY, 256)
    };
    let updates = workload.area.unwrap_or(0) as f64 * f64::from(u32::try_from(&workload.generations)?);
    let mut best: Option<(f64, Shape)> = None;
    for &shape in shapes {
        let mut conditions = conditions.clone();
        conditions.options = Options { kind: EngineKind::Gpu, gpu: Some(gpu.clone()), ..conditions.options };
        (conditions.options.tuning.shapes, conditions.options.tuning.rule_kernel) =
            (vec![(gpu.name(), shape)], RuleKernel::Compiled);
        let rate = match specimen(&conditions.options) {
            Err(error) => Err(error.to_string()),
            Ok(cells) if cells != right => Err("differs from the reference".into()),
            Ok(_) => match conditions.measure(&workload, Runner::Engine(EngineKind::Gpu)) {
                Outcome::Finished { time, .. } => Ok(updates / time.as_secs_f64()),
                Outcome::TimedOut => Err("too slow".into()),
                Outcome::Unavailable(reason) => Err(reason),
            },
        };
        if conditions.cancel.is_cancelled() {
            return Ok(None);
        }
        if let Ok(rate) = rate
            && best.is_none_or(|best| rate > best.0)
        {
            best = Some((rate, shape));
        }
        report(&Trial { shape, rate });
    }
    let (_, shape) = best.ok_or("no shape of the kernel works on this adapter")?;
    let saved =
        Saved { version: VERSION, shapes: saved_shapes(path).into_iter().chain([(gpu.name(), shape)]).collect() };
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        format::write_atomically(path, |file| Ok(serde_json::to_writer_pretty(file, &saved)?))
    };
    write().map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(Some(shape))
}
