//! Why a search could not be made.

use glidefield_engine::EngineError;
use glidefield_model::TooLarge;

/// Why a search was refused, or ended early.
#[derive(Debug, thiserror::Error)]
pub enum FindError {
    /// The problem makes no sense, or its rule or board does not suit a search. The text says which.
    #[error("{0}")]
    Refused(String),
    /// The problem is past a limit. The text names the limit, and says what to make smaller.
    #[error("the problem is too large: {0}")]
    TooLarge(String),
    /// The time ran out, or the work was cancelled.
    #[error("stopped before the answer was known")]
    Stopped,
    /// An engine could not hold or step a pattern.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The reference engine showed a find to be wrong, which is a bug in the program.
    #[error("a find failed its check on the reference engine, which is a bug in glidefield; please report it")]
    Disproved,
    /// A thread of the search panicked, which is a bug in the program.
    #[error("an internal error stopped the search")]
    Panicked,
}

impl FindError {
    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(reason.into())
    }
}

impl From<TooLarge> for FindError {
    fn from(error: TooLarge) -> Self {
        Self::Engine(error.into())
    }
}
