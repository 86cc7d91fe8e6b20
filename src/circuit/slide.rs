//! A range rule as the cells that enter and leave its neighbourhood when that slides down a row.
//!
//! These are bits, so a word of them is added to a word of totals at once, and no sum goes through memory.

use super::stencil::{COST_OF_A_SUM, Stencil};

/// From this length on, a horizontal run of cells is cheaper to count with a sliding sum along its row than cell by
/// cell.
const LONG_RUN: i32 = 8;

/// The cost of updating a neighbour count for one entering and one leaving run of cells, where an update for up to four
/// single cells costs 1.
const COST_OF_RUNS: usize = 4;

/// An offset, in columns right and rows down, from the cell whose neighbours are being counted.
pub(crate) type Place = [i32; 2];

/// One update of a neighbour count: the cells at offsets 0 and 3 are added, and those at 1 and 2 are subtracted. `None`
/// marks an unused entry.
pub(crate) type Move = [Option<Place>; 4];

/// The cells to add to and subtract from a cell's neighbour count, to get the count of the cell below.
pub struct Slide {
    /// Each entry has a horizontal run of cells that enters the neighbourhood, and then a run that leaves. A run is
    /// given by the offset of its last cell, and the offset just before its first.
    pub runs: Vec<Move>,
    /// Each entry has up to two single cells that enter the neighbourhood (first and last), and up to two that leave.
    pub cells: Vec<Move>,
}

impl Slide {
    /// Lists the cells that enter and leave a range rule's neighbourhood when it moves down a row, so that neighbour
    /// counts can be updated row by row. `None` if a cell's value before weighting can exceed 1, if the `stencil` has
    /// no list of such cells (as for triangles), or if the stencil's running sums are cheaper.
    pub fn new(stencil: &Stencil) -> Option<Self> {
        // `stencil.changes` lists the cells, with weights, by which a count differs from the count above. At least
        // `LONG_RUN` such cells side by side are stored as a run, by its two ends, and the rest as single cells.
        let terms = stencil.changes.as_ref().filter(|_| stencil.value_bits.len() == 1)?;
        // Index 0 holds what enters the neighbourhood, and index 1 what leaves. A cell of weight n is listed n times.
        let mut runs: [Vec<[Place; 2]>; 2] = Default::default();
        let mut cells: [Vec<Place>; 2] = Default::default();
        for (side, sign) in [1, -1].into_iter().enumerate() {
            for level in 1..=terms.iter().map(|term| sign * term.factor).max().unwrap_or(0) {
                let places: Vec<Place> =
                    terms.iter().filter(|term| sign * term.factor >= level).map(|term| [term.dx, term.dy]).collect();
                for run in places.chunk_by(|a, b| [a[0] + 1, a[1]] == *b) {
                    let [x, y] = run[0];
                    let length = run.len() as i32;
                    if length >= LONG_RUN {
                        runs[side].push([[x + length - 1, y], [x - 1, y]]);
                    } else {
                        cells[side].extend(run);
                    }
                }
            }
        }
        let run = |side: usize, at: usize, end: usize| runs[side].get(at).map(|run| run[end]);
        let cell = |side: usize, at: usize| cells[side].get(at).copied();
        let slide = Self {
            runs: (0..runs[0].len().max(runs[1].len()))
                .map(|at| [run(0, at, 0), run(0, at, 1), run(1, at, 0), run(1, at, 1)])
                .collect(),
            cells: (0..cells[0].len().max(cells[1].len()))
                .step_by(2)
                .map(|at| [cell(0, at), cell(1, at), cell(1, at + 1), cell(0, at + 1)])
                .collect(),
        };
        // Convert the stencil's cost to this method's units: one update of four cells, done for 32 counts at once,
        // takes about a third as long as adding one stencil term to each of the 32.
        let stencil_cost = 3 * (stencil.terms[0].len() + COST_OF_A_SUM * stencil.directions.len() + 4);
        if slide.cost() <= stencil_cost { Some(slide) } else { None }
    }

    /// The estimated work to move the neighbour counts down one row. An update for four single cells costs 1.
    pub fn cost(&self) -> usize {
        COST_OF_RUNS * self.runs.len() + self.cells.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_is_one_move_and_a_large_diamond_is_left_to_running_sums() {
        let moves = |letter: char, range: usize| {
            let rule = format!("R{range},C0,S1,B1,N{letter}").parse().unwrap();
            Slide::new(&Stencil::new(&rule)).map(|slide| [slide.runs.len(), slide.cells.len()])
        };
        assert_eq!([moves('M', 5), moves('M', 500)], [Some([1, 0]); 2]);
        assert_eq!([moves('N', 10), moves('N', 100), moves('L', 2)], [Some([0, 11]), None, None]);
    }
}
