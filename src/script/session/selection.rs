//! The selection, and the edits that act on it.

use glidefield_engine::Edit;
use glidefield_model::{Bounds, Cells, Paint, Pattern, Point, Rect, Soup};

use super::Call;
use crate::ScriptError;
use crate::request::RectList;

impl Call<'_> {
    /// The selection, without which the request fails.
    pub(super) fn selection(&mut self) -> Result<Bounds, ScriptError> {
        self.universe().selection.clone().ok_or_else(|| ScriptError::new("there is no selection"))
    }

    /// The selection, which must be small enough for its cells to be read.
    pub(super) fn selected_rect(&mut self) -> Result<Rect, ScriptError> {
        let rect = self.selection()?.to_rect().filter(|rect| rect.width().max(rect.height()) < 1 << 63);
        rect.ok_or_else(|| ScriptError::new("the selection reaches beyond the 64-bit coordinates"))
    }

    pub(super) fn select(&mut self, rect: RectList<'_>) -> Result<(), ScriptError> {
        self.universe().selection = if rect.0.is_empty() { None } else { Some(self.rect(rect)?.into()) };
        Ok(())
    }

    pub(super) fn shrink(&mut self, remove_if_empty: bool) -> Result<(), ScriptError> {
        let area = self.selected_rect()?;
        let tight = self.universe().read(&area)?.bounds().map(|tight| Bounds::placed(tight, &area.min.into()));
        if tight.is_some() || remove_if_empty {
            self.universe().selection = tight;
        }
        Ok(())
    }

    /// Empties the selection, or all that is `outside` it.
    pub(super) fn clear(&mut self, outside: bool) -> Result<(), ScriptError> {
        if !outside {
            let area = self.selection()?;
            return self.universe().edit(&Edit::Clear(area));
        }
        let area = self.selected_rect()?;
        let universe = self.universe();
        let cropped = Pattern::new(universe.setting()?.clone(), universe.board()?.cells(area)?);
        universe.replace_board(&cropped)
    }

    pub(super) fn fill(&mut self, percentage: i64) -> Result<(), ScriptError> {
        if !(1..=100).contains(&percentage) {
            return Err(ScriptError::new("the percentage must be from 1 to 100"));
        }
        let soup = Soup { area: self.selected_rect()?, density: percentage as f64 / 100.0, seed: fastrand::u64(..) };
        self.universe().fill(soup)
    }

    /// Moves the cells of `from` over those of `to`. `place` takes a cell's position within the one to that within the
    /// other.
    fn rearrange(&mut self, from: Rect, to: Rect, place: impl Fn(Point) -> Point) -> Result<(), ScriptError> {
        let universe = self.universe();
        let mut moved = Cells::new();
        universe.read(&from)?.each_state(|state, position, block| {
            for cell in Cells::block_cells(position, block) {
                moved.set_state(place(cell).offset(to.min.x, to.min.y), state);
            }
        });
        universe.edit(&Edit::Clear(from.into()))?;
        universe.edit(&Edit::Clear(to.into()))?;
        universe.selection = Some(to.into());
        universe.paint(moved, Paint::Set)
    }

    pub(super) fn flip(&mut self, top_to_bottom: bool) -> Result<(), ScriptError> {
        let area = self.selected_rect()?;
        let last = area.max.counted_from(area.min);
        self.rearrange(
            area,
            area,
            |Point { x, y }| {
                if top_to_bottom { Point::new(x, last.y - y) } else { Point::new(last.x - x, y) }
            },
        )
    }

    /// Turns the selection about its middle. As in Golly, one that would leave the grid gets a message, and no error.
    pub(super) fn rotate(&mut self, anticlockwise: bool) -> Result<(), ScriptError> {
        let area = self.selected_rect()?;
        let last = area.max.counted_from(area.min);
        let shift = last.x / 2 - last.y / 2;
        let extent = self.universe().extent()?;
        let corner = area.min.x.checked_add(shift).zip(area.min.y.checked_sub(shift));
        let turned = corner.and_then(|(x, y)| Rect::sized(Point::new(x, y), area.height() as u64, area.width() as u64));
        let Some(turned) = turned.filter(|turned| extent.encloses(turned)) else {
            self.front_end.show("The selection was not rotated, because it would leave the grid.", true);
            return Ok(());
        };
        self.rearrange(
            area,
            turned,
            |Point { x, y }| {
                if anticlockwise { Point::new(y, last.x - x) } else { Point::new(last.y - y, x) }
            },
        )
    }

    /// Steps what is inside the selection, or `outside` it, as if the rest were empty. After each generation, the cells
    /// that have crossed the selection's edge are lost. The generation count stays as it is.
    pub(super) fn advance(&mut self, outside: bool, generations: i64) -> Result<(), ScriptError> {
        if generations <= 0 {
            return Ok(());
        }
        let area = self.selected_rect()?;
        let universe = self.session.layers.universe();
        let without_selection = |mut cells: Cells| {
            cells.paint(&cells.cropped(&area), Paint::Unset);
            cells
        };
        let inside = universe.board()?.cells(area)?;
        let mut moving =
            if outside { without_selection(universe.engine()?.snapshot()?.into_cells()?) } else { inside.clone() };
        for _ in 0..generations {
            if moving.is_empty() {
                break;
            }
            if !(self.keep_going)() {
                return Err(ScriptError::Interrupted);
            }
            let stepped = universe.evolve(moving, 1u8.into(), outside, self.keep_going)?;
            moving = if outside { without_selection(stepped) } else { stepped.cropped(&area) };
        }
        if outside {
            let setting = universe.setting()?.clone();
            universe.replace_board(&Pattern::new(setting, inside))?;
        } else {
            universe.edit(&Edit::Clear(area.into()))?;
        }
        universe.paint(moving, Paint::Set)
    }
}
