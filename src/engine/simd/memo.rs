//! A cache of what some windows with few cells became after a pass. Gliders, and streams of them, are much alike
//! wherever they are.
//!
//! Each thread has a cache of its own, for one rule. It is direct-mapped: a window has one place, and evicts whatever
//! was there. A hit is confirmed by comparing all the cells, so a collision costs only time.

use std::cell::RefCell;

use glidefield_model::TwoStateRule;

use super::kernel::Words;
use super::tile::Tile;

/// A square of 32 × 32 cells, with one word for each row.
pub(super) type MemoSquare = [u32; 32];

/// The number of cache entries for whole tiles with their borders. A stream of gliders shows some fifty different ones,
/// and few of them should collide.
const WINDOWS: usize = 1024;

/// A cached outcome: the cells `before` became `after` in this many `generations`.
#[derive(Clone, Copy, Default)]
pub(super) struct MemoEntry<Before, After> {
    pub before: Before,
    pub after: After,
    pub generations: u32,
}

/// A square of 32 × 32 cells, with bit masks of its occupied columns and of its occupied rows.
pub(crate) type Outlined = (MemoSquare, [u32; 2]);

/// A cache entry that maps a tile with its border to the stepped tile. `None` if nothing is cached there yet.
pub(super) type Kept = Option<Box<MemoEntry<Words, Tile>>>;

/// One thread's cache of what small groups of cells became when they were stepped under one rule.
pub(crate) struct Memo {
    rule: TwoStateRule,
    squares: [MemoEntry<MemoSquare, Outlined>; 64],
    /// For each entry of `windows`, the high half of the hash with which that entry was last looked up.
    seen: [u32; WINDOWS],
    windows: [Kept; WINDOWS],
}

impl Memo {
    /// Runs `work` with this thread's cache of stepped cells. The cache is emptied first if it was for a rule other
    /// than `rule`.
    pub(super) fn with(rule: &TwoStateRule, work: impl FnOnce(&mut Self)) {
        thread_local! {
            static MEMO: RefCell<Option<Box<Memo>>> = const { RefCell::new(None) };
        }
        let blank = || Self {
            rule: *rule,
            squares: [MemoEntry::default(); 64],
            seen: [0; WINDOWS],
            windows: [const { None }; WINDOWS],
        };
        MEMO.with_borrow_mut(|kept| {
            kept.take_if(|kept| kept.rule != *rule);
            work(kept.get_or_insert_with(|| Box::new(blank())));
        });
    }

    /// The cache entry to which the 32 × 32 `square` hashes. It may hold another square, so the caller must compare.
    /// The cells are centred, so hashing only the middle rows tells most squares apart.
    #[inline(always)]
    pub(super) fn square(&mut self, square: &MemoSquare) -> &mut MemoEntry<MemoSquare, Outlined> {
        let middle = square[15].rotate_left(7) ^ square[16] ^ square[17].rotate_right(7);
        &mut self.squares[(middle.wrapping_mul(0x9e37_79b9) >> 26) as usize]
    }

    /// The cache entry for a tile with its border, whose hash is `fingerprint`. Returns `None` unless the last lookup
    /// of that entry had the same hash, so that chaos, which never repeats, is never copied into the cache.
    #[inline(always)]
    pub(super) fn window(&mut self, fingerprint: u64) -> Option<&mut Kept> {
        let place = fingerprint as usize % WINDOWS;
        let tag = (fingerprint >> 32) as u32;
        let last_tag = std::mem::replace(&mut self.seen[place], tag);
        if last_tag == tag { Some(&mut self.windows[place]) } else { None }
    }
}
