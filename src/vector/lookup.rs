//! Any table by byte permutation. AVX-512 does that four times as fast as it evaluates the table's polynomial, and AVX2
//! twice.
//!
//! One cell of each byte is looked up at a time. The six cells in the pair's own two rows choose one of 64 bytes, and
//! the three in the outer row choose a bit of it.

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;

use super::logic::{Pair, RowContribution};

/// A two-state rule's 512 entries, laid out so that byte shuffles can look up many cells at once.
#[derive(Clone)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct ShuffleLookup {
    /// The rule's table for the upper and for the lower of two adjacent rows. The 3 × 2 cells in those two rows choose
    /// a byte, and the three cells in the neighbourhood's remaining row choose the bit of it that is the next state. In
    /// each three bits of an index, the west cell is the lowest.
    bytes: [[u8; 64]; 2],
    quarters: Quarters,
}

/// The two 64-byte lookup tables, rearranged for AVX2, whose shuffle chooses among only 16 bytes. Each run of 16 bytes
/// is XORed with the run before it, and is written twice, once for each half of a vector.
#[derive(Clone)]
#[repr(align(32))]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
struct Quarters([[u8; 128]; 2]);

impl ShuffleLookup {
    /// Packs the next states of `rule` into tables of bytes for AVX-512 and for AVX2.
    pub(crate) fn new(rule: &TwoStateRule) -> Self {
        // In each table, `own` (the 3 × 2 cells of two adjacent rows) chooses a byte, and `outer` (the three cells of
        // the remaining row) chooses a bit. `bytes` has a table for the upper and for the lower of the two rows.
        // `quarters` is the copy for AVX2, with each run of 16 bytes XORed with the run before it and written twice.

        // The next state for three rows of three cells. The rule's index has the west cell highest, so each row's bits
        // are reversed.
        let next = |rows: [usize; 3]| {
            rule.next(rows.iter().fold(0, |index, row| index << 3 | (row % 8).reverse_bits() >> (usize::BITS - 3)))
        };
        let byte = |rows: &dyn Fn(usize) -> [usize; 3]| (0..8).map(|outer| u8::from(next(rows(outer))) << outer).sum();
        let upper = std::array::from_fn(|own| byte(&|outer| [outer, own, own / 8]));
        let bytes: [[u8; 64]; 2] = [upper, std::array::from_fn(|own| byte(&|outer| [own, own / 8, outer]))];
        let quarters = bytes.map(|bytes| {
            std::array::from_fn(|at| {
                let own = at / 32 * 16 + at % 16;
                bytes[own] ^ own.checked_sub(16).map_or(0, |before| bytes[before])
            })
        });
        Self { bytes, quarters: Quarters(quarters) }
    }

    /// Looks up the next generation of the middle two of four consecutive `rows`, each given as its west, centre and
    /// east cells. `None` unless the vectors are those of AVX-512 or AVX2, which have the byte shuffles.
    #[inline(always)]
    pub(crate) fn next<S: Simd>(&self, rows: [RowContribution<S>; 4]) -> Option<Pair<S>> {
        // `self.bytes` holds the rule's table for each of the two rows: their six cells (`own`) choose a byte, and the
        // three cells above or below (`outer`) choose a bit of that byte.
        #[cfg(target_arch = "x86_64")]
        if rows[0][0].token().level().as_avx512().is_some() && size_of::<Pair<S>>() == 128 {
            use std::arch::x86_64::*;
            use std::mem::transmute_copy;

            use super::gates::{A, B, C};
            // SAFETY: the SIMD token proves that the CPU has AVX-512 with byte permutes, and every conversion is
            // between plain integers of the same size.
            unsafe {
                let [upper, lower]: [__m512i; 2] = transmute_copy(&self.bytes);
                let single_bits = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
                let mut next = [_mm512_setzero_si512(); 2];
                for cell in 0..8u32 {
                    // Choose the vector in which this cell and its two side neighbours share a byte: the west
                    // neighbours (side 0) for the first six cells of each byte, and the east neighbours (side 2) for
                    // the last two.
                    let (side, shift) = if cell < 6 { (0, cell) } else { (2, cell - 2) };
                    let third = if shift < 3 { rows[2][side] << (3 - shift) } else { rows[2][side] >> (shift - 3) };
                    let moved = [rows[0][side] >> shift, rows[1][side] >> shift, third, rows[3][side] >> shift];
                    let [above, first, second, below]: [__m512i; 4] = transmute_copy(&moved);
                    let own = _mm512_ternarylogic_epi32::<{ A & C | B & !C }>(first, second, _mm512_set1_epi8(7));
                    for (cells, (table, outer)) in next.iter_mut().zip([(upper, above), (lower, below)]) {
                        let live = _mm512_test_epi8_mask(
                            _mm512_permutexvar_epi8(own, table),
                            _mm512_permutexvar_epi8(outer, single_bits),
                        );
                        *cells = _mm512_mask_add_epi8(*cells, live, *cells, _mm512_set1_epi8(1 << cell));
                    }
                }
                return Some(transmute_copy(&next));
            }
        }
        #[cfg(target_arch = "x86_64")]
        if rows[0][0].token().level().as_avx2().is_some() && size_of::<Pair<S>>() == 64 {
            return Some(self.by_quarters::<S>(rows));
        }
        let _ = rows;
        None
    }

    /// Looks up the next generation of the middle two of four consecutive `rows` with AVX2, whose byte shuffle chooses
    /// among only 16 bytes, and gives 0 for a negative index.
    ///
    /// The 64-byte table is therefore read in four quarters, with the index lowered by 16 each time. Each quarter is
    /// stored XORed with the one before, so the XOR of the four results is the wanted byte.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn by_quarters<S: Simd>(&self, rows: [RowContribution<S>; 4]) -> Pair<S> {
        use std::arch::x86_64::*;
        use std::mem::transmute_copy;
        // SAFETY: the caller has checked that the CPU has AVX2, and that a vector has 32 bytes of plain integers.
        unsafe {
            let quarters: &[[__m256i; 4]; 2] = bytemuck::cast_ref(&self.quarters.0);
            let single_bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            let sixteen = _mm256_set1_epi8(16);
            let mut next = [_mm256_setzero_si256(); 2];
            for cell in 0..8u32 {
                let (side, shift) = if cell < 6 { (0, cell) } else { (2, cell - 2) };
                let third = if shift < 3 { rows[2][side] << (3 - shift) } else { rows[2][side] >> (shift - 3) };
                let own = rows[1][side] >> shift & 0x0707_0707 | third & 0x3838_3838;
                let moved = [rows[0][side] >> shift & 0x0707_0707, own, rows[3][side] >> shift & 0x0707_0707];
                let [above, mut own, below]: [__m256i; 3] = transmute_copy(&moved);
                let mut bytes = [_mm256_setzero_si256(); 2];
                for (&upper, &lower) in quarters[0].iter().zip(&quarters[1]) {
                    bytes[0] = _mm256_xor_si256(bytes[0], _mm256_shuffle_epi8(upper, own));
                    bytes[1] = _mm256_xor_si256(bytes[1], _mm256_shuffle_epi8(lower, own));
                    own = _mm256_sub_epi8(own, sixteen);
                }
                for (half, outer) in [above, below].into_iter().enumerate() {
                    let bit = _mm256_shuffle_epi8(single_bits, outer);
                    // Averaging a byte with 0 or 255 shifts the earlier results down one bit, and puts this cell's next
                    // state in the top bit.
                    next[half] =
                        _mm256_avg_epu8(next[half], _mm256_cmpeq_epi8(_mm256_and_si256(bytes[half], bit), bit));
                }
            }
            transmute_copy(&next)
        }
    }
}
