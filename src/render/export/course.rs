//! How the camera moves through an animation.
//!
//! To follow a pattern smoothly, the camera must know where it will go. So the board is first run through the whole
//! animation, and its bounding box is noted at each frame. If the box just travels, as a spaceship's does, the camera moves
//! in a straight line at a steady speed. Otherwise it takes a smoothed path, and draws back ahead of any growth.

use std::sync::Arc;

use glidefield_engine::{Cancel, Engine};
use glidefield_model::{BigPoint, Bounds, Setting};
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

use super::{Animation, ExportError, Shot};
use crate::Camera;

/// The share of the picture's width and height that a followed pattern may fill.
const FILLED_SHARE: f64 = 0.8;
/// The farthest, in cells, that a pattern may go from its start and be followed smoothly. Floats are exact that far.
const FARTHEST: f64 = 1e12;
/// An annotation within this many cells of a followed spaceship, or within the ship's own length, goes along with it.
const NEAR_SHIP: f64 = 16.0;

/// What the camera does during an animation.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum CameraMotion {
    /// It stays where it is.
    #[default]
    Still,
    /// It keeps the whole pattern in view, and comes no closer than it starts.
    FollowPattern,
    /// It moves at a steady speed.
    Track {
        /// The cells by which it moves in each generation, rightwards and downwards.
        speed: [f64; 2],
        /// Where the spaceship that it follows starts, if it follows one. Annotations near that go along.
        ship: Option<Bounds>,
    },
    /// It eases from its own view to this one.
    ZoomTo(Camera),
}

/// A pattern's bounding box, in cells from the corner of its first one.
#[derive(Clone, Copy, Default)]
struct Extent {
    least: [f64; 2],
    greatest: [f64; 2],
}

/// Where the camera is in one frame.
pub(super) struct Stop {
    /// In cells from its place in the shot.
    offset: [f64; 2],
    zoom: f64,
}

/// A [`CameraMotion`] that has been worked out for a board.
pub(super) enum Course {
    Steady {
        speed: [f64; 2],
    },
    ZoomTo(Camera),
    Path(Vec<Stop>),
    /// The pattern goes too far for a path, and is fitted afresh in each frame.
    Refit,
}

impl Course {
    /// Works out the course for `animation` of the board that `setting` describes, and moves the camera of `shot` to its
    /// start. `survey` is called only if the camera follows the pattern.
    pub(super) fn plan(
        shot: &mut Shot,
        animation: &Animation,
        setting: &Setting,
        survey: impl FnOnce() -> Result<Option<Survey>, ExportError>,
    ) -> Result<Self, ExportError> {
        Ok(match &animation.motion {
            CameraMotion::Still => Self::Steady { speed: [0.0; 2] },
            CameraMotion::ZoomTo(end) => Self::ZoomTo(end.clone()),
            CameraMotion::Track { speed, ship } => {
                if let Some(ship) = ship {
                    shot.carry_annotations(*speed, Some(ship), setting);
                }
                Self::Steady { speed: *speed }
            }
            CameraMotion::FollowPattern => {
                survey()?.map_or(Self::Refit, |survey| survey.course(shot, animation, setting))
            }
        })
    }

    /// The camera for a `frame` of `animation`, which `engine` now shows. `shot` is as [`Self::plan`] left it.
    pub(super) fn camera(
        &self,
        shot: &Shot,
        animation: &Animation,
        frame: u64,
        engine: &mut dyn Engine,
    ) -> Result<Camera, ExportError> {
        let mut camera = shot.camera.clone();
        match self {
            Self::Steady { speed } => camera.slide(speed.map(|speed| speed * float(&animation.generation_of(frame)))),
            Self::ZoomTo(end) => {
                let share = frame as f64 / (animation.frames()? - 1).max(1) as f64;
                camera = camera.towards(end, share * share * (3.0 - 2.0 * share));
            }
            Self::Path(stops) => {
                let stop = &stops[frame as usize];
                camera.slide(stop.offset);
                camera.zoom_to(stop.zoom);
            }
            Self::Refit => {
                if let Some(bounds) = engine.bounds()? {
                    camera.fit(&bounds, shot.room(), shot.camera.scale());
                }
            }
        }
        Ok(camera)
    }
}

/// `number` as a float, limited so that any speed times it is still one.
fn float(number: &BigUint) -> f64 {
    number.to_f64().unwrap_or(0.0).min(1e100)
}

impl Shot {
    /// The width and height, in pixels, that a followed pattern may fill.
    fn room(&self) -> [f64; 2] {
        self.size.map(|side| f64::from(side) * FILLED_SHARE)
    }

    /// Gives `speed` to each annotation that stands still, from the generation in `setting` on. With a `ship`, only those
    /// near it get it.
    fn carry_annotations(&mut self, speed: [f64; 2], ship: Option<&Bounds>, setting: &Setting) {
        let is_near = |point: &[f64; 2]| {
            let Some(Extent { least, greatest }) = ship.map(|ship| Extent::of(ship, &BigPoint::default())) else {
                return true;
            };
            let reach = NEAR_SHIP.max(greatest[0] - least[0]).max(greatest[1] - least[1]);
            (0..2).all(|axis| (least[axis] - reach..=greatest[axis] + reach).contains(&point[axis]))
        };
        let script = Arc::clone(&self.overlay.script);
        let elapsed = script.elapsed(setting);
        for annotation in &mut Arc::make_mut(&mut self.overlay.script).annotations {
            let is_still = script.travel(annotation, 0.0) == script.travel(annotation, 1.0);
            if is_still && annotation.points.iter().any(is_near) {
                annotation.is_fixed = true;
                annotation.style.speed = speed;
                let head_start = script.travel(annotation, elapsed);
                *annotation = annotation.clone().moved(head_start.map(|along| -along));
            }
        }
    }
}

impl Extent {
    fn of(bounds: &Bounds, origin: &BigPoint) -> Self {
        let from = |along: &BigInt, origin: &BigInt| (along - origin).to_f64().unwrap_or(f64::INFINITY);
        let least = [from(&bounds.x, &origin.x), from(&bounds.y, &origin.y)];
        Self { least, greatest: [least[0] + float(&bounds.width), least[1] + float(&bounds.height)] }
    }

    fn union(self, other: Self) -> Self {
        Self {
            least: [0, 1].map(|axis| self.least[axis].min(other.least[axis])),
            greatest: [0, 1].map(|axis| self.greatest[axis].max(other.greatest[axis])),
        }
    }

    fn moved(self, by: [f64; 2]) -> Self {
        let moved = |corner: [f64; 2]| [corner[0] + by[0], corner[1] + by[1]];
        Self { least: moved(self.least), greatest: moved(self.greatest) }
    }

    /// The cells that it covers, if it is counted from `origin`.
    fn bounds(self, origin: &BigPoint) -> Bounds {
        let cell = |[x, y]: [f64; 2]| BigPoint { x: &origin.x + x as i64, y: &origin.y + y as i64 };
        Bounds::spanning(&cell(self.least.map(f64::floor)), &cell(self.greatest.map(|along| along.ceil() - 1.0)))
    }
}

/// A pattern's bounding box in each frame of an animation.
pub(super) struct Survey {
    origin: BigPoint,
    extents: Vec<Extent>,
}

impl Survey {
    /// Steps `engine` through `animation`. `None` if it starts empty or goes too far for floats.
    pub(super) fn take(
        engine: &mut dyn Engine,
        animation: &Animation,
        cancel: &Cancel,
    ) -> Result<Option<Self>, ExportError> {
        let Some(origin) = engine.bounds()?.map(|bounds| bounds.origin()) else { return Ok(None) };
        let mut extent = Extent::default();
        let mut extents = Vec::new();
        for gap in animation.gaps()? {
            Shot::advance(engine, None, &gap, cancel)?;
            extent = engine.bounds()?.map_or(extent, |bounds| Extent::of(&bounds, &origin));
            if extent.least.iter().chain(&extent.greatest).any(|along| along.abs() > FARTHEST) {
                return Ok(None);
            }
            extents.push(extent);
        }
        Ok(Some(Self { origin, extents }))
    }

    /// The course that follows the pattern. Moves the camera of `shot` to its start.
    fn course(&self, shot: &mut Shot, animation: &Animation, setting: &Setting) -> Course {
        let largest_cell = shot.camera.scale() * (1.0 + 2.0 * shot.camera.layout.overhang());
        let aim = |shot: &mut Shot, area: &Bounds| shot.camera.fit(area, shot.room(), largest_cell + 1e-6);
        let times: Vec<f64> =
            (0..self.extents.len()).map(|frame| float(&animation.generation_of(frame as u64))).collect();
        if let Some(speed) = self.steady_speed(&times) {
            if speed != [0.0; 2] {
                shot.carry_annotations(speed, None, setting);
            }
            let area = self.swept(&times, speed).bounds(&self.origin);
            shot.aim_with_annotations(area, setting, aim);
            return Course::Steady { speed };
        }
        let first = self.extents[0].bounds(&self.origin);
        let annotated = shot.aim_with_annotations(first.clone(), setting, aim);
        let kept = Some(Extent::of(&annotated, &self.origin)).filter(|_| annotated != first);
        let extents: Vec<Extent> =
            self.extents.iter().map(|&extent| kept.map_or(extent, |it| it.union(extent))).collect();
        shot.camera.look_at(self.origin.clone());
        shot.camera.slide([-0.5; 2]);
        Course::Path(smooth_path(&extents, shot, usize::from(animation.rate / 2).max(2)))
    }

    /// All that the pattern covers, to one who moves at `speed`. `times` are the generations of the frames.
    fn swept(&self, times: &[f64], speed: [f64; 2]) -> Extent {
        let seen = self.extents.iter().zip(times).map(|(extent, time)| extent.moved(speed.map(|speed| -speed * time)));
        seen.fold(self.extents[0], Extent::union)
    }

    /// The speed at which the pattern seems to stay in one place and keep its size, if there is one.
    fn steady_speed(&self, times: &[f64]) -> Option<[f64; 2]> {
        let side = |extent: &Extent| (extent.greatest[0] - extent.least[0]).max(extent.greatest[1] - extent.least[1]);
        let smallest = self.extents.iter().map(side).fold(f64::INFINITY, f64::min);
        // A spaceship's phases differ in size, and it does not advance by the same amount in each.
        let leeway = 3.0 + smallest / 2.0;
        let middles = |axis: usize| self.extents.iter().map(move |it| (it.least[axis] + it.greatest[axis]) / 2.0);
        let speed = [0, 1].map(|axis| slope(times, middles(axis)));
        let duration = times[times.len() - 1];
        let speed = speed.map(|speed| if (speed * duration).abs() < 2.0 { 0.0 } else { speed });
        Some(speed).filter(|&speed| side(&self.swept(times, speed)) <= smallest + leeway)
    }
}

/// The slope of the straight line that fits `values` at `times` best, by least squares.
fn slope(times: &[f64], values: impl Iterator<Item = f64>) -> f64 {
    let mean = times.iter().sum::<f64>() / times.len() as f64;
    let spread: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
    let rise: f64 = times.iter().zip(values).map(|(time, value)| (time - mean) * value).sum();
    if spread > 0.0 { rise / spread } else { 0.0 }
}

/// How many times a moving average is taken. Three come close to a Gaussian blur, whose result has no jerks.
const PASSES: usize = 3;

/// `values` after a blur that reaches `PASSES` times `radius` values to each side. The ends count as going on unchanged.
fn blurred(mut values: Vec<f64>, radius: usize) -> Vec<f64> {
    let last = values.len() - 1;
    for _ in 0..PASSES {
        let sum =
            |at: usize| (at..=at + 2 * radius).map(|near| values[near.saturating_sub(radius).min(last)]).sum::<f64>();
        values = (0..=last).map(|at| sum(at) / (2 * radius + 1) as f64).collect();
    }
    values
}

/// A path that keeps each of `extents` in the picture of `shot`, and never zooms in. It is smoothed over about `radius`
/// frames to each side.
fn smooth_path(extents: &[Extent], shot: &Shot, radius: usize) -> Vec<Stop> {
    let middles = |axis: usize| extents.iter().map(|it| (it.least[axis] + it.greatest[axis]) / 2.0).collect();
    let [across, down] = [0, 1].map(|axis| blurred(middles(axis), radius));
    let room = shot.room();
    let mut zoom = shot.camera.zoom();
    let mut zooms = Vec::new();
    for (frame, extent) in extents.iter().enumerate() {
        let Extent { least, greatest } = extent.moved([-across[frame], -down[frame]]);
        for corner in [least, greatest, [least[0], greatest[1]], [greatest[0], least[1]]] {
            let [x, y] = shot.camera.project(corner).map(f64::abs);
            zoom = zoom.min((room[0] / x).min(room[1] / y).log2() - 1.0);
        }
        zooms.push(zoom);
    }
    // Each frame takes the zoom of one as far ahead as the blur reaches, so that the blur cannot make it too close.
    let ahead = (0..zooms.len()).map(|frame| zooms[(frame + PASSES * radius).min(zooms.len() - 1)]).collect();
    let zooms = blurred(ahead, radius);
    (0..extents.len()).map(|frame| Stop { offset: [across[frame], down[frame]], zoom: zooms[frame] }).collect()
}
