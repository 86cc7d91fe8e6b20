//! When to present a frame, so that doing so does not hold up stepping.
//!
//! Some drivers, NVIDIA's among them, block in `present` until the display's next refresh, and wgpu lets nobody submit
//! meanwhile. The time at which such a call returns gives the display's phase. The next frame then does its waiting
//! beforehand, with no lock held, and presents just before the refresh.

use std::time::{Duration, Instant};

/// How long before the display's refresh a frame is presented. This time is longer than a sleep overshoots by, and
/// shorter than the queued GPU work takes.
const LEAD: Duration = Duration::from_millis(2);
/// A call of `present` that takes at least this long is taken to have waited for the display's refresh, unless it takes
/// longer than a whole refresh period.
const BLOCKED: Duration = Duration::from_millis(1);
/// For how many refresh periods a measured time of refresh is used to predict the next ones.
const TRUSTED: u32 = 8;

/// Predicts the display's refreshes, so that a frame can wait before `present` and not inside it, where it would hold
/// up stepping.
#[derive(Default)]
pub(super) struct Vsync {
    /// The time between two refreshes of the display.
    period: Duration,
    /// The time of a refresh of the display: when the last call of `present` returned, if that call blocked.
    refreshed: Option<Instant>,
}

impl Vsync {
    /// Makes the timer for a display that refreshes at `millihertz`, or at 60 Hz if the rate is unknown or zero.
    pub(crate) fn new(millihertz: Option<u32>) -> Self {
        Self {
            period: Duration::from_secs(1000) / millihertz.filter(|&rate| rate > 0).unwrap_or(60_000),
            refreshed: None,
        }
    }

    /// How long a frame that is ready at `now` should sleep, so that it is presented just before the display's next
    /// refresh. Zero if no recent refresh time is known. The frame is presented `LEAD` before the refresh. A known time
    /// counts as recent for `TRUSTED` refresh periods.
    pub(crate) fn delay(&self, now: Instant) -> Duration {
        let Some(refreshed) = self.refreshed else { return Duration::ZERO };
        let since = now - refreshed;
        if since >= TRUSTED * self.period {
            return Duration::ZERO;
        }
        let into_period = Duration::from_nanos((since.as_nanos() % self.period.as_nanos()) as u64);
        self.period.saturating_sub(into_period + LEAD)
    }

    /// Records when a call of `present` began and returned. If its duration shows that it waited for the display, the
    /// return is taken as the time of a refresh. Otherwise that time becomes unknown.
    pub(crate) fn note(&mut self, began: Instant, returned: Instant) {
        self.refreshed = (BLOCKED..self.period + LEAD).contains(&(returned - began)).then_some(returned);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_waits_only_where_presenting_has_blocked_of_late() {
        let (mut vsync, start) = (Vsync::new(Some(50_000)), Instant::now());
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        vsync.note(at(0), at(0));
        assert_eq!(vsync.delay(at(3)), Duration::ZERO);
        vsync.note(at(3), at(20));
        let delays = [23, 39, 45, 1000].map(|now| vsync.delay(at(now)).as_millis());
        assert_eq!(delays, [15, 0, 13, 0]);
        vsync.note(at(1000), at(1080));
        assert_eq!(vsync.delay(at(1083)), Duration::ZERO);
    }
}
