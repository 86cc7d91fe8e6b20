//! The syntax of points and folds on one line, as people and spreadsheets write them. Ambiguous lines are refused.

use super::error::{Cause, ReadError};
use super::loaded::Fold;
use super::strings::{after, is_blank, quoted};
use glidefield_model::Point;

fn is_minus(character: char) -> bool {
    character == '-' || character == '−'
}

/// Whether `character` is a blank, a bracket or a quote, such as people and programs put around a point.
fn is_wrapping(character: char) -> bool {
    is_blank(character) || "()[]{}\"'".contains(character)
}

fn starts_number(character: char) -> bool {
    character.is_ascii_digit() || character == '+' || is_minus(character)
}

pub(super) fn starts_like_point(line: &str) -> bool {
    line.trim_start_matches(is_wrapping).starts_with(starts_number)
}

/// Whether `line` is a point with a remark after it, or a mistyped point such as `one,2`, and so is not a title.
pub(super) fn is_meant_as_point(line: &str) -> bool {
    let is_number = |field: &str| field.trim_matches(is_wrapping).parse::<i128>().is_ok();
    line.split(['#', '/']).next().is_some_and(|code| parse_wide(code).is_ok_and(|points| !points.is_empty()))
        || line.split_once([',', ';']).is_some_and(|(x, y)| is_number(x) || (is_number(y) && !line.contains(is_blank)))
}

/// Reads `line` as the two column headings of a list of points: `Some(false)` for `x,y`, `Some(true)` for `y,x` or
/// `row,col`, and `None` for any other line.
pub(super) fn heads_y_first(line: &str) -> Option<bool> {
    let mut columns = line.split(|c| c == ',' || c == ';' || is_wrapping(c)).filter(|word| !word.is_empty());
    let [Some(first), Some(second), None] = std::array::from_fn(|_| columns.next()) else { return None };
    match (first.to_ascii_lowercase().as_str(), second.to_ascii_lowercase().as_str()) {
        ("x", "y") => Some(false),
        ("y", "x") | ("row", "col" | "column") => Some(true),
        _ => None,
    }
}

/// Checks that a line which starts with `#` is not a point whose x is a spreadsheet's error, such as `#DIV/0!,4`.
pub(super) fn check_comment(line: &str) -> Result<(), ReadError> {
    let is_error = |x: &str| x == "#N/A" || (x.ends_with(['!', '?']) && !x.contains(is_blank));
    match line.split_once([',', ';', '\t']) {
        Some((x, y)) if is_error(x) && starts_like_point(y) => {
            Err(malformed!("expected a whole number, found {}", quoted(x)))
        }
        _ => Ok(()),
    }
}

/// Fails if a `title` above a list of points holds points itself, as `cells: 1,2` does, since they would be lost.
pub(super) fn check_title(title: &str) -> Result<(), ReadError> {
    let after_name = title.find([':', '=', '(', '[']).map_or("", |at| title[at..].trim_start_matches([':', '=']));
    if parse_wide(after_name).is_ok_and(|points| !points.is_empty()) {
        return Err(malformed!("{} has points after other text; put them on a line of their own", quoted(title)));
    }
    Ok(())
}

/// Parses the whole number at the start of `text`, from −2^63 to 2^64 − 1. Returns it and the text after it.
fn coordinate(text: &str) -> Result<(i128, &str), String> {
    let digits = text.strip_prefix(|c| c == '+' || is_minus(c)).unwrap_or(text);
    let (digits, rest) = digits.split_at(digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len()));
    // Skip the `.0` or `.00` that a spreadsheet may add, but not `.000`, where the dot could separate thousands.
    let rest = rest.strip_prefix(".00").or(rest.strip_prefix(".0")).unwrap_or(rest);
    if digits.is_empty() || rest.starts_with(|c: char| c.is_alphanumeric() || c == '.' || starts_number(c)) {
        let word = text.split(|c| c == ',' || c == ';' || is_wrapping(c)).next().unwrap_or_default();
        let found =
            if text.is_empty() { "nothing".to_owned() } else { quoted(if word.is_empty() { text } else { word }) };
        return Err(format!("expected a whole number, found {found}"));
    }
    let value =
        digits.parse::<u64>().map(|size| if text.starts_with(is_minus) { -i128::from(size) } else { size.into() });
    let value = value.ok().filter(|&value| value >= i64::MIN.into());
    let number = &text[..text.len() - rest.len()];
    Ok((value.ok_or_else(|| format!("the coordinate {} does not fit in 64 bits", quoted(number)))?, rest))
}

/// Parses all the points on `line`, such as `1,2 3,4` or `(1 2) (3 4)`. Coordinates are `i128`, so that both signed and
/// unsigned 64-bit values stay as written. Fails if it is unclear how the numbers pair up.
pub(super) fn parse_wide(line: &str) -> Result<Vec<[i128; 2]>, String> {
    let between = |c: char| is_wrapping(c) || c == ',' || c == ';';
    let explain = |mistake: String| format!("{} is not a list of points x,y: {mistake}", quoted(line));
    let mut points = Vec::new();
    let mut rest = line.trim_start_matches(is_wrapping);
    while !rest.trim_start_matches(between).is_empty() {
        let (x, tail) = coordinate(rest).map_err(explain)?;
        // Do not skip a closing bracket after x: in a spreadsheet, (2) means −2, so it must not be read as 2.
        let spacing = |c: char| is_blank(c) || c == '"' || c == '\'';
        let tail = tail.trim_start_matches(spacing);
        let (y, end) =
            coordinate(tail.strip_prefix([',', ';']).unwrap_or(tail).trim_start_matches(spacing)).map_err(explain)?;
        rest = end.trim_start_matches(between);
        // `1,2 3,4`, `1,2;3,4` and `(1 2) (3 4)` show clearly which numbers pair up as points. If all the numbers have
        // the same separator, the pairing is ambiguous.
        let gap = &end[..end.len() - rest.len()];
        let inner = tail.chars().next().filter(|c| matches!(c, ',' | ';'));
        let clear = gap.contains([')', ']', '}']) || inner.is_some_and(|inner| !gap.starts_with(inner));
        if !rest.is_empty() && !clear {
            return Err(explain("a point has two coordinates, and there are more".into()));
        }
        points.push([x, y]);
    }
    Ok(points)
}

/// Reads points such as `1,2 -3,4`. A coordinate from 2^63 to 2^64 − 1 is the negative one with the same bits.
pub fn parse_points(text: &str) -> Result<Vec<Point>, Cause> {
    let points = parse_wide(text).map_err(Cause::Malformed)?;
    Ok(points.into_iter().map(|[x, y]| Point::new(x as i64, y as i64)).collect())
}

/// Reads exactly one point, with signed coordinates.
pub(super) fn parse_point(text: &str) -> Result<Point, ReadError> {
    match parse_wide(text).map_err(Cause::Malformed)?[..] {
        [[x, y]] => Ok(Point::new(signed(x)?, signed(y)?)),
        _ => Err(malformed!("expected two numbers, found {}", quoted(text))),
    }
}

pub(super) fn signed(value: i128) -> Result<i64, ReadError> {
    value.try_into().map_err(|_| malformed!("the coordinate {value} does not fit in a signed 64-bit number"))
}

/// The text after `fold along` or `fold`, such as `x=5`. `None` if `line` is not a folding instruction.
pub(super) fn fold_instruction(line: &str) -> Option<&str> {
    let rest = after(line.trim_start_matches(is_wrapping), "fold")?.trim_start_matches(is_blank);
    after(rest, "along").or(Some(rest).filter(|rest| rest.contains('=')))
}

/// Parses the fold lines named after `fold along`: `x=N`, `y=N`, or one of each. They are the column and the row along
/// which a paper-folding puzzle folds its points.
pub(super) fn parse_fold(lines: &str) -> Result<Fold, ReadError> {
    let tight: String = lines.split(is_wrapping).collect::<String>().to_ascii_lowercase();
    let expected = || malformed!("expected x=N, y=N or both after \"fold along\", found {}", quoted(lines.trim()));
    let mut fold = Fold::default();
    let mut rest = tight.trim_end_matches([',', ';']);
    loop {
        let (axis, value) = match rest.split_once('=') {
            Some(("x", value)) if fold.x.is_none() => (&mut fold.x, value),
            Some(("y", value)) if fold.y.is_none() => (&mut fold.y, value),
            _ => return Err(expected()),
        };
        let (number, tail) = value.split_at(value.find([',', ';', 'x', 'y']).unwrap_or(value.len()));
        match coordinate(number).map_err(Cause::Malformed)? {
            (value, "") => *axis = Some(signed(value)?),
            _ => return Err(expected()),
        }
        rest = tail.trim_start_matches([',', ';']);
        if rest.is_empty() {
            return Ok(fold);
        }
    }
}
