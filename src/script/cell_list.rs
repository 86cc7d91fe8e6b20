//! Golly's cell lists, which are flat lists of integers.
//!
//! A list of even length holds an x and a y for each cell. A list of odd length holds an x, a y and a state for each,
//! and ends in an extra 0 if its length would otherwise be even.

use glidefield_model::{Cells, Point};
use glidefield_process::machine;

use super::ScriptError;

/// About how many bytes each number of a cell list takes, in Python and in this program's copies together.
const BYTES_A_NUMBER: u64 = 64;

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

/// Converts a Golly cell `list` (x, y and perhaps a state for each cell) to `Cells`. Fails if a state is not below
/// `states`, the number of states that the rule has.
pub(super) fn to_cells(list: &[i64], states: usize) -> Result<Cells, ScriptError> {
    let mut cells = Cells::new();
    for (cell, listed_state) in read(list) {
        cells.set_states(cell, 1, state(listed_state, states)?);
    }
    Ok(cells)
}

/// Converts `cells` to a Golly cell list, row by row, with the offset `by` added to each. It holds x, y pairs, or x, y,
/// state triples if `with_states`. Fails if the list would not fit in memory.
pub(super) fn of(cells: &Cells, by: Point, with_states: bool) -> Result<Vec<i64>, ScriptError> {
    if !machine::has_room(cells.count().saturating_mul(3 * BYTES_A_NUMBER)) {
        return Err(ScriptError::new(format!("a list of {} cells would not fit in memory", cells.count())));
    }
    let mut list = Vec::new();
    for cell in cells.sorted() {
        list.extend([cell.x.wrapping_add(by.x), cell.y.wrapping_add(by.y)]);
        if with_states {
            list.push(i64::from(cells.state(cell)));
        }
    }
    // Golly recognises a cell list of (x, y, state) triples by its odd length, so pad a list of even length with a 0.
    if with_states && !list.is_empty() && list.len() % 2 == 0 {
        list.push(0);
    }
    Ok(list)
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
