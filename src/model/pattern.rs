//! A pattern: cells, and all that is needed to step them. Readers make one, writers take one, engines exchange them.

use std::borrow::Cow;
use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::Zero;

use super::{Border, Bounds, Cells, Point, Rect, Rule, StateCounts, TooLarge, Topology, Tree};

/// Everything about a board except its cells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The rule.
    pub rule: Rule,
    /// The shape of the board.
    pub topology: Topology,
    /// The number of the current generation.
    pub generation: BigUint,
    /// The true colour of every cell that is not listed. Never live unless [`Topology::has_background`].
    pub background: bool,
}

impl Setting {
    /// The true colour beyond an open edge.
    pub fn outside(&self) -> bool {
        match self.topology {
            Topology::Bounded { border: Border::Live | Border::Follow { live: true }, .. } => true,
            _ => self.background,
        }
    }

    /// Whether a cell that is listed in `state` is truly live.
    pub fn is_live(&self, state: u8) -> bool {
        self.rule.is_live(state) != self.background
    }

    /// Moves the generation, the background and a following border on by `generations`.
    pub fn advance(&mut self, generations: &BigUint) {
        self.generation += generations;
        // A uniform field has two states, so after its first step only the parity matters.
        let steps = if generations.is_zero() { 0 } else { 2 - u8::from(generations.bit(0)) };
        for _ in 0..steps {
            self.background = self.topology.has_background() && self.rule.next_uniform(self.background);
            if let Topology::Bounded { border: Border::Follow { live }, .. } = &mut self.topology {
                *live = self.rule.next_uniform(*live);
            }
        }
    }

    /// The number of live cells, given how many that differ from the background count as live. `None` if there are
    /// infinitely many.
    pub fn population(&self, differing: &BigUint) -> Option<BigUint> {
        if self.background { self.topology.area().map(|area| area - differing) } else { Some(differing.clone()) }
    }
}

/// The cells that differ from the background.
#[derive(Clone, Debug)]
pub enum Body {
    /// Each cell by its position.
    Flat(Cells),
    /// A tree of shared squares, which may hold more cells than fit in memory.
    Tree(Arc<Tree>),
}

impl Body {
    /// The number of cells.
    pub fn count(&self) -> BigUint {
        match self {
            Self::Flat(cells) => cells.count().into(),
            Self::Tree(tree) => tree.count(),
        }
    }

    /// The smallest rectangle that holds every cell.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Flat(cells) => cells.bounds().map(Bounds::from),
            Self::Tree(tree) => tree.bounds(),
        }
    }

    /// Each cell by its position. A tree that is too large for that is refused before any of it is expanded.
    pub fn cells(&self) -> Result<Cow<'_, Cells>, TooLarge> {
        match self {
            Self::Flat(cells) => Ok(Cow::Borrowed(cells)),
            Self::Tree(tree) => tree.to_cells().map(Cow::Owned),
        }
    }
}

impl Body {
    /// The most blocks to which a tree is expanded rather than shifted: 32 MiB of them.
    const FEW_BLOCKS: u64 = 1 << 16;

    /// The number of cells in each state but 0. States that have none are left out.
    pub fn state_counts(&self) -> StateCounts {
        match self {
            Self::Flat(cells) => cells.state_counts(),
            Self::Tree(tree) => tree.state_counts(),
        }
    }

    /// Whether any cell is in a state above 1.
    #[doc(hidden)]
    pub fn has_states(&self) -> bool {
        match self {
            Self::Flat(cells) => cells.has_states(),
            Self::Tree(tree) => tree.has_states(),
        }
    }

    /// The highest state that any cell is in. It is at least 1, even if there are no cells.
    #[doc(hidden)]
    pub fn highest_state(&self) -> u8 {
        if self.has_states() { self.state_counts().into_keys().max().unwrap_or(1) } else { 1 }
    }

    /// These cells, with each state `s` replaced by `new(s)`. Cells in state 0 stay in it.
    #[doc(hidden)]
    pub fn restated(self, new: impl Fn(u8) -> u8) -> Result<Self, TooLarge> {
        if !self.has_states() && new(1) == 1 {
            return Ok(self);
        }
        Ok(match &self {
            Self::Flat(cells) => cells.restated(new).into(),
            Self::Tree(tree) => tree.restated(new)?.into(),
        })
    }

    /// As [`Self::cells`], but flat cells are handed over with no copy.
    #[doc(hidden)]
    pub fn into_cells(self) -> Result<Cells, TooLarge> {
        match self {
            Self::Flat(cells) => Ok(cells),
            Self::Tree(tree) => tree.to_cells(),
        }
    }

    /// The number of 64 × 64 squares that hold a cell.
    #[doc(hidden)]
    pub fn block_count(&self) -> u64 {
        match self {
            Self::Flat(cells) => cells.block_count() as u64,
            Self::Tree(tree) => tree.block_count(),
        }
    }

    /// The same shape, moved right and down `by` so many cells. A large tree stays a tree.
    #[doc(hidden)]
    pub fn moved(self, by: Point) -> Result<Self, TooLarge> {
        if by == Point::default() {
            return Ok(self);
        }
        Ok(match self {
            Self::Flat(cells) => cells.into_translated(by).into(),
            Self::Tree(tree) if tree.block_count() > Self::FEW_BLOCKS => tree.moved(&by.into())?.into(),
            Self::Tree(tree) => tree.to_cells()?.into_translated(by).into(),
        })
    }

    /// The cells inside `area`, where they are.
    #[doc(hidden)]
    pub fn cropped(&self, area: &Rect) -> Result<Self, TooLarge> {
        Ok(match self {
            Self::Flat(cells) => cells.cropped(area).into(),
            Self::Tree(tree) => tree.cropped(area)?.into(),
        })
    }
}

impl Default for Body {
    fn default() -> Self {
        Self::Flat(Cells::new())
    }
}

impl From<Cells> for Body {
    fn from(cells: Cells) -> Self {
        Self::Flat(cells)
    }
}

#[doc(hidden)]
impl From<Tree> for Body {
    fn from(tree: Tree) -> Self {
        Self::Tree(Arc::new(tree))
    }
}

/// A board at one generation, with what its author said of it.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The rule, topology, generation and background.
    pub setting: Setting,
    /// The cells that differ from the background.
    pub body: Body,
    /// The pattern's name.
    pub name: Option<String>,
    /// Comments, a line each.
    pub comments: Vec<String>,
}

impl Pattern {
    /// A pattern with no name and no comments.
    pub fn new(setting: Setting, body: impl Into<Body>) -> Self {
        Self { setting, body: body.into(), ..Self::default() }
    }

    /// Whether it is an empty board at generation 0, which holds no work.
    #[doc(hidden)]
    pub fn is_blank(&self) -> bool {
        let is_empty = match &self.body {
            Body::Flat(cells) => cells.is_empty(),
            Body::Tree(tree) => tree.bounds().is_none(),
        };
        is_empty && self.setting.generation.is_zero()
    }

    /// The same pattern under `rule`, with each cell in the state that the rule [adopts](Rule::adopt) it in.
    pub fn under(mut self, rule: Rule) -> Result<Self, TooLarge> {
        if !rule.keeps_cells_of(&self.setting.rule) {
            self.body = self.body.restated(|state| rule.adopt(&self.setting.rule, state))?;
        }
        self.setting.rule = rule;
        Ok(self)
    }

    /// Under History or Super, the live cells alone under the base rule. Any other pattern stays as it is.
    pub fn without_marks(self) -> Result<Self, TooLarge> {
        match self.setting.rule.base().filter(|_| self.setting.rule.has_marks()) {
            Some(base) => self.under(base.into()),
            None => Ok(self),
        }
    }
}
