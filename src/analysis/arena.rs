//! Running a small pattern until it settles.

use std::sync::Arc;

use glidefield_engine::Cancel;
use glidefield_model::{Point, TwoStateRule};
use glidefield_vector::InstructionSet;

use super::ash::{Ash, clusters};
use super::catalogue::{Catalogue, LONGEST_SHIP};
use super::escaping_ships::{Flights, WATCH};
use super::field::Field;
use super::kernel::PASS;
use super::object::{PeriodicCluster, Placed};
use super::{series, shape};

/// The generations between looks for spaceships to lift, and for a rhythm. A glider moves 8 cells in them.
pub const LOOK: u64 = 32;
/// The longest rhythm that is noticed, in looks: enough for any period up to this.
const LONGEST_RHYTHM: usize = 128;
/// A rhythm is trusted once it has held for so many looks. A proof that fails costs about as much as they do.
const STEADY: usize = 6;
/// Activity is not noted before this generation. Most soups have fallen asleep by then.
const FIRST_NOTED: u64 = 256;
/// Objects of several periods may together have too long a rhythm. So a proof is tried without one: at this generation and
/// each doubling of it, over so many generations, if the field has at most so many cells.
const BLIND: (u64, u64, u64) = (3 << 14, 256, 1 << 14);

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
    flights: Flights,
    /// The cells that changed in the pass before each look. Once all is settled, this repeats.
    activity: Vec<u64>,
    /// No proof is tried before this generation; and how many have failed since the activity last had no rhythm.
    retry: (u64, u32),
    /// How late a rhythm is looked for. Each proof that fails puts the next a pass later, since in some of its phases an
    /// object may have sparks that stand apart, and do not repeat.
    delay: u64,
    /// The generation of the next [`BLIND`] proof.
    blind: u64,
}

impl Arena {
    /// The farthest from the origin that a pattern may start. Meetings are foreseen in floating point.
    pub const REACH: i64 = 1 << 40;

    /// An empty plane at generation 0, with a catalogue that knows no bodies yet.
    pub fn new(rule: TwoStateRule, instructions: InstructionSet) -> Self {
        let (field, catalogue) = (Field::new(&rule, instructions), Catalogue::new(rule));
        let (generation, flights, activity, retry) = Default::default();
        Self { rule, field, catalogue, generation, flights, activity, retry, delay: 0, blind: BLIND.0 }
    }

    /// Starts again from `cells`, as they are in `generation`.
    pub fn load(&mut self, cells: &[Point], generation: u64) {
        self.field.clear();
        self.flights.clear();
        self.activity.clear();
        (self.generation, self.retry, self.delay) = (generation, (0, 0), 0);
        self.blind = BLIND.0.saturating_mul(generation.div_ceil(BLIND.0).next_power_of_two());
        self.field.set(cells.iter().copied(), true);
    }

    pub(super) fn rule(&self) -> &TwoStateRule {
        &self.rule
    }

    /// The bodies that it has learnt. They are kept from one pattern to the next.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The body of some sorted cells, if they soon repeat. It learns every spaceship that an earlier pattern could have
    /// taught it to lift, so that what follows does not depend on those.
    pub(super) fn study(&mut self, cells: &[Point]) -> Option<Arc<PeriodicCluster>> {
        let mut cells = cells.to_vec();
        shape::normalise(&mut cells);
        self.catalogue.study(&cells, LONGEST_SHIP)
    }

    /// The live cells now, with those of the spaceships that have been lifted off the field.
    pub fn population(&self) -> u64 {
        self.field.population() + self.flights.population(self.generation)
    }

    /// Whether the population is over `most`.
    pub fn has_more_than(&self, most: u64) -> bool {
        self.field.room() + self.flights.population(self.generation) > most && self.population() > most
    }

    /// Every cell, in no particular order, and the generation.
    pub fn moment(&self) -> (Vec<Point>, u64) {
        let mut cells = self.field.cells();
        cells.extend(self.flights.ships().flat_map(|ship| ship.cells(self.generation)));
        (cells, self.generation)
    }

    /// Steps until the pattern is proved to have settled, or to generation `last`, which is a whole number of passes.
    pub fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate {
        while self.generation < last {
            self.pass();
            let looks = self.generation.is_multiple_of(LOOK);
            if looks {
                if self.generation >= FIRST_NOTED {
                    self.activity.push(self.field.activity());
                }
                if self.generation.is_multiple_of(2 * LOOK) {
                    self.lift();
                }
                if cancel.is_cancelled() {
                    return Fate::Cancelled;
                }
            }
            let span = match self.field.is_asleep() {
                _ if self.generation >= self.blind => {
                    self.blind = self.blind.saturating_mul(2);
                    (self.field.population() <= BLIND.2).then_some(BLIND.1)
                }
                _ if self.generation < self.retry.0 => None,
                true => Some(PASS as u64),
                false if self.generation % (4 * LOOK) == self.delay => self.rhythm(),
                false => None,
            };
            if let Some(span) = span.filter(|span| self.generation + span <= last) {
                if let Some(ash) = self.prove(span) {
                    return Fate::Settled(ash);
                }
                self.retry = (self.generation + (LOOK << self.retry.1), (self.retry.1 + 1).min(5));
                self.delay = (self.delay + PASS as u64) % (4 * LOOK);
            }
        }
        Fate::Active
    }

    /// The generations over which to try a proof, if the activity repeats.
    fn rhythm(&mut self) -> Option<u64> {
        let Some(looks) = series::rhythm(&self.activity, LONGEST_RHYTHM, STEADY) else {
            self.retry.1 = 0;
            return None;
        };
        // The cells may take several times as long to repeat as their activity does.
        Some((looks as u64 * LOOK) << self.retry.1.saturating_sub(1))
    }

    /// Steps by at least `span` generations, and returns the ash if the pattern had settled, with no longer period,
    /// before the first of them.
    pub fn prove(&mut self, span: u64) -> Option<Ash> {
        let (since, mut bodies) = (self.generation, Vec::with_capacity(64));
        bodies.extend(self.flights.ships().cloned());
        self.trace(span);
        (bodies.len() == self.flights.ships().len()).then_some(())?;
        let (catalogue, span) = (&mut self.catalogue, self.generation - since);
        let [cells, envelope] = self.field.take_stamps(|corner, stamp| {
            catalogue.study_stamp(stamp, span).map(|body| bodies.push(Placed { body, corner, since }))
        })?;
        for mut cells in clusters(cells, envelope) {
            let corner = shape::normalise(&mut cells);
            bodies.push(Placed { body: catalogue.study(&cells, span)?, corner, since });
        }
        Ash::of(bodies, since, span)
    }

    /// Steps by `span` generations, and parts the cells that were never near one another in them. Returns the objects
    /// of those parts that soon repeat, and the cells of each of the others, sorted.
    pub(super) fn take_apart(&mut self, span: u64) -> (Vec<Arc<str>>, Vec<Vec<Point>>) {
        self.flights.land_all(&mut self.field, self.generation);
        self.trace(span);
        let (mut objects, mut parts) = (Vec::new(), clusters(self.field.cells(), self.field.envelope()));
        parts.retain(|part| {
            let body = self.study(part);
            objects.extend(body.iter().flat_map(|body| body.apgcodes()).cloned());
            body.is_none()
        });
        (objects, parts)
    }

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
        let mut grounded = self.field.population() as i64;
        std::iter::repeat_with(move || {
            let population = grounded + self.flights.population(self.generation) as i64;
            grounded += self.pass() as i64 + self.field.gain();
            if self.generation.is_multiple_of(LOOK) {
                grounded -= self.lift() as i64;
            }
            population
        })
    }

    /// The first generation from which a pattern holds nothing but its `ash`. It was `start` in generation `from`, and
    /// if it had settled by then, the answer is 0.
    pub fn lifespan(&mut self, start: &[Point], mut from: u64, ash: &Ash) -> u64 {
        let differs = |generation: u64, cells: &mut Vec<Point>| {
            cells.len() != ash.population(generation) || {
                cells.sort_unstable();
                *cells != ash.cells(generation)
            }
        };
        // The last generation that differs is closed in on: by long strides, then by passes, then one at a time.
        let (mut cells, mut end) = (start.to_vec(), ash.since());
        for stride in [4 * LOOK, PASS as u64] {
            self.load(&cells, from);
            while self.generation < end {
                if self.generation.is_multiple_of(stride)
                    && let (mut now, _) = self.moment()
                    && differs(self.generation, &mut now)
                {
                    (from, cells) = (self.generation, now);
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
            lifespan = if differs(generation, &mut cells) { generation + 1 } else { lifespan };
            cells = shape::step(&cells, &self.rule);
        }
        lifespan
    }

    /// Returns the cells that were put back on the field before it.
    fn pass(&mut self) -> u64 {
        let checks = self.generation.is_multiple_of(WATCH);
        let landed = if checks { self.flights.land_threatened(&mut self.field, self.generation) } else { 0 };
        self.field.pass();
        self.generation += PASS as u64;
        landed
    }

    fn lift(&mut self) -> u64 {
        self.flights.lift(&mut self.field, &self.catalogue, self.generation)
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
