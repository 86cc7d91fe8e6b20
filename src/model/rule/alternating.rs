//! Alternating rules, such as `B3/S23|B2/S`. The first half steps the even generations, and the second the odd ones.

use super::families::split_marks;
use super::{Family, Rule, RuleError, RuleKind};

/// Parses two rules with a bar between them. A suffix such as `History` on either half applies to both.
pub(super) fn parse(text: &str) -> Result<Family, RuleError> {
    let halves: Vec<&str> = text.split('|').map(str::trim).collect();
    let [first, second] = halves[..] else {
        return Err(RuleError::malformed("rule", text, "an alternating rule has two halves, and so one bar"));
    };
    if first.is_empty() || second.is_empty() {
        return Err(RuleError::malformed("rule", text, "it needs a rule on each side of its bar"));
    }
    let suffix = |half: &str| split_marks(half).map(|(base, _)| half[base.len()..].to_owned());
    let completed = |half: &str, other: &str| match (suffix(half), suffix(other)) {
        (None, Some(suffix)) => format!("{half}{suffix}").parse(),
        _ => half.parse::<Rule>(),
    };
    Ok(Family::Alternating([completed(first, second)?, completed(second, first)?].into()))
}

/// Checks that two rules can take turns on one board. The error says why they cannot.
pub(super) fn check([first, second]: &[Rule; 2]) -> Result<(), &'static str> {
    for half in [first, second] {
        if matches!(half.family(), Family::Alternating(_)) {
            return Err("neither half can itself be an alternating rule");
        }
        if half.is_looked_up() {
            return Err("neither half can be a table, one of von Neumann's rules or an odd Wolfram number below 128");
        }
        if half.next_uniform(false) || half.fills_space() || half.margolus().is_some_and(|it| it.hides_flashing()) {
            return Err(
                "empty space must stay empty under both halves, so neither can have B0, or flash as Critters does",
            );
        }
    }
    let is_one_family = std::mem::discriminant(first.family()) == std::mem::discriminant(second.family());
    let is_wide = |half: &Rule| matches!(half.kind(), RuleKind::Range);
    if is_wide(first) != is_wide(second) && !is_one_family {
        return Err("a range rule can alternate only with another");
    }
    if first.states() != second.states() {
        return Err("its halves must have the same number of states");
    }
    if !is_one_family || first.tiling() != second.tiling() {
        return Err("its halves must be of one family");
    }
    Ok(())
}
