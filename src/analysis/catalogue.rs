//! A cache of the bodies, or periodic clusters, met so far under one rule.
//!
//! Nearly all ash is a few dozen shapes, so nearly every cluster is looked up, and not stepped. A new body is split
//! into its objects by `separation.rs`, starting from its canonical form, so that the names do not depend on the phase
//! or the orientation in which it was first met.

use std::sync::Arc;

use glidefield_model::{Point, TwoStateRule};
use rustc_hash::FxHashMap;

use super::canonical::Canonical;
use super::object::{Cycle, Object, PeriodicCluster, Placed};
use super::separation::separate;
use super::shape;
use super::stamp::Stamp;

/// The most cells that the cache of repeating clusters holds, counting every phase, before it is emptied: 64 MiB of
/// them.
const MAX_REMEMBERED_CELLS: usize = 1 << 22;
/// The longest period, in generations, of a spaceship that is cached in all its phases and orientations as soon as one
/// is met.
pub const LONGEST_SHIP: u64 = 64;

/// A cache of *bodies* (clusters of cells that repeat by themselves), keyed by the cells of their first phase. When the
/// cache grows too large it is emptied.
pub struct Catalogue {
    rule: TwoStateRule,
    canonical: Canonical,
    /// The repeating clusters whose first phase fits in 16 × 16 cells, keyed by that phase's bitmap.
    small: FxHashMap<Stamp, Arc<PeriodicCluster>>,
    /// The keys of `small` whose clusters move, as spaceships do.
    ships: Vec<Stamp>,
    /// The repeating clusters whose first phase does not fit in 16 × 16 cells, keyed by that phase's cells.
    large: FxHashMap<Vec<Point>, Arc<PeriodicCluster>>,
    /// The separate objects in each repeating cluster. A cluster has two keys: its cells in the phase and orientation
    /// that its apgcode spells, and its phase that sorts first.
    objects: FxHashMap<Vec<Point>, Arc<[Object]>>,
    /// How many cells are remembered, to be compared with [`MAX_REMEMBERED_CELLS`].
    cells: usize,
}

impl Catalogue {
    /// An empty cache of repeating clusters, which is valid only under `rule`.
    pub fn new(rule: TwoStateRule) -> Self {
        // `small` is keyed by 16 × 16 bitmaps and `large` by lists of cells. `ships` lists the small clusters that
        // move, and `cells` counts the cached cells.
        Self {
            rule,
            canonical: Canonical::new(&rule.into()),
            small: FxHashMap::default(),
            ships: Vec::new(),
            large: FxHashMap::default(),
            objects: FxHashMap::default(),
            cells: 0,
        }
    }

    /// The cached repeating clusters whose first phase fits in 16 × 16 cells, keyed by that phase's bitmap.
    pub fn small(&self) -> &FxHashMap<Stamp, Arc<PeriodicCluster>> {
        &self.small
    }

    /// The bitmaps in [`Self::small`] that are of spaceships, in the order in which they were cached.
    pub fn small_ships(&self) -> &[Stamp] {
        &self.ships
    }

    /// The repeating cluster whose first phase is the bitmap `stamp`, from the cache or else found by stepping. `None`
    /// if the cells do not repeat within `limit` generations.
    pub fn study_stamp(&mut self, stamp: Stamp, limit: u64) -> Option<Arc<PeriodicCluster>> {
        let known = self.small.get(&stamp).cloned();
        known.or_else(|| self.study(&stamp.cells(), limit)).filter(|body| body.cycle.phases.len() as u64 <= limit)
    }

    /// The repeating cluster whose first phase is `cells`, from the cache or else found by stepping and then cached.
    /// `cells` must be sorted, with their bounding box starting at (0, 0). `None` if they do not repeat within `limit`
    /// generations.
    pub fn study(&mut self, cells: &[Point], limit: u64) -> Option<Arc<PeriodicCluster>> {
        if let Some(body) = Stamp::of(cells).map_or_else(|| self.large.get(cells), |stamp| self.small.get(&stamp)) {
            return (body.cycle.phases.len() as u64 <= limit).then(|| Arc::clone(body));
        }
        let cycle = Cycle::of(cells, &self.rule, limit)?;
        let period = cycle.phases.len() as u64;
        if self.cells > MAX_REMEMBERED_CELLS {
            *self = Self::new(self.rule);
        }
        let objects = self.lone_objects(&cycle).or_else(|| self.objects_of(&cycle))?;
        // Cache a spaceship in every phase and orientation that fits in 16 × 16 cells, so that it is recognised in any
        // of them.
        if cycle.shift != Point::default() && period <= LONGEST_SHIP {
            for form in self.canonical.forms(&cycle.phases).into_iter().filter(|form| Stamp::of(form).is_some()) {
                self.add(Cycle::of(&form, &self.rule, period)?, &objects);
            }
        }
        Some(self.add(cycle, &objects))
    }

    /// The cluster `placed`, as its separate objects. `None` if a part does not repeat alone.
    pub(super) fn parts(&mut self, placed: &Placed) -> Option<Vec<Placed>> {
        let mut objects = Vec::new();
        for mut part in separate(&placed.body.cycle, &self.rule) {
            let Point { x, y } = shape::normalise(&mut part);
            let body = self.study(&part, placed.period() as u64)?;
            objects.push(Placed { body, corner: placed.corner.offset(x, y), since: placed.since });
        }
        Some(objects)
    }

    /// The objects of a stationary cluster of period 1 or 2, if it is several islands (sets of touching cells) that
    /// each evolve the same alone. `None` for any other cluster. Nearly every new cluster is such a chance meeting of
    /// known objects, and this is many times quicker than [`separate`], which would agree.
    fn lone_objects(&mut self, cycle: &Cycle) -> Option<Arc<[Object]>> {
        let period = cycle.phases.len();
        if period > 2 || cycle.shift != Point::default() {
            return None;
        }
        let mut envelope = cycle.phases.concat();
        envelope.sort();
        envelope.dedup();
        let mut groups = super::connected::join(&envelope, 1);
        let owners: Vec<usize> = (0..envelope.len()).map(|at| groups.of(at)).collect();
        let is_one_island = owners.iter().all(|&owner| owner == 0);
        if is_one_island {
            return None;
        }
        let part = |island: usize, phase: usize| {
            let is_in = |cell: &Point| envelope.binary_search(cell).is_ok_and(|at| owners[at] == island);
            cycle.phases[phase % period].iter().copied().filter(is_in).collect::<Vec<_>>()
        };
        let mut objects = Vec::new();
        for island in (0..owners.len()).filter(|&at| owners[at] == at) {
            let mut first = part(island, 0);
            let corner = shape::normalise(&mut first);
            let alone = Placed { body: self.study(&first, period as u64)?, corner, since: 0 };
            if alone.body.moves() || !alone.cells(1).eq(part(island, 1)) {
                return None;
            }
            objects.extend_from_slice(&alone.body.objects);
        }
        Some(objects.into())
    }

    /// The apgcode and largest population of each separate object in the repeating cluster `cycle`, from the cache if
    /// possible. `None` if a part does not repeat alone.
    fn objects_of(&mut self, cycle: &Cycle) -> Option<Arc<[Object]>> {
        // Look the repeating cluster up in the cache by whichever of its phases sorts first. The cluster may have been
        // cached in another phase, and with a long period its canonical phase and orientation take long to find.
        let mut phases = cycle.phases.clone();
        for phase in &mut phases {
            shape::normalise(phase);
        }
        let least = phases.into_iter().min()?;
        if let Some(objects) = self.objects.get(&least) {
            return Some(Arc::clone(objects));
        }
        // A cluster of cells may split into objects in several ways. Starting from the cluster's canonical phase and
        // orientation always gives the same split.
        let (_, standard) = cycle.canonical(&mut self.canonical);
        let period = cycle.phases.len() as u64;
        let objects = self.objects.get(&standard).cloned().or_else(|| self.name_parts(&standard, period))?;
        self.objects.extend([least, standard].map(|key| (key, Arc::clone(&objects))));
        Some(objects)
    }

    /// Separates a cluster that repeats every `period` generations into objects, and returns the apgcode and largest
    /// population of each. `standard` is the cluster's cells in its canonical phase and orientation. `None` if the
    /// cluster or a part does not repeat in that time.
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

    /// Caches the repeating cluster that has the phases `cycle` and consists of `objects`, keyed by its first phase,
    /// and returns the cached entry.
    fn add(&mut self, cycle: Cycle, objects: &Arc<[Object]>) -> Arc<PeriodicCluster> {
        let everywhere = cycle.phases.concat();
        self.cells += everywhere.len() + cycle.phases[0].len();
        let reach = shape::bounds(&everywhere);
        let body = Arc::new(PeriodicCluster { reach, cycle, objects: Arc::clone(objects), range: 1 });
        let first = &body.cycle.phases[0];
        // A cluster whose first phase fits a `Stamp` (a 16 × 16 bitmap) is cached in `self.small`, and is also listed
        // in `self.ships` if it is new and moves.
        let stamp = Stamp::of(first);
        let replaced = match stamp {
            Some(stamp) => self.small.insert(stamp, Arc::clone(&body)),
            None => self.large.insert(first.clone(), Arc::clone(&body)),
        };
        if let Some(stamp) = stamp
            && body.moves()
            && replaced.is_none()
        {
            self.ships.push(stamp);
        }
        body
    }
}
