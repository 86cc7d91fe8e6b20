//! How long an engine may work before it hands control back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use num_bigint::BigUint;

use super::EngineError;

/// A flag by which another thread, or a signal handler, stops work. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks whatever is checking this flag, such as an engine that is stepping, to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Withdraws the request to stop, so that the flag can be used for more work.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the work should stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A limit on how long an engine may work: a deadline and a [`Cancel`] flag, both optional. The default has neither,
/// and so never runs out.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
}

impl Budget {
    /// Calls `slice` repeatedly until `generations` are done or this budget runs out, and returns how many were done.
    /// `slice` is given the number of generations left, and returns how many it stepped. An error is returned only if
    /// no generation was done; otherwise the progress is returned, and the next call meets the error again.
    pub(super) fn spend_on(
        &self,
        generations: &BigUint,
        mut slice: impl FnMut(&BigUint) -> Result<BigUint, EngineError>,
    ) -> Result<BigUint, EngineError> {
        let mut left = generations.clone();
        while left != BigUint::ZERO {
            match slice(&left) {
                Ok(done) => left -= done,
                Err(error) if left == *generations => return Err(error),
                Err(_) => break,
            }
            if self.is_spent() {
                break;
            }
        }
        Ok(generations - left)
    }

    /// A budget that ends `time` from now.
    pub fn lasting(time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), cancel: None }
    }

    /// This budget, changed so that it also ends when `cancel` is raised.
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }

    /// A copy of this budget whose deadline is no later than `time` from now.
    pub(crate) fn at_most(&self, time: Duration) -> Self {
        let limit = Instant::now() + time;
        Self { deadline: Some(self.deadline.map_or(limit, |own| own.min(limit))), cancel: self.cancel.clone() }
    }

    /// The time to the deadline, if there is one.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Whether work should stop now.
    pub fn is_spent(&self) -> bool {
        self.cancel.as_ref().is_some_and(Cancel::is_cancelled) || self.remaining() == Some(Duration::ZERO)
    }
}
