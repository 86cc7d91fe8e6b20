//! What the `gpu` and `simd` engines share: a board cut into tiles, stepped in passes of several generations.
//!
//! Only tiles that hold cells, or are about to, exist. That gives an unbounded plane. A [`TileLayout`] says where tiles
//! lie, and a [`TileDirectory`] gives each existing tile a *slot*, its index in the engine's storage.
//!
//! A [`Pass`] loads each tile with a *halo* of its neighbours' cells; the two together are the tile's *window*. It then
//! steps the window by up to [`HALO`] generations without looking outside. The window goes wrong from its border
//! inwards by one cell a generation, so the tile itself stays right. This is known as overlapped temporal blocking,
//! with ghost zones. A tile around which nothing has changed *sleeps*: the pass skips it.
//!
//! Tiles are double-buffered. Each pass reads one copy of every tile and writes the other, so the copy being read is a
//! whole generation whenever the work stops.
//!
//! Inside, coordinates count from the top left of a finite board, so that its edges fall on those of tiles as often as
//! they can. [`Tiled`] converts to and from the board's coordinates, and leaves the rest to a [`TileBackend`].

mod directory;
mod layout;
mod pass;
mod patches;
mod seam;

pub(super) use directory::{EMPTY, Slot, TileDirectory};
use glidefield_model::{Body, Bounds, Cells, Paint, Point, Rect, Rule, Setting, Soup};
pub(super) use layout::{AROUND, HALO, TileLayout, TilePos};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
pub(super) use pass::Pass;
pub(super) use patches::{WindowPiece, grouped};
pub(super) use seam::Strip;

use super::view::Projection;
use super::{Budget, Edit, Engine, EngineError, EngineKind, Sample, View, edit};

/// What one call of [`TileBackend::step`] achieved.
#[derive(Default)]
pub(super) struct Stepped {
    pub generations: u64,
    /// The number of generations to add to the tracked cell's count of live generations. It may include generations
    /// from earlier calls, whose results have only now arrived.
    pub tracked: u64,
    /// If the whole board is now known to repeat for ever, a number of generations after which it repeats.
    pub period: Option<u32>,
}

/// The part of a tiled engine that stores tiles and steps them. Positions are in the layout's coordinates, in which a
/// finite board starts at (0, 0).
pub(super) trait TileBackend: Send {
    const KIND: EngineKind;

    fn layout(&self) -> &TileLayout;
    /// Steps by at most `limit` generations within `budget`, and reports what was done. An error means that no
    /// generation was completed.
    fn step(&mut self, setting: &Setting, limit: u64, budget: &Budget) -> Result<Stepped, EngineError>;
    fn set_rule(&mut self, rule: &Rule);
    fn paint(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError>;
    /// Replaces the cells of `area` by the random cells of `soup`, or clears them if `soup` is `None`.
    fn fill(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError>;
    /// The number of cells whose state is not 0, or if `odd` is set, the number whose state is odd.
    fn count(&mut self, odd: bool) -> Result<u64, EngineError>;
    fn bounds(&mut self) -> Result<Option<Rect>, EngineError>;
    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError>;
    /// Draws a picture of `view`. `projections` are the parts of the board in view, and unlike other positions here,
    /// are in the board's own coordinates.
    fn sample(&mut self, view: &View, projections: &[Projection]) -> Result<Sample, EngineError>;
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError>;
    fn memory(&self) -> u64;
    /// Roughly how many blocks of 64 × 64 cells hold at least one stored cell.
    fn footprint(&self) -> u64;

    /// Waits for all submitted work to end, and returns the number of generations, not reported before, in which the
    /// tracked cell was live.
    fn finish(&mut self) -> Result<u64, EngineError> {
        Ok(0)
    }

    /// Whether it is worth comparing the board with earlier generations to find a cycle.
    fn may_repeat(&self) -> bool {
        true
    }

    fn is_compiling(&self) -> bool {
        false
    }
}

/// The [`Engine`] over some [`TileBackend`].
pub(super) struct Tiled<T> {
    tiles: T,
    setting: Setting,
    /// The number of generations in which the tracked cell has been live, or `None` if no cell is tracked.
    tracked: Option<BigUint>,
}

impl<T: TileBackend> Tiled<T> {
    /// Makes an engine by painting the cells of `body` on the backend `tiles`, which must be empty.
    pub(crate) fn new(mut tiles: T, setting: &Setting, body: &Body) -> Result<Self, EngineError> {
        let cells = body.cells()?;
        tiles.paint(&*tiles.layout().cells_inward(&cells)?, Paint::Set)?;
        Ok(Self { tiles, setting: setting.clone(), tracked: None })
    }

    /// A copy of the cells within `area`. Both the area and the result are in the board's coordinates.
    fn copy(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let layout = *self.tiles.layout();
        Ok(layout.cells_outward(self.tiles.copy(&layout.rect_inward(area))?))
    }
}

impl<T: TileBackend> Engine for Tiled<T> {
    fn kind(&self) -> EngineKind {
        T::KIND
    }

    fn setting(&self) -> &Setting {
        &self.setting
    }

    /// Steps by up to `generations` within `budget`, and returns how many were done. That includes whole periods that
    /// were skipped because the backend, `self.tiles`, found that the board repeats.
    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError> {
        budget.spend_on(generations, |left| {
            let stepped = self.tiles.step(&self.setting, left.to_u64().unwrap_or(u64::MAX), budget)?;
            self.setting.advance(&stepped.generations.into());
            // If the board is known to repeat, skip as many whole periods as fit in the generations that are left.
            let laps = stepped.period.map_or(BigUint::ZERO, |period| (left - stepped.generations) / period * period);
            self.skip(&laps, &stepped.tracked.into());
            Ok(laps + stepped.generations)
        })
    }

    /// Adds `generations` to the generation number without stepping, and `tracked` to the count of generations in which
    /// the tracked cell was live. It is for skipping whole periods of a board that repeats.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint) {
        self.setting.skip(generations);
        if let Some(count) = &mut self.tracked {
            *count += tracked;
        }
    }

    /// Changes the rule and keeps the cells. Fails if the rule does not suit the topology or the stored cells.
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError> {
        super::check_rule(self, &rule)?;
        self.tiles.set_rule(&rule);
        self.setting.rule = rule;
        Ok(())
    }

    /// Applies `edit` to the tiles: paints cells, clears a rectangle, or replaces a rectangle by a soup (random cells).
    /// Whatever is off the board is dropped.
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError> {
        // The `inward` methods convert to the tiles' coordinates, in which a finite board starts at (0, 0).
        super::check_edit(edit, &self.setting.rule)?;
        let layout = *self.tiles.layout();
        let topology = self.setting.topology;
        match edit {
            Edit::Paint { origin, cells, paint } => {
                self.tiles.paint(&*layout.cells_inward(&edit::place(origin, cells, &topology))?, *paint)
            }
            Edit::Clear(area) => {
                for part in edit::cover(area, &topology) {
                    self.tiles.fill(&layout.rect_inward(&part), None)?;
                }
                Ok(())
            }
            Edit::Soup(soup) => {
                let Some(part) = soup.area.intersection(&topology.extent()) else { return Ok(()) };
                let soup = Soup { area: layout.rect_inward(&soup.area), ..*soup };
                self.tiles.fill(&layout.rect_inward(&part), Some(&soup))
            }
        }
    }

    fn differing(&mut self) -> Result<BigUint, EngineError> {
        // `false` counts the cells in every state but 0, not only those in odd states.
        self.tiles.count(false).map(BigUint::from)
    }

    fn odd(&mut self) -> Result<BigUint, EngineError> {
        self.tiles.count(true).map(BigUint::from)
    }

    /// The bounding box of the cells that differ from the background, or `None` if there are none.
    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError> {
        // `outward` converts from the tiles' coordinates to the board's.
        let layout = *self.tiles.layout();
        Ok(self
            .tiles
            .bounds()?
            .map(|rect| Rect { min: layout.outward(rect.min), max: layout.outward(rect.max) }.into()))
    }

    fn snapshot(&mut self) -> Result<Body, EngineError> {
        self.copy(&self.setting.topology.extent()).map(Body::from)
    }

    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError> {
        edit::read(area, &self.setting.topology.clone(), |part| self.copy(part))
    }

    fn sample(&mut self, view: &View) -> Result<Sample, EngineError> {
        self.tiles.sample(view, &Projection::of(view, &self.setting.topology))
    }

    /// Starts to count the generations in which `cell` is live, from 1 if it is live now and otherwise from 0. `None`
    /// stops the counting. Fails if the cell is off the board.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError> {
        super::check_tracked(cell, &self.setting.topology)?;
        self.finish()?;
        let state =
            cell.map(|cell| self.copy(&Rect { min: cell, max: cell }).map(|cells| cells.state(cell))).transpose()?;
        self.tiles.track(cell.map(|cell| self.tiles.layout().inward(cell)))?;
        self.tracked = state.map(|state| u8::from(self.setting.is_live(state)).into());
        Ok(())
    }

    /// The number of generations in which the tracked cell has been live, after waiting for submitted work to end.
    /// `None` if no cell is tracked.
    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError> {
        if self.tracked.is_some() {
            self.finish()?;
        }
        Ok(self.tracked.clone())
    }

    /// Waits for all submitted work to end, and adds the generations in which that work found the tracked cell live to
    /// the cell's count.
    fn finish(&mut self) -> Result<(), EngineError> {
        let more = self.tiles.finish()?;
        if let Some(count) = &mut self.tracked {
            *count += more;
        }
        Ok(())
    }

    fn may_repeat(&self) -> bool {
        self.tiles.may_repeat()
    }

    fn is_compiling(&self) -> bool {
        self.tiles.is_compiling()
    }

    fn memory(&self) -> u64 {
        self.tiles.memory()
    }

    fn footprint(&self) -> u64 {
        self.tiles.footprint()
    }
}
