//! The limits of readers and writers, each well above what real files need. `docs/formats.md` lists them.

use super::error::{Cause, ReadError};
use crate::model::{Cells, Tree};

/// The bytes in a line. RLE data may be on a line of any length.
pub const LINE: usize = 16 << 20;
/// The bytes of all comments together, counting [`COMMENT_OVERHEAD`] more for each line.
pub const COMMENTS: usize = 16 << 20;
/// What an empty comment costs in memory.
pub const COMMENT_OVERHEAD: usize = 24;
/// The digits of a generation or a position. A tree's highest level needs 1,234.
pub const DIGITS: usize = 2000;
/// The nodes of a macrocell file: 1.5 GiB of them.
pub const NODES: usize = 1 << 26;
/// The pixels of a PNG: 32,768 × 32,768.
pub const PIXELS: u128 = 1 << 30;
/// The cells, live or dead, of a saved `.cells` picture, which takes a byte for each.
pub const PICTURE: u128 = 1 << 32;
/// The cells of a saved list, which takes a line for each.
pub const LISTED: u64 = 1 << 28;
/// The folds of a sheet.
pub const FOLDS: usize = 1 << 16;
/// The layers of gzip and zip around a pattern.
pub const LAYERS: u32 = 3;
/// The bytes of an archive that must be held in memory, because it comes from a pipe or from another archive.
pub const ARCHIVE: u64 = 1 << 30;

/// Whether `packed` bytes that unpack to `plain` ones are a bomb: past 128 MiB, and more than a hundredfold.
pub fn is_bomb(packed: u64, plain: u64) -> bool {
    plain > 128 << 20 && plain / 100 > packed
}

/// The blocks of cells that a file of `stored` bytes may fill. Any file may fill 256 MiB, and each byte earns four
/// more blocks up to 2 GiB, which lets a solid 131,072² board through as RLE.
pub fn blocks(stored: u64) -> u64 {
    stored.saturating_mul(4).saturating_add(1 << 19).min(Tree::MAX_BLOCKS)
}

/// Checks that `cells` may take `more` blocks, after `read` stored bytes of a file.
pub(super) fn check_blocks(cells: &Cells, more: u64, read: u64) -> Result<(), ReadError> {
    let allowed = blocks(read);
    if more.saturating_add(cells.block_count() as u64) > allowed {
        let limit = format!(
            "the cells would take more than {} MiB, the limit for a file of this size; use macrocell",
            allowed >> 11
        );
        return Err(Cause::Limit(limit).into());
    }
    Ok(())
}
