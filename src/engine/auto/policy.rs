//! Decides which engine should hold the board. It sees only times and sizes, so it can be tested with no engine and no
//! clock.
//!
//! *Brute force* means the tiled engines, `simd` and `gpu`, which step every active cell. Their cost is predictable: a
//! generation costs what it cost a moment ago. HashLife cannot be foreseen: it is several times slower on chaos, and
//! faster without limit on order. So HashLife is given a *trial*, with a budget of a small share of the time that the
//! run would take anyway. It keeps the board while it beats the estimate for brute force, and loses the board once it
//! has wasted that budget. The losses of failed trials count against the budget of later ones, so chaos is tried less
//! and less often.
//!
//! Where a GPU could be faster than the CPU, a [`Race`] times each in turn to choose between the two.
//!
//! A board that someone watches at a set *pace*, in generations a second, needs no more speed than that. It stays on a
//! hardware GPU, from which it is drawn with no copying, for as long as the GPU keeps up.
//!
//! Sizes are in *squares* of 64 × 64 cells, as [`crate::Engine::footprint`] counts them. Times are in seconds.

use glidefield_model::{Rule, TwoStateRule};

use super::race::{Race, Stakes};
use crate::EngineKind;
use crate::tiled::HALO;

/// The share of a run's time that may be lost on trying HashLife.
const TRIAL_SHARE: f64 = 0.15;
/// Boards crowded with cells are nearly all random soups, so trials of HashLife on them may lose only this share of the
/// time spent so far, plus [`CROWDED_SHARE_OF_AHEAD`] of the time still to come.
const CROWDED_SHARE_OF_ELAPSED: f64 = 0.02;
/// The share of the estimated remaining time that trials of HashLife may lose on a board crowded with cells. It is
/// small because a random soup's first generations overstate that time.
const CROWDED_SHARE_OF_AHEAD: f64 = 0.0005;
/// A board becomes crowded once its occupied blocks of 64 × 64 cells hold this many cells on average. Random soups
/// start so, and machines seldom do.
pub(crate) const SOUP_CELLS: u64 = 400;
/// A board stays crowded while its blocks hold this many cells on average. A settled soup of Conway's rule has 118, but
/// the gliders that leave it lower the average.
const ASH_CELLS: u64 = 48;
/// HashLife is never much slower on a small board, so trying HashLife there may waste this larger share of the
/// estimated remaining time.
const SMALL_BOARD_TRIAL_SHARE: f64 = 0.25;
/// The most seconds that [`SMALL_BOARD_TRIAL_SHARE`] may allow trials of HashLife to lose on a small board.
const SMALL_BOARD_TRIAL_SECONDS: f64 = 0.03;
/// The share of a run's time that trials of HashLife may lose under a rule with no two-state base, such as a rule
/// table. Patterns under a table are nearly all circuits, and even chaos there costs HashLife little more than stepping
/// every cell.
const TABLE_TRIAL_SHARE: f64 = 0.5;
/// Seconds for one core to step 64 × 64 cells by a generation of Conway's rule, halo and neighbours included.
const SECONDS_PER_SQUARE: f64 = 60e-9;
/// From this many occupied blocks of 64 × 64 cells, a second core is likely to halve [`SECONDS_PER_SQUARE`].
const SHARED_SQUARES: u64 = 48;
/// HashLife is not tried when fewer generations than this are left, since it gains nothing on so short a run.
const LEAST_JUMP: f64 = 16.0;
/// The number of occupied blocks of 64 × 64 cells from which a GPU is worth trying under any rule.
pub(crate) const GPU_SQUARES: u64 = 1024;
/// A GPU is also tried on a board smaller than [`GPU_SQUARES`] if a generation takes the CPU this many seconds, as
/// under a range rule. That is the time of a few GPU dispatches. The board leaves the GPU once both its size and its
/// time are below a quarter of these thresholds.
const GPU_GENERATION: f64 = 20e-6;
/// The number of cores that the CPU is assumed to have until it has been timed. Too high a guess only makes the CPU be
/// timed sooner.
const GUESSED_CORES: f64 = 8.0;
/// Seconds that a run must promise to last to repay opening a GPU and compiling for it.
const GPU_START: f64 = 1.0;
/// Seconds by which a GPU may fall behind the speed at which the board is watched, before it is judged too slow.
const MOST_BEHIND: f64 = 0.5;
/// Any GPU manages this many generations a second on a board of up to [`EASY_GPU_SQUARES`] blocks of 64 × 64 cells,
/// unless it is busy with something else.
const EASY_GPU_PACE: f64 = 120.0;
/// The most occupied blocks of 64 × 64 cells on which any GPU is assumed to manage `EASY_GPU_PACE`.
const EASY_GPU_SQUARES: u64 = 4096;
/// The most blocks of 64 × 64 cells that are expanded from a quadtree only so that the board can be watched on a GPU:
/// about 150 MiB.
const MAX_EXPANDED_SQUARES: u64 = 1 << 18;

/// Estimated seconds to move a board of `footprint` occupied blocks of 64 × 64 cells to HashLife and back.
fn move_cost(footprint: u64) -> f64 {
    150e-6 + 5e-6 * footprint as f64
}

/// A guess at the seconds to move a board between the CPU and the GPU. `square_planes` is the board's number of
/// occupied blocks of 64 × 64 cells, times the number of bits in a cell's state.
fn transfer_cost(square_planes: f64) -> f64 {
    5e-3 + 2e-6 * square_planes
}

/// Roughly what a rule's logic costs to step, where Conway's costs 1. A rule's `base` is the two-state rule that it is
/// built on. A rule with none, such as a rule table, costs most.
fn relative_cost(rule: &Rule) -> f64 {
    let Some(base) = rule.base() else { return 10.0 };
    if base == TwoStateRule::CONWAY {
        1.0
    } else if base.as_totalistic().is_some() {
        2.0
    } else {
        5.0
    }
}

/// The facts about the board and its recent stepping from which the next engine is chosen.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub engine: EngineKind,
    /// Seconds spent stepping since the engine was last chosen.
    pub seconds: f64,
    /// Generations done since the engine was last chosen.
    pub generations: f64,
    /// Generations still asked for.
    pub left: f64,
    /// The board's size, in occupied blocks of 64 × 64 cells.
    pub footprint: u64,
    /// The mean number of cells in an occupied block of 64 × 64. It need be right only while the board is on `simd`.
    pub(crate) cells_a_square: u64,
    /// Whether HashLife can run this rule and topology, and no cell is tracked.
    pub(crate) hashlife_suits: bool,
    /// Whether a GPU is open already.
    pub(crate) gpu_ready: bool,
    /// The generations a second that are wanted, if the board is being watched and there is a real GPU.
    pub pace: Option<f64>,
}

/// Chooses the engine for a board, from the timings and sizes that it is given.
#[derive(Default)]
pub(crate) struct Policy {
    /// The share of the run's time that trials of HashLife may lose under this rule.
    trial_share: f64,
    /// Seconds spent stepping so far.
    elapsed: f64,
    /// Seconds that `simd` or `gpu` takes to step a block of 64 × 64 cells by one generation. It is a guess until it
    /// has been measured.
    cost: f64,
    /// Whether `cost` has been measured.
    measured: bool,
    /// Whether the board was crowded with cells when `simd` last had it. It is cleared once HashLife proves faster.
    is_crowded: bool,
    /// Seconds by which HashLife has been slower, in its current trial, than the estimate for `simd` or `gpu`. It is
    /// negative while HashLife is faster.
    trial_loss: f64,
    /// Seconds lost in the last failed trial of HashLife, including the moves of the board there and back.
    last_loss: f64,
    /// Seconds lost in all failed trials of HashLife, and on moves of the board that took longer than expected.
    total_loss: f64,
    /// Seconds that `simd` took per generation for a block of 64 × 64 cells when it last had the board, or else a
    /// guess.
    cpu_cost: f64,
    race: Race,
    /// The time of the last move between the CPU and the GPU, as a multiple of its [`transfer_cost`].
    transfer_factor: f64,
    /// The number of bits in a cell's state.
    planes: f64,
    /// Whether the GPU is ruled out, because there is none or it has failed.
    pub gpu_barred: bool,
    /// The seconds by which the GPU has fallen behind the speed at which the board is watched.
    behind: f64,
    /// The lowest watched speed, in generations a second, that the GPU has failed to keep. It is infinite at first.
    failed_pace: f64,
    /// Whether the board left HashLife only to be watched on the GPU, and so should return to HashLife afterwards.
    lent_by_hashlife: bool,
}

impl Policy {
    /// A policy with no timings yet, whose first guesses at the cost of stepping come from `rule`.
    pub(super) fn new(rule: &Rule) -> Self {
        // The costs are in seconds a generation for a block of 64 × 64 cells. `trial_share` is the part of a run that
        // trying HashLife may waste, and `race` times the CPU against the GPU.
        let cost = SECONDS_PER_SQUARE * (relative_cost(rule) + 2.0 * (rule.planes() - 1) as f64);
        Self {
            trial_share: if rule.base().is_some() { TRIAL_SHARE } else { TABLE_TRIAL_SHARE },
            cost,
            cpu_cost: cost / GUESSED_CORES,
            race: Race::new(if rule.is_wide() { 1 } else { HALO }),
            transfer_factor: 1.0,
            planes: rule.planes() as f64,
            failed_pace: f64::INFINITY,
            ..Self::default()
        }
    }

    /// Records that a move to or from HashLife, successful or not, took `seconds`, for a board of `footprint` blocks of
    /// 64 × 64 cells. Only the excess over the expected time counts as lost here, since that time is charged elsewhere.
    pub(crate) fn note_move(&mut self, seconds: f64, footprint: u64) {
        self.total_loss += (seconds - move_cost(footprint)).max(0.0);
    }

    /// Records that moving a board of `footprint` blocks of 64 × 64 cells between the CPU and the GPU took `seconds`,
    /// to scale later estimates of such moves.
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

    /// The engine that should hold the board from now on. A watched board goes to the GPU while that is fast enough,
    /// and afterwards back to HashLife if it came from there. Otherwise the engine is the one likely to be fastest.
    pub(super) fn choose(&mut self, observation: &Observation) -> EngineKind {
        // `self.race`, the timing of the CPU against the GPU, is abandoned while the GPU keeps up with a watched board.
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

    /// Whether the board is being watched at a set speed (the pace, in generations a second), and belongs on the GPU
    /// because the GPU is fast enough for that. It also updates how far the GPU has fallen behind. Once that lag passes
    /// `MOST_BEHIND` seconds, this pace and all faster ones are ruled out.
    fn gpu_keeps_pace(&mut self, observation: &Observation) -> bool {
        // `self.behind` is the GPU's lag in seconds, and `footprint` counts occupied blocks of 64 × 64 cells.
        let Some(pace) = observation.pace.filter(|&pace| !self.gpu_barred && pace < self.failed_pace) else {
            return false;
        };
        if observation.engine != EngineKind::Gpu || (pace <= EASY_GPU_PACE && observation.footprint <= EASY_GPU_SQUARES)
        {
            self.behind = 0.0;
            return observation.engine != EngineKind::HashLife || observation.footprint <= MAX_EXPANDED_SQUARES;
        }
        // Track the seconds by which the board lags behind the requested speed. Each measurement adds only a limited
        // lag, so that a single stall, as when another program has the GPU, is not enough to give up on the GPU.
        self.behind =
            (self.behind + (observation.seconds - observation.generations / pace).min(MOST_BEHIND / 3.5)).max(0.0);
        if self.behind > MOST_BEHIND {
            self.failed_pace = pace;
        }
        self.behind <= MOST_BEHIND
    }

    /// The engine that is likely to finish the run soonest. It updates the estimates of cost from `observation`.
    /// HashLife's speed cannot be predicted, so HashLife is tried when the time allowed for such trials permits, and is
    /// dropped once it has lost that time against `simd` or `gpu`.
    fn fastest(&mut self, observation: &Observation) -> EngineKind {
        // `brute_force` is the better of `simd` and `gpu`. `squares` counts occupied blocks of 64 × 64 cells, `cost` is
        // the seconds to step one such block by a generation, and `ahead` is the estimated seconds left in the run.
        let Observation { engine, seconds, generations, left, footprint, .. } = *observation;
        let squares = footprint.max(1) as f64;
        self.elapsed += seconds;
        if engine != EngineKind::HashLife && generations > 0.0 {
            self.cost = seconds / generations / squares;
        }
        self.measured |= engine != EngineKind::HashLife && generations > 0.0;
        if engine == EngineKind::Simd {
            self.is_crowded = observation.cells_a_square >= if self.is_crowded { ASH_CELLS } else { SOUP_CELLS };
            if generations > 0.0 {
                self.cpu_cost = self.cost;
            }
        }
        let cost = if self.measured || footprint < SHARED_SQUARES { self.cost } else { self.cost / 2.0 };
        let ahead = left * squares * cost;
        let trial_budget = self.trial_budget(footprint, ahead);
        let move_cost = move_cost(footprint);
        let brute_force = self.brute_force(observation, ahead);

        if engine == EngineKind::HashLife {
            // `worth` estimates the seconds that `simd` or `gpu` would have taken for these generations. HashLife's
            // steps double in length, and show no progress until they end, so the time that one step saved may be spent
            // on the next.
            let worth = generations * squares * cost;
            self.trial_loss =
                (self.trial_loss + seconds - worth).max(if worth > 0.0 { -2.0 * worth } else { f64::MIN });
            self.is_crowded &= self.trial_loss > 0.0;
            if observation.hashlife_suits
                && (self.trial_loss <= (trial_budget - self.total_loss).max(move_cost)
                    || ahead.max(self.elapsed) < move_cost)
            {
                return engine;
            }
            self.last_loss = std::mem::take(&mut self.trial_loss).max(0.0) + move_cost;
            self.total_loss += self.last_loss;
            return brute_force;
        }
        if observation.hashlife_suits
            && !self.race.is_on_trial()
            && left >= LEAST_JUMP
            && trial_budget - self.total_loss > move_cost + 2.0 * self.last_loss
        {
            return EngineKind::HashLife;
        }
        brute_force
    }

    /// The seconds that all trials of HashLife together may waste, for a board of `footprint` blocks of 64 × 64 cells
    /// whose run is estimated to last `ahead` more seconds. A small board is allowed more. A board crowded with cells
    /// is probably a random soup, and is allowed less.
    fn trial_budget(&self, footprint: u64, ahead: f64) -> f64 {
        // The seconds allowed for trying HashLife are a share of the run's length. A caller that displays the board
        // asks for few generations at a time, so the time already spent stepping also serves as that length.
        let usual = (self.trial_share * ahead.max(self.elapsed.min(10.0))).min(2.0 + self.elapsed);
        if footprint < SHARED_SQUARES {
            usual.max((SMALL_BOARD_TRIAL_SHARE * ahead).min(SMALL_BOARD_TRIAL_SECONDS))
        } else if self.is_crowded {
            usual.min(CROWDED_SHARE_OF_ELAPSED * self.elapsed + CROWDED_SHARE_OF_AHEAD * ahead)
        } else {
            usual
        }
    }

    /// Chooses between `simd` and `gpu`, for a run that is estimated to last `ahead` more seconds. Where a GPU could
    /// pay off, the two engines are timed in turn.
    fn brute_force(&mut self, observation: &Observation, ahead: f64) -> EngineKind {
        // `self.race` times the CPU against the GPU. `squares` counts occupied blocks of 64 × 64 cells, and `planes`
        // the bits in a state.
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

    /// Whether the board is enough work, and the run long enough, for a GPU to have a chance of being faster. `ahead`
    /// is the estimated seconds left. A board already on the GPU has lower thresholds, so that it does not move back
    /// and forth.
    fn gpu_may_pay(&self, observation: &Observation, ahead: f64) -> bool {
        // `footprint` and `GPU_SQUARES` count occupied blocks of 64 × 64 cells, and `cpu_generation` is the CPU's
        // seconds a generation.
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
    /// Returns the seconds taken and the engine that did the most generations.
    fn play(footprint: u64, total: f64, gpu: bool, speed: impl Fn(EngineKind, f64) -> f64) -> (f64, EngineKind) {
        let mut policy = Policy { gpu_barred: !gpu, ..Policy::new(&Rule::default()) };
        let (mut engine, mut left, mut time) = (EngineKind::Simd, total, 0.0);
        let (mut seconds, mut generations) = (0.0, 0.0);
        let mut done = [EngineKind::Simd, EngineKind::Gpu, EngineKind::HashLife].map(|engine| (engine, 0.0));
        while left > 0.0 {
            engine = policy.choose(&Observation {
                engine,
                seconds,
                generations,
                left,
                footprint,
                cells_a_square: 0,
                hashlife_suits: true,
                gpu_ready: false,
                pace: None,
            });
            seconds = (time / 16.0_f64).max(1e-4);
            generations = speed(engine, total - left) * seconds;
            time += seconds;
            left -= generations;
            done.iter_mut().find(|(other, _)| *other == engine).unwrap().1 += generations;
        }
        (time, done.iter().max_by(|a, b| f64::total_cmp(&a.1, &b.1)).unwrap().0)
    }

    #[test]
    fn a_watched_board_stays_on_the_gpu_while_that_keeps_the_pace() {
        let observation = |engine, pace, generations| Observation {
            engine,
            seconds: 0.2,
            generations,
            left: 1.0,
            footprint: 5,
            cells_a_square: 0,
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
