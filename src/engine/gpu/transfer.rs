//! Cells and counts on their way to and from the GPU: edits, copies and tallies.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use wgpu::{BindGroup, Buffer, BufferUsages, ComputePipeline};

use super::GpuTiles;
use super::atlas::{TILE_BYTES, TILE_ROWS, buffer};
use crate::device::bind;
use crate::engine::EngineError;
use crate::engine::tiled::{EMPTY, Slot, TilePos};
use crate::model::{BLOCK, Block, BlockPos, Cells, Paint, Point, Rect, Soup};

/// Tiles a submission: 8 MiB of cells.
const BATCH: usize = 2048;

/// `Job` in `edit.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Job {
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
type Row = [u64; 2];

/// What `count.wgsl` finds in a tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    pub count: u32,
    /// The first column and row, and the last.
    pub bounds: [u8; 4],
}

impl GpuTiles {
    pub(super) fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer, EngineError> {
        let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::UNIFORM;
        let buffer = self.gpu.allocating(|device| buffer(device, size_of_val(values) as u64, usage))?;
        self.gpu.write(&buffer, 0, values);
        Ok(buffer)
    }

    /// The first `count` values of a buffer, once all that has been submitted is done.
    pub(super) fn download<T: Pod>(&self, from: &Buffer, count: usize) -> Result<Vec<T>, EngineError> {
        let staging = self.gpu.allocating(|_| self.gpu.staging((count * size_of::<T>()) as u64))?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(from, 0, &staging, 0, staging.size());
        Ok(self.gpu.read_back(encoder, &staging)?)
    }

    /// Group 1 of a stage that reads one buffer and writes another.
    pub(super) fn pair(&self, input: &Buffer, output: &Buffer) -> BindGroup {
        bind(&self.gpu.device, &self.kernels.pair, [input.as_entire_binding(), output.as_entire_binding()])
    }

    fn scratch(&self, bytes: u64) -> Result<Buffer, EngineError> {
        Ok(self.gpu.allocating(|device| buffer(device, bytes, BufferUsages::STORAGE))?)
    }

    /// Runs each stage on the slots from `first`, the first stage reading the current side and the second the other.
    fn run(
        &self,
        stages: &[&ComputePipeline],
        pair: &BindGroup,
        groups: u32,
        (first, count): (u32, u32),
    ) -> Result<(), EngineError> {
        let mut work = self.work;
        (work.first, work.count) = (first, count);
        self.gpu.write(&self.atlas.work, 0, &[work]);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (stage, side) in stages.iter().zip(&self.atlas.groups) {
            pass.set_pipeline(stage);
            pass.set_bind_group(0, side, &[0]);
            pass.set_bind_group(1, pair, &[]);
            pass.dispatch_workgroups(groups, 1, 1);
        }
        drop(pass);
        Ok(self.gpu.wait(self.gpu.submit(encoder))?)
    }

    fn change(&mut self, jobs: &[Job], brushes: &[Row]) -> Result<(), EngineError> {
        self.tallies = None;
        let pair = self.pair(&self.upload(jobs)?, &self.upload(brushes)?);
        self.run(&[&self.kernels.change, &self.kernels.settle], &pair, jobs.len() as u32, (0, 0))
    }

    pub(super) fn paint_tiles(&mut self, cells: &Cells, paint: Paint) -> Result<(), EngineError> {
        let mut tiles: BTreeMap<TilePos, Vec<(BlockPos, &Block)>> = BTreeMap::new();
        for (pos, block) in cells.blocks() {
            tiles.entry(self.directory.layout.tile(pos.origin())).or_default().push((pos, block));
        }
        self.pace.interrupt();
        if paint != Paint::Unset {
            self.add(tiles.keys().copied().collect())?;
        }
        let action = [Paint::Set, Paint::Unset, Paint::Flip].iter().position(|&each| each == paint).unwrap_or(0) as u32;
        let tiles: Vec<_> = tiles
            .into_iter()
            .map(|(tile, blocks)| (self.directory.find(tile), blocks))
            .filter(|tile| tile.0 != EMPTY)
            .collect();
        for batch in tiles.chunks(BATCH) {
            let mut brushes = vec![Row::default(); batch.len() * TILE_ROWS as usize];
            for ((_, blocks), rows) in batch.iter().zip(brushes.chunks_mut(TILE_ROWS as usize)) {
                for (pos, block) in blocks {
                    let rows = &mut rows[(pos.y & 3) as usize * BLOCK..];
                    rows.iter_mut().zip(*block).for_each(|(row, &word)| row[(pos.x & 1) as usize] = word);
                }
            }
            let jobs: Vec<Job> = batch.iter().map(|&(slot, _)| Job { slot, action, ..Job::default() }).collect();
            self.change(&jobs, &brushes)?;
        }
        Ok(())
    }

    pub(super) fn fill_tiles(&mut self, area: &Rect, soup: Option<&Soup>) -> Result<(), EngineError> {
        const FILL: u32 = 3;
        self.pace.interrupt();
        if soup.is_some() {
            self.cover(area)?;
        }
        let soup = soup.copied().unwrap_or(Soup { area: *area, density: 0.0, seed: 0 });
        let job = |slot: Slot| {
            let rect = self.rect(slot);
            let part = rect.intersection(area)?;
            let from = |cell: Point| [cell.x - rect.min.x, cell.y - rect.min.y].map(|at| at as i32);
            let (left, top) = (rect.min.x.wrapping_sub(soup.area.min.x), rect.min.y.wrapping_sub(soup.area.min.y));
            Some(Job {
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
        let jobs: Vec<Job> = self.directory.within(area).into_iter().filter_map(job).collect();
        jobs.chunks(BATCH).try_for_each(|batch| self.change(batch, &[Row::default()]))
    }

    /// The tally of each slot, counted afresh only if the board has changed.
    pub(super) fn tallies(&mut self) -> Result<&[Tally], EngineError> {
        /// Slots a submission: a few milliseconds on a slow card.
        const PART: u32 = 1 << 15;
        if self.tallies.is_none() {
            let slots = self.directory.slots() as u32;
            let output = self.scratch(u64::from(slots) * size_of::<Tally>() as u64)?;
            let pair = self.pair(&self.tracked_count, &output);
            for first in (0..slots).step_by(PART as usize) {
                let count = PART.min(slots - first);
                self.run(&[&self.kernels.count], &pair, count.div_ceil(64), (first, count))?;
            }
            self.tallies = Some(self.download(&output, slots as usize)?);
        }
        Ok(self.tallies.as_deref().unwrap_or_default())
    }

    pub(super) fn copy_tiles(&mut self, area: &Rect) -> Result<Cells, EngineError> {
        let mut slots = self.directory.within(area);
        if slots.len() > BATCH {
            let tallies = self.tallies()?;
            slots.retain(|&slot| tallies.get(slot as usize).is_some_and(|tally| tally.count != 0));
        }
        let mut cells = Cells::new();
        for batch in slots.chunks(BATCH) {
            let jobs: Vec<Job> = batch.iter().map(|&slot| Job { slot, ..Job::default() }).collect();
            let output = self.scratch(batch.len() as u64 * TILE_BYTES)?;
            self.run(&[&self.kernels.copy_out], &self.pair(&self.upload(&jobs)?, &output), jobs.len() as u32, (0, 0))?;
            let rows: Vec<Row> = self.download(&output, batch.len() * TILE_ROWS as usize)?;
            for (&slot, rows) in batch.iter().zip(rows.chunks(TILE_ROWS as usize)) {
                for (x, y) in (0..4).flat_map(|y| [(0, y), (1, y)]) {
                    let corner = self.rect(slot).min.offset((x * BLOCK) as i64, (y * BLOCK) as i64);
                    let mask = Cells::block_mask(corner, area);
                    cells.paint_block(
                        corner,
                        &std::array::from_fn(|row| rows[y * BLOCK + row][x] & mask[row]),
                        Paint::Set,
                    );
                }
            }
        }
        Ok(cells)
    }
}
