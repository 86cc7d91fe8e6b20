//! Many small tori on the GPU, each under its own rule. `shaders/wall.wgsl` steps them together.

use crate::device::{DeviceError, Gpu, buffer, plain_texture};
use crate::model::{BLOCK, Block, Rule};

pub struct Wall {
    gpu: Gpu,
    count: u32,
    generation: u32,
    /// The boards of even generations, and of odd ones.
    boards: [wgpu::Buffer; 2],
    picture: wgpu::Texture,
    /// Each stage, with its bindings for even and for odd generations.
    advance: (wgpu::ComputePipeline, [wgpu::BindGroup; 2]),
    show: (wgpu::ComputePipeline, [wgpu::BindGroup; 2]),
}

impl Wall {
    /// The side of each board, in cells.
    pub const SIDE: u32 = BLOCK as u32;

    /// A board for each of from 1 to 128 `rules`, all holding `cells`.
    pub fn new(gpu: &Gpu, rules: &[Rule], cells: &Block) -> Result<Self, DeviceError> {
        let word =
            |rule: &Rule, word: usize| (0..32).map(|bit| u32::from(rule.next(word * 32 + bit)) << bit).sum::<u32>();
        let tables: Vec<u32> = rules.iter().flat_map(|rule| (0..16).map(move |at| word(rule, at))).collect();
        let count = rules.len() as u32;
        gpu.allocating(|device| {
            let buffer = |contents: &[u8]| {
                let buffer = buffer(device, contents.len() as u64, wgpu::BufferUsages::STORAGE);
                gpu.queue.write_buffer(&buffer, 0, contents);
                buffer
            };
            let tables = buffer(bytemuck::cast_slice(&tables));
            let boards = [(); 2].map(|()| buffer(bytemuck::cast_slice(&cells.repeat(rules.len()))));
            let (size, format) = ([Self::SIDE, Self::SIDE * count], wgpu::TextureFormat::Rgba8Unorm);
            let picture =
                device.create_texture(&plain_texture("wall", size, format, wgpu::TextureUsages::STORAGE_BINDING));
            let module = device.create_shader_module(wgpu::include_wgsl!("../../shaders/wall.wgsl"));
            let view = picture.create_view(&Default::default());
            let resources = |parity: usize| {
                let [tables, current, next] =
                    [&tables, &boards[parity], &boards[1 - parity]].map(wgpu::Buffer::as_entire_binding);
                [tables, current, next, wgpu::BindingResource::TextureView(&view)]
            };
            let resources = [resources(0), resources(1)];
            let advance = stage(device, &module, "advance", &[0, 1, 2], &resources);
            let show = stage(device, &module, "show", &[1, 3], &resources);
            Self { gpu: gpu.clone(), count, generation: 0, boards: boards.clone(), picture, advance, show }
        })
    }

    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// The boards one under another, as they stood after the last [`Wall::advance`].
    pub fn picture(&self) -> &wgpu::Texture {
        &self.picture
    }

    /// Puts `cells` on every board again.
    pub fn restart(&mut self, cells: &Block) {
        self.gpu.queue.write_buffer(&self.boards[0], 0, bytemuck::cast_slice(&cells.repeat(self.count as usize)));
        self.generation = 0;
    }

    /// Steps every board, and draws them. It does not wait for the GPU.
    pub fn advance(&mut self, generations: u32) -> Result<(), DeviceError> {
        let encoder = self.encode(generations);
        self.gpu.submit(encoder).map(drop)
    }

    fn encode(&mut self, generations: u32) -> wgpu::CommandEncoder {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for step in 0..=generations {
            let (pipeline, bindings) = if step < generations { &self.advance } else { &self.show };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bindings[(self.generation + step) as usize % 2], &[]);
            pass.dispatch_workgroups(self.count, 1, 1);
        }
        drop(pass);
        self.generation += generations;
        encoder
    }

    /// Steps every board, and returns a copy of each. It is one submission, so the copy shows that the steps ran.
    pub fn boards_after(&mut self, generations: u32) -> Result<Vec<Block>, DeviceError> {
        let encoder = self.encode(generations);
        let current = &self.boards[self.generation as usize % 2];
        let copy = |encoder: &mut wgpu::CommandEncoder, to: &_| encoder.copy_buffer_to_buffer(current, 0, to, 0, None);
        self.gpu.read_back(encoder, current.size(), copy, bytemuck::pod_collect_to_vec)
    }
}

/// An entry point of the shader, with those of the `resources` that it `uses`.
fn stage(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    entry: &str,
    uses: &[u32],
    resources: &[[wgpu::BindingResource<'_>; 4]; 2],
) -> (wgpu::ComputePipeline, [wgpu::BindGroup; 2]) {
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(entry),
        layout: None,
        module,
        entry_point: Some(entry),
        compilation_options: Default::default(),
        cache: None,
    });
    let bindings = resources.each_ref().map(|resources| {
        let entry = |&binding: &u32| wgpu::BindGroupEntry { binding, resource: resources[binding as usize].clone() };
        let (layout, entries) = (&pipeline.get_bind_group_layout(0), &uses.iter().map(entry).collect::<Vec<_>>());
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    });
    (pipeline, bindings)
}
