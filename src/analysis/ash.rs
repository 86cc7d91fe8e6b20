//! The ash of a pattern, which is what is left once it has settled, and the proof that it has settled.
//!
//! A population that repeats is no proof, since a glider may still be on its way to a block. So `Arena::prove` steps
//! the pattern for a span of generations and records its *envelope*: every cell that is live in any of them. It cuts
//! the envelope into *clusters*, the connected components in which cells up to two apart are joined. Cells that are
//! three or more apart share no neighbour, so during the span each cluster evolves just as it would alone. Under a
//! rule of range r, the distance is 2r.
//!
//! Each cluster is then stepped alone, or looked up in the catalogue. If it comes back within the span, perhaps in
//! another place, it is a *body*. A body that stays in place has shown all its phases, so two such bodies never touch.
//! That leaves the spaceships, and [`Ash::of`] checks the whole future path of each against every other body.
//!
//! Every test errs towards "not settled". A proof that fails only costs time, and is tried again later. An [`Ash`]
//! exists only if the proof has succeeded, and then gives the exact cells of every later generation.

use std::collections::BTreeMap;
use std::sync::Arc;

use glidefield_model::Point;
use num_integer::Integer;

use super::cell::Cell;
use super::connected;
use super::object::{MovingBox, Placed};

/// What a pattern has settled into: clusters of cells that each repeat alone, and are proved never to meet.
pub struct Ash {
    bodies: Vec<Placed>,
    since: u64,
}

/// Splits `cells` into clusters, each sorted. Two cells are in one cluster if steps of at most twice the rule's `range`
/// join them through `envelope`, a superset of `cells` such as every cell that was live during a run.
pub(super) fn clusters<C: Cell>(mut cells: Vec<C>, mut envelope: Vec<Point>, range: i64) -> Vec<Vec<C>> {
    cells.sort_unstable();
    envelope.sort_unstable();
    connected::groups_within(&cells, &envelope, 2 * range)
}

impl Ash {
    /// Completes the proof that a pattern has settled. `bodies` are its repeating clusters, which have kept apart for
    /// `span` generations from generation `since`. Returns them as the settled pattern, or `None` if a spaceship among
    /// them might ever meet another cluster.
    pub(super) fn of(bodies: Vec<Placed>, since: u64, span: u64) -> Option<Self> {
        // Clusters of cells that stay in place have already been seen to keep apart in all their phases, so they need
        // no collision test against one another.
        let fixed = bodies.iter().filter(|placed| !placed.body.moves());
        let fixed_bounds = fixed.clone().map(|body| body.path_from(since)).reduce(MovingBox::union);
        let ships = bodies.iter().filter(|placed| placed.body.moves());
        let ships: Vec<_> = ships.map(|ship| (ship, ship.path_from(since))).collect();
        for (index, (ship, path)) in ships.iter().enumerate() {
            let nears_fixed = fixed_bounds.as_ref().is_some_and(|bounds| path.may_meet(bounds));
            if nears_fixed && fixed.clone().any(|other| path.may_meet(&other.path_from(since))) {
                return None;
            }
            for (other, other_path) in &ships[..index] {
                if !path.may_meet(other_path) {
                    continue;
                }
                // Two ships of the same velocity never meet if they were watched, and kept apart, for a whole common
                // period.
                let is_convoy = ship.keeps_pace_with(other) && ship.period().lcm(&other.period()) as u64 <= span;
                if !is_convoy {
                    return None;
                }
            }
        }
        Some(Self { bodies, since })
    }

    /// A generation by which the pattern had settled.
    pub fn since(&self) -> u64 {
        self.since
    }

    pub(super) fn bodies(&self) -> &[Placed] {
        &self.bodies
    }

    /// The apgcode (standard name) of each object in the settled pattern, once for each occurrence.
    pub fn objects(&self) -> impl Iterator<Item = &Arc<str>> {
        self.bodies.iter().flat_map(|placed| placed.body.apgcodes())
    }

    /// Each apgcode in the settled pattern, with the number of objects that have it, the commonest first.
    pub fn census(&self) -> Vec<(String, u64)> {
        let mut counts = BTreeMap::new();
        for apgcode in self.objects() {
            *counts.entry(apgcode.to_string()).or_default() += 1;
        }
        let mut census: Vec<(String, u64)> = counts.into_iter().collect();
        census.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        census
    }

    /// The population if every object were in its largest phase.
    pub fn peak_population(&self) -> u64 {
        self.bodies.iter().map(|placed| placed.body.peak_population()).sum()
    }

    /// The period of the whole settled pattern, and how far it moves in one period. `None` if the pattern is empty, if
    /// its objects have different velocities, or if the period overflows 64 bits.
    pub(super) fn motion(&self) -> Option<(u64, Point)> {
        // `self.bodies` are the settled pattern's repeating clusters of cells.
        let first = self.bodies.first().filter(|first| self.bodies.iter().all(|body| body.keeps_pace_with(first)))?;
        let mut period: i64 = 1;
        for body in &self.bodies {
            period = period.checked_mul(body.period() / body.period().gcd(&period))?;
        }
        let laps = period / first.period();
        let shift = first.body.cycle.shift;
        Some((period as u64, Point::new(laps * shift.x, laps * shift.y)))
    }

    /// The number of live cells that the settled objects have in `generation`.
    pub(super) fn population(&self, generation: u64) -> usize {
        self.bodies.iter().map(|body| body.cells(generation).len()).sum()
    }

    /// The cells of the objects in `generation`, sorted, as if they had always been there.
    pub fn cells(&self, generation: u64) -> Vec<Point> {
        self.cells_with_states(generation)
    }

    /// The cells of the objects in `generation`, sorted and with their states, as if they had always been there.
    pub fn cells_with_states<C: Cell>(&self, generation: u64) -> Vec<C> {
        let mut cells: Vec<C> = self.bodies.iter().flat_map(|body| body.cells_with_states(generation)).collect();
        cells.sort_unstable();
        cells
    }
}
