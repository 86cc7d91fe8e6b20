//! The limits of readers and writers, each well above what real files need. `docs/formats.md` lists them.

use std::cell::Cell;

use glidefield_model::Cells;
use glidefield_process::machine;

use super::error::{Cause, ReadError};

/// The most bytes in one line of a file. RLE data are exempt, and may be on a line of any length.
pub const LINE: usize = 16 << 20;
/// The most bytes in all of a file's comments together, counting [`COMMENT_OVERHEAD`] more for each line.
pub(crate) const COMMENTS: usize = 16 << 20;
/// The bytes of memory that a comment line costs beyond its text.
pub(crate) const COMMENT_OVERHEAD: usize = 24;
/// The most bytes in all of a file's blank lines together, with the same overhead for each line as a comment has.
pub(crate) const BLANKS: usize = 256 << 20;
/// The most decimal digits in a generation or a coordinate. Coordinates in the largest quadtree need 1,234.
pub(crate) const DIGITS: usize = 2000;
/// The most quadtree nodes in a macrocell file: 1.5 GiB of them.
pub(crate) const NODES: usize = 1 << 26;
/// The most pixels in a PNG: 32,768 × 32,768.
pub(crate) const PIXELS: u128 = 1 << 30;
/// The most cells, live or dead, in a saved `.cells` picture, which takes a byte for each.
pub const PICTURE: u128 = 1 << 32;
/// The most live cells in a saved list of points, which takes a line for each.
pub const LISTED: u64 = 1 << 28;
/// The most blocks of 64 × 64 cells that a file's pattern may fill: 4 GiB of them.
pub const BLOCKS: u64 = 1 << 23;
/// The most live cells in a pattern that crosses a joined edge of its grid. The cells beyond that edge are wrapped one
/// by one.
pub(crate) const ACROSS_SEAM: u64 = 1 << 26;
/// The most cells that an Xlife file's `#I` lines may place, counting 64 more for each block of 64 × 64 cells.
pub(crate) const INCLUDED: u64 = 1 << 24;
/// The most `fold along` instructions in a paper-folding puzzle.
pub(crate) const FOLDS: usize = 1 << 16;
/// The most nested layers of gzip and zip around a pattern.
pub(crate) const LAYERS: u32 = 3;
/// The most bytes in an archive that must be held in memory, because it comes from a pipe or from another archive.
pub(crate) const ARCHIVE: u64 = 1 << 30;

/// The most bytes in a `.rule` file, and in all the `.rule` files of an archive together.
pub const RULE: u64 = 128 << 20;
/// The most lines in a `.rule` file.
pub(crate) const RULE_LINES: u64 = 1 << 21;
/// The most `@RULE` definitions embedded in one pattern file.
pub(crate) const EMBEDDED: usize = 4;
/// The most `var` lines in a rule table.
pub(crate) const VARIABLES: usize = 1 << 16;
/// The most transitions in a rule table, after expanding each variable that is repeated within a transition.
pub(crate) const TRANSITIONS: usize = 1 << 21;
/// The most steps of work to compile a rule table to a decision tree. This bounds both time and memory.
pub(crate) const TABLE_STEPS: usize = 1 << 27;
/// The most bits in the matrix by which engines search a table that has no decision tree. Every GPU can bind that many.
pub(crate) const TABLE_MATRIX_BITS: usize = 1 << 29;
/// How many blocks of 64 × 64 cells are read between two checks of free memory.
const BETWEEN_MEMORY_CHECKS: u64 = 1 << 12;

/// The bytes per stored block of 64 × 64 cells that the map of blocks allocates when it next grows.
const MAP_GROWTH_BYTES: u64 = 50;
const BOMB_MIN_BYTES: u64 = 1 << 30;
const BOMB_MIN_RATIO: u64 = 100;

/// Whether `packed` bytes that unpack to `plain` bytes are a decompression bomb: past 1 GiB, and over a hundredfold.
/// This bounds the time that a small file can take. No reader holds what it unpacks.
pub(crate) fn is_bomb(packed: u64, plain: u64) -> bool {
    plain > BOMB_MIN_BYTES && plain / BOMB_MIN_RATIO > packed
}

/// Fails unless the process has the memory to allocate `bytes` more while it reads or compiles a rule.
pub(super) fn check_room_for_rule(bytes: usize) -> Result<(), ReadError> {
    if machine::has_room(bytes as u64) && machine::can_map(bytes as u64) {
        return Ok(());
    }
    Err(past_limit!("the rule needs more memory than this process has room for"))
}

/// Fails if `cells`, plus `more` blocks of 64 × 64 cells, would exceed the limit for one file or the memory available.
/// Memory is checked only when the total has changed by thousands of blocks.
pub(super) fn check_blocks(cells: &Cells, more: u64) -> Result<(), ReadError> {
    let held = cells.block_count() as u64;
    if more.saturating_add(held) > BLOCKS {
        return Err(too_many_blocks());
    }
    thread_local! {
        /// The number of 64 × 64 blocks at this thread's last check of free memory.
        static LAST_CHECKED: Cell<u64> = const { Cell::new(0) };
    }
    if LAST_CHECKED.get().abs_diff(held + more) >= BETWEEN_MEMORY_CHECKS {
        LAST_CHECKED.set(held + more);
        // Estimate the bytes that will be allocated before memory is next checked. Most of them are for the growth of
        // the hash map that holds the blocks of 64 × 64 cells.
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
