//! Running a small pattern until it is proved to have settled.
//!
//! An [`Arena`] steps a [`Field`] in passes of four generations, and lifts escaping spaceships off it, so that what
//! stays can fall asleep. The field and the lifted ships together are always the exact pattern.
//!
//! The proof, which `ash.rs` explains, is costly, so this module chooses when to try it: when the field is asleep; when
//! its *activity*, the number of cells that a pass changes, has a *rhythm*, which is to say that it repeats; and at a
//! few fixed generations whatever the activity does. Failed proofs are retried with exponential backoff. These choices
//! decide only how soon the ash is found, and never what it is.

use std::sync::Arc;

use glidefield_engine::Cancel;
use glidefield_model::{Point, TwoStateRule};
use glidefield_vector::InstructionSet;

use super::any_arena::AnyArena;
use super::ash::{Ash, clusters};
use super::catalogue::{Catalogue, LONGEST_SHIP};
use super::escaping_ships::{BETWEEN_CHECKS, LiftedShips};
use super::field::Field;
use super::kernel::PASS;
use super::object::{PeriodicCluster, Placed};
use super::{series, shape};

/// The generations between *looks*: the pauses at which the changed cells are counted, and escaping spaceships may be
/// taken off the board. A glider moves 8 cells in that time.
pub const LOOK: u64 = 32;
/// The longest period that is noticed in the counts of changed cells, in samples (one every `LOOK` generations). That
/// is enough for any oscillator whose period in generations is at most this.
const LONGEST_RHYTHM: usize = 128;
/// The count of changed cells is taken to be periodic once it has repeated for this many samples. A failed proof that
/// the pattern has settled costs about as much as stepping through them.
const STEADY_LOOKS: usize = 6;
/// The generations between tests of whether the count of changed cells has become periodic.
const BETWEEN_RHYTHM_CHECKS: u64 = 4 * LOOK;
/// The count of changed cells is not recorded before this generation. Most soups have stopped changing by then.
const FIRST_RECORDED: u64 = 256;
/// Each failed proof that the pattern has settled doubles the wait for the next proof, up to this many times.
const MAX_BACKOFF_DOUBLINGS: u32 = 5;
/// A mix of oscillators can have a common period too long to detect. So a proof that the pattern has settled is also
/// tried when no period is seen: at this generation, and at each doubling of it.
const FIRST_FORCED_PROOF: u64 = 49_152;
/// The generations that are watched by a forced proof: an attempt, at a fixed generation, to prove that the pattern has
/// settled.
const FORCED_PROOF_GENERATIONS: u64 = 256;
/// A forced proof (an attempt, at a fixed generation, to prove that the pattern has settled) is skipped if the board
/// has more live cells than this.
const FORCED_PROOF_MAX_CELLS: u64 = 16_384;

/// How a run of a pattern ended.
pub enum Fate {
    /// The pattern was proved to have settled into these objects, which repeat and never meet.
    Settled(Ash),
    /// The pattern had not been proved to have settled by the last generation that was asked for.
    Active,
    /// The run was cancelled, so nothing is known of how the pattern ends.
    Cancelled,
}

/// An unbounded plane that runs a small pattern until the pattern is proved to have settled. It is reused for one
/// pattern after another. The rule must not have B0 (birth with no live neighbours).
pub struct Arena {
    rule: TwoStateRule,
    field: Field,
    catalogue: Catalogue,
    generation: u64,
    /// The escaping spaceships that were taken off the board, and are followed by arithmetic.
    lifted: LiftedShips,
    /// How many cells changed over four generations, sampled every `LOOK` generations. Once the pattern has settled,
    /// this series repeats.
    activity: Vec<u64>,
    /// After a failed proof that the pattern has settled, no other is tried before this generation, except those forced
    /// at fixed generations.
    retry_at: u64,
    /// How many proofs that the pattern has settled have failed since the count of changed cells was last seen not to
    /// repeat, up to [`MAX_BACKOFF_DOUBLINGS`].
    failed_proofs: u32,
    /// The generations by which each test for a repeating count of changed cells is put off. Each failed proof of
    /// settling adds four, since in some of its phases an object may have sparks (short-lived cells) that stand apart,
    /// and do not repeat alone.
    rhythm_delay: u64,
    /// The next generation at which a proof of settling is tried even if no period is seen: see [`FIRST_FORCED_PROOF`].
    next_forced_proof: u64,
}

impl Arena {
    /// The farthest from the origin that a pattern may start, in cells. The limit exists because collisions are
    /// predicted in floating point.
    pub const REACH: i64 = 1 << 40;

    /// The generations by which [`Self::stride`] steps.
    pub const STRIDE: u64 = PASS as u64;

    /// An empty plane at generation 0, stepped under `rule` with the given SIMD `instructions`. Its cache of known
    /// objects starts empty.
    pub fn new(rule: TwoStateRule, instructions: InstructionSet) -> Self {
        // `lifted` holds escaping spaceships that are taken off the board, and `activity` holds counts of changed
        // cells. The last four fields schedule the attempts to prove that a pattern has settled.
        Self {
            rule,
            field: Field::new(&rule, instructions),
            catalogue: Catalogue::new(rule),
            generation: 0,
            lifted: LiftedShips::default(),
            activity: Vec::new(),
            retry_at: 0,
            failed_proofs: 0,
            rhythm_delay: 0,
            next_forced_proof: FIRST_FORCED_PROOF,
        }
    }

    /// Replaces the pattern by the live `cells`, and sets the current generation to `generation`. The cache of known
    /// objects is kept. The escaping spaceships (`lifted`), the counts of changed cells (`activity`), and the schedule
    /// of attempts to prove that the pattern has settled are all reset.
    pub fn load(&mut self, cells: &[Point], generation: u64) {
        self.field.clear();
        self.lifted.clear();
        self.activity.clear();
        self.generation = generation;
        self.retry_at = 0;
        self.failed_proofs = 0;
        self.rhythm_delay = 0;
        let multiple = generation.div_ceil(FIRST_FORCED_PROOF).next_power_of_two();
        self.next_forced_proof = FIRST_FORCED_PROOF.saturating_mul(multiple);
        // `true` makes the cells live.
        self.field.set(cells.iter().copied(), true);
    }

    /// The cache of the repeating clusters met so far, which is kept from one pattern to the next.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The number of live cells now, including those of the escaping spaceships that were taken off the board.
    pub fn population(&self) -> u64 {
        self.field.population() + self.lifted.population(self.generation)
    }

    /// Whether the population is over `most`. A cheap upper bound is tried before the cells are counted.
    pub fn has_more_than(&self, most: u64) -> bool {
        self.field.population_bound() + self.lifted.population(self.generation) > most && self.population() > most
    }

    /// Every live cell now, in no particular order, and the current generation. Spaceships that were taken off the
    /// board are included.
    pub fn moment(&self) -> (Vec<Point>, u64) {
        let mut cells = self.field.cells();
        cells.extend(self.lifted.ships().flat_map(|ship| ship.cells(self.generation)));
        (cells, self.generation)
    }

    /// Whether `cell` is live now.
    pub fn is_live(&self, cell: Point) -> bool {
        self.field.is_live(cell) || self.lifted.ships().any(|ship| ship.cells(self.generation).any(|own| own == cell))
    }

    /// Steps by [`Self::STRIDE`] generations, without asking whether the pattern has settled.
    pub fn stride(&mut self) {
        self.pass();
    }

    /// Steps until the pattern is proved to have settled, until generation `last`, or until cancelled, and says which
    /// happened. `last` must be a multiple of four, since four generations are stepped at a time. Every `LOOK`
    /// generations it records how many cells are changing (`activity`), and every second time it takes escaping
    /// spaceships off the board (`lift`).
    pub fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate {
        while self.generation < last {
            self.pass();
            if self.generation.is_multiple_of(LOOK) {
                if self.generation >= FIRST_RECORDED {
                    self.activity.push(self.field.activity());
                }
                if self.generation.is_multiple_of(2 * LOOK) {
                    self.lift();
                }
                if cancel.is_cancelled() {
                    return Fate::Cancelled;
                }
            }
            if let Some(span) = self.due_proof_span()
                && self.generation + span <= last
            {
                if let Some(ash) = self.prove(span) {
                    return Fate::Settled(ash);
                }
                self.back_off();
            }
        }
        Fate::Active
    }

    /// Decides whether to try now to prove that the pattern has settled, and returns how many generations the proof
    /// should watch. A proof is due at certain fixed generations, when the board has stopped changing, and when the
    /// count of changed cells repeats. `None` means that no proof is due.
    fn due_proof_span(&mut self) -> Option<u64> {
        if self.generation >= self.next_forced_proof {
            self.next_forced_proof = self.next_forced_proof.saturating_mul(2);
            let is_small = self.field.population() <= FORCED_PROOF_MAX_CELLS;
            return is_small.then_some(FORCED_PROOF_GENERATIONS);
        }
        if self.generation < self.retry_at {
            return None;
        }
        if self.field.is_asleep() {
            return Some(PASS as u64);
        }
        if self.generation % BETWEEN_RHYTHM_CHECKS != self.rhythm_delay {
            return None;
        }
        // `activity` has the count of changed cells for every `LOOK` generations, and `rhythm` finds the period of
        // those counts, in samples.
        let Some(looks) = series::rhythm(&self.activity, LONGEST_RHYTHM, STEADY_LOOKS) else {
            self.failed_proofs = 0;
            return None;
        };
        // The cells may take several times as long to repeat as the count of changed cells does, so repeated failures
        // double the generations to watch.
        Some((looks as u64 * LOOK) << self.failed_proofs.saturating_sub(1))
    }

    /// After a failed proof that the pattern has settled, puts off the next attempt, for twice as long each time up to
    /// a limit. The next attempt also starts in another phase.
    fn back_off(&mut self) {
        self.retry_at = self.generation + (LOOK << self.failed_proofs);
        self.failed_proofs = (self.failed_proofs + 1).min(MAX_BACKOFF_DOUBLINGS);
        self.rhythm_delay = (self.rhythm_delay + PASS as u64) % BETWEEN_RHYTHM_CHECKS;
    }

    /// Tries to prove that the pattern has settled by now, into objects that never meet and whose periods are at most
    /// `span` generations. Returns those objects, or `None` if the proof fails. Either way, the pattern is stepped by
    /// at least `span` generations.
    pub fn prove(&mut self, span: u64) -> Option<Ash> {
        let since = self.generation;
        // `bodies` are the clusters of cells that repeat alone.
        let mut bodies = Vec::with_capacity(64);
        bodies.extend(self.lifted.ships().cloned());
        self.trace(span);
        // Escaping spaceships are kept off the board until something comes near. If a ship has just had to be put back,
        // it may be about to hit something, so the pattern is not proved to have settled.
        if bodies.len() != self.lifted.ships().len() {
            return None;
        }
        let span = self.generation - since;
        let catalogue = &mut self.catalogue;
        // Look up each cluster of at most 16 × 16 cells by its bitmap. For the larger clusters, `cells` gets their
        // starting cells, and `envelope` gets every cell that they had live at any time.
        let [cells, envelope] = self.field.take_stamps(|corner, stamp| {
            bodies.push(Placed { body: catalogue.study_stamp(stamp, span)?, corner, since });
            Some(())
        })?;
        for mut cells in clusters(cells, envelope, 1) {
            let corner = shape::normalise(&mut cells);
            bodies.push(Placed { body: catalogue.study(&cells, span)?, corner, since });
        }
        Ash::of(bodies, since, span)
    }

    /// Steps by at least `span` generations, while the board records its envelope: every cell that is live in any of
    /// those generations.
    fn trace(&mut self, span: u64) {
        let end = self.generation + span;
        self.field.start_trace();
        while self.generation < end {
            self.pass();
        }
        self.field.end_trace();
    }

    /// Steps by four generations. Spaceships that were taken off the board, and that something may soon touch, are
    /// first put back. Returns how many cells those spaceships have.
    fn pass(&mut self) -> u64 {
        let is_check_due = self.generation.is_multiple_of(BETWEEN_CHECKS);
        let landed = if is_check_due { self.lifted.land_threatened(&mut self.field, self.generation) } else { 0 };
        self.field.pass();
        self.generation += PASS as u64;
        landed
    }

    /// Takes the known spaceships that have nothing near them off the board, to follow them by arithmetic. Returns how
    /// many cells they have.
    fn lift(&mut self) -> u64 {
        self.lifted.lift(&mut self.field, &self.catalogue, self.generation)
    }
}

impl AnyArena for Arena {
    type Cell = Point;

    fn range(&self) -> i64 {
        1
    }

    fn load(&mut self, cells: &[Point], generation: u64) {
        self.load(cells, generation);
    }

    fn population(&self) -> u64 {
        self.population()
    }

    fn has_more_than(&self, most: u64) -> bool {
        self.has_more_than(most)
    }

    fn moment(&self) -> (Vec<Point>, u64) {
        self.moment()
    }

    fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate {
        self.settle(last, cancel)
    }

    fn prove(&mut self, span: u64) -> Option<Ash> {
        self.prove(span)
    }

    fn run_to(&mut self, generation: u64) {
        while self.generation < generation {
            self.pass();
            if self.generation.is_multiple_of(LOOK) {
                self.lift();
            }
        }
    }

    fn stepped(&mut self, cells: &[Point], _: u64) -> Vec<Point> {
        shape::step(cells, &self.rule)
    }

    /// The limit on the period covers every spaceship that may have been cached from an earlier pattern, and so be
    /// taken off the board. The rest of the run therefore does not depend on earlier patterns.
    fn study(&mut self, cells: &[Point]) -> Option<Arc<PeriodicCluster>> {
        let mut cells = cells.to_vec();
        shape::normalise(&mut cells);
        self.catalogue.study(&cells, LONGEST_SHIP)
    }

    fn objects_in(&mut self, placed: &Placed) -> Option<Vec<Placed>> {
        self.catalogue.parts(placed)
    }

    fn parts_after(&mut self, span: u64) -> Vec<Vec<Point>> {
        self.lifted.land_all(&mut self.field, self.generation);
        self.trace(span);
        clusters(self.field.cells(), self.field.envelope(), 1)
    }

    fn populations(&mut self, start: &[Point], skipped: u64) -> impl Iterator<Item = u64> {
        let cells = (0..skipped).fold(start.to_vec(), |cells, _| shape::step(&cells, &self.rule));
        self.load(&cells, 0);
        let mut on_field = self.field.population() as i64;
        std::iter::repeat_with(move || {
            // `self.lifted` holds the escaping spaceships that were taken off the board. Their cells count towards the
            // population too.
            let population = on_field as u64 + self.lifted.population(self.generation);
            // Add the cells of spaceships that were put back on the board, and the net births of the four generations.
            on_field += self.pass() as i64 + self.field.gain();
            if self.generation.is_multiple_of(LOOK) {
                on_field -= self.lift() as i64;
            }
            population
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(rows: &str, x: i64, y: i64) -> Vec<Point> {
        let row = |(y, row): (i64, &str)| {
            (x..).zip(row.bytes()).filter(|it| it.1 == b'o').map(|it| Point::new(it.0, y)).collect()
        };
        (y..).zip(rows.split('/')).flat_map::<Vec<_>, _>(row).collect()
    }

    /// Runs a known `ship` and some `other` cells beside a plain stepper. The ship must be lifted on the way.
    fn meet(arena: &mut Arena, ship: &str, other: Vec<Point>, generations: u64) {
        let mut plain = cells(ship, 0, 0);
        assert!(arena.study(&plain).unwrap().moves());
        plain.extend(&other);
        plain.sort_unstable();
        arena.load(&plain, 0);
        let mut was_lifted = false;
        for _ in 0..generations / PASS as u64 {
            arena.pass();
            if arena.generation.is_multiple_of(LOOK) {
                was_lifted |= arena.lift() > 0;
            }
            plain = (0..PASS).fold(plain, |cells, _| shape::step(&cells, &arena.rule));
        }
        let mut found = arena.moment().0;
        found.sort_unstable();
        assert!(was_lifted && found == plain, "{other:?}");
    }

    #[test]
    fn a_ship_is_put_back_before_it_touches_what_sleeps() {
        let mut arena = Arena::new(TwoStateRule::CONWAY, InstructionSet::best());
        for (x, y) in (36..44).flat_map(|x| (x - 9..x + 9).map(move |y| (x, y))) {
            meet(&mut arena, ".o/..o/ooo", cells(if y % 2 == 0 { "ooo" } else { "o/o/o" }, x, y), 200);
        }
    }

    #[test]
    fn a_ship_is_put_back_before_light_can_reach_it() {
        let mut arena = Arena::new("B2/S".parse().unwrap(), InstructionSet::best());
        // These two are too close to each other to be lifted.
        for x in 120..160 {
            meet(&mut arena, "o/.o/.o/o", [0, 9].map(|y| cells(".o/o/o/.o", x, y)).concat(), x as u64 / 2 + 12);
        }
    }
}
