//! Spotting spaceships and guns in a pattern that has not settled, and may never.
//!
//! Each is taken out of the pattern and run alone. So a ship that is found is proved to be a ship, though nothing says
//! that it would have lasted where it was.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cell::Cell;
use super::{AnyArena, shape};

/// The generations for which the parts of a pattern are watched, so that a ship is kept with its sparks.
const SPAN: u64 = 8;
/// The most parts of one pattern that are tried.
const MOST_PARTS: usize = 24;
/// The most cells in a part that is tried, under a rule of range 1.
const MOST_CELLS: usize = 128;
/// The longest period of a gun that is looked for.
const LONGEST_GUN: u64 = 200;
/// The periods for which a gun must go on firing.
const SHOTS: usize = 4;

/// Steps the pattern in `arena` a little, and returns the apgcode of each kind of spaceship among its outermost parts.
pub fn ships_at_large<A: AnyArena>(arena: &mut A) -> Vec<Arc<str>> {
    let most = MOST_CELLS * arena.range().pow(2) as usize;
    let mut parts = arena.parts_after(SPAN);
    parts.retain(|part| part.len() <= most);
    parts.sort_by_key(|part| Reverse(part[0].point().x.abs().max(part[0].point().y.abs())));
    let mut codes = Vec::new();
    for part in parts.iter().take(MOST_PARTS) {
        if let Some(body) = arena.study(part).filter(|body| body.moves()) {
            codes.extend(body.apgcodes().cloned());
        }
    }
    codes.sort();
    codes.dedup();
    codes
}

/// Steps the pattern in `arena` a little, and returns the period of a gun among its parts, if one is found.
pub fn gun_period<A: AnyArena>(arena: &mut A) -> Option<u64> {
    /// The most parts that are tried. Each is stepped a generation at a time.
    const TRIED: usize = 4;
    let most = 8 * MOST_CELLS * arena.range().pow(2) as usize;
    let (_, mut parts) = arena.take_apart(4 * SPAN);
    parts.retain(|part| part.len() <= most);
    parts.iter().take(TRIED).find_map(|part| period_of_fire(arena, part, 2 * most))
}

/// The period with which the sorted cells `first` come back in place with more spaceships beside them, several times
/// running. `None` if they do not, or if they grow past `most` cells before the first time.
fn period_of_fire<A: AnyArena>(arena: &mut A, first: &[A::Cell], most: usize) -> Option<u64> {
    let gained = |earlier: &[A::Cell], later: &[A::Cell]| {
        let holds_all = later.len() > earlier.len() && earlier.iter().all(|cell| later.binary_search(cell).is_ok());
        holds_all.then(|| later.iter().copied().filter(|cell| earlier.binary_search(cell).is_err()).collect::<Vec<_>>())
    };
    let mut cells = first.to_vec();
    let mut period = 0;
    while gained(first, &cells).is_none() {
        if period == LONGEST_GUN || cells.is_empty() || cells.len() > most {
            return None;
        }
        cells = arena.stepped(&cells, period);
        period += 1;
    }
    let mut generation = period;
    let mut shot = Vec::new();
    // An even number of periods is stepped in all, so that the last shot is of an even generation.
    for _ in 1..SHOTS {
        let earlier = cells.clone();
        for _ in 0..period {
            cells = arena.stepped(&cells, generation);
            generation += 1;
        }
        shot = gained(&earlier, &cells)?;
    }
    // A stream that has left the gun is longer by whole ships, which are at its far end.
    let places = shot.iter().map(|cell| cell.point()).collect();
    let ships = super::ash::clusters(shot, places, 2 * arena.range());
    let home = shape::bounds(first);
    let has_left = ships.iter().any(|ship| !home.encloses(&shape::bounds(ship)));
    (has_left && ships.iter().all(|ship| arena.study(ship).is_some_and(|body| body.moves()))).then_some(period)
}
