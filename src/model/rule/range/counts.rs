//! The counts at which a cell is born, or survives.

/// A set of neighbour counts, stored as sorted inclusive intervals.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CountSet(Vec<[u32; 2]>);

impl CountSet {
    /// The union of `intervals`, each given by its first and last count. Intervals that overlap or touch are merged,
    /// and those that run backwards are dropped.
    pub fn new(intervals: impl IntoIterator<Item = [u32; 2]>) -> Self {
        let mut intervals: Vec<[u32; 2]> = intervals.into_iter().filter(|[first, last]| first <= last).collect();
        intervals.sort_unstable();
        intervals.dedup_by(|[first, last], [_, end]| {
            let joins = *first <= end.saturating_add(1);
            if joins {
                *end = (*last).max(*end);
            }
            joins
        });
        Self(intervals)
    }

    /// The set as intervals, each given by its first and last count. They are in rising order, and no two touch.
    pub fn intervals(&self) -> &[[u32; 2]] {
        &self.0
    }

    /// Whether `count` is in the set. Negative weights can make a count negative, and such a count is never in the set.
    pub fn contains(&self, count: i64) -> bool {
        let after = self.0.partition_point(|&[_, last]| i64::from(last) < count);
        self.0.get(after).is_some_and(|&[first, _]| i64::from(first) <= count)
    }

    /// The neighbour counts of `self`, with `less` subtracted from every count, keeping only the results from 0 to
    /// `most`.
    pub(super) fn lowered(&self, less: u32, most: u32) -> Self {
        let lower = |&[first, last]: &[u32; 2]| Some([first.saturating_sub(less), last.checked_sub(less)?.min(most)]);
        Self::new(self.0.iter().filter_map(lower))
    }

    /// The neighbour counts of `self`, with the ends of their intervals multiplied by `new` / `old` and rounded, to go
    /// from a neighbourhood whose largest count is `old` to a neighbourhood whose largest count is `new`.
    pub(super) fn scaled(&self, old: u32, new: u32) -> Self {
        let scale = |count: u32| {
            let share = (f64::from(count) * f64::from(new) / f64::from(old.max(1))).round() as u32;
            // Never round a count above 0 down to 0: birth with no live neighbours (B0) makes a very different rule.
            share.max(count.min(1)).min(new)
        };
        Self::new(self.0.iter().map(|interval| interval.map(scale)))
    }
}
