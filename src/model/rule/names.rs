//! Finding a rule by its name: ours, in `known`, and those that people put in files.
//!
//! Two lists hold the names by which Chris Rowett's LifeViewer knows rules, a name and its notation a line. Those in
//! `names.tsv` are **reserved**, as are most of our own: they keep their meaning whatever Golly's folders hold. Those
//! in `unreserved_names.tsv` give way to any `.rule` file, since people have files called `Sand` or `Worms`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::known::KNOWN_WITH_STATES;
use super::{Family, KNOWN, KNOWN_OTHER, KNOWN_WITH_RANGE, Known, Rule, range};

/// Alternative names for well-known rules, each with the rule's notation.
const ALIASES: &[(&str, &str)] = &[
    ("Conway", "B3/S23"),
    ("Conway's Life", "B3/S23"),
    ("Game of Life", "B3/S23"),
    ("green-red", "B36/S236"),
    ("Day Night", "B3678/S34678"),
    ("Move", "B368/S245"),
    ("Persian Rug", "B234/S"),
    ("Flakes", "B3/S012345678"),
    ("Bosco's Rule", "R5,C0,M1,S34..58,B34..45,NM"),
];

/// A name, and the rule that it stands for.
#[derive(Clone, Copy)]
struct Entry {
    name: &'static str,
    notation: &'static str,
    is_reserved: bool,
}

/// Every name, ours before LifeViewer's. A notation such as `LifeHistory` is not a name.
fn entries() -> impl Iterator<Item = Entry> {
    let listed = |list: &'static str| list.lines().filter_map(|line| line.split_once('\t'));
    let own = |known: &Known| (known.name, known.notation);
    let reserved = KNOWN.iter().chain(KNOWN_WITH_STATES).chain(KNOWN_WITH_RANGE).map(own);
    let reserved = reserved.chain(ALIASES.iter().copied()).chain(listed(include_str!("names.tsv")));
    let unreserved = KNOWN_OTHER.iter().map(own).chain(listed(include_str!("unreserved_names.tsv")));
    let entry = |is_reserved| move |(name, notation)| Entry { name, notation, is_reserved };
    reserved.map(entry(true)).chain(unreserved.map(entry(false))).filter(|entry| entry.name != entry.notation)
}

/// Every known name of a rule, with the rule's notation: our own names, their aliases, and LifeViewer's.
pub fn names() -> impl Iterator<Item = (&'static str, &'static str)> {
    entries().map(|entry| (entry.name, entry.notation))
}

/// Normalises a rule's `name` for lookup. Case, whitespace, apostrophes, a final full stop, and a single `-`, `_` or
/// `.` between two words are dropped, and `&` becomes `and`. Other punctuation is kept, since `Conway--` is not
/// `Conway`.
fn key(name: &str) -> String {
    let tight: Vec<char> = name.to_lowercase().replace('&', "and").split_whitespace().flat_map(str::chars).collect();
    let is_letter = |at: usize| tight.get(at).is_some_and(|c| c.is_alphanumeric());
    let varies = |at: usize| match tight[at] {
        '\'' | '’' => true,
        '.' if at + 1 == tight.len() => at > 0 && is_letter(at - 1),
        '-' | '_' | '.' => at > 0 && is_letter(at - 1) && is_letter(at + 1),
        _ => false,
    };
    (0..tight.len()).filter(|&at| !varies(at)).map(|at| tight[at]).collect()
}

/// The entries that differ from `name` only in case and minor punctuation.
fn entries_like(name: &str) -> &'static [Entry] {
    static BY_KEY: LazyLock<HashMap<String, Vec<Entry>>> = LazyLock::new(|| by_key(entries()));
    // Indexing every name takes a twentieth of a short run. Most rules are given by a notation with a slash, which
    // hardly any name has.
    static WITH_SLASH: LazyLock<HashMap<String, Vec<Entry>>> =
        LazyLock::new(|| by_key(entries().filter(|entry| entry.name.contains('/'))));
    let names = if name.contains('/') { &WITH_SLASH } else { &BY_KEY };
    names.get(&key(name)).map_or(&[], Vec::as_slice)
}

fn by_key(entries: impl Iterator<Item = Entry>) -> HashMap<String, Vec<Entry>> {
    let mut by_key: HashMap<String, Vec<Entry>> = HashMap::new();
    for entry in entries {
        by_key.entry(key(entry.name)).or_default().push(entry);
    }
    by_key
}

/// The notation of the rule called `name`, ignoring case and minor punctuation. `None` if there is no such name. An
/// error if the name could mean several different rules, and is not the exact spelling of any.
pub(super) fn notation(name: &str) -> Option<Result<&'static str, String>> {
    let alike = entries_like(name);
    let first = alike.first()?;
    if alike.iter().all(|other| other.notation == first.notation) {
        return Some(Ok(first.notation));
    }
    let exact = alike.iter().find(|entry| entry.name == name.trim());
    let choices = || alike.iter().map(|entry| entry.name).collect::<Vec<_>>().join(" and ");
    Some(
        exact
            .map(|entry| entry.notation)
            .ok_or_else(|| format!("{} are different rules; write one exactly", choices())),
    )
}

/// Whether `text` is the name of a rule, and not its notation.
pub fn is_name(text: &str) -> bool {
    !entries_like(text).is_empty()
}

/// Whether `text` is a name that keeps its meaning even if Golly's folders hold a `.rule` file of that name.
pub fn is_reserved_name(text: &str) -> bool {
    entries_like(text).iter().any(|entry| entry.is_reserved)
}

/// Whether `text`, which parses as `rule`, gives way to a `.rule` file of that name that has a table. That is so of
/// every name that is not reserved, and of every notation that Golly 3 does not read, since people who needed such a
/// rule there have made files for it.
pub fn gives_way_to_file(text: &str, rule: &Rule) -> bool {
    if is_name(text) {
        return !is_reserved_name(text);
    }
    let is_new_spelling = range::is_lifelib(text) || rule.wolfram_number().is_some() || rule.fills_space();
    is_new_spelling
        || match rule.family() {
            Family::TwoStates(_) | Family::Generations(..) | Family::History(_) | Family::Super(_) => false,
            Family::Range(rule) => rule.neighbourhood.triangular_shape().is_some(),
            _ => true,
        }
}
