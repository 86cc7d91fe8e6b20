//! The `hashlife` engine: Gosper's HashLife ("Exploiting regularities in large cellular spaces", 1984).
//!
//! The board is a quadtree. A *square* of level n has 2^n cells a side, and is either a leaf of cells or a branch of
//! four squares of level n − 1. Squares are *hash-consed*: equal squares are stored once and share one [`Id`], so
//! comparing two is comparing their ids. A square's cells never change, and an edit builds a new root.
//!
//! Influence travels one cell a generation, so a square of level n determines its own middle half for 2^(n − 2)
//! generations. Each branch memoises that *result*, which is computed recursively from the results of smaller squares.
//! Time then follows the number of distinct things that happen, not the area or the number of generations. The engine
//! runs on the plane and on the 2^64 torus, under any 3 × 3 rule.
//!
//! A step replaces the root only once it is complete. If the budget or the memory runs out first, the recursion
//! unwinds, and the next attempt starts again from the root and finds the results that were kept. So the engine always
//! holds a whole generation.
//!
//! Start reading at [`jumping`], which steps the whole board, and [`stepping`], which is the recursion. [`store`] and
//! [`pool`] hold the squares and collect garbage, and [`parallel`] decides when to use threads. [`streams`] is a
//! shortcut for long streams of gliders, and [`repeats`] for a board that comes back.

mod jumping;
mod leaf;
mod leaf_program;
mod many_states;
mod node_builder;
mod parallel;
mod planes;
mod pool;
mod reading;
mod repeats;
mod shaping;
mod small_leaves;
mod space;
mod stepping;
mod store;
mod streams;
mod two_states;
mod viewing;

use std::sync::Arc;

use glidefield_circuit::Method;
use glidefield_model::{BigPoint, Body, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Topology, Tree};
use glidefield_vector::InstructionSet;
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use self::jumping::Leap;
use self::leaf::Leaf;
use self::parallel::ParallelStepper;
use self::repeats::Repeats;
use self::shaping::Root;
use self::store::{Id, Stop, Store};
use self::streams::Streams;
use super::memory::Allowance;
use super::tracked::LiveCount;
use super::view::SampleCanvas;
use super::{Budget, Edit, Engine, EngineError, EngineKind, Options, RuleKernel, Sample, View, edit};

/// The number of successive rules that the tag on a memoised result can tell apart.
const EPOCHS: u32 = 1 << 18;

struct HashLife<L: Leaf> {
    setting: Setting,
    store: Store<L>,
    root: Root,
    /// The root from which the board is read. It equals `root`, except on the 2^64 torus, where the last row of `root`
    /// may have to be moved to the top to give signed 64-bit coordinates.
    shown: Root,
    set: InstructionSet,
    kernel: RuleKernel,
    program: L::Program,
    /// The number of changes of rule so far. Memoised results are tagged with it, so none is reused under another rule.
    epoch: u32,
    parallel: ParallelStepper,
    streams: Streams,
    repeats: Repeats,
    /// Generations stepped since the last edit or change of rule. Past the first 16, no step is longer than this count,
    /// so progress shows; and as steps double, they add up to a power of two with none left over.
    stepped: BigUint,
    tracked: Option<LiveCount>,
    count: Option<CachedCount>,
    densities: DensityCache,
}

/// What [`HashLife::root`] and [`HashLife::shown`] become after a step or an edit.
struct NewRoots {
    root: Root,
    shown: Root,
}

/// The cached number of cells in the quadtree `root`. A garbage collection lets node ids be reused, so the count is
/// valid only until the next collection.
struct CachedCount {
    root: Root,
    /// The number of garbage collections that there had been when the cells were counted.
    collections: u64,
    cells: BigUint,
}

/// The mean colour and coverage of each quadtree node that has been drawn. A garbage collection lets node ids be
/// reused, so the cache is valid only until the next collection.
#[derive(Default)]
struct DensityCache {
    by_square: FxHashMap<Id, [f32; 4]>,
    collections: u64,
}

fn unsupported(what: &'static str) -> EngineError {
    EngineError::Unsupported { engine: EngineKind::HashLife, what }
}

const TOO_FAR: &str = "go past 2^4000 generations or cells";

/// Refuses a rule or a board that HashLife cannot run.
fn check(rule: &Rule, topology: &Topology) -> Result<(), EngineError> {
    if rule.is_wide() {
        Err(unsupported(
            "run a range rule, since its squares see only one cell further each generation; use another engine",
        ))
    } else if topology.size() != (None, None) {
        Err(unsupported("run a board with edges; use plane or wrap64, or another engine"))
    } else {
        Ok(())
    }
}

/// Whether HashLife can run a board with this `setting`.
pub fn suits(setting: &Setting) -> bool {
    check(&setting.rule, &setting.topology).is_ok()
}

/// Puts `pattern` on a HashLife engine, with the type of leaf that suits the kind of rule.
pub(super) fn open(pattern: &Pattern, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    Ok(match pattern.setting.rule.two_states() {
        Some(_) => Box::new(HashLife::<two_states::Rows>::open(pattern, options)?),
        None if Method::is_lookup(&pattern.setting.rule) => {
            Box::new(HashLife::<small_leaves::SmallLeaf>::open(pattern, options)?)
        }
        None => Box::new(HashLife::<planes::Planes>::open(pattern, options)?),
    })
}

impl<L: Leaf> HashLife<L> {
    /// Makes an engine that holds `pattern`. Fails if HashLife cannot run its rule or topology, or if it exceeds the
    /// memory cap.
    fn open(pattern: &Pattern, options: &Options) -> Result<Self, EngineError> {
        check(&pattern.setting.rule, &pattern.setting.topology)?;
        let set = options.tuning.instructions.unwrap_or_else(InstructionSet::best);
        let kernel = options.tuning.rule_kernel;
        let allowance = Allowance::new(EngineKind::HashLife, options);
        let mut engine = Self {
            setting: pattern.setting.clone(),
            store: Store::new(allowance)?,
            root: Root::EMPTY,
            shown: Root::EMPTY,
            set,
            kernel,
            program: L::program(&pattern.setting.rule, set, kernel),
            epoch: 0,
            parallel: ParallelStepper::new(options),
            streams: Streams::new(options.tuning.eager_streams),
            repeats: Repeats::default(),
            stepped: BigUint::ZERO,
            tracked: None,
            count: None,
            densities: Default::default(),
        };
        match &pattern.body {
            Body::Tree(tree) => engine.paint(|store| L::import(store, tree), Paint::Set),
            Body::Flat(cells) => engine.paint_cells(cells, Paint::Set),
        }?;
        Ok(engine)
    }

    fn is_torus(&self) -> bool {
        self.setting.topology == Topology::Wrap64
    }

    /// Strips the blank border from a new quadtree `root`, down to `least_level`. `torus` says whether the board is the
    /// 2^64 torus.
    fn settle(store: &mut Store<L>, root: Root, torus: bool, least_level: u32) -> Result<NewRoots, Stop> {
        let root = store.trim(root, least_level)?;
        Ok(NewRoots { root, shown: if torus { store.unwind(root)? } else { root } })
    }

    fn adopt(&mut self, roots: NewRoots) {
        self.root = roots.root;
        self.shown = roots.shown;
    }

    /// Replaces the quadtree's root by the result of `make`. If a pool of nodes fills up, the pool is grown or garbage
    /// is collected, and `make` is run again. Fails if there is still no room after one collection. `self.shown`, the
    /// root from which the board is read, is replaced too. A root deeper than `Tree::MAX_LEVEL` is an error.
    fn rebuild(&mut self, make: impl Fn(&mut Store<L>, Root) -> Result<Root, Stop>) -> Result<(), EngineError> {
        let torus = self.is_torus();
        let mut collected = false;
        self.streams.layers = None;
        self.repeats.forget();
        loop {
            self.store.upkeep(&Budget::default(), None)?;
            match make(&mut self.store, self.root).and_then(|root| Self::settle(&mut self.store, root, torus, 0)) {
                Ok(roots) if roots.root.level > Tree::MAX_LEVEL => return Err(unsupported(TOO_FAR)),
                Ok(roots) => {
                    self.adopt(roots);
                    return Ok(());
                }
                Err(full) if self.store.grow(full) => {}
                Err(_) if collected => return Err(self.store.refusal()),
                Err(full) => {
                    // Garbage-collect the quadtree's nodes. `false` lets memoised results be dropped too, to free the
                    // most memory.
                    self.store.collect(full, vec![self.root.id, self.shown.id], false);
                    collected = true;
                }
            }
        }
    }

    /// Sets, unsets or flips `cells` on the board, as `paint` says.
    fn paint_cells(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        let planes = self.setting.rule.planes();
        self.paint(|store| store.import_cells(cells, planes), paint)
    }

    /// Sets, unsets or flips the cells of the tree that `brush` makes, as `paint` says. On the 2^64 torus the brush
    /// wraps round.
    fn paint(&mut self, brush: impl Fn(&mut Store<L>) -> Result<Root, Stop>, paint: Paint) -> Result<(), EngineError> {
        let torus = self.is_torus();
        self.rebuild(|store, root| {
            let brush = brush(store)?;
            let brush = if torus { store.wind(brush)? } else { brush };
            store.paint(root, brush, paint)
        })
    }

    /// Resets every cell within `area` to the background. On the 2^64 torus the area wraps round.
    fn clear(&mut self, area: &Bounds) -> Result<(), EngineError> {
        if !self.is_torus() {
            return self.rebuild(|store, root| {
                store.rectangle(area, root.level).and_then(|all| store.paint(root, all, Paint::Unset))
            });
        }
        let parts = edit::cover(area, &Topology::Wrap64);
        self.rebuild(|store, root| {
            parts.iter().try_fold(root, |root, &part| {
                let all = store.rectangle(&part.into(), Root::TORUS + 1).and_then(|all| store.wind(all))?;
                store.paint(root, all, Paint::Unset)
            })
        })
    }

    /// If the board has come back since an earlier step, skips as many whole periods as fit in the generations `left`.
    /// Returns the generations that were skipped.
    fn skip_periods(&mut self, left: &BigUint) -> BigUint {
        let Some(period) = self.repeats.period(&self.store, self.root, &self.setting.generation) else {
            return BigUint::ZERO;
        };
        let skipped = left - left % period;
        self.setting.skip(&skipped);
        skipped
    }

    /// Adds 1 to the tracked cell's count of live generations, if a cell is tracked and is live now.
    fn count_tracked(&mut self) -> Result<(), EngineError> {
        if let Some(LiveCount { cell, count }) = self.tracked.take() {
            let live = self.setting.is_live(self.copy(&Rect { min: cell, max: cell }.into())?.state(Point::default()));
            self.tracked = Some(LiveCount { cell, count: count + u8::from(live) });
        }
        Ok(())
    }
}

impl<L: Leaf> Engine for HashLife<L> {
    fn kind(&self) -> EngineKind {
        EngineKind::HashLife
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Steps by up to `generations` within `budget`, and returns how many were done. Each step is a power of two. Past
    /// 16 generations, none is longer than `self.stepped`, the generations done since the last edit, so steps grow by
    /// doubling. Fails if the quadtree would be too deep, or memory runs out.
    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        if generations.bits() + 3 > Tree::MAX_LEVEL.into() {
            return Err(unsupported(TOO_FAR));
        }
        budget.spend_on(generations, |left| {
            // A step of several generations assumes that the background is the same at its start, its middle and its
            // end. If that does not hold, or a tracked cell must be seen in every generation, step by one generation.
            let Setting { ref rule, background, .. } = self.setting;
            let single = self.tracked.is_some() || rule.next_uniform(rule.next_uniform(background)) != background;
            let exponent = if single { 0 } else { left.bits().min(self.stepped.bits().max(5)) as u32 - 1 };
            let is_growing = !single && left.bits() > u64::from(exponent) + 1;
            // While steps grow, a border that was stripped would at once be put back, at a cost that grows with them.
            let least_level = if is_growing && !self.is_torus() { exponent } else { 0 };
            if !self.step(Leap { exponent, least_level }, budget)? {
                return Ok(BigUint::ZERO);
            }
            let done = BigUint::from(1u8) << exponent;
            // A growing step is of at least 16 generations, and so keeps the parity and the background.
            if !is_growing {
                self.repeats.forget();
                return Ok(done);
            }
            Ok(self.skip_periods(&(left - &done)) + done)
        })
    }

    /// Adds `generations` to the generation number without stepping, and `tracked` to the count of generations in which
    /// the tracked cell was live. It is for skipping whole periods of a board that repeats.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.setting.skip(generations);
        if let Some(LiveCount { count, .. }) = &mut self.tracked {
            *count += tracked;
        }
    }

    /// Changes the rule and keeps the cells. Fails if the rule does not suit HashLife or the stored cells, or if the
    /// number of rule changes reaches `EPOCHS`.
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        // Memoised results are tagged with `epoch`, the count of rule changes, so raising `epoch` makes them stale. The
        // cache of colours for drawing (`densities`) is cleared, and steps become short again.
        check(&rule, &self.setting.topology)?;
        super::check_rule(self, &rule)?;
        if rule != self.setting.rule {
            if self.epoch + 1 == EPOCHS {
                return Err(unsupported("change its rule so often; open the board again"));
            }
            self.program = L::program(&rule, self.set, self.kernel);
            self.setting.rule = rule;
            self.densities.by_square.clear();
            self.epoch += 1;
            self.repeats.forget();
            self.stepped = BigUint::ZERO;
        }
        Ok(())
    }

    /// Applies `edit` by building a new quadtree: paints cells, clears a rectangle, or replaces a rectangle by a soup
    /// (random cells). On the 2^64 torus, the change wraps round the edges.
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        super::check_edit(edit, &self.setting.rule)?;
        // Go back to short steps: an edit may make the pattern chaotic, and a step of as many generations as the last
        // would then take far too long.
        self.stepped = BigUint::ZERO;
        match edit {
            Edit::Paint { origin, cells, paint } if self.is_torus() => {
                self.paint_cells(&edit::place(origin, cells, &Topology::Wrap64), *paint)
            }
            Edit::Paint { origin, cells, paint } => {
                let brush = Tree::from_cells_at(cells, origin)?;
                self.paint(|store| L::import(store, &brush), *paint)
            }
            Edit::Clear(area) => self.clear(area),
            Edit::Soup(soup) => {
                /// While a soup is imported, each cell takes about a byte: in a block, in quadtree nodes, and in their
                /// index.
                const BYTES_A_CELL: u128 = 1;
                self.store.permit(soup.area.width().saturating_mul(soup.area.height()).saturating_mul(BYTES_A_CELL))?;
                let cells = soup.cells();
                let planes = self.setting.rule.planes();
                let area = Bounds::from(soup.area);
                let torus = self.is_torus();
                self.rebuild(|store, root| {
                    let mut brush = store.import_cells(&cells, planes)?;
                    let mut all = store.rectangle(&area, Root::TORUS + 1)?;
                    if torus {
                        brush = store.wind(brush)?;
                        all = store.wind(all)?;
                    }
                    store.paint(root, all, Paint::Unset).and_then(|root| store.paint(root, brush, Paint::Set))
                })
            }
        }
    }

    /// The number of cells that differ from the background. It is cached until the quadtree's root changes, or a
    /// garbage collection lets node ids be reused.
    fn differing(&mut self) -> Result<BigUint, EngineError> {
        let root = self.root;
        let collections = self.store.collections;
        self.count.take_if(|count| count.root != root || count.collections != collections);
        let count =
            self.count.get_or_insert_with(|| CachedCount { root, collections, cells: self.store.count(root, false) });
        Ok(count.cells.clone())
    }

    fn odd(&mut self) -> Result<BigUint, EngineError> {
        Ok(self.store.count(self.root, true))
    }

    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        Ok(self.store.bounds(self.shown))
    }

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        Ok(Body::Tree(Arc::new(L::export(&self.store, self.shown)?)))
    }

    /// A copy of the cells within `area`, relative to its top left corner. On the 2^64 torus the area wraps round.
    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        if !self.is_torus() {
            return self.copy(area);
        }
        edit::read(area, &Topology::Wrap64, |part| Ok(self.copy(&(*part).into())?.translated(part.min.x, part.min.y)))
    }

    /// Draws a picture of the part of the board that `view` covers, on the CPU.
    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        let mut canvas = SampleCanvas::new(view, &self.setting.rule);
        let area = view.area();
        if self.is_torus() {
            let BigPoint { x, y } = area.origin().wrapped().into();
            // The view may wrap round the torus, so it is drawn again shifted by 2^64 cells across, down, and both.
            for (across, down) in [(0i128, 0i128), (1, 0), (0, 1), (1, 1)] {
                self.draw(&mut canvas, view, &Bounds { x: &x - (across << 64), y: &y - (down << 64), ..area.clone() });
            }
        } else {
            self.draw(&mut canvas, view, &area);
        }
        Ok(canvas.finish())
    }

    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.tracked = cell.map(|cell| LiveCount { cell, count: BigUint::ZERO });
        self.count_tracked()
    }

    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        Ok(self.tracked.as_ref().map(|tracked| tracked.count.clone()))
    }

    fn memory(&self) -> u64 {
        self.store.bytes()
    }

    fn footprint(&self) -> u64 {
        self.store.blocks(self.root)
    }
}
