//! How many slots one submission should take, so that it lasts about as long as is wanted. It has no clock.
//!
//! This is a feedback controller. The work that a submission did is scaled by the time that was wanted over the time
//! that it took. Any timing may raise the quota. Only a submission that was waited for, and took over twice its aim,
//! lowers it, because the time of any other is just an upper bound.

use std::time::Duration;

/// The largest factor by which one timing may scale up the work in a submission. A short submission's time says more of
/// the driver's delay than of the GPU's speed.
const MOST_GROWTH: f64 = 8.0;

/// How much work one GPU submission did and how long it took.
pub(crate) struct SubmissionTiming {
    /// How many tile slots the submission checked for work, summed over all its sweeps of the board.
    pub slots: u32,
    /// How many of the checked tiles were near a change, and so were really stepped.
    pub stepped: u32,
    /// An upper bound on the time that the submission took. The bound is close only if the CPU had to wait for it.
    pub took: Duration,
    /// Whether the submission was still running when the CPU came for it, so that the CPU had to wait.
    pub awaited: bool,
}

/// Decides how many tile slots one GPU submission should process, from the times of earlier submissions.
pub(crate) struct Quota {
    /// The tile slots to put in one submission, if the share of sleeping (unchanging, skipped) tiles stays as it is
    /// now.
    usual: u32,
    /// The tile slots to put in one submission if every tile has to be stepped.
    awake: u32,
    least: u32,
    /// The upper limit on the tile slots in one submission. Skipped tiles are cheap and so raise the estimate, and they
    /// wake only as fast as cells travel; this limits the overrun when they do.
    most: u32,
}

impl Quota {
    /// Starts at the smallest submission size. `software` says that the adapter runs on the CPU, which gets lower
    /// limits.
    pub(super) fn new(software: bool) -> Self {
        let least = if software { 64 } else { 2048 };
        let most = if software { 1 << 17 } else { 1 << 19 };
        Self { usual: least, awake: least, least, most }
    }

    pub(super) fn slots(&self) -> u32 {
        self.usual
    }

    /// The fewest tile slots that a submission is ever allowed: a number that any device gets through in a moment.
    pub(super) fn least(&self) -> u32 {
        self.least
    }

    /// Lowers the submission size to what is safe if every tile must be stepped. Call it when every tile may be about
    /// to need stepping, since a slow GPU must still finish before its driver's timeout.
    pub(crate) fn wake_all(&mut self) {
        self.usual = self.usual.min(self.awake);
    }

    /// Goes back to the smallest submission size. Call it when the cost of stepping a tile has changed.
    pub(super) fn reset(&mut self) {
        self.usual = self.least;
        self.awake = self.least;
    }

    /// Adjusts the tile slots per submission, given the `timing` of one that was meant to take `aim`. Any timing may
    /// raise the number; only one that was waited for and took over twice `aim` lowers it. An `aim` of zero marks the
    /// timing as out of date, and it is ignored.
    pub(super) fn note(&mut self, timing: SubmissionTiming, aim: Duration) {
        if aim.is_zero() {
            return;
        }
        let scale = aim.div_duration_f64(timing.took).min(MOST_GROWTH);
        let too_slow = timing.awaited && scale < 0.5;
        for (quota, done) in [(&mut self.usual, timing.slots), (&mut self.awake, timing.stepped)] {
            let fitting = ((f64::from(done) * scale) as u32).clamp(self.least, self.most);
            *quota = if too_slow { fitting.min(*quota) } else { fitting.max(*quota) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AIM: Duration = Duration::from_millis(4);

    /// Runs submissions on a GPU that takes `nanoseconds` for an awake tile, with one in `every` awake.
    fn settle(quota: &mut Quota, nanoseconds: u64, every: u32) {
        for _ in 0..6 {
            let (slots, stepped) = (quota.slots(), quota.slots() / every);
            let took = Duration::from_nanos(u64::from(stepped) * nanoseconds);
            quota.note(SubmissionTiming { slots, stepped, took, awaited: true }, AIM);
        }
    }

    #[test]
    fn what_was_learned_from_sleeping_tiles_is_not_used_when_all_wake() {
        let mut quota = Quota::new(false);
        settle(&mut quota, 500, 50);
        assert!((390_000..=410_000).contains(&quota.slots()), "{}", quota.slots());
        quota.wake_all();
        assert!((7_900..=8_100).contains(&quota.slots()), "{}", quota.slots());
    }

    #[test]
    fn only_a_submission_that_was_waited_for_lowers_the_quota() {
        let mut quota = Quota::new(false);
        settle(&mut quota, 40, 1);
        let slots = quota.slots();
        quota.note(SubmissionTiming { slots, stepped: slots, took: 10 * AIM, awaited: false }, AIM);
        assert_eq!(quota.slots(), slots);
        quota.note(SubmissionTiming { slots, stepped: slots, took: 10 * AIM, awaited: true }, AIM);
        assert!(quota.slots().abs_diff(slots / 10) <= 1);
    }
}
