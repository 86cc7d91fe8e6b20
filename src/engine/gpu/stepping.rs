//! Turning passes into submissions of a few milliseconds each.
//!
//! A submission holds many passes over a small board, or part of one pass over a large board. The GPU lists the
//! awake tiles and sizes its own dispatches, so it never waits for the CPU between passes.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use wgpu::BufferUsages;

use super::atlas::{MAX_PARTS, buffer};
use super::kernels::{Kernels, Recipe, Stepper, Work};
use super::{GpuTiles, RuleKernel};
use crate::device::{Gpu, bind};
use crate::engine::tiled::{EMPTY, Pass, Progress};
use crate::engine::{Budget, EngineError};
use crate::model::{Join, Setting};

/// Short enough that a display never queues behind a submission.
const SUBMISSION: Duration = Duration::from_millis(4);

/// The same when nobody waits on the budget: long enough to hide the cost of submitting.
const LONG_SUBMISSION: Duration = Duration::from_millis(20);

/// A rule is compiled once it has run this long through the uniform. Short jobs never pay for a compiler.
const WORTH_COMPILING: Duration = Duration::from_millis(50);

/// The most slots in a part, so that one dimension of a dispatch holds them.
const MAX_PART: u32 = 1 << 15;

/// `Queue` in `wake.wgsl`: indirect arguments, and a length.
const EMPTY_QUEUE: [u32; 4] = [0, 1, 1, 0];

pub struct Pace {
    /// The last whole pass, unless every tile must be stepped again.
    pub last: Option<Pass>,
    /// A pass that has been begun, and the first slot that it has yet to step.
    in_hand: Option<(Pass, u32)>,
    /// Generations for which all the tiles that may be reached exist.
    safe: u32,
    /// Slots a submission, found by timing them; and the least and most that it may be.
    quota: u32,
    quotas: (u32, u32),
    in_flight: Option<wgpu::SubmissionIndex>,
    /// How long the current rule has run through the uniform.
    uncompiled: Duration,
    compiler: Option<JoinHandle<()>>,
    queues: wgpu::Buffer,
    /// Group 1 of the wake and the step kernels.
    groups: [wgpu::BindGroup; 2],
}

impl Pace {
    pub fn new(gpu: &Gpu, kernels: &Kernels, tracked_count: &wgpu::Buffer) -> Self {
        let device = &gpu.device;
        let queues = buffer(
            device,
            (2 * MAX_PARTS * size_of_val(&EMPTY_QUEUE)) as u64,
            BufferUsages::STORAGE | BufferUsages::INDIRECT,
        );
        let groups = [
            bind(device, &kernels.queues, [queues.as_entire_binding()]),
            bind(device, &kernels.pair, [queues.as_entire_binding(), tracked_count.as_entire_binding()]),
        ];
        // Sleeping tiles raise the quota. At the most, all waking at once still takes well under a driver's patience.
        let quotas = if gpu.is_software() { (64, 1 << 17) } else { (2048, 1 << 18) };
        let uncompiled = Duration::ZERO;
        Self {
            last: None,
            in_hand: None,
            safe: 0,
            quota: quotas.0,
            quotas,
            in_flight: None,
            uncompiled,
            compiler: None,
            queues,
            groups,
        }
    }

    /// Call before cells change. A pass that is given up has spoiled the older texture, so every tile must wake.
    pub fn interrupt(&mut self) {
        self.safe = 0;
        self.quota = self.quotas.0;
        if self.in_hand.take().is_some() {
            self.last = None;
        }
    }

    /// Call when the rule changes.
    pub fn restart(&mut self) {
        self.interrupt();
        (self.last, self.uncompiled) = (None, Duration::ZERO);
    }
}

impl Drop for Pace {
    /// A process that ends while a driver compiles may crash in it.
    fn drop(&mut self) {
        self.compiler.take().map(JoinHandle::join);
    }
}

/// The kernels for inner tiles and for special ones. With no first, the second steps all.
type Steppers = [Option<Stepper>; 2];

impl GpuTiles {
    /// The compiled kernels if they are ready, and otherwise the one that follows the rule uniform.
    fn steppers(&mut self, setting: &Setting) -> Result<(Steppers, bool), EngineError> {
        let layout = &self.directory.layout;
        let any_special = self.work.tracked_slot != EMPTY || layout.has_rim();
        let mut recipes: Vec<Recipe> = vec![(setting.rule, self.shape, false)];
        recipes.extend(any_special.then_some((setting.rule, self.shape, true)));
        let compiled: Option<Vec<Stepper>> = match self.rule_kernel {
            RuleKernel::Uniform => None,
            RuleKernel::Compiled => {
                Some(recipes.iter().map(|&recipe| self.kernels.compile(&self.gpu, recipe)).collect::<Result<_, _>>()?)
            }
            RuleKernel::Background => {
                recipes.iter().map(|&recipe| self.kernels.pending(recipe).get()?.clone().ok()).collect()
            }
        };
        if let Some(compiled) = compiled {
            return Ok(([compiled.first().cloned(), compiled.get(1).cloned()], true));
        }
        let idle = self.pace.compiler.as_ref().is_none_or(JoinHandle::is_finished);
        if self.rule_kernel == RuleKernel::Background && self.pace.uncompiled >= WORTH_COMPILING && idle {
            let (gpu, kernels) = (self.gpu.clone(), Arc::clone(&self.kernels));
            // If it fails, the uniform goes on serving.
            let compile = move || recipes.into_iter().for_each(|recipe| drop(kernels.compile(&gpu, recipe)));
            self.pace.compiler = std::thread::Builder::new().spawn(compile).ok();
            self.pace.uncompiled = Duration::ZERO;
        }
        Ok(([None, Some(self.kernels.uniform(&self.gpu)?)], false))
    }

    /// Sends one submission towards at most `limit` generations.
    pub(super) fn submit_passes(
        &mut self,
        setting: &Setting,
        limit: u64,
        budget: &Budget,
    ) -> Result<Progress, EngineError> {
        let depth = self.directory.layout.depth();
        let length = |left: u64| left.min(depth.into()) as u32;
        let mut pass = Pass::first(setting, length(limit));
        if self.pace.in_hand.is_some_and(|(begun, _)| begun != pass) {
            self.pace.interrupt();
        }
        if self.directory.is_full() {
            self.pace.safe = u32::MAX;
        } else if self.pace.safe < pass.generations {
            let still;
            (self.pace.safe, still) = self.survey()?;
            if still && self.pace.last == Some(pass) && self.work.tracked_slot == EMPTY {
                return Ok(Progress { period: Some(pass.generations), ..Progress::default() });
            }
        }
        self.send_directory()?;
        let (steppers, compiled) = self.steppers(setting)?;
        let started = Instant::now();

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let (mut parts, mut room, mut progress) = (Vec::new(), self.pace.quota, Progress::default());
        let slots = self.directory.slots() as u32;
        while room > 0 && parts.len() < MAX_PARTS && progress.generations < limit && pass.generations <= self.pace.safe
        {
            if self.pace.in_hand.is_none() && self.pace.last != Some(pass) && self.pace.last.is_some() {
                // The quota may have been learned from sleeping tiles, and now all wake. A slow GPU must still
                // finish before its driver gives it up.
                self.pace.quota = self.pace.quota.min(self.pace.quotas.0 * 16);
                room = room.min(self.pace.quota);
            }
            let first = self.pace.in_hand.map_or(0, |(_, first)| first);
            let count = (slots - first).min(MAX_PART).min(room.max(self.pace.quotas.0));
            parts.push(self.part(pass, first, count, parts.len(), &steppers));
            self.encode(&mut encoder, parts.len() - 1, first, count, &steppers);
            room = room.saturating_sub(count);
            self.pace.in_hand = (first + count < slots).then_some((pass, first + count));
            if self.pace.in_hand.is_none() {
                self.atlas.turn();
                self.tallies = None;
                self.pace.last = Some(pass);
                self.pace.safe -= pass.generations;
                progress.generations += u64::from(pass.generations);
                pass = pass.then(setting, length(limit - progress.generations));
            }
        }
        self.gpu.write(&self.atlas.work, 0, &parts);
        self.gpu.write(&self.pace.queues, 0, &vec![EMPTY_QUEUE; 2 * parts.len()]);
        self.finish(encoder, progress.generations == limit, &mut progress)?;

        let (took, wanted) = (
            started.elapsed(),
            budget.remaining().map_or(LONG_SUBMISSION, |left| left.clamp(SUBMISSION, LONG_SUBMISSION)),
        );
        if !compiled {
            self.pace.uncompiled += took;
        }
        if took > 2 * wanted {
            self.pace.quota = (self.pace.quota / 2).max(self.pace.quotas.0);
        } else if took < wanted && room == 0 {
            self.pace.quota = (self.pace.quota * 2).min(self.pace.quotas.1);
        }
        Ok(progress)
    }

    /// Submits, and waits for the submission before: so at most two are in flight. The last of a run is waited for too.
    fn finish(
        &mut self,
        encoder: wgpu::CommandEncoder,
        last: bool,
        progress: &mut Progress,
    ) -> Result<(), EngineError> {
        let submission = self.gpu.submit(encoder);
        let awaited = if last { Some(submission) } else { self.pace.in_flight.replace(submission) };
        awaited.map_or(Ok(()), |awaited| self.gpu.wait(awaited))?;
        if self.work.tracked_slot != EMPTY && progress.generations > 0 {
            let total = self.download::<u32>(&self.tracked_whole, 1)?[0];
            progress.tracked = total.wrapping_sub(std::mem::replace(&mut self.tracked_seen, total)).into();
        }
        Ok(())
    }

    fn part(&self, pass: Pass, first: u32, count: u32, index: usize, steppers: &Steppers) -> Work {
        let mut work = self.work;
        (work.border, work.generations) = (pass.outside, pass.generations);
        work.background = [pass.backgrounds.0, pass.backgrounds.1].map(|live| u32::MAX * u32::from(live));
        work.walled = (self.directory.layout.topology.join() == Join::Plane).into();
        (work.first, work.count, work.queue) = (first, count, 2 * index as u32);
        work.wake_all = (self.pace.last != Some(pass)).into();
        work.one_list = steppers[0].is_none().into();
        work.tiles_a_group =
            steppers.each_ref().map(|stepper| stepper.as_ref().map_or(1, |stepper| stepper.tiles_a_group));
        work
    }

    fn encode(&self, encoder: &mut wgpu::CommandEncoder, index: usize, first: u32, count: u32, steppers: &Steppers) {
        let seams = first == 0 && !self.seams.strips.is_empty();
        if seams {
            encoder.clear_buffer(&self.atlas.seams, 0, None);
        }
        let tracking = self.work.tracked_slot != EMPTY;
        if tracking && first == 0 {
            encoder.copy_buffer_to_buffer(&self.tracked_whole, 0, &self.tracked_count, 0, 4);
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.atlas.groups[0], &[(index * size_of::<Work>()) as u32]);
        if let Some((strips, length)) = self.seams.sent.as_ref().filter(|_| seams) {
            pass.set_pipeline(&self.kernels.seam);
            pass.set_bind_group(1, strips, &[]);
            pass.dispatch_workgroups(length.div_ceil(64), 1, 1);
        }
        pass.set_pipeline(&self.kernels.wake);
        pass.set_bind_group(1, &self.pace.groups[0], &[]);
        pass.dispatch_workgroups(count.div_ceil(64), 1, 1);
        pass.set_bind_group(1, &self.pace.groups[1], &[]);
        for (queue, stepper) in (2 * index..).zip(steppers) {
            if let Some(stepper) = stepper {
                pass.set_pipeline(&stepper.pipeline);
                pass.dispatch_workgroups_indirect(&self.pace.queues, (queue * size_of_val(&EMPTY_QUEUE)) as u64);
            }
        }
        drop(pass);
        if tracking && first + count == self.directory.slots() as u32 {
            encoder.copy_buffer_to_buffer(&self.tracked_count, 0, &self.tracked_whole, 0, 4);
        }
    }
}
