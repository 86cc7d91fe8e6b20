//! RLE, as Golly extends it, and as it looks after a forum or an email.

use std::io::{self, Write};

use super::detect::is_title;
use super::draft::{Draft, Shape};
use super::error::{ReadError, WriteError};
use super::extras::{Extras, as_golly_grid};
use super::outline::{Outline, write_remarks};
use super::runs::Runs;
use super::text::{Line, Text, after, is_blank};
use super::{Loaded, points};
use crate::model::rule::RuleSpec;
use crate::model::{BigPoint, Pattern, Setting};

/// The longest line of data that is written, as the format asks.
const WIDTH: usize = 70;
/// The words of a line that are tried as the start of a header. Each try may read the rest of the line.
const TRIES: usize = 16;
/// Golly reads coordinates in RLE up to this size.
const GOLLY_REACH: i64 = 1_000_000_000;

/// `line` without the marks of a quoted email.
pub(super) fn unquoted(line: &str) -> &str {
    line.trim_start_matches(|c| c == '>' || is_blank(c))
}

/// What follows `key =` at the start of `text`, after any separator.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let text = text.trim_start_matches(|c| c == ',' || c == ';' || is_blank(c));
    Some(after(text, key)?.trim_start_matches(is_blank).strip_prefix('=')?.trim_start_matches(is_blank))
}

/// The digits of the field `key` at the start of `text`, and what follows them.
fn size_field<'a>(text: &'a str, key: &str) -> Option<(&'a str, &'a str)> {
    let value = field(text, key)?;
    let end = value.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(value.len());
    (end > 0).then(|| value.split_at(end))
}

/// The width and the height in a header, which may follow other text, and the rest of its line.
fn header(line: &str) -> Option<(&str, &str, &str)> {
    let line = unquoted(line);
    if line.starts_with(['#', '!']) || points::fold_instruction(line).is_some() {
        return None;
    }
    let starts_word = |&at: &usize| !line[..at].ends_with(char::is_alphanumeric);
    line.match_indices(['x', 'X']).map(|(at, _)| at).filter(starts_word).take(TRIES).find_map(|at| {
        let (width, rest) = size_field(&line[at..], "x")?;
        let (height, rest) = size_field(rest, "y")?;
        // In the middle of a sentence, a size alone is only talk.
        let ends = rest.trim_matches(is_blank).is_empty() && !line[..at].ends_with(is_blank);
        (at == 0 || ends || field(rest, "rule").is_some() || rest.contains('$')).then_some((width, height, rest))
    })
}

pub(super) fn has_header(line: &str) -> bool {
    header(line).is_some() || field(line, "x").is_some()
}

/// The rule on a line that has only a header's fields, though not all of them or not in their order.
pub(super) fn stray_rule(line: &str) -> Option<&str> {
    fn past_size(text: &str) -> Option<&str> {
        size_field(text, "x").or_else(|| size_field(text, "y")).map(|(_, rest)| rest)
    }
    let rule = field(std::iter::successors(Some(line), |text| past_size(text)).take(3).last()?, "rule")?;
    let mut commas = rule.match_indices([',', ';', ' ']).map(|(at, _)| at).take(TRIES);
    let end = commas.find(|&at| past_size(&rule[at..]).is_some()).unwrap_or(rule.len());
    Some(rule[..end].trim_end_matches(|c| c == ',' || c == ';' || is_blank(c)))
}

/// Where data with no header start in a sentence, such as `try bo$2bo$3o! some time`.
pub(super) fn data_in_sentence(line: &str) -> Option<usize> {
    let is_data = |word: &&str| {
        let runs = word.split_once('!').map_or("", |(runs, _)| runs);
        runs.contains('$') && runs.contains('o') && runs.chars().all(|c| c.is_ascii_digit() || "bo$".contains(c))
    };
    line.find(line.split(|c| is_blank(c) || "`]:(\"".contains(c)).find(is_data)?)
}

/// Reads a header, and returns its size and the byte at which data follow it, as they do once line ends are lost.
fn read_header(line: &Line, draft: &mut Draft) -> Result<(Option<(u32, u32)>, usize), ReadError> {
    let expected =
        || ReadError::malformed("expected a header such as x = 3, y = 3, rule = B3/S23").on_line(line.number);
    let (width, height, mut rest) = header(&line.text).ok_or_else(expected)?;
    if let Some(rule) = field(rest, "rule") {
        let is_data = |word: &str| word.contains(['$', '!']) || word.len() >= WIDTH - 10;
        let data = rule.match_indices(is_blank).find(|&(at, blank)| {
            rule[at + blank.len()..].split(is_blank).next().is_some_and(|word| is_data(word) && at > "MAP".len() - 1)
        });
        let end = data.map_or(rule.len(), |(at, _)| at);
        draft.state_rule(rule[..end].trim_end_matches(|c| c == ',' || c == ';' || is_blank(c)), line.number);
        rest = &rule[end..];
    } else if let Some(rule) = stray_rule(unquoted(&line.text)) {
        draft.state_rule(rule, line.number);
    }
    let rest = rest.trim_start_matches(|c| c == ',' || c == ';' || is_blank(c));
    Ok((width.parse().ok().zip(height.parse().ok()), line.text.len() - rest.len()))
}

pub(super) fn read(text: &mut Text<'_>, mut draft: Draft) -> Result<Loaded, ReadError> {
    let mut next = text.part()?;
    let (size, mut data) = match &next {
        Some(line) if has_header(&line.text) => read_header(line, &mut draft).map(|(size, at)| (size, Some(at)))?,
        Some(line) if is_title(line.trimmed()) => (None, data_in_sentence(&line.text)),
        _ => (None, None),
    };
    let mut runs = Runs::new(draft.settle_rule()?);
    let (mut last, mut closed) = (0, false);
    while let Some(line) = next.filter(|_| !closed) {
        last = line.number;
        let content = if line.skipped == 0 { unquoted(&line.text) } else { &line.text };
        let rule = stray_rule(content).filter(|_| !has_header(content));
        let start = data.take().unwrap_or(line.text.len() - content.len());
        runs.pen.read = text.stored();
        if content.starts_with('#') {
            draft.marked_comment(content.trim_end_matches(is_blank), last).map_err(|error| error.on_line(last))?;
            // As in Golly, `#r` after the header replaces its rule.
            runs.states = draft.settle_rule()?;
        } else if let Some(rule) = rule {
            draft.state_rule(rule, last);
            runs.states = draft.settle_rule()?;
        } else if let Some(end) = runs.feed(&line, start)? {
            closed = true;
            draft.prose(line.text[end..].trim_matches(is_blank))?;
        }
        next = if closed { None } else { text.part()? };
    }
    if runs.odd_letters {
        draft.notice("letters from p to y were read as live cells, as Golly reads them".into());
    }
    match (closed, runs.dangles()) {
        (true, _) => read_epilogue(text, &mut draft)?,
        (false, true) => {
            return Err(ReadError::malformed("the data stop after a count; the file is cut short").on_line(last));
        }
        (false, false) => draft.notice("the data have no closing !, so the file may be cut short".into()),
    }
    draft.finish_shape(Shape { size, ..runs.pen.finish() })
}

/// Keeps the text after the data as comments, up to any second pattern.
fn read_epilogue(text: &mut Text<'_>, draft: &mut Draft) -> Result<(), ReadError> {
    let mut second = false;
    text.each(|line, _| {
        let content = unquoted(line.trimmed());
        if !second && header(content).is_some() {
            second = true;
            draft.notice(format!("only the first pattern was read; another starts on line {}", line.number));
        }
        match after(content, "#C ").or(after(content, "# ")) {
            _ if second => Ok(()),
            Some(comment) => draft.comment(comment),
            None => draft.prose(content),
        }
    })
}

/// The rule as Golly needs it to run a board, and where Golly has that board's top left cell.
pub(super) fn for_golly(setting: &Setting) -> (RuleSpec, BigPoint) {
    match as_golly_grid(&setting.topology) {
        Some(grid) => (RuleSpec { rule: setting.rule, grid: Some(grid) }, grid.extent().min.into()),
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
    write_cells(&outline, &rule, out)?;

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

/// Writes the header and the data.
pub(super) fn write_cells(outline: &Outline<'_>, rule: &RuleSpec, out: &mut dyn Write) -> io::Result<()> {
    let (width, height) = outline.size();
    writeln!(out, "x = {width}, y = {height}, rule = {rule}")?;
    let mut line = Vec::with_capacity(2 * WIDTH);
    let mut token = |count: u64, symbol: u8| {
        let start = line.len();
        match count {
            0 => return Ok(()),
            1 => {}
            2..=9 => line.push(b'0' + count as u8),
            _ => write!(line, "{count}")?,
        }
        line.push(symbol);
        if line.len() > WIDTH {
            out.write_all(&line[..start])?;
            out.write_all(b"\n")?;
            line.drain(..start);
        }
        Ok::<(), io::Error>(())
    };
    let (mut column, mut row) = (0, 0);
    outline.each_run(|x, y, length| {
        token(y - row, b'$')?;
        token(x - if y == row { column } else { 0 }, b'b')?;
        (column, row) = (x.wrapping_add(length), y);
        token(length, b'o')
    })?;
    token(1, b'!')?;
    line.push(b'\n');
    out.write_all(&line)
}
