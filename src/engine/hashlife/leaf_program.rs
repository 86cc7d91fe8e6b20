//! How leaves are stepped under a two-state rule: by logic that is ready at once, and by a JIT kernel once there
//! has been work to repay it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use glidefield_model::TwoStateRule;
use glidefield_vector::jit::JitKernel;
use glidefield_vector::square::SquareStepper;
use glidefield_vector::{InstructionSet, Program};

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

impl LeafProgram {
    /// `kernel` says whether the rule is compiled at once, when there is enough work to repay that, or never.
    pub(super) fn new(rule: TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let jit_kernel = match kernel {
            RuleKernel::Background => OnceLock::new(),
            RuleKernel::Compiled => JitKernel::new(&rule, set).into(),
            RuleKernel::Uniform | RuleKernel::Alternating => None.into(),
        };
        Self { rule, set, program: Program::new(&rule, set), waited: AtomicUsize::new(0), jit_kernel }
    }

    /// The kernel with which to step `squares` more squares, which is compiled now if it has become worth that.
    fn jit_kernel(&self, squares: usize) -> Option<&JitKernel> {
        if self.jit_kernel.get().is_none() && self.waited.fetch_add(squares, Ordering::Relaxed) < COMPILE_COST {
            return None;
        }
        self.jit_kernel.get_or_init(|| JitKernel::new(&self.rule, self.set)).as_ref()
    }

    /// A stepper for `squares` more squares. The `backgrounds` are as for a [`SquareStepper`].
    pub(super) fn stepper(&self, squares: usize, generations: u32, backgrounds: (bool, bool)) -> SquareStepper<'_> {
        SquareStepper { program: &self.program, jit_kernel: self.jit_kernel(squares), generations, backgrounds }
    }
}
