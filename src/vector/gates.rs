//! The few operations on vectors that the rules are made of.

use fearless_simd::prelude::*;

/// 32 cells of each of several rows, one row a lane. Bit 0 is the leftmost cell.
pub type Lanes<S> = <S as Simd>::u32s;

/// The operands of [`fused`], as truth tables: `(A ^ B) & C` is the table of that function.
pub const A: i32 = 0xf0;
/// The second operand.
pub const B: i32 = 0xcc;
/// The third operand.
pub const C: i32 = 0xaa;

/// The function of three inputs with truth table `TABLE`. It is `spelled`, done in one instruction where there is one.
///
/// The compiler fuses gates by itself, but not those that share an intermediate value.
#[inline(always)]
pub(crate) fn fused<S: Simd, const TABLE: i32>(inputs: [Lanes<S>; 3], spelled: Lanes<S>) -> Lanes<S> {
    #[cfg(target_arch = "x86_64")]
    if inputs[0].token().level().as_avx512().is_some() && size_of::<Lanes<S>>() == 64 {
        use std::arch::x86_64::{__m512i, _mm512_ternarylogic_epi32};
        // SAFETY: the token proves that the CPU has AVX-512, and both types are 64 bytes of plain integers.
        return unsafe {
            let [a, b, c]: [__m512i; 3] = std::mem::transmute_copy(&inputs);
            std::mem::transmute_copy(&_mm512_ternarylogic_epi32::<TABLE>(a, b, c))
        };
    }
    let _ = inputs;
    spelled
}

/// The low and the high bit of a + b + c.
#[inline(always)]
pub fn add<S: Simd>(a: Lanes<S>, b: Lanes<S>, c: Lanes<S>) -> [Lanes<S>; 2] {
    [
        fused::<S, { A ^ B ^ C }>([a, b, c], a ^ b ^ c),
        fused::<S, { A & B | A & C | B & C }>([a, b, c], a & b | (a ^ b) & c),
    ]
}

/// Whether a + b + c is odd, and whether it is 1 or 2. That tells as much as [`add`], for one gate less.
#[inline(always)]
pub fn tally<S: Simd>(a: Lanes<S>, b: Lanes<S>, c: Lanes<S>) -> [Lanes<S>; 2] {
    [fused::<S, { A ^ B ^ C }>([a, b, c], a ^ b ^ c), fused::<S, { (A ^ B) | (A ^ C) }>([a, b, c], (a ^ b) | (a ^ c))]
}

/// `base`, flipped by `change` where `when` is set.
#[inline(always)]
pub fn flip<S: Simd>(base: Lanes<S>, when: Lanes<S>, change: Lanes<S>) -> Lanes<S> {
    fused::<S, { A ^ (B & C) }>([base, when, change], base ^ (when & change))
}

/// Each lane of `lanes` replaced by the one before it, the first by the last of `before`.
#[inline(always)]
pub(crate) fn previous<S: Simd>(before: Lanes<S>, lanes: Lanes<S>) -> Lanes<S> {
    match Lanes::<S>::LEN {
        16 => before.slide::<15>(lanes),
        8 => before.slide::<7>(lanes),
        _ => before.slide::<3>(lanes),
    }
}

/// One bit for each lane that holds a cell, the first lane in bit 0.
#[inline(always)]
pub fn occupied<S: Simd>(lanes: Lanes<S>) -> u64 {
    lanes.simd_ne(0).to_bitmask()
}

/// The union of all lanes.
#[inline(always)]
pub fn union<S: Simd>(lanes: Lanes<S>) -> u32 {
    let mut all = 0;
    for lane in lanes.as_slice() {
        all |= lane;
    }
    all
}

/// All lanes full, or all empty.
#[inline(always)]
pub fn uniform<S: Simd>(simd: S, live: bool) -> Lanes<S> {
    Lanes::<S>::splat(simd, if live { u32::MAX } else { 0 })
}

/// The rows that start at `rows[at]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, rows: &[u32], at: usize) -> Lanes<S> {
    Lanes::<S>::from_slice(simd, &rows[at..at + Lanes::<S>::LEN])
}

/// Writes the rows that start at `rows[at]`.
#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, rows: &mut [u32], at: usize) {
    lanes.store_slice(&mut rows[at..at + Lanes::<S>::LEN]);
}

/// Starts to bring `value` into the cache, where the instruction set has a stable way to ask.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset)) };
    }
    let _ = value;
}

/// Starts to bring the line at `address` into the second-level cache, for data that is not wanted just yet.
#[inline(always)]
pub(crate) fn prefetch_early(address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) };
    }
    let _ = address;
}
