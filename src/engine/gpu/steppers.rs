//! Which step kernels a board runs now, and the thread that makes the next one ready.
//!
//! This is tiered compilation. The kernel that lets the board start soonest comes first, and its best ones follow if
//! the run lasts. Each is compiled and tested off the stepping thread. One that fails gives way to the portable
//! variant, and that to a slower role.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use glidefield_device::{DeviceError, Gpu};
use glidefield_model::Rule;

use super::compiling::{CompileResult, best_roles, compiler_crash, make_ready, recipes, spawn_compiler};
use super::kernels::{ChosenKernels, Kernels};
use super::role::Role;
use super::shape::has_long_circuit;
use crate::{Budget, Options};

/// The best kernels are compiled once a slower one has run this long. Short jobs never pay for them.
const WORTH_COMPILING: Duration = Duration::from_millis(50);

/// The longest wait for a kernel between two looks at the budget.
const BETWEEN_BUDGET_CHECKS: Duration = Duration::from_millis(20);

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
    /// The outcome of compiling and testing for each [`Role`], once it is known.
    results: [Option<CompileResult>; 3],
    job: Option<CompileJob>,
    /// How long the current rule has been stepped.
    used: Duration,
    /// Whether the last choice was the best that there will be.
    settled: bool,
    /// How often kernels have been chosen, by which [`RuleKernel::Alternating`] takes turns.
    choices: u64,
    /// Kernels that are being tested, and are used whatever they are.
    on_trial: Option<ChosenKernels>,
}

impl Steppers {
    pub(super) fn new(gpu: &Gpu, rule: Rule, options: &Options) -> Result<Self, DeviceError> {
        Ok(Self {
            gpu: gpu.clone(),
            kernels: Kernels::of(gpu)?,
            options: options.clone(),
            rule,
            results: [None, None, None],
            job: None,
            used: Duration::ZERO,
            settled: false,
            choices: 0,
            on_trial: None,
        })
    }

    /// Steppers that use the `chosen` kernels alone, which are being tested.
    pub(crate) fn on_trial(gpu: &Gpu, rule: &Rule, chosen: &ChosenKernels) -> Result<Self, DeviceError> {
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
        self.rule = rule;
        self.used = Duration::ZERO;
        self.settled = false;
        self.results[Role::Inner as usize] = None;
        self.results[Role::Special as usize] = None;
    }

    /// Whether a faster kernel is still to come, or one is being tested, so that times say nothing of the GPU.
    pub(crate) fn is_compiling(&self) -> bool {
        !self.settled || self.job.is_some()
    }

    pub(crate) fn note_use(&mut self, time: Duration) {
        self.used += time;
    }

    /// The best kernels that are ready for a board that may have `special` tiles. If there are none, it waits a little.
    pub(super) fn choose(&mut self, special: bool, budget: &Budget) -> Result<Option<ChosenKernels>, DeviceError> {
        if self.on_trial.is_some() {
            return Ok(self.on_trial.clone());
        }
        let Some(ready) = self.plan(special)? else {
            self.take_outcome(budget.remaining().map_or(BETWEEN_BUDGET_CHECKS, |left| left.min(BETWEEN_BUDGET_CHECKS)));
            return Ok(None);
        };
        self.choices += 1;
        let kernel = |role: Role| self.results[role as usize].clone().filter(|_| ready.contains(&role))?.ok();
        Ok(Some(ChosenKernels {
            inner: kernel(Role::Inner),
            special: kernel(Role::Special).or_else(|| kernel(Role::Uniform)),
        }))
    }

    /// Starts on the kernel that is wanted next, if any is. Returns the best roles whose kernels are ready.
    pub(super) fn plan(&mut self, special: bool) -> Result<Option<&'static [Role]>, DeviceError> {
        self.take_outcome(Duration::ZERO);
        let uniform: &[Role] = &[Role::Uniform];
        let sets = self.role_sets(special);
        for &role in sets.iter().copied().flatten() {
            self.look_up(role);
        }
        let failure = |set: &[Role]| set.iter().find_map(|&role| self.results[role as usize].clone()?.err());
        let possible: Vec<&'static [Role]> = sets.iter().copied().filter(|set| failure(set).is_none()).collect();
        let lacking = |set: &[Role]| set.iter().copied().find(|&role| self.results[role as usize].is_none());
        let Some(&fastest) = possible.first() else { return Err(failure(sets[0]).unwrap_or(DeviceError::NoAdapter)) };
        let ready = possible.iter().copied().find(|set| lacking(set).is_none());

        if !self.settled
            && ready == Some(fastest)
            && let Some(error) = failure(sets[0])
        {
            self.options.notify(&format!("a slower kernel is used, as {error}"));
        }
        self.settled = ready == Some(fastest);
        let next = match ready {
            // A long circuit takes longer to compile than the uniform kernel, which the disk may have besides.
            None if has_long_circuit(&self.rule) && possible.contains(&uniform) => Some(Role::Uniform),
            None => lacking(fastest),
            Some(_) if !self.settled && self.used >= WORTH_COMPILING => lacking(fastest),
            // Someone who is watching may change the rule, which should then run at once.
            Some(_) => lacking(uniform).filter(|_| self.options.interactive && possible.contains(&uniform)),
        };
        if let Some(role) = next {
            self.start(role)?;
        }
        Ok(ready)
    }

    /// The sets of roles that could each step the board, the fastest first.
    fn role_sets(&self, special: bool) -> Vec<&'static [Role]> {
        let best = best_roles(special);
        if self.rule.states() > 2 {
            // The rule uniform knows only two states.
            return vec![best];
        }
        let edges: &[Role] = &[Role::Special];
        let uniform: &[Role] = &[Role::Uniform];
        match self.options.tuning.rule_kernel {
            RuleKernel::Background => vec![best, edges, uniform],
            RuleKernel::Alternating => vec![[uniform, best, edges][self.choices as usize % 3]],
            RuleKernel::Uniform => vec![uniform],
            RuleKernel::Compiled => vec![best],
        }
    }

    /// Takes up the usual kernel for a role if another board has made it ready.
    fn look_up(&mut self, role: Role) {
        if self.results[role as usize].is_none() {
            let usual = self.kernels.pending(&recipes(&self.gpu, role, &self.rule, &self.options)[0]);
            self.results[role as usize] = usual.get().filter(|outcome| outcome.is_ok()).cloned();
        }
    }

    /// Starts to make a kernel ready, unless the thread is busy with another.
    fn start(&mut self, role: Role) -> Result<(), DeviceError> {
        if self.job.is_none() {
            let gpu = self.gpu.clone();
            let rule = self.rule.clone();
            let options = self.options.clone();
            let (reply, outcome) = mpsc::channel();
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
            self.results[*role as usize] = Some(outcome);
        }
        self.join();
    }

    fn join(&mut self) {
        // A panic has been printed, and taken for a failure of its kernel.
        if let Some(job) = self.job.take() {
            drop(job.thread.join());
        }
    }
}

impl Drop for Steppers {
    /// Waits for the compiler thread, since a process that ends while a driver compiles may crash in it. An interactive
    /// board does not keep its user waiting, and leaves the thread to [`await_compilers`].
    fn drop(&mut self) {
        if self.options.interactive {
            let mut orphans = self.kernels.orphans.lock().unwrap_or_else(PoisonError::into_inner);
            orphans.retain(|thread| !thread.is_finished());
            orphans.extend(self.job.take().map(|job| job.thread));
        }
        self.join();
    }
}

/// Waits for the threads that [`Options::interactive`] boards have left compiling, as is needed before the process
/// ends.
pub fn await_compilers(gpu: &Gpu) {
    if let Ok(kernels) = Kernels::of(gpu) {
        let orphans = std::mem::take(&mut *kernels.orphans.lock().unwrap_or_else(PoisonError::into_inner));
        for thread in orphans {
            drop(thread.join());
        }
    }
}
