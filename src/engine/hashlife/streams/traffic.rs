//! Proves that a square holds nothing but streams, and lists their lanes.
//!
//! Windows of 64 × 64 cells, one leaf apart, overlap enough to check a whole period of every cell that the square
//! determines. A square's windows are those of its four children, and those on the seams between them.
//!
//! The answers are memoised in the pool of branches, so that threads share them and the memory cap covers them. No
//! square leads to these records, so each garbage collection frees them all.
//!
//! ```text
//! a question   [square, BLANK, NO_SQUARE, NO_SQUARE]   its memoised result is the first lane, or else NO_SQUARE
//! a lane       [first, last, ways, the next lane]      BLANK ends the list
//! ```

use super::lanes::{Diagonal, Lane, joined};
use crate::hashlife::leaf::Leaf;
use crate::hashlife::node_builder::NodeBuilder;
use crate::hashlife::stepping::TAG_EPOCH_SHIFT;
use crate::hashlife::store::{BLANK, Branch, Id, NO_SQUARE, Stop};

/// The level of a window.
const WINDOW_LEVEL: u32 = 6;
/// The highest level whose diagonals can be numbered in 32 bits, with room to spare.
const HIGHEST_LEVEL: u32 = 30;
/// From this level, a square may take a millisecond, so the work may pause after it.
const PAUSING_LEVEL: u32 = 14;
/// A square with more lanes is not taken as streams, so that each answer stays cheap.
const MOST_LANES: usize = 64;
/// The most lanes that a square's parts may have before they are joined. It bounds the walk along a crowded seam.
const MOST_PARTS: usize = 32 * MOST_LANES;

const SOUTH: u32 = 1;
const NORTH: u32 = 2;

/// Finds the lanes of squares along one diagonal, under one rule.
pub(super) struct Traffic<'a, 'store, L: Leaf> {
    pub(super) builder: &'a mut NodeBuilder<'store, L>,
    pub(super) program: &'a L::Program,
    pub(super) epoch: u32,
    pub(super) diagonal: Diagonal,
    pub(super) must_pause: &'a dyn Fn() -> bool,
}

/// A square that straddles a seam of a larger one.
#[derive(Clone, Copy)]
struct Straddler {
    children: Branch,
    level: u32,
    /// The number of its first diagonal in the larger square.
    offset: u32,
    /// Whether the windows all down its middle column are wanted. The one at its centre always is.
    down: bool,
    /// Whether the windows all along its middle row are wanted.
    across: bool,
}

impl<L: Leaf> Traffic<'_, '_, L> {
    /// The lanes of the square `id`, in order, or `None` if it holds anything but streams.
    pub(super) fn lanes(&mut self, id: Id, level: u32) -> Result<Option<Vec<Lane>>, Stop> {
        let mut lanes = Vec::new();
        let is_traffic = level <= HIGHEST_LEVEL && self.gather(id, level, 0, &mut lanes)?;
        Ok(if is_traffic { Some(lanes) } else { None })
    }

    /// Appends the lanes of the square `id` to `lanes`, moved by `offset` diagonals. Returns whether it has only
    /// streams.
    fn gather(&mut self, id: Id, level: u32, offset: u32, lanes: &mut Vec<Lane>) -> Result<bool, Stop> {
        if id == BLANK {
            return Ok(true);
        }
        let mut next = self.answer(id, level)?;
        if next == NO_SQUARE {
            return Ok(false);
        }
        while next != BLANK {
            let [first, last, ways, following] = self.builder.squares().children(next);
            let lane = Lane { first, last, may_go_south: ways & SOUTH != 0, may_go_north: ways & NORTH != 0 };
            lanes.push(lane.moved(offset));
            next = following;
        }
        Ok(lanes.len() <= MOST_PARTS)
    }

    /// The record of the first lane of the square `id`, or `NO_SQUARE` if it holds anything but streams.
    fn answer(&mut self, id: Id, level: u32) -> Result<Id, Stop> {
        let question = self.builder.join([id, BLANK, NO_SQUARE, NO_SQUARE])?;
        let memoised = self.builder.squares().memoised_result(question);
        let tag = self.epoch << TAG_EPOCH_SHIFT | (self.diagonal as u32 + 1) << 1;
        let (known, known_tag) = memoised.get();
        if known_tag == tag {
            return Ok(known);
        }
        let mut answer = NO_SQUARE;
        if let Some(lanes) = self.find(id, level)?.filter(|lanes| lanes.len() <= MOST_LANES) {
            answer = BLANK;
            for lane in lanes.iter().rev() {
                let ways = SOUTH * u32::from(lane.may_go_south) + NORTH * u32::from(lane.may_go_north);
                answer = self.builder.join([lane.first, lane.last, ways, answer])?;
            }
        }
        memoised.set(answer, tag);
        if level >= PAUSING_LEVEL && (self.must_pause)() {
            return Err(Stop::Paused);
        }
        Ok(answer)
    }

    /// Works out the lanes of the square `id` from its cells, or from its children and its seams.
    fn find(&mut self, id: Id, level: u32) -> Result<Option<Vec<Lane>>, Stop> {
        let squares = self.builder.squares();
        let children = squares.children(id);
        if level == WINDOW_LEVEL {
            let window = L::window(self.program, children.map(|leaf| squares.cells(leaf)));
            return Ok(window.and_then(|window| window.lanes(self.diagonal)));
        }
        let half = 1 << (level - 1);
        let mut lanes = Vec::new();
        for (at, child) in (0..).zip(children) {
            let offset = self.diagonal.first_of(2 * half, half, at % 2 * half, at / 2 * half);
            if !self.gather(child, level - 1, offset, &mut lanes)? {
                return Ok(None);
            }
        }
        let whole = Straddler { children, level, offset: 0, down: true, across: true };
        Ok(if self.gather_seams(whole, &mut lanes)? { joined(lanes) } else { None })
    }

    /// Appends the lanes of the windows on the seams of `square` to `lanes`. Returns whether they have only streams.
    fn gather_seams(&mut self, square: Straddler, lanes: &mut Vec<Lane>) -> Result<bool, Stop> {
        if square.level == WINDOW_LEVEL {
            let id = self.builder.join(square.children)?;
            return self.gather(id, WINDOW_LEVEL, square.offset, lanes);
        }
        let quarter = 1 << (square.level - 2);
        for (at, children) in (0..).zip(self.builder.squares().nine_parts(square.children)) {
            let column = at % 3;
            let row = at / 3;
            let down = square.down && column == 1 && row != 1;
            let across = square.across && row == 1 && column != 1;
            if children != [BLANK; 4] && (down || across || (column == 1 && row == 1)) {
                let inset = self.diagonal.first_of(4 * quarter, 2 * quarter, column * quarter, row * quarter);
                let part = Straddler { children, level: square.level - 1, offset: square.offset + inset, down, across };
                if !self.gather_seams(part, lanes)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
