//! From a file and the user's options to the board that a run starts on: which rule, which board, and where on it.

use glidefield_engine::{Board, EngineError, Options};
use glidefield_format::{Loaded, Placement, Puzzle, align, golly_corner, is_drawn_from_anchor, viewer};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{
    Body, Border, Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, TooLarge, Topology,
};
use glidefield_process::machine;
use glidefield_process::notices::Notices;

/// The largest board, in cells (2 GiB of them), on which a live background is converted to stored live cells, as it
/// must be when the board's topology has no background.
const MAX_SPELT_OUT: u64 = 1 << 34;

/// What the user asks of the board. Each choice that is `None` is left to the file.
#[derive(Clone, Debug, Default)]
pub struct BoardOptions {
    /// The rule to use in place of the file's, perhaps with a Golly grid suffix such as `:T64,64`.
    pub rule: Option<RuleSpec>,
    /// The rule as the user typed it, if it is to be looked up in the same places as the pattern file's own rule.
    pub rule_text: Option<String>,
    /// Whether the rule's `.rule` file is to be embedded in saved patterns.
    pub embed_rule: bool,
    /// The size and topology of the board to use in place of the file's.
    pub board: Option<Topology>,
    /// What the cells outside a [`Topology::Bounded`] board are: dead, live, or evolving as a uniform field would.
    pub border: Option<Border>,
    /// Random cells to start from, in place of a file.
    pub random: Option<Random>,
}

/// A rectangle of random cells (a [`Soup`]) that has not yet been given a position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Random {
    /// Cells across, at least 1.
    pub width: u32,
    /// Cells down, at least 1.
    pub height: u32,
    /// The chance that a cell is live, from 0 to 1.
    pub density: f64,
    /// The seed of the random cells. The same seed and chance of a live cell give the same cells.
    pub seed: u64,
}

/// A board that is ready for an engine.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// The rule, the board, and all the cells except the random ones of `soup`.
    pub pattern: Pattern,
    /// Random cells, which the engine makes itself because they may be billions.
    pub soup: Option<Soup>,
    /// The question that the file poses, if it is a puzzle's input, in the board's coordinates.
    pub puzzle: Option<Puzzle>,
    /// Whether the file holds more than was read.
    pub partial: bool,
}

impl Start {
    /// The cell whose live generations a Green vs. Red puzzle asks to count. `None` for any other input.
    pub fn tracked_cell(&self) -> Option<Point> {
        if let Some(Puzzle::GreenRed { cell, .. }) = self.puzzle { Some(cell) } else { None }
    }
}

/// Why a board cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// The options contradict one another.
    #[error("{0}")]
    Conflict(&'static str),
    /// The pattern is wider or taller than the board.
    #[error("the pattern is {} × {} cells, and does not fit on the board {board}", cells.width, cells.height)]
    TooSmall {
        /// The rectangle that had to fit.
        cells: Box<Bounds>,
        /// The board that was asked for.
        board: Topology,
    },
    /// The file puts its cells outside the board.
    #[error(
        "the pattern does not fit on the board {board}: its file puts it from {},{} to {},{}",
        cells.x, cells.y, cells.last().x, cells.last().y
    )]
    Outside {
        /// The rectangle that holds the cells, where the file puts them.
        cells: Box<Bounds>,
        /// The board that was asked for.
        board: Topology,
    },
    /// The cells cannot be put where they would evolve as they did, for the reason given.
    #[error("{0}")]
    Misaligned(String),
    /// The cells would have to be moved or inverted one by one, and are too many.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

impl BoardOptions {
    /// Sets up a run from the `loaded` file, or else from random cells or an empty board, and applies the user's rule
    /// and board. Tells `notices` if the new rule changes cells' states. Fails if options conflict or the cells do not
    /// fit.
    ///
    /// `self` holds the user's options.
    pub fn start(&self, loaded: Option<Loaded>, notices: &Notices) -> Result<Start, BoardError> {
        // `loaded.chosen` is the user's rule as it was looked up beside the file, and `placement` says whether the file
        // fixes its cells' position. `partial` means that the file holds more than the pattern does, and `soup` is a
        // rectangle of random cells that the engine will generate.
        if loaded.is_some() && self.random.is_some() {
            return Err(BoardError::Conflict("start from a file or from --random, not from both"));
        }
        let spec = loaded.as_ref().and_then(|loaded| loaded.chosen.clone()).or_else(|| self.rule.clone());
        let (mut start, placement) = match loaded {
            Some(Loaded { pattern, puzzle, placement, partial, .. }) => {
                (Start { pattern, soup: None, puzzle, partial }, placement)
            }
            None => (Start::default(), Placement::Stated),
        };
        let own = start.pattern.setting.topology;
        let board = self.topology(own, spec.as_ref().and_then(|spec| spec.grid))?;
        let rule = spec.as_ref().map_or(&start.pattern.setting.rule, |spec| &spec.rule).clone();
        let mut anchor = anchor_to_keep(&start.pattern.setting, rule, placement, &board);
        if (board.extent(), board.has_background()) != (own.extent(), own.has_background()) {
            let shift = shift_onto(&start.pattern.body, placement, &board)?;
            move_onto(&mut start.pattern, board, shift)?;
            start.move_tracked_cell(shift);
            anchor = anchor.map(|cell| cell.offset(shift.x, shift.y));
        }
        start.pattern.setting.topology = board;
        if let Some(RuleSpec { rule, .. }) = spec {
            let old = &start.pattern.setting.rule;
            let changes = |state: &u8| rule.adopt(old, *state) != *state;
            if old.states() > 2 && start.pattern.body.state_counts().keys().any(changes) {
                notices.tell(&format!("{rule} lacks some of the states of {old}, so cells in those were changed"));
                start.partial = true;
            }
            start.pattern = start.pattern.under(rule)?;
        }
        if let Some(anchor) = anchor {
            let step = line_up(&mut start.pattern, anchor)?;
            start.move_tracked_cell(step);
            if placement == Placement::Stated && step != Point::default() {
                notices.tell("the pattern was moved by one cell, so that its triangles point as they did");
            }
        }
        if self.embed_rule {
            start.pattern.setting.rule = start.pattern.setting.rule.embedded(true);
        }
        if let Some(Random { width, height, density, seed }) = self.random {
            let whole = Rect::sized(Point::default(), width.into(), height.into());
            let whole = whole.ok_or(BoardError::Conflict("a random rectangle has at least one cell"))?;
            start.soup = Some(Soup { area: whole.moved(centring(&whole, &board)?), density, seed });
        }
        Ok(start)
    }

    /// The board to run on: that of `--board`, or the rule's `grid` suffix, or else the file's `own`, with any
    /// `--border` applied. Fails if both of the first two are given, or if a border is given for a board that is not
    /// bounded.
    fn topology(&self, own: Topology, grid: Option<Topology>) -> Result<Topology, BoardError> {
        let board = match (self.board, grid) {
            (Some(_), Some(_)) => {
                return Err(BoardError::Conflict("give --board or a grid suffix in --rule, not both"));
            }
            (board, grid) => board.or(grid).unwrap_or(own),
        };
        match (board, self.border) {
            (_, None) => Ok(board),
            (Topology::Bounded { width, height, .. }, Some(border)) => Ok(Topology::Bounded { width, height, border }),
            _ => Err(BoardError::Conflict("--border needs a board with edges: --board WxH")),
        }
    }
}

impl Start {
    /// Moves the cell that the puzzle asks about, if there is one, by `shift`.
    fn move_tracked_cell(&mut self, shift: Point) {
        if let Some(Puzzle::GreenRed { cell, .. }) = &mut self.puzzle {
            *cell = cell.offset(shift.x, shift.y);
        }
    }

    /// The pattern with its random cells generated, for work that uses no engine. Fails if they would not fit in
    /// memory.
    pub fn into_pattern(self) -> Result<Pattern, TooLarge> {
        match self.soup {
            Some(soup) if !has_room_for(&soup.area) => Err(TooLarge),
            Some(soup) => Ok(Pattern { body: soup.cells().into(), ..self.pattern }),
            None => Ok(self.pattern),
        }
    }

    /// Loads the pattern and any random cells into the stepping engine that `options` choose.
    pub fn open(&self, options: &Options) -> Result<Board, EngineError> {
        Board::open(&self.pattern, self.soup, options)
    }
}

/// The board that is shown when none is asked for: random cells on a torus, which stay lively for minutes.
pub fn opening() -> Start {
    let topology = Topology::Torus { width: 1024, height: 640 };
    let pattern = Pattern::new(Setting { topology, ..Setting::default() }, Body::default());
    Start { pattern, soup: Some(Soup { area: topology.extent(), density: 0.375, seed: 0 }), ..Start::default() }
}

/// A copy of `pattern` on another `board`. Its cells stay where they are if they fit there, and are centred if not.
/// They move by one more cell if they would otherwise evolve differently. Fails if they are too large for the board.
pub fn move_to(pattern: &Pattern, board: Topology) -> Result<Pattern, BoardError> {
    let shift = match pattern.body.bounds() {
        Some(bounds) if !fits(&bounds, &board) => centring(&bounds.to_rect().ok_or(TooLarge)?, &board)?,
        _ => Point::default(),
    };
    let anchor = pattern.setting.anchor().offset(shift.x, shift.y);
    let mut pattern = pattern.clone();
    move_onto(&mut pattern, board, shift)?;
    line_up(&mut pattern, anchor)?;
    Ok(pattern)
}

/// Some rules step a cell by its position. This is a cell of a file's pattern, as it lies under the file's `own`
/// setting, that must be the top left of a block, or a triangle that points down, when it runs under `rule` on `board`.
/// `None` if the pattern goes where Golly puts it, whichever way its triangles then point.
fn anchor_to_keep(own: &Setting, rule: Rule, placement: Placement, board: &Topology) -> Option<Point> {
    let follows_golly = !is_drawn_from_anchor(&rule);
    match placement {
        Placement::Loose { corner, .. } if !follows_golly => Some(corner),
        _ if follows_golly && (placement == Placement::Stated || matches!(board, Topology::Grid(_))) => None,
        _ => Some(Setting { rule, ..own.clone() }.anchor()),
    }
}

/// Moves `pattern` so that the cell now at `anchor` is the top left of a block, or a triangle that points down. Returns
/// the shift.
fn line_up(pattern: &mut Pattern, anchor: Point) -> Result<Point, BoardError> {
    let step = align(pattern, anchor).map_err(|error| BoardError::Misaligned(error.to_string()))?;
    viewer::shift(&mut pattern.comments, step);
    Ok(step)
}

/// Whether the process has the memory to hold every cell of `area`.
fn has_room_for(area: &Rect) -> bool {
    let blocks = (area.width() / 64 + 2).saturating_mul(area.height() / 64 + 2);
    u64::try_from(blocks.saturating_mul(Cells::BYTES_A_BLOCK.into())).is_ok_and(machine::has_room)
}

fn fits(cells: &Bounds, board: &Topology) -> bool {
    *board == Topology::Plane || board.holds(cells)
}

/// The shift that takes a file's cells, `body`, onto a `board` that is not the file's own. By `placement`, cells whose
/// coordinates the file gives stay put, and others are normally centred. Fails if they do not fit.
fn shift_onto(body: &Body, placement: Placement, board: &Topology) -> Result<Point, BoardError> {
    // `Stated` means that the file gives coordinates, and `Whole` that it gives every cell of a rectangle. `Loose`
    // means that it gives only a shape: `corner` is where its first column and row now lie, `size` is what an RLE
    // header claims, and `frame` is the size that the file claims or draws.
    match (placement, body.bounds()) {
        (Placement::Whole(rect), _) => centring(&rect, board),
        (Placement::Stated, Some(cells)) if !fits(&cells, board) => {
            Err(BoardError::Outside { cells: cells.into(), board: *board })
        }
        (Placement::Stated, _) | (_, None) => Ok(Point::default()),
        (Placement::Loose { corner, .. }, _) if board.size() == (None, None) => Ok(corner.opposite()),
        (Placement::Loose { corner, frame, .. }, Some(cells))
            if let Some(shift) = shift_of_frame(corner, frame, &cells, board) =>
        {
            Ok(shift)
        }
        (Placement::Loose { corner, size, .. }, Some(cells)) => {
            let cells = cells.to_rect().ok_or(TooLarge)?;
            let centred = centring(&cells, board)?;
            // Where Golly would put the pattern if this grid were a suffix on the rule in the file's header.
            let in_header = golly_corner(board, size, Some(cells.moved(corner.opposite())));
            let golly = matches!(board, Topology::Grid(_)) && size.is_some();
            Ok(if golly { in_header.counted_from(corner) } else { centred })
        }
    }
}

/// If `frame`, the width and height that a file declares, is just the size of `board`, the shift that takes the frame's
/// top left `corner` to the board's. `None` if the sizes differ, or if `cells` would then fall off the board.
fn shift_of_frame(corner: Point, frame: Option<(u64, u64)>, cells: &Bounds, board: &Topology) -> Option<Point> {
    let (Some(width), Some(height)) = board.size() else { return None };
    if frame != Some((width.into(), height.into())) {
        return None;
    }
    let shift = board.extent().min.counted_from(corner);
    board.extent().encloses(&cells.to_rect()?.moved(shift)).then_some(shift)
}

/// The shift that centres the rectangle `cells` on a finite board, or takes its corner to (0, 0) on an unbounded one.
/// Fails if the rectangle is larger than the board. One of Golly's bounded grids (`Grid`) is centred on the origin, and
/// any other finite board starts at (0, 0).
fn centring(cells: &Rect, board: &Topology) -> Result<Point, BoardError> {
    let along = |first: i64, length: u128, side: Option<u32>| {
        let room = side.map_or(Some(0), |side| u128::from(side).checked_sub(length))?;
        let place = if matches!(board, Topology::Grid(_)) { -((length / 2) as i128) } else { (room / 2) as i128 };
        Some((place as i64).wrapping_sub(first))
    };
    let (width, height) = board.size();
    let shift = along(cells.min.x, cells.width(), width).zip(along(cells.min.y, cells.height(), height));
    let (x, y) = shift.ok_or_else(|| BoardError::TooSmall { cells: Bounds::from(*cells).into(), board: *board })?;
    Ok(Point::new(x, y))
}

/// Moves `pattern` by `shift` onto `board`. If the pattern has a live background and the board cannot have one, the
/// background becomes stored live cells, which fails if the board is too large. The background is the state of every
/// cell that is not stored.
fn move_onto(pattern: &mut Pattern, board: Topology, shift: Point) -> Result<(), BoardError> {
    let spell_out = pattern.setting.background && !board.has_background();
    if spell_out && (board.area().is_none_or(|area| area > MAX_SPELT_OUT.into()) || !has_room_for(&board.extent())) {
        return Err(TooLarge.into());
    }
    pattern.body = std::mem::take(&mut pattern.body).moved(shift)?;
    viewer::shift(&mut pattern.comments, shift);
    if spell_out {
        let mut cells = pattern.body.cells()?.into_owned();
        cells.paint_rect(&board.extent(), Paint::Flip);
        pattern.body = cells.into();
        pattern.setting.background = false;
    }
    pattern.setting.topology = board;
    Ok(())
}
