//! The pages of the side panel, by which requests and settings name them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Page {
    Board,
    Rule,
    Patterns,
    Info,
    Look,
}
