//! Life 1.05, which has blocks of `.` and `*`, and Life 1.06, which has a line for each cell. Like Golly, we read
//! either kind of line in both.

use std::io::Write;

use super::draft::{Draft, split_tag};
use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::outline::write_remarks;
use super::runs::Pen;
use super::text::{Text, after};
use super::{Format, Loaded, Placement, limits, plaintext, points};
use crate::model::rule::RuleSpec;
use crate::model::{Cells, Paint, Pattern, Point, Rule};

pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let mut cells = Cells::new();
    let (mut corner, mut pen) = (Point::default(), Pen::default());
    let mut stated = draft.format == Format::Life106;
    text.each(|line, read| {
        let content = line.trimmed();
        let (tag, rest) = split_tag(content);
        if tag.eq_ignore_ascii_case("#P") {
            if !rest.is_empty() {
                draw(&mut cells, corner, std::mem::take(&mut pen))?;
                (corner, stated) = (points::parse_one(rest)?, true);
            }
        } else if content.eq_ignore_ascii_case("#N") {
            draft.state_rule(&Rule::CONWAY.to_string(), line.number);
        } else if content.starts_with('#') {
            if after(content, "#Life").is_none() {
                draft.marked_comment(content, line.number)?;
            }
        } else if points::starts_like_one(content) && !content.contains(['.', '*']) {
            cells.insert(points::parse_one(line.uncommented())?);
            stated = true;
        } else {
            pen.read = read;
            plaintext::read_row(line, true, &mut pen)?;
            pen.rows(1)?;
        }
        limits::check_blocks(&cells, 0, read)
    })?;
    draw(&mut cells, corner, pen)?;
    let loose = Placement::Loose { corner: Point::default(), size: None };
    draft.finish(cells.into(), if stated { Placement::Stated } else { loose })
}

/// Adds a finished block to `cells`.
fn draw(cells: &mut Cells, corner: Point, pen: Pen) -> Result<(), ReadError> {
    let shape = pen.finish();
    if corner.x.checked_add_unsigned(shape.reach.0).and(corner.y.checked_add_unsigned(shape.reach.1)).is_none() {
        return Err(ReadError::malformed("the block runs past the 64-bit coordinates"));
    }
    for (pos, block) in shape.cells.blocks() {
        cells.paint_block(pos.origin().offset(corner.x, corner.y), block, Paint::Set);
    }
    Ok(())
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let outline = points::listable(pattern, Format::Life106)?;
    let mut extras = Extras::of(&pattern.setting);
    let rule: Option<RuleSpec> = extras.rule.take();
    writeln!(out, "#Life 1.06")?;
    write_remarks(pattern, &extras, ("", "#D"), out)?;
    if let Some(rule) = rule {
        writeln!(out, "#R {rule}")?;
    }
    points::write_list(&outline, ' ', out)?;
    Ok(extras.notices(false))
}
