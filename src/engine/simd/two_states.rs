//! How a two-state rule is stepped: by logic that is ready at once, and by a JIT kernel once there is work to repay it.

use glidefield_model::TwoStateRule;
use glidefield_vector::jit::JitKernel;
use glidefield_vector::{InstructionSet, Program};

use rayon::prelude::*;

use super::kernel::{RunKernel, Stepping};
use super::memo::Memo;
use super::runs::SlotRuns;
use super::slab::{self, Slab, SlabKernel};
use super::stepper::{BETWEEN_BUDGET_CHECKS, PassWork, Stepper};
use super::tile_set::{TileBuffer, TileSet, WriteTarget};
use crate::gpu::RuleKernel;
use crate::tiled::{HALO, Pass};

/// The generations from which interleaving pays.
pub(crate) const INTERLEAVED: u32 = 4;

/// Generations of single tiles that take about as long as compiling.
const COMPILE_COST: u64 = 16_384;

/// A run is trusted to last no longer than this, since the pattern may settle.
const MAX_FORESEEN_GENERATIONS: u64 = 256;

pub(super) struct TwoStates {
    rule: TwoStateRule,
    program: Program,
    jit_kernel: Option<JitKernel>,
    set: InstructionSet,
    /// The generations of single tiles stepped so far, if compiling has yet to be tried.
    waited: Option<u64>,
    /// The slabs that the pass in hand has yet to step. They come first.
    slabs: Vec<Slab>,
    /// Its awake tiles that are in no slab.
    singles: SlotRuns,
}

impl TwoStates {
    pub(super) fn new(rule: &TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let jit_kernel = if kernel == RuleKernel::Compiled { JitKernel::new(rule, set) } else { None };
        let waited = (kernel == RuleKernel::default()).then_some(0);
        Self {
            rule: *rule,
            program: Program::new(rule, set),
            jit_kernel,
            set,
            waited,
            slabs: Vec::new(),
            singles: SlotRuns::default(),
        }
    }

    /// Goes on with the slabs, and returns whether they are done.
    fn step_slabs(&mut self, work: &mut PassWork<'_>) -> bool {
        if self.slabs.is_empty() {
            return true;
        }
        let PassWork { tile_set, from, pass, threads, budget, .. } = *work;
        let stepping = Stepping { tile_set, from, pass, jit_kernel: self.jit_kernel.as_ref() };
        let program = &self.program;
        let slabs = &mut self.slabs;
        let target = WriteTarget::new(work.to, 1);
        loop {
            let batch = &slabs[slabs.len().saturating_sub(2 * BETWEEN_BUDGET_CHECKS * threads / slab::TILES.pow(2))..];
            let step = |at: usize| {
                program.run(SlabKernel {
                    stepping,
                    slab: &batch[at],
                    following: &batch[(at + 1) % batch.len()],
                    target: &target,
                })
            };
            if threads > 1 {
                (0..batch.len()).into_par_iter().with_max_len(4).for_each(step);
            } else {
                for at in 0..batch.len() {
                    step(at);
                }
            }
            slabs.truncate(slabs.len() - batch.len());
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
        if left < INTERLEAVED.into() || *waited + tiles as u64 * left.min(MAX_FORESEEN_GENERATIONS) < COMPILE_COST {
            return false;
        }
        self.jit_kernel = JitKernel::new(&self.rule, self.set);
        self.waited = None;
        self.jit_kernel.is_some()
    }

    #[cfg(test)]
    fn is_compiled(&self) -> bool {
        self.jit_kernel.is_some()
    }

    fn depth(&self) -> u32 {
        if self.jit_kernel.is_none() && self.program.is_costly() { 1 } else { HALO }
    }

    fn cost_of_a_tile(&self) -> usize {
        1
    }

    fn begin(&mut self, tile_set: &TileSet, from: &TileBuffer, awake: &[u64], pass: Pass) {
        self.singles.begin(awake);
        self.slabs.clear();
        if pass.generations >= INTERLEAVED && tile_set.directory.len() >= slab::TILES.pow(2) {
            self.slabs = Slab::all(tile_set, from, &mut self.singles.awake);
        }
    }

    fn step(&mut self, mut work: PassWork<'_>) -> bool {
        if !self.step_slabs(&mut work) {
            return false;
        }
        let Self { rule, program, jit_kernel, singles, .. } = self;
        singles.step(work, jit_kernel.as_ref(), |run| Memo::with(rule, |memo| program.run(RunKernel { run, memo })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test(Avx2)]
    fn a_rule_is_compiled_when_that_pays() {
        let set = InstructionSet::named("AVX2").unwrap();
        let mut stepper = TwoStates::new(&TwoStateRule::GREEN_RED, set, RuleKernel::default());
        assert!(!stepper.note(1, 16, 100) && stepper.jit_kernel.is_none());
        assert!(stepper.note(1000, 16, 100) && stepper.jit_kernel.is_some());
    }
}
