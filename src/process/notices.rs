//! Notices: sentences that tell the user of something harmless, such as a slower engine or an unknown field in a file.
//!
//! Whatever can raise one holds a [`Notices`], and tells it at once. So a caller has nothing to pass on, and nothing to
//! forget. Each front end supplies its own, and a notice for which nobody has made a place goes to standard error.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, PoisonError, RwLock};

/// What [`set_notice_handler`] was last given.
static HANDLER: RwLock<Option<Notices>> = RwLock::new(None);

/// The place where notices go. It may be told on any thread.
#[derive(Clone)]
pub struct Notices(Arc<dyn Fn(&str) + Send + Sync>);

impl Notices {
    /// A place that hands each notice to `tell`, on the thread that raised it.
    pub fn to(tell: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(tell))
    }

    /// Delivers one notice at once, on this thread.
    pub fn tell(&self, sentence: &str) {
        self.0(sentence);
    }
}

/// The process's handler, or standard error if it has none.
impl Default for Notices {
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

/// Sends the library's notices to `handler` from now on, in place of standard error. It may be called on any thread.
pub fn set_notice_handler(handler: impl Fn(&str) + Send + Sync + 'static) {
    *HANDLER.write().unwrap_or_else(PoisonError::into_inner) = Some(Notices::to(handler));
}

/// `text` with its control characters spelt out, so that a file cannot send commands to the terminal.
pub fn printable(text: &str) -> String {
    let spelt = |c: char| if c.is_control() && c != '\t' { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spelt).collect()
}

/// Tells the user something, on standard error. If that is closed, there is nowhere left to say so.
pub fn print_notice(sentence: &str) {
    let _ = writeln!(io::stderr(), "glidefield: {}", printable(sentence));
}
