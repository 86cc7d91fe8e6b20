//! Clusters of cells that repeat by themselves, perhaps in another place: their phases, their names, and whether two
//! can ever meet.
//!
//! This crate calls such a cluster a *body*. A body keeps every phase of one period, so its cells in any generation
//! follow by arithmetic, with no stepping.

use std::sync::Arc;

use glidefield_model::{Point, Rect, TwoStateRule};

use super::shape::{self, Canonical};

/// One period of a repeating shape.
pub struct Cycle {
    /// The cells of each generation, sorted. The bounding box of the first phase starts at (0, 0).
    pub phases: Vec<Vec<Point>>,
    /// How far the shape moves in one period.
    pub shift: Point,
}

impl Cycle {
    /// The cycle of `first`, which is sorted and normalised, if it comes back within `limit` generations.
    pub(super) fn of(first: &[Point], rule: &TwoStateRule, limit: u64) -> Option<Self> {
        let mut phases = vec![first.to_vec()];
        loop {
            let next = shape::step(phases.last()?, rule);
            let start = *next.first()?;
            let shift = Point::new(start.x - first[0].x, start.y - first[0].y);
            if next.iter().copied().eq(first.iter().map(|cell| cell.offset(shift.x, shift.y))) {
                return Some(Self { phases, shift });
            }
            // No object swells so much between its phases, and an explosion would be slow to follow.
            if phases.len() as u64 >= limit || next.len() > 16 * first.len() + 256 {
                return None;
            }
            phases.push(next);
        }
    }

    /// The apgcode of the shape, and the cells of the phase and orientation that the code spells.
    pub(super) fn canonical(&self, search: &mut Canonical) -> (String, Vec<Point>) {
        for phase in &self.phases {
            search.consider(phase);
        }
        search.take(self.phases.len() as u64, self.shift != Point::default())
    }
}

/// An apgcode, and that object's largest population.
pub(crate) type Object = (Arc<str>, usize);

/// A cluster of cells that repeats by itself. It may be several objects that only lie close.
pub struct PeriodicCluster {
    /// The phases of the whole cluster, and how far it moves in them.
    pub cycle: Cycle,
    /// The box of all its phases.
    pub reach: Rect,
    /// The apgcode and the largest population of each object that it parts into.
    pub objects: Arc<[Object]>,
}

impl PeriodicCluster {
    /// Whether it comes back in another place, as a spaceship does.
    pub fn moves(&self) -> bool {
        self.cycle.shift != Point::default()
    }

    /// The code of each of its objects, once for each time that the object occurs.
    pub fn apgcodes(&self) -> impl Iterator<Item = &Arc<str>> {
        self.objects.iter().map(|(apgcode, _)| apgcode)
    }

    /// The population if every object were in its largest phase.
    pub fn peak_population(&self) -> u64 {
        self.objects.iter().map(|&(_, peak)| peak as u64).sum()
    }
}

/// A body at a place and a time, from which it can be followed forwards and backwards without stepping.
#[derive(Clone)]
pub struct Placed {
    /// What lies there. All the places that hold the same shape may share it.
    pub body: Arc<PeriodicCluster>,
    /// Where its first phase starts, in generation `since`.
    pub corner: Point,
    /// A generation in which it is in its first phase.
    pub since: u64,
}

impl Placed {
    /// The generations after which its shape comes back. It is signed, to be multiplied with coordinates.
    pub fn period(&self) -> i64 {
        self.body.cycle.phases.len() as i64
    }

    /// Where the period that holds `generation` starts, and the phase within it.
    fn at(&self, generation: u64) -> (Point, usize) {
        if generation == self.since {
            return (self.corner, 0);
        }
        let elapsed = generation as i64 - self.since as i64;
        let shift = self.body.cycle.shift;
        let laps = elapsed.div_euclid(self.period());
        (self.corner.offset(laps * shift.x, laps * shift.y), elapsed.rem_euclid(self.period()) as usize)
    }

    /// Its cells in `generation`.
    pub fn cells(&self, generation: u64) -> impl ExactSizeIterator<Item = Point> + '_ {
        let (corner, phase) = self.at(generation);
        self.body.cycle.phases[phase].iter().map(move |cell| cell.offset(corner.x, corner.y))
    }

    /// A box that holds it from generation `first` to `last`.
    pub fn reach(&self, first: u64, last: u64) -> Rect {
        let starts = Rect::spanning(self.at(first).0, self.at(last).0);
        let Rect { min, max } = self.body.reach;
        Rect { min: starts.min.offset(min.x, min.y), max: starts.max.offset(max.x, max.y) }
    }

    /// Whether the two bodies have the same velocity.
    pub(crate) fn keeps_pace_with(&self, other: &Self) -> bool {
        let scaled = |of: &Self, by: i64| (of.body.cycle.shift.x * by, of.body.cycle.shift.y * by);
        scaled(self, other.period()) == scaled(other, self.period())
    }

    /// The body's path from generation `now` on. Its box jumps by its shift once a period, so a box that moves evenly
    /// must be larger by that shift.
    pub(super) fn path_from(&self, now: u64) -> MovingBox {
        let Rect { min, max } = self.reach(now, now);
        let shift = self.body.cycle.shift;
        let interval = |low: i64, high: i64, shift: i64| MovingInterval {
            low: (low - shift.abs()) as f64,
            high: (high + shift.abs()) as f64,
            speed: shift as f64 / self.period() as f64,
        };
        MovingBox { axes: [interval(min.x, max.x, shift.x), interval(min.y, max.y, shift.y)] }
    }
}

/// Cells that are two apart share a neighbour, and cells that are three apart do not.
const TOUCHING_DISTANCE: f64 = 2.5;

/// The two edges of a [`MovingBox`] on one axis.
struct MovingInterval {
    low: f64,
    high: f64,
    /// In cells a generation.
    speed: f64,
}

/// A bounding box that moves at a constant velocity, and always holds a body.
pub(super) struct MovingBox {
    axes: [MovingInterval; 2],
}

impl MovingBox {
    pub(crate) fn still(Rect { min, max }: Rect) -> Self {
        let interval = |low: i64, high: i64| MovingInterval { low: low as f64, high: high as f64, speed: 0.0 };
        Self { axes: [interval(min.x, max.x), interval(min.y, max.y)] }
    }

    /// Whether the two bodies might ever come near enough to touch. It errs towards yes.
    ///
    /// This is a swept bounding-box test: each axis gives a range of times in which the boxes are near on that axis,
    /// and they can meet only if the two ranges overlap in the future.
    pub(crate) fn may_meet(&self, other: &Self) -> bool {
        let mut from = 0.0;
        let mut until = f64::INFINITY;
        for (own, other) in self.axes.iter().zip(&other.axes) {
            // They are near on this axis while this box has gained between `least` and `most` on the other.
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
