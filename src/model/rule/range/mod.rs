//! Range rules: Larger than Life and HROT. A cell counts those within some range, and decays as under Generations.

mod counts;
mod neighbourhood;
mod notation;

pub use counts::CountSet;
pub use neighbourhood::{Neighbourhood, SHAPES};

use super::{Family, TwoStateRule};
use crate::{Grid, Join, Topology};

/// A rule under which a cell is born or survives by a weighted count of the cells within some range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeRule {
    /// Which cells are counted, and how much each weighs.
    pub neighbourhood: Neighbourhood,
    /// From 2 to 256, with dead and live. Any others are those through which a cell decays.
    pub states: usize,
    /// The counts at which a dead cell becomes live.
    pub birth: CountSet,
    /// The counts at which a live cell stays live.
    pub survival: CountSet,
    /// Whether a cell counts itself, in the notation of Larger than Life. In HROT's, `None`, it does not.
    pub middle: Option<bool>,
}

/// `None` if `text` is not meant as a range rule.
pub(super) fn parse(text: &str) -> Option<Result<Family, String>> {
    notation::is_meant(text).then(|| Ok(Family::Range(text.parse::<RangeRule>()?.into())))
}

impl RangeRule {
    /// Whether [`Self::middle`] adds 1 to a cell's own weight. It does not if the weights are listed.
    fn counts_itself(&self) -> bool {
        self.middle == Some(true) && self.neighbourhood.letter() != 'W'
    }

    /// As [`Neighbourhood::weight`], with the middle.
    pub fn weight(&self, dx: i32, dy: i32) -> i32 {
        self.neighbourhood.weight(dx, dy) + i32::from((dx, dy) == (0, 0) && self.counts_itself())
    }

    /// The most that a cell in any state counts as.
    pub fn most_value(&self) -> u8 {
        (0..self.states).map(|state| self.neighbourhood.value(state as u8)).max().unwrap_or(0)
    }

    /// The least and the most that a count can be. Their difference is under 2^31.
    pub fn bounds(&self) -> (i64, i64) {
        let (below, above) = self.neighbourhood.totals();
        let value = i64::from(self.most_value());
        (below * value, (above + i64::from(self.counts_itself())) * value)
    }

    /// The most that a count can be: the second of the [`Self::bounds`].
    pub fn most_count(&self) -> u32 {
        self.bounds().1 as u32
    }

    /// Whether a cell is next live in a field that is all of one colour.
    pub fn next_uniform(&self, live: bool) -> bool {
        let (below, above) = self.neighbourhood.totals();
        let value = self.neighbourhood.value(live.into());
        let counts = if live { &self.survival } else { &self.birth };
        counts.contains((below + above + i64::from(self.counts_itself())) * i64::from(value))
    }

    /// The same rule, as HROT writes it.
    pub fn outer(&self) -> Self {
        let plain = Self { middle: None, ..self.clone() };
        let most = plain.most_count();
        let birth = self.birth.lowered(0, most);
        let survival = self.survival.lowered(self.counts_itself().into(), most);
        Self { birth, survival, ..plain }
    }

    /// The rule in which the same shares of another neighbourhood give birth and survival.
    pub fn rescaled(&self, neighbourhood: Neighbourhood) -> Self {
        let other = Self { neighbourhood, ..self.clone() };
        let [birth, survival] =
            [&self.birth, &self.survival].map(|counts| counts.scaled(self.most_count(), other.most_count()));
        Self { birth, survival, ..other }
    }

    /// The same rule in a family of 3 × 3 rules, if it is in one.
    pub(super) fn narrow(&self) -> Option<Family> {
        let shape = &self.neighbourhood;
        let dying_count = (2..self.states).any(|state| shape.value(state as u8) != shape.value(0));
        if shape.range() != 1 || shape.is_triangular() || dying_count {
            return None;
        }
        let base = TwoStateRule::from_fn(|index| {
            let term = |(at, (dx, dy)): (usize, _)| {
                self.weight(dx, dy) * i32::from(shape.value((index >> (8 - at) & 1) as u8))
            };
            let count: i32 = (0..9).zip(shape.offsets()).map(term).sum();
            let counts = if index & TwoStateRule::CENTRE == 0 { &self.birth } else { &self.survival };
            counts.contains(count.into())
        });
        Some(Family::Generations(base, self.states))
    }

    /// The grid that Golly takes in place of `grid`: one with sides of at least twice the range.
    pub(super) fn fit(&self, grid: Topology) -> Topology {
        let Topology::Grid(Grid { width, height, join }) = grid else { return grid };
        let least = 2 * self.neighbourhood.reach()[0];
        Topology::Grid(Grid { width: width.max(least), height: height.max(least), join })
    }

    /// What `board` has that this rule cannot run on.
    pub(super) fn flaw(&self, board: &Topology) -> Option<&'static str> {
        let (width, height) = board.size();
        let is_short = width.min(height).unwrap_or(0) < 2 * self.neighbourhood.range();
        if !matches!(board.join(), Join::Plane | Join::Torus { shift_x: 0, shift_y: 0 }) {
            return Some("a twisted or shifted join, and a range rule runs only on a plane or a plain torus");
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
