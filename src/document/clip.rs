//! A rectangle of cells lifted off the board, to be turned and pasted.

use std::sync::Arc;

use glidefield_analysis::in_phase;
use glidefield_engine::{Edit, EngineError};
use glidefield_model::{BLOCK, BigPoint, Block, Bounds, Cells, Isometry, Paint, Pattern, Point, Rect, Rule, Setting};

use crate::error::DocumentError;
use crate::footing::Footing;

/// The offset of the last row or column of a block of 64 × 64 cells from its first.
const LAST_IN_BLOCK: i64 = BLOCK as i64 - 1;

/// A rotation or a reflection. A rotation is a quarter turn, or a sixth of a turn if the cells are triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// A turn that takes the top edge to the right.
    Clockwise,
    /// A turn that takes the top edge to the left.
    Anticlockwise,
    /// Left and right change places.
    FlipAcross,
    /// Top and bottom change places.
    FlipDown,
}

impl Turn {
    /// This turn or flip of the square lattice.
    fn isometry(self) -> Isometry {
        match self {
            Self::Clockwise => Isometry::CLOCKWISE,
            Self::Anticlockwise => Isometry::ANTICLOCKWISE,
            Self::FlipAcross => Isometry::LEFT_RIGHT,
            Self::FlipDown => Isometry::TOP_BOTTOM,
        }
    }
}

/// How cells that are about to be pasted have been flipped, rotated, and advanced in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pose {
    /// Whether the cells are flipped left to right, which is done before they are rotated.
    flipped: bool,
    /// The number of clockwise turns, modulo 12, which suits both quarter turns and sixths.
    turns: u8,
    /// Whether a half turn is added to `turns`.
    half_turn: bool,
    /// The generations by which the cells are advanced after they are flipped and rotated. A negative number rewinds
    /// them.
    pub phase: i32,
}

impl Pose {
    /// The orientation that results from applying the rotation or flip `turn` after the pose `self`. `phase` is
    /// unchanged.
    pub fn turned(self, turn: Turn) -> Self {
        // The stored orientation is a flip followed by turns, so a further flip reverses the direction of those turns.
        // A top-to-bottom flip is a left-to-right flip and a half turn.
        let mirrored = Self { flipped: !self.flipped, turns: (12 - self.turns) % 12, ..self };
        match turn {
            Turn::Clockwise => Self { turns: (self.turns + 1) % 12, ..self },
            Turn::Anticlockwise => Self { turns: (self.turns + 11) % 12, ..self },
            Turn::FlipAcross => mirrored,
            Turn::FlipDown => Self { half_turn: !self.half_turn, ..mirrored },
        }
    }

    /// The fewest flips and rotations, in order, that give this orientation to cells under `rule`.
    fn steps(self, rule: &Rule) -> Vec<Turn> {
        let half = if rule.is_triangular() { 3 } else { 2 };
        let turns = (self.turns + half * u8::from(self.half_turn)) % (2 * half);
        let mut steps = if self.flipped { vec![Turn::FlipAcross] } else { Vec::new() };
        if turns == 2 * half - 1 {
            steps.push(Turn::Anticlockwise);
            return steps;
        }
        if turns >= half {
            steps.extend([Turn::FlipAcross, Turn::FlipDown]);
        }
        steps.extend((0..turns % half).map(|_| Turn::Clockwise));
        steps
    }
}

/// Cells to paste, with their orientation, their place on the board, and how they combine with the cells there.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedPaste {
    /// The cells as they were copied or read, before any rotation or flip.
    pub clip: Arc<Clip>,
    /// How the cells are flipped, rotated and advanced in time before they are pasted.
    pub pose: Pose,
    /// Where on the board the top left corner of the cells goes, before they are rotated about their middle and
    /// advanced. They then [snap](Footing::snapped) to a place of the sort that they came from.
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
    /// The parity that the top left cell and the generation had where the cells came from.
    pub footing: Footing,
}

impl Clip {
    /// A rectangle of the size of `area`, with its top left cell at (0, 0). Fails if that exceeds 64-bit coordinates.
    pub(super) fn rect(area: &Bounds) -> Result<Rect, DocumentError> {
        let rect = Bounds { x: 0.into(), y: 0.into(), ..area.clone() }.to_rect();
        rect.ok_or(DocumentError::Refused("the area is more than 2^63 cells across, which is too large to pick up"))
    }

    /// Makes a clip of `cells`, which lie on a board with this `setting`. They are moved so that their bounding box
    /// starts at (0, 0). Fails if there are no cells.
    pub(super) fn of(cells: &Cells, setting: &Setting) -> Result<Self, DocumentError> {
        let bounds = cells.bounds().ok_or(DocumentError::Refused("there are no live cells to paste"))?;
        Ok(Self {
            cells: cells.translated(bounds.min.x.wrapping_neg(), bounds.min.y.wrapping_neg()),
            area: Self::rect(&bounds.into())?,
            rule: Some(setting.rule.forwards()),
            footing: Footing::at(setting, bounds.min),
        })
    }

    /// The cells alone on an unbounded plane, on which they evolve forwards under `rule` as they would where they came
    /// from. Also returns where the clip's top left cell is on that plane, which is within two cells of (0, 0).
    pub(super) fn on_plane(&self, rule: &Rule) -> (Pattern, Point) {
        let (setting, corner) = self.footing.on_plane(rule);
        (Pattern::new(setting, self.cells_under(rule).into_translated(corner)), corner)
    }

    /// The offset of the clip's middle from its top left corner.
    pub fn middle(&self) -> Point {
        Point::new((self.area.width() / 2) as i64, (self.area.height() / 2) as i64)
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

    /// The rectangle of the board that the clip covers if its top left cell is put at `origin`, or as near to it as
    /// its footing allows.
    pub fn landed(&self, origin: &BigPoint, setting: &Setting) -> Bounds {
        self.footing.snapped(self.at(origin), setting)
    }

    /// Flips and rotates the clip about its middle as `pose` says, and then advances it by `pose.phase` generations
    /// under the rule of the `board`. It advances by one more if only that lets it evolve in the board's generation as
    /// it did in its own. Returns the result, and how far its top left corner has moved.
    ///
    /// Fails if the cells cannot be advanced or rewound, or die out. It also fails for a nonzero phase under a rule
    /// with B0, in which empty space comes alive.
    pub fn posed(self: &Arc<Self>, pose: Pose, board: &Setting) -> Result<(Arc<Self>, Point), DocumentError> {
        let rule = &board.rule;
        let mut turned = Arc::clone(self);
        for turn in pose.steps(rule) {
            turned = Arc::new(turned.turned(turn, rule)?);
        }
        let shift = self.middle().counted_from(turned.middle());
        let is_tied = Footing::is_tied_to_generation(rule) && self.rule.as_ref().is_some_and(Rule::heeds_generation);
        let ends_odd = self.footing.odd_generation != (pose.phase % 2 != 0);
        let generations = i64::from(pose.phase) + i64::from(is_tied && ends_odd != board.generation.bit(0));
        if generations == 0 {
            return Ok((turned, shift));
        }
        if rule.next_uniform(false) || rule.fills_space() {
            return Err(DocumentError::Refused("under a rule with B0, a paste keeps its phase"));
        }
        let (Pattern { mut setting, body, .. }, corner) = turned.on_plane(rule);
        let cells = in_phase(&body.into_cells()?, &setting, generations)?;
        let cells =
            cells.ok_or(DocumentError::Refused("only spaceships and oscillators can be rewound past their start"))?;
        let Some(bounds) = cells.bounds() else {
            if pose.phase != 0 {
                return Err(DocumentError::Refused("the paste would die out"));
            }
            return Ok((Arc::new(Self { cells, rule: turned.rule.clone(), ..*turned }), shift));
        };
        setting.set_generation(&(setting.signed_generation() + generations));
        Ok((Arc::new(Self::of(&cells, &setting)?), bounds.min.counted_from(corner).offset(shift.x, shift.y)))
    }

    /// A copy of the clip, rotated or flipped as cells under `rule` are: triangles as triangles, Margolus blocks whole,
    /// and states that have a direction with their cells. Fails if triangles are too far apart to be rotated.
    pub fn turned(&self, turn: Turn, rule: &Rule) -> Result<Self, DocumentError> {
        if rule.is_triangular() && matches!(turn, Turn::Clockwise | Turn::Anticlockwise) {
            return self.turned_by_a_sixth(turn == Turn::Clockwise, rule);
        }
        let mut turned = self.turned_as_squares(turn);
        let turned_state = |state: u8| rule.turned_state(state, turn.isometry());
        if (1..=u8::MAX).any(|state| turned_state(state) != state) {
            turned.cells = turned.cells.restated(turned_state);
        }
        // The new top left cell is one of the old corners. A mirror moves it to the other side of its block.
        let Point { x, y } = self.footing.offset;
        let right = (x ^ self.area.max.x) & 1;
        let bottom = (y ^ self.area.max.y) & 1;
        turned.footing.offset = match turn {
            Turn::FlipAcross if rule.is_triangular() => Point::new(right, y),
            Turn::FlipAcross => Point::new(1 - right, y),
            Turn::FlipDown => Point::new(x, 1 - bottom),
            Turn::Clockwise => Point::new(1 - bottom, x),
            Turn::Anticlockwise => Point::new(y, 1 - right),
        };
        Ok(turned)
    }

    /// A copy of a clip of triangles, rotated by 60°. Its rectangle is the smallest that holds the cells.
    fn turned_by_a_sixth(&self, is_clockwise: bool, rule: &Rule) -> Result<Self, DocumentError> {
        if self.cells.is_empty() {
            return Ok(self.clone());
        }
        if self.area.width().max(self.area.height()) > 1 << 59 {
            return Err(DocumentError::Refused("triangles more than 2^59 cells apart cannot be rotated"));
        }
        let (plane, corner) = self.footing.on_plane(rule);
        let sense = if is_clockwise { 1 } else { -1 };
        let mut cells = Cells::new();
        for cell in self.cells.iter() {
            // Rotate the triangle's centroid about a vertex. It lies `across` columns and `down` thirds of a row from
            // there.
            let Point { x, y } = cell.offset(corner.x, corner.y);
            let across = x + 1;
            let down = 3 * y + 1 + ((x ^ y) & 1);
            let image = Point::new((across - sense * down) / 2 - 1, (3 * sense * across + down).div_euclid(6));
            cells.set_state(image, self.cells.state(cell));
        }
        Ok(Self { rule: self.rule.clone(), ..Self::of(&cells, &plane)? })
    }

    /// A copy of the clip with its cells moved as squares are. It works on whole blocks of 64 × 64 cells, so that a
    /// large clip is quick.
    fn turned_as_squares(&self, turn: Turn) -> Self {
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
        Self { cells, area: Rect { min: Point::default(), max: last }, rule: self.rule.clone(), footing: self.footing }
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
        let first = Arc::new(Clip {
            cells: Soup { area, density: 0.5, seed: 1 }.cells(),
            area,
            rule: None,
            footing: Footing::default(),
        });
        let (mut clip, mut pose, mut random) = (Clip::clone(&first), Pose::default(), fastrand::Rng::with_seed(1));
        for _ in 0..60 {
            let turn = [Turn::Clockwise, Turn::Anticlockwise, Turn::FlipAcross, Turn::FlipDown][random.usize(..4)];
            clip = clip.turned(turn, &Rule::default()).unwrap();
            pose = pose.turned(turn);
            let (posed, shift) = first.posed(pose, &Setting::default()).unwrap();
            assert_eq!((&posed.cells, posed.area), (&clip.cells, clip.area));
            assert_eq!(first.middle().counted_from(shift), clip.middle());
        }
    }

    #[test]
    fn turns_move_each_cell_as_on_paper() {
        let area = Rect::spanning(Point::default(), Point::new(130, 70));
        let clip =
            Clip { cells: Soup { area, density: 0.3, seed: 1 }.cells(), area, rule: None, footing: Footing::default() };
        let check = |turn: Turn, to: fn(Point) -> Point| {
            assert_eq!(clip.turned_as_squares(turn).cells, clip.cells.iter().map(to).collect(), "{turn:?}");
        };
        check(Turn::Clockwise, |cell| Point::new(70 - cell.y, cell.x));
        check(Turn::Anticlockwise, |cell| Point::new(cell.y, 130 - cell.x));
        check(Turn::FlipAcross, |cell| Point::new(130 - cell.x, cell.y));
        check(Turn::FlipDown, |cell| Point::new(cell.x, 70 - cell.y));
    }
}
