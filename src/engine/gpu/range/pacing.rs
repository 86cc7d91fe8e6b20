//! How many generations a round of a range rule lasts. It has no clock.
//!
//! Each round costs an occupancy readback and at least one submission, so long rounds spare the CPU. But every tile
//! that a change could reach in two rounds is stepped, so short rounds spare the GPU. The length doubles or halves
//! after each round.

/// The distance around a change, in cells, within which tiles are always worth stepping, since that distance is less
/// than a tile's width.
const FREE_MARGIN: usize = 96;

/// The most generations in a round (a run with one fixed set of stepped tiles) on a software adapter. A tile that has
/// stopped changing is still stepped for up to two rounds.
const LONGEST_IN_SOFTWARE: usize = 16;
/// The most generations in a round (a run with one fixed set of stepped tiles) on a hardware GPU.
const LONGEST_ON_HARDWARE: usize = 128;

/// The work that takes a fast GPU about as long as it takes the CPU to make a submission. The unit is one step of one
/// tile under a 3 × 3 rule.
const WORTH_A_SUBMISSION: usize = 8192;

/// How many tiles were stepped in one round (a run of generations with a fixed set of tiles), and at what cost.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    /// The tiles in which something has changed.
    pub active: usize,
    /// The tiles that are stepped: those that changed, and those that the changes could reach.
    pub awake: usize,
    /// The work of stepping one tile, where a tile under a 3 × 3 rule counts as 1.
    pub cost: usize,
}

/// Chooses how many generations a range rule runs before the set of stepped tiles is chosen again.
pub(crate) struct Pacing {
    generations: usize,
    shortest: usize,
    longest: usize,
    /// The least work (generations × tiles × cost) between two choices of tiles that keeps the GPU from waiting for the
    /// CPU. It is 0 for a software adapter, which is itself the CPU.
    least_work: usize,
}

impl Pacing {
    /// Starts with the shortest rounds (runs of generations with a fixed set of stepped tiles), for a rule whose
    /// neighbourhood extends `reach` columns to each side. `software` says that the adapter runs on the CPU.
    pub(super) fn new(reach: usize, software: bool) -> Self {
        let longest = if software { LONGEST_IN_SOFTWARE } else { LONGEST_ON_HARDWARE };
        let shortest = (FREE_MARGIN / (2 * reach.max(1))).clamp(1, LONGEST_IN_SOFTWARE);
        Self { generations: shortest, shortest, longest, least_work: if software { 0 } else { WORTH_A_SUBMISSION } }
    }

    /// How many generations to run before the set of stepped tiles is chosen again.
    pub(super) fn generations(&self) -> usize {
        self.generations
    }

    /// Adjusts the length of a round (generations run with one fixed set of tiles), given the `load` of the latest.
    /// Doubles it if few tiles were stepped only as a margin around changes, or if the GPU had too little work. Halves
    /// it if that margin was large and there was plenty of work.
    pub(super) fn note(&mut self, load: Load) {
        let work = self.generations * load.awake * load.cost;
        let in_margin = load.awake.saturating_sub(load.active);
        // Adjust how many generations run on one choice of tiles. Doubling them can multiply the unchanged tiles
        // stepped as a margin by four, and the work by eight, so the thresholds to double and to halve are that far
        // apart.
        if in_margin <= load.active / 16 || work < self.least_work {
            self.generations = (2 * self.generations).min(self.longest);
        } else if in_margin > load.active / 4 && work > 8 * self.least_work {
            self.generations = (self.generations / 2).max(self.shortest);
        }
    }

    /// Goes back to the fewest generations between choices of tiles, which needs the fewest tiles around each change.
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
