//! How fast a board plays: when the next stride is due, and how many generations it takes.
//!
//! A *step* is the number of generations that the user has chosen. A *stride* is the steps between two pictures.

use std::time::{Duration, Instant};

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};

/// The number of generations in one step of play, which is at least 1. Play shows the board only after whole steps.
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

    /// The number of generations in one step, which is never 0.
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
    /// This many steps a second, or fewer if the engine cannot keep up.
    Rate(u32),
    /// One step in so many milliseconds.
    Every(u32),
    /// As fast as possible.
    Fastest,
    /// The steps between two pictures keep doubling while the engine keeps up, as HashLife does on regular patterns.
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

    /// The speed in steps a second. The two unlimited speeds get huge values, which sort them above every other speed.
    fn rate(self) -> f64 {
        match self {
            Self::Rate(rate) => rate.max(1).into(),
            Self::Every(milliseconds) => 1000.0 / f64::from(milliseconds.max(1)),
            Self::Fastest => f64::MAX,
            Self::Exponential => f64::INFINITY,
        }
    }

    /// The index of the speed `self` in the speed control's list of `levels`, or of the next faster level if it is not
    /// listed.
    pub fn level(self) -> usize {
        Self::levels().partition_point(|level| level.rate() < self.rate())
    }

    /// The next faster setting of the speed control if `up`, or else the next slower. If there is none, returns `self`.
    pub(super) fn shifted(self, up: bool) -> Self {
        let mut levels = Self::levels().into_iter();
        let next = if up {
            levels.find(|level| level.rate() > self.rate())
        } else {
            levels.rfind(|level| level.rate() < self.rate())
        };
        next.unwrap_or(self)
    }

    /// How many steps play takes between two pictures, at 60 pictures a second. Large counts are rounded down to a
    /// multiple of `PASS`, which the engines step fastest. For the unlimited speeds this is only the starting value.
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

/// The tiled engines step up to this many generations at a time, and so are fastest on multiples of it.
const PASS: u32 = 16;
/// At full speed, the stride (the steps between two pictures) is doubled if it takes less time than this.
const SHORTEST_STRIDE_TIME: Duration = Duration::from_millis(6);
/// At full speed, the stride (the steps between two pictures) is halved if it takes more time than this.
const LONGEST_STRIDE_TIME: Duration = Duration::from_millis(60);
/// At full speed, the generations between two pictures stop doubling at this many, so that HashLife too plays steadily.
const LONGEST_STRIDE: u32 = 1 << 20;
/// At exponential speed, the time between doublings of the number of steps from one picture to the next.
const DOUBLING: Duration = Duration::from_millis(200);

/// The clock of a board that is playing: it says when to step next, and by how many generations.
pub(super) struct Pace {
    speed: Speed,
    step: StepSize,
    /// The number of steps between two pictures, at present.
    stride: BigUint,
    /// The fewest steps of play between two pictures. The number of steps is never halved below this.
    shortest: BigUint,
    /// The generations still to do in the present stride (the steps between two pictures).
    remaining: BigUint,
    /// When the present stride (the steps between two pictures) began.
    began: Instant,
    /// When the board should next be stepped.
    due: Instant,
}

impl Pace {
    /// A clock that plays at `speed`, in steps of `step` generations. If it replaces an `earlier` clock that was part
    /// way through a step, it finishes that step first.
    pub(crate) fn new(speed: Speed, step: StepSize, earlier: Option<&Self>) -> Self {
        let shortest = BigUint::from(if speed == Speed::Fastest && !step.is_one() { 1 } else { speed.stride() });
        let now = Instant::now();
        let remaining = earlier.map(Self::rest_of_step).unwrap_or_default();
        Self { speed, step, stride: shortest.clone(), shortest, remaining, began: now, due: now }
    }

    /// When the board should next be stepped.
    pub(crate) fn due(&self) -> Instant {
        self.due
    }

    /// The speed of play in generations a second, rounded up. `None` if the speed is unlimited or too large for a
    /// `u32`.
    pub(crate) fn rate(&self) -> Option<u32> {
        let rate = self.speed.rate() * self.step.0.to_f64().unwrap_or(f64::MAX);
        (rate < u32::MAX.into()).then(|| rate.ceil() as u32)
    }

    /// The generations still to do before the present step (of the user's step size) is complete. 0 between steps.
    pub(crate) fn rest_of_step(&self) -> BigUint {
        &self.remaining % &self.step.0
    }

    /// The generations to ask of the engine now: what is left of the present stride (the steps between two pictures).
    /// If nothing is left, a new stride is begun.
    pub(crate) fn wanted(&mut self) -> BigUint {
        if self.remaining.is_zero() {
            self.remaining = &self.stride * &self.step.0;
            self.began = Instant::now();
        }
        self.remaining.clone()
    }

    /// Records that the engine has stepped `generations`. If that completes the stride (the steps between two
    /// pictures), sets when the next stride is due, and at unlimited speeds how long it is.
    pub(crate) fn did(&mut self, generations: &BigUint) {
        self.remaining -= generations;
        if !self.remaining.is_zero() {
            return;
        }
        let took = self.began.elapsed();
        match self.speed {
            Speed::Rate(_) | Speed::Every(_) => {
                // The time allotted to one stride (the steps between two pictures). If play has fallen behind, it does
                // not hurry to catch up: the next stride is never due before the present stride began.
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
