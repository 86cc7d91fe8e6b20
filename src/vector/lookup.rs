//! Any table by byte permutation, which AVX-512 does four times as fast as it evaluates the table's polynomial.
//!
//! One cell of each byte is looked up at a time. The six cells in the pair's own two rows choose one of 64 bytes, and
//! the three in the outer row choose a bit of it.

use fearless_simd::prelude::*;

use super::logic::{Pair, Row};
use crate::model::Rule;

#[derive(Clone)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub struct Lookup {
    /// For the upper and the lower row of a pair. In each three bits of an index, the west cell is the lowest.
    bytes: [[u8; 64]; 2],
}

impl Lookup {
    pub fn new(rule: &Rule) -> Self {
        let next = |rows: [usize; 3]| {
            rule.next(rows.iter().fold(0, |index, row| index << 3 | (row % 8).reverse_bits() >> (usize::BITS - 3)))
        };
        let byte = |rows: &dyn Fn(usize) -> [usize; 3]| (0..8).map(|outer| u8::from(next(rows(outer))) << outer).sum();
        let upper = std::array::from_fn(|own| byte(&|outer| [outer, own, own / 8]));
        Self { bytes: [upper, std::array::from_fn(|own| byte(&|outer| [own, own / 8, outer]))] }
    }

    /// [`super::logic::Logic::next`] of rows of plain cells, if the instruction set can do it this way.
    #[inline(always)]
    pub fn next<S: Simd>(&self, rows: [Row<S>; 4]) -> Option<Pair<S>> {
        #[cfg(target_arch = "x86_64")]
        if rows[0][0].token().level().as_avx512().is_some() && size_of::<Pair<S>>() == 128 {
            use std::arch::x86_64::*;
            use std::mem::transmute_copy;

            use super::gates::{A, B, C};
            // SAFETY: the token proves that the CPU has AVX-512 with byte permutes, and every conversion is between
            // plain integers of the same size.
            unsafe {
                let [upper, lower]: [__m512i; 2] = transmute_copy(&self.bytes);
                let single_bits = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
                let mut next = [_mm512_setzero_si512(); 2];
                for cell in 0..8u32 {
                    // A byte of the west cells covers the neighbourhoods of its first six, and of the east ones the rest.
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
        let _ = rows;
        None
    }
}
