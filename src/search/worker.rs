//! Following one soup after another on one core. This defines what a soup counts as, on every engine.
//!
//! A soup runs until it is proved to have settled, with a *check* at each power of two from [`FIRST_CHECK`] to
//! [`MAX_GENERATIONS`]. A check may find that it grows, or that it is explosive. A soup that passes them all is
//! unsettled. The checks fall at fixed generations, so the verdict never depends on when a proof happened to be tried.

use std::sync::Arc;

use glidefield_analysis::{
    AnyArena, Arena, Ash, Catalogue, Cell, Fate, GeneralArena, LOOK, StateCell, growth, ships_at_large,
};
use glidefield_engine::{Cancel, Options};
use glidefield_model::Point;
use glidefield_vector::InstructionSet;

use super::symmetry::SoupLayout;
use super::tally::{EscapingShip, Tally, Wild};
use super::{FIRST_CHECK, LONG_LIFE, MAX_GENERATIONS, MAX_POPULATION, PATIENCE, Search, WATCHED_SOUPS};

/// The generation at which a soup that does not settle is searched for spaceships. By then the fastest have got away,
/// and even an explosive soup is still small.
const ESCAPE_GENERATION: u64 = 96;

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

/// What a soup counts as.
enum Verdict {
    Settled(Ash),
    /// The soup grows for ever, and has the objects and growing parts with these codes.
    Grows(Vec<Arc<str>>),
    Wild(Wild),
    Cancelled,
}

/// The arena that suits a search's rule.
pub(super) enum SoupArena {
    TwoStates(Box<Arena>),
    General(Box<GeneralArena>),
}

/// Evaluates `$work` with `$arena` bound to the arena of either kind that `$any` holds.
macro_rules! with_arena {
    ($any:expr, |$arena:ident| $work:expr) => {
        match $any {
            $crate::worker::SoupArena::TwoStates(boxed) => {
                let $arena = &mut **boxed;
                $work
            }
            $crate::worker::SoupArena::General(boxed) => {
                let $arena = &mut **boxed;
                $work
            }
        }
    };
}
pub(super) use with_arena;

/// What one CPU thread needs to run soups. The struct is aligned so that no two threads write to the same cache line.
#[repr(align(128))]
pub(super) struct SoupWorker {
    pub arena: SoupArena,
    seed: String,
    layout: SoupLayout,
    cells: Vec<Point>,
}

impl SoupWorker {
    pub(crate) fn new(search: &Search, options: &Options) -> Self {
        let instructions = options.tuning.instructions.unwrap_or_else(InstructionSet::best);
        let arena = match search.rule.two_states() {
            Some(rule) => SoupArena::TwoStates(Arena::new(rule, instructions).into()),
            None => SoupArena::General(GeneralArena::new(&search.rule, false, instructions).into()),
        };
        Self { arena, seed: search.seed.clone(), layout: search.symmetry.layout(&search.seed), cells: Vec::new() }
    }

    /// The clusters that this worker has met, if its rule is one that the GPU's own search takes.
    pub(crate) fn catalogue(&self) -> Option<&Catalogue> {
        match &self.arena {
            SoupArena::TwoStates(arena) => Some(arena.catalogue()),
            SoupArena::General(_) => None,
        }
    }

    /// Generates soup `number`, and returns its cells, which are all in state 1.
    pub(crate) fn soup(&mut self, number: u64) -> &[Point] {
        self.layout.fill(&format!("{}{number}", self.seed), &mut self.cells);
        &self.cells
    }

    /// Runs soup `number` from its start, and counts what becomes of it in `tally`, unless the run is cancelled.
    pub(crate) fn follow(&mut self, number: u64, tally: &mut Tally, cancel: &Cancel) {
        self.soup(number);
        let verdict = with_arena!(&mut self.arena, |arena| judge(arena, &self.cells, cancel));
        self.count(number, verdict, tally);
    }

    /// Counts soup `number` in `tally` as `verdict` says.
    fn count(&mut self, number: u64, verdict: Verdict, tally: &mut Tally) {
        match verdict {
            // A settled soup counts as explosive if its objects can exceed the population limit. A later check might
            // have caught it, and the verdict must not depend on when the soup was proved to have settled.
            Verdict::Settled(ash) if ash.peak_population() > MAX_POPULATION => {
                self.count(number, Verdict::Wild(Wild::Explosive), tally)
            }
            Verdict::Settled(ash) => {
                tally.note_objects(number, ash.objects());
                tally.note_soup(number, ash.since());
            }
            Verdict::Grows(codes) => {
                tally.note_objects(number, codes.iter());
                // The 0 means that a growing soup has no generation at which it settled.
                tally.note_soup(number, 0);
            }
            Verdict::Wild(wild) => {
                tally.note_wild(number, wild);
                if number < WATCHED_SOUPS {
                    self.soup(number);
                    let ships = with_arena!(&mut self.arena, |arena| escaping_ships(arena, &self.cells));
                    tally.escaping.extend(ships.into_iter().map(|apgcode| EscapingShip { apgcode, soup: number }));
                }
            }
            Verdict::Cancelled => {}
        }
    }

    /// Tries to prove that soup `number`, which has `cells` in `generation`, has settled into objects that repeat
    /// within `span` generations. If so, counts it in `tally` and returns `true`.
    pub(crate) fn count_if_settled(
        &mut self,
        number: u64,
        cells: &[StateCell],
        generation: u64,
        span: u64,
        tally: &mut Tally,
    ) -> bool {
        let ash = with_arena!(&mut self.arena, |arena| {
            load(arena, cells, generation);
            arena.prove(span)
        });
        let Some(ash) = ash else { return false };
        self.count(number, Verdict::Settled(ash), tally);
        true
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
        if let (Some(UnfinishedSoup { cells, generation }), SoupArena::TwoStates(arena)) = (progress, &mut self.arena) {
            arena.load(cells, *generation);
            let check = (generation + 1).next_power_of_two().max(FIRST_CHECK);
            if let Fate::Settled(ash) = arena.settle(check - PRECHECK_GENERATIONS, cancel) {
                return self.count(number, Verdict::Settled(ash), tally);
            }
        }
        self.follow(number, tally, cancel);
    }

    /// Reruns soup `number`, which is known to have settled by generation `by`, to find the exact generation at which
    /// it settled. `None` if that is not over [`LONG_LIFE`], or if the run is cancelled.
    pub(crate) fn lifespan(&mut self, number: u64, by: u64, cancel: &Cancel) -> Option<u64> {
        self.soup(number);
        with_arena!(&mut self.arena, |arena| long_lifespan(arena, &self.cells, by, cancel))
    }
}

/// Replaces the pattern in `arena` by `cells`, in `generation`.
pub(super) fn load<A: AnyArena>(arena: &mut A, cells: &[impl Cell], generation: u64) {
    let cells: Vec<A::Cell> = cells.iter().map(|cell| A::Cell::new(cell.point(), cell.state())).collect();
    arena.load(&cells, generation);
}

/// Runs `soup` until it settles, is seen to grow for ever, explodes or reaches the last generation. It has exploded if
/// it has over `MAX_POPULATION` cells at a power-of-two generation and is not seen to grow steadily, or over
/// `PRECHECK_MAX_POPULATION` just before one.
fn judge(arena: &mut impl AnyArena, soup: &[Point], cancel: &Cancel) -> Verdict {
    load(arena, soup, 0);
    let mut previous_population = 0;
    for check in (FIRST_CHECK.ilog2()..=MAX_GENERATIONS.ilog2()).map(|power| 1 << power) {
        for stop in [check - PRECHECK_GENERATIONS, check] {
            match arena.settle(stop, cancel) {
                Fate::Settled(ash) => return Verdict::Settled(ash),
                Fate::Cancelled => return Verdict::Cancelled,
                Fate::Active if arena.has_more_than(PRECHECK_MAX_POPULATION) && stop < check => {
                    return Verdict::Wild(Wild::Explosive);
                }
                Fate::Active => {}
            }
        }
        let is_large = arena.has_more_than(MAX_POPULATION);
        if check >= LONG_LIFE {
            // Spreading chaos has four times the cells in twice the time. So a soup's growth is taken for steady, as a
            // gun's is, only if the population is at most 2.5 times what it was at half this generation.
            let population = arena.population();
            let is_steady = 2 * population <= 5 * previous_population;
            previous_population = population;
            if (is_steady || !is_large)
                && let Some(codes) = growth(arena, is_large || check >= PATIENCE, cancel)
            {
                return Verdict::Grows(codes);
            }
        }
        if is_large {
            return Verdict::Wild(Wild::Explosive);
        }
    }
    Verdict::Wild(Wild::Unsettled)
}

/// The apgcode of each kind of spaceship that is seen to leave `soup` early in its life.
pub(super) fn escaping_ships(arena: &mut impl AnyArena, soup: &[Point]) -> Vec<Arc<str>> {
    load(arena, soup, 0);
    // Under a wide rule, a soup may spread many times as fast.
    arena.run_to((ESCAPE_GENERATION / arena.range() as u64).next_multiple_of(4));
    ships_at_large(arena)
}

/// The exact generation at which `soup`, which is known to have settled by generation `by`, did so. `None` if that is
/// not over [`LONG_LIFE`], or if the run is cancelled.
fn long_lifespan<A: AnyArena>(arena: &mut A, soup: &[Point], by: u64, cancel: &Cancel) -> Option<u64> {
    // Look in about the last 1,024 generations before `by`. Few soups are proved settled much later than they settle,
    // so one run is mostly enough.
    let from = by.saturating_sub(1024) / LOOK * LOOK;
    load(arena, soup, 0);
    let ash = match arena.settle(from, cancel) {
        Fate::Settled(ash) => ash,
        Fate::Cancelled => return None,
        Fate::Active => {
            let (cells, _) = arena.moment();
            let Fate::Settled(ash) = arena.settle(2 * MAX_GENERATIONS, cancel) else { return None };
            match arena.lifespan(&cells, from, &ash) {
                0 => ash,
                lifespan => return Some(lifespan).filter(|&lifespan| lifespan > LONG_LIFE),
            }
        }
    };
    // The soup had already settled by generation `from`, so look again, starting from `LONG_LIFE`.
    load(arena, soup, 0);
    if !matches!(arena.settle(LONG_LIFE, cancel), Fate::Active) {
        return None;
    }
    let (mut cells, _) = arena.moment();
    cells.sort_unstable();
    if cells == ash.cells_with_states::<A::Cell>(LONG_LIFE) {
        return None;
    }
    Some(arena.lifespan(&cells, LONG_LIFE, &ash))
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
