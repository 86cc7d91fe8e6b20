//! One pass over the tiles.

use glidefield_model::{Border, Setting, Topology};

/// The parameters of a pass, which is one sweep that steps the tiles by several generations. They are all that it
/// depends on, apart from the cells and the rule. Equal passes take equal cells to equal cells, which is what lets an
/// unchanged tile be skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pass {
    /// The generations that this sweep over the tiles advances: from 1 to [`super::HALO`].
    pub generations: u32,
    /// Bit g says whether the cells beyond an unjoined edge of the board are live after g generations of this sweep.
    pub outside: u32,
    /// Whether the background is live before, and after, these generations. Tiles store differences from the
    /// background, so kernels convert to actual states as they load, and back as they store.
    pub(crate) backgrounds: (bool, bool),
    /// Whether the first of these generations is odd. Always false if the rule does not heed that, so that passes are
    /// equal as often as they can be.
    pub(crate) odd_generation: bool,
    beyond: Beyond,
}

/// How the uniform state of the cells beyond the board's edge behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Beyond {
    /// Whether the state of the cells beyond the board's edge never changes. Otherwise that state follows the rule.
    is_fixed: bool,
    /// Whether the state of the cells beyond the board's edge is also the board's background.
    is_background: bool,
}

impl Pass {
    /// The parameters of a sweep over the tiles that advances `generations` from the board's current `setting`.
    pub(crate) fn first(setting: &Setting, generations: u32) -> Self {
        let is_fixed = matches!(
            setting.topology,
            Topology::Torus { .. } | Topology::Bounded { border: Border::Dead | Border::Live, .. }
        );
        let beyond = Beyond { is_fixed, is_background: setting.topology.has_background() };
        let odd_generation = setting.rule.heeds_generation() && setting.generation.bit(0);
        Self { odd_generation, ..Self::from_colour(setting, setting.outside(), beyond, generations) }
    }

    /// The parameters of the sweep over the tiles that follows `self`, and advances `generations` more.
    pub(crate) fn then(&self, setting: &Setting, generations: u32) -> Self {
        let odd_generation = setting.rule.heeds_generation() && self.is_odd_after(self.generations);
        let start = self.outside_after(self.generations);
        Self { odd_generation, ..Self::from_colour(setting, start, self.beyond, generations) }
    }

    /// Whether the generation is odd after `generations` of this sweep, under a rule that heeds that.
    pub(crate) fn is_odd_after(&self, generations: u32) -> bool {
        self.odd_generation != (generations % 2 == 1)
    }

    /// Whether the cells beyond the board's edge are live after `generations` of this sweep over the tiles.
    pub(crate) fn outside_after(&self, generations: u32) -> bool {
        self.outside >> generations & 1 == 1
    }

    /// The parameters of a sweep of `generations` over the tiles. `start` says whether the cells beyond the board's
    /// edge are live at first, and their state is worked out from it for each generation.
    fn from_colour(setting: &Setting, start: bool, beyond: Beyond, generations: u32) -> Self {
        let next = [false, true].map(|live| if beyond.is_fixed { live } else { setting.rule.next_uniform(live) });
        let mut live = start;
        let mut outside = u32::from(start);
        for generation in 1..=generations {
            live = next[usize::from(live)];
            outside |= u32::from(live) << generation;
        }
        Self {
            generations,
            outside,
            backgrounds: (beyond.is_background && start, beyond.is_background && live),
            odd_generation: false,
            beyond,
        }
    }
}
