//! The buffers that steer a submission, and the reports that come back from it.
//!
//! Each buffer has an entry for each of [`MAX_PARTS`] parts. `batch` fills them, and checks the reports.

use bytemuck::{Pod, Zeroable};
use glidefield_device::{bind, buffer};
use wgpu::{BindGroup, Buffer, BufferUsages, Device};

use super::kernels::Kernels;
use super::params::PassParams;

/// The most parts (groups of dispatches that share one [`PassParams`]) in one submission. On a small board, each part
/// steps the whole board by up to 16 generations.
pub(crate) const MAX_PARTS: usize = 256;

/// The bytes of the arguments of one indirect dispatch: `Size` in `wake.wgsl`.
pub(super) const SIZE_BYTES: u64 = 12;

/// Counters that the shaders write for one group of dispatches, by which the CPU checks that the work really ran.
/// `atlas.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SubmissionReport {
    pub ran: u32,
    awake: [u32; 2],
    pub stepped: u32,
    pub tracked: u32,
    pub(crate) fingerprint: u32,
}

impl SubmissionReport {
    /// Whether the GPU stepped as many tiles as it put on its two lists of tiles that need stepping.
    pub(crate) fn is_complete(&self) -> bool {
        self.awake[0].wrapping_add(self.awake[1]) == self.stepped
    }
}

/// The GPU buffers with an entry for each part (group of dispatches) of a submission. All of a board's submissions
/// reuse them, one after another.
#[derive(Clone)]
pub(super) struct Control {
    /// The uniform buffer, with one [`PassParams`] for each group of dispatches in a submission.
    pub params: Buffer,
    pub(crate) reports: Buffer,
    /// The workgroup counts for the indirect dispatches of the step kernels.
    pub sizes: Buffer,
    /// The bind group through which the wake shader writes the workgroup counts into `sizes`.
    pub(crate) sizes_group: BindGroup,
}

impl Control {
    /// Allocates the buffers for shader parameters, reports and indirect dispatch sizes, each with room for the most
    /// groups of dispatches that a submission may have.
    pub(super) fn new(device: &Device, kernels: &Kernels) -> Self {
        let by_part = |bytes: u64, usage| buffer(device, MAX_PARTS as u64 * bytes, usage);
        let sizes = by_part(2 * SIZE_BYTES, BufferUsages::STORAGE | BufferUsages::INDIRECT);
        Self {
            params: by_part(size_of::<PassParams>() as u64, BufferUsages::UNIFORM),
            reports: by_part(size_of::<SubmissionReport>() as u64, BufferUsages::STORAGE),
            sizes_group: bind(device, &kernels.writes, [sizes.as_entire_binding()]),
            sizes,
        }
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
