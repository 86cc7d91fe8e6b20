//! The `auto` engine: it times the engine that holds the board, and moves the board when another would do better.
//!
//! The new engine is opened before the old one is dropped, so a move that fails loses nothing. For a moment both
//! then hold the board, so no move is begun that there is no room for.

pub(super) mod gpu_setup;
mod policy;
mod race;

use std::time::{Duration, Instant};

use glidefield_device::{DeviceError, Gpu};
use glidefield_model::{Body, Bounds, Cells, Pattern, Point, Rect, Rule, Setting, Tree};
use glidefield_process::machine::ProcessBound;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use self::gpu_setup::Preparation;
use self::policy::{CROWDED, GPU_SQUARES, Observation, Policy};
use super::journal::{self, AfterFault};
use super::memory::{Allowance, SLIGHT};
use super::{Budget, Edit, Engine, EngineError, EngineKind, Options, Sample, TrackedEngine, View, hashlife};

/// Checkpoints come at this share of the time spent so far, so that they cost next to nothing, but not more often.
const CHECKPOINTS: (u32, Duration) = (8, Duration::from_micros(200));

/// About what a GPU's driver takes of the machine's memory as it opens. Under a lower cap, none is opened.
const DRIVER_BYTES: u64 = 128 << 20;
/// The longest between two checkpoints while the CPU and the GPU are compared, so that the slower soon loses the board.
const RACING_INTERVAL: Duration = Duration::from_millis(130);

/// A soup of this many squares is worth opening a GPU for, however short the run: moving it later would be slow.
const VAST: u64 = 1 << 18;

/// The pace at which a board that someone has opened is taken to be watched, until they say.
const USUAL_PACE: u32 = 30;

/// The bytes of a square of 64 × 64 cells: in a pattern, and on a tiled engine.
const SQUARE_BYTES: (u64, u64) = (Cells::BYTES_A_BLOCK, 1200);
/// The most nodes of a tree in such a square, and above one cell of it.
const NODES: (u64, u64) = (85, 4);

pub(super) struct Auto {
    engine: TrackedEngine,
    options: Options,
    policy: Policy,
    /// The time and the generations since the last checkpoint, and the time before it.
    since: (Duration, f64),
    before: Duration,
    /// Whether no checkpoint has been held yet.
    fresh: bool,
    /// The footprint at which `simd` ran out of memory, if it has since the last edit.
    outgrown: Option<u64>,
    /// The generations a second that someone wants to watch.
    pace: Option<u32>,
    /// Whether the board was last moved to the GPU, which it may since have left by itself after a fault.
    sent_to_gpu: bool,
    preparation: Option<ProcessBound<Preparation>>,
    /// Whether a preparation has ended well since the rule last changed.
    prepared: bool,
}

/// Whether another engine might do what this one could not.
fn is_a_limit(error: &EngineError) -> bool {
    use EngineError::{Device, Memory, TooLarge, Unsupported};
    matches!(error, Memory { .. } | Unsupported { .. } | TooLarge(_) | Device(DeviceError::OutOfMemory))
}

fn open_on(kind: EngineKind, pattern: &Pattern, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    let options = Options { kind, ..options.clone() };
    if kind == EngineKind::Gpu {
        journal::open_gpu(pattern, &options, AfterFault::Continue)
    } else {
        super::open(pattern, &options)
    }
}

impl Auto {
    pub(crate) fn open(pattern: &Pattern, options: &Options) -> Result<Self, EngineError> {
        let on = |kind: EngineKind| open_on(kind, pattern, options);
        let suits = hashlife::suits(&pattern.setting);
        let engine = match pattern.body {
            Body::Tree(_) if suits => on(EngineKind::HashLife),
            _ => on(EngineKind::Simd)
                .or_else(|error| if suits { on(EngineKind::HashLife).map_err(|_| error) } else { Err(error) }),
        }?;
        let mut auto = Self {
            engine: TrackedEngine::new(engine),
            options: options.clone(),
            policy: Policy::new(&pattern.setting.rule),
            since: Default::default(),
            before: Duration::ZERO,
            fresh: true,
            outgrown: None,
            pace: options.interactive.then_some(USUAL_PACE),
            sent_to_gpu: false,
            preparation: None,
            prepared: false,
        };
        let has_no_room_for_a_driver = options.gpu.is_none() && options.memory.is_some_and(|cap| cap < DRIVER_BYTES);
        auto.policy.gpu_barred = options.gpu_barred || has_no_room_for_a_driver;
        // A tree may never be played slowly, so it is not spelt out before that is known.
        if auto.kind() == EngineKind::Simd && auto.is_watched_on_hardware_gpu() {
            auto.try_on(EngineKind::Gpu);
        }
        Ok(auto)
    }

    fn is_watched_on_hardware_gpu(&mut self) -> bool {
        self.pace.is_some() && self.options.gpu.is_some() && self.has_gpu()
    }

    /// Gives up the GPU for this board, and says why.
    fn bar_gpu(&mut self, cause: &dyn std::fmt::Display) {
        self.policy.gpu_barred = true;
        self.options.notify(&format!("stepping on the CPU, as {cause}"));
    }

    fn take_gpu(&mut self, found: Result<Option<Gpu>, DeviceError>) {
        match found {
            Ok(Some(gpu)) => self.options.gpu = Some(gpu),
            Ok(None) => self.policy.gpu_barred = true,
            Err(error) => self.bar_gpu(&error),
        }
    }

    /// Opens the GPU if need be, and returns whether it is a real one.
    fn has_gpu(&mut self) -> bool {
        if !self.policy.gpu_barred {
            self.take_gpu(gpu_setup::find(&self.options));
        }
        !self.policy.gpu_barred
    }

    /// Whether the GPU's kernels for this board are ready. If not, they are on their way.
    fn is_gpu_prepared(&mut self) -> bool {
        let outcome = match &mut self.preparation {
            _ if self.prepared => return true,
            Some(preparation) if preparation.is_inherited() => Some(Err(DeviceError::Forked)),
            Some(preparation) => preparation.outcome(),
            None => {
                let started = Preparation::start(self.setting(), self.engine.cell().is_some(), &self.options);
                started.map(|started| self.preparation = Some(ProcessBound::new(started))).err().map(Err)
            }
        };
        if let Some(outcome) = outcome {
            self.take_gpu(outcome);
            (self.preparation, self.prepared) = (None, !self.policy.gpu_barred);
        }
        self.prepared
    }

    /// The most memory that a move to `kind` takes, besides that of the engine in hand.
    fn transit(&mut self, kind: EngineKind) -> u128 {
        let squares = u128::from(self.engine.footprint()) * self.setting().rule.planes() as u128;
        let arrived = if kind == EngineKind::HashLife {
            let cells = self.engine.differing().ok().and_then(|cells| cells.to_u64()).unwrap_or(u64::MAX);
            let nodes = (squares * u128::from(NODES.0)).min(u128::from(cells) * u128::from(NODES.1));
            nodes * u128::from(Tree::BYTES_A_NEW_NODE)
        } else if kind == EngineKind::Gpu {
            0
        } else {
            squares * u128::from(SQUARE_BYTES.1)
        };
        squares * u128::from(SQUARE_BYTES.0) + arrived
    }

    /// Whether there is room to move the board to `kind`. Only to save the run may both engines have the whole cap.
    fn has_room(&mut self, kind: EngineKind, rescue: bool) -> bool {
        if kind == EngineKind::Simd && self.outgrown.is_some_and(|most| self.engine.footprint() > most / 2) {
            return false;
        }
        let (transit, allowance) = (self.transit(kind), |kind| Allowance::new(kind, &self.options));
        let together = (transit + u128::from(self.engine.memory())) / 8 * 7;
        transit <= SLIGHT.into()
            || (allowance(kind).permits(transit) && (rescue || allowance(EngineKind::Auto).permits(together)))
    }

    /// Moves the board for the sake of speed, if there is room. Returns whether it moved.
    fn try_on(&mut self, kind: EngineKind) -> bool {
        kind != self.engine.kind() && self.has_room(kind, false) && self.move_to(kind)
    }

    /// Moves the board, or leaves it where it is. Returns whether it moved.
    fn move_to(&mut self, kind: EngineKind) -> bool {
        if kind == self.engine.kind() || (kind == EngineKind::Gpu && !self.has_gpu()) {
            return false;
        }
        match self.copy_to(kind) {
            Ok(engine) => (self.engine, self.sent_to_gpu) = (engine, kind == EngineKind::Gpu),
            // A tree that cannot be spelt out belongs where it is, which is no news.
            Err(EngineError::TooLarge(_)) if kind == EngineKind::Gpu => self.policy.gpu_barred = true,
            Err(error) if kind == EngineKind::Gpu => self.bar_gpu(&error),
            Err(error) => log::debug!("the board cannot move to {kind}: {error}"),
        }
        if self.kind() == kind {
            let Setting { topology, generation, .. } = self.setting();
            log::debug!("the board, {topology}, has moved to {kind} at generation {generation}");
            // What was timed on one engine says nothing of the next.
            self.before += std::mem::take(&mut self.since).0;
        }
        self.kind() == kind
    }

    fn copy_to(&mut self, kind: EngineKind) -> Result<TrackedEngine, EngineError> {
        let pattern = Pattern::new(self.setting().clone(), self.engine.snapshot()?);
        TrackedEngine::resumed(open_on(kind, &pattern, &self.options)?, self.engine.count()?)
    }

    /// Does `work`. If it is beyond the engine in hand, each of the others gets the board in turn.
    fn somewhere<T>(
        &mut self,
        mut work: impl FnMut(&mut TrackedEngine) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let first = self.engine.kind();
        let error = match work(&mut self.engine) {
            Err(error) if is_a_limit(&error) => error,
            outcome => return outcome,
        };
        let suits = hashlife::suits(self.setting());
        for kind in [EngineKind::Simd, EngineKind::HashLife] {
            if kind != first
                && (suits || kind != EngineKind::HashLife)
                && self.has_room(kind, true)
                && self.move_to(kind)
                && let Ok(outcome) = work(&mut self.engine)
            {
                if first == EngineKind::Gpu {
                    self.bar_gpu(&error);
                }
                return Ok(outcome);
            }
        }
        Err(error)
    }

    /// The time from one checkpoint to the next.
    fn interval(&self) -> Duration {
        let usual = (self.before / CHECKPOINTS.0).max(CHECKPOINTS.1);
        if self.policy.is_racing() { usual.min(RACING_INTERVAL) } else { usual }
    }

    /// Forgets all that has been timed, for a board that is no longer the same.
    fn reset_policy(&mut self, rule: &Rule) {
        let gpu_barred = self.policy.gpu_barred;
        self.policy = Policy::new(rule);
        self.policy.gpu_barred = gpu_barred;
    }

    fn checkpoint(&mut self, left: &BigUint) {
        let (spent, generations) = std::mem::take(&mut self.since);
        (self.before, self.fresh) = (self.before + spent, false);
        self.policy.gpu_barred |= self.sent_to_gpu && self.kind() != EngineKind::Gpu;
        let (footprint, hashlife_suits) =
            (self.engine.footprint(), hashlife::suits(self.setting()) && self.engine.cell().is_none());
        // Only `simd` knows its count at no cost.
        let is_crowded = match self.kind() {
            EngineKind::Simd => {
                hashlife_suits && self.engine.differing().is_ok_and(|cells| cells >= (CROWDED * footprint).into())
            }
            _ => false,
        };
        let observation = Observation {
            engine: self.engine.kind(),
            seconds: spent.as_secs_f64(),
            generations,
            left: left.to_f64().unwrap_or(f64::MAX).min(1e100),
            footprint,
            is_crowded,
            hashlife_suits,
            gpu_ready: self.options.gpu.is_some(),
            pace: self.pace.filter(|_| self.is_watched_on_hardware_gpu()).map(f64::from),
        };
        let was_slower = self.policy.has_cpu_won();
        let mut choice = self.policy.choose(&observation);
        if self.policy.has_cpu_won() && !was_slower {
            self.options.notify("stepping on the CPU, which has proved faster than the GPU on this board");
        }
        if choice == EngineKind::Gpu
            && choice != observation.engine
            && observation.pace.is_none()
            && !self.is_gpu_prepared()
        {
            choice = EngineKind::Simd;
        }
        // A tree of more squares than could ever be listed is not worth copying to find that out.
        if choice == observation.engine
            || (observation.engine == EngineKind::HashLife && observation.footprint > Tree::MAX_BLOCKS)
        {
            return;
        }
        let started = Instant::now();
        let _ = self.try_on(choice) || (choice == EngineKind::Gpu && self.try_on(EngineKind::Simd));
        if [choice, observation.engine].contains(&EngineKind::HashLife) && choice != EngineKind::Gpu {
            self.policy.note_move(started.elapsed().as_secs_f64(), observation.footprint);
        } else if observation.engine != EngineKind::HashLife && self.kind() == choice {
            self.policy.note_transfer(started.elapsed().as_secs_f64(), observation.footprint);
        }
    }
}

impl Engine for Auto {
    fn kind(&self) -> EngineKind {
        self.engine.kind()
    }

    fn setting(&self) -> &Setting {
        self.engine.setting()
    }

    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        budget.spend_on(generations, |left| {
            if self.fresh || self.since.0 >= self.interval() {
                self.checkpoint(left);
            }
            let (started, slice) = (Instant::now(), self.interval().saturating_sub(self.since.0).max(CHECKPOINTS.1));
            let (mut outgrown, compiling) = (self.outgrown, self.engine.is_compiling());
            let outcome = self.somewhere(|engine| {
                let outcome = engine.advance(left, &budget.at_most(slice));
                if let Err(EngineError::Memory { engine: EngineKind::Simd, .. }) = outcome {
                    outgrown = Some(engine.footprint());
                }
                outcome
            });
            self.outgrown = outgrown;
            if let Some(done) = outcome.as_ref().ok().filter(|_| !compiling) {
                self.since.0 += started.elapsed();
                self.since.1 += done.to_f64().unwrap_or(f64::MAX).min(1e100);
            }
            outcome
        })
    }

    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.engine.skip(generations, tracked);
    }

    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        self.reset_policy(&rule);
        self.prepared = false;
        self.somewhere(|engine| engine.set_rule(rule.clone()))
    }

    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        self.outgrown = None;
        if let Edit::Soup(soup) = edit {
            let squares =
                |area: Rect| u64::try_from(area.width().saturating_mul(area.height()) / 4096).unwrap_or(u64::MAX);
            let (squares, least) = (squares(soup.area), if self.options.gpu.is_some() { GPU_SQUARES } else { VAST });
            // A soup that outweighs the board decides where it goes, and is then made there.
            if squares > self.engine.footprint() {
                if squares >= least {
                    self.reset_policy(&self.setting().rule.clone());
                    self.move_to(EngineKind::Gpu);
                }
                if self.kind() == EngineKind::HashLife {
                    self.move_to(EngineKind::Simd);
                }
            }
        }
        if let Edit::Paint { origin, cells, .. } = edit
            && self.setting().topology == glidefield_model::Topology::Plane
            && cells.bounds().is_some_and(|area| Bounds::placed(area, origin).to_rect().is_none())
        {
            self.move_to(EngineKind::HashLife);
        }
        self.somewhere(|engine| engine.edit(edit))
    }

    fn differing(&mut self) -> Result<BigUint, EngineError> {
        self.engine.differing()
    }

    fn odd(&mut self) -> Result<BigUint, EngineError> {
        self.engine.odd()
    }

    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.engine.bounds()
    }

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        self.engine.snapshot()
    }

    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        self.engine.read(area)
    }

    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        self.engine.sample(view)
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.somewhere(|engine| engine.track(cell))?;
        self.fresh = true;
        Ok(())
    }

    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        Ok(self.engine.count()?.map(|(_, count)| count))
    }

    fn finish(&mut self) -> Result<(), EngineError> {
        self.engine.finish()
    }

    fn may_repeat(&self) -> bool {
        self.engine.may_repeat()
    }

    fn is_compiling(&self) -> bool {
        self.engine.is_compiling()
    }

    fn set_pace(&mut self, rate: Option<u32>) {
        self.fresh |= std::mem::replace(&mut self.pace, rate) != rate && !self.policy.gpu_barred;
    }

    fn memory(&self) -> u64 {
        self.engine.memory()
    }

    fn footprint(&self) -> u64 {
        self.engine.footprint()
    }
}
