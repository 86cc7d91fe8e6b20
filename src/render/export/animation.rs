//! Animations: stepping a board, and handing each frame to a GIF or a video as it is drawn. No frame is kept.

use std::io;
use std::path::Path;

use glidefield_device::Gpu;
use glidefield_engine::{Board, Budget, Cancel, Engine, EngineError, LongRun};
use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use super::course::{CameraMotion, Course, Survey};
use super::gif::GifWriter;
use super::painter::Painter;
use super::video::VideoWriter;
use super::{ExportError, FileKind, Shot};
use crate::{Colouring, Style, Trails};

/// Which generations an animation shows, how fast, and how its camera moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    /// The generations from the first frame to the last.
    pub generations: BigUint,
    /// Generations from one frame to the next, at least 1.
    pub step: BigUint,
    /// Frames a second. A GIF stores delays in hundredths of a second, and viewers slow down any rate above 50.
    pub rate: u16,
    /// What the camera does, from the view that the shot gives it.
    pub motion: CameraMotion,
}

impl Animation {
    /// The most frames that an animation may have: over a quarter of an hour at the default frame rate.
    pub const MOST_FRAMES: u64 = 20_000;

    /// How many frames the animation has, including the first and the last. It is an error if that is over
    /// [`Self::MOST_FRAMES`], or if `step` is 0.
    pub fn frames(&self) -> Result<u64, ExportError> {
        if self.step.is_zero() {
            return Err(ExportError::TooLong);
        }
        match self.generations.div_ceil(&self.step).to_u64() {
            Some(steps) if steps < Self::MOST_FRAMES => Ok(steps + 1),
            _ => Err(ExportError::TooLong),
        }
    }

    /// For each frame, how many generations to run before drawing it: 0 for the first, then `step`, and perhaps fewer
    /// for the last. Fails if there would be too many frames.
    pub fn gaps(&self) -> Result<impl Iterator<Item = BigUint>, ExportError> {
        Ok((0..self.frames()?).map(|frame| self.generation_of(frame) - self.generation_of(frame.saturating_sub(1))))
    }

    /// The generations from the first frame to the one numbered `frame`.
    pub(super) fn generation_of(&self, frame: u64) -> BigUint {
        (&self.step * frame).min(self.generations.clone())
    }
}

impl Shot {
    /// Starts recording each cell's history (age and activity) from the engine's present board, around the camera's
    /// centre. `None` if the colouring is plain, and so needs no history.
    pub fn trails(&self, gpu: Option<&Gpu>, engine: &mut dyn Engine) -> Result<Option<Trails>, ExportError> {
        if self.style.colouring == Colouring::Plain {
            return Ok(None);
        }
        let mut trails = Trails::new(gpu.ok_or(ExportError::NoAdapter)?);
        trails.focus = self.camera.centre().clone();
        // Start the record of each cell's age and activity from the first frame's board. `false` says that no
        // generation has passed, so no cell ages.
        trails.record(engine, false)?;
        Ok(Some(trails))
    }

    /// Steps `engine` by `generations`. If `trails` is given, every generation is run singly and added to that history
    /// of the cells; otherwise the engine may skip ahead. Returns `Cancelled` if `cancel` was triggered.
    pub fn advance(
        engine: &mut dyn Engine,
        trails: Option<&mut Trails>,
        generations: &BigUint,
        cancel: &Cancel,
    ) -> Result<(), ExportError> {
        let budget = Budget::default().cancelled_by(cancel);
        match trails {
            Some(trails) => drop(trails.advance(engine, generations, &budget)?),
            None => drop(LongRun::new(generations.clone()).proceed(engine, &budget)?),
        }
        if cancel.is_cancelled() { Err(ExportError::Cancelled) } else { Ok(()) }
    }
}

/// What takes the frames of an animation.
pub(super) trait FrameSink {
    /// Takes the next whole rows of a frame, at four bytes a pixel.
    fn add_rows(&mut self, rows: &[u8]) -> io::Result<()>;

    fn end_frame(&mut self) -> io::Result<()>;
}

/// An animation that is to be written.
pub struct Recording<'a> {
    /// The adapter, if there is one. Only sprites, icons and the colourings by history need it.
    pub gpu: Option<&'a Gpu>,
    /// The first frame's camera, and the size, style and overlay of all.
    pub shot: &'a Shot,
    /// Its generations, speed and camera motion.
    pub animation: &'a Animation,
    /// Stops the work, which then fails.
    pub cancel: &'a Cancel,
}

impl Recording<'_> {
    /// Writes the animation to `file`: as a video if its name says so, and otherwise as a GIF that loops. `open` makes
    /// the board, and is called twice if the camera follows the pattern. `on_frame` is called after each frame. After an
    /// error, any earlier `file` is left intact.
    pub fn write(
        &self,
        file: &Path,
        mut open: impl FnMut() -> Result<Board, EngineError>,
        on_frame: impl FnMut(),
    ) -> Result<(), ExportError> {
        let kind = FileKind::of(file).filter(|kind| kind.is_video()).unwrap_or(FileKind::Gif);
        let mut shot = Shot { size: kind.fitting(self.shot.size), ..self.shot.clone() };
        shot.check()?;
        self.animation.frames()?;
        let mut board = open()?;
        let setting = board.setting().clone();
        let survey = || Survey::take(&mut *board.engine, self.animation, self.cancel);
        let course = Course::plan(&mut shot, self.animation, &setting, survey)?;
        if self.animation.motion == CameraMotion::FollowPattern {
            drop(board);
            board = open()?;
        }
        let play = |sink: &mut dyn FrameSink| self.play(&shot, &course, &mut *board.engine, sink, on_frame);
        let written = if kind.is_video() {
            let mut writer = VideoWriter::new(kind, shot.size, self.animation.rate)?;
            super::write(file, |out| {
                play(&mut writer)?;
                io::copy(&mut writer.finish()?, out).map(drop)
            })
        } else {
            shot.check_room(GifWriter::BYTES_A_PIXEL * u64::from(shot.size[0]) * u64::from(shot.size[1]))?;
            super::write(file, |out| {
                let mut writer = GifWriter::new(out, shot.size, self.animation.rate)?;
                play(&mut writer)?;
                writer.finish()
            })
        };
        // Ctrl-C on a terminal also ends ffmpeg, whose failure is then no news.
        written.map_err(|error| if self.cancel.is_cancelled() { ExportError::Cancelled } else { error })
    }

    /// Steps `engine` through the animation, and gives `sink` each frame. `first` is the shot at the start of `course`.
    fn play(
        &self,
        first: &Shot,
        course: &Course,
        engine: &mut dyn Engine,
        sink: &mut dyn FrameSink,
        mut on_frame: impl FnMut(),
    ) -> io::Result<()> {
        let painter = Painter::for_animation(self.gpu);
        let mut trails = first.trails(self.gpu, engine)?;
        let mut shot = first.clone();
        for (frame, gap) in (0..).zip(self.animation.gaps()?) {
            Shot::advance(engine, trails.as_mut(), &gap, self.cancel)?;
            shot.camera = course.camera(first, self.animation, frame, engine)?;
            if let Some(trails) = &mut trails {
                trails.focus = shot.camera.centre().clone();
            }
            if shot.camera.zoom() != first.camera.zoom() {
                shot.style.sparseness = sparseness(engine, &shot)?;
            }
            painter.draw(&shot, &shot.take(engine, trails.as_ref())?, |rows| sink.add_rows(rows))?;
            sink.end_frame()?;
            on_frame();
        }
        Ok(())
    }
}

/// How much to brighten the lone cells of `engine` at the zoom of `shot`.
fn sparseness(engine: &mut dyn Engine, shot: &Shot) -> Result<u8, ExportError> {
    Ok(Style::sparseness(&engine.differing()?, engine.bounds()?.as_ref(), &shot.camera))
}
