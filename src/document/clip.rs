//! A rectangle of cells lifted off the board, to be turned and pasted.

use std::sync::Arc;

use glidefield_analysis::in_phase;
use glidefield_engine::{Edit, EngineError};
use glidefield_model::{BLOCK, BigPoint, Block, Bounds, Cells, Paint, Point, Rect, Rule};
use num_bigint::BigInt;

use crate::error::DocumentError;

/// The offset of the last row or column of a block of 64 × 64 cells from its first.
const LAST_IN_BLOCK: i64 = BLOCK as i64 - 1;

/// A quarter turn or a reflection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// A quarter turn that takes the top edge to the right.
    Clockwise,
    /// A quarter turn that takes the top edge to the left.
    Anticlockwise,
    /// Left and right change places.
    FlipAcross,
    /// Top and bottom change places.
    FlipDown,
}

impl Turn {
    /// The rectangle that `area` covers after this rotation or flip about its middle. The opposite turn gives `area`
    /// back.
    pub fn area(self, area: &Bounds) -> Bounds {
        if matches!(self, Self::FlipAcross | Self::FlipDown) {
            return area.clone();
        }
        let shift = (BigInt::from(area.width.clone()) - BigInt::from(area.height.clone())) / 2;
        Bounds { x: &area.x + &shift, y: &area.y - shift, width: area.height.clone(), height: area.width.clone() }
    }
}

/// How cells that are about to be pasted have been flipped, rotated, and advanced in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pose {
    /// Whether the cells are flipped left to right, which is done before they are rotated.
    flipped: bool,
    /// The number of clockwise quarter turns, from 0 to 3.
    quarters: u8,
    /// The generations by which the cells are advanced after they are flipped and rotated. A negative number rewinds
    /// them.
    pub phase: i32,
}

impl Pose {
    /// The orientation that results from applying the rotation or flip `turn` after the pose `self`. `phase` is
    /// unchanged.
    pub fn turned(self, turn: Turn) -> Self {
        // The stored orientation is a flip followed by quarter turns, so a further flip reverses the direction of those
        // turns. A top-to-bottom flip is a left-to-right flip and a half turn.
        let (flips, quarters) = match turn {
            Turn::Clockwise => (false, self.quarters + 1),
            Turn::Anticlockwise => (false, self.quarters + 3),
            Turn::FlipAcross => (true, 4 - self.quarters),
            Turn::FlipDown => (true, 6 - self.quarters),
        };
        Self { flipped: self.flipped ^ flips, quarters: quarters % 4, ..self }
    }

    /// The offset of the middle of `clip` from its top left corner, once the clip is rotated as this pose says.
    pub fn middle(self, clip: &Clip) -> Point {
        let [x, y] = [clip.area.width(), clip.area.height()].map(|side| (side / 2) as i64);
        if self.quarters % 2 == 1 { Point::new(y, x) } else { Point::new(x, y) }
    }
}

/// Cells to paste, with their orientation, their place on the board, and how they combine with the cells there.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedPaste {
    /// The cells as they were copied or read, before any rotation or flip.
    pub clip: Arc<Clip>,
    /// How the cells are flipped, rotated and advanced in time before they are pasted.
    pub pose: Pose,
    /// Where on the board the top left corner of the cells goes, after they are rotated and before they are advanced.
    pub at: BigPoint,
    /// How the pasted cells combine with the board's cells under them.
    pub mode: PasteMode,
}

/// How pasted cells combine with those under them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PasteMode {
    /// A cell is live if it is live in the paste or on the board.
    #[default]
    Or,
    /// The pasted rectangle, with its dead cells, replaces that part of the board.
    Copy,
    /// A cell is live if it is live in the paste or on the board, but not in both.
    Xor,
    /// Within the pasted rectangle, a cell is live only if it is live both in the paste and on the board.
    And,
}

impl PasteMode {
    /// Every mode, the default first.
    pub const ALL: [Self; 4] = [Self::Or, Self::Copy, Self::Xor, Self::And];
}

/// The edits that paste `cells` into `area` of the board, combined with the cells there as `mode` says. `under` reads
/// the board's cells in an area, and is called only for `PasteMode::And`.
pub(super) fn paste_edits(
    mut cells: Cells,
    area: Bounds,
    mode: PasteMode,
    under: impl FnOnce(&Bounds) -> Result<Cells, EngineError>,
) -> Result<Vec<Edit>, EngineError> {
    if mode == PasteMode::And {
        let mut uncovered = cells.clone();
        uncovered.paint(&under(&area)?, Paint::Unset);
        cells.paint(&uncovered, Paint::Unset);
    }
    let origin = area.origin();
    let paint = if mode == PasteMode::Xor { Paint::Flip } else { Paint::Set };
    let mut edits = Vec::new();
    if matches!(mode, PasteMode::Copy | PasteMode::And) {
        edits.push(Edit::Clear(area));
    }
    edits.push(Edit::Paint { origin, cells, paint });
    Ok(edits)
}

/// Cells that have been copied or read for pasting, in a rectangle whose top left cell is (0, 0).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clip {
    /// The cells, with coordinates relative to the rectangle's top left cell.
    pub cells: Cells,
    /// The rectangle, which may have a margin of dead cells around the live ones.
    pub area: Rect,
    /// The rule under which the cells were copied or read. `None` if their source named no rule.
    pub rule: Option<Rule>,
}

impl Clip {
    /// A rectangle of the size of `area`, with its top left cell at (0, 0). Fails if that exceeds 64-bit coordinates.
    pub(super) fn rect(area: &Bounds) -> Result<Rect, DocumentError> {
        let rect = Bounds { x: 0.into(), y: 0.into(), ..area.clone() }.to_rect();
        rect.ok_or(DocumentError::Refused("the area is more than 2^63 cells across, which is too large to pick up"))
    }

    /// Makes a clip of `cells`, moved so that their bounding box starts at (0, 0). Fails if there are no cells.
    pub(super) fn of(cells: &Cells, rule: Option<Rule>) -> Result<Self, DocumentError> {
        let bounds = cells.bounds().ok_or(DocumentError::Refused("there are no live cells to paste"))?;
        let cells = cells.translated(bounds.min.x.wrapping_neg(), bounds.min.y.wrapping_neg());
        Ok(Self { cells, area: Self::rect(&bounds.into())?, rule })
    }

    /// The clip's cells, with each state converted from the clip's own rule to the matching state of `rule`.
    pub(crate) fn cells_under(&self, rule: &Rule) -> Cells {
        match self.rule.as_ref().filter(|own| self.cells.has_states() && !rule.keeps_cells_of(own)) {
            Some(own) => self.cells.restated(|state| rule.adopt(own, state)),
            None => self.cells.clone(),
        }
    }

    /// The rectangle of the board that the clip covers if its top left cell is put at `origin`.
    pub fn at(&self, origin: &BigPoint) -> Bounds {
        Bounds { x: origin.x.clone(), y: origin.y.clone(), ..self.area.into() }
    }

    /// Flips and rotates the clip as `pose` says, and then advances it by `pose.phase` generations under `rule`.
    /// Returns the result, and how far advancing has moved its top left corner. Fails if the cells cannot be advanced
    /// or rewound, or die out. It also fails for a nonzero phase under a rule with B0, in which empty space comes
    /// alive.
    pub fn posed(self: &Arc<Self>, pose: Pose, rule: &Rule) -> Result<(Arc<Self>, Point), DocumentError> {
        use Turn::*;
        let quarters: &[Turn] =
            [&[][..], &[Clockwise], &[FlipAcross, FlipDown], &[Anticlockwise]][usize::from(pose.quarters)];
        let mut turned = Arc::clone(self);
        if pose.flipped {
            turned = Arc::new(turned.turned(FlipAcross));
        }
        for &turn in quarters {
            turned = Arc::new(turned.turned(turn));
        }
        if pose.phase == 0 {
            return Ok((turned, Point::default()));
        }
        if rule.next_uniform(false) {
            return Err(DocumentError::Refused("under a rule with B0, a paste keeps its phase"));
        }
        let cells = in_phase(&turned.cells_under(rule), rule, pose.phase.into())?;
        let cells =
            cells.ok_or(DocumentError::Refused("only spaceships and oscillators can be rewound past their start"))?;
        let corner = cells.bounds().ok_or(DocumentError::Refused("the paste would die out"))?.min;
        Ok((Arc::new(Self::of(&cells, Some(rule.clone()))?), corner))
    }

    /// A copy of the clip, rotated or flipped. It works on whole blocks of 64 × 64 cells, so that a large clip is
    /// quick.
    pub fn turned(&self, turn: Turn) -> Self {
        // A quarter turn is a transposition followed by a flip.
        let swaps = matches!(turn, Turn::Clockwise | Turn::Anticlockwise);
        let swapped = |cell: Point| if swaps { Point::new(cell.y, cell.x) } else { cell };
        let last = swapped(self.area.max);
        let cells = self.cells.rearranged(|cells, pos, block| {
            let mut origin = swapped(pos.origin());
            let mut block = if swaps { transposed(*block) } else { *block };
            if matches!(turn, Turn::Clockwise | Turn::FlipAcross) {
                origin.x = last.x - origin.x - LAST_IN_BLOCK;
                block = block.map(u64::reverse_bits);
            } else {
                origin.y = last.y - origin.y - LAST_IN_BLOCK;
                block.reverse();
            }
            cells.paint_block(origin, &block, Paint::Set);
        });
        Self { cells, area: Rect { min: Point::default(), max: last }, rule: self.rule.clone() }
    }
}

/// Transposes a 64 × 64 matrix of bits, by swapping the off-diagonal quarters of ever smaller squares.
fn transposed(mut block: Block) -> Block {
    for half in [32, 16, 8, 4, 2, 1] {
        // A mask of the low `half` bits in each group of `2 * half` bits.
        let left = u64::MAX / ((1 << half) + 1);
        for y in (0..BLOCK).filter(|y| y & half == 0) {
            let differing = (block[y] >> half ^ block[y + half]) & left;
            block[y] ^= differing << half;
            block[y + half] ^= differing;
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use glidefield_model::Soup;

    use super::*;

    #[test]
    fn a_pose_is_all_its_turns_in_a_row() {
        let area = Rect::spanning(Point::default(), Point::new(8, 5));
        let first = Arc::new(Clip { cells: Soup { area, density: 0.5, seed: 1 }.cells(), area, rule: None });
        let (mut clip, mut pose, mut random) = (Clip::clone(&first), Pose::default(), fastrand::Rng::with_seed(1));
        for _ in 0..60 {
            let turn = [Turn::Clockwise, Turn::Anticlockwise, Turn::FlipAcross, Turn::FlipDown][random.usize(..4)];
            (clip, pose) = (clip.turned(turn), pose.turned(turn));
            assert_eq!(*first.posed(pose, &Rule::default()).unwrap().0, clip);
            assert_eq!(pose.middle(&first), Pose::default().middle(&clip));
        }
    }

    #[test]
    fn turns_move_each_cell_as_on_paper() {
        let area = Rect::spanning(Point::default(), Point::new(130, 70));
        let clip = Clip { cells: Soup { area, density: 0.3, seed: 1 }.cells(), area, rule: None };
        let check = |turn: Turn, to: fn(Point) -> Point| {
            assert_eq!(clip.turned(turn).cells, clip.cells.iter().map(to).collect(), "{turn:?}");
        };
        check(Turn::Clockwise, |cell| Point::new(70 - cell.y, cell.x));
        check(Turn::Anticlockwise, |cell| Point::new(cell.y, 130 - cell.x));
        check(Turn::FlipAcross, |cell| Point::new(130 - cell.x, cell.y));
        check(Turn::FlipDown, |cell| Point::new(cell.x, 70 - cell.y));
    }
}
