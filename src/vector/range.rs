//! A range rule's [`Stencil`] on the CPU: from the cells of a window to those that are born and those that survive.
//!
//! Rows of running sums are made one at a time, and only as many are kept as the terms span. Their lanes are as narrow
//! as the totals allow.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32, u32x16};
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};

use super::InstructionSet;
use crate::circuit::{Stencil, Term};

/// The vectors of totals that are added up together.
const GROUP: usize = 4;

/// The lanes of so many vectors, at the most. Rows have this many to spare.
const SPARE: usize = GROUP * 64;

/// Bits in columns of 64-bit words, each of which is contiguous from top to bottom, as in a tile.
#[derive(Default)]
pub struct Bitmap {
    words: Vec<u64>,
    rows: usize,
}

impl Bitmap {
    pub fn clear(&mut self, columns: usize, rows: usize) {
        self.words.clear();
        self.words.resize(columns * rows, 0);
        self.rows = rows;
    }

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
    sums: Vec<Line>,
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

trait Lane: fearless_simd::SimdIntElement + Pod + PrimInt + WrappingAdd + Default {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    /// For each byte: its bits, and their running sums.
    const SPREAD: &[[[Self; 8]; 256]; 2];

    fn of(value: u32) -> Self;
}

macro_rules! lanes {
    ($($lane:ty, $vector:ident;)*) => {$(
        impl Lane for $lane {
            type Vector<S: Simd> = $vector<S>;
            const SPREAD: &[[[Self; 8]; 256]; 2] = &{
                let (mut tables, mut entry) = ([[[0; 8]; 256]; 2], 0usize);
                while entry < 256 * 8 {
                    let (byte, bit) = (entry / 8, entry % 8);
                    tables[0][byte][bit] = (byte >> bit & 1) as Self;
                    tables[1][byte][bit] = (byte & ((2 << bit) - 1)).count_ones() as Self;
                    entry += 1;
                }
                tables
            };

            #[inline(always)]
            fn of(value: u32) -> Self {
                value.as_()
            }
        }
    )*};
}

lanes! { u8, u8x64; u16, u16x32; u32, u32x16; }

/// A range rule, ready to run on an instruction set.
pub struct RangeProgram {
    pub stencil: Stencil,
    set: InstructionSet,
}

impl RangeProgram {
    pub fn new(mut stencil: Stencil, set: InstructionSet) -> Self {
        stencil.terms.iter_mut().for_each(|terms| terms.sort_by_key(kind));
        Self { stencil, set }
    }

    /// The columns and rows on each side of a patch's values. The columns are whole words.
    pub fn margin(&self) -> [usize; 2] {
        [self.stencil.margin[0].next_multiple_of(64), self.stencil.margin[1]]
    }

    /// Makes `patch` an empty one of so many columns of words, and rows.
    pub fn begin(&self, patch: &mut Patch, size: [usize; 2]) {
        let margin = self.margin();
        patch.size = size;
        patch.values.resize_with(self.stencil.value_bits.len(), Bitmap::default);
        // A word that is shifted into place may spill into a column beyond the last.
        patch.values.iter_mut().for_each(|bits| bits.clear(size[0] + margin[0] / 32 + 1, size[1] + 2 * margin[1]));
        patch.verdicts.iter_mut().for_each(|bits| bits.clear(size[0] + SPARE / 64, size[1]));
    }

    /// Runs `work` in a function that is compiled for the instruction set.
    #[inline(always)]
    pub fn compiled<T>(&self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.set.0, _ => work())
    }

    /// Fills in the verdicts. Empty space counts as `empty`, and the first cell's x + y may be `odd`.
    #[inline(never)]
    pub fn decide(&self, patch: &mut Patch, empty: u8, odd: bool) {
        fearless_simd::dispatch!(self.set.0, simd => match self.stencil.bits {
            ..=8 => self.decide_in::<_, u8>(simd, patch, empty, odd),
            9..=16 => self.decide_in::<_, u16>(simd, patch, empty, odd),
            _ => self.decide_in::<_, u32>(simd, patch, empty, odd),
        })
    }

    #[inline(always)]
    fn decide_in<S: Simd, L: Lane>(&self, simd: S, patch: &mut Patch, empty: u8, odd: bool) {
        let (stencil, [left, above], [words, rows]) = (&self.stencil, self.margin(), patch.size);
        let (width, kept, all_rows) = (words * 64 + 2 * left, 2 * above + 1, rows + 2 * above);
        let (along_rows, pitch) = (stencil.sums_along_rows(), width + SPARE);
        // A sum down a diagonal stays where it is, and the rows slide past it.
        let (downwards, slide) = (&stencil.directions[along_rows..], (width + all_rows).next_multiple_of(64));
        let lines = (kept * pitch + downwards.len() * slide) * size_of::<L>() / size_of::<Line>();
        patch.sums.resize(lines.max(patch.sums.len()), Line([0; 64]));
        let (ring, carried) = bytemuck::cast_slice_mut::<Line, L>(&mut patch.sums).split_at_mut(kept * pitch);
        let mut places: Vec<usize> = Vec::new();
        for y in 0..all_rows {
            let row = &mut ring[y % kept * pitch..][..width];
            spread(&patch.values, y, empty, along_rows, row);
            for (direction, carried) in downwards.iter().zip(carried.chunks_mut(slide)) {
                let start = [all_rows - y, 0, y][(direction.step().0 + 1) as usize];
                let vectors = row.chunks_exact_mut(64 / size_of::<L>());
                for (cells, sums) in vectors.zip(carried[start..].chunks_exact_mut(64 / size_of::<L>())) {
                    let sum = L::Vector::<S>::from_slice(simd, cells) + L::Vector::<S>::from_slice(simd, sums);
                    sum.store_slice(cells);
                    sum.store_slice(sums);
                }
            }
            let Some(done) = y.checked_sub(2 * above) else { continue };
            for (list, terms) in stencil.terms.iter().enumerate() {
                let oldest = done % kept;
                places.clear();
                places.extend(terms.iter().map(|term| {
                    let row = (oldest + above).wrapping_add_signed(term.dy as isize);
                    (row.min(row.wrapping_sub(kept)) * pitch + left).wrapping_add_signed(term.dx as isize)
                }));
                let cells = match stencil.terms.len() {
                    1 => u64::MAX,
                    _ => 0x5555_5555_5555_5555 << ((done + list + usize::from(odd)) % 2),
                };
                let kinds = [1, 2].map(|end| terms.partition_point(|term| kind(term) < end));
                let words_a_group = GROUP / size_of::<L>();
                for word in (0..words).step_by(words_a_group) {
                    let totals = total::<S, L>(simd, stencil.bias, &ring[word * 64..], &places, terms, kinds);
                    for (flips, verdicts) in stencil.flips.iter().zip(&mut patch.verdicts) {
                        for (more, bits) in judge::<S, L>(simd, &totals, flips)[..words_a_group].iter().enumerate() {
                            verdicts.words[(word + more) * rows + done] |= bits & cells;
                        }
                    }
                }
            }
        }
    }
}

/// Terms that are added come first, then those that are taken away, and then those that need a multiplication.
fn kind(term: &Term) -> usize {
    [1, -1].iter().position(|&factor| factor == term.factor).unwrap_or(2)
}

/// Fills `row` with what the cells of row `y` count as, summed along it so many `times`.
#[inline(always)]
fn spread<L: Lane>(values: &[Bitmap], y: usize, empty: u8, times: usize, row: &mut [L]) {
    let word = |bit: usize, column: usize| {
        values[bit].words[column * values[bit].rows + y] ^ (u64::MAX * u64::from(empty >> bit & 1))
    };
    // With one bit a cell, the table has the first sums.
    let summed = usize::from(times > 0 && values.len() == 1);
    let (table, counted, mut before) = (&L::SPREAD[summed], u64::MAX * summed as u64, 0u32);
    for (column, lanes) in row.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let (eights, bits) = (lanes.as_chunks_mut::<8>().0, word(0, column));
        for (at, eight) in eights.iter_mut().enumerate() {
            let start = L::of(before + (bits & counted & !(u64::MAX << (8 * at))).count_ones());
            let own = &table[usize::from((bits >> (8 * at)) as u8)];
            *eight = std::array::from_fn(|lane| own[lane].wrapping_add(&start));
        }
        before += (bits & counted).count_ones();
        for bit in 1..values.len() {
            for (eight, byte) in eights.iter_mut().zip(word(bit, column).to_le_bytes()) {
                *eight = std::array::from_fn(|lane| eight[lane] | table[usize::from(byte)][lane] << bit);
            }
        }
    }
    for _ in summed..times {
        let mut sum = L::zero();
        for lane in row.iter_mut() {
            sum = sum.wrapping_add(lane);
            *lane = sum;
        }
    }
}

/// The totals of a group of cells, whose terms are at these `places` of `sums`. `kinds` says where each [`kind`] ends.
#[inline(always)]
fn total<S: Simd, L: Lane>(
    simd: S,
    bias: u32,
    sums: &[L],
    places: &[usize],
    terms: &[Term],
    [added, taken]: [usize; 2],
) -> [L::Vector<S>; GROUP] {
    let (lanes, mut totals) = (64 / size_of::<L>(), [L::Vector::<S>::splat(simd, L::of(bias)); GROUP]);
    macro_rules! each {
        ($place:expr, |$total:ident, $sum:ident| $change:expr) => {{
            let group = &sums[$place..][..GROUP * lanes];
            for (at, $total) in totals.iter_mut().enumerate() {
                let $sum = L::Vector::<S>::from_slice(simd, &group[at * lanes..][..lanes]);
                $change;
            }
        }};
    }
    for &place in &places[..added] {
        each!(place, |total, sum| *total += sum);
    }
    for &place in &places[added..taken] {
        each!(place, |total, sum| *total -= sum);
    }
    for (&place, term) in places[taken..].iter().zip(&terms[taken..]) {
        each!(place, |total, sum| *total += sum * L::of(term.factor as u32));
    }
    totals
}

/// A bit for each of `totals` that reaches an odd number of `flips`.
#[inline(always)]
fn judge<S: Simd, L: Lane>(simd: S, totals: &[L::Vector<S>; GROUP], flips: &[u32]) -> [u64; GROUP] {
    let (lanes, mut words) = (64 / size_of::<L>(), [0; GROUP]);
    for &flip in flips {
        let flip = L::Vector::<S>::splat(simd, L::of(flip));
        for (at, total) in totals.iter().enumerate() {
            words[at * lanes / 64] ^= total.simd_ge(flip).to_bitmask() << (at * lanes % 64);
        }
    }
    words
}
