//! Running a small pattern until it settles.
//!
//! Escaping spaceships would take most of the time, so they are lifted off the field and followed by arithmetic. One
//! is put back before anything can touch it, which keeps every generation exact.

use std::sync::Arc;

use super::ash::Ash;
use super::field::Field;
use super::kernel::PASS;
use super::object::{Catalogue, Placed};
use super::{series, shape};
use crate::engine::Cancel;
use crate::model::{Point, Rect, Rule};
use crate::vector::InstructionSet;

/// The generations between looks for spaceships and for a rhythm. A glider moves 8 cells in them.
const LOOK: u64 = 32;
/// The longest rhythm that is noticed, in looks: enough for any period up to this.
const LONGEST_RHYTHM: usize = 128;
/// The most cells of a spaceship that is lifted, and how far from its first cell the others may lie.
const SHIP: (usize, i64) = (20, 6);

/// How a run ended.
pub enum Fate {
    Settled(Ash),
    /// It had not settled by the last generation.
    Active,
    Cancelled,
}

struct Flight {
    ship: Placed,
    /// Nothing can touch it up to this generation.
    safe_until: u64,
}

/// A plane under a rule without B0, to be used for one pattern after another.
pub struct Arena {
    rule: Rule,
    field: Field,
    catalogue: Catalogue,
    generation: u64,
    flights: Vec<Flight>,
    /// The cells that changed in the pass before each look. Once all is settled, this repeats.
    activity: Vec<u64>,
    /// No proof is tried before this generation; and how many have failed since the activity last had no rhythm.
    retry: (u64, u32),
    scratch: Vec<Point>,
}

fn grown(area: &Rect, margin: i64) -> Rect {
    Rect { min: area.min.offset(-margin, -margin), max: area.max.offset(margin, margin) }
}

impl Arena {
    /// The farthest from the origin that a pattern may start. Meetings are foreseen in floating point.
    pub const REACH: i64 = 1 << 40;

    pub fn new(rule: Rule, instructions: InstructionSet) -> Self {
        let (field, catalogue) = (Field::new(&rule, instructions), Catalogue::new(rule));
        let (generation, flights, activity, retry, scratch) = Default::default();
        Self { rule, field, catalogue, generation, flights, activity, retry, scratch }
    }

    /// Starts again from `cells`, which are all different, as they are in `generation`.
    pub fn load(&mut self, cells: &[Point], generation: u64) {
        self.field.clear();
        self.flights.clear();
        self.activity.clear();
        (self.generation, self.retry) = (generation, (0, 0));
        cells.iter().for_each(|&cell| self.field.flip(cell));
    }

    pub fn population(&self) -> u64 {
        let flying: usize = self.flights.iter().map(|flight| flight.ship.cells(self.generation).len()).sum();
        self.field.population() + flying as u64
    }

    /// Every cell, in no particular order.
    fn cells(&self) -> Vec<Point> {
        let mut cells = self.field.cells();
        cells.extend(self.flights.iter().flat_map(|flight| flight.ship.cells(self.generation)));
        cells
    }

    /// Steps until the pattern is proved to have settled, or to generation `last`, which is a whole number of passes.
    pub fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate {
        while self.generation < last {
            self.pass();
            let looks = self.generation.is_multiple_of(LOOK);
            if looks {
                self.look();
                if cancel.is_cancelled() {
                    return Fate::Cancelled;
                }
            }
            let span = match self.field.is_asleep() {
                _ if self.generation < self.retry.0 => None,
                true => Some(PASS as u64),
                false if looks => self.rhythm(),
                false => None,
            };
            if let Some(span) = span.filter(|span| self.generation + span <= last) {
                if let Some(ash) = self.prove(span) {
                    return Fate::Settled(ash);
                }
                self.retry = (self.generation + (LOOK << self.retry.1), (self.retry.1 + 1).min(5));
            }
        }
        Fate::Active
    }

    /// The generations over which to try a proof, if the activity repeats.
    fn rhythm(&mut self) -> Option<u64> {
        let Some(looks) = series::rhythm(&self.activity, LONGEST_RHYTHM, 3) else {
            self.retry.1 = 0;
            return None;
        };
        // The cells may take several times as long to repeat as their activity does.
        Some((looks as u64 * LOOK) << self.retry.1.saturating_sub(1))
    }

    /// Steps by at least `span` generations, and returns the ash if the pattern had settled, with no longer period,
    /// before the first of them.
    pub fn prove(&mut self, span: u64) -> Option<Ash> {
        let since = self.generation;
        let ships: Vec<Placed> = self.flights.iter().map(|flight| flight.ship.clone()).collect();
        let cells = self.field.cells();
        self.field.start_envelope();
        while self.generation < since + span {
            self.pass();
        }
        let envelope = self.field.take_envelope();
        (ships.len() == self.flights.len()).then_some(())?;
        Ash::prove(cells, envelope, ships, since..self.generation, &mut self.catalogue)
    }

    /// The first generation of `start` from which it holds nothing but its `ash`.
    pub fn lifespan(&mut self, start: &[Point], ash: &Ash) -> u64 {
        let differs = |generation: u64, cells: &mut Vec<Point>| {
            cells.len() != ash.population(generation) || {
                cells.sort_unstable();
                *cells != ash.cells(generation)
            }
        };
        // The last generation that differs is closed in on: by long strides, then by passes, then one at a time.
        let (mut from, mut cells, mut end) = (0, start.to_vec(), ash.since());
        for stride in [4 * LOOK, PASS as u64] {
            self.load(&cells, from);
            while self.generation < end {
                if self.generation.is_multiple_of(stride)
                    && let mut now = self.cells()
                    && differs(self.generation, &mut now)
                {
                    (from, cells) = (self.generation, now);
                }
                self.pass();
                if self.generation.is_multiple_of(LOOK) {
                    self.look();
                }
            }
            end = from + stride;
        }
        let mut lifespan = 0;
        for generation in from..end {
            lifespan = if differs(generation, &mut cells) { generation + 1 } else { lifespan };
            cells = shape::step(&cells, &self.rule);
        }
        lifespan
    }

    fn pass(&mut self) {
        let end = self.generation + PASS as u64;
        let mut at = 0;
        while let Some(flight) = self.flights.get_mut(at) {
            at += 1;
            if flight.safe_until < end {
                flight.safe_until = clearance(&self.field, &flight.ship, self.generation, 0, &mut self.scratch);
            }
            if flight.safe_until < end {
                let landed = self.flights.swap_remove(at - 1);
                landed.ship.cells(self.generation).for_each(|cell| self.field.flip(cell));
                // The others were safe only from what was on the field before.
                self.flights.iter_mut().for_each(|flight| flight.safe_until = 0);
                at = 0;
            }
        }
        self.field.pass();
        self.generation = end;
    }

    /// Notes the activity, and lifts the spaceships that are in the clear.
    fn look(&mut self) {
        let (mut activity, mut suspects) = (0, Vec::new());
        for (changed, born) in self.field.changes() {
            activity += u64::from(changed);
            suspects.extend(born.filter(|_| changed as usize <= 2 * SHIP.0));
        }
        self.activity.push(activity);
        for cell in suspects {
            if let Some(flight) = self.flight_at(cell) {
                flight.ship.cells(self.generation).for_each(|cell| self.field.flip(cell));
                self.flights.push(flight);
            }
        }
    }

    /// The flight of the spaceship that `cell` belongs to, if it is a known one and nothing is near it.
    fn flight_at(&mut self, cell: Point) -> Option<Flight> {
        let cells = &mut self.scratch;
        self.field.cells_within(&grown(&Rect::spanning(cell, cell), SHIP.1), SHIP.0, cells);
        (cells.len() <= SHIP.0).then_some(())?;
        cells.sort_unstable();
        let corner = shape::normalise(cells);
        let body = self.catalogue.known(cells).filter(|body| body.cycle.shift != Point::default())?;
        let ship = Placed { body: Arc::clone(body), corner, since: self.generation };
        let safe_until = clearance(&self.field, &ship, self.generation, cells.len(), cells);
        let clear = safe_until > self.generation
            && !self.flights.iter().any(|other| other.ship.may_meet(&ship, self.generation));
        clear.then_some(Flight { ship, safe_until })
    }
}

/// A generation up to which nothing on the field can touch `ship`, of which `own` cells are on the field themselves.
/// Nothing spreads by more than a cell a generation, and cells three apart share no neighbour.
fn clearance(field: &Field, ship: &Placed, now: u64, own: usize, scratch: &mut Vec<Point>) -> u64 {
    let here = ship.reach(now, now + ship.period() as u64);
    let tiles = field.extent().unwrap_or(here);
    let gaps = [here.min.x - tiles.max.x, tiles.min.x - here.max.x, here.min.y - tiles.max.y, tiles.min.y - here.max.y];
    let far = (gaps.into_iter().max().unwrap_or(0) - 3) / 2;
    if far >= PASS as i64 {
        return now + far as u64;
    }
    let is_clear = |&time: &u64| {
        field.cells_within(&grown(&ship.reach(now, now + time), time as i64 + 2), own, scratch);
        scratch.len() == own
    };
    now + [LOOK, PASS as u64].into_iter().find(is_clear).unwrap_or(0)
}
