//! Notices: sentences that tell the user of something harmless, such as a slower engine or an unknown field in a file.
//!
//! Whatever can raise one holds a [`Notices`], and tells it at once. So a caller has nothing to pass on, and nothing to
//! forget. Each front end supplies its own, and a notice for which nobody has made a place goes to standard error.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, PoisonError, RwLock};

/// The process-wide receiver of notices (harmless messages for the user), as set by [`set_notice_handler`]. `None`
/// sends them to standard error.
static HANDLER: RwLock<Option<Notices>> = RwLock::new(None);

/// A callback that receives notices: sentences that tell the user of something harmless. Any thread may call it.
#[derive(Clone)]
pub struct Notices(Arc<dyn Fn(&str) + Send + Sync>);

impl Notices {
    /// Makes a receiver of notices (messages for the user) that calls `tell` with each, on the thread that raised it.
    pub fn to(tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(tell))
    }

    /// Passes a message for the user to this receiver's callback at once, on this thread.
    pub fn tell(&self, sentence: &str) {
        self.0(sentence);
    }
}

/// By default, messages for the user go to the process-wide handler, or to standard error if no handler has been set.
impl Default for Notices {
    /// Makes a receiver of messages for the user that passes each to the process-wide `HANDLER`, or prints it on
    /// standard error if no handler is set at that moment.
    fn default() -> Self {
        Self::to(|sentence| {
            let handler = HANDLER.read().unwrap_or_else(PoisonError::into_inner).clone();
            match handler {
                Some(handler) => handler.tell(sentence),
                None => print_notice(sentence),
            }
        })
    }
}

impl fmt::Debug for Notices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Notices")
    }
}

/// Sends the library's notices (harmless messages for the user) to `handler` from now on, in place of standard error.
/// `handler` may be called on any thread.
pub fn set_notice_handler(handler: impl Fn(&str) + Send + Sync + 'static) {
    *HANDLER.write().unwrap_or_else(PoisonError::into_inner) = Some(Notices::to(handler));
}

/// `text` with its control characters spelt out, so that a file cannot send commands to the terminal.
pub fn printable(text: &str) -> String {
    let spelt = |c: char| if c.is_control() && c != '\t' { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spelt).collect()
}

/// Prints a message for the user on standard error. A failure to write is ignored, since there is nowhere to report it.
pub fn print_notice(sentence: &str) {
    let _ = writeln!(io::stderr(), "glidefield: {}", printable(sentence));
}
