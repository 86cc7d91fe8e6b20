//! Life 1.05, which has blocks of `.` and `*`; Life 1.06, which has a line for each cell; and Xlife's files, from which
//! both come. Like Golly, we read either kind of line in all of them.

use std::io::Write;

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Body, Paint, Pattern, Point, TwoStateRule};

use super::error::{ReadError, WriteError};
use super::extras::Extras;
use super::label::labelled_rule;
use super::outline::{Outline, write_remarks};
use super::pattern_builder::{PatternBuilder, split_tag};
use super::prose::is_position;
use super::runs::Pen;
use super::text::{Line, Text, after, is_blank, quoted};
use super::xlife::{Blocks, Include, XlifeBlock};
use super::{Format, Loaded, Placement, limits, plaintext, points};

/// Whether a text with no signature has lines that place cells, which a reader of one picture or one list would skip.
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

/// Where the lines of cells go.
#[derive(Default)]
struct LifeReader {
    part: XlifeBlock,
    /// The top left cell of the rows, and those that have been drawn.
    corner: Point,
    pen: Pen,
    /// The cell from which points count, and whether each moves it on.
    origin: (Point, bool),
    /// The name of the block that is being defined, and the file's own cells meanwhile.
    outer: Option<(String, XlifeBlock)>,
    blocks: Blocks,
    stated: bool,
}

fn past_64_bits() -> ReadError {
    malformed!("the block runs past the 64-bit coordinates")
}

impl LifeReader {
    /// Adds the rows so far to the cells, and starts anew at `corner`.
    fn start_rows(&mut self, corner: Point) -> Result<(), ReadError> {
        let (shape, old) = (std::mem::take(&mut self.pen).finish()?, std::mem::replace(&mut self.corner, corner));
        old.x
            .checked_add_unsigned(shape.reach.0)
            .and(old.y.checked_add_unsigned(shape.reach.1))
            .ok_or_else(past_64_bits)?;
        let Body::Flat(cells) = shape.body else { return Err(past_limit!("the rows' runs take more than 256 MiB")) };
        for (pos, block) in cells.blocks() {
            self.part.cells.paint_block(pos.origin().offset(old.x, old.y), block, Paint::Set);
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<(), ReadError> {
        self.start_rows(Point::default())?;
        self.origin = Default::default();
        if let Some((name, outer)) = self.outer.take() {
            self.blocks.define(name, std::mem::replace(&mut self.part, outer));
        }
        Ok(())
    }

    fn directive(&mut self, line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        let (tag, rest) = split_tag(line.trimmed());
        let (rest, xlife) = (rest.trim_start_matches(is_blank), builder.format == Format::Xlife);
        match tag {
            "#P" | "#p" if rest.is_empty() && !xlife => {}
            "#P" | "#p" => {
                self.start_rows(if rest.is_empty() { Point::default() } else { points::parse_one(rest)? })?;
                self.stated = true;
            }
            "#R" if is_position(rest) => self.origin = (points::parse_one(rest)?, false),
            "#A" | "#R" | "#D" if xlife && rest.is_empty() => self.origin = (Point::default(), tag == "#D"),
            "#I" if let Some(include) = Include::parse(rest, line.number) => self.part.includes.push(include),
            "#B" if !rest.is_empty() && !rest.contains(is_blank) => {
                self.end_block()?;
                self.outer = Some((rest.to_owned(), std::mem::take(&mut self.part)));
            }
            "#U" if xlife && labelled_rule(&line.trimmed()[1..]).is_none() => {
                return Err(malformed!(
                    "this line takes the rule from Xlife's file {}, which is not supported",
                    quoted(rest)
                ));
            }
            "#E" if self.outer.is_some() => self.end_block()?,
            "#N" | "#n" if rest.is_empty() => builder.state_rule(&TwoStateRule::CONWAY.to_string(), line.number),
            _ => match after(line.trimmed(), "#Life") {
                Some(rest) => builder.after_signature(rest, line)?,
                None => builder.marked_comment(line.trimmed(), line)?,
            },
        }
        Ok(())
    }

    fn point(&mut self, text: &str) -> Result<(), ReadError> {
        let (Point { x, y }, (origin, moves)) = (points::parse_one(text)?, self.origin);
        let (x, y) = x.checked_add(origin.x).zip(y.checked_add(origin.y)).ok_or_else(past_64_bits)?;
        self.part.cells.insert(Point::new(x, y));
        (self.origin.0, self.stated) = (if moves { Point::new(x, y) } else { origin }, true);
        Ok(())
    }
}

pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut reader = LifeReader { stated: builder.format != Format::Life105, ..LifeReader::default() };
    // Each block's cells count against the file's limit.
    let mut defined = 0;
    // The first comment that could be a row of `#`, and whether there is any sign that cells are drawn so.
    let (mut hashes, mut drawn_so, mut has_cells) = (None, false, false);
    text.each(|line| {
        let (content, held) = (line.trimmed(), reader.part.cells.block_count() as u64);
        if content.len() > 1 && content.contains('#') && content.bytes().all(|byte| b".#".contains(&byte)) {
            drawn_so |= content.contains('.');
            hashes = hashes.or(content.starts_with('#').then_some(line.number));
        }
        has_cells |= !content.starts_with('#');
        if has_cells && after(content, "#Life 1.0").is_some() {
            return Err(malformed!("a second pattern starts here; give each a file of its own"));
        }
        if content.starts_with('#') {
            reader.directive(line, &mut builder)?;
            defined += if content.starts_with("#B") || content.starts_with("#E") { held } else { 0 };
        } else if points::starts_like_one(content) && !content.contains(['.', '*']) {
            reader.point(line.uncommented())?;
            if let Some(comment) = line.comment() {
                builder.remark(comment, line)?;
            }
        } else {
            plaintext::read_row(line, true, &mut reader.pen)?;
            reader.pen.rows(1)?;
        }
        limits::check_blocks(&reader.part.cells, defined)
    })?;
    if let Some(line) = hashes.filter(|_| drawn_so || (builder.format == Format::Life105 && !has_cells)) {
        return Err(malformed!("this looks like cells, but # starts a comment here; draw them with *").on_line(line));
    }
    // With no #E and no #I, a line #B was only a remark.
    if builder.format != Format::Xlife
        && let Some((name, outer)) = reader.outer.take_if(|(_, outer)| outer.includes.is_empty())
    {
        reader.part.cells.paint(&outer.cells, Paint::Set);
        builder.remarks.add(&format!("B {name}"))?;
    }
    reader.end_block()?;
    let LifeReader { mut part, mut blocks, stated, .. } = reader;
    builder.partial |= blocks.has_repeats;
    blocks.assemble(&mut part, 0)?;
    if let [first, others @ ..] = &blocks.unused()[..] {
        let more = if others.is_empty() { String::new() } else { format!(", or {} more", others.len()) };
        let unused = format!("no line #I includes its block {}{more}", quoted(first));
        if part.cells.is_empty() {
            return Err(malformed!("the file is a library with no pattern of its own: {unused}"));
        }
        builder.left_out(unused);
    }
    let loose = Placement::Loose { corner: Point::default(), size: None, frame: None };
    builder.finish(part.cells.into(), if stated { Placement::Stated } else { loose })
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let outline = Outline::for_file(&pattern.body, Format::Life106)?;
    let mut extras = Extras::of(pattern);
    let rule: Option<RuleSpec> = extras.rule.take();
    writeln!(out, "#Life 1.06")?;
    write_remarks(pattern, &extras, ("", "#D"), out)?;
    if let Some(rule) = rule {
        writeln!(out, "#R {rule}")?;
    }
    points::write_list(&outline, ' ', out)?;
    Ok(extras.notices(false))
}
