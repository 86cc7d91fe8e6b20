//! Groups of cells that lie far from one another, to hop between on a sparse board.

use glidefield_model::{BlockPos, Cells, Rect};
use rustc_hash::FxHashMap;

/// The rectangle around each group, from the top. Cells are of one group if a chain of touching blocks joins them.
pub(super) fn clusters(cells: &Cells) -> Vec<Rect> {
    let mut unseen: FxHashMap<BlockPos, Rect> =
        cells.blocks().filter_map(|(pos, block)| Some((pos, Cells::block_bounds(pos.origin(), block)?))).collect();
    let mut found = Vec::new();
    for (start, _) in cells.blocks() {
        let Some(mut area) = unseen.remove(&start) else { continue };
        let mut frontier = vec![start];
        while let Some(BlockPos { x, y }) = frontier.pop() {
            for near in (0..9).map(|at| BlockPos { x: x + at % 3 - 1, y: y + at / 3 - 1 }) {
                if let Some(more) = unseen.remove(&near) {
                    area = area.union(&more);
                    frontier.push(near);
                }
            }
        }
        found.push(area);
    }
    found.sort_unstable_by_key(|area| (area.min, area.max));
    found
}
