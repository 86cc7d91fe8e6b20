//! Which of the CPU and the GPU is faster on this board, by timing each in turn. It has no clock of its own.
//!
//! No formula tells that for every rule and machine: a laptop's GPU may lose to its own CPU under one rule, and win
//! under the next. So one engine holds the board, and now and then the other challenges it. The challenger is given the
//! board, warms up, and is timed for a moment. If its generations are slower than the holder's last ones, the board
//! goes back.
//!
//! Boards change as they evolve, so no result is final. The next challenge waits until it would cost under a twentieth
//! of the time since the last, and longer still after a clear result, or late in a long run.
//!
//! The race is a state machine over [`Phase`]. It only advises: a phase that asks for a move lasts until [`Race::note`]
//! hears that the other engine is stepping.
//!
//! ```text
//! Open ──▶ Challenging ──(moved)──▶ Trial ──(lost)──▶ Conceding
//!               ▲                     │ (won, or in doubt)  │ (moved back)
//!               └──(wait is over)── Holding ◀───────────────┘
//! ```

use crate::EngineKind;

/// Seconds after the board changes engine that are left out of the timing. Drivers may finish compiling a kernel only
/// as it first runs, the first batches sent to a GPU are short, and the CPU's memory pages are fresh.
const WARM_UP: f64 = 0.25;
/// The least seconds that a timing of an engine must cover to be trusted.
const TIMING_SECONDS: f64 = 0.25;
/// The least number of passes (sweeps over the board, of one or more generations) that a timing must cover. Generations
/// are counted a whole pass at a time, so a few passes say little.
const TIMING_PASSES: f64 = 16.0;
/// The time between two timed comparisons of the CPU and the GPU, as a multiple of the time that one comparison takes.
const CHALLENGE_GAP: f64 = 20.0;
/// When the CPU and the GPU are timed against each other, a speed ratio of at least this counts as a clear win.
const CLEAR_LEAD: f64 = 4.0;

/// The times, in seconds, that bear on the choice between the CPU and the GPU for the board as it is now.
#[derive(Clone, Copy)]
pub(crate) struct Stakes {
    /// A guess at the seconds that a generation takes on the CPU, for use if the CPU has not been timed.
    pub(crate) cpu_guess: f64,
    /// The seconds to move the board from the CPU to the GPU, or back.
    pub(crate) move_seconds: f64,
    /// The seconds spent stepping so far.
    pub elapsed: f64,
}

/// A stretch of stepping, with the seconds that it took and the generations that it did.
#[derive(Clone, Copy, Default)]
struct TimedWork {
    seconds: f64,
    generations: f64,
}

impl TimedWork {
    fn seconds_a_generation(self) -> Option<f64> {
        if self.generations > 0.0 { Some(self.seconds / self.generations) } else { None }
    }
}

/// One unbroken period in which one engine has had the board.
struct Stint {
    engine: EngineKind,
    /// The work done just after the engine got the board, which is not typical of its speed.
    warm_up: TimedWork,
    /// The timing that is being gathered.
    current: TimedWork,
    /// The last timing that was long enough to trust.
    complete: Option<TimedWork>,
}

impl Stint {
    fn new(engine: EngineKind) -> Self {
        Self { engine, warm_up: TimedWork::default(), current: TimedWork::default(), complete: None }
    }

    /// Adds `generations` that took `seconds` to this engine's timing, or to its warm-up until that is over. A timing
    /// is complete once it covers enough seconds and enough sweeps over the board, each of `pass` generations.
    fn add(&mut self, seconds: f64, generations: f64, pass: f64) {
        let is_warm = self.warm_up.seconds >= WARM_UP && self.warm_up.generations > 0.0;
        let timing = if is_warm { &mut self.current } else { &mut self.warm_up };
        timing.seconds += seconds;
        timing.generations += generations;
        if self.current.seconds >= TIMING_SECONDS && self.current.generations >= TIMING_PASSES * pass {
            self.complete = Some(std::mem::take(&mut self.current));
        }
    }

    /// The best available figure for the engine's seconds per generation: from the last complete timing, or else the
    /// unfinished timing, or else the warm-up. `None` if no generation has been done.
    fn seconds_a_generation(&self) -> Option<f64> {
        self.complete.unwrap_or(self.current).seconds_a_generation().or(self.warm_up.seconds_a_generation())
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// The board has not needed the GPU yet. The GPU is tried as soon as the board would gain from it.
    #[default]
    Open,
    /// Whichever of the CPU and the GPU does not have the board should be given it, to be timed.
    Challenging,
    /// Whichever of the CPU and the GPU has the board is being timed against the other's last measured speed.
    Trial,
    /// The engine on trial was slower. The other engine should have the board back, and keep it for `wait` seconds.
    Conceding { wait: f64 },
    /// The engine that has the board keeps it for `wait` more seconds, before the other is tried again.
    Holding { wait: f64 },
}

/// Finds out whether the CPU or the GPU is faster on a board, by timing each in turn.
#[derive(Default)]
pub(crate) struct Race {
    /// The number of generations in one sweep of an engine over the board.
    pass: f64,
    phase: Phase,
    /// The timings of the engine that has the board, since it got the board.
    stint: Option<Stint>,
    /// Seconds a generation on whichever of the CPU and the GPU does not have the board, as of when it last did.
    rival: Option<f64>,
    /// Whether a timed comparison of the two engines has ended. Until then the CPU's figure is rough: a guess, or timed
    /// while kernels were being compiled.
    has_result: bool,
    has_cpu_won: bool,
}

fn other(engine: EngineKind) -> EngineKind {
    if engine == EngineKind::Gpu { EngineKind::Simd } else { EngineKind::Gpu }
}

impl Race {
    pub(super) fn new(generations_a_pass: u32) -> Self {
        Self { pass: generations_a_pass.into(), ..Self::default() }
    }

    pub(crate) fn has_cpu_won(&self) -> bool {
        self.has_cpu_won
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.phase == Phase::Trial
    }

    /// Whether the CPU and the GPU are being compared now, or may be as soon as the next timing arrives.
    pub(crate) fn is_undecided(&self) -> bool {
        self.stint.is_none() || matches!(self.phase, Phase::Challenging | Phase::Trial)
    }

    /// Abandons the comparison of the CPU and the GPU. Call this while the board is too small for a GPU. The CPU's
    /// timing is kept, for when the board has grown.
    pub(crate) fn call_off(&mut self) {
        self.phase = Phase::Open;
        self.has_result = false;
    }

    /// Abandons the comparison of the CPU and the GPU, and drops the current engine's timing. Call this while the
    /// engine is chosen for some reason other than speed.
    pub(crate) fn start_afresh(&mut self) {
        self.call_off();
        self.stint = None;
    }

    /// Records that `engine` stepped `generations` in `seconds`. If the board has changed engine since the last call,
    /// the previous engine's speed becomes the figure to beat, and a new timing starts. HashLife is ignored.
    pub(super) fn note(&mut self, engine: EngineKind, seconds: f64, generations: f64) {
        // A `stint` holds the timings of one engine since it got the board, and `rival` is the previous engine's
        // seconds a generation.
        if engine == EngineKind::HashLife {
            return;
        }
        if self.stint.as_ref().is_none_or(|stint| stint.engine != engine) {
            self.rival = self.stint.as_ref().and_then(Stint::seconds_a_generation);
            self.phase = match self.phase {
                Phase::Conceding { wait } => Phase::Holding { wait },
                _ if engine == EngineKind::Gpu || self.rival.is_some() => Phase::Trial,
                _ => Phase::Open,
            };
            self.stint = None;
        }
        self.stint.get_or_insert_with(|| Stint::new(engine)).add(seconds, generations, self.pass);
        if let Phase::Holding { wait } = &mut self.phase {
            *wait -= seconds;
        }
    }

    /// Advances the comparison of the CPU and the GPU, and returns the engine that should have the board now: `simd` or
    /// `gpu`. `stakes` has the estimated times that bear on the choice.
    pub(super) fn choose(&mut self, stakes: Stakes) -> EngineKind {
        // `holder` is the engine that has the board, and the other engine challenges it when the wait is over.
        let holder = self.stint.as_ref().map_or(EngineKind::Simd, |stint| stint.engine);
        self.phase = match self.phase {
            Phase::Open => Phase::Challenging,
            Phase::Holding { wait } if wait <= 0.0 => Phase::Challenging,
            Phase::Trial => self.judge(holder, stakes),
            unchanged => unchanged,
        };
        match self.phase {
            Phase::Challenging | Phase::Conceding { .. } => other(holder),
            Phase::Open | Phase::Trial | Phase::Holding { .. } => holder,
        }
    }

    /// The seconds per generation of the engine on trial, or `None` until it is known whether that is more than
    /// `rival`, the other engine's seconds per generation.
    fn trial_result(&self, rival: f64) -> Option<f64> {
        // `stint` holds the timings of the engine being timed, since it got the board.
        let stint = self.stint.as_ref()?;
        if let Some(timing) = stint.complete {
            return timing.seconds_a_generation();
        }
        // The best case for the engine being timed, in seconds a generation: its unfinished sweep over the board counts
        // as done. If even that is slower than the other engine, the timing ends early.
        let at_best = stint.current.seconds / (stint.current.generations + self.pass);
        (stint.current.seconds >= TIMING_SECONDS && at_best > rival).then_some(at_best)
    }

    /// Compares `challenger`, the engine now being timed, with the other engine, and returns the next phase: go on
    /// timing, keep the board, or give the board back. The clearer the result, the longer the wait until the next
    /// trial. `stakes` has the time to move the board and a guess at the CPU's speed.
    fn judge(&mut self, challenger: EngineKind, stakes: Stakes) -> Phase {
        // `own` and `rival` are the two engines' seconds a generation.
        let rival = self.rival.unwrap_or(stakes.cpu_guess);
        let Some(own) = self.trial_result(rival) else { return Phase::Trial };
        let is_first = !std::mem::replace(&mut self.has_result, true);
        let has_lost = own > rival;
        let lead = if has_lost { own / rival } else { rival / own };
        let round_trip = 2.0 * stakes.move_seconds;
        log::debug!("a generation takes {own:.2e} s on {challenger}, against {rival:.2e} s on {}", other(challenger));

        // The comparison proves nothing if the GPU lost to a mere guess at the CPU's speed, or narrowly beat a rough
        // figure. Then the CPU is timed next, once the run has lasted long enough to justify moving the board.
        let is_in_doubt = if has_lost { self.rival.is_none() } else { is_first && lead < CLEAR_LEAD };
        if is_in_doubt {
            return Phase::Holding { wait: 2.0 * round_trip };
        }
        let challenge = round_trip + WARM_UP + TIMING_SECONDS;
        let wait = (CHALLENGE_GAP * challenge * (lead / CLEAR_LEAD).max(1.0)).max(stakes.elapsed / 2.0);
        let winner = if has_lost { other(challenger) } else { challenger };
        self.has_cpu_won |= winner == EngineKind::Simd;
        if has_lost { Phase::Conceding { wait } } else { Phase::Holding { wait } }
    }
}

#[cfg(test)]
mod tests {
    use EngineKind::{Gpu, Simd};

    use super::*;

    const TICK: f64 = 0.1;

    /// Races for a minute from `engine`, where `cost` gives an engine's seconds a generation at each moment. Returns
    /// the engine at each tick.
    fn race(mut engine: EngineKind, cpu_guess: f64, cost: impl Fn(EngineKind, f64) -> f64) -> Vec<EngineKind> {
        let mut race = Race::new(16);
        let mut engines = Vec::new();
        let mut unfinished = 0.0;
        for tick in 0..600 {
            let elapsed = f64::from(tick) * TICK;
            unfinished += TICK / cost(engine, elapsed);
            let generations = (unfinished / 16.0).floor() * 16.0;
            unfinished -= generations;
            race.note(engine, TICK, generations);
            engine = race.choose(Stakes { cpu_guess, move_seconds: 0.02, elapsed });
            engines.push(engine);
        }
        engines
    }

    fn share(engines: &[EngineKind], wanted: EngineKind) -> f64 {
        engines.iter().filter(|&&engine| engine == wanted).count() as f64 / engines.len() as f64
    }

    #[test]
    fn the_faster_engine_has_the_board_nearly_all_the_time_wherever_it_starts_and_whatever_was_guessed() {
        for (gpu_cost, winner) in [(1.5e-3, Simd), (1.2e-3, Simd), (30e-3, Simd), (0.8e-3, Gpu), (0.01e-3, Gpu)] {
            for (start, cpu_guess) in [(Simd, 1e-3), (Gpu, 1e-5), (Gpu, 3e-3)] {
                let engines = race(start, cpu_guess, |engine, _| if engine == Gpu { gpu_cost } else { 1e-3 });
                assert!(share(&engines[30..], winner) > 0.94, "{gpu_cost} from {start}: {engines:?}");
            }
        }
    }

    #[test]
    fn a_cpu_that_was_slowed_by_the_compiler_gets_a_second_trial_at_once() {
        let cost = |engine, time| match engine {
            Gpu => 1.5e-3,
            _ if time < 0.5 => 3e-3,
            _ => 1e-3,
        };
        assert_eq!(share(&race(Simd, 1e-3, cost)[20..100], Simd), 1.0);
    }

    #[test]
    fn the_board_changes_hands_when_its_costs_do() {
        let cost = |engine, time| match engine {
            Gpu => 1e-3,
            _ if time < 15.0 => 2e-3,
            _ => 0.2e-3,
        };
        let engines = race(Simd, 1e-3, cost);
        assert!(share(&engines[30..150], Gpu) > 0.9 && share(&engines[300..], Simd) > 0.95, "{engines:?}");
    }

    #[test]
    fn a_gpu_that_wins_clearly_is_left_alone() {
        assert_eq!(share(&race(Gpu, 1e-3, |engine, _| if engine == Gpu { 1e-5 } else { 1e-3 }), Gpu), 1.0);
    }
}
