//! The counts at which a cell is born, or survives.

/// A set of counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CountSet(Vec<[u32; 2]>);

impl CountSet {
    /// All that lie in any of some intervals, each given by its first and last count.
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

    /// In rising order, with a gap between each two.
    pub fn intervals(&self) -> &[[u32; 2]] {
        &self.0
    }

    /// Whether `count` is in the set. Negative weights can make a count negative, and then it never is.
    pub fn contains(&self, count: i64) -> bool {
        let after = self.0.partition_point(|&[_, last]| i64::from(last) < count);
        self.0.get(after).is_some_and(|&[first, _]| i64::from(first) <= count)
    }

    /// Each count less `less`, if that is from 0 to `most`.
    pub(super) fn lowered(&self, less: u32, most: u32) -> Self {
        let lower = |&[first, last]: &[u32; 2]| Some([first.saturating_sub(less), last.checked_sub(less)?.min(most)]);
        Self::new(self.0.iter().filter_map(lower))
    }

    /// The same shares of `new` as these are of `old`.
    pub(super) fn scaled(&self, old: u32, new: u32) -> Self {
        let scale = |count: u32| {
            let share = (f64::from(count) * f64::from(new) / f64::from(old.max(1))).round() as u32;
            // Birth from nothing makes a rule of another kind.
            share.max(count.min(1)).min(new)
        };
        Self::new(self.0.iter().map(|interval| interval.map(scale)))
    }
}
