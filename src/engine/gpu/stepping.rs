//! The GPU pass, and how passes are packed into submissions of a few milliseconds each.
//!
//! A *pass* takes every awake tile through up to 16 generations. It is temporal blocking with overlapped tiles (ghost
//! zones): a tile is loaded once with a halo of 16 cells, stepped in registers, and stored once. The halo goes wrong by
//! a cell a generation, so the tile itself stays right. A pass is these dispatches:
//!
//! 1. The seam stage copies cells across joined edges, if the board has any.
//! 2. The wake stage lists the tiles near which something changed in the last pass, and writes the sizes of the next
//!    dispatches.
//! 3. The step kernels run on those lists by indirect dispatch. They read one copy of the atlas and write the other.
//!
//! The GPU thus sizes its own work, and never waits for the CPU between passes. A tile may sleep only if this pass
//! equals the last, for then both copies already hold its cells. Otherwise every tile is woken.
//!
//! A submission holds many passes over a small board, or part of one pass over a large board, as `quota` decides. The
//! copies are swapped only when a pass is complete, so the current copy always holds a whole generation, and an
//! unfinished pass can be given up.

use std::time::{Duration, Instant};

use glidefield_device::DeviceError;
use glidefield_model::{Family, Join, Setting};

use super::GpuTiles;
use super::atlas::TileStatus;
use super::batch::{AwakeList, Batch};
use super::control::MAX_PARTS;
use super::in_flight::{PassPart, Steps};
use super::kernels::{ChosenKernels, STAGE_WORKGROUP};
use super::params::PassParams;
use super::readback::OccupancyReadback;
use crate::tiled::{EMPTY, HALO, Pass, Stepped};
use crate::{Budget, EngineError};

/// The shortest target duration for a GPU submission: short enough that a display never queues behind it for long.
const SUBMISSION: Duration = Duration::from_millis(4);

/// The longest target duration for a GPU submission, used when no deadline is near. It is long enough to hide the cost
/// of submitting.
const LONG_SUBMISSION: Duration = Duration::from_millis(20);

/// The most workgroups that every device takes in one dimension of a dispatch.
const MAX_GROUPS: u32 = 65_535;

/// The board is hashed, to notice repeats, once in this many passes (sweeps of up to 16 generations). Each hash costs
/// an atomic addition for every tile, even an unchanging one.
const FINGERPRINT_GAP: u64 = 4;

/// The value of `PassParams::wake` that steps tiles at joined edges even if nothing near them changed, as in
/// `atlas.wgsl`.
const WAKE_SEAMS: u32 = 1;
/// The value of `PassParams::wake` that steps every tile even if nothing near it changed, as in `atlas.wgsl`.
const WAKE_ALL: u32 = 2;

/// A pass (one sweep that steps the whole board) that has been submitted for only some of the tiles.
#[derive(Clone, Copy)]
pub(crate) struct UnfinishedPass {
    pub pass: Pass,
    /// Where to resume: the index of the first tile slot, or under a range rule the first batch of tiles, not yet
    /// stepped.
    pub next: u32,
}

/// How much stepping has been submitted to the GPU, and how much further it is safe to go.
#[derive(Default)]
pub(crate) struct SubmissionSchedule {
    /// The last complete pass (sweep of the board). Unchanging tiles may be skipped only if the next pass equals it, so
    /// `None` forces every tile to be stepped.
    pub last: Option<Pass>,
    pub unfinished: Option<UnfinishedPass>,
    /// How many complete sweeps of the board have been submitted.
    passes: u64,
    /// How many generations have been submitted in complete sweeps. `horizon` and `last_readback` count from the same
    /// start.
    pub generation: u64,
    /// The generation up to which it is safe to step, because every tile that the pattern can reach by then exists.
    pub horizon: u64,
    /// The distance around live cells, in cells, that was covered by tiles when `horizon` was set.
    pub margin: u32,
    /// The generation at which the GPU was last asked to report where tiles have cells.
    last_readback: u64,
}

/// How long one GPU submission should take: the time left in `budget`, kept between the shortest and longest targets.
pub(crate) fn submission_time(budget: &Budget) -> Duration {
    budget.remaining().map_or(LONG_SUBMISSION, |left| left.clamp(SUBMISSION, LONG_SUBMISSION))
}

impl GpuTiles {
    /// Forgets all that was planned or learned from the present cells. Call it before cells change. A half-submitted
    /// sweep of the board is abandoned; that has spoiled the older texture, so every tile must then be stepped.
    pub(super) fn interrupt(&mut self) {
        self.schedule.horizon = 0;
        if let Some(ranges) = &mut self.ranges {
            ranges.shorten_rounds();
        }
        self.in_flight.forget_board();
        self.in_flight.quota.wake_all();
        if self.schedule.unfinished.take().is_some() {
            self.schedule.last = None;
        }
    }

    /// Abandons any half-submitted work, forgets the timings, and forces every tile to be stepped next. Call it when
    /// the rule changes.
    pub(super) fn restart(&mut self) {
        self.interrupt();
        self.in_flight.quota.reset();
        self.schedule.last = None;
    }

    /// The most generations in one pass. A search through a table's transitions costs so much that a longer pass would
    /// save nothing, and could outlast what a driver allows.
    fn depth(&self) -> u32 {
        if matches!(self.steppers.rule().family(), Family::Transitions(_)) { 1 } else { self.directory.layout.depth() }
    }

    /// Sends the GPU one submission that advances a 3 × 3 rule by at most `limit` generations, and returns how many it
    /// completes. Sends nothing, and returns 0 generations, if no kernel is compiled yet, or if the board is found to
    /// repeat, in which case the result has its period.
    pub(super) fn submit_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        let layout = self.directory.layout;
        let tracking = self.params.tracked_slot != EMPTY;
        let Some(chosen) = self.steppers.choose(tracking || layout.has_rim(), budget)? else {
            return Ok(Stepped::default());
        };
        let began = Instant::now();
        let pass = Pass::first(setting, limit.min(self.depth().into()) as u32);
        if self.schedule.unfinished.is_some_and(|begun| begun.pass != pass) {
            self.interrupt();
        }
        // Check whether the background and the cells beyond the board's edges are in the same state after this sweep of
        // the board as before it. Only then do unchanged stored cells prove that the board repeats.
        let recurs = pass.then(setting, pass.generations) == pass;
        if self.schedule.unfinished.is_none() && self.ensure_tiles(pass, limit)? && recurs && !tracking {
            return Ok(Stepped { period: Some(pass.generations), ..Stepped::default() });
        }
        self.check_seams()?;
        let aim = submission_time(budget);
        let generations = self.mutating(|tiles| tiles.send_passes(setting, limit, &chosen, aim))?;
        self.steppers.note_use(began.elapsed());
        Ok(Stepped { generations, tracked: self.in_flight.take_tracked(), period: None })
    }

    /// Makes sure that every tile exists that the pattern can reach during `pass` (the next sweep of the board),
    /// waiting for the GPU's report of where cells are if need be. `limit` is the generations still to run. Returns
    /// true if a report showed that an identical pass changed no cell.
    fn ensure_tiles(&mut self, pass: Pass, limit: u64) -> Result<bool, EngineError> {
        // A `readback` is the GPU's report of where cells are, `schedule.horizon` is the generation up to which the
        // needed tiles exist, and `stretch` estimates the generations in one submission.
        let passes = (self.in_flight.quota.slots() as usize / self.directory.slots()).clamp(1, MAX_PARTS) as u32;
        let stretch = limit.min((passes * self.depth()).into()) as u32;
        let mut changes_nothing = false;
        while !self.directory.is_full() {
            if let Some(readback) = self.in_flight.readback.take() {
                changes_nothing = self.act_on(&readback, stretch)? == Some(pass);
            } else if self.schedule.generation + u64::from(pass.generations) <= self.schedule.horizon {
                break;
            } else if self.in_flight.awaited_readbacks() > 0 {
                self.receive_oldest()?;
            } else {
                self.send_readback()?;
            }
        }
        Ok(changes_nothing)
    }

    /// Submits a request for the GPU's report of where each tile has cells, and no other work.
    pub(super) fn send_readback(&mut self) -> Result<(), DeviceError> {
        let mut batch = self.batch();
        let readback = Some(self.ask_for_readback(&mut batch));
        self.send(batch, Some(Steps { parts: Vec::new(), aim: Duration::ZERO, readback }))
    }

    /// Makes `batch` copy back each tile's status (where it has cells, and where they changed). Returns a record of the
    /// request, whose `statuses` stay empty until the batch is received.
    pub(super) fn ask_for_readback(&mut self, batch: &mut Batch) -> OccupancyReadback {
        batch.read(&self.atlas.sides[0].status, (self.directory.slots() * size_of::<TileStatus>()) as u64);
        self.schedule.last_readback = self.schedule.generation;
        OccupancyReadback { generation: self.schedule.generation, last: self.schedule.last, statuses: Vec::new() }
    }

    /// Builds and sends one submission that should take about `aim`, with the `chosen` kernels. It holds as many passes
    /// (sweeps of the board, each up to 16 generations) as fit, or part of one pass on a large board. Returns the
    /// generations completed, which is at most `limit`, and 0 if the pass is left unfinished.
    fn send_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        chosen: &ChosenKernels,
        aim: Duration,
    ) -> Result<u64, DeviceError> {
        // `slots` counts places in the GPU's tile storage, `quota` is how many of them one submission may process, and
        // a `part` is a group of dispatches over a range of them.
        let mut batch = self.batch();
        self.send_directory(&mut batch)?;
        let depth = u64::from(self.depth());
        let slots = self.directory.slots() as u32;
        let is_resuming = self.schedule.unfinished.is_some();
        let most = self.most_generations();
        let longest_part = MAX_GROUPS * chosen.tiles_a_group().into_iter().flatten().min().unwrap_or(1);

        let mut parts = Vec::new();
        let mut slots_spent = 0;
        let mut done = 0;
        let mut pass = Pass::first(setting, limit.min(depth) as u32);
        loop {
            if self.schedule.last != Some(pass) {
                self.in_flight.quota.wake_all();
            }
            let slots_left = match self.generations_a_submission {
                Some(_) => slots,
                None => self.in_flight.quota.slots().saturating_sub(slots_spent),
            };
            let mut first = self.schedule.unfinished.map_or(0, |begun| begun.next);
            // Tiles are added and freed only between passes (sweeps of the board). So only a submission's first pass
            // may be left unfinished, and any later one must fit whole.
            let fits = slots_left >= slots && parts.len() + slots.div_ceil(longest_part) as usize <= MAX_PARTS;
            if !parts.is_empty() && (is_resuming || !fits || done + u64::from(pass.generations) > most) {
                break;
            }
            let end = slots.min(first + slots_left);
            while first < end {
                let count = longest_part.min(end - first);
                parts.push(self.add_part(&mut batch, pass, first, count, chosen));
                first += count;
                slots_spent += count;
            }
            self.schedule.unfinished = (end < slots).then_some(UnfinishedPass { pass, next: end });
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
        let readback = if done > 0 && self.is_readback_due() { Some(self.ask_for_readback(&mut batch)) } else { None };
        self.send(batch, Some(Steps { parts, aim, readback }))?;
        Ok(done)
    }

    /// The most generations for one submission. While the board can still gain tiles, that is no further than the
    /// horizon (up to which the needed tiles exist), and at most half the margin of allocated cells around the pattern.
    /// A length forced for benchmarking also limits it.
    fn most_generations(&self) -> u64 {
        let forced = self.generations_a_submission.map_or(u64::MAX, u64::from);
        if self.directory.is_full() {
            return forced;
        }
        let SubmissionSchedule { generation, horizon, margin, .. } = self.schedule;
        horizon.saturating_sub(generation).min((margin / 2).into()).min(forced)
    }

    /// Whether to ask the GPU again where tiles have cells: the board can still gain tiles, and enough generations have
    /// run since the last request.
    fn is_readback_due(&self) -> bool {
        let SubmissionSchedule { generation, last_readback, margin, .. } = self.schedule;
        !self.directory.is_full() && generation - last_readback >= margin.min(HALO).into()
    }

    /// The shader parameters for `pass` (one sweep of the board): the board's own, plus the pass's length, the colour
    /// beyond the edges, and the background before and after as masks of all zeros or all ones.
    pub(super) fn params_of(&self, pass: Pass) -> PassParams {
        let mut params = self.params;
        params.border = pass.outside;
        params.generations = pass.generations;
        params.odd_generation = pass.odd_generation.into();
        params.background = [pass.backgrounds.0, pass.backgrounds.1].map(|live| u32::MAX * u32::from(live));
        params
    }

    /// Records that `pass`, a sweep of the whole board, has been fully submitted. Makes the texture that it writes the
    /// current one, drops the cached counts, and advances the generation.
    pub(super) fn end_pass(&mut self, pass: Pass) {
        self.atlas.swap_copies();
        self.tallies = None;
        self.seams.cleared = false;
        self.schedule.last = Some(pass);
        self.schedule.passes += 1;
        self.schedule.generation += u64::from(pass.generations);
    }

    /// Adds to `batch` the dispatches that step `count` tile slots, from index `first`, by the generations of `pass`.
    /// They copy cells across joined edges (only if `first` is 0), list the tiles near a change, and run the `chosen`
    /// kernels on those. Returns the record needed to interpret the GPU's report.
    fn add_part(&self, batch: &mut Batch, pass: Pass, first: u32, count: u32, chosen: &ChosenKernels) -> PassPart {
        let takes_fingerprint = self.schedule.passes.is_multiple_of(FINGERPRINT_GAP);
        let mut params = self.params_of(pass);
        params.walled = (self.directory.layout.topology.join() == Join::Plane).into();
        params.first = first;
        params.count = count;
        params.takes_fingerprint = takes_fingerprint.into();
        // Choose the tiles that must be stepped even with no change nearby. If this sweep of the board has other
        // parameters than the last sweep, that is every tile. Otherwise it is only the tiles at joined edges, and only
        // if the buffers of cells from across those edges were zeroed.
        params.wake =
            if self.schedule.last == Some(pass) { WAKE_SEAMS * u32::from(self.seams.cleared) } else { WAKE_ALL };
        params.one_list = chosen.inner.is_none().into();
        params.tiles_a_group = chosen.tiles_a_group().map(|tiles| tiles.unwrap_or(1));
        batch.begin_part(params);

        let side = &self.atlas.groups[0];
        if first == 0
            && let Some(strips) = &self.seams.sent
        {
            batch.dispatch(&self.stages.seam, side, &strips.group, strips.count.div_ceil(STAGE_WORKGROUP));
        }
        batch.dispatch(&self.stages.wake, side, &self.atlas.control.sizes_group, count.div_ceil(STAGE_WORKGROUP));
        if let Some(kernel) = &chosen.inner {
            batch.dispatch_awake(kernel, side, AwakeList::Inner);
        }
        if let Some(kernel) = &chosen.special {
            batch.dispatch_awake(kernel, side, AwakeList::Special);
        }
        PassPart {
            slots: count,
            begins: first == 0,
            ends: first + count == self.directory.slots() as u32,
            takes_fingerprint,
        }
    }
}
