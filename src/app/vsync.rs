//! When to present a frame, so that doing so does not hold up stepping.
//!
//! Some drivers, NVIDIA's among them, block in `present` until the display's next refresh, and wgpu lets nobody submit
//! meanwhile. The time at which such a call returns gives the display's phase. The next frame then does its waiting
//! beforehand, with no lock held, and presents just before the refresh.

use std::time::{Duration, Instant};

/// How long before the refresh to present: more than a sleep overshoots, and less than the work that is queued.
const LEAD: Duration = Duration::from_millis(2);
/// A call that takes this long has blocked for the display, unless it takes longer than a refresh.
const BLOCKED: Duration = Duration::from_millis(1);
/// The refreshes for which a phase is trusted.
const TRUSTED: u32 = 8;

#[derive(Default)]
pub(super) struct Vsync {
    period: Duration,
    /// When the last call returned, if it blocked.
    refreshed: Option<Instant>,
}

impl Vsync {
    /// For a display of this rate, or of 60 Hz if it does not say.
    pub(crate) fn new(millihertz: Option<u32>) -> Self {
        Self {
            period: Duration::from_secs(1000) / millihertz.filter(|&rate| rate > 0).unwrap_or(60_000),
            refreshed: None,
        }
    }

    /// How long a frame that is ready `now` should wait.
    pub(crate) fn delay(&self, now: Instant) -> Duration {
        let Some(refreshed) = self.refreshed else { return Duration::ZERO };
        let since = now - refreshed;
        if since >= TRUSTED * self.period {
            return Duration::ZERO;
        }
        let into_period = Duration::from_nanos((since.as_nanos() % self.period.as_nanos()) as u64);
        self.period.saturating_sub(into_period + LEAD)
    }

    /// Notes when a call of `present` began and returned.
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
