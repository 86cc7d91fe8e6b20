//! Joined edges, as on a torus: the strips of cells that `seam.wgsl` copies across before each pass.
//!
//! A tile at a join, or *seam*, cannot load all of its halo from the tiles around it. So it has a *window* in a buffer,
//! into which strips of cells from the far side are copied, and which the step kernel lays over the halo. These are the
//! ghost cells of a halo exchange. The strips name slots, so they must be sent again whenever a tile at an edge comes
//! or goes.

use std::collections::BTreeMap;

use glidefield_device::DeviceError;

use super::GpuTiles;
use super::batch::Batch;
use super::geometry::{WINDOW_BYTES, WINDOW_ROW_WORDS, WINDOW_ROWS};
use super::kernels::STAGE_WORKGROUP;
use crate::tiled::{EMPTY, HALO, Slot, Strip, TileBackend};
use crate::{EngineError, EngineKind, check_gpu_budget};

/// The uploaded list of strips (runs of cells to copy across joined edges): its bind group and its length.
pub(crate) struct SentStrips {
    pub group: wgpu::BindGroup,
    pub count: u32,
}

#[derive(Default)]
pub(crate) struct Seams {
    /// For each tile at a joined edge, the runs of cells to copy into its halo from the far side. The tiles' halo
    /// buffers (windows) are numbered in this order, from 1.
    pub strips: BTreeMap<Slot, Vec<Strip>>,
    /// Whether tiles at a joined edge have been added or freed, so that `strips` must be uploaded again.
    pub(crate) stale: bool,
    /// The uploaded list of cell runs to copy across joined edges. `None` if there is nothing to copy.
    pub sent: Option<SentStrips>,
    /// Whether the halo buffers at joined edges have been zeroed since the board was last stepped. If so the buffers
    /// cannot show what has changed, so the tiles at those edges must be stepped regardless.
    pub cleared: bool,
}

impl Seams {
    /// The bytes of the halo buffers for all tiles at joined edges, plus buffer 0, which is always clear.
    fn window_bytes(&self, planes: u32) -> u64 {
        (self.strips.len() as u64 + 1) * WINDOW_BYTES * u64::from(planes)
    }
}

impl GpuTiles {
    /// Checks that the cells which cross joined edges (as on a torus) can be copied: the list of them and the halo
    /// buffers that receive them must fit the device's limits on buffers and dispatches, and its memory budget. Does
    /// nothing if those edges' tiles have not changed.
    pub(super) fn check_seams(&self) -> Result<(), EngineError> {
        if !self.seams.stale {
            return Ok(());
        }
        let limits = self.gpu.device.limits();
        let strips = self.seams.strips.values().flatten().filter(|strip| self.directory.find(strip.source) != EMPTY);
        let strips = strips.count() as u64 * u64::from(self.atlas.planes);
        if self.seams.window_bytes(self.atlas.planes).max(strips * size_of::<PackedStrip>() as u64)
            > limits.max_storage_buffer_binding_size
            || strips > u64::from(limits.max_compute_workgroups_per_dimension) * u64::from(STAGE_WORKGROUP)
        {
            let what = "join edges this long; use the simd engine";
            return Err(EngineError::Unsupported { engine: EngineKind::Gpu, what });
        }
        let windows = self.seams.window_bytes(self.atlas.planes);
        if windows > self.atlas.seams.size() {
            check_gpu_budget(&self.gpu, windows.into(), self.memory())?;
        }
        Ok(())
    }

    /// If tiles at joined edges have changed, adds to `batch` an upload of the strips (runs of cells to copy across
    /// those edges). Also zeroes the halo buffers that receive the strips, and enlarges them if needed.
    pub(super) fn send_seams(&mut self, batch: &mut Batch) -> Result<(), DeviceError> {
        if !self.seams.stale {
            return Ok(());
        }
        let mut packed: Vec<PackedStrip> = Vec::new();
        for (window, (&slot, strips)) in (1..).zip(&self.seams.strips) {
            let planes = self.atlas.planes;
            for strip in strips {
                let source = self.directory.find(strip.source);
                if source == EMPTY {
                    continue;
                }
                packed.extend((0..planes).map(|bit| pack(strip, source * planes + bit, window * planes + bit, slot)));
            }
        }
        if self.seams.window_bytes(self.atlas.planes) > self.atlas.seams.size() {
            let seams = self.scratch(self.seams.window_bytes(self.atlas.planes))?;
            self.atlas.set_seams(&self.gpu.device, &self.kernels, seams);
        }
        batch.encoder.clear_buffer(&self.atlas.seams, 0, None);
        self.seams.sent = None;
        if !packed.is_empty() {
            let strips = self.upload(batch, &packed)?;
            self.seams.sent =
                Some(SentStrips { group: self.group(&self.kernels.reads, [&strips]), count: packed.len() as u32 });
        }
        self.stale.extend(self.seams.strips.keys());
        self.seams.stale = false;
        self.seams.cleared = true;
        Ok(())
    }
}

/// One run of cells to copy across a joined edge, laid out as `PackedStrip` in `seam.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct PackedStrip {
    plane: u32,
    place: u32,
    word: u32,
    seen_by: Slot,
}

/// Encodes for the shader one bit plane of `strip`, a run of cells to copy across a joined edge. `source` is the plane
/// to read and `window` the halo buffer's plane to write, each as index × planes + bit. `seen_by` is the tile that
/// receives the cells.
fn pack(strip: &Strip, source: u32, window: u32, seen_by: Slot) -> PackedStrip {
    // Convert the column to a position in the buffer that holds a tile's border cells. A negative column, west of the
    // tile, is stored at the end of the buffer's row.
    let x = i32::from(strip.to.0).rem_euclid(32 * WINDOW_ROW_WORDS as i32) as u32;
    let y = (i32::from(strip.to.1) + HALO as i32) as u32;
    let place = u32::from_le_bytes([strip.from.0 as u8, strip.from.1 as u8, strip.length, x as u8 % 32]);
    PackedStrip { plane: source, place, word: (window * WINDOW_ROWS + y) * WINDOW_ROW_WORDS + x / 32, seen_by }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("board/seam").link();
        glidefield_testing::assert_layout!(&source, "PackedStrip", PackedStrip { plane, place, word, seen_by });
    }
}
