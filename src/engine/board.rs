//! The board: a pattern on an engine. The library exports it, and every front end is built on it.

use std::collections::BTreeMap;

use glidefield_model::{Bounds, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, TooLarge};
use num_bigint::BigUint;

use crate::{Edit, EngineError, EngineKind, Options, TrackedEngine};

/// A pattern on an engine, under a rule of any family. After any error it still holds a whole generation.
///
/// Where the background is live, as a rule with B0 can make it, a cell's state is 1 if it differs from the background.
///
/// ```
/// # use glidefield_engine::{Board, EngineKind};
/// # use glidefield_model::{Pattern, Point, Rule};
/// let mut board = Board::new(&Pattern::default(), EngineKind::Auto)?;
/// for x in 0..3 {
///     board.set(Point::new(x, 0), true)?;
/// }
/// board.set_rule("B2/S".parse::<Rule>()?)?;
/// board.advance(1u8)?;
/// assert_eq!(board.population()?, Some(4u8.into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Board {
    /// The pattern's name.
    pub name: Option<String>,
    /// The pattern's comments, one line of text in each string.
    pub comments: Vec<String>,
    /// The engine that holds the cells and steps them. A change of rule may replace it by a new engine.
    #[doc(hidden)]
    pub engine: TrackedEngine,
    /// The options with which the engine was opened. Any engine that replaces it is opened with them too.
    #[doc(hidden)]
    pub options: Options,
}

impl Board {
    /// Makes a board that holds `pattern` on the given engine. Only `Auto` ever moves the board to another engine.
    pub fn new(pattern: &Pattern, engine: EngineKind) -> Result<Self, EngineError> {
        Self::open(pattern, None, &Options::on(engine))
    }

    /// Makes a board that holds `pattern`, with the engine and resources in `options`. If a `soup` is given, its random
    /// cells replace a rectangle of the pattern.
    #[doc(hidden)]
    pub fn open(pattern: &Pattern, soup: Option<Soup>, options: &Options) -> Result<Self, EngineError> {
        Ok(Self {
            name: pattern.name.clone(),
            comments: pattern.comments.clone(),
            engine: TrackedEngine::new(crate::open_with(pattern, soup, options)?),
            options: options.clone(),
        })
    }

    /// The engine that holds the board now. Never [`EngineKind::Auto`].
    pub fn engine(&self) -> EngineKind {
        self.engine.kind()
    }

    /// The rule, topology, generation and background.
    pub fn setting(&self) -> &Setting {
        self.engine.setting()
    }

    /// The number of the current generation. If the board has been [rewound](Self::rewind) past 0, ask
    /// [`Setting::signed_generation`] instead.
    pub fn generation(&self) -> &BigUint {
        &self.setting().generation
    }

    /// Steps by exactly `generations`. A finite board that falls into a cycle skips ahead.
    pub fn advance(&mut self, generations: impl Into<BigUint>) -> Result<(), EngineError> {
        crate::advance_by(&mut *self.engine, generations)
    }

    /// Steps backwards by exactly `generations`, past generation 0 if need be. Fails unless the rule
    /// [is reversible](Rule::is_reversible). On a board with edges, cells that leave it are lost, as they are forwards.
    pub fn rewind(&mut self, generations: impl Into<BigUint>) -> Result<(), EngineError> {
        self.backwards(|board| board.advance(generations))
    }

    /// Calls `step` with the rule reversed, so that the steps which it takes go backwards. Fails unless the rule is
    /// reversible.
    #[doc(hidden)]
    pub fn backwards<T, E: From<EngineError>>(&mut self, step: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let rule = self.setting().rule.clone();
        self.set_rule(rule.reversed().ok_or_else(|| EngineError::Irreversible(rule.to_string()))?)?;
        let stepped = step(self);
        self.set_rule(rule)?;
        // Reopen the board with its generation counted plainly, which an engine cannot do in place.
        self.remake(|mut pattern| {
            pattern.setting.set_generation(&pattern.setting.signed_generation());
            Ok::<_, EngineError>(pattern)
        })?;
        stepped
    }

    /// Changes the rule. Each cell keeps its state if the new rule has that state; [`Rule::adopt`] gives the details.
    /// If the stored cells must be converted, the board is rebuilt on a new engine.
    pub fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        if rule.keeps_cells_of(&self.setting().rule) {
            return self.engine.set_rule(rule);
        }
        self.remake(|pattern| Ok(pattern.under(rule)?))
    }

    /// Copies the board out as a pattern, transforms the copy with `make`, and puts the result on a new engine. After
    /// an error the board is unchanged.
    #[doc(hidden)]
    pub fn remake<E: From<EngineError>>(&mut self, make: impl FnOnce(Pattern) -> Result<Pattern, E>) -> Result<(), E> {
        let pattern = make(self.pattern()?)?;
        Ok(self.replace(&pattern)?)
    }

    /// Replaces the board's cells, rule, topology, generation and background by those of `pattern`. The name and the
    /// comments stay. If a cell is tracked and is still on the board, the count of its live generations carries on.
    #[doc(hidden)]
    pub fn replace(&mut self, pattern: &Pattern) -> Result<(), EngineError> {
        let count = self.engine.count()?.filter(|(cell, _)| pattern.setting.topology.extent().contains(*cell));
        self.engine = TrackedEngine::resumed(crate::open(pattern, &self.options)?, count)?;
        Ok(())
    }

    /// The state of a cell.
    pub fn state(&mut self, cell: Point) -> Result<u8, EngineError> {
        Ok(self.cells(Rect::spanning(cell, cell))?.state(cell))
    }

    /// Puts `cell` in `state`. Fails if the cell is beyond the edge of a finite board, or if the rule lacks that state.
    pub fn set_state(&mut self, cell: Point, state: u8) -> Result<(), EngineError> {
        let mut cells = Cells::new();
        cells.set_state(cell, state);
        self.set_cells(Rect::spanning(cell, cell), &cells)
    }

    /// Makes a cell live or dead, whatever the background.
    pub fn set(&mut self, cell: Point, live: bool) -> Result<(), EngineError> {
        self.set_state(cell, (live != self.setting().background).into())
    }

    /// A copy of the cells within `area`, with their states, in the board's coordinates. Fails if a side of `area` is
    /// longer than 2^63 cells.
    pub fn cells(&mut self, area: Rect) -> Result<Cells, EngineError> {
        if area.width().max(area.height()) > 1 << 63 {
            return Err(TooLarge.into());
        }
        Ok(self.engine.read(&area.into())?.into_translated(area.min))
    }

    /// Replaces the board's cells within `area` by the part of `cells` that lies there. If the area passes the edge of
    /// a finite board, or the rule lacks one of the states, nothing changes.
    pub fn set_cells(&mut self, area: Rect, cells: &Cells) -> Result<(), EngineError> {
        self.overwrite(area.into(), cells.cropped(&area).into_translated(area.min.opposite()))
    }

    /// Clears `area`, whose coordinates may be of any size, and paints `cells` with their (0, 0) at its top left
    /// corner. Fails, changing nothing, if the area passes an edge of the board or the rule lacks one of the states.
    #[doc(hidden)]
    pub fn overwrite(&mut self, area: Bounds, cells: Cells) -> Result<(), EngineError> {
        let Setting { rule, topology, .. } = self.setting();
        crate::check_state(cells.state_counts().into_keys().max().unwrap_or(0), rule)?;
        if topology.size() != (None, None) && !topology.holds(&area) {
            return Err(EngineError::OffBoard);
        }
        let origin = area.origin();
        self.engine.edit(&Edit::Clear(area))?;
        self.engine.edit(&Edit::Paint { origin, cells, paint: Paint::Set })
    }

    /// The number of live cells, or `None` if there are infinitely many. Under the History and Super families of rules,
    /// a cell is live if its state is odd; under any other rule, if its state is not 0.
    pub fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.engine.population()
    }

    /// The number of cells in each state other than 0, keyed by state. States with no cells are left out.
    pub fn state_counts(&mut self) -> Result<BTreeMap<u8, BigUint>, EngineError> {
        Ok(self.engine.snapshot()?.state_counts())
    }

    /// The smallest rectangle that holds every cell that is not in state 0, or `None` if there is no such cell.
    pub fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.engine.bounds()
    }

    /// A copy of the current generation, with the board's name and comments.
    pub fn pattern(&mut self) -> Result<Pattern, EngineError> {
        // Copy the cells before reading the generation number, since a GPU that fails during the copy may put the board
        // back to an earlier generation.
        let body = self.engine.snapshot()?;
        Ok(Pattern { setting: self.setting().clone(), body, name: self.name.clone(), comments: self.comments.clone() })
    }
}
