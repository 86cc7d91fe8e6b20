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

use super::ash::{Ash, clusters};
use super::catalogue::{Catalogue, LONGEST_SHIP};
use super::escaping_ships::{BETWEEN_CHECKS, LiftedShips};
use super::field::Field;
use super::kernel::PASS;
use super::object::{PeriodicCluster, Placed};
use super::{series, shape};

/// The generations between *looks*, at which the activity is sampled and spaceships may be lifted. A glider moves
/// 8 cells in that time.
pub const LOOK: u64 = 32;
/// The longest rhythm that is noticed, in looks: enough for any period up to this.
const LONGEST_RHYTHM: usize = 128;
/// A rhythm is trusted once it has held for this many looks. A proof that fails costs about as much as they do.
const STEADY_LOOKS: usize = 6;
/// The generations between searches for a rhythm.
const BETWEEN_RHYTHM_CHECKS: u64 = 4 * LOOK;
/// Activity is not recorded before this generation. Most soups have fallen asleep by then.
const FIRST_RECORDED: u64 = 256;
/// The most times that failed proofs double the wait for the next one.
const MAX_BACKOFF_DOUBLINGS: u32 = 5;
/// A mix of oscillators can have a common period too long to detect. So a proof is also tried with no rhythm, at this
/// generation and at each doubling of it.
const FIRST_FORCED_PROOF: u64 = 49_152;
/// The span of a forced proof.
const FORCED_PROOF_GENERATIONS: u64 = 256;
/// A forced proof is skipped if the field has more cells than this.
const FORCED_PROOF_MAX_CELLS: u64 = 16_384;

/// How a run ended.
pub enum Fate {
    /// It was proved to have settled, into this ash.
    Settled(Ash),
    /// It had not settled by the last generation.
    Active,
    /// It was stopped from outside, so nothing is known of its end.
    Cancelled,
}

/// A plane under a rule without B0, to be used for one pattern after another.
pub struct Arena {
    rule: TwoStateRule,
    field: Field,
    catalogue: Catalogue,
    generation: u64,
    lifted: LiftedShips,
    /// How many cells changed in the pass before each look. Once all is settled, this repeats.
    activity: Vec<u64>,
    /// No proof but a forced one is tried before this generation.
    retry_at: u64,
    /// How many proofs have failed since the activity last had no rhythm, up to [`MAX_BACKOFF_DOUBLINGS`].
    failed_proofs: u32,
    /// The generations by which the search for a rhythm is put off. Each proof that fails puts the next a pass later,
    /// since in some of its phases an object may have sparks that stand apart, and do not repeat.
    rhythm_delay: u64,
    /// The generation of the next forced proof: see [`FIRST_FORCED_PROOF`].
    next_forced_proof: u64,
}

impl Arena {
    /// The farthest from the origin that a pattern may start. Meetings are foreseen in floating point.
    pub const REACH: i64 = 1 << 40;

    /// An empty plane at generation 0, with a catalogue that knows no bodies yet.
    pub fn new(rule: TwoStateRule, instructions: InstructionSet) -> Self {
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

    /// Starts again from `cells`, as they are in `generation`.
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
        self.field.set(cells.iter().copied(), true);
    }

    pub(super) fn rule(&self) -> &TwoStateRule {
        &self.rule
    }

    /// The bodies that it has learnt. They are kept from one pattern to the next.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The body that the sorted `cells` make, if they soon repeat. The catalogue learns here every spaceship that an
    /// earlier pattern could have taught it to lift, so that what follows does not depend on earlier patterns.
    pub(super) fn study(&mut self, cells: &[Point]) -> Option<Arc<PeriodicCluster>> {
        let mut cells = cells.to_vec();
        shape::normalise(&mut cells);
        self.catalogue.study(&cells, LONGEST_SHIP)
    }

    /// The live cells now, with those of the spaceships that have been lifted off the field.
    pub fn population(&self) -> u64 {
        self.field.population() + self.lifted.population(self.generation)
    }

    /// Whether the population is over `most`.
    pub fn has_more_than(&self, most: u64) -> bool {
        self.field.population_bound() + self.lifted.population(self.generation) > most && self.population() > most
    }

    /// Every cell, in no particular order, and the generation.
    pub fn moment(&self) -> (Vec<Point>, u64) {
        let mut cells = self.field.cells();
        cells.extend(self.lifted.ships().flat_map(|ship| ship.cells(self.generation)));
        (cells, self.generation)
    }

    /// Steps until the pattern is proved to have settled, or to generation `last`, which is a whole number of passes.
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

    /// The generations over which to try a proof now, if one is due.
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
        let Some(looks) = series::rhythm(&self.activity, LONGEST_RHYTHM, STEADY_LOOKS) else {
            self.failed_proofs = 0;
            return None;
        };
        // The cells may take several times as long to repeat as their activity does.
        Some((looks as u64 * LOOK) << self.failed_proofs.saturating_sub(1))
    }

    /// Puts off the next proof, after one has failed.
    fn back_off(&mut self) {
        self.retry_at = self.generation + (LOOK << self.failed_proofs);
        self.failed_proofs = (self.failed_proofs + 1).min(MAX_BACKOFF_DOUBLINGS);
        self.rhythm_delay = (self.rhythm_delay + PASS as u64) % BETWEEN_RHYTHM_CHECKS;
    }

    /// Tries to prove that the pattern has settled by now, into objects whose periods are at most `span`. It steps by
    /// at least `span` generations, whether or not the proof succeeds.
    pub fn prove(&mut self, span: u64) -> Option<Ash> {
        let since = self.generation;
        let mut bodies = Vec::with_capacity(64);
        bodies.extend(self.lifted.ships().cloned());
        self.trace(span);
        // A ship that had to be put back on the field may be about to hit something.
        if bodies.len() != self.lifted.ships().len() {
            return None;
        }
        let span = self.generation - since;
        let catalogue = &mut self.catalogue;
        let [cells, envelope] = self.field.take_stamps(|corner, stamp| {
            bodies.push(Placed { body: catalogue.study_stamp(stamp, span)?, corner, since });
            Some(())
        })?;
        for mut cells in clusters(cells, envelope) {
            let corner = shape::normalise(&mut cells);
            bodies.push(Placed { body: catalogue.study(&cells, span)?, corner, since });
        }
        Ash::of(bodies, since, span)
    }

    /// Steps by `span` generations, and splits the pattern into parts that were never near one another in that time.
    /// Returns the apgcodes of the parts that soon repeat, and the sorted cells of each other part.
    pub(super) fn take_apart(&mut self, span: u64) -> (Vec<Arc<str>>, Vec<Vec<Point>>) {
        self.lifted.land_all(&mut self.field, self.generation);
        self.trace(span);
        let mut objects = Vec::new();
        let mut unsettled_parts = Vec::new();
        for part in clusters(self.field.cells(), self.field.envelope()) {
            match self.study(&part) {
                Some(body) => objects.extend(body.apgcodes().cloned()),
                None => unsettled_parts.push(part),
            }
        }
        (objects, unsettled_parts)
    }

    /// Steps by at least `span` generations, while the field records its envelope.
    fn trace(&mut self, span: u64) {
        let end = self.generation + span;
        self.field.start_trace();
        while self.generation < end {
            self.pass();
        }
        self.field.end_trace();
    }

    /// The population now, and then after each pass.
    pub(super) fn populations(&mut self) -> impl Iterator<Item = i64> {
        let mut on_field = self.field.population() as i64;
        std::iter::repeat_with(move || {
            let population = on_field + self.lifted.population(self.generation) as i64;
            on_field += self.pass() as i64 + self.field.gain();
            if self.generation.is_multiple_of(LOOK) {
                on_field -= self.lift() as i64;
            }
            population
        })
    }

    /// The first generation from which a pattern holds nothing but its `ash`. It was `start` in generation `from`, and
    /// if it had settled by then, the answer is 0.
    pub fn lifespan(&mut self, start: &[Point], mut from: u64, ash: &Ash) -> u64 {
        let differs = |generation: u64, cells: &mut Vec<Point>| {
            if cells.len() != ash.population(generation) {
                return true;
            }
            cells.sort_unstable();
            *cells != ash.cells(generation)
        };
        // The last generation that differs is closed in on: by long strides, then by passes, then one at a time.
        let mut cells = start.to_vec();
        let mut end = ash.since();
        for stride in [4 * LOOK, PASS as u64] {
            self.load(&cells, from);
            while self.generation < end {
                if self.generation.is_multiple_of(stride)
                    && let (mut now, _) = self.moment()
                    && differs(self.generation, &mut now)
                {
                    from = self.generation;
                    cells = now;
                }
                self.pass();
                if self.generation.is_multiple_of(LOOK) {
                    self.lift();
                }
            }
            end = from + stride;
        }
        let mut lifespan = 0;
        cells.sort_unstable();
        for generation in from..end {
            if differs(generation, &mut cells) {
                lifespan = generation + 1;
            }
            cells = shape::step(&cells, &self.rule);
        }
        lifespan
    }

    /// Steps by one pass. Returns how many cells of threatened spaceships were first put back on the field.
    fn pass(&mut self) -> u64 {
        let is_check_due = self.generation.is_multiple_of(BETWEEN_CHECKS);
        let landed = if is_check_due { self.lifted.land_threatened(&mut self.field, self.generation) } else { 0 };
        self.field.pass();
        self.generation += PASS as u64;
        landed
    }

    /// Lifts the spaceships that are in the clear, and returns how many cells they have.
    fn lift(&mut self) -> u64 {
        self.lifted.lift(&mut self.field, &self.catalogue, self.generation)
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
