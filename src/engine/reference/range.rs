//! The definition of a range rule: the next states of a square of cells.

use glidefield_model::{Point, RangeRule, Rect};

/// Neighbours side by side that have one weight. Positions are relative to the cell whose neighbours they are.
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
    /// The board's top left cell. A triangle that is an odd number of steps from it is upside down.
    corner: Point,
}

impl<'a> Definition<'a> {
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

    /// Calls `put` with each cell of `area` and its next state, given the `state` that is seen at each place.
    pub(super) fn step(&self, area: &Rect, state: impl Fn(Point) -> u8, mut put: impl FnMut(Point, u8)) {
        let shape = &self.rule.neighbourhood;
        let [across, down] = shape.reach().map(|it| it as i32);
        let width = area.width() as i32;
        let height = area.height() as i32;
        let at = |x: i32, y: i32| area.min.offset(x.into(), y.into());
        // For each row within reach, the sums of its first 0, 1, 2… cells.
        let sums: Vec<Vec<i32>> = (-down..height + down)
            .map(|y| {
                let mut sums = vec![0];
                for x in -across..width + across {
                    sums.push(sums[sums.len() - 1] + i32::from(shape.value(state(at(x, y)))));
                }
                sums
            })
            .collect();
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

    fn next(&self, state: u8, count: i64) -> u8 {
        match state {
            0 => self.rule.birth.contains(count).into(),
            1 if self.rule.survival.contains(count) => 1,
            _ => ((usize::from(state) + 1) % self.rule.states) as u8,
        }
    }
}
