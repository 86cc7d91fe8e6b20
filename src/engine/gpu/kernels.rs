//! The pipelines of one device, shared by every board on it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use glidefield_device::{CachedPipeline, DeviceError, Gpu, bind, buffer, layout, storage};
use glidefield_model::TwoStateRule;
use glidefield_shaders::Shader;
use wgpu::{BindGroupLayout, BindingType, ComputePipeline};

use super::shader::Recipe;

/// `PassParams` in `atlas.wgsl`, padded to the largest alignment that a device may ask of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PassParams {
    pub table: [u32; 32],
    pub kind: u32,
    pub border: u32,
    pub background: [u32; 2],
    pub(crate) tracked_cell: [u32; 4],
    pub(crate) tracked_slot: u32,
    pub(crate) tracked_row: u32,
    pub generations: u32,
    pub walled: u32,
    pub first: u32,
    pub count: u32,
    pub wake: u32,
    pub(crate) one_list: u32,
    pub part: u32,
    pub(crate) columns_shift: u32,
    pub(crate) tiles_a_group: [u32; 2],
    pub serial: u32,
    pub(crate) takes_fingerprint: u32,
    pub planes: u32,
    padding: [u32; 9],
}

impl PassParams {
    /// Sets the rule uniform's kind and table.
    pub(super) fn set_rule(&mut self, rule: &TwoStateRule) {
        self.kind =
            [TwoStateRule::CONWAY, TwoStateRule::GREEN_RED].iter().position(|named| named == rule).unwrap_or(2) as u32;
        let mut terms: [bool; 512] = std::array::from_fn(|index| rule.next(index));
        for bit in (0..9).map(|shift| 1 << shift) {
            (0..512).filter(|index| index & bit != 0).for_each(|index| terms[index] ^= terms[index ^ bit]);
        }
        self.table = std::array::from_fn(|word| (0..16).map(|bit| u32::from(terms[word * 16 + bit]) << bit).sum());
    }
}

/// A step kernel, and the tiles that each of its workgroups takes.
#[derive(Clone)]
pub(crate) struct StepKernel {
    pub pipeline: ComputePipeline,
    pub(crate) tiles_a_group: u32,
    /// Its group 1, if it looks cells up.
    pub table: Option<wgpu::BindGroup>,
}

/// A step kernel that some thread has made ready, or will.
pub(crate) type Pending = Arc<OnceLock<Result<StepKernel, DeviceError>>>;

/// The bindings of a texture that holds 128 cells in a texel.
pub(crate) const CELLS_TO_READ: BindingType = BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Uint,
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};
pub(crate) const CELLS_TO_WRITE: BindingType = BindingType::StorageTexture {
    access: wgpu::StorageTextureAccess::WriteOnly,
    format: super::atlas::FORMAT,
    view_dimension: wgpu::TextureViewDimension::D2,
};

/// Step kernels kept for when their rule comes back.
const KEPT: usize = 64;

pub(crate) struct Kernels {
    /// Group 0 of every stage.
    pub(crate) atlas: BindGroupLayout,
    /// Group 1 of the stages that read a buffer of their own, write one, or do both.
    pub reads: BindGroupLayout,
    pub writes: BindGroupLayout,
    pub(crate) reads_and_writes: BindGroupLayout,
    steppers: Mutex<VecDeque<(Recipe, Pending)>>,
    /// Threads that are still compiling for boards that have gone.
    pub(crate) orphans: Mutex<Vec<JoinHandle<()>>>,
}

/// The pipelines of the stages other than stepping.
pub(crate) struct Stages {
    pub wake: ComputePipeline,
    pub seam: ComputePipeline,
    pub change: ComputePipeline,
    pub settle: ComputePipeline,
    pub(crate) copy_out: ComputePipeline,
    pub count: ComputePipeline,
}

/// Compiles `entry` of `source`, with what the disk has of it, which the caller stores again.
pub fn pipeline(
    gpu: &Gpu,
    groups: &[&BindGroupLayout],
    source: &str,
    entry: &str,
) -> Result<(ComputePipeline, CachedPipeline), DeviceError> {
    let cached = CachedPipeline::open(gpu, source, entry);
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups, immediate_size: 0 };
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = gpu.allocating(|device| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&device.create_pipeline_layout(&layout)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: Some(entry),
            // Workgroup memory is always written before it is read.
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: cached.code.as_ref(),
        })
    })?;
    Ok((pipeline, cached))
}

impl Kernels {
    pub(super) fn of(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        gpu.resource(|| Self::new(gpu))
    }

    fn new(gpu: &Gpu) -> Result<Self, DeviceError> {
        let (read, written) = (storage(true), storage(false));
        let atlas = [
            BindingType::Buffer {
                ty: wgpu::BufferBindingType::Uniform,
                has_dynamic_offset: true,
                min_binding_size: None,
            },
            CELLS_TO_READ,
            CELLS_TO_WRITE,
        ];
        let atlas = [&atlas[..], &[read], &[written; 5]].concat();
        let [atlas, reads, writes, reads_and_writes] = gpu.allocating(|device| {
            [&atlas[..], &[read], &[written], &[read, written]]
                .map(|types| layout(device, wgpu::ShaderStages::COMPUTE, types))
        })?;
        Ok(Self { atlas, reads, writes, reads_and_writes, steppers: Mutex::default(), orphans: Mutex::default() })
    }

    pub(super) fn stages(&self, gpu: &Gpu) -> Result<Arc<Stages>, DeviceError> {
        let stage = |buffers: &BindGroupLayout, file: &'static str, entry: &str| {
            let (pipeline, cached) = pipeline(gpu, &[&self.atlas, buffers], &Shader::new(file).link(), entry)?;
            cached.store();
            Ok::<_, DeviceError>(pipeline)
        };
        gpu.resource(|| {
            Ok(Stages {
                wake: stage(&self.writes, "board/wake", "main")?,
                seam: stage(&self.reads, "board/seam", "main")?,
                change: stage(&self.reads_and_writes, "board/edit", "change")?,
                settle: stage(&self.reads_and_writes, "board/edit", "settle")?,
                copy_out: stage(&self.reads_and_writes, "board/edit", "copy_out")?,
                count: stage(&self.writes, "board/count", "main")?,
            })
        })
    }

    /// Compiles a step kernel, which has yet to be tested.
    pub(super) fn compile(&self, gpu: &Gpu, recipe: &Recipe) -> Result<(StepKernel, CachedPipeline), DeviceError> {
        let began = Instant::now();
        let (source, lookup) = recipe.source_and_lookup();
        let groups = &[&self.atlas, &self.reads][..1 + usize::from(lookup.is_some())];
        let (pipeline, cached) = pipeline(gpu, groups, &source, "main")?;
        let upload = |bytes: Vec<u8>| {
            gpu.allocating(|device| {
                let table = buffer(device, bytes.len() as u64, wgpu::BufferUsages::STORAGE);
                gpu.queue.write_buffer(&table, 0, &bytes);
                bind(device, &self.reads, [table.as_entire_binding()])
            })
        };
        let table = lookup.as_ref().map(super::states::table).map(upload).transpose()?;
        log::info!("compiled {recipe} in {:.0?}", began.elapsed());
        Ok((StepKernel { pipeline, tiles_a_group: recipe.shape().tiles, table }, cached))
    }

    /// The place of the kernel for `recipe`. A lack of memory may pass, so it is not remembered.
    pub(super) fn pending(&self, recipe: &Recipe) -> Pending {
        let mut kept = self.steppers.lock().unwrap_or_else(PoisonError::into_inner);
        let found = kept.iter().position(|entry| entry.0 == *recipe).and_then(|index| kept.remove(index));
        let found = found.filter(|entry| !matches!(entry.1.get(), Some(Err(DeviceError::OutOfMemory))));
        let pending = found.map_or_else(Pending::default, |entry| entry.1);
        // A table may be megabytes, and comes again each time that its file is saved.
        let name = |recipe: &Recipe| recipe.rule()?.file().map(|file| file.name.clone());
        kept.retain(|(other, _)| name(other).is_none() || name(other) != name(recipe) || other.rule() == recipe.rule());
        kept.push_front((recipe.clone(), Arc::clone(&pending)));
        kept.truncate(KEPT);
        pending
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = Shader::new("board/wake").link();
        glidefield_testing::assert_layout!(&source, "PassParams", PassParams { table, kind, border, background, tracked_cell, tracked_slot, tracked_row, generations, walled,
            first, count, wake, one_list, part, columns_shift, tiles_a_group, serial, takes_fingerprint, planes } padded);
    }
}
