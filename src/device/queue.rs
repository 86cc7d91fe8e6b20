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

/// The bounds on the sleep between two polls of a submission. Within them, it is an eighth of the wait so far.
const MIN_SLEEP: Duration = Duration::from_micros(50);
const MAX_SLEEP: Duration = Duration::from_millis(1);

/// The size of the mark that shows that a submission ran.
pub(super) const MARK_BYTES: u64 = 8;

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
    /// Whether this thread is inside [`Gpu::guarded`], where a panic is logged and not printed.
    static EXPECTS_PANIC: Cell<bool> = const { Cell::new(false) };
}

impl Gpu {
    /// Submits commands, behind which the GPU copies out a mark. If that is found missing when the device is next
    /// polled, the submission was dropped, and the device has failed.
    pub fn submit(&self, encoder: CommandEncoder) -> Result<Submission, DeviceError> {
        self.staging(MARK_BYTES)
            .and_then(|staging| self.submit_marked(encoder, &staging))
            .map_err(|error| self.fail(error))
    }

    /// Submits commands, and then a copy of the mark into the last bytes of `staging`, which can be read when the
    /// submission ends.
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

    /// Submits commands that fill `staging`, from whose contents the caller must tell that they ran.
    pub fn submit_unmarked(&self, encoder: CommandEncoder, staging: &Buffer) -> Result<Submission, DeviceError> {
        self.submit_then(encoder, staging, || ())
    }

    /// Submits commands, and runs `check` once `staging` is mapped. It never submits while [`Gpu::exclusively`] runs.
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

    /// Makes calls of wgpu or egui that report a failed device by panicking, and returns that as an error.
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
        let began = Instant::now();
        let timeout = if self.is_software() { SOFTWARE_TIMEOUT } else { HARDWARE_TIMEOUT };
        while !submission.has_ended() {
            // A wait in wgpu holds a lock that presenting needs, so beside a window this only polls, and sleeps.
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
                // Dropping the last handle of a queue waits until it is idle, so one handle is leaked.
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
