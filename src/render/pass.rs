//! The render pass: draws a sample under any camera, with grid lines, sprites, trails and the board's edge.
//!
//! One triangle covers the viewport, and the fragment shader in `shaders/draw.wgsl` does the rest.

use std::sync::{Mutex, PoisonError};

use glidefield_device::{DeviceError, Gpu, begin_pass, bind, buffer, layout, plain_texture, render_pipeline, storage};
use glidefield_model::Rule;

use super::picture::upload;
use super::scene::{Parameters, Scene};
use super::{Sprite, Theme, states};

/// The entry points of the shader. Each leaves out what it does not need, which saves time on a software adapter.
const ENTRY_POINTS: [&str; 3] = ["distant", "squares", "detailed"];
/// The index in [`ENTRY_POINTS`] of the shader for plain cells with no grid.
const DISTANT: usize = 0;
/// The index in [`ENTRY_POINTS`] of the shader for plain cells with grid lines.
const SQUARES: usize = 1;
/// The index in [`ENTRY_POINTS`] of the shader that also draws hexagons, triangles, history, sprites and many states.
const DETAILED: usize = 2;

/// Draws boards onto targets of one format, which must not be an sRGB one.
pub struct Renderer {
    gpu: Gpu,
    format: wgpu::TextureFormat,
    layout: wgpu::BindGroupLayout,
    pipelines: [wgpu::RenderPipeline; 3],
    /// Two texture samplers: a bilinear one for the cells, and a trilinear one for the sprite, which has mip levels.
    samplers: [wgpu::Sampler; 2],
    sprite: Option<wgpu::Texture>,
    /// A cache of the texture of state colours and icons, for the last rule of more than two states that was drawn.
    appearance: Mutex<Option<StateTexture>>,
    /// One transparent texel, which is bound in place of any texture that a scene lacks.
    blank: wgpu::Texture,
}

/// The colours and icons of the states of `rule` in `theme`.
struct StateTexture {
    rule: Rule,
    theme: Theme,
    texture: wgpu::Texture,
}

/// A scene that is ready to be drawn.
#[derive(Clone)]
pub struct Drawing {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
}

impl Drawing {
    /// Draws the scene into `pass`, as one triangle that covers the viewport.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..3, 0..1);
    }

    /// Adds to `encoder` a render pass that draws the scene over the whole of `target`.
    pub fn cover(&self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Texture) {
        self.draw(&mut begin_pass(encoder, target, wgpu::Color::BLACK));
    }

    /// Prepares a full-viewport draw with `pipeline`. Uploads the bytes of `parameters` to a storage buffer at binding
    /// 0, and binds `textures` and then `samplers` after it, in order.
    pub(super) fn new(
        gpu: &Gpu,
        pipeline: &wgpu::RenderPipeline,
        layout: &wgpu::BindGroupLayout,
        parameters: &[u8],
        textures: &[&wgpu::Texture],
        samplers: &[wgpu::Sampler],
    ) -> Self {
        let buffer = buffer(&gpu.device, parameters.len() as u64, wgpu::BufferUsages::STORAGE);
        gpu.queue.write_buffer(&buffer, 0, parameters);
        let views: Vec<_> = textures.iter().map(|texture| texture.create_view(&Default::default())).collect();
        let resources = std::iter::once(buffer.as_entire_binding())
            .chain(views.iter().map(wgpu::BindingResource::TextureView))
            .chain(samplers.iter().map(wgpu::BindingResource::Sampler));
        Self { pipeline: pipeline.clone(), bindings: bind(&gpu.device, layout, resources) }
    }
}

/// The drawing shader's bindings: a read-only buffer of parameters, three textures (the cells, their history, and the
/// sprite or state icons), and two samplers.
fn bind_group_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    layout(&gpu.device, wgpu::ShaderStages::FRAGMENT, &[storage(true), texture, texture, texture, sampler, sampler])
}

impl Renderer {
    /// The format of the pixels that [`Renderer::capture`] returns.
    pub const RGBA: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Compiles the pipelines for drawing onto targets of `format`. That is slow, so keep the renderer for many frames.
    /// There is one pipeline for each of the shader's `ENTRY_POINTS`.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("draw"),
            source: wgpu::ShaderSource::Wgsl(glidefield_shaders::Shader::new("draw").link().into()),
        });
        let layout = bind_group_layout(gpu);
        let shared = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let samplers = [wgpu::MipmapFilterMode::Nearest, wgpu::MipmapFilterMode::Linear].map(|mipmap_filter| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter,
                ..Default::default()
            })
        });
        Self {
            pipelines: ENTRY_POINTS
                .map(|entry| render_pipeline(&gpu.device, (&module, entry), Some(&shared), &[], format.into())),
            blank: upload(gpu, [1, 1], Self::RGBA, 1, &[0; 4]),
            gpu: gpu.clone(),
            sprite: None,
            appearance: Mutex::default(),
            format,
            layout,
            samplers,
        }
    }

    /// The device that this renderer draws with. A scene's textures must belong to the same device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Uploads the picture to draw in each live cell. `None` goes back to plain colour.
    pub fn set_sprite(&mut self, sprite: Option<&Sprite>) {
        self.sprite =
            sprite.map(|sprite| upload(&self.gpu, [Sprite::SIDE; 2], Self::RGBA, Sprite::LEVELS, sprite.levels()));
    }

    /// A texture that can be drawn onto and read back.
    pub fn target(gpu: &Gpu, size: [u32; 2], format: wgpu::TextureFormat) -> wgpu::Texture {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        gpu.device.create_texture(&plain_texture("picture", size, format, usage))
    }

    /// The texture with the colour and icon of each of `rule`'s states. It is rebuilt only when the rule or the theme
    /// differs from that of the last call.
    fn appearance(&self, rule: &Rule, theme: Theme) -> wgpu::Texture {
        let mut last = self.appearance.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| last.rule != *rule || last.theme != theme);
        last.get_or_insert_with(|| StateTexture {
            rule: rule.clone(),
            theme,
            texture: states::texture(&self.gpu, rule, theme),
        })
        .texture
        .clone()
    }

    /// Uploads the parameters of `scene`, and picks the cheapest pipeline that can draw it.
    pub fn prepare(&self, scene: &Scene<'_>) -> Drawing {
        let parameters = Parameters::new(scene, self.sprite.is_some());
        let detailed =
            parameters.shape != 0 || parameters.colouring != 0 || parameters.sprite > 0.0 || parameters.states != 0;
        let stage = if detailed {
            DETAILED
        } else if parameters.grid > 0.0 {
            SQUARES
        } else {
            DISTANT
        };
        let trails = scene.trails.map_or(&self.blank, |layer| &layer.texture);
        let appearance =
            if parameters.states != 0 { Some(self.appearance(&scene.setting.rule, scene.style.theme)) } else { None };
        let textures =
            [&scene.cells.texture, trails, appearance.as_ref().or(self.sprite.as_ref()).unwrap_or(&self.blank)];
        let parameters = bytemuck::bytes_of(&parameters);
        Drawing::new(&self.gpu, &self.pipelines[stage], &self.layout, parameters, &textures, &self.samplers)
    }

    /// Draws `scene` into a new texture of `width` × `height` pixels, waits for the GPU, and returns the pixels row by
    /// row, at four bytes each, with the padding between rows removed.
    pub fn capture(&self, scene: &Scene<'_>, [width, height]: [u32; 2]) -> Result<Vec<u8>, DeviceError> {
        let row = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let target = self.gpu.allocating(|_| Self::target(&self.gpu, [width, height], self.format))?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.prepare(scene).cover(&mut encoder, &target);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: None };
        let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
            let to = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(target.as_image_copy(), to, target.size());
        };
        let unpad = |padded: &[u8]| {
            padded.chunks(row as usize).map(|line| &line[..width as usize * 4]).collect::<Vec<_>>().concat()
        };
        self.gpu.read_back(encoder, u64::from(row) * u64::from(height), copy, unpad)
    }
}
