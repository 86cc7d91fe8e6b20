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

use super::any_arena::AnyArena;
use super::ash::clusters;
use super::cell::Cell;
use super::kernel::PASS;
use super::series::Trend;
use super::{Arena, Fate, shape};

/// Cells that were joined at any time in this many generations count as one part of a growing pattern. That keeps a
/// puffer with its exhaust.
const SPAN: u64 = 1024;
/// A part of a pattern is run alone for at most this many generations, to see whether it grows.
const MAX_FOLLOWED_GENERATIONS: usize = 1 << 14;
/// A part of a pattern that is run alone is stopped once it has more cells than this.
const MAX_FOLLOWED_CELLS: u64 = 1 << 16;
/// Catagolue, the online census, recognises linear growth only if the growth's period is under this many generations.
const PERIOD_LIMIT: usize = 4800;

/// What becomes of one part of a pattern when it is run with nothing around it.
enum PartFate {
    /// The part grows linearly. The text is Catagolue's code for that growth, which starts with `yl`.
    Linear(String),
    /// The part grows chaotically. The text is Catagolue's code for that growth, which starts with `zz`.
    Chaotic(&'static str),
    /// The part had already settled, into the objects with these apgcodes.
    Repeats(Vec<Arc<str>>),
    /// The part has not settled yet: it settles only later, or neither settles nor is seen to grow.
    Lively,
}

impl Arena {
    /// A distance from the origin, in cells. Unless its `insist` argument is set, [`growth`] reports growth only
    /// if some separate part of the pattern lies wholly beyond this distance.
    pub const FAR: i64 = 512;
}

/// The census of a pattern that grows for ever: Catagolue's code for each object and for each growing part. `None`
/// if no part is seen to grow. After `Some`, the arena must be loaded again before it is used.
///
/// The answer is also `None` while other parts are still settling, or if no unsettled part is far from the origin,
/// unless `insist` is set, which leaves the settling parts out. Chaotic growth does not wait for other parts
/// either, since it keeps them from settling. A chaotic part's copies of itself count as one.
pub fn growth<A: AnyArena>(arena: &mut A, insist: bool, cancel: &Cancel) -> Option<Vec<Arc<str>>> {
    let middle = Rect::spanning(Point::default(), Point::default());
    let (cells_before, generation_before) = arena.moment();
    if !insist && !changes_far_out(arena, &cells_before) {
        return None;
    }
    let (mut codes, mut parts) = arena.take_apart(SPAN);
    parts.sort_by_cached_key(|part| (Reverse(shape::bounds(part).distance(&middle)), part[0]));
    let mut grows = false;
    let mut is_calm = true;
    for part in &parts {
        if cancel.is_cancelled() || !(insist || grows || shape::bounds(part).distance(&middle) > Arena::FAR) {
            break;
        }
        match follow_alone(arena, part, cancel) {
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
    arena.load(&cells_before, generation_before);
    (grows && (is_calm || insist)).then_some(codes)
}

/// Whether `cells` have a cluster that reaches farther than `FAR` from the origin and does not soon repeat. Most
/// often only spaceships are so far out.
fn changes_far_out<A: AnyArena>(arena: &mut A, cells: &[A::Cell]) -> bool {
    let is_beyond = |cell: &A::Cell, far: i64| cell.point().x.abs().max(cell.point().y.abs()) > far;
    let outer: Vec<A::Cell> = cells.iter().copied().filter(|cell| is_beyond(cell, Arena::FAR - 32)).collect();
    let places = outer.iter().map(|cell| cell.point()).collect();
    let mut far = clusters(outer, places, arena.range());
    far.retain(|cluster| cluster.iter().any(|cell| is_beyond(cell, Arena::FAR)));
    far.iter().any(|cluster| arena.study(cluster).is_none())
}

/// Runs the cells `part` with nothing around them, and tells whether they grow linearly, grow chaotically, already
/// repeat or have yet to settle. This replaces the pattern that the arena held.
fn follow_alone<A: AnyArena>(arena: &mut A, part: &[A::Cell], cancel: &Cancel) -> PartFate {
    let by_pass = population_series(arena, part, 0, cancel);
    // Test whether this part of the pattern has spread far from where it began, as a sign of endless growth. Chaos
    // that is only slow to settle does not get so far.
    let home = shape::bounds(part);
    let is_far = |cell: &A::Cell| Rect::spanning(cell.point(), cell.point()).distance(&home) > Arena::FAR;
    let travels = arena.take_apart(32).1.iter().flatten().any(is_far);
    if may_be_linear(&by_pass) {
        // `by_pass` has the population of only every fourth generation. To fill the gaps, the same cells are run
        // again from one, two and three generations later.
        let mut all = vec![by_pass.clone()];
        for skipped in 1..PASS as u64 {
            all.push(population_series(arena, part, skipped, cancel));
        }
        let each: Vec<u64> = (0..).map_while(|at| all[at % PASS].get(at / PASS).copied()).collect();
        if let Some(code) = linear_code(&each) {
            return PartFate::Linear(code);
        }
    }
    // A spaceship of a long period also travels far, but does not grow. Tell it from a growing pattern by its
    // population, which sets no new record in the second half of the run.
    let (early, late) = by_pass.split_at(by_pass.len() / 2);
    if travels && late.iter().max() > early.iter().max() {
        return PartFate::Chaotic(chaotic_code(&by_pass));
    }
    arena.load(part, 0);
    match arena.settle((by_pass.len() * PASS) as u64, cancel) {
        Fate::Settled(ash) if ash.cells_with_states::<A::Cell>(0) == part => {
            PartFate::Repeats(ash.objects().cloned().collect())
        }
        _ => PartFate::Lively,
    }
}

/// Runs the cells `start` alone, in place of the arena's pattern, and returns the population of every fourth
/// generation after the first `skipped`. The series ends at a limit on generations or on cells, or when cancelled.
fn population_series<A: AnyArena>(arena: &mut A, start: &[A::Cell], skipped: u64, cancel: &Cancel) -> Vec<u64> {
    arena
        .populations(start, skipped)
        .take(MAX_FOLLOWED_GENERATIONS / PASS)
        .take_while(|&count| count <= MAX_FOLLOWED_CELLS && !cancel.is_cancelled())
        .collect()
}

/// A quick filter for linear growth. `by_pass` has the population of every fourth generation, and the test is whether,
/// near its end, the gain over some fixed interval is constant and positive. The filter spares most of the runs that
/// find every generation's population, and misses only an odd period of over 1,700 generations, or twice such a period.
fn may_be_linear(by_pass: &[u64]) -> bool {
    let series = &by_pass[by_pass.len().saturating_sub(3 * PERIOD_LIMIT / PASS)..];
    let rises = |lag: usize| series[series.len() - 1] > series[series.len() - 1 - lag];
    (1..series.len().saturating_sub(128) / 2).any(|lag| rises(lag) && Trend::Linear.holds(series, lag))
}

/// Catagolue's `yl` code for linear growth, from the `populations` of consecutive generations. `None` if the series is
/// too short, or its end does not grow linearly.
fn linear_code(populations: &[u64]) -> Option<String> {
    let series = &populations[populations.len().checked_sub(3 * PERIOD_LIMIT)?..];
    let period = (1..PERIOD_LIMIT).find(|&lag| Trend::Linear.holds(&series[..PERIOD_LIMIT + 2 * lag], lag))?;
    let gain = |at: usize, lag: usize| series[at + lag] as i64 - series[at] as i64;
    // The population's gains over one period of growth may themselves repeat with a shorter period. `least` is the
    // shortest such period.
    let least = (1..=period).find(|&least| (0..PERIOD_LIMIT).all(|at| gain(at, period) == gain(at + least, period)))?;
    let [sum, squares, cubes] = [1, 2, 3].map(|power| (0..period).map(|at| gain(at, least).pow(power)).sum::<i64>());
    let digest: String = Md5::digest(format!("{squares}#{cubes}")).iter().map(|byte| format!("{byte:02x}")).collect();
    (sum > 0).then(|| format!("yl{period}_{least}_{sum}_{digest}"))
}

/// Catagolue's `zz` code for chaotic growth, from `populations` at equal intervals. The code depends on the power of
/// time with which their running sum grows, found by a log-log fit over the last four doublings of time.
fn chaotic_code(populations: &[u64]) -> &'static str {
    let point = |eighths: i32| {
        let end = (populations.len() as f64 * (f64::from(eighths - 16) / 8.0 - 2.0).exp2()) as usize;
        (f64::from(eighths - 16) / 8.0, (populations[..end].iter().sum::<u64>() as f64).log2())
    };
    // The logarithms of the times, `x`, are spread evenly about 0, so the least-squares slope is sum(xy) / sum(xx).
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
