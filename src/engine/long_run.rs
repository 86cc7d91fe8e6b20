//! A run towards a far generation, which skips ahead by arithmetic once the board repeats itself.
//!
//! It watches the boards that HashLife cannot run, or must step one generation at a time: finite boards, tracked ones,
//! and small patterns under a range rule. The last may come back in another place, as a spaceship does.
//!
//! Counts are compared first, and whole boards when those agree, so no skip rests on a hash.

use glidefield_model::{BigPoint, Bounds, Cells, Paint, Point, Rect, Setting, Topology};
use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::Zero;

use super::cycle::CycleSearch;
use super::{Budget, Edit, Engine, EngineError, PAST_64_BITS};

/// Generations between two comparisons of the board with an earlier one. Counting the cells costs about as much as a
/// few generations, so at this interval it is negligible. A cycle of period p shows after at most p such intervals.
const STRIDE: u32 = 192;

/// For an engine that watches for cycles itself, the generations between two checks of whether it has seen a sign of
/// one.
const LONG_STRIDE: u32 = 1 << 12;

/// A board of up to this many cells in area is cheap to copy for cycle detection. A larger board is copied only once
/// its count of cells has repeated.
const COPY_FREELY: u64 = 1 << 24;

/// On the plane, a pattern under a range rule is watched while it has no more blocks of 64 × 64 cells than this.
const WATCHED_BLOCKS: u64 = 64;

/// A run of a fixed number of generations, which can be done in instalments, and skips ahead if the board cycles.
pub struct LongRun {
    remaining: BigUint,
    /// Generations stepped since the board was last compared with an earlier one.
    stride: u32,
    search: CycleSearch<CycleReference>,
    /// Whether the engine tracks a cell. `None` until the engine has been asked.
    tracking: Option<bool>,
}

/// An earlier board, with which later boards are compared to find a cycle.
struct CycleReference {
    setting: Setting,
    /// The number of cells that differed from the background.
    differing: BigUint,
    /// The number of generations in which the tracked cell had been live, or 0 if no cell is tracked.
    tracked: BigUint,
    /// A copy of the cells. It is made only if the board is small or its count of cells has repeated.
    copy: Option<BoardCopy>,
}

/// The cells of a board, counted from `corner`.
struct BoardCopy {
    cells: Cells,
    /// The top left corner of the cells if they may come back in another place, and otherwise the origin.
    corner: Point,
}

impl BoardCopy {
    fn of(engine: &mut dyn Engine, may_move: bool) -> Result<Self, EngineError> {
        let cells = engine.snapshot()?.into_cells()?;
        Ok(match cells.bounds().filter(|_| may_move) {
            Some(Rect { min, .. }) => Self { cells: cells.into_translated(min.opposite()), corner: min },
            None => Self { cells, corner: Point::default() },
        })
    }

    /// Moves these cells, which `engine` holds, by `laps` times `shift`. They are painted in their new place before the
    /// old is cleared, so that a failure loses nothing. Returns `false`, and leaves them, if the two places overlap.
    /// Fails if they would leave the plane's 64-bit coordinates.
    fn move_on(self, engine: &mut dyn Engine, shift: Point, laps: &BigUint) -> Result<bool, EngineError> {
        let Some(area) = self.cells.bounds().filter(|_| shift != Point::default()) else { return Ok(true) };
        let laps = BigInt::from(laps.clone());
        let distance = BigPoint { x: &laps * shift.x, y: &laps * shift.y };
        let origin = distance.moved(self.corner);
        if engine.setting().topology != Topology::Wrap64 && Bounds::placed(area, &origin).to_rect().is_none() {
            return Err(EngineError::Unsupported { engine: engine.kind(), what: PAST_64_BITS });
        }
        let Point { x, y } = distance.wrapped();
        if u128::from(x.unsigned_abs()) < area.width() && u128::from(y.unsigned_abs()) < area.height() {
            return Ok(false);
        }
        let old = Bounds::placed(area, &self.corner.into());
        engine.edit(&Edit::Paint { origin, cells: self.cells, paint: Paint::Set })?;
        engine.edit(&Edit::Clear(old))?;
        Ok(true)
    }
}

impl LongRun {
    /// A run of `generations`. The board must not be edited, or its rule changed, while it lasts.
    pub fn new(generations: BigUint) -> Self {
        Self { remaining: generations, stride: 0, search: CycleSearch::NEW, tracking: None }
    }

    /// The generations still to do.
    pub fn remaining(&self) -> &BigUint {
        &self.remaining
    }

    /// Steps `engine` towards the end of the run until `budget` runs out, and returns whether the run is complete. On a
    /// board that it watches, it looks for a cycle, and skips whole periods if it finds one.
    pub fn proceed(&mut self, engine: &mut dyn Engine, budget: &Budget) -> Result<bool, EngineError> {
        // `watching` means comparing the board with an earlier generation every `STRIDE` generations.
        while !self.remaining.is_zero() {
            let finite = engine.setting().topology.is_finite();
            // Decide whether to look for a cycle, so as to skip whole periods. On an unbounded board HashLife skips
            // ahead better, except while a cell's live generations are counted, which makes HashLife step one
            // generation at a time.
            let could_skip = self.remaining > (8 * STRIDE).into()
                && (finite
                    || (self.is_tracking(engine)? && engine.footprint() <= COPY_FREELY / 4096)
                    || (engine.setting().rule.is_wide() && engine.footprint() <= WATCHED_BLOCKS));
            let watching = could_skip && engine.may_repeat();
            let chunk = if watching {
                (STRIDE - self.stride).into()
            } else if could_skip {
                self.remaining.clone().min(LONG_STRIDE.into())
            } else {
                self.remaining.clone()
            };
            let done = engine.advance(&chunk, budget)?;
            self.remaining -= &done;
            if watching {
                self.stride = (self.stride + u32::try_from(&done).unwrap_or(0)) % STRIDE;
                if done == chunk {
                    self.compare(engine)?;
                }
            }
            if budget.is_spent() {
                break;
            }
        }
        if self.remaining.is_zero() {
            engine.finish()?;
        }
        Ok(self.remaining.is_zero())
    }

    /// Whether `engine` tracks a cell. The answer is cached, since asking may make the engine wait for pending work.
    fn is_tracking(&mut self, engine: &mut dyn Engine) -> Result<bool, EngineError> {
        if let Some(tracking) = self.tracking {
            return Ok(tracking);
        }
        let tracking = engine.tracked()?.is_some();
        self.tracking = Some(tracking);
        Ok(tracking)
    }

    /// One step of Brent's cycle detection: compares the board with an earlier one, and skips whole periods if the two
    /// are equal. The cells themselves are compared only if the two boards' counts of cells match.
    fn compare(&mut self, engine: &mut dyn Engine) -> Result<(), EngineError> {
        // `differing` is the number of cells that differ from the background, and `tracked` counts the generations in
        // which one chosen cell was live.
        let setting = engine.setting().clone();
        let differing = engine.differing()?;
        let may_move = setting.topology.size() == (None, None) && !self.is_tracking(engine)?;
        let alike = self.search.kept.as_ref().filter(|reference| {
            let earlier = &reference.setting;
            reference.differing == differing
                && (earlier.topology, earlier.background) == (setting.topology, setting.background)
        });
        let counts_match = alike.is_some();
        if let Some(CycleReference { setting: earlier, tracked, copy: Some(before), .. }) = alike {
            let now = BoardCopy::of(engine, may_move)?;
            let shift = now.corner.counted_from(before.corner);
            let period = &setting.generation - &earlier.generation;
            let (laps, rest) = self.remaining.div_rem(&period);
            let repeats = now.cells == before.cells && setting.rule.repeats_after(shift, period.bit(0));
            if repeats && now.move_on(engine, shift, &laps)? {
                let each_lap = engine.tracked()?.unwrap_or_default() - tracked;
                engine.skip(&(&laps * period), &(laps * each_lap));
                *self = Self::new(rest);
                return Ok(());
            }
        }

        let needs_copy = counts_match && self.search.kept.as_ref().is_some_and(|reference| reference.copy.is_none());
        if self.search.is_due() || needs_copy {
            let small = may_move || setting.topology.area().is_some_and(|area| area <= COPY_FREELY.into());
            let copy = if small || counts_match { Some(BoardCopy::of(engine, may_move)?) } else { None };
            self.search.kept =
                Some(CycleReference { setting, differing, tracked: engine.tracked()?.unwrap_or_default(), copy });
        }
        Ok(())
    }
}

/// Steps `engine` by exactly `generations`, however long that takes.
pub fn advance_by(engine: &mut dyn Engine, generations: impl Into<BigUint>) -> Result<(), EngineError> {
    LongRun::new(generations.into()).proceed(engine, &Budget::default()).map(drop)
}

/// Steps like [`advance_by`], but asks `goes_on` some twenty times a second whether to continue. Returns whether the
/// run was completed.
pub fn advance_while(
    engine: &mut dyn Engine,
    generations: BigUint,
    goes_on: &mut dyn FnMut() -> bool,
) -> Result<bool, EngineError> {
    let mut run = LongRun::new(generations);
    while !run.proceed(engine, &Budget::lasting(std::time::Duration::from_millis(50)))? {
        if !goes_on() {
            return Ok(false);
        }
    }
    Ok(true)
}
