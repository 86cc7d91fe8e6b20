//! Counts, sizes and places, as people type them in an option or a field.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glidefield_model::{Bounds, Point, Topology};
use num_bigint::BigUint;
use num_traits::{CheckedSub, ToPrimitive};

use super::point_syntax::parse_points;

/// A typed count may be at most 2 to this power. The coordinates of the largest quadtree end soon after.
const MAX_BITS: u64 = 4000;

/// Parses a count of generations, such as `1000000`, `1_000_000`, `1e6`, `2.5e3`, `2^20` or `2^63-1`.
pub fn generations(text: &str) -> Result<BigUint, String> {
    let tight = text.trim().replace('_', "").replace("**", "^").to_ascii_lowercase().replace("e+", "e");
    // Refuse three digits that start with 0. They are what is left of a number such as 1,000 when a list is split at
    // commas.
    if tight.len() == 3 && tight.starts_with('0') && tight.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("a comma separates two counts; write a thousand as 1000, 1_000 or 1e3".into());
    }
    let value = match (tight.split_once('-'), tight.split_once('+')) {
        (Some((more, less)), _) => term(more).zip(whole(less)).and_then(|(more, less)| more.checked_sub(&less)),
        (_, Some((first, second))) => term(first).zip(whole(second)).map(|(first, second)| first + second),
        _ => term(&tight),
    };
    let expected = || format!("expected a whole number from 0 to 2^{MAX_BITS}, such as 1000, 1e6 or 2^20");
    value.filter(|value| *value <= BigUint::from(1u8) << MAX_BITS).ok_or_else(expected)
}

/// The counts from a first to a last, both included, at even steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CountRange {
    first: BigUint,
    last: BigUint,
    step: BigUint,
}

impl CountRange {
    /// Every count in any of the ranges `spans`, once, in rising order. Lazy, since there may be more than memory
    /// holds.
    pub fn merged(spans: &[Self]) -> impl Iterator<Item = BigUint> {
        let mut next: BinaryHeap<_> = spans.iter().map(|span| span.first.clone()).zip(0..).map(Reverse).collect();
        let mut previous = None;
        let all = std::iter::from_fn(move || {
            let Reverse((count, at)): Reverse<(BigUint, usize)> = next.pop()?;
            if count < spans[at].last {
                next.push(Reverse((&count + &spans[at].step, at)));
            }
            Some(count)
        });
        all.filter(move |count| previous.replace(count.clone()).as_ref() != Some(count))
    }

    /// The highest count in any of the ranges `spans`, or 0 if there are none.
    pub fn highest(spans: &[Self]) -> BigUint {
        spans.iter().map(|span| &span.last).max().cloned().unwrap_or_default()
    }
}

/// Parses one count, as in [`generations`], or an inclusive range of them: `0..1000`, or with a step, `0..1e6:100`.
pub fn span(text: &str) -> Result<CountRange, String> {
    let (first, rest) = text.split_once("..").unwrap_or((text, text));
    let rest = rest.strip_prefix('=').unwrap_or(rest);
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    if text.contains("..") && [first, last, step].iter().any(|part| part.trim().is_empty() || part.starts_with('.')) {
        return Err("expected a range such as 0..1000, or with a step, 0..1e6:100".into());
    }
    let first = generations(first)?;
    let last = generations(last)?;
    let step = generations(step)?;
    let length = last.checked_sub(&first).ok_or("a range goes from the lower count to the higher")?;
    if step == BigUint::ZERO {
        return Err("the step of a range is at least 1".into());
    }
    Ok(CountRange { last: last - length % &step, first, step })
}

/// Parses plain decimal digits. `None` for any other character, or for too many digits.
fn whole(digits: &str) -> Option<BigUint> {
    let plain = digits.len() as u64 <= MAX_BITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    if plain { digits.parse().ok() } else { None }
}

/// Parses a whole number, a power such as `2^20`, or scientific notation such as `2.5e3`. `None` if the text is
/// malformed, or its value is fractional or far too large.
fn term(text: &str) -> Option<BigUint> {
    let power =
        |base: BigUint, exponent: u32| (base.bits() * u64::from(exponent) <= 2 * MAX_BITS).then(|| base.pow(exponent));
    if let Some((base, exponent)) = text.split_once('^') {
        power(whole(base)?, exponent.parse().ok()?)
    } else if let Some((mantissa, exponent)) = text.split_once('e') {
        let (units, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let decimals = decimals.trim_end_matches('0');
        let exponent = exponent.parse::<u32>().ok()?.checked_sub(decimals.len().try_into().ok()?)?;
        Some(whole(&format!("{units}{decimals}"))? * power(10u8.into(), exponent)?)
    } else {
        whole(text)
    }
}

/// Parses a count such as `1000`, `1e6` or `2^20`, which must fit in 64 bits.
pub fn count(text: &str) -> Result<u64, String> {
    generations(text)?.to_u64().ok_or_else(|| "expected a number below 2^64".into())
}

/// Parses the coordinates of one cell, `X,Y`.
pub fn point(text: &str) -> Result<Point, String> {
    match parse_points(text).map_err(|cause| cause.to_string())?[..] {
        [point] => Ok(point),
        _ => Err("expected one cell, X,Y".into()),
    }
}

/// Parses a rectangle given by two opposite corners, `X,Y:X,Y`.
pub fn area(text: &str) -> Result<Bounds, String> {
    let (from, to) = text.split_once(':').ok_or("expected two corners, such as -10,-10:50,30")?;
    Ok(Bounds::spanning(&point(from)?.into(), &point(to)?.into()))
}

/// Parses a width and a height, `WxH`.
pub fn size(text: &str) -> Result<(u32, u32), String> {
    match text.parse() {
        Ok(Topology::Bounded { width, height, .. }) => Ok((width, height)),
        _ => Err("expected WxH, each from 1 to 2,000,000,000, such as 640x480".into()),
    }
}

/// Parses the share of cells that are live, as a number from 0 to 1 or a percentage. Returns it from 0 to 1.
pub fn density(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().map(|number| number / whole);
    share.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| "expected 0 to 1, or 0% to 100%".into())
}

/// Parses an amount of memory, such as `512M` or `1.5GiB`, to bytes. A bare number is in MiB, as in Golly.
pub fn memory(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let bits = match unit {
        "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "" | "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        "t" | "tb" | "tib" => Some(40),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(bits).map(|(number, bits)| number * (1u64 << bits) as f64);
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as u64)
        .ok_or_else(|| "expected a size such as 512M or 2G".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_exactly_or_refused() {
        for (text, value) in
            [("0", 0), ("1e6", 1_000_000), ("2.50E3", 2500), ("2^63-1", i64::MAX as u64), (" 1_024", 1024)]
        {
            assert_eq!(count(text), Ok(value), "{text}");
        }
        for text in ["", "-1", "1.5", "1.25e1", "1e-3", "000", "2^4001", "9^999999999", "1e999999999", "1-2", "ten"] {
            assert!(generations(text).is_err(), "{text}");
        }
        assert_eq!(generations("2^4000").map(|value| value.bits()), Ok(4001));
    }

    #[test]
    fn ranges_are_merged_in_order_and_without_being_spelt_out() {
        let spans = ["9", "0..10:4", " 3 ..= 5", "2^2", "20..2^4000:1e1"].map(|text| span(text).unwrap());
        let first: Vec<_> = CountRange::merged(&spans).take(8).collect();
        assert_eq!(first, [0u8, 3, 4, 5, 8, 9, 20, 30].map(BigUint::from));
        assert_eq!(CountRange::highest(&spans[1..3]), 8u8.into());
        for text in ["..5", "5..", "5..4", "0..9:0", "0..9:", "0...9", "0..9:2:2", "5:2", "1..2..3", "0..-1"] {
            assert!(span(text).is_err(), "{text}");
        }
    }

    #[test]
    fn memory_is_in_mebibytes_unless_it_has_a_unit() {
        assert_eq!(["64", "1.5GiB", "10 k"].map(memory), [Ok(64 << 20), Ok(3 << 29), Ok(10 << 10)]);
        assert!(["0", "-1", "G", "3 parsecs"].into_iter().all(|text| memory(text).is_err()));
    }
}
