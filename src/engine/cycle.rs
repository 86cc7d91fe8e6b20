//! Brent's search for a cycle: keep one earlier value, compare later ones with it, and replace it at doubling
//! intervals.

/// The state of Brent's cycle detection over a sequence of values.
pub struct CycleSearch<T> {
    /// The earlier value with which each new value is compared. `None` until the first value is kept.
    pub kept: Option<T>,
    /// The number of comparisons so far. `kept` is replaced whenever this is a power of two.
    compared: u64,
}

impl<T> CycleSearch<T> {
    /// A search that has seen nothing.
    pub const NEW: Self = Self { kept: None, compared: 0 };

    /// Counts a comparison, and returns whether the kept value should now be replaced.
    pub fn is_due(&mut self) -> bool {
        self.compared += 1;
        self.compared.is_power_of_two()
    }

    /// Takes the next `value` of the sequence, and returns whether it equals the one earlier value that is kept. So a
    /// cycle is detected some time after its first repeat, and never falsely.
    pub(crate) fn repeats(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let repeats = self.kept.as_ref() == Some(&value);
        if self.is_due() {
            self.kept = Some(value);
        }
        repeats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_seen_soon_after_it_closes_and_not_before() {
        let mut search = CycleSearch::NEW;
        let seen = (0..1000).position(|at: u32| search.repeats(if at < 100 { at } else { 100 + at % 37 }));
        assert_eq!(seen, Some(127 + 37));
    }
}
