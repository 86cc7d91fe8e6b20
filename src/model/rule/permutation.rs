//! The lists of 16 numbers by which Margolus and partitioned rules are written. Such a rule is reversible if its list
//! is a permutation.

use super::error::excerpt;

/// Parses 16 numbers from 0 to 15, with commas or semicolons between them. The error says what is wrong, and calls the
/// rule by its `family`.
pub(super) fn parse_sixteen(list: &str, family: &str) -> Result<[u8; 16], String> {
    let mut numbers = Vec::new();
    for item in list.trim_end_matches([',', ';']).split([',', ';']) {
        let is_plain = item.bytes().all(|byte| byte.is_ascii_digit());
        match item.parse::<u8>() {
            Ok(number @ 0..16) if is_plain => numbers.push(number),
            _ => return Err(format!("expected a number from 0 to 15, found {:?}", excerpt(item))),
        }
    }
    let found = numbers.len();
    numbers.try_into().map_err(|_| format!("a {family} rule has 16 numbers, and this one has {found}"))
}

pub(super) fn print_sixteen(numbers: &[u8; 16]) -> String {
    numbers.map(|number| number.to_string()).join(",")
}

/// The inverse of `table`, whose entries are indices into it. `None` if it is not a permutation.
pub(super) fn inverse(table: &[u16]) -> Option<Vec<u16>> {
    let mut inverse = vec![None; table.len()];
    for (from, &to) in (0..).zip(table) {
        inverse[usize::from(to)] = Some(from);
    }
    inverse.into_iter().collect()
}
