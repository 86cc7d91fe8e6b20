//! RLE, as Golly extends it, and as it looks after a forum or an email.

use std::io::{self, Write};

use super::detect::is_title;
use super::draft::Draft;
use super::error::{ReadError, WriteError};
use super::extras::{Extras, as_golly_grid};
use super::header::{self, stray_rule, unquoted};
use super::outline::{Outline, write_remarks};
use super::placing::Shape;
use super::runs::Runs;
use super::stream::Counted;
use super::text::{Line, Text, after, is_blank};
use super::{Format, Loaded, limits};
use crate::model::rule::RuleSpec;
use crate::model::{BigPoint, Pattern, Setting};

/// The longest line of data that is written, as the format asks.
const WIDTH: usize = 70;
/// Golly reads coordinates in RLE up to this size.
const GOLLY_REACH: i64 = 1_000_000_000;

/// Where data with no header start in a sentence, such as `try bo$2bo$3o! some time`.
pub(super) fn data_in_sentence(line: &str) -> Option<usize> {
    let is_data = |word: &&str| {
        let runs = word.split_once('!').map_or("", |(runs, _)| runs);
        runs.contains('$') && runs.contains('o') && runs.chars().all(|c| c.is_ascii_digit() || "bo$".contains(c))
    };
    line.find(line.split(|c| is_blank(c) || "`]:(\"".contains(c)).find(is_data)?)
}

/// Reads from the first line that is no comment, or from a comment that has swallowed the header.
pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let mut next = text.part()?;
    let (mut size, mut data) = (None, None);
    if let Some(line) = &next {
        let commented = unquoted(&line.text).starts_with(['#', '!']);
        let found = if commented { header::within(unquoted(&line.text)) } else { header::find(&line.text) };
        if let Some(found) = found {
            let (stated, at) = header::read(&found, line, &mut draft).map_err(|error| error.on_line(line.number))?;
            (size, data) = (stated, Some(at));
        } else if header::is_on(&line.text) {
            return Err(malformed!("expected a header such as x = 3, y = 3, rule = B3/S23").on_line(line.number));
        } else if commented || is_title(line.trimmed()) {
            data = data_in_sentence(&line.text);
            draft.run_together(&line.text[..data.unwrap_or(0)], line)?;
        }
        if commented && data.is_some() {
            draft.notice(format!(
                "the pattern starts within the comment on line {}, and was read from there",
                line.number
            ));
        }
    }
    let mut runs = Runs::new(draft.settle_rule()?);
    let (mut last, mut closed, mut second) = (0, false, false);
    while let Some(line) = next.filter(|_| !closed) {
        last = line.number;
        let content = if line.skipped == 0 { unquoted(&line.text) } else { &line.text };
        let rule = stray_rule(content).filter(|_| data.is_none() && !header::is_on(content));
        let is_comment = data.is_none() && content.starts_with('#');
        let start = data.take().unwrap_or(line.text.len() - content.len());
        runs.pen.read = text.stored();
        if is_comment {
            draft.marked_comment(content.trim_end_matches(is_blank), &line).map_err(|error| error.on_line(last))?;
            // As in Golly, `#r` after the header replaces its rule.
            runs.states = draft.settle_rule()?;
        } else if let Some(rule) = rule {
            draft.state_rule(rule, last);
            runs.states = draft.settle_rule()?;
        } else if let Some(end) = runs.feed(&line, start)? {
            closed = true;
            second = epilogue(line.text[end..].trim_matches(is_blank), &line, false, &mut draft)?;
        }
        next = if closed { None } else { text.part()? };
    }
    if runs.odd_letters {
        draft.left_out("letters from p to z, which mark cells, were read as plain live cells".into());
    }
    match (closed, runs.dangles()) {
        (true, _) => text.each(|line, _| {
            epilogue(unquoted(line.trimmed()), line, second, &mut draft).map(|started| second = started)
        })?,
        (false, true) => {
            return Err(malformed!("the data stop after a count; the file is cut short").on_line(last));
        }
        (false, false) => draft.notice("the data have no closing !, so the file may be cut short".into()),
    }
    draft.ruling.highest = runs.highest;
    draft.has_data = size.is_some_and(|size| size.0 == 0 || size.1 == 0);
    runs.pen.read = text.stored();
    draft.finish_shape(Shape { size, drawn: None, ..runs.pen.finish().map_err(|error| error.on_line(last))? })
}

/// Keeps `text`, which comes after the data, as a comment, unless a `second` pattern has started. Returns whether one has.
fn epilogue(text: &str, line: &Line, second: bool, draft: &mut Draft) -> Result<bool, ReadError> {
    if draft.take_table(text, line)? || second {
        return Ok(second);
    } else if header::find(text).is_some()
        || ["[M2]", "#Life 1.0", "#MCell"].iter().any(|mark| after(text, mark).is_some())
    {
        draft.left_out(format!("only the first pattern was read; another starts on line {}", line.number));
        return Ok(true);
    } else {
        match ["#C", "#"]
            .into_iter()
            .find_map(|mark| after(text, mark).filter(|rest| rest.is_empty() || rest.starts_with(' ')))
        {
            Some(comment) => draft.remarks.add_from(comment.strip_prefix(' ').unwrap_or(comment), line)?,
            None => {
                draft.prose(text.strip_prefix('#').filter(|rest| after(rest, "R ").is_some()).unwrap_or(text), line)?
            }
        }
    }
    Ok(second)
}

/// The rule as Golly needs it to run a board, and where Golly has that board's top left cell.
pub(super) fn for_golly(setting: &Setting) -> (RuleSpec, BigPoint) {
    match as_golly_grid(&setting.topology) {
        Some(grid) => (RuleSpec { rule: setting.rule.clone(), grid: Some(grid) }, grid.extent().min.into()),
        None => (RuleSpec::of(setting), BigPoint::default()),
    }
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let outline = Outline::of(&pattern.body)?;
    let (rule, shift) = for_golly(&pattern.setting);
    let corner = BigPoint { x: &outline.corner.x + shift.x, y: &outline.corner.y + shift.y };
    let mut extras = Extras { rule: None, ..Extras::of(&pattern.setting) };
    let generation = extras.generation.take().map(|generation| format!(" Gen={generation}"));
    if corner != BigPoint::default() || generation.is_some() || rule.grid.is_some() {
        writeln!(out, "#CXRLE Pos={},{}{}", corner.x, corner.y, generation.unwrap_or_default())?;
    }
    write_remarks(pattern, &extras, ("#N ", "#C"), out)?;
    let mut counted = Counted(out, 0);
    write_cells(&outline, &rule, &mut counted)?;
    if !outline.fits_in(limits::run_blocks(counted.1)) {
        return Err(WriteError::Limit { format: Format::Rle, limit: "4 GiB of cells in long runs" });
    }

    let mut notices = extras.notices(true);
    let (width, height) = outline.size();
    let near = |cell: &BigPoint| {
        cell.to_point().is_some_and(|at| at.x.abs_diff(0).max(at.y.abs_diff(0)) <= GOLLY_REACH as u64)
    };
    if !near(&corner) || !near(&BigPoint { x: &corner.x + width, y: &corner.y + height }) {
        notices.push("Golly cannot read RLE that reaches past ±10^9, but it can read this pattern as .mc".into());
    }
    Ok(notices)
}

/// Writes the header, the data, and any rule that goes with them.
pub(super) fn write_cells(outline: &Outline<'_>, rule: &RuleSpec, out: &mut dyn Write) -> io::Result<()> {
    let (width, height) = outline.size();
    writeln!(out, "x = {width}, y = {height}, rule = {rule}")?;
    let mut line = Vec::with_capacity(2 * WIDTH);
    let mut token = |count: u64, symbol: &[u8]| {
        let start = line.len();
        match count {
            0 => return Ok(()),
            1 => {}
            2..=9 => line.push(b'0' + count as u8),
            _ => write!(line, "{count}")?,
        }
        line.extend(symbol);
        if line.len() > WIDTH {
            out.write_all(&line[..start])?;
            out.write_all(b"\n")?;
            line.drain(..start);
        }
        Ok::<(), io::Error>(())
    };
    let (mut column, mut row) = (0, 0);
    let many = rule.rule.states() > 2;
    outline.each_run_of_state(|x, y, length, state| {
        token(y - row, b"$")?;
        token(x - if y == row { column } else { 0 }, if many { b"." } else { b"b" })?;
        (column, row) = (x.wrapping_add(length), y);
        let letters = [b'o' + (state - 1) / 24, b'A' + (state - 1) % 24];
        token(
            length,
            match state {
                _ if !many => b"o",
                ..=24 => &letters[1..],
                _ => &letters,
            },
        )
    })?;
    token(1, b"!")?;
    line.push(b'\n');
    out.write_all(&line)?;
    rule.rule.text_to_embed().map_or(Ok(()), |text| writeln!(out, "\n{text}"))
}
