//! The kinds of file that a board is exported as.

use std::path::Path;

use super::ExportError;
use super::video::VideoWriter;

/// The format of an exported file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// One generation, in pixels.
    Png,
    /// One generation, as shapes and text.
    Svg,
    /// An animation that loops.
    Gif,
    /// A video in H.264.
    Mp4,
    /// A video in VP9.
    WebM,
}

impl FileKind {
    /// The kind that the extension of `file` names, in either case.
    pub fn of(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_string_lossy().to_lowercase();
        let (_, extension) = name.rsplit_once('.')?;
        [Self::Png, Self::Svg, Self::Gif, Self::Mp4, Self::WebM].into_iter().find(|kind| kind.extension() == extension)
    }

    /// Its extension, with no dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Gif => "gif",
            Self::Mp4 => "mp4",
            Self::WebM => "webm",
        }
    }

    /// Whether it holds many generations.
    pub fn is_animated(self) -> bool {
        self == Self::Gif || self.is_video()
    }

    /// Whether ffmpeg writes it.
    pub fn is_video(self) -> bool {
        matches!(self, Self::Mp4 | Self::WebM)
    }

    /// The most frames a second. A GIF stores delays in hundredths of a second, and viewers slow down one of just 1.
    pub fn greatest_rate(self) -> u16 {
        if self.is_video() { 120 } else { 50 }
    }

    /// The size of a file of this kind that shows a picture of `size`. A video's sides are rounded up to be even.
    pub fn fitting(self, size: [u32; 2]) -> [u32; 2] {
        size.map(|side| if self.is_video() { side.saturating_add(side % 2) } else { side })
    }

    /// Finds out now whether this kind of file can be made here, so that long work does not end in a refusal.
    pub fn check(self) -> Result<(), ExportError> {
        if self.is_video() { VideoWriter::check(self) } else { Ok(()) }
    }
}
