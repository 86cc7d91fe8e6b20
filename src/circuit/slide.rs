//! A range rule as the cells that enter and leave its neighbourhood when that slides down a row.
//!
//! These are bits, so a word of them is added to a word of totals at once, and no sum goes through memory.

use super::stencil::{COST_OF_A_SUM, Stencil};

/// A run this long is cheaper to follow along its row than to add cell by cell.
const LONG_RUN: i32 = 8;

/// What a move of runs costs, in moves of cells.
const COST_OF_RUNS: usize = 4;

/// Columns and rows from the cell that counts.
pub(crate) type Place = [i32; 2];

/// The cells at the first and the last place are added, and the others are taken away.
pub(crate) type Move = [Option<Place>; 4];

/// What to add to a cell's total, and what to take from it, to get that of the cell below.
pub struct Slide {
    /// Each is a run that enters and one that leaves, as its last place and the one before its first.
    pub runs: Vec<Move>,
    /// Each is up to two single cells that enter, and up to two that leave.
    pub cells: Vec<Move>,
}

impl Slide {
    /// `None` if cells count as more than 1, or are triangles, or if the `stencil` itself is cheaper.
    pub fn new(stencil: &Stencil) -> Option<Self> {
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
        // Adding a move to 32 cells takes about as long as a third of a term does for each of them.
        let stencil_cost = 3 * (stencil.terms[0].len() + COST_OF_A_SUM * stencil.directions.len() + 4);
        if slide.cost() <= stencil_cost { Some(slide) } else { None }
    }

    /// The work for each row, in moves of cells.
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
