//! What a reader has learnt so far, and the one place where it becomes a pattern.

use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use super::error::{Cause, ReadError};
use super::extras::{self, Extras};
use super::runs::States;
use super::text::{after, big_number, is_blank, quoted};
use super::{Format, Job, Loaded, Placement, limits};
use crate::model::rule::RuleSpec;
use crate::model::{BigPoint, Body, Cells, Pattern, Point, Rect, Rule, Setting, Topology, Tree};

/// The most notices that one file gives. More would only bury the first.
const NOTICES: usize = 8;

pub(super) struct Draft {
    pub format: Format,
    pub extras: Extras,
    pub job: Option<Job>,
    /// The rule as written, and its line. It is parsed late, because a later one may replace it.
    written_rule: Option<(String, u64)>,
    /// What the states mean under the last rule that was parsed.
    states: States,
    comments: Vec<String>,
    comment_bytes: usize,
    notices: Vec<String>,
}

/// Cells counted from a file's first column and row, which may run up to 2^64 − 1 and so wrap.
#[derive(Default)]
pub(super) struct Shape {
    pub cells: Cells,
    /// The last column and the last row that hold a cell.
    pub reach: (u64, u64),
    /// The width and height that the file claims.
    pub size: Option<(u32, u32)>,
}

impl Draft {
    pub fn new(format: Format) -> Self {
        let extras = Extras::default();
        Self {
            format,
            extras,
            job: None,
            written_rule: None,
            states: States::Two,
            comments: Vec::new(),
            comment_bytes: 0,
            notices: Vec::new(),
        }
    }

    pub fn notice(&mut self, notice: String) {
        if self.notices.len() < NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn comment(&mut self, text: &str) -> Result<(), ReadError> {
        self.comment_bytes += text.len() + limits::COMMENT_OVERHEAD;
        if self.comment_bytes > limits::COMMENTS {
            return Err(Cause::Limit("the comments are longer than 16 MiB".into()).into());
        }
        self.comments.push(text.trim_end_matches(is_blank).to_owned());
        Ok(())
    }

    /// Keeps text that stands around a pattern without a comment mark.
    pub fn prose(&mut self, line: &str) -> Result<(), ReadError> {
        let markup = after(line, "[code]").or(after(line, "[/code]")) == Some("");
        if markup || !line.contains(char::is_alphanumeric) { Ok(()) } else { self.comment(line) }
    }

    /// Takes in a trimmed line that starts with `#` or `!`. Our writers put a blank after the mark of every comment,
    /// so that none can pass for one of the lines that mean something.
    pub fn marked_comment(&mut self, line: &str, number: u64) -> Result<(), ReadError> {
        let (tag, rest) = split_tag(line);
        if let Some(version) = extras::version_in(tag) {
            return self.extras.read(version, rest);
        }
        if let Some(name) = after(line, "!Name:") {
            self.name(name);
            return Ok(());
        }
        let lettered = matches!(self.format, Format::Rle | Format::Macrocell | Format::Life105 | Format::Life106);
        match tag.to_ascii_uppercase().as_str() {
            "#CXRLE" => self.extended_rle(rest)?,
            "#N" => self.name(rest),
            "#R" | "#P" if is_position(rest) => {}
            "#R" if lettered => self.state_rule(rest, number),
            "#C" | "#D" | "#O" | "#" | "!" => self.comment(rest)?,
            _ => self.comment(&line[1..])?,
        }
        Ok(())
    }

    pub fn name(&mut self, name: &str) {
        let name = name.trim_matches(is_blank);
        if self.extras.name.is_none() && !name.is_empty() {
            self.extras.name = Some(name.to_owned());
        }
    }

    fn extended_rle(&mut self, fields: &str) -> Result<(), ReadError> {
        let tight: String = fields.split(is_blank).collect::<String>().to_ascii_lowercase();
        let value = |key: &str| {
            let rest = tight.split_once(key)?.1;
            // A letter within a number, as in 1e3, is a mistake and does not end it.
            let starts_word = |(at, letter): &(usize, &str)| {
                !rest[at + letter.len()..].starts_with(|c: char| c.is_ascii_digit() || c == '+')
            };
            Some(&rest[..rest.match_indices(char::is_alphabetic).find(starts_word).map_or(rest.len(), |(at, _)| at)])
        };
        if let Some(position) = value("pos=") {
            self.extras.position = Some(extras::parse_position(position.trim_end_matches(','))?);
        }
        if let Some(generation) = value("gen=") {
            self.extras.generation = Some(big_number(&generation.replace(',', ""), "a generation")?);
        }
        Ok(())
    }

    pub fn state_rule(&mut self, text: &str, line: u64) {
        self.written_rule = Some((text.trim_matches(is_blank).to_owned(), line));
    }

    /// Parses the rule, now that the cells are about to come, and says what their states mean.
    pub fn settle_rule(&mut self) -> Result<States, ReadError> {
        let Some((text, line)) = self.written_rule.take().filter(|(text, _)| !text.is_empty()) else {
            return Ok(self.states);
        };
        let (name, suffix) = text.split_at(text.find(':').unwrap_or(text.len()));
        let (base, states) = States::of_rule(name.trim_end());
        let spec: RuleSpec = match (format!("{base}{suffix}").parse(), states) {
            (Ok(spec), _) => Ok(spec),
            (Err(error), States::Two) => Err(error),
            // The whole name makes the better message.
            (Err(error), _) => Err(name.parse::<RuleSpec>().err().filter(|_| suffix.is_empty()).unwrap_or(error)),
        }
        .map_err(|error| ReadError::from(error).on_line(line))?;
        if states != States::Two {
            self.notice(format!(
                "{} is read as {}: its live cells are kept, its marks are not",
                quoted(name),
                spec.rule
            ));
        }
        (self.extras.rule, self.states) = (Some(spec), states);
        Ok(states)
    }

    /// The board that the rule's suffix or our own comment names.
    fn grid(&self) -> Topology {
        self.extras.rule.and_then(|spec| spec.grid).or(self.extras.board).unwrap_or_default()
    }

    /// Finishes a file that counts its cells from its first column and row.
    pub fn finish_shape(mut self, shape: Shape) -> Result<Loaded, ReadError> {
        self.settle_rule()?;
        let (corner, placement) = match self.extras.position.take() {
            Some(position) => (position, Placement::Stated),
            None => {
                let corner = golly_corner(&self.grid(), shape.size, shape.cells.bounds());
                (corner.into(), Placement::Loose { corner, size: shape.size })
            }
        };
        let last = BigPoint { x: &corner.x + shape.reach.0, y: &corner.y + shape.reach.1 };
        let near = corner.to_point().is_some() && last.to_point().is_some();
        let body = if near || self.grid() == Topology::Wrap64 {
            translated(shape.cells, corner.wrapped()).into()
        } else if shape.reach.0.max(shape.reach.1) >> 62 == 0 && far_bits(&corner) < u64::from(Tree::MAX_LEVEL) - 2 {
            Body::Tree(Arc::new(Tree::from_cells_at(&shape.cells, &corner)))
        } else {
            return Err(Cause::Limit("the cells run past the 64-bit coordinates".into()).into());
        };
        self.finish(body, placement)
    }

    /// Finishes a file whose cells are where they belong.
    pub fn finish(mut self, mut body: Body, placement: Placement) -> Result<Loaded, ReadError> {
        self.settle_rule()?;
        let mut topology = self.grid();
        if topology.size() != (None, None)
            && let Some(bounds) = body.bounds()
            && !bounds.to_rect().is_some_and(|rect| topology.extent().encloses(&rect))
        {
            return Err(ReadError::malformed(format!(
                "the pattern, {} × {} cells from {},{}, does not fit on the file's own board, {topology}",
                bounds.width, bounds.height, bounds.x, bounds.y
            )));
        }
        // One of our boards was saved as the like grid of Golly's. If the suffix has since been edited, it wins.
        if let Some(board) = self.extras.board.filter(|board| extras::as_golly_grid(board) == Some(topology)) {
            let corner = topology.extent().min;
            let cells = body.cells().map_err(|error| Cause::Limit(error.to_string()))?;
            (body, topology) = (cells.translated(-corner.x, -corner.y).into(), board);
        }
        if let (Topology::Bounded { border, .. }, Some(colour)) = (&mut topology, self.extras.border) {
            *border = colour;
        }
        let rule = self.extras.rule.map(|spec| spec.rule);
        if rule.is_none()
            && let Some(named) = self.comments.iter().find_map(|comment| rule_named_by(comment))
            && named.rule != Rule::CONWAY
        {
            self.notice(format!("the rule {named} is named only in a comment, which does not set it"));
        }
        let generation: BigUint = self.extras.generation.unwrap_or_default();
        let mut setting = Setting { rule: rule.unwrap_or_default(), topology, generation, background: false };
        setting.background =
            topology.has_background() && self.extras.background.unwrap_or(extras::golly_background(&setting));
        Ok(Loaded {
            pattern: Pattern { setting, body, name: self.extras.name, comments: self.comments },
            format: self.format,
            placement,
            rule_stated: rule.is_some(),
            job: self.job,
            notices: self.notices,
        })
    }
}

fn is_position(text: &str) -> bool {
    text.split_whitespace().map(|word| word.parse::<i64>().is_ok()).eq([true, true])
}

/// A line's first word and the rest. Golly needs no blank in `#P-1 -1` or `#R23/36`, so neither do we.
pub(super) fn split_tag(line: &str) -> (&str, &str) {
    let is_rule = |text: &str| text.contains('/') && text.parse::<RuleSpec>().is_ok();
    let tight = after(line, "#P").filter(|rest| is_position(rest)).or(after(line, "#R").filter(|rest| is_rule(rest)));
    tight.map(|rest| (&line[..2], rest.trim_start())).or(line.split_once(is_blank)).unwrap_or((line, ""))
}

/// The rule in a comment such as `Rule: B36/S23`, or in a line `#R B36/S23` of a format that has no such line.
fn rule_named_by(comment: &str) -> Option<RuleSpec> {
    let comment = comment.trim_start_matches(is_blank);
    let rest = after(comment, "rule").or(after(comment, "R "))?;
    rest.trim_start_matches(|c| c == ':' || c == '=' || is_blank(c)).parse().ok()
}

fn far_bits(corner: &BigPoint) -> u64 {
    [&corner.x, &corner.y].map(BigInt::bits).into_iter().max().unwrap_or(0)
}

pub(super) fn translated(cells: Cells, by: Point) -> Cells {
    if by == Point::default() { cells } else { cells.translated(by.x, by.y) }
}

/// Where Golly puts the first column and row of a file that claims `size`: centred if that fits the grid, and else
/// in the grid's corner. If the `cells` would then fall off, which Golly allows, they are centred themselves.
pub fn golly_corner(board: &Topology, size: Option<(u32, u32)>, cells: Option<Rect>) -> Point {
    let Topology::Grid(grid) = board else { return Point::default() };
    let fits = |length: u32, side: u32| length > 0 && (length <= side || side == 0);
    let centred = size.filter(|&(width, height)| fits(width, grid.width) && fits(height, grid.height));
    let (width, height) = centred.unwrap_or((grid.width, grid.height));
    let corner = Point::new(-i64::from(width / 2), -i64::from(height / 2));
    let moved = |cell: Point| cell.offset(corner.x, corner.y);
    match cells {
        Some(rect) if !board.extent().encloses(&Rect { min: moved(rect.min), max: moved(rect.max) }) => {
            let back = |least: i64, length: u128| least.wrapping_add((length / 2) as i64).wrapping_neg();
            Point::new(back(rect.min.x, rect.width()), back(rect.min.y, rect.height()))
        }
        _ => corner,
    }
}
