//! Rules in comments. One that is labelled, as in `Rule: B36/S23`, is the file's rule unless a field names another. One
//! that is only mentioned sets nothing.

use glidefield_model::rule::{self, RuleSpec};

use super::strings::{after, is_blank};

/// The words that introduce a rule in a comment. Longer ones come first, because `rule` is a prefix of them.
const LABELS: [&str; 4] = ["rulestring", "rule string", "rules", "rule"];
/// The most words or clauses of one comment that are tried as a rule.
const TRIES: usize = 16;

fn is_rule(text: &str) -> bool {
    text.parse::<RuleSpec>().is_ok()
}

/// Whether `text` is a rule, and not merely one of the names that are also everyday words for patterns, such as `Rake`
/// and `Snake`. Those count only after a colon or an equals sign.
fn is_plainly_a_rule(text: &str) -> bool {
    is_rule(text) && !says_no_rule(text) && (rule::is_reserved_name(text) || !rule::is_name(text))
}

/// `text` without the blanks, quotes and stops that a sentence puts around it.
fn unpunctuated(text: &str) -> &str {
    text.trim_matches(|c| is_blank(c) || "\"'`()[]".contains(c)).trim_end_matches([',', ';', '.', ')'])
}

/// The text after a leading word such as `Rule` or `rulestring`. `None` if `text` starts with no such word.
fn after_label(text: &str) -> Option<&str> {
    let rest = LABELS.iter().find_map(|label| after(text.trim_start_matches(is_blank), label))?;
    (!rest.starts_with(char::is_alphanumeric)).then(|| rest.trim_start_matches(is_blank))
}

/// `text` up to a remark in brackets, or up to its next clause. A comma with no blank may be part of a rule, and so
/// may a semicolon or a bar.
fn first_clause(text: &str) -> &str {
    let text = text.trim_start_matches(is_blank);
    let before = |ends: &[&str]| {
        let end = ends.iter().filter_map(|end| text.find(end)).min();
        unpunctuated(&text[..end.unwrap_or(text.len())])
    };
    let longer = [before(&["(", ", ", "; ", " - ", " #"]), before(&[" "])];
    let whole_rule = longer.into_iter().find(|clause| clause.contains([';', '|']) && is_rule(clause));
    whole_rule.unwrap_or_else(|| before(&["(", ", ", ";", "|", " - ", " #"]))
}

/// Whether `word` is a rule in birth/survival notation, such as `B36/S23`, which ordinary text cannot be mistaken for.
pub(super) fn is_birth_and_survival(word: &str) -> bool {
    let has_halves = word.contains(['B', 'b']) && word.contains(['S', 's']);
    has_halves && word.contains(|c: char| c.is_ascii_digit()) && !rule::is_name(word) && is_rule(word)
}

/// The rule in the text that follows `Rule:`. Text that is meant as a rule is returned even if it does not parse, so
/// that the file is refused. `None` if the text seems to be an ordinary sentence. The words "standard", "normal" and
/// "default" mean Conway's rule.
fn rule_in(value: &str) -> Option<&str> {
    let whole = unpunctuated(value);
    let clause = first_clause(value);
    if is_rule(whole) {
        return Some(whole);
    }
    if is_rule(clause) && !rule::is_name(clause) {
        return Some(clause);
    }
    let first = unpunctuated(clause.split(is_blank).next().unwrap_or_default());
    let is_address = first.contains("://");
    if first.contains('/') && first.contains(|c: char| c.is_ascii_digit()) && !is_address {
        return Some(first);
    }
    if let Some(word) = value.split(is_blank).take(TRIES).map(unpunctuated).find(|word| is_birth_and_survival(word)) {
        return Some(word);
    }
    if ["standard", "normal", "default"].iter().any(|word| word.eq_ignore_ascii_case(clause)) {
        return Some("B3/S23");
    }
    // Accept a lone word as the rule, since the word may be the name of a `.rule` file.
    let is_name = first == clause && first.starts_with(char::is_alphanumeric) && !is_address;
    (is_name || is_rule(clause) || is_like_a_name(clause)).then_some(clause)
}

/// Whether `text` is a few words with capitals, as `Day & Night` is, and so is no sentence.
fn is_like_a_name(text: &str) -> bool {
    let words: Vec<&str> = text.split(is_blank).filter(|word| !word.is_empty() && *word != "&").collect();
    (2..=3).contains(&words.len()) && words.iter().all(|word| word.starts_with(char::is_uppercase))
}

/// The unparsed rule that `comment` declares, as in `Rule: B36/S23`. `None` if it declares no rule.
pub(super) fn labelled_rule(comment: &str) -> Option<&str> {
    labelled_text(comment).filter(|text| !says_no_rule(text))
}

/// Whether `text` is the word `none`. In a rule's own field that names a rule, but in a comment it is plain English.
fn says_no_rule(text: &str) -> bool {
    text.eq_ignore_ascii_case("none")
}

/// What follows the label in `comment`, if it has a label and that seems to be a rule.
fn labelled_text(comment: &str) -> Option<&str> {
    // In a file format that does not define the rule tags `#R` and `#U`, a line with such a tag arrives here as a
    // comment, without its `#`.
    if let Some(rest) = after(comment, "R ").or_else(|| after(comment, "U ")) {
        return Some(unpunctuated(rest)).filter(|rest| is_plainly_a_rule(rest));
    }
    // The comment tag `#C` or `#D` may have no blank after it, as in `#CRule: B36/S23`, so skip a leading C or D.
    let untagged = |text| after_label(text).or_else(|| after_label(after(text, "C").or(after(text, "D"))?));
    if let Some(rest) = untagged(comment) {
        return match rest.strip_prefix([':', '=']) {
            Some(value) => rule_in(value),
            None => [unpunctuated(rest.trim_start_matches('-')), first_clause(rest)]
                .into_iter()
                .find(|text| is_plainly_a_rule(text)),
        };
    }
    // Look for the rule after each separator too. The rule may follow other fields, as in `Period: 4, rule: B36/S23`,
    // or comments that lost their line ends.
    comment.match_indices([',', ';', '|', '#']).take(TRIES).find_map(|(at, _)| {
        let value = untagged(&comment[at + 1..])?.strip_prefix([':', '='])?;
        [unpunctuated(value), first_clause(value)].into_iter().find(|text| is_rule(text))
    })
}

/// A rule that `comment` merely mentions: a B/S notation in a comment with the word "rule", or else the whole comment
/// if that parses as a rule.
pub(super) fn mentioned_rule(comment: &str) -> Option<RuleSpec> {
    if comment.to_ascii_lowercase().contains("rule") {
        return comment.split(is_blank).map(unpunctuated).find(|word| is_birth_and_survival(word))?.parse().ok();
    }
    // Require a letter, since digits alone, as in 3/4, may mean something other than a rule.
    let has_word = comment.len() > 3 && comment.contains(char::is_alphabetic);
    if has_word && is_plainly_a_rule(comment) { comment.parse().ok() } else { None }
}
