//! Looking cells up in a table that is kept as its transitions.
//!
//! A search takes time in proportion to the table's length. But a real pattern has few distinct neighbourhoods, so the
//! results are kept in a direct-mapped cache, which all threads share. A neighbourhood's 72 bits are
//! hashed with no loss, and the bits that do not choose its entry are stored in it. So a hit is never false, and an
//! entry is one atomic word:
//!
//! ```text
//! bits   63..17            16      15..8          7..0
//!        the hash's rest   in use  the own state  the next state
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glidefield_circuit::Matcher;

use super::lookup::Wanted;

/// The base-2 logarithm of the cache's entries.
const INDEX_BITS: u32 = 17;
const IN_USE: u64 = 1 << 16;
/// An odd number, so that multiplying by it loses nothing.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct TransitionSearch {
    matcher: Arc<Matcher>,
    cache: Box<[AtomicU64]>,
}

/// Transposes a matrix of 8 × 8 bytes, one row a word.
#[inline(always)]
fn transpose(rows: &mut [u64; 8]) {
    for (distance, mask) in [(1, 0x00ff_00ff_00ff_00ff), (2, 0x0000_ffff_0000_ffff), (4, 0x0000_0000_ffff_ffff)] {
        for upper in 0..8 {
            if upper & distance == 0 {
                let differing = (rows[upper] >> (8 * distance) ^ rows[upper + distance]) & mask;
                rows[upper] ^= differing << (8 * distance);
                rows[upper + distance] ^= differing;
            }
        }
    }
}

impl TransitionSearch {
    pub(super) fn new(matcher: &Arc<Matcher>) -> Self {
        Self {
            matcher: Arc::clone(matcher),
            cache: std::iter::repeat_with(AtomicU64::default).take(1 << INDEX_BITS).collect(),
        }
    }

    /// Writes the next states of the `wanted` cells to `results`, a byte a cell.
    #[inline(always)]
    pub(super) fn look_up(&self, wanted: Wanted<'_>, results: &mut [u64]) {
        for (&place, result) in wanted.places.iter().zip(results) {
            // Each word starts as one neighbour of all eight cells, and ends as all the neighbours of one cell.
            let mut neighbours = [0; 8];
            for (word, &offset) in neighbours.iter_mut().zip(&wanted.offsets[1..]) {
                *word = u64::from_le_bytes(wanted.beside(place, offset));
            }
            transpose(&mut neighbours);
            let mut states = wanted.beside(place, 0);
            for (state, neighbours) in states.iter_mut().zip(neighbours) {
                *state = self.next(*state, neighbours);
            }
            *result = u64::from_le_bytes(states);
        }
    }

    /// The next state of a cell in the state `own`. `neighbours` has a byte for each neighbour, in the table's order.
    #[inline(always)]
    fn next(&self, own: u8, neighbours: u64) -> u8 {
        let hash = (neighbours ^ u64::from(own).wrapping_mul(MIXER)).wrapping_mul(MIXER);
        let entry = &self.cache[(hash >> (64 - INDEX_BITS)) as usize];
        let key = hash << INDEX_BITS | IN_USE | u64::from(own) << 8;
        let held = entry.load(Ordering::Relaxed);
        if held & !0xff == key {
            return held as u8;
        }
        let next = self.matcher.next(own, &neighbours.to_le_bytes()[..self.matcher.cells.len() - 1]);
        entry.store(key | u64::from(next), Ordering::Relaxed);
        next
    }
}
