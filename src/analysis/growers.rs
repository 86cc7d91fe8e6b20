//! The census of a pattern that grows for ever, with Catagolue's codes for the parts that grow.
//!
//! Such a pattern never settles, so it is cut into parts that stay clear of one another for a while. The parts that
//! repeat are counted as usual. Each other part is run alone, the farthest from the origin first, and its population is
//! tested. If it gains the same in every period, the part has linear growth and a `yl` code. If instead the part
//! travels far and still sets new records of population, it is chaotic, and the slope of a log-log fit chooses its `zz`
//! code.
//!
//! This is evidence, and no proof. But it is a function of the pattern's cells alone, so every run agrees on it.

use std::cmp::Reverse;
use std::sync::Arc;

use glidefield_engine::Cancel;
use glidefield_model::{Point, Rect};
use md5::{Digest, Md5};

use super::ash::clusters;
use super::kernel::PASS;
use super::series::Trend;
use super::{Arena, Fate, shape};

/// Cells that were joined at any time in so many generations are one part. That keeps a puffer with its exhaust.
const SPAN: u64 = 1024;
/// A part is followed alone for at most this many generations.
const MAX_FOLLOWED_GENERATIONS: usize = 1 << 14;
/// A part is followed no further once it has more cells than this.
const MAX_FOLLOWED_CELLS: i64 = 1 << 16;
/// Catagolue knows linear growth of a period under this.
const PERIOD_LIMIT: usize = 4800;

/// What becomes of a part that is left alone.
enum PartFate {
    /// It grows linearly, and has this `yl` code.
    Linear(String),
    /// It grows chaotically, and has this `zz` code.
    Chaotic(&'static str),
    /// It had been these objects from the start.
    Repeats(Vec<Arc<str>>),
    /// It settles later, or does none of these.
    Lively,
}

impl Arena {
    /// Unless told to insist, [`Arena::growth`] needs a part that is all farther than this from the origin.
    pub const FAR: i64 = 512;

    /// The code of each object and of each growing part, if some part grows. The arena is then of no more use.
    ///
    /// There is no answer while other parts are still settling, unless `insist` is set, which leaves those parts out.
    /// Chaotic growth does not wait for them either, since it keeps them active. Its copies of itself count as one.
    pub fn growth(&mut self, insist: bool, cancel: &Cancel) -> Option<Vec<Arc<str>>> {
        let middle = Rect::spanning(Point::default(), Point::default());
        let (cells_before, generation_before) = self.moment();
        if !insist && !self.changes_far_out(&cells_before) {
            return None;
        }
        let (mut codes, mut parts) = self.take_apart(SPAN);
        parts.sort_by_cached_key(|part| (Reverse(shape::bounds(part).distance(&middle)), part[0]));
        let mut grows = false;
        let mut is_calm = true;
        for part in &parts {
            if cancel.is_cancelled() || !(insist || grows || shape::bounds(part).distance(&middle) > Self::FAR) {
                break;
            }
            match self.follow_alone(part, cancel) {
                PartFate::Linear(code) => {
                    codes.push(code.into());
                    grows = true;
                }
                PartFate::Chaotic(code) => {
                    codes.push(code.into());
                    return Some(codes);
                }
                PartFate::Repeats(objects) => codes.extend(objects),
                PartFate::Lively => is_calm = false,
            }
        }
        self.load(&cells_before, generation_before);
        (grows && (is_calm || insist)).then_some(codes)
    }

    /// Whether some cluster that is far out does not repeat. Most often only spaceships are there.
    fn changes_far_out(&mut self, cells: &[Point]) -> bool {
        let is_beyond = |cell: &Point, far: i64| cell.x.abs().max(cell.y.abs()) > far;
        let outer: Vec<Point> = cells.iter().copied().filter(|cell| is_beyond(cell, Self::FAR - 32)).collect();
        let mut far = clusters(outer.clone(), outer);
        far.retain(|cluster| cluster.iter().any(|cell| is_beyond(cell, Self::FAR)));
        far.iter().any(|cluster| self.study(cluster).is_none())
    }

    /// Runs one `part` with nothing around it, in place of what the arena held.
    fn follow_alone(&mut self, part: &[Point], cancel: &Cancel) -> PartFate {
        let by_pass = self.population_series(part, cancel);
        // Chaos that is only slow to settle does not get so far.
        let home = shape::bounds(part);
        let is_far = |&cell: &Point| Rect::spanning(cell, cell).distance(&home) > Self::FAR;
        let travels = self.take_apart(32).1.iter().flatten().any(is_far);
        if may_be_linear(&by_pass) {
            // A pass skips some generations, so the part is run again from each of those.
            let mut all = vec![by_pass.clone()];
            let mut cells = part.to_vec();
            while all.len() < PASS {
                cells = shape::step(&cells, self.rule());
                all.push(self.population_series(&cells, cancel));
            }
            let each: Vec<u64> = (0..).map_while(|at| all[at % PASS].get(at / PASS).copied()).collect();
            if let Some(code) = linear_code(&each) {
                return PartFate::Linear(code);
            }
        }
        // A spaceship of a long period travels too, but sets no new record.
        let (early, late) = by_pass.split_at(by_pass.len() / 2);
        if travels && late.iter().max() > early.iter().max() {
            return PartFate::Chaotic(chaotic_code(&by_pass));
        }
        self.load(part, 0);
        match self.settle((by_pass.len() * PASS) as u64, cancel) {
            Fate::Settled(ash) if ash.cells(0) == part => PartFate::Repeats(ash.objects().cloned().collect()),
            _ => PartFate::Lively,
        }
    }

    /// The population of `start` in every pass, for as long as a part is followed.
    fn population_series(&mut self, start: &[Point], cancel: &Cancel) -> Vec<u64> {
        self.load(start, 0);
        self.populations()
            .take(MAX_FOLLOWED_GENERATIONS / PASS)
            .take_while(|&count| count <= MAX_FOLLOWED_CELLS && !cancel.is_cancelled())
            .map(i64::unsigned_abs)
            .collect()
    }
}

/// A quick filter: whether, at the end of a series with one population a pass, the gain over some lag is constant. It
/// spares most of the further runs, and misses only an odd period of over 1,700 generations, or twice such a period.
fn may_be_linear(by_pass: &[u64]) -> bool {
    let series = &by_pass[by_pass.len().saturating_sub(3 * PERIOD_LIMIT / PASS)..];
    let rises = |lag: usize| series[series.len() - 1] > series[series.len() - 1 - lag];
    (1..series.len().saturating_sub(128) / 2).any(|lag| rises(lag) && Trend::Linear.holds(series, lag))
}

/// The `yl` code of a series of populations whose end keeps to a linear law.
fn linear_code(populations: &[u64]) -> Option<String> {
    let series = &populations[populations.len().checked_sub(3 * PERIOD_LIMIT)?..];
    let period = (1..PERIOD_LIMIT).find(|&lag| Trend::Linear.holds(&series[..PERIOD_LIMIT + 2 * lag], lag))?;
    let gain = |at: usize, lag: usize| series[at + lag] as i64 - series[at] as i64;
    // The gain over a period may itself repeat sooner.
    let least = (1..=period).find(|&least| (0..PERIOD_LIMIT).all(|at| gain(at, period) == gain(at + least, period)))?;
    let [sum, squares, cubes] = [1, 2, 3].map(|power| (0..period).map(|at| gain(at, least).pow(power)).sum::<i64>());
    let digest: String = Md5::digest(format!("{squares}#{cubes}")).iter().map(|byte| format!("{byte:02x}")).collect();
    (sum > 0).then(|| format!("yl{period}_{least}_{sum}_{digest}"))
}

/// The `zz` code, by the power of time with which the sum of the populations grows over its last four doublings.
fn chaotic_code(populations: &[u64]) -> &'static str {
    let point = |eighths: i32| {
        let end = (populations.len() as f64 * (f64::from(eighths - 16) / 8.0 - 2.0).exp2()) as usize;
        (f64::from(eighths - 16) / 8.0, (populations[..end].iter().sum::<u64>() as f64).log2())
    };
    // The times are spread evenly about 0, so this is the slope of least squares.
    let mut sum_xy = 0.0;
    let mut sum_xx = 0.0;
    for (x, y) in (0..=32).map(point) {
        sum_xy += x * y;
        sum_xx += x * x;
    }
    let power = sum_xy / sum_xx;
    let codes = [(1.65, "zz_REPLICATOR"), (2.1, "zz_LINEAR"), (2.9, "zz_EXPLOSIVE")];
    codes.into_iter().find(|&(under, _)| power < under).map_or("zz_QUADRATIC", |(_, code)| code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_power_of_growth_names_it() {
        let code = |population: fn(u64) -> u64| chaotic_code(&(0..1 << 14).map(population).collect::<Vec<_>>());
        assert_eq!(code(|at| 12 << (at / 12).count_ones()), "zz_REPLICATOR");
        assert_eq!(code(|at| 50 + at / 3), "zz_LINEAR");
        assert_eq!(code(|at| at * at.isqrt()), "zz_EXPLOSIVE");
        assert_eq!(code(|at| at * at), "zz_QUADRATIC");
    }

    #[test]
    fn what_only_repeats_has_no_linear_code() {
        assert_eq!(linear_code(&(0..1 << 14).map(|at| 20 + at % 30).collect::<Vec<_>>()), None);
    }
}
