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
use crate::RuleKernel;
use crate::tiled::{HALO, Pass};

/// The fewest generations in one sweep that repay rearranging the cells into the interleaved bit layout.
pub(crate) const INTERLEAVED: u32 = 4;

/// The time to compile a rule, measured in tile-generations: the work of stepping one tile by one generation.
const COMPILE_COST: u64 = 16_384;

/// In deciding whether compiling will pay, at most this many future generations are counted, since the pattern may
/// settle.
const MAX_FORESEEN_GENERATIONS: u64 = 256;

pub(super) struct TwoStates {
    rule: TwoStateRule,
    program: Program,
    jit_kernel: Option<JitKernel>,
    set: InstructionSet,
    /// The work done so far without a compiled kernel, as tiles times generations. `None` once compiling has been
    /// tried, or if it is not to be tried later.
    waited: Option<u64>,
    /// The squares of 4 × 4 tiles that the current sweep has yet to step. They are stepped before the single tiles.
    slabs: Vec<Slab>,
    /// The tiles that the current sweep must step and that are in no square of 4 × 4 tiles.
    singles: SlotRuns,
}

impl TwoStates {
    /// A stepper for `rule` that uses the vector instructions `set`. `kernel` says whether the rule is compiled to
    /// machine code at once, when there is enough work to repay that, or never.
    pub(super) fn new(rule: &TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let jit_kernel = if kernel == RuleKernel::Compiled { JitKernel::new(rule, set) } else { None };
        let waited = (kernel == RuleKernel::Deferred).then_some(0);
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

    /// Continues stepping the pending squares of 4 × 4 tiles until the budget runs out, and returns whether all are
    /// done.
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
    /// Records that `tiles` tiles were stepped by `generations`, and compiles the rule once that work, plus the work
    /// foreseen in the `left` generations, would repay it. Returns whether a compiled kernel has just become available.
    fn note(&mut self, tiles: usize, generations: u32, left: u64) -> bool {
        // `self.waited` is the work so far, in tiles times generations, and must reach `COMPILE_COST` with the foreseen
        // work. It is `None` if no compiling is to be tried.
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

    /// Divides the tiles whose bits are set in `awake` into squares of 4 × 4 that are stepped as one, and single tiles.
    /// Such squares (slabs) are used only if `pass`, the coming sweep, has at least `INTERLEAVED` generations.
    fn begin(&mut self, tile_set: &TileSet, from: &TileBuffer, awake: &[u64], pass: Pass) {
        self.singles.begin(awake);
        self.slabs.clear();
        if pass.generations >= INTERLEAVED && tile_set.directory.len() >= slab::TILES.pow(2) {
            self.slabs = Slab::all(tile_set, from, &mut self.singles.awake);
        }
    }

    /// Continues the current sweep over the tiles: first the slabs (squares of 4 × 4 tiles stepped as one), then the
    /// single tiles, which use the thread's `Memo`, a cache of earlier outcomes. Returns whether the sweep was
    /// completed before the budget ran out.
    fn step(&mut self, mut work: PassWork<'_>) -> bool {
        if !self.step_slabs(&mut work) {
            return false;
        }
        let Self { rule, program, jit_kernel, singles, .. } = self;
        singles.step(work, jit_kernel.as_ref(), |run| {
            Memo::with(rule, |memo| program.run(RunKernel { run, memo, program }))
        })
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
