//! Turns strokes of the brush into changes of the board, and makes new boards.

use std::sync::Arc;

use glidefield_engine::Board;
use glidefield_model::{BigPoint, Border, Bounds, Cells, Paint, Pattern, Point, Rect, Setting, Soup, Topology};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::board::UndoableBoard;
use crate::change::{Change, Checkpoint};
use crate::command::BrushStroke;
use crate::edits::{mixed, on_board, paint};
use crate::error::DocumentError;
use crate::history::FloatingAt;
use crate::selection::{Planner, SelectionEdit};

/// The longest straight segment of a brush stroke, in cells: the width of a screen at 256 cells a pixel.
const LONGEST_LINE: i64 = 1 << 20;
/// The length, in cells, of the random area of a new random board, along an axis on which the board is unbounded.
const SOUP_SIDE: i64 = 256;

/// The cells under a round brush that moves from (0, 0) to (`dx`, `dy`), leaving no gap. `brush` is the brush's
/// diameter in cells, and is clamped to 1 to 64.
fn line(dx: i64, dy: i64, brush: u32) -> Cells {
    let brush = i64::from(brush.clamp(1, 64));
    let inside = |x: i64, y: i64| (2 * x + 1 - brush).pow(2) + (2 * y + 1 - brush).pow(2) <= brush * brush;
    // The brush's disc, as 64 rows of one bit for each cell.
    let mut tip = [0; 64];
    for (y, row) in (0..brush).zip(&mut tip) {
        *row = (0..brush).map(|x| u64::from(inside(x, y)) << x).sum();
    }
    let steps = dx.abs().max(dy.abs()).max(1);
    // The coordinate of the brush's top or left edge after `step` of the `steps`, rounded to the nearest cell.
    let along = |length: i64, step: i64| (2 * length * step + steps).div_euclid(2 * steps) - (brush - 1) / 2;
    let mut cells = Cells::new();
    for step in 0..=steps {
        cells.paint_block(Point::new(along(dx, step), along(dy, step)), &tip, Paint::Set);
    }
    cells
}

impl UndoableBoard {
    /// The state of `cell` as the engine stores it, in which 0 means the same as the background.
    pub(crate) fn state(&mut self, cell: &BigPoint) -> Result<u8, DocumentError> {
        Ok(self.current.engine.read(&Bounds::spanning(cell, cell))?.state(Point::default()))
    }

    /// Draws or erases one straight segment of a brush stroke, and records it for undo. A segment that is wholly off
    /// the board is ignored, and one longer than `LONGEST_LINE` cells is refused.
    pub(crate) fn stroke(
        &mut self,
        BrushStroke { from, to, brush, paint: ink }: BrushStroke,
    ) -> Result<(), DocumentError> {
        if on_board(Bounds::spanning(&from, &to).grown(brush / 2), &self.setting().topology).is_none() {
            return Ok(());
        }
        let length = |to: &BigInt, from: &BigInt| (to - from).to_i64().filter(|length| length.abs() <= LONGEST_LINE);
        let too_long = DocumentError::Refused("that line is over a million cells long; zoom in to draw");
        let (dx, dy) = length(&to.x, &from.x).zip(length(&to.y, &from.y)).ok_or(too_long)?;
        let cells = line(dx, dy, brush);
        let pen = self.pen();
        let cells = if pen > 1 { cells.restated(|_| pen) } else { cells };
        self.change(if ink == Paint::Unset { "Erase" } else { "Draw" }, Change::Edits(vec![paint(from, cells, ink)]))
    }

    /// Returns a `Planner`, which works out edits of the selection. If the selection was moved on top of other cells,
    /// and neither it nor the board has changed since, the planner is also given the cells that lie under it.
    pub(crate) fn planner(&mut self) -> Planner<'_> {
        let floating = match &self.history.entry().floating {
            Some(kept) if kept.position == *self.here() && Some(&kept.area) == self.selection.as_ref() => {
                Some(Arc::clone(&kept.cells))
            }
            _ => None,
        };
        Planner { floating, selection: self.selection.clone(), engine: &mut *self.current.engine }
    }

    /// Applies the planned edit of the selection, records it for undo, and updates the selection. `made` is a copy of
    /// the board on which the edit has already been made, if there is one. That copy then replaces the board.
    pub(crate) fn carry_out(&mut self, plan: SelectionEdit, made: Option<Board>) -> Result<(), DocumentError> {
        match made {
            Some(copy) => self.adopt(plan.label, plan.change, copy)?,
            None => self.change(plan.label, plan.change)?,
        }
        // `floating` keeps a moved selection's own cells apart from the cells under the selection.
        self.history.entry_mut().floating = plan.selection.clone().zip(plan.floating).map(|(area, cells)| FloatingAt {
            position: self.here().clone(),
            area,
            cells,
        });
        self.history.entry_mut().selection = plan.selection.clone();
        self.selection = plan.selection;
        Ok(())
    }

    /// Describes a new board with this board's shape and rule, at generation 0. `random` is the density (the chance
    /// that a cell is live) and the seed of a random fill. With `None` the new board is empty. Along an unbounded axis
    /// the fill is `SOUP_SIDE` cells long.
    pub(crate) fn refilled(&self, random: Option<(f64, u64)>) -> Checkpoint {
        let Setting { rule, mut topology, .. } = self.forward_setting();
        if let Topology::Bounded { border: Border::Follow { live }, .. } = &mut topology {
            *live = false;
        }
        let Rect { min, max } = topology.extent();
        let (width, height) = topology.size();
        let corner =
            |edge: Point, open: i64| Point::new(width.map_or(open, |_| edge.x), height.map_or(open, |_| edge.y));
        let area = Rect { min: corner(min, 0), max: corner(max, SOUP_SIDE - 1) };
        let soup = random.map(|(density, seed)| Soup { area, density, seed });
        let cells = soup.and_then(|soup| mixed(&soup, &rule));
        // `marked` is the cell whose live generations the user is counting. The new board counts them afresh.
        Checkpoint {
            soup: soup.filter(|_| cells.is_none()),
            pattern: Pattern::new(Setting { rule, topology, ..Setting::default() }, cells.unwrap_or_default()),
            tracking: None,
            marked: self.current.engine.cell(),
        }
    }
}
