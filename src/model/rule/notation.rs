//! Telling the notations apart when reading, and choosing among them when printing.

use std::fmt;
use std::str::FromStr;

use super::error::excerpt;
use super::{Family, Rule, RuleError, TwoStateRule, counts, map, names, wolfram};

impl FromStr for TwoStateRule {
    type Err = RuleError;

    /// Parses a two-state rule from any notation, ignoring case and whitespace, or from a known name. The notations are
    /// birth and survival counts (`B3/S23`), Golly's `MAP`, a Wolfram number (`W30`), and a table of 512 `.` and `#`. A
    /// rule of more states or of a wider neighbourhood gives the error `OtherFamily`.
    fn from_str(text: &str) -> Result<Self, RuleError> {
        let tight: String = text.split_whitespace().collect();
        let lower = tight.to_ascii_lowercase();
        let other = |family| Err(RuleError::OtherFamily { text: excerpt(text), family });
        let numbered = |letter: char| lower.strip_prefix(letter).is_some_and(|rest| rest.starts_with(is_digit));
        let parsed = if lower.is_empty() {
            return Err(RuleError::Empty);
        } else if let Some(notation) = names::notation(text) {
            let rule: Rule = notation.map_err(|mistake| RuleError::malformed("rule", text, mistake))?.parse()?;
            return rule.two_states().map_or_else(|| other(family_name(&rule)), Ok);
        } else if lower.contains(':') {
            Err("a grid suffix has no place here".into())
        } else if lower.starts_with(['.', '#']) {
            map::parse_table(&tight)
        } else if lower.starts_with("map") {
            map::parse_map(&tight[3..])
        } else if wolfram::number(&lower).is_some_and(wolfram::has_three_states) {
            return other("a three-state Wolfram");
        } else if numbered('w') {
            map::parse_wolfram(&lower[1..])
        } else if numbered('r') && lower.contains(',') {
            return other("a Larger than Life");
        } else if numbered('g') {
            return other("a Generations");
        } else if ["history", "super", "investigator"].iter().any(|suffix| lower.ends_with(suffix)) {
            return other("a multi-state");
        } else if !has_counts(&lower) {
            return Err(RuleError::UnknownName(excerpt(text)));
        } else if let Some((halves, states)) = lower.rsplit_once('/').filter(|(halves, _)| halves.contains('/')) {
            // A third part of the rule, after birth and survival, is the number of states of a Generations rule. With 2
            // states, the rule is an ordinary two-state rule.
            match states.trim_start_matches(['c', 'g']) {
                "2" => counts::parse(halves),
                states if states.starts_with(is_digit) => return other("a Generations"),
                _ => Err("it has one slash too many".into()),
            }
        } else {
            counts::parse(&lower)
        };
        parsed.map_err(|mistake| RuleError::malformed("rule", text, mistake))
    }
}

/// The name of the family of `rule`, which is not a plain two-state rule, with its article.
fn family_name(rule: &Rule) -> &'static str {
    match rule.family() {
        Family::Generations(..) => "a Generations",
        Family::Range(_) if rule.is_triangular() => "a triangular",
        Family::Range(_) => "a Larger than Life",
        Family::Margolus(_) => "a Margolus",
        Family::Partitioned(_) => "a partitioned",
        Family::Alternating(_) => "an alternating",
        _ => "a multi-state",
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Whether `text` is meant as birth and survival counts, and not as a name such as `BriansBrain`.
fn has_counts(text: &str) -> bool {
    let rest = text.trim_start_matches(['b', 's']);
    rest.starts_with(is_digit) || rest.starts_with(['/', '_']) || (rest != text && matches!(rest, "" | "v" | "h"))
}

impl fmt::Display for TwoStateRule {
    /// Writes a rule that only counts its eight neighbours in the style of `B3/S23`, and any other rule in the shortest
    /// notation that can express it. The candidates are counts of four or six neighbours, a Wolfram number, and
    /// Hensel's letters or a hexagon's. Golly's `MAP` is the last resort.
    ///
    /// Golly does not read a hexagon's letters, so the alternate form, `{:#}`, writes a `MAP` in their place.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.as_totalistic().is_some() {
            return f.pad(&counts::print_isotropic(self));
        }
        let forms = [
            counts::print_counted(self),
            map::print_wolfram(self),
            self.is_isotropic().then(|| counts::print_isotropic(self)),
        ];
        let shortest = forms.into_iter().flatten().min_by_key(String::len);
        let text = shortest.or_else(|| if f.alternate() { None } else { counts::print_hexagonal(self) });
        f.pad(&text.unwrap_or_else(|| map::print_map(self)))
    }
}
