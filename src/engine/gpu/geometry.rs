//! The sizes of a tile and of its window, and its weight in a fingerprint.
//!
//! The sizes must agree with `shaders/board/atlas.wgsl`.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::tiled::TilePos;

/// One texel holds one row of a tile: 128 cells, a bit each.
pub(super) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
pub(super) const TEXEL_BYTES: u64 = 16;

pub(super) const TILE_WIDTH: u32 = 128;
pub(super) const TILE_ROWS: u32 = 256;
/// The bytes of one copy of one bit plane of a tile.
pub(super) const TILE_BYTES: u64 = TILE_ROWS as u64 * TEXEL_BYTES;

/// The rows of a window, which is a tile together with its halo.
pub(super) const WINDOW_ROWS: u32 = 288;
/// The 32-bit words in a row of a window: four for the tile, and one for the halo on both sides.
pub(super) const WINDOW_ROW_WORDS: u32 = 5;
pub(super) const WINDOW_BYTES: u64 = WINDOW_ROWS as u64 * WINDOW_ROW_WORDS as u64 * 4;

/// The odd number by which a tile's checksum is multiplied in the board's fingerprint.
pub(super) fn fingerprint_weight(tile: TilePos) -> u32 {
    FxBuildHasher.hash_one(tile) as u32 | 1
}
