//! Run-length data, as in RLE and MCell files: counts, states and `$`, to cells.

use super::error::ReadError;
use super::limits;
use super::placing::Shape;
use super::text::{Line, is_blank};
use crate::machine;
use crate::model::rule::split_marks;
use crate::model::{AnyRule, Body, Cells, Paint, Point, Run, Tree};

/// What the states of a file's cells mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum States {
    /// 0 is dead and 1 is live.
    #[default]
    Two,
    /// So many, each of which is kept.
    Many(u32),
    /// `LifeHistory` or `LifeSuper`, read as two states: odd states are live, up to `last`. They differ only in their marks, except for 6.
    Marked { last: u32 },
    /// MCell: so many, and any other is 1.
    Aged(u32),
}

impl States {
    /// Those of a rule that is not yet known.
    pub const ANY: Self = Self::Many(AnyRule::MOST_STATES as u32);

    pub fn of(rule: &AnyRule) -> Self {
        if rule.states() == 2 { Self::Two } else { Self::Many(rule.states() as u32) }
    }

    /// The two-state rule that a rule's name is built on, and the marks that the name adds.
    pub fn of_marked(name: &str) -> (&str, Self) {
        split_marks(name).map_or((name, Self::Two), |(base, _)| {
            (base, Self::Marked { last: if name.ends_with(['y', 'Y']) { 6 } else { 25 } })
        })
    }

    pub fn lacking(state: u32, states: u32) -> ReadError {
        ReadError::malformed(format!("the rule has no state {state}; its states are 0 to {}", states - 1))
    }

    /// The state in which a cell of the file's `state` is kept.
    pub fn kept(self, state: u32) -> Result<u8, ReadError> {
        match (self, state) {
            (_, 0 | 1) => Ok(state as u8),
            (Self::Many(states) | Self::Aged(states), _) if state < states => Ok(state as u8),
            (Self::Aged(_), _) => Ok(1),
            (Self::Marked { .. }, 6) => Err(ReadError::malformed(
                "state 6 (F) is a boundary that kills its neighbours, so the pattern would evolve differently in two states",
            )),
            (Self::Marked { last }, _) if state <= last => Ok(state as u8 % 2),
            (Self::Marked { last }, _) => Err(Self::lacking(state, last + 1)),
            (Self::Many(states), _) => Err(Self::lacking(state, states)),
            (Self::Two, _) => Err(Self::lacking(state, 2)),
        }
    }
}

/// Collects runs from left to right and from top to bottom, a word at a time.
#[derive(Default)]
pub(super) struct Pen {
    cells: Cells,
    /// One for each layer of [`Cells`].
    layers: Vec<Pen>,
    /// The long runs, which are drawn last, when it is known how much they fill.
    long: Vec<Run>,
    /// The last column and the last row that hold a cell.
    reach: (u64, u64),
    /// The width of the widest row, and the rows up to the last that has a cell, live or dead.
    drawn: (u64, u64),
    x: u64,
    y: u64,
    /// Whether the row has all its 2^64 cells, one more than `x` can count.
    full: bool,
    /// The cells not yet stored, and the column of the first of them, which is a multiple of 64.
    word: (u64, u64),
    /// The bytes of the file that have been read, which earn it memory.
    pub read: u64,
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
        let (bits, column) = self.word;
        if bits != 0 {
            self.cells.paint_word(Point::new(column as i64, self.y as i64), bits, Paint::Set);
            self.reach = (self.reach.0.max(column + u64::from(bits.ilog2())), self.y);
            self.word.0 = 0;
        }
    }

    #[inline]
    pub fn run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
        // Nearly every run of a dense file ends within the word in hand, and is drawn without a branch on its colour.
        let offset = self.x.wrapping_sub(self.word.1);
        if (offset | count) < 64 && offset + count < 64 {
            self.word.0 |= ((u64::from(live) << count) - u64::from(live)) << offset;
            self.x += count;
            return Ok(());
        }
        self.long_run(count, live)
    }

    /// A run of cells in any state.
    fn run_in(&mut self, count: u64, state: u8) -> Result<(), ReadError> {
        let (x, mut bits) = (self.x, if state == 0 { 0 } else { state ^ 1 });
        self.run(count, state != 0)?;
        while bits != 0 {
            let bit = bits.trailing_zeros() as usize;
            self.layers.resize_with(self.layers.len().max(bit + 1), Self::default);
            let layer = &mut self.layers[bit];
            layer.read = self.read;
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
        if live && count >= limits::LONG_RUN {
            let allowed = limits::run_blocks(self.read);
            if count / 64 > allowed {
                return Err(limits::too_many_blocks(allowed));
            }
            self.check_size()?;
            self.long.push(Run { row: self.y, first: self.x, last });
            self.reach = (self.reach.0.max(last), self.y);
        } else if live {
            self.check_size()?;
            for column in (self.x & !63..=last).step_by(64) {
                if self.word.1 != column {
                    self.flush();
                    self.word.1 = column;
                }
                self.word.0 |= span(column, self.x, last);
            }
        }
        (self.x, self.full) = (last.saturating_add(1), last == u64::MAX);
        Ok(())
    }

    /// Moves to the start of the row `count` below.
    pub fn rows(&mut self, count: u64) -> Result<(), ReadError> {
        self.flush();
        self.check_size()?;
        if self.x > 0 {
            self.drawn = (self.drawn.0.max(self.x), self.y.saturating_add(1));
        }
        (self.x, self.word.1, self.full) = (0, 0, false);
        self.y = self.y.checked_add(count).ok_or_else(overflow)?;
        Ok(())
    }

    /// Checks what has been drawn so far, counting a block for every eight long runs that wait.
    fn check_size(&self) -> Result<(), ReadError> {
        limits::check_blocks(&self.cells, self.long.len() as u64 / 8, self.read)
    }

    /// The blocks that the long runs reach into.
    fn long_blocks(&self) -> u64 {
        let in_band = |band: &[Run]| {
            let mut spans: Vec<(u64, u64)> = band.iter().map(|run| (run.first / 64, run.last / 64 + 1)).collect();
            spans.sort_unstable();
            let add = |(sum, reached): (u64, u64), (start, end): (u64, u64)| {
                (sum + end.saturating_sub(start.max(reached)), end.max(reached))
            };
            spans.into_iter().fold((0, 0), add).0
        };
        self.long.chunk_by(|a, b| a.row / 64 == b.row / 64).map(in_band).fold(0, u64::saturating_add)
    }

    pub fn finish(mut self) -> Result<Shape, ReadError> {
        self.flush();
        let (reach, drawn, read, layers) = (self.reach, self.drawn, self.read, std::mem::take(&mut self.layers));
        let mut pens: Vec<Self> = [self].into_iter().chain(layers).collect();
        pens.iter_mut().for_each(Self::flush);
        let (blocks, allowed) =
            (pens.iter().map(Self::long_blocks).fold(0, u64::saturating_add), limits::run_blocks(read));
        if blocks > allowed {
            return Err(limits::too_many_blocks(allowed));
        }
        // An engine needs as much again, twice over.
        let body: Body = if blocks == 0
            || (blocks <= limits::blocks(read) && machine::has_room(blocks * 3 * Cells::BYTES_A_BLOCK))
        {
            Cells::from_layers(pens.into_iter().map(Self::into_cells)).into()
        } else {
            Tree::from_layers(pens.iter().map(|pen| Tree::from_runs(&pen.long, &pen.cells)))?.into()
        };
        Ok(Shape { body, reach, size: None, drawn: Some(drawn) })
    }

    fn into_cells(mut self) -> Cells {
        for Run { row, first, last } in self.long {
            for column in (first & !63..=last).step_by(64) {
                self.cells.paint_word(Point::new(column as i64, row as i64), span(column, first, last), Paint::Set);
            }
        }
        self.cells
    }
}

/// Adds a digit to a count.
pub(super) fn lengthen(count: Option<u64>, digit: u8) -> Result<u64, ReadError> {
    let longer = count.unwrap_or(0).checked_mul(10).and_then(|count| count.checked_add(u64::from(digit - b'0')));
    longer.ok_or_else(|| past_limit!("the count does not fit in 64 bits"))
}

/// Reads run-length data line by line. A count survives blanks and line ends.
pub(super) struct Runs {
    pub pen: Pen,
    pub states: States,
    count: Option<u64>,
    /// Whether `B` has been taken as `b` in capitals, and whether `A` or `.` shows that it is state 2 instead.
    capitals: (bool, bool),
    /// Whether a lone letter from `p` to `z` has been taken as a live cell.
    pub odd_letters: bool,
    /// The highest state so far, and its first line.
    pub highest: (u32, u64),
}

impl Runs {
    pub fn new(states: States) -> Self {
        Self { pen: Pen::default(), states, count: None, capitals: (false, false), odd_letters: false, highest: (0, 0) }
    }

    /// Reads `line` from byte `at`. If it meets the closing `!`, it returns where the rest of the line starts.
    pub fn feed(&mut self, line: &Line, mut at: usize) -> Result<Option<usize>, ReadError> {
        let bytes = line.text.as_bytes();
        let plain = !matches!(self.states, States::Aged(_));
        while let Some(&byte) = bytes.get(at) {
            let length = match byte {
                b'b' | b'o' if plain => self.pen.run(self.count.take().unwrap_or(1), byte == b'o').map(|()| 1),
                b'0'..=b'9' => lengthen(self.count, byte).map(|count| self.count = Some(count)).map(|()| 1),
                b'$' => match self.count.take() {
                    Some(0) => Ok(1),
                    count => self.pen.rows(count.unwrap_or(1)).map(|()| 1),
                },
                b'!' => return Ok(Some(at + 1)),
                b'.' | b'A'..=b'Z' | b'a'..=b'z' => self.state(byte, bytes.get(at + 1).copied(), line.number),
                _ => Ok(line.text[at..].chars().next().filter(|&c| is_blank(c)).map_or(0, char::len_utf8)),
            };
            match length.map_err(|error| line.locate(at, error))? {
                0 => return Err(line.unexpected(at, if plain { "b, o, $ or !" } else { "a letter, . or $" })),
                length => at += length,
            }
        }
        Ok(None)
    }

    /// Draws a run of the state that starts with `letter`, and returns the bytes that it takes: 0 if there is none.
    fn state(&mut self, letter: u8, next: Option<u8>, line: u64) -> Result<usize, ReadError> {
        let number = |letter: u8| u32::from(letter.to_ascii_uppercase() - b'A') + 1;
        let (state, length) = match (self.states, letter, next) {
            (_, b'.', _) => (0, 1),
            (States::Aged(_), b'a'..=b'j', Some(next @ b'A'..=b'X')) => (24 * number(letter) + number(next), 2),
            (States::Aged(_), b'A'..=b'X', _) => (number(letter), 1),
            (States::Aged(_), ..) => (1, 1),
            (_, b'p'..=b'y', Some(next @ b'A'..=b'X')) => (24 * u32::from(letter - b'o') + number(next), 2),
            (States::Two | States::Marked { last: 6 } | States::Many(..=15), b'O', _) | (_, b'a', _) => (1, 1),
            (States::Two, b'B', _) => (0, 1),
            (States::Two, b'p'..=b'z', _) => {
                self.odd_letters = true;
                (1, 1)
            }
            (_, b'A'..=b'X', _) | (States::Marked { last: 6 } | States::Many(..=15), b'c'..=b'n', _) => {
                (number(letter), 1)
            }
            _ => return Ok(0),
        };
        self.capitals = (self.capitals.0 || letter == b'B', self.capitals.1 || matches!(letter, b'A' | b'.'));
        let state = if self.states == States::Two && self.capitals == (true, true) { 2 } else { state };
        let state = self.states.kept(state)?;
        if u32::from(state) > self.highest.0 {
            self.highest = (state.into(), line);
        }
        self.pen.run_in(self.count.take().unwrap_or(1), state)?;
        Ok(length)
    }

    /// Whether the data stop between a count and what it counts.
    pub fn dangles(&self) -> bool {
        self.count.is_some()
    }
}
