//! A hint that the board has fallen into a cycle, from the fingerprints that come back with the receipts.
//!
//! Comparing whole boards leaves the card idle, so `LongRun` starts to do so only on this hint. No result rests on it.

/// Brent's search: one earlier fingerprint is kept, and replaced at doubling intervals.
#[derive(Default)]
pub struct Repeats {
    kept: Option<u32>,
    count: u64,
    /// Whether a fingerprint has come up again.
    pub seen: bool,
}

impl Repeats {
    pub fn note(&mut self, fingerprint: u32) {
        self.seen |= self.kept == Some(fingerprint);
        self.count += 1;
        if self.count.is_power_of_two() {
            self.kept = Some(fingerprint);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_seen_soon_after_it_closes_and_not_before() {
        let mut repeats = Repeats::default();
        let seen = (0..1000).position(|at: u32| {
            repeats.note(if at < 100 { at } else { 100 + at % 37 });
            repeats.seen
        });
        assert_eq!(seen, Some(127 + 37));
    }
}
