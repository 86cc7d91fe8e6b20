//! Following escaping spaceships by arithmetic, since stepping them would take most of a soup's time.
//!
//! A known spaceship with nothing near it is *lifted*: erased from the field, and kept as a place and a time. It is
//! *landed*, or put back, before anything can touch it, which keeps every generation exact. No two lifted ships can
//! ever meet, so only the field can threaten one.

use std::sync::Arc;

use glidefield_model::{Point, Rect};

use super::catalogue::{Catalogue, LONGEST_SHIP};
use super::field::Field;
use super::kernel::PASS;
use super::object::Placed;

/// The generations between checks of the lifted spaceships. The fewer they are, the sooner a ship can be lifted.
pub(super) const BETWEEN_CHECKS: u64 = 16;

/// Nothing that is farther than this from a spaceship's way can touch it before the next check. Nothing spreads by more
/// than a cell a generation, and cells three apart share no neighbour.
const ACTIVE_CLEARANCE: i64 = BETWEEN_CHECKS as i64 + 2;
/// The clearance that a spaceship needs from cells that sleep. Its own changes are ignored as it is lifted. They wake
/// what is within one pass's reach, and that area stays empty, since it sees no cell within a second pass's reach.
const SLEEPING_CLEARANCE: i64 = 2 * PASS as i64;
/// The farthest that two cells which one spaceship has changed are expected to be apart.
const MAX_SHIP_SIZE: i64 = 10;

struct EscapingShip {
    ship: Placed,
    /// Nothing can touch it up to this generation.
    safe_until: u64,
}

#[derive(Default)]
pub(super) struct LiftedShips {
    all: Vec<EscapingShip>,
    /// Newborn cells that may belong to spaceships. It is a field only so that its allocation is reused.
    suspects: Vec<Point>,
}

impl LiftedShips {
    pub(crate) fn clear(&mut self) {
        self.all.clear();
    }

    pub(crate) fn ships(&self) -> impl ExactSizeIterator<Item = &Placed> {
        self.all.iter().map(|escaping| &escaping.ship)
    }

    pub(crate) fn population(&self, now: u64) -> u64 {
        self.ships().map(|ship| ship.cells(now).len() as u64).sum()
    }

    /// Lifts the known spaceships that are in the clear, just after a pass. Returns how many cells they have.
    pub(crate) fn lift(&mut self, field: &mut Field, catalogue: &Catalogue, now: u64) -> u64 {
        field.find_lone_changes(&mut self.suspects);
        let mut lifted = 0;
        while let Some(cell) = self.suspects.pop() {
            // Most fail this test, which is the quickest.
            let spot = Rect::spanning(cell, cell);
            if field.has_changed_within(&around(spot, ACTIVE_CLEARANCE), Some(&around(spot, MAX_SHIP_SIZE))) {
                continue;
            }
            let Some((corner, stamp)) = field.stamp_at(cell) else { continue };
            let known = catalogue.small().get(&stamp).filter(|body| body.cycle.phases.len() as u64 <= LONGEST_SHIP);
            let Some(body) = known.filter(|body| body.moves()) else { continue };
            let own = body.cycle.phases[0].len();
            let ship = Placed { body: Arc::clone(body), corner, since: now };
            if is_clear(field, swept_box(&ship, now), Some(&ship.reach(now - PASS as u64, now)), own)
                && !self.ships().any(|other| other.path_from(now).may_meet(&ship.path_from(now)))
            {
                field.set(ship.cells(now), false);
                self.all.push(EscapingShip { ship, safe_until: now + BETWEEN_CHECKS });
                lifted += own as u64;
            }
        }
        lifted
    }

    /// Puts back the ships that something might touch before the next check. Returns how many cells they have.
    pub(crate) fn land_threatened(&mut self, field: &mut Field, now: u64) -> u64 {
        let mut at = 0;
        let mut extent = None;
        let mut landed = 0;
        while let Some(escaping) = self.all.get_mut(at) {
            at += 1;
            if escaping.safe_until >= now + BETWEEN_CHECKS {
                continue;
            }
            extent = extent.or_else(|| field.extent());
            let way = swept_box(&escaping.ship, now);
            let spare = extent.map_or(0, |extent| way.distance(&extent) - ACTIVE_CLEARANCE - 1);
            // Neither the ship nor the field's edge moves by more than a cell a generation.
            escaping.safe_until = now + BETWEEN_CHECKS + spare.max(0) as u64 / 2;
            let is_safe = if spare >= 0 {
                true
            } else if landed == 0 {
                is_clear(field, way, None, 0)
            } else {
                // The last pass's changes leave out any ship that has landed since, so every cell counts as a threat.
                !field.has_more_within(&around(way, ACTIVE_CLEARANCE), 0)
            };
            if !is_safe {
                let ship = self.all.swap_remove(at - 1).ship;
                field.set(ship.cells(now), true);
                landed += ship.cells(now).len() as u64;
                // The other ships were safe only from what was on the field before, so all are checked again.
                for other in &mut self.all {
                    other.safe_until = 0;
                }
                at = 0;
                extent = None;
            }
        }
        landed
    }

    pub(crate) fn land_all(&mut self, field: &mut Field, now: u64) {
        for escaping in self.all.drain(..) {
            field.set(escaping.ship.cells(now), true);
        }
    }
}

/// A box that holds a spaceship from the last pass to the next check.
fn swept_box(ship: &Placed, now: u64) -> Rect {
    ship.reach(now - PASS as u64, now + BETWEEN_CHECKS)
}

/// Whether nothing on the field can touch a spaceship within the box `way`. For a ship that is still on the field,
/// `cells` is its population, and `own` holds its own changes.
///
/// Where nothing changed in the last pass, nothing will in the next, until a change spreads to there.
fn is_clear(field: &Field, way: Rect, own: Option<&Rect>, cells: usize) -> bool {
    !field.has_changed_within(&around(way, ACTIVE_CLEARANCE), own)
        && !field.has_more_within(&around(way, SLEEPING_CLEARANCE), cells)
}

fn around(Rect { min, max }: Rect, margin: i64) -> Rect {
    Rect { min: min.offset(-margin, -margin), max: max.offset(margin, margin) }
}
