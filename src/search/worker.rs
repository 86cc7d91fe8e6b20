//! Following one soup after another on one core. This defines what a soup counts as, on every engine.
//!
//! A soup runs until it is proved to have settled, with a *check* at each power of two from [`FIRST_CHECK`] to
//! [`MAX_GENERATIONS`]. A check may find that it grows, or that it is explosive. A soup that passes them all is
//! unsettled. The checks fall at fixed generations, so the verdict never depends on when a proof happened to be tried.

use glidefield_analysis::{Arena, Ash, Fate, LOOK};
use glidefield_engine::{Cancel, Options};
use glidefield_model::Point;
use glidefield_vector::InstructionSet;

use super::symmetry::SoupLayout;
use super::tally::{Tally, Wild};
use super::{FIRST_CHECK, LONG_LIFE, MAX_GENERATIONS, MAX_POPULATION, PATIENCE, Search};

/// Rules that copy every pattern are sparse just at each check. So the population is also looked at this many
/// generations before one.
const PRECHECK_GENERATIONS: u64 = 4;
/// A soup that has more cells than this at that earlier look is explosive.
const PRECHECK_MAX_POPULATION: u64 = 16 * MAX_POPULATION;

/// A soup as a GPU has left it. No check up to its generation would have ended it.
pub(super) struct UnfinishedSoup {
    pub cells: Vec<Point>,
    pub generation: u64,
}

/// It is aligned so that no two threads write to one line of the cache.
#[repr(align(128))]
pub(super) struct SoupWorker {
    pub arena: Arena,
    seed: String,
    layout: SoupLayout,
    cells: Vec<Point>,
}

impl SoupWorker {
    pub(crate) fn new(search: &Search, options: &Options) -> Self {
        let arena = Arena::new(search.rule, options.tuning.instructions.unwrap_or_else(InstructionSet::best));
        Self { arena, seed: search.seed.clone(), layout: search.symmetry.layout(&search.seed), cells: Vec::new() }
    }

    /// Puts a soup in the arena, and returns its cells.
    pub(crate) fn load(&mut self, number: u64) -> &[Point] {
        self.layout.fill(&format!("{}{number}", self.seed), &mut self.cells);
        self.arena.load(&self.cells, 0);
        &self.cells
    }

    /// Runs a soup to its end, and adds it to `tally` unless that is cancelled.
    pub(crate) fn follow(&mut self, number: u64, tally: &mut Tally, cancel: &Cancel) {
        self.load(number);
        let arena = &mut self.arena;
        let mut previous_population = 0;
        for check in (FIRST_CHECK.ilog2()..=MAX_GENERATIONS.ilog2()).map(|power| 1 << power) {
            for stop in [check - PRECHECK_GENERATIONS, check] {
                match arena.settle(stop, cancel) {
                    Fate::Settled(ash) => return note_ash(tally, number, &ash),
                    Fate::Cancelled => return,
                    Fate::Active if arena.has_more_than(PRECHECK_MAX_POPULATION) && stop < check => {
                        return tally.note_wild(number, Wild::Explosive);
                    }
                    Fate::Active => {}
                }
            }
            let is_large = arena.has_more_than(MAX_POPULATION);
            if check >= LONG_LIFE {
                // Chaos that spreads fills four times the area in twice the time.
                let population = arena.population();
                let is_steady = 2 * population <= 5 * previous_population;
                previous_population = population;
                if (is_steady || !is_large)
                    && let Some(codes) = arena.growth(is_large || check >= PATIENCE, cancel)
                {
                    tally.note_objects(number, codes.iter());
                    return tally.note_soup(number, 0);
                }
            }
            if is_large {
                return tally.note_wild(number, Wild::Explosive);
            }
        }
        tally.note_wild(number, Wild::Unsettled);
    }

    /// Like [`Self::follow`], but first tries whether the GPU's `progress` with the soup settles before the next check.
    pub(crate) fn resume(
        &mut self,
        number: u64,
        progress: Option<&UnfinishedSoup>,
        tally: &mut Tally,
        cancel: &Cancel,
    ) {
        if let Some(UnfinishedSoup { cells, generation }) = progress {
            self.arena.load(cells, *generation);
            let check = (generation + 1).next_power_of_two().max(FIRST_CHECK);
            if let Fate::Settled(ash) = self.arena.settle(check - PRECHECK_GENERATIONS, cancel) {
                return note_ash(tally, number, &ash);
            }
        }
        self.follow(number, tally, cancel);
    }

    /// The lifespan of a soup that has settled `by` some generation, if it is over [`LONG_LIFE`].
    pub(crate) fn lifespan(&mut self, number: u64, by: u64, cancel: &Cancel) -> Option<u64> {
        // Few soups are seen to settle much later than they do, so one run is mostly enough.
        let from = by.saturating_sub(1024) / LOOK * LOOK;
        self.load(number);
        let ash = match self.arena.settle(from, cancel) {
            Fate::Settled(ash) => ash,
            Fate::Cancelled => return None,
            Fate::Active => {
                let (cells, _) = self.arena.moment();
                let Fate::Settled(ash) = self.arena.settle(2 * MAX_GENERATIONS, cancel) else { return None };
                match self.arena.lifespan(&cells, from, &ash) {
                    0 => ash,
                    lifespan => return Some(lifespan).filter(|&lifespan| lifespan > LONG_LIFE),
                }
            }
        };
        self.load(number);
        // The soup had settled by `from`, so the search for its lifespan starts again from `LONG_LIFE`.
        if !matches!(self.arena.settle(LONG_LIFE, cancel), Fate::Active) {
            return None;
        }
        let (mut cells, _) = self.arena.moment();
        cells.sort_unstable();
        if cells == ash.cells(LONG_LIFE) {
            return None;
        }
        Some(self.arena.lifespan(&cells, LONG_LIFE, &ash))
    }
}

/// Adds soup `number`, which has settled into `ash`, to the `tally`.
pub(super) fn note_ash(tally: &mut Tally, number: u64, ash: &Ash) {
    // A later check might have found it too large, and the verdict must not depend on when it was seen to settle.
    if ash.peak_population() > MAX_POPULATION {
        return tally.note_wild(number, Wild::Explosive);
    }
    tally.note_objects(number, ash.objects());
    tally.note_soup(number, ash.since());
}

/// Runs a thread for each worker, which does `work` on the jobs from `next` until there are none. The calling thread
/// runs `meanwhile`, whose argument tells whether any worker is still busy. Returns what each worker gathered, and the
/// result of `meanwhile`.
pub(super) fn share_out<J, T: Default + Send, R>(
    workers: &mut [SoupWorker],
    next: impl Fn() -> Option<J> + Sync,
    work: impl Fn(&mut SoupWorker, J, &mut T) + Sync,
    meanwhile: impl FnOnce(&dyn Fn() -> bool) -> R,
) -> (Vec<T>, R) {
    let run = |worker: &mut SoupWorker| {
        let mut found = T::default();
        while let Some(job) = next() {
            work(worker, job, &mut found);
        }
        found
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = workers.iter_mut().map(|worker| scope.spawn(|| run(worker))).collect();
        let own = meanwhile(&|| threads.iter().any(|thread| !thread.is_finished()));
        let joined = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        (joined.collect(), own)
    })
}

/// Does `work` on each of the `jobs`, on the workers' threads. Returns what each worker gathered.
pub(super) fn for_each<J: Sync, T: Default + Send>(
    workers: &mut [SoupWorker],
    jobs: &[J],
    work: impl Fn(&mut SoupWorker, &J, &mut T) + Sync,
) -> Vec<T> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    share_out(workers, || jobs.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)), work, |_| ()).0
}
