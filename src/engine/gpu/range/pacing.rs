//! How many generations a round of a range rule lasts. It has no clock.
//!
//! Each round costs an occupancy readback and at least one submission, so long rounds spare the CPU. But every tile
//! that a change could reach in two rounds is stepped, so short rounds spare the GPU. The length doubles or halves
//! after each round.

/// Cells around a change that are always worth waking, since they are less than a tile.
const FREE_MARGIN: usize = 96;

/// The most generations of a round, on a software adapter and on a GPU. A tile that has stopped changing is put to
/// sleep up to two rounds late.
const LONGEST_IN_SOFTWARE: usize = 16;
const LONGEST_ON_HARDWARE: usize = 128;

/// The work, in the slots of a quota, that takes a fast GPU about as long as a submission takes the CPU.
const WORTH_A_SUBMISSION: usize = 8192;

/// The tiles of one round.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    /// The tiles in which something has changed.
    pub active: usize,
    /// The tiles that are stepped because of those changes.
    pub awake: usize,
    /// The slots that one tile counts as in a quota.
    pub cost: usize,
}

pub(crate) struct Pacing {
    generations: usize,
    shortest: usize,
    longest: usize,
    /// A round with less work than this leaves the adapter waiting for the CPU. A software adapter is the CPU.
    least_work: usize,
}

impl Pacing {
    /// For a rule under which a cell sees `reach` columns to each side.
    pub(super) fn new(reach: usize, software: bool) -> Self {
        let longest = if software { LONGEST_IN_SOFTWARE } else { LONGEST_ON_HARDWARE };
        let shortest = (FREE_MARGIN / (2 * reach.max(1))).clamp(1, LONGEST_IN_SOFTWARE);
        Self { generations: shortest, shortest, longest, least_work: if software { 0 } else { WORTH_A_SUBMISSION } }
    }

    /// The length of the next round.
    pub(super) fn generations(&self) -> usize {
        self.generations
    }

    /// Learns from a round that lasted [`Self::generations`].
    pub(super) fn note(&mut self, load: Load) {
        let work = self.generations * load.awake * load.cost;
        let in_margin = load.awake.saturating_sub(load.active);
        // Doubling a round can take four times the margin's tiles and eight times the work, so the limits are that far
        // apart.
        if in_margin <= load.active / 16 || work < self.least_work {
            self.generations = (2 * self.generations).min(self.longest);
        } else if in_margin > load.active / 4 && work > 8 * self.least_work {
            self.generations = (self.generations / 2).max(self.shortest);
        }
    }

    /// Goes back to the shortest round, whose margin takes the least memory.
    pub(crate) fn shorten(&mut self) {
        self.generations = self.shortest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last lengths of the rounds of a busy square of `side` cells on the plane, at range 50.
    fn settled(side: usize, software: bool) -> Vec<usize> {
        let tiles = |side: usize| side.div_ceil(128) * side.div_ceil(256);
        let mut pacing = Pacing::new(50, software);
        let mut lengths = Vec::new();
        for _ in 0..20 {
            let margin = 2 * pacing.generations() * 50;
            pacing.note(Load { active: tiles(side), awake: tiles(side + 2 * margin), cost: 1 });
            lengths.push(pacing.generations());
        }
        lengths.drain(..10);
        lengths.dedup();
        lengths
    }

    #[test]
    fn rounds_are_long_only_where_the_margin_is_cheap_or_the_gpu_would_wait() {
        assert_eq!(settled(2048, true), [1]);
        assert_eq!(settled(2048, false), [16]);
        assert_eq!(settled(65_536, true), [16]);
    }
}
