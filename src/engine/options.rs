//! Which engine to use, and with what resources.

use std::fmt;
use std::str::FromStr;

use glidefield_device::Gpu;
use glidefield_process::notices::Notices;
use glidefield_vector::InstructionSet;

use super::MemoryShare;
use super::gpu::{KernelShape, RuleKernel, Variant};

/// The name of an engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EngineKind {
    /// Whichever is fastest for the board as it evolves.
    #[default]
    Auto,
    /// Compute shaders.
    Gpu,
    /// Vector instructions on every core.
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

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        found.copied().ok_or_else(|| format!("expected auto, gpu, simd, hashlife or reference, found {text:?}"))
    }
}

/// How to open a board.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The engine.
    pub kind: EngineKind,
    /// The device to step on. If `None`, [`Gpu::shared`] is opened when it is first needed.
    pub gpu: Option<Gpu>,
    /// The most bytes that the engine may use. The default suits the machine.
    pub memory: Option<u64>,
    /// The part that this board has in that cap, if other boards have one too.
    pub share: Option<MemoryShare>,
    /// The most threads that the engine may use. The default is one a core.
    pub threads: Option<usize>,
    /// Where an engine says, in one line, that it could not go the fastest way.
    pub notices: Notices,
    /// Whether someone is watching the board, through a caller that keeps its history. `auto` then prefers a real GPU,
    /// and a fault of the GPU is left to that caller to recover from.
    pub interactive: bool,
    /// Whether `auto` must keep to the CPU, because the GPU has failed.
    pub gpu_barred: bool,
    /// Whether the board is unlikely to be stepped, so that nothing is made ready for that beforehand.
    pub only_read: bool,
    #[doc(hidden)]
    pub tuning: Tuning,
}

/// Choices between paths that give the same cells, for tests and benchmarks.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The vector instructions to use, if not the best.
    pub instructions: Option<InstructionSet>,
    /// The step kernel's shape, for each adapter by name on which it is not the usual one.
    pub shapes: Vec<(String, KernelShape)>,
    /// The one variant of every step kernel, with none to give way to.
    pub variant: Option<Variant>,
    /// When a rule is compiled. On `simd`, `Uniform` means never, and `Background` once there is work to repay it.
    pub rule_kernel: RuleKernel,
    /// Exactly this many threads, whatever the cores, among which even slight work is shared.
    pub threads: Option<usize>,
    /// Whether `auto` takes a software adapter for a real GPU.
    pub any_adapter: bool,
    /// Exactly this many generations in each submission of a 3 × 3 rule, however long they take.
    pub generations_a_submission: Option<u32>,
    /// The soups that a search runs on the GPU at once, if there is memory for them. It is a power of two.
    pub soups_in_flight: Option<u64>,
}

impl Options {
    /// The defaults, on this engine.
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
