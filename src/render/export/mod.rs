//! Pictures of a board in files: one generation as PNG or SVG, or many as a GIF or a video. A file is written whole, or not
//! at all.

mod animation;
mod course;
mod file_kind;
mod gif;
mod overlay;
mod painter;
mod svg;
mod video;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use animation::{Animation, Recording};
pub use course::CameraMotion;
pub use file_kind::FileKind;
use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::{Engine, EngineError};
use glidefield_model::Bounds;
use glidefield_process::machine;
use glidefield_process::replace::write_atomically;
pub use overlay::Overlay;
use painter::Painter;
pub use svg::{VisibleCells, svg};

use crate::{Camera, Picture, Scene, Sprite, Style, Trails};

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
    /// An SVG would be past a limit of [`VisibleCells`].
    #[error(
        "an SVG shows at most 2^22 cells, in a view of at most 2^24 cells a side; show a smaller area, or write a PNG"
    )]
    TooManyCells,
    /// The picture has something that only a GPU draws, and there is none.
    #[error("sprites, icons and colours by age, activity or envelope need a graphics adapter, and none was found")]
    NoAdapter,
    /// A video was asked for, and ffmpeg is not installed.
    #[error("a video needs the program ffmpeg, which is not on the PATH; install it, or write a GIF")]
    NoFfmpeg,
    /// ffmpeg could not be started, or gave up, for the reason that the field holds.
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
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
    /// The labels and the counter.
    pub overlay: Overlay,
}

impl Shot {
    /// The longest side of a texture that every adapter allows.
    pub const LONGEST: u32 = 8192;

    /// A shot of the cells alone, with no sprite.
    pub fn new(camera: Camera, size: [u32; 2], style: Style) -> Self {
        Self { camera, size, style, sprite: None, overlay: Overlay::default() }
    }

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

    /// The pixel at which the camera's centre lies: the middle, or so near it that cells begin where pixels do.
    pub fn centre(&self) -> [f32; 2] {
        self.camera.snapped(self.size.map(|side| side as f32 / 2.0))
    }

    /// Describes how to draw `picture` with the camera and style of `self`. `cells` are its sampled cells, wherever they
    /// are kept.
    pub fn scene<'a, Cells>(&'a self, picture: &'a Picture, cells: &'a Cells) -> Scene<'a, Cells> {
        Scene {
            setting: &picture.setting,
            cells,
            trails: picture.trails.as_ref(),
            camera: &self.camera,
            style: &self.style,
            centre: self.centre(),
            density: 1.0,
        }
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

/// Draws `picture` as `shot` says, on the CPU if there is no `gpu`, and writes it to `file` as a PNG.
pub fn png(gpu: Option<&Gpu>, picture: &Picture, shot: &Shot, file: &Path) -> Result<(), ExportError> {
    write(file, |out| encode_png(gpu, picture, shot, out))
}

/// Draws `picture` as `shot` says, on the CPU if there is no `gpu`, and writes it to `out` as a PNG.
pub fn encode_png(gpu: Option<&Gpu>, picture: &Picture, shot: &Shot, out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, shot.size[0], shot.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    Painter::for_still(gpu).draw(shot, picture, |band| rows.write_all(band))?;
    rows.finish()?;
    Ok(writer.finish()?)
}
