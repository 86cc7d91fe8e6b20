//! Regularities in a series of counts.

/// The least lag, up to `longest`, at which the end of `series` repeats for a whole lag and at least `least` values.
pub(super) fn rhythm(series: &[u64], longest: usize, least: usize) -> Option<usize> {
    let repeats = |&lag: &usize| {
        let length = lag.max(least);
        series.len() >= length + lag
            && (1..=length).all(|back| series[series.len() - back] == series[series.len() - back - lag])
    };
    (1..=longest.min(series.len() / 2)).find(repeats)
}

/// The least period with which the second half of `series` grows linearly or quadratically, as a gun's or a breeder's
/// population does. The half holds at least six periods.
pub(super) fn growth(series: &[u64]) -> Option<usize> {
    let half = &series[series.len() / 2..];
    let steady = |&period: &usize| {
        // The third differences, at a lag of one period, are all zero.
        let third = |at: usize| half[at + 3 * period] + 3 * half[at + period] == half[at] + 3 * half[at + 2 * period];
        let [early, middle, late] = [2, 1, 0].map(|periods| half[half.len() - 1 - periods * period]);
        late > middle && late + early >= 2 * middle && (0..half.len() - 3 * period).all(third)
    };
    (1..=half.len() / 6).find(steady)
}

/// The first index from which `series` repeats with `period` to its end.
pub(super) fn onset(series: &[u64], period: usize) -> usize {
    series.iter().zip(&series[period..]).rposition(|(early, late)| early != late).map_or(0, |last| last + 1)
}
