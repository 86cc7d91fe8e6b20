//! The sizes of a tile and of its window, and its weight in a fingerprint.
//!
//! The sizes must agree with `shaders/board/atlas.wgsl`.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::tiled::TilePos;

/// The format of the textures that store tiles. One texel holds one row of a tile: 128 cells, a bit each.
pub(super) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
pub(super) const TEXEL_BYTES: u64 = 16;

pub(super) const TILE_WIDTH: u32 = 128;
pub(super) const TILE_ROWS: u32 = 256;
/// The bytes that a tile takes in one texture, at one bit a cell. More states need this much for each bit of a state.
pub(super) const TILE_BYTES: u64 = TILE_ROWS as u64 * TEXEL_BYTES;

/// The rows that are loaded to step a tile: its own 256, and a halo of 16 above and 16 below.
pub(super) const WINDOW_ROWS: u32 = 288;
/// The 32-bit words in a row of a tile with its halo: four for the tile, and one for the 16 cells on each side.
pub(super) const WINDOW_ROW_WORDS: u32 = 5;
pub(super) const WINDOW_BYTES: u64 = WINDOW_ROWS as u64 * WINDOW_ROW_WORDS as u64 * 4;

/// An odd number hashed from a tile's position. The board's fingerprint (a hash used to notice repeats) is the sum of
/// each tile's checksum times this number.
pub(super) fn fingerprint_weight(tile: TilePos) -> u32 {
    FxBuildHasher.hash_one(tile) as u32 | 1
}
