//! Golly's cell lists, which are flat lists of integers.
//!
//! A list of even length holds an x and a y for each cell. A list of odd length holds an x, a y and a state for each,
//! and ends in an extra 0 if its length would otherwise be even.

use glidefield_model::{Cells, Point};
use glidefield_process::machine;

use super::ScriptError;

/// About how many bytes each number of a cell list takes, in the script and in this program's copies together.
const BYTES_A_NUMBER: u64 = 64;

/// RLE spells states as A to X, and higher ones with a prefix from p to y before those letters.
const STATE_LETTERS: u8 = 24;
/// The longest line of RLE that is written.
const LINE_WIDTH: usize = 70;

pub(super) fn has_states(list: &[i64]) -> bool {
    list.len() % 2 == 1
}

/// Each cell of a Golly cell `list`, with its state. A list of even length holds x, y pairs, all in state 1. A list of
/// odd length holds x, y, state triples.
pub(super) fn read(list: &[i64]) -> impl Iterator<Item = (Point, i64)> {
    list.chunks_exact(2 + list.len() % 2).map(|cell| (Point::new(cell[0], cell[1]), cell.get(2).copied().unwrap_or(1)))
}

/// Converts a script's `state` to a `u8`. Fails unless it is from 0 to `states - 1`, the states that the rule has.
pub(super) fn state(state: i64, states: usize) -> Result<u8, ScriptError> {
    let known = u8::try_from(state).ok().filter(|&state| usize::from(state) < states);
    known.ok_or_else(|| ScriptError::new(format!("state {state} is out of range: the rule has 0 to {}", states - 1)))
}

/// Fails if a list of so many `cells` would not fit in memory.
fn check_room(cells: u64) -> Result<(), ScriptError> {
    if !machine::has_room(cells.saturating_mul(3 * BYTES_A_NUMBER)) {
        return Err(ScriptError::new(format!("a list of {cells} cells would not fit in memory")));
    }
    Ok(())
}

/// Lists `cells` in the order given: as x, y pairs, or as x, y, state triples if `with_states`.
fn write(cells: impl Iterator<Item = (Point, i64)>, with_states: bool) -> Vec<i64> {
    let mut list = Vec::with_capacity(cells.size_hint().0 * (2 + usize::from(with_states)) + 1);
    for (cell, state) in cells {
        list.push(cell.x);
        list.push(cell.y);
        if with_states {
            list.push(state);
        }
    }
    if with_states && !list.is_empty() && list.len() % 2 == 0 {
        list.push(0);
    }
    list
}

/// Converts `cells` to a Golly cell list, row by row, with the offset `by` added to each. Fails if the list would not
/// fit in memory.
pub(super) fn of(cells: &Cells, by: Point, with_states: bool) -> Result<Vec<i64>, ScriptError> {
    check_room(cells.count())?;
    let state = |cell| if with_states { cells.state(cell).into() } else { 1 };
    Ok(write(cells.sorted().into_iter().map(|cell| (cell.offset(by.x, by.y), state(cell))), with_states))
}

/// Moves x, y to x0 + x·axx + y·axy, y0 + x·ayx + y·ayy.
#[derive(Clone, Copy)]
pub struct Affine {
    pub(crate) x0: i64,
    pub(crate) y0: i64,
    pub(crate) axx: i64,
    pub(crate) axy: i64,
    pub(crate) ayx: i64,
    pub(crate) ayy: i64,
}

impl Affine {
    pub(crate) const IDENTITY: Self = Self { x0: 0, y0: 0, axx: 1, axy: 0, ayx: 0, ayy: 1 };

    /// Where `cell` goes. Fails if that is beyond the 64-bit coordinates.
    pub(crate) fn apply(&self, cell: Point) -> Result<Point, ScriptError> {
        let along = |start: i64, of_x: i64, of_y: i64| {
            start.checked_add(cell.x.checked_mul(of_x)?)?.checked_add(cell.y.checked_mul(of_y)?)
        };
        match (along(self.x0, self.axx, self.axy), along(self.y0, self.ayx, self.ayy)) {
            (Some(x), Some(y)) => Ok(Point::new(x, y)),
            _ => Err(ScriptError::new("a cell would lie beyond the 64-bit coordinates")),
        }
    }
}

pub(super) fn transform(list: &[i64], affine: Affine) -> Result<Vec<i64>, ScriptError> {
    let mut moved = write(read(list), has_states(list));
    for cell in moved.chunks_exact_mut(2 + list.len() % 2) {
        let Point { x, y } = affine.apply(Point::new(cell[0], cell[1]))?;
        cell[0] = x;
        cell[1] = y;
    }
    Ok(moved)
}

/// The cells of both lists. The result has states if either has.
pub(super) fn join(first: &[i64], second: &[i64]) -> Vec<i64> {
    write(read(first).chain(read(second)), has_states(first) || has_states(second))
}

/// The cell list of RLE that has no header, or of a picture in `.` and `*`. As in Golly, other characters are skipped.
pub(super) fn parse(text: &str) -> Result<Vec<i64>, ScriptError> {
    if text.contains('*') { Ok(parse_picture(text)) } else { parse_runs(text) }
}

fn parse_picture(text: &str) -> Vec<i64> {
    let mut list = Vec::new();
    for (y, row) in (0..).zip(text.split('\n').filter(|line| line.contains(['.', '*']))) {
        for (x, mark) in (0..).zip(row.bytes().filter(|mark| matches!(mark, b'.' | b'*'))) {
            if mark == b'*' {
                list.extend([x, y]);
            }
        }
    }
    list
}

fn parse_runs(text: &str) -> Result<Vec<i64>, ScriptError> {
    let with_states = text.contains(|mark| matches!(mark, '.' | 'p'..='y' | 'A'..='X'));
    let too_far = || ScriptError::new("a run is too long");
    let mut cells = Vec::new();
    let mut next = Point::default();
    let mut digits = 0i64;
    let mut marks = text.bytes().take_while(|&mark| mark != b'!').peekable();
    while let Some(mark) = marks.next() {
        if mark.is_ascii_digit() {
            digits =
                digits.checked_mul(10).and_then(|tens| tens.checked_add((mark - b'0').into())).ok_or_else(too_far)?;
            continue;
        }
        let count = std::mem::take(&mut digits).max(1);
        let state = match mark {
            b'$' => {
                next = Point::new(0, next.y.checked_add(count).ok_or_else(too_far)?);
                continue;
            }
            b'b' | b'.' => 0,
            b'o' => 1,
            b'A'..=b'X' => i64::from(mark - b'A') + 1,
            // Alone, a prefix stands for a live cell.
            b'p'..=b'y' => match marks.next_if(|letter| matches!(letter, b'A'..=b'X')) {
                Some(letter) => i64::from(STATE_LETTERS) * i64::from(mark - b'o') + i64::from(letter - b'A') + 1,
                None => 1,
            },
            _ => continue,
        };
        let end = next.x.checked_add(count).ok_or_else(too_far)?;
        if state != 0 {
            if cells.len() as u64 + count as u64 > cells.capacity() as u64 {
                check_room(cells.len() as u64 + count as u64)?;
            }
            cells.extend((next.x..end).map(|x| (Point::new(x, next.y), state)));
        }
        next.x = end;
    }
    Ok(write(cells.into_iter(), with_states))
}

/// `cells` as the runs of RLE, in lines, with the empty rows and columns between them and (0, 0).
pub(super) fn to_runs(cells: &Cells, with_states: bool) -> Result<String, ScriptError> {
    check_room(cells.count() / 8)?;
    let symbol = |state: u8| match state {
        0 | 1 if !with_states => ["b", "o"][usize::from(state)].to_owned(),
        0 => ".".to_owned(),
        _ => {
            let prefix = Some((state - 1) / STATE_LETTERS).filter(|&high| high > 0).map(|high| b'o' + high);
            prefix.into_iter().chain([b'A' + (state - 1) % STATE_LETTERS]).map(char::from).collect()
        }
    };
    let mut text = String::new();
    let mut line_start = 0;
    let mut add = |count: i64, symbol: &str| {
        let word = match count {
            0 => return,
            1 => symbol.to_owned(),
            _ => format!("{count}{symbol}"),
        };
        if text.len() - line_start + word.len() > LINE_WIDTH {
            text.push('\n');
            line_start = text.len();
        }
        text += &word;
    };
    let mut next = Point::default();
    let sorted = cells.sorted();
    for run in sorted.chunk_by(|&left, &right| left.offset(1, 0) == right && cells.state(left) == cells.state(right)) {
        let first = run[0];
        add(first.y - next.y, "$");
        add(if first.y == next.y { first.x - next.x } else { first.x }, &symbol(0));
        add(run.len() as i64, &symbol(cells.state(first)));
        next = first.offset(run.len() as i64, 0);
    }
    add(1, "!");
    Ok(text + "\n")
}

/// The hash of `cells` that Golly's `hash` command gives. It covers their coordinates, and their states if
/// `with_states`.
pub(super) fn hash(cells: &Cells, with_states: bool) -> Result<i32, ScriptError> {
    const SEED: i32 = 31_415_962;
    const MULTIPLIER: i32 = 1_000_003;
    let mix = |hash: i32, number: i64| hash.wrapping_mul(MULTIPLIER) ^ number as i32;
    let mut hash = SEED;
    for (cell, state) in read(&of(cells, Point::default(), with_states)?) {
        hash = mix(mix(hash, cell.y), cell.x);
        if with_states {
            hash = mix(hash, state);
        }
    }
    Ok(hash)
}
