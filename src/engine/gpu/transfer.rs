//! Cells and counts on their way to and from the GPU: edits, copies and tallies.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, bind, buffer};
use glidefield_model::{BLOCK, Block, BlockPos, Cells, Paint, Point, Rect, Soup};
use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, ComputePipeline};

use super::GpuTiles;
use super::atlas::{TILE_BYTES, TILE_ROWS};
use super::batch::Batch;
use crate::EngineError;
use crate::tiled::{EMPTY, Slot, TilePos};

/// Planes of tiles a submission: 8 MiB of cells.
const MOST_JOBS: usize = 2048;

/// Planes of tiles in one upload: 2 MiB. Up to three are on their way at once, in a heap that may be small and that every
/// program shares.
const MOST_BRUSHES: usize = 512;

/// `EditJob` in `edit.wgsl`.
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

/// A row of a tile: one word of each of its two columns of blocks.
type TileRow = [u64; 2];

/// What `count.wgsl` finds in a tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileCounts {
    pub count: u16,
    /// Of the cells in odd states.
    pub odd: u16,
    /// The first column and row, and the last.
    pub bounds: [u8; 4],
}

impl GpuTiles {
    /// A buffer into which `batch` puts `values`.
    pub(super) fn upload<T: Pod>(&self, batch: &mut Batch, values: &[T]) -> Result<Buffer, DeviceError> {
        let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::UNIFORM;
        let buffer = self.gpu.allocating(|device| buffer(device, size_of_val(values) as u64, usage))?;
        batch.encoder.copy_buffer_to_buffer(&self.gpu.source(bytemuck::cast_slice(values))?, 0, &buffer, 0, None);
        Ok(buffer)
    }

    /// Group 1 of a stage.
    pub(super) fn group<const N: usize>(&self, layout: &BindGroupLayout, buffers: [&Buffer; N]) -> BindGroup {
        bind(&self.gpu.device, layout, buffers.map(Buffer::as_entire_binding))
    }

    pub(super) fn scratch(&self, bytes: u64) -> Result<Buffer, DeviceError> {
        self.gpu.allocating(|device| buffer(device, bytes, BufferUsages::STORAGE))
    }

    /// Adds each stage to `batch` for all `jobs`, the first stage reading the current side and the second the other.
    fn dispatch_jobs(
        &self,
        batch: &mut Batch,
        stages: &[&ComputePipeline],
        jobs: &[EditJob],
        rows: &Buffer,
    ) -> Result<(), DeviceError> {
        let buffers = self.group(&self.kernels.reads_and_writes, [&self.upload(batch, jobs)?, rows]);
        batch.begin_part(self.work);
        for (stage, side) in stages.iter().zip(&self.atlas.groups) {
            batch.dispatch(stage, side, &buffers, jobs.len() as u32);
        }
        Ok(())
    }

    fn change(&mut self, jobs: &[EditJob], brushes: &[TileRow]) -> Result<(), DeviceError> {
        self.tallies = None;
        self.changing(|tiles| {
            let mut batch = tiles.batch();
            let brushes = tiles.upload(&mut batch, brushes)?;
            tiles.dispatch_jobs(&mut batch, &[&tiles.stages.change, &tiles.stages.settle], jobs, &brushes)?;
            tiles.send(batch, None)
        })
    }

    pub(super) fn paint_tiles(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        let mut tiles: BTreeMap<TilePos, Vec<BlockPos>> = BTreeMap::new();
        for (pos, _) in cells.blocks() {
            tiles.entry(self.directory.layout.tile(pos.origin())).or_default().push(pos);
        }
        self.interrupt();
        if paint != Paint::Unset {
            self.add(tiles.keys().copied().collect())?;
        }
        let action = [Paint::Set, Paint::Unset, Paint::Flip].iter().position(|&each| each == paint).unwrap_or(0) as u32;
        let mut tiles: Vec<_> = tiles.into_iter().map(|(tile, blocks)| (self.directory.find(tile), blocks)).collect();
        tiles.retain(|tile| tile.0 != EMPTY);
        let planes = self.atlas.planes as usize;
        for some in tiles.chunks(MOST_BRUSHES / planes) {
            let mut brushes = vec![TileRow::default(); some.len() * planes * TILE_ROWS as usize];
            for (at, rows) in brushes.chunks_mut(TILE_ROWS as usize).enumerate() {
                for &pos in &some[at / planes].1 {
                    let rows = &mut rows[(pos.y & 3) as usize * BLOCK..];
                    rows.iter_mut()
                        .zip(cells.plane(pos, at % planes))
                        .for_each(|(row, word)| row[(pos.x & 1) as usize] = word);
                }
            }
            let jobs: Vec<EditJob> =
                some.iter().map(|&(slot, _)| EditJob { slot, action, ..EditJob::default() }).collect();
            self.change(&jobs, &brushes)?;
        }
        Ok(())
    }

    pub(super) fn fill_tiles(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        const FILL: u32 = 3;
        self.interrupt();
        if soup.is_some() {
            self.cover(area)?;
        }
        let soup = soup.copied().unwrap_or(Soup { area: *area, density: 0.0, seed: 0 });
        let job = |slot: Slot| {
            let rect = self.rect(slot);
            let part = rect.intersection(area)?;
            let from = |cell: Point| [cell.x - rect.min.x, cell.y - rect.min.y].map(|at| at as i32);
            let (left, top) = (rect.min.x.wrapping_sub(soup.area.min.x), rect.min.y.wrapping_sub(soup.area.min.y));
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
        Ok(jobs.chunks(MOST_JOBS).try_for_each(|some| self.change(some, &[TileRow::default()]))?)
    }

    /// The tally of each slot, counted afresh only if the board has changed.
    pub(super) fn tallies(&mut self) -> Result<&[TileCounts], EngineError> {
        /// Slots a submission: a few milliseconds on a slow GPU.
        const PART: u32 = 1 << 15;
        if self.tallies.is_none() {
            let slots = self.directory.slots() as u32;
            let output = self.scratch(u64::from(slots) * size_of::<TileCounts>() as u64)?;
            let buffers = self.group(&self.kernels.writes, [&output]);
            for first in (0..slots).step_by(PART as usize) {
                let (mut batch, mut work) = (self.batch(), self.work);
                (work.first, work.count) = (first, PART.min(slots - first));
                batch.begin_part(work);
                batch.dispatch(&self.stages.count, &self.atlas.groups[0], &buffers, work.count.div_ceil(64));
                if first + work.count < slots {
                    self.send(batch, None)?;
                } else {
                    self.tallies = Some(self.fetch(batch, &output)?);
                }
            }
        }
        Ok(self.tallies.as_deref().unwrap_or_default())
    }

    pub(super) fn copy_tiles(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let mut slots = self.directory.within(area);
        if slots.len() > MOST_JOBS {
            let tallies = self.tallies()?;
            slots.retain(|&slot| tallies.get(slot as usize).is_some_and(|tally| tally.count != 0));
        }
        let (mut cells, planes) = (Cells::new(), self.atlas.planes as usize);
        let mut blocks: Vec<Block> = Vec::new();
        for some in slots.chunks(MOST_JOBS / planes) {
            let jobs: Vec<EditJob> = some.iter().map(|&slot| EditJob { slot, ..EditJob::default() }).collect();
            let output = self.scratch((some.len() * planes) as u64 * TILE_BYTES)?;
            let mut batch = self.batch();
            self.dispatch_jobs(&mut batch, &[&self.stages.copy_out], &jobs, &output)?;
            let rows: Vec<TileRow> = self.fetch(batch, &output)?;
            for (&slot, rows) in some.iter().zip(rows.chunks(planes * TILE_ROWS as usize)) {
                for (x, y) in (0..4).flat_map(|y| [(0, y), (1, y)]) {
                    let corner = self.rect(slot).min.offset((x * BLOCK) as i64, (y * BLOCK) as i64);

                    blocks.clear();
                    blocks.extend(
                        rows.chunks(TILE_ROWS as usize).map(|rows| std::array::from_fn(|row| rows[y * BLOCK + row][x])),
                    );
                    cells.add_planes(corner, &blocks, area);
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
