//! The notations of rules that are built on a two-state one: Generations, History, Super and Investigator. And the
//! choice among all families.

use std::fmt;
use std::str::FromStr;

use super::error::excerpt;
use super::{
    Family, Rule, RuleError, TwoStateRule, alternating, counts, map, margolus, names, partitioned, range, still,
    unsupported, von_neumann, wolfram,
};

/// A parser for one family of rules, which takes text with no whitespace. It returns `None` if the text is not meant as
/// a rule of that family, and an error that says what is wrong if the text is meant so but is invalid.
type Parse = fn(&str) -> Option<Result<Family, String>>;

/// The parsers of the rule families that are not built on a two-state rule, in the order in which they are tried.
const NOTATIONS: &[Parse] =
    &[margolus::parse, partitioned::parse, range::parse, von_neumann::parse, wolfram::parse, still::parse];

/// Splits a Generations rule, such as `345/2/4` or `g4b2s345`, into the text of its two-state rule and the digits of
/// its number of states. `None` if `text` is in no notation of Generations.
pub(super) fn split_generations(text: &str) -> Option<(String, &str)> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(rest) = text.strip_prefix(['g', 'G']).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        let (states, base) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        return Some((base.trim_start_matches(['/', '_']).into(), states));
    }
    let (base, last) = text.rsplit_once(['/', '_'])?;
    let (states, neighbourhood) = last.split_at(last.trim_end_matches(['h', 'H', 'v', 'V']).len());
    let states = states.strip_prefix(['c', 'C', 'g', 'G']).unwrap_or(states);
    // The base64 of a MAP rule may itself hold slashes and end in digits. So take the digits after a MAP's last slash
    // for a number of states only if the whole text does not parse as a two-state rule.
    let is_map = base.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("map"));
    let has_halves = if is_map {
        text.parse::<TwoStateRule>().is_err()
    } else {
        base.contains(['/', '_']) || last.starts_with(['c', 'C', 'g', 'G'])
    };
    if !has_halves || !is_number(states) {
        return None;
    }
    Some((format!("{base}{neighbourhood}"), states))
}

type MarkedFamilyConstructor = fn(TwoStateRule) -> Family;

/// If `text` ends in `History`, `Super` or `Investigator`, in any case, returns the text before that suffix, which
/// names a two-state rule, and the constructor that makes a rule of that family from it.
pub fn split_marks(text: &str) -> Option<(&str, MarkedFamilyConstructor)> {
    let suffixes: [(&str, MarkedFamilyConstructor); 3] =
        [("history", Family::History), ("super", Family::Super), ("investigator", Family::Investigator)];
    suffixes.into_iter().find_map(|(suffix, family)| {
        let (base, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some((base, family))
    })
}

impl FromStr for Rule {
    type Err = RuleError;

    /// Parses a rule of any family from its notation or a known name. No files are read, so the name of a rule that
    /// only a `.rule` file defines is an unknown name.
    fn from_str(text: &str) -> Result<Self, RuleError> {
        if let Some(notation) = names::notation(text) {
            return notation.map_err(|mistake| RuleError::malformed("rule", text, mistake))?.parse();
        }
        let tight: String = text.split_whitespace().collect();
        parse_notation(text, &tight).map_err(|error| match unsupported::family(&tight) {
            Some(family) => RuleError::Unsupported { text: excerpt(text), family },
            None => error,
        })
    }
}

/// Parses `text` in the notation of any family. `tight` is the same text without its whitespace.
fn parse_notation(text: &str, tight: &str) -> Result<Rule, RuleError> {
    let error = match text.parse::<TwoStateRule>() {
        Ok(rule) => return Ok(Rule::numbered(rule, wolfram::number(tight).filter(|number| number % 2 == 1))),
        Err(error) => error,
    };
    let family = if text.contains('|') {
        alternating::parse(text)?
    } else if let Some(parsed) = NOTATIONS.iter().find_map(|parse| parse(tight)) {
        parsed.map_err(|mistake| RuleError::malformed("rule", text, mistake))?
    } else if let Some((base, family)) = split_marks(tight) {
        family(parse_base(base).map_err(|error| match error {
            _ if base.parse::<Rule>().is_ok() => {
                RuleError::malformed("rule", text, "its suffix can follow only a rule of two states and 3 × 3 cells")
            }
            RuleError::Malformed { .. } => error,
            _ => RuleError::UnknownName(excerpt(text)),
        })?)
    } else if let Some((base, states)) = split_generations(tight) {
        Family::Generations(parse_base(&base)?, states.parse().unwrap_or(usize::MAX))
    } else {
        return Err(match error {
            RuleError::Malformed { .. } | RuleError::Empty => error,
            _ => RuleError::UnknownName(excerpt(text)),
        });
    };
    Rule::new(family).map_err(|mistake| RuleError::malformed("rule", text, mistake))
}

/// Corrects `rule`, which was parsed from `text`, for use within a Generations, History or Super rule. There Golly
/// takes the cells of a hexagonal MAP (25 characters) in reading order, while in a plain rule it exchanges the top and
/// bottom rows. Any other rule is returned unchanged.
fn reordered(rule: TwoStateRule, text: &str) -> TwoStateRule {
    let is_hexagonal_map =
        text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("map")) && text.trim_end_matches('=').len() == 25;
    if is_hexagonal_map {
        TwoStateRule::from_fn(|index| rule.next(index & 0o070 | index >> 7 | (index & 3) << 7))
    } else {
        rule
    }
}

/// Parses the two-state rule that a Generations, History or Super rule is built on, as Golly reads it there.
fn parse_base(text: &str) -> Result<TwoStateRule, RuleError> {
    text.parse().map(|rule| reordered(rule, text))
}

/// Writes the two-state rule `base` as it is read within a Generations, History or Super rule. Golly takes no Wolfram
/// number there, so such a rule is written as a MAP. `for_golly` also turns a hexagon's letters into a MAP.
fn print_base(base: &TwoStateRule, for_golly: bool) -> String {
    let text = if for_golly { format!("{base:#}") } else { base.to_string() };
    if text.starts_with(['W', 'M']) { map::print_map_in(&reordered(*base, &map::print_map(base)), base) } else { text }
}

impl fmt::Display for Rule {
    /// Writes the rule as Golly does. A rule that a `.rule` file defines is written as its name there. A History or
    /// Super rule is its two-state base with that suffix, as in `LifeHistory`.
    ///
    /// The alternate form, `{:#}`, is the one for files. It differs only for an isotropic hexagonal rule, which Golly
    /// reads only as a `MAP`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let for_golly = f.alternate();
        let marked = |base: &TwoStateRule, suffix: &str| {
            if *base == TwoStateRule::CONWAY { format!("Life{suffix}") } else { print_base(base, for_golly) + suffix }
        };
        f.pad(&match (self.file().filter(|file| file.defines_rule), self.family()) {
            (Some(file), _) => file.name.clone(),
            _ if let Some(number) = self.wolfram_number() => format!("W{number}"),
            (_, Family::TwoStates(rule)) if for_golly => format!("{rule:#}"),
            (_, Family::TwoStates(rule)) => rule.to_string(),
            (_, Family::Generations(base, states)) => counts::with_states(&print_base(base, for_golly), *states),
            (_, Family::History(base)) => marked(base, "History"),
            (_, Family::Super(base)) => marked(base, "Super"),
            (_, Family::Investigator(base)) => marked(base, "Investigator"),
            (_, Family::Table(_) | Family::Transitions(_)) => "Table".into(),
            (_, Family::Margolus(rule)) => rule.to_string(),
            (_, Family::Partitioned(rule)) => rule.to_string(),
            (_, Family::Alternating(halves)) => format!("{}|{}", halves[0], halves[1]),
            (_, Family::Function(function)) => function.name().into(),
            (_, Family::Range(rule)) => rule.to_string(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_prints_as_golly_has_it() {
        let cases = [
            (
                "345/2/4",
                &[
                    "B2/S345/4",
                    "b2/s345/c4",
                    "B2/S345/G4",
                    "g4b2s345",
                    "G4/B2/S345",
                    "B2S345/C4",
                    "Star Wars",
                    "345_2_4",
                ][..],
            ),
            ("/2/3", &["B2/S/3", "BriansBrain", "Brian's Brain"]),
            ("12/2/3H", &["B2/S12/3H", "B2/S12H/3", "g3b2s12h"]),
            ("2-i34q/3/256", &["B3/S2-i34q/256"]),
            ("B3/S23", &["23/3/2", "g2b3s23"]),
            ("LifeHistory", &["B3/S23History", "life history", "History"]),
            ("LifeSuper", &["super"]),
            ("JvN29", &["jvn29", "JvN-29"]),
            ("Nobili32", &["JvN-32"]),
            ("Hutton32", &["HUTTON32", "modJvN-32"]),
            ("W45", &["w045", "Randomizer 2"]),
            ("none", &["None"]),
            ("W129", &["w129"]),
            ("B2o/S2m34H", &["b2-mp/s2m3omp4h", "Hexrule b2o"]),
            ("2-p/2o/4H", &["B2o/S2om/4H"]),
            ("B2o/S2m34HHistory", &[]),
            ("R2,C0,S6-9,B7-8", &["r2b0000c0s0001e0"]),
            ("R2,C5,S0,24,B1", &["G5R2B000001S800000Z"]),
            ("B3/S23", &["r1b04s06"]),
            ("2/2/25", &["Faders"]),
            ("B36/S23Super", &["HighLifeSuper"]),
            (
                "LifeInvestigator",
                &["StateInvestigator", "Investigator", "b3/s23investigator", "B0123478/S01234678Investigator"],
            ),
            (
                "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
                &["MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15", "m0, 8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"],
            ),
            ("2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15", &["2pca4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15"]),
            ("B3/S23|B2/S", &["Life | Seeds", "23/3|/2"]),
            ("LifeHistory|B2/SHistory", &["B3/S23|B2/SHistory"]),
            ("B3/S23", &["Life|23/3"]),
            ("B4x/S3yzL", &["bX4/sZY3l", "3yz/4xL", "B4xS3yzL", "3yz/4x/2L"]),
            ("3/4/4LV", &["B4/S3/C4LV", "g4b4s3lv", "B4/S3LV/4"]),
        ];
        for (printed, others) in cases {
            for text in others.iter().chain([&printed]) {
                assert_eq!(text.parse::<Rule>().map(|rule| rule.to_string()).as_deref(), Ok(printed), "{text}");
            }
        }
        assert_eq!("MAPf/x/3w/12".parse::<Rule>().map(|rule| rule.states()), Ok(12));
        for text in ["23/3/1", "23/3/257", "B03/S23History", "23/3/4/5", "23/9/3", "g4"] {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, words) in [
            ("M0,1,2", "16 numbers, and this one has 3"),
            ("M0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,16", "from 0 to 15"),
            ("2PCA4,0,,2", "from 0 to 15"),
            ("B3/S23|", "each side"),
            ("B3/S23|B2/S|B1/S", "one bar"),
            ("B3/S23|B0/S", "B0"),
            ("B3/S23|/2/3", "same number of states"),
            ("B3/S23|Bosco", "only with another"),
            ("B3/S23|B1/S1LE", "one family"),
            ("B4/S1LE", "only 3 neighbours"),
            ("B0/SInvestigator", "B0"),
            ("B456/S34LHistory", "its suffix can follow only"),
            ("r2b04s06", "6 hexadecimal digits"),
            ("3D4,7/5,8", "three-dimensional"),
            ("b3s23f1k4l0", "BSFKL"),
            ("R1,B3,S2,3,F1,0,K,L,NM", "BSFKL"),
            ("B3/S23/D3i", "deficient"),
            ("b2sdp", "deficient"),
            ("b3s23d0-1-2", "extended Generations"),
            ("23/3/0-1-2", "extended Generations"),
            ("R1,G3,L1,B3,S2,RB3,RS5", "regenerating"),
            ("R1,I5,S2,B3", "integer"),
            ("B3060/M/S2030ll-0/C3", "cyclic"),
            ("B2ek/S1c/NFC", "range-2"),
            ("Bounded", "not a known rule"),
        ] {
            let error = text.parse::<Rule>().unwrap_err().to_string();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
