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

/// What is kept back at the end, for stopping the worker and printing. A short examination keeps a quarter at most.
const RESERVE: Duration = Duration::from_secs(2);

/// A step may take a quarter of the time that is left, so that a hang leaves most of it. The last few steps share it
/// equally, and any step may take [`MIN_TIMEOUT`].
const SHARES: u32 = 4;
const MIN_TIMEOUT: Duration = Duration::from_secs(10);

/// A step that is stopped after this long has hung. One that had less time may only have been slow.
const HANG_THRESHOLD: Duration = Duration::from_secs(30);

/// Each engine is timed for at most the time that is left divided by this. There are some 40 measurements, and most of
/// them need far less.
const TIMING_SHARE: u32 = 60;
const LONGEST_TIMING: Duration = Duration::from_secs(8);

/// What a full examination is asked to do.
pub struct ExaminationPlan<'a> {
    /// Gives a process that calls [`super::serve`].
    pub worker_command: &'a dyn Fn() -> Command,
    /// The examination ends within this time.
    pub time: Duration,
    /// If there are any, only the steps whose names contain one of these are run.
    pub only: &'a [String],
}

struct Supervisor<'a> {
    plan: &'a ExaminationPlan<'a>,
    worker: Option<WorkerProcess>,
    deadline: Instant,
    /// The steps that are still to run on this adapter, the current one included.
    steps_left: u32,
    cancel: &'a Cancel,
    report: &'a mut dyn FnMut(Finding),
}

/// Checks each adapter, and measures the first that opens, which is the one that boards run on.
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
    /// Reports a finding, unless the examination was cancelled: Ctrl-C ends the worker too, and that is no fault of the
    /// adapter.
    fn report_finding(&mut self, finding: Finding) {
        if !self.cancel.is_cancelled() {
            (self.report)(finding);
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// The reply of the worker, which is started if there is none; or else what its silence means for the step.
    fn ask<T: DeserializeOwned>(&mut self, request: &WorkerRequest) -> Result<T, CheckOutcome> {
        let left = self.time_left();
        if left.is_zero() || self.cancel.is_cancelled() {
            return Err(CheckOutcome::Skipped);
        }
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

    /// Has a new worker open the adapter, and returns its steps.
    fn open(&mut self, adapter: usize) -> Result<Vec<StepName>, CheckOutcome> {
        self.worker = None;
        self.ask::<OpenedAdapter>(&WorkerRequest::Open { adapter }).and_then(as_outcome)
    }

    /// Has the worker run one step. An `Err` is the outcome of a step that got no reply.
    fn run(&mut self, adapter: usize, step: usize) -> Result<CheckOutcome, CheckOutcome> {
        if self.worker.is_none() {
            self.open(adapter)?;
        }
        let limit = (self.time_left() / TIMING_SHARE).min(LONGEST_TIMING);
        self.ask(&WorkerRequest::Run { step, limit })
    }

    /// Runs an adapter's checks, and if it is to be `measured`, its measurements. Returns whether it opened.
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
                // Its device may be lost, or be left with work that never ends.
                self.worker = None;
            }
        }
        true
    }
}
