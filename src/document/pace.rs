//! How fast a board plays: when the next stride is due, and how many generations it takes.
//!
//! A *step* is the number of generations that the user has chosen. A *stride* is the steps between two pictures.

use std::time::{Duration, Instant};

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};

/// The generations of one step, which is at least 1. Play shows only whole steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepSize(BigUint);

impl Default for StepSize {
    fn default() -> Self {
        Self(1u8.into())
    }
}

impl StepSize {
    /// A step of so many `generations`, or `None` for 0.
    pub fn new(generations: BigUint) -> Option<Self> {
        (!generations.is_zero()).then_some(Self(generations))
    }

    /// How far one step goes. It is never 0.
    pub fn generations(&self) -> &BigUint {
        &self.0
    }

    /// Whether a step is a single generation, as it is until the user chooses a size.
    pub fn is_one(&self) -> bool {
        self.0.is_one()
    }
}

/// The speed of play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    /// This many steps a second, or as many as the engine can do.
    Rate(u32),
    /// One step in so many milliseconds.
    Every(u32),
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

    /// Steps a second, as far as they are limited.
    fn rate(self) -> f64 {
        match self {
            Self::Rate(rate) => rate.max(1).into(),
            Self::Every(milliseconds) => 1000.0 / f64::from(milliseconds.max(1)),
            Self::Fastest => f64::MAX,
            Self::Exponential => f64::INFINITY,
        }
    }

    /// The place among the levels of this speed, or of the next above it.
    pub fn level(self) -> usize {
        Self::levels().partition_point(|level| level.rate() < self.rate())
    }

    /// The next level above or below, if there is one.
    pub(super) fn shifted(self, up: bool) -> Self {
        let mut levels = Self::levels().into_iter();
        let next = if up {
            levels.find(|level| level.rate() > self.rate())
        } else {
            levels.rfind(|level| level.rate() < self.rate())
        };
        next.unwrap_or(self)
    }

    /// The steps between two pictures, to begin with.
    pub fn stride(self) -> u32 {
        match self {
            Self::Rate(rate) if rate < 60 * PASS => (rate / 60).max(1),
            Self::Rate(rate) => rate / (60 * PASS) * PASS,
            Self::Every(_) => (self.rate() as u32 / 60).max(1),
            Self::Fastest => PASS,
            Self::Exponential => 1,
        }
    }
}

/// The tiled engines are fastest on multiples of this.
const PASS: u32 = 16;
/// At full speed, a stride that takes less than this is doubled.
const SHORTEST_STRIDE_TIME: Duration = Duration::from_millis(6);
/// At full speed, a stride that takes more than this is halved.
const LONGEST_STRIDE_TIME: Duration = Duration::from_millis(60);
/// Bounds the stride at full speed, so that HashLife too plays at a steady rate.
const LONGEST_STRIDE: u32 = 1 << 20;
/// The time between doublings at exponential speed.
const DOUBLING: Duration = Duration::from_millis(200);

/// The clock of a board that is playing.
pub(super) struct Pace {
    speed: Speed,
    step: StepSize,
    /// The present stride, in steps.
    stride: BigUint,
    /// The least stride, in steps.
    shortest: BigUint,
    /// The generations that are left of the stride under way, and when it began.
    remaining: BigUint,
    began: Instant,
    due: Instant,
}

impl Pace {
    /// The clock for `speed`. It first ends any step that an `earlier` clock had begun.
    pub(crate) fn new(speed: Speed, step: StepSize, earlier: Option<&Self>) -> Self {
        let shortest = BigUint::from(if speed == Speed::Fastest && !step.is_one() { 1 } else { speed.stride() });
        let now = Instant::now();
        let remaining = earlier.map(Self::rest_of_step).unwrap_or_default();
        Self { speed, step, stride: shortest.clone(), shortest, remaining, began: now, due: now }
    }

    /// When there is next something to do.
    pub(crate) fn due(&self) -> Instant {
        self.due
    }

    /// The generations a second, if they are limited.
    pub(crate) fn rate(&self) -> Option<u32> {
        let rate = self.speed.rate() * self.step.0.to_f64().unwrap_or(f64::MAX);
        (rate < u32::MAX.into()).then(|| rate.ceil() as u32)
    }

    /// The generations that are left of the step under way.
    pub(crate) fn rest_of_step(&self) -> BigUint {
        &self.remaining % &self.step.0
    }

    /// The generations to ask of the engine now.
    pub(crate) fn wanted(&mut self) -> BigUint {
        if self.remaining.is_zero() {
            self.remaining = &self.stride * &self.step.0;
            self.began = Instant::now();
        }
        self.remaining.clone()
    }

    /// Notes that the engine did `generations` of those that were wanted, and plans the next stride once this one is
    /// done.
    pub(crate) fn did(&mut self, generations: &BigUint) {
        self.remaining -= generations;
        if !self.remaining.is_zero() {
            return;
        }
        let took = self.began.elapsed();
        match self.speed {
            Speed::Rate(_) | Speed::Every(_) => {
                // Time that is lost is not made up for.
                let time = Duration::from_secs_f64(f64::from(self.speed.stride()) / self.speed.rate());
                self.due = (self.due + time).max(self.began);
            }
            Speed::Fastest if took < SHORTEST_STRIDE_TIME && &self.stride * &self.step.0 < LONGEST_STRIDE.into() => {
                self.stride <<= 1
            }
            Speed::Fastest if took > LONGEST_STRIDE_TIME && self.stride > self.shortest => self.stride >>= 1,
            Speed::Fastest => {}
            Speed::Exponential => {
                if took < 4 * DOUBLING {
                    self.stride <<= 1;
                }
                self.due = self.began + DOUBLING;
            }
        }
    }
}
