//! Wolfram's one-dimensional rules with odd numbers, as LifeViewer has them. Each generation adds a row.
//!
//! Under an odd number, three zeros give a one, so the endless zeros around a row do not stay zeros. The cells that are
//! drawn are those that differ from the rest of their row:
//!
//! - From 129 on, three ones also give a one. Every row is a sea of ones, and a live cell stands for a zero. That is
//!   the same as an even rule of two states.
//! - Below 128, the sea is of zeros and of ones by turns. State 1 is a one among zeros, and state 2 a zero among ones.

use super::{Appearance, Family, FunctionRule, MOORE, Signature};

/// The number in `text`, if that is `W` and a number from 0 to 255.
pub(super) fn number(text: &str) -> Option<u8> {
    let digits = text.strip_prefix(['w', 'W'])?;
    if digits.starts_with('+') { None } else { digits.parse().ok() }
}

/// Whether the sea around each row is of zeros and ones by turns, so that the rule needs three states.
pub(super) fn has_three_states(number: u8) -> bool {
    number % 2 == 1 && number < 128
}

/// The number of the rule that is `number` with zeros and ones exchanged.
pub(super) fn complement(number: u8) -> u8 {
    !number.reverse_bits()
}

/// Parses an odd Wolfram number below 128. `None` for any other text.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    let number = number(text).filter(|&number| has_three_states(number))?;
    let signature =
        Signature { name: format!("W{number}"), states: 3, neighbours: MOORE, seen_as: |_, _, state| state };
    let names = [(0, "like its row"), (1, "one among zeros"), (2, "zero among ones")];
    let appearance = Appearance { names: names.map(|(state, name)| (state, name.into())).into(), ..Default::default() };
    let rule = FunctionRule::new(signature, move |cells| next(number, cells));
    Some(rule.map(|rule| Family::Function(rule.with_appearance(appearance).into())).map_err(String::from))
}

/// The next state of the centre of the 3 × 3 `cells`. Only a cell in a new row, with nothing beside or below it,
/// changes.
fn next(number: u8, cells: &[u8; 9]) -> u8 {
    let (above, rest) = cells.split_at(3);
    if rest.iter().any(|&state| state != 0) {
        return cells[4];
    }
    let places_of = |wanted: u8| above.iter().fold(0, |bits, &state| bits << 1 | u8::from(state == wanted));
    let gives_one = |bits: u8| number >> bits & 1 == 1;
    match (places_of(1), places_of(2)) {
        (ones, 0) if !gives_one(ones) => 2,
        (0, zeros) if gives_one(7 - zeros) => 1,
        _ => 0,
    }
}
