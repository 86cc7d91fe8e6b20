//! How many slots one submission should take, so that it lasts about as long as is wanted. It has no clock.
//!
//! This is a feedback controller. The work that a submission did is scaled by the time that was wanted over the time
//! that it took. Any timing may raise the quota. Only a submission that was waited for, and took over twice its aim,
//! lowers it, because the time of any other is just an upper bound.

use std::time::Duration;

/// The most that the quota grows on one timing. A short submission says more of the driver's delay than of the GPU.
const MOST_GROWTH: f64 = 8.0;

/// How one submission went.
pub(crate) struct SubmissionTiming {
    /// The slots that the submission looked at, in all its passes.
    pub slots: u32,
    /// The tiles in those slots that were awake.
    pub stepped: u32,
    /// An upper bound on the time taken. If the CPU had to wait for the submission (`awaited`), the bound is close.
    pub took: Duration,
    pub awaited: bool,
}

pub(crate) struct Quota {
    /// The slots for a submission, with as many tiles asleep as are now.
    usual: u32,
    /// The slots for a submission if every tile is awake.
    awake: u32,
    least: u32,
    /// Sleeping tiles raise the quota, and wake only as fast as cells travel. This bounds the surprise.
    most: u32,
}

impl Quota {
    pub(super) fn new(software: bool) -> Self {
        let least = if software { 64 } else { 2048 };
        let most = if software { 1 << 17 } else { 1 << 19 };
        Self { usual: least, awake: least, least, most }
    }

    pub(super) fn slots(&self) -> u32 {
        self.usual
    }

    /// The smallest quota: the slots that any device gets through in a moment.
    pub(super) fn least(&self) -> u32 {
        self.least
    }

    /// Call when every tile may be about to wake. A slow GPU must still finish before its driver gives it up.
    pub(crate) fn wake_all(&mut self) {
        self.usual = self.usual.min(self.awake);
    }

    /// Call when what a tile costs has changed.
    pub(super) fn reset(&mut self) {
        self.usual = self.least;
        self.awake = self.least;
    }

    /// Learns from a submission that should have taken `aim`. An aim of zero means that it is out of date.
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
