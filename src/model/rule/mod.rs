//! Rules, and their notations.
//!
//! A [`TwoStateRule`] is a table of the 512 neighbourhoods. Every notation compiles to that table, so two spellings of
//! one rule compare equal. A [`Rule`] is either such a table, or a rule of some other [`Family`].

mod alternating;
mod appearance;
mod counts;
mod decisions;
mod description;
mod error;
mod families;
mod function;
mod general;
mod grid;
mod known;
mod map;
mod margolus;
mod names;
mod notation;
mod partitioned;
mod permutation;
mod range;
mod still;
mod symmetry;
mod transitions;
mod unsupported;
mod von_neumann;
mod wolfram;

pub use appearance::{Appearance, Rgb, StateIcon, gradient_colour, rgb};
pub use counts::letters;
pub use decisions::Decisions;
pub use description::{RuleKind, StateMeaning};
pub use error::RuleError;
pub use families::split_marks;
pub use function::{FunctionRule, Signature};
pub use general::{Family, Rule, RuleFile};
pub use grid::{RuleSpec, split_grid};
pub use known::{KNOWN, KNOWN_OTHER, KNOWN_WITH_RANGE, Known};
pub use margolus::{MargolusBlock, MargolusRule};
pub use names::{gives_way_to_file, is_name, is_reserved_name, names};
pub use partitioned::PartitionedRule;
pub use range::{CountSet, Neighbourhood, RangeRule, SHAPES, TRIANGULAR_SHAPES, TriangularShape};
pub use symmetry::{HEXAGONAL, MOORE, VON_NEUMANN, orbit};
pub use transitions::{Arrangements, StateSet, Transition, Transitions};

/// The next state of a cell for each 3 × 3 neighbourhood, indexed by the sum of its live cells' weights:
///
/// ```text
/// 256 128  64
///  32  16   8
///   4   2   1
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TwoStateRule {
    table: [u64; 8],
}

impl TwoStateRule {
    /// Conway's Life, B3/S23.
    pub const CONWAY: Self = Self::totalistic(1 << 3, 1 << 2 | 1 << 3);
    /// Green vs. Red, B36/S236.
    pub const GREEN_RED: Self = Self::totalistic(1 << 3 | 1 << 6, 1 << 2 | 1 << 3 | 1 << 6);
    /// The bit of the centre cell in the 9-bit index of a 3 × 3 neighbourhood.
    pub const CENTRE: usize = 16;

    /// The rule in which a cell is next live if `next(index)` is true. `index` has one bit for each cell of the 3 × 3
    /// neighbourhood, from 256 at the north-west to 1 at the south-east.
    pub fn from_fn(mut next: impl FnMut(usize) -> bool) -> Self {
        let mut table = [0; 8];
        for index in 0..512 {
            table[index / 64] |= u64::from(next(index)) << (index % 64);
        }
        Self { table }
    }

    /// The rule in which a cell with n live neighbours is born if bit n of `birth` is set, and survives if bit n of
    /// `survival` is.
    pub const fn totalistic(birth: u16, survival: u16) -> Self {
        let mut table = [0; 8];
        let mut index = 0;
        while index < 512 {
            let counts = if index & Self::CENTRE == 0 { birth } else { survival };
            table[index / 64] |= (counts as u64 >> (index & !Self::CENTRE).count_ones() & 1) << (index % 64);
            index += 1;
        }
        Self { table }
    }

    /// Whether a cell is live in the next generation. `index`, taken modulo 512, has one bit for each cell of its 3 × 3
    /// neighbourhood, from 256 at the north-west to 1 at the south-east.
    pub fn next(&self, index: usize) -> bool {
        self.table[index / 64 % 8] >> (index % 64) & 1 == 1
    }

    /// Whether an infinite field of cells that are all `live`, or all dead, is live in the next generation.
    pub fn next_uniform(&self, live: bool) -> bool {
        self.next(if live { 511 } else { 0 })
    }

    /// The rule as (birth, survival) masks, in which bit n is set if a cell with n live neighbours is born or survives.
    /// `None` if the rule depends on more than the cell's own state and its number of live neighbours.
    pub fn as_totalistic(&self) -> Option<(u16, u16)> {
        // The index of a neighbourhood with `count` live neighbours: the lowest bits, skipping that of the centre.
        let with_neighbours = |count: usize| ((1 << count) - 1) & 15 | ((1 << count) - 1) >> 4 << 5;
        let counts = |centre: usize| (0..=8).map(|n| u16::from(self.next(with_neighbours(n) | centre)) << n).sum();
        let birth = counts(0);
        let survival = counts(Self::CENTRE);
        if *self == Self::totalistic(birth, survival) { Some((birth, survival)) } else { None }
    }
}

impl Default for TwoStateRule {
    fn default() -> Self {
        Self::CONWAY
    }
}
