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

use super::growth::{GrowthVerdict, Law};
use super::shape::Canonical;
use super::{Arena, Ash, Identity, Inventory, series};

/// The default budget: past the lifespan of every known 16 × 16 soup in Conway's rule.
pub const DEFAULT_GENERATIONS: u64 = 1 << 16;
/// The largest budget. The population of each generation is kept, and so many take 512 MiB.
pub const MAX_GENERATIONS: u64 = 1 << 26;
/// A pattern that has gained this many cells is given up: it would take hours to follow.
const MAX_GAIN: u64 = 1 << 18;
/// The longest period of an object in a census.
const MAX_PERIOD: usize = 4096;
/// The most work for an apgcode, in cells over all phases.
const MAX_NAMED_CELLS: u64 = 1 << 21;
/// The longest side of a pattern that gets an apgcode.
const MAX_NAMED_SIDE: u32 = 1 << 12;

/// Growth is checked until a spaceship that takes this many generations for a cell could have crossed the pattern.
const SLOWEST_SHIP: u64 = MAX_PERIOD as u64;
/// Replaces [`SLOWEST_SHIP`] for a board that does not suit HashLife, and so must be stepped all the way.
const SLOWEST_STEPPED_SHIP: u64 = 32;
/// No law of growth is looked for before this generation.
const FIRST_GROWTH_CHECK: u64 = 256;
/// The populations are taken to repeat only once they have done so for this many generations.
const STEADY_GENERATIONS: usize = 32;
/// Up to this generation, a quadratic law's population fits in 128 bits.
const FARTHEST_LEAP: u64 = 1 << 52;

/// The most copies of a board that are held at once, an engine's two generations included.
const COPIES: u64 = 8;
/// The memory that a census takes for each cell.
const CENSUS_BYTES: u64 = 96;

/// The default budget, less for a pattern so large that it would take more than some seconds.
pub fn budget_for(pattern: &Pattern) -> u64 {
    ((1 << 30) / pattern.body.count().to_u64().unwrap_or(u64::MAX).max(1)).clamp(64, DEFAULT_GENERATIONS)
}

/// Finds out what `pattern` is, by watching at most `generations`, which is at most [`MAX_GENERATIONS`]. If it is
/// cancelled, the answer is unknown.
pub fn identify(
    pattern: &Pattern,
    generations: u64,
    options: &Options,
    cancel: &Cancel,
) -> Result<Identity, EngineError> {
    examine(pattern, generations, options, cancel).map(|(identity, _)| identity)
}

/// Like [`identify`], but also says where the pattern's objects are, if it has settled into some that can be told
/// apart.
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
    // Only the CPU is quick at one generation and one count at a time.
    let kind = if options.kind == EngineKind::Auto { EngineKind::Simd } else { options.kind };
    let options = Options { kind, ..options.clone() };
    // Whatever the engine, its boards are compared cell by cell.
    let flat = Options { kind: if kind == EngineKind::HashLife { EngineKind::Simd } else { kind }, ..options.clone() };
    engine::check_room(pattern, &flat)?;
    if !machine::has_room(pattern.body.block_count().saturating_mul(COPIES * Cells::BYTES_A_BLOCK)) {
        return Err(TooLarge.into());
    }
    // Marks make no difference, unless they are boundaries.
    let plain;
    let pattern = if pattern.setting.rule.has_marks() && !pattern.body.state_counts().contains_key(&Rule::BOUNDARY) {
        plain = pattern.clone().without_marks()?;
        &plain
    } else {
        pattern
    };
    let origin = pattern.body.bounds().filter(|bounds| bounds.width.bits().max(bounds.height.bits()) < 63);
    let moved = moved_near_origin(pattern)?;
    let pattern = moved.as_ref().unwrap_or(pattern);
    let mut observer = Observer { pattern, options, populations: Vec::new(), law: None, broken_by: 0, ash: None };
    let identity = observer.run(generations, cancel)?;
    let since = if let Identity::Settles { lifespan, .. } = identity { lifespan } else { 0 };
    let inventory =
        || Inventory::new(observer.ash.as_ref()?, pattern.setting.rule.two_states()?, origin?.origin(), since);
    Ok((identity, inventory()))
}

/// A copy of `pattern` near the origin, or `None` if its board has edges.
///
/// With no edges the answer is the same anywhere, but a box across the seam or past 64 bits hides a shape. The cells
/// move by even distances, so that triangles keep their way up.
fn moved_near_origin(pattern: &Pattern) -> Result<Option<Pattern>, EngineError> {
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

/// `cells` centred on the origin. If the board `wraps`, those on both sides of a seam are brought together.
fn about_origin(cells: &Cells, wraps: bool) -> Cells {
    let Some(plain) = cells.bounds() else { return Cells::new() };
    let split = wraps && plain.width().max(plain.height()) > 1 << 63;
    // Half a lap on, the seam runs through what was the middle.
    let turned = split.then(|| cells.translated(i64::MIN, i64::MIN).bounds()).flatten();
    let shift = |span: fn(&Rect) -> (i64, u128)| {
        let turned = turned.as_ref().map(span).map(|(first, length)| (first.wrapping_add(i64::MIN), length));
        let (first, length) = turned.filter(|turned| turned.1 < span(&plain).1).unwrap_or(span(&plain));
        first.wrapping_add((length / 2) as i64).wrapping_neg() & !1
    };
    cells.translated(shift(|rect| (rect.min.x, rect.width())), shift(|rect| (rect.min.y, rect.height())))
}

fn corner(bounds: &Option<Bounds>) -> Point {
    bounds.as_ref().map(|bounds| bounds.origin().wrapped()).unwrap_or_default()
}

/// A copy of the board in one generation.
struct BoardSnapshot {
    generation: u64,
    setting: Setting,
    bounds: Option<Bounds>,
    /// The cells, counted from the corner of the bounds.
    shape: Cells,
}

impl BoardSnapshot {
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
        let setting = Setting { generation: BigUint::ZERO, ..engine.setting().clone() };
        Ok(Self { generation, setting, bounds, shape })
    }

    /// How far the board has moved, if it is otherwise as it was. It may move only along an axis that has no edge.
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
        let is_same = now.setting == self.setting && now.shape == self.shape;
        Ok((is_same && self.setting.rule.lattice().repeats_after(shift)).then_some(shift))
    }

    /// The longer side of the cells' box.
    fn diameter(&self) -> BigUint {
        self.bounds.as_ref().map(|bounds| bounds.width.clone().max(bounds.height.clone())).unwrap_or_default()
    }
}

/// The state of one identification.
struct Observer<'a> {
    pattern: &'a Pattern,
    options: Options,
    /// For each generation so far, the cells that differ from the background.
    populations: Vec<u64>,
    /// The latest law of growth that the populations have kept to for a time.
    law: Option<Law>,
    /// A generation by which that law is known to fail.
    broken_by: u64,
    /// What the pattern has settled into.
    ash: Option<Ash>,
}

impl Observer<'_> {
    fn run(&mut self, budget: u64, cancel: &Cancel) -> Result<Identity, EngineError> {
        let engine = &mut *self.open_at(0)?;
        let first = BoardSnapshot::of(engine, 0)?;
        let mut search: CycleSearch<BoardSnapshot> = CycleSearch::NEW;
        let mut generation = 0;
        loop {
            let population = engine.counted()?.to_u64().ok_or(TooLarge)?;
            self.populations.push(population);
            let setting = engine.setting();
            if population == 0
                && (setting.topology.has_background() || !(setting.rule.next_uniform(false) || setting.outside()))
            {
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
                // A collection of oscillators may have no period within reach, though each of them has.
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

    /// The answer for a pattern that has shown nothing for certain in `generations`.
    fn undecided(&self, generations: u64) -> Identity {
        let series = &self.populations;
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

    /// The identity of a board that has just repeated as a whole, after `period` generations.
    fn cycle(
        &mut self,
        engine: &mut dyn Engine,
        period: u64,
        displacement: Point,
        first: &BoardSnapshot,
    ) -> Result<Identity, EngineError> {
        // The cells cannot have begun to repeat before their number did.
        let mut lifespan = series::Trend::Constant.onset(&self.populations, period as usize) as u64;
        let early = &mut *self.open_at(lifespan)?;
        let late = &mut *self.open_at(lifespan + period)?;
        while BoardSnapshot::of(early, lifespan)?.recurs(late)?.is_none() {
            advance_by(early, 1u8).and(advance_by(late, 1u8))?;
            lifespan += 1;
        }
        self.ash = self.prove(engine, period as usize)?.map(|(_, ash)| ash);
        if lifespan == 0 {
            return self.repeats(period, displacement, first);
        }
        let population = self.populations[lifespan as usize];
        if self.pattern.setting.rule.two_states().is_none() {
            return Ok(Identity::Becomes { lifespan, population, period, displacement });
        }
        let census = self.ash.as_ref().map(Ash::census);
        Ok(Identity::Settles { lifespan, population, census })
    }

    /// The identity of a pattern that repeats from its `first` generation on, with its apgcode if it can have one.
    fn repeats(&self, period: u64, displacement: Point, first: &BoardSnapshot) -> Result<Identity, EngineError> {
        let Setting { ref rule, topology, background, .. } = first.setting;
        let small =
            period.saturating_mul(self.populations[0]) <= MAX_NAMED_CELLS && first.diameter() <= MAX_NAMED_SIDE.into();
        let Some(rule) = rule.two_states().filter(|_| small && topology.size() == (None, None)) else {
            return Ok(Identity::Repeats { period, displacement, apgcode: None });
        };
        let start = Pattern::new(first.setting.clone(), first.shape.clone());
        let engine = &mut *engine::open(&start, &self.options)?;
        let mut canonical = Canonical::new(&rule);
        for _ in 0..period {
            // Under a flashing rule, the phases against the other background are another pattern.
            if engine.setting().background == background {
                canonical.consider(&engine.snapshot()?.cells()?.sorted());
            }
            advance_by(engine, 1u8)?;
        }
        let (apgcode, _) = canonical.take(period, displacement != Point::default());
        Ok(Identity::Repeats { period, displacement, apgcode: Some(apgcode) })
    }

    /// The identity of a board that is made of objects that never meet. The proof is costly when it fails, so it is
    /// tried only if the population repeats, or if told to `insist`.
    fn settled(
        &mut self,
        engine: &mut dyn Engine,
        first: &BoardSnapshot,
        insist: bool,
    ) -> Result<Option<Identity>, EngineError> {
        let rhythm = series::rhythm(&self.populations, MAX_PERIOD, STEADY_GENERATIONS);
        let Some(rhythm) = rhythm.or(insist.then_some(MAX_PERIOD)) else { return Ok(None) };
        // The cells may take several times as long to repeat as their number does.
        let span = (self.populations.len() / 16).max(4 * rhythm).min(MAX_PERIOD);
        let Some((mut arena, ash)) = self.prove(engine, span)? else { return Ok(None) };
        let lifespan = arena.lifespan(&self.near_start(&*self.pattern.body.cells()?), 0, &ash);
        let population = self.populations[lifespan as usize];
        let census = Some(ash.census());
        Ok(Some(match self.ash.insert(ash).motion() {
            Some((period, displacement)) if lifespan == 0 => self.repeats(period, displacement, first)?,
            _ => Identity::Settles { lifespan, population, census },
        }))
    }

    /// The board's objects, if it is one that an [`Arena`] can hold and they repeat within `span` generations.
    fn prove(&self, engine: &mut dyn Engine, span: usize) -> Result<Option<(Arena, Ash)>, EngineError> {
        let Setting { ref rule, topology, background, .. } = self.pattern.setting;
        let Some(rule) = rule.two_states() else { return Ok(None) };
        if !matches!(topology, Topology::Plane | Topology::Wrap64) || rule.next(0) || background || span > MAX_PERIOD {
            return Ok(None);
        }
        let count = self.populations[0] + self.populations[self.populations.len() - 1];
        if !machine::has_room(count.saturating_mul(CENSUS_BYTES)) {
            log::debug!("there is no room for a census of {count} cells");
            return Ok(None);
        }
        let cells = self.near_start(&*engine.snapshot()?.cells()?);
        let start = self.near_start(&*self.pattern.body.cells()?);
        if cells.iter().chain(&start).any(|cell| cell.x.unsigned_abs().max(cell.y.unsigned_abs()) > Arena::REACH as u64)
        {
            return Ok(None);
        }
        let mut arena = Arena::new(rule, InstructionSet::best());
        arena.load(&cells, self.populations.len() as u64 - 1);
        Ok(arena.prove(span as u64).map(|ash| (arena, ash)))
    }

    /// `cells`, counted from the corner of the pattern as it was given.
    fn near_start(&self, cells: &Cells) -> Vec<Point> {
        let corner = corner(&self.pattern.body.bounds());
        cells.iter().map(|cell| cell.counted_from(corner)).collect()
    }

    /// The identity of a pattern whose steady growth has never been lost, and in which nothing is still on its way to
    /// end that growth: a gun's stream may be heading for an eater, or a slow spaceship for the gun.
    fn growth(
        &mut self,
        engine: &mut dyn Engine,
        [first, earlier, now]: [&BoardSnapshot; 3],
        budget: u64,
        cancel: &Cancel,
    ) -> Result<Option<Identity>, EngineError> {
        let spreads = !now.setting.topology.is_finite() && now.diameter() > earlier.diameter();
        let law = if spreads && now.generation >= FIRST_GROWTH_CHECK { Law::of(&self.populations) } else { None };
        self.law = law.or(self.law);
        let is_old_enough = BigUint::from(now.generation / 8) >= first.diameter() && now.generation >= self.broken_by;
        let Some(law) = law.filter(|law| is_old_enough && law.fall(&self.populations).is_none()) else {
            return Ok(None);
        };
        // Two things that repeat every p generations close in by a cell or more in each p, if at all. The law's period
        // may be only a part of theirs, since a population does not show a turn or a reflection.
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
