//! Glider arithmetic: the direction, lane and timing of spaceships, and how a reaction changes them.
//!
//! A spaceship is measured by its *anchor*: the middle cell of one of its phases. The phase and the cell are chosen with
//! the ship turned to head east or south-east, so equal ships have the same anchor whichever way they fly. Lane and
//! timing then stay the same for as long as a ship flies undisturbed. A change is measured between two ships' centres
//! instead, which no phase is chosen for, so that a reaction and its mirror image have the same delay.

use std::fmt;
use std::sync::Arc;

use glidefield_analysis::{Arena, Catalogue, Identity, LONGEST_SHIP, Placed, Stamp, groups, name_of, normalise, step};
use glidefield_engine::Budget;
use glidefield_model::{Pattern, Point, TwoStateRule};
use glidefield_vector::InstructionSet;
use num_integer::Integer;
use num_traits::ToPrimitive;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::FindError;
use crate::drawing::{Drawing, bounds_of};

/// A spaceship has come out of a reaction if it is still flying this many generations later.
pub(crate) const FLIGHT: u64 = 64;
/// The most cells of a spaceship that is picked out from among other cells.
const MOST_SHIP_CELLS: usize = 128;
/// The most cells, and the longest period, of a pattern that is recognised as one spaceship as a whole.
const MOST_LONE_SHIP: u64 = 1024;
/// The most shapes that are remembered not to be spaceships.
const MOST_REMEMBERED: usize = 1 << 18;
/// The most live cells that a reaction may reach.
const MOST_CELLS: u64 = 1 << 20;
/// The last generation of a board whose spaceships are timed. Later timings would not be exact in floating point.
const LAST_TIMED: u64 = 1 << 48;

/// Picks the spaceships out from among other cells.
pub(crate) struct ShipFinder {
    catalogue: Catalogue,
    /// Small shapes that are known not to be spaceships.
    others: FxHashSet<Stamp>,
}

impl ShipFinder {
    pub(crate) fn new(rule: TwoStateRule) -> Self {
        Self { catalogue: Catalogue::new(rule), others: FxHashSet::default() }
    }

    /// The sorted `cells` of `generation` as a spaceship, if they are one whose period is at most `longest`.
    fn ship(&mut self, mut cells: Vec<Point>, generation: u64, longest: u64) -> Option<Placed> {
        let corner = normalise(&mut cells);
        let stamp = Stamp::of(&cells);
        if cells.is_empty() || stamp.is_some_and(|stamp| self.others.contains(&stamp)) {
            return None;
        }
        let body = self.catalogue.study(&cells, longest).filter(|body| body.moves());
        if body.is_none() && self.others.len() < MOST_REMEMBERED {
            self.others.extend(stamp);
        }
        Some(Placed { body: body?, corner, since: generation })
    }

    /// The clusters of the sorted `cells` of `generation` that would be spaceships alone.
    pub(crate) fn among(&mut self, cells: &[Point], generation: u64) -> Vec<Placed> {
        let clusters = groups(cells, 2).into_iter().filter(|cluster| cluster.len() <= MOST_SHIP_CELLS);
        clusters.filter_map(|cluster| self.ship(cluster, generation, LONGEST_SHIP)).collect()
    }

    /// Like [`Self::among`] for generation 0, but also finds a spaceship that is only one empty cell from its target.
    fn at_start(&mut self, cells: &[Point]) -> Vec<Placed> {
        let mut ships = Vec::new();
        for cluster in groups(cells, 2) {
            let whole = self.among(&cluster, 0);
            if whole.is_empty() {
                ships.extend(groups(&cluster, 1).iter().flat_map(|island| self.among(island, 0)));
            }
            ships.extend(whole);
        }
        ships
    }
}

/// Where and when one spaceship flies.
#[derive(Clone, Debug, PartialEq)]
pub struct Flight {
    /// The spaceship's standard name. Those of several that fly too close to be told apart are joined by `+`.
    pub apgcode: String,
    /// Its common name, if it has one.
    pub name: Option<&'static str>,
    /// The generations after which it comes back.
    pub period: u64,
    /// How far it moves in that time, in cells rightwards and downwards.
    pub displacement: Point,
    /// How far to its own left of the origin it passes. For a diagonal ship the unit is a half diagonal, and for an
    /// orthogonal ship a cell.
    pub lane: i64,
    /// The generation in which it passes, or would have passed, nearest to the origin.
    pub timing: f64,
    /// The middle of the ship's bounding box, averaged over one period. It lies on any axis of glide symmetry.
    centre: Vector,
    /// The middle of that period, in generations.
    centred: f64,
}

/// A position or a distance, in cells rightwards and downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Vector {
    x: f64,
    y: f64,
}

impl Vector {
    fn of(Point { x, y }: Point) -> Self {
        Self { x: x as f64, y: y as f64 }
    }

    fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// How far this points to the left of `other`, times the length of `other`.
    fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }
}

/// `cell` after so many clockwise quarter turns about the origin.
fn turned(cell: Point, quarters: usize) -> Point {
    (0..quarters).fold(cell, |cell, _| Point::new(-cell.y, cell.x))
}

impl Flight {
    /// The flight of `ship`, whose generations are counted from the board's generation `start`.
    fn of(ship: &Placed, rule: &TwoStateRule, start: u64) -> Self {
        let displacement = ship.body.cycle.shift;
        let period = ship.period() as u64;
        let is_upright = |&quarters: &usize| matches!(turned(displacement, quarters), Point { x: 1.., y: 0.. });
        let quarters = (0..4).find(is_upright).unwrap_or(0);
        let upright = |generation: u64| {
            let mut cells: Vec<Point> = ship.cells(generation).map(|cell| turned(cell, quarters)).collect();
            cells.sort_unstable();
            cells
        };
        let shape = |&generation: &u64| {
            let mut cells = upright(generation);
            normalise(&mut cells);
            cells
        };
        let generation = (ship.since..ship.since + period).min_by_key(shape).unwrap_or(ship.since);
        let middle = bounds_of(&upright(generation))
            .map(|it| it.min.offset((it.max.x - it.min.x) / 2, (it.max.y - it.min.y) / 2))
            .unwrap_or_default();
        let codes: Vec<&str> = ship.body.apgcodes().map(Arc::as_ref).collect();
        let apgcode = codes.join("+");
        let mut centre = Vector::default();
        for generation in ship.since..ship.since + period {
            let Some(bounds) = bounds_of(&ship.cells(generation).collect::<Vec<_>>()) else { continue };
            centre.x += (bounds.min.x + bounds.max.x) as f64;
            centre.y += (bounds.min.y + bounds.max.y) as f64;
        }
        let mut flight = Self {
            name: name_of(&apgcode, rule),
            apgcode,
            period,
            displacement,
            lane: 0,
            timing: 0.0,
            centre: Vector { x: centre.x / (2 * period) as f64, y: centre.y / (2 * period) as f64 },
            centred: (start + ship.since) as f64 + (period - 1) as f64 / 2.0,
        };
        let anchor = Vector::of(turned(middle, 4 - quarters));
        flight.lane = flight.lanes_across(anchor) as i64;
        flight.timing = (start + generation) as f64 - flight.time_along(anchor);
        flight
    }

    /// How many of the ship's lanes `distance` leads to its left.
    fn lanes_across(&self, distance: Vector) -> f64 {
        distance.cross(Vector::of(self.displacement)) / self.displacement.x.gcd(&self.displacement.y) as f64
    }

    /// The generations that the ship takes to get as far ahead as `distance` leads.
    fn time_along(&self, distance: Vector) -> f64 {
        let lap = Vector::of(self.displacement);
        distance.dot(lap) * self.period as f64 / lap.dot(lap)
    }

    /// The point of the compass towards which the ship flies, with north at the top.
    pub fn direction(&self) -> &'static str {
        const POINTS: [[&str; 3]; 3] =
            [["north-west", "north", "north-east"], ["west", "nowhere", "east"], ["south-west", "south", "south-east"]];
        POINTS[(self.displacement.y.signum() + 1) as usize][(self.displacement.x.signum() + 1) as usize]
    }

    /// The speed, such as `c/4 diagonal`.
    pub fn speed(&self) -> String {
        let identity = Identity::Repeats { period: self.period, displacement: self.displacement, apgcode: None };
        identity.speed().unwrap_or_default()
    }

    /// How this flight differs from that of the ship that went in, `before`.
    fn change_from(&self, before: &Self) -> Change {
        let lap_in = Vector::of(before.displacement);
        let lap_out = Vector::of(self.displacement);
        let between = self.centre.minus(before.centre);
        let elapsed = self.centred - before.centred;
        let turn = lap_out.cross(lap_in);
        if turn == 0.0 {
            let lanes = rounded(before.lanes_across(between));
            if lap_out.dot(lap_in) < 0.0 {
                return Change::Back { lanes };
            }
            let delay = rounded(elapsed - before.time_along(between));
            return Change::Onward { lanes, delay: Some(delay).filter(|_| self.speed() == before.speed()) };
        }
        // Count each ship's periods from its centre to the point where the two paths cross.
        let laps_in = lap_out.cross(between) / turn;
        let laps_out = lap_in.cross(between) / turn;
        let delay = rounded(elapsed + laps_out * self.period as f64 - laps_in * before.period as f64);
        let are_gliders = self.name == Some("glider") && before.name == Some("glider");
        let keeps_colour = Some((self.lane - before.lane) % 2 == 0).filter(|_| are_gliders);
        Change::Turned { is_left: turn > 0.0, delay, keeps_colour }
    }
}

/// How a spaceship that comes out of a reaction differs from the one that went in. Left and right are those of the
/// ship that went in. None of this depends on where the reaction is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// It flies the same way.
    Onward {
        /// How many lanes farther left it is.
        lanes: f64,
        /// How many generations behind it is. `None` if the two have different speeds.
        delay: Option<f64>,
    },
    /// It flies the opposite way.
    Back {
        /// How many lanes farther left it is.
        lanes: f64,
    },
    /// It flies across the other's path.
    Turned {
        /// Whether it has turned left, and not right.
        is_left: bool,
        /// How many generations later than the other it passes the point where their paths cross.
        delay: f64,
        /// For gliders, whether both are on even lanes or both on odd ones.
        keeps_colour: Option<bool>,
    },
}

/// `value` to two decimal places, and never as −0.
fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

impl Change {
    fn json(&self) -> Value {
        match *self {
            Self::Onward { lanes, delay } => json!({ "turn": "none", "lanes": lanes, "delay": delay }),
            Self::Back { lanes } => json!({ "turn": "back", "lanes": lanes }),
            Self::Turned { is_left, delay, keeps_colour } => {
                let turn = if is_left { "left" } else { "right" };
                json!({ "turn": turn, "delay": delay, "keeps_colour": keeps_colour })
            }
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Onward { lanes, delay: None } => write!(out, "straight on, lane {lanes:+}"),
            Self::Onward { lanes, delay: Some(delay) } => {
                write!(out, "straight on, lane {lanes:+}, delay {delay}")
            }
            Self::Back { lanes } => write!(out, "turned back, lane {lanes:+}"),
            Self::Turned { is_left, delay, keeps_colour } => {
                write!(out, "turned {}, delay {delay}", if is_left { "left" } else { "right" })?;
                match keeps_colour {
                    Some(true) => write!(out, ", colour kept"),
                    Some(false) => write!(out, ", colour changed"),
                    None => Ok(()),
                }
            }
        }
    }
}

/// One spaceship of a pattern, and its part in what happens.
#[derive(Clone, Debug, PartialEq)]
pub struct Ship {
    /// `in` if it is there at first and is lost, `out` if it comes out, or `through` if it flies on undisturbed.
    pub role: &'static str,
    /// Where and when it flies.
    pub flight: Flight,
    /// For one that comes out, how it differs from the first that went in, if any did.
    pub change: Option<Change>,
}

impl Ship {
    /// The ship as JSON.
    pub fn json(&self) -> Value {
        let flight = &self.flight;
        json!({
            "role": self.role, "apgcode": flight.apgcode, "name": flight.name, "direction": flight.direction(),
            "speed": flight.speed(), "lane": flight.lane, "timing": rounded(flight.timing),
            "change": self.change.as_ref().map(Change::json),
        })
    }
}

impl fmt::Display for Ship {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flight = &self.flight;
        let name = flight.name.map_or_else(|| format!("{} spaceship", flight.speed()), str::to_owned);
        write!(
            out,
            "{}: {name}, {}, lane {}, timing {}",
            self.role,
            flight.direction(),
            flight.lane,
            rounded(flight.timing)
        )?;
        self.change.map_or(Ok(()), |change| write!(out, "; {change}"))
    }
}

/// The spaceships that a pattern starts with, and those that it sends out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// First those that the pattern starts with, from the top down, and then those that come out.
    pub ships: Vec<Ship>,
}

/// The sorted `cells` after `generations`. Fails if they grow too many, or if `budget` is spent first.
fn later(cells: &[Point], generations: u64, rule: &TwoStateRule, budget: &Budget) -> Result<Vec<Point>, FindError> {
    let mut arena = Arena::new(*rule, InstructionSet::best());
    arena.load(&(0..generations % Arena::STRIDE).fold(cells.to_vec(), |cells, _| step(&cells, rule)), 0);
    for _ in 0..generations / Arena::STRIDE {
        arena.stride();
        if arena.has_more_than(MOST_CELLS) {
            return Err(FindError::TooLarge(format!("the pattern grows to over {MOST_CELLS} cells")));
        }
        if budget.is_spent() {
            return Err(FindError::Stopped);
        }
    }
    let mut cells = arena.moment().0;
    cells.sort_unstable();
    Ok(cells)
}

impl Traffic {
    /// The usual number of generations for which a reaction is run.
    pub const GENERATIONS: u64 = 1024;
    /// The most generations for which a reaction is run.
    pub const MOST_GENERATIONS: u64 = 1 << 16;

    /// Runs `pattern` for `generations`, and measures its spaceships before and after. Timings count the board's own
    /// generations. Fails if the pattern does not suit a search, or if `budget` is spent first.
    pub fn of(pattern: &Pattern, generations: u64, budget: &Budget) -> Result<Self, FindError> {
        let Drawing { table: rule, live, .. } = Drawing::steady(pattern, "measuring spaceships")?;
        if generations > Self::MOST_GENERATIONS {
            return Err(FindError::TooLarge(format!(
                "a reaction is run for at most {} generations",
                Self::MOST_GENERATIONS
            )));
        }
        let Some(start) = pattern.setting.generation.to_u64().filter(|&start| start <= LAST_TIMED) else {
            return Err(FindError::refused("spaceships are timed only up to generation 2^48"));
        };
        let cells = live.sorted();
        let ship = |role, placed: &Placed| Ship { role, flight: Flight::of(placed, &rule, start), change: None };
        let mut finder = ShipFinder::new(rule);
        if live.count() <= MOST_LONE_SHIP
            && let Some(lone) = finder.ship(cells.clone(), 0, MOST_LONE_SHIP).filter(|it| it.body.objects.len() == 1)
        {
            return Ok(Self { ships: vec![ship("through", &lone)] });
        }
        let mut finder = ShipFinder::new(rule);
        let end = later(&cells, generations, &rule, budget)?;
        let beyond = later(&end, FLIGHT, &rule, budget)?;
        let flies_on = |ship: &Placed| ship.cells(generations + FLIGHT).all(|cell| beyond.binary_search(&cell).is_ok());
        let mut ships = Vec::new();
        let mut undisturbed = FxHashSet::default();
        for placed in finder.at_start(&cells) {
            let is_through = flies_on(&placed);
            if is_through {
                undisturbed.extend(placed.cells(generations));
            }
            ships.push(ship(if is_through { "through" } else { "in" }, &placed));
        }
        let first_in = ships.iter().find(|ship| ship.role == "in").map(|ship| ship.flight.clone());
        for placed in finder.among(&end, generations) {
            if flies_on(&placed) && !placed.cells(generations).all(|cell| undisturbed.contains(&cell)) {
                let mut out = ship("out", &placed);
                out.change = first_in.as_ref().map(|before| out.flight.change_from(before));
                ships.push(out);
            }
        }
        Ok(Self { ships })
    }

    /// The ships as a JSON array.
    pub fn json(&self) -> Value {
        self.ships.iter().map(Ship::json).collect()
    }
}
