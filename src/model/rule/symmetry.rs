//! The symmetries of a neighbourhood, and which of its cells a rule looks at.

use super::TwoStateRule;
use crate::Lattice;

/// All eight neighbours, as a bit mask of the 3 × 3 cells, from 256 at the north-west to 1 at the south-east.
pub const MOORE: usize = 511 - TwoStateRule::CENTRE;
/// The six neighbours of a hexagonal cell, as a bit mask of the 3 × 3 cells: all but north-east and south-west.
pub const HEXAGONAL: usize = MOORE - 64 - 4;
/// The neighbours to the north, west, east and south, as a bit mask of the 3 × 3 cells.
pub const VON_NEUMANN: usize = 128 + 32 + 8 + 2;

/// The distinct rotations and reflections of a 3 × 3 neighbourhood, including the original, in rising order. `index`
/// and the results have one bit for each of the nine cells.
pub fn orbit(index: usize) -> Vec<usize> {
    // Bit 2 of `symmetry` exchanges x and y, bit 1 mirrors y, and bit 0 mirrors x.
    let image = |symmetry: usize| {
        (0..9).filter(|cell| index >> cell & 1 == 1).fold(0, |image, cell| {
            let (x, y) = if symmetry & 4 == 0 { (cell % 3, cell / 3) } else { (cell / 3, cell % 3) };
            let flip = |at: usize, bit: usize| if symmetry & bit == 0 { at } else { 2 - at };
            image | 1 << (3 * flip(y, 2) + flip(x, 1))
        })
    };
    let mut images: Vec<usize> = (0..8).map(image).collect();
    images.sort_unstable();
    images.dedup();
    images
}

impl TwoStateRule {
    /// The neighbours that can affect the next state, as a bit mask of the 3 × 3 cells, from 256 at the north-west to 1
    /// at the south-east.
    #[doc(hidden)]
    pub fn neighbours(&self) -> usize {
        let matters = |&weight: &usize| (0..512).any(|index| self.next(index) != self.next(index ^ weight));
        (0..9).map(|cell| 1 << cell).filter(matters).sum::<usize>() & MOORE
    }

    /// Whether the rule's cells are squares or hexagons, judged by which neighbours affect the next state.
    #[doc(hidden)]
    pub fn lattice(&self) -> Lattice {
        Lattice::of(self.neighbours())
    }

    /// The rule's neighbourhood, as a bit mask of the 3 × 3 cells: the four von Neumann or six hexagonal neighbours if
    /// the rule depends on exactly those, and otherwise all eight.
    #[doc(hidden)]
    pub fn counted(&self) -> usize {
        let heeded = self.neighbours();
        if matches!(heeded, HEXAGONAL | VON_NEUMANN) { heeded } else { MOORE }
    }

    /// Whether the rule looks at exactly six neighbours, all but north-east and south-west, as on a hexagonal grid.
    pub fn is_hexagonal(&self) -> bool {
        self.neighbours() == HEXAGONAL
    }

    /// Whether a pattern evolves the same when it is turned or mirrored.
    pub fn is_isotropic(&self) -> bool {
        (0..512).all(|index| orbit(index).into_iter().all(|image| self.next(image) == self.next(index)))
    }
}
