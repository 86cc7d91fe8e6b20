//! The period of each cell of an oscillator, found from the times at which the cell changes.

use std::collections::BTreeMap;

use glidefield_model::{Cells, Point, Rect};
use rustc_hash::FxHashMap;

use super::shape;

/// An oscillator whose cells change more often than this in one period gets no map.
const MOST_CHANGES: u64 = 1 << 21;
/// The most cells in the rectangle of a map that is given row by row.
const MOST_DRAWN: u128 = 1 << 16;

/// One cell's step into another state.
#[derive(Clone, Copy)]
struct Change {
    generation: u64,
    state: u8,
}

/// The changes of each cell during one period, in order.
#[derive(Default)]
pub(super) struct Changes {
    cells: FxHashMap<Point, Vec<Change>>,
    count: u64,
}

impl Changes {
    /// Notes that the cells `changed` have taken the states that they have in `now`, the board in `generation`.
    pub(super) fn note(&mut self, changed: &Cells, now: &Cells, generation: u64) {
        self.count += changed.count();
        if self.count > MOST_CHANGES {
            self.cells = FxHashMap::default();
            return;
        }
        for cell in changed.iter() {
            self.cells.entry(cell).or_default().push(Change { generation, state: now.state(cell) });
        }
    }

    /// The map of an oscillator of this `period`, whose `stator` is the cells that are there and never change. `None`
    /// if there are too many cells or changes.
    pub(super) fn map(self, period: u64, stator: &Cells) -> Option<PeriodMap> {
        if self.count + stator.count() > MOST_CHANGES {
            return None;
        }
        let mut periods: BTreeMap<Point, u64> = stator.iter().map(|cell| (cell, 1)).collect();
        periods.extend(self.cells.into_iter().map(|(cell, changes)| (cell, least_period(&changes, period))));
        let full = periods.values().filter(|&&own| own == period).count();
        let bounds = shape::bounds(&periods.keys().copied().collect::<Vec<_>>());
        Some(PeriodMap { strict_volatility: full as f64 / periods.len().max(1) as f64, periods, bounds })
    }
}

/// The least period of a cell that goes through these `changes` in each `period`.
fn least_period(changes: &[Change], period: u64) -> u64 {
    let count = changes.len() as u64;
    let repeats = |&times: &u64| {
        let later = &changes[(count / times) as usize..];
        changes.iter().zip(later).all(|(a, b)| a.state == b.state && a.generation + period / times == b.generation)
    };
    let mut divisors = (1..=count).rev().filter(|&times| count.is_multiple_of(times) && period.is_multiple_of(times));
    period / divisors.find(repeats).unwrap_or(1)
}

/// The period of each cell of an oscillator that is not always in state 0.
#[derive(Clone, Debug)]
pub struct PeriodMap {
    /// The share of those cells that have the oscillator's whole period.
    pub strict_volatility: f64,
    periods: BTreeMap<Point, u64>,
    bounds: Rect,
}

impl PeriodMap {
    /// How many cells have each period.
    pub fn counts(&self) -> BTreeMap<u64, u64> {
        let mut counts = BTreeMap::new();
        for &period in self.periods.values() {
            *counts.entry(period).or_default() += 1;
        }
        counts
    }

    /// The periods of the cells in the bounding box of all phases, row by row, with 0 for a cell that stays empty.
    /// `None` if the box is too large to draw.
    pub fn rows(&self) -> Option<Vec<Vec<u64>>> {
        if self.bounds.width().saturating_mul(self.bounds.height()) > MOST_DRAWN {
            return None;
        }
        let Rect { min, max } = self.bounds;
        let row = |y: i64| (min.x..=max.x).map(|x| self.periods.get(&Point::new(x, y)).copied().unwrap_or(0)).collect();
        Some((min.y..=max.y).map(row).collect())
    }

    /// The map as lines of text, with a sign for each period and then a key. `None` if it is too large for a terminal.
    pub fn picture(&self) -> Option<String> {
        const SIGNS: &str = "abcdefghijklmnopqrstuvwxyz";
        const LONGEST_SIDE: u128 = 80;
        let periods: Vec<u64> = self.counts().into_keys().rev().collect();
        if self.bounds.width().max(self.bounds.height()) > LONGEST_SIDE || periods.len() > SIGNS.len() {
            return None;
        }
        let sign = |period: &u64| match period {
            0 => '.',
            1 => '#',
            _ => periods.iter().zip(SIGNS.chars()).find(|(own, _)| *own == period).map_or('?', |(_, sign)| sign),
        };
        let mut lines: Vec<String> = self.rows()?.iter().map(|row| row.iter().map(sign).collect()).collect();
        let key: Vec<String> = periods.iter().map(|period| format!("{} period {period}", sign(period))).collect();
        lines.push(key.join(", "));
        Some(lines.join("\n"))
    }
}
