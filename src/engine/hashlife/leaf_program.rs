//! Steps a square of four leaves under a two-state rule: by logic that is ready at once, and by a JIT kernel once there
//! has been work to repay it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;
use glidefield_vector::jit::JitKernel;
use glidefield_vector::logic::Logic;
use glidefield_vector::square::{JIT_ROWS, Quarter, Square};
use glidefield_vector::{InstructionSet, Kernel, Program};

use crate::gpu::RuleKernel;

/// The time to compile a rule, measured in squares that are stepped without compiling.
const COMPILE_COST: usize = 2048;

pub(crate) struct LeafProgram {
    rule: TwoStateRule,
    set: InstructionSet,
    program: Program,
    /// The squares that have been stepped before compiling.
    waited: AtomicUsize,
    /// It is set once compiling has been tried, or if it is not to be.
    jit_kernel: OnceLock<Option<JitKernel>>,
}

/// Four `leaves` in reading order, and how to step them.
#[derive(Clone, Copy)]
pub(super) struct LeafQuad<'a> {
    pub(super) leaves: [&'a Quarter; 4],
    pub(super) generations: u32,
    /// Whether the background is live before, and after, the step.
    pub(super) backgrounds: (bool, bool),
}

impl LeafProgram {
    /// `kernel` says whether the rule is compiled at once, when there is enough work to repay that, or never.
    pub(super) fn new(rule: TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let jit_kernel = match kernel {
            RuleKernel::Background => OnceLock::new(),
            RuleKernel::Compiled => JitKernel::new(&rule, set, JIT_ROWS).into(),
            RuleKernel::Uniform | RuleKernel::Alternating => None.into(),
        };
        Self { rule, set, program: Program::new(&rule, set), waited: AtomicUsize::new(0), jit_kernel }
    }

    fn jit_kernel(&self) -> Option<&JitKernel> {
        if self.jit_kernel.get().is_none() && self.waited.fetch_add(1, Ordering::Relaxed) < COMPILE_COST {
            return None;
        }
        self.jit_kernel.get_or_init(|| JitKernel::new(&self.rule, self.set, JIT_ROWS)).as_ref()
    }

    /// The four leaves after the step. They are wrong within its generations of their square's edge.
    #[inline(always)]
    pub(super) fn step(&self, quad: LeafQuad<'_>) -> [Quarter; 4] {
        self.program.run(QuadKernel { quad, jit_kernel: self.jit_kernel() })
    }
}

struct QuadKernel<'a> {
    quad: LeafQuad<'a>,
    jit_kernel: Option<&'a JitKernel>,
}

impl Kernel for QuadKernel<'_> {
    type Output = [Quarter; 4];

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(
        self,
        simd: S,
        logic: &L,
    ) -> [Quarter; 4] {
        let LeafQuad { leaves, generations, backgrounds } = self.quad;
        let mut square = Square::<S, G64>::new(simd, leaves);
        square.against(backgrounds.0);
        square.advance(logic, self.jit_kernel, generations);
        square.against(backgrounds.1);
        square.into_quarters()
    }
}
