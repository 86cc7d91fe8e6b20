//! Parts of the board, as cells and as pixels.

use glidefield_model::{Bounds, Cells, Point, Rect, Tree};
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use super::reading::BLOCK_LEVEL;
use super::store::{BLANK, Id};
use super::{DensityCache, HashLife};
use crate::view::{Projection, SampleCanvas};
use crate::{EngineError, View};

impl<L: Leaf> HashLife<L> {
    /// A copy of the cells within `area`, with positions relative to its top left corner. The area does not wrap round
    /// the 2^64 torus. Fails if there are too many cells to expand.
    pub(super) fn copy(&self, area: &Bounds) -> Result<Cells, EngineError> {
        let within = Bounds { x: 0.into(), y: 0.into(), ..area.clone() }.clipped(&Rect::ALL);
        let mut cells = Cells::new();
        let mut blocks = 0;
        let Some(within) = within else { return Ok(cells) };
        let levels = (BLOCK_LEVEL, 0);
        // Count the 64 × 64 blocks of cells first, so that a copy of too many is refused before any memory is spent.
        self.store.visit(self.shown, area, levels, |_, _, _, _| {
            blocks += 1;
            blocks <= Tree::MAX_BLOCKS
        });
        let mut planes = vec![[0; 64]; self.setting.rule.planes()];
        Tree::check_expansion(blocks * planes.len() as u64)?;
        self.store.visit(self.shown, area, levels, |id, _, x, y| {
            L::block(&self.store, id, &mut planes);
            cells.add_planes(Point::new(x as i64, y as i64), &planes, &within);
            true
        });
        Ok(cells)
    }

    /// Draws `area` of the board on `canvas`, at the scale of `view`. The area must be the size of the view. Close up,
    /// each cell is drawn; from afar, each pixel gets the average of one quadtree node.
    pub(super) fn draw(&mut self, canvas: &mut SampleCanvas, view: &View, area: &Bounds) {
        let Self { store, shown, densities, setting, .. } = self;
        if densities.collections != store.collections {
            *densities = DensityCache { by_square: FxHashMap::default(), collections: store.collections };
        }
        if view.shift < L::DISTANT {
            let (projection, mut planes) = (Projection::from_corner(view), vec![[0; 64]; setting.rule.planes()]);
            return store.visit(*shown, area, (BLOCK_LEVEL, 0), |id, _, x, y| {
                L::block(store, id, &mut planes);
                canvas.draw(&projection, Point::new(x as i64, y as i64), &planes);
                true
            });
        }
        // A root straddles the origin, so a root no larger than a pixel is drawn by its four quarters. A root's rows
        // are offset by one from multiples of its size, and that offset is ignored, so that nodes and pixels coincide.
        let lowest = view.shift.min(shown.level - 1);
        let area = Bounds { y: &area.y + 1, ..area.clone() };
        let root = *shown;
        let colours = setting.rule.colours();
        let mut add = |id: Id, level: u32, pixel: (i64, i64)| {
            let tint = store.density(id, level, &colours, &mut densities.by_square);
            canvas.add_tint(pixel, tint);
            let share = tint[3] * 0.25f32.powi((view.shift - level) as i32);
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
