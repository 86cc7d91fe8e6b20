//! One submission, and the submission reports by which the GPU shows that it ran it.
//!
//! A driver can report work as done that never ran: wgpu does so on Metal when a command buffer fails. So each part of
//! a batch has a random serial number, which its dispatches add to a submission report that is cleared before them and
//! read back after them. If the upload, a dispatch or the readback is dropped, the sum is wrong.

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, Gpu, Submission, bind, buffer};
use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder, ComputePipeline, Device};

use super::atlas::Atlas;
use super::kernels::{Kernels, PassParams, Stages, StepKernel};

/// The most parts, each with its own [`PassParams`], in one submission. On a small board each is a pass.
pub(crate) const MAX_PARTS: usize = 256;

/// `Size` in `wake.wgsl`.
const SIZE_BYTES: u64 = 12;

/// `SubmissionReport` in `atlas.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SubmissionReport {
    ran: u32,
    awake: [u32; 2],
    pub stepped: u32,
    pub tracked: u32,
    pub(crate) fingerprint: u32,
}

impl SubmissionReport {
    /// Whether every tile that was found awake was stepped.
    pub(crate) fn is_complete(&self) -> bool {
        self.awake[0].wrapping_add(self.awake[1]) == self.stepped
    }
}

/// The buffers that have an entry for each part. Every submission of a board uses them in its turn.
#[derive(Clone)]
pub(super) struct Control {
    pub work: Buffer,
    pub(crate) reports: Buffer,
    /// The arguments of the indirect dispatches, and the group through which the wake kernel writes them.
    sizes: Buffer,
    pub(crate) sizes_group: BindGroup,
}

impl Control {
    pub(super) fn new(device: &Device, kernels: &Kernels) -> Self {
        let by_part = |bytes: u64, usage| buffer(device, MAX_PARTS as u64 * bytes, usage);
        let sizes = by_part(2 * SIZE_BYTES, BufferUsages::STORAGE | BufferUsages::INDIRECT);
        Self {
            work: by_part(size_of::<PassParams>() as u64, BufferUsages::UNIFORM),
            reports: by_part(size_of::<SubmissionReport>() as u64, BufferUsages::STORAGE),
            sizes_group: bind(device, &kernels.writes, [sizes.as_entire_binding()]),
            sizes,
        }
    }
}

enum Size {
    /// So many workgroups, with this as group 1.
    Groups(u32, BindGroup),
    /// As the wake kernel has found, for the inner tiles (0) or the special ones (1), with any group 1.
    Awake(u64, Option<BindGroup>),
}

struct Dispatch {
    part: usize,
    pipeline: ComputePipeline,
    side: BindGroup,
    size: Size,
}

/// Commands that are being gathered. All the dispatches go in one compute pass, since a new one costs a GPU 50 µs.
pub(crate) struct Batch {
    /// For what comes before the dispatches.
    pub encoder: CommandEncoder,
    works: Vec<PassParams>,
    /// For each part, the sum that its submission report must show.
    sums: Vec<u32>,
    dispatches: Vec<Dispatch>,
    wanted: Option<(Buffer, u64)>,
}

impl Batch {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { encoder, works: Vec::new(), sums: Vec::new(), dispatches: Vec::new(), wanted: None }
    }

    pub(super) fn parts(&self) -> usize {
        self.works.len()
    }

    /// Makes `work` the uniform of the dispatches that follow.
    pub(crate) fn begin_part(&mut self, mut work: PassParams) {
        (work.part, work.serial) = (self.works.len() as u32, fastrand::u32(..) | 1);
        self.works.push(work);
        self.sums.push(0);
    }

    /// Runs a stage in at least one workgroup, on one `side` of the atlas.
    pub(super) fn dispatch(&mut self, pipeline: &ComputePipeline, side: &BindGroup, buffers: &BindGroup, groups: u32) {
        let part = self.parts() - 1;
        self.sums[part] = self.sums[part].wrapping_add(self.works[part].serial);
        let size = Size::Groups(groups, buffers.clone());
        self.dispatches.push(Dispatch { part, pipeline: pipeline.clone(), side: side.clone(), size });
    }

    /// Runs a step kernel on the inner or the `special` tiles that the wake kernel has listed in this part.
    pub(crate) fn dispatch_awake(&mut self, stepper: &StepKernel, side: &BindGroup, special: bool) {
        let (part, size) = (self.parts() - 1, Size::Awake(special.into(), stepper.table.clone()));
        self.dispatches.push(Dispatch { part, pipeline: stepper.pipeline.clone(), side: side.clone(), size });
    }

    /// Asks for the first `bytes` of a buffer, as they are after the dispatches.
    pub(super) fn read(&mut self, from: &Buffer, bytes: u64) {
        self.wanted = Some((from.clone(), bytes));
    }

    pub(super) fn submit(mut self, gpu: &Gpu, stages: &Stages, atlas: &Atlas) -> Result<Sent, DeviceError> {
        let Control { work, reports, sizes, sizes_group } = &atlas.control;
        if self.works.is_empty() {
            // Copies and pictures cannot add to a submission report, so a look at no tiles does it for them.
            self.begin_part(PassParams::zeroed());
            self.dispatch(&stages.wake, &atlas.groups[0], sizes_group, 1);
        }
        let Self { mut encoder, works, sums, dispatches, wanted } = self;
        let report_bytes = (works.len() * size_of::<SubmissionReport>()) as u64;
        let staging = gpu.staging(report_bytes + wanted.as_ref().map_or(0, |(_, bytes)| *bytes))?;
        let source = gpu.source(bytemuck::cast_slice(&works))?;
        encoder.copy_buffer_to_buffer(&source, 0, work, 0, source.size());
        encoder.clear_buffer(reports, 0, None);
        encoder.clear_buffer(sizes, 0, None);

        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Dispatch { part, pipeline, side, size } in &dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, side, &[(part * size_of::<PassParams>()) as u32]);
            match size {
                Size::Groups(groups, buffers) => {
                    pass.set_bind_group(1, buffers, &[]);
                    pass.dispatch_workgroups(*groups, 1, 1);
                }
                Size::Awake(list, table) => {
                    table.iter().for_each(|table| pass.set_bind_group(1, table, &[]));
                    pass.dispatch_workgroups_indirect(sizes, (2 * *part as u64 + list) * SIZE_BYTES);
                }
            }
        }
        drop(pass);

        if let Some((from, bytes)) = &wanted {
            encoder.copy_buffer_to_buffer(from, 0, &staging, report_bytes, *bytes);
        }
        encoder.copy_buffer_to_buffer(reports, 0, &staging, 0, report_bytes);
        Ok(Sent { submission: gpu.submit_unmarked(encoder, &staging)?, staging, sums })
    }
}

/// A batch that the GPU has been given.
pub(crate) struct Sent {
    submission: Submission,
    staging: Buffer,
    sums: Vec<u32>,
}

impl Sent {
    pub(super) fn has_ended(&self) -> bool {
        self.submission.has_ended()
    }

    /// Waits for the submission reports, and for what was asked for with [`Batch::read`]. If they are wrong, the device
    /// has failed.
    pub(super) fn receive<T: Pod>(self, gpu: &Gpu) -> Result<(Vec<SubmissionReport>, Vec<T>), DeviceError> {
        gpu.wait(&self.submission)?;
        let (reports, values): (Vec<SubmissionReport>, _) = gpu.contents(&self.staging, |bytes| {
            let (reports, values) = bytes.split_at(self.sums.len() * size_of::<SubmissionReport>());
            (bytemuck::pod_collect_to_vec(reports), bytemuck::pod_collect_to_vec(values))
        })?;
        let signed = reports.iter().map(|report| report.ran).eq(self.sums);
        if signed { Ok((reports, values)) } else { Err(gpu.fail(DeviceError::Dropped)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("board/wake").link();
        glidefield_testing::assert_layout!(
            &source,
            "SubmissionReport",
            SubmissionReport { ran, awake, stepped, tracked, fingerprint }
        );
        assert_eq!(glidefield_testing::shaders::wgsl_layout(&source, "Size").1 as u64, SIZE_BYTES);
    }
}
