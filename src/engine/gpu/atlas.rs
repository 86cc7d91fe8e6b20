//! The two textures that hold every tile, and the buffers that describe them. See `shaders/board/atlas.wgsl`.
//!
//! Together they are a texture atlas, in which each tile has a numbered *slot*. There are two copies, used ping-pong: a
//! pass reads one and writes the other, and then they swap. Index 0 is always the current copy. Slot 0 is always clear,
//! and stands for every tile that does not exist.

use bytemuck::{Pod, Zeroable};
use glidefield_device::{DeviceError, Gpu, bind, buffer, plain_texture};
use wgpu::{BindGroup, Buffer, BufferUsages, Device, Texture};

use super::control::Control;
use super::geometry::{FORMAT, TILE_BYTES, TILE_ROWS, WINDOW_BYTES};
use super::kernels::Kernels;
use super::params::PassParams;

/// The bytes of one entry in the GPU's list of tiles to step. An entry is a tile's slot index.
const AWAKE_ENTRY_BYTES: usize = size_of::<u32>();

/// The base-2 logarithm of the most tiles that lie side by side in one row of a tile texture.
const MAX_COLUMNS_SHIFT: u32 = 7;

/// The GPU's copy of one entry of the tile directory. `atlas.wgsl` explains the fields.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileEntry {
    pub around: [u32; 8],
    pub inside: [i32; 4],
    pub kind: u32,
    pub seam: u32,
    pub weight: u32,
    pub padding: u32,
}

/// Where a tile has cells, and where they have changed. `atlas.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileStatus {
    pub(crate) occupied: u32,
    pub changed: u32,
    pub sum: u32,
}

/// One of the two ping-pong copies of the board: a texture with the cells of every tile, and a buffer with their
/// statuses.
pub(super) struct AtlasCopy {
    pub texture: Texture,
    pub status: Buffer,
}

pub(crate) struct Atlas {
    /// The two ping-pong copies of the board. Index 0 is the current generation; index 1 is older, and is written next.
    pub(crate) sides: [AtlasCopy; 2],
    /// Bind group 0 of the shaders, in two versions: version `i` reads the board from `sides[i]` and writes the other
    /// copy.
    pub groups: [BindGroup; 2],
    /// The GPU's copy of the tile directory: one [`TileEntry`] (neighbours and edges) for each tile slot.
    pub entries: Buffer,
    pub control: Control,
    /// For each tile at a joined edge, as on a torus, the halo cells copied from the far side of the join.
    pub(crate) seams: Buffer,
    /// The list of tile slots to step, which the wake shader fills with the tiles near a recent change.
    awake: Buffer,
    /// The capacity: how many tiles the textures and buffers have room for.
    pub slots: u32,
    /// The bit planes of a tile: one for each bit of a state.
    pub planes: u32,
}

impl Atlas {
    /// The GPU bytes that room for one tile takes: its cells and status in both ping-pong copies, its directory entry,
    /// and its entry in the list of tiles to step.
    pub(crate) fn bytes_a_slot(&self) -> u64 {
        2 * (TILE_BYTES * u64::from(self.planes) + size_of::<TileStatus>() as u64)
            + size_of::<TileEntry>() as u64
            + AWAKE_ENTRY_BYTES as u64
    }

    /// The base-2 logarithm of the tiles in a row of the textures.
    pub(crate) fn columns_shift(gpu: &Gpu) -> u32 {
        (gpu.device.limits().max_texture_dimension_2d / TILE_ROWS).ilog2().min(MAX_COLUMNS_SHIFT)
    }

    /// The most tiles that an atlas can hold within the device's limits on texture sides, buffer bindings and
    /// allocations. Only whole rows of the texture count, and a tile needs room for each of its bit planes.
    pub(crate) fn max_slots(&self, gpu: &Gpu) -> u64 {
        let limits = gpu.device.limits();
        let by_sides = u64::from(limits.max_texture_dimension_2d) << Self::columns_shift(gpu);
        let by_entries = limits.max_storage_buffer_binding_size / size_of::<TileEntry>() as u64;
        // The most tiles that fit in one texture's memory. A texture is one allocation, and wgpu reports no limit on an
        // allocation except the largest buffer size, so that size is used.
        let by_bytes = limits.max_buffer_size.saturating_add(1) / TILE_BYTES;
        (by_sides.min(by_entries).min(by_bytes) >> Self::columns_shift(gpu) << Self::columns_shift(gpu))
            / u64::from(self.planes)
    }

    /// Allocates empty textures and buffers (an atlas) for at least `slots` tiles of `planes` bit planes each, rounded
    /// up to whole texture rows. If it replaces an `old` atlas, it shares that one's control and seam buffers, but
    /// copies no tiles.
    pub(super) fn new(
        gpu: &Gpu,
        kernels: &Kernels,
        slots: u32,
        planes: u32,
        old: Option<&Self>,
    ) -> Result<Self, DeviceError> {
        // The seam buffer holds cells copied across joined edges, and `sides` are the two ping-pong copies of the
        // tiles.
        let shift = Self::columns_shift(gpu);
        let rows = (slots * planes).div_ceil(1 << shift);
        let slots = (rows << shift) / planes;
        gpu.allocating(|device| {
            let by_slot = |bytes: usize| buffer(device, u64::from(slots) * bytes as u64, BufferUsages::STORAGE);
            let sides = [(); 2].map(|()| AtlasCopy {
                texture: texture(device, TILE_ROWS << shift, rows),
                status: by_slot(size_of::<TileStatus>()),
            });
            let entries = by_slot(size_of::<TileEntry>());
            let awake = by_slot(AWAKE_ENTRY_BYTES);
            let control = match old {
                Some(old) => old.control.clone(),
                None => Control::new(device, kernels),
            };
            let seams = match old {
                Some(old) => old.seams.clone(),
                None => buffer(device, WINDOW_BYTES * u64::from(planes), BufferUsages::STORAGE),
            };
            let groups = groups(device, kernels, &sides, &control, [&entries, &awake, &seams]);
            Self { sides, groups, entries, control, seams, awake, slots, planes }
        })
    }

    /// Records in `encoder` the commands that copy the tiles, statuses and directory entries of `old`, a smaller atlas
    /// (the GPU's storage for a board's tiles), into `self`.
    pub(crate) fn copy_from(&self, old: &Self, encoder: &mut wgpu::CommandEncoder) {
        // `sides` are the two ping-pong copies of the tiles.
        encoder.copy_buffer_to_buffer(&old.entries, 0, &self.entries, 0, old.entries.size());
        for (from, to) in old.sides.iter().zip(&self.sides) {
            encoder.copy_buffer_to_buffer(&from.status, 0, &to.status, 0, from.status.size());
            encoder.copy_texture_to_texture(
                from.texture.as_image_copy(),
                to.texture.as_image_copy(),
                from.texture.size(),
            );
        }
    }

    /// Replaces the buffer of cells copied across joined edges, and rebuilds the bind groups that refer to it.
    pub(crate) fn set_seams(&mut self, device: &Device, kernels: &Kernels, seams: Buffer) {
        self.groups = groups(device, kernels, &self.sides, &self.control, [&self.entries, &self.awake, &seams]);
        self.seams = seams;
    }

    /// Swaps the two ping-pong copies of the board, so that the copy just written becomes the current copy.
    pub(super) fn swap_copies(&mut self) {
        self.sides.swap(0, 1);
        self.groups.swap(0, 1);
    }
}

/// Creates a storage texture of `width` × `height` texels, each of which holds 128 cells.
pub(super) fn texture(device: &Device, width: u32, height: u32) -> Texture {
    use wgpu::TextureUsages as Usages;
    let usage = Usages::STORAGE_BINDING | Usages::COPY_SRC | Usages::COPY_DST;
    device.create_texture(&plain_texture("board", [width, height], FORMAT, usage))
}

/// Makes the two versions of the shaders' bind group 0. The first reads the board from `sides[0]` and writes
/// `sides[1]`, and the second does the reverse. `entries` is the tile directory, `awake` the list of tiles to step, and
/// `seams` the cells copied across joined edges.
fn groups(
    device: &Device,
    kernels: &Kernels,
    sides: &[AtlasCopy; 2],
    control: &Control,
    [entries, awake, seams]: [&Buffer; 3],
) -> [BindGroup; 2] {
    use wgpu::BindingResource::{Buffer, TextureView};
    let views = [0, 1].map(|side| sides[side].texture.create_view(&Default::default()));
    [(0, 1), (1, 0)].map(|(from, to)| {
        let size = wgpu::BufferSize::new(size_of::<PassParams>() as u64);
        let params = Buffer(wgpu::BufferBinding { buffer: &control.params, offset: 0, size });
        let buffers = [entries, &sides[from].status, &sides[to].status, awake, seams, &control.reports]
            .map(|buffer| buffer.as_entire_binding());
        let first = [params, TextureView(&views[from]), TextureView(&views[to])];
        bind(device, &kernels.atlas, first.into_iter().chain(buffers))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = glidefield_shaders::Shader::new("board/wake").link();
        glidefield_testing::assert_layout!(&source, "TileEntry", TileEntry { around, inside, kind, seam, weight });
        glidefield_testing::assert_layout!(&source, "TileStatus", TileStatus { occupied, changed, sum });
    }
}
