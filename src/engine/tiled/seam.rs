//! Seams: the cells that a tile sees across a join that does not fall between whole tiles.
//!
//! Cells beyond the board are never stored. Before a pass, short strips of cells from the far side are laid into the
//! tile's halo, and the kernel then steps it like any other. Every join and every size comes down to such strips.

use glidefield_model::{Join, Point, Rect};

use super::{TileLayout, TilePos};

/// A run of up to 32 cells of one row, to be copied across a join of the board's edges. It lies within one 32-cell word
/// both at its source and at its destination.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    /// The tile from which the cells are copied.
    pub source: TilePos,
    /// The column and row of the first cell, within the source tile.
    pub from: (u16, u16),
    /// The column and row to which the first cell is copied, relative to the top left cell of the receiving tile.
    pub to: (i16, i16),
    pub length: u8,
}

impl TileLayout {
    /// The runs of cells that must be copied across the board's joined edges to step `tile`. They fill the positions
    /// that are off the board, but within `reach` cells of both the board and the tile. Joins are mutual, so the source
    /// tiles of these runs are also the tiles that need cells from `tile`.
    pub(crate) fn strips(&self, tile: TilePos, reach: u32) -> Vec<Strip> {
        let mut strips = Vec::new();
        let inside = self.inside(tile);
        let corner = self.rect(tile).min;
        let far = i64::from(reach);
        let near = Rect { min: inside.min.offset(-far, -far), max: inside.max.offset(far, far) };
        let Some(area) = near.intersection(&self.window(reach)).filter(|_| self.has_seams()) else { return strips };
        let straight = matches!(self.topology.join(), Join::Torus { .. });
        for y in area.min.y..=area.max.y {
            let mut x = area.min.x;
            while x <= area.max.x {
                if inside.contains(Point::new(x, y)) {
                    x = inside.max.x + 1;
                    continue;
                }
                let seen = self.topology.resolve(self.outward(corner.offset(x, y)));
                let Some(from) = seen.map(|cell| self.inward(cell)) else { break };
                let room =
                    [31 - (x & 31), 31 - (from.x & 31), area.max.x - x, self.extent.max.x.saturating_sub(from.x)];
                let length = if straight { room.into_iter().min().unwrap_or(0) + 1 } else { 1 };
                let source = self.tile(from);
                let start = self.rect(source).min;
                let from = ((from.x - start.x) as u16, (from.y - start.y) as u16);
                strips.push(Strip { source, from, to: (x as i16, y as i16), length: length as u8 });
                x += length;
            }
        }
        strips
    }

    /// The distinct tiles from which the runs of cells in `strips` are copied, in sorted order.
    pub(crate) fn sources(strips: &[Strip]) -> Vec<TilePos> {
        let mut sources: Vec<TilePos> = strips.iter().map(|strip| strip.source).collect();
        sources.dedup();
        sources.sort_unstable();
        sources.dedup();
        sources
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_bring_each_cell_beyond_an_edge_from_where_the_topology_says() {
        for board in [":T70,9", ":T40+3,70", ":K70*,9", ":C9,70", ":S70"] {
            let layout = TileLayout::new(board.parse().unwrap(), 64, 64);
            let (tile, mut seen) = (TilePos::default(), Vec::new());
            for Strip { source, from, to, length } in layout.strips(tile, 1) {
                for along in 0..i64::from(length) {
                    let from = layout.rect(source).min.offset(i64::from(from.0) + along, from.1.into());
                    let to = Point::new(i64::from(to.0) + along, to.1.into());
                    assert_eq!(layout.topology.resolve(layout.outward(to)), Some(layout.outward(from)), "{board}");
                    seen.push(to);
                }
            }
            let near = Rect { min: Point::new(-1, -1), max: layout.extent.max.offset(1, 1) };
            let near = near.intersection(&layout.window(1)).unwrap().points();
            assert_eq!(seen, near.filter(|&cell| !layout.extent.contains(cell)).collect::<Vec<_>>(), "{board}");
        }
    }
}
