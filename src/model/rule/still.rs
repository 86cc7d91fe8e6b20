//! LifeViewer's rule `none`, under which cells of any state never change. People use it to show a picture or a diagram.

use super::{Family, FunctionRule, Rule, Signature, VON_NEUMANN};

/// `None` unless `text` is `none`, in any case.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    if !text.eq_ignore_ascii_case("none") {
        return None;
    }
    let signature =
        Signature { name: "none".into(), states: Rule::MOST_STATES, neighbours: VON_NEUMANN, seen_as: |_, _, _| 0 };
    let rule = FunctionRule::new(signature, |cells| cells[4]);
    Some(rule.map(|rule| Family::Function(rule.into())).map_err(String::from))
}
