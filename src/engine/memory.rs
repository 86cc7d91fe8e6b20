//! How much memory an engine may take.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glidefield_device::Gpu;
use glidefield_process::machine;

use super::{EngineError, EngineKind, Options};

/// A number of bytes that is less than the process takes for itself, so that a brief use of it is allowed under any
/// cap.
pub(crate) const SLIGHT: u64 = 2 << 20;

/// The most of the process's own limit that any cap may be, in percent. The rest is for all that is not the board.
const MOST_OF_A_LIMIT: u64 = 75;

/// The share of the machine's memory that boards may take, in percent, unless the user has chosen a cap.
const USUAL_PERCENT: u64 = 60;
/// HashLife's share of the machine's memory, in percent, unless the user has chosen a cap.
const HASHLIFE_PERCENT: u64 = 25;
/// What a board may have however much the others that share its cap have taken: enough to open a small one.
const LEAST_SHARE: u64 = 16 << 20;

/// Refuses to take `more` bytes of a GPU's memory, for a board that has some `held` there, past the driver's budget.
/// Otherwise returns the bytes that are free.
pub fn check_gpu_budget(gpu: &Gpu, more: u128, held: u64) -> Result<u64, EngineError> {
    let free = gpu.free_memory()?;
    if more <= free.into() {
        return Ok(free);
    }
    Err(EngineError::Memory {
        engine: EngineKind::Gpu,
        needed: more.saturating_add(held.into()),
        allowed: free.saturating_add(held),
        limit: format!("the free memory of the GPU ({})", gpu.name()),
    })
}

/// One board's part in a cap that several have in common. Clones are the same part.
#[derive(Clone, Debug, Default)]
pub struct MemoryShare {
    all: Arc<AtomicU64>,
    own: Arc<AtomicU64>,
}

impl MemoryShare {
    /// A part in the same cap, for another board.
    pub fn another(&self) -> Self {
        Self { all: Arc::clone(&self.all), own: Arc::default() }
    }

    /// Says what this board takes now.
    pub fn set(&self, bytes: u64) {
        self.all.fetch_add(bytes.wrapping_sub(self.own.swap(bytes, Ordering::Relaxed)), Ordering::Relaxed);
    }

    fn of_others(&self) -> u64 {
        self.all.load(Ordering::Relaxed).saturating_sub(self.own.load(Ordering::Relaxed))
    }
}

/// A cap in bytes: the user's, or a share of the machine's memory.
#[derive(Clone, Debug)]
pub struct Allowance {
    share: Option<MemoryShare>,
    engine: EngineKind,
    chosen: Option<u64>,
    /// The share of the machine's memory, if none was chosen.
    percent: u64,
    /// What the engine takes besides the board, to step it.
    pub workspace: u64,
}

impl Allowance {
    /// HashLife fills whatever it is given, so it gets less than the engines that take only what the board needs.
    /// Those leave room for a copy of the board, which is half their size, so that it can still be saved.
    pub fn new(engine: EngineKind, options: &Options) -> Self {
        let percent = if engine == EngineKind::HashLife { HASHLIFE_PERCENT } else { USUAL_PERCENT };
        Self { engine, chosen: options.memory, percent, share: options.share.clone(), workspace: 0 }
    }

    /// A `discrete` GPU has memory of its own, but the copy must still fit in the machine's. Any other adapter takes
    /// the machine's, and holds its old textures for a moment as it grows.
    pub fn on_gpu(options: &Options, discrete: bool) -> Self {
        Self { percent: if discrete { 100 } else { 50 }, ..Self::new(EngineKind::Gpu, options) }
    }

    fn cap(&self, percent: u64) -> u64 {
        let wanted = self.chosen.unwrap_or_else(|| machine::memory() / 100 * percent);
        wanted.min(machine::hard_limit().map_or(u64::MAX, |limit| limit / 100 * MOST_OF_A_LIMIT))
    }

    /// The cap as it stands now, workspace included. It falls as the other boards that share it grow.
    pub fn bytes(&self) -> u64 {
        let others = self.share.as_ref().map_or(0, MemoryShare::of_others);
        self.cap(self.percent).min(self.cap(self.percent.max(USUAL_PERCENT)).saturating_sub(others).max(LEAST_SHARE))
    }

    /// Whether a board of `needed` bytes fits under the cap, together with the workspace.
    pub fn permits(&self, needed: u128) -> bool {
        let needed = needed.saturating_add(self.workspace.into());
        (self.chosen.is_none() && machine::is_surely_there(needed)) || needed <= self.bytes().into()
    }

    /// The slots of `bytes` each to grow to: a `roomy` number, or else all that the cap permits, and at least those
    /// `needed`. To add only those, again and again, would copy the board each time.
    pub fn slots(&self, needed: u128, roomy: u128, bytes: u64) -> u128 {
        let permitted = self.permits(roomy.saturating_mul(bytes.into()));
        if permitted { roomy } else { u128::from(self.bytes().saturating_sub(self.workspace) / bytes).max(needed) }
    }

    /// The slots of `bytes` each to reserve addresses for, when so many are `needed`. To grow is to hold an old copy
    /// beside a new one, so a board that nears the user's cap reserves all of it at once. Pages that are never touched
    /// cost nothing, unless there is a limit on mappings.
    pub(crate) fn capacity(&self, needed: u128, bytes: u64) -> u128 {
        let is_near = self.chosen.is_some_and(|cap| needed.saturating_mul(bytes.into()) >= u128::from(cap / 8));
        if is_near && machine::mapping_limit().is_none() { needed.max((self.bytes() / bytes).into()) } else { needed }
    }

    /// Fails with the [`Self::refusal`] unless the cap [permits](Self::permits) a board of `needed` bytes.
    pub fn check(&self, needed: u128) -> Result<(), EngineError> {
        if self.permits(needed) { Ok(()) } else { Err(self.refusal(needed)) }
    }

    /// The refusal for memory that the cap permits, but that the system will not give beyond what is `held`.
    pub(crate) fn shortage(&self, needed: u128, held: u64) -> EngineError {
        let limit = "the available memory".into();
        EngineError::Memory { engine: self.engine, needed, allowed: held, limit }
    }

    /// The error for a board of `needed` bytes that does not fit. It names the limit that is in the way.
    pub fn refusal(&self, needed: u128) -> EngineError {
        let limit = if self.bytes() < self.cap(self.percent) / 8 * 7 {
            "what the other tabs leave of the memory cap"
        } else {
            match self.chosen {
                Some(chosen) if chosen > self.cap(self.percent) => "the limit on this process's memory",
                Some(_) => "the memory cap",
                None => "the default memory cap for this machine",
            }
        };
        let needed = needed.saturating_add(self.workspace.into());
        EngineError::Memory { engine: self.engine, needed, allowed: self.bytes(), limit: limit.into() }
    }
}
