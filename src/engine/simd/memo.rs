//! A cache of what some windows with few cells became after a pass. Gliders, and streams of them, are much alike
//! wherever they are.
//!
//! Each thread has a cache of its own, for one rule. It is direct-mapped: a window has one place, and evicts whatever
//! was there. A hit is confirmed by comparing all the cells, so a collision costs only time.

use std::cell::RefCell;

use glidefield_model::TwoStateRule;

use super::kernel::Words;
use super::tile::Tile;

/// 32 × 32 cells, a word a row.
pub(super) type MemoSquare = [u32; 32];

/// A stream of gliders shows some fifty different windows, and few of them should share a place.
const WINDOWS: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct MemoEntry<Before, After> {
    pub before: Before,
    pub after: After,
    pub generations: u32,
}

/// A square, with a bit for each of its columns and each of its rows that has a cell.
pub(crate) type Outlined = (MemoSquare, [u32; 2]);

/// The place for a whole window.
pub(super) type Kept = Option<Box<MemoEntry<Words, Tile>>>;

/// One thread's cache of outcomes under one rule.
pub(crate) struct Memo {
    rule: TwoStateRule,
    squares: [MemoEntry<MemoSquare, Outlined>; 64],
    /// The fingerprint that was last seen at each place of `windows`.
    seen: [u32; WINDOWS],
    windows: [Kept; WINDOWS],
}

impl Memo {
    /// Runs `work` with this thread's memo for `rule`.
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

    /// The place for a square. Its cells are centred, so the middle rows tell most squares apart.
    #[inline(always)]
    pub(super) fn square(&mut self, square: &MemoSquare) -> &mut MemoEntry<MemoSquare, Outlined> {
        let middle = square[15].rotate_left(7) ^ square[16] ^ square[17].rotate_right(7);
        &mut self.squares[(middle.wrapping_mul(0x9e37_79b9) >> 26) as usize]
    }

    /// The place for a whole window, if its fingerprint was just seen. So chaos, which never repeats, copies nothing.
    #[inline(always)]
    pub(super) fn window(&mut self, fingerprint: u64) -> Option<&mut Kept> {
        let place = fingerprint as usize % WINDOWS;
        let tag = (fingerprint >> 32) as u32;
        let last_tag = std::mem::replace(&mut self.seen[place], tag);
        if last_tag == tag { Some(&mut self.windows[place]) } else { None }
    }
}
