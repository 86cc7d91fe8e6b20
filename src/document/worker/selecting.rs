//! Pastes, and what is done with the selection.
//!
//! A large edit is made by a job on a copy of the board, so that it can be given up.

use std::sync::Arc;

use glidefield_model::{BigPoint, Bounds};
use glidefield_process::machine;
use num_traits::ToPrimitive;

use super::{DocumentWorker, Gesture};
use crate::change::Checkpoint;
use crate::clip::PlacedPaste;
use crate::command::{Command, Selected};
use crate::error::DocumentError;
use crate::event::Event;
use crate::filling::FIRST_FLOOD_RADIUS;
use crate::footing::Footing;
use crate::selection::{Planner, SelectionEdit};
use crate::status::Activity;

/// An edit that touches more blocks of 64 × 64 cells than this is made in the background, so that it can be cancelled.
const LARGE_EDIT_SQUARES: u64 = 1 << 13;

/// About how many blocks of 64 × 64 cells `area` covers.
fn squares_in(area: &Bounds) -> u64 {
    ((&area.width * &area.height) >> 12u8).to_u64().unwrap_or(u64::MAX)
}

impl DocumentWorker {
    /// Fills the region around `cell` with the brush's state, as an undo entry of its own.
    pub(super) fn flood(&mut self, cell: BigPoint) -> Result<(), DocumentError> {
        self.finish();
        let pen = self.board.pen();
        if let Some(edit) = self.board.planner().flood_within(&cell, pen, FIRST_FLOOD_RADIUS)? {
            return self.edit_by(0, |_| Ok(edit));
        }
        let squares = squares_in(&self.board.planner().flood_limit(&cell)?);
        self.edit_by(squares, move |planner| planner.flood(&cell, pen))
    }

    /// Pastes cells onto the board, as an undo entry of its own. A large paste is made in the background.
    pub(super) fn paste(&mut self, placement: PlacedPaste) -> Result<(), DocumentError> {
        self.finish();
        // Estimate the cost of the paste as its number of blocks of 64 × 64 cells. If the cells are run forward before
        // they are pasted, add that number again for every 16 generations.
        let squares =
            placement.clip.cells.block_count() as u64 * (1 + u64::from(placement.pose.phase.unsigned_abs()) / 16);
        self.edit_by(squares, move |planner| planner.paste(&placement))
    }

    /// Carries out `action` on the selection, and fails if nothing is selected. Each edit gets its own undo entry,
    /// except that consecutive nudges share one.
    pub(super) fn edit_selection(&mut self, action: Selected) -> Result<(), DocumentError> {
        let area = self.board.planner().area()?;
        // Sizes in blocks of 64 × 64 cells, which decide whether the edit is made in the background.
        let on_board = self.board.current.engine.footprint();
        let covered = squares_in(&area);
        let squares = covered.min(on_board);
        let gesture = matches!(action, Selected::Nudge(_)).then_some(Gesture::Nudge);
        if gesture.is_none() || self.gesture != gesture {
            self.finish();
        }
        self.gesture = gesture;
        match action {
            // Copy the selection to the clipboard. `false` leaves out the pattern's name and comments.
            Selected::Copy => self.copy(false),
            Selected::Cut => self.copy(false).and_then(|()| self.edit_by(squares, |planner| planner.clear("Cut"))),
            Selected::Clear => self.edit_by(squares, |planner| planner.clear("Clear Selection")),
            Selected::ClearOutside => self.edit_by(on_board, |planner| planner.clear_outside()),
            Selected::Fill { density, seed } => self.edit_by(covered, move |planner| planner.fill(density, seed)),
            Selected::Turn(turn) => self.edit_by(squares, move |planner| planner.turn(turn)),
            Selected::Advance => self.edit_by(squares, |planner| planner.advance()),
            Selected::AdvanceOutside => self.edit_by(on_board, |planner| planner.advance_outside()),
            Selected::MoveTo(corner) => self.edit_by(squares, move |planner| planner.move_to(&corner)),
            Selected::Shift(by) => self.edit_by(squares, move |planner| planner.shift(&by)),
            Selected::Invert => self.edit_by(covered, |planner| planner.invert()),
            Selected::Tile { gap } => self.edit_by(covered, move |planner| planner.tile(gap)),
            Selected::Nudge(by) => {
                let corner = area.origin().moved(Footing::stride(by, self.board.setting().rule.tiling()));
                self.edit_by(squares, move |planner| planner.move_to(&corner))
            }
            Selected::Mark if self.board.setting().rule.has_marks() => self.edit_by(squares, |planner| planner.mark()),
            Selected::Mark => {
                self.execute(Command::ToggleHistory)?;
                self.edit_by(squares, |planner| planner.mark())
            }
            Selected::Lift => self.board.planner().lift().map(|clip| self.tell(Event::Lifted(Arc::new(clip)))),
            Selected::Shrink => {
                let tight = self.board.planner().lift()?.cells.bounds();
                let tight = tight.ok_or(DocumentError::Refused("the selection is empty"))?;
                self.board.selection = Some(Bounds::placed(tight, &area.origin()));
                Ok(())
            }
        }
    }

    /// Makes the edit that `plan` works out. `squares` is about how many blocks of 64 × 64 cells it touches. If memory
    /// allows, a large edit is made by a background job on a copy of the board, so that it can be cancelled. Any other
    /// is made at once. Large means over `LARGE_EDIT_SQUARES` blocks.
    fn edit_by(
        &mut self,
        squares: u64,
        plan: impl FnOnce(&mut Planner<'_>) -> Result<SelectionEdit, DocumentError> + Send + 'static,
    ) -> Result<(), DocumentError> {
        let mut planner = self.board.planner();
        if squares <= LARGE_EDIT_SQUARES || !machine::has_room(4 * planner.engine.memory()) {
            let plan = plan(&mut planner)?;
            let outcome = self.board.carry_out(plan, None);
            self.end_edit();
            return outcome;
        }
        // `floating` has the cells that lie under a selection that was moved on top of them.
        let Planner { selection, floating, .. } = planner;
        let copy = Checkpoint::of(&mut self.board.current)?;
        let options = self.board.current.options.clone();
        let position = self.board.here().clone();
        // `device` counts the times that the GPU has been replaced.
        let device = self.publisher.status.device;
        self.jobs.start(
            Activity::Editing,
            move |control| {
                let mut edited = copy.open(&options)?;
                drop(copy);
                let plan = plan(&mut Planner { engine: &mut *edited.engine, selection, floating })?;
                if !control.cancel.is_cancelled() {
                    plan.change.apply(&mut edited)?;
                }
                Ok((plan, edited))
            },
            move |worker, (plan, edited)| {
                if worker.board.is_travelling()
                    || position != *worker.board.here()
                    || device != worker.publisher.status.device
                {
                    return Err(DocumentError::Refused("the edit was not made, because the GPU failed meanwhile"));
                }
                worker.publisher.awaited = true;
                let outcome = worker.board.carry_out(plan, Some(edited));
                worker.end_edit();
                outcome
            },
        );
        Ok(())
    }

    /// Ends the undo entry of an edit of the selection, unless it was a nudge, which further nudges may join.
    fn end_edit(&mut self) {
        if self.gesture != Some(Gesture::Nudge) {
            self.finish();
        }
    }
}
