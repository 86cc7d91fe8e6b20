//! The one name that the window gives a rule, in bars, captions, lists and tooltips.

use glidefield_model::Rule;
use glidefield_model::rule::Known;

/// What the window calls B3/S23, which is known both as Life and as Conway's rule.
pub(crate) const CONWAYS_LIFE: &str = "Conway's Life";

pub(crate) fn known_name(known: &Known) -> &'static str {
    if known.notation == "B3/S23" { CONWAYS_LIFE } else { known.name }
}

/// A rule's well-known name, or else its notation.
pub(crate) fn full_rule_name(rule: &Rule) -> String {
    rule.known().map_or_else(|| rule.to_string(), |known| known_name(known).into())
}

/// A rule's well-known name, or else its notation. Text of over 26 characters is cut short with an ellipsis.
pub(crate) fn rule_name(rule: &Rule) -> String {
    let name = full_rule_name(rule);
    if name.chars().count() > 26 { name.chars().take(24).chain(['…']).collect() } else { name }
}
