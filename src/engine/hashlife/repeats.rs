//! Notices when the whole board comes back, so that a long run can skip whole periods.
//!
//! Memoising alone still costs a periodic board the same work again at each level of the tree. But equal squares share
//! an id, so two boards are compared for next to nothing. As steps double, the board is seen at each power of two, and
//! one with an odd period p comes back after fewer than p doublings. A still one comes back at once.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::shaping::Root;
use super::store::{Branch, Store};

/// A board, without the blank border that a root may have.
#[derive(PartialEq, Eq, Hash)]
struct Core {
    /// The four squares that meet at the origin, and hold all the cells.
    quarters: Branch,
    level: u32,
}

impl Core {
    fn of<L: Leaf>(store: &Store<L>, root: Root) -> Self {
        let mut core = Self { quarters: store.children(root.id), level: root.level };
        while core.level > Root::EMPTY.level
            && let Some(quarters) = store.inner_quarters(core.quarters)
        {
            core = Self { quarters, level: core.level - 1 };
        }
        core
    }
}

/// The boards that a run has passed through. They all have the same rule and background, and an even number of
/// generations between them.
#[derive(Default)]
pub(super) struct Repeats {
    /// The generation at which each board was seen.
    seen: FxHashMap<Core, BigUint>,
    /// The number of garbage collections that there had been then. A further one lets ids be reused.
    collections: u64,
}

impl Repeats {
    /// Forgets all boards. This must follow any change to the board but an even number of generations.
    pub(super) fn forget(&mut self) {
        self.seen.clear();
    }

    /// Records that the board is `root` at this `generation`. If it was the same before, returns the generations since.
    pub(super) fn period<L: Leaf>(&mut self, store: &Store<L>, root: Root, generation: &BigUint) -> Option<BigUint> {
        if self.collections != store.collections {
            self.collections = store.collections;
            self.forget();
        }
        let earlier = self.seen.insert(Core::of(store, root), generation.clone())?;
        Some(generation - earlier)
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::{Pattern, Setting};
    use glidefield_testing::boards::picture;

    use super::*;
    use crate::hashlife::HashLife;
    use crate::hashlife::two_states::Rows;
    use crate::{Options, advance_by};

    #[test]
    fn an_oscillator_is_no_more_work_for_going_further() {
        let pentadecathlon = Pattern::new(Setting::default(), picture("oooooooooo"));
        let results = |exponent: u32| {
            let mut engine = HashLife::<Rows>::open(&pentadecathlon, &Options::default()).unwrap();
            advance_by(&mut engine, BigUint::from(1u8) << exponent).unwrap();
            engine.parallel.results()
        };
        assert_eq!(results(40), results(2000));
    }
}
