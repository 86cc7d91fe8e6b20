//! A quick look at a rule for its spaceships and guns. Unlike a search, it is bounded by time, and follows no soup for
//! long. So its counts are no census, but each ship in it is a true one.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_analysis::{AnyArena, Fate, gun_period, has_census, ships_at_large};
use glidefield_engine::{Cancel, Options};
use glidefield_model::{Point, Rule};

use super::worker::{SoupWorker, escaping_ships, load, with_arena};
use super::{Lister, Order, Row, Search, Symmetry};

/// The generation at which a soup that has not settled is searched for ships and guns, and then given up.
const LAST_GENERATION: u64 = 512;
/// The generations between checks of a soup's population, and of the time.
const BETWEEN_CHECKS: u64 = 32;
/// A soup with more cells than this is given up at once.
const MOST_CELLS: u64 = 3000;

/// What a quick look at a rule has found.
#[derive(Clone, Debug, Default)]
pub struct Scouted {
    /// Each kind of spaceship, the commonest first. Its `count` is of the soups that had it.
    pub ships: Vec<Row>,
    /// The period of each kind of gun.
    pub guns: BTreeSet<u64>,
}

/// Runs soups under `rule` for about `time`, or until cancelled, and says which ships and guns they made. It finds
/// nothing under a rule that cannot be searched.
pub fn scout(rule: &Rule, time: Duration, cancel: &Cancel) -> Scouted {
    // A soup must be a few times as wide as the neighbourhood, or little comes of it.
    let inflations = (rule.reach()[1] as usize / 6).min(2);
    let symmetry: Symmetry = format!("{}C1", "i".repeat(inflations)).parse().unwrap_or_default();
    Search { rule: rule.clone(), seed: "scout".into(), symmetry, soups: Search::ENDLESS }.scout(time, cancel)
}

impl Search {
    /// Says which ships and guns the first soups of this search make, as [`scout`] does.
    pub fn scout(&self, time: Duration, cancel: &Cancel) -> Scouted {
        let mut found = Scouted::default();
        if !has_census(&self.rule) {
            return found;
        }
        let mut worker = SoupWorker::new(self, &Options::default());
        let mut lister = Lister::new(&self.rule);
        let end = Instant::now() + time;
        for number in 0.. {
            let soup = worker.soup(number).to_vec();
            let codes = with_arena!(&mut worker.arena, |arena| look_at(arena, &soup, &mut found.guns, cancel));
            for code in codes {
                match found.ships.iter_mut().find(|ship| ship.code == *code) {
                    Some(ship) => ship.count += 1,
                    None => found.ships.push(Row { count: 1, soup: number, ..lister.describe(&code) }),
                }
            }
            if Instant::now() >= end || cancel.is_cancelled() {
                break;
            }
        }
        Order::Commonest.sort(&mut found.ships);
        found
    }
}

/// Runs `soup` for a while, and returns the code of each kind of spaceship that it makes. The period of any gun is
/// added to `guns`.
fn look_at(arena: &mut impl AnyArena, soup: &[Point], guns: &mut BTreeSet<u64>, cancel: &Cancel) -> BTreeSet<Arc<str>> {
    load(arena, soup, 0);
    for stop in (BETWEEN_CHECKS..=LAST_GENERATION).step_by(BETWEEN_CHECKS as usize) {
        match arena.settle(stop, cancel) {
            Fate::Settled(ash) => return ash.objects().filter(|code| code.starts_with("xq")).cloned().collect(),
            Fate::Cancelled => return BTreeSet::new(),
            Fate::Active if arena.has_more_than(MOST_CELLS) => {
                return escaping_ships(arena, soup).into_iter().collect();
            }
            Fate::Active => {}
        }
    }
    let ships = ships_at_large(arena);
    guns.extend(gun_period(arena));
    ships.into_iter().collect()
}
