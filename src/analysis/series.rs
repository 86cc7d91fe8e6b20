//! Regularities in a series of counts. Repetition, linear growth and quadratic growth are all one test: finite
//! differences of some order, taken at a lag of one period, are zero.

/// How a count goes on from one period to the next.
#[derive(Clone, Copy)]
pub(super) enum Trend {
    /// The count stays the same.
    Constant,
    /// The count gains the same amount in each period.
    Linear,
    /// The gain itself rises by the same amount in each period.
    Quadratic,
}

impl Trend {
    /// The weights of the counts, a period apart, whose sum is zero under this trend.
    fn weights(self) -> &'static [i64] {
        match self {
            Self::Constant => &[1, -1],
            Self::Linear => &[1, -2, 1],
            Self::Quadratic => &[1, -3, 3, -1],
        }
    }

    /// Whether the count at `at`, and the next few at whole periods after it, follow this trend.
    #[inline]
    pub(super) fn holds_at(self, series: &[u64], period: usize, at: usize) -> bool {
        let term = |(periods, weight): (usize, &i64)| weight * series[at + periods * period] as i64;
        self.weights().iter().enumerate().map(term).sum::<i64>() == 0
    }

    /// How many starts [`Self::holds_at`] has room for.
    fn starts(self, series: &[u64], period: usize) -> usize {
        series.len().saturating_sub((self.weights().len() - 1) * period)
    }

    /// Whether all of `series` follows this trend.
    #[inline]
    pub(super) fn holds(self, series: &[u64], period: usize) -> bool {
        (0..self.starts(series, period)).all(|at| self.holds_at(series, period, at))
    }

    /// The first index from which `series` follows this trend up to its end.
    pub(super) fn onset(self, series: &[u64], period: usize) -> usize {
        (0..self.starts(series, period)).rfind(|&at| !self.holds_at(series, period, at)).map_or(0, |last| last + 1)
    }
}

/// The least lag, up to `longest`, at which the end of `series` repeats for a whole lag and at least `least` values.
pub(super) fn rhythm(series: &[u64], longest: usize, least: usize) -> Option<usize> {
    let repeats = |&lag: &usize| {
        let start = series.len().checked_sub(lag.max(least) + lag);
        start.is_some_and(|start| (start..series.len() - lag).rev().all(|at| Trend::Constant.holds_at(series, lag, at)))
    };
    (1..=longest.min(series.len() / 2)).find(repeats)
}
