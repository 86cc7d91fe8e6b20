//! A board of two states on an engine.

use num_bigint::BigUint;

use super::{AnyBoard, AnyPattern, Pattern, Setting};
use crate::engine::{EngineError, EngineKind};
use crate::model::{Bounds, Point, Rule};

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
    board: AnyBoard,
    setting: Setting,
}

impl Board {
    /// Puts `pattern` on an engine. One that is named is never swapped for another.
    pub fn new(pattern: &Pattern, engine: EngineKind) -> Result<Self, EngineError> {
        let board = AnyBoard::new(&AnyPattern { pattern: pattern.general(), notices: Vec::new() }, engine)?;
        Ok(Self { setting: Setting::of(board.engine.setting().clone()), board })
    }

    /// Does something that may change the setting, even if it fails.
    fn change<T>(&mut self, action: impl FnOnce(&mut AnyBoard) -> T) -> T {
        let outcome = action(&mut self.board);
        self.setting = Setting::of(self.board.engine.setting().clone());
        outcome
    }

    /// The engine that holds the board now. Never [`EngineKind::Auto`].
    pub fn engine(&self) -> EngineKind {
        self.board.engine.kind()
    }

    /// The rule, topology, generation and background.
    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Steps by exactly `generations`. A finite board that falls into a cycle skips ahead.
    pub fn advance(&mut self, generations: impl Into<BigUint>) -> Result<(), EngineError> {
        self.change(|board| board.advance(generations))
    }

    /// Changes the rule, and keeps the cells and the background.
    pub fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        self.change(|board| board.engine.set_rule(rule.into()))
    }

    /// Makes a cell live or dead. One beyond the edge of a finite board is refused.
    pub fn set(&mut self, cell: Point, live: bool) -> Result<(), EngineError> {
        self.change(|board| board.set_state(cell, (live != board.engine.setting().background).into()))
    }

    /// The number of live cells, or `None` if there are infinitely many.
    pub fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.change(AnyBoard::population)
    }

    /// The smallest rectangle that holds every cell that differs from the background.
    pub fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.change(AnyBoard::bounds)
    }

    /// A copy of the current generation, with the name and comments that the board was made with.
    pub fn pattern(&mut self) -> Result<Pattern, EngineError> {
        Ok(Pattern::of(self.change(AnyBoard::pattern)?.pattern))
    }
}
