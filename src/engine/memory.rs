//! How much memory an engine may take.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glidefield_device::Gpu;
use glidefield_process::machine;

use super::{EngineError, EngineKind, Options};

/// The bytes that may be used briefly under any memory cap, since the process takes more than that for itself.
pub(crate) const SLIGHT: u64 = 2 << 20;

/// The highest memory cap for a board, as a percentage of the system's limit on this process's memory. The rest is left
/// for everything other than the board.
const MOST_OF_A_LIMIT: u64 = 75;

/// The share of the machine's memory that boards may take, in percent, unless the user has chosen a cap.
const USUAL_PERCENT: u64 = 60;
/// HashLife's share of the machine's memory, in percent, unless the user has chosen a cap.
const HASHLIFE_PERCENT: u64 = 25;
/// The bytes that a board may always use, however much of a shared memory cap other boards have taken. It is enough to
/// open a small board.
const LEAST_SHARE: u64 = 16 << 20;

/// Checks that `more` bytes of the GPU's memory are free within the driver's budget, and returns the free bytes. `held`
/// is the bytes that the board already has on the GPU, and is used only in the error.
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

/// One board's account within a memory cap that several boards share. Clones refer to the same account.
#[derive(Clone, Debug, Default)]
pub struct MemoryShare {
    /// The bytes used by all the boards that share the cap.
    all: Arc<AtomicU64>,
    /// The bytes used by this board.
    own: Arc<AtomicU64>,
}

impl MemoryShare {
    /// A new, empty account within the same shared memory cap, for another board.
    pub fn another(&self) -> Self {
        Self { all: Arc::clone(&self.all), own: Arc::default() }
    }

    /// Records that this board now uses `bytes` of memory, and adjusts the total of all the boards to match.
    pub fn set(&self, bytes: u64) {
        self.all.fetch_add(bytes.wrapping_sub(self.own.swap(bytes, Ordering::Relaxed)), Ordering::Relaxed);
    }

    fn of_others(&self) -> u64 {
        self.all.load(Ordering::Relaxed).saturating_sub(self.own.load(Ordering::Relaxed))
    }
}

/// The memory cap of one engine: the number of bytes that the user chose, or else a share of the machine's memory.
#[derive(Clone, Debug)]
pub struct Allowance {
    share: Option<MemoryShare>,
    engine: EngineKind,
    /// The cap that the user chose, in bytes, if any.
    chosen: Option<u64>,
    /// The cap as a percentage of the machine's memory. It applies only if the user chose no cap.
    percent: u64,
    /// The bytes of scratch memory that the engine needs for stepping, on top of the board itself.
    pub workspace: u64,
}

impl Allowance {
    /// The memory cap for `engine`. HashLife fills whatever it is given, so its default cap is lower than that of the
    /// engines that take only what the board needs. Their default leaves room for a copy of the board, which is half
    /// the engine's size, so that the board can still be saved.
    pub fn new(engine: EngineKind, options: &Options) -> Self {
        let percent = if engine == EngineKind::HashLife { HASHLIFE_PERCENT } else { USUAL_PERCENT };
        Self { engine, chosen: options.memory, percent, share: options.share.clone(), workspace: 0 }
    }

    /// The memory cap for the `gpu` engine. A `discrete` GPU has memory of its own, so by default it may use as much as
    /// the machine has, where a copy of the board must still fit. Any other adapter gets half: it uses the machine's
    /// memory, and holds its old textures for a moment as the board grows.
    pub fn on_gpu(options: &Options, discrete: bool) -> Self {
        Self { percent: if discrete { 100 } else { 50 }, ..Self::new(EngineKind::Gpu, options) }
    }

    /// The user's cap in bytes, or else `percent` of the machine's memory, lowered to fit any limit on the process.
    fn cap(&self, percent: u64) -> u64 {
        let wanted = self.chosen.unwrap_or_else(|| machine::memory() / 100 * percent);
        wanted.min(machine::hard_limit().map_or(u64::MAX, |limit| limit / 100 * MOST_OF_A_LIMIT))
    }

    /// The memory cap now, in bytes, for the board and its scratch memory together. It falls as other boards that share
    /// the cap grow.
    pub fn bytes(&self) -> u64 {
        let others = self.share.as_ref().map_or(0, MemoryShare::of_others);
        self.cap(self.percent).min(self.cap(self.percent.max(USUAL_PERCENT)).saturating_sub(others).max(LEAST_SHARE))
    }

    /// Whether a board of `needed` bytes fits under the memory cap, together with the engine's scratch memory.
    pub fn permits(&self, needed: u128) -> bool {
        let needed = needed.saturating_add(self.workspace.into());
        (self.chosen.is_none() && machine::is_surely_there(needed)) || needed <= self.bytes().into()
    }

    /// How many storage slots, of `bytes` each, a board should grow to. That is the preferred number `roomy` if the
    /// memory cap permits it, and otherwise as many as the cap permits, but never fewer than `needed`. Growing by only
    /// what is needed each time would copy the board again and again.
    pub fn slots(&self, needed: u128, roomy: u128, bytes: u64) -> u128 {
        let permitted = self.permits(roomy.saturating_mul(bytes.into()));
        if permitted { roomy } else { u128::from(self.bytes().saturating_sub(self.workspace) / bytes).max(needed) }
    }

    /// How many storage slots, of `bytes` each, to reserve address space for, when `needed` slots are in demand.
    /// Growing holds the old storage beside the new, so a board that has reached an eighth of the user's memory cap
    /// reserves the whole cap at once. Untouched pages cost nothing, unless the process's address space is limited, and
    /// then only `needed` is reserved.
    pub(crate) fn capacity(&self, needed: u128, bytes: u64) -> u128 {
        let is_near = self.chosen.is_some_and(|cap| needed.saturating_mul(bytes.into()) >= u128::from(cap / 8));
        if is_near && machine::mapping_limit().is_none() { needed.max((self.bytes() / bytes).into()) } else { needed }
    }

    /// Fails with the [`Self::refusal`] unless the cap [permits](Self::permits) a board of `needed` bytes.
    pub fn check(&self, needed: u128) -> Result<(), EngineError> {
        if self.permits(needed) { Ok(()) } else { Err(self.refusal(needed)) }
    }

    /// The error for a board of `needed` bytes that fits under the memory cap, but for which the system will give no
    /// more than the `held` bytes that it has already.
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
