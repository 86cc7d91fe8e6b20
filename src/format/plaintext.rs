//! Pictures in text: `.cells` files, whose comments start with `!`, bare rows of cells, and David Bell's files.

use std::io::{self, Read, Write};

use glidefield_model::Pattern;

use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::file_format::Format;
use super::loaded::Loaded;
use super::outline::Outline;
use super::pattern_builder::PatternBuilder;
use super::pen::Pen;
use super::prose::is_cursor_move;
use super::remarks::{LineMarks, write_remarks};
use super::runs::lengthen;
use super::strings::is_blank;
use super::text::{Line, Text};

/// Draws `line` as one row of a text picture: `.` is dead, `O`, `*` and the like are live, and a number repeats the
/// next cell. If dead cells are `dotted` (drawn as dots), blanks are only layout; otherwise spaces are dead cells.
pub(super) fn read_row(line: &Line, dotted: bool, pen: &mut Pen) -> Result<(), ReadError> {
    let content = line.trimmed();
    let spaced = content.split(is_blank).all(|word| word.len() <= 1);
    let mut count = None;
    for (at, character) in line.text.trim_end_matches(is_blank).char_indices() {
        let drawn = match character {
            '1'..='9' => lengthen(count, character as u8).map(|longer| count = Some(longer)),
            '0' if count.is_some() => lengthen(count, b'0').map(|longer| count = Some(longer)),
            'O' | 'o' | '*' | '0' | 'X' | 'x' | '#' => pen.run(count.take().unwrap_or(1), true),
            '.' => pen.run(count.take().unwrap_or(1), false),
            // Old pictures save space by writing $ for ten dead cells.
            '$' => pen.run(count.take().unwrap_or(1).saturating_mul(10), false),
            ' ' | '\u{a0}' if !dotted => pen.run(1, false),
            _ if is_blank(character) && (spaced || line.text[..at].chars().rev().take(256).all(is_blank)) => Ok(()),
            _ => return Err(line.unexpected(at, ". for a dead cell, or O or * for a live one")),
        };
        drawn.map_err(|error| line.locate(at, error))?;
    }
    match count {
        Some(_) => Err(malformed!("the row ends in a count; write . for a dead cell and O for a live one")),
        None => Ok(()),
    }
}

/// How far the rows of a picture with dots are indented. That is only layout, unless a row has blanks in place of dots.
#[derive(Default)]
struct Indents {
    /// The largest indent of a row with a dot.
    dotted: usize,
    /// The largest indent of any other row.
    undotted: usize,
    /// The line number of the most indented row that has no dot.
    line: u64,
}

impl Indents {
    /// Records the indent of `line`, if it is the largest so far among rows with dots, or among rows without.
    fn note(&mut self, line: &Line) {
        let indent = line.text.chars().take_while(|&c| is_blank(c)).count();
        if line.text.contains('.') {
            self.dotted = self.dotted.max(indent);
        } else if indent > self.undotted && !line.trimmed().is_empty() {
            self.undotted = indent;
            self.line = line.number;
        }
    }

    /// Fails if a row with no dot is indented further than every row with one, since its blanks may mean dead cells.
    fn check(&self) -> Result<(), ReadError> {
        if self.undotted <= self.dotted {
            return Ok(());
        }
        Err(malformed!("the blanks before this row may be dead cells or only layout; write . for a dead cell")
            .on_line(self.line))
    }
}

/// Reads a text picture, such as a `.cells` file, whose comments start with `!`. `dotted` says that dead cells are
/// drawn as dots; otherwise spaces are dead cells. Fails if a second pattern starts, or if an indent could be either
/// layout or dead cells.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder, dotted: bool) -> Result<Loaded, ReadError> {
    // `builder.has_data` says that the pattern has begun.
    let mut pen = Pen::default();
    let mut indents = Indents::default();
    let mut has_rows = false;
    while let Some(line) = text.line()? {
        match line.trimmed() {
            name if has_rows && builder.extras.name.is_some() && name.starts_with("!Name:") => {
                Err(malformed!("a second pattern starts here; give each a file of its own"))
            }
            comment if comment.starts_with('!') => builder.marked_comment(comment, &line),
            // David Bell's files have commands that move a cursor before the picture. Like Golly, ignore those
            // commands, since they only set the picture's position. A cursor move within the picture would change its
            // shape, and so is an error.
            keys if is_cursor_move(keys) && !builder.has_data => Ok(()),
            keys if is_cursor_move(keys) => Err(malformed!("a move of the cursor within a picture is not supported")),
            row => {
                indents.note(&line);
                has_rows |= !row.is_empty();
                builder.has_data |= has_rows;
                read_row(&line, dotted, &mut pen).and_then(|()| pen.rows(1))
            }
        }
        .map_err(|error| error.on_line(line.number))?;
    }
    if dotted {
        indents.check()?;
    }
    builder.finish_shape(pen.finish()?)
}

/// Writes `pattern` as a `.cells` picture, with `O` for live and `.` for dead. Returns a warning for the user if the
/// rule, the board, its border or its background is saved only in a comment that other programs ignore.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    // `extras` holds the settings for glidefield's metadata comment, and `outline` gives the cells as horizontal runs
    // within their bounding box.
    let outline = Outline::for_file(&pattern.body, Format::Plaintext)?;
    // Write at least one dead cell: with no row at all, a reader might take a comment for the pattern.
    let (width, height) = outline.size().max((1, 1));
    let extras = Extras { position: outline.position(&pattern.setting), ..Extras::of(pattern) };
    let mut remarks = Vec::new();
    write_remarks(pattern, &extras, LineMarks { name: "!Name: ", comment: "!" }, &mut remarks)?;
    // Readers recognise this format by a first line that starts with `!`, so write an empty name if need be.
    out.write_all(if remarks.is_empty() { b"!Name:\n" } else { &remarks })?;

    let mut repeat = |byte: u8, count: u64| match count {
        0..=64 => out.write_all(&[byte; 64][..count as usize]),
        _ => io::copy(&mut io::repeat(byte).take(count), out).map(drop),
    };
    let mut column = 0;
    let mut row = 0;
    let mut draw = |x: u64, y: u64, length: u64| {
        while row < y {
            repeat(b'.', width as u64 - column)?;
            repeat(b'\n', 1)?;
            column = 0;
            row += 1;
        }
        repeat(b'.', x - column)?;
        column = x + length;
        repeat(b'O', length)
    };
    outline.each_run(&mut draw)?;
    // Draw a run of no cells just below the picture. That pads the last row with dead cells, and ends its line.
    draw(0, height as u64, 0)?;
    // Warn of settings that other programs will not see. `false` says that a finite board is among them, since it was
    // not written as a suffix on the rule.
    Ok(extras.notices(false))
}
