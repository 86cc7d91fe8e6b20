//! The limits of readers and writers, each well above what real files need. `docs/formats.md` lists them.

use std::cell::Cell;

use glidefield_model::Cells;
use glidefield_process::machine;

use super::error::{Cause, ReadError};

/// The bytes in a line. RLE data may be on a line of any length.
pub const LINE: usize = 16 << 20;
/// The bytes of all comments together, counting [`COMMENT_OVERHEAD`] more for each line.
pub(crate) const COMMENTS: usize = 16 << 20;
/// What an empty comment costs in memory.
pub(crate) const COMMENT_OVERHEAD: usize = 24;
/// The bytes of all blank lines together, counted as comments are.
pub(crate) const BLANKS: usize = 256 << 20;
/// The digits of a generation or a position. A tree's highest level needs 1,234.
pub(crate) const DIGITS: usize = 2000;
/// The nodes of a macrocell file: 1.5 GiB of them.
pub(crate) const NODES: usize = 1 << 26;
/// The pixels of a PNG: 32,768 × 32,768.
pub(crate) const PIXELS: u128 = 1 << 30;
/// The cells, live or dead, of a saved `.cells` picture, which takes a byte for each.
pub const PICTURE: u128 = 1 << 32;
/// The cells of a saved list, which takes a line for each.
pub const LISTED: u64 = 1 << 28;
/// The 64 × 64 blocks that a file's cells may fill: 4 GiB of them.
pub const BLOCKS: u64 = 1 << 23;
/// The cells of a pattern that lies across a joined edge of its grid. Those beyond the edge are moved one by one.
pub(crate) const ACROSS_SEAM: u64 = 1 << 26;
/// The cells that the blocks of an Xlife file may place, counting 64 more for each 64 × 64 square.
pub(crate) const INCLUDED: u64 = 1 << 24;
/// The folds of a sheet.
pub(crate) const FOLDS: usize = 1 << 16;
/// The layers of gzip and zip around a pattern.
pub(crate) const LAYERS: u32 = 3;
/// The bytes of an archive that must be held in memory, because it comes from a pipe or from another archive.
pub(crate) const ARCHIVE: u64 = 1 << 30;

/// The bytes of a rule's file, and of all those in an archive.
pub const RULE: u64 = 128 << 20;
/// The lines of a rule's file.
pub(crate) const RULE_LINES: u64 = 1 << 21;
/// The rules in one pattern.
pub(crate) const EMBEDDED: usize = 4;
/// The definitions of variables in a table.
pub(crate) const VARIABLES: usize = 1 << 16;
/// The transitions of a table, with one for each choice of its bound variables.
pub(crate) const TRANSITIONS: usize = 1 << 21;
/// The steps in which a table must become a decision tree, which bound both time and memory.
pub(crate) const TABLE_STEPS: usize = 1 << 27;
/// The blocks that are read between two checks of the memory that is left.
const BETWEEN_MEMORY_CHECKS: u64 = 1 << 12;

/// The bytes, for each block that it holds, that the map of blocks takes when it next grows.
const MAP_GROWTH_BYTES: u64 = 50;
const BOMB_MIN_BYTES: u64 = 1 << 30;
const BOMB_MIN_RATIO: u64 = 100;

/// Whether `packed` bytes that unpack to `plain` ones are a bomb: past 1 GiB, and more than a hundredfold. This bounds
/// the time that a small file can take. No reader holds what it unpacks.
pub(crate) fn is_bomb(packed: u64, plain: u64) -> bool {
    plain > BOMB_MIN_BYTES && plain / BOMB_MIN_RATIO > packed
}

/// Checks that the process has room for `bytes` more of a rule.
pub(super) fn check_room_for_rule(bytes: usize) -> Result<(), ReadError> {
    if machine::has_room(bytes as u64) && machine::can_map(bytes as u64) {
        return Ok(());
    }
    Err(past_limit!("the rule needs more memory than this process has room for"))
}

/// Checks that `cells` may take `more` blocks.
pub(super) fn check_blocks(cells: &Cells, more: u64) -> Result<(), ReadError> {
    let held = cells.block_count() as u64;
    if more.saturating_add(held) > BLOCKS {
        return Err(too_many_blocks());
    }
    thread_local! {
        /// The blocks that were held when the machine was last asked.
        static LAST_CHECKED: Cell<u64> = const { Cell::new(0) };
    }
    if LAST_CHECKED.get().abs_diff(held + more) >= BETWEEN_MEMORY_CHECKS {
        LAST_CHECKED.set(held + more);
        // Most of the next allocation is the growth of the map of blocks.
        let next = (more + BETWEEN_MEMORY_CHECKS) * Cells::BYTES_A_BLOCK + held * MAP_GROWTH_BYTES;
        let all = (held + more) * Cells::BYTES_A_BLOCK;
        if !machine::is_surely_there(all.into()) && (all > machine::memory() / 8 * 7 || !machine::can_map(next)) {
            let limit = format!("the cells take more than {} MiB, all that this process has room for", all >> 20);
            return Err(Cause::Limit(limit).into());
        }
    }
    Ok(())
}

pub(super) fn too_many_blocks() -> ReadError {
    past_limit!("the cells would take more than 4096 MiB, which only a macrocell file may hold")
}
