//! A pattern's cells as runs in reading order, which is how every writer but the macrocell one takes them.
//!
//! Coordinates count from the top left corner of the cells' bounding box.

use std::borrow::Cow;
use std::io;

use glidefield_model::{BLOCK, BigPoint, Body, Cells, Point, Rect, Setting, Tiling, TooLarge, Topology};
use rustc_hash::FxHashSet;

use super::error::WriteError;
use super::file_format::Format;
use super::limits;

/// A pattern's cells, ready to be written as runs whose coordinates count from the top left of their bounding box.
pub(super) struct Outline<'a> {
    cells: Cow<'a, Cells>,
    bounds: Option<Rect>,
    /// The board position of the bounding box's top left corner, or (0, 0) if there are no cells.
    pub corner: BigPoint,
}

/// Cells of one state that are side by side in a row.
#[derive(Clone, Copy)]
struct StateRun {
    x: u64,
    length: u64,
    state: u8,
}

impl<'a> Outline<'a> {
    /// Prepares the cells of `body` for writing row by row. A quadtree is expanded, which fails if it is too large. If
    /// its cells lie beyond the 64-bit coordinates, they are moved to (0, 0), and `corner` keeps the true top left
    /// corner of their bounding box.
    pub(crate) fn of(body: &'a Body) -> Result<Self, TooLarge> {
        let whole = body.bounds();
        let cells = match (body, &whole) {
            (Body::Tree(tree), Some(bounds)) if bounds.to_rect().is_none() => Cow::Owned(tree.to_shape()?),
            _ => body.cells()?,
        };
        Ok(Self { bounds: cells.bounds(), cells, corner: whole.map(|bounds| bounds.origin()).unwrap_or_default() })
    }

    /// Prepares the cells of `body` for writing in `format`. Fails if a reader would refuse them for their memory.
    pub(crate) fn for_file(body: &'a Body, format: Format) -> Result<Self, WriteError> {
        let outline = Self::of(body)?;
        if !outline.fits_in(limits::BLOCKS) {
            return Err(WriteError::Limit { format, limit: "4 GiB of cells" });
        }
        Ok(outline)
    }

    /// The width and height of the cells' bounding box, or (0, 0) if there are no cells.
    pub(crate) fn size(&self) -> (u128, u128) {
        self.bounds.map_or((0, 0), |bounds| (bounds.width(), bounds.height()))
    }

    /// Whether the cells occupy at most `blocks` blocks of 64 × 64 cells, both where they are now and when a reader
    /// counts from the corner of their bounding box. That shift can spread one block over four.
    fn fits_in(&self, blocks: u64) -> bool {
        if self.cells.block_count() as u64 > blocks {
            return false;
        }
        let Some(Rect { min, .. }) = self.bounds.filter(|_| 4 * self.cells.block_count() as u64 > blocks) else {
            return true;
        };
        let corners = self.cells.blocks().filter_map(|(pos, block)| Cells::block_bounds(pos.origin(), block));
        let of = |x: i64, y: i64| (x.abs_diff(min.x) / 64, y.abs_diff(min.y) / 64);
        let each = |Rect { min: a, max: b }| [of(a.x, a.y), of(a.x, b.y), of(b.x, a.y), of(b.x, b.y)];
        corners.flat_map(each).collect::<FxHashSet<_>>().len() as u64 <= blocks
    }

    /// The top left corner of the cells, if a file must record it. `None` if a reader would put it there anyway under
    /// `setting`.
    pub(crate) fn position(&self, setting: &Setting) -> Option<BigPoint> {
        let may_be_moved = matches!(setting.topology, Topology::Grid(_)) || setting.anchor() != Point::default();
        (self.corner != BigPoint::default() || may_be_moved).then(|| self.corner.clone())
    }

    /// The empty columns and rows, at most one of each, to write before the cells so that the first is the top left of
    /// a block, or a triangle that points down. A program that ignores a file's position takes it for such a cell.
    pub(crate) fn margin(&self, setting: &Setting) -> Point {
        let (width, height) = self.size();
        if self.bounds.is_none() || width.max(height) > u64::MAX.into() {
            return Point::default();
        }
        let corner = self.corner.wrapped();
        let margin = corner.counted_from(setting.anchor_before(corner));
        // A step up turns a triangle as well as a step to the left does, and stays on the board.
        let is_at_edge = setting.rule.tiling() == Tiling::Triangles && corner.x == setting.topology.extent().min.x;
        if is_at_edge { Point::new(0, margin.x) } else { margin }
    }

    /// Calls `visit` with the column, row and length of each longest run of cells, in reading order.
    pub(crate) fn each_run(&self, mut visit: impl FnMut(u64, u64, u64) -> io::Result<()>) -> io::Result<()> {
        self.each_run_of_state(|x, y, length, _| visit(x, y, length))
    }

    /// Calls `visit` with the column, row, length and state of each longest run of cells in one non-zero state, in
    /// reading order. Coordinates count from the top left corner of the cells' bounding box.
    pub(crate) fn each_run_of_state(
        &self,
        mut visit: impl FnMut(u64, u64, u64, u8) -> io::Result<()>,
    ) -> io::Result<()> {
        // A `band` is a row of blocks of 64 × 64 cells, and layer n holds the cells in which bit n of `state ^ 1` is
        // set.
        let Some(Rect { min, .. }) = self.bounds else { return Ok(()) };
        let mut blocks: Vec<_> = self.cells.blocks().collect();
        blocks.sort_unstable_by_key(|&(pos, _)| pos);
        for band in blocks.chunk_by(|a, b| a.0.y == b.0.y) {
            let layers = |pos| {
                self.cells
                    .with_layers()
                    .skip(1)
                    .map(|layer| layer.block(pos).unwrap_or(&[0; BLOCK]))
                    .collect::<Vec<_>>()
            };
            let band: Vec<_> = band.iter().map(|&(pos, block)| (pos, block, layers(pos))).collect();
            for row in 0..BLOCK {
                let y = (band[0].0.origin().y + row as i64).wrapping_sub(min.y) as u64;
                // The latest run of cells is held back until it is known not to continue into the next block of 64 × 64
                // cells.
                let mut held: Option<StateRun> = None;
                for (pos, block, layers) in &band {
                    let mut word = block[row];
                    while word != 0 {
                        let start = word.trailing_zeros();
                        // Narrow the bit mask `alike` to the cells that have the same state as the run's first cell, by
                        // comparing each bit of the state.
                        let mut alike = word;
                        let mut state = 1;
                        for (bit, layer) in layers.iter().enumerate() {
                            let own = layer[row] >> start & 1;
                            alike &= layer[row] ^ own.wrapping_sub(1);
                            state ^= (own as u8) << bit;
                        }
                        let x = (pos.origin().x + i64::from(start)).wrapping_sub(min.x) as u64;
                        let length = u64::from((alike >> start).trailing_ones());
                        // Clear the run's bits from `word`: adding the run's lowest bit carries through all of them.
                        word &= !alike | alike.wrapping_add(1 << start);
                        held = match held {
                            Some(run) if run.x + run.length == x && run.state == state => {
                                Some(StateRun { length: run.length + length, ..run })
                            }
                            Some(run) => {
                                visit(run.x, y, run.length, run.state)?;
                                Some(StateRun { x, length, state })
                            }
                            None => Some(StateRun { x, length, state }),
                        };
                    }
                }
                if let Some(run) = held {
                    visit(run.x, y, run.length, run.state)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::{Paint, Point};

    use super::*;

    #[test]
    fn a_run_goes_on_across_blocks_and_counts_from_the_corner() {
        let mut cells = Cells::from_iter([Point::new(200, 70)]);
        cells.paint_rect(&Rect::spanning(Point::new(-70, -1), Point::new(70, -1)), Paint::Set);
        let (body, mut runs) = (Body::from(cells), Vec::new());
        let note = |x, y, length| {
            runs.push((x, y, length));
            Ok(())
        };
        Outline::of(&body).unwrap().each_run(note).unwrap();
        assert_eq!(runs, [(0, 0, 141), (270, 71, 1)]);
    }
}
