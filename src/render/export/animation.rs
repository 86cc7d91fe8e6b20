//! Animated GIFs, written a frame at a time.
//!
//! Each frame holds only the pixels that differ from the frame before, and is transparent elsewhere.

use std::io;
use std::path::Path;

use glidefield_device::Gpu;
use glidefield_engine::{Budget, Cancel, Engine, LongRun};
use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use super::{ExportError, Shot};
use crate::{Colouring, Trails};

/// The speed of colour quantisation, on the `gif` crate's scale from 1 (best) to 30 (fastest).
const QUANTISER_SPEED: i32 = 10;

/// The least delay between frames, in hundredths of a second. Viewers slow down a GIF that asks for less.
const MIN_DELAY: u16 = 2;

/// Which generations an animation shows, and how fast.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Animation {
    /// The generations from the first frame to the last.
    pub generations: BigUint,
    /// Generations from one frame to the next, at least 1.
    pub step: BigUint,
    /// Frames a second. A GIF stores delays in hundredths of a second, and viewers slow down any rate above 50.
    pub rate: u16,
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
        let at = |frame: u64| (&self.step * frame).min(self.generations.clone());
        Ok((0..self.frames()?).map(move |frame| at(frame) - at(frame.saturating_sub(1))))
    }
}

impl Shot {
    /// Starts recording each cell's history (age and activity) from the engine's present board, around the camera's
    /// centre. `None` if the colouring is plain, and so needs no history.
    pub fn trails(&self, gpu: &Gpu, engine: &mut dyn Engine) -> Result<Option<Trails>, ExportError> {
        if self.style.colouring == Colouring::Plain {
            return Ok(None);
        }
        let mut trails = Trails::new(gpu);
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

/// Steps `engine` through `animation` and writes a GIF that loops. `on_frame` is called after each frame. `shot` gives
/// each frame's camera, size and style, and `trails` records the cells' age and activity if the colouring needs them.
/// After an error, or if `cancel` is set, any earlier `file` is left intact.
pub fn gif(
    gpu: &Gpu,
    engine: &mut dyn Engine,
    (shot, animation): (&Shot, &Animation),
    file: &Path,
    cancel: &Cancel,
    mut on_frame: impl FnMut(),
) -> Result<(), ExportError> {
    shot.check()?;
    let gaps = animation.gaps()?;
    let renderer = shot.renderer(gpu);
    let mut trails = shot.trails(gpu, engine)?;
    let [width, height] = shot.size.map(|side| side as u16);
    let bytes = 4 * usize::from(width) * usize::from(height);
    // Check that memory has room for 2.5 RGBA frames: one for the last frame, one for the changed pixels, and a quarter
    // each for the changes as palette indices before and after compression.
    shot.check_room(bytes as u64 / 2 * 5)?;
    super::write(file, |out| {
        let mut encoder = gif::Encoder::new(out, width, height, &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        let mut shown = vec![0; bytes];
        for gap in gaps {
            Shot::advance(engine, trails.as_mut(), &gap, cancel)?;
            let mut changes = Vec::with_capacity(bytes);
            shot.draw(&renderer, &shot.take(engine, trails.as_ref())?, |band| {
                add_changes(&mut changes, &mut shown, band);
                Ok(())
            })?;
            let mut frame = gif::Frame::from_rgba_speed(width, height, &mut changes, QUANTISER_SPEED);
            // A GIF frame's delay is in hundredths of a second, so round 100 / `rate` to the nearest. A frame rate of 0
            // gives one second.
            frame.delay = (100 + animation.rate / 2).checked_div(animation.rate).unwrap_or(100).max(MIN_DELAY);
            frame.dispose = gif::DisposalMethod::Keep;
            encoder.write_frame(&frame).map_err(io::Error::other)?;
            on_frame();
        }
        encoder.into_inner().map(drop).map_err(io::Error::other)
    })
}

/// Appends `band`, the next rows of an RGBA frame, to `changes`, but makes each pixel transparent if it equals that of
/// the previous frame, `shown`. That compresses far better. Then copies `band` into `shown`.
fn add_changes(changes: &mut Vec<u8>, shown: &mut [u8], band: &[u8]) {
    let shown = &mut shown[changes.len()..][..band.len()];
    let pixels = band.as_chunks::<4>().0.iter().zip(shown.as_chunks::<4>().0);
    changes.extend(pixels.flat_map(|(new, old)| if new == old { [0; 4] } else { *new }));
    shown.copy_from_slice(band);
}
