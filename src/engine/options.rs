//! Which engine to use, and with what resources.

use std::fmt;
use std::str::FromStr;

use glidefield_device::Gpu;
use glidefield_process::notices::Notices;
use glidefield_vector::InstructionSet;

use super::MemoryShare;
use super::gpu::{KernelShape, Variant};

/// The name of an engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EngineKind {
    /// Whichever is fastest for the board as it evolves.
    #[default]
    Auto,
    /// The engine that steps the board on the GPU, with compute shaders.
    Gpu,
    /// The engine that steps the board on the CPU, with vector instructions on every core.
    Simd,
    /// A memoised quadtree, for regular patterns and far generations.
    HashLife,
    /// One cell at a time: the definition that the others are tested against.
    Reference,
}

impl EngineKind {
    /// Every engine.
    pub const ALL: &[Self] = &[Self::Auto, Self::Gpu, Self::Simd, Self::HashLife, Self::Reference];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Simd => "simd",
            Self::HashLife => "hashlife",
            Self::Reference => "reference",
        }
    }
}

impl fmt::Display for EngineKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for EngineKind {
    type Err = String;

    /// Finds the engine with the name `text`, ignoring case and surrounding space. The error lists the valid names.
    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        found.copied().ok_or_else(|| format!("expected auto, gpu, simd, hashlife or reference, found {text:?}"))
    }
}

/// How to open a board.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which engine holds and steps the board.
    pub kind: EngineKind,
    /// The device to step on. If `None`, [`Gpu::shared`] is opened when it is first needed.
    pub gpu: Option<Gpu>,
    /// The most bytes that the engine may use. The default suits the machine.
    pub memory: Option<u64>,
    /// This board's account within the memory cap, if the cap is shared with other boards.
    pub share: Option<MemoryShare>,
    /// The most threads that the engine may use. The default is one a core.
    pub threads: Option<usize>,
    /// Where the engine sends one-line notices for the user, such as that it had to fall back on the CPU.
    pub notices: Notices,
    /// Whether someone is watching the board, through a caller that keeps its history. `auto` then prefers a real GPU,
    /// and a fault of the GPU is left to that caller to recover from.
    pub interactive: bool,
    /// Whether `auto` must keep to the CPU, because the GPU has failed.
    pub gpu_barred: bool,
    /// Whether the board will probably only be read, so that the engine does not prepare for stepping in advance.
    pub only_read: bool,
    #[doc(hidden)]
    pub tuning: Tuning,
}

/// Which step kernel runs a rule. On the CPU, there is a choice only under a two-state rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RuleKernel {
    /// Start with any kernel that is ready. The GPU's kernels for the rule are compiled in the background, and the
    /// CPU's once there is enough work to repay that.
    #[default]
    Deferred,
    /// Always use the general kernel, which reads the rule at run time: on the GPU, from a uniform buffer.
    General,
    /// Always use kernels specialised for the rule, however long they take to compile.
    Compiled,
    /// On the GPU, use the general kernel and the specialised ones by turns, to test switching between them. The CPU
    /// keeps to the general one.
    Alternating,
}

/// Choices between paths that give the same cells, for tests and benchmarks.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The vector instructions to use, if not the best.
    pub instructions: Option<InstructionSet>,
    /// Overrides of the shape of the GPU's step kernel, as pairs of an adapter's name and the shape to use on it.
    pub shapes: Vec<(String, KernelShape)>,
    /// If set, every GPU step kernel is built in this variant only, with no fallback to another variant.
    pub variant: Option<Variant>,
    /// When a kernel is compiled specially for the rule.
    pub rule_kernel: RuleKernel,
    /// If set, the engine uses exactly this many threads, whatever the number of cores, and shares even tiny jobs among
    /// them.
    pub threads: Option<usize>,
    /// Whether `hashlife` steps in two layers wherever it finds a stream of gliders, however short.
    pub eager_streams: bool,
    /// Whether `auto` treats a software adapter as if it were a hardware GPU.
    pub any_adapter: bool,
    /// If set, each batch of commands submitted to the GPU steps a 3 × 3 rule by exactly this many generations, however
    /// long they take.
    pub generations_a_submission: Option<u32>,
    /// If set, how many soups (random starting patterns) a search runs on the GPU at once, memory permitting. It must
    /// be a power of two.
    pub soups_in_flight: Option<u64>,
}

impl Options {
    /// The default options, with the engine `kind`.
    pub fn on(kind: EngineKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// These options, for use after the GPU has failed. `auto` still chooses among the CPU's engines.
    pub fn without_gpu(&self) -> Self {
        let kind = if self.kind == EngineKind::Gpu { EngineKind::Simd } else { self.kind };
        Self { kind, gpu_barred: true, ..self.clone() }
    }

    /// Tells the user one sentence, at once, through [`Self::notices`].
    pub fn notify(&self, sentence: &str) {
        self.notices.tell(sentence);
    }
}
