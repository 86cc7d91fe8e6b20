//! What a reader has learnt so far, and the one place where it becomes a pattern.
//!
//! A reader hands over each comment, rule and field as it meets them, and finishes with the cells. Only then are the
//! rule, the board and the position settled together, so every format gives them the same meaning.

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Body, Pattern, Point, Setting, Topology, TwoStateRule};

use super::error::ReadError;
use super::extras::{self, Extras};
use super::file_format::Format;
use super::label::{labelled_rule, mentioned_rule};
use super::loaded::{Loaded, Placement, Puzzle};
use super::notices::ReadNotices;
use super::placing::{self, UnplacedCells, golly_corner};
use super::prose::{is_like_cells, is_position, may_hold_cells};
use super::remarks::Remarks;
use super::rule_resolver::RuleResolver;
use super::rules::{Found, Rules};
use super::states::States;
use super::strings::{after, big_number, is_blank, quoted};
use super::text::Line;
use super::xlife::Include;

/// Collects the rule, metadata, comments and notices that a format's reader finds, and joins them to the cells.
#[derive(Default)]
pub(super) struct PatternBuilder {
    pub format: Format,
    /// The metadata read so far: rule, board, position, generation and name.
    pub(crate) extras: Extras,
    pub puzzle: Option<Puzzle>,
    pub(crate) resolver: RuleResolver,

    pub remarks: Remarks,
    /// Whether the file shows that it is a real pattern, as by a header, even if it has no cells. If not, a file with
    /// no cells is suspected of having lost them in a comment.
    pub(crate) has_data: bool,
    /// Whether a heading has put y before x in a list of points.
    pub(crate) has_y_first: bool,
    pub notices: ReadNotices,
}

impl PatternBuilder {
    pub(crate) fn new(format: Format, rules: Rules) -> Self {
        Self { format, resolver: RuleResolver::new(rules), ..Self::default() }
    }

    /// Records the `key=value` `fields` of glidefield's metadata comment, found on line number `line`. A rule there
    /// yields to one in the format's own rule field.
    pub(crate) fn read_extras(&mut self, version: &str, fields: &str, line: u64) -> Result<(), ReadError> {
        let rule = self.extras.read(version, fields)?;
        self.resolver.note_own_comment(rule, line);
        Ok(())
    }

    /// Parses the rule named so far, and returns which states cells may have. See [`RuleResolver::settle`].
    pub(crate) fn settle_rule(&mut self) -> Result<States, ReadError> {
        self.resolver.settle(&mut self.extras, &mut self.notices)
    }

    /// The number of states of the rule named so far, or the most that any rule has if it cannot be found yet.
    pub(crate) fn count_states(&mut self) -> Result<u32, ReadError> {
        self.resolver.count_states(&mut self.extras, &mut self.notices)
    }

    /// Keeps `text`, from `line`, as a comment of the pattern, and notes any rule that it declares, as in `Rule:
    /// B3/S23`.
    pub(crate) fn remark(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        if let Some(rule) = labelled_rule(text) {
            self.resolver.label_rule(rule, line.number);
        }
        self.remarks.add_from(text, line)
    }

    /// Handles `text` that is outside the pattern and has no comment prefix. It is stored as part of an embedded rule
    /// file or else as a comment. Text that looks like cells is an error.
    pub(crate) fn prose(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        if self.resolver.take_table(text, line)? || text.is_empty() {
            return Ok(());
        }
        if is_like_cells(text) {
            return Err(malformed!(
                "{} looks like cells, but is outside the pattern; delete it, or make it a comment",
                quoted(text)
            ));
        }
        self.remark(text, line)
    }

    /// Checks the `text` that follows a format's signature on its line, which is normally a version. Tags or cells
    /// there mean that the file has lost its line ends, which is an error. Text that only might be cells becomes a
    /// comment. A signature is a format's opening mark, such as `#Life`. Harmless text sets `self.has_data`, which
    /// means that the file is a real pattern even if it has no cells.
    pub(crate) fn after_signature(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        let text = text.trim_matches(is_blank);
        let after_version = text.split_once(is_blank).map_or("", |(_, rest)| rest);
        let is_tag = |word: &str| word.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if text.split(is_blank).any(is_tag) || is_like_cells(after_version) {
            return Err(malformed!("{} follows the signature; has the file lost its line ends?", quoted(text)));
        }
        if may_hold_cells(text) {
            return self.remark(text, line);
        }
        // The format's signature is on a line of its own, so the file has not lost its line ends, and no cells can be
        // hidden in a comment.
        self.has_data = true;
        Ok(())
    }

    /// Handles the `text` that precedes an RLE header on its line: prose, or comments that have lost their line ends,
    /// which are split apart again at each tag such as `#C`.
    pub(crate) fn run_together(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        let mut rest = text.trim_matches(is_blank);
        while rest.starts_with(['#', '!']) {
            let is_tag = |&at: &usize| {
                at > 0 && rest[at + 1..].starts_with(char::is_alphabetic) && rest[..at].ends_with(is_blank)
            };
            let next_tag = rest.match_indices('#').map(|(at, _)| at).find(is_tag);
            let (comment, remainder) = rest.split_at(next_tag.unwrap_or(rest.len()));
            rest = remainder;
            self.marked_comment(comment.trim_end_matches(is_blank), line)?;
        }
        if rest.contains(char::is_alphanumeric) { self.prose(rest, line) } else { Ok(()) }
    }

    /// Handles trimmed `text` that starts with `#` or `!`: by its tag, a name, a rule, metadata or a plain comment.
    /// glidefield's writers put a blank after each comment's prefix, so that no comment is mistaken for another tag.
    ///
    /// `#N` is a name, `#R` a rule, and `#CXRLE` Golly's position and generation. `#I` is Xlife's inclusion of a
    /// sub-pattern, which is an error here.
    pub(crate) fn marked_comment(&mut self, text: &str, line: &Line) -> Result<(), ReadError> {
        // `extras::version_in` recognises glidefield's own metadata comment.
        let (tag, rest) = split_tag(text);
        if let Some(version) = extras::version_in(tag) {
            self.has_data = true;
            return self.read_extras(version, rest, line.number);
        }
        let has_rule_tag =
            matches!(self.format, Format::Rle | Format::Macrocell | Format::Life105 | Format::Life106 | Format::Xlife);
        match (tag.to_ascii_uppercase().as_str(), after(text, "!Name:")) {
            (_, Some(name)) if self.name(name) => {}
            ("#N", _) if self.name(rest) => {}
            ("#CXRLE", _) => self.extended_rle(rest, line)?,
            ("#R" | "#P", _) if is_position(rest) => {}
            ("#R", _) if has_rule_tag => self.resolver.state_rule(rest, line.number),
            ("#I", _)
                if let Some(include) = Include::parse(rest, line.number).filter(|_| rest.contains([':', ' '])) =>
            {
                return Err(include.refusal(&format!("which {} cannot", self.format)));
            }
            ("#C" | "#D" | "#N" | "#O" | "#" | "!", _) => self.remark(rest, line)?,
            _ => self.remark(&text[1..], line)?,
        }
        Ok(())
    }

    /// Gives the pattern this `name`, unless it is blank. Returns `false`, and changes nothing, if the pattern already
    /// has a different name.
    pub(crate) fn name(&mut self, name: &str) -> bool {
        let name = name.trim_matches(is_blank);
        name.is_empty() || self.extras.name.get_or_insert_with(|| name.to_owned()) == name
    }

    /// Reads the `fields` of Golly's `#CXRLE` line: the position `Pos=x,y`, the generation `Gen=n`, and any `rule=`.
    /// That rule counts only as one in a comment would (`label_rule`).
    fn extended_rle(&mut self, fields: &str, line: &Line) -> Result<(), ReadError> {
        // `self.extras` is the pattern's metadata.
        if let Some(rule) = fields.split(is_blank).find_map(|field| after(field, "rule=")) {
            self.resolver.label_rule(rule, line.number);
        }
        let tight: String = fields.split(is_blank).collect::<String>().to_ascii_lowercase();
        let value = |key: &str| {
            let rest = tight.split_once(key)?.1;
            // A letter within a number, as in 1e3, is a mistake in that number, and does not end the field's value.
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

    /// The topology that the rule's grid suffix names, or else glidefield's metadata comment, or else the default.
    fn grid(&self) -> Topology {
        // `self.extras` holds the rule and the board that the file has given so far.
        let Some(RuleSpec { rule, grid: Some(suffix) }) = &self.extras.rule else {
            return self.extras.board.unwrap_or_default();
        };
        // Under a rule with a wide neighbourhood, a grid suffix such as `:T4,4` has its short sides lengthened. If the
        // suffix is just a lengthened copy of the board in glidefield's metadata comment, use the true size from that
        // comment.
        let own = self.extras.board.as_ref().and_then(extras::as_golly_grid);
        let stands_for =
            |own: &Topology| RuleSpec::new(rule.clone(), Some(*own)).is_ok_and(|spec| spec.grid == Some(*suffix));
        own.filter(stands_for).unwrap_or(*suffix)
    }

    /// Builds the loaded pattern from cells whose coordinates count from the file's first column and row. They go to
    /// the position that the file gives, or else where Golly would put them. `shape.size` is the size that a header
    /// claims, and `shape.drawn` the size that a picture spells out.
    pub(crate) fn finish_shape(mut self, shape: UnplacedCells) -> Result<Loaded, ReadError> {
        // `Placement::Stated` records that the file gives the cells' position, and `Loose` that it gives only their
        // shape.
        self.settle_rule()?;
        let (corner, placement) = match self.extras.position.take() {
            Some(position) => (position, Placement::Stated),
            None => {
                let corner = golly_corner(&self.grid(), shape.size, shape.bounds());
                let frame = shape.size.map(|(width, height)| (width.into(), height.into())).or(shape.drawn);
                (corner.into(), Placement::Loose { corner, size: shape.size, frame })
            }
        };
        let body = shape.at(&corner, &self.grid())?;
        self.finish(body, placement)
    }

    /// Builds the result of opening a `.rule` file: an empty board under that rule, with any warnings about the rule's
    /// file.
    pub(crate) fn finish_rule(mut self, (rule, notices): Found) -> Result<Loaded, ReadError> {
        for notice in notices {
            self.notices.add(notice);
        }
        self.extras.rule = Some(RuleSpec { rule, grid: None });
        self.finish_without_cells()
    }

    /// Builds the result of reading a text that holds only `@RULE` definitions: an empty board under the first rule.
    pub(crate) fn finish_own_rule(mut self) -> Result<Loaded, ReadError> {
        self.resolver.use_first_embedded_rule();
        self.finish_without_cells()
    }

    /// Builds an empty board for a file that is only a rule, marked as partly read so that it is not saved over.
    fn finish_without_cells(mut self) -> Result<Loaded, ReadError> {
        self.has_data = true;
        self.notices.partial = true;
        self.finish(Body::default(), Placement::Stated)
    }

    /// Builds the loaded pattern from `body`, whose cells are already at their board coordinates. Settles the rule,
    /// board and background, and fails if the cells do not suit them. `placement` says whether the file fixed the
    /// position.
    ///
    /// Unless `self.has_data` shows that the file is a real pattern, it is an error to have no cells but a comment that
    /// looks like cells.
    pub(crate) fn finish(mut self, body: Body, mut placement: Placement) -> Result<Loaded, ReadError> {
        // `self.extras` is the file's metadata, and `self.remarks` its comments. `chosen` is a rule that the user wants
        // in place of the file's, and `partial` says that the file holds more than was read.
        let chosen = self.resolver.close(&body, &mut self.extras, &mut self.notices)?;
        if !self.has_data && body.block_count() == 0 {
            let mut texts = self.extras.name.iter().chain(&self.remarks.lines);
            if let Some(text) = texts.find(|text| may_hold_cells(text)) {
                return Err(malformed!(
                    "there are no cells but in the comment {}; has the file lost its line ends?",
                    quoted(text)
                ));
            }
        }
        let mut topology = self.grid();
        let mut body = placing::fitted(body, &topology)?;
        // glidefield saves its finite boards as equivalent Golly grids, centred on the origin. Convert the grid back to
        // the board that the metadata comment names, unless the rule's grid suffix has since been edited, in which case
        // the suffix wins.
        if let Some(board) = self.extras.board.filter(|board| extras::as_golly_grid(board) == Some(topology)) {
            let corner = topology.extent().min;
            body = body.moved(Point::new(-corner.x, -corner.y))?;
            topology = board;
            if let Placement::Loose { corner: first, .. } = &mut placement {
                *first = first.counted_from(corner);
            }
        }
        if let (Topology::Bounded { border, .. }, Some(colour)) = (&mut topology, self.extras.border) {
            *border = colour;
        }
        let rule = self.extras.rule.take().map(|spec| spec.rule);
        let rule_stated = rule.is_some();
        if rule.is_none()
            && let Some(named) = self.remarks.lines.iter().find_map(|comment| mentioned_rule(comment))
            && named.rule != TwoStateRule::CONWAY
        {
            self.notices
                .add(format!("the rule is Conway's; {named} is named only in a comment, which does not set it"));
        }
        let mut setting = Setting { rule: rule.unwrap_or_default(), topology, ..Setting::default() };
        setting.set_generation(&self.extras.generation.unwrap_or_default());
        setting.background =
            topology.has_background() && self.extras.background.unwrap_or(extras::golly_background(&setting));
        let mut pattern = Pattern { setting, body, name: self.extras.name, comments: self.remarks.lines };
        if let Placement::Loose { corner, .. } = &mut placement
            && placing::is_drawn_from_anchor(&pattern.setting.rule)
        {
            let step = placing::align(&mut pattern, *corner)?;
            *corner = corner.offset(step.x, step.y);
        }
        Ok(Loaded {
            pattern,
            format: self.format,
            placement,
            rule_stated,
            chosen,
            // Count a puzzle's file as only partly read. No format that can be saved holds a puzzle's question, so
            // saving over the file would lose the question.
            partial: self.notices.partial || self.puzzle.is_some(),
            puzzle: self.puzzle,
            notices: self.notices.sentences,
        })
    }
}

/// Splits `line` into its first word, a tag such as `#C`, and the rest. As in Golly, `#P-1 -1` and `#R23/36` need no
/// blank after the tag.
pub(super) fn split_tag(line: &str) -> (&str, &str) {
    let is_rule = |text: &str| text.contains('/') && text.parse::<RuleSpec>().is_ok();
    let tight = after(line, "#P").filter(|rest| is_position(rest)).or(after(line, "#R").filter(|rest| is_rule(rest)));
    tight.map(|rest| (&line[..2], rest.trim_start())).or(line.split_once(is_blank)).unwrap_or((line, ""))
}
