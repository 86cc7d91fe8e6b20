//! What is left when a pattern has settled, and the proof that it has.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use num_integer::Integer;

use super::object::{Catalogue, Placed};
use super::shape;
use crate::model::Point;

/// Bodies that each repeat alone, and never meet.
pub struct Ash {
    bodies: Vec<Placed>,
    since: u64,
}

impl Ash {
    /// The ash of a pattern that was `cells` and some `ships` at the start of `span`, if it had settled by then.
    /// `envelope` has every cell, but for the ships', that was live during the span.
    pub(super) fn prove(
        mut cells: Vec<Point>,
        mut envelope: Vec<Point>,
        ships: Vec<Placed>,
        span: Range<u64>,
        catalogue: &mut Catalogue,
    ) -> Option<Self> {
        cells.sort_unstable();
        envelope.sort_unstable();
        let mut clusters = shape::cluster(&envelope);
        let mut places = envelope.iter().enumerate();
        let mut owned = Vec::with_capacity(cells.len());
        for &cell in &cells {
            owned.push((clusters.of(places.find(|(_, place)| **place == cell)?.0), cell));
        }
        owned.sort_unstable();

        let (mut bodies, length) = (ships, span.end - span.start);
        for cluster in owned.chunk_by(|a, b| a.0 == b.0) {
            cells.clear();
            cells.extend(cluster.iter().map(|&(_, cell)| cell));
            let corner = shape::normalise(&mut cells);
            bodies.push(Placed { body: catalogue.study(&cells, length)?, corner, since: span.start });
        }
        // Those that stay in place have shown all their phases, and kept apart. So have two that travel together, once
        // the span holds a period of both.
        let apart = |(at, ship): (usize, &Placed)| {
            bodies.iter().enumerate().all(|(other_at, other)| {
                other_at == at
                    || !ship.may_meet(other, span.start)
                    || (ship.keeps_pace_with(other) && ship.period().lcm(&other.period()) as u64 <= length)
            })
        };
        bodies
            .iter()
            .enumerate()
            .filter(|(_, body)| body.moves())
            .all(apart)
            .then_some(Self { bodies, since: span.start })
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
        self.bodies.iter().flat_map(|placed| &placed.body.objects).map(|(apgcode, _)| apgcode)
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
        self.bodies.iter().flat_map(|placed| &placed.body.objects).map(|&(_, peak)| peak as u64).sum()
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
