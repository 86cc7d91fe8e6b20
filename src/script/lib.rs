//! Golly's Python scripts.
//!
//! The `golly` module, in `python/golly`, turns a script's calls into requests, and a [`Session`] answers them from
//! boards of its own. It is in another process if the program runs the script, and in the same one under the package.

mod cell_list;
mod child;
mod layer;
mod session;
mod wire;

pub use child::Child;
pub use layer::{Outlook, ScriptLayer};
pub use session::Session;
pub use wire::{Answerer, ScriptReply, ScriptRequest};

/// Why a script's request failed. The script gets this as a Python exception. Any Rust error converts to `Failed`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScriptError {
    /// The request was wrong or could not be carried out, for the reason in this sentence.
    Failed(String),
    /// The user has stopped the script, which gets a `KeyboardInterrupt`.
    Interrupted,
}

impl ScriptError {
    /// A failure that the script sees with `sentence` as its message.
    pub fn new(sentence: impl Into<String>) -> Self {
        Self::Failed(sentence.into())
    }
}

impl<E: std::error::Error> From<E> for ScriptError {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}
