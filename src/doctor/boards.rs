//! Timing a soup on the adapter and on `simd`, and comparing every cell.
//!
//! A board is made as large as the adapter steps in a moment, so one list of trials suits a software adapter and the
//! largest GPU. The CPU may then be a hundred times slower. It does as many of the generations as its time allows, and
//! the cells are compared at that generation.

use std::time::Duration;

use glidefield_bench::{Timed, Workload, time_steps};
use glidefield_engine::gpu::asymmetric_table;
use glidefield_engine::{self as engine, Budget, Engine, Options, RuleKernel};
use glidefield_format::Rules;
use glidefield_model::{Cells, Rule, Soup, Topology};
use glidefield_process::machine;

use super::finding::{Comparison, Speeds, Unit};
use super::steps::{EnginePair, StepError};

/// The side, in cells, of the first and smallest test board that is tried.
const SMALLEST_SIDE: u32 = 512;

/// A test board's side is doubled as long as the GPU would still finish the benchmark within this time. This time is
/// long compared with one submission of commands to the GPU.
const LONGEST_ON_GPU: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Surface {
    Torus,
    /// The infinite plane. The pattern grows there, so the CPU must keep allocating tiles ahead of it.
    Plane,
    /// A Klein bottle. On this board the GPU steps only one generation for each read of the cells, so the speed depends
    /// on the GPU's memory, and on how the board's tiles are laid out in that memory.
    KleinBottle,
}

#[derive(Clone, Copy, PartialEq)]
enum TrialRule {
    Named(&'static str),
    /// The rule of this name, on random cells in all its states. The CPU has to generate those cells.
    InAllStates(&'static str),
    /// A random table of 512 entries, which the GPU reads from a uniform buffer rather than having it compiled in.
    UniformTable,
}

/// A benchmark on a square board of random cells, under a rule that keeps them changing for all its generations.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TestSoup {
    pub name: &'static str,
    rule: TrialRule,
    surface: Surface,
    generations: u64,
    /// The most cells across the board, however fast the GPU is.
    largest_side: u32,
}

const CONWAY: TestSoup = TestSoup {
    name: "conway-torus",
    rule: TrialRule::Named("B3/S23"),
    surface: Surface::Torus,
    generations: 512,
    largest_side: 65_536,
};

/// A benchmark on a torus of random cells, under a `rule` with a 3 × 3 neighbourhood.
const fn nearest_neighbour_soup(name: &'static str, rule: TrialRule) -> TestSoup {
    TestSoup { name, rule, largest_side: 32_768, ..CONWAY }
}

/// A benchmark on a torus of random cells, under a `rule` with a wide neighbourhood (Larger than Life).
const fn range_soup(name: &'static str, rule: &'static str) -> TestSoup {
    TestSoup { name, rule: TrialRule::Named(rule), generations: 64, largest_side: 16_384, ..CONWAY }
}

pub(crate) const TRIALS: [TestSoup; 11] = [
    CONWAY,
    TestSoup { surface: Surface::Plane, ..nearest_neighbour_soup("conway-plane", CONWAY.rule) },
    TestSoup {
        surface: Surface::KleinBottle,
        generations: 64,
        ..nearest_neighbour_soup("conway-klein-bottle", CONWAY.rule)
    },
    nearest_neighbour_soup("hensel", TrialRule::Named("B2e3/S23-q4i")),
    nearest_neighbour_soup("table-uniform", TrialRule::UniformTable),
    nearest_neighbour_soup("brians-brain", TrialRule::Named("/2/3")),
    TestSoup { largest_side: 16_384, ..nearest_neighbour_soup("wireworld", TrialRule::InAllStates("WireWorld")) },
    range_soup("range-5", "R5,C0,M1,S24..60,B24..59,NM"),
    range_soup("range-16", "R16,C0,M1,S214..544,B214..539,NM"),
    range_soup("range-100", "R100,C0,M1,S7920..20200,B7920..15000,NM"),
    // The GPU counts a diamond neighbourhood this large with running sums in memory, and not with a sliding sum.
    range_soup("range-100-diamond", "R100,C0,M1,S3960..10100,B3960..10000,NN"),
];

/// The benchmark on which each shape (way of dividing up the work) of the GPU's step kernel is timed.
pub(crate) const SHAPE_SWEEP: TestSoup = nearest_neighbour_soup("kernel-shape", CONWAY.rule);

/// The benchmark for trying different numbers of generations in one submission of commands to the GPU. The board is
/// small enough for a submission's cost to show, and the run is twice the longest submission tried.
pub(crate) const SUBMISSION_SWEEP: TestSoup =
    TestSoup { name: "generations-a-submission", generations: 2048, largest_side: 16_384, ..CONWAY };

impl TestSoup {
    /// The rule of this benchmark: either looked up by name, or for `UniformTable`, a table of 512 random entries.
    /// Fails if the name is unknown.
    fn rule(&self) -> Result<Rule, StepError> {
        Ok(match self.rule {
            TrialRule::Named(name) | TrialRule::InAllStates(name) => Rules::default().find(name)?.0.rule,
            TrialRule::UniformTable => asymmetric_table().into(),
        })
    }

    /// This benchmark's starting board: `side` × `side` random cells, under its rule and on its topology.
    fn workload(&self, side: u32) -> Result<Workload, StepError> {
        let mut workload = Workload::soup(side, self.surface != Surface::Plane, self.rule()?, 0);
        if self.surface == Surface::KleinBottle {
            let topology: Topology = format!(":K{side}*,{side}").parse()?;
            workload.pattern.setting.topology = topology;
            workload.soup = workload.soup.map(|soup| Soup { area: topology.extent(), ..soup });
        }
        Ok(if let TrialRule::InAllStates(_) = self.rule { workload.in_all_states() } else { workload })
    }

    /// Opens an engine on the board of `workload`, and steps it a sixteenth of this benchmark's generations, so that
    /// its code is compiled and it is at full speed before it is timed. On a GPU, the `UniformTable` benchmark uses the
    /// generic kernel, which reads the rule from a uniform buffer.
    fn warm_engine(&self, workload: &Workload, options: &Options) -> Result<Box<dyn Engine>, StepError> {
        let mut options = options.clone();
        if self.rule == TrialRule::UniformTable && options.gpu.is_some() {
            options.tuning.rule_kernel = RuleKernel::General;
        }
        let mut engine = engine::open_with(&workload.pattern, workload.soup, &options)?;
        engine::advance_by(&mut *engine, self.generations / 16)?;
        Ok(engine)
    }

    /// Whether the GPU has memory for a board of `side` × `side` cells, and the host for that and two copies of the
    /// cells to compare.
    fn has_room(&self, side: u32, engines: &EnginePair) -> Result<bool, StepError> {
        let bits = u64::from(side).pow(2) * self.rule()?.planes() as u64;
        // The bytes needed on the GPU. An engine takes a quarter of a byte for each bit of each cell's state, and while
        // a pattern grows on the plane, the GPU holds up to 2.5 times that.
        let on_gpu = if self.surface == Surface::Plane { bits / 4 * 3 } else { bits / 8 * 3 };
        Ok(on_gpu <= engines.gpu.free_memory()? && bits <= machine::memory() / 2)
    }

    /// Finds by timed runs, doubling each time, the side in cells of the largest board that fits in memory and that the
    /// GPU steps through this benchmark within about `limit`.
    fn suitable_side(&self, engines: &EnginePair, limit: Duration) -> Result<u32, StepError> {
        let mut side = SMALLEST_SIDE;
        while side < self.largest_side && self.has_room(2 * side, engines)? {
            let mut engine = self.warm_engine(&self.workload(side)?, &engines.on_gpu)?;
            let timed = time_steps(&mut *engine, &self.generations.into(), &Budget::lasting(limit))?;
            // Stop doubling the board's side if the next run would exceed the time limit: twice the side is four times
            // the cells.
            if 4 * timed.time > limit {
                break;
            }
            side *= 2;
        }
        Ok(side)
    }
}

fn cells_of(engine: &mut dyn Engine) -> Result<Cells, StepError> {
    Ok(engine.snapshot()?.into_cells()?)
}

/// A benchmark at the size that suits this GPU, with the CPU's time and final cells, to compare GPU runs with.
pub(crate) struct Baseline {
    trial: TestSoup,
    side: u32,
    workload: Workload,
    on_cpu: Timed,
    cells: Cells,
}

impl Baseline {
    /// Chooses a board size for the benchmark `trial` that suits the GPU, and runs that board on the CPU, until its
    /// generations are done or about `limit` has passed. The CPU's time and final cells are kept for comparison.
    pub(crate) fn new(trial: &TestSoup, engines: &EnginePair, limit: Duration) -> Result<Self, StepError> {
        let side = trial.suitable_side(engines, limit.min(LONGEST_ON_GPU))?;
        let workload = trial.workload(side)?;
        let mut engine = trial.warm_engine(&workload, &engines.on_cpu)?;
        // The CPU steps a sixteenth of the generations at a time, and the clock is checked only in between, so that no
        // generations are computed and then thrown away.
        let stretch = (trial.generations / 16).into();
        let mut on_cpu = Timed::default();
        while on_cpu.time.is_zero() || (on_cpu.time < limit && on_cpu.generations < trial.generations.into()) {
            let timed = time_steps(&mut *engine, &stretch, &Budget::default())?;
            on_cpu.generations += timed.generations;
            on_cpu.time += timed.time;
        }
        Ok(Self { trial: *trial, side, workload, on_cpu, cells: cells_of(&mut *engine)? })
    }

    pub(crate) fn is_of(&self, trial: &TestSoup) -> bool {
        self.trial == *trial
    }

    /// Runs the whole benchmark on the GPU, pausing at the generation that the CPU reached to compare the cells.
    /// Returns both speeds, and whether the cells agreed.
    pub(crate) fn compare(&self, engines: &EnginePair) -> Result<Comparison, StepError> {
        let Self { trial, side, on_cpu, .. } = self;
        let mut engine = trial.warm_engine(&self.workload, &engines.on_gpu)?;
        let compared = time_steps(&mut *engine, &on_cpu.generations, &Budget::default())?;
        let results_agree = cells_of(&mut *engine)? == self.cells;
        let rest = time_steps(&mut *engine, &(trial.generations - &on_cpu.generations), &Budget::default())?;
        let on_gpu = Timed { generations: trial.generations.into(), time: compared.time + rest.time };

        let area = f64::from(*side).powi(2);
        let speeds = Speeds { unit: Unit::Cells, gpu: area * on_gpu.rate(), cpu: area * on_cpu.rate() };
        Ok(Comparison {
            size: format!("{side}x{side} for {} generations", trial.generations),
            speeds: vec![speeds],
            results_agree,
            is_software: engines.gpu.is_software(),
        })
    }
}

#[cfg(test)]
mod tests {
    use glidefield_engine::EngineKind;

    use super::*;

    /// A board that has died or frozen would time only sleep, and would agree with the CPU's under almost any kernel.
    #[test]
    fn every_soup_is_still_changing_at_its_end() {
        for trial in TRIALS {
            let mut engine = trial.warm_engine(&trial.workload(512).unwrap(), &Options::on(EngineKind::Simd)).unwrap();
            engine::advance_by(&mut *engine, trial.generations - 2).unwrap();
            let before = cells_of(&mut *engine).unwrap();
            engine::advance_by(&mut *engine, 2u8).unwrap();
            let after = cells_of(&mut *engine).unwrap();
            let changes = before.iter().filter(|&cell| before.state(cell) != after.state(cell)).count();
            assert!(changes > 512 * 512 / 100, "{}: {changes}", trial.name);
        }
    }
}
