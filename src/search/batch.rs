//! Many soups at once on one of the general engines: they lie on one plane, too far apart to meet.
//!
//! The engine steps them to [`LONG_LIFE`], and the CPU takes the census of each as it settles. The few that are still
//! unsettled then would keep the engine nearly idle for thirty times as long, so they are left to the CPU.

use glidefield_analysis::{Cell, StateCell};
use glidefield_engine::{self as engine, Budget, Cancel, EngineError, LongRun, Options};
use glidefield_model::{Cells, Pattern, Point, Rule, Setting};

use super::tally::Tally;
use super::worker::{SoupWorker, for_each};
use super::{FIRST_CHECK, LONG_LIFE, MAX_POPULATION};

/// The soups that are stepped together on one plane lie in a square grid, with this many soups on a side.
const ACROSS: i64 = 32;
/// How many soups are stepped together on one plane. If all explode, they still fit in a few hundred MiB when their
/// populations are first checked.
pub(super) const SOUPS: u64 = (ACROSS * ACROSS) as u64;
/// The distance in cells between neighbouring soups on the shared plane: more than twice as far as anything can travel
/// while the engine steps them. Under a range rule, it is this times the range.
const PITCH: i64 = 4 * LONG_LIFE as i64;
/// The first generation at which each soup is tested for having settled. Before it, too few have settled to be worth
/// the test.
const FIRST_CENSUS: u64 = 1024;
/// The longest period of an object that is allowed for when a soup is tested for having settled. It covers pulsars. A
/// soup with a rarer oscillator is run again by a CPU worker.
const SPAN: u64 = 8;

/// Where on the shared plane the soup at index `place` of a batch starts, if soups are `pitch` cells apart.
fn home(place: usize, pitch: i64) -> Point {
    let place = place as i64;
    Point::new(place % ACROSS * pitch + pitch / 2, place / ACROSS * pitch + pitch / 2)
}

/// Steps the soups with the numbers `soups` together on one plane, on the engine that `options` chooses, and counts
/// what they leave. The `workers` count the objects, and rerun alone any soup that is too large or too slow to settle.
/// If the run is cancelled, the returned counts are incomplete.
pub(super) fn run(
    workers: &mut [SoupWorker],
    soups: &[u64],
    rule: &Rule,
    options: &Options,
    cancel: &Cancel,
) -> Result<Tally, EngineError> {
    let mut unsettled: Vec<usize> = (0..soups.len()).collect();
    let pitch = PITCH * i64::from(rule.reach().into_iter().max().unwrap_or(1));
    let mut boards: Vec<Vec<StateCell>> = Vec::new();
    for (place, &number) in soups.iter().enumerate() {
        let home = home(place, pitch);
        boards
            .push(workers[0].soup(number).iter().map(|cell| StateCell::new(cell.offset(home.x, home.y), 1)).collect());
    }
    let mut tally = Tally::default();
    let mut generation = 0;
    while generation < LONG_LIFE && !unsettled.is_empty() {
        let check = FIRST_CHECK.max(2 * generation);
        let mut cells = Cells::new();
        for cell in unsettled.iter().flat_map(|&place| std::mem::take(&mut boards[place])) {
            cells.set_states(cell.point(), 1, cell.state());
        }
        let mut engine =
            engine::open(&Pattern::new(Setting { rule: rule.clone(), ..Setting::default() }, cells), options)?;
        if !LongRun::new((check - generation).into()).proceed(&mut *engine, &Budget::default().cancelled_by(cancel))? {
            return Ok(tally);
        }
        generation = check;
        let cells = engine.snapshot()?.into_cells()?;
        for cell in cells.iter() {
            // Store at most one cell more than the population limit for each soup (random starting pattern). That is
            // enough to show that a CPU worker must rerun the soup alone.
            let board = &mut boards[(cell.y / pitch * ACROSS + cell.x / pitch) as usize];
            if board.len() as u64 <= MAX_POPULATION {
                board.push(StateCell::new(cell, cells.state(cell)));
            }
        }

        let take_census = |worker: &mut SoupWorker, &place: &usize, (tally, unsettled): &mut (Tally, Vec<usize>)| {
            let number = soups[place];
            let cells = &boards[place];
            let is_large = cells.len() as u64 > MAX_POPULATION;
            if generation >= FIRST_CENSUS
                && !is_large
                && worker.count_if_settled(number, cells, generation, SPAN, tally)
            {
                return;
            }
            if is_large || generation == LONG_LIFE {
                worker.follow(number, tally, cancel)
            } else {
                unsettled.push(place)
            }
        };
        for (ended, left) in for_each(workers, &std::mem::take(&mut unsettled), take_census) {
            tally.add(ended);
            unsettled.extend(left);
        }
    }
    Ok(tally)
}
