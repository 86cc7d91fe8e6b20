//! Stepping a range rule.
//!
//! A cell sees further than the tiles around its own, so here the CPU chooses the awake tiles, for a round of some
//! generations at a time (`rounds`). Those tiles are cut into patches, and those are put in batches (`patch_batches`),
//! which this module submits.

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
use super::batch::{Batch, MAX_PARTS};
use super::in_flight::{PassPart, Steps};
use super::stepping::submission_time;
use crate::tiled::{Pass, Stepped};
use crate::{Budget, EngineError, EngineKind};

/// The [`PatchBatchCapacity`] of a patch batch, on a software adapter, where it should stay in the cache, and on a
/// hardware GPU.
const PATCH_BATCH_BYTES: (u64, u64) = (8 << 20, 96 << 20);

/// A patch batch that slides may be so many times the least quota, since its few stages keep their totals in registers.
const SLIDING_QUOTAS: usize = 4;

/// Generations from one fingerprint to the next. Each costs an atomic addition for every invocation.
const FINGERPRINT_GAP: u64 = 64;

/// Awake tiles, and how they are stepped.
struct Round {
    /// By slot.
    awake: Vec<bool>,
    /// Each with its groups 1, once the GPU has its plan.
    patch_batches: Vec<(PatchBatch, Option<[BindGroup; 2]>)>,
}

/// What every patch batch works in, in its turn.
#[derive(Clone)]
struct RangeScratch {
    room: PatchBatchCapacity,
    words: Buffer,
    windows: TextureView,
}

pub(crate) struct Ranges {
    counting: Counting,
    pacing: Pacing,
    /// The uniform for sliding, once the GPU has it.
    uniform: Option<Buffer>,
    round: Option<Round>,
    scratch: Option<RangeScratch>,
}

impl Ranges {
    /// `None` for a rule of another family.
    pub(super) fn of(rule: &Rule, gpu: &Gpu) -> Option<Self> {
        rule.range().map(|rule| Self {
            counting: Counting::new(rule, Workgroups::of(gpu)),
            pacing: Pacing::new(rule.neighbourhood.reach()[0] as usize, gpu.is_software()),
            uniform: None,
            round: None,
            scratch: None,
        })
    }

    pub(super) fn memory(&self) -> u64 {
        self.scratch.as_ref().map_or(0, |scratch| scratch.room.bytes())
    }

    /// Call before cells change. New ones may be scattered, and each would wake a long round's margin of tiles.
    pub(crate) fn shorten_rounds(&mut self) {
        self.pacing.shorten();
    }

    /// Call when tiles come or go.
    pub(crate) fn forget_round(&mut self) {
        self.round = None;
    }
}

impl GpuTiles {
    /// Sends one submission towards at most `limit` generations.
    pub(super) fn submit_range(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Stepped, EngineError> {
        if self.ranges.as_ref().is_some_and(|ranges| ranges.counting.is_too_costly()) {
            let what = "step a neighbourhood or lists of counts this irregular; use the simd engine";
            return Err(EngineError::Unsupported { engine: EngineKind::Gpu, what });
        }
        let stages = if self.steppers.is_on_trial() { RangeStages::untested } else { RangeStages::tested }(&self.gpu)?;
        let pass = Pass::first(setting, 1);
        if self.schedule.generation >= self.schedule.horizon && !self.begin_round(setting, pass)? {
            return Ok(Stepped { period: Some(1), ..Stepped::default() });
        }
        let aim = submission_time(budget);
        let generations = self.changing(|tiles| tiles.send_patch_batches(&stages, setting, limit, aim))?;
        Ok(Stepped { generations, tracked: self.in_flight.take_tracked(), period: None })
    }

    /// Makes a round of the `awake` slots, unless the last was of the same.
    fn cut(&mut self, setting: &Setting, awake: Vec<bool>) -> Result<(), EngineError> {
        let Some(ranges) = self.ranges.as_ref().filter(|it| it.round.as_ref().is_none_or(|round| round.awake != awake))
        else {
            return Ok(());
        };
        let tiles: Vec<Rect> =
            self.directory.used().filter(|&slot| awake[slot as usize]).map(|slot| self.rect(slot)).collect();
        let (counting, cut) = (&ranges.counting, Cut::new(&ranges.counting, &tiles));
        let board = u64::from(self.atlas.slots) * self.atlas.bytes_a_slot();
        let roomy = if self.gpu.is_software() { PATCH_BATCH_BYTES.0 } else { PATCH_BATCH_BYTES.1 };
        // More room only saves dispatches, so half of what is free is left for the board to grow in.
        let affordable = roomy.min((self.gpu.free_memory()? / 2).max(ranges.memory()));
        let bytes = if self.allowance.permits((board + affordable).into()) { affordable } else { 0 };
        let quotas = if counting.slides() { SLIDING_QUOTAS } else { 1 };
        let images = cut.images(bytes, quotas * self.in_flight.quota.least() as usize);
        let room = cut.room(images);
        self.allowance.check((board + room.bytes()).into())?;
        let kept = ranges.scratch.clone().filter(|old| old.room.holds(&room));
        let patch_batches = cut.patch_batches(setting.rule.states(), images, &self.directory, &awake);
        let scratch = match kept {
            Some(kept) => kept,
            None => self.new_scratch(room)?,
        };
        let round =
            Round { awake, patch_batches: patch_batches.into_iter().map(|patch_batch| (patch_batch, None)).collect() };
        if let Some(ranges) = &mut self.ranges {
            (ranges.round, ranges.scratch) = (Some(round), Some(scratch));
        }
        Ok(())
    }

    /// Gives up the old scratch first, since the budget may not have room for both.
    fn new_scratch(&mut self, room: PatchBatchCapacity) -> Result<RangeScratch, EngineError> {
        if let Some(ranges) = &mut self.ranges {
            ranges.round = None;
            ranges.scratch = None;
        }
        self.check_budget(room.bytes().into())?;
        let [width, height] = room.texels;
        let windows = self.gpu.allocating(|device| texture(device, width, height).create_view(&Default::default()))?;
        Ok(RangeScratch { room, words: self.scratch(room.scratch)?, windows })
    }

    /// Submits as many patch batches as should take the time of `aim`, and returns the generations that they complete.
    fn send_patch_batches(
        &mut self,
        stages: &RangeStages,
        setting: &Setting,
        limit: u64,
        aim: Duration,
    ) -> Result<u64, DeviceError> {
        let (mut batch, mut ranges) = (self.batch(), self.ranges.take());
        let most = limit.min(self.schedule.horizon - self.schedule.generation);
        let added = ranges.as_mut().map(|ranges| self.add_patch_batches(&mut batch, ranges, stages, setting, most));
        self.ranges = ranges;
        let (parts, done) = added.transpose()?.unwrap_or_default();
        let ends_round = self.schedule.generation == self.schedule.horizon;
        let readback = ends_round.then(|| self.ask_for_readback(&mut batch));
        self.send(batch, Some(Steps { parts, aim, readback }))?;
        Ok(done)
    }

    fn add_patch_batches(
        &mut self,
        batch: &mut Batch,
        ranges: &mut Ranges,
        stages: &RangeStages,
        setting: &Setting,
        most: u64,
    ) -> Result<(Vec<PassPart>, u64), DeviceError> {
        let Ranges { counting, uniform, round: Some(Round { patch_batches, .. }), scratch: Some(scratch), .. } = ranges
        else {
            unreachable!("a round has been begun, and ends if tiles come or go")
        };
        let compiled = counting.stages().into_iter().map(|stage| Ok((stage, stage.pipeline(&self.gpu)?)));
        let pipelines = compiled.collect::<Result<Vec<_>, DeviceError>>()?;
        let uniform = match uniform {
            Some(uniform) => uniform,
            None => uniform.insert(self.upload(batch, &counting.uniform())?),
        };
        let (mut parts, mut spent, mut done) = (Vec::new(), 0, 0);
        let (mut pass, mut next) = self.schedule.in_hand.unwrap_or((Pass::first(setting, 1), 0));
        while done < most && spent < self.in_flight.quota.slots() && parts.len() < MAX_PARTS {
            let count = patch_batches.len() as u32;
            if let Some((patch_batch, groups)) = patch_batches.get_mut(next as usize) {
                let groups = match groups {
                    Some(groups) => groups,
                    None => {
                        let plan = self.upload(batch, &[patch_batch.header])?;
                        let tables = self.upload(batch, &std::mem::take(&mut patch_batch.words))?;
                        let [plan, tables, words, uniform] =
                            [&plan, &tables, &scratch.words, &*uniform].map(Buffer::as_entire_binding);
                        let (device, windows) = (&self.gpu.device, BindingResource::TextureView(&scratch.windows));
                        groups.insert([
                            bind(device, &stages.layouts[0], [plan.clone(), tables.clone(), windows.clone()]),
                            bind(device, &stages.layouts[1], [plan, tables, words, windows, uniform]),
                        ])
                    }
                };
                let takes_fingerprint = self.schedule.generation.is_multiple_of(FINGERPRINT_GAP);
                let mut work = self.work_of(pass);
                work.takes_fingerprint = takes_fingerprint.into();
                batch.begin_part(work);
                for (stage, pipeline) in &pipelines {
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
                (next, spent) = (next + 1, spent + patch_batch.slots());
            }
            if next == count {
                self.end_pass(pass);
                (pass, next, done) = (pass.then(setting, 1), 0, done + 1);
            }
        }
        self.schedule.in_hand = (next > 0).then_some((pass, next));
        Ok((parts, done))
    }
}
