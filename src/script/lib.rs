//! Golly's scripting functions, whatever the script's language.
//!
//! A binding (`python/golly` or `src/lua`) turns each call into a [`Request`], and a [`Session`] answers it from boards
//! of its own. What a function means is decided here, and what the user sees by a [`FrontEnd`]. The program runs a
//! script as a [`Child`] process, so that nothing which a script does can hang the program or end it.

mod algorithm;
mod cell_list;
mod child;
mod comments;
mod folders;
mod front_end;
mod layers;
mod preferences;
mod request;
mod session;
mod terminal;
mod universe;
mod view;
pub mod wire;

pub use child::{Child, Ending, LUA_FLAG, Language, Launch, Stopper};
pub use front_end::{Adjustment, FrontEnd, Question, QuestionKind};
pub use layers::{Layer, Layers};
pub use request::{ArgumentKind, Effect, Reply, Request, Signature};
pub use session::Session;
pub use terminal::{Console, StandardStreams, Terminal};
pub use universe::Universe;
pub use view::View;

/// Is asked now and then during long work, and returns `false` once the script has been stopped.
pub type KeepGoing<'a> = &'a mut dyn FnMut() -> bool;

/// Why a script's request failed. The binding raises it in the script. Any Rust error converts to `Failed`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScriptError {
    /// The request was wrong or could not be carried out, for the reason in this sentence.
    Failed(String),
    /// The user has stopped the script.
    Interrupted,
    /// The user has cancelled a dialog, which ends the script as its own `exit` would.
    Cancelled,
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
