//! Many soups at once on one of the general engines, the GPU above all: they lie on one plane, too far apart to meet.
//!
//! The engine steps them to [`LONG_LIFE`], and the CPU takes the census of each as it settles. The few that are still
//! lively then would keep the engine nearly idle for thirty times as long, so they are left to the CPU.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Census, FIRST_CHECK, LONG_LIFE, MAX_POPULATION, Searcher};
use crate::engine::{self, Budget, Cancel, EngineError, LongRun, Options};
use crate::model::{Cells, Pattern, Point, Rule, Setting};

/// The soups of a row, and the rows.
const ACROSS: i64 = 32;
/// The soups in a batch. If all explode, they still fit in a few hundred MiB at the first check.
pub(super) const SOUPS: u64 = (ACROSS * ACROSS) as u64;
/// The distance between them: more than twice what light travels in their time on the engine.
const PITCH: i64 = 4 * LONG_LIFE as i64;
/// The first generation at which enough soups have settled to be worth asking.
const FIRST_CENSUS: u64 = 1024;
/// The longest period that is tried. It takes in pulsars, and leaves rarer oscillators to the CPU.
const SPAN: u64 = 8;

/// Runs the numbered `soups`. Returns the census of those that ended, and the places in `soups` of the others.
pub(super) fn run(
    searcher: &mut Searcher,
    soups: &[(u64, Vec<Point>)],
    rule: Rule,
    options: &Options,
    cancel: &Cancel,
) -> Result<(Census, Vec<usize>), EngineError> {
    let home =
        |place: usize| Point::new(place as i64 % ACROSS * PITCH + PITCH / 2, place as i64 / ACROSS * PITCH + PITCH / 2);
    let mut lively: Vec<usize> = (0..soups.len()).collect();
    let mut boards: Vec<Vec<Point>> = lively
        .iter()
        .map(|&place| soups[place].1.iter().map(|cell| cell.offset(home(place).x, home(place).y)).collect())
        .collect();
    let (mut census, mut generation) = (Census::default(), 0);
    while generation < LONG_LIFE && !lively.is_empty() {
        let check = FIRST_CHECK.max(2 * generation);
        let cells: Cells = lively.iter().flat_map(|&place| std::mem::take(&mut boards[place])).collect();
        let mut engine =
            engine::open(&Pattern::new(Setting { rule: rule.into(), ..Setting::default() }, cells), options)?;
        if !LongRun::new((check - generation).into()).proceed(&mut *engine, &Budget::default().cancelled_by(cancel))? {
            return Ok((census, Vec::new()));
        }
        generation = check;
        for cell in engine.snapshot()?.cells()?.iter() {
            // One cell past the limit is enough to condemn a soup.
            let board = &mut boards[(cell.y / PITCH * ACROSS + cell.x / PITCH) as usize];
            board.extend(Some(cell).filter(|_| board.len() as u64 <= MAX_POPULATION));
        }

        let ended: Vec<AtomicBool> = soups.iter().map(|_| AtomicBool::new(false)).collect();
        census.add(searcher.share_out(lively.len() as u64, None, |arena, turn, census| {
            let place = lively[turn as usize];
            let (number, cells) = (soups[place].0, &boards[place]);
            if cells.len() as u64 > MAX_POPULATION {
                census.explosive.note(number);
            } else if generation < FIRST_CENSUS {
                return;
            } else {
                arena.load(cells, generation);
                let Some(ash) = arena.prove(SPAN) else { return };
                census.note_ash(number, &ash);
            }
            census.soups += 1;
            ended[place].store(true, Ordering::Relaxed);
        }));
        lively.retain(|&place| !ended[place].load(Ordering::Relaxed));
    }
    Ok((census, lively))
}
