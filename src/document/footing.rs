//! What a loose piece must remember of where it came from, so that it evolves the same wherever it is put down.
//!
//! Under most rules that is nothing. But a triangle must keep its way up, a cell of a Margolus rule its corner of a
//! block, and a piece under an alternating rule the half that acts next.

use glidefield_model::{BigPoint, Bounds, Point, Rule, Setting, Tiling};

/// The parity of a piece's top left cell, and of the generation that the piece is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footing {
    /// How far the cell lies from a triangle that points down, or from the top left cell of its block: 0 or 1 along
    /// each axis.
    pub(super) offset: Point,
    /// Whether the generation is odd. Never true under a rule that does not heed that.
    pub(super) odd_generation: bool,
}

impl Footing {
    /// The footing of a piece whose top left cell is `cell` on the board that `setting` describes.
    pub fn at(setting: &Setting, cell: Point) -> Self {
        Self {
            offset: cell.counted_from(setting.anchor_before(cell)),
            odd_generation: setting.rule.heeds_generation() && setting.generation.bit(0),
        }
    }

    /// Whether the piece's top left cell points down, if it is a triangle.
    pub fn points_down(self) -> bool {
        Tiling::Triangles.repeats_after(self.offset)
    }

    /// Whether a piece under `rule` evolves the same only in generations of its own parity, wherever it is put.
    pub fn is_tied_to_generation(rule: &Rule) -> bool {
        !rule.repeats_after(Point::new(1, 1), true)
    }

    /// An unbounded plane on which the piece evolves forwards under `rule` as it would where it came from, and the
    /// place of its top left cell there. The generation is 0 unless only 1 will do.
    pub(super) fn on_plane(self, rule: &Rule) -> (Setting, Point) {
        let generation = u8::from(self.odd_generation && Self::is_tied_to_generation(rule)).into();
        let setting = Setting { rule: rule.forwards(), generation, ..Setting::default() };
        let corner = setting.anchor().offset(self.offset.x, self.offset.y);
        (setting, corner)
    }

    /// `area`, moved by at most one cell along each axis so that a piece with this footing belongs there. It stays on
    /// the board if it can. Otherwise an even coordinate rises and an odd one falls, so that two such moves cancel.
    pub fn snapped(self, area: Bounds, setting: &Setting) -> Bounds {
        let corner = area.origin().wrapped();
        let drift = corner.counted_from(setting.anchor()).counted_from(self.offset);
        let moved = |step: Point| {
            let BigPoint { x, y } = area.origin().moved(step);
            Bounds { x, y, ..area.clone() }
        };
        // The best correction keeps the piece on the board, is short, and stays within a pair of columns and of rows.
        let cost = |step: &Point| {
            let leaves_pair = |along: i64, step: i64| along >> 1 != along.wrapping_add(step) >> 1;
            let is_off_board = step != &Point::default() && !setting.topology.holds(&moved(*step));
            (is_off_board, step.y.abs(), step.x.abs(), leaves_pair(corner.x, step.x), leaves_pair(corner.y, step.y))
        };
        moved(setting.rule.tiling().corrections(drift).min_by_key(cost).unwrap_or_default())
    }

    /// How far an arrow key that asks for the move `by` must take a piece, so that snapping does not bring it back.
    pub fn stride(by: Point, tiling: Tiling) -> Point {
        let even = |along: i64| along + along % 2;
        match tiling {
            Tiling::Uniform => by,
            Tiling::Triangles => Point::new(even(by.x), by.y),
            Tiling::Blocks => Point::new(even(by.x), even(by.y)),
        }
    }
}
