//! Rules on triangles in birth and survival notation: `B456/S34L`, or `3/4/4L` with four states.
//!
//! The suffix names some of the twelve triangles that touch a cell, and the counts 10 to 12 are written x, y and z. A
//! triangle touches cells up to two columns away, so these are range rules.

use super::neighbourhood::{Listed, Neighbourhood};
use super::{CountSet, RangeRule};
use crate::rule::counts::halves;
use crate::rule::families::split_generations;

/// A set of the triangles around a cell, which a suffix on a rule names.
#[derive(Debug, PartialEq, Eq)]
pub struct TriangularShape {
    /// The suffix that names the set in a rule, such as `LE`.
    pub suffix: &'static str,
    /// What the set is called.
    pub name: &'static str,
    /// The five cells of the row above a triangle that points down, of its own row, and of the row below. Those with a
    /// `#` are counted.
    rows: [&'static str; 3],
}

/// The neighbourhoods of triangles that have a suffix.
pub const TRIANGULAR_SHAPES: [TriangularShape; 7] = [
    TriangularShape { suffix: "L", name: "All twelve", rows: ["#####", "##.##", ".###."] },
    TriangularShape { suffix: "LE", name: "Edges", rows: ["..#..", ".#.#.", "....."] },
    TriangularShape { suffix: "LV", name: "Vertices", rows: ["##.##", "#...#", ".###."] },
    TriangularShape { suffix: "LI", name: "Inner", rows: ["#.#.#", ".#.#.", "..#.."] },
    TriangularShape { suffix: "LO", name: "Outer", rows: [".#.#.", "#...#", ".#.#."] },
    TriangularShape { suffix: "LB", name: "Biohazard", rows: [".###.", "##.##", ".#.#."] },
    TriangularShape { suffix: "LR", name: "Radiation", rows: ["#...#", ".....", "..#.."] },
];

/// How the counts from 0 to 12 are written.
const DIGITS: &str = "0123456789xyz";

impl TriangularShape {
    /// The neighbourhood of a range rule that counts these triangles.
    pub fn neighbourhood(&'static self) -> Neighbourhood {
        let is_counted =
            |dx: i32, dy: i32| dy.abs() <= 1 && self.rows[(dy + 1) as usize].as_bytes()[(dx + 2) as usize] == b'#';
        let range = if (-1..=1).any(|dy| is_counted(-2, dy)) { 2 } else { 1 };
        let mut weights = Vec::new();
        for dy in -range..=range {
            weights.extend((-range..=range).map(|dx| i8::from(is_counted(dx, dy))));
        }
        let listed = Listed { weights, values: Vec::new(), lattice: Some('L'), text: String::new(), shape: Some(self) };
        Neighbourhood::new('@', range as u32, Some(listed))
    }

    /// The number of triangles in the set.
    fn size(&self) -> usize {
        self.rows.iter().map(|row| row.matches('#').count()).sum()
    }
}

/// Parses a rule with a triangular suffix. `None` if `text`, which has no whitespace, is not meant as one.
pub(super) fn parse(text: &str) -> Option<Result<RangeRule, String>> {
    let text = text.to_ascii_lowercase();
    // The number of states may come after the suffix, as in `b4/s3l/4`.
    let (before, rest) = text.split_once('l')?;
    let (letters, after) = rest.split_at(rest.find(['/', '_']).unwrap_or(rest.len()));
    let shape = TRIANGULAR_SHAPES.iter().find(|shape| shape.suffix[1..].eq_ignore_ascii_case(letters))?;
    let plain = format!("{before}{after}");
    let has_two_halves = plain.contains(['/', '_']) || (plain.contains('b') && plain.contains('s'));
    if !has_two_halves || !plain.chars().all(|c| DIGITS.contains(c) || "bscg/_".contains(c)) {
        return None;
    }
    Some(parse_counts(&plain, shape))
}

/// Parses the part of a triangular rule that is not its suffix.
fn parse_counts(text: &str, shape: &'static TriangularShape) -> Result<RangeRule, String> {
    let (text, states) = match split_generations(text) {
        Some((base, states)) => (base, states.parse().unwrap_or(usize::MAX)),
        None => (text.to_owned(), 2),
    };
    if !(2..=256).contains(&states) {
        return Err("a rule has from 2 to 256 states".into());
    }
    let counts = |half: &str| {
        let mut counts = Vec::new();
        for digit in half.chars() {
            match DIGITS.find(digit) {
                Some(count) if count <= shape.size() => counts.push([count as u32; 2]),
                Some(count) => {
                    return Err(format!("a cell has only {} neighbours, so {count} is too many", shape.size()));
                }
                None => return Err(format!("expected a count from 0 to 9, or x, y or z, found {digit:?}")),
            }
        }
        Ok(CountSet::new(counts))
    };
    let (birth, survival) = halves(&text)?;
    let neighbourhood = shape.neighbourhood();
    Ok(RangeRule { neighbourhood, states, birth: counts(birth)?, survival: counts(survival)?, middle: None })
}

/// Writes `rule`, whose neighbourhood is `shape`, as LifeViewer does.
pub(super) fn print(rule: &RangeRule, shape: &TriangularShape) -> String {
    let rule = rule.outer();
    let digits = |counts: &CountSet| -> String {
        (0..).zip(DIGITS.chars()).filter(|&(count, _)| counts.contains(count)).map(|(_, digit)| digit).collect()
    };
    let birth = digits(&rule.birth);
    let survival = digits(&rule.survival);
    match rule.states {
        2 => format!("B{birth}/S{survival}{}", shape.suffix),
        states => format!("{survival}/{birth}/{states}{}", shape.suffix),
    }
}
