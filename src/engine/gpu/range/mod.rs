//! Stepping a range rule, such as Larger than Life, in which a cell counts a wide neighbourhood.
//!
//! Such a cell can see past the tiles around its own, so neither the halo nor the wake stage of a 3 × 3 pass will do.
//! Here a pass is one generation, and the CPU chooses the awake tiles, for a *round* of some generations at a time
//! (`rounds`, `pacing`).
//!
//! The awake tiles are cut into *patches*, which are equal rectangles of tiles. The gather stage copies each patch,
//! with the margin of cells that it can see, into a *window*. The later stages count from the windows, either by a
//! sliding window or by running sums as in a summed-area table (`counting`), and write the other copy of the atlas. The
//! rule is data, so one set of kernels serves all rules (`stages`).
//!
//! Patches go through the stages in *patch batches* (`patch_batches`), which take turns in one scratch buffer and one
//! texture of windows, so that memory is bounded. This module submits them, each as one part of a submission. A round's
//! plans name slots, so the round is forgotten whenever a tile comes or goes.

mod counting;
mod pacing;
mod patch_batches;
mod rounds;
mod stages;

use std::time::Duration;

use glidefield_device::{DeviceError, Gpu, bind};
use glidefield_model::{Rect, Rule, Setting};
use wgpu::{BindGroup, BindingResource, Buffer, TextureView};

use self::counting::Counting;
use self::pacing::Pacing;
use self::patch_batches::{Cut, PatchBatch, PatchBatchCapacity};
pub(super) use self::stages::RangeStages;
pub use self::stages::{RANGE_KERNEL, RangeStage, Workgroups, prove_range};
use super::GpuTiles;
use super::atlas::texture;
use super::batch::Batch;
use super::control::MAX_PARTS;
use super::in_flight::{PassPart, Steps};
use super::stepping::{UnfinishedPass, submission_time};
use crate::tiled::{Pass, Stepped};
use crate::{Budget, EngineError, EngineKind};

/// The bytes of scratch memory for one batch of tiles under a range rule, on a software adapter. It is small so that it
/// stays in the CPU's cache.
const SOFTWARE_BATCH_BYTES: u64 = 8 << 20;
/// The bytes of scratch memory for one batch of tiles under a range rule, on a hardware GPU.
const HARDWARE_BATCH_BYTES: u64 = 96 << 20;

/// When neighbours are counted by a sliding window, one batch of tiles may be this many times the smallest submission
/// size, since that method has few kernels and keeps its totals in registers.
const SLIDING_QUOTAS: usize = 4;

/// The board is hashed, to notice repeats, once in this many generations. Each hash costs an atomic addition for every
/// invocation.
const FINGERPRINT_GAP: u64 = 64;

/// The plan for a round (a run of generations that all step the same tiles): which tiles, and in which batches.
struct Round {
    /// For each tile slot, whether the tile is stepped in these generations.
    awake: Vec<bool>,
    patch_batches: Vec<PlannedBatch>,
}

struct PlannedBatch {
    plan: PatchBatch,
    /// The plan's bind group 1: one for the kernel that gathers cells, and one for the kernels that count. `None` until
    /// the plan has been uploaded.
    groups: Option<[BindGroup; 2]>,
}

/// The scratch buffer and the texture of gathered cells, which all batches of tiles reuse one after another.
#[derive(Clone)]
struct RangeScratch {
    capacity: PatchBatchCapacity,
    words: Buffer,
    windows: TextureView,
}

/// What is needed to step one range rule: the board's, or one half of an alternating rule.
struct Half {
    counting: Counting,
    /// The uniform buffer that describes the rule to the sliding-window kernel. `None` until it has been uploaded.
    uniform: Option<Buffer>,
    round: Option<Round>,
    scratch: Option<RangeScratch>,
}

impl Half {
    fn memory(&self) -> u64 {
        self.scratch.as_ref().map_or(0, |scratch| scratch.capacity.bytes())
    }
}

/// A board's state for stepping a range rule (one with a wide neighbourhood) on the GPU.
pub(crate) struct Ranges {
    /// The rule for even generations, and then that for odd ones if the two alternate.
    halves: Vec<Half>,
    pacing: Pacing,
}

impl Ranges {
    /// The state for stepping `rule` on `gpu`. `None` if it is not a range rule (one with a wide neighbourhood).
    pub(super) fn of(rule: &Rule, gpu: &Gpu) -> Option<Self> {
        if !rule.is_wide() {
            return None;
        }
        let countings =
            rule.halves().iter().filter_map(Rule::range).map(|half| Counting::new(half, Workgroups::of(gpu)));
        Some(Self {
            halves: countings.map(|counting| Half { counting, uniform: None, round: None, scratch: None }).collect(),
            pacing: Pacing::new(rule.reach()[0] as usize, gpu.is_software()),
        })
    }

    pub(super) fn memory(&self) -> u64 {
        self.halves.iter().map(Half::memory).sum()
    }

    /// Makes the next round (generations planned at once) as short as it can be. Call it before cells change: new cells
    /// may be scattered, and a long round would step a wide margin of tiles around each.
    pub(crate) fn shorten_rounds(&mut self) {
        self.pacing.shorten();
    }

    /// Drops the plan of which tiles to step. Call it when tiles are added or freed, since the plan names their slots.
    pub(crate) fn forget_round(&mut self) {
        for half in &mut self.halves {
            half.round = None;
        }
    }
}

impl GpuTiles {
    /// Sends the GPU one submission that advances a range rule (one with a wide neighbourhood) by at most `limit`
    /// generations. First chooses the tiles to step if the last choice has run out. If nothing can change any more, it
    /// sends no stepping work and reports a period of 1. Fails if the rule `is_too_costly` for a GPU.
    pub(super) fn submit_range(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        // `schedule.horizon` is the generation at which the choice of tiles to step runs out. `is_on_trial` means that
        // the kernels' own self-test is running.
        if self.ranges.as_ref().is_some_and(|ranges| ranges.halves.iter().any(|half| half.counting.is_too_costly())) {
            let what = "step a neighbourhood or lists of counts this irregular; use the simd engine";
            return Err(EngineError::Unsupported { engine: EngineKind::Gpu, what });
        }
        let stages = if self.steppers.is_on_trial() {
            RangeStages::untested(&self.gpu)?
        } else {
            RangeStages::tested(&self.gpu)?
        };
        let pass = Pass::first(setting, 1);
        if self.schedule.generation >= self.schedule.horizon && !self.begin_round(setting, pass)? {
            return Ok(Stepped { period: Some(1), ..Stepped::default() });
        }
        let aim = submission_time(budget);
        let generations = self.mutating(|tiles| tiles.send_patch_batches(&stages, setting, limit, aim))?;
        Ok(Stepped { generations, tracked: self.in_flight.take_tracked(), period: None })
    }

    /// Plans how to step the tiles whose slots are true in `awake`. Groups them into patches (equal rectangles of
    /// tiles), groups those into batches that fit the memory, and allocates scratch memory if the old is too small.
    /// Stores the plan in the half number `half` of `self.ranges`. Does nothing if the present plan has exactly these
    /// tiles.
    fn cut(&mut self, setting: &Setting, half: usize, awake: Vec<bool>) -> Result<(), EngineError> {
        let Some(ranges) = &self.ranges else { return Ok(()) };
        let own = &ranges.halves[half];
        if own.round.as_ref().is_some_and(|round| round.awake == awake) {
            return Ok(());
        }
        let tiles: Vec<Rect> =
            self.directory.used().filter(|&slot| awake[slot as usize]).map(|slot| self.rect(slot)).collect();
        let counting = &own.counting;
        let cut = Cut::new(counting, &tiles);
        let other_bytes = u64::from(self.atlas.slots) * self.atlas.bytes_a_slot() + ranges.memory() - own.memory();
        let roomy = if self.gpu.is_software() { SOFTWARE_BATCH_BYTES } else { HARDWARE_BATCH_BYTES };
        // A larger scratch buffer only saves dispatches, so leave half of the free GPU memory for the board to grow in.
        let affordable = roomy.min((self.gpu.free_memory()? / 2).max(own.memory()));
        // If the memory cap forbids that much scratch memory, use 0 bytes, which asks for the smallest batches.
        let bytes = if self.allowance.permits((other_bytes + affordable).into()) { affordable } else { 0 };
        let quotas = if counting.slides() { SLIDING_QUOTAS } else { 1 };
        let images = cut.images(bytes, quotas * self.in_flight.quota.least() as usize);
        let capacity = cut.capacity(images);
        self.allowance.check((other_bytes + capacity.bytes()).into())?;
        let kept = own.scratch.clone().filter(|old| old.capacity.holds(&capacity));
        let patch_batches = cut.patch_batches(setting.rule.states(), images, &self.directory, &awake);
        let scratch = match kept {
            Some(kept) => kept,
            None => self.new_scratch(half, capacity)?,
        };
        let round = Round {
            awake,
            patch_batches: patch_batches.into_iter().map(|plan| PlannedBatch { plan, groups: None }).collect(),
        };
        if let Some(ranges) = &mut self.ranges {
            ranges.halves[half].round = Some(round);
            ranges.halves[half].scratch = Some(scratch);
        }
        Ok(())
    }

    /// Allocates a range rule's scratch buffer and texture, at the sizes in `capacity`. First drops the old ones and
    /// the plan that uses them, since the memory budget may not have room for both.
    fn new_scratch(&mut self, half: usize, capacity: PatchBatchCapacity) -> Result<RangeScratch, EngineError> {
        if let Some(ranges) = &mut self.ranges {
            ranges.halves[half].round = None;
            ranges.halves[half].scratch = None;
        }
        self.check_budget(capacity.bytes().into())?;
        let [width, height] = capacity.texels;
        let windows = self.gpu.allocating(|device| texture(device, width, height).create_view(&Default::default()))?;
        Ok(RangeScratch { capacity, words: self.scratch(capacity.scratch)?, windows })
    }

    /// Sends one submission with as many planned batches of tiles as should take the time `aim`, and returns the
    /// generations completed, at most `limit`. If that uses up the generations for which the tiles were chosen, it also
    /// asks the GPU to report where cells have changed.
    fn send_patch_batches(
        &mut self,
        stages: &RangeStages,
        setting: &Setting,
        limit: u64,
        aim: Duration,
    ) -> Result<u64, DeviceError> {
        let mut batch = self.batch();
        let mut ranges = self.ranges.take();
        let most = limit.min(self.schedule.horizon - self.schedule.generation);
        let added = ranges.as_mut().map(|ranges| self.add_patch_batches(&mut batch, ranges, stages, setting, most));
        self.ranges = ranges;
        let (parts, done) = added.transpose()?.unwrap_or_default();
        let ends_round = self.schedule.generation == self.schedule.horizon;
        let readback = if ends_round { Some(self.ask_for_readback(&mut batch)) } else { None };
        self.send(batch, Some(Steps { parts, aim, readback }))?;
        Ok(done)
    }

    /// Adds to `batch` an upload of the header and tables that describe one batch of tiles, and empties the CPU's copy
    /// of the tables. Returns two bind groups: for the kernel that gathers cells, and for the kernels that count.
    fn upload_plan(
        &self,
        batch: &mut Batch,
        patch_batch: &mut PatchBatch,
        stages: &RangeStages,
        scratch: &RangeScratch,
        uniform: &Buffer,
    ) -> Result<[BindGroup; 2], DeviceError> {
        let plan = self.upload(batch, &[patch_batch.header])?;
        let tables = self.upload(batch, &std::mem::take(&mut patch_batch.words))?;
        let [plan, tables, words, uniform] = [&plan, &tables, &scratch.words, uniform].map(Buffer::as_entire_binding);
        let windows = BindingResource::TextureView(&scratch.windows);
        Ok([
            bind(&self.gpu.device, &stages.layouts[0], [plan.clone(), tables.clone(), windows.clone()]),
            bind(&self.gpu.device, &stages.layouts[1], [plan, tables, words, windows, uniform]),
        ])
    }

    /// Adds to `batch` the dispatches for the planned batches of tiles, resuming any unfinished generation. It stops
    /// when the submission is full (by its allowed work or its number of parts) or `most` generations are complete.
    /// Returns a record for each batch of tiles added, and the generations completed.
    fn add_patch_batches(
        &mut self,
        batch: &mut Batch,
        ranges: &mut Ranges,
        stages: &RangeStages,
        setting: &Setting,
        most: u64,
    ) -> Result<(Vec<PassPart>, u64), DeviceError> {
        let mut pipelines = Vec::new();
        for Half { counting, .. } in &ranges.halves {
            let compiled = counting.stages().into_iter().map(|stage| Ok((stage, stage.pipeline(&self.gpu)?)));
            pipelines.push(compiled.collect::<Result<Vec<_>, DeviceError>>()?);
        }
        let mut parts = Vec::new();
        let mut slots_spent = 0;
        let mut done = 0;
        let UnfinishedPass { mut pass, mut next } =
            self.schedule.unfinished.unwrap_or(UnfinishedPass { pass: Pass::first(setting, 1), next: 0 });
        while done < most && slots_spent < self.in_flight.quota.slots() && parts.len() < MAX_PARTS {
            let half = usize::from(pass.odd_generation);
            let Half { counting, uniform, round: Some(Round { patch_batches, .. }), scratch: Some(scratch) } =
                &mut ranges.halves[half]
            else {
                unreachable!("a round has been begun, and ends if tiles come or go")
            };
            let uniform = match uniform {
                Some(uniform) => uniform,
                None => uniform.insert(self.upload(batch, &counting.uniform())?),
            };
            let count = patch_batches.len() as u32;
            if let Some(PlannedBatch { plan: patch_batch, groups }) = patch_batches.get_mut(next as usize) {
                let groups = match groups {
                    Some(groups) => groups,
                    None => groups.insert(self.upload_plan(batch, patch_batch, stages, scratch, uniform)?),
                };
                let takes_fingerprint = self.schedule.generation.is_multiple_of(FINGERPRINT_GAP);
                let mut params = self.params_of(pass);
                params.takes_fingerprint = takes_fingerprint.into();
                batch.begin_part(params);
                for (stage, pipeline) in &pipelines[half] {
                    batch.dispatch(
                        pipeline,
                        &self.atlas.groups[0],
                        &groups[stage.group()],
                        patch_batch.groups(*stage, counting.workgroups),
                    );
                }
                parts.push(PassPart {
                    slots: patch_batch.slots(),
                    begins: next == 0,
                    ends: next + 1 == count,
                    takes_fingerprint,
                });
                next += 1;
                slots_spent += patch_batch.slots();
            }
            if next == count {
                self.end_pass(pass);
                pass = pass.then(setting, 1);
                next = 0;
                done += 1;
            }
        }
        self.schedule.unfinished = (next > 0).then_some(UnfinishedPass { pass, next });
        Ok((parts, done))
    }
}
