//! Puts the board's render pass among egui's shapes.

use egui::{Painter, Rect};
use glidefield_device::Gpu;
use glidefield_document::DocumentStatus;
use glidefield_render::{Camera, Drawing, Picture, Renderer, Scene, Style};

struct Callback(Drawing);

impl egui_wgpu::CallbackTrait for Callback {
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &egui_wgpu::CallbackResources,
    ) {
        self.0.draw(pass);
    }
}

pub(super) struct Graphics {
    pub(crate) renderer: Renderer,
    /// How often the device has been replaced.
    pub device: u32,
}

impl Graphics {
    pub(crate) fn new(gpu: &Gpu, format: wgpu::TextureFormat, device: u32) -> Self {
        Self { renderer: Renderer::new(gpu, format), device }
    }

    /// Draws a picture of the document that has this status into `rect`, and says whether there is one.
    pub(crate) fn board(
        &self,
        painter: &Painter,
        rect: Rect,
        picture: Option<&Picture>,
        status: &DocumentStatus,
        camera: &Camera,
        style: &Style,
    ) -> bool {
        let gpu = self.renderer.gpu();
        let Some(picture) = picture.filter(|_| status.device == self.device && gpu.check().is_ok()) else {
            return false;
        };
        let Some(cells) = &picture.cells else { return false };
        let setting = &picture.setting;
        let trails = picture.trails.as_ref();
        self.scene(painter, rect, Scene { setting, cells, trails, camera, style, centre: [0.0; 2], density: 1.0 });
        true
    }

    /// Draws `scene`, centred in `rect`.
    pub(crate) fn scene(&self, painter: &Painter, rect: Rect, scene: Scene<'_>) {
        let density = painter.pixels_per_point();
        let mut scene = Scene { centre: (rect.center() * density).into(), density, ..scene };
        scene.snap();
        painter.add(egui_wgpu::Callback::new_paint_callback(rect, Callback(self.renderer.prepare(&scene))));
    }
}
