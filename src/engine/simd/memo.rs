//! What some windows with few cells became. Gliders, and streams of them, are much alike wherever they are.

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

/// Outcomes under one rule. Each has one place, from which the next to want it drives it out.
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
        let (place, tag) = (fingerprint as usize % WINDOWS, (fingerprint >> 32) as u32);
        (std::mem::replace(&mut self.seen[place], tag) == tag).then(|| &mut self.windows[place])
    }
}
