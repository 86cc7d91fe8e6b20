//! The reference engine: the definition of a generation, one cell at a time. It shares no stepping code with the
//! others, which are all tested against it.

mod families;
mod range;

use std::collections::BTreeSet;

use glidefield_model::{Body, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Topology};
use num_bigint::BigUint;
use rustc_hash::FxHashSet;

use self::families::Step;
use super::tracked::LiveCount;
use super::view::{Projection, SampleCanvas};
use super::{Budget, Edit, Engine, EngineError, EngineKind, Sample, View, edit};

/// The most cells that one generation may visit. With more, a generation would take minutes and gigabytes.
const MAX_CELLS: u64 = 1 << 27;

pub(super) struct Reference {
    setting: Setting,
    /// The cells that differ from the background, with their states.
    differing: Cells,
    tracked: Option<LiveCount>,
}

/// The 3 × 3 cells around `cell`, in reading order.
fn neighbourhood(cell: Point) -> impl Iterator<Item = Point> {
    (-1..=1).flat_map(move |dy| (-1..=1).map(move |dx| cell.offset(dx, dy)))
}

/// Fails if `cells` is more cells than the reference engine will visit in one generation.
fn check_size(cells: u128) -> Result<(), EngineError> {
    let what = "step more than 2^27 cells; use another engine";
    if cells > MAX_CELLS.into() {
        Err(EngineError::Unsupported { engine: EngineKind::Reference, what })
    } else {
        Ok(())
    }
}

/// Fails unless the process has room for `bytes` more of memory.
fn check_memory(bytes: u128) -> Result<(), EngineError> {
    let what = "step so many cells in the memory at hand; use another engine";
    let has_room = u64::try_from(bytes).is_ok_and(glidefield_process::machine::has_room);
    if !has_room {
        return Err(EngineError::Unsupported { engine: EngineKind::Reference, what });
    }
    Ok(())
}

impl Reference {
    pub(crate) fn new(pattern: &Pattern) -> Result<Self, EngineError> {
        Ok(Self { setting: pattern.setting.clone(), differing: pattern.body.cells()?.into_owned(), tracked: None })
    }

    /// The actual state of `cell`, not its difference from the background. The cell may lie beyond an edge, within the
    /// rule's reach, and then has the state that the topology shows there.
    fn state(&self, cell: Point) -> u8 {
        match self.setting.topology.resolve(cell) {
            Some(cell) => self.differing.state(cell) ^ u8::from(self.setting.background),
            None => self.setting.outside().into(),
        }
    }

    /// Whether a cell can come to differ from the background even when all the cells near it are background, so that
    /// every cell of the board must be stepped.
    fn changes_when_empty(&self) -> bool {
        let Setting { topology, rule, background, .. } = &self.setting;
        self.setting.outside() != *background
            || (!topology.has_background() && rule.next_uniform(false))
            || rule.fills_space()
    }

    /// Fails if the neighbourhood of any stored cell would pass the end of the 64-bit coordinates, unless those wrap.
    fn check_coordinates(&self) -> Result<(), EngineError> {
        let [across, down] = self.setting.rule.reach().map(i64::from);
        let at_limit = |at: i64, reach: i64| at.checked_add(reach).and(at.checked_sub(reach)).is_none();
        let sees_limit = |cell: &Point| at_limit(cell.x, across) || at_limit(cell.y, down);
        if self.setting.topology != Topology::Wrap64
            && self.differing.bounds().is_some_and(|all| [all.min, all.max].iter().any(sees_limit))
        {
            return Err(EngineError::Unsupported { engine: EngineKind::Reference, what: super::PAST_64_BITS });
        }
        Ok(())
    }

    /// Under a range rule, square areas of the board that together hold every cell that may differ from the background
    /// in the next generation. Fails if they hold too many cells to step.
    fn squares(&self) -> Result<Vec<Rect>, EngineError> {
        let topology = self.setting.topology;
        let [across, down] = self.setting.rule.reach().map(i64::from);
        let extent = topology.extent();
        let side = (2 * across as u64).next_power_of_two().max(64) as i64;
        let mut corners = FxHashSet::default();
        let mut add = |columns: BTreeSet<i64>, rows: BTreeSet<i64>| {
            corners.extend(rows.iter().flat_map(|&y| columns.iter().map(move |&x| Point::new(x, y))));
        };
        let start = |at: i64| at - at.rem_euclid(side);
        if self.changes_when_empty() {
            check_size(extent.width() * extent.height())?;
            add((extent.min.x..=extent.max.x).map(start).collect(), (extent.min.y..=extent.max.y).map(start).collect());
        }
        for cells in self.differing.blocks().filter_map(|(at, block)| Cells::block_bounds(at.origin(), block)) {
            let seen = |dx: i64, dy: i64| topology.resolve(cells.min.offset(dx, dy));
            let columns =
                (-across..cells.width() as i64 + across).filter_map(|dx| seen(dx, 0)).map(|cell| start(cell.x));
            let rows = (-down..cells.height() as i64 + down).filter_map(|dy| seen(0, dy)).map(|cell| start(cell.y));
            add(columns.collect(), rows.collect());
        }
        check_size(corners.len() as u128 * (side * side) as u128)?;
        let square = |min: Point| Rect { min, max: min.offset(side - 1, side - 1) }.intersection(&extent);
        Ok(corners.into_iter().filter_map(square).collect())
    }

    /// Under a 3 × 3 rule, every cell that may differ from the background in the next generation.
    fn candidates(&self) -> Result<Vec<Point>, EngineError> {
        let topology = &self.setting.topology;
        let extent = topology.extent();
        let area = extent.width().saturating_mul(extent.height());
        let count = u128::from(self.differing.count());
        if self.changes_when_empty() || area <= 9 * count {
            check_size(area)?;
            check_memory(area * 32)?;
            return Ok(extent.points().collect());
        }
        check_size(count)?;
        let around = |cell: Point| neighbourhood(cell).filter_map(|near| topology.resolve(near));

        let mut candidates = FxHashSet::default();
        for cell in self.differing.iter().flat_map(around) {
            if candidates.len() == candidates.capacity() {
                // The set of candidate cells is about to double its capacity, and is later copied to a list. Check that
                // there is memory for both the set and the list, at 72 bytes a cell.
                check_memory(candidates.len() as u128 * 72)?;
            }
            candidates.insert(cell);
        }
        Ok(candidates.into_iter().collect())
    }

    /// Advances the board by one generation, computing each cell that may change from the rule's definition.
    fn step(&mut self) -> Result<(), EngineError> {
        let mut next = self.setting.clone();
        next.advance(&1u8.into());
        self.check_coordinates()?;
        let mut differing = Cells::new();
        let mut put = |cell: Point, state: u8| {
            if state != u8::from(next.background) {
                differing.set_states(cell, 1, state ^ u8::from(next.background));
            }
        };
        let is_reversed = self.setting.rule.is_reversed();
        // A step backwards undoes the step from the generation before.
        let odd_generation = self.setting.generation.bit(0) != is_reversed;
        let halves = self.setting.rule.halves();
        let acting = &halves[usize::from(odd_generation) % halves.len()];
        if let Some(rule) = acting.range() {
            let definition = range::Definition::new(rule, self.setting.topology.extent().min);
            for square in self.squares()? {
                definition.step(&square, |cell| self.state(cell), &mut put);
            }
        } else {
            for cell in self.candidates()? {
                let mut around = neighbourhood(cell).map(|near| self.state(near));
                let cells = std::array::from_fn(|_| around.next().unwrap_or(0));
                put(cell, families::next_state(acting, &cells, Step { cell, odd_generation, is_reversed }));
            }
        }
        self.differing = differing;
        self.setting = next;
        self.count_tracked();
        Ok(())
    }

    /// Adds 1 to the tracked cell's count of live generations, if a cell is tracked and is live now.
    fn count_tracked(&mut self) {
        if let Some(LiveCount { cell, count }) = self.tracked.take() {
            let is_live = self.setting.rule.is_live(self.state(cell));
            self.tracked = Some(LiveCount { cell, count: count + u8::from(is_live) });
        }
    }

    fn clear(&mut self, area: &Rect) {
        self.differing.paint(&self.differing.cropped(area), Paint::Unset);
    }
}

impl Engine for Reference {
    fn kind(&self) -> EngineKind {
        EngineKind::Reference
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Steps one generation at a time, until `generations` are done or `budget` runs out, and returns how many were
    /// done. The first generation is done even if the budget is already spent.
    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        let mut done = BigUint::ZERO;
        while done < *generations && (done == BigUint::ZERO || !budget.is_spent()) {
            self.step()?;
            done += 1u8;
        }
        Ok(done)
    }

    /// Adds `generations` to the generation number without stepping, and `tracked` to the count of generations in which
    /// the tracked cell was live. It is for skipping whole periods of a board that repeats.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.setting.skip(generations);
        if let Some(LiveCount { count, .. }) = &mut self.tracked {
            *count += tracked;
        }
    }

    /// Changes the rule and keeps the cells. Fails if the rule does not suit the topology or the stored cells.
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        super::check_rule(self, &rule)?;
        self.setting.rule = rule;
        Ok(())
    }

    /// Applies `edit` to `self.differing`, the cells that differ from the background: paints cells, clears a rectangle,
    /// or replaces a rectangle by a soup (random cells).
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        super::check_edit(edit, &self.setting.rule)?;
        let topology = self.setting.topology;
        match edit {
            Edit::Paint { origin, cells, paint } => {
                self.differing.paint(&edit::place(origin, cells, &topology), *paint)
            }
            Edit::Clear(area) => {
                for part in edit::cover(area, &topology) {
                    self.clear(&part);
                }
            }
            Edit::Soup(soup) => {
                check_size(soup.area.width().saturating_mul(soup.area.height()))?;
                self.clear(&soup.area);
                self.differing.paint(&soup.cells().cropped(&topology.extent()), Paint::Set);
            }
        }
        Ok(())
    }

    fn differing(&mut self) -> Result<BigUint, EngineError> {
        Ok(self.differing.count().into())
    }

    fn odd(&mut self) -> Result<BigUint, EngineError> {
        Ok(self.differing.iter().filter(|&cell| self.differing.state(cell) % 2 == 1).count().into())
    }

    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        Ok(self.differing.bounds().map(Bounds::from))
    }

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        Ok(self.differing.clone().into())
    }

    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        edit::read(area, &self.setting.topology, |part| Ok(self.differing.cropped(part)))
    }

    /// Draws a picture of `view`, one cell at a time.
    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        // `self.differing` holds the cells that differ from the background, and a `Projection` maps one rectangle of
        // the board to pixels.
        let mut canvas = SampleCanvas::new(view, &self.setting.rule);
        for projection in Projection::of(view, &self.setting.topology) {
            for cell in self.differing.cropped(&projection.area).iter() {
                canvas.add(projection.pixel(cell), 1);
                canvas.tint(projection.pixel(cell), self.differing.state(cell));
            }
        }
        Ok(canvas.finish())
    }

    /// Starts to count the generations, this one included, in which `cell` is live. `None` stops the counting. Fails if
    /// the cell is off the board.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        super::check_tracked(cell, &self.setting.topology)?;
        self.tracked = cell.map(|cell| LiveCount { cell, count: BigUint::ZERO });
        self.count_tracked();
        Ok(())
    }

    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        Ok(self.tracked.as_ref().map(|tracked| tracked.count.clone()))
    }

    fn memory(&self) -> u64 {
        self.differing.with_layers().map(|set| (set.block_count() * size_of::<glidefield_model::Block>()) as u64).sum()
    }
}
