//! Cells that repeat by themselves, perhaps further on: their phases, their names, and whether two can ever meet.

use std::sync::Arc;

use glidefield_model::{Point, Rect, TwoStateRule};

use super::shape::{self, Canonical};

/// One period of a repeating shape.
pub struct Cycle {
    /// Each sorted. The box of the first starts at (0, 0).
    pub phases: Vec<Vec<Point>>,
    /// How far it has moved after them.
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

    pub(super) fn canonical(&self, search: &mut Canonical) -> (String, Vec<Point>) {
        self.phases.iter().for_each(|phase| search.consider(phase));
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
        let (elapsed, shift) = (generation as i64 - self.since as i64, self.body.cycle.shift);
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
        let (starts, Rect { min, max }) = (Rect::spanning(self.at(first).0, self.at(last).0), self.body.reach);
        Rect { min: starts.min.offset(min.x, min.y), max: starts.max.offset(max.x, max.y) }
    }

    pub(crate) fn keeps_pace_with(&self, other: &Self) -> bool {
        let scaled = |of: &Self, by: i64| (of.body.cycle.shift.x * by, of.body.cycle.shift.y * by);
        scaled(self, other.period()) == scaled(other, self.period())
    }

    /// Its way from generation `now` on. It jumps by its shift once a period, hence the larger box.
    pub(super) fn glide(&self, now: u64) -> Glide {
        let (Rect { min, max }, shift) = (self.reach(now, now), self.body.cycle.shift);
        Glide([(min.x, max.x, shift.x), (min.y, max.y, shift.y)].map(|(low, high, shift)| {
            ((low - shift.abs()) as f64, (high + shift.abs()) as f64, shift as f64 / self.period() as f64)
        }))
    }
}

/// A box that moves evenly, and always holds a body: its two edges and its speed, on each axis.
pub(super) struct Glide([(f64, f64, f64); 2]);

impl Glide {
    pub(crate) fn still(Rect { min, max }: Rect) -> Self {
        Self([(min.x as f64, max.x as f64, 0.0), (min.y as f64, max.y as f64, 0.0)])
    }

    /// Whether the two bodies might come near enough to touch. It errs towards yes.
    pub(crate) fn may_meet(&self, other: &Self) -> bool {
        let (mut from, mut until) = (0.0, f64::INFINITY);
        for ((low, high, speed), (other_low, other_high, other_speed)) in self.0.into_iter().zip(other.0) {
            // They are near on this axis while this one has gained between `least` and `most` on the other.
            let (least, most, gain) = (other_low - high - 2.5, other_high - low + 2.5, speed - other_speed);
            if gain != 0.0 {
                let (a, b) = (least / gain, most / gain);
                (from, until) = (a.min(b).max(from), a.max(b).min(until));
            } else if least > 0.0 || most < 0.0 {
                return false;
            }
        }
        from <= until
    }
}
