//! Why an engine cannot do what was asked.

use glidefield_device::DeviceError;
use glidefield_model::{Point, TooLarge};

use super::EngineKind;

/// Why an engine cannot hold or step a board. The board is still a whole generation, though after a fault of the
/// GPU it may be an earlier one.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// There is no GPU adapter, or the adapter failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The board needs more memory than the engine may use.
    #[error("{}", describe_shortage(*engine, *needed, *allowed, limit))]
    Memory {
        /// The engine that lacks the memory.
        engine: EngineKind,
        /// The least number of bytes that the board would take.
        needed: u128,
        /// The most bytes that the engine may take.
        allowed: u64,
        /// A phrase that names the source of the limit, such as "the memory cap".
        limit: String,
    },
    /// The engine does not support the requested operation, rule or board.
    #[error("the {engine} engine cannot {what}")]
    Unsupported {
        /// The engine that refused.
        engine: EngineKind,
        /// A phrase that completes the message "the engine cannot …".
        what: &'static str,
    },
    /// The pattern is too large to expand into a flat set of cells, and can only be held as a quadtree.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The pattern has cells beyond the board's edge.
    #[error("the pattern does not fit on the board")]
    OffBoard,
    /// The board is invalid. The text names the flaw, such as a side of 0 cells.
    #[error("the board has {0}")]
    Board(&'static str),
    /// The board was to be stepped backwards, under the rule with this name, which is not reversible.
    #[error("{0} cannot run backwards; only a Margolus or partitioned rule whose list is a permutation can")]
    Irreversible(String),
    /// A cell is in a state that the rule lacks. The fields are that state, and the rule's number of states.
    #[error("a cell is in state {0}, and the rule's states are 0 to {last}", last = .1 - 1)]
    State(u8, usize),
    /// The cell to track is beyond the board's edge.
    #[error("the tracked cell {},{} is off the board", .0.x, .0.y)]
    TrackedOffBoard(Point),
}

/// The error message for a board that needs `needed` bytes when only `allowed` bytes may be used. `limit` is a phrase
/// that names the source of the limit, such as "the memory cap".
fn describe_shortage(engine: EngineKind, needed: u128, allowed: u64, limit: &str) -> String {
    let bytes = |bytes: u128| match u64::try_from(bytes) {
        Ok(bytes @ ..0x10_0000) => format!("{} KiB", bytes >> 10),
        Ok(bytes @ ..0x4_0000_0000) => format!("{} MiB", bytes >> 20),
        _ => format!("{} GiB", bytes >> 30),
    };
    let needed = bytes(needed);
    let allowed = bytes(allowed.into());
    if needed == allowed {
        return format!("{limit} of {allowed} is too small for the {engine} engine to go on with this board");
    }
    format!("the board is too large: it needs {needed} on the {engine} engine, and {limit} allows {allowed}")
}
