//! Patterns and boards under a rule of any family.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use num_bigint::BigUint;

use crate::engine::{self, Edit, Engine, EngineError, EngineKind, Options};
use crate::format::{self, Loaded, ReadError, Rules, WriteError};
use crate::model::{Bounds, Cells, Paint, Pattern, Point, Rect, Setting};

/// A pattern under a rule of any number of states.
///
/// A rule's `.rule` file is looked for in the pattern, in its zip, beside it, in `rule_folders` and among our own.
#[derive(Clone, Debug)]
pub struct AnyPattern {
    pub(super) pattern: Pattern,
    pub(super) notices: Vec<String>,
}

impl AnyPattern {
    /// An empty pattern under a notation, a name or the path of a `.rule` file, with or without a grid suffix.
    pub fn new(rule: &str, rule_folders: &[PathBuf]) -> Result<Self, ReadError> {
        let (spec, notices) = Rules::in_folders(rule_folders).find(rule)?;
        let setting = Setting { rule: spec.rule, topology: spec.grid.unwrap_or_default(), ..Setting::default() };
        Ok(Self { pattern: Pattern::new(setting, Cells::new()), notices })
    }

    /// Reads a file in any format, as [`crate::read_path`] does, with all its states.
    pub fn read_path(path: &Path, rule_folders: &[PathBuf]) -> Result<Self, ReadError> {
        Rules::in_folders(rule_folders)
            .read_path(path, None)
            .map(|Loaded { pattern, notices, .. }| Self { pattern, notices })
    }

    /// What the user should know about how it was read, a sentence each.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Its rule, as Golly writes it.
    pub fn rule(&self) -> String {
        self.pattern.setting.rule.to_string()
    }

    /// The number of cells in each state but 0. States that have none are left out.
    pub fn state_counts(&self) -> BTreeMap<u8, BigUint> {
        self.pattern.body.state_counts()
    }

    /// Saves it as [`crate::save`] does.
    pub fn save(&self, path: &Path) -> Result<Vec<String>, WriteError> {
        format::save(&self.pattern, path)
    }
}

/// An [`AnyPattern`] on an engine. After any error it still holds a whole generation. Where the background is live, a
/// cell's state is 1 if it differs from it.
///
/// ```
/// use glidefield::{AnyBoard, AnyPattern, EngineKind, Point};
///
/// let mut board = AnyBoard::new(&AnyPattern::new("WireWorld", &[])?, EngineKind::Auto)?;
/// for (x, state) in [(0, 2), (1, 1), (2, 3), (3, 3)] {
///     board.set_state(Point::new(x, 0), state)?;
/// }
/// board.advance(2u8)?;
/// assert_eq!(board.state(Point::new(3, 0))?, 1);
/// assert_eq!(board.pattern()?.state_counts()[&3], 2u8.into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct AnyBoard {
    pub(super) engine: Box<dyn Engine>,
    name: Option<String>,
    comments: Vec<String>,
}

impl AnyBoard {
    /// Puts `pattern` on an engine. One that is named is never swapped for another.
    pub fn new(AnyPattern { pattern, .. }: &AnyPattern, engine: EngineKind) -> Result<Self, EngineError> {
        let engine = engine::open(pattern, &Options::on(engine))?;
        Ok(Self { engine, name: pattern.name.clone(), comments: pattern.comments.clone() })
    }

    /// The number of the current generation.
    pub fn generation(&self) -> &BigUint {
        &self.engine.setting().generation
    }

    /// Steps by exactly `generations`. A finite board that falls into a cycle skips ahead.
    pub fn advance(&mut self, generations: impl Into<BigUint>) -> Result<(), EngineError> {
        engine::advance_by(&mut *self.engine, generations)
    }

    /// The state of a cell.
    pub fn state(&mut self, cell: Point) -> Result<u8, EngineError> {
        Ok(self.engine.read(&Rect { min: cell, max: cell }.into())?.state(Point::default()))
    }

    /// Puts a cell in `state`. One beyond the edge of a finite board is refused, and so is a state that the rule lacks.
    pub fn set_state(&mut self, cell: Point, state: u8) -> Result<(), EngineError> {
        if !self.engine.setting().topology.extent().contains(cell) {
            return Err(EngineError::OffBoard);
        }
        let mut cells = Cells::new();
        cells.set_states(Point::default(), 1, state.max(1));
        self.engine.edit(&Edit::Paint {
            origin: cell.into(),
            cells,
            paint: if state == 0 { Paint::Unset } else { Paint::Set },
        })
    }

    /// The number of live cells, or `None` if there are infinitely many. Under History and Super those are the cells in
    /// odd states, and otherwise all that are not in state 0.
    pub fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.engine.population()
    }

    /// The smallest rectangle that holds every cell that is not in state 0.
    pub fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        self.engine.bounds()
    }

    /// A copy of the current generation, with the name and comments that the board was made with.
    pub fn pattern(&mut self) -> Result<AnyPattern, EngineError> {
        let (setting, body) = (self.engine.setting().clone(), self.engine.snapshot()?);
        Ok(AnyPattern {
            pattern: Pattern { setting, body, name: self.name.clone(), comments: self.comments.clone() },
            notices: Vec::new(),
        })
    }
}
