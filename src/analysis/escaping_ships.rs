//! Escaping spaceships would take most of the time, so they are lifted off the field and followed by arithmetic. One
//! is put back before anything can touch it, which keeps every generation exact.

use std::sync::Arc;

use glidefield_model::{Point, Rect};

use super::catalogue::{Catalogue, LONGEST_SHIP};
use super::field::Field;
use super::kernel::PASS;
use super::object::Placed;

/// The generations between checks of the spaceships that have been lifted. The fewer, the sooner one can be.
pub(super) const WATCH: u64 = 16;

/// Nothing that is farther than this from a spaceship's way can touch it before the next check. Nothing spreads by more
/// than a cell a generation, and cells three apart share no neighbour.
const FAR: i64 = WATCH as i64 + 2;
/// The same for cells that sleep. A spaceship's own changes are ignored as it is lifted. They wake what is within a pass's
/// reach, and that stays empty, since it sees no cell within another.
const NEAR: i64 = 2 * PASS as i64;
/// The farthest that two cells which one spaceship has changed are expected to be apart.
const SIZE: i64 = 10;

struct EscapingShip {
    ship: Placed,
    /// Nothing can touch it up to this generation.
    safe_until: u64,
}

#[derive(Default)]
pub(super) struct Flights {
    all: Vec<EscapingShip>,
    suspects: Vec<Point>,
}

impl Flights {
    pub(crate) fn clear(&mut self) {
        self.all.clear();
    }

    pub(crate) fn ships(&self) -> impl ExactSizeIterator<Item = &Placed> {
        self.all.iter().map(|flight| &flight.ship)
    }

    pub(crate) fn population(&self, now: u64) -> u64 {
        self.ships().map(|ship| ship.cells(now).len() as u64).sum()
    }

    /// Lifts the known spaceships that are in the clear, just after a pass. Returns their cells' number.
    pub(crate) fn lift(&mut self, field: &mut Field, catalogue: &Catalogue, now: u64) -> u64 {
        field.find_lone_changes(&mut self.suspects);
        let mut lifted = 0;
        while let Some(cell) = self.suspects.pop() {
            // Most fail this test, which is the quickest.
            let spot = Rect::spanning(cell, cell);
            if field.has_changed_within(&around(spot, FAR), Some(&around(spot, SIZE))) {
                continue;
            }
            let Some((corner, stamp)) = field.stamp_at(cell) else { continue };
            let known = catalogue.small().get(&stamp).filter(|body| body.cycle.phases.len() as u64 <= LONGEST_SHIP);
            let Some(body) = known.filter(|body| body.moves()) else { continue };
            let (own, ship) = (body.cycle.phases[0].len(), Placed { body: Arc::clone(body), corner, since: now });
            if is_clear(field, way_of(&ship, now), Some(&ship.reach(now - PASS as u64, now)), own)
                && !self.ships().any(|other| other.glide(now).may_meet(&ship.glide(now)))
            {
                field.set(ship.cells(now), false);
                self.all.push(EscapingShip { ship, safe_until: now + WATCH });
                lifted += own as u64;
            }
        }
        lifted
    }

    /// Puts back those that something might touch before the next check. Returns their cells' number.
    pub(crate) fn land_threatened(&mut self, field: &mut Field, now: u64) -> u64 {
        let (mut at, mut extent, mut landed) = (0, None, 0);
        while let Some(flight) = self.all.get_mut(at) {
            at += 1;
            if flight.safe_until >= now + WATCH {
                continue;
            }
            extent = extent.or_else(|| field.extent());
            let way = way_of(&flight.ship, now);
            let spare = extent.map_or(0, |extent| way.distance(&extent) - FAR - 1);
            // Neither moves by more than a cell a generation.
            flight.safe_until = now + WATCH + spare.max(0) as u64 / 2;
            // The last pass knows nothing of one that has been put back since.
            let is_safe = match landed {
                _ if spare >= 0 => true,
                0 => is_clear(field, way, None, 0),
                _ => !field.has_more_within(&around(way, FAR), 0),
            };
            if !is_safe {
                let ship = self.all.swap_remove(at - 1).ship;
                field.set(ship.cells(now), true);
                // The others were safe only from what was on the field before.
                self.all.iter_mut().for_each(|flight| flight.safe_until = 0);
                (at, extent, landed) = (0, None, landed + ship.cells(now).len() as u64);
            }
        }
        landed
    }

    pub(crate) fn land_all(&mut self, field: &mut Field, now: u64) {
        self.all.drain(..).for_each(|flight| field.set(flight.ship.cells(now), true));
    }
}

/// A box that holds a spaceship from the last pass to the next check.
fn way_of(ship: &Placed, now: u64) -> Rect {
    ship.reach(now - PASS as u64, now + WATCH)
}

/// Whether nothing on the field can touch a spaceship on its `way`. If it is on the field itself, it has so many `cells`,
/// and its changes are within `own`.
///
/// Where nothing changed in the last pass, the next will be the same, until a change spreads to there.
fn is_clear(field: &Field, way: Rect, own: Option<&Rect>, cells: usize) -> bool {
    !field.has_changed_within(&around(way, FAR), own) && !field.has_more_within(&around(way, NEAR), cells)
}

fn around(Rect { min, max }: Rect, margin: i64) -> Rect {
    Rect { min: min.offset(-margin, -margin), max: max.offset(margin, margin) }
}
