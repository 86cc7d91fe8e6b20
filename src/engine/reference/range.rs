//! The definition of a range rule: the next states of a square of cells.

use glidefield_model::{Point, RangeRule, Rect};

/// A horizontal run of neighbours that all have the same weight: row `dy`, columns `first` to `last` inclusive.
/// Positions are relative to the cell whose neighbours they are.
#[derive(Clone, Copy)]
struct WeightRun {
    dy: i32,
    first: i32,
    last: i32,
    weight: i32,
}

pub(crate) struct Definition<'a> {
    rule: &'a RangeRule,
    runs: Vec<WeightRun>,
    /// The board's top left cell. On a triangular grid, a cell an odd number of steps from this corner is upside down.
    corner: Point,
}

impl<'a> Definition<'a> {
    /// Prepares `rule` for stepping, by merging adjacent neighbours of equal weight into horizontal runs. `corner` is
    /// the board's top left cell, which fixes the way that triangular cells point.
    pub(super) fn new(rule: &'a RangeRule, corner: Point) -> Self {
        let mut runs: Vec<WeightRun> = Vec::new();
        for (dx, dy) in rule.neighbourhood.offsets() {
            match (runs.last_mut(), rule.weight(dx, dy)) {
                (_, 0) => {}
                (Some(run), weight) if run.dy == dy && run.last + 1 == dx && run.weight == weight => run.last = dx,
                (_, weight) => runs.push(WeightRun { dy, first: dx, last: dx, weight }),
            }
        }
        Self { rule, runs, corner }
    }

    /// Calls `put` with each cell of `area` and its next state. `state` gives the current state of any cell in the area
    /// or within the rule's reach of it.
    pub(super) fn step(&self, area: &Rect, state: impl Fn(Point) -> u8, mut put: impl FnMut(Point, u8)) {
        let shape = &self.rule.neighbourhood;
        let [across, down] = shape.reach().map(|it| it as i32);
        let width = area.width() as i32;
        let height = area.height() as i32;
        let at = |x: i32, y: i32| area.min.offset(x.into(), y.into());
        // Prefix sums: for each row within reach of the area, what its first 0, 1, 2… cells add to a neighbour count,
        // before weighting by position.
        let sums: Vec<Vec<i32>> = (-down..height + down)
            .map(|y| {
                let mut sums = vec![0];
                for x in -across..width + across {
                    sums.push(sums[sums.len() - 1] + i32::from(shape.value(state(at(x, y)))));
                }
                sums
            })
            .collect();
        // The weighted neighbour count of each cell in row `y`. `upwards` flips the neighbourhood vertically, for
        // triangular cells that are upside down.
        let counts = |y: i32, upwards: bool| {
            let mut counts = vec![0; width as usize];
            for &WeightRun { dy, first, last, weight } in &self.runs {
                let row = &sums[(down + y + if upwards { -dy } else { dy }) as usize];
                let ends = row[(across + first) as usize..].iter().zip(&row[(across + last + 1) as usize..]);
                for (count, (before, after)) in counts.iter_mut().zip(ends) {
                    *count += weight * (after - before);
                }
            }
            counts
        };
        for y in 0..height {
            let even = counts(y, false);
            let odd = shape.is_triangular().then(|| counts(y, true));
            for x in 0..width {
                let cell = at(x, y);
                let is_odd = (cell.x.abs_diff(self.corner.x) % 2) != (cell.y.abs_diff(self.corner.y) % 2);
                let count = odd.as_ref().filter(|_| is_odd).unwrap_or(&even)[x as usize];
                put(cell, self.next(state(cell), count.into()));
            }
        }
    }

    /// The next state of a cell in `state` whose neighbours' weighted sum is `count`. A cell that is neither dead nor a
    /// survivor ages by one state, and wraps round to 0 after the last.
    fn next(&self, state: u8, count: i64) -> u8 {
        match state {
            0 => self.rule.birth.contains(count).into(),
            1 if self.rule.survival.contains(count) => 1,
            _ => ((usize::from(state) + 1) % self.rule.states) as u8,
        }
    }
}
