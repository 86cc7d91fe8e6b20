//! How much memory an engine may take.

use super::{EngineError, EngineKind};
use crate::machine;

/// Less than the process takes for itself, so no cap forbids it for a moment.
pub const SLIGHT: u64 = 2 << 20;

/// The most of the process's own limit that any cap may be, in percent. The rest is for all that is not the board.
const MOST_OF_A_LIMIT: u64 = 75;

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
        let wanted = self.chosen.unwrap_or_else(|| machine::memory() / 100 * self.percent);
        wanted.min(machine::hard_limit().map_or(u64::MAX, |limit| limit / 100 * MOST_OF_A_LIMIT))
    }

    pub fn permits(&self, needed: u128) -> bool {
        (self.chosen.is_none() && machine::is_surely_there(needed)) || needed <= self.bytes().into()
    }

    /// The slots of `bytes` each to grow to: a `roomy` number, or else all that the cap permits, and at least those
    /// `needed`. To add only those, again and again, would copy the board each time.
    pub fn slots(&self, needed: u128, roomy: u128, bytes: u64) -> u128 {
        let permitted = self.permits(roomy.saturating_mul(bytes.into()));
        if permitted { roomy } else { u128::from(self.bytes() / bytes).max(needed) }
    }

    pub fn check(&self, needed: u128) -> Result<(), EngineError> {
        if self.permits(needed) { Ok(()) } else { Err(self.refusal(needed)) }
    }

    /// The refusal for memory that the cap permits, but that the system will not give beyond what is `held`.
    pub fn shortage(&self, needed: u128, held: u64) -> EngineError {
        let limit = "the available memory".into();
        EngineError::Memory { engine: self.engine, needed, allowed: held, limit }
    }

    pub fn refusal(&self, needed: u128) -> EngineError {
        let limit = match self.chosen {
            Some(chosen) if chosen > self.bytes() => "the limit on this process's memory",
            Some(_) => "the memory cap",
            None => "the default memory cap for this machine",
        };
        EngineError::Memory { engine: self.engine, needed, allowed: self.bytes(), limit: limit.into() }
    }
}
