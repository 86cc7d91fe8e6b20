//! Run-length data, as in RLE and MCell files: counts, states and `$`, to cells.

use super::error::ReadError;
use super::limits;
use super::placing::Shape;
use super::text::{Line, is_blank};
use crate::machine;
use crate::model::{Cells, Paint, Point, Run, Tree};

/// What the states of a file's cells mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum States {
    /// 0 is dead and 1 is live.
    #[default]
    Two,
    /// `LifeHistory` or `LifeSuper`: odd states are live, up to `last`. They differ only in their marks, except for 6.
    Marked { last: u32 },
    /// MCell: every state but 0 is live.
    Aged,
}

impl States {
    /// The two-state rule that a rule's name is built on, and the states that the name adds.
    pub fn of_rule(name: &str) -> (&str, Self) {
        let lower = name.to_ascii_lowercase();
        let marked = [("history", 6), ("super", 25)].into_iter().find(|(suffix, _)| lower.ends_with(suffix));
        marked.map_or((name, Self::Two), |(suffix, last)| (&name[..name.len() - suffix.len()], Self::Marked { last }))
    }

    pub fn is_live(self, state: u32) -> Result<bool, ReadError> {
        match (self, state) {
            (Self::Aged, _) | (_, 0 | 1) => Ok(state != 0),
            (Self::Marked { .. }, 6) => Err(malformed!(
                "state 6 (F) is a boundary that kills its neighbours, so the pattern would evolve differently in two states"
            )),
            (Self::Marked { last }, _) if state <= last => Ok(state % 2 == 1),
            _ => Err(malformed!("the rule has no state {state}; multi-state rules are not supported")),
        }
    }
}

/// Collects runs from left to right and from top to bottom, a word at a time.
#[derive(Default)]
pub(super) struct Pen {
    cells: Cells,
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
        let (blocks, earned) = (self.long_blocks(), limits::blocks(self.read));
        let allowed = limits::run_blocks(self.read);
        if blocks > allowed {
            return Err(limits::too_many_blocks(allowed));
        }
        // An engine needs as much again, twice over.
        let body = if blocks == 0 || (blocks <= earned && machine::has_room(blocks * 3 * Cells::BYTES_A_BLOCK)) {
            for Run { row, first, last } in self.long {
                for column in (first & !63..=last).step_by(64) {
                    self.cells.paint_word(Point::new(column as i64, row as i64), span(column, first, last), Paint::Set);
                }
            }
            self.cells.into()
        } else {
            Tree::from_runs(&self.long, &self.cells)?.into()
        };
        Ok(Shape { body, reach: self.reach, size: None, drawn: Some(self.drawn) })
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
}

impl Runs {
    pub fn new(states: States) -> Self {
        Self { pen: Pen::default(), states, count: None, capitals: (false, false), odd_letters: false }
    }

    /// Reads `line` from byte `at`. If it meets the closing `!`, it returns where the rest of the line starts.
    pub fn feed(&mut self, line: &Line, mut at: usize) -> Result<Option<usize>, ReadError> {
        let bytes = line.text.as_bytes();
        let plain = self.states != States::Aged;
        while let Some(&byte) = bytes.get(at) {
            let length = match byte {
                b'b' | b'o' if plain => self.pen.run(self.count.take().unwrap_or(1), byte == b'o').map(|()| 1),
                b'0'..=b'9' => lengthen(self.count, byte).map(|count| self.count = Some(count)).map(|()| 1),
                b'$' => match self.count.take() {
                    Some(0) => Ok(1),
                    count => self.pen.rows(count.unwrap_or(1)).map(|()| 1),
                },
                b'!' => return Ok(Some(at + 1)),
                b'.' | b'A'..=b'Z' | b'a'..=b'z' => self.state(byte, bytes.get(at + 1).copied()),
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
    fn state(&mut self, letter: u8, next: Option<u8>) -> Result<usize, ReadError> {
        let number = |letter: u8| u32::from(letter.to_ascii_uppercase() - b'A') + 1;
        let (state, length) = match (self.states, letter, next) {
            (_, b'.', _) => (0, 1),
            (States::Aged, b'a'..=b'j', Some(b'A'..=b'X')) => (1, 2),
            (States::Aged, ..) => (1, 1),
            (_, b'p'..=b'y', Some(next @ b'A'..=b'X')) => (24 * u32::from(letter - b'o') + number(next), 2),
            (States::Two | States::Marked { last: 6 }, b'O', _) | (_, b'a', _) => (1, 1),
            (States::Two, b'B', _) => (0, 1),
            (States::Two, b'p'..=b'z', _) => {
                self.odd_letters = true;
                (1, 1)
            }
            (_, b'A'..=b'X', _) | (States::Marked { last: 6 }, b'c'..=b'f', _) => (number(letter), 1),
            _ => return Ok(0),
        };
        self.capitals = (self.capitals.0 || letter == b'B', self.capitals.1 || matches!(letter, b'A' | b'.'));
        let state = if self.states == States::Two && self.capitals == (true, true) { 2 } else { state };
        self.pen.run(self.count.take().unwrap_or(1), self.states.is_live(state)?)?;
        Ok(length)
    }

    /// Whether the data stop between a count and what it counts.
    pub fn dangles(&self) -> bool {
        self.count.is_some()
    }
}
