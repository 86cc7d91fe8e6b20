//! What is left when a pattern has settled, and the proof that it has.

use std::collections::BTreeMap;
use std::sync::Arc;

use glidefield_model::Point;
use num_integer::Integer;

use super::connected;
use super::object::{Glide, Placed};

/// Bodies that each repeat alone, and never meet.
pub struct Ash {
    bodies: Vec<Placed>,
    since: u64,
}

/// The `cells` of each cluster of an `envelope` that holds them all, sorted.
pub(super) fn clusters(mut cells: Vec<Point>, mut envelope: Vec<Point>) -> Vec<Vec<Point>> {
    cells.sort_unstable();
    envelope.sort_unstable();
    connected::groups_within(&cells, &envelope, 2)
}

impl Ash {
    /// The ash of `bodies` that have kept apart for `span` generations `since` then, if they always will.
    pub(super) fn of(bodies: Vec<Placed>, since: u64, span: u64) -> Option<Self> {
        // Those that stay in place have shown all their phases. So have two that travel together, once the span holds
        // a period of both.
        let (ships, fixed) = (bodies.iter().filter(|it| it.body.moves()), bodies.iter().filter(|it| !it.body.moves()));
        let all_fixed = fixed.clone().map(|body| body.reach(since, since)).reduce(|a, b| a.union(&b)).map(Glide::still);
        let ships: Vec<_> = ships.map(|ship| (ship, ship.glide(since))).collect();
        let is_apart = |(at, (ship, glide)): (usize, &(&Placed, Glide))| {
            let is_near = all_fixed.as_ref().is_some_and(|all| glide.may_meet(all));
            !(is_near && fixed.clone().any(|other| glide.may_meet(&other.glide(since))))
                && ships[..at].iter().all(|(other, its)| {
                    !glide.may_meet(its)
                        || (ship.keeps_pace_with(other) && ship.period().lcm(&other.period()) as u64 <= span)
                })
        };
        ships.iter().enumerate().all(is_apart).then_some(Self { bodies, since })
    }

    /// A generation by which the pattern had settled.
    pub fn since(&self) -> u64 {
        self.since
    }

    pub(super) fn bodies(&self) -> &[Placed] {
        &self.bodies
    }

    /// The apgcode of each object.
    pub fn objects(&self) -> impl Iterator<Item = &Arc<str>> {
        self.bodies.iter().flat_map(|placed| placed.body.apgcodes())
    }

    /// How many there are of each object, the commonest first.
    pub fn census(&self) -> Vec<(String, u64)> {
        let mut counts = BTreeMap::new();
        self.objects().for_each(|apgcode| *counts.entry(apgcode.to_string()).or_default() += 1);
        let mut census: Vec<(String, u64)> = counts.into_iter().collect();
        census.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        census
    }

    /// The population if every object were in its largest phase.
    pub fn peak_population(&self) -> u64 {
        self.bodies.iter().map(|placed| placed.body.peak_population()).sum()
    }

    /// The period of the whole and how far it moves in one, if all of it keeps together and they fit in 64 bits.
    pub(super) fn motion(&self) -> Option<(u64, Point)> {
        let first = self.bodies.first().filter(|first| self.bodies.iter().all(|body| body.keeps_pace_with(first)))?;
        let period = self
            .bodies
            .iter()
            .try_fold(1, |all: i64, body| all.checked_mul(body.period() / body.period().gcd(&all)))?;
        let (laps, shift) = (period / first.period(), first.body.cycle.shift);
        Some((period as u64, Point::new(laps * shift.x, laps * shift.y)))
    }

    pub(super) fn population(&self, generation: u64) -> usize {
        self.bodies.iter().map(|body| body.cells(generation).len()).sum()
    }

    /// The cells of the objects in `generation`, sorted, as if they had always been there.
    pub fn cells(&self, generation: u64) -> Vec<Point> {
        let mut cells: Vec<Point> = self.bodies.iter().flat_map(|body| body.cells(generation)).collect();
        cells.sort_unstable();
        cells
    }
}
