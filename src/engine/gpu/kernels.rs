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
use super::tables;

/// A compiled compute shader that steps tiles, with what is needed to dispatch it.
#[derive(Clone)]
pub(crate) struct StepKernel {
    pub pipeline: ComputePipeline,
    pub(crate) tiles_a_group: u32,
    /// Bind group 1, which holds the lookup table, if the rule is run by lookup.
    pub table: Option<wgpu::BindGroup>,
}

/// The one or two compiled kernels that between them step all of a board's tiles.
#[derive(Clone, Default)]
pub(crate) struct ChosenKernels {
    /// The kernel for tiles away from any edge. If there is none, `special` steps every tile.
    pub inner: Option<StepKernel>,
    /// The kernel for tiles at an edge, and for the tile with the tracked cell.
    pub special: Option<StepKernel>,
}

impl ChosenKernels {
    /// How many tiles one workgroup steps: first for the kernel for tiles away from edges, then for the kernel for edge
    /// tiles. `None` where there is no such kernel.
    pub(super) fn tiles_a_group(&self) -> [Option<u32>; 2] {
        [&self.inner, &self.special].map(|kernel| kernel.as_ref().map(|kernel| kernel.tiles_a_group))
    }
}

/// The workgroup size of the shaders that list the tiles to step, copy cells across joined edges, and count cells.
pub(super) const STAGE_WORKGROUP: u32 = 64;

/// A step kernel in the device's cache.
struct CachedKernel {
    recipe: Recipe,
    pending: Pending,
}

/// A shared cell that is set once, to a compiled and tested step kernel or to its error. Threads that want the same
/// kernel wait on the same cell.
pub(crate) type Pending = Arc<OnceLock<Result<StepKernel, DeviceError>>>;

/// The binding type through which a shader reads a texture that holds 128 cells in a texel.
pub(crate) const CELLS_TO_READ: BindingType = BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Uint,
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};
/// The binding type through which a shader writes a texture that holds 128 cells in a texel.
pub(crate) const CELLS_TO_WRITE: BindingType = BindingType::StorageTexture {
    access: wgpu::StorageTextureAccess::WriteOnly,
    format: FORMAT,
    view_dimension: wgpu::TextureViewDimension::D2,
};

/// The most compiled step kernels that a device keeps in memory, in case their rules are used again.
const MAX_CACHED_KERNELS: usize = 64;

/// The bind group layouts and the cache of step kernels that all boards on one device share.
pub(crate) struct Kernels {
    /// The layout of bind group 0 in every board shader: the parameters, the two tile textures and the board's buffers.
    pub(crate) atlas: BindGroupLayout,
    /// The layout of bind group 1 for a shader that reads one storage buffer of its own.
    pub reads: BindGroupLayout,
    /// The layout of bind group 1 for a shader that writes one storage buffer of its own.
    pub writes: BindGroupLayout,
    /// The layout of bind group 1 for a shader that reads one storage buffer and writes a second.
    pub(crate) reads_and_writes: BindGroupLayout,
    /// The step kernels, the most recently used first.
    cache: Mutex<VecDeque<CachedKernel>>,
    /// Threads that are still compiling for boards that have been dropped. They must be joined before the process ends.
    pub(crate) orphans: Mutex<Vec<JoinHandle<()>>>,
}

/// The compute pipelines that are the same under every rule: those that list tiles to step, copy across joined edges,
/// edit, copy out and count.
pub(crate) struct Stages {
    pub wake: ComputePipeline,
    pub seam: ComputePipeline,
    pub change: ComputePipeline,
    pub settle: ComputePipeline,
    pub(crate) copy_out: ComputePipeline,
    pub count: ComputePipeline,
}

/// Compiles the compute entry point `entry` of the WGSL `source`, with the bind group layouts `groups`, reusing
/// compiled code from the disk cache. Also returns the cache entry, which is saved only if the caller calls `store`.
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
            // Our shaders always write workgroup memory before they read it, so it need not be zeroed.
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

    /// Creates the bind group layouts of the board shaders, and an empty cache of step kernels.
    fn new(gpu: &Gpu) -> Result<Self, DeviceError> {
        // The binding type of a read-only storage buffer: `true` means read-only.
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

    /// The pipelines that are the same under every rule, such as those that edit and count. They are compiled on the
    /// device's first call, and shared afterwards.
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

    /// Compiles the step kernel that `recipe` describes, and uploads its lookup table if it has one. The kernel is not
    /// tested. Also returns its disk cache entry, for the caller to store with the test's verdict.
    pub(super) fn compile(&self, gpu: &Gpu, recipe: &Recipe) -> Result<(StepKernel, CachedPipeline), DeviceError> {
        let began = Instant::now();
        let (source, lookup) = recipe.source_and_lookup();
        if gpu.is_software() && lookup.as_ref().is_some_and(tables::is_too_long_for_software) {
            return Err(DeviceError::Untrusted("a software adapter cannot search a table this long".into()));
        }
        let groups = &[&self.atlas, &self.reads][..1 + usize::from(lookup.is_some())];
        let (pipeline, cached) = pipeline(gpu, groups, &source, "main")?;
        let upload = |bytes: Vec<u8>| {
            gpu.allocating(|device| {
                let table = buffer(device, bytes.len() as u64, wgpu::BufferUsages::STORAGE);
                gpu.queue.write_buffer(&table, 0, &bytes);
                bind(device, &self.reads, [table.as_entire_binding()])
            })
        };
        let table = lookup.as_ref().map(tables::bytes).map(upload).transpose()?;
        log::info!("compiled {recipe} in {:.0?}", began.elapsed());
        Ok((StepKernel { pipeline, tiles_a_group: recipe.shape().tiles, table }, cached))
    }

    /// Finds or creates, in a least-recently-used cache, the shared once-cell for the kernel that `recipe` describes.
    /// The cell is empty until some thread has compiled the kernel. A cell that holds an out-of-memory error is
    /// replaced by an empty one, since memory may have been freed since.
    pub(super) fn pending(&self, recipe: &Recipe) -> Pending {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let found = cache.iter().position(|entry| entry.recipe == *recipe).and_then(|index| cache.remove(index));
        let found = found.filter(|entry| !matches!(entry.pending.get(), Some(Err(DeviceError::OutOfMemory))));
        let pending = found.map_or_else(Pending::default, |entry| entry.pending);
        // Evict kernels for older versions of the same rule file. A rule table may be megabytes, and a new version is
        // loaded each time that the file is saved.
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
