//! Submitting work and waiting for it, without a panic, a hang, or a lock that a window needs.
//!
//! A driver can report a submission as done when it never ran. So [`Gpu::submit`] ends the commands with a copy of a
//! random *mark*, a nonce, into a staging buffer. When that buffer is mapped, the mark must be there, or else the
//! device is failed. A caller that has a check of its own uses [`Gpu::submit_unmarked`].
//!
//! Every wait has a deadline, after which the device counts as stalled.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use wgpu::{Buffer, CommandEncoder, PollType};

use super::{DeviceError, Gpu};

/// How long to wait for a hardware GPU. A submission takes milliseconds, and drivers reset a GPU after 2 to 10 seconds.
const HARDWARE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait for a software adapter, which no driver resets, and which compiles each kernel as it first runs.
const SOFTWARE_TIMEOUT: Duration = Duration::from_secs(600);

/// The shortest sleep between two polls of a submission. The sleep is otherwise an eighth of the wait so far.
const MIN_SLEEP: Duration = Duration::from_micros(50);
/// The longest sleep between two polls of a submission.
const MAX_SLEEP: Duration = Duration::from_millis(1);

/// The size of the random nonce that the GPU copies out at the end of a submission, to prove that it ran.
pub(super) const MARK_BYTES: u64 = 8;

/// Commands that have been handed to the device.
#[derive(Clone, Debug)]
pub struct Submission {
    index: wgpu::SubmissionIndex,
    /// The result of mapping the submission's staging buffer. Whichever thread polls the device sets it, once the
    /// submission has ended.
    outcome: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Submission {
    /// Whether the GPU had finished this submission when the device was last polled. This does not poll.
    pub fn has_ended(&self) -> bool {
        self.outcome.get().is_some()
    }
}

thread_local! {
    /// Whether this thread is inside [`Gpu::guarded`], where a panic is logged and not printed.
    static EXPECTS_PANIC: Cell<bool> = const { Cell::new(false) };
}

impl Gpu {
    /// Submits the commands in `encoder`, followed by a copy of a random nonce that proves that they ran. If a later
    /// poll finds the nonce missing, the driver dropped the work, and the device is marked as failed. An error here
    /// also fails the device.
    pub fn submit(&self, encoder: CommandEncoder) -> Result<Submission, DeviceError> {
        self.staging(MARK_BYTES)
            .and_then(|staging| self.submit_marked(encoder, &staging))
            .map_err(|error| self.fail(error))
    }

    /// Submits the commands in `encoder`, followed by a copy of a random nonce into the last bytes of `staging`. When
    /// the submission ends, `staging` is mapped for reading. If the nonce is not there, the driver dropped the work,
    /// and the device is marked as failed.
    pub(super) fn submit_marked(
        &self,
        mut encoder: CommandEncoder,
        staging: &Buffer,
    ) -> Result<Submission, DeviceError> {
        let mark = fastrand::u64(1..).to_le_bytes();
        let offset = staging.size() - MARK_BYTES;
        encoder.copy_buffer_to_buffer(&self.source(&mark)?, 0, staging, offset, None);
        let copy = staging.clone();
        let failure = Arc::clone(&self.failure);
        let check = move || {
            if copy.get_mapped_range(..).is_ok_and(|found| !found.ends_with(&mark)) {
                super::record_failure(&failure, DeviceError::Dropped);
            }
        };
        self.submit_then(encoder, staging, check)
    }

    /// Submits commands that fill `staging`, which is mapped for reading when they end. No check is added that they
    /// really ran, so the caller must tell that from the contents.
    pub fn submit_unmarked(&self, encoder: CommandEncoder, staging: &Buffer) -> Result<Submission, DeviceError> {
        self.submit_then(encoder, staging, || ())
    }

    /// Submits commands, and runs `check` once `staging` is mapped. It never submits while [`Gpu::exclusively`] runs.
    /// Returns a handle to wait on, or an error if the device has failed.
    fn submit_then(
        &self,
        encoder: CommandEncoder,
        staging: &Buffer,
        check: impl FnOnce() + Send + 'static,
    ) -> Result<Submission, DeviceError> {
        let outcome = Arc::new(OnceLock::new());
        let shared = Arc::clone(&outcome);
        encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., move |mapped| {
            drop(shared.set(mapped.map(|()| check())))
        });
        let commands = encoder.finish();
        let _open = self.submit_lock.read().unwrap_or_else(PoisonError::into_inner);
        let index = self.queue.submit([commands]);
        self.check()?;
        Ok(Submission { index, outcome })
    }

    /// Runs `work` while no other thread can submit, as configuring a surface requires.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> T) -> T {
        let _closed = self.submit_lock.write().unwrap_or_else(PoisonError::into_inner);
        work()
    }

    /// Runs `calls`, which uses wgpu or egui functions that panic when the device has failed. A panic is caught, logged
    /// instead of printed, and returned as an error. If the device has failed, that failure is returned instead.
    pub fn guarded<T>(&self, calls: impl FnOnce() -> T) -> Result<T, DeviceError> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            let hook = move |panic: &panic::PanicHookInfo<'_>| {
                if EXPECTS_PANIC.get() {
                    log::debug!("{panic}");
                } else {
                    usual(panic);
                }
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

    /// Polls the device, blocking or not as `how` says, so that the callbacks of finished submissions run. Returns an
    /// error only if the device has failed.
    fn poll_as(&self, how: PollType) -> Result<(), DeviceError> {
        self.check()?;
        // Only log a panic here: wgpu can trip an assertion when two threads poll as a wait times out. Neither that nor
        // a timeout means that the device has failed.
        if let Err(error) = self.guarded(|| self.device.poll(how)) {
            log::debug!("polling: {error}");
        }
        self.check()
    }

    /// Blocks until `submission` has ended. If that takes longer than the adapter's timeout, or the submission's buffer
    /// cannot be mapped, marks the device as failed and returns the error.
    pub fn wait(&self, submission: &Submission) -> Result<(), DeviceError> {
        let began = Instant::now();
        let timeout = if self.is_software() { SOFTWARE_TIMEOUT } else { HARDWARE_TIMEOUT };
        while !submission.has_ended() {
            // A blocking wait in wgpu holds a lock that presenting needs, so a device that draws a window polls and
            // sleeps instead.
            let how = if self.presents {
                PollType::Poll
            } else {
                PollType::Wait { submission_index: Some(submission.index.clone()), timeout: Some(timeout) }
            };
            self.poll_as(how)?;
            if submission.has_ended() {
                break;
            }
            if began.elapsed() > timeout {
                // Leak a handle to the queue: dropping the last handle waits until the GPU is idle, which may now be
                // never.
                std::mem::forget(self.queue.clone());
                return Err(self.fail(DeviceError::Stalled(timeout.as_secs())));
            }
            std::thread::sleep((began.elapsed() / 8).clamp(MIN_SLEEP, MAX_SLEEP));
        }
        match submission.outcome.get() {
            Some(Err(error)) => Err(self.fail(DeviceError::Lost(error.to_string()))),
            _ => self.check(),
        }
    }
}
