//! The notations of range rules: Larger than Life, Evans's five numbers, HROT, Catagolue's and lifelib's.

use std::fmt;
use std::str::FromStr;

use super::neighbourhood::Listed;
use super::{CountSet, Neighbourhood, RangeRule, triangular};
use crate::rule::error::excerpt;

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
}

/// Whether `text`, which has no whitespace, looks like a range rule, valid or not: `R5,…`, five numbers with commas,
/// Catagolue's `R5B34T45S34T58`, or lifelib's `R2B0000C0S0001E0`.
pub(crate) fn is_meant(text: &str) -> bool {
    let text = text.to_ascii_uppercase();
    let has_range = text.strip_prefix('R').is_some_and(starts_with_digit);
    (text.contains(',') && (has_range || (starts_with_digit(&text) && text.matches(',').count() == 4)))
        || catagolue(&text).is_some()
        || lifelib(&text).is_some()
}

/// Rewrites a rule in Catagolue's notation, such as `R5B34T45S34T58` or `G4R5B34T45S34T58`, in the notation of Larger
/// than Life. `None` if `text` is not of that form.
fn catagolue(text: &str) -> Option<String> {
    let text = if text.starts_with('G') { text.to_owned() } else { format!("G0{text}") };
    let letters: String = text.matches(|character: char| !character.is_ascii_digit()).collect();
    let numbers: Vec<&str> = text.split(|character: char| !character.is_ascii_digit()).skip(1).collect();
    let [states, range, b1, b2, s1, s2] = numbers.try_into().ok().filter(|_| letters == "GRBTST")?;
    Some(format!("R{range},C{states},M1,S{s1}..{s2},B{b1}..{b2},NM"))
}

/// Whether `text` is meant as a rule in lifelib's hexadecimal notation.
pub(crate) fn is_lifelib(text: &str) -> bool {
    lifelib(&text.to_ascii_uppercase()).is_some()
}

/// Rewrites a rule in lifelib's notation, such as `R2B0000C0S0001E0`, in HROT notation. The birth and survival counts
/// are hexadecimal numbers whose lowest bit stands for one neighbour. `Z` at the end adds survival with none, and `G4`
/// in front gives four states. `None` if `text` is not of that form, and an error if a number has the wrong length.
fn lifelib(text: &str) -> Option<Result<String, String>> {
    let (states, rest) = text.split_once('R')?;
    let states = if states.is_empty() { 2 } else { number(states.strip_prefix('G')?).ok()? };
    let (range, rest) = rest.split_once('B')?;
    let range = number(range).ok()?;
    let (birth, survival) = rest.strip_suffix('Z').unwrap_or(rest).split_once('S')?;
    let halves = [hex_digits(birth).ok()?, hex_digits(survival).ok()?];
    if let Err(mistake) = Neighbourhood::check_range('M', range) {
        return Some(Err(mistake));
    }
    let length = (range * (range + 1)) as usize;
    if halves.iter().any(|digits| digits.len() != length) {
        return Some(Err(format!("at this range, B and S each need {length} hexadecimal digits")));
    }
    let [birth, survival] = halves.map(|digits| {
        let bits = digits.into_iter().rev().flat_map(|digit| [0, 1, 2, 3].map(|at| digit >> at & 1 == 1));
        (1..).zip(bits).filter(|&(_, is_set)| is_set).map(|(count, _)| format!("{count},")).collect::<String>()
    });
    let zero = if rest.ends_with('Z') { "0," } else { "" };
    let survival = format!("{zero}{survival}");
    Some(Ok(format!("R{range},C{states},S{},B{birth}", survival.trim_end_matches(','))))
}

/// Parses decimal digits. A number too large for a `u32` becomes `u32::MAX`, and anything but digits is an error.
fn number(digits: &str) -> Result<u32, String> {
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("expected a number, found {:?}", excerpt(digits)));
    }
    Ok(digits.parse().unwrap_or(u32::MAX))
}

/// Parses a list of neighbour counts such as `0,7-12,27` or `34..58`. `least` and `most` are the extremes that a count
/// can reach, and `least` is 0 or negative. As in Golly, listed counts may go up to `most - least`.
fn counts(list: &str, (least, most): (i64, i64)) -> Result<CountSet, String> {
    let interval = |item: &str| {
        let (first, last) = item.split_once("..").or_else(|| item.split_once(['-', '–', '…'])).unwrap_or((item, item));
        match [number(first)?, number(last)?] {
            [first, last] if first > last => Err(format!("the counts {} run backwards", excerpt(item))),
            [_, high] if i64::from(high) > most - least => {
                Err(format!("a count in its neighbourhood is at most {most}, and not {}", excerpt(last)))
            }
            interval => Ok(interval),
        }
    };
    let intervals: Result<Vec<_>, _> = list.split(',').filter(|item| !item.is_empty()).map(interval).collect();
    intervals.map(CountSet::new)
}

/// The value of each hexadecimal digit in `text`. The error names a character that is not such a digit.
fn hex_digits(text: &str) -> Result<Vec<u8>, String> {
    let digit = |character: char| {
        character.to_digit(16).map(|digit| digit as u8).ok_or_else(|| format!("{character:?} is no hexadecimal digit"))
    };
    text.chars().map(digit).collect()
}

/// Parses what follows `N` in a range rule with this `range` and number of `states`. That is a shape's letter; or `W`
/// with hexadecimal weights, and optionally a value for each state; or `@` with a hexadecimal bitmap of the neighbours.
/// A list may end in `H` for hexagons or `L` for triangles. The error says what is wrong.
fn neighbourhood(text: &str, range: u32, states: usize) -> Result<Neighbourhood, String> {
    let letter = text.chars().next().unwrap_or(' ');
    let Some(text) = text.strip_prefix(['W', '@']) else {
        return Neighbourhood::named(if text.len() == 1 { letter } else { ' ' }, range);
    };
    Neighbourhood::check_range(letter, range)?;
    let lattice = text.chars().next_back().filter(|last| matches!(last, 'H' | 'L'));
    let digits = text.strip_suffix(['H', 'L']).unwrap_or(text);
    let (digits, values) = digits.split_once(',').filter(|_| letter == 'W').unwrap_or((digits, ""));
    let digits = hex_digits(digits)?;
    let values = hex_digits(values)?;
    let cells = (2 * range as usize + 1).pow(2);
    // A weight is in sign and magnitude form, and `sign` is the mask of its sign bit.
    let signed = |bits: u8, sign: u8| if bits & sign == 0 { bits as i8 } else { -((bits ^ sign) as i8) };
    let weights: Vec<i8> = match (letter, digits.len()) {
        ('W', found) if found == cells => digits.iter().map(|&digit| signed(digit, 8)).collect(),
        ('W', found) if found == 2 * cells => digits.chunks(2).map(|two| signed(two[0] << 4 | two[1], 128)).collect(),
        ('W', found) => return Err(format!("NW needs {cells} or {} digits at this range, not {found}", 2 * cells)),
        (_, found) if found == cells / 4 => {
            let mut bits: Vec<i8> =
                digits.iter().flat_map(|digit| [3, 2, 1, 0].map(|at| (digit >> at & 1) as i8)).collect();
            // The rule's bitmap of neighbours leaves out the centre cell, so insert a weight of 0 for that cell.
            bits.insert(cells / 2, 0);
            bits
        }
        (_, found) => return Err(format!("N@ needs {} digits at this range, not {found}", cells / 4)),
    };
    if text.contains(',') && values.len() != states {
        return Err(format!("it needs a weight for each of its {states} states, not {}", values.len()));
    }
    Ok(Neighbourhood::new(letter, range, Some(Listed { weights, values, lattice, text: text.to_owned(), shape: None })))
}

/// Splits a range rule into the text of its fields R, C, M, S, B and N, returned in that order whatever their order in
/// `text`. A missing field is `None`, and an unknown or repeated field is an error.
fn fields(text: &str) -> Result<[Option<&str>; 6], String> {
    let mut fields = [None; 6];
    let mut rest = text.trim_end_matches(',');
    while let Some(letter) = rest.chars().next() {
        let index =
            "RCMSBN".find(letter).ok_or_else(|| format!("expected R, C, M, S, B or N, found {:?}", excerpt(rest)))?;
        // A comma ends a field of the rule, unless a digit follows and so continues a list of counts. The field `NW`
        // (custom weights) runs to the end of the text.
        let ends = |&at: &usize| !rest.starts_with("NW") && !starts_with_digit(&rest[at + 1..]);
        let end = rest.match_indices(',').map(|(at, _)| at).find(ends).unwrap_or(rest.len());
        if fields[index].replace(&rest[1..end]).is_some() {
            return Err(format!("it has {letter} twice"));
        }
        rest = rest[end..].trim_start_matches(',');
    }
    Ok(fields)
}

impl FromStr for RangeRule {
    /// A message that says what is wrong with the text of a range rule that could not be parsed.
    type Err = String;

    /// Parses a range rule (one that counts cells beyond 3 × 3), in any case: `R5,C2,S33-57,B34-45`, Catagolue's
    /// `R5B34T45S34T58`, or five numbers, which are the range and the ends of the birth and survival intervals. The
    /// fields are R (range), C (states), M (whether a cell counts itself), S (survival counts), B (birth counts) and N
    /// (the neighbourhood's shape). `text` must have no whitespace. The error says what is wrong.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_uppercase();
        let text = match text.splitn(6, ',').collect::<Vec<_>>()[..] {
            [range, b1, b2, s1, s2] if starts_with_digit(range) => format!("R{range},M1,S{s1}..{s2},B{b1}..{b2}"),
            _ => lifelib(&text).transpose()?.or_else(|| catagolue(&text)).unwrap_or(text),
        };
        let [Some(range), states, middle, Some(survival), Some(birth), shape] = fields(&text)? else {
            return Err("it needs R, S and B, as in R5,C2,S33-57,B34-45".into());
        };
        let states = states.map_or(Ok(2), number)?.max(2) as usize;
        if states > 256 {
            return Err("a rule has from 2 to 256 states".into());
        }
        let middle = match middle {
            None | Some("0" | "1") => middle.map(|digit| digit == "1"),
            Some(_) => return Err("M is 1 if a cell counts itself, and 0 if not".into()),
        };
        let neighbourhood = neighbourhood(shape.unwrap_or("M"), number(range)?, states)?;
        let empty = Self { neighbourhood, states, birth: CountSet::default(), survival: CountSet::default(), middle };
        let bounds = empty.bounds();
        let rule = Self { birth: counts(birth, bounds)?, survival: counts(survival, bounds)?, ..empty };
        // A rule can be printed with an `M` field (whether a cell counts itself) only if its birth counts and its
        // survival counts are each one interval. Convert any other rule now to the notation without `M`, in which it
        // will be printed.
        let has_lists = rule.birth.intervals().len() != 1 || rule.survival.intervals().len() != 1;
        Ok(if middle.is_some() && has_lists { rule.outer() } else { rule })
    }
}

impl fmt::Display for RangeRule {
    /// Writes the range rule as Golly does. If `self.middle` says whether a cell counts itself, and survival and birth
    /// are each one interval, that is the notation of Larger than Life, with an `M` field. Otherwise it is HROT
    /// notation, with lists of counts that leave out the cell itself. A rule with a triangular suffix keeps that
    /// suffix.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `outer` converts a rule to HROT form, in which a cell does not count itself.
        let shape = &self.neighbourhood;
        if let Some(triangles) = shape.triangular_shape() {
            return f.write_str(&triangular::print(self, triangles));
        }
        let start = format!("R{},C{}", shape.range(), if self.states == 2 { 0 } else { self.states });
        let end = format!(",N{}{}", shape.letter(), shape.listed().map_or("", |listed| &listed.text));
        let list = |counts: &CountSet| {
            let item =
                |&[first, last]: &[u32; 2]| if first == last { first.to_string() } else { format!("{first}-{last}") };
            counts.intervals().iter().map(item).collect::<Vec<_>>().join(",")
        };
        match (self.middle, self.survival.intervals(), self.birth.intervals()) {
            (Some(middle), [[s1, s2]], [[b1, b2]]) => {
                write!(f, "{start},M{},S{s1}..{s2},B{b1}..{b2}{end}", u8::from(middle))
            }
            (Some(_), ..) => self.outer().fmt(f),
            (None, ..) => {
                let end = if shape.letter() == 'M' { "" } else { &end };
                write!(f, "{start},S{},B{}{end}", list(&self.survival), list(&self.birth))
            }
        }
    }
}
