//! Run-length data, as in RLE and MCell files: counts, states and `$`, to cells.

use glidefield_model::rule::split_marks;
use glidefield_model::{Body, CellRun, Cells, Paint, Point, Rule, Tree};
use glidefield_process::machine;

use super::error::ReadError;
use super::limits;
use super::placing::UnplacedCells;
use super::text::{Line, is_blank};

/// The cells from which a run is drawn only once all are known. A few bytes of such runs can fill any memory.
const LONG_RUN: u64 = 512;
/// The blocks of long runs past which a pattern is held as a tree: 256 MiB of them.
const MOST_FLAT_BLOCKS: u64 = 1 << 19;
/// The states that one letter can stand for, from `A` to `X`. A prefix adds a multiple of this.
const LETTERS: u32 = 24;

/// What the states of a file's cells mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum States {
    /// 0 is dead and 1 is live.
    #[default]
    Two,
    /// So many, each of which is kept.
    Many(u32),
    /// History or Super over a rule with B0, read as two states: odd states are live, up to `last`. They differ only in their marks, except for 6.
    Marked { last: u32 },
    /// Those of any rule, in MCell's letters. One that no rule has is 1.
    MCell,
}

impl States {
    /// Those of a rule that is not yet known.
    pub(crate) const ANY: Self = Self::Many(Rule::MOST_STATES as u32);

    pub(crate) fn of(rule: &Rule) -> Self {
        if rule.states() == 2 { Self::Two } else { Self::Many(rule.states() as u32) }
    }

    /// The two-state rule that a rule's name is built on, and the marks that the name adds.
    pub(crate) fn of_marked(name: &str) -> (&str, Self) {
        split_marks(name).map_or((name, Self::Two), |(base, _)| {
            (base, Self::Marked { last: if name.ends_with(['y', 'Y']) { 6 } else { 25 } })
        })
    }

    pub(crate) fn lacking(state: u32, states: u32) -> ReadError {
        ReadError::malformed(format!("the rule has no state {state}; its states are 0 to {}", states - 1))
    }

    /// What may come next in the data, for an error.
    fn expected(self) -> String {
        let letter = |state: u32| char::from(b'A' + ((state - 1) % LETTERS) as u8);
        let last = match self {
            Self::Two => return "b, o, $ or !".into(),
            Self::MCell => return "., A to X, aA to jX, or $".into(),
            Self::Many(states) => states - 1,
            Self::Marked { last } => last,
        };
        if last <= LETTERS {
            return format!("., A to {}, $ or !", letter(last));
        }
        format!("., A to X, pA to {}{}, $ or !", char::from(b'o' + ((last - 1) / LETTERS) as u8), letter(last))
    }

    /// The state in which a cell of the file's `state` is kept.
    pub(crate) fn kept(self, state: u32) -> Result<u8, ReadError> {
        match (self, state) {
            (_, 0 | 1) => Ok(state as u8),
            (Self::Many(states), _) if state < states => Ok(state as u8),
            (Self::MCell, _) => Ok(state.try_into().unwrap_or(1)),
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
    long: Vec<CellRun>,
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
    pub(crate) fn run(&mut self, count: u64, live: bool) -> Result<(), ReadError> {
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
    pub(crate) fn rows(&mut self, count: u64) -> Result<(), ReadError> {
        self.flush();
        self.check_size()?;
        if self.x > 0 {
            self.drawn = (self.drawn.0.max(self.x), self.y.saturating_add(1));
        }
        (self.x, self.word.1, self.full) = (0, 0, false);
        self.y = self.y.checked_add(count).ok_or_else(overflow)?;
        Ok(())
    }

    /// The columns and the rows that have been spelt out, dead cells and ended rows included.
    pub(crate) fn extent(&self) -> (u64, u64) {
        (self.drawn.0.max(self.x), self.y.saturating_add(u64::from(self.x > 0)))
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
            let add = |(sum, reached): (u64, u64), (start, end): (u64, u64)| {
                (sum + end.saturating_sub(start.max(reached)), end.max(reached))
            };
            spans.into_iter().fold((0, 0), add).0
        };
        self.long.chunk_by(|a, b| a.row / 64 == b.row / 64).map(in_band).fold(0, u64::saturating_add)
    }

    pub(crate) fn finish(mut self) -> Result<UnplacedCells, ReadError> {
        self.flush();
        let (reach, drawn, layers) = (self.reach, self.drawn, std::mem::take(&mut self.layers));
        let mut pens: Vec<Self> = [self].into_iter().chain(layers).collect();
        pens.iter_mut().for_each(Self::flush);
        let blocks = pens.iter().map(Self::long_blocks).fold(0, u64::saturating_add);
        if blocks > limits::BLOCKS {
            return Err(limits::too_many_blocks());
        }
        // An engine needs as much again, twice over.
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

/// Adds a digit to a count.
pub(super) fn lengthen(count: Option<u64>, digit: u8) -> Result<u64, ReadError> {
    let longer = count.unwrap_or(0).checked_mul(10).and_then(|count| count.checked_add(u64::from(digit - b'0')));
    longer.ok_or_else(|| past_limit!("the count does not fit in 64 bits"))
}

/// Reads run-length data line by line. A count, and the prefix of a state, survive blanks and line ends.
pub(super) struct RunLengthReader {
    pub pen: Pen,
    pub states: States,
    count: Option<u64>,
    /// What the first of a state's two letters adds to it, until the second comes.
    prefix: Option<u32>,
    /// Which characters have stood for a state.
    seen: [bool; 256],
    /// The error for the first `B` or `O` under two states. They are `b` and `o` only if all the data are in capitals.
    capital: Option<ReadError>,
    /// The error for the first lone letter from `p` to `z`. Mark Niemiec's files mark live cells with those, but so
    /// would a word that has strayed into the data.
    pub mark: Option<ReadError>,
    /// The highest state so far, and its first line.
    pub highest: (u32, u64),
}

impl RunLengthReader {
    pub(crate) fn new(states: States) -> Self {
        let pen = Pen::default();
        Self { pen, states, count: None, prefix: None, seen: [false; 256], capital: None, mark: None, highest: (0, 0) }
    }

    /// Reads `line` from byte `at`. If it meets the closing `!`, it returns where the rest of the line starts.
    pub(crate) fn feed(&mut self, line: &Line, mut at: usize) -> Result<Option<usize>, ReadError> {
        let bytes = line.text.as_bytes();
        let is_rle = self.states != States::MCell;
        while let Some(&byte) = bytes.get(at) {
            let mut length = 1;
            let outcome = match byte {
                b'!'..=b'~' if self.prefix.is_some() => self.letter(line, at),
                b'b' | b'o' if is_rle => {
                    self.seen[usize::from(byte)] = true;
                    self.pen.run(self.count.take().unwrap_or(1), byte == b'o')
                }
                b'0'..=b'9' => lengthen(self.count, byte).map(|count| self.count = Some(count)),
                b'$' => match self.count.take() {
                    Some(0) => Ok(()),
                    count => self.pen.rows(count.unwrap_or(1)),
                },
                b'!' if is_rle => return Ok(Some(at + 1)),
                _ if let Some(blank) = line.text[at..].chars().next().filter(|&c| is_blank(c)) => {
                    length = blank.len_utf8();
                    Ok(())
                }
                _ => self.letter(line, at),
            };
            outcome.map_err(|error| line.locate(at, error))?;
            at += length;
        }
        Ok(None)
    }

    /// Takes in the character at byte `at`, which must be a state or the prefix of one.
    fn letter(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        let bytes = line.text.as_bytes();
        let (letter, states) = (bytes[at], self.states);
        let unexpected = || line.unexpected(at, &states.expected());
        let number = |first: u8| u32::from(letter - first) + 1;
        self.seen[usize::from(letter)] = true;
        let state = match (letter, states) {
            (b'A'..=b'X', _) if let Some(prefix) = self.prefix.take() => prefix + number(b'A'),
            _ if self.prefix.is_some() => return Err(line.unexpected(at, "the second letter of a state, A to X")),
            (b'.', _) => 0,
            (b'B' | b'O', States::Two) => {
                self.capital.get_or_insert_with(|| line.locate(at, States::lacking(number(b'A'), 2)));
                u32::from(letter == b'O')
            }
            (b'A'..=b'X', _) => number(b'A'),
            (b'p'..=b'z', States::Two) if !bytes.get(at + 1).is_some_and(u8::is_ascii_uppercase) => {
                self.mark.get_or_insert_with(unexpected);
                1
            }
            (b'a'..=b'j', States::MCell) => {
                self.prefix = Some(LETTERS * number(b'a'));
                return Ok(());
            }
            (_, States::MCell) => return Err(unexpected()),
            // Under a rule of few states, a small letter alone is more likely a slip than half of a state.
            (b'p'..=b'y', States::Many(..=LETTERS)) if !bytes.get(at + 1).is_some_and(u8::is_ascii_uppercase) => {
                return Err(unexpected());
            }
            (b'p'..=b'y', _) => {
                self.prefix = Some(LETTERS * number(b'p'));
                return Ok(());
            }
            _ => return Err(unexpected()),
        };
        let state = states.kept(state)?;
        if u32::from(state) > self.highest.0 {
            self.highest = (state.into(), line.number);
        }
        self.pen.run_in(self.count.take().unwrap_or(1), state)
    }

    /// Checks that capitals have not been mixed with other letters, once the data have ended.
    pub(crate) fn check_capitals(&mut self) -> Result<(), ReadError> {
        let seen = |letters: &[u8]| letters.iter().any(|&letter| self.seen[usize::from(letter)]);
        let all_in_capitals = seen(b"O") && !seen(b"boA") && !(seen(b"B") && seen(b"."));
        match self.capital.take() {
            Some(mistake) if !all_in_capitals => Err(mistake),
            _ => Ok(()),
        }
    }

    /// Checks that data with no closing `!` do not stop within a run.
    pub(crate) fn check_ending(&self) -> Result<(), ReadError> {
        match (self.prefix, self.count) {
            (Some(_), _) => Err(malformed!("the data stop after the first letter of a state; the file is cut short")),
            (None, Some(_)) => Err(malformed!("the data stop after a count; the file is cut short")),
            (None, None) => Ok(()),
        }
    }
}
