//! One pass over the tiles.

use glidefield_model::{Border, Setting, Topology};

/// All that a pass depends on, apart from the cells and the rule. Equal passes take equal cells to equal cells,
/// which is what lets a tile sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pass {
    /// From 1 to [`super::HALO`].
    pub generations: u32,
    /// Bit g is the true colour beyond an open edge after g generations.
    pub outside: u32,
    /// The background before and after. Kernels step true colours, and convert as they load and store.
    pub(crate) backgrounds: (bool, bool),
    beyond: Beyond,
}

/// How the colour beyond the board behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Beyond {
    is_fixed: bool,
    is_background: bool,
}

impl Pass {
    /// The pass that starts from `setting`.
    pub(crate) fn first(setting: &Setting, generations: u32) -> Self {
        let is_fixed = matches!(
            setting.topology,
            Topology::Torus { .. } | Topology::Bounded { border: Border::Dead | Border::Live, .. }
        );
        Self::from_colour(
            setting,
            setting.outside(),
            Beyond { is_fixed, is_background: setting.topology.has_background() },
            generations,
        )
    }

    /// The pass that follows this one.
    pub(crate) fn then(&self, setting: &Setting, generations: u32) -> Self {
        Self::from_colour(setting, self.outside_after(self.generations), self.beyond, generations)
    }

    pub(crate) fn outside_after(&self, generations: u32) -> bool {
        self.outside >> generations & 1 == 1
    }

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
            beyond,
        }
    }
}
