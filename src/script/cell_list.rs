//! Golly's cell lists, which are flat lists of integers.
//!
//! A list of even length holds an x and a y for each cell. A list of odd length holds an x, a y and a state for each,
//! and ends in an extra 0 if its length would otherwise be even.

use glidefield_model::{Cells, Point};
use glidefield_process::machine;

use super::ScriptError;

/// What Python takes for each number of a list, with our own copies of it.
const BYTES_A_NUMBER: u64 = 64;

/// Each cell of `list`, and its state.
pub(super) fn read(list: &[i64]) -> impl Iterator<Item = (Point, i64)> {
    list.chunks_exact(2 + list.len() % 2).map(|cell| (Point::new(cell[0], cell[1]), cell.get(2).copied().unwrap_or(1)))
}

/// `state`, if a rule of so many `states` has it.
pub(super) fn state(state: i64, states: usize) -> Result<u8, ScriptError> {
    let known = u8::try_from(state).ok().filter(|&state| usize::from(state) < states);
    known.ok_or_else(|| ScriptError::new(format!("state {state} is out of range: the rule has 0 to {}", states - 1)))
}

/// The cells of `list`, under a rule of so many `states`.
pub(super) fn to_cells(list: &[i64], states: usize) -> Result<Cells, ScriptError> {
    let mut cells = Cells::new();
    for (cell, listed_state) in read(list) {
        cells.set_states(cell, 1, state(listed_state, states)?);
    }
    Ok(cells)
}

/// The list of `cells` moved `by` so much, in reading order, and `with_states` or without.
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
    if with_states && !list.is_empty() && list.len() % 2 == 0 {
        list.push(0);
    }
    Ok(list)
}

/// Golly's hash of `cells`.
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
