//! How a two-state rule is stepped: by logic that is ready at once, and by a routine once there is work to repay it.

use glidefield_model::TwoStateRule;
use glidefield_vector::routine::Routine;
use glidefield_vector::{InstructionSet, Program};

use rayon::prelude::*;

use super::kernel::{RunKernel, Stepping};
use super::memo::Memo;
use super::runs::Runs;
use super::slab::{self, Slab, SlabKernel};
use super::stepper::{BETWEEN_LOOKS, Stepper, Work};
use super::tile_set::{Layer, Target, TileSet};
use crate::gpu::RuleKernel;
use crate::tiled::{HALO, Pass};

/// The generations from which weaving pays.
pub(crate) const WOVEN: u32 = 4;

/// Generations of single tiles that take about as long as compiling.
const REPAID: u64 = 16_384;

/// A run is trusted to last no longer than this, since the pattern may settle.
const FORESEEN: u64 = 256;

pub(super) struct TwoStates {
    rule: TwoStateRule,
    program: Program,
    routine: Option<Routine>,
    set: InstructionSet,
    /// The generations of single tiles stepped so far, if compiling has yet to be tried.
    waited: Option<u64>,
    /// The slabs that the pass in hand has yet to step. They come first.
    slabs: Vec<Slab>,
    /// Its awake tiles that are in no slab.
    singles: Runs,
}

impl TwoStates {
    pub(super) fn new(rule: &TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let routine = (kernel == RuleKernel::Compiled).then(|| Routine::new(rule, set)).flatten();
        let waited = (kernel == RuleKernel::default()).then_some(0);
        Self {
            rule: *rule,
            program: Program::new(rule, set),
            routine,
            set,
            waited,
            slabs: Vec::new(),
            singles: Runs::default(),
        }
    }

    /// Goes on with the slabs, and returns whether they are done.
    fn step_slabs(&mut self, work: &mut Work<'_>) -> bool {
        if self.slabs.is_empty() {
            return true;
        }
        let Work { tile_set, from, pass, threads, budget, .. } = *work;
        let stepping = Stepping { tile_set, from, pass, routine: self.routine.as_ref() };
        let (program, slabs, target) = (&self.program, &mut self.slabs, Target::new(work.to, 1));
        loop {
            let lot = &slabs[slabs.len().saturating_sub(2 * BETWEEN_LOOKS * threads / slab::TILES.pow(2))..];
            let step = |at: usize| {
                program.run(SlabKernel {
                    stepping,
                    slab: &lot[at],
                    following: &lot[(at + 1) % lot.len()],
                    target: &target,
                })
            };
            if threads > 1 {
                (0..lot.len()).into_par_iter().with_max_len(4).for_each(step);
            } else {
                (0..lot.len()).for_each(step);
            }
            slabs.truncate(slabs.len() - lot.len());
            if slabs.is_empty() || budget.is_spent() {
                return slabs.is_empty();
            }
        }
    }
}

impl Stepper for TwoStates {
    fn note(&mut self, tiles: usize, generations: u32, left: u64) -> bool {
        let Some(waited) = &mut self.waited else { return false };
        *waited += tiles as u64 * u64::from(generations);
        if left < WOVEN.into() || *waited + tiles as u64 * left.min(FORESEEN) < REPAID {
            return false;
        }
        (self.routine, self.waited) = (Routine::new(&self.rule, self.set), None);
        self.routine.is_some()
    }

    #[cfg(test)]
    fn is_compiled(&self) -> bool {
        self.routine.is_some()
    }

    fn depth(&self) -> u32 {
        if self.routine.is_none() && self.program.is_costly() { 1 } else { HALO }
    }

    fn cost_of_a_tile(&self) -> usize {
        1
    }

    fn begin(&mut self, tile_set: &TileSet, from: &Layer, awake: &[u64], pass: Pass) {
        self.singles.begin(awake);
        self.slabs.clear();
        if pass.generations >= WOVEN && tile_set.directory.len() >= slab::TILES.pow(2) {
            self.slabs = Slab::all(tile_set, from, &mut self.singles.awake);
        }
    }

    fn step(&mut self, mut work: Work<'_>) -> bool {
        if !self.step_slabs(&mut work) {
            return false;
        }
        let Self { rule, program, routine, singles, .. } = self;
        singles.step(work, routine.as_ref(), |run| Memo::with(rule, |memo| program.run(RunKernel { run, memo })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test(Avx2)]
    fn a_rule_is_compiled_when_that_pays() {
        let set = InstructionSet::named("AVX2").unwrap();
        let mut stepper = TwoStates::new(&TwoStateRule::GREEN_RED, set, RuleKernel::default());
        assert!(!stepper.note(1, 16, 100) && stepper.routine.is_none());
        assert!(stepper.note(1000, 16, 100) && stepper.routine.is_some());
    }
}
