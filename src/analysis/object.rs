//! Cells that repeat by themselves, perhaps further on: their phases, their names, and whether two can ever meet.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::separation::separate;
use super::shape::{self, Canonical};
use crate::model::{Point, Rect, Rule};

/// The most cells, over all phases, that a [`Catalogue`] remembers: 64 MiB of them.
const REMEMBERED: usize = 1 << 22;

/// One period of a repeating shape.
pub(super) struct Cycle {
    /// Each sorted. The box of the first starts at (0, 0).
    pub phases: Vec<Vec<Point>>,
    /// How far it has moved after them.
    pub shift: Point,
}

impl Cycle {
    /// The cycle of `first`, which is sorted and normalised, if it comes back within `limit` generations.
    fn of(first: &[Point], rule: &Rule, limit: u64) -> Option<Self> {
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

    fn canonical(&self, search: &mut Canonical) -> (String, Vec<Point>) {
        self.phases.iter().for_each(|phase| search.consider(phase));
        search.take(self.phases.len() as u64, self.shift != Point::default())
    }
}

/// A cluster of cells that repeats by itself. It may be several objects that only lie close.
pub(super) struct Body {
    pub cycle: Cycle,
    /// The box of all its phases.
    pub reach: Rect,
    /// The apgcode of each object in it, and that object's largest population.
    pub objects: Vec<(Arc<str>, usize)>,
}

/// The bodies met so far under one rule. Nearly all ash is a few dozen shapes, so nearly all are looked up.
pub(super) struct Catalogue {
    rule: Rule,
    canonical: Canonical,
    bodies: FxHashMap<Vec<Point>, Arc<Body>>,
    cells: usize,
}

impl Catalogue {
    pub fn new(rule: Rule) -> Self {
        Self { rule, canonical: Canonical::new(&rule), bodies: FxHashMap::default(), cells: 0 }
    }

    /// The body whose first phase is `cells`, sorted and normalised, if it has been met.
    pub fn known(&self, cells: &[Point]) -> Option<&Arc<Body>> {
        self.bodies.get(cells)
    }

    /// The body whose first phase is `cells`, sorted and normalised, if they repeat within `limit` generations.
    pub fn study(&mut self, cells: &[Point], limit: u64) -> Option<Arc<Body>> {
        if let Some(body) = self.known(cells) {
            return (body.cycle.phases.len() as u64 <= limit).then(|| Arc::clone(body));
        }
        let cycle = Cycle::of(cells, &self.rule, limit)?;
        let period = cycle.phases.len() as u64;
        // A cluster may come apart in several ways. Starting from its canonical form always picks the same one.
        let standard = Cycle::of(&cycle.canonical(&mut self.canonical).1, &self.rule, period)?;
        let mut objects = Vec::new();
        for mut part in separate(&standard, &self.rule) {
            shape::normalise(&mut part);
            let part = Cycle::of(&part, &self.rule, period)?;
            objects.push((part.canonical(&mut self.canonical).0.into(), part.phases.iter().map(Vec::len).max()?));
        }
        let everywhere = cycle.phases.concat();
        self.cells += everywhere.len();
        if self.cells > REMEMBERED {
            (self.bodies, self.cells) = (FxHashMap::default(), everywhere.len());
        }
        let body = Arc::new(Body { reach: shape::bounds(&everywhere), cycle, objects });
        self.bodies.insert(cells.to_vec(), Arc::clone(&body));
        Some(body)
    }
}

/// A body at a place and a time, from which it can be followed forwards and backwards without stepping.
#[derive(Clone)]
pub(super) struct Placed {
    pub body: Arc<Body>,
    /// Where its first phase starts, in generation `since`.
    pub corner: Point,
    pub since: u64,
}

impl Placed {
    pub fn period(&self) -> i64 {
        self.body.cycle.phases.len() as i64
    }

    pub fn moves(&self) -> bool {
        self.body.cycle.shift != Point::default()
    }

    /// Where the period that holds `generation` starts, and the phase within it.
    fn at(&self, generation: u64) -> (Point, usize) {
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

    pub fn keeps_pace_with(&self, other: &Self) -> bool {
        let scaled = |of: &Self, by: i64| (of.body.cycle.shift.x * by, of.body.cycle.shift.y * by);
        scaled(self, other.period()) == scaled(other, self.period())
    }

    /// Whether the two might come near enough to touch, from generation `now` on. It errs towards yes.
    pub fn may_meet(&self, other: &Self, now: u64) -> bool {
        // A body jumps by its shift once a period. It always stays inside this box, gliding at its mean speed.
        let glide = |of: &Self| {
            let (Rect { min, max }, shift) = (of.reach(now, now), of.body.cycle.shift);
            [(min.x, max.x, shift.x), (min.y, max.y, shift.y)].map(|(low, high, shift)| {
                ((low - shift.abs()) as f64, (high + shift.abs()) as f64, shift as f64 / of.period() as f64)
            })
        };
        let (mut from, mut until) = (0.0, f64::INFINITY);
        for ((low, high, speed), (other_low, other_high, other_speed)) in glide(self).into_iter().zip(glide(other)) {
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
