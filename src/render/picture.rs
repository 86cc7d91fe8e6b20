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
    /// The area and scale of the picture: the view that was asked for, less any part beyond a finite board's edges.
    pub view: View,
    /// The cells under each pixel of the view, as the engine gave them.
    pub sample: Sample,
    /// The sampled cells as a GPU texture. `None` if no working device was given when the picture was taken.
    pub cells: Option<OverlayTexture>,
    /// Each cell's age, recent activity and whether it was ever live, as a texture. `None` if those are not recorded.
    pub trails: Option<OverlayTexture>,
}

impl Picture {
    /// Takes a picture of the part of `engine`'s board that lies in `view`. If `trails` (the cells' recorded history)
    /// is given, the picture gets a copy. If a working `gpu` is given, the cells are also made into a texture on it.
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

/// Crops `view` to the pixels that overlap a finite board. Returns it unchanged if the board is infinite, or if the
/// view misses the board altogether.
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
    /// The area of the board that the texture covers, and its scale. One pixel of the view is one texel.
    pub view: View,
    /// The texels, in the view's width and height: either sampled cells, or the cells' history (age and activity).
    pub texture: wgpu::Texture,
}

impl OverlayTexture {
    /// Makes a texture of `sample`, the cells that an engine sampled for `view`. Bytes from the CPU are uploaded, with
    /// one mip level; a sample that is already a texture is shared, and not copied.
    pub fn of(gpu: &Gpu, view: &View, sample: &Sample) -> Self {
        let texture = match sample {
            Sample::Texture(texture) => texture.clone(),
            Sample::Bytes(bytes) => upload(gpu, [view.width, view.height], wgpu::TextureFormat::R8Unorm, 1, bytes),
            Sample::Colours(bytes) => upload(gpu, [view.width, view.height], super::Renderer::RGBA, 1, bytes),
        };
        Self { view: view.clone(), texture }
    }
}

/// Creates a texture of `size` (width and height), and fills it from `bytes`, which holds `levels` mip levels one after
/// another.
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
