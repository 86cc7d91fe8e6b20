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

use self::lanes::{GROUP, Lane, add_changes, in_intervals, term_kind, total};
use self::spread::spread;
use super::InstructionSet;

/// The most lanes that a group of vectors can have. Each row is padded by this many.
const SPARE: usize = GROUP * 64;

/// Bits in columns of 64-bit words, each of which is contiguous from top to bottom, as in a tile.
#[derive(Default)]
pub struct Bitmap {
    words: Vec<u64>,
    rows: usize,
}

impl Bitmap {
    /// Makes it an empty one of so many `columns` of words, and `rows`. Its memory is used again.
    pub fn clear(&mut self, columns: usize, rows: usize) {
        // Columns that start a power of two apart would compete for a few lines of the cache.
        self.rows = rows.next_multiple_of(16) + 8;
        self.words.clear();
        self.words.resize(columns * self.rows, 0);
    }

    /// The words of these `rows` in one column, which is 64 cells wide.
    #[inline(always)]
    pub fn column(&mut self, column: usize, rows: Range<usize>) -> &mut [u64] {
        &mut self.words[column * self.rows..][rows]
    }
}

/// A rectangle of cells to step, and the room to do it in.
#[derive(Default)]
pub struct Patch {
    /// Its columns of words, and its rows.
    size: [usize; 2],
    /// For each bit of what a cell counts as, where that is not as in empty space. They have a margin.
    pub values: Vec<Bitmap>,
    /// Where a dead cell is born, and where a live one survives.
    pub verdicts: [Bitmap; 2],
    sums: Vec<CacheLine>,
    /// The totals of a row, if the sum down the columns comes last.
    totals: Vec<u16>,
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A range rule, ready to run on an instruction set.
pub struct RangeProgram {
    /// How the rule counts. Its terms are in the order in which they are added up, and not in reading order.
    pub stencil: Stencil,
    set: InstructionSet,
    /// The sums that go down before the terms are added up. If `sums_last`, one more to the north comes after.
    downwards: Vec<Direction>,
    sums_last: bool,
    /// For a dead and for a live cell: the totals at which it is next live, as a first and how many more.
    intervals: [Vec<[u32; 2]>; 2],
}

impl RangeProgram {
    /// Sorts the terms of `stencil`, and decides whether the sum down the columns comes before them or after.
    pub fn new(mut stencil: Stencil, set: InstructionSet) -> Self {
        for terms in &mut stencil.terms {
            terms.sort_by_key(term_kind);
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
        Self { stencil, set, downwards, sums_last, intervals }
    }

    /// The columns and rows on each side of a patch's values. The columns are whole words.
    pub fn margin(&self) -> [usize; 2] {
        [self.stencil.margin[0].next_multiple_of(64), self.stencil.margin[1]]
    }

    /// About the memory that a [`Patch`] of so many columns and rows takes.
    pub fn patch_bytes(&self, [columns, rows]: [usize; 2]) -> u64 {
        let [left, above] = self.margin();
        let width = columns + 2 * left + SPARE;
        let height = rows + 2 * above;
        let lane = if self.sums_last { 1 } else { self.stencil.bits.div_ceil(8).next_power_of_two() as usize };
        let bitmaps = (self.stencil.value_bits.len() * width * height + 2 * (columns + SPARE) * rows) / 8;
        let sums = ((2 * above + 1) * width + self.downwards.len() * (width + height)) * lane;
        let places = self.stencil.terms[0].len() * size_of::<usize>();
        (bitmaps + sums + places) as u64
    }

    /// Makes `patch` an empty one of so many columns of words, and rows.
    pub fn begin(&self, patch: &mut Patch, size: [usize; 2]) {
        let margin = self.margin();
        patch.size = size;
        patch.values.resize_with(self.stencil.value_bits.len(), Bitmap::default);
        // A word that is shifted into place may spill into a column beyond the last.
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

    /// Fills in the verdicts. Empty space counts as `empty`. The patch's first cell is an even one, as every tile's is.
    #[inline(never)]
    pub fn decide(&self, patch: &mut Patch, empty: u8) {
        fearless_simd::dispatch!(self.set.0, simd => {
            if self.sums_last {
                self.decide_in::<_, u8, true>(simd, patch, empty)
            } else {
                match self.stencil.bits {
                    ..=8 => self.decide_in::<_, u8, false>(simd, patch, empty),
                    9..=16 => self.decide_in::<_, u16, false>(simd, patch, empty),
                    _ => self.decide_in::<_, u32, false>(simd, patch, empty),
                }
            }
        })
    }

    #[inline(always)]
    fn decide_in<S: Simd, L: Lane, const SUMS_LAST: bool>(&self, simd: S, patch: &mut Patch, empty: u8) {
        let stencil = &self.stencil;
        let [left, above] = self.margin();
        let [words, rows] = patch.size;
        let width = words * 64 + 2 * left;
        let kept = 2 * above + 1;
        let all_rows = rows + 2 * above;
        let along_rows = stencil.sums_along_rows();
        let pitch = width + SPARE;
        // A sum down a diagonal stays where it is, and the rows slide past it.
        let downwards = &self.downwards;
        let slide = (width + all_rows).next_multiple_of(64);
        let lines = (kept * pitch + downwards.len() * slide) * size_of::<L>() / size_of::<CacheLine>();
        patch.sums.reserve_exact(lines.saturating_sub(patch.sums.len()));
        patch.sums.resize(lines.max(patch.sums.len()), CacheLine([0; 64]));
        if SUMS_LAST {
            // The totals start from the rows above the window, which are taken to be empty.
            patch.sums[..lines].fill(CacheLine([0; 64]));
            patch.totals.clear();
            patch.totals.resize(words * 64 + SPARE, stencil.bias as u16);
        }
        let (ring, carried) = bytemuck::cast_slice_mut::<CacheLine, L>(&mut patch.sums).split_at_mut(kept * pitch);
        let mut places: Vec<usize> = Vec::new();
        // The ring's position is counted, since the compiler would move the division of `y % kept` into the inner loop.
        let mut oldest = 0;
        for y in 0..all_rows {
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
            let done = y.checked_sub(2 * above);
            if done.is_none() && !SUMS_LAST {
                continue;
            }
            for (list, terms) in stencil.terms.iter().enumerate() {
                places.clear();
                places.extend(terms.iter().map(|term| {
                    let row = (oldest + above).wrapping_add_signed(term.dy as isize);
                    (row.min(row.wrapping_sub(kept)) * pitch + left).wrapping_add_signed(term.dx as isize)
                }));
                let cells = match stencil.terms.len() {
                    1 => u64::MAX,
                    _ => 0x5555_5555_5555_5555 << ((y + list) % 2),
                };
                let kinds = [1, 2].map(|end| terms.partition_point(|term| term_kind(term) < end));
                for word in (0..words).step_by(GROUP / size_of::<L>()) {
                    let bias = if SUMS_LAST { 0 } else { stencil.bias };
                    let sum = total::<S, L>(simd, bias, &ring[word * 64..], &places, terms, kinds);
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

    /// Adds the verdicts on those `cells` of a group that starts at this word of this row.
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
