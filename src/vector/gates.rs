//! The few operations on vectors that the rules are made of.

use fearless_simd::prelude::*;

/// A vector of 32-bit lanes, each of which holds 32 cells of a different row. Bit 0 is the leftmost cell.
pub type Lanes<S> = <S as Simd>::u32s;

/// The first operand of the three-input gate [`fused`], as a truth table of eight bits. An expression in `A`, `B` and
/// `C`, such as `(A ^ B) & C`, evaluates to the truth table of that expression.
pub const A: i32 = 0xf0;
/// The second operand of a three-input gate, as a truth table of eight bits.
pub const B: i32 = 0xcc;
/// The third operand of a three-input gate, as a truth table of eight bits.
pub const C: i32 = 0xaa;

/// Applies to three `inputs` the bitwise function with truth table `TABLE`. AVX-512 does that in one instruction. Other
/// instruction sets return `spelled`, which must be the same function written out with ordinary operators.
///
/// The compiler fuses gates by itself, but not those that share an intermediate value.
#[inline(always)]
pub(crate) fn fused<S: Simd, const TABLE: i32>(inputs: [Lanes<S>; 3], spelled: Lanes<S>) -> Lanes<S> {
    #[cfg(target_arch = "x86_64")]
    if inputs[0].token().level().as_avx512().is_some() && size_of::<Lanes<S>>() == 64 {
        use std::arch::x86_64::{__m512i, _mm512_ternarylogic_epi32};
        // SAFETY: the vector's SIMD token proves that the CPU has AVX-512, and `Lanes<S>` and `__m512i` are both 64
        // bytes of plain integers.
        return unsafe {
            let [a, b, c]: [__m512i; 3] = std::mem::transmute_copy(&inputs);
            std::mem::transmute_copy(&_mm512_ternarylogic_epi32::<TABLE>(a, b, c))
        };
    }
    let _ = inputs;
    spelled
}

/// A full adder at each bit position: returns the low bit and the high bit (the carry) of a + b + c.
#[inline(always)]
pub fn add<S: Simd>(a: Lanes<S>, b: Lanes<S>, c: Lanes<S>) -> [Lanes<S>; 2] {
    [
        fused::<S, { A ^ B ^ C }>([a, b, c], a ^ b ^ c),
        fused::<S, { A & B | A & C | B & C }>([a, b, c], a & b | (a ^ b) & c),
    ]
}

/// At each bit position, whether a + b + c is odd, and whether that sum is 1 or 2. Those two bits identify the sum, as
/// the two from [`add`] do, but take one gate less.
#[inline(always)]
pub fn tally<S: Simd>(a: Lanes<S>, b: Lanes<S>, c: Lanes<S>) -> [Lanes<S>; 2] {
    [fused::<S, { A ^ B ^ C }>([a, b, c], a ^ b ^ c), fused::<S, { (A ^ B) | (A ^ C) }>([a, b, c], (a ^ b) | (a ^ c))]
}

/// Computes `base ^ (when & change)`: inverts each bit of `base` that is set in both `when` and `change`.
#[inline(always)]
pub fn flip<S: Simd>(base: Lanes<S>, when: Lanes<S>, change: Lanes<S>) -> Lanes<S> {
    fused::<S, { A ^ (B & C) }>([base, when, change], base ^ (when & change))
}

/// Moves each lane of `lanes` up to the next index, and fills lane 0 with the last lane of `before`.
#[inline(always)]
pub(crate) fn previous<S: Simd>(before: Lanes<S>, lanes: Lanes<S>) -> Lanes<S> {
    match Lanes::<S>::LEN {
        16 => before.slide::<15>(lanes),
        8 => before.slide::<7>(lanes),
        _ => before.slide::<3>(lanes),
    }
}

/// A mask with bit n set if lane n of `lanes` is not zero.
#[inline(always)]
pub fn occupied<S: Simd>(lanes: Lanes<S>) -> u64 {
    lanes.simd_ne(0).to_bitmask()
}

/// The bitwise OR of all the lanes of a vector.
#[inline(always)]
pub fn union<S: Simd>(lanes: Lanes<S>) -> u32 {
    let mut all = 0;
    for lane in lanes.as_slice() {
        all |= lane;
    }
    all
}

/// A vector with every bit set if `live`, and otherwise with every bit clear.
#[inline(always)]
pub fn uniform<S: Simd>(simd: S, live: bool) -> Lanes<S> {
    Lanes::<S>::splat(simd, if live { u32::MAX } else { 0 })
}

/// Reads one vector of consecutive rows of 32 cells, starting at `rows[at]`, one row a lane.
#[inline(always)]
pub fn load<S: Simd>(simd: S, rows: &[u32], at: usize) -> Lanes<S> {
    Lanes::<S>::from_slice(simd, &rows[at..at + Lanes::<S>::LEN])
}

/// Writes each lane of `lanes`, a row of 32 cells, to consecutive entries of `rows`, starting at `rows[at]`.
#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, rows: &mut [u32], at: usize) {
    lanes.store_slice(&mut rows[at..at + Lanes::<S>::LEN]);
}

/// Asks the CPU to start loading all of `value` into the cache. It does nothing on processors other than x86-64, where
/// stable Rust has no way to ask.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let size = size_of::<T>();
        // SAFETY: every x86-64 CPU has the prefetch instruction, and a prefetch never faults.
        let fetch = |offset| unsafe {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset))
        };
        for line in 0..size.div_ceil(64) {
            fetch(64 * line);
        }
        // In an array, a value of any other size may straddle one more cache line than it fills.
        if !size.is_power_of_two() && !size.is_multiple_of(64) {
            fetch(size - 1);
        }
    }
    let _ = value;
}

/// Asks an x86-64 CPU to start loading the cache line at `address` into the second-level cache, for data that is not
/// needed just yet. It does nothing on other processors.
#[inline(always)]
pub(crate) fn prefetch_early(address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the prefetch instruction, and a prefetch of any address never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) };
    }
    let _ = address;
}
