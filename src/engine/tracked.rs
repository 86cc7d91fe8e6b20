//! The count of a tracked cell, carried over from one engine to the next.

use std::ops::{Deref, DerefMut};

use glidefield_model::Point;
use num_bigint::{BigInt, BigUint};

use super::{Engine, EngineError};

/// A tracked cell, and the number of generations in which it has been live.
pub(crate) struct LiveCount {
    pub cell: Point,
    pub count: BigUint,
}

/// An engine, with the count of generations in which its tracked cell has been live. The count may have begun on
/// another engine.
pub struct TrackedEngine {
    engine: Box<dyn Engine>,
    tracked: Option<TrackedCell>,
}

struct TrackedCell {
    cell: Point,
    /// What must be added to the engine's own count of the cell's live generations to give the full count.
    offset: BigInt,
}

impl Deref for TrackedEngine {
    type Target = dyn Engine;

    fn deref(&self) -> &Self::Target {
        &*self.engine
    }
}

impl DerefMut for TrackedEngine {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.engine
    }
}

impl TrackedEngine {
    /// Wraps `engine`, with no cell tracked yet.
    pub fn new(engine: Box<dyn Engine>) -> Self {
        Self { engine, tracked: None }
    }

    /// Wraps `engine`, and carries on tracking from `count`: a cell and the generations in which it has been live so
    /// far, as [`TrackedEngine::count`] gave them on another engine. With `None`, no cell is tracked.
    pub fn resumed(engine: Box<dyn Engine>, count: Option<(Point, BigUint)>) -> Result<Self, EngineError> {
        let mut resumed = Self::new(engine);
        if let Some((cell, count)) = count {
            resumed.resume(cell, count)?;
        }
        Ok(resumed)
    }

    /// Starts to track `cell`, which has already been live in `count` generations, up to and including this one.
    pub fn resume(&mut self, cell: Point, count: BigUint) -> Result<(), EngineError> {
        self.track(Some(cell))?;
        let own = self.engine.tracked()?.unwrap_or_default();
        self.correct(BigInt::from(count) - BigInt::from(own));
        Ok(())
    }

    /// Starts a new count of the generations in which `cell` is live, or with `None`, stops counting.
    pub fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        self.engine.track(cell)?;
        self.tracked = cell.map(|cell| TrackedCell { cell, offset: BigInt::ZERO });
        Ok(())
    }

    /// The tracked cell, if there is one. Unlike [`Self::count`], this asks nothing of the engine.
    pub fn cell(&self) -> Option<Point> {
        self.tracked.as_ref().map(|tracked| tracked.cell)
    }

    /// The tracked cell and the number of generations in which it has been live, or `None` if no cell is tracked.
    pub fn count(&mut self) -> Result<Option<(Point, BigUint)>, EngineError> {
        let Some(TrackedCell { cell, offset }) = &self.tracked else { return Ok(None) };
        let count = BigInt::from(self.engine.tracked()?.unwrap_or_default()) + offset;
        Ok(Some((*cell, count.to_biguint().unwrap_or_default())))
    }

    /// Adds `by`, which may be negative, to the tracked cell's count of live generations. Does nothing if no cell is
    /// tracked.
    pub fn correct(&mut self, by: BigInt) {
        if let Some(TrackedCell { offset, .. }) = &mut self.tracked {
            *offset += by;
        }
    }
}
