//! The pipelines of one device, shared by every board on it.
//!
//! A *step kernel* runs the generations of a pass, and is compiled for one [`Recipe`]. The other compute pipelines are
//! *stages*, which serve every rule. Boards that want the same step kernel at once wait on one [`Pending`] cell, so it
//! is compiled only once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use glidefield_device::{CachedPipeline, DeviceError, Gpu, bind, buffer, layout, storage};
use glidefield_shaders::Shader;
use wgpu::{BindGroupLayout, BindingType, ComputePipeline};

use super::geometry::FORMAT;
use super::shader::Recipe;

/// A step kernel, and the tiles that each of its workgroups takes.
#[derive(Clone)]
pub(crate) struct StepKernel {
    pub pipeline: ComputePipeline,
    pub(crate) tiles_a_group: u32,
    /// Bind group 1, which holds the lookup table, if the rule is run by lookup.
    pub table: Option<wgpu::BindGroup>,
}

/// The step kernels that run a pass.
#[derive(Clone, Default)]
pub(crate) struct ChosenKernels {
    /// The kernel for tiles away from any edge. If there is none, `special` steps every tile.
    pub inner: Option<StepKernel>,
    /// The kernel for tiles at an edge, and for the tile with the tracked cell.
    pub special: Option<StepKernel>,
}

impl ChosenKernels {
    /// The tiles that a workgroup takes, for the inner kernel and the special one, if each is there.
    pub(super) fn tiles_a_group(&self) -> [Option<u32>; 2] {
        [&self.inner, &self.special].map(|kernel| kernel.as_ref().map(|kernel| kernel.tiles_a_group))
    }
}

/// The workgroup size of the wake, seam and count stages.
pub(super) const STAGE_WORKGROUP: u32 = 64;

/// A step kernel in the device's cache.
struct CachedKernel {
    recipe: Recipe,
    pending: Pending,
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
    format: FORMAT,
    view_dimension: wgpu::TextureViewDimension::D2,
};

/// Step kernels kept for when their rule comes back.
const MAX_CACHED_KERNELS: usize = 64;

pub(crate) struct Kernels {
    /// Group 0 of every stage.
    pub(crate) atlas: BindGroupLayout,
    /// Group 1 of the stages that read a buffer of their own, write one, or do both.
    pub reads: BindGroupLayout,
    pub writes: BindGroupLayout,
    pub(crate) reads_and_writes: BindGroupLayout,
    /// The step kernels, the most recently used first.
    cache: Mutex<VecDeque<CachedKernel>>,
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

/// Compiles `entry` of `source`, with the help of the disk cache. The caller stores the returned cache entry.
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
        let read = storage(true);
        let written = storage(false);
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
        Ok(Self { atlas, reads, writes, reads_and_writes, cache: Mutex::default(), orphans: Mutex::default() })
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

    /// The cell that holds, or will hold, the kernel for `recipe`. A lack of memory may pass, so that failure is not
    /// remembered.
    pub(super) fn pending(&self, recipe: &Recipe) -> Pending {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let found = cache.iter().position(|entry| entry.recipe == *recipe).and_then(|index| cache.remove(index));
        let found = found.filter(|entry| !matches!(entry.pending.get(), Some(Err(DeviceError::OutOfMemory))));
        let pending = found.map_or_else(Pending::default, |entry| entry.pending);
        // A rule table may be megabytes, and comes again each time that its file is saved, so older versions go.
        let file_name = |recipe: &Recipe| recipe.rule()?.file().map(|file| file.name.clone());
        let is_older_version = |other: &Recipe| {
            file_name(other).is_some() && file_name(other) == file_name(recipe) && other.rule() != recipe.rule()
        };
        cache.retain(|entry| !is_older_version(&entry.recipe));
        cache.push_front(CachedKernel { recipe: recipe.clone(), pending: Arc::clone(&pending) });
        cache.truncate(MAX_CACHED_KERNELS);
        pending
    }
}
