//! Building one submission, and checking that the GPU really ran it.
//!
//! A driver can report work as done that never ran: wgpu does so on Metal when a command buffer fails. The board would
//! then be silently wrong. So every submission carries an end-to-end check, in the manner of a nonce that must be
//! echoed.
//!
//! A [`Batch`] is made of *parts*. A part is some dispatches that share one [`PassParams`], and has its own
//! [`SubmissionReport`], which is cleared before the dispatches and read back after them. Each part gets a random odd
//! serial number. Every dispatch whose size the CPU chose adds that number to the report once, and the CPU works out
//! the same sum. If the upload, a dispatch or the readback is dropped, the sums differ, and [`Sent::receive`] fails the
//! device.
//!
//! Step kernels are dispatched indirectly, so the CPU does not know their size. For those, the report counts the tiles
//! that were found awake and the tiles that were stepped, and `in_flight` checks that the two agree.

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, Gpu, Submission};
use wgpu::{BindGroup, Buffer, CommandEncoder, ComputePipeline};

use super::atlas::Atlas;
use super::control::{Control, SIZE_BYTES, SubmissionReport};
use super::kernels::{Stages, StepKernel};
use super::params::PassParams;

/// Names one of the two lists of tiles to step that the wake shader makes: tiles away from the board's edges, or tiles
/// that are at an edge or hold the tracked cell.
#[derive(Clone, Copy)]
pub(super) enum AwakeList {
    Inner = 0,
    Special = 1,
}

enum DispatchSize {
    /// The CPU has chosen the number of workgroups, `groups`. `buffers` is the shader's bind group 1.
    Direct { groups: u32, buffers: BindGroup },
    /// The GPU chooses the number of workgroups, from the number of tiles on `list`. `table` is bind group 1, for a
    /// rule that is run from a lookup table.
    Indirect { list: AwakeList, table: Option<BindGroup> },
}

/// A request to copy the first `bytes` of `buffer` back to the CPU after the dispatches have run.
struct ReadRequest {
    buffer: Buffer,
    bytes: u64,
}

struct Dispatch {
    /// The index of the shader parameters that this dispatch uses, and of the report to which it adds.
    part: usize,
    pipeline: ComputePipeline,
    /// Bind group 0, which decides which ping-pong copy of the board is read and which is written.
    side: BindGroup,
    size: DispatchSize,
}

/// The commands for one GPU submission, while they are being gathered. All its dispatches go in one compute pass, since
/// starting another costs a GPU 50 µs.
pub(crate) struct Batch {
    /// The encoder for uploads, copies and drawing. Commands recorded here run before all of the batch's dispatches.
    pub encoder: CommandEncoder,
    part_params: Vec<PassParams>,
    /// For each part (dispatches that share parameters), the check sum that the GPU must report if all of them ran.
    expected_sums: Vec<u32>,
    dispatches: Vec<Dispatch>,
    read_request: Option<ReadRequest>,
}

impl Batch {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { encoder, part_params: Vec::new(), expected_sums: Vec::new(), dispatches: Vec::new(), read_request: None }
    }

    pub(super) fn parts(&self) -> usize {
        self.part_params.len()
    }

    /// Starts a new part: a group of dispatches that share `params` as their uniform. The part gets a random odd serial
    /// number, which its dispatches add to a report to prove that they ran.
    pub(crate) fn begin_part(&mut self, mut params: PassParams) {
        params.part = self.part_params.len() as u32;
        params.serial = fastrand::u32(..) | 1;
        self.part_params.push(params);
        self.expected_sums.push(0);
    }

    /// Queues `pipeline` in `groups` workgroups (at least one), and adds the current part's serial number to the sum
    /// that the GPU must report back. `side` is bind group 0, which picks the copy of the board to read, and `buffers`
    /// is bind group 1.
    pub(super) fn dispatch(&mut self, pipeline: &ComputePipeline, side: &BindGroup, buffers: &BindGroup, groups: u32) {
        let part = self.parts() - 1;
        self.expected_sums[part] = self.expected_sums[part].wrapping_add(self.part_params[part].serial);
        let size = DispatchSize::Direct { groups, buffers: buffers.clone() };
        self.dispatches.push(Dispatch { part, pipeline: pipeline.clone(), side: side.clone(), size });
    }

    /// Queues an indirect dispatch of `kernel` over the tiles that the wake shader has just put on `list` as needing a
    /// step. `side` is bind group 0, which picks the copy of the board to read.
    pub(crate) fn dispatch_awake(&mut self, kernel: &StepKernel, side: &BindGroup, list: AwakeList) {
        let part = self.parts() - 1;
        let size = DispatchSize::Indirect { list, table: kernel.table.clone() };
        self.dispatches.push(Dispatch { part, pipeline: kernel.pipeline.clone(), side: side.clone(), size });
    }

    /// Asks for the first `bytes` of the buffer `from` to be copied back to the CPU after the dispatches have run. This
    /// replaces any earlier request.
    pub(super) fn read(&mut self, from: &Buffer, bytes: u64) {
        self.read_request = Some(ReadRequest { buffer: from.clone(), bytes });
    }

    /// Encodes the queued dispatches in one compute pass and submits them. The GPU's reports of what ran, and any
    /// buffer that was asked for, are copied to a staging buffer. Returns a handle to wait on. `atlas` is the board's
    /// tile storage.
    pub(super) fn submit(mut self, gpu: &Gpu, stages: &Stages, atlas: &Atlas) -> Result<Sent, DeviceError> {
        // A `part` is a group of dispatches that share one set of shader parameters.
        let Control { params: params_buffer, reports, sizes, sizes_group } = &atlas.control;
        if self.part_params.is_empty() {
            // Copy and draw commands cannot report that they ran. So dispatch the shader that lists the tiles to step,
            // over no tiles, only to get a report as proof that the GPU ran this submission.
            self.begin_part(PassParams::zeroed());
            self.dispatch(&stages.wake, &atlas.groups[0], sizes_group, 1);
        }
        let Self { mut encoder, part_params, expected_sums, dispatches, read_request } = self;
        let report_bytes = (part_params.len() * size_of::<SubmissionReport>()) as u64;
        let staging = gpu.staging(report_bytes + read_request.as_ref().map_or(0, |request| request.bytes))?;
        let source = gpu.source(bytemuck::cast_slice(&part_params))?;
        encoder.copy_buffer_to_buffer(&source, 0, params_buffer, 0, source.size());
        encoder.clear_buffer(reports, 0, None);
        encoder.clear_buffer(sizes, 0, None);

        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Dispatch { part, pipeline, side, size } in &dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, side, &[(part * size_of::<PassParams>()) as u32]);
            match size {
                DispatchSize::Direct { groups, buffers } => {
                    pass.set_bind_group(1, buffers, &[]);
                    pass.dispatch_workgroups(*groups, 1, 1);
                }
                DispatchSize::Indirect { list, table } => {
                    if let Some(table) = table {
                        pass.set_bind_group(1, table, &[]);
                    }
                    // The GPU reads the number of workgroups from `sizes`. That buffer holds two sets of dispatch
                    // arguments for each part of the submission: one set for each of the two lists of tiles to step.
                    pass.dispatch_workgroups_indirect(sizes, (2 * *part as u64 + *list as u64) * SIZE_BYTES);
                }
            }
        }
        drop(pass);

        if let Some(ReadRequest { buffer, bytes }) = &read_request {
            encoder.copy_buffer_to_buffer(buffer, 0, &staging, report_bytes, *bytes);
        }
        encoder.copy_buffer_to_buffer(reports, 0, &staging, 0, report_bytes);
        Ok(Sent { submission: gpu.submit_unmarked(encoder, &staging)?, staging, expected_sums })
    }
}

/// A batch of commands that has been submitted to the GPU, with the check sums that its reports must show.
pub(crate) struct Sent {
    submission: Submission,
    staging: Buffer,
    expected_sums: Vec<u32>,
}

impl Sent {
    pub(super) fn has_ended(&self) -> bool {
        self.submission.has_ended()
    }

    /// Waits for the submission to end. Returns the GPU's reports, and the data asked for with [`Batch::read`]. If a
    /// report's check sum shows that a dispatch did not run, marks the device as failed and returns the error.
    pub(super) fn receive<T: Pod>(self, gpu: &Gpu) -> Result<(Vec<SubmissionReport>, Vec<T>), DeviceError> {
        gpu.wait(&self.submission)?;
        let (reports, values): (Vec<SubmissionReport>, _) = gpu.contents(&self.staging, |bytes| {
            let (reports, values) = bytes.split_at(self.expected_sums.len() * size_of::<SubmissionReport>());
            (bytemuck::pod_collect_to_vec(reports), bytemuck::pod_collect_to_vec(values))
        })?;
        let all_ran = reports.iter().map(|report| report.ran).eq(self.expected_sums);
        if all_ran { Ok((reports, values)) } else { Err(gpu.fail(DeviceError::Dropped)) }
    }
}
