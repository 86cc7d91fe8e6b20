//! When a board should move. It sees only times and sizes, so it can be tested with no engine and no clock.
//!
//! Brute force costs what it cost a moment ago. HashLife cannot be foreseen: it is several times slower on chaos, and
//! faster without limit on order. So it is tried, with a budget of a small share of the time that the run would take
//! anyway. It keeps the board while it wins, and loses it once it has wasted that budget.
//!
//! Brute force is the CPU's or the GPU's. Where a GPU could be faster, the two [`Race`] for the board.
//!
//! A board that someone watches at a set pace needs no more speed than that. It stays on a real GPU, from which it is
//! drawn with no copying, for as long as that keeps up.

use glidefield_model::{Rule, TwoStateRule};

use super::race::{Race, Stakes};
use crate::EngineKind;
use crate::tiled::HALO;

/// The share of a run's time that may be lost on trying HashLife.
const TRIAL_SHARE: f64 = 0.05;
/// Crowded boards are nearly all soups. They may lose only these shares of the time spent so far, and of that ahead,
/// which a soup's first generations overstate.
const CROWDED_TRIAL_SHARES: (f64, f64) = (0.04, 0.002);
/// The cells in a square from which a board is crowded. Conway's ash has 118, but the gliders that leave it thin that out.
pub(crate) const CROWDED: u64 = 48;
/// A small board, on which HashLife never loses by much, may spend a larger share, up to this many seconds.
const SHORT_TRIAL: (f64, f64) = (0.25, 0.03);
/// Patterns under a table are nearly all circuits, and its chaos costs HashLife little more than brute force.
const TABLE_TRIAL_SHARE: f64 = 0.5;
/// Seconds for one core to step 64 × 64 cells by a generation of Conway's rule, halo and neighbours included.
const BRUTE_FORCE: f64 = 60e-9;
/// Squares from which a second core is likely to halve that.
const SHARED_SQUARES: u64 = 48;
/// HashLife gains nothing on shorter runs.
const LEAST_JUMP: f64 = 256.0;
/// Squares from which a GPU is worth trying under any rule.
pub(crate) const GPU_SQUARES: u64 = 1024;
/// It is tried on a smaller board too, if a generation takes the CPU this many seconds, as under a range rule. That is a
/// few dispatches' worth. It loses the board once that has shrunk to a quarter of both figures.
const GPU_GENERATION: f64 = 20e-6;
/// The cores that a CPU is taken to have until it has been timed. Too many only brings its trial forward.
const GUESSED_CORES: f64 = 8.0;
/// Seconds that a run must promise to last to repay opening a GPU and compiling for it.
const GPU_START: f64 = 1.0;
/// Seconds by which a GPU may fall behind a pace before it is taken to be too slow for it.
const MOST_BEHIND: f64 = 0.5;
/// A pace and a number of squares that any GPU keeps up with, unless it is busy with something else.
const EASY_GPU_LOAD: (f64, u64) = (120.0, 4096);
/// The most squares that are spelt out from a tree, only so that it can be watched on a GPU: about 150 MiB of them.
const MOST_SPELT_OUT: u64 = 1 << 18;

/// Seconds to move a board of so many squares of 64 × 64 cells to HashLife and back. Past the first few, each needs
/// fresh memory, and then misses the cache.
fn move_cost(footprint: u64) -> f64 {
    let past = |squares: u64| footprint.max(1).saturating_sub(squares) as f64;
    60e-6 + 12e-6 * past(0) + 18e-6 * past(SHARED_SQUARES) + 30e-6 * past(256)
}

/// A guess at the seconds to move a board between the CPU and the GPU, given its squares times the bits of a state.
fn transfer_cost(square_planes: f64) -> f64 {
    5e-3 + 2e-6 * square_planes
}

/// What is known at a checkpoint.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub engine: EngineKind,
    /// Seconds spent, and generations done, since the last one.
    pub seconds: f64,
    pub generations: f64,
    /// Generations still asked for.
    pub left: f64,
    pub footprint: u64,
    /// Whether it has [`CROWDED`] cells a square. It need be right only on `simd`.
    pub(crate) is_crowded: bool,
    pub(crate) hashlife_suits: bool,
    /// Whether a GPU is open already.
    pub(crate) gpu_ready: bool,
    /// The generations a second that are wanted, if the board is being watched and there is a real GPU.
    pub pace: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Policy {
    trial_share: f64,
    /// Seconds spent stepping so far.
    elapsed: f64,
    /// Seconds that a square costs brute force each generation: a guess, until it has been measured.
    cost: f64,
    measured: bool,
    /// As it was when `simd` last had the board, unless HashLife has been ahead since.
    is_crowded: bool,
    /// Seconds that HashLife has lost in the trial in hand, in the last one, and in all that failed.
    losing: f64,
    last_loss: f64,
    lost: f64,
    /// What a square cost the CPU when it last had the board, or else a guess.
    cpu_cost: f64,
    race: Race,
    /// The time of the last move between the CPU and the GPU, as a multiple of its [`transfer_cost`].
    transfer_factor: f64,
    /// The bits of a state.
    planes: f64,
    /// There is no GPU, or it has failed.
    pub gpu_barred: bool,
    /// The seconds by which it is behind the pace, and the least pace that it has failed to keep.
    behind: f64,
    too_fast: f64,
    /// Whether the board left HashLife only for the sake of a pace, and so returns there afterwards.
    lent_by_hashlife: bool,
}

impl Policy {
    pub(super) fn new(rule: &Rule) -> Self {
        // What the rule costs, where Conway's costs 1.
        let hardness = rule.base().map_or(10.0, |base| match base.as_totalistic() {
            _ if base == TwoStateRule::CONWAY => 1.0,
            Some(_) => 2.0,
            None => 5.0,
        });
        let cost = BRUTE_FORCE * (hardness + 2.0 * (rule.planes() - 1) as f64);
        Self {
            trial_share: if rule.base().is_some() { TRIAL_SHARE } else { TABLE_TRIAL_SHARE },
            cost,
            cpu_cost: cost / GUESSED_CORES,
            race: Race::new(if rule.range().is_some() { 1 } else { HALO }),
            transfer_factor: 1.0,
            planes: rule.planes() as f64,
            too_fast: f64::INFINITY,
            ..Self::default()
        }
    }

    /// Notes what a move to or from HashLife took, whether or not it succeeded. Its usual cost is charged in any case.
    pub(crate) fn note_move(&mut self, seconds: f64, footprint: u64) {
        self.lost += (seconds - move_cost(footprint)).max(0.0);
    }

    /// Takes note of the time of a move between the CPU and the GPU.
    pub(crate) fn note_transfer(&mut self, seconds: f64, footprint: u64) {
        self.transfer_factor = seconds / transfer_cost(footprint as f64 * self.planes);
    }

    /// Whether the CPU and the GPU are being compared now, or are about to be.
    pub(crate) fn is_racing(&self) -> bool {
        !self.gpu_barred && self.race.is_undecided()
    }

    /// Whether the CPU has ever proved faster than the GPU on this board.
    pub(crate) fn has_cpu_won(&self) -> bool {
        self.race.has_cpu_won()
    }

    /// The engine that should hold the board from now on.
    pub(super) fn choose(&mut self, observation: &Observation) -> EngineKind {
        if self.gpu_keeps_pace(observation) {
            self.race.start_afresh();
            self.lent_by_hashlife |= observation.engine == EngineKind::HashLife;
            EngineKind::Gpu
        } else if std::mem::take(&mut self.lent_by_hashlife) && observation.hashlife_suits {
            EngineKind::HashLife
        } else {
            self.fastest(observation)
        }
    }

    fn gpu_keeps_pace(&mut self, observation: &Observation) -> bool {
        let Some(pace) = observation.pace.filter(|&pace| !self.gpu_barred && pace < self.too_fast) else {
            return false;
        };
        if observation.engine != EngineKind::Gpu
            || (pace <= EASY_GPU_LOAD.0 && observation.footprint <= EASY_GPU_LOAD.1)
        {
            self.behind = 0.0;
            return observation.engine != EngineKind::HashLife || observation.footprint <= MOST_SPELT_OUT;
        }
        // One stall, as when another program has the GPU, is not enough.
        self.behind =
            (self.behind + (observation.seconds - observation.generations / pace).min(MOST_BEHIND / 3.5)).max(0.0);
        if self.behind > MOST_BEHIND {
            self.too_fast = pace;
        }
        self.behind <= MOST_BEHIND
    }

    fn fastest(&mut self, observation: &Observation) -> EngineKind {
        let Observation { engine, seconds, generations, left, footprint, .. } = *observation;
        let squares = footprint.max(1) as f64;
        self.elapsed += seconds;
        if engine != EngineKind::HashLife && generations > 0.0 {
            self.cost = seconds / generations / squares;
        }
        self.measured |= engine != EngineKind::HashLife && generations > 0.0;
        if engine == EngineKind::Simd {
            self.is_crowded = observation.is_crowded;
            if generations > 0.0 {
                self.cpu_cost = self.cost;
            }
        }
        let cost = if self.measured || footprint < SHARED_SQUARES { self.cost } else { self.cost / 2.0 };
        let ahead = left * squares * cost;
        // Someone who is watching asks for little at a time, so the time that they have watched counts too.
        let trial_budget = (self.trial_share * ahead.max(self.elapsed.min(10.0))).min(2.0 + self.elapsed);
        let trial_budget = if footprint < SHARED_SQUARES {
            trial_budget.max((SHORT_TRIAL.0 * ahead).min(SHORT_TRIAL.1))
        } else if self.is_crowded {
            trial_budget.min(CROWDED_TRIAL_SHARES.0 * self.elapsed + CROWDED_TRIAL_SHARES.1 * ahead)
        } else {
            trial_budget
        };
        let move_cost = move_cost(footprint);
        let brute_force = self.brute_force(observation, ahead);

        if engine == EngineKind::HashLife {
            // Its steps double, and show nothing until they end. So what the last one gained may be spent on the next.
            let worth = generations * squares * cost;
            self.losing = (self.losing + seconds - worth).max(if worth > 0.0 { -2.0 * worth } else { f64::MIN });
            self.is_crowded &= self.losing > 0.0;
            if observation.hashlife_suits
                && (self.losing <= (trial_budget - self.lost).max(move_cost) || ahead.max(self.elapsed) < move_cost)
            {
                return engine;
            }
            self.last_loss = std::mem::take(&mut self.losing).max(0.0) + move_cost;
            self.lost += self.last_loss;
            return brute_force;
        }
        if observation.hashlife_suits
            && !self.race.is_on_trial()
            && left >= LEAST_JUMP
            && trial_budget - self.lost > move_cost + 2.0 * self.last_loss
        {
            return EngineKind::HashLife;
        }
        brute_force
    }

    /// `simd` or `gpu`, for a run that has about so many seconds `ahead`.
    fn brute_force(&mut self, observation: &Observation, ahead: f64) -> EngineKind {
        if self.gpu_barred {
            self.race.start_afresh();
            return EngineKind::Simd;
        }
        self.race.note(observation.engine, observation.seconds, observation.generations);
        if !self.gpu_may_pay(observation, ahead) {
            self.race.call_off();
            return EngineKind::Simd;
        }
        let squares = observation.footprint as f64;
        self.race.choose(Stakes {
            cpu_guess: self.cpu_cost * squares,
            move_seconds: self.transfer_factor * transfer_cost(squares * self.planes),
            elapsed: self.elapsed,
        })
    }

    /// Whether the board is enough work, and the run long enough, for a GPU to have a chance.
    fn gpu_may_pay(&self, observation: &Observation, ahead: f64) -> bool {
        let cpu_generation = self.cpu_cost * observation.footprint as f64;
        if observation.engine == EngineKind::Gpu {
            return observation.footprint >= GPU_SQUARES / 4 || cpu_generation >= GPU_GENERATION / 4.0;
        }
        if observation.footprint >= GPU_SQUARES {
            return observation.gpu_ready || ahead.max(self.elapsed) > GPU_START;
        }
        self.measured && cpu_generation >= GPU_GENERATION && self.elapsed > GPU_START
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays a run of `left` generations, where `speed` gives each engine's generations a second from those done.
    /// Returns the seconds taken and the last engine.
    fn play(footprint: u64, total: f64, gpu: bool, speed: impl Fn(EngineKind, f64) -> f64) -> (f64, EngineKind) {
        let mut policy = Policy { gpu_barred: !gpu, ..Policy::new(&Rule::default()) };
        let (mut engine, mut left, mut time) = (EngineKind::Simd, total, 0.0);
        let (mut seconds, mut generations) = (0.0, 0.0);
        while left > 0.0 {
            engine = policy.choose(&Observation {
                engine,
                seconds,
                generations,
                left,
                footprint,
                is_crowded: false,
                hashlife_suits: true,
                gpu_ready: false,
                pace: None,
            });
            seconds = (time / 16.0_f64).max(1e-4);
            generations = speed(engine, total - left) * seconds;
            (time, left) = (time + seconds, left - generations);
        }
        (time, engine)
    }

    #[test]
    fn a_watched_board_stays_on_the_gpu_while_that_keeps_the_pace() {
        let observation = |engine, pace, generations| Observation {
            engine,
            seconds: 0.2,
            generations,
            left: 1.0,
            footprint: 5,
            is_crowded: false,
            hashlife_suits: true,
            gpu_ready: true,
            pace,
        };
        for home in [EngineKind::Simd, EngineKind::HashLife] {
            let mut policy = Policy::new(&Rule::default());
            assert_eq!(policy.choose(&observation(home, Some(1000.0), 1e6)), EngineKind::Gpu);
            assert!(
                (0..99).all(|_| policy.choose(&observation(EngineKind::Gpu, Some(1000.0), 201.0)) == EngineKind::Gpu)
            );
            let slow = [(); 4].map(|()| policy.choose(&observation(EngineKind::Gpu, Some(1e5), 201.0)));
            assert_eq!(slow, [EngineKind::Gpu, EngineKind::Gpu, EngineKind::Gpu, home]);
            assert_eq!(policy.choose(&observation(home, Some(1e5), 1e6)), home);
            assert_eq!(policy.choose(&observation(home, Some(60.0), 1e6)), EngineKind::Gpu);
            assert_eq!(policy.choose(&observation(EngineKind::Gpu, None, 201.0)), home);
        }
    }

    #[test]
    fn chaos_loses_little_to_trials_of_hashlife() {
        let (time, engine) = play(100, 1e7, false, |engine, _| if engine == EngineKind::HashLife { 2e4 } else { 2e5 });
        assert_eq!(engine, EngineKind::Simd);
        assert!(time < 50.0 * 1.2, "{time}");
    }

    #[test]
    fn order_goes_to_hashlife_even_after_a_slow_start() {
        let (time, engine) =
            play(100, 1e12, false, |engine, done| if engine == EngineKind::HashLife { 1e4 + done * 50.0 } else { 2e5 });
        assert_eq!(engine, EngineKind::HashLife);
        assert!(time < 1.0, "{time}");
    }

    #[test]
    fn a_small_board_goes_to_the_gpu_only_under_a_costly_rule() {
        for (cpu_speed, winner) in [(2e3, EngineKind::Gpu), (2e5, EngineKind::Simd)] {
            let speed = |engine, _| match engine {
                EngineKind::Gpu => 3e5,
                EngineKind::Simd => cpu_speed,
                _ => 20.0,
            };
            assert_eq!(play(100, 1e7, true, speed).1, winner);
        }
    }

    #[test]
    fn a_large_soup_stays_on_a_gpu_only_if_that_is_faster() {
        let (gpu, simd) = (EngineKind::Gpu, EngineKind::Simd);
        for (gpu_speed, winner) in [(1e4, gpu), (600.0, gpu), (450.0, simd), (500.0 / 1.5, simd), (50.0, simd)] {
            let speed = |engine, _| match engine {
                EngineKind::Gpu => gpu_speed,
                EngineKind::Simd => 500.0,
                _ => 20.0,
            };
            assert_eq!(play(65_536, 1e5, true, speed).1, winner);
        }
    }
}
