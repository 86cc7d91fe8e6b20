//! A sample of a board with all that is needed to draw it, and its form on the GPU.

use glidefield_device::{Gpu, plain_texture};
use glidefield_engine::{Engine, EngineError, Sample, View};
use glidefield_model::{Point, Rect, Setting, Topology};
use wgpu::util::DeviceExt;

use super::Trails;

/// Part of a board at one generation.
#[derive(Clone, Debug)]
pub struct Picture {
    /// The board's rule, topology and generation when the picture was taken.
    pub setting: Setting,
    /// What the sample covers: the view that was asked for, cut down to a finite board.
    pub view: View,
    /// The cells under each pixel of the view, as the engine gave them.
    pub sample: Sample,
    /// The sample on the GPU, if it was taken for one.
    pub cells: Option<OverlayTexture>,
    /// The past of the cells, where it is known.
    pub trails: Option<OverlayTexture>,
}

impl Picture {
    /// Samples what there is of the board in `view`, and copies the trails as they stand.
    pub fn take(
        engine: &mut dyn Engine,
        view: View,
        trails: Option<&Trails>,
        gpu: Option<&Gpu>,
    ) -> Result<Self, EngineError> {
        let view = on_board(view, &engine.setting().topology);
        let sample = engine.sample(&view)?;
        let cells = gpu.filter(|gpu| gpu.check().is_ok()).map(|gpu| OverlayTexture::of(gpu, &view, &sample));
        Ok(Self { setting: engine.setting().clone(), view, sample, cells, trails: trails.and_then(Trails::copy) })
    }
}

/// `view` without the pixels that lie beyond the edges of a finite board.
fn on_board(view: View, topology: &Topology) -> View {
    if !topology.is_finite() {
        return view;
    }
    let Some(Rect { min, max }) = view.area().clipped(&topology.extent()) else { return view };
    let pixel = |cell: i64| cell >> view.shift.min(63);
    let [width, height] = [(min.x, max.x), (min.y, max.y)].map(|(min, max)| (pixel(max) - pixel(min) + 1) as u32);
    View { origin: Point::new(pixel(min.x), pixel(min.y)).into(), shift: view.shift, width, height }
}

/// A texture that lies over part of the board.
#[derive(Clone, Debug)]
pub struct OverlayTexture {
    /// The cells that it covers. One pixel of the view is one texel.
    pub view: View,
    /// A sample or trails, of the view's width and height.
    pub texture: wgpu::Texture,
}

impl OverlayTexture {
    /// The sample of `view` as a texture. One that is on the GPU already is not copied.
    pub fn of(gpu: &Gpu, view: &View, sample: &Sample) -> Self {
        let texture = match sample {
            Sample::Texture(texture) => texture.clone(),
            Sample::Bytes(bytes) => upload(gpu, [view.width, view.height], wgpu::TextureFormat::R8Unorm, 1, bytes),
            Sample::Colours(bytes) => upload(gpu, [view.width, view.height], super::Renderer::RGBA, 1, bytes),
        };
        Self { view: view.clone(), texture }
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
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: levels,
        ..plain_texture("picture", size, format, wgpu::TextureUsages::COPY_DST)
    };
    gpu.device.create_texture_with_data(&gpu.queue, &descriptor, wgpu::util::TextureDataOrder::LayerMajor, bytes)
}
