//! Where `render` points its camera, and how the camera moves.

use glidefield_analysis::{Identity, budget_for, identify};
use glidefield_engine::{Engine, EngineError, Options};
use glidefield_model::{BigPoint, Bounds, Pattern, Setting, Topology};
use glidefield_render::export::{CameraMotion, Shot};
use num_traits::ToPrimitive;

use super::{Failure, Job, USUAL_SIDE, interrupt, progress};

/// The greatest width of a cell, in pixels, in a picture whose size is given.
const LARGEST_CELL: f64 = 64.0;
/// The greatest width of a cell, in pixels, when the camera follows the pattern.
const LARGEST_FOLLOWED_CELL: f64 = 32.0;

/// The area worth drawing: all of a finite board, or else the pattern's bounding box, which is `None` if it is empty.
pub(super) fn extent(engine: &mut dyn Engine) -> Result<Option<Bounds>, EngineError> {
    engine.bounds().map(|bounds| engine.setting().topology.worth_seeing(bounds))
}

impl Job<'_> {
    /// The smallest rectangle that holds the pattern in every frame, or all of a finite board. On an infinite board this
    /// steps through the whole animation. `None` if there is never a cell, or if `--area` makes it needless.
    pub(super) fn covered(&self) -> Result<Option<Bounds>, Failure> {
        if self.args.area.is_some() {
            return Ok(None);
        }
        let engine = &mut *self.start.open(&self.options)?.engine;
        let mut covered = extent(engine)?;
        if !engine.setting().topology.is_finite() {
            for gap in self.animation.gaps()? {
                progress::advance(engine, &gap)?;
                covered = covered.into_iter().chain(extent(engine)?).reduce(|a, b| a.union(&b));
            }
        }
        Ok(covered)
    }

    /// Aims the camera at `--area`, or else at `covered` with a margin of two cells and with the annotations as they
    /// stand at the generation in `setting`. Unless the picture's size is fixed, it takes the shape of that.
    fn aim(&mut self, covered: Option<Bounds>, setting: &Setting) {
        let has_size = self.args.fixed_size().is_some();
        let aim = |shot: &mut Shot, area: &Bounds| match has_size {
            true => shot.camera.fit(area, shot.size.map(f64::from), LARGEST_CELL),
            false => shot.crop_to(area, USUAL_SIDE),
        };
        if let Some(area) = &self.args.area {
            return aim(&mut self.shot, area);
        }
        let origin = BigPoint::default();
        let area = covered.unwrap_or_else(|| Bounds::spanning(&origin, &origin)).grown(2);
        self.shot.aim_with_annotations(area, setting, aim);
    }

    /// Aims the camera at the last generation, which `setting` describes, and in which the pattern has `covered` an area.
    pub(super) fn frame_still(&mut self, covered: Option<Bounds>, setting: &Setting) -> Result<(), Failure> {
        self.aim(covered, setting);
        let script = &self.shot.overlay.script;
        if self.args.as_scripted && !script.opening.follows_pattern {
            self.shot.camera.open_as(script, setting, 1.0);
        } else if let Some(area) = self.args.area.as_ref().filter(|_| self.args.follow) {
            let generations = self.args.generations.to_f64().unwrap_or(0.0).min(1e100);
            let speed = self.speed_of_ship_in(area)?;
            self.shot.camera.slide(speed.map(|speed| speed * generations));
        }
        Ok(())
    }

    /// Aims the camera at the first frame of the animation, and returns how it moves from there.
    pub(super) fn frame_animation(&mut self) -> Result<CameraMotion, Failure> {
        let setting = self.start.pattern.setting.clone();
        let script = self.shot.overlay.script.clone();
        let is_scripted = self.args.as_scripted;
        if let Some(area) = self.args.area.as_ref().filter(|_| self.args.follow) {
            self.aim(None, &setting);
            return Ok(CameraMotion::Track { speed: self.speed_of_ship_in(area)?, ship: Some(area.clone()) });
        }
        if self.args.follow || (is_scripted && script.opening.follows_pattern) {
            self.shot.camera.zoom_to(LARGEST_FOLLOWED_CELL.log2());
            return Ok(CameraMotion::FollowPattern);
        }
        if is_scripted && (script.opening.has_view() || script.opening.track.is_some()) {
            self.aim(extent(&mut *self.start.open(&self.options)?.engine)?, &setting);
            self.shot.camera.open_as(&script, &setting, 1.0);
            return Ok(CameraMotion::Track { speed: script.opening.track.unwrap_or_default(), ship: None });
        }
        self.aim(self.covered()?, &setting);
        let Some(area) = &self.args.zoom_to else { return Ok(CameraMotion::Still) };
        let mut end = self.shot.camera.clone();
        end.fit(area, self.shot.size.map(f64::from), LARGEST_CELL);
        Ok(CameraMotion::ZoomTo(end))
    }

    /// The cells that the spaceship in `area` moves in a generation, rightwards and downwards. Fails if there is none.
    fn speed_of_ship_in(&self, area: &Bounds) -> Result<[f64; 2], Failure> {
        let engine = &mut *self.start.open(&self.options)?.engine;
        let setting = Setting { topology: Topology::Plane, ..engine.setting().clone() };
        // The cells keep their parity, by which some rules step them.
        let corner = area.origin().wrapped().counted_from(engine.setting().anchor());
        let corner = corner.offset(setting.anchor().x, setting.anchor().y);
        let pattern = Pattern::new(setting, engine.read(area)?.translated(corner.x & 1, corner.y & 1));
        match identify(&pattern, budget_for(&pattern), &Options::default(), &interrupt())? {
            Identity::Repeats { period, displacement, .. } if displacement != Default::default() => {
                Ok([displacement.x, displacement.y].map(|cells| cells as f64 / period as f64))
            }
            _ if interrupt().is_cancelled() => Err(Failure::Interrupted),
            _ => Err(Failure::message(
                "the cells in --area are no spaceship; give an area that holds just one, or none to follow the whole pattern",
            )),
        }
    }
}
