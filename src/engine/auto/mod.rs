//! The `auto` engine: it times the engine that holds the board, and moves the board when another would do better.
//!
//! The new engine is opened before the old one is dropped, so a move that fails loses nothing. For a moment both
//! then hold the board, so no move is begun that there is no room for.

mod policy;

use std::time::{Duration, Instant};

use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};

use self::policy::{GPU_SQUARES, Policy, Reading};
use super::hashlife::HashLife;
use super::memory::{Allowance, SLIGHT};
use super::{Budget, Edit, Engine, EngineError, EngineKind, Options, Sample, View};
use crate::device::{DeviceError, Gpu};
use crate::model::{Body, Bounds, Cells, Pattern, Point, Rect, Rule, Setting, Tree};

/// Checkpoints come at this share of the time spent so far, so that they cost next to nothing, but not more often.
const CHECKPOINTS: (u32, Duration) = (8, Duration::from_micros(200));

/// A soup of this many squares is worth opening a GPU for, however short the run: moving it later would be slow.
const VAST: u64 = 1 << 18;

/// The bytes of a square of 64 × 64 cells: in a pattern, and on a tiled engine.
const SQUARE_BYTES: (u64, u64) = (600, 1200);
/// The most nodes of a tree in such a square, and above one cell of it.
const NODES: (u64, u64) = (85, 4);

pub(super) struct Auto {
    held: Box<dyn Engine>,
    options: Options,
    policy: Policy,
    /// The time and the generations since the last checkpoint, and the time before it.
    since: (Duration, f64),
    before: Duration,
    /// Whether no checkpoint has been held yet.
    fresh: bool,
    /// The footprint at which `simd` ran out of memory, if it has since the last edit.
    outgrown: Option<u64>,
    /// The tracked cell, and what to add to the held engine's count of it.
    tracked: Option<(Point, BigInt)>,
}

fn policy_for(rule: &Rule) -> Policy {
    Policy::new(match rule.as_totalistic() {
        _ if *rule == Rule::CONWAY => 1.0,
        Some(_) => 2.0,
        None => 5.0,
    })
}

/// Whether another engine might do what this one could not.
fn is_a_limit(error: &EngineError) -> bool {
    use EngineError::{Device, Memory, TooLarge, Unsupported};
    matches!(error, Memory { .. } | Unsupported { .. } | TooLarge(_) | Device(DeviceError::OutOfMemory))
}

impl Auto {
    pub fn open(pattern: &Pattern, options: &Options) -> Result<Self, EngineError> {
        let on = |kind: EngineKind| super::open(pattern, &Options { kind, ..options.clone() });
        let suits = HashLife::suits(&pattern.setting.topology);
        let held = match pattern.body {
            Body::Tree(_) if suits => on(EngineKind::HashLife),
            _ => on(EngineKind::Simd)
                .or_else(|error| if suits { on(EngineKind::HashLife).map_err(|_| error) } else { Err(error) }),
        }?;
        let policy = policy_for(&pattern.setting.rule);
        Ok(Self {
            held,
            options: options.clone(),
            policy,
            since: Default::default(),
            before: Duration::ZERO,
            fresh: true,
            outgrown: None,
            tracked: None,
        })
    }

    /// Opens the GPU if need be, and returns whether it is a real one.
    fn has_gpu(&mut self) -> bool {
        if self.policy.gpu_barred {
            return false;
        }
        let opened = self.options.gpu.clone().map_or_else(Gpu::shared, Ok);
        if let (Err(error), Some(notice)) = (&opened, self.options.notice.take()) {
            notice(&format!("stepping on the CPU, as {error}"));
        }
        self.options.gpu = opened.ok();
        let real = |gpu: &Gpu| gpu.check().is_ok() && (self.options.tuning.any_adapter || !gpu.is_software());
        self.policy.gpu_barred = !self.options.gpu.as_ref().is_some_and(real);
        !self.policy.gpu_barred
    }

    /// The most memory that a move to `kind` takes, besides that of the engine in hand.
    fn transit(&mut self, kind: EngineKind) -> u128 {
        let squares = u128::from(self.held.footprint());
        let arrived = if kind == EngineKind::HashLife {
            let cells = self.held.differing().ok().and_then(|cells| cells.to_u64()).unwrap_or(u64::MAX);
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
        if kind == EngineKind::Simd && self.outgrown.is_some_and(|most| self.held.footprint() > most / 2) {
            return false;
        }
        let (transit, allowance) = (self.transit(kind), |kind| Allowance::new(kind, self.options.memory));
        let together = (transit + u128::from(self.held.memory())) / 8 * 7;
        transit <= SLIGHT.into()
            || (allowance(kind).permits(transit) && (rescue || allowance(EngineKind::Auto).permits(together)))
    }

    /// Moves the board for the sake of speed, if there is room. Returns whether it moved.
    fn try_on(&mut self, kind: EngineKind) -> bool {
        kind != self.held.kind() && self.has_room(kind, false) && self.move_to(kind)
    }

    /// Moves the board, or leaves it where it is. Returns whether it moved.
    fn move_to(&mut self, kind: EngineKind) -> bool {
        if kind == self.held.kind() || (kind == EngineKind::Gpu && !self.has_gpu()) {
            return false;
        }
        let moved = self.copy_to(kind).map(|(held, tracked)| (self.held, self.tracked) = (held, tracked));
        self.policy.gpu_barred |= kind == EngineKind::Gpu && moved.is_err();
        if moved.is_ok() {
            // What was timed on one engine says nothing of the next.
            self.before += std::mem::take(&mut self.since).0;
        }
        moved.is_ok()
    }

    #[expect(clippy::type_complexity)]
    fn copy_to(&mut self, kind: EngineKind) -> Result<(Box<dyn Engine>, Option<(Point, BigInt)>), EngineError> {
        let pattern = Pattern::new(self.held.setting().clone(), self.held.snapshot()?);
        let mut engine = super::open(&pattern, &Options { kind, ..self.options.clone() })?;
        let Some((cell, count)) = self.tracked.as_ref().map(|tracked| tracked.0).zip(self.tracked()?) else {
            return Ok((engine, None));
        };
        engine.track(Some(cell))?;
        let carried = BigInt::from(count) - BigInt::from(engine.tracked()?.unwrap_or_default());
        Ok((engine, Some((cell, carried))))
    }

    /// Does `work`. If it is beyond the engine in hand, each of the others gets the board in turn.
    fn somewhere<T>(
        &mut self,
        mut work: impl FnMut(&mut dyn Engine) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let first = self.held.kind();
        let error = match work(&mut *self.held) {
            Err(error) if is_a_limit(&error) => error,
            outcome => return outcome,
        };
        self.policy.gpu_barred |= first == EngineKind::Gpu;
        let suits = HashLife::suits(&self.setting().topology);
        for kind in [EngineKind::Simd, EngineKind::HashLife] {
            if kind != first
                && (suits || kind != EngineKind::HashLife)
                && self.has_room(kind, true)
                && self.move_to(kind)
                && let Ok(outcome) = work(&mut *self.held)
            {
                return Ok(outcome);
            }
        }
        Err(error)
    }

    fn checkpoint(&mut self, left: &BigUint) {
        let (spent, generations) = std::mem::take(&mut self.since);
        (self.before, self.fresh) = (self.before + spent, false);
        let reading = Reading {
            engine: self.held.kind(),
            seconds: spent.as_secs_f64(),
            generations,
            left: left.to_f64().unwrap_or(f64::MAX).min(1e100),
            footprint: self.held.footprint(),
            hashlife_suits: HashLife::suits(&self.setting().topology) && self.tracked.is_none(),
            gpu_ready: self.options.gpu.is_some(),
        };
        let choice = self.policy.choose(&reading);
        // A tree of more squares than could ever be listed is not worth copying to find that out.
        if choice == reading.engine || (reading.engine == EngineKind::HashLife && reading.footprint > Tree::MAX_BLOCKS)
        {
            return;
        }
        let started = Instant::now();
        let _ = self.try_on(choice) || (choice == EngineKind::Gpu && self.try_on(EngineKind::Simd));
        if [choice, reading.engine].contains(&EngineKind::HashLife) && choice != EngineKind::Gpu {
            self.policy.note_move(started.elapsed().as_secs_f64(), reading.footprint);
        }
    }
}

impl Engine for Auto {
    fn kind(&self) -> EngineKind {
        self.held.kind()
    }

    fn setting(&self) -> &Setting {
        self.held.setting()
    }

    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        let mut left = generations.clone();
        while !left.is_zero() {
            let interval = (self.before / CHECKPOINTS.0).max(CHECKPOINTS.1);
            if self.fresh || self.since.0 >= interval {
                self.checkpoint(&left);
            }
            let (started, slice) = (Instant::now(), interval.saturating_sub(self.since.0).max(CHECKPOINTS.1));
            let mut outgrown = self.outgrown;
            let outcome = self.somewhere(|engine| {
                let outcome = engine.advance(&left, &budget.at_most(slice));
                if let Err(EngineError::Memory { engine: EngineKind::Simd, .. }) = outcome {
                    outgrown = Some(engine.footprint());
                }
                outcome
            });
            self.outgrown = outgrown;
            let done = match outcome {
                Ok(done) => done,
                // What was done is reported first. The next call meets the same error.
                Err(_) if left != *generations => break,
                Err(error) => return Err(error),
            };
            self.since =
                (self.since.0 + started.elapsed(), self.since.1 + done.to_f64().unwrap_or(f64::MAX).min(1e100));
            left -= done;
            if budget.is_spent() {
                break;
            }
        }
        Ok(generations - left)
    }

    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.held.skip(generations, tracked);
    }

    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        let gpu_barred = self.policy.gpu_barred;
        self.policy = policy_for(&rule);
        self.policy.gpu_barred = gpu_barred;
        self.somewhere(|engine| engine.set_rule(rule))
    }

    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        self.outgrown = None;
        if let Edit::Soup(soup) = edit {
            let squares =
                |area: Rect| u64::try_from(area.width().saturating_mul(area.height()) / 4096).unwrap_or(u64::MAX);
            let (squares, least) = (squares(soup.area), if self.options.gpu.is_some() { GPU_SQUARES.0 } else { VAST });
            // A soup that outweighs the board decides where it goes, and is then made there.
            if squares > self.held.footprint()
                && !(squares >= least && self.move_to(EngineKind::Gpu))
                && self.kind() == EngineKind::HashLife
            {
                self.move_to(EngineKind::Simd);
            }
        }
        let beyond_64_bits = |origin: &crate::model::BigPoint| {
            origin.to_point().is_none() && self.setting().topology == crate::model::Topology::Plane
        };
        if matches!(edit, Edit::Paint { origin, .. } if beyond_64_bits(origin)) {
            self.move_to(EngineKind::HashLife);
        }
        self.somewhere(|engine| engine.edit(edit))
    }

    fn differing(&mut self) -> Result<BigUint, EngineError> {
        self.held.differing()
    }

    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.held.bounds()
    }

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        self.held.snapshot()
    }

    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        self.held.read(area)
    }

    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        self.held.sample(view)
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.somewhere(|engine| engine.track(cell))?;
        (self.tracked, self.fresh) = (cell.map(|cell| (cell, BigInt::ZERO)), true);
        Ok(())
    }

    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        let count = self.held.tracked()?.zip(self.tracked.as_ref());
        Ok(count.and_then(|(count, (_, carried))| (BigInt::from(count) + carried).to_biguint()))
    }

    fn memory(&self) -> u64 {
        self.held.memory()
    }

    fn footprint(&self) -> u64 {
        self.held.footprint()
    }
}
