//! Reading and setting cells, singly and as lists.

use glidefield_model::{BLOCK, Cells, Paint, Point, Rect};
use num_bigint::BigInt;

use super::Call;
use crate::cell_list::{self, Affine};
use crate::request::RectList;
use crate::{ScriptError, Universe};

/// The longest side of a square whose states a binding can ask for at once.
const LARGEST_TILE: u64 = 256;

/// How a listed cell combines with the board's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Or,
    Copy,
    Xor,
    And,
    Not,
}

impl Mode {
    pub(super) fn named(name: &str) -> Result<Self, ScriptError> {
        match name.to_ascii_lowercase().as_str() {
            "or" => Ok(Self::Or),
            "copy" => Ok(Self::Copy),
            "xor" => Ok(Self::Xor),
            "and" => Ok(Self::And),
            "not" => Ok(Self::Not),
            _ => Err(ScriptError::new(format!("{name:?} is not a mode"))),
        }
    }

    /// The state of a cell that was `old`, under a rule of so many `states`. `listed` is its state in the list, if the
    /// list has states. `None` leaves the cell as it is. The result may be out of range.
    fn combine(self, old: i64, listed: Option<i64>, states: i64) -> Option<i64> {
        match (self, listed) {
            (Self::Or, Some(0)) => None,
            (Self::Or | Self::Copy, _) => Some(listed.unwrap_or(1)),
            (Self::And, _) => Some(0).filter(|_| listed.unwrap_or(1) != old),
            (Self::Xor, None) => Some(1 - old),
            (Self::Xor, Some(state)) => Some(state ^ old).filter(|&new| new < states),
            (Self::Not, None) => Some(0),
            (Self::Not, Some(state)) => Some((states - 1).saturating_sub(state)),
        }
    }
}

/// Changes to cells, to be painted together. Neighbours in a row that get the same state are recorded as one word,
/// which is much quicker than one by one.
#[derive(Default)]
struct Changes {
    set: Cells,
    unset: Cells,
    /// The first cell of the word that is being gathered, a bit for each of its cells, and their state.
    start: Point,
    bits: u64,
    state: u8,
}

impl Changes {
    fn add(&mut self, cell: Point, state: u8) {
        let start = Point::new(cell.x & -(BLOCK as i64), cell.y);
        if start != self.start || state != self.state {
            self.record_word();
            self.start = start;
            self.state = state;
        }
        self.bits |= 1 << (cell.x - start.x);
    }

    fn record_word(&mut self) {
        let bits = std::mem::take(&mut self.bits);
        if bits == 0 {
            return;
        }
        self.set.set_states(self.start, bits, self.state);
        if self.state == 0 {
            self.unset.paint_word(self.start, bits, Paint::Set);
        }
    }

    fn paint(mut self, universe: &mut Universe) -> Result<(), ScriptError> {
        self.record_word();
        universe.paint(self.unset, Paint::Unset)?;
        universe.paint(self.set, Paint::Set)
    }
}

/// Fails if `cell` is outside `extent`, the rectangle of the grid.
pub(super) fn check_on_grid(cell: Point, extent: &Rect) -> Result<(), ScriptError> {
    if !extent.contains(cell) {
        return Err(ScriptError::new(format!("the cell {}, {} is outside the grid", cell.x, cell.y)));
    }
    Ok(())
}

impl Call<'_> {
    /// The rectangle that `list` gives. Fails unless it holds a cell, and lies on the grid.
    pub(super) fn rect(&mut self, RectList(list): RectList<'_>) -> Result<Rect, ScriptError> {
        let &[x, y, width, height] = list else {
            return Err(ScriptError::new("a rectangle is a list of x, y, width and height"));
        };
        if width < 1 || height < 1 {
            return Err(ScriptError::new("the width and the height must be at least 1"));
        }
        let extent = self.universe().extent()?;
        let rect = Rect::sized(Point::new(x, y), width as u64, height as u64).filter(|rect| extent.encloses(rect));
        rect.ok_or_else(|| ScriptError::new("the rectangle is outside the grid"))
    }

    /// The cells of `list`. Fails if one is off the grid, or has a state that the rule lacks.
    pub(super) fn cells_of(&mut self, list: &[i64]) -> Result<Cells, ScriptError> {
        let states = self.universe().states()?;
        let extent = self.universe().extent()?;
        let mut cells = Cells::new();
        for (cell, state) in cell_list::read(list) {
            check_on_grid(cell, &extent)?;
            cells.set_state(cell, cell_list::state(state, states)?);
        }
        Ok(cells)
    }

    pub(super) fn cell(&mut self, x: i64, y: i64) -> Result<i64, ScriptError> {
        let cell = Point::new(x, y);
        check_on_grid(cell, &self.universe().extent()?)?;
        Ok(self.universe().board()?.state(cell)?.into())
    }

    pub(super) fn set_cell(&mut self, x: i64, y: i64, state: i64) -> Result<(), ScriptError> {
        self.put(&[x, y, state], Affine::IDENTITY, Mode::Copy)
    }

    pub(super) fn put_list(&mut self, list: &[i64], affine: Affine, mode: &str) -> Result<(), ScriptError> {
        self.put(list, affine, Mode::named(mode)?)
    }

    /// Puts the cells of `list` on the board. As in Golly, a cell that is off the grid or gets a state that the rule
    /// lacks is an error, and those before it stay.
    pub(super) fn put(&mut self, list: &[i64], affine: Affine, mode: Mode) -> Result<(), ScriptError> {
        let universe = self.universe();
        if mode == Mode::And && universe.is_empty()? {
            return Ok(());
        }
        let states = universe.states()?;
        let extent = universe.extent()?;
        let reads_board = matches!(mode, Mode::Xor | Mode::And);
        let mut changes = Changes::default();
        if reads_board {
            let places = cell_list::read(list).filter_map(|(cell, _)| affine.apply(cell).ok());
            if let Some(area) = places.map(|cell| Rect::spanning(cell, cell)).reduce(|a, b| a.union(&b)) {
                changes.set = universe.board()?.cells(area)?;
            }
        }
        let mut put_each = || {
            for (cell, state) in cell_list::read(list) {
                let cell = affine.apply(cell)?;
                check_on_grid(cell, &extent)?;
                let mut old = 0;
                if reads_board {
                    changes.record_word();
                    old = changes.set.state(cell);
                }
                let listed = Some(state).filter(|_| cell_list::has_states(list));
                let Some(new) = mode.combine(old.into(), listed, states as i64) else { continue };
                changes.add(cell, cell_list::state(new, states)?);
            }
            Ok(())
        };
        let outcome = put_each();
        changes.paint(universe)?;
        outcome
    }

    /// Sets cells that a binding has gathered into words.
    pub(super) fn set_rows(&mut self, rows: &[i64]) -> Result<(), ScriptError> {
        let states = self.universe().states()?;
        let mut changes = Changes::default();
        for &[x, y, bits, state] in rows.as_chunks().0 {
            changes.start = Point::new(x, y);
            changes.bits = bits as u64;
            changes.state = cell_list::state(state, states)?;
            changes.record_word();
        }
        changes.paint(self.universe())
    }

    /// The state of each cell in a square, row by row.
    pub(super) fn tile(&mut self, x: i64, y: i64, side: i64) -> Result<Vec<u8>, ScriptError> {
        let square = Rect::sized(Point::new(x, y), side as u64, side as u64).filter(|_| side as u64 <= LARGEST_TILE);
        let cells = self.universe().read(&square.ok_or_else(|| ScriptError::new("there is no such square"))?)?;
        let mut states = vec![0; (side * side) as usize];
        cells.each_state(|state, position, block| {
            for cell in Cells::block_cells(position, block) {
                states[(cell.y * side + cell.x) as usize] = state;
            }
        });
        Ok(states)
    }

    pub(super) fn list(&mut self, rect: RectList<'_>) -> Result<Vec<i64>, ScriptError> {
        if rect.0.is_empty() {
            return Ok(Vec::new());
        }
        let area = self.rect(rect)?;
        let with_states = self.universe().states()? > 2;
        cell_list::of(&self.universe().read(&area)?, area.min, with_states)
    }

    pub(super) fn hash(&mut self, rect: RectList<'_>) -> Result<i64, ScriptError> {
        let area = self.rect(rect)?;
        let with_states = self.universe().states()? > 2;
        Ok(cell_list::hash(&self.universe().read(&area)?, with_states)?.into())
    }

    pub(super) fn evolve(&mut self, list: &[i64], generations: BigInt) -> Result<Vec<i64>, ScriptError> {
        let generations =
            generations.to_biguint().ok_or_else(|| ScriptError::new("the number of generations is negative"))?;
        let cells = self.cells_of(list)?;
        let evolved = self.session.layers.universe().evolve(cells, generations, false, self.keep_going)?;
        cell_list::of(&evolved, Point::default(), self.universe().states()? > 2)
    }
}
