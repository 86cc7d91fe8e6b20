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
use crate::{Budget, Options, RuleKernel};

/// The fastest kernels are compiled only once a slower kernel has run this long, so short jobs never pay for them.
const WORTH_COMPILING: Duration = Duration::from_millis(50);

/// The longest wait for the compiler thread before returning, so that the caller can check its time budget.
const BETWEEN_BUDGET_CHECKS: Duration = Duration::from_millis(20);

/// A step kernel that a background thread is compiling and testing.
struct CompileJob {
    role: Role,
    rule: Rule,
    outcome: Receiver<CompileResult>,
    thread: JoinHandle<()>,
}

/// Picks the step kernels that a board runs now, and compiles faster ones in the background.
pub(crate) struct Steppers {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    options: Options,
    rule: Rule,
    /// For each kind of kernel, indexed by [`Role`], the tested kernel or its error. `None` until that is known.
    results: [Option<CompileResult>; 3],
    job: Option<CompileJob>,
    /// The time spent stepping the current rule, which decides when faster kernels are worth compiling.
    used: Duration,
    /// Whether the fastest usable kernels are ready, so that no faster one is still to come.
    settled: bool,
    /// How often kernels have been chosen, by which [`RuleKernel::Alternating`] takes turns.
    choices: u64,
    /// Kernels under self-test. If set, they are always used, and no others are compiled.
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

    /// A kernel chooser that always gives the `chosen` kernels and compiles no others, so that they can be self-tested.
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

    /// Switches to `rule`, and forgets the kernels compiled for the old rule. The general kernel suits any rule, and is
    /// kept.
    pub(super) fn set_rule(&mut self, rule: Rule) {
        self.rule = rule;
        self.used = Duration::ZERO;
        self.settled = false;
        self.results[Role::Inner as usize] = None;
        self.results[Role::Special as usize] = None;
    }

    /// Whether a faster kernel is still to come, or is being compiled or tested. If so, timings do not show the GPU's
    /// real speed.
    pub(crate) fn is_compiling(&self) -> bool {
        !self.settled || self.job.is_some()
    }

    pub(crate) fn note_use(&mut self, time: Duration) {
        self.used += time;
    }

    /// Returns the fastest step kernels that are ready. `special` says whether the board may have tiles at an edge or a
    /// tracked cell. If none is ready, waits briefly for the compiler thread, within `budget`, and returns `None`.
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

    /// Collects any finished compilation, and starts compiling the kernel that is wanted next. Returns the roles (kinds
    /// of kernel) of the fastest set that is ready, or `None` if no set is; it is an error if every set has failed.
    /// `special` says whether the board may have tiles at an edge or a tracked cell.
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
            // No kernel is compiled yet, and the rule has many gates. Compile the general kernel, which runs any
            // two-state rule, first: it compiles faster than this rule's own kernel, and may be in the disk cache.
            None if has_long_circuit(&self.rule) && possible.contains(&uniform) => Some(Role::Uniform),
            None => lacking(fastest),
            Some(_) if !self.settled && self.used >= WORTH_COMPILING => lacking(fastest),
            // An interactive user may change the rule, so prepare the general kernel, which can run a new rule at once.
            Some(_) => lacking(uniform).filter(|_| self.options.interactive && possible.contains(&uniform)),
        };
        if let Some(role) = next {
            self.start(role)?;
        }
        Ok(ready)
    }

    /// Lists the combinations of kernel kinds that could each step the whole board, the fastest first, as far as the
    /// tuning options allow. `special` says whether the board may have tiles at an edge or a tracked cell.
    fn role_sets(&self, special: bool) -> Vec<&'static [Role]> {
        let best = best_roles(special);
        if self.rule.two_states().is_none() {
            // Offer only the kernels compiled for this rule, since the general kernel, which reads the rule as data,
            // runs only plain two-state rules.
            return vec![best];
        }
        let edges: &[Role] = &[Role::Special];
        let uniform: &[Role] = &[Role::Uniform];
        match self.options.tuning.rule_kernel {
            RuleKernel::Deferred => vec![best, edges, uniform],
            RuleKernel::Alternating => vec![[uniform, best, edges][self.choices as usize % 3]],
            RuleKernel::General => vec![uniform],
            RuleKernel::Compiled => vec![best],
        }
    }

    /// If this board has no result for `role` yet, takes the preferred kernel for it from the device's cache, provided
    /// that another board has already compiled and tested that kernel.
    fn look_up(&mut self, role: Role) {
        if self.results[role as usize].is_none() {
            let usual = self.kernels.pending(&recipes(&self.gpu, role, &self.rule, &self.options)[0]);
            self.results[role as usize] = usual.get().filter(|outcome| outcome.is_ok()).cloned();
        }
    }

    /// Starts a thread that compiles and tests the kernel for `role`. Does nothing if such a thread is already running.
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

    /// Waits up to `patience` for the compiler thread, if there is one, and stores its kernel or error. A result that
    /// is specific to an earlier rule is discarded.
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

    /// Waits for the compiler thread to exit, if there is one.
    fn join(&mut self) {
        // Wait for the thread that compiles a kernel. If that thread panicked, ignore the error: the panic has already
        // been printed, and counts as a failure of the kernel.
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

/// Waits for the compiler threads that dropped [`Options::interactive`] boards have left running. Call it before the
/// process ends, since exiting while a driver compiles may crash.
pub fn await_compilers(gpu: &Gpu) {
    if let Ok(kernels) = Kernels::of(gpu) {
        let orphans = std::mem::take(&mut *kernels.orphans.lock().unwrap_or_else(PoisonError::into_inner));
        for thread in orphans {
            drop(thread.join());
        }
    }
}
