//! Stepping a range rule.
//!
//! A cell sees further than the tiles around its own, so here the CPU chooses the awake tiles. It takes a survey, wakes
//! every tile that a change could reach in some generations, and has the card step just those for that long.

mod counting;
mod lots;
mod stages;

use std::time::Duration;

use wgpu::{BindGroup, BindingResource, Buffer, TextureView};

use self::counting::Counting;
use self::lots::{Cut, Lot, Room};
pub(super) use self::stages::RangeStages;
pub use self::stages::{RANGE_KERNEL, RangeStage, prove_range};
use super::GpuTiles;
use super::atlas::{Status, texture};
use super::batch::{Batch, MAX_PARTS};
use super::flight::{Part, Steps};
use super::stepping::submission_time;
use crate::device::{DeviceError, Gpu, bind};
use crate::engine::tiled::{EMPTY, Layout, Pass, Slot, Stepped};
use crate::engine::{Budget, EngineError, EngineKind, PAST_64_BITS};
use crate::model::{AnyRule, Rect, Setting};

/// The cells around a change that are woken if that spares surveys, and the most generations between two.
const LOOK_AHEAD: (usize, usize) = (96, 32);

/// The [`Room`] of a lot, on a software adapter, where it should stay in the cache, and on a card.
const LOT_BYTES: (u64, u64) = (8 << 20, 96 << 20);

/// A lot that slides may be so many times the least quota, since a whole strip is only one invocation.
const SLIDING_QUOTAS: usize = 4;

/// Awake tiles, and how they are stepped.
struct Round {
    /// By slot.
    awake: Vec<bool>,
    /// Each with its groups 1, once the card has its plan.
    lots: Vec<(Lot, Option<[BindGroup; 2]>)>,
}

/// What every lot works in, in its turn.
#[derive(Clone)]
struct Scratch {
    room: Room,
    words: Buffer,
    windows: TextureView,
}

pub struct Ranges {
    counting: Counting,
    /// The uniform for sliding, once the card has it.
    uniform: Option<Buffer>,
    round: Option<Round>,
    scratch: Option<Scratch>,
}

impl Ranges {
    /// `None` for a rule of another family.
    pub fn of(rule: &AnyRule, gpu: &Gpu) -> Option<Self> {
        rule.range().map(|rule| Self {
            counting: Counting::new(rule, gpu.is_software()),
            uniform: None,
            round: None,
            scratch: None,
        })
    }

    pub fn memory(&self) -> u64 {
        self.scratch.as_ref().map_or(0, |scratch| scratch.room.bytes())
    }

    /// Call when tiles come or go.
    pub fn forget_round(&mut self) {
        self.round = None;
    }
}

/// The least rectangle around the squares that a word of a [`Status`] names, in a tile whose cells are `tile`.
fn marked(tile: &Rect, squares: u32) -> Option<Rect> {
    let columns = (0..8).fold(0, |all, row| all | squares >> (4 * row) & 15);
    let [right, bottom] = [columns.checked_ilog2()?, squares.ilog2() / 4].map(|last| i64::from(last) * 32 + 31);
    let [left, top] = [columns.trailing_zeros(), squares.trailing_zeros() / 4].map(|first| i64::from(first) * 32);
    Some(Rect { min: tile.min.offset(left, top), max: tile.min.offset(right, bottom) })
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
        let generations = self.changing(|tiles| tiles.send_lots(&stages, setting, limit, aim))?;
        Ok(Stepped { generations, tracked: self.flight.take_tracked(), period: None })
    }

    /// Chooses the tiles for the next generations, from a survey. Returns whether there are any.
    fn begin_round(&mut self, setting: &Setting, pass: Pass) -> Result<bool, EngineError> {
        let statuses: Vec<Status> = self.fetch(self.batch(), &self.atlas.sides[0].status.clone())?;
        self.note_footprint(&statuses);
        let (layout, reach) = (self.directory.layout, setting.rule.reach().map(|reach| reach as usize));
        // Only if each pass is the same as the last does a tile stay as it is while nothing near it changes.
        let is_steady = self.schedule.last == Some(pass) && pass.then(setting, 1) == pass;
        let near = |tiles: &Self, generations: usize, squares: fn(&Status) -> u32| {
            let area = |slot: Slot| {
                marked(&tiles.rect(slot), squares(statuses.get(slot as usize)?))?.intersection(&layout.extent)
            };
            layout.near(tiles.directory.used().filter_map(area), reach.map(|reach| reach * generations))
        };
        let stirring = if is_steady { |status: &Status| status.changed } else { |status: &Status| status.occupied };
        // On a small torus, the margin should not go round and round.
        let (width, height) = layout.topology.size();
        let ahead = [width, height].into_iter().flatten().fold(LOOK_AHEAD.0, |least, side| least.min(side as usize));
        let mut generations = if self.schedule.last.is_some() { (ahead / reach[0]).clamp(1, LOOK_AHEAD.1) } else { 1 };
        let mut tiles = near(self, generations, stirring)
            .ok_or(EngineError::Unsupported { engine: EngineKind::Gpu, what: PAST_64_BITS })?;
        tiles.sort_unstable();
        tiles.dedup();
        self.add(tiles.clone())?;

        let mut awake = vec![false; self.directory.slots()];
        tiles.iter().for_each(|&tile| awake[self.directory.find(tile) as usize] = true);
        awake[self.work.tracked_slot as usize] = self.work.tracked_slot != EMPTY;
        let may_free = self.schedule.last.is_some() && !Layout::needs_every_tile(setting);
        for slot in self.directory.used().filter(|&slot| !awake[slot as usize]).collect::<Vec<Slot>>() {
            // Only after a whole pass is an unchanged, empty tile known to be clear in both textures.
            if may_free && statuses[slot as usize].occupied | statuses[slot as usize].changed == 0 {
                self.free(slot);
            } else {
                awake[slot as usize] = !is_steady;
            }
        }
        let count = awake.iter().filter(|&&awake| awake).count();
        if count as u128 == layout.count(&layout.extent) {
            generations = LOOK_AHEAD.1;
        }
        if count == 0 && is_steady {
            return Ok(false);
        }
        self.cut(setting, awake)?;
        self.schedule.horizon = self.schedule.generation + generations as u64;
        Ok(true)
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
        let fits = |bytes: &u64| self.allowance.permits((board + bytes).into());
        let bytes = Some(if self.gpu.is_software() { LOT_BYTES.0 } else { LOT_BYTES.1 }).filter(fits).unwrap_or(0);
        let quotas = if counting.slides() { SLIDING_QUOTAS } else { 1 };
        let images = cut.images(bytes, quotas * self.flight.quota.least() as usize);
        let room = cut.room(images);
        self.allowance.check((board + room.bytes()).into())?;
        let kept = ranges.scratch.clone().filter(|old| old.room.holds(&room));
        let scratch = kept.map_or_else(|| self.range_scratch(room), Ok)?;
        let lots = cut.lots(setting.rule.states(), images, &self.directory, &awake);
        let round = Round { awake, lots: lots.into_iter().map(|lot| (lot, None)).collect() };
        if let Some(ranges) = &mut self.ranges {
            (ranges.round, ranges.scratch) = (Some(round), Some(scratch));
        }
        Ok(())
    }

    fn range_scratch(&self, room: Room) -> Result<Scratch, DeviceError> {
        let [width, height] = room.texels;
        let windows = self.gpu.allocating(|device| texture(device, width, height).create_view(&Default::default()))?;
        Ok(Scratch { room, words: self.scratch(room.scratch)?, windows })
    }

    /// Submits as many lots as should take the time of `aim`, and returns the generations that they complete.
    fn send_lots(
        &mut self,
        stages: &RangeStages,
        setting: &Setting,
        limit: u64,
        aim: Duration,
    ) -> Result<u64, DeviceError> {
        let (mut batch, mut ranges) = (self.batch(), self.ranges.take());
        let most = limit.min(self.schedule.horizon - self.schedule.generation);
        let added = ranges.as_mut().map(|ranges| self.add_lots(&mut batch, ranges, stages, setting, most));
        self.ranges = ranges;
        let (parts, done) = added.transpose()?.unwrap_or_default();
        self.send(batch, Some(Steps { parts, aim, survey: None }))?;
        Ok(done)
    }

    fn add_lots(
        &mut self,
        batch: &mut Batch,
        ranges: &mut Ranges,
        stages: &RangeStages,
        setting: &Setting,
        most: u64,
    ) -> Result<(Vec<Part>, u64), DeviceError> {
        let Ranges { counting, uniform, round: Some(Round { lots, .. }), scratch: Some(scratch) } = ranges else {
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
        while done < most && spent < self.flight.quota.slots() && parts.len() < MAX_PARTS {
            let count = lots.len() as u32;
            if let Some((lot, groups)) = lots.get_mut(next as usize) {
                let groups = match groups {
                    Some(groups) => groups,
                    None => {
                        let plan = self.upload(batch, &[lot.header])?;
                        let tables = self.upload(batch, &std::mem::take(&mut lot.words))?;
                        let [plan, tables, words, uniform] =
                            [&plan, &tables, &scratch.words, &*uniform].map(Buffer::as_entire_binding);
                        let (device, windows) = (&self.gpu.device, BindingResource::TextureView(&scratch.windows));
                        groups.insert([
                            bind(device, &stages.layouts[0], [plan.clone(), tables.clone(), windows.clone()]),
                            bind(device, &stages.layouts[1], [plan, tables, words, windows, uniform]),
                        ])
                    }
                };
                batch.begin_part(self.work_of(pass));
                for (stage, pipeline) in &pipelines {
                    batch.dispatch(
                        pipeline,
                        &self.atlas.groups[0],
                        &groups[stage.group()],
                        lot.groups(*stage, self.gpu.is_software()),
                    );
                }
                parts.push(Part {
                    slots: lot.slots(),
                    begins: next == 0,
                    ends: next + 1 == count,
                    takes_fingerprint: false,
                });
                (next, spent) = (next + 1, spent + lot.slots());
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
