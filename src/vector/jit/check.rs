//! The check that compiled machine code must pass before it steps a board. It takes a small part of the time to
//! compile.

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;

use super::{JitKernel, ROWS};
use crate::InstructionSet;
use crate::gates::Lanes;

/// Two turns of the JIT kernel's loop.
const HEIGHT: usize = 2 * ROWS;

/// Whether `jit_kernel`, which was compiled for `set`, gives what the table of `rule` does.
pub(super) fn computes(jit_kernel: &JitKernel, rule: &TwoStateRule, set: InstructionSet) -> bool {
    fearless_simd::dispatch!(set.0, simd => computes_with(simd, jit_kernel, rule))
}

/// Each bit of a vector is a board of its own, three cells wide.
fn computes_with<S: Simd>(simd: S, jit_kernel: &JitKernel, rule: &TwoStateRule) -> bool {
    // Board n repeats the nine bits of n every three rows, so the 512 boards show every row every neighbourhood.
    for first in (0..512).step_by(32 * Lanes::<S>::LEN) {
        let word = |column: usize, row: usize, lane: usize| {
            let cell = |bit: usize| ((first + 32 * lane + bit) >> (row % 3 * 3 + column) & 1) as u32;
            (0..32).map(|bit| cell(bit) << bit).sum()
        };
        if !is_right_on(simd, jit_kernel, rule, word) {
            return false;
        }
    }
    // Those boards would hide a load from three rows away, and random ones do not.
    let mut random = fastrand::Rng::with_seed(1);
    is_right_on(simd, jit_kernel, rule, |_, _, _| random.u32(..))
}

/// Steps the boards whose cells `word` gives by column, row and lane, and compares each result with the table.
fn is_right_on<S: Simd>(
    simd: S,
    jit_kernel: &JitKernel,
    rule: &TwoStateRule,
    mut word: impl FnMut(usize, usize, usize) -> u32,
) -> bool {
    let columns: [Vec<Lanes<S>>; 3] = std::array::from_fn(|column| {
        (0..HEIGHT + 2).map(|row| Lanes::<S>::from_fn(simd, |lane| word(column, row, lane))).collect()
    });
    let mut next = [Lanes::<S>::splat(simd, 0); HEIGHT];
    jit_kernel.step::<S>([&columns[0], &columns[1], &columns[2]], &mut next);
    for (row, results) in next.iter().enumerate() {
        for (lane, result) in results.as_slice().iter().enumerate() {
            let nine: [u32; 9] = std::array::from_fn(|at| columns[at % 3][row + at / 3][lane]);
            let index = |bit: u32| nine.iter().fold(0, |index, cells| index << 1 | (cells >> bit & 1) as usize);
            let expected: u32 = (0..32).map(|bit| u32::from(rule.next(index(bit))) << bit).sum();
            if *result != expected {
                return false;
            }
        }
    }
    true
}
