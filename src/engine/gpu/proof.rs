//! The test that a step kernel must pass on an adapter before any board is given to it.
//!
//! A driver's compiler can be wrong, and so can what an adapter says of itself. The kernel steps small boards that use
//! every lane, every word of a row and every side of a tile, and must match the reference cell for cell. Those boards
//! also go through the stages that edit, wake, count and copy.

use std::time::Instant;

use num_bigint::BigUint;

use super::kernels::{Kernels, Stepper};
use super::steppers::Steppers;
use super::{Recipe, Role};
use crate::device::{CachedPipeline, DeviceError, Gpu};
use crate::engine::reference::Reference;
use crate::engine::{Edit, Engine, EngineError, advance_by};
use crate::model::{AnyRule, Border, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, Topology};

/// One generation shows a rule under which all soon dies, and 16 use the whole halo.
const LEGS: [u8; 2] = [1, 16];

/// A table of coin flips, in which empty space stays empty.
pub fn asymmetric_table() -> Rule {
    let area = Rect { min: Point::default(), max: Point::new(63, 63) };
    let flips = Soup { area, density: 0.5, seed: 0 }.block(Point::default());
    Rule::from_fn(|index| index != 0 && flips[index / 64] >> (index % 64) & 1 == 1)
}

struct Case {
    rule: AnyRule,
    topology: Topology,
    soups: Vec<Rect>,
    tracked: Option<Point>,
}

fn cases(recipe: &Recipe) -> Vec<Case> {
    let rect = |left, top, right, bottom| Rect { min: Point::new(left, top), max: Point::new(right, bottom) };
    // A cross over the corner of four tiles, with one arm as long as a tile is wide, and one as long as it is high.
    let cross = |rule: &AnyRule| {
        let soups = vec![rect(-20, -18, 147, 17), rect(-18, -20, 17, 275)];
        Case { rule: rule.clone(), topology: Topology::Plane, soups, tracked: None }
    };
    let finite = |rule: &AnyRule, topology: Topology| Case {
        rule: rule.clone(),
        topology,
        soups: vec![topology.extent()],
        tracked: Some(Point::new(37, 11)),
    };
    let seams = |rule: &AnyRule| finite(rule, Topology::Torus { width: 37 + 128, height: 19 });
    let walls = |rule: &AnyRule| finite(rule, Topology::Bounded { width: 41, height: 256 + 9, border: Border::Live });
    match (recipe.role(), recipe.rule()) {
        (Role::Inner, Some(rule)) => vec![cross(rule)],
        (_, Some(rule)) => vec![cross(rule), seams(rule), walls(rule)],
        (_, None) => {
            let [table, conway, green_red] = &[asymmetric_table(), Rule::CONWAY, Rule::GREEN_RED].map(AnyRule::from);
            vec![cross(table), seams(table), walls(table), seams(conway), walls(green_red)]
        }
    }
}

/// The cells, the sum of their two counts, their bounds, and the tracked cell's count.
type Findings = (Cells, BigUint, Option<Bounds>, Option<BigUint>);

impl Case {
    fn run(&self, engine: &mut dyn Engine) -> Result<Vec<Findings>, EngineError> {
        for &area in &self.soups {
            engine.edit(&Edit::Soup(Soup { area, density: 0.4, seed: 1 }))?;
            if self.rule.states() > 2 {
                let cells = Soup { area, density: 0.3, seed: 2 }.in_states(self.rule.states());
                engine.edit(&Edit::Paint { origin: Default::default(), cells, paint: Paint::Set })?;
            }
        }
        engine.track(self.tracked)?;
        let leg = |generations: u8| {
            advance_by(engine, generations)?;
            Ok((
                engine.snapshot()?.cells()?.into_owned(),
                engine.differing()? + engine.odd()?,
                engine.bounds()?,
                engine.tracked()?,
            ))
        };
        LEGS.into_iter().map(leg).collect()
    }

    fn passes(&self, gpu: &Gpu, role: Role, stepper: &Stepper) -> Result<bool, EngineError> {
        let setting = Setting { rule: self.rule.clone(), topology: self.topology, ..Setting::default() };
        let empty = Pattern::new(setting, Cells::new());
        let found = self.run(&mut super::open_with(
            gpu.clone(),
            Steppers::on_trial(gpu, &self.rule, role, stepper)?,
            &empty,
            None,
        )?)?;
        Ok(found == self.run(&mut Reference::new(&empty)?)?)
    }
}

fn passes(gpu: &Gpu, recipe: &Recipe, stepper: &Stepper) -> Result<bool, DeviceError> {
    let began = Instant::now();
    let failed =
        cases(recipe).iter().map(|case| case.passes(gpu, recipe.role(), stepper)).find(|it| !matches!(it, Ok(true)));
    let passed = failed.unwrap_or(Ok(true)).map_err(|error| match error {
        // The device has signed for every dispatch, so it is the kernel that left tiles out.
        EngineError::Device(DeviceError::Dropped) if gpu.check().is_ok() => {
            DeviceError::Untrusted(format!("{recipe} skips tiles"))
        }
        EngineError::Device(error) => error,
        other => DeviceError::Untrusted(format!("{recipe} could not be tested ({other})")),
    })?;
    log::info!("{recipe} {} its test in {:.0?}", if passed { "passed" } else { "failed" }, began.elapsed());
    Ok(passed)
}

/// Whether a kernel passes: by the verdict in `cached`, or else by a test, whose verdict is kept.
fn judge(gpu: &Gpu, recipe: &Recipe, stepper: &Stepper, mut cached: CachedPipeline) -> Result<bool, DeviceError> {
    let passed = cached.verdict.map_or_else(|| passes(gpu, recipe, stepper), Ok)?;
    cached.verdict = Some(passed);
    cached.store();
    Ok(passed)
}

/// Compiles a kernel, and returns it if it has passed its test on this adapter and driver, now or before.
pub(super) fn tested(gpu: &Gpu, recipe: &Recipe) -> Result<Stepper, DeviceError> {
    let (stepper, cached) = Kernels::of(gpu)?.compile(gpu, recipe)?;
    let passed = judge(gpu, recipe, &stepper, cached)?;
    if passed { Ok(stepper) } else { Err(DeviceError::Untrusted(format!("{recipe} gives wrong cells"))) }
}

/// Compiles a kernel, and says whether it passes a fresh test. That verdict replaces any that was remembered.
pub fn prove(gpu: &Gpu, recipe: &Recipe) -> Result<bool, DeviceError> {
    let (stepper, mut cached) = Kernels::of(gpu)?.compile(gpu, recipe)?;
    cached.verdict = None;
    judge(gpu, recipe, &stepper, cached)
}

/// Only compiles a kernel, for a driver that has no card to run it on but can say what its compiler made.
pub fn compile_untested(gpu: &Gpu, recipe: &Recipe) -> Result<(), DeviceError> {
    Kernels::of(gpu)?.compile(gpu, recipe).map(drop)
}
