//! A range rule's [`Stencil`] on the CPU: from the cells of a window to those that are born and those that survive.
//!
//! The caller fills a [`Patch`] with bits, and [`RangeProgram::decide`] goes down it a row at a time. Each row is
//! spread to one number a cell, and summed along the stencil's directions. The rows of running sums go into a ring
//! buffer, which keeps only as many as the terms span. Once the ring holds all the rows around a cell, the terms are
//! added up to its total, and the total is compared with the rule's intervals to give one bit for birth and one for
//! survival.
//!
//! The lanes are as narrow as the totals allow. Sums wrap round in them, which does no harm, since only their
//! differences count. Where a total changes from row to row by less than a byte holds, the terms are added up in bytes,
//! and the sum down the columns comes last.

mod lanes;
mod spread;

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use glidefield_circuit::{Direction, Stencil};

use self::lanes::{FactorEnds, GROUP, Lane, add_changes, in_intervals, term_kind, total};
use self::spread::spread;
use super::InstructionSet;

/// The most cells that are worked on together: four vectors of 64 bytes. Each row is padded by this many.
const SPARE: usize = GROUP * 64;

/// Bits in columns of 64-bit words, each of which is contiguous from top to bottom, as in a tile.
#[derive(Default)]
pub struct Bitmap {
    words: Vec<u64>,
    columns: usize,
    rows: usize,
}

impl Bitmap {
    /// Resizes the bitmap to `columns` of 64-bit words by at least `rows`, and clears every bit. Its memory is reused.
    pub fn clear(&mut self, columns: usize, rows: usize) {
        // Pad the height, since columns that start a power of two apart would compete for a few lines of the cache.
        self.rows = rows.next_multiple_of(16) + 8;
        self.columns = columns;
        self.words.clear();
        self.words.resize(columns * self.rows, 0);
    }

    /// Whether any bit of row `y` is set.
    fn has_any(&self, y: usize) -> bool {
        (0..self.columns).fold(0, |all, column| all | self.words[column * self.rows + y]) != 0
    }

    /// The words of these `rows` in one column, which is 64 cells wide.
    #[inline(always)]
    pub fn column(&mut self, column: usize, rows: Range<usize>) -> &mut [u64] {
        &mut self.words[column * self.rows..][rows]
    }
}

/// A rectangle of cells to step under a range rule, with the results and the working memory.
#[derive(Default)]
pub struct Patch {
    /// The rectangle's width in words of 64 cells, and its height in rows.
    size: [usize; 2],
    /// The input: a bitmap for each bit of the number that a cell adds to a neighbourhood's total, set where the bit
    /// differs from that of empty space. Each includes a margin around the rectangle.
    pub values: Vec<Bitmap>,
    /// The output: a bitmap of where a dead cell would be born, and a bitmap of where a live cell would survive.
    pub verdicts: [Bitmap; 2],
    /// Working memory for the rows of running (prefix) sums.
    sums: Vec<CacheLine>,
    /// The neighbourhood totals of the current row, for rules whose totals are found by adding a change to the totals
    /// of the row above.
    totals: Vec<u16>,
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A range rule, ready to run on an instruction set.
pub struct RangeProgram {
    /// How a neighbourhood's total is computed from running sums. Its terms are sorted by factor (1, then -1, then the
    /// rest), and are not in reading order.
    pub stencil: Stencil,
    /// One for each list of terms.
    factor_ends: Vec<FactorEnds>,
    /// Whether rows that are far from any cell that adds to a total can be passed over: no cell is born there, and a
    /// live cell would have added something.
    may_skip_empty_rows: bool,
    set: InstructionSet,
    /// The directions of the running sums down columns or diagonals that are taken before the terms are added up.
    downwards: Vec<Direction>,
    /// Whether one running sum down the columns is put off until after the terms are added up. The terms then give only
    /// the change from the row above, which fits in a byte.
    sums_last: bool,
    /// For a dead and for a live cell, the neighbourhood totals at which it is next live. An interval `[first, more]`
    /// runs from `first` to `first + more`, inclusive.
    intervals: [Vec<[u32; 2]>; 2],
}

impl RangeProgram {
    /// Prepares a range rule for the instruction set `set`, from `stencil`, which gives a neighbourhood's total as
    /// weighted terms of running sums. It sorts the terms by factor, and turns the rule's thresholds into intervals.
    ///
    /// If totals need 16-bit lanes, but differ from the row above by a signed byte at most, the running sum down the
    /// columns is put off until last, so that the terms can be added in bytes.
    pub fn new(mut stencil: Stencil, set: InstructionSet) -> Self {
        // The thresholds, `stencil.flips`, are the totals at which a dead or a live cell's next state changes. Each
        // interval is stored as its first total and the number of further totals.
        let mut factor_ends = Vec::new();
        for terms in &mut stencil.terms {
            terms.sort_by_key(term_kind);
            let end_of = |kind: usize| terms.partition_point(|term| term_kind(term) <= kind);
            factor_ends.push(FactorEnds { added: end_of(0), taken: end_of(1) });
        }
        let mut downwards = stencil.directions[stencil.sums_along_rows()..].to_vec();
        let changes_fit_a_byte =
            (9..=16).contains(&stencil.bits) && stencil.most_change().is_some_and(|most| most < 128);
        let last = downwards.iter().position(|&direction| changes_fit_a_byte && direction == Direction::North);
        let sums_last = last.map(|at| downwards.remove(at)).is_some();
        let intervals = stencil.flips.each_ref().map(|flips| {
            let interval = |ends: &[u32]| {
                let end = ends.get(1).map_or(1 << stencil.bits, |&end| u64::from(end));
                Some([ends[0], end.checked_sub(u64::from(ends[0]) + 1)? as u32])
            };
            flips.chunks(2).filter_map(interval).collect()
        });
        // In empty space a total is only the bias. A dead cell's fate flips at each threshold up to that.
        let is_born_alone = stencil.flips[0].iter().filter(|&&flip| flip <= stencil.bias).count() % 2 == 1;
        let may_skip_empty_rows = !is_born_alone && stencil.values[1] != 0;
        Self { stencil, factor_ends, may_skip_empty_rows, set, downwards, sums_last, intervals }
    }

    /// The extra columns and rows of cells that must be supplied on each side of a rectangle to step it. The columns
    /// are rounded up to a multiple of 64.
    pub fn margin(&self) -> [usize; 2] {
        [self.stencil.margin[0].next_multiple_of(64), self.stencil.margin[1]]
    }

    /// About how many bytes it takes to step a rectangle (a [`Patch`]) of `columns` × `rows` cells under a range rule.
    /// That is the bitmaps of its cells and results, the rows of running (prefix) sums, and an index for each term of a
    /// neighbour count.
    pub fn patch_bytes(&self, [columns, rows]: [usize; 2]) -> u64 {
        // `lane` is the bytes of one sum, and `SPARE` the cells that pad each row.
        let [left, above] = self.margin();
        let width = columns + 2 * left + SPARE;
        let height = rows + 2 * above;
        let lane = if self.sums_last { 1 } else { self.stencil.bits.div_ceil(8).next_power_of_two() as usize };
        let bitmaps = (self.stencil.value_bits.len() * width * height + 2 * (columns + SPARE) * rows) / 8;
        let sums = ((2 * above + 1) * width + self.downwards.len() * (width + height)) * lane;
        let places = self.stencil.terms[0].len() * size_of::<usize>();
        (bitmaps + sums + places) as u64
    }

    /// Clears the input and output bitmaps of `patch`, and sizes them for a rectangle of `size[0]` words of 64 cells
    /// across and `size[1]` rows down. The input bitmaps also get a margin on each side. The inputs, `values`, hold the
    /// bits of what each cell adds to a neighbour count. The outputs, `verdicts`, say where a dead cell is born and
    /// where a live cell survives.
    pub fn begin(&self, patch: &mut Patch, size: [usize; 2]) {
        let margin = self.margin();
        patch.size = size;
        patch.values.resize_with(self.stencil.value_bits.len(), Bitmap::default);
        // Each input bitmap gets both side margins, and one more column, into which a word that is shifted into place
        // may spill.
        for bits in &mut patch.values {
            bits.clear(size[0] + margin[0] / 32 + 1, size[1] + 2 * margin[1]);
        }
        for bits in &mut patch.verdicts {
            bits.clear(size[0] + SPARE / 64, size[1]);
        }
    }

    /// Runs `work` in a function that is compiled for the instruction set.
    #[inline(always)]
    pub fn compiled<T>(&self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.set.0, _ => work())
    }

    /// Computes, for the rectangle of cells in `patch`, where dead cells are born and where live cells survive, and
    /// writes that to `patch.verdicts`. `empty` is what a cell of empty space adds to a neighbourhood's total.
    ///
    /// The rectangle's first cell must have an even x + y, as every tile's has.
    #[inline(never)]
    pub fn decide(&self, patch: &mut Patch, empty: u8) {
        let margin = 2 * self.margin()[1];
        let mut rows = 0..patch.size[1] + margin;
        if empty == 0 && self.may_skip_empty_rows {
            let is_occupied = |&y: &usize| patch.values.iter().any(|bitmap| bitmap.has_any(y));
            let Some(first) = rows.clone().find(is_occupied) else { return };
            let last = rows.clone().rfind(is_occupied).unwrap_or(first);
            rows = first..rows.end.min(last + margin + 1);
        }
        // The sums use the narrowest integers that hold `stencil.bits`, the bits of the largest total. If
        // `self.sums_last`, they are only changes from the row above, and so use bytes.
        fearless_simd::dispatch!(self.set.0, simd => {
            if self.sums_last {
                self.decide_in::<_, u8, true>(simd, patch, empty, rows)
            } else {
                match self.stencil.bits {
                    ..=8 => self.decide_in::<_, u8, false>(simd, patch, empty, rows),
                    9..=16 => self.decide_in::<_, u16, false>(simd, patch, empty, rows),
                    _ => self.decide_in::<_, u32, false>(simd, patch, empty, rows),
                }
            }
        })
    }

    /// Writes births and survivals to `patch.verdicts`, a row at a time, with sums in integers of type `L`. Each input
    /// row becomes running sums in a ring buffer, from which the totals of an earlier row are then added up.
    ///
    /// `empty` is what a cell of empty space adds to a total. If `SUMS_LAST`, the terms give only each total's change
    /// from the row above, which is accumulated in `patch.totals`.
    ///
    /// `patch` is the rectangle of cells with its working memory. Only the input rows in `read` are read, and any above
    /// them must add nothing to totals.
    #[inline(always)]
    fn decide_in<S: Simd, L: Lane, const SUMS_LAST: bool>(
        &self,
        simd: S,
        patch: &mut Patch,
        empty: u8,
        read: Range<usize>,
    ) {
        // A total is `stencil.bias` plus each of `stencil.terms`: a factor times the running sum at some offset from
        // the cell.
        let stencil = &self.stencil;
        let [left, above] = self.margin();
        let [words, rows] = patch.size;
        let width = words * 64 + 2 * left;
        let kept = 2 * above + 1;
        let all_rows = rows + 2 * above;
        let along_rows = stencil.sums_along_rows();
        let pitch = width + SPARE;
        // Each running sum down a diagonal keeps one index in its buffer, and each new row is added one place further
        // along. So the buffer's length, `slide`, covers the width plus the height.
        let downwards = &self.downwards;
        let slide = (width + all_rows).next_multiple_of(64);
        let lines = (kept * pitch + downwards.len() * slide) * size_of::<L>() / size_of::<CacheLine>();
        patch.sums.reserve_exact(lines.saturating_sub(patch.sums.len()));
        patch.sums.resize(lines.max(patch.sums.len()), CacheLine([0; 64]));
        if SUMS_LAST || read.start > 0 {
            // Every running sum is taken to be zero above the first row that is read.
            patch.sums[..lines].fill(CacheLine([0; 64]));
        }
        if SUMS_LAST {
            patch.totals.clear();
            patch.totals.resize(words * 64 + SPARE, stencil.bias as u16);
        }
        let (ring, carried) = bytemuck::cast_slice_mut::<CacheLine, L>(&mut patch.sums).split_at_mut(kept * pitch);
        let mut places = vec![0; stencil.terms.iter().map(Vec::len).max().unwrap_or(0)];
        // The index of the oldest row in the ring buffer. It is a counter, since the compiler would move the division
        // of `y % kept` into the inner loop.
        let mut oldest = 0;
        for y in read {
            let row = &mut ring[oldest * pitch..][..width];
            oldest = if oldest + 1 == kept { 0 } else { oldest + 1 };
            spread(simd, &patch.values, y, empty, along_rows, row);
            for (direction, carried) in downwards.iter().zip(carried.chunks_mut(slide)) {
                let start = [all_rows - y, 0, y][(direction.step().0 + 1) as usize];
                let vectors = row.chunks_exact_mut(64 / size_of::<L>());
                for (cells, sums) in vectors.zip(carried[start..].chunks_exact_mut(64 / size_of::<L>())) {
                    let sum = L::Vector::<S>::from_slice(simd, cells) + L::Vector::<S>::from_slice(simd, sums);
                    sum.store_slice(cells);
                    sum.store_slice(sums);
                }
            }
            // The output row whose whole neighbourhood has now been read, if there is one yet.
            let done = y.checked_sub(2 * above);
            if done.is_none() && !SUMS_LAST {
                continue;
            }
            for (list, terms) in stencil.terms.iter().enumerate() {
                let places = &mut places[..terms.len()];
                for (place, term) in places.iter_mut().zip(terms) {
                    let row = (oldest + above).wrapping_add_signed(term.dy as isize);
                    *place = (row.min(row.wrapping_sub(kept)) * pitch + left).wrapping_add_signed(term.dx as isize);
                }
                // A mask of the cells whose neighbour counts use this list of terms: every cell, or on a triangular
                // lattice, which has a list for each way up, every other cell.
                let cells = match stencil.terms.len() {
                    1 => u64::MAX,
                    _ => 0x5555_5555_5555_5555 << ((y + list) % 2),
                };
                for word in (0..words).step_by(GROUP / size_of::<L>()) {
                    let bias = if SUMS_LAST { 0 } else { stencil.bias };
                    let sum = total::<S, L>(simd, bias, &ring[word * 64..], places, terms, self.factor_ends[list]);
                    if SUMS_LAST {
                        let halves = patch.totals[word * 64..][..SPARE].chunks_exact_mut(SPARE / 2);
                        for (half, totals) in halves.enumerate() {
                            let totals =
                                add_changes(simd, totals, [sum[2 * half].to_bytes(), sum[2 * half + 1].to_bytes()]);
                            if let Some(done) = done {
                                self.record_verdicts::<S, u16>(
                                    simd,
                                    &totals,
                                    cells,
                                    &mut patch.verdicts,
                                    [word + 2 * half, done],
                                );
                            }
                        }
                    } else if let Some(done) = done {
                        self.record_verdicts::<S, L>(simd, &sum, cells, &mut patch.verdicts, [word, done]);
                    }
                }
            }
        }
    }

    /// Compares the neighbourhood `totals` of consecutive cells with the rule's intervals, and sets their bits in the
    /// two `verdicts` bitmaps, for birth and survival. The cells start at the 64-cell `word` of row `y`. Only the bits
    /// in the mask `cells` are set in each word.
    #[inline(always)]
    fn record_verdicts<S: Simd, L: Lane>(
        &self,
        simd: S,
        totals: &[L::Vector<S>; GROUP],
        cells: u64,
        verdicts: &mut [Bitmap; 2],
        [word, y]: [usize; 2],
    ) {
        for (intervals, verdicts) in self.intervals.iter().zip(verdicts) {
            for (more, bits) in
                in_intervals::<S, L>(simd, totals, intervals)[..GROUP / size_of::<L>()].iter().enumerate()
            {
                verdicts.words[(word + more) * verdicts.rows + y] |= bits & cells;
            }
        }
    }
}
