//! The steps of an examination, in their order, and the running of one.

use std::error::Error;
use std::time::Duration;

use glidefield_device::Gpu;
use glidefield_engine::gpu::{self, KernelShape, Recipe, Role, Variant};
use glidefield_engine::{Cancel, EngineKind, Options, RuleKernel};
use glidefield_format::Rules;
use glidefield_model::{Rule, TwoStateRule};

use super::boards::{self, Baseline, TestSoup};
use super::finding::{CheckOutcome, StepName};
use super::frames;
use super::soups::{self, TimedSearch};

/// The numbers of generations in one submission of commands to the GPU that are timed. The smallest is what the step
/// kernel does in one pass over the board.
const SUBMISSIONS: [u32; 4] = [16, 64, 256, 1024];

/// The numbers of soups to run at once that are timed on a graphics adapter that is emulated on the CPU.
const SOUPS_IN_SOFTWARE: &[u64] = &[256, 1024, 4096];
/// The numbers of soups to run at once that are timed on a real GPU.
const SOUPS_ON_HARDWARE: &[u64] = &[4096, 8192, 16_384, 32_768, 65_536];

/// Why a check or measurement could not be finished.
pub(crate) type StepError = Box<dyn Error>;

/// One check or measurement of a graphics adapter, which gives one line of the report.
pub(crate) enum DoctorStep {
    Kernel(Recipe),
    RangeKernels,
    SearchKernels,
    Board(TestSoup),
    Search,
    Frame,
    // Each of the remaining variants times one value of a GPU setting whose default is only a guess.
    Shape(KernelShape),
    Submission { generations: u32 },
    SoupsInFlight(u64),
}

/// Lists the correctness checks for `gpu`. First come the kernels that step a board: for Conway's rule, Green vs. Red,
/// a 512-entry table, each kind of rule with more states, and the generic kernel for any two-state rule, each in its
/// usual and its portable variant. Then come the kernels for wide neighbourhoods, and for the soup search.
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

/// Lists the speed measurements for `gpu`. The sweeps, which time several values of one setting, come last, so that
/// they are what is left out if time is short.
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
    /// The name of this check or measurement in the report, with the value of the setting that it tries, if any.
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

/// The options for the `gpu` and `simd` engines that a measurement compares, with the device and the cancel flag.
#[derive(Clone)]
pub(crate) struct EnginePair {
    pub gpu: Gpu,
    pub(crate) on_gpu: Options,
    pub(crate) on_cpu: Options,
    pub cancel: Cancel,
}

/// Runs checks and measurements on one GPU. It keeps the CPU's latest results, so that GPU runs with different settings
/// can all be compared with one CPU run.
pub(crate) struct Examiner {
    engines: EnginePair,
    baseline: Option<Baseline>,
    cpu_searches: Option<Vec<TimedSearch>>,
}

/// A check's outcome: passed if `has_passed`, and otherwise failed with the message `fault`.
fn verdict(has_passed: bool, fault: &str) -> CheckOutcome {
    if has_passed { CheckOutcome::Passed } else { CheckOutcome::failed(fault) }
}

impl Examiner {
    /// Prepares to compare the `gpu` engine on this device with the `simd` engine on the CPU, both based on `options`.
    pub(crate) fn new(gpu: &Gpu, options: &Options, cancel: &Cancel) -> Self {
        let mut options = options.clone();
        // Always use the kernel that is compiled for the rule, however long compiling takes, so that each engine's best
        // code is timed.
        options.tuning.rule_kernel = RuleKernel::Compiled;
        let on_cpu = Options { kind: EngineKind::Simd, ..options.clone() };
        let on_gpu = Options { kind: EngineKind::Gpu, gpu: Some(gpu.clone()), ..options };
        let engines = EnginePair { gpu: gpu.clone(), on_gpu, on_cpu, cancel: cancel.clone() };
        Self { engines, baseline: None, cpu_searches: None }
    }

    /// Runs one check or measurement, and turns any error into a failed outcome. In a measurement, neither the GPU nor
    /// the CPU is timed for much over `limit`.
    pub(crate) fn run(&mut self, step: &DoctorStep, limit: Duration) -> CheckOutcome {
        self.try_run(step, limit).unwrap_or_else(CheckOutcome::failed)
    }

    /// Runs one check or measurement, first applying any GPU setting that it tries. `limit` is about the longest that
    /// each engine is timed. Wrong results are an `Ok` outcome; `Err` means that the work could not be finished.
    fn try_run(&mut self, step: &DoctorStep, limit: Duration) -> Result<CheckOutcome, StepError> {
        const WRONG_CELLS: &str = "its cells differ from the reference";
        let mut engines = self.engines.clone();
        let tuning = &mut engines.on_gpu.tuning;
        // A `Shape` is a way of dividing up the GPU step kernel's work, a `Submission` sets the generations in one
        // batch of GPU commands, and `SoupsInFlight` sets how many random patterns a search runs at once.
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

    /// Runs the benchmark `trial` on the GPU with the settings in `engines`, and compares its speed and cells with a
    /// CPU run of about `limit` at most, which is kept for the next call. The board's size is found with the default
    /// settings, so that it is the same for every setting tried.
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

    /// Runs a soup search on the GPU for about `limit`, and compares its speed and object counts with the CPU's. The
    /// CPU's search is run only on the first call.
    fn compare_search(&mut self, engines: &EnginePair, limit: Duration) -> Result<CheckOutcome, StepError> {
        let cpu_searches = match &mut self.cpu_searches {
            Some(kept) => kept,
            empty => empty.insert(soups::run_on_cpu(engines, limit)?),
        };
        soups::compare(engines, cpu_searches, limit).map(CheckOutcome::Compared)
    }
}
