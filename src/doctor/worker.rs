//! The worker process of a full examination, which alone calls the driver. Both ends of its pipes are here.
//!
//! The worker is this program again. It reads a [`WorkerRequest`] from each line of its input, as JSON, and answers
//! each with one line. Drivers and their layers may print too, so a reply is marked.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use glidefield_device::{self as device, DeviceError, Gpu};
use glidefield_engine::{Cancel, Options};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::finding::StepName;
use super::steps::{DoctorStep, Examiner, checks, measurements};

/// The prefix of each reply that the worker process prints, which tells a reply from anything that a GPU driver prints.
const REPLY_MARK: &str = "glidefield-reply ";

/// How often the wait for a worker process's reply checks whether the user has cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long to wait for a killed worker process to exit. A process that is stuck in the operating system's GPU driver
/// may never exit.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(crate) enum WorkerRequest {
    /// Lists the adapters. The reply is an [`Adapters`].
    ListAdapters,
    /// Opens the graphics adapter with this index in the reply to `ListAdapters`. The reply is an [`OpenedAdapter`].
    Open { adapter: usize },
    /// Runs the check or measurement with index `step` in the reply to `Open`, timing each engine for about `limit` at
    /// most. The reply is a `CheckOutcome`.
    Run { step: usize, limit: Duration },
}

/// What [`device::describe`] says of each adapter, or why there is none.
pub(crate) type Adapters = Result<Vec<Value>, String>;

/// The names of a graphics adapter's checks and then of its measurements, or why the adapter would not open.
pub(crate) type OpenedAdapter = Result<Vec<StepName>, String>;

/// Prints `value` to the parent process as one line of JSON, after a prefix that tells it from a driver's output.
fn reply(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{REPLY_MARK}{}", serde_json::to_string(value)?)
}

/// Opens the graphics adapter with index `adapter` among those allowed, with no window to draw to.
fn open(adapter: usize) -> Result<Gpu, DeviceError> {
    let found = device::allowed_adapters(&device::instance())?.into_iter().nth(adapter);
    Gpu::on(found.ok_or(DeviceError::NoAdapter)?, false)
}

/// The main loop of the child process that runs GPU tests for `doctor --full`. It reads a JSON request from each line
/// of standard input, and prints a reply. The process exits when its input ends.
pub fn serve(options: &Options) -> io::Result<()> {
    let mut opened: Option<(Examiner, Vec<DoctorStep>)> = None;
    // Another thread reads standard input, and exits the process when the input closes. So a hung GPU test does not
    // outlive a parent process that is killed.
    let (sender, requests) = mpsc::channel();
    std::thread::Builder::new().name("requests".into()).spawn(move || {
        for line in io::stdin().lines() {
            drop(sender.send(line));
        }
        std::process::exit(0);
    })?;
    for line in requests {
        match serde_json::from_str(&line?)? {
            WorkerRequest::ListAdapters => {
                let adapters: Adapters = match device::allowed_adapters(&device::instance()) {
                    Ok(adapters) => Ok(adapters.iter().map(device::describe).collect()),
                    Err(error) => Err(error.to_string()),
                };
                reply(&adapters)?;
            }
            WorkerRequest::Open { adapter } => match open(adapter) {
                Ok(gpu) => {
                    let mut steps = checks(&gpu, options);
                    steps.extend(measurements(&gpu));
                    reply(&OpenedAdapter::Ok(steps.iter().map(DoctorStep::name).collect()))?;
                    opened = Some((Examiner::new(&gpu, options, &Cancel::default()), steps));
                }
                Err(error) => reply(&OpenedAdapter::Err(error.to_string()))?,
            },
            WorkerRequest::Run { step, limit } => {
                let (examiner, steps) = opened.as_mut().ok_or(io::Error::other("no adapter is open"))?;
                let step = steps.get(step).ok_or(io::Error::other("there is no such step"))?;
                reply(&examiner.run(step, limit))?;
            }
        }
    }
    Ok(())
}

/// Why a worker process gave no reply. The process must not be used again.
pub(crate) enum NoReply {
    /// The deadline passed, or the user cancelled.
    Overdue,
    /// The worker process crashed, or could not be started or understood. The text says which.
    Broken(String),
}

impl From<io::Error> for NoReply {
    fn from(error: io::Error) -> Self {
        Self::Broken(format!("the process for it could not be used: {error}"))
    }
}

/// A running child process that tests the GPU on request. Dropping this value kills the process.
pub(crate) struct WorkerProcess {
    process: Child,
    replies: Receiver<String>,
}

impl WorkerProcess {
    /// Starts `command` as a worker process, with a thread that collects the replies from its output and logs all other
    /// lines.
    pub(crate) fn start(mut command: Command) -> io::Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = process.stdout.take().expect("it was piped");
        let (sender, replies) = mpsc::channel();
        let worker = Self { process, replies };
        std::thread::Builder::new().name("worker's output".into()).spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.split_once(REPLY_MARK) {
                    // The result is ignored: sending fails only if the `WorkerProcess` has been dropped.
                    Some((_, reply)) => drop(sender.send(reply.to_owned())),
                    None => log::warn!("the driver printed: {line}"),
                }
            }
        })?;
        Ok(worker)
    }

    /// Sends `request` to the worker process, and waits for its JSON reply. The error is `Overdue` if `deadline` or
    /// `cancel` comes first, and `Broken` if the process crashes or its reply cannot be parsed.
    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &WorkerRequest,
        deadline: Instant,
        cancel: &Cancel,
    ) -> Result<T, NoReply> {
        let input = self.process.stdin.as_mut().expect("it was piped");
        writeln!(input, "{}", serde_json::to_string(request).map_err(io::Error::from)?)?;
        while Instant::now() < deadline && !cancel.is_cancelled() {
            match self.replies.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(reply) => return Ok(serde_json::from_str(&reply).map_err(io::Error::from)?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.await_end()?.map_or("it has not ended".into(), |status| status.to_string());
                    return Err(NoReply::Broken(format!("the process that ran it crashed ({status})")));
                }
            }
        }
        Err(NoReply::Overdue)
    }

    /// Waits up to `EXIT_TIMEOUT` for the process to exit. Returns its exit status, or `None` if it is still running.
    fn await_end(&mut self) -> io::Result<Option<std::process::ExitStatus>> {
        let began = Instant::now();
        loop {
            let status = self.process.try_wait()?;
            if status.is_some() || began.elapsed() > EXIT_TIMEOUT {
                return Ok(status);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for WorkerProcess {
    /// Kills the worker process, and waits up to `EXIT_TIMEOUT` for it to exit. A failure is only logged.
    fn drop(&mut self) {
        match self.process.kill().and_then(|()| self.await_end()) {
            Ok(Some(_)) => {}
            Ok(None) => log::warn!("process {} has been killed, but has not ended yet", self.process.id()),
            Err(error) => log::warn!("process {} could not be ended: {error}", self.process.id()),
        }
    }
}
