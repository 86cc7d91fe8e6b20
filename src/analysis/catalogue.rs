//! The bodies met so far under one rule. Nearly all ash is a few dozen shapes, so nearly all are looked up.

use std::sync::Arc;

use glidefield_model::{Point, TwoStateRule};
use rustc_hash::FxHashMap;

use super::object::{Cycle, Object, PeriodicCluster, Placed};
use super::separation::separate;
use super::shape::{self, Canonical};
use super::stamp::Stamp;

/// The most cells, over all phases, that are remembered: 64 MiB of them.
const REMEMBERED: usize = 1 << 22;
/// The longest period of a spaceship that is learnt in all its forms at once.
pub const LONGEST_SHIP: u64 = 64;

/// A cache of bodies, by their first phase. When it grows too large it forgets them all.
pub struct Catalogue {
    rule: TwoStateRule,
    canonical: Canonical,
    small: FxHashMap<Stamp, Arc<PeriodicCluster>>,
    /// Those of them that move.
    ships: Vec<Stamp>,
    large: FxHashMap<Vec<Point>, Arc<PeriodicCluster>>,
    /// The objects of each body, by its canonical form and by its least phase.
    objects: FxHashMap<Vec<Point>, Arc<[Object]>>,
    cells: usize,
}

impl Catalogue {
    /// One that knows no bodies yet. It holds good only under `rule`.
    pub fn new(rule: TwoStateRule) -> Self {
        let (small, ships, large, objects) = Default::default();
        Self { rule, canonical: Canonical::new(&rule), small, ships, large, objects, cells: 0 }
    }

    /// The bodies whose first phase fits a stamp.
    pub fn small(&self) -> &FxHashMap<Stamp, Arc<PeriodicCluster>> {
        &self.small
    }

    /// The keys of [`Self::small`] whose bodies move, in the order in which they were learnt.
    pub fn small_ships(&self) -> &[Stamp] {
        &self.ships
    }

    /// The body whose first phase is `stamp`, if it repeats within `limit` generations.
    pub fn study_stamp(&mut self, stamp: Stamp, limit: u64) -> Option<Arc<PeriodicCluster>> {
        let known = self.small.get(&stamp).cloned();
        known.or_else(|| self.study(&stamp.cells(), limit)).filter(|body| body.cycle.phases.len() as u64 <= limit)
    }

    /// Likewise for `cells` that are sorted and normalised.
    pub fn study(&mut self, cells: &[Point], limit: u64) -> Option<Arc<PeriodicCluster>> {
        if let Some(body) = Stamp::of(cells).map_or_else(|| self.large.get(cells), |stamp| self.small.get(&stamp)) {
            return (body.cycle.phases.len() as u64 <= limit).then(|| Arc::clone(body));
        }
        let cycle = Cycle::of(cells, &self.rule, limit)?;
        let period = cycle.phases.len() as u64;
        if self.cells > REMEMBERED {
            *self = Self::new(self.rule);
        }
        let objects = self.lone_objects(&cycle).or_else(|| self.objects_of(&cycle))?;
        if cycle.shift != Point::default() && period <= LONGEST_SHIP {
            for form in self.canonical.forms(&cycle.phases).into_iter().filter(|form| Stamp::of(form).is_some()) {
                self.add(Cycle::of(&form, &self.rule, period)?, &objects);
            }
        }
        Some(self.add(cycle, &objects))
    }

    /// The objects of a body of period 1 or 2, if it is several islands that each last alone. Nearly every new body is
    /// such a chance meeting of known objects, and this is many times quicker than [`separate`], which would agree.
    fn lone_objects(&mut self, cycle: &Cycle) -> Option<Arc<[Object]>> {
        let period = cycle.phases.len();
        (period <= 2 && cycle.shift == Point::default()).then_some(())?;
        let mut envelope = cycle.phases.concat();
        envelope.sort();
        envelope.dedup();
        let mut groups = super::connected::join(&envelope, 1);
        let owners: Vec<usize> = (0..envelope.len()).map(|at| groups.of(at)).collect();
        owners.iter().any(|&owner| owner != 0).then_some(())?;
        let part = |island: usize, phase: usize| {
            let is_in = |cell: &Point| envelope.binary_search(cell).is_ok_and(|at| owners[at] == island);
            cycle.phases[phase % period].iter().copied().filter(is_in).collect::<Vec<_>>()
        };
        let mut objects = Vec::new();
        for island in (0..owners.len()).filter(|&at| owners[at] == at) {
            let mut first = part(island, 0);
            let corner = shape::normalise(&mut first);
            let alone = Placed { body: self.study(&first, period as u64)?, corner, since: 0 };
            (!alone.body.moves() && alone.cells(1).eq(part(island, 1))).then_some(())?;
            objects.extend_from_slice(&alone.body.objects);
        }
        Some(objects.into())
    }

    fn objects_of(&mut self, cycle: &Cycle) -> Option<Arc<[Object]>> {
        // The canonical form of a long period takes long to find, and the body may have been met in another phase.
        let mut phases = cycle.phases.clone();
        phases.iter_mut().for_each(|phase| _ = shape::normalise(phase));
        let least = phases.into_iter().min()?;
        if let Some(objects) = self.objects.get(&least) {
            return Some(Arc::clone(objects));
        }
        // A cluster may come apart in several ways. Starting from its canonical form always picks the same one.
        let (standard, period) = (cycle.canonical(&mut self.canonical).1, cycle.phases.len() as u64);
        let objects = self.objects.get(&standard).cloned().or_else(|| self.name_parts(&standard, period))?;
        self.objects.extend([least, standard].map(|key| (key, Arc::clone(&objects))));
        Some(objects)
    }

    fn name_parts(&mut self, standard: &[Point], period: u64) -> Option<Arc<[Object]>> {
        let mut objects = Vec::new();
        for mut part in separate(&Cycle::of(standard, &self.rule, period)?, &self.rule) {
            shape::normalise(&mut part);
            let known = Stamp::of(&part).and_then(|stamp| self.small.get(&stamp)).map(|body| &*body.objects);
            if let Some([object]) = known {
                objects.push(object.clone());
                continue;
            }
            let part = Cycle::of(&part, &self.rule, period)?;
            objects.push((part.canonical(&mut self.canonical).0.into(), part.phases.iter().map(Vec::len).max()?));
        }
        Some(objects.into())
    }

    fn add(&mut self, cycle: Cycle, objects: &Arc<[Object]>) -> Arc<PeriodicCluster> {
        let everywhere = cycle.phases.concat();
        self.cells += everywhere.len() + cycle.phases[0].len();
        let body = Arc::new(PeriodicCluster { reach: shape::bounds(&everywhere), cycle, objects: Arc::clone(objects) });
        let first = &body.cycle.phases[0];
        let stamp = Stamp::of(first);
        let replaced = match stamp {
            Some(stamp) => self.small.insert(stamp, Arc::clone(&body)),
            None => self.large.insert(first.clone(), Arc::clone(&body)),
        };
        self.ships.extend(stamp.filter(|_| body.moves() && replaced.is_none()));
        body
    }
}
