//! Range rules: Larger than Life and HROT. A cell counts those within some range, and decays as under Generations.

mod counts;
mod neighbourhood;
mod notation;
mod triangular;

pub use counts::CountSet;
pub use neighbourhood::{Neighbourhood, SHAPES};
pub(super) use notation::is_lifelib;
pub use triangular::{TRIANGULAR_SHAPES, TriangularShape};

use super::{Family, TwoStateRule};
use crate::{Grid, Join, Topology};

/// A rule under which a cell is born or survives by a weighted count of the cells within some range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeRule {
    /// Which cells are counted, and how much each weighs.
    pub neighbourhood: Neighbourhood,
    /// The number of states, from 2 to 256, including dead and live. A dying cell passes through any others.
    pub states: usize,
    /// The counts at which a dead cell becomes live.
    pub birth: CountSet,
    /// The counts at which a live cell stays live.
    pub survival: CountSet,
    /// Whether a cell counts itself: the `M` field of Larger than Life notation. `None` for a rule in HROT notation,
    /// which has no such field and does not count the cell.
    pub middle: Option<bool>,
}

/// Parses a range rule (Larger than Life or HROT), or a rule with a triangular suffix. `None` if `text` does not look
/// like such a rule, and an error that says what is wrong if it does but is invalid.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    let parsed = if notation::is_meant(text) { text.parse() } else { triangular::parse(text)? };
    Some(parsed.map(|rule| Family::Range(rule.into())))
}

impl RangeRule {
    /// Whether the rule's `M1` field adds 1 to a cell's own weight in its count. The field is ignored if the
    /// neighbourhood is an explicit list of weights (`NW`).
    fn counts_itself(&self) -> bool {
        self.middle == Some(true) && self.neighbourhood.letter() != 'W'
    }

    /// The weight, in a cell's count, of the cell `dx` to the right and `dy` below. The cell's own weight is 1 more
    /// than the neighbourhood says if the rule counts the middle cell.
    pub fn weight(&self, dx: i32, dy: i32) -> i32 {
        self.neighbourhood.weight(dx, dy) + i32::from((dx, dy) == (0, 0) && self.counts_itself())
    }

    /// The largest number that a cell in any state adds to a neighbour's count, before the weight of its position.
    pub fn most_value(&self) -> u8 {
        (0..self.states).map(|state| self.neighbourhood.value(state as u8)).max().unwrap_or(0)
    }

    /// The least and the greatest possible weighted count of a cell's neighbourhood. Their difference is under 2^31.
    pub fn bounds(&self) -> (i64, i64) {
        let (below, above) = self.neighbourhood.totals();
        let value = i64::from(self.most_value());
        (below * value, (above + i64::from(self.counts_itself())) * value)
    }

    /// The greatest possible weighted count of a cell's neighbourhood.
    pub fn most_count(&self) -> u32 {
        self.bounds().1 as u32
    }

    /// Whether an infinite field of cells that are all `live`, or all dead, is live in the next generation.
    pub fn next_uniform(&self, live: bool) -> bool {
        // `below` and `above` are the sums of the neighbourhood's negative and positive weights, and `value` is what
        // each cell adds before weighting.
        let (below, above) = self.neighbourhood.totals();
        let value = self.neighbourhood.value(live.into());
        let counts = if live { &self.survival } else { &self.birth };
        counts.contains((below + above + i64::from(self.counts_itself())) * i64::from(value))
    }

    /// The equivalent rule in outer-totalistic (HROT) form, in which a cell does not count itself. Survival counts drop
    /// by 1 if the cell did count itself, and counts that cannot occur are removed.
    pub fn outer(&self) -> Self {
        let plain = Self { middle: None, ..self.clone() };
        let most = plain.most_count();
        let birth = self.birth.lowered(0, most);
        let survival = self.survival.lowered(self.counts_itself().into(), most);
        Self { birth, survival, ..plain }
    }

    /// This rule on another `neighbourhood`, with the birth and survival counts scaled to the same fractions of the
    /// greatest possible count.
    pub fn rescaled(&self, neighbourhood: Neighbourhood) -> Self {
        let other = Self { neighbourhood, ..self.clone() };
        let [birth, survival] =
            [&self.birth, &self.survival].map(|counts| counts.scaled(self.most_count(), other.most_count()));
        Self { birth, survival, ..other }
    }

    /// Converts this rule to the equivalent 3 × 3 Generations rule, which may have just two states. `None` if the range
    /// is not 1, the cells are triangles, or dying cells count differently from dead cells.
    pub(super) fn narrow(&self) -> Option<Family> {
        let shape = &self.neighbourhood;
        let dying_count = (2..self.states).any(|state| shape.value(state as u8) != shape.value(0));
        if shape.range() != 1 || shape.is_triangular() || dying_count {
            return None;
        }
        Some(Family::Generations(self.nearest(false), self.states))
    }

    /// Whether this is a rule on triangles with the suffix `LE`, which counts only cells within the 3 × 3 square.
    pub(super) fn counts_edges(&self) -> bool {
        self.neighbourhood.range() == 1 && self.neighbourhood.triangular_shape().is_some()
    }

    /// The two-state rule that counts the 3 × 3 cells as this rule does, with its top and bottom rows exchanged if the
    /// cell is a triangle that is `upside_down`. The rule's reach must be one cell.
    pub fn nearest(&self, upside_down: bool) -> TwoStateRule {
        let shape = &self.neighbourhood;
        TwoStateRule::from_fn(|index| {
            let term = |(at, (dx, dy)): (usize, (i32, i32))| {
                let weight = self.weight(dx, if upside_down { -dy } else { dy });
                weight * i32::from(shape.value((index >> (8 - at) & 1) as u8))
            };
            let count: i32 = (0..9).zip(shape.offsets()).map(term).sum();
            let counts = if index & TwoStateRule::CENTRE == 0 { &self.birth } else { &self.survival };
            counts.contains(count.into())
        })
    }

    /// Enlarges one of Golly's bounded grids as Golly does, so that each side is at least twice the neighbourhood's
    /// horizontal reach. Any other board is returned unchanged.
    pub(super) fn fit(&self, grid: Topology) -> Topology {
        let Topology::Grid(Grid { width, height, join }) = grid else { return grid };
        let least = 2 * self.neighbourhood.reach()[0];
        Topology::Grid(Grid { width: width.max(least), height: height.max(least), join })
    }

    /// Why this rule cannot run on `board`, as a phrase for the offending feature, or `None` if it can.
    pub(super) fn flaw(&self, board: &Topology) -> Option<&'static str> {
        // A board's join says how its edges meet, and `Grid` is one of Golly's bounded grids. The reach, in columns, is
        // twice the range for triangles.
        let (width, height) = board.size();
        let is_short = width.min(height).unwrap_or(0) < 2 * self.neighbourhood.range();
        if !matches!(board.join(), Join::Plane | Join::Torus { shift_x: 0, shift_y: 0 }) {
            return Some("a twisted or shifted join, and a range rule runs only on a plane or a plain torus");
        }
        let has_odd_side = [width, height].into_iter().flatten().any(|side| side % 2 == 1);
        if self.neighbourhood.triangular_shape().is_some() && board.join() != Join::Plane && has_odd_side {
            return Some("a joined side of odd length, across which triangles do not fit together");
        }
        match board {
            Topology::Torus { .. } | Topology::Grid(_) if is_short => {
                Some("a side shorter than twice the rule's range")
            }
            Topology::Grid(_) if width.min(height).unwrap_or(0) < 2 * self.neighbourhood.reach()[0] => {
                Some("a side shorter than four times the range, which Golly's grids of triangles cannot have")
            }
            _ => None,
        }
    }
}
