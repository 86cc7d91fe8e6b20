//! Puts the board's render pass among egui's shapes.

use egui::{Painter, Rect};
use glidefield_device::Gpu;
use glidefield_document::{CellColours, DocumentStatus};
use glidefield_render::{Camera, Drawing, Picture, Renderer, Scene, Style};

/// A prepared drawing of the board, which egui runs within its own render pass.
struct Callback(Drawing);

impl egui_wgpu::CallbackTrait for Callback {
    /// Called by egui while it paints a frame: draws the prepared picture of the board into egui's render pass.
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
    /// How many times the GPU device has been replaced. Pictures that were made on an earlier device are not drawn.
    pub device: u32,
    /// The user's own colours for the cells, if any.
    pub colours: Option<CellColours>,
}

impl Graphics {
    pub(crate) fn new(gpu: &Gpu, format: wgpu::TextureFormat, device: u32) -> Self {
        Self { renderer: Renderer::new(gpu, format), device, colours: None }
    }

    /// Draws `picture`, the cells of the document whose status is `status`, into `rect`. Returns false, and draws
    /// nothing, if there are no cells to draw, the GPU has failed, or the document is still on an earlier GPU device.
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
        // `device` numbers the GPU devices, and goes up each time that a lost device is replaced.
        let Some(picture) = picture.filter(|_| status.device == self.device && gpu.check().is_ok()) else {
            return false;
        };
        let Some(cells) = &picture.cells else { return false };
        let setting = &mut picture.setting.clone();
        if let Some(colours) = self.colours {
            colours.apply_to(setting);
        }
        let trails = picture.trails.as_ref();
        // The `centre` and `density` (display scale factor) given here are placeholders. The method `scene` replaces
        // both.
        self.scene(painter, rect, Scene { setting, cells, trails, camera, style, centre: [0.0; 2], density: 1.0 });
        true
    }

    /// Queues the cells of `scene` to be drawn by the GPU, centred in `rect` and at the display's scale factor.
    pub(crate) fn scene(&self, painter: &Painter, rect: Rect, scene: Scene<'_>) {
        let density = painter.pixels_per_point();
        let mut scene = Scene { centre: (rect.center() * density).into(), density, ..scene };
        scene.snap();
        painter.add(egui_wgpu::Callback::new_paint_callback(rect, Callback(self.renderer.prepare(&scene))));
    }
}
