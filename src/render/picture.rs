//! A sample of a board with all that is needed to draw it, and its form on the GPU.

use wgpu::util::DeviceExt;

use super::Trails;
use crate::device::Gpu;
use crate::engine::{Engine, EngineError, Sample, View};
use crate::model::Setting;

/// Part of a board at one generation.
#[derive(Clone, Debug)]
pub struct Picture {
    pub setting: Setting,
    pub view: View,
    pub sample: Sample,
    /// The past of the cells, where it is known.
    pub trails: Option<Layer>,
}

impl Picture {
    /// Samples `view`, and copies the trails as they stand.
    pub fn take(engine: &mut dyn Engine, view: View, trails: Option<&Trails>) -> Result<Self, EngineError> {
        let sample = engine.sample(&view)?;
        Ok(Self { setting: engine.setting().clone(), view, sample, trails: trails.and_then(Trails::copy) })
    }
}

/// A texture that lies over part of the board.
#[derive(Clone, Debug)]
pub struct Layer {
    pub view: View,
    pub texture: wgpu::Texture,
}

impl Layer {
    /// The sample of `view` as a texture. One that is on the GPU already is not copied.
    pub fn of(gpu: &Gpu, view: &View, sample: &Sample) -> Self {
        let texture = match sample {
            Sample::Texture(texture) => texture.clone(),
            Sample::Bytes(bytes) => upload(gpu, [view.width, view.height], wgpu::TextureFormat::R8Unorm, 1, bytes),
        };
        Self { view: view.clone(), texture }
    }
}

/// A plain two-dimensional texture.
pub(super) fn describe(
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

/// A texture of `levels` mip levels, which follow one another in `bytes`.
pub(super) fn upload(
    gpu: &Gpu,
    size: [u32; 2],
    format: wgpu::TextureFormat,
    levels: u32,
    bytes: &[u8],
) -> wgpu::Texture {
    let descriptor =
        wgpu::TextureDescriptor { mip_level_count: levels, ..describe(size, format, wgpu::TextureUsages::COPY_DST) };
    gpu.device.create_texture_with_data(&gpu.queue, &descriptor, wgpu::util::TextureDataOrder::LayerMajor, bytes)
}
