//! Drawing runs of cells in reading order, for every reader of runs or pictures.
//!
//! Short runs are gathered in one 64-bit word, which goes to the pen's [`Band`] when the pen leaves it. Long runs are
//! only listed, because a few bytes of them can fill any memory. At the end the pen counts the blocks that they reach,
//! and then draws them as blocks, builds a quadtree from them, or refuses them.
//!
//! With more than two states, each bit of a state has a pen of its own, which draws one layer of the cells.

use super::band::Band;
use super::error::ReadError;
use super::limits;
use super::placing::{Reach, UnplacedCells};
use glidefield_model::{Body, CellRun, Cells, Paint, Point, Tree, ones};
use glidefield_process::machine;

/// A run of at least this many live cells is only noted in a list at first, and drawn once the whole file has been
/// read.
const LONG_RUN: u64 = 512;
/// If long runs fill more than this many blocks of 64 × 64 cells (256 MiB), the pattern is built as a quadtree.
const MOST_FLAT_BLOCKS: u64 = 1 << 19;

/// A cursor that draws runs of cells from left to right and top to bottom, storing 64 cells of a row at a time.
#[derive(Default)]
pub(super) struct Pen {
    cells: Cells,
    band: Band,
    /// With more than two states, a further pen (drawing cursor) for each bit of `state ^ 1`, which draws the non-dead
    /// cells that have that bit set.
    layers: Vec<Pen>,
    /// The long runs of live cells, which are drawn last, when it is known how much memory they need.
    long: Vec<CellRun>,
    /// The last column and the last row that hold a live cell.
    reach: Reach,
    /// The width of the widest row, dead cells included.
    drawn_width: u64,
    /// The number of rows, up to the last in which a cell, live or dead, was drawn.
    drawn_height: u64,
    x: u64,
    y: u64,
    /// Whether the current row already has all its 2^64 cells, which is one more than the column `x` can count.
    full: bool,
    /// Up to 64 cells of the current row, a bit each, that have been drawn but not yet put in `band`.
    word: u64,
    /// The column of the lowest bit of `word`, which is a multiple of 64.
    word_column: u64,
}

fn overflow() -> ReadError {
    past_limit!("the run goes past the 64-bit coordinates")
}

/// The bit mask of the columns from `first` to `last`, inclusive, within the 64 columns that start at `column`.
fn span(column: u64, first: u64, last: u64) -> u64 {
    u64::MAX << first.saturating_sub(column) & u64::MAX >> 63u64.saturating_sub(last - column)
}

/// One `bit` of each of 64 `states`, the first lowest.
#[inline]
fn bit_plane(states: &[u8; 64], bit: usize) -> u64 {
    let mut plane = [0; 8];
    for (byte, &eight) in plane.iter_mut().zip(states.as_chunks().0) {
        // The multiplication gathers the lowest bits of eight bytes into the top byte.
        let lowest = u64::from_le_bytes(eight) >> bit & 0x0101_0101_0101_0101;
        *byte = (lowest.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    }
    u64::from_le_bytes(plane)
}

impl Pen {
    /// Stores the buffered word of up to 64 cells, updates the farthest live cell, and clears the buffer.
    #[inline]
    fn flush(&mut self) {
        let bits = self.word;
        let column = self.word_column;
        if bits != 0 {
            self.band.draw(column, self.y, bits, &mut self.cells);
            self.reach = Reach { column: self.reach.column.max(column + u64::from(bits.ilog2())), row: self.y };
            self.word = 0;
        }
    }

    /// Draws `count` live or dead cells in the current row, and moves right past them. Fails at the size limits.
    #[inline]
    pub(crate) fn run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
        // `self.word` buffers 64 cells of the row, a bit each, from column `self.word_column`. `self.x` is the cursor's
        // column.

        // Fast path: nearly every run of a dense file ends within the buffered 64 cells, and needs no branch on `live`.
        let offset = self.x.wrapping_sub(self.word_column);
        if (offset | count) < 64 && offset + count < 64 {
            self.word |= ((u64::from(live) << count) - u64::from(live)) << offset;
            self.x += count;
            return Ok(());
        }
        self.long_run(count, live)
    }

    /// Draws `count` cells of any `state` in the current row, and moves right past them. State 0 is dead.
    pub(crate) fn run_in(&mut self, count: u64, state: u8) -> Result<(), ReadError> {
        // The layers hold the state with its lowest bit flipped, so that state 1 sets none of them.
        if state != 0 {
            for bit in ones(u64::from(state ^ 1)) {
                self.layer(bit)?.run(count, true)?;
            }
        }
        self.run(count, state != 0)
    }

    /// The pen for this `bit` of `state ^ 1`, moved to this pen's place.
    #[inline]
    fn layer(&mut self, bit: usize) -> Result<&mut Self, ReadError> {
        if self.layers.len() <= bit {
            self.layers.resize_with(bit + 1, Self::default);
        }
        let layer = &mut self.layers[bit];
        if layer.y != self.y {
            layer.rows(self.y - layer.y)?;
        }
        layer.x = self.x;
        Ok(layer)
    }

    /// Whether the end of the 64-bit coordinates is too far off for [`Self::cells`] to reach. Only single runs can
    /// count up to it.
    pub(crate) fn is_far_from_overflow(&self) -> bool {
        self.x < 1 << 63
    }

    /// Draws a cell in each of these `states` in the current row, and moves right past them. The pen must be
    /// [far from overflow](Self::is_far_from_overflow).
    #[inline]
    pub(crate) fn cells(&mut self, states: &[u8]) -> Result<(), ReadError> {
        let (words, rest) = states.as_chunks();
        let bits_used = states.iter().fold(0, |all, state| all | state);
        for word in words {
            self.mark_states(word, bits_used)?;
            self.x += 64;
        }
        let mut padded = [0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        self.mark_states(&padded, bits_used)?;
        self.x += rest.len() as u64;
        for layer in &self.layers {
            layer.check_size()?;
        }
        self.check_size()
    }

    /// Draws the next 64 cells in these `states`, and does not move. No state has a bit that `bits_used` lacks.
    #[inline(always)]
    fn mark_states(&mut self, states: &[u8; 64], bits_used: u8) -> Result<(), ReadError> {
        let odd = bit_plane(states, 0);
        let mut live = odd;
        for bit in ones(u64::from(bits_used & !1)) {
            let plane = bit_plane(states, bit);
            self.layer(bit)?.mark(plane);
            live |= plane;
        }
        if live != odd {
            self.layer(0)?.mark(live & !odd);
        }
        self.mark(live);
        Ok(())
    }

    /// Makes live those of the next 64 cells whose bit is set in `bits`, and does not move.
    #[inline]
    fn mark(&mut self, bits: u64) {
        let wide = u128::from(bits) << (self.x % 64);
        for (column, part) in [(self.x & !63, wide as u64), ((self.x & !63) + 64, (wide >> 64) as u64)] {
            if part != 0 && column != self.word_column {
                self.flush();
                self.word_column = column;
            }
            self.word |= part;
        }
    }

    /// Draws a run of `count` cells that does not end within the buffered 64 columns, and moves past it. A very long
    /// live run is only listed, to be drawn at the end. Fails past the 64-bit coordinates or the memory limit.
    fn long_run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
        // `self.word` buffers 64 cells of the row, from column `self.word_column`. `self.reach` is the last column and
        // row with a live cell, and `self.full` says that the row has all its 2^64 cells.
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

    /// Ends the current row, and moves the cursor to column 0, `count` rows further down. Updates the size of what has
    /// been drawn, dead cells included. Fails past the 64-bit coordinates or the memory limit.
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

    /// The width and height of all that has been drawn, including dead cells and empty rows that were ended.
    pub(crate) fn extent(&self) -> (u64, u64) {
        (self.drawn_width.max(self.x), self.y.saturating_add(u64::from(self.x > 0)))
    }

    /// Fails if the cells drawn so far take too much memory. Eight undrawn long runs count as one 64 × 64 block.
    fn check_size(&self) -> Result<(), ReadError> {
        limits::check_blocks(&self.cells, self.long.len() as u64 / 8)
    }

    /// The number of 64 × 64 blocks that the listed long runs would touch if drawn, counting each block once.
    /// `self.long` holds the horizontal runs of live cells whose drawing was put off, in reading order.
    fn long_blocks(&self) -> u64 {
        // A band is 64 rows of cells.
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

    /// Returns all the cells drawn, counted from the first column and row. If the long runs would take much memory as
    /// 64 × 64 blocks, builds a quadtree instead. Fails if they exceed the limit for a file.
    ///
    /// The long runs are runs of live cells that were only listed so far.
    pub(crate) fn finish(mut self) -> Result<UnplacedCells, ReadError> {
        // `layers` are further pens (drawing cursors), one for each bit of `state ^ 1`, and `reach` is the last column
        // and row with a live cell.
        self.flush();
        let reach = self.reach;
        let drawn = (self.drawn_width, self.drawn_height);
        let layers = std::mem::take(&mut self.layers);
        let mut pens: Vec<Self> = [self].into_iter().chain(layers).collect();
        for pen in &mut pens {
            pen.flush();
            pen.band.store(&mut pen.cells);
        }
        let blocks = pens.iter().map(Self::long_blocks).fold(0, u64::saturating_add);
        if blocks > limits::BLOCKS {
            return Err(limits::too_many_blocks());
        }
        // Require memory for three copies of the blocks of 64 × 64 cells, because an engine will need two copies
        // besides this one.
        let body: Body =
            if blocks == 0 || (blocks <= MOST_FLAT_BLOCKS && machine::has_room(blocks * 3 * Cells::BYTES_A_BLOCK)) {
                Cells::from_layers(pens.into_iter().map(Self::into_cells)).into()
            } else {
                Tree::from_layers(pens.iter().map(|pen| Tree::from_runs(&pen.long, &pen.cells)))?.into()
            };
        Ok(UnplacedCells { body, reach, size: None, drawn: Some(drawn) })
    }

    /// Draws the long runs, which were only listed so far, and returns all of this pen's cells.
    fn into_cells(mut self) -> Cells {
        for CellRun { row, first, last } in self.long {
            for column in (first & !63..=last).step_by(64) {
                self.cells.paint_word(Point::new(column as i64, row as i64), span(column, first, last), Paint::Set);
            }
        }
        self.cells
    }
}
