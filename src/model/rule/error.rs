//! What can be wrong with the text of a rule, a grid or a board.

/// Why a text is not a rule, a grid or a board.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// The text is empty, or only whitespace.
    #[error("the rule is empty; Conway's Life is B3/S23")]
    Empty,
    /// The text is neither a rule's notation nor a known name.
    #[error("{0:?} is not a known rule; give its notation, such as B36/S23")]
    UnknownName(String),
    /// The text is a rule, but not the two-state 3 × 3 rule that is needed here.
    #[error("{text:?} is {family} rule, and here a rule must have two states and a 3 × 3 neighbourhood")]
    OtherFamily {
        /// The rule as written.
        text: String,
        /// The name of the rule's family with its article, such as "a Generations".
        family: &'static str,
    },
    /// The text is a rule of a family that other programs run, and glidefield does not.
    #[error("{text:?} is {family} rule, and that family is not supported")]
    Unsupported {
        /// The rule as written.
        text: String,
        /// The name of the rule's family with its article, such as "a BSFKL".
        family: &'static str,
    },
    /// The text begins like a known notation, but has a mistake.
    #[error("{text:?} is not a {what}: {mistake}")]
    Malformed {
        /// The text as written, cut short if it is long.
        text: String,
        /// What the text should have been: `rule`, `grid`, `board` or `border`.
        what: &'static str,
        /// What is wrong, and what would be right.
        mistake: String,
    },
}

impl RuleError {
    /// The error for `text` that is not a valid `what` (such as "rule" or "grid"), with `mistake` saying why.
    pub(super) fn malformed(what: &'static str, text: &str, mistake: impl Into<String>) -> Self {
        Self::Malformed { text: excerpt(text), what, mistake: mistake.into() }
    }
}

/// `text` trimmed and cut to 48 characters, with an ellipsis if it was longer, for quoting in an error message.
pub(super) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 48;
    let text = text.trim();
    text.char_indices().nth(SHOWN).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
