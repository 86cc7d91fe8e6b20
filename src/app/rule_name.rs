//! The short name of a rule, for bars, captions and tooltips.

use glidefield_model::Rule;

/// A rule's well-known name, or else its notation. Text of over 26 characters is cut short with an ellipsis.
pub(crate) fn rule_name(rule: &Rule) -> String {
    let notation = rule.known().map_or_else(|| rule.to_string(), |known| known.name.into());
    if notation.chars().count() > 26 { notation.chars().take(24).chain(['…']).collect() } else { notation }
}
