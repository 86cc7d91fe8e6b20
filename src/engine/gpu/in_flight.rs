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

/// Submissions that stay queued while the next is prepared. One would leave the GPU idle whenever the CPU is late, as
/// when a frame is being shown; more would keep a frame waiting behind them.
const QUEUED: usize = 2;

/// Where a part lies in its pass.
#[derive(Clone, Copy)]
pub(super) struct PassPart {
    pub slots: u32,
    pub(crate) begins: bool,
    pub ends: bool,
    pub(crate) takes_fingerprint: bool,
}

/// What a submission does towards stepping.
pub(super) struct Steps {
    pub parts: Vec<PassPart>,
    /// How long it should take.
    pub aim: Duration,
    /// The occupancy readback that ends the submission, if there is one. Its statuses are filled in on receipt.
    pub readback: Option<OccupancyReadback>,
}

/// A submission whose reports have yet to be read.
struct QueuedSubmission {
    sent: Sent,
    sent_at: Instant,
    /// `None` for an edit, a copy or a picture.
    steps: Option<Steps>,
}

/// The sums over the parts of one pass.
#[derive(Clone, Copy, Default)]
struct PassTotals {
    /// The generations in which the tracked cell was live.
    tracked: u32,
    fingerprint: u32,
}

pub(super) struct InFlightQueue {
    /// The oldest submission is first.
    queue: VecDeque<QueuedSubmission>,
    last_received: Instant,
    pub quota: Quota,
    fingerprints: CycleSearch<u32>,
    /// Whether a fingerprint has recurred. Only then does `LongRun` compare whole boards, which leaves the GPU idle.
    pub(crate) repeated: bool,
    /// The latest occupancy readback that has come back, for as long as it is of use.
    pub readback: Option<OccupancyReadback>,
    /// The totals of the latest pass, as far as its parts have come back.
    this_pass: PassTotals,
    /// The tracked cell's live generations in whole passes, since they were last taken.
    tracked: u64,
}

impl InFlightQueue {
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

    /// How many occupancy readbacks have been asked for, and have not come back.
    pub(crate) fn awaited_readbacks(&self) -> usize {
        self.queue.iter().filter(|queued| queued.steps.as_ref().is_some_and(|steps| steps.readback.is_some())).count()
    }

    /// Forgets what has been or will be learned of the board, because it is about to change.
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

    /// Does work that leaves no whole board if it stops part way, so that any failure is the end of the device.
    pub(super) fn mutating<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        work(self).map_err(|error| if self.is_on_trial(&error) { error } else { self.gpu.fail(error) })
    }

    /// Whether `error` may be the fault of a kernel that is being tested, and not of the device.
    fn is_on_trial(&self, error: &DeviceError) -> bool {
        *error == DeviceError::Dropped && self.steppers.is_on_trial()
    }

    /// Submits a batch, and waits only if the GPU has fallen behind.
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

    /// Submits a batch, and returns the contents of `output` once it and all before it are known to have run.
    pub(super) fn fetch<T: Pod>(&mut self, mut batch: Batch, output: &wgpu::Buffer) -> Result<Vec<T>, DeviceError> {
        batch.read(output, output.size());
        let sent = batch.submit(&self.gpu, &self.stages, &self.atlas)?;
        self.receive_all()?;
        let (_reports, values) = sent.receive(&self.gpu)?;
        Ok(values)
    }

    /// Waits for every submission, and checks that each ran.
    pub(super) fn receive_all(&mut self) -> Result<(), DeviceError> {
        while !self.in_flight.queue.is_empty() {
            self.receive_oldest()?;
        }
        self.gpu.check()
    }

    /// Waits for the oldest submission, checks its reports, and learns from them.
    pub(super) fn receive_oldest(&mut self) -> Result<(), DeviceError> {
        let Some(QueuedSubmission { sent, sent_at, steps }) = self.in_flight.queue.pop_front() else { return Ok(()) };
        let awaited = !sent.has_ended();
        let (reports, statuses) = sent.receive(&self.gpu)?;
        if !reports.iter().all(SubmissionReport::is_complete) {
            return self.mutating(|_| Err(DeviceError::Dropped));
        }
        let in_flight = &mut self.in_flight;
        // Time spent queued behind the previous submission does not count.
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
