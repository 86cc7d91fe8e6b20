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

const REPLY_MARK: &str = "glidefield-reply ";

/// How often a wait for a reply looks whether it has been cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long a worker that has been killed is waited for. One that is stuck in the kernel's driver may never end.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(crate) enum WorkerRequest {
    /// Lists the adapters. The reply is an [`Adapters`].
    ListAdapters,
    /// Opens an adapter, by its index in that list. The reply is an [`OpenedAdapter`].
    Open { adapter: usize },
    /// Runs a step, by its index among those of the open adapter. The reply is a `CheckOutcome`.
    Run { step: usize, limit: Duration },
}

/// What [`device::describe`] says of each adapter, or why there is none.
pub(crate) type Adapters = Result<Vec<Value>, String>;

/// The adapter's checks and then its measurements, or why it would not open.
pub(crate) type OpenedAdapter = Result<Vec<StepName>, String>;

fn reply(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{REPLY_MARK}{}", serde_json::to_string(value)?)
}

fn open(adapter: usize) -> Result<Gpu, DeviceError> {
    let found = device::allowed_adapters(&device::instance())?.into_iter().nth(adapter);
    Gpu::on(found.ok_or(DeviceError::NoAdapter)?, false)
}

/// The main loop of the worker process, which answers requests until its input ends.
pub fn serve(options: &Options) -> io::Result<()> {
    let mut opened: Option<(Examiner, Vec<DoctorStep>)> = None;
    // A step that has hung must not outlive a supervisor that is killed, so the input is watched on another thread.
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

/// Why a worker gave no reply. It is of no further use.
pub(crate) enum NoReply {
    /// The deadline came, or the examination was cancelled.
    Overdue,
    /// It crashed, or could not be started or understood.
    Broken(String),
}

impl From<io::Error> for NoReply {
    fn from(error: io::Error) -> Self {
        Self::Broken(format!("the process for it could not be used: {error}"))
    }
}

/// A running worker. Dropping it ends the process.
pub(crate) struct WorkerProcess {
    process: Child,
    replies: Receiver<String>,
}

impl WorkerProcess {
    pub(crate) fn start(mut command: Command) -> io::Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = process.stdout.take().expect("it was piped");
        let (sender, replies) = mpsc::channel();
        let worker = Self { process, replies };
        std::thread::Builder::new().name("worker's output".into()).spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.split_once(REPLY_MARK) {
                    // It fails only if nobody waits for this worker any more.
                    Some((_, reply)) => drop(sender.send(reply.to_owned())),
                    None => log::warn!("the driver printed: {line}"),
                }
            }
        })?;
        Ok(worker)
    }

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
    fn drop(&mut self) {
        match self.process.kill().and_then(|()| self.await_end()) {
            Ok(Some(_)) => {}
            Ok(None) => log::warn!("process {} has been killed, but has not ended yet", self.process.id()),
            Err(error) => log::warn!("process {} could not be ended: {error}", self.process.id()),
        }
    }
}
