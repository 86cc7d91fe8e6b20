//! The pipelines of one device, shared by every board on it, and the compiling of rules in the background.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytemuck::{Pod, Zeroable};
use wgpu::{BindGroupLayout, BindingType, ComputePipeline, Device};

use super::shader::{self, Shape};
use crate::circuit::Circuit;
use crate::device::{DeviceError, Gpu};
use crate::model::Rule;

/// `Work` in `atlas.wgsl`, padded to the largest alignment that a device may ask of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Work {
    pub table: [u32; 32],
    pub kind: u32,
    pub border: u32,
    pub background: [u32; 2],
    pub tracked_cell: [u32; 4],
    pub tracked_slot: u32,
    pub tracked_row: u32,
    pub generations: u32,
    pub walled: u32,
    pub first: u32,
    pub count: u32,
    pub wake_all: u32,
    pub one_list: u32,
    pub queue: u32,
    pub columns_shift: u32,
    pub tiles_a_group: [u32; 2],
    padding: [u32; 12],
}

impl Work {
    /// Sets the rule uniform's kind and table.
    pub fn set_rule(&mut self, rule: &Rule) {
        self.kind = [Rule::CONWAY, Rule::GREEN_RED].iter().position(|named| named == rule).unwrap_or(2) as u32;
        let mut terms: [bool; 512] = std::array::from_fn(|index| rule.next(index));
        for bit in (0..9).map(|shift| 1 << shift) {
            (0..512).filter(|index| index & bit != 0).for_each(|index| terms[index] ^= terms[index ^ bit]);
        }
        self.table = std::array::from_fn(|word| (0..16).map(|bit| u32::from(terms[word * 16 + bit]) << bit).sum());
    }
}

/// A step kernel, and the tiles that each of its workgroups takes.
#[derive(Clone)]
pub struct Stepper {
    pub pipeline: ComputePipeline,
    pub tiles_a_group: u32,
}

/// Which compiled step kernel: the rule, the shape for a short circuit, and whether it is for special tiles.
pub type Recipe = (Rule, Shape, bool);

/// A kernel that some thread has compiled, or will.
pub type Pending = Arc<OnceLock<Result<Stepper, DeviceError>>>;

/// Compiled kernels kept for when their rule comes back.
const KEPT: usize = 32;

/// Beyond this many gates, a rule's code is kept short with [`Shape::MIDDLING`].
const LONG_CIRCUIT: usize = 40;

pub struct Kernels {
    /// Group 0 of every stage.
    pub atlas: BindGroupLayout,
    /// Group 1 of most stages: a buffer to read and a buffer to write.
    pub pair: BindGroupLayout,
    /// Group 1 of `wake.wgsl`.
    pub queues: BindGroupLayout,
    pub wake: ComputePipeline,
    pub seam: ComputePipeline,
    pub change: ComputePipeline,
    pub settle: ComputePipeline,
    pub copy_out: ComputePipeline,
    pub count: ComputePipeline,
    uniform: OnceLock<Result<Stepper, DeviceError>>,
    compiled: Mutex<VecDeque<(Recipe, Pending)>>,
}

fn storage(read_only: bool) -> BindingType {
    BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

fn layout(device: &Device, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    let entries: Vec<wgpu::BindGroupLayoutEntry> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn pipeline(device: &Device, groups: [&BindGroupLayout; 2], source: String, entry: &str) -> ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let layout =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups.map(Some), immediate_size: 0 };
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
        cache: None,
    })
}

impl Kernels {
    pub fn of(gpu: &Gpu) -> Result<Arc<Self>, DeviceError> {
        gpu.allocating(|device| gpu.resource(|| Self::new(device)))
    }

    fn new(device: &Device) -> Self {
        let view_dimension = wgpu::TextureViewDimension::D2;
        let atlas = [
            BindingType::Buffer {
                ty: wgpu::BufferBindingType::Uniform,
                has_dynamic_offset: true,
                min_binding_size: None,
            },
            BindingType::Texture { sample_type: wgpu::TextureSampleType::Uint, view_dimension, multisampled: false },
            BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: super::atlas::FORMAT,
                view_dimension,
            },
            storage(true),
            storage(false),
            storage(false),
            storage(false),
            storage(false),
        ];
        let (atlas, pair) = (layout(device, &atlas), layout(device, &[storage(true), storage(false)]));
        let queues = layout(device, &[storage(false)]);
        let stage = |source: &str, entry: &str| pipeline(device, [&atlas, &pair], shader::stage(source), entry);
        Self {
            wake: pipeline(device, [&atlas, &queues], shader::stage(shader::WAKE), "main"),
            seam: stage(shader::SEAM, "main"),
            change: stage(shader::EDIT, "change"),
            settle: stage(shader::EDIT, "settle"),
            copy_out: stage(shader::EDIT, "copy_out"),
            count: stage(shader::COUNT, "main"),
            atlas,
            pair,
            queues,
            uniform: OnceLock::new(),
            compiled: Mutex::default(),
        }
    }

    fn stepper(
        &self,
        gpu: &Gpu,
        shape: Shape,
        circuit: Option<&Circuit>,
        special: bool,
    ) -> Result<Stepper, DeviceError> {
        let source = shader::step(shape, circuit, special);
        let pipeline = gpu.allocating(|device| pipeline(device, [&self.atlas, &self.pair], source, "main"))?;
        Ok(Stepper { pipeline, tiles_a_group: shape.tiles })
    }

    /// The kernel that follows the rule uniform, for any tile.
    pub fn uniform(&self, gpu: &Gpu) -> Result<Stepper, DeviceError> {
        let shape = if gpu.is_software() { Shape::COMPACT } else { Shape::PORTABLE };
        self.uniform.get_or_init(|| self.stepper(gpu, shape, None, true)).clone()
    }

    /// Where the kernel for `recipe` is, or will be once [`Kernels::compile`] has been called.
    pub fn pending(&self, recipe: Recipe) -> Pending {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let found = compiled.iter().position(|entry| entry.0 == recipe).and_then(|index| compiled.remove(index));
        let pending = found.map_or_else(Pending::default, |entry| entry.1);
        compiled.push_front((recipe, Arc::clone(&pending)));
        compiled.truncate(KEPT);
        pending
    }

    /// Compiles a kernel, or waits for the thread that is doing so.
    pub fn compile(&self, gpu: &Gpu, recipe: Recipe) -> Result<Stepper, DeviceError> {
        let (rule, shape, special) = recipe;
        let make = || {
            let circuit = Circuit::new(&rule);
            // A software adapter takes many seconds over the long code that its usual shape makes of these.
            let shape = match gpu.is_software() {
                true if special => Shape::COMPACT,
                true if circuit.size() > LONG_CIRCUIT => Shape::MIDDLING,
                _ => shape,
            };
            self.stepper(gpu, shape, Some(&circuit), special)
        };
        self.pending(recipe).get_or_init(make).clone()
    }
}
