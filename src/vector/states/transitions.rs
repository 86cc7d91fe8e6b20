//! Looking cells up in a table that is kept as its transitions.
//!
//! A search takes time in proportion to the table's length. But a real pattern has few distinct neighbourhoods, so the
//! results for a long table are kept in a direct-mapped cache, which all threads share. A neighbourhood's 72 bits are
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
/// A table of at most this many words to a row is searched in less time than a miss of the cache takes.
const SHORT: usize = 2;
/// An odd number, so that multiplying by it loses nothing.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct TransitionSearch {
    matcher: Arc<Matcher>,
    /// Empty if the table is short.
    cache: Vec<AtomicU64>,
}

impl TransitionSearch {
    pub(super) fn new(matcher: &Arc<Matcher>) -> Self {
        let entries = if matcher.words <= SHORT && !matcher.is_any_order { 0 } else { 1 << INDEX_BITS };
        Self { matcher: Arc::clone(matcher), cache: std::iter::repeat_with(AtomicU64::default).take(entries).collect() }
    }

    /// Writes the next states of the `wanted` cells to `results`, a byte a cell.
    #[inline(always)]
    pub(super) fn look_up(&self, wanted: Wanted<'_>, results: &mut [u64]) {
        let mut around = [[0; 8]; 9];
        for (&place, result) in wanted.places.iter().zip(results) {
            for (eight, &offset) in around.iter_mut().zip(wanted.offsets) {
                *eight = wanted.beside(place, offset);
            }
            *result = u64::from_le_bytes(std::array::from_fn(|at| self.next(around.map(|eight| eight[at]))));
        }
    }

    /// The next state of a cell. `states` has its own state, then its neighbours' in the table's order, and then zeros.
    #[inline(always)]
    fn next(&self, states: [u8; 9]) -> u8 {
        let search = || self.matcher.next(&states[..self.matcher.cells.len()]);
        let [own, neighbours @ ..] = states;
        let hash = (u64::from_le_bytes(neighbours) ^ u64::from(own).wrapping_mul(MIXER)).wrapping_mul(MIXER);
        let Some(entry) = self.cache.get((hash >> (64 - INDEX_BITS)) as usize) else { return search() };
        let key = hash << INDEX_BITS | IN_USE | u64::from(own) << 8;
        let held = entry.load(Ordering::Relaxed);
        if held & !0xff == key {
            return held as u8;
        }
        let next = search();
        entry.store(key | u64::from(next), Ordering::Relaxed);
        next
    }
}
