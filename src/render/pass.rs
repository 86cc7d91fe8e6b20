//! The render pass: draws a sample under any camera, with grid lines, sprites, trails and the board's edge.

use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, Gpu, begin_pass, bind, buffer, layout, plain_texture, render_pipeline, storage};
use glidefield_engine::Sample;
use glidefield_model::rule::Rgb;
use glidefield_model::{Bounds, Join, Lattice, Rule, Setting};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::ToPrimitive;

use super::picture::upload;
use super::{Camera, Colouring, OverlayTexture, Palette, Sprite, Style, states};

/// What to draw, and where.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The board's rule, topology and generation, which decide its colours and edges.
    pub setting: &'a Setting,
    /// The sample to draw. It may have been taken for another camera.
    pub cells: &'a OverlayTexture,
    /// The past of the cells. Without it the colouring is plain, whatever the style asks for.
    pub trails: Option<&'a OverlayTexture>,
    /// The place on the board that lies at `centre`, and the scale.
    pub camera: &'a Camera,
    /// The colours, the grid and the other choices of how cells look.
    pub style: &'a Style,
    /// The pixel of the target at which the camera's centre lies.
    pub centre: [f32; 2],
    /// Pixels to a point of the display, which sets the weight of lines.
    pub density: f32,
}

impl Scene<'_> {
    /// Moves the picture by less than a pixel, so that cells begin where pixels do and their edges are sharp.
    pub fn snap(&mut self) {
        let corner = self.camera.project(self.camera.distance_to(self.camera.centre()));
        for (centre, corner) in self.centre.iter_mut().zip(corner) {
            *centre = (*centre + corner as f32).round() - corner as f32;
        }
    }
}

/// The twin of `Scene` in `shaders/draw.wgsl`, where the fields are explained.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    dead: [f32; 4],
    live: [f32; 4],
    outside: [f32; 4],
    edge: [f32; 4],
    envelope: [f32; 4],
    cold: [f32; 4],
    warm: [f32; 4],
    hot: [f32; 4],
    board: [f32; 4],
    cells: [f32; 4],
    trails: [f32; 4],
    centre: [f32; 2],
    decade: [f32; 2],
    density: f32,
    grid: f32,
    sprite: f32,
    floor: f32,
    inverted: u32,
    colouring: u32,
    joined: u32,
    hexagonal: u32,
    states: u32,
    gain: f32,
    padding: [u32; 2],
}

/// The entry points of the shader. Each leaves out what the others need, which a software adapter feels.
const STAGES: [&str; 3] = ["distant", "squares", "detailed"];

/// Draws boards onto targets of one format, which must not be an sRGB one.
pub struct Renderer {
    gpu: Gpu,
    format: wgpu::TextureFormat,
    layout: wgpu::BindGroupLayout,
    pipelines: [wgpu::RenderPipeline; 3],
    /// One for samples, and one with mip levels for the sprite.
    samplers: [wgpu::Sampler; 2],
    sprite: Option<wgpu::Texture>,
    /// The last rule of many states that was drawn, and its colours and icons.
    appearance: Mutex<Option<(Rule, wgpu::Texture)>>,
    blank: wgpu::Texture,
}

/// A scene that is ready to be drawn.
#[derive(Clone)]
pub struct Drawing {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
}

impl Drawing {
    /// Fills the pass's viewport.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..3, 0..1);
    }

    /// Fills all of `target`.
    pub fn cover(&self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Texture) {
        self.draw(&mut begin_pass(encoder, target, wgpu::Color::BLACK));
    }

    /// Binds `parameters`, then `textures`, then `samplers`, in that order from 0.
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

fn bind_group_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    layout(&gpu.device, wgpu::ShaderStages::FRAGMENT, &[storage(true), texture, texture, texture, sampler, sampler])
}

/// Rises from 0 at `from` to 1 at `to`.
fn fade(value: f64, from: f64, to: f64) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0) as f32
}

impl Renderer {
    /// The format of the pixels that [`Renderer::capture`] returns.
    pub const RGBA: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Compiles the pipelines for targets of `format`. That is slow, so keep it for many frames.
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
            let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter,
                min_filter,
                mipmap_filter,
                ..Default::default()
            })
        });
        Self {
            pipelines: STAGES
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

    /// The device that it draws with, to which a scene's layers must belong.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Chooses the picture for live cells.
    pub fn set_sprite(&mut self, sprite: Option<&Sprite>) {
        self.sprite =
            sprite.map(|sprite| upload(&self.gpu, [Sprite::SIDE; 2], Self::RGBA, Sprite::LEVELS, sprite.levels()));
    }

    /// A texture that can be drawn onto and read back.
    pub fn target(gpu: &Gpu, size: [u32; 2], format: wgpu::TextureFormat) -> wgpu::Texture {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        gpu.device.create_texture(&plain_texture("picture", size, format, usage))
    }

    fn appearance(&self, rule: &Rule) -> wgpu::Texture {
        let mut last = self.appearance.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(its, _)| its != rule);
        last.get_or_insert_with(|| (rule.clone(), states::texture(&self.gpu, rule))).1.clone()
    }

    /// Uploads the parameters of `scene`, and picks the cheapest pipeline that can draw it.
    pub fn prepare(&self, scene: &Scene<'_>) -> Drawing {
        let parameters = self.parameters(scene);
        let detailed =
            parameters.hexagonal != 0 || parameters.colouring != 0 || parameters.sprite > 0.0 || parameters.states != 0;
        let stage = if detailed { 2 } else { usize::from(parameters.grid > 0.0) };
        let trails = scene.trails.map_or(&self.blank, |layer| &layer.texture);
        let appearance = (parameters.states != 0).then(|| self.appearance(&scene.setting.rule));
        let textures =
            [&scene.cells.texture, trails, appearance.as_ref().or(self.sprite.as_ref()).unwrap_or(&self.blank)];
        let parameters = bytemuck::bytes_of(&parameters);
        Drawing::new(&self.gpu, &self.pipelines[stage], &self.layout, parameters, &textures, &self.samplers)
    }

    /// Draws `scene` a band of rows at a time, so that a large picture is never held whole. A pixel is four bytes.
    pub(crate) fn capture(
        &self,
        scene: Scene<'_>,
        [width, height]: [u32; 2],
    ) -> impl Iterator<Item = Result<Vec<u8>, DeviceError>> {
        const PIXELS_A_BAND: u32 = 1 << 21;
        let rows = (PIXELS_A_BAND / width).max(1);
        (0..height).step_by(rows as usize).map(move |top| {
            let centre = [scene.centre[0], scene.centre[1] - top as f32];
            self.capture_band(&Scene { centre, ..scene }, [width, rows.min(height - top)])
        })
    }

    fn capture_band(&self, scene: &Scene<'_>, [width, height]: [u32; 2]) -> Result<Vec<u8>, DeviceError> {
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

    fn parameters(&self, scene: &Scene<'_>) -> Parameters {
        let Scene { setting, camera, style, cells, .. } = *scene;
        let palette = Palette::new(style.theme, &setting.rule);
        let opaque = |colour: Rgb| [colour[0], colour[1], colour[2], 255].map(|channel| f32::from(channel) / 255.0);
        let [cold, warm, hot] = palette.ramp.map(opaque);
        let (live, mut outside) = (opaque(palette.live), opaque(palette.outside));
        let inverted = style.inverts(setting);
        if (setting.outside() != setting.background) != (inverted && setting.topology.join() == Join::Plane) {
            outside = std::array::from_fn(|channel| 0.7 * outside[channel] + 0.3 * live[channel]);
        }
        let place = |layer: &OverlayTexture| {
            let [x, y] = camera.distance_to(&layer.view.area().origin());
            let texel = (camera.zoom() + f64::from(layer.view.shift)).clamp(-40.0, 40.0).exp2();
            [-x / texel, -y / texel, 1.0 / texel, texel].map(|value| value as f32)
        };
        let points = if cells.view.shift == 0 { camera.scale() / f64::from(scene.density) } else { 0.0 };
        let decade = |along: &BigInt| along.mod_floor(&10.into()).to_f32().unwrap_or(0.0);
        let colouring = scene.trails.map_or(Colouring::Plain, |_| style.colouring);
        let states = setting.rule.states() > 2 && colouring == Colouring::Plain;
        let usual_floor = 0.45 * fade(cells.view.shift.into(), 0.0, 2.0);
        // A floor of 0 tells the shader that a texel is one cell with a state.
        let may_brighten = cells.view.shift > 0 || setting.rule.states() == 2;
        let sparse_floor =
            f32::from(style.sparseness * u8::from(may_brighten)) / 255.0 * (1.0 - fade(camera.scale(), 1.0, 2.0));
        let pictured = if states { style.icons && setting.rule.icon(1).is_some() } else { self.sprite.is_some() };
        Parameters {
            states: states.into(),
            gain: if cells.texture.format() == Self::RGBA { 0.0 } else { Sample::COLOUR_GAIN },
            padding: [0; 2],
            dead: opaque(palette.dead),
            live,
            outside,
            edge: opaque(palette.edge),
            envelope: opaque(palette.envelope),
            cold,
            warm,
            hot,
            board: board(setting, camera),
            cells: place(cells),
            trails: scene.trails.map_or([-1.0, -1.0, 0.0, 0.0], place),
            centre: scene.centre,
            decade: [decade(&cells.view.origin.x), decade(&cells.view.origin.y)],
            density: scene.density.round().max(1.0),
            grid: if style.grid { fade(points, 4.0, 12.0) } else { 0.0 },
            sprite: if pictured { fade(points, 4.0, 10.0) } else { 0.0 },
            floor: usual_floor.max(sparse_floor),
            inverted: inverted.into(),
            colouring: colouring as u32,
            joined: (setting.topology.join() != Join::Plane).into(),
            hexagonal: (camera.lattice == Lattice::Hexagonal).into(),
        }
    }
}

/// The distances to the board's left, top, right and bottom edges.
fn board(setting: &Setting, camera: &Camera) -> [f32; 4] {
    const NONE: f64 = 1e12;
    let [from, to] = camera.span_of(&Bounds::from(setting.topology.extent()));
    let (width, height) = setting.topology.size();
    let edge = |side: Option<u32>, at: f64, otherwise: f64| side.map_or(otherwise, |_| at) as f32;
    [edge(width, from[0], -NONE), edge(height, from[1], -NONE), edge(width, to[0], NONE), edge(height, to[1], NONE)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("draw").link();
        glidefield_testing::assert_layout!(
            &source,
            "Scene",
            Parameters {
                dead,
                live,
                outside,
                edge,
                envelope,
                cold,
                warm,
                hot,
                board,
                cells,
                trails,
                centre,
                decade,
                density,
                grid,
                sprite,
                floor,
                inverted,
                colouring,
                joined,
                hexagonal,
                states,
                gain
            }
        );
    }
}
