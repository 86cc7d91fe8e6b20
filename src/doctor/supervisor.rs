//! A full examination: it shares out the time, has a worker process run each step, and reports.
//!
//! This process never calls the driver, so it always ends in time. A worker that fails a step, crashes or stays silent
//! is ended, and the next step gets a new worker, with a new device.

use std::process::Command;
use std::time::{Duration, Instant};

use glidefield_engine::Cancel;
use serde::de::DeserializeOwned;

use super::finding::{CheckOutcome, Finding, StepName};
use super::worker::{Adapters, NoReply, OpenedAdapter, WorkerProcess, WorkerRequest};
use super::{FINDING, NO_ADAPTER, OPENING};

/// The time kept back at the end of `doctor --full`, for stopping the worker process and printing. At most a quarter of
/// the whole time is kept back.
const RESERVE: Duration = Duration::from_secs(2);

/// A check or measurement may take the remaining time divided by this number, so that a hang leaves most of the time
/// for the others. When fewer checks and measurements than this remain, they share the time equally.
const SHARES: u32 = 4;
/// The least time that a check or measurement is allowed, if that much remains.
const MIN_TIMEOUT: Duration = Duration::from_secs(10);

/// A check or measurement that gives no result in this long is reported as hung. One that is stopped sooner may only
/// have been slow.
const HANG_THRESHOLD: Duration = Duration::from_secs(30);

/// Each engine is timed for at most the time that is left divided by this. There are some 40 measurements, and most of
/// them need far less.
const TIMING_SHARE: u32 = 60;
/// The longest that one engine is timed in one measurement, however much time remains.
const LONGEST_TIMING: Duration = Duration::from_secs(8);

/// The settings of `doctor --full`, which tests and times the graphics adapters.
pub struct ExaminationPlan<'a> {
    /// Builds the command that starts a worker: a child process that calls [`super::serve`] to run the GPU tests.
    pub worker_command: &'a dyn Fn() -> Command,
    /// The time within which all the checks and measurements end.
    pub time: Duration,
    /// Only the checks and measurements whose names contain one of these strings are run. An empty list runs all.
    pub only: &'a [String],
}

struct Supervisor<'a> {
    plan: &'a ExaminationPlan<'a>,
    worker: Option<WorkerProcess>,
    deadline: Instant,
    /// The number of checks and measurements still to run on this adapter, the current one included.
    steps_left: u32,
    cancel: &'a Cancel,
    report: &'a mut dyn FnMut(Finding),
}

/// Tests the kernels of each graphics adapter, and also times the first adapter that opens, which is the one that
/// boards run on. The work is done in child processes, within the time of `plan`. Each result is passed to `report`.
pub fn examine_fully(plan: &ExaminationPlan<'_>, cancel: &Cancel, mut report: impl FnMut(Finding)) {
    let deadline = Instant::now() + plan.time - RESERVE.min(plan.time / 4);
    report(Finding::System);
    let mut supervisor = Supervisor { plan, worker: None, deadline, steps_left: SHARES, cancel, report: &mut report };
    let adapters = match supervisor.ask::<Adapters>(&WorkerRequest::ListAdapters).and_then(as_outcome) {
        Ok(adapters) => adapters,
        Err(outcome) => return supervisor.report_finding(Finding::check(NO_ADAPTER, FINDING, outcome)),
    };
    let mut has_measured = false;
    for (adapter, fields) in adapters.into_iter().enumerate() {
        let name = fields["name"].as_str().unwrap_or_default().to_owned();
        supervisor.report_finding(Finding::Adapter(fields));
        has_measured |= supervisor.examine_adapter(adapter, &name, !has_measured);
    }
}

fn as_outcome<T>(reply: Result<T, String>) -> Result<T, CheckOutcome> {
    reply.map_err(CheckOutcome::Failed)
}

impl Supervisor<'_> {
    /// Passes on one line of the report, unless the user has cancelled: Ctrl-C ends the worker process too, and that
    /// must not be reported as a fault of the graphics adapter.
    fn report_finding(&mut self, finding: Finding) {
        if !self.cancel.is_cancelled() {
            (self.report)(finding);
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Sends `request` to the worker process, which is started if there is none, and waits a share of the remaining
    /// time for the reply. `Err` is the outcome to report instead: skipped for lack of time, stopped as slow, or failed
    /// by a crash or a hang. A worker that gives no reply is killed. It counts as hung only if it was given at least
    /// `HANG_THRESHOLD`.
    fn ask<T: DeserializeOwned>(&mut self, request: &WorkerRequest) -> Result<T, CheckOutcome> {
        let left = self.time_left();
        if left.is_zero() || self.cancel.is_cancelled() {
            return Err(CheckOutcome::Skipped);
        }
        // `steps_left` is the number of checks and measurements still to run.
        let timeout = (left / self.steps_left.clamp(1, SHARES)).max(MIN_TIMEOUT).min(left);
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => WorkerProcess::start((self.plan.worker_command)())
                .map_err(|error| CheckOutcome::Failed(format!("no process could be started for it: {error}")))?,
        };
        match worker.ask(request, Instant::now() + timeout, self.cancel) {
            Ok(reply) => {
                self.worker = Some(worker);
                Ok(reply)
            }
            Err(NoReply::Broken(cause)) => Err(CheckOutcome::Failed(cause)),
            Err(NoReply::Overdue) if timeout < HANG_THRESHOLD => {
                Err(CheckOutcome::Stopped { seconds: timeout.as_secs() })
            }
            Err(NoReply::Overdue) => Err(CheckOutcome::Failed(format!("it hung for {} seconds", timeout.as_secs()))),
        }
    }

    /// Starts a new worker process, has it open the graphics adapter with index `adapter`, and returns the names of the
    /// checks and measurements that it can run there.
    fn open(&mut self, adapter: usize) -> Result<Vec<StepName>, CheckOutcome> {
        self.worker = None;
        self.ask::<OpenedAdapter>(&WorkerRequest::Open { adapter }).and_then(as_outcome)
    }

    /// Has the worker process run the check or measurement with index `step`, first reopening the graphics adapter with
    /// index `adapter` if there is no worker. `Err` is the outcome to report if that fails, or if no reply comes.
    fn run(&mut self, adapter: usize, step: usize) -> Result<CheckOutcome, CheckOutcome> {
        if self.worker.is_none() {
            self.open(adapter)?;
        }
        let limit = (self.time_left() / TIMING_SHARE).min(LONGEST_TIMING);
        self.ask(&WorkerRequest::Run { step, limit })
    }

    /// Runs and reports the correctness checks of the graphics adapter with index `adapter`, and if `measured`, its
    /// speed measurements too. Only those that the plan's name filter allows are run. Returns whether the adapter
    /// opened.
    fn examine_adapter(&mut self, adapter: usize, adapter_name: &str, measured: bool) -> bool {
        self.steps_left = SHARES;
        let steps = match self.open(adapter) {
            Ok(steps) => steps,
            Err(outcome) => {
                self.report_finding(Finding::check(adapter_name, OPENING, outcome));
                return false;
            }
        };
        self.report_finding(Finding::check(adapter_name, OPENING, CheckOutcome::Passed));
        let is_named = |word: &String| steps.iter().any(|step| step.to_string().contains(word));
        if let Some(unknown) = self.plan.only.iter().find(|word| measured && !is_named(word)) {
            let outcome = CheckOutcome::Failed(format!("no step has {unknown:?} in its name"));
            self.report_finding(Finding::check(adapter_name, "choosing the steps", outcome));
        }
        let is_chosen = |name: &StepName| {
            let is_named =
                self.plan.only.is_empty() || self.plan.only.iter().any(|word| name.to_string().contains(word));
            is_named && (measured || matches!(name, StepName::Check(_)))
        };
        let chosen: Vec<(usize, StepName)> =
            steps.into_iter().enumerate().filter(|(_, name)| is_chosen(name)).collect();
        self.steps_left = chosen.len() as u32;
        for (step, name) in chosen {
            let (Ok(outcome) | Err(outcome)) = self.run(adapter, step);
            self.steps_left -= 1;
            let has_failed = outcome.fault().is_some();
            self.report_finding(Finding::Step { adapter: adapter_name.into(), name, outcome });
            if has_failed {
                // End the worker process after a failure: its GPU device may be lost, or be left with work that never
                // ends.
                self.worker = None;
            }
        }
        true
    }
}
