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

/// The generations between checks that nothing is about to touch the spaceships that were taken off the board. The
/// shorter this interval is, the sooner a ship can be taken off.
pub(super) const BETWEEN_CHECKS: u64 = 16;

/// A changing cell that is farther than this many cells from a spaceship's path cannot touch the ship before the ship's
/// safety is next checked. Nothing spreads by more than a cell a generation, and cells three apart share no neighbour.
const ACTIVE_CLEARANCE: i64 = BETWEEN_CHECKS as i64 + 2;
/// The gap, in cells, that a spaceship needs from unchanging cells to be taken off the board. The test for taking a
/// ship off ignores the cells that the ship itself changed. Those changes cause the area within four cells to be
/// stepped by four generations, and that area stays empty, since it sees no cell within four more.
const SLEEPING_CLEARANCE: i64 = 2 * PASS as i64;
/// The farthest that two cells which one spaceship has changed are expected to be apart.
const MAX_SHIP_SIZE: i64 = 10;

/// A spaceship that was taken off the board, and is followed by arithmetic.
struct EscapingShip {
    ship: Placed,
    /// Nothing on the board can touch the spaceship up to this generation.
    safe_until: u64,
}

/// The escaping spaceships that were taken off the board, so that they need no stepping.
#[derive(Default)]
pub(super) struct LiftedShips {
    all: Vec<EscapingShip>,
    /// Scratch space for newborn cells that may belong to spaceships. It is kept here only so that its allocation is
    /// reused.
    suspects: Vec<Point>,
}

impl LiftedShips {
    pub(crate) fn clear(&mut self) {
        self.all.clear();
    }

    pub(crate) fn ships(&self) -> impl ExactSizeIterator<Item = &Placed> {
        self.all.iter().map(|escaping| &escaping.ship)
    }

    /// The live cells, in generation `now`, of all the spaceships that were taken off the board.
    pub(crate) fn population(&self, now: u64) -> u64 {
        self.ships().map(|ship| ship.cells(now).len() as u64).sum()
    }

    /// Erases from the board `field` each spaceship that `catalogue` knows and that has nothing near it, and follows
    /// the ship by arithmetic from generation `now`. Call this just after a step. Returns how many cells were erased.
    pub(crate) fn lift(&mut self, field: &mut Field, catalogue: &Catalogue, now: u64) -> u64 {
        field.find_lone_changes(&mut self.suspects);
        let mut lifted = 0;
        while let Some(cell) = self.suspects.pop() {
            // Skip this newborn cell if other cells changed near it, but too far away to be part of the same spaceship.
            // This is the quickest test for a lone spaceship, and most cells fail it.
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
                // `false` erases the ship's cells.
                field.set(ship.cells(now), false);
                self.all.push(EscapingShip { ship, safe_until: now + BETWEEN_CHECKS });
                lifted += own as u64;
            }
        }
        lifted
    }

    /// Puts back on the board `field`, as they are in generation `now`, the removed spaceships that something might
    /// touch before the next check. Returns how many cells were put back.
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
            // `spare` is how many cells farther the spaceship is from the board's cells than it needs to be. The ship
            // stays safe for half that many more generations, since neither the ship nor the edge of the board's cells
            // moves by more than a cell a generation.
            escaping.safe_until = now + BETWEEN_CHECKS + spare.max(0) as u64 / 2;
            let is_safe = if spare >= 0 {
                true
            } else if landed == 0 {
                // The spaceship was taken off the board, so it has no changed cells (`None`) and no live cells (0)
                // there that the test for nearby threats should ignore.
                is_clear(field, way, None, 0)
            } else {
                // A spaceship that was put back on the board since the last step is missing from that step's record of
                // changed cells. So treat every nearby live cell as a threat, changing or not.
                !field.has_more_within(&around(way, ACTIVE_CLEARANCE), 0)
            };
            if !is_safe {
                let ship = self.all.swap_remove(at - 1).ship;
                // `true` makes the ship's cells live.
                field.set(ship.cells(now), true);
                landed += ship.cells(now).len() as u64;
                // A spaceship has just been put back on the board, and may threaten the ships that are still off the
                // board. So have the safety of all those ships checked again.
                for other in &mut self.all {
                    other.safe_until = 0;
                }
                at = 0;
                extent = None;
            }
        }
        landed
    }

    /// Puts every removed spaceship back on the board `field`, as it is in generation `now`.
    pub(crate) fn land_all(&mut self, field: &mut Field, now: u64) {
        for escaping in self.all.drain(..) {
            field.set(escaping.ship.cells(now), true);
        }
    }
}

/// A rectangle that contains `ship` from four generations before `now` until the next check that nothing is about to
/// touch the spaceship.
fn swept_box(ship: &Placed, now: u64) -> Rect {
    ship.reach(now - PASS as u64, now + BETWEEN_CHECKS)
}

/// Whether nothing on the board `field` can touch, before the next check, a spaceship that stays within the rectangle
/// `way`. For a ship that is still on the board, `cells` is its population, and changes within `own` are its own and
/// are ignored. For a ship that was taken off, they are 0 and `None`.
///
/// Where nothing changed in the last step, nothing will in the next, until a change spreads to there.
fn is_clear(field: &Field, way: Rect, own: Option<&Rect>, cells: usize) -> bool {
    !field.has_changed_within(&around(way, ACTIVE_CLEARANCE), own)
        && !field.has_more_within(&around(way, SLEEPING_CLEARANCE), cells)
}

/// The rectangle, enlarged by `margin` cells on every side.
fn around(Rect { min, max }: Rect, margin: i64) -> Rect {
    Rect { min: min.offset(-margin, -margin), max: max.offset(margin, margin) }
}
