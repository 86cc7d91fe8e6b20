//! The check that compiled machine code must pass before it steps a board. It takes a small part of the time to
//! compile.

use fearless_simd::prelude::*;
use glidefield_model::TwoStateRule;

use super::{JitKernel, ROWS, TAIL_ROWS};
use crate::InstructionSet;
use crate::gates::Lanes;

/// The rows of each test board: enough for two iterations of each of the generated code's loops.
const HEIGHT: usize = 2 * ROWS + 2 * TAIL_ROWS;

/// Whether the machine code `jit_kernel`, compiled for the instruction set `set`, gives the same next states as `rule`
/// on all 512 neighbourhoods and on some random boards.
pub(super) fn computes(jit_kernel: &JitKernel, rule: &TwoStateRule, set: InstructionSet) -> bool {
    fearless_simd::dispatch!(set.0, simd => computes_with(simd, jit_kernel, rule))
}

/// Whether the machine code `jit_kernel` gives the same next states as `rule`, on all 512 neighbourhoods and on some
/// random boards. Each bit position of a vector is a separate test board, three cells wide.
fn computes_with<S: Simd>(simd: S, jit_kernel: &JitKernel, rule: &TwoStateRule) -> bool {
    // Test board n repeats the nine bits of n every three rows. So across the 512 boards, each row meets every possible
    // 3 × 3 neighbourhood.
    for first in (0..512).step_by(32 * Lanes::<S>::LEN) {
        let word = |column: usize, row: usize, lane: usize| {
            let cell = |bit: usize| ((first + 32 * lane + bit) >> (row % 3 * 3 + column) & 1) as u32;
            (0..32).map(|bit| cell(bit) << bit).sum()
        };
        if !is_right_on(simd, jit_kernel, rule, word) {
            return false;
        }
    }
    // Boards that repeat every three rows would hide a load that is wrong by three rows, so try random boards too.
    let mut random = fastrand::Rng::with_seed(1);
    is_right_on(simd, jit_kernel, rule, |_, _, _| random.u32(..))
}

/// Steps test boards, three cells wide, once with `jit_kernel`, and returns whether every result agrees with `rule`.
/// `word(column, row, lane)` gives the starting cell at that place for 32 boards, a bit each.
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
