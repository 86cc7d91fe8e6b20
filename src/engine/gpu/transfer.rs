//! Cells and counts on their way to and from the GPU: edits, copies and tallies.
//!
//! The work is cut into submissions of bounded size, so a large board never needs one large upload. An edit is not
//! waited for. A copy or a count is returned only once every submission before it is known to have run.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, bind, buffer};
use glidefield_model::{BLOCK, Block, BlockPos, Cells, Paint, Point, Rect, Soup};
use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, ComputePipeline};

use super::GpuTiles;
use super::batch::Batch;
use super::geometry::{TILE_BYTES, TILE_ROWS};
use super::kernels::STAGE_WORKGROUP;
use crate::EngineError;
use crate::tiled::{EMPTY, Slot, TilePos};

/// The most tiles to fill or copy in one submission: 8 MiB of cells. A copy counts a tile once for each bit of a state.
const MOST_JOBS: usize = 2048;

/// The most tile bitmaps (one for each tile and bit of a state) in one upload of cells to paint: 2 MiB. Up to three
/// uploads are in flight at once, in a heap that may be small and that every program shares.
const MOST_BRUSHES: usize = 512;

/// The values of `EditJob::action`, as in `edit.wgsl`.
const SET: u32 = 0;
const UNSET: u32 = 1;
const FLIP: u32 = 2;
const FILL: u32 = 3;

/// The width of a tile, in blocks of 64 × 64 cells.
const BLOCKS_ACROSS: usize = 2;
/// The height of a tile, in blocks of 64 × 64 cells.
const BLOCKS_DOWN: usize = 4;

/// An edit or a copy of one tile. `edit.wgsl` explains the fields.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct EditJob {
    area: [i32; 4],
    slot: u32,
    action: u32,
    word: u32,
    bit: u32,
    row: u32,
    threshold: u32,
    keys: [u32; 2],
}

/// One row of a tile: 128 cells at a bit each, the left 64 first.
type TileRow = [u64; 2];

/// The cell counts and the bounding box of one tile, as `count.wgsl` writes them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileCounts {
    /// The cells that are not in state 0.
    pub count: u16,
    /// The cells in odd states.
    pub odd: u16,
    /// The bounding box of the tile's cells, from the tile's corner: left, top, right and bottom, all inclusive.
    pub bounds: [u8; 4],
}

impl GpuTiles {
    /// Creates a GPU buffer, and adds to `batch` a copy that fills it with `values` when the batch runs.
    pub(super) fn upload<T: Pod>(&self, batch: &mut Batch, values: &[T]) -> Result<Buffer, DeviceError> {
        let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::UNIFORM;
        let buffer = self.gpu.allocating(|device| buffer(device, size_of_val(values) as u64, usage))?;
        batch.encoder.copy_buffer_to_buffer(&self.gpu.source(bytemuck::cast_slice(values))?, 0, &buffer, 0, None);
        Ok(buffer)
    }

    /// Makes a bind group with `layout`, in which `buffers` are bound whole, in order from binding 0.
    pub(super) fn group<const N: usize>(&self, layout: &BindGroupLayout, buffers: [&Buffer; N]) -> BindGroup {
        bind(&self.gpu.device, layout, buffers.map(Buffer::as_entire_binding))
    }

    /// A new storage buffer of `bytes`.
    pub(super) fn scratch(&self, bytes: u64) -> Result<Buffer, DeviceError> {
        self.gpu.allocating(|device| buffer(device, bytes, BufferUsages::STORAGE))
    }

    /// Uploads `jobs` (one edit or copy for each tile), and adds to `batch` a dispatch of each of `stages`, with a
    /// workgroup for each job. The first pipeline reads the current ping-pong copy of the board, and the second, if
    /// any, reads the other. `rows` holds the cells to paint with, or receives the copied cells.
    fn dispatch_jobs(
        &self,
        batch: &mut Batch,
        stages: &[&ComputePipeline],
        jobs: &[EditJob],
        rows: &Buffer,
    ) -> Result<(), DeviceError> {
        let buffers = self.group(&self.kernels.reads_and_writes, [&self.upload(batch, jobs)?, rows]);
        batch.begin_part(self.params);
        for (stage, side) in stages.iter().zip(&self.atlas.groups) {
            batch.dispatch(stage, side, &buffers, jobs.len() as u32);
        }
        Ok(())
    }

    /// Submits `jobs`, each an edit of one tile, and drops the cached cell counts. `brushes` holds the bitmaps to paint
    /// with: a whole tile's rows for each job and each bit of a state.
    fn change(&mut self, jobs: &[EditJob], brushes: &[TileRow]) -> Result<(), DeviceError> {
        self.tallies = None;
        self.mutating(|tiles| {
            let mut batch = tiles.batch();
            let brushes = tiles.upload(&mut batch, brushes)?;
            tiles.dispatch_jobs(&mut batch, &[&tiles.stages.change, &tiles.stages.settle], jobs, &brushes)?;
            tiles.send(batch, None)
        })
    }

    /// Sets, clears or flips `cells` on the board, as `paint` says. Missing tiles are created first, except when
    /// clearing. The cells are uploaded as whole-tile bitmaps, in submissions of bounded size.
    pub(super) fn paint_tiles(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        let mut tiles: BTreeMap<TilePos, Vec<BlockPos>> = BTreeMap::new();
        for (pos, _) in cells.blocks() {
            tiles.entry(self.directory.layout.tile(pos.origin())).or_default().push(pos);
        }
        self.interrupt();
        if paint != Paint::Unset {
            self.add(tiles.keys().copied().collect())?;
        }
        let action = match paint {
            Paint::Set => SET,
            Paint::Unset => UNSET,
            Paint::Flip => FLIP,
        };
        let mut tiles: Vec<_> = tiles.into_iter().map(|(tile, blocks)| (self.directory.find(tile), blocks)).collect();
        tiles.retain(|&(slot, _)| slot != EMPTY);
        let planes = self.atlas.planes as usize;
        for chunk in tiles.chunks(MOST_BRUSHES / planes) {
            let mut brushes = vec![TileRow::default(); chunk.len() * planes * TILE_ROWS as usize];
            for (at, rows) in brushes.chunks_mut(TILE_ROWS as usize).enumerate() {
                let (_, blocks) = &chunk[at / planes];
                for &pos in blocks {
                    let top = pos.y.rem_euclid(BLOCKS_DOWN as i64) as usize * BLOCK;
                    let column = pos.x.rem_euclid(BLOCKS_ACROSS as i64) as usize;
                    for (row, word) in rows[top..].iter_mut().zip(cells.plane(pos, at % planes)) {
                        row[column] = word;
                    }
                }
            }
            let jobs: Vec<EditJob> =
                chunk.iter().map(|&(slot, _)| EditJob { slot, action, ..EditJob::default() }).collect();
            self.change(&jobs, &brushes)?;
        }
        Ok(())
    }

    /// Replaces the cells of `area` by the random fill `soup`, which the GPU generates, or clears them if `soup` is
    /// `None`.
    pub(super) fn fill_tiles(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        self.interrupt();
        if soup.is_some() {
            self.cover(area)?;
        }
        // Clearing is a random fill in which a cell's chance of being live is 0.
        let soup = soup.copied().unwrap_or(Soup { area: *area, density: 0.0, seed: 0 });
        let job = |slot: Slot| {
            let rect = self.rect(slot);
            let part = rect.intersection(area)?;
            let from = |cell: Point| [cell.x - rect.min.x, cell.y - rect.min.y].map(|at| at as i32);
            let left = rect.min.x.wrapping_sub(soup.area.min.x);
            let top = rect.min.y.wrapping_sub(soup.area.min.y);
            Some(EditJob {
                area: bytemuck::cast([from(part.min), from(part.max)]),
                slot,
                action: FILL,
                word: (left >> 5) as u32,
                bit: left as u32 % 32,
                row: top as u32,
                threshold: soup.threshold(),
                keys: soup.keys(),
            })
        };
        let jobs: Vec<EditJob> = self.directory.within(area).into_iter().filter_map(job).collect();
        for chunk in jobs.chunks(MOST_JOBS) {
            self.change(chunk, &[TileRow::default()])?;
        }
        Ok(())
    }

    /// The cell counts and bounding box of each tile, indexed by slot. They are cached until the board changes;
    /// otherwise the GPU counts them, and this waits for the result.
    pub(super) fn tallies(&mut self) -> Result<&[TileCounts], EngineError> {
        /// How many tile slots one submission counts: a few milliseconds of work on a slow GPU.
        const SLOTS_A_SUBMISSION: u32 = 1 << 15;
        if self.tallies.is_none() {
            let slots = self.directory.slots() as u32;
            let output = self.scratch(u64::from(slots) * size_of::<TileCounts>() as u64)?;
            let buffers = self.group(&self.kernels.writes, [&output]);
            for first in (0..slots).step_by(SLOTS_A_SUBMISSION as usize) {
                let mut batch = self.batch();
                let mut params = self.params;
                params.first = first;
                params.count = SLOTS_A_SUBMISSION.min(slots - first);
                batch.begin_part(params);
                batch.dispatch(
                    &self.stages.count,
                    &self.atlas.groups[0],
                    &buffers,
                    params.count.div_ceil(STAGE_WORKGROUP),
                );
                if first + params.count < slots {
                    self.send(batch, None)?;
                } else {
                    self.tallies = Some(self.fetch(batch, &output)?);
                }
            }
        }
        Ok(self.tallies.as_deref().unwrap_or_default())
    }

    /// Reads the cells within `area` back from the GPU, a bounded number of tiles at a time, and waits for them.
    pub(super) fn copy_tiles(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let mut slots = self.directory.within(area);
        // For a copy of many tiles, count their cells first, so that the empty tiles need not be transferred.
        if slots.len() > MOST_JOBS {
            let tallies = self.tallies()?;
            slots.retain(|&slot| tallies.get(slot as usize).is_some_and(|tally| tally.count != 0));
        }
        let mut cells = Cells::new();
        let planes = self.atlas.planes as usize;
        let mut blocks: Vec<Block> = Vec::new();
        for chunk in slots.chunks(MOST_JOBS / planes) {
            let jobs: Vec<EditJob> = chunk.iter().map(|&slot| EditJob { slot, ..EditJob::default() }).collect();
            let output = self.scratch((chunk.len() * planes) as u64 * TILE_BYTES)?;
            let mut batch = self.batch();
            self.dispatch_jobs(&mut batch, &[&self.stages.copy_out], &jobs, &output)?;
            let rows: Vec<TileRow> = self.fetch(batch, &output)?;
            for (&slot, rows) in chunk.iter().zip(rows.chunks(planes * TILE_ROWS as usize)) {
                for y in 0..BLOCKS_DOWN {
                    for x in 0..BLOCKS_ACROSS {
                        let corner = self.rect(slot).min.offset((x * BLOCK) as i64, (y * BLOCK) as i64);

                        blocks.clear();
                        blocks.extend(
                            rows.chunks(TILE_ROWS as usize)
                                .map(|rows| std::array::from_fn(|row| rows[y * BLOCK + row][x])),
                        );
                        cells.add_planes(corner, &blocks, area);
                    }
                }
            }
        }
        Ok(cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("board/edit").link();
        glidefield_testing::assert_layout!(
            &source,
            "EditJob",
            EditJob { area, slot, action, word, bit, row, threshold, keys }
        );
    }
}
