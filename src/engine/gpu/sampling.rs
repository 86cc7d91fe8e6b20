//! The render pass that draws a view straight from the board's texture. See `shaders/sample.wgsl`.
//!
//! No cell passes through the CPU. Each visible tile is one instanced quad, and additive blending sums the tiles that
//! share a pixel.

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, begin_pass, bind, plain_texture, render_pipeline};

use super::GpuTiles;
use crate::View;
use crate::view::Projection;

/// The format of a two-state picture, in which a texel is the fraction of its cells that are live. It is the narrowest
/// that every device can blend, and in which the tiny fraction of a lone cell survives.
const SHARES: wgpu::TextureFormat = wgpu::TextureFormat::R16Float;
/// The format of a picture under a rule of more than two states, where each texel sums its cells' colours.
const COLOURS: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// The uniform for drawing a view of the board, laid out as `SampleParams` in `sample.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SampleParams {
    size: [f32; 2],
    shift: u32,
    columns_shift: u32,
    planes: u32,
    padding: [u32; 3],
    colours: [u32; 256],
}

/// One tile to draw. `Quad` in `sample.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Quad {
    slot: u32,
    place: [i32; 4],
}

/// The render pipeline that draws a view of the board: for more than two states if `MANY`, and otherwise for two. The
/// device caches one resource of each type, so the const parameter gives each pipeline its own entry.
struct Sampler<const MANY: bool> {
    pipeline: wgpu::RenderPipeline,
}

impl<const MANY: bool> Sampler<MANY> {
    /// Compiles the pipeline that draws one quad for each tile, with additive blending, so that tiles which share a
    /// pixel are summed.
    fn new(device: &wgpu::Device) -> Self {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("sample"),
            source: wgpu::ShaderSource::Wgsl(glidefield_shaders::Shader::new("sample").link().into()),
        });
        let add = wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::One, ..wgpu::BlendComponent::REPLACE };
        let (entry, format) = if MANY { ("colour", COLOURS) } else { ("shade", SHARES) };
        let target =
            wgpu::ColorTargetState { blend: Some(wgpu::BlendState { color: add, alpha: add }), ..format.into() };
        let quads = wgpu::VertexBufferLayout {
            array_stride: size_of::<Quad>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Uint32, 1 => Sint32x4],
        };
        Self { pipeline: render_pipeline(device, (&module, entry), None, &[Some(quads)], target) }
    }
}

impl GpuTiles {
    /// Lists a quad to draw for each existing tile in `projections` (the visible parts of the board). A quad has the
    /// tile's slot, the pixel of its top left corner, and that corner's offset in cells within the pixel.
    fn quads(&self, view: &View, projections: &[Projection]) -> Vec<Quad> {
        let layout = &self.directory.layout;
        let within_pixel = if view.shift < 8 { (1 << view.shift) - 1 } else { 0 };
        let mut quads = Vec::new();
        for projection in projections {
            quads.extend(self.directory.within(&layout.rect_inward(&projection.area)).into_iter().map(|slot| {
                let corner = layout.outward(self.rect(slot).min);
                let (x, y) = projection.pixel(corner);
                Quad { slot, place: [x, y, corner.x & within_pixel, corner.y & within_pixel].map(|at| at as i32) }
            }));
        }
        quads
    }

    /// Submits a render pass that draws `view` of the board into a new texture, and returns the texture without
    /// waiting. `projections` map the visible parts of the board to pixels. If the GPU drops the work, the next call
    /// that waits reports the error.
    pub(super) fn draw(&mut self, view: &View, projections: &[Projection]) -> Result<wgpu::Texture, DeviceError> {
        let (pipeline, format) = match self.atlas.planes {
            1 => (self.gpu.resource(|| self.gpu.allocating(Sampler::<false>::new))?.pipeline.clone(), SHARES),
            _ => (self.gpu.resource(|| self.gpu.allocating(Sampler::<true>::new))?.pipeline.clone(), COLOURS),
        };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let descriptor = plain_texture("sample", [view.width, view.height], format, usage);
        let picture = self.gpu.allocating(|device| device.create_texture(&descriptor))?;
        let quads = self.quads(view, projections);
        let mut batch = self.batch();
        let mut uniform = SampleParams {
            size: [view.width as f32, view.height as f32],
            shift: view.shift,
            columns_shift: self.params.columns_shift,
            planes: self.atlas.planes,
            ..SampleParams::zeroed()
        };
        for (colour, [red, green, blue]) in uniform.colours.iter_mut().zip(self.steppers.rule().colours()) {
            *colour = u32::from_le_bytes([red, green, blue, 0]);
        }
        let uniform = self.upload(&mut batch, &[uniform])?;
        let instances = if quads.is_empty() { None } else { Some(self.upload(&mut batch, &quads)?) };
        let mut pass = begin_pass(&mut batch.encoder, &picture, wgpu::Color::TRANSPARENT);
        if let Some(instances) = instances {
            let side = &self.atlas.sides[0];
            let layout = pipeline.get_bind_group_layout(0);
            let board = side.texture.create_view(&Default::default());
            let resources = [
                uniform.as_entire_binding(),
                wgpu::BindingResource::TextureView(&board),
                side.status.as_entire_binding(),
            ];
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind(&self.gpu.device, &layout, resources), &[]);
            pass.set_vertex_buffer(0, instances.slice(..));
            pass.draw(0..4, 0..quads.len() as u32);
        }
        drop(pass);
        self.send(batch, None)?;
        Ok(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("sample").link();
        glidefield_testing::assert_layout!(
            &source,
            "SampleParams",
            SampleParams { size, shift, columns_shift, planes, colours }
        );
    }
}
