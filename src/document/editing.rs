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

/// The longest straight piece of a stroke, in cells: the width of a screen at 256 cells a pixel.
const LONGEST_LINE: i64 = 1 << 20;
/// The side of a random board along an axis that has no edge.
const SOUP_SIDE: i64 = 256;

/// The cells under a round brush that moves from (0, 0) to (`dx`, `dy`), leaving no gap.
fn line(dx: i64, dy: i64, brush: u32) -> Cells {
    let brush = i64::from(brush.clamp(1, 64));
    let inside = |x: i64, y: i64| (2 * x + 1 - brush).pow(2) + (2 * y + 1 - brush).pow(2) <= brush * brush;
    let mut tip = [0; 64];
    for (y, row) in (0..brush).zip(&mut tip) {
        *row = (0..brush).map(|x| u64::from(inside(x, y)) << x).sum();
    }
    let steps = dx.abs().max(dy.abs()).max(1);
    let along = |length: i64, step: i64| (2 * length * step + steps).div_euclid(2 * steps) - (brush - 1) / 2;
    let mut cells = Cells::new();
    for step in 0..=steps {
        cells.paint_block(Point::new(along(dx, step), along(dy, step)), &tip, Paint::Set);
    }
    cells
}

impl UndoableBoard {
    /// The state in which `cell` is listed.
    pub(crate) fn state(&mut self, cell: &BigPoint) -> Result<u8, DocumentError> {
        Ok(self.current.engine.read(&Bounds::spanning(cell, cell))?.state(Point::default()))
    }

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

    /// The board and its selection, to work out a change.
    pub(crate) fn planner(&mut self) -> Planner<'_> {
        let floating = match &self.history.entry().floating {
            Some(kept) if kept.position == *self.here() && Some(&kept.area) == self.selection.as_ref() => {
                Some(Arc::clone(&kept.cells))
            }
            _ => None,
        };
        Planner { floating, selection: self.selection.clone(), engine: &mut *self.current.engine }
    }

    /// Makes a change that was planned, unless it has been `made` on a copy of the board, which then takes its place.
    pub(crate) fn carry_out(&mut self, plan: SelectionEdit, made: Option<Board>) -> Result<(), DocumentError> {
        match made {
            Some(copy) => self.adopt(plan.label, plan.change, copy)?,
            None => self.change(plan.label, plan.change)?,
        }
        self.history.entry_mut().floating = plan.selection.clone().zip(plan.floating).map(|(area, cells)| FloatingAt {
            position: self.here().clone(),
            area,
            cells,
        });
        self.history.entry_mut().selection = plan.selection.clone();
        self.selection = plan.selection;
        Ok(())
    }

    /// A board of this shape and rule at generation 0, with random cells of a density and seed or with none.
    pub(crate) fn refilled(&self, random: Option<(f64, u64)>) -> Checkpoint {
        let Setting { rule, mut topology, .. } = self.setting().clone();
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
        Checkpoint {
            soup: soup.filter(|_| cells.is_none()),
            pattern: Pattern::new(Setting { rule, topology, ..Setting::default() }, cells.unwrap_or_default()),
            tracking: None,
            marked: self.current.engine.cell(),
        }
    }
}
