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

/// Rules that copy every pattern have few cells just at the powers of two, where a soup's population is checked. So the
/// population is also checked this many generations before each power of two.
const PRECHECK_GENERATIONS: u64 = 4;
/// A soup that has more cells than this, at the extra check just before a power-of-two generation, is counted as
/// explosive.
const PRECHECK_MAX_POPULATION: u64 = 16 * MAX_POPULATION;

/// The cells and generation at which the GPU stopped running a soup. Up to that generation, the CPU would not have
/// called the soup explosive or growing.
pub(super) struct UnfinishedSoup {
    pub cells: Vec<Point>,
    pub generation: u64,
}

/// What one CPU thread needs to run soups. The struct is aligned so that no two threads write to the same cache line.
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

    /// Generates soup `number`, makes it this worker's current pattern at generation 0, and returns its cells.
    pub(crate) fn load(&mut self, number: u64) -> &[Point] {
        self.layout.fill(&format!("{}{number}", self.seed), &mut self.cells);
        self.arena.load(&self.cells, 0);
        &self.cells
    }

    /// Runs soup `number` from its start until it settles, is seen to grow for ever, explodes or reaches the last
    /// generation, and counts the result in `tally`. A run that is cancelled stops early. A soup (random starting
    /// pattern) has exploded if it has over `MAX_POPULATION` cells at a power-of-two generation and is not seen to grow
    /// steadily, or over `PRECHECK_MAX_POPULATION` just before one.
    pub(crate) fn follow(&mut self, number: u64, tally: &mut Tally, cancel: &Cancel) {
        self.load(number);
        let arena = &mut self.arena;
        let mut previous_population = 0;
        for check in (FIRST_CHECK.ilog2()..=MAX_GENERATIONS.ilog2()).map(|power| 1 << power) {
            for stop in [check - PRECHECK_GENERATIONS, check] {
                // Step the soup up to generation `stop`. If it settles first, `ash` is the objects that it has settled
                // into.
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
                // Spreading chaos has four times the cells in twice the time. So a soup's growth is taken for steady,
                // as a gun's is, only if the population is at most 2.5 times what it was at half this generation.
                let population = arena.population();
                let is_steady = 2 * population <= 5 * previous_population;
                previous_population = population;
                if (is_steady || !is_large)
                    && let Some(codes) = arena.growth(is_large || check >= PATIENCE, cancel)
                {
                    tally.note_objects(number, codes.iter());
                    // The 0 means that a growing soup has no generation at which it settled.
                    return tally.note_soup(number, 0);
                }
            }
            if is_large {
                return tally.note_wild(number, Wild::Explosive);
            }
        }
        tally.note_wild(number, Wild::Unsettled);
    }

    /// Runs soup `number` to its end, and counts the result in `tally`. If `progress` has the cells at which the GPU
    /// stopped, those are first run up to just before the next power-of-two generation. If they do not settle by then,
    /// or there are none, the soup is run from its start.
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

    /// Reruns soup `number`, which is known to have settled by generation `by`, to find the exact generation at which
    /// it settled. `None` if that is not over [`LONG_LIFE`], or if the run is cancelled.
    pub(crate) fn lifespan(&mut self, number: u64, by: u64, cancel: &Cancel) -> Option<u64> {
        // Look for the exact generation at which the soup settled in about the last 1,024 generations before `by`, when
        // it was proved to have settled. Few soups are proved settled much later than they settle, so one run is mostly
        // enough.
        let from = by.saturating_sub(1024) / LOOK * LOOK;
        self.load(number);
        // `ash` is the objects that the soup settles into.
        let ash = match self.arena.settle(from, cancel) {
            Fate::Settled(ash) => ash,
            Fate::Cancelled => return None,
            Fate::Active => {
                // `moment` gives the soup's current cells and generation.
                let (cells, _) = self.arena.moment();
                let Fate::Settled(ash) = self.arena.settle(2 * MAX_GENERATIONS, cancel) else { return None };
                match self.arena.lifespan(&cells, from, &ash) {
                    0 => ash,
                    lifespan => return Some(lifespan).filter(|&lifespan| lifespan > LONG_LIFE),
                }
            }
        };
        self.load(number);
        // The soup had already settled by generation `from`, so look for the generation at which it settled again,
        // starting from the earlier generation `LONG_LIFE`.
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
    // A settled soup counts as explosive if its objects can exceed the population limit. A later population check might
    // have caught it, and the verdict must not depend on when the soup was proved to have settled.
    if ash.peak_population() > MAX_POPULATION {
        return tally.note_wild(number, Wild::Explosive);
    }
    tally.note_objects(number, ash.objects());
    tally.note_soup(number, ash.since());
}

/// Runs a thread for each of `workers`, which calls `work` on jobs from `next` until that returns `None`, and collects
/// results in a `T` of its own. The calling thread runs `meanwhile`, whose argument tells whether any worker is still
/// busy. Returns each worker's `T`, and the result of `meanwhile`.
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

/// Calls `work` once on each of the `jobs`, spread over a thread for each of `workers`. Each thread collects results in
/// a `T` of its own, and those are returned.
pub(super) fn for_each<J: Sync, T: Default + Send>(
    workers: &mut [SoupWorker],
    jobs: &[J],
    work: impl Fn(&mut SoupWorker, &J, &mut T) + Sync,
) -> Vec<T> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    share_out(workers, || jobs.get(next.fetch_add(1, std::sync::atomic::Ordering::Relaxed)), work, |_| ()).0
}
