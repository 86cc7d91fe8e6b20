//! The cells that lists of cells are made of: a bare position under a two-state rule, and a position with a state under
//! any rule. Both sort by row and then by column.

use glidefield_model::{Cells, Point};

/// A cell that is not in state 0.
pub trait Cell: Copy + Ord + Send + Sync {
    /// The cell at `point` in `state`. A type that holds no state drops it.
    fn new(point: Point, state: u8) -> Self;

    /// Where the cell is.
    fn point(self) -> Point;

    /// The cell's state, which is never 0.
    fn state(self) -> u8;

    /// A cell in the same state at `point`.
    fn moved_to(self, point: Point) -> Self {
        Self::new(point, self.state())
    }
}

impl Cell for Point {
    #[inline]
    fn new(point: Point, _: u8) -> Self {
        point
    }

    #[inline]
    fn point(self) -> Point {
        self
    }

    #[inline]
    fn state(self) -> u8 {
        1
    }
}

/// A cell under a rule of any number of states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateCell {
    point: Point,
    state: u8,
}

impl Cell for StateCell {
    #[inline]
    fn new(point: Point, state: u8) -> Self {
        Self { point, state }
    }

    #[inline]
    fn point(self) -> Point {
        self.point
    }

    #[inline]
    fn state(self) -> u8 {
        self.state
    }
}

/// `cells` as a list, in no particular order.
pub fn listed<C: Cell>(cells: &Cells) -> Vec<C> {
    let has_states = cells.has_states();
    cells.iter().map(|point| C::new(point, if has_states { cells.state(point) } else { 1 })).collect()
}
