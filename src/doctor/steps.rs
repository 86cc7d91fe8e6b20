//! The steps of an examination, in their order, and the running of one.

use std::error::Error;
use std::time::Duration;

use glidefield_device::Gpu;
use glidefield_engine::gpu::{self, Recipe, Role, RuleKernel, Shape, Variant};
use glidefield_engine::{Cancel, EngineKind, Options};
use glidefield_format::Rules;
use glidefield_model::{Rule, TwoStateRule};

use super::boards::{self, Baseline, Trial};
use super::finding::{Outcome, StepName};
use super::frames;
use super::soups::{self, Leg};

/// The lengths of submission that are tried, in generations. The shortest is one pass.
const SUBMISSIONS: [u32; 4] = [16, 64, 256, 1024];

/// The numbers of soups in flight that are tried, on a software adapter and on a GPU.
const SOUPS_IN_SOFTWARE: &[u64] = &[256, 1024, 4096];
const SOUPS_ON_HARDWARE: &[u64] = &[4096, 8192, 16_384, 32_768, 65_536];

/// Why a step could not be finished.
pub(crate) type StepError = Box<dyn Error>;

pub(crate) enum Step {
    Kernel(Recipe),
    RangeKernels,
    SearchKernels,
    Board(Trial),
    Search,
    Frame,
    // The sweeps, which each try one setting that is otherwise a guess.
    Shape(Shape),
    Submission { generations: u32 },
    SoupsInFlight(u64),
}

/// The step kernels for the two named rules, for a table, for each kind of many states, and for any two-state rule, each
/// as usual and in its portable variant. Then the kernels of range rules, and of the search.
pub(crate) fn checks(gpu: &Gpu, options: &Options) -> Vec<Step> {
    let with_states = ["345/2/4", "LifeHistory", "WireWorld", "Turning-Ant"]
        .into_iter()
        .filter_map(|name| Some(Rules::default().find(name).ok()?.0.rule));
    let rules = [TwoStateRule::CONWAY, TwoStateRule::GREEN_RED, gpu::asymmetric_table()]
        .map(Rule::from)
        .into_iter()
        .chain(with_states);
    let compiled = rules.flat_map(|rule| [(Role::Inner, rule.clone()), (Role::Special, rule)]);
    let all = compiled.chain([(Role::Uniform, Rule::default())]);
    let recipes = all.flat_map(|(role, rule)| gpu::recipes(gpu, role, &rule, options));
    recipes.map(Step::Kernel).chain([Step::RangeKernels, Step::SearchKernels]).collect()
}

/// The sweeps come last, so that they are what is left out if time is short.
pub(crate) fn measurements(gpu: &Gpu) -> Vec<Step> {
    let mut steps: Vec<Step> = boards::TRIALS.into_iter().map(Step::Board).collect();
    steps.extend([Step::Search, Step::Frame]);
    steps.extend(SUBMISSIONS.map(|generations| Step::Submission { generations }));
    let in_flight = if gpu.is_software() { SOUPS_IN_SOFTWARE } else { SOUPS_ON_HARDWARE };
    steps.extend(in_flight.iter().copied().map(Step::SoupsInFlight));
    steps.extend(Shape::candidates(gpu).into_iter().map(Step::Shape));
    steps
}

impl Step {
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
pub(crate) struct Rivals {
    pub gpu: Gpu,
    pub(crate) on_gpu: Options,
    pub(crate) on_cpu: Options,
    pub cancel: Cancel,
}

/// Runs steps on one device. It keeps the CPU's latest results, which every line of a sweep is compared with.
pub(crate) struct Examiner {
    rivals: Rivals,
    baseline: Option<Baseline>,
    cpu_legs: Option<Vec<Leg>>,
}

fn verdict(has_passed: bool, fault: &str) -> Outcome {
    if has_passed { Outcome::Passed } else { Outcome::failed(fault) }
}

impl Examiner {
    pub(crate) fn new(gpu: &Gpu, options: &Options, cancel: &Cancel) -> Self {
        let mut options = options.clone();
        // Timings are of each engine's best code, however long that takes to compile.
        options.tuning.rule_kernel = RuleKernel::Compiled;
        let on_cpu = Options { kind: EngineKind::Simd, ..options.clone() };
        let on_gpu = Options { kind: EngineKind::Gpu, gpu: Some(gpu.clone()), ..options };
        let rivals = Rivals { gpu: gpu.clone(), on_gpu, on_cpu, cancel: cancel.clone() };
        Self { rivals, baseline: None, cpu_legs: None }
    }

    /// Runs a step. If it is a measurement, neither engine is timed for much over `limit`.
    pub(crate) fn run(&mut self, step: &Step, limit: Duration) -> Outcome {
        self.try_run(step, limit).unwrap_or_else(Outcome::failed)
    }

    fn try_run(&mut self, step: &Step, limit: Duration) -> Result<Outcome, StepError> {
        const WRONG_CELLS: &str = "its cells differ from the reference";
        let mut rivals = self.rivals.clone();
        let tuning = &mut rivals.on_gpu.tuning;
        match *step {
            Step::Kernel(ref recipe) => Ok(verdict(gpu::prove(&rivals.gpu, recipe)?, WRONG_CELLS)),
            Step::RangeKernels => Ok(verdict(gpu::prove_range(&rivals.gpu)?, WRONG_CELLS)),
            Step::SearchKernels => Ok(verdict(soups::check(&rivals)?, "their census differs from the CPU's")),
            Step::Board(trial) => self.compare_board(&trial, &rivals, limit),
            Step::Search => self.compare_search(&rivals, limit),
            Step::Frame => frames::compare(&rivals, limit).map(Outcome::Compared),
            Step::Shape(shape) => {
                tuning.variant =
                    Some(Variant::usual(&rivals.gpu, Role::Inner, &TwoStateRule::CONWAY.into(), Some(shape)));
                self.compare_board(&boards::SHAPE_SWEEP, &rivals, limit)
            }
            Step::Submission { generations } => {
                tuning.generations_a_submission = Some(generations);
                self.compare_board(&boards::SUBMISSION_SWEEP, &rivals, limit)
            }
            Step::SoupsInFlight(soups) => {
                tuning.soups_in_flight = Some(soups);
                self.compare_search(&rivals, limit)
            }
        }
    }

    /// The board's size is found with the usual settings, so that it is the same for every line of a sweep.
    fn compare_board(&mut self, trial: &Trial, rivals: &Rivals, limit: Duration) -> Result<Outcome, StepError> {
        self.baseline.take_if(|baseline| !baseline.is_of(trial));
        let baseline = match &mut self.baseline {
            Some(kept) => kept,
            empty => empty.insert(Baseline::new(trial, &self.rivals, limit)?),
        };
        baseline.compare(rivals).map(Outcome::Compared)
    }

    fn compare_search(&mut self, rivals: &Rivals, limit: Duration) -> Result<Outcome, StepError> {
        let cpu_legs = match &mut self.cpu_legs {
            Some(kept) => kept,
            empty => empty.insert(soups::run_on_cpu(rivals, limit)?),
        };
        soups::compare(rivals, cpu_legs, limit).map(Outcome::Compared)
    }
}
