//! How fast a board plays: when the next stride is due, and how many generations it takes.

use std::time::{Duration, Instant};

use num_bigint::BigUint;
use num_traits::Zero;

/// The speed of play.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Speed {
    /// This many generations a second, or as many as the engine can do.
    Rate(u32),
    /// As fast as possible.
    Fastest,
    /// Strides that double for as long as the engine keeps up, which HashLife does on regular patterns.
    Exponential,
}

impl Default for Speed {
    fn default() -> Self {
        Self::Rate(10)
    }
}

impl Speed {
    const RATES: [u32; 13] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 1000, 3000, 10_000, 100_000];

    /// The settings of the speed control, from the slowest.
    pub fn levels() -> Vec<Self> {
        Self::RATES.map(Self::Rate).into_iter().chain([Self::Fastest, Self::Exponential]).collect()
    }

    /// The place of this speed among the levels.
    pub fn level(self) -> usize {
        Self::levels().partition_point(|&level| level < self)
    }

    pub(super) fn shifted(self, levels: isize) -> Self {
        Self::levels().get(self.level().saturating_add_signed(levels)).copied().unwrap_or(self)
    }

    /// The generations between two pictures, to begin with.
    pub fn stride(self) -> u32 {
        match self {
            Self::Rate(rate) if rate < 60 * PASS => (rate / 60).max(1),
            Self::Rate(rate) => rate / (60 * PASS) * PASS,
            Self::Fastest => PASS,
            Self::Exponential => 1,
        }
    }
}

/// The tiled engines are fastest on multiples of this.
const PASS: u32 = 16;
/// At full speed a stride doubles when it takes less than the first of these, and halves when more than the second.
const STRIDE_TIME: (Duration, Duration) = (Duration::from_millis(6), Duration::from_millis(60));
/// Bounds the stride at full speed, so that HashLife too plays at a steady rate.
const LONGEST_STRIDE: u32 = 1 << 20;
/// The time between doublings at exponential speed.
const DOUBLING: Duration = Duration::from_millis(200);

/// The clock of a board that is playing.
pub(super) struct Pace {
    speed: Speed,
    stride: BigUint,
    /// What is left of the stride under way, and when it began.
    remaining: BigUint,
    began: Instant,
    due: Instant,
}

impl Pace {
    pub fn new(speed: Speed) -> Self {
        let now = Instant::now();
        Self { speed, stride: speed.stride().into(), remaining: BigUint::ZERO, began: now, due: now }
    }

    /// When there is next something to do.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// The generations to ask of the engine now.
    pub fn wanted(&mut self) -> BigUint {
        if self.remaining.is_zero() {
            (self.remaining, self.began) = (self.stride.clone(), Instant::now());
        }
        self.remaining.clone()
    }

    /// Notes that the engine did `generations` of them.
    pub fn did(&mut self, generations: &BigUint) {
        self.remaining -= generations;
        if !self.remaining.is_zero() {
            return;
        }
        let took = self.began.elapsed();
        match self.speed {
            Speed::Rate(rate) => {
                // Time that is lost is not made up for.
                self.due = (self.due + Duration::from_secs(self.speed.stride().into()) / rate.max(1)).max(self.began);
            }
            Speed::Fastest if took < STRIDE_TIME.0 && self.stride < LONGEST_STRIDE.into() => self.stride <<= 1,
            Speed::Fastest if took > STRIDE_TIME.1 && self.stride > PASS.into() => self.stride >>= 1,
            Speed::Fastest => {}
            Speed::Exponential => {
                self.stride <<= u8::from(took < 4 * DOUBLING);
                self.due = self.began + DOUBLING;
            }
        }
    }
}
