//! Whether a population grows by a fixed law, and keeps to it. `identify` uses this to say that a pattern grows.
//!
//! A gun gains the same number of cells in every period, and a breeder's gain itself rises evenly. Both show in the
//! method of finite differences: taken at a lag of one period, the third differences of the population are zero.
//! [`Law::of`] finds the least such period, and the law then predicts the exact population of any later generation.
//!
//! That is evidence and no proof, so there are two more tests. [`Law::fall`] searches the past for signs that growth
//! has been lost before, as a sawtooth's is. [`Law::follow`] runs the pattern far ahead, with HashLife where that
//! suits, and compares its population with the prediction.
//!
//! Throughout, a `series` holds the population of each generation, oldest first.

use std::time::Duration;

use glidefield_engine::{self as engine, Budget, Cancel, EngineError, EngineKind, LongRun, Options};
use glidefield_model::Pattern;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::series::Trend;

/// How long a board runs before its population is compared with the predicted growth. Growth that breaks down may leave
/// chaos, through which one long HashLife step would never end.
const BETWEEN_COUNTS: Duration = Duration::from_millis(100);

/// Linear or quadratic growth of a population, as a gun's or a breeder's: the third differences of populations that are
/// one period apart are zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Law {
    /// The period of the growth, in generations.
    pub period: usize,
}

impl Law {
    /// The linear or quadratic growth of the shortest period that the second half of `series` (the population of each
    /// generation) follows. That half must hold at least six periods. `None` if there is no such growth.
    pub(crate) fn of(series: &[u64]) -> Option<Self> {
        let half = &series[series.len() / 2..];
        (1..=half.len() / 6).map(|period| Self { period }).find(|law| {
            let [early, middle, late] = law.last_three(half);
            late > middle && late + early >= 2 * middle && Trend::Quadratic.holds(half, law.period)
        })
    }

    /// The last population of `series` and those one and two periods before it, oldest first.
    fn last_three(self, series: &[u64]) -> [u64; 3] {
        [2, 1, 0].map(|periods| series[series.len() - 1 - periods * self.period])
    }

    /// The first generation from which `series`, the population of each generation, follows this growth to its end.
    pub(crate) fn since(self, series: &[u64]) -> usize {
        Trend::Quadratic.onset(series, self.period)
    }

    /// The population that this growth predicts for `generation`, by Newton's backward difference formula. `series` has
    /// the population of each generation so far, and `generation` must be its last or a later one.
    fn predict(self, series: &[u64], generation: u64) -> i128 {
        let period = self.period as u64;
        let periods = (generation - (series.len() as u64 - 1)).div_ceil(period);
        let known = (generation - periods * period) as usize;
        let [early, middle, late] = self.last_three(&series[..=known]).map(i128::from);
        let periods = i128::from(periods);
        late + periods * (late - middle) + periods * (periods + 1) / 2 * (late + early - 2 * middle)
    }

    /// About the last generation, up to generation `budget`, at which the predicted population is at most `gain` above
    /// the starting one. `series` has the population of each generation so far. Returns 0 if the population is already
    /// higher.
    pub(crate) fn last_within(self, series: &[u64], gain: u64, budget: u64) -> u64 {
        let generations = (series.len() as u64 - 1..=budget).step_by(self.period);
        generations.take_while(|&it| self.predict(series, it) <= (series[0] + gain).into()).last().unwrap_or(0)
    }

    /// Searches `series`, the population of each generation, for signs that growth was lost, as a sawtooth's is.
    /// Returns the first generation at the bottom of such a fall, or `None` if there is no sign of one.
    pub(crate) fn fall(self, series: &[u64]) -> Option<usize> {
        // The suffix minima: for each generation, the least population from then on.
        let mut lowest_from: Vec<u64> = series.to_vec();
        for at in (1..series.len()).rev() {
            lowest_from[at - 1] = lowest_from[at - 1].min(lowest_from[at]);
        }
        let trough = |after: usize| (after..series.len()).find(|&at| series[at] == lowest_from[after]);
        let signs =
            [self.repeated_trough(series, &lowest_from), self.lost_rise(series, &lowest_from), self.calm_slide(series)];
        signs.into_iter().flatten().filter_map(trough).min()
    }

    /// A generation at which the population sinks although nothing chaotic goes on, as when a stream of gliders is
    /// eaten from its end. `series` has the population of each generation. `None` if that never happens.
    fn calm_slide(self, series: &[u64]) -> Option<usize> {
        const MIN_STRETCH: usize = 128;
        let period = self.period;
        let width = MIN_STRETCH.next_multiple_of(period);
        // The series of populations is cut into stretches of `width` generations. `lows` has the least population of
        // each stretch since the last chaotic stretch.
        let mut lows: Vec<u64> = Vec::new();
        for start in (0..series.len().saturating_sub(width + period)).step_by(width) {
            let mut gains: Vec<u64> =
                (start..start + width).map(|at| series[at + period].wrapping_sub(series[at])).collect();
            gains.sort_unstable();
            // A stretch of generations is chaotic if the population's gain over one period varies widely: in chaos, no
            // single value makes up anywhere near two fifths of those gains.
            let is_chaotic = gains.chunk_by(u64::eq).all(|equal| 5 * equal.len() < 2 * width);
            if is_chaotic {
                lows.clear();
                continue;
            }
            lows.extend(series[start..][..width].iter().min());
            if let [earlier @ .., last, now] = &lows[..]
                && now < last
                && earlier.iter().any(|low| now < low)
            {
                return Some(start);
            }
        }
        None
    }

    /// A generation at which the population returns to a low that it left long before, and then takes the same values
    /// as it did then. `series` has the population of each generation, and `lowest_from` the least population from each
    /// generation on. `None` if there is no such return.
    fn repeated_trough(self, series: &[u64], lowest_from: &[u64]) -> Option<usize> {
        /// If this many consecutive populations match the populations after an earlier low point, the match is taken to
        /// be no coincidence.
        const ALIKE: usize = 8;
        let troughs = || (0..series.len().saturating_sub(ALIKE)).filter(|&at| series[at] == lowest_from[at]);
        let repeats = |&(early, late): &(usize, usize)| {
            late - early > (2 * self.period).max(256) && series[early..][..ALIKE] == series[late..][..ALIKE]
        };
        troughs().zip(troughs().skip(1)).find(repeats).map(|(_, late)| late)
    }

    /// A generation within the first run of regular growth whose gains were later wholly lost, or `None` if there is no
    /// such run. `series` has the population of each generation, and `lowest_from` the least population from each
    /// generation on.
    fn lost_rise(self, series: &[u64], lowest_from: &[u64]) -> Option<usize> {
        let period = self.period;
        // The population must follow its regular growth from this many consecutive generations, each tested three
        // periods ahead. That makes at least five periods, which is long enough that noise is not taken for growth.
        let least = (2 * period).max(64);
        let mut began = 0;
        for at in 0..series.len().saturating_sub(3 * period) {
            let end = at + 3 * period;
            if !(Trend::Quadratic.holds_at(series, period, at) && series[at + period] > series[at]) {
                began = at + 1;
            } else if at + 1 - began == least
                && series[began..][..period].iter().all(|&count| count >= lowest_from[end])
            {
                return Some(end);
            }
        }
        None
    }

    /// The generation of the lowest population that comes at least two periods after the peak of `series` (the
    /// population of each generation). `None` unless that population is below all those in the period that starts at
    /// the peak.
    pub(crate) fn decline(self, series: &[u64]) -> Option<usize> {
        let peak = (0..series.len()).max_by_key(|&at| series[at])?;
        let trough = (peak + 2 * self.period..series.len()).min_by_key(|&at| series[at])?;
        series[peak..][..self.period].iter().all(|&count| count > series[trough]).then_some(trough)
    }

    /// Runs the board `now` on to generation `last`, to see whether its population keeps to this growth's predictions.
    /// `series` has the population of each generation up to that of `now`. Cancelling counts as a broken prediction.
    ///
    /// Cells that are lost are never made up for, so it is enough to count at doubling distances.
    pub(crate) fn follow(
        self,
        now: &Pattern,
        series: &[u64],
        last: u64,
        options: &Options,
        cancel: &Cancel,
    ) -> Result<GrowthVerdict, EngineError> {
        let kind = if engine::suits_hashlife(&now.setting) { EngineKind::HashLife } else { options.kind };
        let engine = &mut *engine::open(now, &Options { kind, ..options.clone() })?;
        let mut generation = series.len() as u64 - 1;
        while generation < last {
            let goal = last.min(2 * generation);
            let mut long_run = LongRun::new(BigUint::from(goal - generation));
            while generation < goal {
                long_run.proceed(engine, &Budget::lasting(BETWEEN_COUNTS).cancelled_by(cancel))?;
                generation = goal - long_run.remaining().to_u64().unwrap_or(0);
                if cancel.is_cancelled() || engine.counted()?.to_i128() != Some(self.predict(series, generation)) {
                    return Ok(GrowthVerdict::BrokenBy(generation));
                }
            }
        }
        Ok(GrowthVerdict::KeptTo(last))
    }
}

/// Whether a population followed its predicted growth when the pattern was run ahead.
pub(super) enum GrowthVerdict {
    /// The prediction held up to this generation.
    KeptTo(u64),
    /// The prediction had failed by this generation, or the run was cancelled there.
    BrokenBy(u64),
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gains five cells every 30 generations, with a ripple larger than that.
    fn rise(length: u64) -> impl Iterator<Item = u64> {
        (0..length).map(|at| 100 + at / 30 * 5 + at % 30 * 7 % 30)
    }

    #[test]
    fn only_the_loss_of_a_whole_rise_is_a_fall() {
        let law = Law::of(&rise(1000).collect::<Vec<_>>()).unwrap();
        let dented: Vec<u64> = rise(600).chain(rise(3000).map(|count| count + 60)).collect();
        assert_eq!((law.period, law.fall(&dented), law.since(&dented)), (30, None, 600));
        let sawtooth: Vec<u64> = rise(600).chain(rise(3000)).collect();
        assert_eq!((Law::of(&sawtooth).map(|law| law.period), law.fall(&sawtooth)), (Some(30), Some(600)));
        // The first tooth may be too short for any law to show in it.
        let short: Vec<u64> = rise(20).chain([150; 500]).chain(rise(3000)).collect();
        assert_eq!(law.fall(&short), Some(520));
    }
}
