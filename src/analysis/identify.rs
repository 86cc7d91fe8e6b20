//! Finding out what a pattern is, by watching it a generation at a time.
//!
//! Each generation is compared with the first, and with a snapshot that is renewed at doubling intervals. That is
//! Brent's cycle detection, and it finds any cycle of the whole board. Populations are compared first, so the cells
//! seldom need to be.
//!
//! A pattern that leaves ash and throws off a glider never repeats as a whole. So each time the snapshot is renewed,
//! two more questions are asked of the populations so far. If they repeat, an [`Arena`] tries to prove that the pattern
//! has settled into objects that drift apart. If they grow by a fixed law (see `growth.rs`), that law is checked for as
//! long as the slowest spaceship would need to break it. When nothing is shown, the answer is "unknown".

use glidefield_engine::{self as engine, Cancel, CycleSearch, Engine, EngineError, EngineKind, Options, advance_by};
use glidefield_model::{Body, Bounds, Cells, Pattern, Point, Rect, Rule, Setting, TooLarge, Topology};
use glidefield_process::machine;
use glidefield_vector::InstructionSet;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::canonical::Canonical;
use super::cell::{Cell, StateCell, listed};
use super::growth::{GrowthVerdict, Law};
use super::{AnyArena, Arena, Ash, GeneralArena, Identity, Inventory, has_census, series, shape};

/// How many generations a pattern is watched for by default: more than the lifespan of every known 16 × 16 soup in
/// Conway's rule.
pub const DEFAULT_GENERATIONS: u64 = 1 << 16;
/// The most generations that a pattern may be watched for. The population of each generation is kept, and this many
/// take 512 MiB.
pub const MAX_GENERATIONS: u64 = 1 << 26;
/// Identification gives up on a pattern that has gained this many cells, since following it further would take hours.
const MAX_GAIN: u64 = 1 << 18;
/// The longest period, in generations, of an object that is recognised in a settled pattern.
const MAX_PERIOD: usize = 4096;
/// A pattern gets no apgcode if its population times its period is over this, which bounds the work of finding the
/// code.
const MAX_NAMED_CELLS: u64 = 1 << 21;
/// A two-state pattern of more cells than this gets no second attempt at a proof that it has settled.
const MAX_RETRIED_CELLS: usize = 1 << 12;
/// The longest side of a pattern that gets an apgcode.
const MAX_NAMED_SIDE: u32 = 1 << 12;

/// The slowest spaceship that is allowed for, in generations for each cell travelled. A pattern's growth is checked
/// until such a ship could have crossed the pattern and ended the growth.
const SLOWEST_SHIP: u64 = MAX_PERIOD as u64;
/// The slowest spaceship, in generations for each cell travelled, that is allowed for when checking growth on a board
/// that does not suit HashLife, and so must be stepped all the way.
const SLOWEST_STEPPED_SHIP: u64 = 32;
/// The population is not tested for linear or quadratic growth before this generation.
const FIRST_GROWTH_CHECK: u64 = 256;
/// The populations are taken to repeat only once they have done so for this many generations.
const STEADY_GENERATIONS: usize = 32;
/// The last generation to which HashLife may run to check a pattern's growth. Up to here, a quadratically growing
/// population fits in 128 bits.
const FARTHEST_LEAP: u64 = 1 << 52;

/// The most copies of a board that are held at once, an engine's two generations included.
const COPIES: u64 = 8;
/// The bytes of memory, for each live cell, that it takes to split a pattern into objects and count them.
const CENSUS_BYTES: u64 = 96;

/// How many generations to watch `pattern` for by default. A pattern so large that the usual number would take more
/// than some seconds gets fewer.
pub fn budget_for(pattern: &Pattern) -> u64 {
    ((1 << 30) / pattern.body.count().to_u64().unwrap_or(u64::MAX).max(1)).clamp(64, DEFAULT_GENERATIONS)
}

/// Finds out whether `pattern` repeats, dies, settles or grows, by watching it for at most `generations`, which must
/// not exceed [`MAX_GENERATIONS`]. If the run is cancelled, the answer is `Identity::Unknown`.
pub fn identify(
    pattern: &Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
) -> Result<Identity, EngineError> {
    examine(pattern, generations, options, cancel).map(|(identity, _)| identity)
}

/// Finds out whether `pattern` repeats, dies, settles or grows, as [`identify`] does, by watching it for at most
/// `generations`. Also returns where its objects are, if it has settled into objects that can be told apart.
pub fn examine(
    pattern: &Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
) -> Result<(Identity, Option<Inventory>), EngineError> {
    if generations > MAX_GENERATIONS {
        let what = "identify a pattern over more than 2^26 generations";
        return Err(EngineError::Unsupported { engine: options.kind, what });
    }
    // Identification steps one generation at a time and counts the cells after each. Only the CPU is quick at that, so
    // `auto` means the `simd` engine here.
    let kind = if options.kind == EngineKind::Auto { EngineKind::Simd } else { options.kind };
    let options = Options { kind, ..options.clone() };
    // Check that the pattern fits in memory uncompressed, because identification compares generations cell by cell on
    // any engine. `check_room` always passes for HashLife, so ask it about the `simd` engine instead.
    let flat = Options { kind: if kind == EngineKind::HashLife { EngineKind::Simd } else { kind }, ..options.clone() };
    engine::check_room(pattern, &flat)?;
    if !machine::has_room(pattern.body.block_count().saturating_mul(COPIES * Cells::BYTES_A_BLOCK)) {
        return Err(TooLarge.into());
    }
    let plain = without_idle_marks(pattern)?;
    let pattern = plain.as_ref().unwrap_or(pattern);
    let origin = pattern.body.bounds().filter(|bounds| bounds.width.bits().max(bounds.height.bits()) < 63);
    let moved = moved_near_origin(pattern)?;
    let pattern = moved.as_ref().unwrap_or(pattern);
    let mut observer =
        Observer { pattern, options, populations: Vec::new(), law: None, broken_by: 0, ash: None, general: None };
    let identity = observer.run(generations, cancel)?;
    let since = match identity {
        Identity::Settles { lifespan, .. } | Identity::Becomes { lifespan, .. } => lifespan,
        _ => 0,
    };
    let inventory = origin.and_then(|bounds| observer.inventory(&bounds, since));
    Ok((identity, inventory))
}

/// A copy of `pattern` without its marks (the annotating states of rules such as LifeHistory), which do not affect how
/// cells evolve. `None` if its rule has no marks, or if a cell is in the boundary state, which kills its neighbours.
pub(super) fn without_idle_marks(pattern: &Pattern) -> Result<Option<Pattern>, TooLarge> {
    if !pattern.setting.rule.has_marks() || pattern.body.state_counts().contains_key(&Rule::BOUNDARY) {
        return Ok(None);
    }
    pattern.clone().without_marks().map(Some)
}

/// A copy of `pattern` moved near the origin, or `None` if its board has edges.
///
/// With no edges, a pattern behaves the same anywhere. But its shape cannot be compared if its bounding box crosses the
/// line where coordinates wrap round, or needs more than 64 bits. The cells move by even distances, so that triangles
/// keep their way up, and Margolus blocks stay whole.
pub(super) fn moved_near_origin(pattern: &Pattern) -> Result<Option<Pattern>, EngineError> {
    let setting = &pattern.setting;
    Ok(match (&pattern.body, setting.topology) {
        (Body::Tree(tree), Topology::Plane) => {
            let corner = corner(&tree.bounds());
            Some(Pattern::new(setting.clone(), tree.to_shape()?.translated(corner.x & 1, corner.y & 1)))
        }
        (body, topology @ (Topology::Plane | Topology::Wrap64)) => {
            Some(Pattern::new(setting.clone(), about_origin(&*body.cells()?, topology == Topology::Wrap64)))
        }
        _ => None,
    })
}

/// `cells` moved by even distances to be centred on the origin. `wraps` says that the board's coordinates wrap round at
/// 64 bits, and then cells on both sides of the wrap are brought together.
fn about_origin(cells: &Cells, wraps: bool) -> Cells {
    let Some(plain) = cells.bounds() else { return Cells::new() };
    let split = wraps && plain.width().max(plain.height()) > 1 << 63;
    // Moving the cells by 2^63, half way round the board, joins those that straddle the line where coordinates wrap. On
    // each axis, the smaller of the two bounding boxes is then used.
    let turned = split.then(|| cells.translated(i64::MIN, i64::MIN).bounds()).flatten();
    let shift = |span: fn(&Rect) -> (i64, u128)| {
        let turned = turned.as_ref().map(span).map(|(first, length)| (first.wrapping_add(i64::MIN), length));
        let (first, length) = turned.filter(|turned| turned.1 < span(&plain).1).unwrap_or(span(&plain));
        first.wrapping_add((length / 2) as i64).wrapping_neg() & !1
    };
    cells.translated(shift(|rect| (rect.min.x, rect.width())), shift(|rect| (rect.min.y, rect.height())))
}

/// The top left cell of `bounds`, wrapped to 64 bits, or (0, 0) if there are no bounds.
fn corner(bounds: &Option<Bounds>) -> Point {
    bounds.as_ref().map(|bounds| bounds.origin().wrapped()).unwrap_or_default()
}

/// A copy of the board in one generation.
struct BoardSnapshot {
    generation: u64,
    setting: Setting,
    bounds: Option<Bounds>,
    /// The board's cells, moved so that their bounding box starts at (0, 0).
    shape: Cells,
}

impl BoardSnapshot {
    /// Copies the board that `engine` holds, and labels the copy with `generation`. Marks (annotating states, as in
    /// LifeHistory) are dropped, except boundary cells, so that copies compare equal when they will evolve alike.
    fn of(engine: &mut dyn Engine, generation: u64) -> Result<Self, EngineError> {
        let body = engine.snapshot()?;
        let body = if engine.setting().rule.has_marks() {
            body.restated(|state| if state == Rule::BOUNDARY { state } else { state % 2 })?
        } else {
            body
        };
        let bounds = body.bounds();
        let back = corner(&bounds).opposite();
        let shape = body.cells()?.translated(back.x, back.y);
        Ok(Self { generation, setting: engine.setting().clone(), bounds, shape })
    }

    /// If `engine` now holds the same board as this snapshot, perhaps moved, returns how far it has moved. Otherwise
    /// `None`. The board may move only along an axis that has no edge.
    fn recurs(&self, engine: &mut dyn Engine) -> Result<Option<Point>, EngineError> {
        let size =
            |bounds: &Option<Bounds>| bounds.as_ref().map(|bounds| (bounds.width.clone(), bounds.height.clone()));

        let bounds = if self.setting.rule.has_marks() { Self::of(engine, 0)?.bounds } else { engine.bounds()? };
        let shift = corner(&bounds).counted_from(corner(&self.bounds));
        let (width, height) = self.setting.topology.size();

        if size(&bounds) != size(&self.bounds)
            || (width.is_some() && shift.x != 0)
            || (height.is_some() && shift.y != 0)
        {
            return Ok(None);
        }
        let now = Self::of(engine, 0)?;
        let is_same = (now.setting.topology, now.setting.background)
            == (self.setting.topology, self.setting.background)
            && now.shape == self.shape;
        let elapsed = now.setting.generation.bit(0) != self.setting.generation.bit(0);
        Ok((is_same && self.setting.rule.repeats_after(shift, elapsed)).then_some(shift))
    }

    /// The longer side of the live cells' bounding box, or 0 for an empty board.
    fn diameter(&self) -> BigUint {
        self.bounds.as_ref().map(|bounds| bounds.width.clone().max(bounds.height.clone())).unwrap_or_default()
    }
}

/// The state of one identification.
struct Observer<'a> {
    pattern: &'a Pattern,
    options: Options,
    /// For each generation so far, the number of cells that differ from the background.
    populations: Vec<u64>,
    /// The latest periodic, linear or quadratic growth that the population has followed for a time.
    law: Option<Law>,
    /// A generation by which the population is known to stop following its predicted growth, or 0 if none is known.
    broken_by: u64,
    /// The objects that the pattern has settled into, once that is proved.
    ash: Option<Ash>,
    /// The arena for a rule of any family, once one has been needed. It is kept, since it takes a while to make.
    general: Option<GeneralArena>,
}

impl Observer<'_> {
    /// Steps the pattern a generation at a time, for at most `budget` generations, until it is seen to die, repeat,
    /// settle or grow steadily. Repetition is tested in every generation, and settling and growth at doubling
    /// intervals.
    fn run(&mut self, budget: u64, cancel: &Cancel) -> Result<Identity, EngineError> {
        let engine = &mut *self.open_at(0)?;
        let first = BoardSnapshot::of(engine, 0)?;
        let mut search: CycleSearch<BoardSnapshot> = CycleSearch::NEW;
        let mut generation = 0;
        loop {
            let population = engine.counted()?.to_u64().ok_or(TooLarge)?;
            self.populations.push(population);
            let setting = engine.setting();
            if population == 0 && !setting.changes_when_empty() {
                return Ok(Identity::Dies { lifespan: generation });
            }
            for earlier in [&first].into_iter().chain(&search.kept) {
                if earlier.generation < generation
                    && self.populations[earlier.generation as usize] == population
                    && let Some(displacement) = earlier.recurs(engine)?
                {
                    return self.cycle(engine, generation - earlier.generation, displacement, &first);
                }
            }
            let is_last = generation == budget || population > self.populations[0] + MAX_GAIN || cancel.is_cancelled();
            let is_due = generation > 0 && search.is_due();
            if (is_due || is_last) && !cancel.is_cancelled() {
                let earlier_snapshot = search.kept.as_ref().unwrap_or(&first);
                let now = BoardSnapshot::of(engine, generation)?;
                // A collection of oscillators may have a common period too long to detect, though each one's period is
                // short. So at the end, a pattern that has hardly spread is tested for having settled anyway.
                let confined =
                    is_last && generation >= MAX_PERIOD as u64 && now.diameter() <= earlier_snapshot.diameter() + 16u8;
                if let Some(identity) = self.settled(engine, &first, confined)? {
                    return Ok(identity);
                }
                if let Some(identity) = self.growth(engine, [&first, earlier_snapshot, &now], budget, cancel)? {
                    return Ok(identity);
                }
                search.kept = Some(now);
            }
            if is_last {
                return Ok(self.undecided(generation));
            }
            advance_by(engine, 1u8)?;
            generation += 1;
        }
    }

    /// The answer for a pattern that was watched for `generations` with no certain result: `Falls` if its population
    /// grew regularly and then fell, and otherwise `Unknown`.
    fn undecided(&self, generations: u64) -> Identity {
        let series = &self.populations;
        // `self.law` is the latest regular growth that the population followed, if any.
        match self.law.and_then(|law| law.fall(series).or_else(|| law.decline(series))) {
            Some(at) => Identity::Falls { generation: at as u64, population: series[at], generations },
            None => Identity::Unknown { generations },
        }
    }

    /// A new engine that holds the pattern as it is in `generation`.
    fn open_at(&self, generation: u64) -> Result<Box<dyn Engine>, EngineError> {
        let mut engine = engine::open(self.pattern, &self.options)?;
        advance_by(&mut *engine, generation)?;
        Ok(engine)
    }

    /// Classifies a pattern whose whole board, in `engine`, has just repeated after `period` generations, moved by
    /// `displacement`. It finds when the repetition began, and so whether the pattern repeats from the start or only
    /// later. `first` is the board in generation 0. `self.ash` gets the separate objects that the pattern has settled
    /// into, if that can be proved.
    fn cycle(
        &mut self,
        engine: &mut dyn Engine,
        period: u64,
        displacement: Point,
        first: &BoardSnapshot,
    ) -> Result<Identity, EngineError> {
        // The cells cannot have begun to repeat before the population did. So start the search for the first repeating
        // generation where the population began to repeat.
        let mut lifespan = series::Trend::Constant.onset(&self.populations, period as usize) as u64;
        let early = &mut *self.open_at(lifespan)?;
        let late = &mut *self.open_at(lifespan + period)?;
        while BoardSnapshot::of(early, lifespan)?.recurs(late)?.is_none() {
            advance_by(early, 1u8).and(advance_by(late, 1u8))?;
            lifespan += 1;
        }
        self.ash = self.prove(engine, period as usize)?;
        let halves = self.repeats_halfway(lifespan, period, displacement)?;
        let period = if halves { period / 2 } else { period };
        let displacement = if halves { Point::new(displacement.x / 2, displacement.y / 2) } else { displacement };
        if lifespan == 0 {
            return self.repeats(period, displacement, first);
        }
        let population = self.populations[lifespan as usize];
        let census = self.ash.as_ref().map(Ash::census);
        if self.pattern.setting.rule.two_states().is_none() {
            return Ok(Identity::Becomes { lifespan, population, period, displacement, census });
        }
        Ok(Identity::Settles { lifespan, population, census })
    }

    /// Whether the cells, which repeat with this `period` and `displacement` from generation `since`, do so with half
    /// of each too. A rule that steps odd generations differently may have to come round twice before the cells are
    /// seen to repeat, even for a still life.
    fn repeats_halfway(&self, since: u64, period: u64, displacement: Point) -> Result<bool, EngineError> {
        let rule = &self.pattern.setting.rule;
        let half = Point::new(displacement.x / 2, displacement.y / 2);
        let divides = period.is_multiple_of(2) && half.offset(half.x, half.y) == displacement;
        let turns_over = rule.is_triangular() && !rule.tiling().repeats_after(half);
        if !rule.heeds_generation() || !divides || turns_over || period > MAX_GENERATIONS {
            return Ok(false);
        }
        let early = &mut *self.open_at(since)?;
        let late = &mut *self.open_at(since + period / 2)?;
        for _ in 0..period / 2 {
            let before = BoardSnapshot::of(early, 0)?;
            let after = BoardSnapshot::of(late, 0)?;
            if before.shape != after.shape || corner(&after.bounds).counted_from(corner(&before.bounds)) != half {
                return Ok(false);
            }
            advance_by(early, 1u8).and(advance_by(late, 1u8))?;
        }
        Ok(true)
    }

    /// The answer for a pattern that repeats from generation 0, whose board then was `first`. The answer has an apgcode
    /// if the pattern is small enough, has no marks, and is on a board with no edges.
    fn repeats(&self, period: u64, displacement: Point, first: &BoardSnapshot) -> Result<Identity, EngineError> {
        let Setting { ref rule, topology, background, .. } = first.setting;
        let small =
            period.saturating_mul(self.populations[0]) <= MAX_NAMED_CELLS && first.diameter() <= MAX_NAMED_SIDE.into();
        if !small || topology.size() != (None, None) || rule.has_marks() {
            return Ok(Identity::Repeats { period, displacement, apgcode: None });
        }
        let engine = &mut *self.open_at(0)?;
        let mut canonical = Canonical::new(rule);
        // Where odd generations are stepped differently, an odd period must come round twice to show every phase in an
        // even generation.
        let laps = if rule.heeds_generation() { 1 + period % 2 } else { 1 };
        for _ in 0..laps * period {
            // Under a rule whose background (empty space) alternates between dead and live, use only the phases that
            // have the first phase's background. The other phases count as another pattern.
            if engine.setting().background == background {
                let cells: Vec<StateCell> = listed(&*engine.snapshot()?.cells()?);
                canonical.consider(&cells, engine.setting().generation.bit(0));
            }
            advance_by(engine, 1u8)?;
        }
        let (apgcode, _) = canonical.take(period, displacement != Point::default());
        Ok(Identity::Repeats { period, displacement, apgcode: Some(apgcode) })
    }

    /// Tries to prove that the board in `engine` consists of repeating objects that never meet, and if so says what the
    /// pattern is. `first` is the board in generation 0. A failed proof is costly, so it is tried only if the
    /// population repeats, or if `insist` is set. `None` if the proof is not tried, or fails.
    fn settled(
        &mut self,
        engine: &mut dyn Engine,
        first: &BoardSnapshot,
        insist: bool,
    ) -> Result<Option<Identity>, EngineError> {
        let rhythm = series::rhythm(&self.populations, MAX_PERIOD, STEADY_GENERATIONS);
        let Some(rhythm) = rhythm.or(insist.then_some(MAX_PERIOD)) else { return Ok(None) };
        // The cells may take several times as long to repeat as the population does, so the proof that the pattern has
        // settled watches for several of the population's periods.
        let span = (self.populations.len() / 16).max(4 * rhythm).min(MAX_PERIOD);
        let Some(ash) = self.prove(engine, span)? else { return Ok(None) };
        let start = self.pattern.body.cells()?;
        let lifespan = match self.pattern.setting.rule.two_states() {
            Some(rule) => Arena::new(rule, InstructionSet::best()).lifespan(&self.near_start(&start), 0, &ash),
            None => {
                let start = self.near_start(&start);
                self.general().lifespan(&start, 0, &ash)
            }
        };
        // The proof may have stepped past the last generation that was watched, and found the pattern settled only there.
        let Some(&population) = self.populations.get(lifespan as usize) else { return Ok(None) };
        let census = Some(ash.census());
        let motion = self.ash.insert(ash).motion();
        let Some((mut period, mut displacement)) = motion else {
            return Ok(Some(Identity::Settles { lifespan, population, census }));
        };
        if self.repeats_halfway(lifespan, period, displacement)? {
            period /= 2;
            displacement = Point::new(displacement.x / 2, displacement.y / 2);
        }
        Ok(Some(if lifespan == 0 {
            self.repeats(period, displacement, first)?
        } else if self.pattern.setting.rule.two_states().is_none() {
            Identity::Becomes { lifespan, population, period, displacement, census }
        } else {
            Identity::Settles { lifespan, population, census }
        }))
    }

    /// The arena for a rule of any family, whose generation 0 is the pattern's first.
    fn general(&mut self) -> &mut GeneralArena {
        let Setting { rule, generation, .. } = &self.pattern.setting;
        self.general.get_or_insert_with(|| GeneralArena::new(rule, generation.bit(0), InstructionSet::best()))
    }

    /// Tries to prove that the board in `engine` has settled into objects that repeat within `span` generations and
    /// never meet, and returns those objects. `None` if the proof fails, if memory is short, or if an arena cannot hold
    /// the board, which must be an unbounded one whose empty space stays empty.
    fn prove(&mut self, engine: &mut dyn Engine, span: usize) -> Result<Option<Ash>, EngineError> {
        let Setting { ref rule, topology, background, .. } = self.pattern.setting;
        let is_unbounded = matches!(topology, Topology::Plane | Topology::Wrap64);
        if !is_unbounded || !has_census(rule) || background || span > MAX_PERIOD {
            return Ok(None);
        }
        let count = self.populations[0] + self.populations[self.populations.len() - 1];
        if !machine::has_room(count.saturating_mul(CENSUS_BYTES)) {
            log::debug!("there is no room for a census of {count} cells");
            return Ok(None);
        }
        let now = engine.snapshot()?.into_cells()?;
        let cells: Vec<Point> = self.near_start(&now);
        let start: Vec<Point> = self.near_start(&*self.pattern.body.cells()?);
        if cells.iter().chain(&start).any(|cell| cell.x.unsigned_abs().max(cell.y.unsigned_abs()) > Arena::REACH as u64)
        {
            return Ok(None);
        }
        let generation = self.populations.len() as u64 - 1;
        if let Some(rule) = rule.two_states() {
            let mut arena = Arena::new(rule, InstructionSet::best());
            arena.load(&cells, generation);
            // The general arena is slower, but it also keeps a spaceship with the sparks that stand apart from it.
            let ash = arena.prove(span as u64);
            if ash.is_some() || cells.len() > MAX_RETRIED_CELLS {
                return Ok(ash);
            }
        }
        let cells = self.near_start(&now);
        let arena = self.general();
        arena.load(&cells, generation);
        Ok(arena.prove(span as u64))
    }

    /// The cell that is (0, 0) in an arena, relative to the top left corner of `bounds`, the pattern's in generation 0.
    fn arena_origin(&self, bounds: &Option<Bounds>) -> Point {
        let corner = corner(bounds);
        shape::corner_on(self.pattern.setting.rule.tiling(), corner).counted_from(corner)
    }

    /// `cells` in an arena's coordinates, which count from about the top left corner of the pattern in generation 0.
    fn near_start<C: Cell>(&self, cells: &Cells) -> Vec<C> {
        let bounds = self.pattern.body.bounds();
        let Point { x, y } = self.arena_origin(&bounds);
        let origin = corner(&bounds).offset(x, y);
        listed(cells).into_iter().map(|cell: C| cell.moved_to(cell.point().counted_from(origin))).collect()
    }

    /// The objects that the pattern has settled into by generation `since`, if that was proved. `bounds` are the
    /// pattern's as it was given, before it was moved near the origin.
    fn inventory(&mut self, bounds: &Bounds, since: u64) -> Option<Inventory> {
        let ash = self.ash.take()?;
        let origin = bounds.origin().moved(self.arena_origin(&self.pattern.body.bounds()));
        let rule = &self.pattern.setting.rule;
        match rule.two_states() {
            Some(table) => Inventory::new(&ash, &mut Arena::new(table, InstructionSet::best()), rule, origin, since),
            None => Inventory::new(&ash, self.general(), rule, origin, since),
        }
    }

    /// Returns `Identity::Grows` if the population has grown steadily with no fall, and a run far ahead shows nothing
    /// on its way to end that growth: a gun's stream may be heading for an eater, or a slow spaceship for the gun.
    /// Otherwise `None`.
    ///
    /// The snapshots are the board in generation 0, at the previous test, and now. `budget` is the number of
    /// generations that the caller asked to watch.
    fn growth(
        &mut self,
        engine: &mut dyn Engine,
        [first, earlier, now]: [&BoardSnapshot; 3],
        budget: u64,
        cancel: &Cancel,
    ) -> Result<Option<Identity>, EngineError> {
        let spreads = !now.setting.topology.is_finite() && now.diameter() > earlier.diameter();
        // A `Law` is a linear or quadratic growth of the population.
        let law = if spreads && now.generation >= FIRST_GROWTH_CHECK { Law::of(&self.populations) } else { None };
        self.law = law.or(self.law);
        // `self.broken_by` is a generation by which an earlier prediction of the population's growth is known to fail.
        let is_old_enough = BigUint::from(now.generation / 8) >= first.diameter() && now.generation >= self.broken_by;
        let Some(law) = law.filter(|law| is_old_enough && law.fall(&self.populations).is_none()) else {
            return Ok(None);
        };
        // Work out how far ahead to check the growth. Two objects that repeat every p generations approach by a cell or
        // more in each p, if at all. The population's period may be only a fraction of p, since a population does not
        // show a turn or a reflection.
        let uses_hashlife = engine::suits_hashlife(engine.setting());
        let period = law.period as u64;
        let horizon = if uses_hashlife {
            now.diameter() * SLOWEST_SHIP.max(8 * period)
        } else {
            first.diameter() * SLOWEST_STEPPED_SHIP.max(2 * period)
        };
        let Some(horizon) = (horizon + now.generation).to_u64() else { return Ok(None) };
        let reach = if uses_hashlife { FARTHEST_LEAP } else { law.last_within(&self.populations, MAX_GAIN, budget) };
        if horizon > reach {
            return Ok(None);
        }
        let board = Pattern::new(engine.setting().clone(), engine.snapshot()?);
        match law.follow(&board, &self.populations, budget.clamp(horizon, reach), &self.options, cancel)? {
            GrowthVerdict::KeptTo(generations) => {
                let since = law.since(&self.populations) as u64;
                return Ok(Some(Identity::Grows { period: law.period as u64, since, generations }));
            }
            GrowthVerdict::BrokenBy(generation) => self.broken_by = generation,
        }
        Ok(None)
    }
}
