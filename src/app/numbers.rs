//! Numbers and places as people read and type them.

use glidefield_model::{BigPoint, Border, Join, Topology};
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::FromPrimitive;

/// Writes `number` in full, with commas between groups of three digits.
pub(super) fn grouped(number: &BigUint) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Writes `number` in full, with commas, if it has at most `most` digits (or at most 4). A longer number is cut to four
/// figures and a power of ten, as in `1.267e30`.
pub(super) fn brief(number: &BigUint, most: usize) -> String {
    let digits = number.to_string();
    if digits.len() <= most.max(4) {
        grouped(number)
    } else {
        format!("{}.{}e{}", &digits[..1], &digits[1..4], digits.len() - 1)
    }
}

/// Writes a number that may be negative, such as a generation, as [`brief`] writes one that is not.
pub(super) fn signed(number: &BigInt, most: usize) -> String {
    format!("{}{}", if number.sign() == Sign::Minus { "-" } else { "" }, brief(number.magnitude(), most))
}

/// Writes a count in full, with commas.
pub(super) fn count(count: impl Into<BigUint>) -> String {
    grouped(&count.into())
}

/// Writes a measurement, rounded to a whole number, as [`signed`] would.
pub(super) fn rounded(value: f64, most: usize) -> String {
    signed(&BigInt::from_f64(value.round()).unwrap_or_default(), most)
}

/// Writes a rate in at most three figures, as in `7.0`, `60` or `2,540,000`.
pub(super) fn rate(value: f64) -> String {
    if value < 9.95 {
        return format!("{value:.1}");
    }
    let unit = 10f64.powf((value.log10().floor() - 2.0).max(0.0));
    rounded((value / unit).round() * unit, 13)
}

/// Puts commas into the counts of a `sentence` that was worded for the command line, where they have none. A number
/// that is part of a longer word, such as a rule or `1000,2`, is left alone.
pub(super) fn with_commas(sentence: &str) -> String {
    let word = |word: &str| {
        let digits = word.trim_end_matches([',', '.', ':', ';']);
        match digits.parse::<BigUint>() {
            Ok(number) if number.to_string() == digits => grouped(&number) + &word[digits.len()..],
            _ => word.to_owned(),
        }
    };
    sentence.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

pub(super) fn mebibytes(bytes: u64) -> String {
    let tenths = (bytes as f64 / f64::from(1 << 20) * 10.0).round() as u64;
    format!("{}.{} MiB", count(tenths / 10), tenths % 10)
}

/// Writes a cell's coordinates as `x, y`. A coordinate of up to 70 bits is exact, and a larger one is cut to four
/// figures and a power of ten.
pub(super) fn place(cell: &BigPoint) -> String {
    let along = |at: &BigInt| if at.bits() <= 70 { at.to_string() } else { signed(at, 0) };
    format!("{}, {}", along(&cell.x), along(&cell.y))
}

/// Writes a zoom as a ratio of pixels to cells, such as `8 : 1` or `1 : 4`. `zoom` is the base-2 logarithm of the
/// pixels that a cell is wide.
pub(super) fn scale(zoom: f64) -> String {
    let factor = |zoom: f64| match zoom.exp2() {
        factor if factor >= 1e5 => format!("2^{zoom:.0}"),
        factor if factor < 10.0 && (factor - factor.round()).abs() > 0.05 => format!("{factor:.1}"),
        factor => rounded(factor, 6),
    };
    if zoom >= 0.0 { format!("{} : 1", factor(zoom)) } else { format!("1 : {}", factor(-zoom)) }
}

/// The shape of a board in a few words, which say whether its edges meet.
pub(super) fn shape(topology: &Topology) -> String {
    let side = |side: Option<u32>| side.map_or("unbounded".into(), count);
    let size = format!("{} × {}", side(topology.size().0), side(topology.size().1));
    match (topology, topology.join()) {
        (Topology::Plane, _) => "Unbounded plane".into(),
        (Topology::Wrap64, _) => "2^64 × 2^64 torus, edges wrap".into(),
        (Topology::Bounded { border: Border::Live, .. }, _) => format!("{size}, live border"),
        (Topology::Bounded { border: Border::Follow { .. }, .. }, _) => format!("{size}, border follows the rule"),
        (_, Join::Plane) => format!("{size}, dead border"),
        (_, Join::Torus { .. }) => format!("{size} torus, edges wrap"),
        (_, Join::Klein { .. }) => format!("{size} Klein bottle, edges wrap"),
        (_, Join::CrossSurface) => format!("{size} cross-surface, edges wrap"),
        (_, Join::Sphere) => format!("{size} sphere, edges wrap"),
    }
}

/// Parses a count such as `1000000`, `1,000,000`, `1e6` or `2^20`. Commas are dropped only if they part groups of three
/// digits. The error is a message for the user.
pub(super) fn parse_count(text: &str) -> Result<BigUint, String> {
    let text = text.trim();
    let in_threes = text.split(',').skip(1).all(|group| group.len() == 3);
    glidefield_format::values::generations(&if in_threes { text.replace(',', "") } else { text.to_owned() })
}

/// Parses a coordinate: a whole number that may be negative, or a sum or difference of such numbers, as in `-5` or
/// `2^63-1`. The error is a message for the user.
pub(super) fn parse_coordinate(text: &str) -> Result<BigInt, String> {
    // Turn each subtraction into the addition of a negative term, so that splitting at `+` gives the terms.
    let text = text.trim().replace('−', "-").replace("e+", "e").replace('-', "+-");
    let term = |term: &str| match term.trim().strip_prefix('-') {
        Some(size) => parse_count(size).map(|size| -BigInt::from(size)),
        None => parse_count(term).map(BigInt::from),
    };
    let sum: Result<BigInt, String> = text.strip_prefix('+').unwrap_or(&text).split('+').map(term).sum();
    sum.map_err(|_| "a coordinate is a whole number, such as -40, 1e6 or 2^63-1".into())
}

/// Parses a cell's x and y, parted by a comma, a semicolon or spaces, and perhaps in brackets. The error is a message
/// for the user.
pub(super) fn parse_place(text: &str) -> Result<BigPoint, String> {
    let text = text.trim().trim_start_matches('(').trim_end_matches(')');
    let parts: Vec<&str> =
        if text.contains([',', ';']) { text.split([',', ';']).collect() } else { text.split_whitespace().collect() };
    let [x, y] = parts[..] else { return Err("give x and y, such as 100, -40".into()) };
    Ok(BigPoint { x: parse_coordinate(x)?, y: parse_coordinate(y)? })
}

/// `text` with its first letter in upper case, if its first word is all lower-case letters. So a file name such as
/// `glider.rle` is left alone.
pub(super) fn capitalised(mut text: String) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    if !first_word.is_empty() && first_word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// Makes a message a sentence, with a capital first and a full stop unless it has closing punctuation already.
pub(super) fn sentence(text: impl ToString) -> String {
    let text = capitalised(text.to_string());
    if text.ends_with(['.', '?', '!']) { text } else { text + "." }
}

#[cfg(test)]
mod tests {
    use glidefield_model::Point;

    use super::*;

    #[test]
    fn places_are_read_as_people_type_them() {
        for text in ["2^63-1,-40", " (9223372036854775807, -40) ", "2^63-1 −4e1", "2^63 - 1; -50+10"] {
            assert_eq!(parse_place(text), Ok(Point::new(i64::MAX, -40).into()), "{text}");
        }
        for text in ["", "1", "1,", "1,2,3", "x,2", "1,000,5", "1.5,2"] {
            assert!(parse_place(text).is_err(), "{text}");
        }
    }

    #[test]
    fn large_numbers_stay_short() {
        assert_eq!(brief(&1_234_567u32.into(), 9), "1,234,567");
        assert_eq!(brief(&(BigUint::from(1u8) << 100), 9), "1.267e30");
        assert_eq!([rate(7.0), rate(60.2), rate(2.54e9), rate(3e20)], ["7.0", "60", "2,540,000,000", "3.000e20"]);
        assert_eq!(with_commas("at 5206: 1000 of xs4_3333, by 1000,2"), "at 5,206: 1,000 of xs4_3333, by 1000,2");
    }
}
