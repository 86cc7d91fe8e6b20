//! Image-enhancement inputs: a table of 512 `.` and `#`, on one line or several, then an image on a dark plane.

use super::draft::Draft;
use super::error::ReadError;
use super::runs::Pen;
use super::text::{Line, Text, is_blank};
use super::{Loaded, Placement, Puzzle};
use crate::model::rule::RuleSpec;
use crate::model::{Point, Rect, Rule};

const TABLE: usize = 512;

/// Whether `lines` start with about a table's worth of `.` and `#` that is set apart from what follows.
pub(super) fn resembles(lines: &[String]) -> bool {
    let mut rows = lines.iter().enumerate().filter(|(_, line)| !line.is_empty()).peekable();
    let mut length = 0;
    while let Some((at, row)) = rows.next().filter(|(_, row)| row.starts_with(['.', '#']) && !row.contains(['O', '*']))
    {
        length += row.len();
        if length >= TABLE - 32 {
            let apart = match rows.peek() {
                Some((next, image)) => *next > at + 1 || (length == TABLE && image.len() != row.len()),
                None => row.len() == length,
            };
            if apart || length >= TABLE {
                return apart && length <= TABLE + 32;
            }
        }
    }
    false
}

/// The pixels on a line, or none if it is a comment.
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

fn read_table(text: &mut Text<'_>) -> Result<Rule, ReadError> {
    let (mut table, mut last, mut double_spaced) = (Vec::new(), None, false);
    while table.len() < TABLE
        && let Some(line) = text.line()?
    {
        let row = pixels(&line)?;
        if !row.is_empty() {
            last = Some(line.number);
            table.extend(row);
        } else if table.len() > TABLE / 2 && !double_spaced {
            break;
        } else {
            double_spaced = !table.is_empty();
        }
    }
    if table.len() != TABLE {
        let mistake = format!("the rule's table must have {TABLE} characters, and this one has {}", table.len());
        return Err(ReadError { line: last, ..ReadError::malformed(mistake) });
    }
    Ok(Rule::from_fn(|index| table[index]))
}

pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let rule = read_table(text)?;
    let (mut pen, mut width, mut height) = (Pen::default(), None, 0);
    let mut first = 0;
    text.each(|line, read| {
        let row = pixels(line)?;
        if row.is_empty() {
            return Ok(());
        }
        first = if height == 0 { line.number } else { first };
        let width = *width.get_or_insert(row.len());
        if row.len() != width {
            return Err(malformed!(
                "this row has {} pixels, but the image's first, on line {first}, has {width}",
                row.len()
            ));
        }
        (pen.read, height) = (read, height + 1);
        row.into_iter().try_for_each(|lit| pen.run(1, lit))?;
        pen.rows(1)
    })?;
    let image = Rect::sized(Point::default(), width.unwrap_or(0) as u64, height);
    let image = image.ok_or_else(|| malformed!("no image follows the rule's table"))?;
    draft.extras.rule = Some(RuleSpec { rule: rule.into(), grid: None });
    (draft.extras.background, draft.puzzle) = (Some(false), Some(Puzzle::Enhance));
    draft.finish(pen.finish()?.body, Placement::Whole(image))
}
