//! The steps of an examination, in their order, and the running of one.

use std::error::Error;
use std::time::Duration;

use glidefield_device::Gpu;
use glidefield_engine::gpu::{self, KernelShape, Recipe, Role, RuleKernel, Variant};
use glidefield_engine::{Cancel, EngineKind, Options};
use glidefield_format::Rules;
use glidefield_model::{Rule, TwoStateRule};

use super::boards::{self, Baseline, TestSoup};
use super::finding::{CheckOutcome, StepName};
use super::frames;
use super::soups::{self, TimedSearch};

/// The lengths of submission that are tried, in generations. The shortest is one pass.
const SUBMISSIONS: [u32; 4] = [16, 64, 256, 1024];

/// The numbers of soups in flight that are tried, on a software adapter and on a GPU.
const SOUPS_IN_SOFTWARE: &[u64] = &[256, 1024, 4096];
const SOUPS_ON_HARDWARE: &[u64] = &[4096, 8192, 16_384, 32_768, 65_536];

/// Why a step could not be finished.
pub(crate) type StepError = Box<dyn Error>;

pub(crate) enum DoctorStep {
    Kernel(Recipe),
    RangeKernels,
    SearchKernels,
    Board(TestSoup),
    Search,
    Frame,
    // The sweeps, which each try one setting that is otherwise a guess.
    Shape(KernelShape),
    Submission { generations: u32 },
    SoupsInFlight(u64),
}

/// The checks of an adapter. First come the step kernels: for the two named rules, for a table, for each kind of many
/// states, and for any two-state rule, each as usual and in its portable variant. Then come the kernels of range rules,
/// and of the search.
pub(crate) fn checks(gpu: &Gpu, options: &Options) -> Vec<DoctorStep> {
    let with_states = ["345/2/4", "LifeHistory", "WireWorld", "Turning-Ant"]
        .into_iter()
        .filter_map(|name| Some(Rules::default().find(name).ok()?.0.rule));
    let rules = [TwoStateRule::CONWAY, TwoStateRule::GREEN_RED, gpu::asymmetric_table()]
        .map(Rule::from)
        .into_iter()
        .chain(with_states);
    let mut steps = Vec::new();
    let mut add_kernels = |role: Role, rule: &Rule| {
        steps.extend(gpu::recipes(gpu, role, rule, options).into_iter().map(DoctorStep::Kernel));
    };
    for rule in rules {
        add_kernels(Role::Inner, &rule);
        add_kernels(Role::Special, &rule);
    }
    add_kernels(Role::Uniform, &Rule::default());
    steps.extend([DoctorStep::RangeKernels, DoctorStep::SearchKernels]);
    steps
}

/// The measurements of an adapter. The sweeps come last, so that they are what is left out if time is short.
pub(crate) fn measurements(gpu: &Gpu) -> Vec<DoctorStep> {
    let mut steps: Vec<DoctorStep> = boards::TRIALS.into_iter().map(DoctorStep::Board).collect();
    steps.extend([DoctorStep::Search, DoctorStep::Frame]);
    steps.extend(SUBMISSIONS.map(|generations| DoctorStep::Submission { generations }));
    let in_flight = if gpu.is_software() { SOUPS_IN_SOFTWARE } else { SOUPS_ON_HARDWARE };
    steps.extend(in_flight.iter().copied().map(DoctorStep::SoupsInFlight));
    steps.extend(KernelShape::candidates(gpu).into_iter().map(DoctorStep::Shape));
    steps
}

impl DoctorStep {
    pub(crate) fn name(&self) -> StepName {
        let measurement = |measure: &str, setting| StepName::Measurement { measure: measure.into(), setting };
        match self {
            Self::Kernel(recipe) => StepName::Check(recipe.to_string()),
            Self::RangeKernels => StepName::Check(gpu::RANGE_KERNEL.into()),
            Self::SearchKernels => StepName::Check("the kernels for a soup search".into()),
            Self::Board(trial) => measurement(trial.name, None),
            Self::Search => measurement("search", None),
            Self::Frame => measurement("frame", None),
            Self::Shape(shape) => measurement(boards::SHAPE_SWEEP.name, Some(shape.to_string())),
            Self::Submission { generations } => {
                measurement(boards::SUBMISSION_SWEEP.name, Some(generations.to_string()))
            }
            Self::SoupsInFlight(soups) => measurement("soups-in-flight", Some(soups.to_string())),
        }
    }
}

/// The two engines that a measurement compares.
#[derive(Clone)]
pub(crate) struct EnginePair {
    pub gpu: Gpu,
    pub(crate) on_gpu: Options,
    pub(crate) on_cpu: Options,
    pub cancel: Cancel,
}

/// Runs steps on one device. It keeps the CPU's latest results, which every line of a sweep is compared with.
pub(crate) struct Examiner {
    engines: EnginePair,
    baseline: Option<Baseline>,
    cpu_searches: Option<Vec<TimedSearch>>,
}

fn verdict(has_passed: bool, fault: &str) -> CheckOutcome {
    if has_passed { CheckOutcome::Passed } else { CheckOutcome::failed(fault) }
}

impl Examiner {
    pub(crate) fn new(gpu: &Gpu, options: &Options, cancel: &Cancel) -> Self {
        let mut options = options.clone();
        // Timings are of each engine's best code, however long that takes to compile.
        options.tuning.rule_kernel = RuleKernel::Compiled;
        let on_cpu = Options { kind: EngineKind::Simd, ..options.clone() };
        let on_gpu = Options { kind: EngineKind::Gpu, gpu: Some(gpu.clone()), ..options };
        let engines = EnginePair { gpu: gpu.clone(), on_gpu, on_cpu, cancel: cancel.clone() };
        Self { engines, baseline: None, cpu_searches: None }
    }

    /// Runs a step. If it is a measurement, neither engine is timed for much over `limit`.
    pub(crate) fn run(&mut self, step: &DoctorStep, limit: Duration) -> CheckOutcome {
        self.try_run(step, limit).unwrap_or_else(CheckOutcome::failed)
    }

    fn try_run(&mut self, step: &DoctorStep, limit: Duration) -> Result<CheckOutcome, StepError> {
        const WRONG_CELLS: &str = "its cells differ from the reference";
        let mut engines = self.engines.clone();
        let tuning = &mut engines.on_gpu.tuning;
        match *step {
            DoctorStep::Kernel(ref recipe) => Ok(verdict(gpu::prove(&engines.gpu, recipe)?, WRONG_CELLS)),
            DoctorStep::RangeKernels => Ok(verdict(gpu::prove_range(&engines.gpu)?, WRONG_CELLS)),
            DoctorStep::SearchKernels => Ok(verdict(soups::check(&engines)?, "their census differs from the CPU's")),
            DoctorStep::Board(trial) => self.compare_board(&trial, &engines, limit),
            DoctorStep::Search => self.compare_search(&engines, limit),
            DoctorStep::Frame => frames::compare(&engines, limit).map(CheckOutcome::Compared),
            DoctorStep::Shape(shape) => {
                tuning.variant =
                    Some(Variant::usual(&engines.gpu, Role::Inner, &TwoStateRule::CONWAY.into(), Some(shape)));
                self.compare_board(&boards::SHAPE_SWEEP, &engines, limit)
            }
            DoctorStep::Submission { generations } => {
                tuning.generations_a_submission = Some(generations);
                self.compare_board(&boards::SUBMISSION_SWEEP, &engines, limit)
            }
            DoctorStep::SoupsInFlight(soups) => {
                tuning.soups_in_flight = Some(soups);
                self.compare_search(&engines, limit)
            }
        }
    }

    /// The board's size is found with the usual settings, so that it is the same for every line of a sweep.
    fn compare_board(
        &mut self,
        trial: &TestSoup,
        engines: &EnginePair,
        limit: Duration,
    ) -> Result<CheckOutcome, StepError> {
        self.baseline.take_if(|baseline| !baseline.is_of(trial));
        let baseline = match &mut self.baseline {
            Some(kept) => kept,
            empty => empty.insert(Baseline::new(trial, &self.engines, limit)?),
        };
        baseline.compare(engines).map(CheckOutcome::Compared)
    }

    fn compare_search(&mut self, engines: &EnginePair, limit: Duration) -> Result<CheckOutcome, StepError> {
        let cpu_searches = match &mut self.cpu_searches {
            Some(kept) => kept,
            empty => empty.insert(soups::run_on_cpu(engines, limit)?),
        };
        soups::compare(engines, cpu_searches, limit).map(CheckOutcome::Compared)
    }
}
