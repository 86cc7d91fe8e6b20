//! Run-length data, as in RLE and MCell files: counts, states and `$`, to cells.
//!
//! A count before a state repeats it, and a count before `$` ends that many rows. A state above 24 takes two letters.

use super::error::ReadError;
use super::pen::Pen;
use super::short_runs::ShortRuns;
use super::states::{HighestState, LETTERS, States};
use super::strings::is_blank;
use super::text::Line;

/// Appends an ASCII `digit` to the decimal `count` read so far, which is `None` before its first digit.
pub(super) fn lengthen(count: Option<u64>, digit: u8) -> Result<u64, ReadError> {
    let longer = count.unwrap_or(0).checked_mul(10).and_then(|count| count.checked_add(u64::from(digit - b'0')));
    longer.ok_or_else(|| past_limit!("the count does not fit in 64 bits"))
}

/// Draws run-length data, line by line. A count or a two-letter state may be split by blanks and line ends.
pub(super) struct RunLengthReader {
    pub pen: Pen,
    states: States,
    short_runs: ShortRuns,
    /// The repeat count read so far, which applies to the next state or `$`.
    count: Option<u64>,
    /// After the first letter of a two-letter state, the multiple of 24 that it adds to the second letter's value.
    prefix: Option<u32>,
    /// For each byte, whether it has appeared in the data as a state's letter.
    seen: [bool; 256],
    /// The error for the first `B` or `O` under a two-state rule. It is held back, because they mean `b` (dead) and `o`
    /// (live) if all the data turn out to be in capitals.
    capital: Option<ReadError>,
    /// The error for the first lone letter from `p` to `z`. It is held back, because Mark Niemiec's files write live
    /// cells with those letters, though they could also be a word that has strayed into the data.
    pub mark: Option<ReadError>,
    pub highest: HighestState,
}

impl RunLengthReader {
    /// A reader of run-length data that has drawn nothing yet. `states` says which cell states the data may hold.
    pub(crate) fn new(states: States) -> Self {
        // `prefix` will hold the first letter of a two-letter state. `capital` and `mark` will hold errors that are put
        // off: for a `B` or `O`, and for a lone letter from `p` to `z`.
        let pen = Pen::default();
        Self {
            pen,
            states,
            short_runs: ShortRuns::new(),
            count: None,
            prefix: None,
            seen: [false; 256],
            capital: None,
            mark: None,
            highest: HighestState::default(),
        }
    }

    pub(crate) fn states(&self) -> States {
        self.states
    }

    /// Changes which states the data may hold, after a line among them has named a rule.
    pub(crate) fn set_states(&mut self, states: States) {
        if states != self.states {
            self.states = states;
            self.short_runs = ShortRuns::new();
        }
    }

    /// How many bytes at the start of `text` are counts, `$`, or letters that have already been read as states.
    pub(crate) fn familiar_length(&self, text: &[u8]) -> usize {
        self.short_runs.known_length(text)
    }

    /// Draws the run-length data of `line` from byte `at` on. Returns the offset just after the closing `!`, or `None`
    /// if the line ends without one. Digits are a repeat count, `b` and `o` are dead and live cells, and `$` ends a
    /// row. MCell's data have no `b`, `o` or `!` in those meanings.
    pub(crate) fn feed(&mut self, line: &Line, mut at: usize) -> Result<Option<usize>, ReadError> {
        // `self.prefix` is set after the first letter of a two-letter state.
        let bytes = line.text.as_bytes();
        let is_rle = self.states != States::MCell;
        loop {
            let is_between_runs = self.count.is_none() && self.prefix.is_none();
            if is_between_runs && self.short_runs.starts_a_run(&bytes[at..]) && self.pen.is_far_from_overflow() {
                let spread = self.short_runs.spread(&bytes[at..]);
                self.pen.cells(spread.cells).map_err(|error| line.locate(at, error))?;
                self.count = spread.count;
                at += spread.length;
            }
            let Some(&byte) = bytes.get(at) else { return Ok(None) };
            let mut length = 1;
            let outcome = match byte {
                b'!'..=b'~' if self.prefix.is_some() => self.letter(line, at),
                b'b' | b'o' if is_rle => {
                    self.seen[usize::from(byte)] = true;
                    self.short_runs.learn(byte, u8::from(byte == b'o'));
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
    }

    /// Handles the character at byte `at` of run-length data. A state's letter draws a run of the pending count; the
    /// first letter of a two-letter state is kept for the next call. Anything else, or a state the rule lacks, is an
    /// error.
    ///
    /// Under two states, `B` and `O` are read as dead and live, and a lone letter from `p` to `z` as live. The errors
    /// for those are held in `self.capital` and `self.mark`, to be judged at the end of the data.
    fn letter(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        let bytes = line.text.as_bytes();
        let letter = bytes[at];
        let states = self.states;
        let unexpected = || line.unexpected(at, &states.expected());
        let number = |first: u8| u32::from(letter - first) + 1;
        self.seen[usize::from(letter)] = true;
        // What a small letter means depends on the letter after it.
        let stands_alone = self.prefix.is_none() && !letter.is_ascii_lowercase();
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
            // With at most 24 states none takes two letters, so a lone small letter is more likely a typing mistake.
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
        self.highest.note(state.into(), line.number_at(at));
        if stands_alone {
            self.short_runs.learn(letter, state);
        }
        self.pen.run_in(self.count.take().unwrap_or(1), state)
    }

    /// At the end of two-state data, fails if `B` or `O` appeared, unless all the data are `b` and `o` in capitals.
    pub(crate) fn check_capitals(&mut self) -> Result<(), ReadError> {
        // `self.seen` flags each letter that appeared, and `self.capital` is the error for the first `B` or `O`.
        let seen = |letters: &[u8]| letters.iter().any(|&letter| self.seen[usize::from(letter)]);
        let all_in_capitals = seen(b"O") && !seen(b"boA") && !(seen(b"B") && seen(b"."));
        match self.capital.take() {
            Some(mistake) if !all_in_capitals => Err(mistake),
            _ => Ok(()),
        }
    }

    /// Checks that data with no closing `!` do not stop within a run.
    pub(crate) fn check_ending(&self) -> Result<(), ReadError> {
        if self.prefix.is_some() {
            return Err(malformed!("the data stop after the first letter of a state; the file is cut short"));
        }
        if self.count.is_some() {
            return Err(malformed!("the data stop after a count; the file is cut short"));
        }
        Ok(())
    }
}
