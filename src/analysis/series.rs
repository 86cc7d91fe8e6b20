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

/// The first index from which `series` repeats with `period` to its end.
pub(super) fn onset(series: &[u64], period: usize) -> usize {
    series.iter().zip(&series[period..]).rposition(|(early, late)| early != late).map_or(0, |last| last + 1)
}
