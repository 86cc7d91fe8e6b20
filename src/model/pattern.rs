//! A pattern: cells, and all that is needed to step them. Readers make one, writers take one, engines exchange them.

use std::borrow::Cow;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_traits::Zero;

use super::{Border, Bounds, Cells, Point, Rect, Rule, StateCounts, TooLarge, Topology, Tree};

/// Everything about a board except its cells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The rule by which the cells evolve.
    pub rule: Rule,
    /// The shape of the board.
    pub topology: Topology,
    /// The number of the current generation, unless the board has been stepped backwards. In that case, see
    /// [`Self::signed_generation`].
    pub generation: BigUint,
    /// How far `generation` is ahead of the generation that users see. A step backwards adds 1 to `generation` and 2 to
    /// this, so that `generation` never falls, and keeps the parity of the true generation.
    pub generation_offset: BigUint,
    /// Whether the background (every cell that the pattern does not store) is live. Stored cells are those that differ
    /// from the background. Never true unless [`Topology::has_background`].
    pub background: bool,
}

impl Setting {
    /// Whether the cells beyond the board's edge are live, where that edge is not joined to another. They are if a
    /// bounded board's border is live, and otherwise if the background (the state of empty space) is.
    pub fn outside(&self) -> bool {
        match self.topology {
            Topology::Bounded { border: Border::Live | Border::Follow { live: true }, .. } => true,
            _ => self.background,
        }
    }

    /// Whether a cell that is stored in `state` is actually live. Cells are stored relative to the background, so a
    /// live background inverts the answer.
    pub fn is_live(&self, state: u8) -> bool {
        self.rule.is_live(state) != self.background
    }

    /// The number of the current generation. It is negative once a reversible rule has been stepped back past 0.
    pub fn signed_generation(&self) -> BigInt {
        BigInt::from(self.generation.clone()) - BigInt::from(self.generation_offset.clone())
    }

    /// Makes `generation`, which may be negative, the number of the current generation. No cells are stepped.
    pub fn set_generation(&mut self, generation: &BigInt) {
        if let Some(generation) = generation.to_biguint() {
            self.generation = generation;
            self.generation_offset = BigUint::ZERO;
        } else {
            self.generation = u8::from(generation.magnitude().bit(0)).into();
            self.generation_offset = generation.magnitude() + &self.generation;
        }
    }

    /// Counts `generations` more steps, in the direction in which the rule runs. Nothing else is changed, so they must
    /// be whole periods of the board.
    #[doc(hidden)]
    pub fn skip(&mut self, generations: &BigUint) {
        self.generation += generations;
        if self.rule.is_reversed() {
            self.generation_offset += generations << 1;
        }
    }

    /// Whether a cell can differ from the background in the next generation though every cell near it is background.
    /// No part of the board may then be skipped for being empty.
    #[doc(hidden)]
    pub fn changes_when_empty(&self) -> bool {
        let is_born = self.outside() || self.rule.next_uniform(false);
        self.rule.fills_space() || (is_born && !self.topology.has_background())
    }

    /// Adds `generations` to the generation number, and updates the background to match. A border that evolves under
    /// the rule is updated too. No cells are stepped.
    pub fn advance(&mut self, generations: &BigUint) {
        self.skip(generations);
        // Work out how many steps to apply to the background and the border. Each is a field of cells that are all dead
        // or all live, so after its first step it repeats every two. One step therefore stands for any odd number of
        // generations, and two for any even number but 0.
        let steps = if generations.is_zero() { 0 } else { 2 - u8::from(generations.bit(0)) };
        for _ in 0..steps {
            self.background = self.topology.has_background() && self.rule.next_uniform(self.background);
            if let Topology::Bounded { border: Border::Follow { live }, .. } = &mut self.topology {
                *live = self.rule.next_uniform(*live);
            }
        }
    }

    /// The number of live cells on the board. `differing` counts the stored cells in a live state, which on a live
    /// background are really the dead cells. `None` if infinitely many cells are live.
    pub fn population(&self, differing: &BigUint) -> Option<BigUint> {
        if self.background { self.topology.area().map(|area| area - differing) } else { Some(differing.clone()) }
    }
}

/// The cells of a pattern. Only those that differ from the background (the state of empty space) are stored.
#[derive(Clone, Debug)]
pub enum Body {
    /// The cells stored by position, in blocks of 64 × 64.
    Flat(Cells),
    /// A quadtree that stores identical regions once, and so may hold more cells than would fit in memory.
    Tree(Arc<Tree>),
}

impl Body {
    /// The number of stored cells: those that differ from the background.
    pub fn count(&self) -> BigUint {
        match self {
            Self::Flat(cells) => cells.count().into(),
            Self::Tree(tree) => tree.count(),
        }
    }

    /// The smallest rectangle that holds every stored cell, or `None` if there are no cells.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Flat(cells) => cells.bounds().map(Bounds::from),
            Self::Tree(tree) => tree.bounds(),
        }
    }

    /// The cells as a set stored by position, expanding a quadtree if need be. A quadtree that is too large for that is
    /// refused before any of it is expanded.
    pub fn cells(&self) -> Result<Cow<'_, Cells>, TooLarge> {
        match self {
            Self::Flat(cells) => Ok(Cow::Borrowed(cells)),
            Self::Tree(tree) => tree.to_cells().map(Cow::Owned),
        }
    }
}

impl Body {
    /// To be moved, a quadtree of up to this many blocks of 64 × 64 cells (32 MiB) is expanded to plain cells. A larger
    /// one is shifted as a tree.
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

    /// The cells of `self`, with each state `s` replaced by `new(s)`. Cells in state 0 stay in it. Fails if the cells
    /// are a quadtree, and its copy does not fit in memory.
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

    /// Converts to a set of cells stored by position, with no copy if the cells are already stored that way. Fails if a
    /// quadtree is too large to expand.
    #[doc(hidden)]
    pub fn into_cells(self) -> Result<Cells, TooLarge> {
        match self {
            Self::Flat(cells) => Ok(cells),
            Self::Tree(tree) => tree.to_cells(),
        }
    }

    /// The number of blocks of 64 × 64 cells that are not empty.
    #[doc(hidden)]
    pub fn block_count(&self) -> u64 {
        match self {
            Self::Flat(cells) => cells.block_count() as u64,
            Self::Tree(tree) => tree.block_count(),
        }
    }

    /// The cells of `self`, moved right by `by.x` and down by `by.y`. A small quadtree is expanded to plain cells, and
    /// a large quadtree is shifted without being expanded. Fails if the result is too large for the memory or the
    /// coordinates.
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

    /// Only the cells inside `area`, with their coordinates unchanged.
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

/// A board at one generation, with its name and its author's comments.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The rule, topology, generation and background.
    pub setting: Setting,
    /// The cells that differ from the background (the state of empty space).
    pub body: Body,
    /// The pattern's name.
    pub name: Option<String>,
    /// The author's comments, one string for each line.
    pub comments: Vec<String>,
}

impl Pattern {
    /// A pattern with no name and no comments.
    pub fn new(setting: Setting, body: impl Into<Body>) -> Self {
        Self { setting, body: body.into(), ..Self::default() }
    }

    /// Whether the pattern is an empty board at generation 0, so that discarding it loses no work.
    #[doc(hidden)]
    pub fn is_blank(&self) -> bool {
        let is_empty = match &self.body {
            Body::Flat(cells) => cells.is_empty(),
            Body::Tree(tree) => tree.bounds().is_none(),
        };
        is_empty && self.setting.signed_generation().is_zero()
    }

    /// This pattern with its rule changed to `rule`. Each cell's state is [converted](Rule::adopt) to a state of the
    /// new rule. Fails if a converted quadtree does not fit in memory.
    pub fn under(mut self, rule: Rule) -> Result<Self, TooLarge> {
        if !rule.keeps_cells_of(&self.setting.rule) {
            self.body = self.body.restated(|state| rule.adopt(&self.setting.rule, state))?;
        }
        self.setting.rule = rule;
        Ok(self)
    }

    /// Converts a pattern under a History or Super rule to the two-state rule that it is built on, keeping the live
    /// cells and dropping the annotation states (marks). Any other pattern is returned unchanged.
    pub fn without_marks(self) -> Result<Self, TooLarge> {
        match self.setting.rule.base().filter(|_| self.setting.rule.has_marks()) {
            Some(base) => self.under(base.into()),
            None => Ok(self),
        }
    }
}
