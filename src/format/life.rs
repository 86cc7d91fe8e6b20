//! Life 1.05, which has blocks of `.` and `*`; Life 1.06, which has a line for each cell; and Xlife's files, from which
//! both come. Like Golly, we read either kind of line in all of them.

use std::io::Write;

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Body, Paint, Pattern, Point, TwoStateRule};

use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::file_format::Format;
use super::label::labelled_rule;
use super::loaded::{Loaded, Placement};
use super::outline::Outline;
use super::pattern_builder::{PatternBuilder, split_tag};
use super::pen::Pen;
use super::prose::is_position;
use super::remarks::{LineMarks, write_remarks};
use super::strings::{after, is_blank, quoted};
use super::text::{Line, Text};
use super::xlife::{Blocks, Include, XlifeBlock};
use super::{limits, plaintext, point_syntax, points};

/// Whether `head`, the first lines of a text with no signature, has Xlife directives that position cells, such as `#I`.
/// The readers of plain pictures and lists would skip those as comments. Xlife is an old Life program. In its files,
/// `#I` includes a sub-pattern, `#B` and `#E` enclose one, `#D` makes points relative, and `#R` and `#P` give an
/// origin.
pub(super) fn is_xlife(head: &[String]) -> bool {
    let has = |tag: &str, is_field: &dyn Fn(&str) -> bool| {
        head.iter().map(|line| split_tag(line)).any(|(found, rest)| found == tag && is_field(rest))
    };
    let is_word = |rest: &str| !rest.is_empty() && !rest.trim_start().contains(is_blank);
    let moves_points = |pair: &[String]| pair[0] == "#D" && is_position(&pair[1]);
    has("#I", &|rest| Include::parse(rest, 0).is_some())
        || (has("#B", &is_word) && has("#E", &str::is_empty))
        || head.windows(2).any(moves_points)
        || (head.iter().any(|line| is_position(line))
            && (has("#R", &is_position) || has("#P", &|rest| rest.is_empty() || is_position(rest))))
}

/// A named Xlife sub-pattern whose `#B` line has been read, but not yet its closing `#E`.
struct OpenBlock {
    name: String,
    /// The file's top-level cells, which are set aside while the sub-pattern is read.
    outer: XlifeBlock,
}

/// The state of reading a Life 1.05, Life 1.06 or Xlife file, line by line.
#[derive(Default)]
struct LifeReader {
    /// The cells being read: those of the open `#B` sub-pattern, or else the file's top-level cells.
    current: XlifeBlock,
    /// The top left cell of the rows that `pen` is drawing.
    corner: Point,
    pen: Pen,
    /// The position to which the coordinates on `x y` lines are added.
    origin: Point,
    /// Whether each `x y` line is relative to the point before it, as after Xlife's `#D`.
    is_relative: bool,
    open_block: Option<OpenBlock>,
    blocks: Blocks,
    /// Whether the file gives its cells' coordinates, and not only their shape.
    stated: bool,
    /// The number of 64 × 64 blocks of cells that Xlife sub-patterns have filled. They count against the file's limit.
    defined_squares: u64,
    /// The line number of the first comment that could instead be a row of cells drawn with `#`.
    first_hash_row: Option<u64>,
    /// Whether a line mixes `.` and `#`, which is a sign that cells are drawn with `#`.
    draws_with_hashes: bool,
    has_cells: bool,
}

fn past_64_bits() -> ReadError {
    malformed!("the block runs past the 64-bit coordinates")
}

impl LifeReader {
    /// Adds the picture rows read so far to the cells, and starts a new picture whose top left cell is at `corner`.
    /// Fails if the rows pass the 64-bit coordinates or take too much memory.
    fn start_rows(&mut self, corner: Point) -> Result<(), ReadError> {
        // `self.pen` has drawn the picture's rows, from the old `self.corner`, and `reach` is their last column and row
        // with a live cell.
        let shape = std::mem::take(&mut self.pen).finish()?;
        let old = std::mem::replace(&mut self.corner, corner);
        if old.x.checked_add_unsigned(shape.reach.column).is_none()
            || old.y.checked_add_unsigned(shape.reach.row).is_none()
        {
            return Err(past_64_bits());
        }
        let Body::Flat(cells) = shape.body else { return Err(past_limit!("the rows' runs take more than 256 MiB")) };
        for (pos, block) in cells.blocks() {
            self.current.cells.paint_block(pos.origin().offset(old.x, old.y), block, Paint::Set);
        }
        Ok(())
    }

    /// Stores any pending picture rows, and resets the origin. If an Xlife sub-pattern (`#B`) is open, stores it under
    /// its name and goes back to the file's top-level cells.
    fn end_block(&mut self) -> Result<(), ReadError> {
        self.start_rows(Point::default())?;
        self.origin = Point::default();
        self.is_relative = false;
        if let Some(OpenBlock { name, outer }) = self.open_block.take() {
            self.blocks.define(name, std::mem::replace(&mut self.current, outer));
        }
        Ok(())
    }

    /// Handles a line that starts with `#` in a Life or Xlife file: a position, the start, end or inclusion of a named
    /// sub-pattern, a rule, or a comment.
    ///
    /// `#P` starts a picture at a position, and `#R x y` sets the origin of points. In Xlife, a bare `#D` makes each
    /// point relative to the last, and a bare `#A` or `#R` ends that. `#B`, `#E` and `#I` begin, end and include a
    /// sub-pattern, and a bare `#N` means Conway's rule.
    fn directive(&mut self, line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        // `self.stated` records that the file gives coordinates.
        let (tag, rest) = split_tag(line.trimmed());
        let rest = rest.trim_start_matches(is_blank);
        let xlife = builder.format == Format::Xlife;
        match tag {
            "#P" | "#p" if rest.is_empty() && !xlife => {}
            "#P" | "#p" => {
                self.start_rows(if rest.is_empty() { Point::default() } else { point_syntax::parse_point(rest)? })?;
                self.stated = true;
            }
            "#R" if is_position(rest) => {
                self.origin = point_syntax::parse_point(rest)?;
                self.is_relative = false;
            }
            "#A" | "#R" | "#D" if xlife && rest.is_empty() => {
                self.origin = Point::default();
                self.is_relative = tag == "#D";
            }
            "#I" if let Some(include) = Include::parse(rest, line.number) => self.current.includes.push(include),
            "#B" if !rest.is_empty() && !rest.contains(is_blank) => {
                self.end_block()?;
                self.open_block = Some(OpenBlock { name: rest.to_owned(), outer: std::mem::take(&mut self.current) });
            }
            "#U" if xlife && labelled_rule(&line.trimmed()[1..]).is_none() => {
                return Err(malformed!(
                    "this line takes the rule from Xlife's file {}, which is not supported",
                    quoted(rest)
                ));
            }
            "#E" if self.open_block.is_some() => self.end_block()?,
            "#N" | "#n" if rest.is_empty() => {
                builder.resolver.state_rule(&TwoStateRule::CONWAY.to_string(), line.number)
            }
            _ => match after(line.trimmed(), "#Life") {
                Some(rest) => builder.after_signature(rest, line)?,
                None => builder.marked_comment(line.trimmed(), line)?,
            },
        }
        Ok(())
    }

    /// Adds the live cell of a line `x y`, counted from the current origin. In relative mode the origin then moves
    /// there.
    fn point(&mut self, text: &str) -> Result<(), ReadError> {
        // `self.stated` records that the file gives coordinates, and not only a shape.
        let offset = point_syntax::parse_point(text)?;
        let x = offset.x.checked_add(self.origin.x).ok_or_else(past_64_bits)?;
        let y = offset.y.checked_add(self.origin.y).ok_or_else(past_64_bits)?;
        self.current.cells.insert(Point::new(x, y));
        if self.is_relative {
            self.origin = Point::new(x, y);
        }
        self.stated = true;
        Ok(())
    }

    /// Reads one line of a Life or Xlife file: a `#` directive or comment, a point `x y`, or a row of a picture. It
    /// notes lines that may be cells drawn with `#`, for a later error. Fails if a second pattern starts.
    fn read_line(&mut self, line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        // `self.defined_squares` counts the blocks of 64 × 64 cells already set aside at `#B` and `#E` lines, which
        // count against the memory limit.
        let content = line.trimmed();
        let held = self.current.cells.block_count() as u64;
        if content.len() > 1 && content.contains('#') && content.bytes().all(|byte| b".#".contains(&byte)) {
            self.draws_with_hashes |= content.contains('.');
            if self.first_hash_row.is_none() && content.starts_with('#') {
                self.first_hash_row = Some(line.number);
            }
        }
        self.has_cells |= !content.starts_with('#');
        if self.has_cells && after(content, "#Life 1.0").is_some() {
            return Err(malformed!("a second pattern starts here; give each a file of its own"));
        }
        if content.starts_with('#') {
            self.directive(line, builder)?;
            if content.starts_with("#B") || content.starts_with("#E") {
                self.defined_squares += held;
            }
        } else if point_syntax::starts_like_point(content) && !content.contains(['.', '*']) {
            self.point(line.uncommented())?;
            if let Some(comment) = line.comment() {
                builder.remark(comment, line)?;
            }
        } else {
            // `true` says that dead cells are drawn as dots, so blanks in the row are only layout.
            plaintext::read_row(line, true, &mut self.pen)?;
            self.pen.rows(1)?;
        }
        limits::check_blocks(&self.current.cells, self.defined_squares)
    }
}

/// Reads a Life 1.05, Life 1.06 or Xlife file, and draws in every named sub-pattern that it includes. Fails if cells
/// seem to be drawn with `#`, or if the file has only sub-patterns that it never includes.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    // `stated` says that the file gives coordinates, and not only a shape.
    let mut reader = LifeReader { stated: builder.format != Format::Life105, ..LifeReader::default() };
    text.each(|line| reader.read_line(line, &mut builder))?;
    if let Some(line) = reader.first_hash_row
        && (reader.draws_with_hashes || (builder.format == Format::Life105 && !reader.has_cells))
    {
        return Err(malformed!("this looks like cells, but # starts a comment here; draw them with *").on_line(line));
    }
    // In Xlife, `#B` starts a sub-pattern, `#E` ends it, and `#I` includes it. A `#B` line with no `#E` after it and no
    // `#I` before it was only a comment.
    if builder.format != Format::Xlife
        && let Some(OpenBlock { name, outer }) = reader.open_block.take_if(|block| block.outer.includes.is_empty())
    {
        reader.current.cells.paint(&outer.cells, Paint::Set);
        builder.remarks.add(&format!("B {name}"))?;
    }
    reader.end_block()?;
    let LifeReader { mut current, mut blocks, stated, .. } = reader;
    builder.notices.partial |= blocks.has_repeats;
    blocks.assemble(&mut current, 0)?;
    if let [first, others @ ..] = &blocks.unused()[..] {
        let more = if others.is_empty() { String::new() } else { format!(", or {} more", others.len()) };
        let unused = format!("no line #I includes its block {}{more}", quoted(first));
        if current.cells.is_empty() {
            return Err(malformed!("the file is a library with no pattern of its own: {unused}"));
        }
        builder.notices.left_out(unused);
    }
    let loose = Placement::Loose { corner: Point::default(), size: None, frame: None };
    builder.finish(current.cells.into(), if stated { Placement::Stated } else { loose })
}

/// Writes `pattern` as Life 1.06, a line `x y` for each live cell. Returns a warning for the user if the board, its
/// border or its background is saved only in a comment that other programs ignore.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    // `extras` holds the settings that go in glidefield's metadata comment.
    let outline = Outline::for_file(&pattern.body, Format::Life106)?;
    let mut extras = Extras::of(pattern);
    let rule: Option<RuleSpec> = extras.rule.take();
    writeln!(out, "#Life 1.06")?;
    write_remarks(pattern, &extras, LineMarks { name: "", comment: "#D" }, out)?;
    if let Some(rule) = rule {
        writeln!(out, "#R {rule:#}")?;
    }
    points::write_list(&outline, ' ', out)?;
    // Warn of settings that other programs will not see. `false` says that a finite board is among them, since it was
    // not written as a suffix on the rule.
    Ok(extras.notices(false))
}
