//! The strips that `seam.wgsl` copies across joins before each pass.

use std::collections::BTreeMap;

use wgpu::BufferUsages;

use super::GpuTiles;
use super::atlas::buffer;
use super::shader::WINDOW_ROWS;
use crate::engine::tiled::{EMPTY, HALO, Slot, Strip};
use crate::engine::{EngineError, EngineKind};

/// A tile's window: five words a row.
pub const WINDOW_BYTES: u64 = WINDOW_ROWS as u64 * 5 * 4;

#[derive(Default)]
pub struct Seams {
    /// The strips of each tile at a seam. Windows are numbered in this order, from 1.
    pub strips: BTreeMap<Slot, Vec<Strip>>,
    /// Whether tiles have come or gone since the strips were sent.
    pub stale: bool,
    /// The strips on the GPU, and their number.
    pub sent: Option<(wgpu::BindGroup, u32)>,
}

impl GpuTiles {
    /// Sends the strips if they have changed, and gives each tile at a seam its window.
    pub(super) fn send_seams(&mut self) -> Result<(), EngineError> {
        if !self.seams.stale {
            return Ok(());
        }
        let mut packed: Vec<[u32; 3]> = Vec::new();
        for (window, strips) in (1..).zip(self.seams.strips.values()) {
            packed.extend(
                strips
                    .iter()
                    .map(|strip| pack(strip, self.directory.find(strip.source), window))
                    .filter(|strip| strip[0] != EMPTY),
            );
        }
        let windows = (self.seams.strips.len() as u64 + 1) * WINDOW_BYTES;
        let limits = self.gpu.device.limits();
        let most_strips = limits.max_compute_workgroups_per_dimension as usize * 64;
        if windows.max(size_of_val(&packed[..]) as u64) > limits.max_storage_buffer_binding_size
            || packed.len() > most_strips
        {
            return Err(EngineError::Unsupported {
                engine: EngineKind::Gpu,
                what: "join edges this long; use the simd engine",
            });
        }
        if windows > self.atlas.seams.size() {
            let seams = self.gpu.allocating(|device| buffer(device, windows, BufferUsages::STORAGE))?;
            self.atlas.set_seams(&self.gpu.device, &self.kernels, seams);
        }
        self.seams.sent = None;
        if !packed.is_empty() {
            let strips = self.upload(&packed)?;
            self.seams.sent = Some((self.pair(&strips, &self.tracked_count), packed.len() as u32));
        }
        self.stale.extend(self.seams.strips.keys());
        self.seams.stale = false;
        Ok(())
    }
}

/// `Strip` in `seam.wgsl`.
fn pack(strip: &Strip, source: Slot, window: u32) -> [u32; 3] {
    let (x, y) = (i32::from(strip.to.0).rem_euclid(160) as u32, (i32::from(strip.to.1) + HALO as i32) as u32);
    let place = u32::from_le_bytes([strip.from.0 as u8, strip.from.1 as u8, strip.length, x as u8 % 32]);
    [source, place, (window * WINDOW_ROWS + y) * 5 + x / 32]
}
