//! Clusters of cells that repeat by themselves, perhaps in another place: their phases, their names, and whether two
//! can ever meet.
//!
//! This crate calls such a cluster a *body*. A body keeps every phase of one period, so its cells in any generation
//! follow by arithmetic, with no stepping.

use std::sync::Arc;

use glidefield_model::{Point, Rect, TwoStateRule};

use super::canonical::Canonical;
use super::cell::Cell;
use super::shape;

/// One period of a repeating shape.
pub struct Cycle {
    /// The live cells in each generation of the period, each list sorted. The bounding box of the first list starts at
    /// (0, 0), or as near as the rule's tiling allows.
    pub phases: Vec<Vec<Point>>,
    /// The state of each cell of `phases`. Empty under a rule of two states and 3 × 3 cells.
    pub states: Vec<Vec<u8>>,
    /// How far the shape moves in one period.
    pub shift: Point,
}

impl Cycle {
    /// Steps the cells `first` until their shape comes back, perhaps moved, and returns every phase on the way. `first`
    /// must be sorted, with its bounding box starting at (0, 0). `None` if the cells die, swell greatly, or do not come
    /// back within `limit` generations.
    pub fn of(first: &[Point], rule: &TwoStateRule, limit: u64) -> Option<Self> {
        let mut phases = vec![first.to_vec()];
        loop {
            let next = shape::step(phases.last()?, rule);
            if let Some(shift) = shape::shift_between(first, &next) {
                return Some(Self { phases, states: Vec::new(), shift });
            }
            if phases.len() as u64 >= limit || Self::is_lost(first.len(), next.len()) {
                return None;
            }
            phases.push(next);
        }
    }

    /// Whether a shape that began with `first` cells, and now has `now`, has died or has swollen about sixteenfold. No
    /// repeating object swells so much between its phases, and an explosion would be slow to follow.
    pub(super) fn is_lost(first: usize, now: usize) -> bool {
        now == 0 || now > 16 * first + 256
    }

    /// The sorted cells of the phase at index `at`, with their states.
    pub(super) fn phase<C: Cell>(&self, at: usize) -> Vec<C> {
        let state = |cell: usize| self.states.get(at).map_or(1, |states| states[cell]);
        self.phases[at].iter().enumerate().map(|(cell, &point)| C::new(point, state(cell))).collect()
    }

    /// The shape's apgcode (its standard name, as on Catagolue), and the cells of the phase and orientation that the
    /// code spells. `search` picks that phase and orientation.
    pub(super) fn canonical(&self, search: &mut Canonical) -> (String, Vec<Point>) {
        for phase in &self.phases {
            search.consider(phase, false);
        }
        search.take(self.phases.len() as u64, self.shift != Point::default())
    }
}

/// One still life, oscillator or spaceship: its apgcode (standard name), and its population in its largest phase.
pub(crate) type Object = (Arc<str>, usize);

/// A cluster of cells that repeats by itself. It may be several objects that only lie close.
pub struct PeriodicCluster {
    /// The cells of the whole cluster in each generation of one period, and how far the cluster moves in that period.
    pub cycle: Cycle,
    /// The bounding box of all the phases of one period together.
    pub reach: Rect,
    /// The apgcode and the largest population of each separate object in the cluster.
    pub objects: Arc<[Object]>,
    /// The farthest, in columns or rows, that the rule looks from a cell.
    pub range: i64,
}

impl PeriodicCluster {
    /// Whether the cluster comes back in another place after a period, as a spaceship does.
    pub fn moves(&self) -> bool {
        self.cycle.shift != Point::default()
    }

    /// The apgcode (standard name) of each object in the cluster, once for each time that the object occurs.
    pub fn apgcodes(&self) -> impl Iterator<Item = &Arc<str>> {
        self.objects.iter().map(|(apgcode, _)| apgcode)
    }

    /// The population if every object were in its largest phase.
    pub fn peak_population(&self) -> u64 {
        self.objects.iter().map(|&(_, peak)| peak as u64).sum()
    }
}

/// A repeating cluster of cells at a known place and generation, from which its cells in any earlier or later
/// generation follow without stepping.
#[derive(Clone)]
pub struct Placed {
    /// The repeating cluster that lies here. All places that hold the same shape may share this value.
    pub body: Arc<PeriodicCluster>,
    /// The top left corner of the bounding box of the cluster's first phase, in generation `since`.
    pub corner: Point,
    /// A generation in which the cluster is in its first phase.
    pub since: u64,
}

impl Placed {
    /// The generations after which the cluster's shape comes back. The number is signed, to be multiplied with
    /// coordinates.
    pub fn period(&self) -> i64 {
        self.body.cycle.phases.len() as i64
    }

    /// The cluster's top left corner at the start of the period that contains `generation`, and the index of its phase
    /// in `generation`.
    fn at(&self, generation: u64) -> (Point, usize) {
        if generation == self.since {
            return (self.corner, 0);
        }
        let elapsed = generation as i64 - self.since as i64;
        let shift = self.body.cycle.shift;
        let laps = elapsed.div_euclid(self.period());
        (self.corner.offset(laps * shift.x, laps * shift.y), elapsed.rem_euclid(self.period()) as usize)
    }

    /// The cluster's live cells in `generation`, in the plane's coordinates.
    pub fn cells(&self, generation: u64) -> impl ExactSizeIterator<Item = Point> + '_ {
        let (corner, phase) = self.at(generation);
        self.body.cycle.phases[phase].iter().map(move |cell| cell.offset(corner.x, corner.y))
    }

    /// The cluster's sorted cells in `generation`, with their states, in the plane's coordinates.
    pub(super) fn cells_with_states<C: Cell>(&self, generation: u64) -> Vec<C> {
        let (corner, phase) = self.at(generation);
        let mut cells: Vec<C> = self.body.cycle.phase(phase);
        for cell in &mut cells {
            *cell = cell.moved_to(cell.point().offset(corner.x, corner.y));
        }
        cells
    }

    /// A rectangle that contains the cluster in every generation from `first` to `last`.
    pub fn reach(&self, first: u64, last: u64) -> Rect {
        let starts = Rect::spanning(self.at(first).0, self.at(last).0);
        let Rect { min, max } = self.body.reach;
        Rect { min: starts.min.offset(min.x, min.y), max: starts.max.offset(max.x, max.y) }
    }

    /// Whether the clusters `self` and `other` have the same velocity. The fractions shift / period are compared by
    /// cross-multiplying.
    pub(crate) fn keeps_pace_with(&self, other: &Self) -> bool {
        let scaled = |of: &Self, by: i64| (of.body.cycle.shift.x * by, of.body.cycle.shift.y * by);
        scaled(self, other.period()) == scaled(other, self.period())
    }

    /// An evenly moving box that contains the cluster from generation `now` on. The cluster's own bounding box jumps
    /// once a period, so the evenly moving box is larger by that jump on each side. Under a rule that looks farther
    /// than one cell, it is larger by the difference too.
    pub(super) fn path_from(&self, now: u64) -> MovingBox {
        // `reach` gives the cluster's bounding box, and `shift` is how far the cluster moves in one period.
        let Rect { min, max } = self.reach(now, now);
        let shift = self.body.cycle.shift;
        let farther = self.body.range - 1;
        let interval = |low: i64, high: i64, shift: i64| MovingInterval {
            low: (low - shift.abs() - farther) as f64,
            high: (high + shift.abs() + farther) as f64,
            speed: shift as f64 / self.period() as f64,
        };
        MovingBox { axes: [interval(min.x, max.x, shift.x), interval(min.y, max.y, shift.y)] }
    }
}

/// The distance, in cells, under which two clusters may affect each other. Cells that are two apart share a neighbour,
/// and cells that are three apart do not.
const TOUCHING_DISTANCE: f64 = 2.5;

/// The two edges of a [`MovingBox`] on one axis.
struct MovingInterval {
    low: f64,
    high: f64,
    /// How fast both edges move along the axis, in cells a generation.
    speed: f64,
}

/// A bounding box that moves at a constant velocity, and always contains one repeating cluster of cells.
pub(super) struct MovingBox {
    axes: [MovingInterval; 2],
}

impl MovingBox {
    /// The smallest box that holds `self` and `other`, which must have the same velocity.
    pub(crate) fn union(mut self, other: Self) -> Self {
        for (own, other) in self.axes.iter_mut().zip(other.axes) {
            own.low = own.low.min(other.low);
            own.high = own.high.max(other.high);
        }
        self
    }

    /// Whether the moving boxes `self` and `other` might ever come near enough for their cells to interact. The test
    /// errs towards yes.
    ///
    /// This is a swept bounding-box test: each axis gives a range of times in which the boxes are near on that axis,
    /// and the boxes can meet only if the two ranges overlap in the future.
    pub(crate) fn may_meet(&self, other: &Self) -> bool {
        let mut from = 0.0;
        let mut until = f64::INFINITY;
        for (own, other) in self.axes.iter().zip(&other.axes) {
            // The two moving boxes are near on this axis while the movement of `self`, relative to `other`, is between
            // `least` and `most` cells.
            let least = other.low - own.high - TOUCHING_DISTANCE;
            let most = other.high - own.low + TOUCHING_DISTANCE;
            let relative_speed = own.speed - other.speed;
            if relative_speed != 0.0 {
                let time_of_least = least / relative_speed;
                let time_of_most = most / relative_speed;
                from = time_of_least.min(time_of_most).max(from);
                until = time_of_least.max(time_of_most).min(until);
            } else if least > 0.0 || most < 0.0 {
                return false;
            }
        }
        from <= until
    }
}
