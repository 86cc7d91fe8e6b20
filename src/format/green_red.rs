//! Green vs. Red inputs: `X, Y`, then Y rows of X digits, then `x, y, N`.

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Border, Point, Topology, TwoStateRule};
use num_bigint::BigUint;

use super::error::ReadError;
use super::loaded::{Loaded, Placement, Puzzle};
use super::pattern_builder::PatternBuilder;
use super::pen::Pen;
use super::strings::{big_number, is_blank, quoted};
use super::text::{Line, Text};

fn is_separator(character: char) -> bool {
    is_blank(character) || matches!(character, ',' | ';' | '"')
}

/// Splits `line`, up to any `#` comment, into at most four fields. No line needs more than the three of `x, y, N`, so a
/// fourth shows that there are too many.
fn fields(line: &str) -> Vec<&str> {
    line.split('#').next().unwrap_or_default().split(is_separator).filter(|field| !field.is_empty()).take(4).collect()
}

/// Whether `lines` look like a Green vs. Red puzzle and not a list of points: a size `X, Y`, and then a row of binary
/// digits, or a row and a closing `x, y, N`.
pub(super) fn resembles(lines: &[String]) -> bool {
    let mut rows = lines.iter().map(|line| fields(line)).filter(|fields| !fields.is_empty());
    let is_size = |fields: Vec<&str>| fields.len() == 2 && fields.iter().all(|side| side.parse::<u32>().is_ok());
    let binary = |fields: &[&str]| fields.concat().bytes().all(|digit| matches!(digit, b'0' | b'1'));
    rows.next().is_some_and(is_size)
        && rows.next().is_some_and(|second| {
            let ends_with_question =
                rows.next_back().is_some_and(|last| last.len() == 3 && last[0].parse::<u32>().is_ok());
            if binary(&second) {
                ends_with_question || (second.len() == 1 && second[0].len() > 1)
            } else {
                ends_with_question && second.len() == 1
            }
        })
}

/// The next line that is neither blank nor a comment, or `None` at the end. Skipped comments go to `builder`.
fn next_content_line(text: &mut Text<'_>, builder: &mut PatternBuilder) -> Result<Option<Line>, ReadError> {
    while let Some(line) = text.line()? {
        if !line.uncommented().trim_matches(is_separator).is_empty() {
            return Ok(Some(line));
        } else if line.trimmed().starts_with('#') {
            builder.marked_comment(line.trimmed(), &line)?;
        }
    }
    Ok(None)
}

/// Parses a grid's width and height, written as `X, Y` or `XxY`.
fn parse_size(line: &str) -> Result<(u32, u32), ReadError> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=Topology::MAX_SIDE).contains(side));
    let size = if let [width, height] = fields(&line.replace(['x', 'X'], ","))[..] {
        side(width).zip(side(height))
    } else {
        None
    };
    size.ok_or_else(|| {
        malformed!("expected the width and height, X, Y, each from 1 to 2,000,000,000, found {}", quoted(line))
    })
}

/// Draws one row of exactly `width` digits, 0 for dead (red) and 1 for live (green), and moves `pen` to the next row.
fn read_row(line: &Line, width: u32, pen: &mut Pen) -> Result<(), ReadError> {
    let indent = line.text.len() - line.text.trim_start_matches(is_blank).len();
    let mut length = 0;
    for (at, digit) in line.uncommented().char_indices().filter(|&(_, c)| !is_separator(c)) {
        if !matches!(digit, '0' | '1') {
            return Err(line.unexpected(indent + at, "0 (red) or 1 (green)"));
        }
        pen.run(1, digit == '1')?;
        length += 1;
    }
    if length != width {
        return Err(malformed!("this row has {length} cells, but the grid is {width} wide"));
    }
    pen.rows(1)
}

/// Parses a Green vs. Red puzzle's last line, `x, y, N`: the cell to watch, which must be on the `width` × `height`
/// grid, and the number of generations.
fn parse_question(line: &str, width: u32, height: u32) -> Result<Puzzle, ReadError> {
    let [x, y, generations] = fields(line)[..] else {
        return Err(malformed!(
            "after the {height} rows, expected the cell and the generations, x, y, N, found {}",
            quoted(line)
        ));
    };
    let x: i128 = big_number(x, "the cell's column")?;
    let y: i128 = big_number(y, "the cell's row")?;
    if !(0..width.into()).contains(&x) || !(0..height.into()).contains(&y) {
        return Err(malformed!(
            "the cell {x},{y} is off the {width} × {height} grid, whose columns and rows count from 0"
        ));
    }
    let generations: BigUint = big_number(generations, "N, a number of generations from 0 up")?;
    Ok(Puzzle::GreenRed { cell: Point::new(x as i64, y as i64), generations })
}

/// Reads a Green vs. Red puzzle: the size `X, Y`, then Y rows of X digits, then `x, y, N` (a cell to watch and a number
/// of generations). Lines with words after that become comments. Green vs. Red is the rule B36/S236 on a bounded board.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    // `builder` collects the file's comments and settings (`extras`), and `pen` draws its cells row by row.
    let mut line =
        next_content_line(text, &mut builder)?.ok_or_else(|| malformed!("the width and height, X, Y, are missing"))?;
    let (width, height) = parse_size(line.uncommented()).map_err(|error| error.on_line(line.number))?;
    let mut pen = Pen::default();
    for row in 0..height {
        let short = |line: &Line| malformed!("the grid has {row} rows, but should have {height}").on_line(line.number);
        line = next_content_line(text, &mut builder)?.ok_or_else(|| short(&line))?;
        if let Err(error) = read_row(&line, width, &mut pen) {
            // A line with two commas is probably the puzzle's last line, `x, y, N` (a cell to watch and a number of
            // generations), which has come before all the grid's rows.
            let is_question = line.text.matches(',').count() == 2;
            return Err(if is_question { short(&line) } else { error.on_line(line.number) });
        }
    }
    let missing = || malformed!("the cell and the generations, x, y, N, should follow this row").on_line(line.number);
    let line = next_content_line(text, &mut builder)?.ok_or_else(missing)?;
    builder.puzzle =
        Some(parse_question(line.uncommented(), width, height).map_err(|error| error.on_line(line.number))?);
    while let Some(line) = next_content_line(text, &mut builder)? {
        if !line.text.contains(char::is_alphabetic) {
            return Err(malformed!("unexpected {} after x, y, N", quoted(line.trimmed())).on_line(line.number));
        }
        builder.prose(line.trimmed(), &line)?;
    }
    let board = Topology::Bounded { width, height, border: Border::Dead };
    builder.extras.rule = Some(RuleSpec { rule: TwoStateRule::GREEN_RED.into(), grid: None });
    builder.extras.board = Some(board);
    builder.finish(pen.finish()?.body, Placement::Whole(board.extent()))
}
