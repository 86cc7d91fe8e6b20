//! Regularities in a series of counts. Repetition, linear growth and quadratic growth are all one test: finite
//! differences of some order, taken at a lag of one period, are zero.

/// How a count, such as a population, changes from one period to the next.
#[derive(Clone, Copy)]
pub(super) enum Trend {
    /// The count stays the same.
    Constant,
    /// The count gains the same amount in each period.
    Linear,
    /// The count's gain in a period rises by the same amount in each period.
    Quadratic,
}

impl Trend {
    /// The finite-difference coefficients of this trend: counts that are a period apart and follow the trend sum to
    /// zero when multiplied by these.
    fn weights(self) -> &'static [i64] {
        match self {
            Self::Constant => &[1, -1],
            Self::Linear => &[1, -2, 1],
            Self::Quadratic => &[1, -3, 3, -1],
        }
    }

    /// Whether `series[at]`, and the next few counts at multiples of `period` after it, follow this trend (constant,
    /// linear or quadratic).
    #[inline]
    pub(super) fn holds_at(self, series: &[u64], period: usize, at: usize) -> bool {
        let term = |(periods, weight): (usize, &i64)| weight * series[at + periods * period] as i64;
        self.weights().iter().enumerate().map(term).sum::<i64>() == 0
    }

    /// How many indices of `series` have enough counts after them, `period` apart, for the trend to be tested there.
    fn starts(self, series: &[u64], period: usize) -> usize {
        series.len().saturating_sub((self.weights().len() - 1) * period)
    }

    /// Whether all of `series` follows this trend (constant, linear or quadratic), when counts that are `period` apart
    /// are compared.
    #[inline]
    pub(super) fn holds(self, series: &[u64], period: usize) -> bool {
        (0..self.starts(series, period)).all(|at| self.holds_at(series, period, at))
    }

    /// The first index from which `series` follows this trend (constant, linear or quadratic) to its end, when counts
    /// that are `period` apart are compared.
    pub(super) fn onset(self, series: &[u64], period: usize) -> usize {
        (0..self.starts(series, period)).rfind(|&at| !self.holds_at(series, period, at)).map_or(0, |last| last + 1)
    }
}

/// The shortest period, up to `longest`, with which the end of `series` repeats. The last whole period, and at least
/// the last `least` values, must equal the values one period earlier. `None` if there is no such period.
pub(super) fn rhythm(series: &[u64], longest: usize, least: usize) -> Option<usize> {
    let repeats = |&lag: &usize| {
        let start = series.len().checked_sub(lag.max(least) + lag);
        start.is_some_and(|start| (start..series.len() - lag).rev().all(|at| Trend::Constant.holds_at(series, lag, at)))
    };
    (1..=longest.min(series.len() / 2)).find(repeats)
}
