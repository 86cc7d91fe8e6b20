//! The pipelines of `shaders/board/range`, and the test that they must pass on an adapter.

use std::sync::{Arc, OnceLock};

use glidefield_device::{CachedPipeline, DeviceError, Gpu, layout, storage};
use glidefield_shaders::Shader;
use wgpu::{BindGroupLayout, BindingType, ComputePipeline};

use crate::gpu::kernels::{CELLS_TO_READ, CELLS_TO_WRITE, ChosenKernels, Kernels, pipeline};
use crate::gpu::self_test;

/// The bits of a total in the sliding kernel, which are enough for a square of range 500.
pub(crate) const SLIDE_BITS: u32 = 20;
/// The bits of a total in the kernel for small squares.
pub(crate) const SQUARE_BITS: u32 = 14;

/// The planes that lanes exchange at once. With 128 lanes they take 14 of the 16 KiB that every device has for a
/// workgroup.
const SHARED_PLANES: u32 = 7;

/// How the kernels spread their work over invocations.
#[derive(Clone, Copy, Debug)]
pub struct Workgroups {
    /// `GROUP` in the kernels: the size of a workgroup that gathers, slides or commits.
    pub invocations: u32,
    /// `STRIP_LANES`: the invocations that go down one strip together. It is 1, or a whole workgroup.
    pub(crate) strip_lanes: u32,
    /// `ROWS`: the rows that one invocation gathers at once.
    pub(crate) gathered_rows: u32,
}

impl Workgroups {
    /// A GPU needs tens of thousands of invocations to be busy. These give a 2048² board 16,384, at any range.
    pub const HARDWARE: Self = Self { invocations: 128, strip_lanes: 128, gathered_rows: 2 };

    /// A software adapter has a few threads, which take whole workgroups, and it pays dearly for a barrier.
    pub const SOFTWARE: Self = Self { invocations: 8, strip_lanes: 1, gathered_rows: 8 };

    /// Whichever of those two suits the adapter.
    pub fn of(gpu: &Gpu) -> Self {
        if gpu.is_software() { Self::SOFTWARE } else { Self::HARDWARE }
    }
}

/// One kernel of a range rule's generation. After `Gather`, a rule takes either one slide, or running sums from
/// `Spread` to `Commit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeStage {
    /// Copies the cells of each patch, and those around it, from the tiles into a window.
    Gather,
    /// Counts by the cells that enter and leave the neighbourhood from row to row, and writes the tiles.
    Slide,
    /// Slides with totals of fewer bits, for a small square neighbourhood.
    SlideSquare,
    /// Makes numbers of a window's bits, and sums them along the rows.
    Spread,
    /// Makes running sums of those numbers down the columns.
    SumFromNorth,
    /// Makes running sums down the diagonals from the upper left.
    SumFromNorthWest,
    /// Makes running sums down the diagonals from the upper right.
    SumFromNorthEast,
    /// Adds up each cell's terms, and notes whether it would be born and whether it would survive.
    Decide,
    /// Writes the tiles' next generation from those notes.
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

    /// Its module's WGSL.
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

    /// Compiles it, unless the device has it.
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

    /// Which of [`RangeStages::layouts`] is its group 1.
    pub(super) fn group(self) -> usize {
        usize::from(self != Self::Gather)
    }
}

/// The layouts and pipelines of one device. Each pipeline is compiled when a rule first needs it.
pub(crate) struct RangeStages {
    /// The layouts of bind group 1: for the stage that writes the windows, and for the stages that read them.
    pub(crate) layouts: [BindGroupLayout; 2],
    pipelines: [OnceLock<ComputePipeline>; RangeStage::ALL.len()],
}

/// The outcome of testing all the stages, which the device keeps as a resource.
struct SelfTestVerdict {
    passed: bool,
}

impl RangeStages {
    pub(crate) fn untested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        let ty = wgpu::BufferBindingType::Uniform;
        let uniform = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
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

    /// The stages, if they have passed their test on this adapter and driver, now or before.
    pub(crate) fn tested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        if gpu.resource(|| judge(gpu, false).map(|passed| SelfTestVerdict { passed }))?.passed {
            Self::untested(gpu)
        } else {
            Err(DeviceError::Untrusted(format!("{RANGE_KERNEL} gives wrong cells")))
        }
    }
}

/// What these stages together are called in errors, and in the report of `doctor`.
pub const RANGE_KERNEL: &str = "the kernel for range rules";

fn judge(gpu: &Gpu, afresh: bool) -> Result<bool, DeviceError> {
    // One verdict is kept for all the stages, under a name of its own.
    let mut cached =
        CachedPipeline::open(gpu, &RangeStage::ALL.map(|stage| stage.source(Workgroups::of(gpu))).concat(), "all");
    if afresh {
        cached.verdict = None;
    }
    self_test::judge(gpu, &RANGE_KERNEL, &self_test::range_cases(), &ChosenKernels::default(), cached)
}

/// Says whether the pipelines pass a fresh test. That verdict replaces any that was remembered.
pub fn prove_range(gpu: &Gpu) -> Result<bool, DeviceError> {
    judge(gpu, true)
}
