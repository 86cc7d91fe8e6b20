//! Pictures of a board in files: a PNG of one generation, or an animated GIF of many. Both come from the window's
//! own render pass.

mod animation;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use animation::{Animation, gif};
use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::{Engine, EngineError};
use glidefield_model::Bounds;
use glidefield_process::machine;
use glidefield_process::replace::write_atomically;

use crate::{Camera, OverlayTexture, Picture, Renderer, Scene, Sprite, Style, Trails};

/// Why no picture was written. Any file that was already at the path is left intact.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The board could not be sampled or stepped.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The GPU could not draw the picture or hand it back.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The picture's width and height, which the field holds, are not both from 1 to [`Shot::LONGEST`].
    #[error("a picture has from 1 to {} pixels a side, not {} × {}", Shot::LONGEST, .0[0], .0[1])]
    Size([u32; 2]),
    /// A picture of this width and height would not fit in memory.
    #[error("a picture of {} × {} pixels needs more memory than this process may have", .0[0], .0[1])]
    Memory([u32; 2]),
    /// The animation would have more than [`Animation::MOST_FRAMES`] frames.
    #[error(
        "an animation has at most {} frames; take fewer generations, or more of them a frame",
        Animation::MOST_FRAMES
    )]
    TooLong,
    /// The file could not be made, or its contents could not be encoded or written.
    #[error("{}: cannot be written: {cause}", file.display())]
    Write {
        /// The file that was asked for.
        file: PathBuf,
        /// The error of the system or of the encoder.
        cause: io::Error,
    },
    /// The caller cancelled the export while the board was being stepped.
    #[error("the export was stopped")]
    Cancelled,
}

/// The settings of an exported picture: which part of the board it shows, at what size, and in what style.
#[derive(Clone, Debug)]
pub struct Shot {
    /// The place at the middle of the picture, and the scale.
    pub camera: Camera,
    /// Pixels across and down.
    pub size: [u32; 2],
    /// The colours, the grid and the other choices of how cells look.
    pub style: Style,
    /// A picture to draw for each live cell, once cells are large enough.
    pub sprite: Option<Sprite>,
}

impl Shot {
    /// The longest side of a texture that every adapter allows.
    pub const LONGEST: u32 = 8192;

    /// Sets the camera and the picture's size so that the picture shows exactly `area`, in at most `longest` pixels a
    /// side, and with cells at most 32 pixels wide.
    pub fn crop_to(&mut self, area: &Bounds, longest: u32) {
        self.camera.fit(area, [f64::from(longest); 2], 32.0);
        let [from, to] = self.camera.span_of(area);
        let overhang = self.camera.layout.overhang() * self.camera.scale();
        let [width, height] = self.camera.project([to[0] - from[0] + 2.0 * overhang, from[1] - to[1]]);
        self.size = [width, -height].map(|side| (side.round() as u32).max(1));
    }

    /// Samples the cells of `engine` that `self.camera` sees, with a copy of `trails` (the cells' history) if that is
    /// given. Fails if the picture's size is not allowed, or if the sample would not fit in memory.
    pub fn take(&self, engine: &mut dyn Engine, trails: Option<&Trails>) -> Result<Picture, ExportError> {
        self.check()?;
        let view = self.camera.view(self.size.map(f64::from), 0.0);
        // Allow three bytes a texel. The sampled cells are gathered in two bytes a texel, kept in one, and copied twice
        // on their way to the GPU.
        self.check_room(3 * u64::from(view.width) * u64::from(view.height))?;
        Ok(Picture::take(engine, view, trails, None)?)
    }

    fn check_room(&self, bytes: u64) -> Result<(), ExportError> {
        if machine::has_room(bytes) { Ok(()) } else { Err(ExportError::Memory(self.size)) }
    }

    /// Returns an error unless the picture's width and height are both from 1 to `LONGEST` pixels.
    pub fn check(&self) -> Result<(), ExportError> {
        let fits = self.size.iter().all(|side| (1..=Self::LONGEST).contains(side));
        if fits { Ok(()) } else { Err(ExportError::Size(self.size)) }
    }

    /// Makes a renderer that draws RGBA pixels on `gpu`, with the image for live cells (`self.sprite`), if there is
    /// one.
    fn renderer(&self, gpu: &Gpu) -> Renderer {
        let mut renderer = Renderer::new(gpu, Renderer::RGBA);
        renderer.set_sprite(self.sprite.as_ref());
        renderer
    }

    /// Describes how to draw `picture` with the camera and style of `self`, centred, and with cell edges aligned to
    /// pixels. `cells` is the picture's sampled cells as a GPU texture.
    pub fn scene<'a>(&'a self, picture: &'a Picture, cells: &'a OverlayTexture) -> Scene<'a> {
        let mut scene = Scene {
            setting: &picture.setting,
            cells,
            // The record of each cell's age and activity.
            trails: picture.trails.as_ref(),
            camera: &self.camera,
            style: &self.style,
            centre: self.size.map(|side| side as f32 / 2.0),
            // The display's scale factor.
            density: 1.0,
        };
        scene.snap();
        scene
    }

    /// Draws `picture`, and calls `take` with its pixels from the top down, several whole rows at a time and four bytes
    /// a pixel. Stops at the first error from the GPU or from `take`.
    pub fn draw(
        &self,
        renderer: &Renderer,
        picture: &Picture,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let cells = OverlayTexture::of(renderer.gpu(), &picture.view, &picture.sample);
        let mut bands = renderer.capture(self.scene(picture, &cells), self.size);
        bands.try_for_each(|band| take(&band.map_err(ExportError::from)?))
    }
}

/// Wraps an error, so that a failure to draw can pass through an encoder.
impl From<ExportError> for io::Error {
    fn from(error: ExportError) -> Self {
        Self::other(error)
    }
}

/// Atomically replaces `file` with what `fill` writes. If `fill` fails with an [`ExportError`] wrapped in an I/O error,
/// that is unwrapped and returned; any other error becomes `ExportError::Write`.
fn write(file: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), ExportError> {
    write_atomically(file, fill)
        .map_err(|error| error.downcast().unwrap_or_else(|cause| ExportError::Write { file: file.to_owned(), cause }))
}

/// Draws `picture` on `gpu`, with the camera, size and style of `shot`, and writes it to `file` as a PNG.
pub fn png(gpu: &Gpu, picture: &Picture, shot: &Shot, file: &Path) -> Result<(), ExportError> {
    write(file, |out| {
        let mut encoder = png::Encoder::new(out, shot.size[0], shot.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer_with_size(1 << 16)?;
        shot.draw(&shot.renderer(gpu), picture, |band| rows.write_all(band))?;
        rows.finish()?;
        Ok(writer.finish()?)
    })
}
