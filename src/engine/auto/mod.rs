//! The `auto` engine: it times the engine that holds the board, and moves the board when another would do better.
//!
//! `Auto` wraps one real engine, and steps it in slices of time. Between slices it holds a *checkpoint*: it reports the
//! time taken and the board's size to the [`Policy`], which names the engine that should go on. All clocks and all side
//! effects are in this module, so that the policy is plain arithmetic. A GPU is opened, and its kernels compiled, on
//! another thread ([`gpu_setup`]) while the CPU keeps stepping.
//!
//! A board also moves when its engine meets a limit, such as the memory cap or the end of the 64-bit coordinates. The
//! work is then tried on the other CPU engines before the error is reported.
//!
//! A move takes a snapshot of the board and opens a new engine on it. The new engine is opened before the old one is
//! dropped, so a move that fails loses nothing. For a moment both then hold the board, so no move is begun that there
//! is no room for.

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
use self::policy::{GPU_SQUARES, Observation, Policy, SOUP_CELLS};
use super::journal::{self, AfterFault};
use super::memory::{Allowance, SLIGHT};
use super::{Budget, Edit, Engine, EngineError, EngineKind, Options, Sample, TrackedEngine, View, hashlife};

/// The time between two choices of engine is the time spent stepping so far divided by this, so that choosing costs
/// next to nothing.
const CHECKPOINT_DIVISOR: u32 = 8;
/// The least time between two checkpoints, at which the choice of engine is made again.
const MIN_CHECKPOINT_INTERVAL: Duration = Duration::from_micros(200);

/// The stepping time between two measurements of the board's size, as a multiple of the time that one takes.
const FOOTPRINT_GAP: u32 = 50;

/// About how many bytes of main memory a GPU's driver takes as it opens. Under a lower memory cap, no GPU is opened.
const DRIVER_BYTES: u64 = 128 << 20;
/// The longest time between two choices of engine while the CPU and the GPU are being compared, so that the slower of
/// them soon loses the board.
const RACING_INTERVAL: Duration = Duration::from_millis(130);

/// A random fill of this many blocks of 64 × 64 cells is worth opening a GPU for, however short the run: moving it
/// there later would be slow.
const HUGE_SOUP_SQUARES: u64 = 1 << 18;

/// The generations a second at which a board on screen is assumed to be played, until the caller sets a speed.
const USUAL_PACE: u32 = 30;

/// The bytes that a block of 64 × 64 cells takes in a `Pattern`.
const PATTERN_SQUARE_BYTES: u64 = Cells::BYTES_A_BLOCK;
/// The bytes that a block of 64 × 64 cells takes on an engine that stores tiles, such as `simd`.
const TILED_SQUARE_BYTES: u64 = 1200;
/// The most quadtree nodes in a block of 64 × 64 cells.
const MAX_NODES_PER_SQUARE: u64 = 85;
/// The most quadtree nodes above one cell, within the cell's block of 64 × 64 cells.
const MAX_NODES_PER_CELL: u64 = 4;

/// The time spent stepping, and the generations done, since the choice of engine was last made.
#[derive(Default)]
struct Measurement {
    time: Duration,
    generations: f64,
}

/// The board's size when it was last measured.
#[derive(Default)]
struct KnownFootprint {
    squares: u64,
    /// The total stepping time up to which this figure is used again.
    good_until: Duration,
}

/// An engine that hands its board to whichever real engine suits it.
pub(super) struct Auto {
    engine: TrackedEngine,
    options: Options,
    policy: Policy,
    /// The stepping that has been timed but not yet reported to `policy`.
    unreported: Measurement,
    /// All the time spent stepping before `unreported` began.
    earlier_time: Duration,
    known_footprint: KnownFootprint,
    /// Whether to choose the engine again before the next step. It is set at the start, and after a change of the
    /// watched speed or of the tracked cell.
    checkpoint_due: bool,
    /// The board's size, in occupied blocks of 64 × 64 cells, at which `simd` ran out of memory, if it has since the
    /// last edit.
    simd_outgrown_at: Option<u64>,
    /// The generations a second at which the board is being watched, or `None` for full speed.
    pace: Option<u32>,
    /// Whether the board was last moved to the GPU, which it may since have left by itself after a fault.
    sent_to_gpu: bool,
    /// The thread that is opening the GPU and compiling its kernels, while there is one.
    preparation: Option<ProcessBound<Preparation>>,
    /// Whether the GPU's kernels have been compiled successfully since the rule last changed.
    prepared: bool,
}

/// Whether `error` is a limit of one engine, such as a lack of memory, which another engine might not have.
fn is_a_limit(error: &EngineError) -> bool {
    use EngineError::{Device, Memory, TooLarge, Unsupported};
    matches!(error, Memory { .. } | Unsupported { .. } | TooLarge(_) | Device(DeviceError::OutOfMemory))
}

/// A number of generations as a float that is small enough to multiply without overflow.
fn clamped_float(generations: &BigUint) -> f64 {
    generations.to_f64().unwrap_or(f64::MAX).min(1e100)
}

/// Whether `cells` are a large, sparse pattern under a table. HashLife nearly always wins on those, and a start on
/// `simd` would cost as much as a short run.
fn is_large_circuit(cells: &Cells, rule: &Rule) -> bool {
    const LEAST_SQUARES: u64 = 256;
    let squares = cells.block_count() as u64;
    rule.base().is_none() && squares >= LEAST_SQUARES && cells.count() < SOUP_CELLS * squares
}

/// Puts `pattern` on the engine `kind`. The `gpu` engine continues on the CPU after a fault, unless
/// `options.interactive` leaves that to the caller.
fn open_on(kind: EngineKind, pattern: &Pattern, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    let options = Options { kind, ..options.clone() };
    if kind == EngineKind::Gpu {
        journal::open_gpu(pattern, &options, AfterFault::Continue)
    } else {
        super::open(pattern, &options)
    }
}

impl Auto {
    /// Opens `pattern` on its first engine. A quadtree or a large circuit starts on HashLife if that can run it. Any
    /// other pattern starts on `simd`, or failing that on HashLife. If `options.interactive` is set (someone is viewing
    /// the board), the board then moves from `simd` to an open hardware GPU. The GPU is ruled out if it would have to
    /// be opened under a memory cap below `DRIVER_BYTES`.
    pub(crate) fn open(pattern: &Pattern, options: &Options) -> Result<Self, EngineError> {
        let on = |kind: EngineKind| open_on(kind, pattern, options);
        let suits = hashlife::suits(&pattern.setting);
        let engine = match pattern.body {
            Body::Tree(_) if suits => on(EngineKind::HashLife),
            Body::Flat(ref cells)
                if suits && !options.interactive && is_large_circuit(cells, &pattern.setting.rule) =>
            {
                on(EngineKind::HashLife).or_else(|_| on(EngineKind::Simd))
            }
            _ => on(EngineKind::Simd)
                .or_else(|error| if suits { on(EngineKind::HashLife).map_err(|_| error) } else { Err(error) }),
        }?;
        let mut auto = Self {
            engine: TrackedEngine::new(engine),
            options: options.clone(),
            policy: Policy::new(&pattern.setting.rule),
            unreported: Measurement::default(),
            earlier_time: Duration::ZERO,
            known_footprint: KnownFootprint::default(),
            checkpoint_due: true,
            simd_outgrown_at: None,
            pace: options.interactive.then_some(USUAL_PACE),
            sent_to_gpu: false,
            preparation: None,
            prepared: false,
        };
        let has_no_room_for_a_driver = options.gpu.is_none() && options.memory.is_some_and(|cap| cap < DRIVER_BYTES);
        auto.policy.gpu_barred = options.gpu_barred || has_no_room_for_a_driver;
        // Only a board on `simd` moves to the GPU at once. A board on HashLife may never be played slowly, so its
        // quadtree is not expanded into tiles until the speed of play is known.
        if auto.kind() == EngineKind::Simd && auto.is_watched_on_hardware_gpu() {
            auto.move_if_room(EngineKind::Gpu);
        }
        Ok(auto)
    }

    /// Whether the board is being played on screen at a set speed, and a usable hardware GPU is already open.
    fn is_watched_on_hardware_gpu(&mut self) -> bool {
        self.pace.is_some() && self.options.gpu.is_some() && self.has_gpu()
    }

    /// Stops this board from ever using the GPU, and tells the user the `cause`.
    fn bar_gpu(&mut self, cause: &dyn std::fmt::Display) {
        self.policy.gpu_barred = true;
        self.options.notify(&format!("stepping on the CPU, as {cause}"));
    }

    /// Takes in the result of looking for a GPU: keeps the GPU that was `found`, or else confines the board to the CPU.
    /// The user is told only if there was an error.
    fn take_gpu(&mut self, found: Result<Option<Gpu>, DeviceError>) {
        match found {
            Ok(Some(gpu)) => self.options.gpu = Some(gpu),
            Ok(None) => self.policy.gpu_barred = true,
            Err(error) => self.bar_gpu(&error),
        }
    }

    /// Opens the GPU if need be, and returns whether there is a hardware GPU that this board may use.
    fn has_gpu(&mut self) -> bool {
        if !self.policy.gpu_barred {
            self.take_gpu(gpu_setup::find(&self.options));
        }
        !self.policy.gpu_barred
    }

    /// Whether the GPU's kernels for this board are ready. If not, this starts or polls the thread that prepares them.
    fn is_gpu_prepared(&mut self) -> bool {
        if self.prepared {
            return true;
        }
        let outcome = match &mut self.preparation {
            Some(preparation) if preparation.is_inherited() => Some(Err(DeviceError::Forked)),
            Some(preparation) => preparation.outcome(),
            None => {
                let started = Preparation::start(self.setting(), self.engine.cell().is_some(), &self.options);
                match started {
                    Ok(started) => {
                        self.preparation = Some(ProcessBound::new(started));
                        None
                    }
                    Err(error) => Some(Err(error)),
                }
            }
        };
        if let Some(outcome) = outcome {
            self.take_gpu(outcome);
            self.preparation = None;
            self.prepared = !self.policy.gpu_barred;
        }
        self.prepared
    }

    /// The most bytes of main memory that moving the board to the engine `kind` takes, on top of what the current
    /// engine uses: a copy of the board, plus the new engine's storage.
    fn bytes_to_move(&mut self, kind: EngineKind) -> u128 {
        // `squares` counts occupied blocks of 64 × 64 cells, once for each bit of a state.
        let squares = u128::from(self.engine.footprint()) * self.setting().rule.planes() as u128;
        let arrived = if kind == EngineKind::HashLife {
            let cells = self.engine.differing().ok().and_then(|cells| cells.to_u64()).unwrap_or(u64::MAX);
            let nodes =
                (squares * u128::from(MAX_NODES_PER_SQUARE)).min(u128::from(cells) * u128::from(MAX_NODES_PER_CELL));
            nodes * u128::from(Tree::BYTES_A_NEW_NODE)
        } else if kind == EngineKind::Gpu {
            // A board on the GPU adds no bytes to this estimate, since the tiles in the GPU's own memory are not
            // counted.
            0
        } else {
            squares * u128::from(TILED_SQUARE_BYTES)
        };
        squares * u128::from(PATTERN_SQUARE_BYTES) + arrived
    }

    /// Whether there is memory to move the board to the engine `kind`. Usually the old and the new engine must fit
    /// under the memory cap together. If `rescue` is set, because the run would fail without the move, each may have
    /// the whole cap. A move of at most `SLIGHT` bytes needs no room. A return to `simd` is refused while the board is
    /// over half the size at which `simd` ran out of memory.
    fn has_room(&mut self, kind: EngineKind, rescue: bool) -> bool {
        if kind == EngineKind::Simd && self.simd_outgrown_at.is_some_and(|most| self.engine.footprint() > most / 2) {
            return false;
        }
        let transit = self.bytes_to_move(kind);
        let allowance = |kind| Allowance::new(kind, &self.options);
        let together = (transit + u128::from(self.engine.memory())) / 8 * 7;
        transit <= SLIGHT.into()
            || (allowance(kind).permits(transit) && (rescue || allowance(EngineKind::Auto).permits(together)))
    }

    /// Moves the board to the engine `kind` for the sake of speed, if both engines fit in memory together. Returns
    /// whether it moved.
    fn move_if_room(&mut self, kind: EngineKind) -> bool {
        kind != self.engine.kind() && self.has_room(kind, false) && self.move_to(kind)
    }

    /// Moves the board to the engine `kind`, and returns whether it moved. If the move fails, the board stays where it
    /// is, and after a failed move to the GPU, the GPU is not tried again.
    fn move_to(&mut self, kind: EngineKind) -> bool {
        if kind == self.engine.kind() || (kind == EngineKind::Gpu && !self.has_gpu()) {
            return false;
        }
        match self.copy_to(kind) {
            Ok(engine) => {
                self.engine = engine;
                self.sent_to_gpu = kind == EngineKind::Gpu;
            }
            // The board's quadtree is too large to expand into GPU tiles, and belongs on HashLife. So stop choosing the
            // GPU, with no message to the user.
            Err(EngineError::TooLarge(_)) if kind == EngineKind::Gpu => self.policy.gpu_barred = true,
            Err(error) if kind == EngineKind::Gpu => self.bar_gpu(&error),
            Err(error) => log::debug!("the board cannot move to {kind}: {error}"),
        }
        if self.kind() == kind {
            let Setting { topology, generation, .. } = self.setting();
            log::debug!("the board, {topology}, has moved to {kind} at generation {generation}");
            // Timings from the old engine do not apply to the new one, so they count only towards the total time.
            self.earlier_time += std::mem::take(&mut self.unreported).time;
        }
        self.kind() == kind
    }

    /// Opens a copy of the board, with its tracked cell's count, on a new engine of this `kind`.
    fn copy_to(&mut self, kind: EngineKind) -> Result<TrackedEngine, EngineError> {
        let pattern = Pattern::new(self.setting().clone(), self.body_for_a_move()?);
        TrackedEngine::resumed(open_on(kind, &pattern, &self.options)?, self.engine.count()?)
    }

    /// A copy of the cells. Those on HashLife are bound for tiles, so they are read as blocks where that can be done,
    /// which is many times quicker than to build a tree and expand it.
    fn body_for_a_move(&mut self) -> Result<Body, EngineError> {
        if self.kind() == EngineKind::HashLife
            && let Some(area) = self.engine.bounds()?.and_then(|bounds| bounds.to_rect())
            && area.width().max(area.height()) < 1 << 62
        {
            return Ok(self.engine.read(&area.into())?.into_translated(area.min).into());
        }
        self.engine.snapshot()
    }

    /// Runs `work` on the current engine. If that meets a limit, such as a lack of memory, the board is moved to each
    /// other CPU engine in turn and `work` is retried. If none succeeds, the first error is returned.
    fn with_fallback<T>(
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

    /// The stepping time from one choice of engine to the next. It grows with the length of the run so far, but is kept
    /// short while the CPU and the GPU are being compared.
    fn interval(&self) -> Duration {
        let usual = (self.earlier_time / CHECKPOINT_DIVISOR).max(MIN_CHECKPOINT_INTERVAL);
        if self.policy.is_racing() { usual.min(RACING_INTERVAL) } else { usual }
    }

    /// Forgets all timings, after a change that makes them useless, and starts a new policy for `rule`. A GPU that was
    /// ruled out stays ruled out.
    fn reset_policy(&mut self, rule: &Rule) {
        let gpu_barred = self.policy.gpu_barred;
        self.policy = Policy::new(rule);
        self.policy.gpu_barred = gpu_barred;
    }

    /// The board's size in occupied blocks of 64 × 64 cells, as it was a moment ago. HashLife must walk its whole tree
    /// to tell, so it is asked only as often as costs next to nothing.
    fn recent_footprint(&mut self) -> u64 {
        if self.earlier_time >= self.known_footprint.good_until || self.kind() != EngineKind::HashLife {
            let started = Instant::now();
            let squares = self.engine.footprint();
            let good_until = self.earlier_time + FOOTPRINT_GAP * started.elapsed();
            self.known_footprint = KnownFootprint { squares, good_until };
        }
        self.known_footprint.squares
    }

    /// Gathers what the policy needs to choose an engine: the board's size, the stepping `measured` since the last
    /// choice, and the generations `left` to do.
    fn observe(&mut self, measured: &Measurement, left: &BigUint) -> Observation {
        // `footprint` is in occupied blocks of 64 × 64 cells, and `pace` is the generations a second at which the board
        // is watched.
        let footprint = self.recent_footprint();
        let hashlife_suits = hashlife::suits(self.setting()) && self.engine.cell().is_none();
        // Only `simd` can count cells at no cost.
        let cells = if self.kind() == EngineKind::Simd && hashlife_suits { self.engine.differing().ok() } else { None };
        let cells_a_square = cells.and_then(|cells| cells.to_u64()).unwrap_or(0) / footprint.max(1);
        Observation {
            engine: self.engine.kind(),
            seconds: measured.time.as_secs_f64(),
            generations: measured.generations,
            left: clamped_float(left),
            footprint,
            cells_a_square,
            hashlife_suits,
            gpu_ready: self.options.gpu.is_some(),
            pace: self.pace.filter(|_| self.is_watched_on_hardware_gpu()).map(f64::from),
        }
    }

    /// Asks the policy which engine should hold the board, with `left` generations to go, and moves the board there if
    /// there is room. Until the GPU's kernels are ready, `simd` stands in for the GPU. The policy is told how long the
    /// move took. A board that is watched at a set speed (`pace`) does not wait for the kernels.
    fn checkpoint(&mut self, left: &BigUint) {
        // `footprint` is the board's size in occupied blocks of 64 × 64 cells.
        let measured = std::mem::take(&mut self.unreported);
        self.earlier_time += measured.time;
        self.checkpoint_due = false;
        // Rule out the GPU if the board was sent there but is now on another engine, since that means that the GPU has
        // failed.
        self.policy.gpu_barred |= self.sent_to_gpu && self.kind() != EngineKind::Gpu;
        let observation = self.observe(&measured, left);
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
        // Leave the board where it is if it is already on the chosen engine, or if it is on HashLife with too many
        // blocks of 64 × 64 cells to expand into tiles.
        if choice == observation.engine
            || (observation.engine == EngineKind::HashLife && observation.footprint > Tree::MAX_BLOCKS)
        {
            return;
        }
        let started = Instant::now();
        let has_moved = self.move_if_room(choice);
        if !has_moved && choice == EngineKind::Gpu {
            self.move_if_room(EngineKind::Simd);
        }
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

    /// Steps by up to `generations` within `budget`, and returns how many were done. It steps in timed slices, and
    /// between them calls `checkpoint`, which may move the board to a faster engine. Slices during which a kernel is
    /// compiling are left out of the timings. If `simd` runs out of memory, the board's size is noted in
    /// `simd_outgrown_at`.
    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        budget.spend_on(generations, |left| {
            if self.checkpoint_due || self.unreported.time >= self.interval() {
                self.checkpoint(left);
            }
            let started = Instant::now();
            let slice = self.interval().saturating_sub(self.unreported.time).max(MIN_CHECKPOINT_INTERVAL);
            let mut outgrown = self.simd_outgrown_at;
            let compiling = self.engine.is_compiling();
            let outcome = self.with_fallback(|engine| {
                let outcome = engine.advance(left, &budget.at_most(slice));
                if let Err(EngineError::Memory { engine: EngineKind::Simd, .. }) = outcome {
                    outgrown = Some(engine.footprint());
                }
                outcome
            });
            self.simd_outgrown_at = outgrown;
            if !compiling && let Ok(done) = &outcome {
                self.unreported.time += started.elapsed();
                self.unreported.generations += clamped_float(done);
            }
            outcome
        })
    }

    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.engine.skip(generations, tracked);
    }

    /// Changes the rule, on another engine if the current engine meets a limit, such as a lack of memory. Timings and
    /// prepared GPU kernels were for the old rule, and are forgotten.
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        self.reset_policy(&rule);
        self.prepared = false;
        self.with_fallback(|engine| engine.set_rule(rule.clone()))
    }

    /// Applies `edit`, after moving the board to an engine that suits it. A soup (a random fill) larger than the board
    /// moves it to the GPU if the soup is big enough, and otherwise off HashLife. Painting beyond the 64-bit
    /// coordinates of the plane moves it to HashLife.
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        // `squares` and `footprint` count blocks of 64 × 64 cells.
        self.simd_outgrown_at = None;
        self.known_footprint = KnownFootprint::default();
        if let Edit::Soup(soup) = edit {
            let squares =
                |area: Rect| u64::try_from(area.width().saturating_mul(area.height()) / 4096).unwrap_or(u64::MAX);
            let squares = squares(soup.area);
            let least = if self.options.gpu.is_some() { GPU_SQUARES } else { HUGE_SOUP_SQUARES };
            // If the area to fill at random is larger than the present board, that area decides which engine is best.
            // The board moves to that engine first, so that the random cells are generated there.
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
        // Move the board to HashLife before painting beyond the 64-bit coordinates, since only HashLife can hold such
        // cells.
        if let Edit::Paint { origin, cells, .. } = edit
            && self.setting().topology == glidefield_model::Topology::Plane
            && cells.bounds().is_some_and(|area| Bounds::placed(area, origin).to_rect().is_none())
        {
            self.move_to(EngineKind::HashLife);
        }
        self.with_fallback(|engine| engine.edit(edit))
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

    /// Starts to count the generations in which `cell` is live, or with `None` stops. That changes which engines suit
    /// the board, so the engine is chosen again before the next step.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.with_fallback(|engine| engine.track(cell))?;
        self.checkpoint_due = true;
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

    /// Sets the generations a second at which the board is watched, or `None` for full speed. If that is a change and
    /// the GPU is not ruled out, the engine is chosen again before the next step.
    fn set_pace(&mut self, rate: Option<u32>) {
        if self.pace != rate && !self.policy.gpu_barred {
            self.checkpoint_due = true;
        }
        self.pace = rate;
    }

    fn memory(&self) -> u64 {
        self.engine.memory()
    }

    fn footprint(&self) -> u64 {
        self.engine.footprint()
    }
}
