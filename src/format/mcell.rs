//! MCell files: of the games in `mcell_games`, of the tables of Life with a history, and of any game for which a line
//! `#GOLLY` names the rule.

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Border, Grid, Join, Point, Rect, Topology};

use super::error::ReadError;
use super::loaded::{Loaded, Placement};
use super::mcell_games::{GAMES, Game};
use super::pattern_builder::PatternBuilder;
use super::placing::UnplacedCells;
use super::runs::RunLengthReader;
use super::states::States;
use super::strings::{after, is_blank, quoted};
use super::text::{Line, Text};

/// Conway's Life, as a rule string of MCell's "Rules table" family.
const LIFE_TABLE: &str = "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1";
/// LifeHistory, as a rule string of MCell's "Rules table" family.
const HISTORY_TABLE: &str = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2";
/// The tags of lines that only set MCell's speed and colours, and are ignored.
const VIEW_TAGS: [&str; 4] = ["#SPEED", "#CCOLORS", "#COLORING", "#PALETTE"];

/// The value of a header line, and that line's number.
#[derive(Default)]
struct HeaderField {
    value: String,
    line: u64,
}

/// What a file says besides its cells. The lines may come in any order.
#[derive(Default)]
struct McellHeader {
    game: Option<HeaderField>,
    /// The values of the `#RULE` lines, joined, since a long rule runs over several lines.
    rule: HeaderField,
    golly: Option<HeaderField>,
    board: Option<Topology>,
    wraps: bool,
    /// Whether the "diversities", which add and remove cells as a pattern runs, are switched off as a whole.
    diversities_off: bool,
    /// The number of the first line that switches on a "diversity", which adds or removes cells as the pattern runs.
    diversity: Option<u64>,
}

impl McellHeader {
    /// Records an MCell header line, already split into its `tag`, such as `#RULE`, and its `value`. An unknown tag
    /// makes a comment, and a line with no `#` is an error. `#GAME` names a family of rules, `#GOLLY` gives a rule in
    /// Golly's notation, and `#WRAP` says whether the board is a torus. `#DIV` sets a "diversity", which adds or
    /// removes cells as the pattern runs.
    fn take(&mut self, tag: &str, value: &str, line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        // The tags in `VIEW_TAGS` only set MCell's speed and colours.
        let field = || Some(HeaderField { value: value.to_owned(), line: line.number });
        match tag.to_ascii_uppercase().as_str() {
            "#MCELL" => builder.after_signature(value, line)?,
            "#GAME" => self.game = field(),
            "#GOLLY" => self.golly = field(),
            "#RULE" if self.rule.value.is_empty() => self.rule = field().unwrap_or_default(),
            "#RULE" if self.rule.value == value => {}
            "#RULE" => self.rule.value.push_str(value),
            "#BOARD" => self.board = Some(value.parse()?),
            "#WRAP" if matches!(value, "0" | "1") => self.wraps = value == "1",
            "#WRAP" => return Err(malformed!("expected 0 or 1 after #WRAP, found {}", quoted(value))),
            "#DIV" if value.contains("#SYSTEM") => self.diversities_off = !value.contains("act=1"),
            "#DIV" if value.contains("act=1") => self.diversity = self.diversity.or(Some(line.number)),
            tag if VIEW_TAGS.contains(&tag) => {}
            tag if tag.starts_with('#') => builder.marked_comment(line.trimmed(), line)?,
            _ => return Err(malformed!("expected a line that starts with #, found {}", quoted(tag))),
        }
        Ok(())
    }

    /// Whether the rule is Brice Due's extension of the LifeHistory table, which adds marked states and numbers them in
    /// its own way.
    fn has_extended_history(&self) -> bool {
        self.golly.is_none() && self.rule.value.strip_prefix(HISTORY_TABLE).is_some_and(|rest| rest.starts_with(','))
    }

    /// Tells `builder` the rule of an MCell file: that of a `#GOLLY` line, or else that of `#RULE`. Fails if the family
    /// of rules on the `#GAME` line is not supported, or needs a `#RULE` that is missing.
    fn state_rule(&self, builder: &mut PatternBuilder) -> Result<(), ReadError> {
        // `LIFE_TABLE` and `HISTORY_TABLE` are MCell's spellings of Life and LifeHistory.
        if let Some(HeaderField { value, line }) = self.golly.as_ref().filter(|golly| !golly.value.is_empty()) {
            builder.resolver.state_rule(value, *line);
            return Ok(());
        }
        let HeaderField { value: rule, line } = &self.rule;

        if rule == LIFE_TABLE {
            builder.resolver.state_rule("B3/S23", *line);
            return Ok(());
        }
        if rule == HISTORY_TABLE || self.has_extended_history() {
            builder.resolver.state_rule("LifeHistory", *line);
            return Ok(());
        }
        let Some(HeaderField { value: name, line: game_line }) = &self.game else {
            builder.resolver.state_rule(rule, *line);
            return Ok(());
        };
        let Some(game) = self.known_game() else {
            let known = GAMES.each_ref().map(|game| game.name).join(", ");
            let mistake = malformed!(
                "MCell's game {} is not supported unless #GOLLY names a rule; these are: {known}",
                quoted(name)
            );
            return Err(mistake.on_line(*game_line));
        };
        if rule.is_empty() && game.name != "Life" {
            return Err(malformed!("the game {name} needs a line #RULE").on_line(*game_line));
        }
        let notation = game.rewrite.map_or_else(|| Ok(rule.clone()), |rewrite| rewrite(&rule.to_ascii_uppercase()));
        builder.resolver.state_rule(&notation.map_err(|mistake| ReadError::malformed(mistake).on_line(*line))?, *line);
        Ok(())
    }

    fn known_game(&self) -> Option<&'static Game> {
        let name = &self.game.as_ref()?.value;
        GAMES.iter().find(|game| game.name.eq_ignore_ascii_case(name))
    }
}

/// Reads an MCell file: header lines, and run-length data on `#L` lines. With a `#BOARD`, the cells are centred on it.
///
/// MCell is the program Mirek's Cellebration. A "diversity", which adds or removes cells as the pattern runs, is an
/// error. The extended history rule is a variant of LifeHistory whose states must be renumbered.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut header = McellHeader::default();
    let mut runs = RunLengthReader::new(States::MCell);
    let mut last_data_line = 0;
    text.each(|line| {
        let content = line.trimmed();
        // Match the MCell tags `#MCELL`, `#RULE` and `#L` as prefixes, since they need no blank between the tag and its
        // value.
        let tight = ["#MCELL", "#RULE", "#L"].into_iter().find_map(|tag| Some((tag, after(content, tag)?)));
        let (tag, rest) = tight.or(content.split_once(is_blank)).unwrap_or((content, ""));
        if tag != "#L" {
            return header.take(tag, rest.trim_matches(is_blank), line, &mut builder);
        }
        last_data_line = line.number;
        builder.has_data = true;
        runs.feed(line, line.text.trim_end_matches(is_blank).len() - rest.len()).map(drop)
    })?;
    header.state_rule(&mut builder)?;
    if let Some(line) = header.diversity.filter(|_| !header.diversities_off) {
        let mistake = malformed!("this line adds or removes cells as the pattern runs, which is not supported");
        return Err(mistake.on_line(line));
    }
    runs.check_ending().map_err(|error| error.on_line(last_data_line))?;

    let states = builder.count_states()?;
    let is_extended = header.has_extended_history();
    let rule = builder.extras.rule.as_ref().map(|spec| spec.rule.clone()).unwrap_or_default();
    let (columns, rows) = runs.pen.extent();
    let mut shape = UnplacedCells { drawn: None, ..runs.pen.finish()? };
    if rule.margolus().is_some() && shape.body.has_states() {
        return Err(malformed!("a cell in a state above 1 freezes its block in MCell, which is not supported"));
    }
    shape.body = shape.body.restated(|state| match state {
        3 if is_extended => 5,
        5 if is_extended => 3,
        8 if is_extended => 4,
        _ if u32::from(state) < states => state,
        // MCell saves a live cell's age as its state, so read any state that the rule lacks as plain live.
        _ => 1,
    })?;
    let Some((Some(width), Some(height))) = header.board.map(|board| board.size()) else {
        return builder.finish_shape(shape);
    };
    // MCell's blocks start at the board's top left, and under B0 it lists every live cell. So it is with our own
    // boards, and not with Golly's grids.
    let is_rewritten = header.golly.is_none() && header.known_game().is_some_and(|game| game.rewrite.is_some());
    if rule.margolus().is_some() || (is_rewritten && rule.next_uniform(false)) {
        let bounded = Topology::Bounded { width, height, border: Border::Dead };
        let board = if header.wraps { Topology::Torus { width, height } } else { bounded };
        let margin = |side: u32, length: u64| (u64::from(side).saturating_sub(length) / 2) as i64;
        let first = Point::new(margin(width, columns), margin(height, rows));
        builder.extras.board = Some(board);
        let corner = Point::new(first.x & !1, first.y & !1);
        return builder.finish(shape.at(&first.into(), &board)?, Placement::Loose { corner, size: None, frame: None });
    }
    let join = if header.wraps { Join::Torus { shift_x: 0, shift_y: 0 } } else { Join::Plane };
    let grid = Topology::Grid(Grid { width, height, join });
    let corner = shape.bounds().map_or_else(Point::default, |cells| corner(&grid.extent(), &cells));
    // Treat the `#BOARD` size as a Golly grid suffix on the rule, so that a rule with a wide neighbourhood lengthens
    // any side of the board that is too short.
    builder.extras.board = RuleSpec::new(rule, Some(grid))?.grid;
    builder.finish(shape.at(&corner.into(), &grid)?, Placement::Loose { corner, size: None, frame: None })
}

/// The position of a file's first column and row that centres its `cells` on `board` as Golly does: the margin is
/// rounded up, and added to any margin that the file has, as far as the cells still fit.
fn corner(board: &Rect, cells: &Rect) -> Point {
    let along = |start: i64, side: u128, first: i64, length: u128| {
        let room = side.saturating_sub(length) as i64;
        start + ((room + 1) / 2).min(room.saturating_sub(first.max(0)))
    };
    Point::new(
        along(board.min.x, board.width(), cells.min.x.min(1 << 62), cells.width()),
        along(board.min.y, board.height(), cells.min.y.min(1 << 62), cells.height()),
    )
}
