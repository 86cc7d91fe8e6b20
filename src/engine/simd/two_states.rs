//! How a two-state rule is stepped: by logic that is ready at once, and by a routine once there is work to repay it.

use glidefield_model::TwoStateRule;
use glidefield_vector::routine::Routine;
use glidefield_vector::{InstructionSet, Program};

use crate::gpu::RuleKernel;
use crate::tiled::HALO;

/// The generations from which weaving pays.
pub(crate) const WOVEN: u32 = 4;

/// Generations of single tiles that take about as long as compiling.
const REPAID: u64 = 16_384;

/// A run is trusted to last no longer than this, since the pattern may settle.
const FORESEEN: u64 = 256;

pub(super) struct TwoStates {
    pub rule: TwoStateRule,
    pub program: Program,
    pub(crate) routine: Option<Routine>,
    set: InstructionSet,
    /// The generations of single tiles stepped so far, if compiling has yet to be tried.
    waited: Option<u64>,
}

impl TwoStates {
    pub(super) fn new(rule: &TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let routine = (kernel == RuleKernel::Compiled).then(|| Routine::new(rule, set)).flatten();
        let waited = (kernel == RuleKernel::default()).then_some(0);
        Self { rule: *rule, program: Program::new(rule, set), routine, set, waited }
    }

    /// Notes that so many `tiles` have been stepped by `generations`, with more `left`. Returns whether it compiled.
    pub(super) fn note(&mut self, tiles: usize, generations: u32, left: u64) -> bool {
        let Some(waited) = &mut self.waited else { return false };
        *waited += tiles as u64 * u64::from(generations);
        if left < WOVEN.into() || *waited + tiles as u64 * left.min(FORESEEN) < REPAID {
            return false;
        }
        (self.routine, self.waited) = (Routine::new(&self.rule, self.set), None);
        self.routine.is_some()
    }

    /// The most generations in a pass.
    pub(super) fn depth(&self) -> u32 {
        if self.routine.is_none() && self.program.is_costly() { 1 } else { HALO }
    }
}
