//! The census of a pattern that grows for ever, with Catagolue's codes for the parts that do.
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
/// A part is followed alone for so many generations, or until it has so many cells.
const ALONE: (usize, i64) = (1 << 14, 1 << 16);
/// Catagolue knows linear growth of a period under this.
const PERIODS: usize = 4800;

/// What becomes of a part that is left alone.
enum Alone {
    Linear(String),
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
    /// There is none while other parts are still settling, unless it is told to `insist`; those are then left out.
    /// Nor does chaotic growth wait for them, since it keeps them alight. Its copies of itself count as one.
    pub fn growth(&mut self, insist: bool, cancel: &Cancel) -> Option<Vec<Arc<str>>> {
        let (middle, far) = (Rect::spanning(Point::default(), Point::default()), Self::FAR);
        let before = self.moment();
        (insist || self.changes_far_out(&before.0)).then_some(())?;
        let (mut codes, mut parts) = self.take_apart(SPAN);
        parts.sort_by_cached_key(|part| (Reverse(shape::bounds(part).distance(&middle)), part[0]));
        let (mut grows, mut is_calm) = (false, true);
        for part in &parts {
            if cancel.is_cancelled() || !(insist || grows || shape::bounds(part).distance(&middle) > far) {
                break;
            }
            match self.alone(part, cancel) {
                Alone::Linear(code) => {
                    codes.push(code.into());
                    grows = true;
                }
                Alone::Chaotic(code) => {
                    codes.push(code.into());
                    return Some(codes);
                }
                Alone::Repeats(objects) => codes.extend(objects),
                Alone::Lively => is_calm = false,
            }
        }
        self.load(&before.0, before.1);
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

    fn alone(&mut self, part: &[Point], cancel: &Cancel) -> Alone {
        let by_pass = self.series(part, cancel);
        // Chaos that is only slow to settle does not get so far.
        let home = shape::bounds(part);
        let is_far = |&cell: &Point| Rect::spanning(cell, cell).distance(&home) > Self::FAR;
        let travels = self.take_apart(32).1.iter().flatten().any(is_far);
        if may_be_linear(&by_pass) {
            // A pass skips some generations, so the part is run again from each of those.
            let (mut all, mut cells) = (vec![by_pass.clone()], part.to_vec());
            while all.len() < PASS {
                cells = shape::step(&cells, self.rule());
                all.push(self.series(&cells, cancel));
            }
            let each: Vec<u64> = (0..).map_while(|at| all[at % PASS].get(at / PASS).copied()).collect();
            if let Some(code) = linear_code(&each) {
                return Alone::Linear(code);
            }
        }
        // A spaceship of a long period travels too, but sets no new record.
        let (early, late) = by_pass.split_at(by_pass.len() / 2);
        if travels && late.iter().max() > early.iter().max() {
            return Alone::Chaotic(chaotic_code(&by_pass));
        }
        self.load(part, 0);
        match self.settle((by_pass.len() * PASS) as u64, cancel) {
            Fate::Settled(ash) if ash.cells(0) == part => Alone::Repeats(ash.objects().cloned().collect()),
            _ => Alone::Lively,
        }
    }

    /// The population of `start` in every pass, for as long as a part is followed.
    fn series(&mut self, start: &[Point], cancel: &Cancel) -> Vec<u64> {
        self.load(start, 0);
        self.populations()
            .take(ALONE.0 / PASS)
            .take_while(|&count| count <= ALONE.1 && !cancel.is_cancelled())
            .map(i64::unsigned_abs)
            .collect()
    }
}

/// Whether the gain over some number of passes repeats at the end of a series. This spares most runs, and misses only an
/// odd period of over 1,700 generations, or twice such a one.
fn may_be_linear(by_pass: &[u64]) -> bool {
    let series = &by_pass[by_pass.len().saturating_sub(3 * PERIODS / PASS)..];
    let rises = |lag: usize| series[series.len() - 1] > series[series.len() - 1 - lag];
    (1..series.len().saturating_sub(128) / 2).any(|lag| rises(lag) && Trend::Linear.holds(series, lag))
}

/// The `yl` code of a series of populations whose end keeps to a linear law.
fn linear_code(populations: &[u64]) -> Option<String> {
    let series = &populations[populations.len().checked_sub(3 * PERIODS)?..];
    let period = (1..PERIODS).find(|&lag| Trend::Linear.holds(&series[..PERIODS + 2 * lag], lag))?;
    let gain = |at: usize, lag: usize| series[at + lag] as i64 - series[at] as i64;
    // The gain over a period may itself repeat sooner.
    let least = (1..=period).find(|&least| (0..PERIODS).all(|at| gain(at, period) == gain(at + least, period)))?;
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
    let (rise, run) = (0..=32).map(point).fold((0.0, 0.0), |(rise, run), (x, y)| (rise + x * y, run + x * x));
    let codes = [(1.65, "zz_REPLICATOR"), (2.1, "zz_LINEAR"), (2.9, "zz_EXPLOSIVE")];
    codes.into_iter().find(|&(under, _)| rise / run < under).map_or("zz_QUADRATIC", |(_, code)| code)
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
