//! Paints egui's output, the board included, onto a texture.
//!
//! egui sends each change to a texture only once. The compositor keeps a copy of those changes, so that it can give a
//! new device every texture after the old device is lost.

use egui::epaint::ImageDelta;
use egui::{FullOutput, TextureId};
use glidefield_device::{DeviceError, Gpu, Submission, begin_pass};
use rustc_hash::FxHashMap;

pub(crate) struct Compositor {
    gpu: Gpu,
    /// egui's renderer, or `None` if the GPU device failed while the renderer was being made.
    renderer: Option<egui_wgpu::Renderer>,
    /// What has been put into each of egui's textures, so that the textures can be uploaded again to a new GPU device.
    uploads: FxHashMap<TextureId, Vec<ImageDelta>>,
    /// The textures that egui released in the last frame. They are freed one frame later, because a frame may still
    /// draw with the textures that it releases.
    freed: Vec<TextureId>,
}

impl Compositor {
    /// Makes a compositor that paints onto textures of `format`. If the renderer cannot be made, `gpu` is marked as
    /// failed.
    pub(crate) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let renderer = gpu.guarded(|| egui_wgpu::Renderer::new(&gpu.device, format, options));
        let renderer = renderer.map_err(|error| gpu.fail(error)).ok();
        Self { gpu: gpu.clone(), renderer, uploads: FxHashMap::default(), freed: Vec::new() }
    }

    /// Switches to the device `gpu` after the old one was lost, and uploads all of egui's textures to it again.
    pub(crate) fn move_to(&mut self, gpu: &Gpu, format: wgpu::TextureFormat) {
        for (id, deltas) in std::mem::replace(self, Self::new(gpu, format)).uploads {
            for delta in deltas {
                self.upload(id, delta);
            }
        }
    }

    /// Applies the change `delta` to egui's texture `id` on the GPU, and keeps a copy of the change for a replacement
    /// device. A change of the whole texture makes the earlier copies needless.
    fn upload(&mut self, id: TextureId, delta: ImageDelta) {
        let gpu = &self.gpu;
        if gpu.check().is_ok()
            && let Some(renderer) = &mut self.renderer
        {
            let updated = gpu.guarded(|| renderer.update_texture(&gpu.device, &gpu.queue, id, &delta));
            // If updating egui's textures failed, it is enough to mark the GPU device as failed. The next frame
            // replaces the device, and uploads every texture to the new device.
            if let Err(error) = updated {
                drop(gpu.fail(error));
            }
        }
        let earlier = self.uploads.entry(id).or_default();
        if delta.is_whole() {
            earlier.clear();
        }
        earlier.push(delta);
    }

    /// Uploads the textures that the frame `output` changed, and frees those that the frame before released. Call this
    /// for every frame, painted or not, because egui reports each change only once.
    pub(crate) fn take_textures(&mut self, output: &mut FullOutput) {
        // Free the textures that egui released in the previous frame, and keep this frame's list for the next. A frame
        // may still draw with the textures that it releases.
        for id in std::mem::replace(&mut self.freed, output.textures_delta.free.drain().collect()) {
            if let Some(renderer) = &mut self.renderer {
                renderer.free_texture(&id);
            }
            self.uploads.remove(&id);
        }
        for (id, deltas) in std::mem::take(&mut output.textures_delta.set) {
            for delta in deltas {
                self.upload(id, delta);
            }
        }
    }

    /// Draws the shapes of one egui frame onto `target`, and submits the work to the GPU. An error means that the
    /// device has failed.
    pub(crate) fn paint(
        &mut self,
        context: &egui::Context,
        mut output: FullOutput,
        target: &wgpu::Texture,
    ) -> Result<Submission, DeviceError> {
        let pixels_per_point = output.pixels_per_point;
        let screen =
            egui_wgpu::ScreenDescriptor { size_in_pixels: [target.width(), target.height()], pixels_per_point };
        let jobs = context.tessellate(std::mem::take(&mut output.shapes), pixels_per_point);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.gpu.check()?;
        let renderer = self.renderer.as_mut().ok_or(DeviceError::NoAdapter)?;
        renderer.update_buffers(&self.gpu.device, &self.gpu.queue, &mut encoder, &jobs, &screen);
        renderer.render(&mut begin_pass(&mut encoder, target, wgpu::Color::BLACK).forget_lifetime(), &jobs, &screen);
        self.gpu.submit(encoder)
    }
}
