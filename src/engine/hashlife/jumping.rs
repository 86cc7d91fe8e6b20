//! One step of the whole board, by a power of two, with the upkeep that it needs on the way.
//!
//! A result is only the middle half of its square, so the root is first padded with blank squares until no cell can
//! leave that middle. The step is then attempted again and again. Between attempts a full pool is grown or its garbage
//! is collected, and the number of threads may change. The root and the generation are replaced only when an attempt
//! succeeds.

use glidefield_model::{Paint, Tree};
use num_bigint::BigUint;

use super::leaf::Leaf;
use super::parallel::AttemptLeftovers;
use super::shaping::Root;
use super::stepping::{Form, Task};
use super::store::{Id, Stop, Store};
use super::streams::{self, Layers};
use super::{HashLife, NewRoots, TOO_FAR, unsupported};
use crate::{Budget, EngineError};

/// If more garbage collections than this drop memoised results during one step, the step is computing the same results
/// again and again. It is then given up for a shorter step, or if it is already very short, fails for lack of memory.
const MAX_STRAIN: u32 = 32;
/// A step of 2^4 generations or fewer is not shortened further when memory is tight.
const LEAF_STEP_EXPONENT: u32 = 4;

/// One step of the whole board.
#[derive(Clone, Copy)]
pub(super) struct Leap {
    /// The step is of 2^`exponent` generations.
    pub(super) exponent: u32,
    /// The new root's blank border is stripped only down to this level.
    pub(super) least_level: u32,
}

/// The board after a step.
struct Stepped {
    roots: NewRoots,
    layers: Option<Layers<Root>>,
}

/// The level to which a root of this `level` is padded for a step of 2^`exponent` generations. Doubling its side twice
/// puts the cells in its middle quarter, from which they cannot escape the middle half that the step returns.
fn padded_level(level: u32, exponent: u32) -> u32 {
    (level + 2).max(exponent + 3)
}

impl<L: Leaf> HashLife<L> {
    /// Steps `root` by one leap. `torus` says whether the board is the 2^64 torus. `result` is given a
    /// quadtree node and its level, and must return the node's middle half after the step.
    fn advanced_root(
        store: &mut Store<L>,
        root: Root,
        torus: bool,
        Leap { exponent, least_level }: Leap,
        result: impl FnOnce(&mut Store<L>, Id, u32) -> Result<Id, Stop>,
    ) -> Result<Stepped, Stop> {
        let level = padded_level(root.level, exponent);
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
        Ok(Stepped { roots: Self::settle(store, root, torus, least_level)?, layers: None })
    }

    /// As [`Self::advanced_root`], for a board on the plane that is held in `layers`.
    fn advanced_layers(
        store: &mut Store<L>,
        layers: Layers<Root>,
        Leap { exponent, least_level }: Leap,
        result: impl FnOnce(&mut Store<L>, Id, u32) -> Result<Id, Stop>,
    ) -> Result<Stepped, Stop> {
        let level = padded_level(layers.main.level.max(layers.northbound.level), exponent);
        let main = store.expand(layers.main, level)?.id;
        let northbound = store.expand(layers.northbound, level)?.id;
        let before = store.join(Layers { main, northbound }.record())?;
        let after = result(store, before, level)?;
        let after = Layers::of_record(store.children(after));
        let main = store.trim(Root { id: after.main, level: level - 1 }, least_level)?;
        let northbound = store.trim(Root { id: after.northbound, level: level - 1 }, least_level)?;
        let root = store.paint(main, northbound, Paint::Set)?;
        Ok(Stepped { roots: NewRoots { root, shown: root }, layers: Some(Layers { main, northbound }) })
    }

    /// The form in which to make a step of 2^`exponent` generations. Streams need a step in which they move a whole
    /// leaf, and are sought only on a plane that stays dead.
    fn form(&mut self, exponent: u32) -> Form {
        let rule = &self.setting.rule;
        let is_dead_plane = !self.is_torus() && !self.setting.background && !rule.next_uniform(false);
        if exponent + 2 < streams::LOWEST_LEVEL || rule.two_states().is_none() || !is_dead_plane {
            return Form::Plain;
        }
        self.streams.survey(&mut self.store, self.root, &self.program, self.epoch, self.parallel.results());
        self.streams.diagonal.map_or(Form::Plain, Form::Layered)
    }

    /// Steps the board by one `leap`, growing the node pools or collecting garbage as needed. Returns
    /// `false`, with the board unchanged, if `budget` runs out, or if memory is so tight that shorter steps or a single
    /// layer must be used. Fails if the memory cap is too small even for those, or if the quadtree would be too deep.
    pub(super) fn step(&mut self, leap: Leap, budget: &Budget) -> Result<bool, EngineError> {
        match self.attempt_step(leap, budget) {
            Err(EngineError::Memory { .. }) if self.streams.diagonal.is_some() || self.streams.layers.is_some() => {
                self.streams.give_up();
                Ok(false)
            }
            outcome => outcome,
        }
    }

    /// As [`Self::step`], except that a lack of memory for two layers is an error.
    fn attempt_step(&mut self, leap: Leap, budget: &Budget) -> Result<bool, EngineError> {
        // `store.strain` counts garbage collections that had to drop memoised results, `self.stepped` limits the length
        // of the next step, and `shown` is the root from which the board is read.
        let exponent = leap.exponent;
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
            let form = self.form(exponent);
            let layers = self.streams.layers.unwrap_or(Layers { main: root, northbound: Root::EMPTY });
            let Self { store, program, epoch, parallel, .. } = &mut *self;
            let mut leftovers = AttemptLeftovers::default();
            // `attempt` and `most_work` are placeholders here: `ParallelStepper::result` sets both before it runs the
            // task.
            let task = Task {
                program,
                budget,
                exponent,
                form,
                backgrounds,
                odd_generation,
                epoch: *epoch,
                attempt: 0,
                most_work: usize::MAX,
                is_over: false.into(),
            };
            let result = |store: &mut Store<L>, id, level| parallel.result(store, task, id, level, &mut leftovers);
            let outcome = match form {
                Form::Plain => Self::advanced_root(store, root, torus, leap, result),
                Form::Layered(_) => Self::advanced_layers(store, layers, leap, result),
            };
            match outcome {
                Ok(Stepped { roots, layers }) => {
                    self.streams.layers = layers;
                    self.adopt(roots);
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
                    let roots = [leftovers.keep, vec![self.root.id, self.shown.id], self.streams.roots()].concat();
                    self.store.collect(full, roots, fruitless_attempts == 0);
                }
            }
        }
        Ok(false)
    }
}
