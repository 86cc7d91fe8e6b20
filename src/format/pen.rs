//! Drawing runs of cells in reading order, for every reader of runs or pictures.
//!
//! Short runs are gathered in one 64-bit word, which is stored when the pen leaves it. Long runs are only listed,
//! because a few bytes of them can fill any memory. At the end the pen counts the blocks that they reach, and then
//! draws them as blocks, builds a quadtree from them, or refuses them.
//!
//! With more than two states, each bit of a state has a pen of its own, which draws one layer of the cells.

use super::error::ReadError;
use super::limits;
use super::placing::{Reach, UnplacedCells};
use glidefield_model::{Body, CellRun, Cells, Paint, Point, Tree};
use glidefield_process::machine;

/// A run of at least this many cells is drawn only once all runs are known.
const LONG_RUN: u64 = 512;
/// The blocks of long runs past which a pattern is held as a tree: 256 MiB of them.
const MOST_FLAT_BLOCKS: u64 = 1 << 19;

/// Collects runs from left to right and from top to bottom, a word at a time.
#[derive(Default)]
pub(super) struct Pen {
    cells: Cells,
    /// One for each layer of [`Cells`].
    layers: Vec<Pen>,
    /// The long runs, which are drawn last, when it is known how much they fill.
    long: Vec<CellRun>,
    /// The last column and the last row that hold a cell.
    reach: Reach,
    /// The width of the widest row, dead cells included.
    drawn_width: u64,
    /// The rows up to the last that has a cell, live or dead.
    drawn_height: u64,
    x: u64,
    y: u64,
    /// Whether the row has all its 2^64 cells, one more than `x` can count.
    full: bool,
    /// The cells that are not yet stored, a bit each.
    word: u64,
    /// The column of the lowest bit of `word`, which is a multiple of 64.
    word_column: u64,
}

fn overflow() -> ReadError {
    past_limit!("the run goes past the 64-bit coordinates")
}

/// The cells from `first` to `last`, within the word that starts at `column`.
fn span(column: u64, first: u64, last: u64) -> u64 {
    u64::MAX << first.saturating_sub(column) & u64::MAX >> 63u64.saturating_sub(last - column)
}

impl Pen {
    fn flush(&mut self) {
        let bits = self.word;
        let column = self.word_column;
        if bits != 0 {
            self.cells.paint_word(Point::new(column as i64, self.y as i64), bits, Paint::Set);
            self.reach = Reach { column: self.reach.column.max(column + u64::from(bits.ilog2())), row: self.y };
            self.word = 0;
        }
    }

    #[inline]
    pub(crate) fn run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
        // Nearly every run of a dense file ends within the word in hand, and is drawn without a branch on its colour.
        let offset = self.x.wrapping_sub(self.word_column);
        if (offset | count) < 64 && offset + count < 64 {
            self.word |= ((u64::from(live) << count) - u64::from(live)) << offset;
            self.x += count;
            return Ok(());
        }
        self.long_run(count, live)
    }

    /// A run of cells in any state.
    pub(crate) fn run_in(&mut self, count: u64, state: u8) -> Result<(), ReadError> {
        let x = self.x;
        // The layers hold the state with its lowest bit flipped, so state 1 needs none.
        let mut bits = if state == 0 { 0 } else { state ^ 1 };
        self.run(count, state != 0)?;
        while bits != 0 {
            let bit = bits.trailing_zeros() as usize;
            self.layers.resize_with(self.layers.len().max(bit + 1), Self::default);
            let layer = &mut self.layers[bit];
            if layer.y != self.y {
                layer.rows(self.y - layer.y)?;
            }
            layer.x = x;
            layer.run(count, true)?;
            bits &= bits - 1;
        }
        Ok(())
    }

    fn long_run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
        let Some(more) = count.checked_sub(1) else { return Ok(()) };
        let last = self.x.checked_add(more).filter(|_| !self.full).ok_or_else(overflow)?;
        if live && count >= LONG_RUN {
            if count / 64 > limits::BLOCKS {
                return Err(limits::too_many_blocks());
            }
            self.check_size()?;
            self.long.push(CellRun { row: self.y, first: self.x, last });
            self.reach = Reach { column: self.reach.column.max(last), row: self.y };
        } else if live {
            self.check_size()?;
            for column in (self.x & !63..=last).step_by(64) {
                if self.word_column != column {
                    self.flush();
                    self.word_column = column;
                }
                self.word |= span(column, self.x, last);
            }
        }
        self.x = last.saturating_add(1);
        self.full = last == u64::MAX;
        Ok(())
    }

    /// Moves to the start of the row `count` below.
    pub(crate) fn rows(&mut self, count: u64) -> Result<(), ReadError> {
        self.flush();
        self.check_size()?;
        if self.x > 0 {
            self.drawn_width = self.drawn_width.max(self.x);
            self.drawn_height = self.y.saturating_add(1);
        }
        self.x = 0;
        self.word_column = 0;
        self.full = false;
        self.y = self.y.checked_add(count).ok_or_else(overflow)?;
        Ok(())
    }

    /// The columns and the rows that have been spelt out, dead cells and ended rows included.
    pub(crate) fn extent(&self) -> (u64, u64) {
        (self.drawn_width.max(self.x), self.y.saturating_add(u64::from(self.x > 0)))
    }

    /// Checks what has been drawn so far, counting a block for every eight long runs that wait.
    fn check_size(&self) -> Result<(), ReadError> {
        limits::check_blocks(&self.cells, self.long.len() as u64 / 8)
    }

    /// The blocks that the long runs reach into.
    fn long_blocks(&self) -> u64 {
        let in_band = |band: &[CellRun]| {
            let mut spans: Vec<(u64, u64)> = band.iter().map(|run| (run.first / 64, run.last / 64 + 1)).collect();
            spans.sort_unstable();
            let mut blocks = 0;
            let mut reached = 0;
            for (start, end) in spans {
                blocks += end.saturating_sub(start.max(reached));
                reached = end.max(reached);
            }
            blocks
        };
        self.long.chunk_by(|a, b| a.row / 64 == b.row / 64).map(in_band).fold(0, u64::saturating_add)
    }

    pub(crate) fn finish(mut self) -> Result<UnplacedCells, ReadError> {
        self.flush();
        let reach = self.reach;
        let drawn = (self.drawn_width, self.drawn_height);
        let layers = std::mem::take(&mut self.layers);
        let mut pens: Vec<Self> = [self].into_iter().chain(layers).collect();
        for pen in &mut pens {
            pen.flush();
        }
        let blocks = pens.iter().map(Self::long_blocks).fold(0, u64::saturating_add);
        if blocks > limits::BLOCKS {
            return Err(limits::too_many_blocks());
        }
        // An engine will need two more copies of the blocks.
        let body: Body =
            if blocks == 0 || (blocks <= MOST_FLAT_BLOCKS && machine::has_room(blocks * 3 * Cells::BYTES_A_BLOCK)) {
                Cells::from_layers(pens.into_iter().map(Self::into_cells)).into()
            } else {
                Tree::from_layers(pens.iter().map(|pen| Tree::from_runs(&pen.long, &pen.cells)))?.into()
            };
        Ok(UnplacedCells { body, reach, size: None, drawn: Some(drawn) })
    }

    fn into_cells(mut self) -> Cells {
        for CellRun { row, first, last } in self.long {
            for column in (first & !63..=last).step_by(64) {
                self.cells.paint_word(Point::new(column as i64, row as i64), span(column, first, last), Paint::Set);
            }
        }
        self.cells
    }
}
