//! What the GPU needs to make a soup from its number: the state of SHA-256 after the seed, and the *strokes* that say
//! which cells each bit of the hash makes live. The soups must be just those that the CPU makes.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::layout::{ACROSS, Hashing, ORIGIN, SIDE, SeedStroke};
use crate::Search;

/// The decimal digits of a number, the lowest first.
pub(super) fn digits(number: u64) -> [u32; 20] {
    std::array::from_fn(|place| (number / 10u64.pow(place as u32) % 10) as u32)
}

/// SHA-256's constants: the first 32 bits of the fractional parts of the square roots (`degree` 2) or cube roots
/// (`degree` 3) of the first `N` primes.
fn roots<const N: usize>(degree: u32) -> [u32; N] {
    let mut primes = (2u32..).filter(|&number| (2..number).all(|factor| number % factor != 0));
    let root = |prime: u32| (BigUint::from(prime) << (32 * degree)).nth_root(degree).to_u64();
    std::array::from_fn(|_| primes.next().and_then(root).unwrap_or_default() as u32)
}

/// What the GPU needs to finish the SHA-256 hash of `seed` followed by a soup's number: the hash's state after the
/// seed's whole 64-byte blocks, and the seed's remaining bytes. Of `strokes`, which map hash bits to cells, only the
/// count is stored.
pub(super) fn hashing(seed: &str, strokes: &[SeedStroke]) -> Hashing {
    let (blocks, rest) = seed.as_bytes().as_chunks();
    let mut state = roots(2);
    sha2::block_api::compress256(&mut state, blocks);
    // SHA-256 reads its words big-endian.
    let mut tail = [0; 16];
    for (at, &byte) in rest.iter().enumerate() {
        tail[at / 4] |= u32::from(byte) << (24 - at % 4 * 8);
    }
    let length = [seed.len() as u32, (seed.len() as u64 >> 32) as u32];
    Hashing { constants: roots(3), state, tail, length, stroke_count: strokes.len() as u32, padding: 0 }
}

/// The table by which the GPU turns a soup's hash into cells. Each entry, a *stroke*, has the cells in one row of one
/// tile that one bit of the hash makes live. Strokes of the same row of a tile are adjacent. `None` if the search's
/// soups do not fit the GPU's board.
pub(super) fn strokes(search: &Search) -> Option<Vec<SeedStroke>> {
    let mut strokes = Vec::new();
    for (bit, cells) in (0..).zip(search.symmetry.layout(&search.seed).0) {
        for cell in cells {
            let (x, y) = (cell.x + ORIGIN, cell.y + ORIGIN);
            let usable = 2 * SIDE..(ACROSS - 2) * SIDE;
            if !usable.contains(&x) || !usable.contains(&y) {
                return None;
            }
            strokes.push(SeedStroke { bit, cells: 1 << (x % SIDE), at: [(x - x % SIDE) as i32, y as i32] });
        }
    }
    strokes.sort_unstable_by_key(|stroke| (stroke.at, stroke.bit));
    strokes.dedup_by(|later, kept| {
        let is_same = later.at == kept.at && later.bit == kept.bit;
        if is_same {
            kept.cells |= later.cells;
        }
        is_same
    });
    Some(strokes)
}
