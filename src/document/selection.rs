//! Works out what a paste, or something done with the selection, would change. It changes nothing itself, and so can
//! be given a copy of the board on another thread.

use std::sync::Arc;

use glidefield_engine::{self as engine, Edit, Engine, EngineKind, Options};
use glidefield_model::{BigPoint, Bounds, Cells, Join, Paint, Pattern, Point, Rect, Soup};
use num_bigint::{BigInt, BigUint};

use crate::change::Change;
use crate::clip::{Clip, PlacedPaste, Pose, Turn, paste_edits};
use crate::edits::{mixed, on_board, paint};
use crate::error::DocumentError;
use crate::footing::Footing;

/// The largest area, in cells, that can be filled at random.
const MOST_RANDOM_CELLS: u128 = 1 << 36;
/// The largest selection, in cells, that can be stepped alone under a rule that turns empty space live, as B0 does.
const MOST_INVERTED_CELLS: u128 = 1 << 30;

/// A selection that has been moved on top of other cells. The two sets of cells are kept apart, so that the selection
/// can be moved again without taking the others along.
#[derive(Debug, Default)]
pub(super) struct FloatingSelection {
    /// The selection's own cells, relative to its top left corner.
    pub own: Cells,
    /// The board's cells that lie under the selection, relative to the selection's top left corner.
    pub under: Cells,
}

/// A planned change to the board, and what the selection will be after it.
pub(super) struct SelectionEdit {
    /// The edit's name in the undo list.
    pub label: &'static str,
    pub change: Change,
    pub selection: Option<Bounds>,
    /// If the edit leaves the selection on top of other cells: its own cells and those under it, kept apart.
    pub floating: Option<Arc<FloatingSelection>>,
}

/// A board and its selection, from which edits are worked out without being applied.
pub(super) struct Planner<'a> {
    pub engine: &'a mut dyn Engine,
    pub selection: Option<Bounds>,
    /// If the selection was moved on top of other cells: its own cells and those under it, kept apart.
    pub floating: Option<Arc<FloatingSelection>>,
}

impl Planner<'_> {
    pub(crate) fn area(&self) -> Result<Bounds, DocumentError> {
        self.selection.clone().ok_or(DocumentError::Refused("nothing is selected"))
    }

    fn on_board(&self, area: Bounds) -> Option<Bounds> {
        on_board(area, &self.engine.setting().topology)
    }

    /// Wraps `change` as an edit called `label` in the undo list, which leaves the same area selected.
    pub(crate) fn plan(&self, label: &'static str, change: Change) -> SelectionEdit {
        SelectionEdit { label, change, selection: self.selection.clone(), floating: None }
    }

    /// A copy of the selected cells, without any cells that the selection was moved on top of. The board is unchanged.
    /// Fails if nothing is selected.
    pub(crate) fn lift(&mut self) -> Result<Clip, DocumentError> {
        let area = self.area()?;
        let rule = Some(self.engine.setting().rule.forwards());
        let footing = Footing::at(self.engine.setting(), area.origin().wrapped());
        let whole = Clip::rect(&area)?;
        // `self.floating` is set if the selection was moved on top of other cells. Its `own` cells are the selection's.
        let cells =
            self.floating.as_ref().map_or_else(|| self.engine.read(&area), |floating| Ok(floating.own.clone()))?;
        Ok(Clip { area: whole, cells, rule, footing })
    }

    /// Makes a pattern of the selected cells alone on an unbounded plane, where they evolve forwards as they would on
    /// the board. Also returns where the selection's corner is on that plane. Fails under a rule that fills the plane.
    pub(crate) fn isolated(&mut self) -> Result<(Pattern, Point), DocumentError> {
        if self.engine.setting().rule.fills_space() {
            return Err(DocumentError::Refused("this rule fills empty space, so a selection cannot be run alone"));
        }
        let (mut pattern, corner) = self.lift()?.on_plane(&self.engine.setting().rule);
        pattern.setting.background = self.engine.setting().background;
        Ok((pattern, corner))
    }

    /// Plans a paste of `clip`, rotated and advanced as `pose` says, with its corner `at` a cell. Fails if the paste
    /// would lie wholly off the board.
    pub(crate) fn paste(
        &mut self,
        PlacedPaste { clip, pose, at, mode }: &PlacedPaste,
    ) -> Result<SelectionEdit, DocumentError> {
        let rule = self.engine.setting().rule.clone();
        let (clip, shift) = clip.posed(*pose, self.engine.setting())?;
        let area = clip.landed(&at.moved(shift), self.engine.setting());
        self.on_board(area.clone()).ok_or(DocumentError::Refused("that is off the board"))?;
        let edits = paste_edits(clip.cells_under(&rule), area, *mode, |area| self.engine.read(area))?;
        Ok(self.plan("Paste", Change::Edits(edits)))
    }

    /// Plans the removal of the selected cells, as an edit called `label` in the undo list.
    pub(crate) fn clear(&self, label: &'static str) -> Result<SelectionEdit, DocumentError> {
        Ok(self.plan(label, Change::Edits(self.removal()?)))
    }

    pub(crate) fn clear_outside(&self) -> Result<SelectionEdit, DocumentError> {
        Ok(self.plan("Clear Outside", Change::Crop(self.area()?)))
    }

    pub(crate) fn advance_outside(&self) -> Result<SelectionEdit, DocumentError> {
        Ok(self.plan("Advance Outside", Change::AdvanceOutside(self.area()?)))
    }

    /// Plans to replace the selected area by random cells from `seed`, each live with the probability `density`.
    pub(crate) fn fill(&self, density: f64, seed: u64) -> Result<SelectionEdit, DocumentError> {
        let area =
            self.area()?.to_rect().filter(|area| area.width().saturating_mul(area.height()) <= MOST_RANDOM_CELLS);
        let area = area
            .ok_or(DocumentError::Refused("a random fill covers at most 2^36 cells, within the 64-bit coordinates"))?;
        let soup = Soup { area, density, seed };
        let mixed =
            mixed(&soup, &self.engine.setting().rule).map(|cells| paint(BigPoint::default(), cells, Paint::Set));
        Ok(self.plan("Random Fill", Change::Edits([Edit::Soup(soup)].into_iter().chain(mixed).collect())))
    }

    /// Plans to put the selected live cells in the marked state of a History rule, which highlights a cell without
    /// changing how it evolves. If none of them is unmarked, plans to remove the selection's marks instead.
    pub(crate) fn mark(&mut self) -> Result<SelectionEdit, DocumentError> {
        let area = self.area()?;
        let cells = self.lift()?.cells;
        // Under a History rule such as LifeHistory, the odd states are live. State 1 is a plain live cell, and states 3
        // to 5 are cells that the user has marked.
        let (label, cells) = if cells.state_counts().contains_key(&1) {
            ("Mark", cells.restated(|state| if state == 1 { 3 } else { state }))
        } else {
            // The marked live states 3 and 5 become 1 (live), and the marked dead state 4 becomes 2 (once live).
            ("Unmark", cells.restated(|state| if (3..=5).contains(&state) { 2 - state % 2 } else { state }))
        };
        self.replace(label, cells, area)
    }

    /// The edits that remove the selected cells from the board, and restore any cells that the selection was moved on
    /// top of.
    pub(crate) fn removal(&self) -> Result<Vec<Edit>, DocumentError> {
        let area = self.area()?;
        let under = self.floating.iter().map(|floating| paint(area.origin(), floating.under.clone(), Paint::Set));
        Ok([Edit::Clear(area.clone())].into_iter().chain(under).collect())
    }

    /// Plans to remove the selected cells, put `cells` in `area`, and select that area, as an edit called `label`.
    /// `cells` are relative to the area's corner. Any cells already there are remembered, so that a later move leaves
    /// them behind. Fails if some of `cells` would be off the board.
    pub(crate) fn replace(
        &mut self,
        label: &'static str,
        cells: Cells,
        area: Bounds,
    ) -> Result<SelectionEdit, DocumentError> {
        let landed = cells.bounds().map(|rect| Bounds::placed(rect, &area.origin()));
        if landed.is_some_and(|landed| self.on_board(landed.clone()) != Some(landed)) {
            return Err(DocumentError::Refused("some of the selected cells would fall off the board"));
        }
        let mut edits = self.removal()?;
        let selection = self.on_board(area.clone());
        let under = selection.as_ref().map(|kept| self.under(kept)).transpose()?.filter(|under| !under.is_empty());
        let floating = under.zip(selection.as_ref()).map(|(under, kept)| {
            let shift = area.origin().wrapped().counted_from(kept.origin().wrapped());
            Arc::new(FloatingSelection { own: cells.clone().into_translated(shift), under })
        });
        edits.push(paint(area.origin(), cells, Paint::Set));
        Ok(SelectionEdit { label, change: Change::Edits(edits), selection, floating })
    }

    /// The cells that would be in `area` if the selected cells were removed from the board, relative to the area's
    /// corner.
    fn under(&mut self, area: &Bounds) -> Result<Cells, DocumentError> {
        let old = self.area()?;
        let whole = Clip::rect(area)?;
        let old = Bounds { x: &old.x - &area.x, y: &old.y - &area.y, ..old };
        let Some(shared) = old.clipped(&whole) else { return Ok(self.engine.read(area)?) };
        let mut cells = if shared == whole { Cells::new() } else { self.engine.read(area)? };
        cells.paint(&cells.cropped(&shared), Paint::Unset);
        // `self.floating` has the cells that lie under the selection, if the selection was moved on top of any.
        if let Some(floating) = &self.floating {
            cells.paint(&floating.under.clone().into_translated(old.origin().wrapped()).cropped(&shared), Paint::Set);
        }
        Ok(cells)
    }

    /// Plans to rotate or flip the selected cells about the middle of the selection.
    pub(crate) fn turn(&mut self, turn: Turn) -> Result<SelectionEdit, DocumentError> {
        let label = if matches!(turn, Turn::Clockwise | Turn::Anticlockwise) { "Rotate" } else { "Flip" };
        let old = self.area()?;
        let clip = self.lift()?.turned(turn, &self.engine.setting().rule)?;
        // Rounding towards 0 lets the opposite turn give the old rectangle back.
        let inset = |old: &BigUint, new: u128| (BigInt::from(old.clone()) - new) / 2;
        let corner = BigPoint {
            x: &old.x + inset(&old.width, clip.area.width()),
            y: &old.y + inset(&old.height, clip.area.height()),
        };
        let area = clip.landed(&corner, self.engine.setting());
        self.replace(label, clip.cells, area)
    }

    /// Plans to move the selected cells, so that the selection's top left cell is at `corner`, or at the nearest
    /// cell of its own sort.
    pub(crate) fn move_to(&mut self, corner: &BigPoint) -> Result<SelectionEdit, DocumentError> {
        let clip = self.lift()?;
        let area = clip.landed(corner, self.engine.setting());
        self.replace("Move", clip.cells, area)
    }

    /// Plans to move the selected cells by exactly `by`. Fails if they would then evolve differently.
    pub(crate) fn shift(&mut self, by: &BigPoint) -> Result<SelectionEdit, DocumentError> {
        let old = self.area()?;
        let area = Bounds { x: &old.x + &by.x, y: &old.y + &by.y, ..old };
        if !self.engine.setting().rule.tiling().repeats_after(by.wrapped()) {
            return Err(DocumentError::Refused(
                "under this rule that shift would change how the cells evolve; use even amounts",
            ));
        }
        let cells = self.lift()?.cells;
        self.replace("Shift", cells, area)
    }

    /// Plans to step the selected cells by one generation, as if nothing were around them. The selection grows to hold
    /// any cells that are born beyond its edge.
    pub(crate) fn advance(&mut self) -> Result<SelectionEdit, DocumentError> {
        let area = self.area()?;
        let inside = Clip::rect(&area)?;
        if self.engine.setting().rule.heeds_generation() && !self.engine.setting().rule.fills_space() {
            return self.advance_as_piece();
        }
        let (pattern, corner) = self.isolated()?;
        let mut alone = engine::open(&pattern, &Options::on(EngineKind::Simd))?;
        engine::advance_by(&mut *alone, 1u8)?;
        let mut cells = alone.snapshot()?.into_cells()?.into_translated(corner.opposite());
        let mut reached = cells.bounds().map_or(inside, |bounds| bounds.union(&inside));
        let topology = self.engine.setting().topology;
        // On a bounded board whose edges are not joined, drop the cells that were born beyond the edge.
        if topology.join() == Join::Plane && topology.size() != (None, None) {
            let board = Bounds::from(topology.extent());
            let board = Bounds { x: &board.x - &area.x, y: &board.y - &area.y, ..board };
            reached = board.clipped(&reached).unwrap_or(inside);
            cells = cells.cropped(&reached);
        }
        // If stepping the selection alone has inverted the background (the state of empty space), invert the resulting
        // cells. Cells are stored relative to the background, and the board's background has not changed.
        if alone.setting().background != pattern.setting.background {
            cells = filled(&cells, &inside)?;
            reached = inside;
        }
        let cells = cells.into_translated(reached.min.opposite());
        self.replace("Advance Selection", cells, Bounds::placed(reached, &area.origin()))
    }

    /// Plans to advance the selected cells as a paste is advanced. The board's generation stays, so they move to the
    /// blocks of the next generation, or else go two generations on.
    fn advance_as_piece(&mut self) -> Result<SelectionEdit, DocumentError> {
        let origin = self.area()?.origin();
        let mut pose = Pose::default();
        pose.phase = 1;
        let (clip, shift) = Arc::new(self.lift()?).posed(pose, self.engine.setting())?;
        let area = clip.landed(&origin.moved(shift), self.engine.setting());
        self.replace("Advance Selection", clip.cells.clone(), area)
    }
}

/// Inverts `cells` within `area`, and drops the rest. After a step that flips the background (the state of empty
/// space), this turns the cells that differ from the new background into those that differ from the old.
fn filled(cells: &Cells, area: &Rect) -> Result<Cells, DocumentError> {
    if area.width().saturating_mul(area.height()) > MOST_INVERTED_CELLS {
        return Err(DocumentError::Refused("under this rule the selection would fill, and it is over 2^30 cells"));
    }
    let mut cells = cells.cropped(area);
    cells.paint_rect(area, Paint::Flip);
    Ok(cells)
}
