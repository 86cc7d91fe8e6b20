//! A search on a GPU. The GPU hashes the seeds, steps the soups until they sleep, and counts the common objects.
//!
//! It proves a soup settled just as an arena does, or else hands it back to the CPU, with its cells if it can. It knows
//! objects only from the [`forms`] that the CPU has taught it, and sends back the shape of any other.

mod capacity;
mod forms;
mod kernels;
mod layout;
mod opening;
mod reading;
mod seeds;

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{Zeroable, bytes_of};
use glidefield_analysis::Catalogue;
use glidefield_device::{DeviceError, Gpu, Submission};
pub use kernels::Stage;
pub(super) use opening::PendingGpuSearch;
pub(super) use reading::SoupOutcome;

use self::capacity::SearchCapacity;
use self::forms::Forms;
use self::layout::{FALLBACK_REASONS, LOOKS, PASSES, SearchReport, SoupOrder};
use super::Shard;

/// The submissions that are queued at once, so that the GPU never waits for the CPU.
const QUEUED: usize = 2;

pub(super) struct GpuSearch {
    gpu: Gpu,
    pipelines: Vec<wgpu::ComputePipeline>,
    capacity: SearchCapacity,
    forms: Forms,
    catalogue: Catalogue,
    shard: Shard,
    /// Each with its serial number, and the buffer that its report comes in.
    queued: VecDeque<(Submission, u32, wgpu::Buffer)>,
    spare: Vec<wgpu::Buffer>,
    serial: u32,
    /// The soups that have been sent and have not come back, and the turn after the latest.
    running: u32,
    next_turn: u64,
    free_tiles: u32,
}

impl GpuSearch {
    /// The most soups that it runs at once.
    pub(crate) fn slots(&self) -> u32 {
        self.capacity.slots
    }

    /// Teaches it the small bodies of a catalogue.
    pub(crate) fn learn(&mut self, catalogue: &Catalogue) {
        self.forms.learn(catalogue);
    }

    /// Begins as many soups as there is room for, of those that it can `take`, and waits for the oldest submission.
    /// `note` is given each turn that has ended, and how. Returns whether there was work to do.
    pub(crate) fn advance(
        &mut self,
        take: &mut impl FnMut(u64) -> Range<u64>,
        note: &mut impl FnMut(u64, SoupOutcome<'_>),
    ) -> Result<bool, DeviceError> {
        while self.queued.len() < QUEUED {
            let turns = take(self.capacity.admits(self.running, self.free_tiles).into());
            if turns.is_empty() && self.running == 0 {
                break;
            }
            self.submit(turns)?;
        }
        let Some((submission, serial, staging)) = self.queued.pop_front() else { return Ok(false) };
        let gpu = self.gpu.clone();
        gpu.wait(&submission)?;
        gpu.contents(&staging, |bytes| self.read(bytes, serial, note))?
            .ok_or_else(|| gpu.fail(DeviceError::Dropped))?;
        staging.unmap();
        self.spare.push(staging);
        Ok(true)
    }

    fn submit(&mut self, turns: Range<u64>) -> Result<(), DeviceError> {
        let (gpu, capacity, count) = (&self.gpu, &self.capacity, (turns.end - turns.start) as u32);
        (self.serial, self.running) = (self.serial.wrapping_add(1), self.running + count);
        self.next_turn = self.next_turn.max(turns.end);
        let first = if count > 0 { self.shard.number(turns.start) } else { 0 };
        let [number, stride] = [first, self.shard.count].map(seeds::digits);
        let order = SoupOrder { serial: self.serial, turn: turns.start as u32, count, number, stride };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let report = SearchReport { order, ..SearchReport::zeroed() };
        encoder.copy_buffer_to_buffer(&gpu.source(bytes_of(&report))?, 0, &capacity.report, 0, None);
        for (offset, bytes) in self.forms.take_news() {
            encoder.copy_buffer_to_buffer(&gpu.source(bytes)?, 0, &capacity.known, offset, None);
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut dispatch = |stage: Stage, steps: &mut dyn Iterator<Item = u32>| {
            pass.set_pipeline(&self.pipelines[stage as usize]);
            for step in steps {
                pass.set_bind_group(0, &capacity.bindings, &[step * capacity::PLAN_BYTES]);
                pass.dispatch_workgroups(capacity.groups(stage, self.running), 1, 1);
            }
        };
        dispatch(Stage::Seed, &mut (0..1));
        for _ in 0..LOOKS {
            dispatch(Stage::Step, &mut (0..PASSES));
            dispatch(Stage::Look, &mut (0..1));
        }
        Stage::ALL[Stage::End as usize..].iter().for_each(|&stage| dispatch(stage, &mut (0..1)));
        drop(pass);
        let staging = self.spare.pop().map_or_else(|| gpu.staging(capacity.report.size()), Ok)?;
        encoder.copy_buffer_to_buffer(&capacity.report, 0, &staging, 0, None);
        self.queued.push_back((gpu.submit_unmarked(encoder, &staging)?, self.serial, staging));
        Ok(())
    }
}

impl Drop for GpuSearch {
    fn drop(&mut self) {
        log::info!(
            "soups on the card: {:?}",
            FALLBACK_REASONS.iter().zip(self.capacity.fallback_reasons).collect::<Vec<_>>()
        );
        // A process that ends while a software adapter works may crash in it.
        if let Some(Err(error)) = self.queued.back().map(|(last, ..)| self.gpu.wait(last)) {
            log::debug!("leaving the card: {error}");
        }
    }
}
