//! Golly's cell lists: x and y in turn, or if the length is odd, x, y and a state, perhaps with a 0 to make it so.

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
    read(list).try_for_each(|(cell, own)| state(own, states).map(|own| cells.set_states(cell, 1, own))).map(|()| cells)
}

/// The list of `cells` moved `by` so much, in reading order, and `with_states` or without.
pub(super) fn of(cells: &Cells, by: Point, with_states: bool) -> Result<Vec<i64>, ScriptError> {
    if !machine::has_room(cells.count().saturating_mul(3 * BYTES_A_NUMBER)) {
        return Err(ScriptError::new(format!("a list of {} cells would not fit in memory", cells.count())));
    }
    let mut list = Vec::new();
    for cell in cells.sorted() {
        list.extend([cell.x.wrapping_add(by.x), cell.y.wrapping_add(by.y)]);
        list.extend(with_states.then(|| i64::from(cells.state(cell))));
    }
    list.extend((with_states && !list.is_empty() && list.len() % 2 == 0).then_some(0));
    Ok(list)
}

/// Golly's hash of `cells`.
pub(super) fn hash(cells: &Cells, with_states: bool) -> Result<i32, ScriptError> {
    let mix = |hash: i32, number: i64| hash.wrapping_mul(1_000_003) ^ number as i32;
    Ok(read(&of(cells, Point::default(), with_states)?).fold(31_415_962, |hash, (cell, state)| {
        let hash = mix(mix(hash, cell.y), cell.x);
        if with_states { mix(hash, state) } else { hash }
    }))
}
