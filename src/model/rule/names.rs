//! Finding a rule by its name: ours, in `known`, and those that people put in files.
//!
//! `names.tsv` has the names by which Chris Rowett's LifeViewer knows two-state rules, a name and its notation a line.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::KNOWN;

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
];

/// Every known name of a two-state rule, with the rule's notation: our own names, their aliases, and LifeViewer's.
pub fn names() -> impl Iterator<Item = (&'static str, &'static str)> {
    let others = include_str!("names.tsv").lines().filter_map(|line| line.split_once('\t'));
    KNOWN.iter().map(|known| (known.name, known.notation)).chain(ALIASES.iter().copied()).chain(others)
}

/// Normalises a rule's `name` for lookup. Case, whitespace, apostrophes, a final full stop, and a single `-`, `_` or
/// `.` between two words are dropped, and `&` becomes `and`. Other punctuation is kept, since `Conway--` is not
/// `Conway`.
pub(super) fn key(name: &str) -> String {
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

/// The notation of the two-state rule called `name`, ignoring case and minor punctuation. `None` if there is no such
/// name. An error if the name could mean several different rules, and is not the exact spelling of any.
pub(super) fn notation(name: &str) -> Option<Result<&'static str, String>> {
    static BY_KEY: LazyLock<HashMap<String, Vec<(&str, &str)>>> = LazyLock::new(|| {
        let mut by_key: HashMap<String, Vec<_>> = HashMap::new();
        for (name, notation) in names() {
            by_key.entry(key(name)).or_default().push((name, notation));
        }
        by_key
    });
    let alike = BY_KEY.get(&key(name))?;
    let only = alike.first().filter(|(_, first)| alike.iter().all(|(_, other)| other == first));
    let found = only.or_else(|| alike.iter().find(|(exact, _)| *exact == name.trim()));
    let choices = || alike.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" and ");
    Some(
        found
            .map(|&(_, notation)| notation)
            .ok_or_else(|| format!("{} are different rules; write one exactly", choices())),
    )
}

/// Whether `text` is the name of a rule, and not its notation.
pub fn is_name(text: &str) -> bool {
    notation(text).is_some() || super::Known::of_other_family(text).is_some_and(|known| known.name != known.notation)
}
