//! A soup search on a GPU. The GPU hashes the seeds, steps the soups until they sleep, and counts the common objects.
//!
//! Thousands of soups run at once, each in a *slot*. A submission runs each [`Stage`] in order: it begins soups in the
//! free slots, steps all soups by 256 generations, and takes the census of those that have ended. Two submissions are
//! queued at a time, and each sends back a report. The cells stay on the GPU, so a usual soup costs the CPU only a few
//! words of that report. `shaders/search/shared.wgsl` describes the data.
//!
//! | Kernel | Work |
//! | --- | --- |
//! | `seed` | Hashes a soup's text, and lays the soup out in a free slot. |
//! | `pass_over` | Steps each awake tile of 24 × 24 cells by four generations. One invocation holds the tile and its halo in 32 registers, so it needs no subgroup or barrier. All soups share one pool of tiles. |
//! | `look` | Every 32 generations: lifts spaceships off the board, puts back those that something might touch, and sees whether the soup sleeps. |
//! | `end`, `trace` | List the tiles of a soup that sleeps, and find its *envelope*: the cells that are live in any phase. |
//! | `count`, for islands | Looks up each group of touching cells of the envelope. In most soups all are common objects. |
//! | `count`, for clusters | In the other soups, does the same for cells up to two apart. |
//! | `release` | Reports the soup, and frees its tiles. |
//!
//! The GPU does only the easy cases. It proves a soup settled just as an arena does, or else *hands it back* to the
//! CPU, with its cells if they are still right. It never names an object itself: it knows only the [`forms`] that the
//! CPU has taught it, and sends back the shape of any other. So the census is the same as the CPU's alone would be.
//!
//! The GPU is not taken on trust. It must first match the CPU on some soups (see [`opening`]), and each report must
//! show that every dispatch ran.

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

/// How many command submissions are queued on the GPU at once, so that the GPU never waits for the CPU.
const QUEUED: usize = 2;

/// Commands that were submitted to the GPU, and whose report of finished soups has not been read yet.
struct QueuedSubmission {
    submission: Submission,
    /// The submission's serial number, which the GPU's report on it must repeat.
    serial: u32,
    /// The CPU-readable buffer into which the GPU's report on this submission is copied.
    staging: wgpu::Buffer,
}

/// A GPU that is set up to run many soups at once, with the work that is queued on it.
pub(super) struct GpuSearch {
    gpu: Gpu,
    pipelines: Vec<wgpu::ComputePipeline>,
    capacity: SearchCapacity,
    forms: Forms,
    catalogue: Catalogue,
    shard: Shard,
    queued: VecDeque<QueuedSubmission>,
    /// Staging buffers that can be used again.
    spare: Vec<wgpu::Buffer>,
    /// The serial number of the latest submission.
    serial: u32,
    /// How many soups have been sent to the GPU and not yet reported as ended.
    running: u32,
    /// One more than the highest index, within the shard, of a soup that was sent to the GPU.
    next_turn: u64,
    /// How many tiles (of 24 × 24 cells) in the GPU's shared pool were unused at its last report.
    free_tiles: u32,
}

impl GpuSearch {
    /// The most soups that the GPU runs at once.
    pub(crate) fn slots(&self) -> u32 {
        self.capacity.slots
    }

    /// Adds the small repeating clusters that `catalogue` has cached to those that the GPU can recognise.
    pub(crate) fn learn(&mut self, catalogue: &Catalogue) {
        self.forms.learn(catalogue);
    }

    /// Fills the GPU's queue of submissions, and then waits for the oldest and reads its report. Returns `false` if
    /// there was no work to do.
    ///
    /// `take` is told how many new soups there is room for, and returns the indices, within the shard, of those to
    /// begin. `note` is given the index and the outcome of each soup that has ended.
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
        let Some(QueuedSubmission { submission, serial, staging }) = self.queued.pop_front() else { return Ok(false) };
        let gpu = self.gpu.clone();
        gpu.wait(&submission)?;
        gpu.contents(&staging, |bytes| self.read(bytes, serial, note))?
            .ok_or_else(|| gpu.fail(DeviceError::Dropped))?;
        staging.unmap();
        self.spare.push(staging);
        Ok(true)
    }

    /// Queues one submission on the GPU. It uploads any newly learnt shapes, begins the soups whose indices within the
    /// shard are `turns`, steps all running soups by 256 generations, counts those that have ended, and copies out a
    /// report.
    fn submit(&mut self, turns: Range<u64>) -> Result<(), DeviceError> {
        let gpu = &self.gpu;
        let capacity = &self.capacity;
        let count = (turns.end - turns.start) as u32;
        self.serial = self.serial.wrapping_add(1);
        self.running += count;
        self.next_turn = self.next_turn.max(turns.end);
        let first = if count > 0 { self.shard.number(turns.start) } else { 0 };
        let [number, stride] = [first, self.shard.count].map(seeds::digits);
        let order = SoupOrder { serial: self.serial, turn: turns.start as u32, count, number, stride };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let report = SearchReport { order, ..SearchReport::zeroed() };
        encoder.copy_buffer_to_buffer(&gpu.source(bytes_of(&report))?, 0, &capacity.report, 0, None);
        for (offset, bytes) in self.forms.take_uploads() {
            encoder.copy_buffer_to_buffer(&gpu.source(bytes)?, 0, &capacity.known, offset, None);
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut dispatch = |stage: Stage, times: u32| {
            pass.set_pipeline(&self.pipelines[stage as usize]);
            for step in 0..times {
                pass.set_bind_group(0, &capacity.bindings, &[step * capacity::PARAMS_BYTES]);
                pass.dispatch_workgroups(capacity.groups(stage, self.running), 1, 1);
            }
        };
        dispatch(Stage::Seed, 1);
        for _ in 0..LOOKS {
            dispatch(Stage::Step, PASSES);
            dispatch(Stage::Look, 1);
        }
        for &stage in &Stage::ALL[Stage::End as usize..] {
            dispatch(stage, 1);
        }
        drop(pass);
        let staging = self.spare.pop().map_or_else(|| gpu.staging(capacity.report.size()), Ok)?;
        encoder.copy_buffer_to_buffer(&capacity.report, 0, &staging, 0, None);
        let submission = gpu.submit_unmarked(encoder, &staging)?;
        self.queued.push_back(QueuedSubmission { submission, serial: self.serial, staging });
        Ok(())
    }
}

impl Drop for GpuSearch {
    /// Logs how many soups (random starting patterns) the GPU finished, and how many it handed back to the CPU for each
    /// of the `FALLBACK_REASONS`. Then waits for the work that is still queued on the GPU.
    fn drop(&mut self) {
        log::info!(
            "soups on the GPU: {:?}",
            FALLBACK_REASONS.iter().zip(self.capacity.fallback_reasons).collect::<Vec<_>>()
        );
        // Wait for the commands that are queued on the GPU, since a process that exits while a software (CPU-emulated)
        // adapter is working may crash in that adapter.
        if let Some(last) = self.queued.back()
            && let Err(error) = self.gpu.wait(&last.submission)
        {
            log::debug!("leaving the GPU: {error}");
        }
    }
}
