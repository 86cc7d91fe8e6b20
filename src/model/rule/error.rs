//! What can be wrong with the text of a rule, a grid or a board.

/// Why a text is not a rule, a grid or a board.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// There is no text.
    #[error("the rule is empty; Conway's Life is B3/S23")]
    Empty,
    /// It is no notation, and no known name.
    #[error("{0:?} is not a known rule; give its notation, such as B36/S23")]
    UnknownName(String),
    /// It is a rule, but not of two states and eight neighbours.
    #[error("{text:?} is {family} rule, and here a rule must have two states and a 3 × 3 neighbourhood")]
    OtherFamily {
        /// The rule as written.
        text: String,
        /// Its family, with the article.
        family: &'static str,
    },
    /// It begins like a notation and then breaks it.
    #[error("{text:?} is not a {what}: {mistake}")]
    Malformed {
        /// The text as written, cut short if it is long.
        text: String,
        /// `rule`, `grid`, `board` or `border`.
        what: &'static str,
        /// What is wrong, and what would be right.
        mistake: String,
    },
}

impl RuleError {
    pub(super) fn malformed(what: &'static str, text: &str, mistake: impl Into<String>) -> Self {
        Self::Malformed { text: excerpt(text), what, mistake: mistake.into() }
    }
}

/// Enough of `text` to recognise it in a message.
pub(super) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 48;
    let text = text.trim();
    text.char_indices().nth(SHOWN).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
