//! Animated GIFs, written a frame at a time.

use std::io;
use std::path::Path;

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use super::{ExportError, Shot};
use crate::device::Gpu;
use crate::engine::{Budget, Cancel, Course, Engine};
use crate::format::write_atomically;
use crate::render::{Colouring, Trails};

/// Which generations an animation shows, and how fast.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Film {
    /// From the first frame to the last.
    pub generations: BigUint,
    /// Generations from one frame to the next, at least 1.
    pub step: BigUint,
    /// Frames a second. A GIF counts hundredths of a second, and viewers slow down more than 50.
    pub rate: u16,
}

impl Film {
    /// Over a quarter of an hour at the usual rate.
    pub const MOST_FRAMES: u64 = 20_000;

    pub fn frames(&self) -> Result<u64, ExportError> {
        let steps = (!self.step.is_zero()).then(|| self.generations.div_ceil(&self.step).to_u64()).flatten();
        steps.filter(|&steps| steps < Self::MOST_FRAMES).map(|steps| steps + 1).ok_or(ExportError::TooLong)
    }

    /// The generations between each frame and the one before, starting with 0 for the first.
    pub fn gaps(&self) -> Result<impl Iterator<Item = BigUint>, ExportError> {
        let at = |frame: u64| (&self.step * frame).min(self.generations.clone());
        Ok((0..self.frames()?).map(move |frame| at(frame) - at(frame.saturating_sub(1))))
    }
}

impl Shot {
    /// The trails that the shot's colouring needs, starting from the board as it stands.
    pub fn trails(&self, gpu: &Gpu, engine: &mut dyn Engine) -> Result<Option<Trails>, ExportError> {
        if self.style.colouring == Colouring::Plain {
            return Ok(None);
        }
        let mut trails = Trails::new(gpu);
        trails.focus = self.camera.centre().clone();
        trails.record(engine, false)?;
        Ok(Some(trails))
    }

    /// Steps to the next picture: through every generation if there are trails to keep.
    pub fn advance(
        engine: &mut dyn Engine,
        trails: Option<&mut Trails>,
        generations: &BigUint,
        cancel: &Cancel,
    ) -> Result<(), ExportError> {
        let budget = Budget::default().cancelled_by(cancel);
        match trails {
            Some(trails) => drop(trails.advance(engine, generations, &budget)?),
            None => drop(Course::new(generations.clone()).proceed(engine, &budget)?),
        }
        if cancel.is_cancelled() { Err(ExportError::Cancelled) } else { Ok(()) }
    }
}

/// Steps `engine` through `film` and writes a GIF that loops. `on_frame` is called after each frame.
pub fn gif(
    gpu: &Gpu,
    engine: &mut dyn Engine,
    (shot, film): (&Shot, &Film),
    file: &Path,
    cancel: &Cancel,
    mut on_frame: impl FnMut(),
) -> Result<(), ExportError> {
    shot.check()?;
    let gaps = film.gaps()?;
    let renderer = shot.renderer(gpu);
    let mut trails = shot.trails(gpu, engine)?;
    let mut draw = |gap: &BigUint| {
        Shot::advance(engine, trails.as_mut(), gap, cancel)?;
        Ok::<_, ExportError>(shot.pixels(&renderer, &shot.take(engine, trails.as_ref())?)?)
    };
    let [width, height] = shot.size.map(|side| side as u16);
    let written = write_atomically(file, |out| {
        let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        let mut shown = Vec::new();
        for gap in gaps {
            let pixels = draw(&gap).map_err(io::Error::other)?;
            let mut frame = gif::Frame::from_rgba_speed(width, height, &mut changes(&shown, &pixels), 10);
            frame.delay = (100 + film.rate / 2).checked_div(film.rate).unwrap_or(100).max(2);
            frame.dispose = gif::DisposalMethod::Keep;
            encoder.write_frame(&frame).map_err(io::Error::other)?;
            shown = pixels;
            on_frame();
        }
        encoder.into_inner().map(drop).map_err(io::Error::other)
    });
    written
        .map_err(|error| error.downcast().unwrap_or_else(|cause| ExportError::Write { file: file.to_owned(), cause }))
}

/// `pixels`, transparent wherever they are already shown. That compresses far better.
fn changes(shown: &[u8], pixels: &[u8]) -> Vec<u8> {
    let mut changes = pixels.to_vec();
    for (new, old) in changes.chunks_exact_mut(4).zip(shown.chunks_exact(4)) {
        if new == old {
            new.fill(0);
        }
    }
    changes
}
