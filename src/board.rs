//! The library's front door: a board on an engine.

use num_bigint::BigUint;

use crate::engine::{self, Edit, Engine, EngineError, EngineKind, Options};
use crate::model::{Bounds, Paint, Pattern, Point, Rule, Setting};

/// A pattern on an engine, ready to be stepped. After any error it still holds a whole generation.
///
/// ```
/// use glidefield::{Board, EngineKind, Pattern, Point, Rule};
///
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
    engine: Box<dyn Engine>,
    name: Option<String>,
    comments: Vec<String>,
}

impl Board {
    /// Puts `pattern` on an engine. One that is named is never swapped for another.
    pub fn new(pattern: &Pattern, engine: EngineKind) -> Result<Self, EngineError> {
        let engine = engine::open(pattern, &Options::on(engine))?;
        Ok(Self { engine, name: pattern.name.clone(), comments: pattern.comments.clone() })
    }

    /// The engine that holds the board now. Never [`EngineKind::Auto`].
    pub fn engine(&self) -> EngineKind {
        self.engine.kind()
    }

    /// The rule, topology, generation and background.
    pub fn setting(&self) -> &Setting {
        self.engine.setting()
    }

    /// Steps by exactly `generations`. A finite board that falls into a cycle skips ahead.
    pub fn advance(&mut self, generations: impl Into<BigUint>) -> Result<(), EngineError> {
        engine::advance_by(&mut *self.engine, generations)
    }

    /// Changes the rule, and keeps the cells and the background.
    pub fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        self.engine.set_rule(rule)
    }

    /// Makes a cell live or dead. One beyond the edge of a finite board is refused.
    pub fn set(&mut self, cell: Point, live: bool) -> Result<(), EngineError> {
        if !self.setting().topology.extent().contains(cell) {
            return Err(EngineError::OffBoard);
        }
        let paint = if live == self.setting().background { Paint::Unset } else { Paint::Set };
        self.engine.edit(&Edit::cell(cell, paint))
    }

    /// The number of live cells, or `None` if there are infinitely many.
    pub fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        let differing = self.engine.differing()?;
        Ok(self.setting().population(&differing))
    }

    /// The smallest rectangle that holds every cell that differs from the background.
    pub fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.engine.bounds()
    }

    /// A copy of the current generation, with the name and comments that the board was made with.
    pub fn pattern(&mut self) -> Result<Pattern, EngineError> {
        let pattern = Pattern::new(self.setting().clone(), self.engine.snapshot()?);
        Ok(Pattern { name: self.name.clone(), comments: self.comments.clone(), ..pattern })
    }
}
