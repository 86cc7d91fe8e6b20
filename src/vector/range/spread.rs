//! From a row of bits to a row of numbers, or of their running sums.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::Bitmap;
use super::lanes::Lane;

/// Fills `row` with a number for each cell of row `y`: the value that the cell adds to a neighbourhood's total. The row
/// is then replaced by its running (prefix) sums, `times` times over.
///
/// `values` has a bitmap for each bit of the value, stored XORed with `empty`, the value of a cell of empty space.
#[inline(always)]
pub(super) fn spread<S: Simd, L: Lane>(simd: S, values: &[Bitmap], y: usize, empty: u8, times: usize, row: &mut [L]) {
    spread_bit(simd, &values[0], y, (0, empty), times > 0, row);
    for (bit, bitmap) in values.iter().enumerate().skip(1) {
        spread_bit(simd, bitmap, y, (bit, empty), times > 0, row);
    }
    for _ in 1..times {
        let mut sum = L::zero();
        for lane in row.iter_mut() {
            sum = sum.wrapping_add(lane);
            *lane = sum;
        }
    }
}

/// Adds bit number `bit` of each cell's value (the number that the cell adds to a neighbour count), at that bit's
/// weight, to the cell's entry in `row`. If `sums`, it adds the running sum of those bits along the row instead. Bit 0
/// overwrites `row`.
///
/// Row `y` of `bitmap` holds the bits, XORed with the same bit of `empty`, the value of a cell of empty space.
#[inline(always)]
fn spread_bit<S: Simd, L: Lane>(
    simd: S,
    bitmap: &Bitmap,
    y: usize,
    (bit, empty): (usize, u8),
    sums: bool,
    row: &mut [L],
) {
    // Each of 64 lanes gets a copy of the bitmap's byte that holds its cell. `wanted` then selects that cell's bit, or
    // for a running sum, all the bits up to and including it.
    let bytes = u8x64::from_fn(simd, |lane| (lane / 8) as u8 % 8);
    let wanted: u8x64<S> =
        u64x8::splat(simd, if sums { 0xff7f_3f1f_0f07_0301 } else { 0x8040_2010_0804_0201 }).bitcast();
    let ones = 0x0101_0101_0101_0101 * u64::from(sums);
    let empty = u64::MAX * u64::from(empty >> bit & 1);
    let words = &bitmap.words[y..];
    let rows = bitmap.rows;
    let mut before = 0;
    for (column, lanes) in row.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let cells = words[column * rows] ^ empty;
        // Most words around a small pattern are empty.
        if cells == 0 && bit == 0 {
            for lanes in lanes.chunks_exact_mut(64 / size_of::<L>()) {
                L::Vector::<S>::splat(simd, L::of(before)).store_slice(lanes);
            }
            continue;
        }
        // Byte n of `through` counts the set bits in bytes 0 to n of `cells`. It is 0 if no running sum is wanted.
        let through = counts_of_bytes(cells).wrapping_mul(ones);
        let own: u8x64<S> = u64x8::splat(simd, cells).bitcast();
        let earlier: u8x64<S> = u64x8::splat(simd, through << 8).bitcast();
        let counts =
            (own.swizzle_dyn_within_blocks(bytes) & wanted).count_ones() + earlier.swizzle_dyn_within_blocks(bytes);
        for (lanes, counts) in lanes.chunks_exact_mut(64 / size_of::<L>()).zip(L::widened(counts)) {
            let mut sums = counts + L::of(before);
            if bit > 0 {
                sums = sums * L::of(1 << bit) + L::Vector::<S>::from_slice(simd, lanes);
            }
            sums.store_slice(lanes);
        }
        before += (through >> 56) as u32;
    }
}

/// Replaces each byte of `word` by the number of bits that are set in that byte.
#[inline(always)]
fn counts_of_bytes(word: u64) -> u64 {
    let pairs = word - (word >> 1 & 0x5555_5555_5555_5555);
    let fours = (pairs & 0x3333_3333_3333_3333) + (pairs >> 2 & 0x3333_3333_3333_3333);
    (fours + (fours >> 4)) & 0x0f0f_0f0f_0f0f_0f0f
}
