//! Parts of the board, as cells and as pixels.

use rustc_hash::FxHashMap;

use super::HashLife;
use super::reading::BLOCK_LEVEL;
use super::store::{BLANK, Id};
use crate::engine::view::{Canvas, Projection};
use crate::engine::{EngineError, View};
use crate::model::{Bounds, Cells, Point, Rect, Tree};

impl HashLife {
    /// The cells of a rectangle that does not cross a seam, from its corner.
    pub(super) fn copy(&self, area: &Bounds) -> Result<Cells, EngineError> {
        let within = Bounds { x: 0.into(), y: 0.into(), ..area.clone() }.clipped(&Rect::ALL);
        let (mut cells, mut blocks) = (Cells::new(), 0);
        let Some(within) = within else { return Ok(cells) };
        let levels = (BLOCK_LEVEL, 0);
        // Counted first, so that too many are refused before any memory is spent on them.
        self.store.visit(self.shown, area, levels, |_, _, _, _| {
            blocks += 1;
            blocks <= Tree::MAX_BLOCKS
        });
        Tree::check_expansion(blocks)?;
        self.store.visit(self.shown, area, levels, |id, _, x, y| {
            cells.add_within(Point::new(x as i64, y as i64), &self.store.block(id), &within);
            true
        });
        Ok(cells)
    }

    /// Draws `area` of the board, which is the size of `view`.
    pub(super) fn draw(&mut self, canvas: &mut Canvas, view: &View, area: &Bounds) {
        let Self { store, shown, densities, .. } = self;
        if densities.1 != store.collections {
            *densities = (FxHashMap::default(), store.collections);
        }
        if view.shift < BLOCK_LEVEL {
            let projection = Projection::from_corner(view);
            return store.visit(*shown, area, (BLOCK_LEVEL, 0), |id, _, x, y| {
                canvas.draw(&projection, Point::new(x as i64, y as i64), &store.block(id));
                true
            });
        }
        // A root straddles the origin, so one that is smaller than a pixel is drawn by its quarters. The extra row
        // of a root is ignored, so that squares and pixels coincide.
        let (lowest, area) = (view.shift.min(shown.level - 1), Bounds { y: &area.y + 1, ..area.clone() });
        let root = *shown;
        let mut add = |id: Id, level: u32, pixel: (i64, i64)| {
            let share = store.density(id, level, &mut densities.0) * 0.25f32.powi((view.shift - level) as i32);
            canvas.add_share(pixel, (share * 32_768.0) as u16);
        };
        if lowest == view.shift {
            return store.visit(root, &area, (lowest, lowest), |id, level, x, y| {
                add(id, level, (x as i64, y as i64));
                true
            });
        }
        for (part, id) in (0..4).zip(store.children(root.id)).filter(|&(_, id)| id != BLANK) {
            let pixel =
                |part: i32, from: &num_bigint::BigInt| i64::try_from(part - 1 - (from >> view.shift)).unwrap_or(-1);
            add(id, lowest, (pixel(part % 2, &area.x), pixel(part / 2, &area.y)));
        }
    }
}
