//! Running soups on every core, in rounds. Each round takes the next soups of a shard, so that a count is all that a
//! later run needs to resume.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::{Census, FIRST_CHECK, MAX_GENERATIONS, MAX_POPULATION, Results, SearchError, batch, cells_of};
use crate::analysis::{Arena, Fate};
use crate::engine::{Cancel, EngineKind, Options};
use crate::model::{Point, Rule};
use crate::vector::InstructionSet;

/// About how long a round lasts: long enough that the wait for its last soup is small beside it.
const ROUND: Duration = Duration::from_secs(1);
/// Where a soup is put, so that it starts in the middle of one of an arena's tiles.
const CORNER: i64 = 16;

/// The threads of a search, which remember the objects that they have met.
pub struct Searcher {
    options: Options,
    arenas: Vec<Arena>,
}

impl Searcher {
    pub fn new(rule: Rule, options: &Options) -> Result<Self, SearchError> {
        if rule.next(0) {
            return Err(SearchError::BirthFromNothing(rule));
        }
        let instructions = options.tuning.instructions.unwrap_or_else(InstructionSet::best);
        let arenas = (0..crate::machine::threads(options.threads)).map(|_| Arena::new(rule, instructions)).collect();
        Ok(Self { options: options.clone(), arenas })
    }

    /// Adds the next soups to `results`, whose rule is this searcher's. If it is cancelled, it adds none.
    pub fn round(&mut self, results: &mut Results, cancel: &Cancel) -> Result<(), SearchError> {
        let (first, left, bar) = (results.census.soups, results.remaining(), results.census.bar());
        let numbered = |turn: u64| {
            let number = results.shard.number(first + turn);
            (number, cells_of(&results.search.soup_text(number)))
        };
        let census = if matches!(self.options.kind, EngineKind::Auto | EngineKind::Simd) {
            self.share_out(left, Some(Instant::now() + ROUND), |arena, turn, census| {
                let (number, cells) = numbered(turn);
                follow(arena, number, &cells, bar, census, cancel);
            })
        } else {
            let soups: Vec<_> = (0..left.min(batch::SOUPS)).map(numbered).collect();
            let options = self.options.clone();
            let (mut census, lively) = batch::run(self, &soups, results.search.rule, &options, cancel)?;
            census.add(self.share_out(lively.len() as u64, None, |arena, turn, census| {
                let (number, cells) = &soups[lively[turn as usize]];
                follow(arena, *number, cells, bar, census, cancel);
            }));
            census
        };
        if !cancel.is_cancelled() {
            results.census.add(census);
        }
        Ok(())
    }

    /// Does `work` for each turn from 0, up to `turns` or the `deadline`, and sums what it finds. Every turn that is
    /// begun is finished, so those done have no gaps.
    pub(super) fn share_out(
        &mut self,
        turns: u64,
        deadline: Option<Instant>,
        work: impl Fn(&mut Arena, u64, &mut Census) + Sync,
    ) -> Census {
        let next = AtomicU64::new(0);
        let worker = |arena: &mut Arena| {
            let mut census = Census::default();
            while deadline.is_none_or(|deadline| Instant::now() < deadline)
                && let Some(turn) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&turn| turn < turns)
            {
                work(arena, turn, &mut census);
            }
            census
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = self.arenas.iter_mut().map(|arena| scope.spawn(|| worker(arena))).collect();
            threads.into_iter().fold(Census::default(), |mut sum, thread| {
                sum.add(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                sum
            })
        })
    }
}

/// Runs one soup to its end. Its exact lifespan takes a second run, so it is found only if it might reach `bar`.
fn follow(arena: &mut Arena, number: u64, soup: &[Point], bar: u64, census: &mut Census, cancel: &Cancel) {
    let soup: Vec<Point> = soup.iter().map(|cell| cell.offset(CORNER, CORNER)).collect();
    arena.load(&soup, 0);
    census.soups += 1;
    for check in (FIRST_CHECK.ilog2()..=MAX_GENERATIONS.ilog2()).map(|power| 1 << power) {
        match arena.settle(check, cancel) {
            Fate::Settled(ash) => {
                if census.note_ash(number, &ash) && ash.since() >= bar.max(census.bar()) {
                    census.note_lifespan(number, arena.lifespan(&soup, &ash));
                }
                return;
            }
            Fate::Active if arena.population() > MAX_POPULATION => return census.explosive.note(number),
            Fate::Active => {}
            Fate::Cancelled => return,
        }
    }
    census.unsettled.note(number);
}
