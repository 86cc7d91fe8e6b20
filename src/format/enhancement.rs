//! Image-enhancement inputs: a table of 512 `.` and `#`, on one line or several, then an image on a dark plane.

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Point, Rect, TwoStateRule};

use super::error::ReadError;
use super::loaded::{Loaded, Placement, Puzzle};
use super::pattern_builder::PatternBuilder;
use super::pen::Pen;
use super::strings::is_blank;
use super::text::{Line, Text};

/// The number of entries in an image-enhancement rule's table: one for each 3 × 3 neighbourhood.
const TABLE_LENGTH: usize = 512;

/// A table with up to this many entries too many or too few is still recognised, as a mistyped table.
const LENGTH_TOLERANCE: usize = 32;

/// Looks for a rule table at the start of `lines`: about 512 `.` and `#`, set apart from what follows. Returns the
/// length of each of the table's lines, and the width of the next row if there is one. `None` if there is no table.
/// "Set apart" means by a blank line, by a row of another width after exactly 512, or by being the text's only line.
fn table_rows(lines: &[String]) -> Option<(Vec<usize>, Option<usize>)> {
    let mut rows = lines.iter().enumerate().filter(|(_, line)| !line.is_empty()).peekable();
    let mut lengths = Vec::new();
    let mut total = 0;
    while let Some((at, row)) = rows.next().filter(|(_, row)| row.starts_with(['.', '#']) && !row.contains(['O', '*']))
    {
        lengths.push(row.len());
        total += row.len();
        let is_apart = match rows.peek() {
            Some((next, image)) => *next > at + 1 || (total == TABLE_LENGTH && image.len() != row.len()),
            None => lengths.len() == 1,
        };
        if is_apart && total.abs_diff(TABLE_LENGTH) <= LENGTH_TOLERANCE {
            return Some((lengths, rows.peek().map(|(_, image)| image.len())));
        }
        if total >= TABLE_LENGTH {
            break;
        }
    }
    None
}

/// Whether `lines` start with an image-enhancement rule table of 512 `.` and `#`. It is an error if the lines could as
/// well be one picture with an empty row.
pub(super) fn resembles(lines: &[String]) -> Result<bool, ReadError> {
    let Some((lengths, image_width)) = table_rows(lines) else { return Ok(false) };
    // Check whether all lines of the supposed rule table but the last have one length, as they do when a table is
    // wrapped. That length has nothing to do with the image's width.
    let is_wrapped = lengths[..lengths.len() - 1].iter().all(|&length| length == lengths[0]);
    let is_one_rectangle = lengths.iter().all(|&length| Some(length) == image_width);
    if is_wrapped && !is_one_rectangle {
        return Ok(true);
    }
    if lengths.iter().sum::<usize>() == TABLE_LENGTH {
        return Err(malformed!(
            "the first 512 cells may be the top of a picture or an enhancement table; for a picture, end the file's \
             name in .cells or put a line ! first, and for a table, use `glidefield enhance`"
        ));
    }
    Ok(false)
}

/// The pixels on `line`: `true` for `#` and `false` for `.`. A comment gives an empty list.
fn pixels(line: &Line) -> Result<Vec<bool>, ReadError> {
    if line.trimmed().strip_prefix("# ").is_some_and(|rest| rest.contains(char::is_alphanumeric)) {
        return Ok(Vec::new());
    }
    let pixel = |(at, character): (usize, char)| match character {
        '.' | '#' => Ok(character == '#'),
        _ => Err(line.unexpected(at, ". or #")),
    };
    line.text.char_indices().filter(|&(_, character)| !is_blank(character)).map(pixel).collect()
}

/// Reads a rule as 512 `.` and `#`, one for each 3 × 3 neighbourhood, on any number of lines. A blank line in the
/// second half ends the table, unless its lines are double-spaced. Any other length is an error.
fn read_table(text: &mut Text<'_>) -> Result<TwoStateRule, ReadError> {
    let mut table = Vec::new();
    let mut last_line = None;
    let mut double_spaced = false;
    while table.len() < TABLE_LENGTH
        && let Some(line) = text.line()?
    {
        let row = pixels(&line)?;
        if !row.is_empty() {
            last_line = Some(line.number);
            table.extend(row);
        } else if table.len() > TABLE_LENGTH / 2 && !double_spaced {
            break;
        } else {
            double_spaced = !table.is_empty();
        }
    }
    if table.len() != TABLE_LENGTH {
        let mistake = format!("the rule's table must have {TABLE_LENGTH} characters, and this one has {}", table.len());
        return Err(ReadError { line: last_line, ..ReadError::malformed(mistake) });
    }
    Ok(TwoStateRule::from_fn(|index| table[index]))
}

/// Reads an image-enhancement puzzle: a rule table, then a rectangular image of `.` and `#` on a dead background. The
/// puzzle steps the image under the table's two-state rule, and asks how many pixels are lit.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    // `builder.extras` holds the pattern's settings, and `pen` draws its cells row by row.
    let rule = read_table(text)?;
    let mut pen = Pen::default();
    let mut width = None;
    let mut height = 0;
    let mut first_line = 0;
    text.each(|line| {
        let row = pixels(line)?;
        if row.is_empty() {
            return Ok(());
        }
        if height == 0 {
            first_line = line.number;
        }
        let width = *width.get_or_insert(row.len());
        if row.len() != width {
            return Err(malformed!(
                "this row has {} pixels, but the image's first, on line {first_line}, has {width}",
                row.len()
            ));
        }
        height += 1;
        for lit in row {
            pen.run(1, lit)?;
        }
        pen.rows(1)
    })?;
    let image = Rect::sized(Point::default(), width.unwrap_or(0) as u64, height);
    let image = image.ok_or_else(|| malformed!("no image follows the rule's table"))?;
    builder.extras.rule = Some(RuleSpec { rule: rule.into(), grid: None });
    builder.extras.background = Some(false);
    builder.puzzle = Some(Puzzle::Enhance);
    builder.finish(pen.finish()?.body, Placement::Whole(image))
}
