//! A block of 64 × 64 cells in vectors, with a whole row in each 64-bit lane.
//!
//! A cell's side neighbours are then one shift away. Each lane holds a band of consecutive rows, one a vector, so only
//! the bands' ends need a shuffle. All beyond the block's edges is taken to be dead. Where it is not, the cells at
//! the edges go wrong, by one more each generation.
//!
//! With AVX2, there are four lanes, and so four bands of 16 rows:
//!
//! ```text
//!              lane 0   lane 1   lane 2   lane 3
//! above        dead     row 15   row 31   row 47
//! vector 0     row 0    row 16   row 32   row 48
//! vector 1     row 1    row 17   row 33   row 49
//! ...
//! vector 15    row 15   row 31   row 47   row 63
//! below        row 16   row 32   row 48   dead
//! ```

use fearless_simd::prelude::*;

use super::column::{Column, Way};
use super::gates::{Lanes, load, store, uniform};
use super::jit::JitKernel;
use super::logic::{Logic, RowContribution};
use super::{Kernel, Program};

/// 32 × 32 cells, with a word for each row.
pub type Quarter = [u32; 32];

/// How to step blocks of 64 × 64 cells.
#[derive(Clone, Copy)]
pub struct BlockStepper<'a> {
    /// The rule.
    pub program: &'a Program,
    /// The rule's machine code, which is used in place of `program`'s logic if there is any.
    pub jit_kernel: Option<&'a JitKernel>,
    /// The generations in a step.
    pub generations: u32,
    /// Whether the background is live before, and after, the step. Cells are given as differences from it.
    pub backgrounds: (bool, bool),
}

impl BlockStepper<'_> {
    /// The `quarters` of a block after the step. Both are in reading order.
    #[inline(never)]
    pub fn step(&self, quarters: [&Quarter; 4]) -> [Quarter; 4] {
        self.program.run(BlockKernel { stepper: self, quarters })
    }
}

struct BlockKernel<'a> {
    stepper: &'a BlockStepper<'a>,
    quarters: [&'a Quarter; 4],
}

impl Kernel for BlockKernel<'_> {
    type Output = [Quarter; 4];

    #[inline(always)]
    fn run<S: Simd, L: Logic, const G32: usize, const G64: usize, const G96: usize>(
        self,
        simd: S,
        logic: &L,
    ) -> [Quarter; 4] {
        let BlockStepper { jit_kernel, generations, backgrounds, .. } = *self.stepper;
        let mut block = BlockVectors::<S, G64>::new(simd, self.quarters);
        block.against(backgrounds.0);
        block.advance(logic, jit_kernel, generations);
        block.against(backgrounds.1);
        block.into_quarters()
    }
}

/// 64 × 64 cells, ready to be stepped. `G64` is as for a [`Kernel`].
struct BlockVectors<S: Simd, const G64: usize>(Column<S, G64, 2>);

impl<S: Simd, const G64: usize> BlockVectors<S, G64> {
    /// The number of vectors, and so of rows in each band.
    const HEIGHT: usize = Column::<S, G64, 2>::HEIGHT;

    /// What is in the 32-bit `lane` of the first vector. The later vectors have the rows below it.
    #[inline(always)]
    fn first_row(lane: usize) -> QuarterRow {
        let top = lane / 2 * Self::HEIGHT;
        QuarterRow { quarter: top / 32 * 2 + lane % 2, top: top % 32 }
    }

    /// The block that these `quarters` make, in reading order.
    #[inline(always)]
    fn new(simd: S, quarters: [&Quarter; 4]) -> Self {
        let mut words = [0; 128];
        for lane in 0..Lanes::<S>::LEN {
            let QuarterRow { quarter, top } = Self::first_row(lane);
            words[lane * Self::HEIGHT..][..Self::HEIGHT].copy_from_slice(&quarters[quarter][top..][..Self::HEIGHT]);
        }
        let mut column = Column::blank(simd);
        for at in 0..Self::HEIGHT {
            column.rows_mut()[at] = load(simd, &words, at * Lanes::<S>::LEN);
        }
        column.perfect_shuffle(&mut Column::blank(simd), Way::Forwards);
        Self(column)
    }

    /// The block's quarters, in reading order.
    #[inline(always)]
    fn into_quarters(mut self) -> [Quarter; 4] {
        let mut spare = Column::blank(self.0.above.token());
        self.0.perfect_shuffle(&mut spare, Way::Back);
        let mut words = [0; 128];
        for at in 0..Self::HEIGHT {
            store::<S>(self.0.rows()[at], &mut words, at * Lanes::<S>::LEN);
        }
        let mut quarters = [[0; 32]; 4];
        for lane in 0..Lanes::<S>::LEN {
            let QuarterRow { quarter, top } = Self::first_row(lane);
            quarters[quarter][top..][..Self::HEIGHT].copy_from_slice(&words[lane * Self::HEIGHT..][..Self::HEIGHT]);
        }
        quarters
    }

    /// Inverts every cell if the background is `live`. That converts bits that mean "differs from the background" to
    /// bits that mean "is live", or back.
    #[inline(always)]
    fn against(&mut self, live: bool) {
        if live {
            for cells in self.0.rows_mut() {
                *cells = !*cells;
            }
        }
    }

    /// Steps the block by `generations`, with the machine code `jit_kernel` if there is any, and else with `logic`.
    #[inline(always)]
    fn advance<L: Logic>(&mut self, logic: &L, jit_kernel: Option<&JitKernel>, generations: u32) {
        if let Some(jit_kernel) = jit_kernel {
            return self.advance_compiled(jit_kernel, generations);
        }
        for _ in 0..generations {
            self.update_halo();
            let column = &mut self.0;
            let mut above = row::<S, L>(column.above);
            let mut even = row::<S, L>(column.rows()[0]);
            // Each pair of vectors is overwritten only after the next row has been read.
            for pair in 0..Self::HEIGHT / 2 {
                let odd = row::<S, L>(column.whole()[2 * pair + 2]);
                let below = row::<S, L>(column.whole()[2 * pair + 3]);
                column.pairs.as_flattened_mut()[pair] = logic.next::<S>([above, even, odd, below]);
                above = odd;
                even = below;
            }
        }
    }

    #[inline(always)]
    fn advance_compiled(&mut self, jit_kernel: &JitKernel, generations: u32) {
        let mut west = self.0;
        let mut own = self.0;
        let mut east = self.0;
        for _ in 0..generations {
            self.update_halo();
            for at in 0..Self::HEIGHT + 2 {
                let cells = self.0.whole()[at];
                west.whole_mut()[at] = west_of::<S>(cells);
                own.whole_mut()[at] = cells;
                east.whole_mut()[at] = east_of::<S>(cells);
            }
            jit_kernel.step::<S>([west.whole(), own.whole(), east.whole()], self.0.rows_mut());
        }
    }

    /// Puts the last row of the band above, and the first row of the band below, at the ends of each band.
    #[inline(always)]
    fn update_halo(&mut self) {
        let first = self.0.rows()[0];
        let last = self.0.rows()[Self::HEIGHT - 1];
        let dead = uniform(first.token(), false);
        self.0.below = first.slide::<2>(dead);
        self.0.above = match Lanes::<S>::LEN {
            16 => dead.slide::<14>(last),
            8 => dead.slide::<6>(last),
            _ => dead.slide::<2>(last),
        };
    }
}

/// The row `top` of one of a block's quarters.
struct QuarterRow {
    quarter: usize,
    top: usize,
}

/// Each cell's neighbour to the west.
#[inline(always)]
fn west_of<S: Simd>(rows: Lanes<S>) -> Lanes<S> {
    (rows.bitcast::<S::u64s>() << 1).bitcast()
}

/// Each cell's neighbour to the east.
#[inline(always)]
fn east_of<S: Simd>(rows: Lanes<S>) -> Lanes<S> {
    (rows.bitcast::<S::u64s>() >> 1).bitcast()
}

#[inline(always)]
fn row<S: Simd, L: Logic>(rows: Lanes<S>) -> RowContribution<S> {
    L::row::<S>(west_of::<S>(rows), rows, east_of::<S>(rows))
}
