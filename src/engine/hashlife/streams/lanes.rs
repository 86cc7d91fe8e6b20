//! Lanes of traffic: bands of neighbouring diagonals, in each of which all cells travel the same way.
//!
//! Diagonals are numbered across a square, from 0. Lanes that are [`CLEARANCE`] apart cannot affect each other within a
//! period, and after a period each is on its own diagonals again, so they never do.

use glidefield_model::{BLOCK, Block, ones};

/// The generations in which a stream moves one cell along its diagonal.
pub(crate) const PERIOD: u32 = 4;

/// The least difference between the diagonals of two lanes. A lane can widen by two diagonals on each side in a
/// generation, and one neighbourhood spans five diagonals.
const CLEARANCE: u32 = 4 * PERIOD + 1;

/// The direction of a stream's path, as the board is read from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diagonal {
    /// Between the north-west and the south-east.
    Falling,
    /// Between the south-west and the north-east.
    Rising,
}

impl Diagonal {
    /// The number, in a square of side `whole`, of the first diagonal of the part of side `part` whose top left cell is
    /// at `x` and `y`.
    pub(super) fn first_of(self, whole: u32, part: u32, x: u32, y: u32) -> u32 {
        match self {
            Self::Falling => x + (whole - part - y),
            Self::Rising => x + y,
        }
    }

    /// The columns by which southbound traffic moves east for each row.
    pub(super) fn eastward(self) -> i32 {
        match self {
            Self::Falling => 1,
            Self::Rising => -1,
        }
    }
}

/// A band of diagonals, with the ways in which its cells may be moving. Both ways can fit a scrap at a square's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lane {
    pub(super) first: u32,
    pub(super) last: u32,
    pub(super) may_go_south: bool,
    pub(super) may_go_north: bool,
}

impl Lane {
    pub(super) fn moved(self, diagonals: u32) -> Self {
        Self { first: self.first + diagonals, last: self.last + diagonals, ..self }
    }
}

/// Sorts `lanes`, and joins those that are too close to be independent. `None` if a lane then goes neither way.
pub(super) fn joined(mut lanes: Vec<Lane>) -> Option<Vec<Lane>> {
    lanes.sort_unstable_by_key(|lane| lane.first);
    lanes.dedup_by(|next, lane| {
        let is_close = next.first < lane.last + CLEARANCE;
        if is_close {
            lane.last = lane.last.max(next.last);
            lane.may_go_south &= next.may_go_south;
            lane.may_go_north &= next.may_go_north;
        }
        is_close
    });
    if lanes.iter().all(|lane| lane.may_go_south || lane.may_go_north) { Some(lanes) } else { None }
}

/// Whether no lane of `these` is close enough to one of `those` to affect it.
pub(super) fn are_apart(these: &[Lane], those: &[Lane]) -> bool {
    let is_clear = |a: &Lane, b: &Lane| a.last + CLEARANCE <= b.first || b.last + CLEARANCE <= a.first;
    these.iter().all(|a| those.iter().all(|b| is_clear(a, b)))
}

/// 64 × 64 cells, and the same one [`PERIOD`] later. The later cells are wrong within that many of the edge.
pub(crate) struct Window {
    pub(crate) before: Block,
    pub(crate) after: Block,
}

impl Window {
    /// The lanes along `diagonal`, or `None` if anything in the window does not travel in one.
    pub(super) fn lanes(&self, diagonal: Diagonal) -> Option<Vec<Lane>> {
        const RIM: usize = PERIOD as usize;
        const INSIDE: u64 = u64::MAX << RIM & u64::MAX >> RIM;
        // Each of these has a bit for each diagonal.
        let mut occupied = 0;
        let mut not_south = 0;
        let mut not_north = 0;
        for y in 0..BLOCK {
            let diagonals = |row: u64| u128::from(row) << diagonal.first_of(BLOCK as u32, 1, 0, y as u32);
            occupied |= diagonals(self.before[y]);
            if (RIM..BLOCK - RIM).contains(&y) {
                // What a rotation brings round lands in the rim.
                let from_north = self.before[y - 1].rotate_left(diagonal.eastward().cast_unsigned());
                let from_south = self.before[y + 1].rotate_right(diagonal.eastward().cast_unsigned());
                not_south |= diagonals((self.after[y] ^ from_north) & INSIDE);
                not_north |= diagonals((self.after[y] ^ from_south) & INSIDE);
            }
        }
        if not_south & not_north != 0 {
            return None;
        }
        let numbers = ones(occupied as u64).chain(ones((occupied >> 64) as u64).map(|bit| bit + 64));
        let lane = |number: usize| Lane {
            first: number as u32,
            last: number as u32,
            may_go_south: not_south >> number & 1 == 0,
            may_go_north: not_north >> number & 1 == 0,
        };
        joined(numbers.map(lane).collect())
    }
}
