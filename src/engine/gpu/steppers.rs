//! Which step kernels a board runs now, and the thread that makes the next one ready.
//!
//! The kernel that lets the board start soonest comes first, and its best ones follow if the run lasts. Each is compiled
//! and tested off the stepping thread. One that fails gives way to the portable variant, and that to a slower role.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use glidefield_device::{DeviceError, Gpu};
use glidefield_model::{Rule, Setting};

use super::atlas::{TILE_ROWS, TILE_WIDTH};
use super::kernels::{Kernels, StepKernel};
use super::range::RangeStages;
use super::shape::is_long;
use super::{Recipe, Role, Variant, self_test};
use crate::tiled::TileLayout;
use crate::{Budget, Options};

/// The best kernels are compiled once a slower one has run this long. Short jobs never pay for them.
const WORTH_COMPILING: Duration = Duration::from_millis(50);

/// The longest wait for a kernel between two looks at the budget.
const LOOK: Duration = Duration::from_millis(20);

/// Which step kernel runs a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RuleKernel {
    /// Whichever is ready, until the rule's own have been compiled in the background.
    #[default]
    Background,
    /// Always the one that follows the rule uniform.
    Uniform,
    /// Always the rule's own, however long they take to compile.
    Compiled,
    /// The uniform one and the rule's own by turns, to test the change from one to the other.
    Alternating,
}

/// The kernels for inner tiles and for special ones. With no first, the second steps all.
pub(crate) type Chosen = [Option<StepKernel>; 2];

type CompileResult = Result<StepKernel, DeviceError>;

/// The kernels that may fill a role, in the order in which they are tried.
pub fn recipes(gpu: &Gpu, role: Role, rule: &Rule, options: &Options) -> Vec<Recipe> {
    let tuned = options.tuning.shapes.iter().find(|(name, shape)| *name == gpu.name() && shape.suits(gpu));
    let usual = Variant::usual(gpu, role, rule, tuned.map(|tuned| tuned.1));
    let portable =
        if rule.states() > 2 { Variant { shape: usual.shape, ..Variant::PORTABLE } } else { Variant::PORTABLE };
    let variants = options.tuning.variant.map_or_else(|| vec![usual, portable], |forced| vec![forced]);
    let mut recipes: Vec<Recipe> =
        variants.into_iter().map(|variant| Recipe::new(role, rule.clone(), variant)).collect();
    recipes.dedup();
    recipes
}

/// The first of the kernels for a role that passes its test. It may take seconds.
fn make_ready(gpu: &Gpu, role: Role, rule: &Rule, options: &Options) -> CompileResult {
    let kernels = Kernels::of(gpu)?;
    let mut outcome = Err(DeviceError::NoAdapter);
    for (tried, recipe) in recipes(gpu, role, rule, options).iter().enumerate() {
        let failure = std::mem::replace(
            &mut outcome,
            kernels.pending(recipe).get_or_init(|| self_test::tested(gpu, recipe)).clone(),
        );
        gpu.check()?;
        match (&outcome, failure) {
            (Ok(_), Err(DeviceError::Untrusted(cause))) => {
                options.notify(&format!("{cause}, so the portable one is used"))
            }
            (Ok(_), Err(error)) if tried > 0 => options.notify(&format!("the portable kernel is used, as {error}")),
            (Ok(_), _) => {}
            (Err(error), _) => {
                log::info!("{recipe} cannot be used: {error}");
                continue;
            }
        }
        break;
    }
    outcome
}

/// The roles of the fastest kernels for a board, which may have `special` tiles.
fn best_roles(special: bool) -> &'static [Role] {
    if special { &[Role::Special, Role::Inner] } else { &[Role::Inner] }
}

/// Makes the best kernels for a board ready, so that an engine which is opened afterwards starts at full speed.
pub(crate) fn prepare(gpu: &Gpu, setting: &Setting, tracking: bool, options: &Options) -> Result<(), DeviceError> {
    Kernels::of(gpu)?.stages(gpu)?;
    if setting.rule.range().is_some() {
        return RangeStages::tested(gpu).map(drop);
    }
    let special = tracking || TileLayout::new(setting.topology, TILE_WIDTH, TILE_ROWS).has_rim();
    best_roles(special).iter().try_for_each(|&role| make_ready(gpu, role, &setting.rule, options).map(drop))
}

/// Starts a thread to compile on, which must be joined.
pub fn spawn_compiler<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>, DeviceError> {
    // Drivers' compilers recurse deeply on long kernels, and expect the stack of a main thread.
    let thread = std::thread::Builder::new().name("compiler".into()).stack_size(16 << 20).spawn(work);
    thread.map_err(|error| DeviceError::Refused(format!("there is no thread to compile on: {error}")))
}

/// What it means if such a thread panics.
pub fn compiler_crash() -> DeviceError {
    DeviceError::Invalid("the shader compiler crashed".into())
}

/// A kernel that a thread is making ready.
struct CompileJob {
    role: Role,
    rule: Rule,
    outcome: Receiver<CompileResult>,
    thread: JoinHandle<()>,
}

pub(crate) struct Steppers {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    options: Options,
    rule: Rule,
    /// By role, once it is known.
    known: [Option<CompileResult>; 3],
    job: Option<CompileJob>,
    /// How long the current rule has been stepped.
    used: Duration,
    /// Whether the last choice was the best that there will be.
    settled: bool,
    choices: u64,
    /// Kernels that are being tested, and are used whatever they are.
    on_trial: Option<Chosen>,
}

impl Steppers {
    pub(super) fn new(gpu: &Gpu, rule: Rule, options: &Options) -> Result<Self, DeviceError> {
        let (gpu, kernels, options) = (gpu.clone(), Kernels::of(gpu)?, options.clone());
        let (known, job, used, settled, choices, on_trial) = Default::default();
        Ok(Self { gpu, kernels, options, rule, known, job, used, settled, choices, on_trial })
    }

    /// Steppers that use the `chosen` kernels alone, which are being tested.
    pub(crate) fn on_trial(gpu: &Gpu, rule: &Rule, chosen: &Chosen) -> Result<Self, DeviceError> {
        let mut steppers = Self::new(gpu, rule.clone(), &Options::default())?;
        steppers.on_trial = Some(chosen.clone());
        Ok(steppers)
    }

    pub(super) fn rule(&self) -> &Rule {
        &self.rule
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.on_trial.is_some()
    }

    pub(super) fn set_rule(&mut self, rule: Rule) {
        (self.rule, self.used, self.settled) = (rule, Duration::ZERO, false);
        (self.known[Role::Inner as usize], self.known[Role::Special as usize]) = (None, None);
    }

    /// Whether a faster kernel is still to come, or one is being tested, so that times say nothing of the GPU.
    pub(crate) fn is_compiling(&self) -> bool {
        !self.settled || self.job.is_some()
    }

    pub(crate) fn note_use(&mut self, time: Duration) {
        self.used += time;
    }

    /// The best kernels that are ready for a board that may have `special` tiles. If there are none, it waits a little.
    pub(super) fn choose(&mut self, special: bool, budget: &Budget) -> Result<Option<Chosen>, DeviceError> {
        if self.on_trial.is_some() {
            return Ok(self.on_trial.clone());
        }
        let Some(ready) = self.plan(special)? else {
            self.take_outcome(budget.remaining().map_or(LOOK, |left| left.min(LOOK)));
            return Ok(None);
        };
        self.choices += 1;
        let kernel = |role: Role| self.known[role as usize].clone().filter(|_| ready.contains(&role))?.ok();
        Ok(Some([kernel(Role::Inner), kernel(Role::Special).or_else(|| kernel(Role::Uniform))]))
    }

    /// Starts on the kernel that is wanted next, if any is. Returns the best roles whose kernels are ready.
    pub(super) fn plan(&mut self, special: bool) -> Result<Option<&'static [Role]>, DeviceError> {
        self.take_outcome(Duration::ZERO);
        let (best, edges, uniform): (_, &[Role], &[Role]) = (best_roles(special), &[Role::Special], &[Role::Uniform]);
        // The sets of roles that would do, the fastest first.
        let sets = match self.options.tuning.rule_kernel {
            // The rule uniform knows only two states.
            _ if self.rule.states() > 2 => vec![best],
            RuleKernel::Background => vec![best, edges, uniform],
            RuleKernel::Alternating => vec![[uniform, best, edges][self.choices as usize % 3]],
            RuleKernel::Uniform => vec![uniform],
            RuleKernel::Compiled => vec![best],
        };
        sets.iter().copied().flatten().for_each(|&role| self.look_up(role));
        let failure = |set: &[Role]| set.iter().find_map(|&role| self.known[role as usize].clone()?.err());
        let possible: Vec<&'static [Role]> = sets.iter().copied().filter(|set| failure(set).is_none()).collect();
        let lacking = |set: &[Role]| set.iter().copied().find(|&role| self.known[role as usize].is_none());
        let Some(&fastest) = possible.first() else { return Err(failure(sets[0]).unwrap_or(DeviceError::NoAdapter)) };
        let ready = possible.iter().copied().find(|set| lacking(set).is_none());

        if let Some(error) = failure(sets[0]).filter(|_| !self.settled && ready == Some(fastest)) {
            self.options.notify(&format!("a slower kernel is used, as {error}"));
        }
        self.settled = ready == Some(fastest);
        let next = match ready {
            // A long circuit takes longer to compile than the uniform kernel, which the disk may have besides.
            None if is_long(&self.rule) && possible.contains(&uniform) => Some(Role::Uniform),
            None => lacking(fastest),
            Some(_) if !self.settled && self.used >= WORTH_COMPILING => lacking(fastest),
            // Someone who is watching may change the rule, which should then run at once.
            Some(_) => lacking(uniform).filter(|_| self.options.interactive && possible.contains(&uniform)),
        };
        next.map_or(Ok(()), |role| self.start(role))?;
        Ok(ready)
    }

    /// Takes up the usual kernel for a role if another board has made it ready.
    fn look_up(&mut self, role: Role) {
        if self.known[role as usize].is_none() {
            let usual = self.kernels.pending(&recipes(&self.gpu, role, &self.rule, &self.options)[0]);
            self.known[role as usize] = usual.get().filter(|outcome| outcome.is_ok()).cloned();
        }
    }

    /// Starts to make a kernel ready, unless the thread is busy with another.
    fn start(&mut self, role: Role) -> Result<(), DeviceError> {
        if self.job.is_none() {
            let (gpu, rule, options, (reply, outcome)) =
                (self.gpu.clone(), self.rule.clone(), self.options.clone(), mpsc::channel());
            let compile = move || drop(reply.send(make_ready(&gpu, role, &rule, &options)));
            self.job = Some(CompileJob { role, rule: self.rule.clone(), outcome, thread: spawn_compiler(compile)? });
        }
        Ok(())
    }

    /// Takes in the thread's kernel, if it comes within `patience`.
    fn take_outcome(&mut self, patience: Duration) {
        let Some(CompileJob { role, rule, outcome, .. }) = &self.job else { return };
        let outcome = match outcome.recv_timeout(patience) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => return,
            Err(RecvTimeoutError::Disconnected) => Err(compiler_crash()),
        };
        if *rule == self.rule || *role == Role::Uniform {
            self.known[*role as usize] = Some(outcome);
        }
        self.join();
    }

    fn join(&mut self) {
        // A panic has been printed, and taken for a failure of its kernel.
        drop(self.job.take().map(|job| job.thread.join()));
    }
}

impl Drop for Steppers {
    /// A process that ends while a driver compiles may crash in it. Someone who is watching is not kept waiting for that.
    fn drop(&mut self) {
        if self.options.interactive {
            let mut orphans = self.kernels.orphans.lock().unwrap_or_else(PoisonError::into_inner);
            orphans.retain(|thread| !thread.is_finished());
            orphans.extend(self.job.take().map(|job| job.thread));
        }
        self.join();
    }
}

/// Waits for the threads that [`Options::interactive`] boards have left compiling, as is needed before the process ends.
pub fn await_compilers(gpu: &Gpu) {
    if let Ok(kernels) = Kernels::of(gpu) {
        let orphans = std::mem::take(&mut *kernels.orphans.lock().unwrap_or_else(PoisonError::into_inner));
        orphans.into_iter().for_each(|thread| drop(thread.join()));
    }
}
