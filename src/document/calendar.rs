//! Which generation each point of a board's history is.
//!
//! History is ordered by the engine's count of steps, `Setting::generation`, which never falls. The generation that
//! users see equals that count until the board runs backwards, and from then on each step may lower it. A *leg* is a
//! stretch of steps in one direction:
//!
//! ```text
//! step         0  1  2  3  4  5  6  7
//! generation   0  1  2  1  0 -1  0  1
//! leg          └─────┴────────┴─────
//! ```

use std::sync::Arc;

use glidefield_model::Setting;
use num_bigint::{BigInt, BigUint};

/// A stretch of history in which the board runs one way.
#[derive(Clone, Debug, Default)]
pub(super) struct Leg {
    /// The count of steps at which the leg begins.
    pub first_step: BigUint,
    /// The generation at which the leg begins.
    first_generation: BigInt,
    pub is_backwards: bool,
}

impl Leg {
    /// The count of steps at which this leg would be at `generation`. It may lie before the leg begins.
    pub(crate) fn step_at(&self, generation: &BigInt) -> BigInt {
        let later = generation - &self.first_generation;
        BigInt::from(self.first_step.clone()) + if self.is_backwards { -later } else { later }
    }
}

/// The legs of a board's history, in order. There is always at least one.
#[derive(Clone, Debug)]
pub struct Calendar(Arc<[Leg]>);

impl Default for Calendar {
    fn default() -> Self {
        Self([Leg::default()].into())
    }
}

impl Calendar {
    /// The calendar of a history that begins with the board that `setting` describes.
    pub(super) fn starting(setting: &Setting) -> Self {
        Self([Self::leg_from(setting)].into())
    }

    /// This calendar with a further leg, which begins with the board that `setting` describes.
    pub(super) fn turned(&self, setting: &Setting) -> Self {
        Self(self.0.iter().cloned().chain([Self::leg_from(setting)]).collect())
    }

    fn leg_from(setting: &Setting) -> Leg {
        Leg {
            first_step: setting.generation.clone(),
            first_generation: setting.signed_generation(),
            is_backwards: setting.rule.is_reversed(),
        }
    }

    pub(super) fn last_leg(&self) -> &Leg {
        &self.0[self.0.len() - 1]
    }

    /// The generation that the board is at after this count of steps.
    pub fn generation_at(&self, step: &BigUint) -> BigInt {
        let leg = self.0.iter().rfind(|leg| leg.first_step <= *step).unwrap_or(&self.0[0]);
        let steps = BigInt::from(step.clone()) - BigInt::from(leg.first_step.clone());
        &leg.first_generation + if leg.is_backwards { -steps } else { steps }
    }
}
