//! Lists of points, which lie on the 2^64 torus unless they say otherwise, and sheets: lists followed by folds.

use std::io::{self, Write};

use glidefield_model::{Cells, Pattern, Point, Topology};

use super::error::{Cause, ReadError, WriteError};
use super::extras::Extras;
use super::file_format::Format;
use super::limits;
use super::loaded::{Loaded, Placement, Puzzle};
use super::outline::Outline;
use super::pattern_builder::PatternBuilder;
use super::point_syntax::{check_comment, fold_instruction, parse_fold, parse_wide, signed};
use super::remarks::{LineMarks, write_remarks};
use super::text::Text;

/// Reads a list of points `x,y`, which by default lie on the 2^64 torus. With `fold along` lines, the file is a
/// paper-folding puzzle instead.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    // `builder.has_y_first` says that a heading put y before x, and `builder.has_data` that the file is a real pattern
    // even if it has no cells. `Format::Sheet` is a paper-folding puzzle's format.
    let mut cells = Cells::new();
    let mut folds = Vec::new();
    // A coordinate of 2^63 or more wraps to negative in a plain list of points, but is an error in a paper-folding
    // puzzle. The `fold along` lines that show a puzzle come last, so keep the error until the end of the file.
    let mut first_unsigned = None;
    text.each(|line| {
        if line.trimmed().starts_with('#') {
            check_comment(line.trimmed())?;
            return builder.marked_comment(line.trimmed(), line);
        }
        if let Some(comment) = line.comment() {
            builder.remark(comment, line)?;
        }
        if let Some(lines) = fold_instruction(line.uncommented()) {
            folds.push(parse_fold(lines)?);
            if folds.len() > limits::FOLDS {
                return Err(past_limit!("a sheet has at most {} folds", limits::FOLDS));
            }
            return Ok(());
        }
        for [first, second] in parse_wide(line.uncommented()).map_err(Cause::Malformed)? {
            let (x, y) = if builder.has_y_first { (second, first) } else { (first, second) };
            if first_unsigned.is_none()
                && let Err(error) = signed(x.max(y))
            {
                first_unsigned = Some(error.on_line(line.number));
            }
            cells.insert(Point::new(x as i64, y as i64));
            limits::check_blocks(&cells, 0)?;
        }
        Ok(())
    })?;
    // Check whether a file with no points is really a pattern. An empty board that glidefield saved has a metadata
    // comment, which sets `has_data`, and so skips the check.
    if cells.is_empty() && folds.is_empty() && !builder.has_data {
        // A tag with no text, such as the `#R` that Xlife writes for an empty board, does not count as a comment here.
        if builder.extras.name.is_some() || builder.remarks.lines.iter().any(|comment| comment.len() > 1) {
            return Err(malformed!("the file has only comments; is it cut short?"));
        }
        builder.notices.add("the file lists no cells, so the board is empty".into());
    }
    if folds.is_empty() {
        if builder.format == Format::Sheet {
            return Err(malformed!("the sheet has no fold; add a line such as \"fold along x=5\""));
        }
        builder.extras.board.get_or_insert(Topology::Wrap64);
    } else {
        if let Some(error) = first_unsigned {
            return Err(error);
        }
        builder.format = Format::Sheet;
        builder.puzzle = Some(Puzzle::Fold(folds));
    }
    builder.finish(cells.into(), Placement::Stated)
}

/// Writes a line for each live cell: its board coordinates x and y, with `separator` between them.
pub(super) fn write_list(outline: &Outline<'_>, separator: char, out: &mut dyn Write) -> io::Result<()> {
    let corner = outline.corner.wrapped();
    outline.each_run(|x, y, length| {
        for along in 0..length {
            let cell = corner.offset((x + along) as i64, y as i64);
            writeln!(out, "{}{separator}{}", cell.x, cell.y)?;
        }
        Ok(())
    })
}

/// Writes `pattern` as a list of points `x,y`, after its comments and metadata. Returns a warning for the user if the
/// rule, the board, its border or its background is saved only in a comment that other programs ignore.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let outline = Outline::for_file(&pattern.body, Format::Points)?;
    let mut extras = Extras::of(pattern);
    extras.board = match pattern.setting.topology {
        Topology::Plane => Some(Topology::Plane),
        // The 2^64 torus is this format's default board, so name that board only when there are no points. Without the
        // name, such a file could be empty.
        Topology::Wrap64 if outline.size() != (0, 0) => None,
        _ => extras.board,
    };
    write_remarks(pattern, &extras, LineMarks { name: "#N ", comment: "#C" }, out)?;
    write_list(&outline, ',', out)?;
    // Warn of settings that other programs will not see. `false` says that a finite board is among them, since it was
    // not written as a suffix on the rule.
    Ok(extras.notices(false))
}
