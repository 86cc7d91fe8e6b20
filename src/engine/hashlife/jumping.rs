//! One step of the whole board, by a power of two, with the upkeep that it needs on the way.
//!
//! A result is only the middle half of its square, so the root is first padded with blank squares until no cell can
//! leave that middle. The step is then attempted again and again. Between attempts a full pool is grown or its garbage
//! is collected, and the number of threads may change. The root and the generation are replaced only when an attempt
//! succeeds.

use glidefield_model::Tree;
use num_bigint::BigUint;

use super::leaf::Leaf;
use super::parallel::AttemptLeftovers;
use super::shaping::Root;
use super::stepping::Task;
use super::store::{Id, Stop, Store};
use super::{HashLife, TOO_FAR, unsupported};
use crate::{Budget, EngineError};

/// If more garbage collections than this drop memoised results during one step, the step is computing the same results
/// again and again. It is then given up for a shorter step, or if it is already very short, fails for lack of memory.
const MAX_STRAIN: u32 = 32;
/// A step of 2^4 generations or fewer is not shortened further when memory is tight.
const LEAF_STEP_EXPONENT: u32 = 4;

impl<L: Leaf> HashLife<L> {
    /// Steps `root` by 2^`exponent` generations, and returns the new root followed by the root for reading the board.
    /// `torus` says whether the board is the 2^64 torus. `result` is given a quadtree node and its level, and must
    /// return the node's middle half after the step.
    fn advanced_root(
        store: &mut Store<L>,
        root: Root,
        torus: bool,
        exponent: u32,
        result: impl FnOnce(&mut Store<L>, Id, u32) -> Result<Id, Stop>,
    ) -> Result<[Root; 2], Stop> {
        // Choose the quadtree level to which the root is padded with blank space. Doubling its side at least twice puts
        // the cells in its middle quarter, from which they cannot escape the middle half that the step returns.
        let level = (root.level + 2).max(exponent + 3);
        let root = if torus && level > Root::TORUS {
            // Tile a plane with copies of the torus, at least four across, so that the plane's middle half begins at
            // the corner of a copy.
            let mut id = store.expand(root, Root::TORUS)?.id;
            let level = (exponent + 2).max(Root::TORUS + 2);
            for _ in Root::TORUS..level {
                id = store.join([id; 4])?;
            }
            let laps = result(store, id, level)?;
            Root { id: (Root::TORUS..level - 1).fold(laps, |id, _| store.children(id)[0]), level: Root::TORUS }
        } else {
            let wide = store.expand(root, level)?;
            Root { id: result(store, wide.id, level)?, level: level - 1 }
        };
        Self::settle(store, root, torus)
    }

    /// Steps the board by 2^`exponent` generations, growing the node pools or collecting garbage as needed. Returns
    /// `false`, with the board unchanged, if `budget` runs out, or if memory is so tight that shorter steps must be
    /// used. Fails if the memory cap is too small even for those, or if the quadtree would be too deep.
    pub(super) fn step(&mut self, exponent: u32, budget: &Budget) -> Result<bool, EngineError> {
        // `store.strain` counts garbage collections that had to drop memoised results, `self.stepped` limits the length
        // of the next step, and `shown` is the root from which the board is read.
        if self.root.level.max(exponent) + 3 > Tree::MAX_LEVEL {
            return Err(unsupported(TOO_FAR));
        }
        let generations = BigUint::from(1u8) << exponent;
        let torus = self.is_torus();
        let mut after = self.setting.clone();
        after.advance(&generations);
        let backgrounds = (self.setting.background, after.background);
        let odd_generation = self.setting.rule.heeds_generation() && self.setting.generation.bit(0);
        let root = self.root;
        let mut fruitless_attempts = 0;
        while self.store.upkeep(budget, self.parallel.threads().as_deref())? {
            if self.store.strain > MAX_STRAIN {
                self.store.strain = 0;
                if exponent <= LEAF_STEP_EXPONENT {
                    return Err(self.store.refusal());
                }
                self.stepped = generations >> 2;
                break;
            }
            let Self { store, program, epoch, parallel, .. } = &mut *self;
            let mut leftovers = AttemptLeftovers::default();
            // `attempt` and `most_work` are placeholders here: `ParallelStepper::result` sets both before it runs the
            // task.
            let task = Task {
                program,
                budget,
                exponent,
                backgrounds,
                odd_generation,
                epoch: *epoch,
                attempt: 0,
                most_work: usize::MAX,
                is_over: false.into(),
            };
            let result = |store: &mut Store<L>, id, level| parallel.result(store, task, id, level, &mut leftovers);
            match Self::advanced_root(store, root, torus, exponent, result) {
                Ok(roots) => {
                    [self.root, self.shown] = roots;
                    self.setting = after;
                    self.stepped += generations;
                    self.store.strain = 0;
                    self.count_tracked()?;
                    return Ok(true);
                }
                Err(Stop::Paused) if budget.is_spent() => break,
                Err(Stop::Paused) => {}
                Err(full) if self.store.grow(full) => {}
                Err(full) => {
                    // Nodes built outside the recursion are not memoised, so they must all fit in what one garbage
                    // collection frees. Count the attempts in a row that computed no node's future, so as to give up
                    // after three.
                    fruitless_attempts = if leftovers.work == 0 { fruitless_attempts + 1 } else { 0 };
                    if fruitless_attempts > 2 {
                        return Err(self.store.refusal());
                    }
                    let roots = leftovers.keep.into_iter().chain([self.root.id, self.shown.id]).collect();
                    self.store.collect(full, roots, fruitless_attempts == 0);
                }
            }
        }
        Ok(false)
    }
}
