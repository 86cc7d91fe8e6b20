//! Turns a picture into pixels, on the GPU or on the CPU, a band of rows at a time so that a large one is never held whole.

use std::cell::OnceCell;
use std::io;

use glidefield_device::Gpu;

use super::{ExportError, Shot, overlay};
use crate::software::SoftwarePass;
use crate::{OverlayTexture, Picture, Renderer};

const PIXELS_A_BAND: u32 = 1 << 21;

/// Draws the pictures of one export, which all have the same sprite.
pub(super) struct Painter<'a> {
    gpu: Option<&'a Gpu>,
    /// Whether the CPU draws whatever it can.
    prefers_cpu: bool,
    /// It is made when it is first needed, since compiling its shaders is slow.
    renderer: OnceCell<Renderer>,
}

impl<'a> Painter<'a> {
    /// A painter for one picture. It uses any adapter, so that the pixels are the same from every engine.
    pub(super) fn for_still(gpu: Option<&'a Gpu>) -> Self {
        Self { gpu, prefers_cpu: gpu.is_none(), renderer: OnceCell::new() }
    }

    /// A painter for many pictures. It avoids a software adapter, which is slower than the CPU alone.
    pub(super) fn for_animation(gpu: Option<&'a Gpu>) -> Self {
        Self { prefers_cpu: gpu.is_none_or(Gpu::is_software), ..Self::for_still(gpu) }
    }

    /// Draws `picture` and its overlay as `shot` says, and calls `take` with the pixels from the top down, several whole
    /// rows at a time and four bytes a pixel.
    pub(super) fn draw(
        &self,
        shot: &Shot,
        picture: &Picture,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let [width, height] = shot.size;
        let rows = (PIXELS_A_BAND / width).max(1);
        let marks = shot.marks(&picture.setting);
        let mut texture = None;
        for top in (0..height).step_by(rows as usize) {
            let size = [width, rows.min(height - top)];
            let mut scene = shot.scene(picture, picture);
            scene.centre[1] -= top as f32;
            let mut pixels = match SoftwarePass::new(&scene, shot.sprite.is_some()).filter(|_| self.prefers_cpu) {
                Some(pass) => pass.capture(size),
                None => {
                    let gpu = self.gpu.ok_or(ExportError::NoAdapter)?;
                    let cells = texture.get_or_insert_with(|| OverlayTexture::of(gpu, &picture.view, &picture.sample));
                    let mut on_gpu = shot.scene(picture, cells);
                    on_gpu.centre = scene.centre;
                    self.renderer(gpu, shot).capture(&on_gpu, size).map_err(ExportError::from)?
                }
            };
            overlay::draw(&marks, scene.centre, &mut pixels, width);
            take(&pixels)?;
        }
        Ok(())
    }

    fn renderer(&self, gpu: &Gpu, shot: &Shot) -> &Renderer {
        self.renderer.get_or_init(|| {
            let mut renderer = Renderer::new(gpu, Renderer::RGBA);
            renderer.set_sprite(shot.sprite.as_ref());
            renderer
        })
    }
}
