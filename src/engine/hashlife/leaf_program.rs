//! How leaves are stepped under a two-state rule: by logic that is ready at once, and by a JIT kernel once there
//! has been work to repay it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use glidefield_model::TwoStateRule;
use glidefield_vector::block::BlockStepper;
use glidefield_vector::jit::JitKernel;
use glidefield_vector::{InstructionSet, Program};

use crate::RuleKernel;

/// The time to compile a rule, measured in blocks of 2 × 2 leaves that are stepped without compiling.
const COMPILE_COST: usize = 2048;

pub(crate) struct LeafProgram {
    rule: TwoStateRule,
    set: InstructionSet,
    program: Program,
    /// The blocks that have been stepped before compiling.
    waited: AtomicUsize,
    /// It is set once compiling has been tried, or if it is not to be.
    jit_kernel: OnceLock<Option<JitKernel>>,
}

impl LeafProgram {
    /// `kernel` says whether the rule is compiled at once, when there is enough work to repay that, or never.
    pub(super) fn new(rule: TwoStateRule, set: InstructionSet, kernel: RuleKernel) -> Self {
        let jit_kernel = match kernel {
            RuleKernel::Deferred => OnceLock::new(),
            RuleKernel::Compiled => JitKernel::new(&rule, set).into(),
            RuleKernel::General | RuleKernel::Alternating => None.into(),
        };
        Self { rule, set, program: Program::new(&rule, set), waited: AtomicUsize::new(0), jit_kernel }
    }

    /// The kernel with which to step `blocks` more blocks, which is compiled now if it has become worth that.
    fn jit_kernel(&self, blocks: usize) -> Option<&JitKernel> {
        if self.jit_kernel.get().is_none() && self.waited.fetch_add(blocks, Ordering::Relaxed) < COMPILE_COST {
            return None;
        }
        self.jit_kernel.get_or_init(|| JitKernel::new(&self.rule, self.set)).as_ref()
    }

    /// A stepper for `blocks` more blocks. The `backgrounds` are as for a [`BlockStepper`].
    pub(super) fn stepper(&self, blocks: usize, generations: u32, backgrounds: (bool, bool)) -> BlockStepper<'_> {
        BlockStepper { program: &self.program, jit_kernel: self.jit_kernel(blocks), generations, backgrounds }
    }
}
