//! How much memory an engine may take.

use std::sync::OnceLock;

use super::{EngineError, EngineKind};

/// Below this no machine is asked, so small jobs do not pay for the question.
const SURELY_THERE: u64 = 64 << 20;

/// Less than the process takes for itself, so no cap forbids it for a moment.
pub const SLIGHT: u64 = 2 << 20;

/// The machine's memory, or its container's share of it.
fn installed() -> u64 {
    static BYTES: OnceLock<u64> = OnceLock::new();
    *BYTES.get_or_init(|| {
        // A system that will not say is taken for a small one.
        const GUESS: u64 = 4 << 30;
        let Ok(mut system) = sysinfo::System::new() else { return GUESS };
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let total = system.total_memory();
        if total == 0 { GUESS } else { system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total)) }
    })
}

/// A cap in bytes: the user's, or a share of the machine's memory.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    engine: EngineKind,
    chosen: Option<u64>,
    /// The share of the machine's memory, if none was chosen.
    percent: u64,
}

impl Allowance {
    /// HashLife fills whatever it is given, so it gets less than the engines that take only what the board needs.
    /// Those leave room for a copy of the board, which is half their size, so that it can still be saved.
    pub fn new(engine: EngineKind, chosen: Option<u64>) -> Self {
        Self { engine, chosen, percent: if engine == EngineKind::HashLife { 25 } else { 60 } }
    }

    /// A `discrete` card has memory of its own, but the copy must still fit in the machine's. Any other adapter takes
    /// the machine's, and holds its old textures for a moment as it grows.
    pub fn on_gpu(chosen: Option<u64>, discrete: bool) -> Self {
        Self { engine: EngineKind::Gpu, chosen, percent: if discrete { 100 } else { 50 } }
    }

    pub fn bytes(&self) -> u64 {
        self.chosen.unwrap_or_else(|| installed() / 100 * self.percent)
    }

    pub fn permits(&self, needed: u128) -> bool {
        (self.chosen.is_none() && needed <= SURELY_THERE.into()) || needed <= self.bytes().into()
    }

    pub fn check(&self, needed: u128) -> Result<(), EngineError> {
        if self.permits(needed) { Ok(()) } else { Err(self.refusal(needed)) }
    }

    pub fn refusal(&self, needed: u128) -> EngineError {
        let limit = if self.chosen.is_some() { "the memory cap" } else { "the default memory cap for this machine" };
        EngineError::Memory { engine: self.engine, needed, allowed: self.bytes(), limit: limit.into() }
    }
}
