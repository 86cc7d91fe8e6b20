//! `--show`: the board in half blocks or triangles, as an animation on a terminal and as one frame after another in a
//! pipe.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use glidefield_engine::{Engine, EngineError};
use glidefield_model::{BigPoint, Bounds, Cells, Lattice, Point, Rect};
use glidefield_render::CellLayout;
use glidefield_tasks::half_blocks;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

use super::{Failure, print_line, report, values};

/// The most cells across and down that `--show` draws when standard output is not a terminal.
const PIPED: FrameSize = FrameSize { width: 256, height: 256 };
/// If the middle of a pattern is empty, the pattern is copied to find a cell to centre the view on, but only if it has
/// at most this many cells.
const MAX_CELLS_SEARCHED: u32 = 1 << 20;

/// The most cells across and down that a frame can show.
#[derive(Clone, Copy)]
struct FrameSize {
    width: u32,
    height: u32,
}

impl FrameSize {
    /// The most cells that fit on the terminal, which is taken to be 80 × 24 characters if its size is unknown.
    fn of_terminal() -> Self {
        let (columns, rows) = terminal_size::terminal_size().map_or((80, 24), |(columns, rows)| (columns.0, rows.0));
        // Leave one line of the terminal for the caption, and one for the cursor. Each other line shows two rows of
        // cells.
        Self { width: u32::from(columns.max(1)), height: 2 * u32::from(rows.max(3) - 2) }
    }
}

/// Draws the cells of `area` as lines of `▲` and `▼`, with no trailing blanks. Their (0, 0) is at `origin` on the board.
fn triangles(cells: &Cells, area: &Rect, origin: &BigPoint, layout: CellLayout) -> Vec<String> {
    let glyph = |cell: Point| match cells.contains(cell) {
        true if layout.points_down(&origin.moved(cell)) => '▼',
        true => '▲',
        false => ' ',
    };
    let line = |y: i64| (area.min.x..=area.max.x).map(|x| glyph(Point::new(x, y))).collect::<String>();
    (area.min.y..=area.max.y).map(|y| line(y).trim_end().to_owned()).collect()
}

/// When the last picture of the board was printed, and how many lines of the terminal must be erased to replace it.
#[derive(Clone, Copy)]
struct DrawnFrame {
    drawn_at: Instant,
    lines: usize,
}

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// Draw the board in half blocks as it runs
    #[arg(long)]
    show: bool,
    /// The generations between frames
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::generations, requires = "show")]
    every: BigUint,
    /// The milliseconds between frames, on a terminal
    #[arg(long, value_name = "MS", default_value = "100", requires = "show")]
    interval: u16,
}

impl ShowArgs {
    /// The state for drawing the board as text, or `None` without `--show`. `every` is the generations between frames,
    /// and `interval` is the time between them, which applies only on a terminal.
    pub(super) fn screen(&self) -> Option<TerminalScreen> {
        self.show.then(|| TerminalScreen {
            every: self.every.clone().max(1u8.into()),
            interval: io::stdout().is_terminal().then(|| Duration::from_millis(self.interval.into())),
            last: None,
            view: None,
        })
    }
}

pub(super) struct TerminalScreen {
    every: BigUint,
    /// The time between frames of the animation. `None` if the output is not a terminal, where frames just follow one
    /// another.
    interval: Option<Duration>,
    /// The frame now on the terminal, which the next frame will overwrite.
    last: Option<DrawnFrame>,
    /// The area of the board that was last chosen to be drawn, kept so that the picture does not jump.
    view: Option<Bounds>,
}

impl TerminalScreen {
    /// The generations between frames.
    pub(super) fn every(&self) -> BigUint {
        self.every.clone()
    }

    /// Stops the next frame from overwriting the last one on the terminal, because something has been printed below it.
    pub(super) fn keep_frame(&mut self) {
        self.last = None;
    }

    /// Prints the board of `engine` in half-block characters, under a caption with its generation and population. On a
    /// terminal it waits out the frame interval, and overwrites the previous frame.
    pub(super) fn draw(&mut self, engine: &mut dyn Engine) -> Result<(), Failure> {
        let is_triangular = engine.setting().rule.lattice() == Lattice::Triangular;
        let mut room = if self.interval.is_some() { FrameSize::of_terminal() } else { PIPED };
        if is_triangular && self.interval.is_some() {
            room.height /= 2;
        }
        let population = report::CellCounts::on(engine)?;
        let (view, mut cells) = self.choose_view(engine, room, &population.differing)?;
        let setting = engine.setting();
        let part = if population.differing == cells.count().into() { "" } else { "part of it, " };
        // `has_marks` is true of a History or Super rule, whose extra states annotate cells.
        if setting.rule.has_marks() {
            // Under a History or Super rule only odd states are live. Reduce each state modulo 2, so that the even
            // states, which are annotations, are not drawn.
            cells = cells.restated(|state| state % 2);
        }
        let caption = format!(
            "generation {}, population {population}, {part}from {},{}",
            setting.signed_generation(),
            view.x,
            view.y
        );
        let side = |length: &BigUint| length.to_u64().unwrap_or(0);
        let area = Rect::sized(Point::default(), side(&view.width), side(&view.height));
        let mut lines = match area {
            Some(area) if is_triangular => triangles(&cells, &area, &view.origin(), CellLayout::triangles_of(setting)),
            Some(area) => half_blocks(&cells, &area),
            None => Vec::new(),
        };

        let Some(interval) = self.interval else {
            return Ok(print_line(format!("{caption}\n{}\n", lines.join("\n")))?);
        };
        lines.insert(0, caption.chars().take(room.width as usize).collect());
        let mut rewind = String::new();
        if let Some(last) = self.last {
            std::thread::sleep(interval.saturating_sub(last.drawn_at.elapsed()));
            // ANSI escapes: move up to the first line of the frame, and erase from there down.
            rewind = format!("\x1b[{}F\x1b[J", last.lines);
        }
        print_line(format!("{rewind}{}", lines.join("\n")))?;
        self.last = Some(DrawnFrame { drawn_at: Instant::now(), lines: lines.len() });
        Ok(())
    }

    /// Chooses an area of the board that fits in `room`, and returns it with its cells. `differing` is the number of
    /// cells on the whole board that differ from the background.
    ///
    /// It prefers the whole board; then, if the output is not a terminal, the pattern's bounding box; then the previous
    /// area while that still shows the pattern, so that motion can be seen; and lastly the middle of the pattern.
    fn choose_view(
        &mut self,
        engine: &mut dyn Engine,
        room: FrameSize,
        differing: &BigUint,
    ) -> Result<(Bounds, Cells), EngineError> {
        let fits = |area: &Bounds| area.width <= room.width.into() && area.height <= room.height.into();
        let around = |centre: BigPoint| Bounds {
            x: centre.x - room.width / 2,
            y: centre.y - room.height / 2,
            width: room.width.into(),
            height: room.height.into(),
        };
        let board = Some(Bounds::from(engine.setting().topology.extent())).filter(fits);
        let bounds = engine.bounds()?.unwrap_or_else(|| Rect::spanning(Point::default(), Point::default()).into());
        let tight = Some(bounds.clone()).filter(|bounds| fits(bounds) && self.interval.is_none());
        if let Some(view) = board.or(tight) {
            return Ok((view.clone(), engine.read(&view)?));
        }
        if let Some(view) = self.view.clone().filter(fits) {
            let cells = engine.read(&view)?;
            let is_still_good = if fits(&bounds) { *differing == cells.count().into() } else { !cells.is_empty() };
            if is_still_good {
                return Ok((view, cells));
            }
        }
        let middle = |first: &BigInt, length: &BigUint| first + BigInt::from(length / 2u8);
        let mut view = around(BigPoint { x: middle(&bounds.x, &bounds.width), y: middle(&bounds.y, &bounds.height) });
        // The middle of a pattern may be empty space between distant clusters. In that case, centre the view on one of
        // the pattern's cells.
        if engine.read(&view)?.is_empty() && *differing <= MAX_CELLS_SEARCHED.into() {
            let first = engine.snapshot()?.cells().ok().and_then(|cells| cells.iter().min());
            view = first.map_or(view, |cell| around(cell.into()));
        }
        Ok((view.clone(), engine.read(self.view.insert(view))?))
    }
}
