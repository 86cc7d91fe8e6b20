//! The pipelines of `shaders/board/range`, and the test that they must pass on an adapter.

use std::sync::{Arc, OnceLock};

use glidefield_device::{CachedPipeline, DeviceError, Gpu, layout, storage};
use glidefield_shaders::Shader;
use wgpu::{BindGroupLayout, BindingType, ComputePipeline};

use crate::gpu::kernels::{CELLS_TO_READ, CELLS_TO_WRITE, ChosenKernels, Kernels, pipeline};
use crate::gpu::self_test;

/// The bits of a cell's neighbour total in the sliding-window kernel: enough for a square neighbourhood of range 500.
pub(crate) const SLIDE_BITS: u32 = 20;
/// The bits of a cell's neighbour total in the sliding-window kernel for small square neighbourhoods.
pub(crate) const SQUARE_BITS: u32 = 14;

/// How many bit planes of the totals the invocations exchange through workgroup memory at once. With 128 invocations,
/// that takes 14 of the 16 KiB that every device has for a workgroup.
const SHARED_PLANES: u32 = 7;

/// How the kernels spread their work over invocations.
#[derive(Clone, Copy, Debug)]
pub struct Workgroups {
    /// The workgroup size of the kernels that gather cells, count by sliding window, or write tiles: `GROUP` in WGSL.
    pub invocations: u32,
    /// How many invocations work together down one vertical run of tiles: 1, or a whole workgroup. `STRIP_LANES` in
    /// WGSL.
    pub(crate) strip_lanes: u32,
    /// How many rows of cells one invocation copies from the tiles at once: `ROWS` in WGSL.
    pub(crate) gathered_rows: u32,
}

impl Workgroups {
    /// The sizes for a hardware GPU, which needs tens of thousands of invocations to be busy. They give a 2048 × 2048
    /// board 16,384 invocations, whatever the rule's range.
    pub const HARDWARE: Self = Self { invocations: 128, strip_lanes: 128, gathered_rows: 2 };

    /// The sizes for a software adapter, which has a few threads that each take whole workgroups, and slow barriers.
    pub const SOFTWARE: Self = Self { invocations: 8, strip_lanes: 1, gathered_rows: 8 };

    /// The workgroup sizes that suit `gpu`, by whether it is a software adapter or hardware.
    pub fn of(gpu: &Gpu) -> Self {
        if gpu.is_software() { Self::SOFTWARE } else { Self::HARDWARE }
    }
}

/// One of the kernels that compute a generation of a range rule. After `Gather`, a rule runs either one of the two
/// sliding-window kernels, or the running-sum kernels from `Spread` to `Commit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeStage {
    /// Copies each rectangle of tiles to be stepped, with the margin that its cells can see, into a scratch texture.
    Gather,
    /// Counts neighbours by a sliding window, adding the cells that enter the neighbourhood and subtracting those that
    /// leave from row to row. Then writes the tiles' next generation.
    Slide,
    /// Counts by sliding window, as `Slide` does, but with totals of fewer bits, for a small square neighbourhood.
    SlideSquare,
    /// Expands the gathered cells from bits to one number a cell, and sums those along the rows.
    Spread,
    /// Makes running sums of the cells' values down the columns.
    SumFromNorth,
    /// Makes running sums of the cells' values down the diagonals from the upper left.
    SumFromNorthWest,
    /// Makes running sums of the cells' values down the diagonals from the upper right.
    SumFromNorthEast,
    /// Finds each cell's neighbour total from the running sums, and records whether it gives a birth and a survival.
    Decide,
    /// Writes the tiles' next generation from the birth and survival results that `Decide` recorded.
    Commit,
}

impl RangeStage {
    /// Every stage, in the order of declaration. No rule runs them all.
    pub const ALL: [Self; 9] = [
        Self::Gather,
        Self::Slide,
        Self::SlideSquare,
        Self::Spread,
        Self::SumFromNorth,
        Self::SumFromNorthWest,
        Self::SumFromNorthEast,
        Self::Decide,
        Self::Commit,
    ];

    /// The name of this kernel's shader file, and of its entry point in that file.
    fn file_and_entry(self) -> (&'static str, &'static str) {
        match self {
            Self::Gather => ("board/range/gather", "gather"),
            Self::Slide | Self::SlideSquare => ("board/range/slide", "slide"),
            Self::Spread => ("board/range/sums", "spread"),
            Self::SumFromNorth => ("board/range/sums", "sum_from_north"),
            Self::SumFromNorthWest => ("board/range/sums", "sum_from_north_west"),
            Self::SumFromNorthEast => ("board/range/sums", "sum_from_north_east"),
            Self::Decide => ("board/range/sums", "decide"),
            Self::Commit => ("board/range/sums", "commit"),
        }
    }

    /// The linked WGSL of the shader that holds this kernel, with the sizes in `workgroups` compiled in.
    pub fn source(self, workgroups: Workgroups) -> String {
        let is_square = self == Self::SlideSquare;
        let (file, _) = self.file_and_entry();
        Shader::new(file)
            .constant("GROUP", workgroups.invocations)
            .constant("STRIP_LANES", workgroups.strip_lanes)
            .constant("HAS_SEVERAL_LANES", workgroups.strip_lanes > 1)
            .constant("ROWS", workgroups.gathered_rows)
            .constant("PLANES", if is_square { SQUARE_BITS } else { SLIDE_BITS })
            .constant("SHARED_PLANES", SHARED_PLANES)
            .constant("IS_SQUARE", is_square)
            .link()
    }

    /// The compute pipeline for this range kernel. It is compiled on first use, and then kept with the device.
    pub fn pipeline(self, gpu: &Gpu) -> Result<ComputePipeline, DeviceError> {
        let kernels = Kernels::of(gpu)?;
        let stages = RangeStages::untested(gpu)?;
        let (_, entry) = self.file_and_entry();
        if let Some(kept) = stages.pipelines[self as usize].get() {
            return Ok(kept.clone());
        }
        let groups = [&kernels.atlas, &stages.layouts[self.group()]];
        let (pipeline, cached) = pipeline(gpu, &groups, &self.source(Workgroups::of(gpu)), entry)?;
        cached.store();
        Ok(stages.pipelines[self as usize].get_or_init(|| pipeline).clone())
    }

    /// The index in [`RangeStages::layouts`] of this kernel's bind group 1: 0 for `Gather`, and 1 for all others.
    pub(super) fn group(self) -> usize {
        usize::from(self != Self::Gather)
    }
}

/// The layouts and pipelines of one device. Each pipeline is compiled when a rule first needs it.
pub(crate) struct RangeStages {
    /// The layouts of bind group 1: for the kernel that gathers cells into the scratch texture, and for all the others.
    pub(crate) layouts: [BindGroupLayout; 2],
    pipelines: [OnceLock<ComputePipeline>; RangeStage::ALL.len()],
}

/// Whether the kernels for range rules passed their self-test. The device keeps this, so that they are judged once.
struct SelfTestVerdict {
    passed: bool,
}

impl RangeStages {
    /// The device's shared bind group layouts and pipeline cache for range rules, made on first use. It does not check
    /// that the kernels have passed their self-test.
    pub(crate) fn untested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        let ty = wgpu::BufferBindingType::Uniform;
        let uniform = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        // `storage(true)` is a read-only buffer, and `storage(false)` a writable one.
        let types = [
            &[uniform, storage(true), CELLS_TO_WRITE][..],
            &[uniform, storage(true), storage(false), CELLS_TO_READ, uniform],
        ];
        gpu.resource(|| {
            let layouts =
                gpu.allocating(|device| types.map(|types| layout(device, wgpu::ShaderStages::COMPUTE, types)))?;
            Ok(Self { layouts, pipelines: Default::default() })
        })
    }

    /// The device's kernels for range rules, after checking that they pass their self-test on this adapter and driver.
    /// An earlier verdict is reused. It is an error if they give wrong cells.
    pub(crate) fn tested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        if gpu.resource(|| judge(gpu, false).map(|passed| SelfTestVerdict { passed }))?.passed {
            Self::untested(gpu)
        } else {
            Err(DeviceError::Untrusted(format!("{RANGE_KERNEL} gives wrong cells")))
        }
    }
}

/// The name for all the kernels of range rules together, in errors and in the report of the `doctor` command.
pub const RANGE_KERNEL: &str = "the kernel for range rules";

/// Returns whether the kernels for range rules match the reference engine on this adapter. Uses the verdict in the disk
/// cache if there is one, unless `afresh` forces a new test. The verdict is then saved.
fn judge(gpu: &Gpu, afresh: bool) -> Result<bool, DeviceError> {
    // One cache entry holds the verdict for all the kernels. Its key is all their sources, with "all" as the entry
    // point.
    let mut cached =
        CachedPipeline::open(gpu, &RangeStage::ALL.map(|stage| stage.source(Workgroups::of(gpu))).concat(), "all");
    if afresh {
        cached.verdict = None;
    }
    self_test::judge(gpu, &RANGE_KERNEL, &self_test::range_cases(), &ChosenKernels::default(), cached)
}

/// Tests the kernels for range rules against the reference engine, ignoring any verdict in the disk cache. Returns
/// whether they passed, and saves that as the new verdict.
pub fn prove_range(gpu: &Gpu) -> Result<bool, DeviceError> {
    judge(gpu, true)
}
