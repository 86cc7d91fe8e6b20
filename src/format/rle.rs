//! RLE, as Golly extends it. The data end at `!`, and what follows is a comment, a rule's table or another pattern.

use std::io::{self, Write};

use glidefield_model::rule::RuleSpec;
use glidefield_model::{BigPoint, Pattern, Point, Setting};

use super::error::{ReadError, WriteError};
use super::extras::{Extras, as_golly_grid};
use super::file_format::Format;
use super::header::{self, stray_rule};
use super::label::labelled_rule;
use super::loaded::Loaded;
use super::outline::Outline;
use super::pattern_builder::PatternBuilder;
use super::placing::UnplacedCells;
use super::prose::{data_in_sentence, is_like_cells, is_position, is_title};
use super::remarks::{LineMarks, write_remarks};
use super::rule_resolver::WrittenRule;
use super::rules::starts_rule;
use super::runs::RunLengthReader;
use super::states::States;
use super::strings::{after, is_blank, quoted};
use super::text::{Line, Text};

/// The most characters in a written line of RLE data, as the format asks.
const LINE_WIDTH: usize = 70;
/// The largest coordinate, positive or negative, that Golly can read from RLE.
const GOLLY_REACH: i64 = 1_000_000_000;

/// Whether `lines`, which have no header, look like RLE data and not like the rows of a picture.
pub(super) fn resembles(lines: &[String]) -> bool {
    let Some(first) = lines.first() else { return false };
    let is_made_of = |alphabet: &str| first.chars().all(|c| c.is_ascii_digit() || is_blank(c) || alphabet.contains(c));
    let has_count = first.contains(|c: char| c.is_ascii_digit());
    // A `!` suggests RLE only if the first line has a repeat count, or has the `!` itself. Otherwise the `!` may be a
    // stray character after a text picture.
    let ends: &[char] = if has_count || first.contains('!') { &['$', '!'] } else { &['$'] };
    let ends_run = |line: &String| !line.starts_with(['!', '#']) && line.contains(ends);
    let is_counted = has_count && first.contains('o') && is_made_of("o");
    is_made_of("boBOAa.$!") && (is_counted || first.contains(['b', 'A', 'a']) || lines.iter().any(ends_run))
}

/// What the first line of RLE gives besides cell data: the header's size, and where the data start.
#[derive(Default)]
struct FirstLine {
    size: Option<(u32, u32)>,
    /// The byte offset in the line at which cell data start, if a header or prose comes before them.
    data: Option<usize>,
}

/// Reads the line on which RLE starts: a header, bare data, or a comment or sentence that contains them. Passes the
/// rule and comments to `builder`, and returns the header's size and the offset of the cell data.
fn read_first_line(line: &Line, builder: &mut PatternBuilder) -> Result<FirstLine, ReadError> {
    let content = line.text.trim_start_matches(is_blank);
    let is_comment = content.starts_with(['#', '!']);
    let found = if is_comment { header::within(content) } else { header::find(content) };
    let mut first = FirstLine::default();
    if let Some(found) = found {
        let (size, data) = header::read(&found, line, builder)?;
        first = FirstLine { size, data: Some(data) };
    } else if header::is_on(content) {
        return Err(malformed!("expected a header such as x = 3, y = 3, rule = B3/S23"));
    } else if is_comment || is_title(line.trimmed()) {
        first.data = data_in_sentence(&line.text);
        builder.run_together(&line.text[..first.data.unwrap_or(0)], line)?;
    }
    if is_comment && first.data.is_some() {
        builder
            .notices
            .add(format!("the pattern starts within the comment on line {}, and was read from there", line.number));
    }
    Ok(first)
}

/// The place in a file at which RLE cell data end.
struct DataEnd {
    line: Line,
    /// The byte offset in `line` of the text that follows the cell data.
    epilogue: usize,
    /// Whether the data end with `!`.
    is_closed: bool,
}

/// Reads RLE: an optional header, the cell data, and any comments or embedded rule file after the data.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    // `epilogue` reads the text after the data, and its `labels` are the rules that comments there declare. `builder`
    // collects the rule, name and comments, and `runs.pen` has drawn the cells.
    let Some(line) = text.part()? else { return Err(malformed!("the file has no data")) };
    let FirstLine { size, data } = read_first_line(&line, &mut builder).map_err(|error| error.on_line(line.number))?;
    let mut runs = RunLengthReader::new(builder.settle_rule()?);
    let end = read_data(text, line, data, &mut runs, &mut builder)?;
    check_data(&mut runs, size, &end, &mut builder)?;

    let (_, rows) = runs.pen.extent();
    let lacks_rows = size.is_some_and(|(_, height)| rows < u64::from(height));
    let mut epilogue = Epilogue { lacks_rows, ..Epilogue::default() };
    let last = end.line.number;
    let after_data = end.line.text[end.epilogue..].trim_matches(is_blank);
    epilogue.read(after_data, &end.line, &mut builder).map_err(|error| error.on_line(last))?;
    text.each_with_block_ends(|line| epilogue.read(line.trimmed(), line, &mut builder))?;
    for label in epilogue.labels {
        builder.resolver.label_rule(&label.text, label.line);
    }
    builder.resolver.highest = runs.highest;
    builder.has_data = size.is_some();
    builder.finish_shape(UnplacedCells { size, drawn: None, ..runs.pen.finish().map_err(|error| error.on_line(last))? })
}

/// Feeds RLE cell data to `runs`, from `line` on, and passes comments and rules among them to `builder`. `data` is the
/// byte offset in `line` at which the data start, if a header or prose precedes them. Stops at `!`, at `@RULE`, or at
/// the end of a forum's code block or of the file, and returns that place.
fn read_data(
    text: &mut Text<'_>,
    mut line: Line,
    mut data: Option<usize>,
    runs: &mut RunLengthReader,
    builder: &mut PatternBuilder,
) -> Result<DataEnd, ReadError> {
    let mut is_closed = false;
    let epilogue = loop {
        let content = line.trimmed();
        let is_fresh = data.is_none() && !line.is_continuation;
        if is_fresh && starts_rule(content).is_some() {
            break 0;
        } else if is_fresh && content.starts_with('#') {
            builder.marked_comment(content, &line).map_err(|error| error.on_line(line.number))?;
            // As in Golly, a `#r` line after the RLE header replaces the header's rule.
            runs.set_states(builder.settle_rule()?);
        } else if let Some(rule) = stray_rule(content).filter(|_| is_fresh && !header::is_on(content)) {
            builder.resolver.state_rule(rule, line.number);
            runs.set_states(builder.settle_rule()?);
        } else if let Some(end) = feed(runs, &line, data.take().unwrap_or(0), builder)? {
            is_closed = true;
            break end;
        }
        if line.ends_block && runs.pen.extent() != (0, 0) {
            break line.text.len();
        }
        // Nearly every line of a large file holds only data, and needs none of the tests above. Such lines are read
        // many at a time, so that the fast path seldom has to stop.
        while let Some(joined) = text.join_plain_lines(|bytes| runs.familiar_length(bytes)) {
            feed(runs, &joined, 0, builder)?;
        }
        match text.part()? {
            Some(next) => line = next,
            None => break line.text.len(),
        }
    };
    Ok(DataEnd { line, epilogue, is_closed })
}

/// Refuses RLE data that are cut short or hold stray letters, judging by the `size` that the header claims. Data that
/// merely lack their closing `!`, or that mark live cells with the letters p to z, only give a warning.
fn check_data(
    runs: &mut RunLengthReader,
    size: Option<(u32, u32)>,
    end: &DataEnd,
    builder: &mut PatternBuilder,
) -> Result<(), ReadError> {
    // `runs.mark` is the error held back for the first letter from p to z, and `end.is_closed` says that the closing
    // `!` was found.
    let last = end.line.number;
    runs.check_capitals()?;
    let (columns, rows) = runs.pen.extent();
    let (width, height) = size.map_or((0, 0), |(width, height)| (u64::from(width), u64::from(height)));
    if let Some(mistake) = runs.mark.take() {
        if !end.is_closed || (width > 0 && columns > width) {
            return Err(mistake);
        }
        builder.notices.left_out("letters from p to z, which mark cells, were read as plain live cells".into());
    }
    if !end.is_closed {
        runs.check_ending().map_err(|error| error.on_line(last))?;
        if rows < height || columns < width {
            let mistake = malformed!(
                "the file is cut short: the data have no closing !, \
                 and reach {columns} × {rows} of the header's {width} × {height}"
            );
            return Err(mistake.on_line(last));
        }
        builder.notices.add("the data have no closing !".into());
    }

    Ok(())
}

/// Reads RLE data from byte `start` of `line`, and returns the offset after the closing `!` if it is met. A rule that
/// has a file is normally looked up after the data, but on an error it is looked up at once, so that the message can
/// list the letters of the rule's own states, or name a family whose data differ, as three-dimensional ones do.
fn feed(
    runs: &mut RunLengthReader,
    line: &Line,
    start: usize,
    builder: &mut PatternBuilder,
) -> Result<Option<usize>, ReadError> {
    let error = match runs.feed(line, start) {
        Ok(end) => return Ok(end),
        Err(error) => error,
    };
    if let Some(unsupported) = builder.resolver.unsupported() {
        return Err(unsupported);
    }
    if let Ok(states @ 3..) = builder.count_states()
        && runs.states() == States::ANY
        && let Err(precise) = RunLengthReader::new(States::Many(states)).feed(line, start)
        && precise.line == error.line
        && precise.column == error.column
    {
        return Err(precise);
    }
    Err(error)
}

/// The state of reading the text after the end of RLE data.
#[derive(Default)]
struct Epilogue {
    /// Whether the data had fewer rows than their header says, and nothing has followed them yet.
    lacks_rows: bool,
    has_second_pattern: bool,
    /// The rules declared in comments after the data, as in `Rule: B3/S23`. They are dropped if a second pattern
    /// follows, since they then belong to that pattern.
    labels: Vec<WrittenRule>,
}

impl Epilogue {
    /// Handles a line of `text` after the end of RLE data: part of an embedded rule file, a comment, or the start of a
    /// second pattern, which is skipped with a notice. Fails if cells follow a `!` that came before the last row.
    fn read(&mut self, text: &str, line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        // `self.lacks_rows` says that the data had fewer rows than their header, and `self.labels` collects the rules
        // that comments declare.
        if builder.resolver.take_table(text, line)? || self.has_second_pattern || text.is_empty() {
            return Ok(());
        }
        let may_go_on = std::mem::take(&mut self.lacks_rows) && !text.contains(is_blank);
        let has_signature = ["[M2]", "#Life 1.0", "#MCell"].iter().any(|mark| after(text, mark).is_some());
        if has_signature || after(text, "#P").is_some_and(is_position) || header::find(text).is_some() {
            self.has_second_pattern = true;
            self.labels.clear();
            builder
                .notices
                .left_out(format!("only the first pattern was read; another starts on line {}", line.number));
            return Ok(());
        }
        let unmarked = ["#C", "#D", "#"].into_iter().find_map(|mark| match after(text, mark)? {
            "" => Some(""),
            rest => rest.strip_prefix(' '),
        });
        if unmarked.is_none() && is_like_cells(text) {
            if may_go_on {
                return Err(malformed!("a ! ends the data before the header's last row, yet {} follows", quoted(text)));
            }
            if !builder.notices.partial {
                builder
                    .notices
                    .left_out(format!("only the first pattern was read; line {} has more cells", line.number));
            }
        }
        let comment = unmarked.unwrap_or(text);
        if let Some(rule) = labelled_rule(comment.trim_start_matches(['#', '!'])) {
            self.labels.push(WrittenRule { text: rule.to_owned(), line: line.number });
        }
        builder.remarks.add_from(comment, line)
    }
}

/// The rule with the grid suffix that Golly needs for the board of `setting`, and the shift from the board's
/// coordinates to Golly's, whose grids are centred on the origin.
pub(super) fn for_golly(setting: &Setting) -> (RuleSpec, BigPoint) {
    match as_golly_grid(&setting.topology) {
        Some(grid) => (RuleSpec { rule: setting.rule.clone(), grid: Some(grid) }, grid.extent().min.into()),
        None => (RuleSpec::of(setting), BigPoint::default()),
    }
}

/// Writes `pattern` as RLE, with its position and generation on a `#CXRLE` line. Returns warnings for the user if the
/// board's border or background is saved only in a comment that other programs ignore, or if the cells are too far from
/// the origin for Golly to read.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    // `extras` holds the settings for the metadata comment, and `shift` moves the cells to Golly's coordinates.
    let outline = Outline::for_file(&pattern.body, Format::Rle)?;
    let (rule, shift) = for_golly(&pattern.setting);
    let margin = outline.margin(&pattern.setting);
    let corner = BigPoint { x: &outline.corner.x + shift.x - margin.x, y: &outline.corner.y + shift.y - margin.y };
    let mut extras = Extras { rule: None, ..Extras::of(pattern) };
    let generation = extras.generation.take().map(|generation| format!(" Gen={generation}"));
    if corner != BigPoint::default() || generation.is_some() || rule.grid.is_some() {
        writeln!(out, "#CXRLE Pos={},{}{}", corner.x, corner.y, generation.unwrap_or_default())?;
    }
    write_remarks(pattern, &extras, LineMarks { name: "#N ", comment: "#C" }, out)?;
    write_cells(&outline, margin, &rule, out)?;

    // Warn of settings that other programs will not see. `true` says that a finite board is not among them, since it
    // was also written as a suffix on the rule.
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

/// Writes the RLE header, the run-length data in lines of at most 70 characters, and any embedded rule file. `outline`
/// gives the cells as horizontal runs within their bounding box, and `margin` the empty columns and rows before them.
pub(super) fn write_cells(
    outline: &Outline<'_>,
    margin: Point,
    rule: &RuleSpec,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (width, height) = outline.size();
    writeln!(out, "x = {}, y = {}, rule = {rule:#}", width + margin.x as u128, height + margin.y as u128)?;
    let mut line = Vec::with_capacity(2 * LINE_WIDTH);
    let mut token = |count: u64, symbol: &[u8]| {
        let start = line.len();
        match count {
            0 => return Ok(()),
            1 => {}
            2..=9 => line.push(b'0' + count as u8),
            _ => write!(line, "{count}")?,
        }
        line.extend(symbol);
        if line.len() > LINE_WIDTH {
            out.write_all(&line[..start])?;
            out.write_all(b"\n")?;
            line.drain(..start);
        }
        Ok::<(), io::Error>(())
    };
    let mut column = 0;
    let mut row = 0;
    let has_many_states = rule.rule.states() > 2;
    outline.each_run_of_state(|x, y, length, state| {
        let x = x + margin.x as u64;
        let y = y + margin.y as u64;
        token(y - row, b"$")?;
        token(x - if y == row { column } else { 0 }, if has_many_states { b"." } else { b"b" })?;
        column = x.wrapping_add(length);
        row = y;
        // States 1 to 24 are written A to X. Higher states add a prefix: pA to pX are 25 to 48, qA is 49, and so on.
        let letters = [b'o' + (state - 1) / 24, b'A' + (state - 1) % 24];
        let symbol: &[u8] = if !has_many_states {
            b"o"
        } else if state <= 24 {
            &letters[1..]
        } else {
            &letters
        };
        token(length, symbol)
    })?;
    token(1, b"!")?;
    line.push(b'\n');
    out.write_all(&line)?;
    if let Some(text) = rule.rule.text_to_embed() {
        writeln!(out, "\n{text}")?;
    }
    Ok(())
}
