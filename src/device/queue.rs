//! Submitting work and waiting for it, without a panic, a hang, or a lock that a window needs.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use wgpu::PollType;

use super::{DeviceError, Gpu};

/// A submission takes milliseconds, and drivers reset a card after 2 to 10 seconds. A software adapter has no such
/// limit, and compiles each kernel as it first runs.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(600));

/// The least and the most sleep between two looks at a submission.
const SLEEPS: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(1));

/// Commands that have been handed to the device.
#[derive(Clone, Debug)]
pub struct Submission {
    index: wgpu::SubmissionIndex,
    /// Set by whichever thread polls the device.
    outcome: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Submission {
    /// Whether it had ended when the device was last polled.
    pub fn has_ended(&self) -> bool {
        self.outcome.get().is_some()
    }
}

thread_local! {
    static EXPECTS_PANIC: Cell<bool> = const { Cell::new(false) };
}

impl Gpu {
    /// Submits commands, but never while [`Gpu::exclusively`] runs.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Submission {
        self.submit_for(encoder, None)
    }

    /// Likewise. The submission ends when the `staging` buffer that it fills, if there is one, can be read.
    pub fn submit_for(&self, encoder: wgpu::CommandEncoder, staging: Option<&wgpu::Buffer>) -> Submission {
        let outcome = Arc::new(OnceLock::new());
        let shared = Arc::clone(&outcome);
        let end = move |result| drop(shared.set(result));
        match staging {
            Some(staging) => encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., end),
            None => encoder.on_submitted_work_done(move || end(Ok(()))),
        }
        let commands = encoder.finish();
        let _open = self.gate.read().unwrap_or_else(PoisonError::into_inner);
        Submission { index: self.queue.submit([commands]), outcome }
    }

    /// Runs `work` while no other thread can submit, as configuring a surface requires.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> T) -> T {
        let _closed = self.gate.write().unwrap_or_else(PoisonError::into_inner);
        work()
    }

    /// Makes calls of wgpu or egui that report a failed device by panicking, and returns that as an error.
    pub fn guarded<T>(&self, calls: impl FnOnce() -> T) -> Result<T, DeviceError> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            let hook = move |panic: &panic::PanicHookInfo<'_>| match EXPECTS_PANIC.get() {
                true => log::debug!("{panic}"),
                false => usual(panic),
            };
            panic::set_hook(Box::new(hook));
        });
        let outer = EXPECTS_PANIC.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(calls));
        EXPECTS_PANIC.set(outer);
        self.check()?;
        outcome.map_err(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            DeviceError::Invalid(text.unwrap_or("no reason was given").to_owned())
        })
    }

    /// Takes note of the submissions that have ended, and waits for none.
    pub fn poll(&self) -> Result<(), DeviceError> {
        self.poll_as(PollType::Poll)
    }

    fn poll_as(&self, how: PollType) -> Result<(), DeviceError> {
        self.check()?;
        // A timeout is no failure. Nor is the assertion that wgpu can trip when two threads poll as a wait times out.
        if let Err(error) = self.guarded(|| self.device.poll(how)) {
            log::debug!("polling: {error}");
        }
        self.check()
    }

    /// Waits until a submission has ended.
    pub fn wait(&self, submission: &Submission) -> Result<(), DeviceError> {
        let (began, patience) = (Instant::now(), if self.is_software() { PATIENCE.1 } else { PATIENCE.0 });
        while !submission.has_ended() {
            // A wait in wgpu holds a lock that presenting needs, so beside a window it only looks, and sleeps.
            self.poll_as(match self.presents {
                true => PollType::Poll,
                false => PollType::Wait { submission_index: Some(submission.index.clone()), timeout: Some(patience) },
            })?;
            if submission.has_ended() {
                break;
            }
            if began.elapsed() > patience {
                // Dropping the last handle of a queue waits until it is idle.
                std::mem::forget(self.queue.clone());
                return Err(self.fail(DeviceError::Stalled(patience.as_secs())));
            }
            std::thread::sleep((began.elapsed() / 8).clamp(SLEEPS.0, SLEEPS.1));
        }
        match submission.outcome.get() {
            Some(Err(error)) => Err(self.fail(DeviceError::Lost(error.to_string()))),
            _ => self.check(),
        }
    }
}
