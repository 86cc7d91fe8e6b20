//! The pipelines of `range.wgsl`, and the test that they must pass on an adapter.

use std::sync::Arc;

use wgpu::ComputePipeline;

use crate::circuit::Direction;
use crate::device::{CachedPipeline, DeviceError, Gpu};
use crate::engine::gpu::kernels::{Kernels, pipeline};
use crate::engine::gpu::{proof, shader};

/// The entry points of `range.wgsl`.
pub const RANGE_ENTRIES: [&str; 7] =
    ["gather", "spread", "sum_from_north", "sum_from_north_west", "sum_from_north_east", "decide", "commit"];

/// Compiles one of [`RANGE_ENTRIES`].
pub fn compile_range_entry(gpu: &Gpu, entry: &str) -> Result<ComputePipeline, DeviceError> {
    let kernels = Kernels::of(gpu)?;
    let (pipeline, cached) = pipeline(gpu, &[&kernels.atlas, &kernels.reads_and_writes], &shader::range(), entry)?;
    cached.store();
    Ok(pipeline)
}

pub struct RangeStages(Vec<ComputePipeline>);

/// Whether they passed.
struct Verdict(bool);

impl RangeStages {
    pub fn untested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        gpu.resource(|| {
            RANGE_ENTRIES.iter().map(|entry| compile_range_entry(gpu, entry)).collect::<Result<_, _>>().map(Self)
        })
    }

    /// The pipelines, if they have passed their test on this adapter and driver, now or before.
    pub fn tested(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        if gpu.resource(|| judge(gpu, false).map(Verdict))?.0 {
            Self::untested(gpu)
        } else {
            Err(DeviceError::Untrusted(format!("{RANGE_KERNEL} gives wrong cells")))
        }
    }

    pub fn named(&self, entry: &str) -> &ComputePipeline {
        &self.0[RANGE_ENTRIES.iter().position(|name| *name == entry).expect("it is one of the entries")]
    }

    /// The one that sums in a direction, unless `spread` does.
    pub fn summing(&self, direction: Direction) -> Option<&ComputePipeline> {
        Some(self.named(match direction {
            Direction::West => return None,
            Direction::North => "sum_from_north",
            Direction::NorthWest => "sum_from_north_west",
            Direction::NorthEast => "sum_from_north_east",
        }))
    }
}

pub const RANGE_KERNEL: &str = "the kernel for range rules";

fn judge(gpu: &Gpu, afresh: bool) -> Result<bool, DeviceError> {
    // One verdict is kept for all the entries, under a name of its own.
    let mut cached = CachedPipeline::open(gpu, &shader::range(), "all");
    cached.verdict = cached.verdict.filter(|_| !afresh);
    proof::judge(gpu, &RANGE_KERNEL, &proof::range_cases(), &[None, None], cached)
}

/// Says whether the pipelines pass a fresh test. That verdict replaces any that was remembered.
pub fn prove_range(gpu: &Gpu) -> Result<bool, DeviceError> {
    judge(gpu, true)
}
