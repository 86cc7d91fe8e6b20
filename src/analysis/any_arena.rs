//! What a census asks of an arena: a plane on which a small pattern runs until it is proved to have settled.
//!
//! There are two. [`super::Arena`] is the faster, and takes rules of two states and 3 × 3 cells.
//! [`super::GeneralArena`] takes any rule that [has a census](has_census). Lifespans, growth and the fate of a soup are
//! worked out once, for both, from this trait.

use std::sync::Arc;

use glidefield_engine::Cancel;
use glidefield_model::Rule;

use super::cell::Cell;
use super::kernel::PASS;
use super::{Ash, Fate, LOOK, PeriodicCluster, Placed};

/// Whether a pattern under `rule` can be split into objects. Empty space must stay empty, and no cell may leave a mark.
pub fn has_census(rule: &Rule) -> bool {
    !rule.next_uniform(false) && !rule.fills_space() && !rule.has_marks()
}

/// An unbounded plane under one rule, which is reused for one pattern after another. Unless a method says otherwise,
/// generations are stepped four at a time.
pub trait AnyArena {
    /// The cells in this arena's lists.
    type Cell: Cell;

    /// The farthest, in columns or rows, that the rule looks from a cell.
    fn range(&self) -> i64;

    /// Replaces the pattern by `cells`, in `generation`.
    fn load(&mut self, cells: &[Self::Cell], generation: u64);

    /// The number of cells that are not in state 0.
    fn population(&self) -> u64;

    /// Whether the population is over `most`.
    fn has_more_than(&self, most: u64) -> bool {
        self.population() > most
    }

    /// Every cell now, in no particular order, and the current generation.
    fn moment(&self) -> (Vec<Self::Cell>, u64);

    /// Steps until the pattern is proved to have settled, until generation `last`, or until cancelled.
    fn settle(&mut self, last: u64, cancel: &Cancel) -> Fate;

    /// Tries to prove that the pattern has settled by now, into objects that never meet and whose periods are at most
    /// `span`. Either way, the pattern is stepped by at least `span` generations.
    fn prove(&mut self, span: u64) -> Option<Ash>;

    /// Steps to `generation`, without asking whether the pattern has settled.
    fn run_to(&mut self, generation: u64);

    /// The sorted `cells` of `generation`, one generation later. The arena's own pattern is left alone.
    fn stepped(&mut self, cells: &[Self::Cell], generation: u64) -> Vec<Self::Cell>;

    /// The repeating cluster that the sorted `cells` of an even generation make when alone, or `None` if they do not
    /// repeat within [`super::LONGEST_SHIP`] generations.
    fn study(&mut self, cells: &[Self::Cell]) -> Option<Arc<PeriodicCluster>>;

    /// The cluster `placed`, as its separate objects. `None` if a part does not repeat alone.
    fn objects_in(&mut self, placed: &Placed) -> Option<Vec<Placed>>;

    /// Steps by `span` generations, and returns the sorted cells of the parts that were never near one another in that
    /// time.
    fn parts_after(&mut self, span: u64) -> Vec<Vec<Self::Cell>>;

    /// Replaces the pattern by the sorted cells `start`, of an even generation, and gives an endless series of its
    /// populations: the one after `skipped` generations, and then one every four. Taking an item steps the pattern.
    fn populations(&mut self, start: &[Self::Cell], skipped: u64) -> impl Iterator<Item = u64>;

    /// Steps by `span` generations, and splits the pattern into parts that were never near one another in that time.
    /// Returns the apgcodes of the objects in the parts that soon repeat, and the sorted cells of each other part.
    fn take_apart(&mut self, span: u64) -> (Vec<Arc<str>>, Vec<Vec<Self::Cell>>) {
        let mut objects = Vec::new();
        let mut unsettled_parts = Vec::new();
        for part in self.parts_after(span) {
            match self.study(&part) {
                Some(body) => objects.extend(body.apgcodes().cloned()),
                None => unsettled_parts.push(part),
            }
        }
        (objects, unsettled_parts)
    }

    /// The first generation from which a pattern holds nothing but `ash`, the objects that it settles into. The
    /// pattern's cells were `start` in generation `from`, and if it had settled by then, the answer is 0. This replaces
    /// the pattern that the arena held.
    fn lifespan(&mut self, start: &[Self::Cell], mut from: u64, ash: &Ash) -> u64 {
        let differs = |generation: u64, cells: &mut Vec<Self::Cell>| {
            if cells.len() != ash.population(generation) {
                return true;
            }
            cells.sort_unstable();
            *cells != ash.cells_with_states(generation)
        };
        // Narrow down the last generation whose cells differ from the settled objects: in strides of 128 generations,
        // then of 4, then of 1.
        let mut cells = start.to_vec();
        let mut end = ash.since();
        for stride in [4 * LOOK, PASS as u64] {
            self.load(&cells, from);
            for generation in (from.next_multiple_of(stride)..end).step_by(stride as usize) {
                self.run_to(generation);
                let (mut now, _) = self.moment();
                if differs(generation, &mut now) {
                    from = generation;
                    cells = now;
                }
            }
            end = from + stride;
        }
        let mut lifespan = 0;
        cells.sort_unstable();
        for generation in from..end {
            if differs(generation, &mut cells) {
                lifespan = generation + 1;
            }
            cells = self.stepped(&cells, generation);
        }
        lifespan
    }
}
