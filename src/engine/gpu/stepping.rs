//! Turning passes into submissions of a few milliseconds each.
//!
//! A submission holds many passes over a small board, or part of one pass over a large board. The GPU lists the
//! awake tiles and sizes its own dispatches, so it never waits for the CPU between passes.

use std::time::{Duration, Instant};

use glidefield_device::DeviceError;
use glidefield_model::{Join, Setting};

use super::GpuTiles;
use super::atlas::TileStatus;
use super::batch::{Batch, MAX_PARTS};
use super::in_flight::{PassPart, Steps};
use super::kernels::PassParams;
use super::readback::OccupancyReadback;
use super::steppers::Chosen;
use crate::tiled::{EMPTY, HALO, Pass, Stepped};
use crate::{Budget, EngineError};

/// Short enough that a display never queues behind a submission for long.
const SUBMISSION: Duration = Duration::from_millis(4);

/// The same when nobody waits on the budget: long enough to hide the cost of submitting.
const LONG_SUBMISSION: Duration = Duration::from_millis(20);

/// The most workgroups that every device takes in one dimension of a dispatch.
const MAX_GROUPS: u32 = 65_535;

/// Passes from one fingerprint to the next. Each costs an atomic addition for every tile, asleep or not.
const FINGERPRINT_GAP: u64 = 4;

/// `WAKE_SEAMS` and `WAKE_ALL` in `atlas.wgsl`.
const WAKE_SEAMS: u32 = 1;
const WAKE_ALL: u32 = 2;

/// What has been submitted so far.
#[derive(Default)]
pub(crate) struct SubmissionSchedule {
    /// The last whole pass, unless every tile must be stepped again.
    pub last: Option<Pass>,
    /// A pass that has been begun, and the first slot, or under a range rule the first patch batch, that it has yet to
    /// step.
    pub in_hand: Option<(Pass, u32)>,
    passes: u64,
    /// The generations of those passes. The next three count in the same way.
    pub generation: u64,
    /// The generation up to which all the tiles that may be reached exist, and the margin that it came from.
    pub horizon: u64,
    pub margin: u32,
    /// The generation of the latest occupancy readback that was asked for.
    last_readback: u64,
}

/// How long a submission should take.
pub(crate) fn submission_time(budget: &Budget) -> Duration {
    budget.remaining().map_or(LONG_SUBMISSION, |left| left.clamp(SUBMISSION, LONG_SUBMISSION))
}

impl GpuTiles {
    /// Call before cells change. A pass that is given up has spoiled the older texture, so every tile must wake.
    pub(super) fn interrupt(&mut self) {
        self.schedule.horizon = 0;
        if let Some(ranges) = &mut self.ranges {
            ranges.shorten_rounds();
        }
        self.in_flight.forget_board();
        self.in_flight.quota.wake_all();
        if self.schedule.in_hand.take().is_some() {
            self.schedule.last = None;
        }
    }

    /// Call when the rule changes.
    pub(super) fn restart(&mut self) {
        self.interrupt();
        self.in_flight.quota.reset();
        self.schedule.last = None;
    }

    /// Sends one submission towards at most `limit` generations, unless no kernel is ready yet.
    pub(super) fn submit_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        let layout = self.directory.layout;
        let tracking = self.work.tracked_slot != EMPTY;
        let Some(chosen) = self.steppers.choose(tracking || layout.has_rim(), budget)? else {
            return Ok(Stepped::default());
        };
        let (began, pass) = (Instant::now(), Pass::first(setting, limit.min(layout.depth().into()) as u32));
        if self.schedule.in_hand.is_some_and(|(begun, _)| begun != pass) {
            self.interrupt();
        }
        // A pass that leaves the cells as they were is no period if it flips the background or the border.
        let recurs = pass.then(setting, pass.generations) == pass;
        if self.schedule.in_hand.is_none() && self.make_way(pass, limit)? && recurs && !tracking {
            return Ok(Stepped { period: Some(pass.generations), ..Stepped::default() });
        }
        self.check_seams()?;
        let aim = submission_time(budget);
        let generations = self.changing(|tiles| tiles.send_passes(setting, limit, &chosen, aim))?;
        self.steppers.note_use(began.elapsed());
        Ok(Stepped { generations, tracked: self.in_flight.take_tracked(), period: None })
    }

    /// Sees to it that the tiles for `pass` exist. Returns whether it is known that such a pass changes nothing.
    fn make_way(&mut self, pass: Pass, limit: u64) -> Result<bool, EngineError> {
        let passes = (self.in_flight.quota.slots() as usize / self.directory.slots()).clamp(1, MAX_PARTS) as u32;
        let stretch = limit.min((passes * self.directory.layout.depth()).into()) as u32;
        let mut still = false;
        while !self.directory.is_full() {
            if let Some(readback) = self.in_flight.readback.take() {
                still = self.act_on(&readback, stretch)? == Some(pass);
            } else if self.schedule.generation + u64::from(pass.generations) <= self.schedule.horizon {
                break;
            } else if self.in_flight.awaited_readbacks() > 0 {
                self.receive_oldest()?;
            } else {
                self.send_readback()?;
            }
        }
        Ok(still)
    }

    /// Submits a request for an occupancy readback, and no other work.
    pub(super) fn send_readback(&mut self) -> Result<(), DeviceError> {
        let mut batch = self.batch();
        let readback = Some(self.ask_for_readback(&mut batch));
        self.send(batch, Some(Steps { parts: Vec::new(), aim: Duration::ZERO, readback }))
    }

    pub(super) fn ask_for_readback(&mut self, batch: &mut Batch) -> OccupancyReadback {
        batch.read(&self.atlas.sides[0].status, (self.directory.slots() * size_of::<TileStatus>()) as u64);
        self.schedule.last_readback = self.schedule.generation;
        OccupancyReadback { generation: self.schedule.generation, last: self.schedule.last, statuses: Vec::new() }
    }

    /// Submits whole passes, or else part of one, and returns the generations that they complete.
    fn send_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        chosen: &Chosen,
        aim: Duration,
    ) -> Result<u64, DeviceError> {
        let mut batch = self.batch();
        self.send_directory(&mut batch)?;
        let (depth, slots) = (u64::from(self.directory.layout.depth()), self.directory.slots() as u32);
        let SubmissionSchedule { generation: start, horizon, margin, in_hand, .. } = self.schedule;
        let growing = !self.directory.is_full();
        let most = if growing { horizon.saturating_sub(start).min((margin / 2).into()) } else { u64::MAX };
        let most = most.min(self.generations_a_submission.map_or(u64::MAX, u64::from));
        let longest_part = MAX_GROUPS * chosen.iter().flatten().map(|stepper| stepper.tiles_a_group).min().unwrap_or(1);

        let (mut parts, mut spent, mut done) = (Vec::new(), 0, 0);
        let mut pass = Pass::first(setting, limit.min(depth) as u32);
        loop {
            if self.schedule.last != Some(pass) {
                self.in_flight.quota.wake_all();
            }
            let room = match self.generations_a_submission {
                Some(_) => slots,
                None => self.in_flight.quota.slots().saturating_sub(spent),
            };
            let mut first = self.schedule.in_hand.map_or(0, |(_, first)| first);
            // An occupancy readback is acted on between passes, so only the first of a submission may be left
            // unfinished.
            let fits = room >= slots && parts.len() + slots.div_ceil(longest_part) as usize <= MAX_PARTS;
            if !parts.is_empty() && (in_hand.is_some() || !fits || done + u64::from(pass.generations) > most) {
                break;
            }
            let end = slots.min(first + room);
            while first < end {
                let count = longest_part.min(end - first);
                parts.push(self.add_part(&mut batch, pass, first, count, chosen));
                (first, spent) = (first + count, spent + count);
            }
            self.schedule.in_hand = (end < slots).then_some((pass, end));
            if end < slots {
                break;
            }
            self.end_pass(pass);
            done += u64::from(pass.generations);
            if done == limit {
                break;
            }
            pass = pass.then(setting, (limit - done).min(depth) as u32);
        }
        let due =
            growing && done > 0 && self.schedule.generation - self.schedule.last_readback >= margin.min(HALO).into();
        let readback = due.then(|| self.ask_for_readback(&mut batch));
        self.send(batch, Some(Steps { parts, aim, readback }))?;
        Ok(done)
    }

    /// The uniform, as far as it is the same for every part of a pass.
    pub(super) fn work_of(&self, pass: Pass) -> PassParams {
        let mut work = self.work;
        (work.border, work.generations) = (pass.outside, pass.generations);
        work.background = [pass.backgrounds.0, pass.backgrounds.1].map(|live| u32::MAX * u32::from(live));
        work
    }

    pub(super) fn end_pass(&mut self, pass: Pass) {
        self.atlas.turn();
        (self.tallies, self.seams.cleared) = (None, false);
        self.schedule.last = Some(pass);
        self.schedule.passes += 1;
        self.schedule.generation += u64::from(pass.generations);
    }

    /// Adds the dispatches that take `count` slots from `first` through a pass.
    fn add_part(&self, batch: &mut Batch, pass: Pass, first: u32, count: u32, chosen: &Chosen) -> PassPart {
        let takes_fingerprint = self.schedule.passes.is_multiple_of(FINGERPRINT_GAP);
        let mut work = self.work_of(pass);
        work.walled = (self.directory.layout.topology.join() == Join::Plane).into();
        (work.first, work.count, work.takes_fingerprint) = (first, count, takes_fingerprint.into());
        work.wake =
            if self.schedule.last == Some(pass) { WAKE_SEAMS * u32::from(self.seams.cleared) } else { WAKE_ALL };
        work.one_list = chosen[0].is_none().into();
        work.tiles_a_group = chosen.each_ref().map(|stepper| stepper.as_ref().map_or(1, |it| it.tiles_a_group));
        batch.begin_part(work);

        let side = &self.atlas.groups[0];
        if let Some((strips, length)) = self.seams.sent.as_ref().filter(|_| first == 0) {
            batch.dispatch(&self.stages.seam, side, strips, length.div_ceil(64));
        }
        batch.dispatch(&self.stages.wake, side, &self.atlas.control.sizes_group, count.div_ceil(64));
        for (stepper, special) in chosen.iter().zip([false, true]) {
            stepper.iter().for_each(|stepper| batch.dispatch_awake(stepper, side, special));
        }
        PassPart {
            slots: count,
            begins: first == 0,
            ends: first + count == self.directory.slots() as u32,
            takes_fingerprint,
        }
    }
}
