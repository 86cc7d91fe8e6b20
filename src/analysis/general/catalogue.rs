//! A cache of the bodies, or periodic clusters, met so far under a rule of any family.
//!
//! Each answer is a function of the question alone. A new body is split into its objects starting from its canonical
//! form, so that the names do not depend on the phase or the orientation in which it was first met.

use std::sync::Arc;

use glidefield_model::{Point, Rule};
use rustc_hash::FxHashMap;

use super::field::StateField;
use super::separation::separate;
use super::stepper::TileStepper;
use crate::canonical::Canonical;
use crate::cell::{Cell, StateCell};
use crate::object::{Cycle, Object, PeriodicCluster, Placed};
use crate::shape;

/// The most cells that the cache holds, counting every phase, before it is emptied: about 64 MiB of them.
const MAX_REMEMBERED_CELLS: usize = 1 << 22;

/// A cluster is not taken for a body if its cells times its period are over this, which bounds the memory for its phases
/// and the time to name it.
const MAX_BODY_CELLS: u64 = 1 << 22;

pub(super) struct StateCatalogue {
    rule: Rule,
    range: i64,
    starts_odd: bool,
    /// Where clusters are stepped alone.
    field: StateField,
    canonical: Canonical<StateCell>,
    /// Each body, by the cells of its first phase.
    bodies: FxHashMap<Vec<StateCell>, Arc<PeriodicCluster>>,
    /// The objects of each body, by its phase that sorts first. That is far quicker to find than its canonical form.
    objects: FxHashMap<Vec<StateCell>, Arc<[Object]>>,
    /// How many cells are remembered, to be compared with [`MAX_REMEMBERED_CELLS`].
    cells: usize,
}

impl StateCatalogue {
    pub(super) fn new(rule: &Rule, stepper: Arc<TileStepper>) -> Self {
        Self {
            rule: rule.clone(),
            range: stepper.range,
            starts_odd: stepper.starts_odd,
            field: StateField::new(stepper),
            canonical: Canonical::new(rule),
            bodies: FxHashMap::default(),
            objects: FxHashMap::default(),
            cells: 0,
        }
    }

    /// The sorted `cells` of `generation`, one generation later.
    pub(super) fn stepped(&mut self, cells: &[StateCell], generation: u64) -> Vec<StateCell> {
        self.field.load(cells, generation);
        self.field.advance(1);
        self.field.sorted()
    }

    /// The repeating cluster whose first phase is `cells`, from the cache or else found by stepping. `cells` must be
    /// sorted and normalised, and of an even generation. `None` if they do not repeat within `limit` generations.
    pub(super) fn study(&mut self, cells: &[StateCell], limit: u64) -> Option<Arc<PeriodicCluster>> {
        if let Some(body) = self.bodies.get(cells) {
            return (body.cycle.phases.len() as u64 <= limit).then(|| Arc::clone(body));
        }
        let cycle = self.cycle(cells, 0, limit)?;
        if self.cells > MAX_REMEMBERED_CELLS {
            self.bodies.clear();
            self.objects.clear();
            self.cells = 0;
        }
        let objects = self.objects_of(&cycle)?;
        let everywhere = cycle.phases.concat();
        self.cells += everywhere.len() + 3 * cells.len();
        let body = Arc::new(PeriodicCluster { reach: shape::bounds(&everywhere), cycle, objects, range: self.range });
        self.bodies.insert(cells.to_vec(), Arc::clone(&body));
        Some(body)
    }

    /// The cluster `placed`, as its separate objects. `None` if a part does not repeat alone.
    pub(super) fn parts(&mut self, placed: &Placed) -> Option<Vec<Placed>> {
        let mut objects = Vec::new();
        for mut part in separate(&placed.body.cycle, 0, self.rule.lattice(), self.range, &mut self.field) {
            let Point { x, y } = shape::normalise_on(self.rule.tiling(), &mut part);
            let body = self.study(&part, placed.period() as u64)?;
            objects.push(Placed { body, corner: placed.corner.offset(x, y), since: placed.since });
        }
        Some(objects)
    }

    /// Steps the sorted cells `first`, of generation `start`, until they come back to a place and a time at which the
    /// rule treats them the same. `None` if they die, swell greatly, or do not come back within `limit` generations.
    fn cycle(&mut self, first: &[StateCell], start: u64, limit: u64) -> Option<Cycle> {
        let limit = limit.min(MAX_BODY_CELLS / first.len().max(1) as u64);
        // Most clusters that are tried do not repeat, so the phases are listed only in a second run.
        self.field.load(first, start);
        let mut period = 0;
        let shift = loop {
            self.field.advance(1);
            period += 1;
            let population = self.field.population() as usize;
            if period > limit || Cycle::is_lost(first.len(), population) {
                return None;
            }
            let may_repeat = population == first.len() && (period % 2 == 0 || !self.rule.heeds_generation());
            if may_repeat
                && let Some(shift) = shape::shift_between(first, &self.field.sorted())
                && self.rule.tiling().repeats_after(shift)
            {
                break shift;
            }
        };
        let mut cycle = Cycle { phases: Vec::new(), states: Vec::new(), shift };
        self.field.load(first, start);
        for _ in 0..period {
            let cells = self.field.sorted();
            cycle.phases.push(cells.iter().map(|cell| cell.point()).collect());
            cycle.states.push(cells.iter().map(|cell| cell.state()).collect());
            self.field.advance(1);
        }
        Some(cycle)
    }

    /// The period that users see in `cycle`. Under a rule that steps odd generations differently, even a still life
    /// has two phases, and then the second half of the cycle only repeats the first.
    fn shown_period(&self, cycle: &Cycle) -> usize {
        let period = cycle.phases.len();
        let half = Point::new(cycle.shift.x / 2, cycle.shift.y / 2);
        let turns_over = self.rule.is_triangular() && !self.rule.tiling().repeats_after(half);
        let repeats = |at: usize| {
            shape::shift_between::<StateCell>(&cycle.phase(at), &cycle.phase(at + period / 2)) == Some(half)
        };
        let divides = self.rule.heeds_generation() && half.offset(half.x, half.y) == cycle.shift;
        if divides && !turns_over && (0..period / 2).all(repeats) { period / 2 } else { period }
    }

    /// The apgcode of `cycle`, whose first phase the rule steps as an odd generation or not, and the cells that the
    /// code spells.
    fn canonical_form(&mut self, cycle: &Cycle, starts_odd: bool) -> (String, Vec<StateCell>) {
        for at in 0..cycle.phases.len() {
            self.canonical.consider(&cycle.phase(at), (at % 2 == 1) != starts_odd);
        }
        self.canonical.take(self.shown_period(cycle) as u64, cycle.shift != Point::default())
    }

    /// The apgcode and largest population of each separate object in `cycle`. `None` if a part does not repeat alone.
    fn objects_of(&mut self, cycle: &Cycle) -> Option<Arc<[Object]>> {
        let normalised = |at: usize| {
            let mut cells: Vec<StateCell> = cycle.phase(at);
            shape::normalise_on(self.rule.tiling(), &mut cells);
            cells
        };
        let stride = if self.rule.heeds_generation() { 2 } else { 1 };
        let least = (0..cycle.phases.len()).step_by(stride).map(normalised).min()?;
        if let Some(objects) = self.objects.get(&least) {
            return Some(Arc::clone(objects));
        }
        let period = cycle.phases.len() as u64;
        let peak = |cycle: &Cycle| cycle.phases.iter().map(Vec::len).max();
        let (code, standard) = self.canonical_form(cycle, self.starts_odd);
        // The cells that a code spells belong to a generation that the rule steps as an even one.
        let even = u64::from(self.starts_odd);
        let whole = self.cycle(&standard, even, period)?;
        let parts = separate(&whole, even, self.rule.lattice(), self.range, &mut self.field);
        let mut objects: Vec<Object> = Vec::new();
        if parts.len() == 1 {
            objects.push((code.into(), peak(&whole)?));
        } else {
            for part in parts {
                let part = self.cycle(&part, even, period)?;
                objects.push((self.canonical_form(&part, false).0.into(), peak(&part)?));
            }
        }
        let objects: Arc<[Object]> = objects.into();
        self.objects.insert(least, Arc::clone(&objects));
        Some(objects)
    }
}
