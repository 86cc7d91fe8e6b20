//! Videos, which the user's `ffmpeg` encodes from frames that are piped to it.
//!
//! ffmpeg writes into a temporary folder, so the file that was asked for is touched only once the video is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::animation::FrameSink;
use super::{ExportError, FileKind};

/// Converts the frames to the colours that every player expects, and says so in the file.
const COLOUR_OPTIONS: &str =
    "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709";
/// The presets are the best that keep well ahead of play on two cores.
const MP4_OPTIONS: &str = "-c:v h264 -preset veryfast -crf 18 -movflags +faststart";
const WEBM_OPTIONS: &str = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -row-mt 1 -crf 24 -b:v 0";
/// How many of ffmpeg's lines of complaint are passed on. The first ones give the cause.
const MOST_LINES: usize = 3;

/// A running ffmpeg. Dropping it ends the program and removes what it has written.
pub(super) struct VideoWriter {
    child: Child,
    video: PathBuf,
    log: PathBuf,
    _folder: TempDir,
}

impl VideoWriter {
    /// Starts ffmpeg on a video of this `kind` and `size`, whose sides are even, at `rate` frames a second.
    pub(super) fn new(kind: FileKind, size: [u32; 2], rate: u16) -> Result<Self, ExportError> {
        let no_folder = |cause| ExportError::Write { file: std::env::temp_dir(), cause };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("glidefield-").tempdir().map_err(no_folder)?;
        let video = folder.path().join("video").with_extension(kind.extension());
        let log = folder.path().join("log");
        let [width, height] = size;
        let input = format!("-f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {rate} -i pipe:0");
        let encoding = if kind == FileKind::WebM { WEBM_OPTIONS } else { MP4_OPTIONS };
        let child = Command::new("ffmpeg")
            .args(["-v error", &input, COLOUR_OPTIONS, encoding].iter().flat_map(|options| options.split(' ')))
            .arg(&video)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(&log).map_err(no_folder)?)
            .spawn()
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => ExportError::NoFfmpeg,
                _ => ExportError::Ffmpeg(error.to_string()),
            })?;
        Ok(Self { child, video, log, _folder: folder })
    }

    /// Finds out whether ffmpeg is there and can write this `kind` of video, by encoding one tiny frame.
    pub(super) fn check(kind: FileKind) -> Result<(), ExportError> {
        const SIDE: u32 = 64;
        let mut writer = Self::new(kind, [SIDE; 2], 1)?;
        writer.feed(&[0; 4 * (SIDE * SIDE) as usize])?;
        writer.finish().map(drop)
    }

    fn feed(&mut self, pixels: &[u8]) -> Result<(), ExportError> {
        match self.child.stdin.as_mut().map(|pipe| pipe.write_all(pixels)) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.finish().err().unwrap_or_else(|| self.failure("it stopped before the last frame"))),
        }
    }

    /// The error with what ffmpeg has said, or `otherwise` if that is nothing.
    fn failure(&self, otherwise: &str) -> ExportError {
        let said = fs::read(&self.log).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        let lines: Vec<&str> = said.lines().map(str::trim).filter(|line| !line.is_empty()).take(MOST_LINES).collect();
        ExportError::Ffmpeg(if lines.is_empty() { otherwise.into() } else { lines.join("; ") })
    }

    /// Waits for ffmpeg to end, and opens the video.
    pub(super) fn finish(&mut self) -> Result<File, ExportError> {
        let status = self.child.wait().map_err(|error| ExportError::Ffmpeg(error.to_string()))?;
        if !status.success() {
            return Err(self.failure(&status.to_string()));
        }
        let video = File::open(&self.video).ok().filter(|file| file.metadata().is_ok_and(|about| about.len() > 0));
        video.ok_or_else(|| self.failure("it wrote no video"))
    }
}

impl FrameSink for VideoWriter {
    fn add_rows(&mut self, rows: &[u8]) -> io::Result<()> {
        Ok(self.feed(rows)?)
    }

    fn end_frame(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for VideoWriter {
    fn drop(&mut self) {
        // Neither call can fail in a way that matters: the program is then gone already.
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
