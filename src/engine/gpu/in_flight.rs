//! The submissions that are on their way, and what is learned from each when its submission reports come back.
//!
//! The CPU stays ahead of the GPU: it waits for a submission only once later ones are queued behind it. Only a result,
//! such as a count or a copy, waits for them all.
//!
//! Submissions are received in the order in which they were sent. Nothing is learned from one, and no later result is
//! returned, until its reports have passed the checks that `batch` describes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use glidefield_device::{DeviceError, Gpu};

use super::GpuTiles;
use super::batch::{Batch, Sent};
use super::control::SubmissionReport;
use super::quota::{Quota, SubmissionTiming};
use super::readback::OccupancyReadback;
use crate::cycle::CycleSearch;

/// How many submissions may stay queued on the GPU while the CPU prepares the next. Only one would leave the GPU idle
/// whenever the CPU is late, as when a frame is being shown; more would keep a frame waiting behind them.
const QUEUED: usize = 2;

/// A group of dispatches that steps some of the tiles in a pass (one sweep over the whole board).
#[derive(Clone, Copy)]
pub(super) struct PassPart {
    /// How many tile slots (places in the GPU's tile storage) this part of a submission processes.
    pub slots: u32,
    /// Whether this is the first part of its sweep over the board.
    pub(crate) begins: bool,
    /// Whether this is the last part of its sweep over the board.
    pub ends: bool,
    pub(crate) takes_fingerprint: bool,
}

/// The stepping work in one submission, kept so that its reports can be interpreted when they come back.
pub(super) struct Steps {
    pub parts: Vec<PassPart>,
    /// How long the submission was meant to take. Zero means that its timing is to be ignored.
    pub aim: Duration,
    /// The request, if this submission ends with one, for a report of where tiles have cells. Its `statuses` are filled
    /// in when the submission is received.
    pub readback: Option<OccupancyReadback>,
}

/// A GPU submission whose results the CPU has not yet collected and checked.
struct QueuedSubmission {
    sent: Sent,
    sent_at: Instant,
    /// The stepping work in the submission. `None` if it only edits, copies, counts or draws.
    steps: Option<Steps>,
}

/// The GPU's counters, added up over all the dispatches of one sweep over the board.
#[derive(Clone, Copy, Default)]
struct PassTotals {
    /// The generations in which the tracked cell was live.
    tracked: u32,
    fingerprint: u32,
}

/// The GPU submissions that have not been collected yet, and what has been learned from those that have.
pub(super) struct InFlightQueue {
    /// The submissions that have been sent to the GPU and not yet collected, the oldest first.
    queue: VecDeque<QueuedSubmission>,
    last_received: Instant,
    pub quota: Quota,
    fingerprints: CycleSearch<u32>,
    /// Whether the board's fingerprint (a 32-bit hash) has recurred, so that the board may be periodic. Only then does
    /// `LongRun` compare whole boards, which leaves the GPU idle.
    pub(crate) repeated: bool,
    /// The latest report from the GPU of where tiles have cells. `None` once it has been used up or the board edited.
    pub readback: Option<OccupancyReadback>,
    /// The running totals for the latest sweep over the board, from the reports that have come back so far.
    this_pass: PassTotals,
    /// The generations in which the tracked cell was live, over the complete sweeps since `take_tracked` was last
    /// called.
    tracked: u64,
}

impl InFlightQueue {
    /// An empty queue of submissions, with a first submission size that suits `gpu`.
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            queue: VecDeque::new(),
            last_received: Instant::now(),
            quota: Quota::new(gpu.is_software()),
            fingerprints: CycleSearch::NEW,
            repeated: false,
            readback: None,
            this_pass: PassTotals::default(),
            tracked: 0,
        }
    }

    pub(crate) fn take_tracked(&mut self) -> u64 {
        std::mem::take(&mut self.tracked)
    }

    /// How many queued submissions will bring back a report of where tiles have cells.
    pub(crate) fn awaited_readbacks(&self) -> usize {
        self.queue.iter().filter(|queued| queued.steps.as_ref().is_some_and(|steps| steps.readback.is_some())).count()
    }

    /// Discards what is known of the board's occupancy and repeats, because its cells are about to change. Submissions
    /// still queued are marked so that their occupancy reports, timings (by an aim of zero) and board hashes are
    /// ignored.
    pub(super) fn forget_board(&mut self) {
        self.readback = None;
        self.fingerprints = CycleSearch::NEW;
        self.repeated = false;
        for steps in self.queue.iter_mut().filter_map(|queued| queued.steps.as_mut()) {
            steps.readback = None;
            steps.aim = Duration::ZERO;
            for part in &mut steps.parts {
                part.takes_fingerprint = false;
            }
        }
    }

    /// Adds the GPU's `report` on one part of a pass (a sweep over the board) to that pass's totals. After the last
    /// part, credits the tracked cell's live generations, and checks whether the board's hash has been seen before.
    fn note_part(&mut self, part: PassPart, report: &SubmissionReport) {
        if part.begins {
            self.this_pass = PassTotals::default();
        }
        self.this_pass.tracked += report.tracked;
        self.this_pass.fingerprint = self.this_pass.fingerprint.wrapping_add(report.fingerprint);
        if part.ends {
            self.tracked += u64::from(self.this_pass.tracked);
            self.repeated |= part.takes_fingerprint && self.fingerprints.repeats(self.this_pass.fingerprint);
        }
    }
}

impl GpuTiles {
    pub(super) fn batch(&self) -> Batch {
        Batch::new(&self.gpu)
    }

    /// Runs `work`, which would leave the board corrupt if it stopped part way, and so marks the device as failed on
    /// any error. The exception is dropped work during a kernel's self-test, which may be the kernel's fault.
    pub(super) fn mutating<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        work(self).map_err(|error| if self.is_on_trial(&error) { error } else { self.gpu.fail(error) })
    }

    /// Whether `error` reports dropped work while a kernel is under self-test, so that the kernel may be at fault and
    /// not the device.
    fn is_on_trial(&self, error: &DeviceError) -> bool {
        *error == DeviceError::Dropped && self.steppers.is_on_trial()
    }

    /// Submits `batch`, then collects the earlier submissions that have ended. It waits only if too many are queued.
    /// `steps` describes the batch's stepping work, and is `None` for an edit, a copy, a count or a picture.
    pub(super) fn send(&mut self, batch: Batch, steps: Option<Steps>) -> Result<(), DeviceError> {
        let sent = batch.submit(&self.gpu, &self.stages, &self.atlas)?;
        self.in_flight.queue.push_back(QueuedSubmission { sent, sent_at: Instant::now(), steps });
        while self.in_flight.queue.len() > QUEUED
            || self.in_flight.queue.front().is_some_and(|oldest| oldest.sent.has_ended())
        {
            self.receive_oldest()?;
        }
        Ok(())
    }

    /// Submits `batch`, waits for it and all earlier submissions, and checks that they really ran. Returns the contents
    /// of the buffer `output` as they are after the batch.
    pub(super) fn fetch<T: Pod>(&mut self, mut batch: Batch, output: &wgpu::Buffer) -> Result<Vec<T>, DeviceError> {
        batch.read(output, output.size());
        let sent = batch.submit(&self.gpu, &self.stages, &self.atlas)?;
        self.receive_all()?;
        let (_reports, values) = sent.receive(&self.gpu)?;
        Ok(values)
    }

    /// Waits for every queued GPU submission, and fails if any did not really run or if the device has failed.
    pub(super) fn receive_all(&mut self) -> Result<(), DeviceError> {
        while !self.in_flight.queue.is_empty() {
            self.receive_oldest()?;
        }
        self.gpu.check()
    }

    /// Waits for the oldest queued submission, if any, and fails if its reports show that work was skipped. For a
    /// stepping submission, it then updates the tracked cell's count, the search for repeats, the size of later
    /// submissions, and the latest report of where tiles have cells.
    pub(super) fn receive_oldest(&mut self) -> Result<(), DeviceError> {
        let Some(QueuedSubmission { sent, sent_at, steps }) = self.in_flight.queue.pop_front() else { return Ok(()) };
        let awaited = !sent.has_ended();
        let (reports, statuses) = sent.receive(&self.gpu)?;
        if !reports.iter().all(SubmissionReport::is_complete) {
            return self.mutating(|_| Err(DeviceError::Dropped));
        }
        let in_flight = &mut self.in_flight;
        // In timing this GPU submission, leave out the time that it spent queued behind the previous submission.
        let previous_received = std::mem::replace(&mut in_flight.last_received, Instant::now());
        let took = sent_at.max(previous_received).elapsed();
        let Some(Steps { parts, aim, readback }) = steps else { return Ok(()) };
        for (&part, report) in parts.iter().zip(&reports) {
            in_flight.note_part(part, report);
        }
        let slots = parts.iter().map(|part| part.slots).sum();
        let stepped = reports.iter().map(|report| report.stepped).sum();
        in_flight.quota.note(SubmissionTiming { slots, stepped, took, awaited }, aim);
        if let Some(readback) = readback {
            in_flight.readback = Some(OccupancyReadback { statuses, ..readback });
        }
        Ok(())
    }
}
