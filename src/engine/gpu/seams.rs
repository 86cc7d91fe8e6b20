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

/// The strips that the GPU has been given.
pub(crate) struct SentStrips {
    pub group: wgpu::BindGroup,
    pub count: u32,
}

#[derive(Default)]
pub(crate) struct Seams {
    /// The strips of each tile at a seam. Windows are numbered in this order, from 1.
    pub strips: BTreeMap<Slot, Vec<Strip>>,
    /// Whether tiles have come or gone since the strips were sent.
    pub(crate) stale: bool,
    /// The strips on the GPU, if there are any.
    pub sent: Option<SentStrips>,
    /// Whether the windows have been cleared since the last whole pass, and so cannot tell what has changed.
    pub cleared: bool,
}

impl Seams {
    fn window_bytes(&self, planes: u32) -> u64 {
        (self.strips.len() as u64 + 1) * WINDOW_BYTES * u64::from(planes)
    }
}

impl GpuTiles {
    /// Refuses a board whose strips or windows would not fit in a buffer, in a dispatch, or in the GPU's memory.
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

    /// Sends the strips if they have changed, and gives each tile at a seam a clear window.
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

/// `PackedStrip` in `seam.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct PackedStrip {
    plane: u32,
    place: u32,
    word: u32,
    seen_by: Slot,
}

/// Packs one bit plane of a strip. `source` and `window` count planes, over all slots and over all windows.
fn pack(strip: &Strip, source: u32, window: u32, seen_by: Slot) -> PackedStrip {
    // The western halo wraps round to the end of the row.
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
