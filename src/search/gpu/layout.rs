//! The numbers and the structures that the CPU shares with `shaders/search/shared.wgsl`, which describes them.

use bytemuck::{Pod, Zeroable};
use glidefield_analysis::{Arena, LOOK};

use crate::PATIENCE;

/// The cells along a side of a tile, the square unit in which the GPU stores and steps a soup.
pub(super) const SIDE: i64 = 24;
/// The tiles (of 24 × 24 cells) along a side of one soup's board on the GPU. The tiles at the rim stay empty.
pub(crate) const ACROSS: i64 = 44;
/// The column, and the row, of the GPU's board at which a soup's cell (0, 0) lies. This position puts a 16 × 16 soup
/// and a margin of four cells within one tile.
pub(crate) const ORIGIN: i64 = ACROSS / 2 * SIDE + 4;
/// The stepping dispatches, of four generations each, between two checks of a soup for escaping spaceships and for
/// having settled.
pub(crate) const PASSES: u32 = LOOK as u32 / 4;
/// How many times in one submission to the GPU each soup is checked for escaping spaceships and for having settled. The
/// checks are 32 generations apart.
pub(super) const LOOKS: u32 = 8;
/// A soup that has not settled on the GPU by this generation is handed back to the CPU.
pub(super) const LAST: u64 = 1 << 14;

// The CPU counts a soup (random starting pattern) as growing for ever only far from the origin, or at a late
// generation. Assert that the GPU's board is too small, and that its soups go back to the CPU too early, for that to
// apply. So the GPU needs no test for growth to agree with the CPU.
const _: () = {
    assert!(ORIGIN - SIDE <= Arena::FAR, "the board's first cells are too far from the origin");
    assert!((ACROSS - 1) * SIDE - ORIGIN <= Arena::FAR, "the board's last cells are too far from the origin");
    assert!(LAST < PATIENCE, "soups stay on the GPU too long");
};

/// How many kinds of common object the GPU counts by itself.
pub(crate) const COMMON: usize = 16;
/// The most shapes (small repeating clusters, each in one phase and orientation) that the GPU can be taught to
/// recognise.
pub(crate) const FORMS: usize = 1 << 13;
/// The size of the hash table in which the GPU looks up a known shape by its bitmap.
pub(crate) const PLACES: usize = 2 * FORMS;
/// The shader invocations in one workgroup.
pub(crate) const GROUP: u32 = 64;
/// The size in bytes of the shader's `Soup` structure, the state of one running soup.
pub(crate) const SOUP_BYTES: u64 = 4 * (15 + COMMON as u64 + 32 + 3 * 64);

/// Why the GPU handed a soup back to the CPU, indexed by the shader's number for the reason. Index 0 means that the GPU
/// finished the soup itself.
pub(crate) const FALLBACK_REASONS: [&str; 8] =
    ["counted", "long period", "large object", "near the edge", "over the edge", "no room", "too large", "too old"];
/// The highest index in [`FALLBACK_REASONS`] for which the GPU's cells of the soup are still right, so that the CPU can
/// go on from them.
pub(crate) const LAST_INTACT: u32 = 3;

/// The uniform parameters of one dispatch, padded to the largest alignment that a device may ask of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SearchParams {
    /// Which four-generation step this is, counted from the last check of the soups.
    pub step: u32,
    /// The most soups that run at once.
    pub slots: u32,
    /// The tiles (of 24 × 24 cells) in the pool that all soups share.
    pub tiles: u32,
    pub padding: [u32; 61],
}

/// Which new soups one submission to the GPU is to begin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SoupOrder {
    /// The submission's serial number, which comes back in its report.
    pub(crate) serial: u32,
    /// The low 32 bits of the first new soup's index within the shard.
    pub turn: u32,
    pub count: u32,
    /// The first new soup's number in the whole search, in decimal digits, the lowest first.
    pub number: [u32; 20],
    /// The difference between the numbers of consecutive soups, in decimal digits, the lowest first.
    pub stride: [u32; 20],
}

/// The header of the GPU's report on one submission. In the buffer, `SoupEnding` records and then `ShapeRecord`s follow
/// it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SearchReport {
    pub order: SoupOrder,
    /// How many dispatches ran, by which the CPU checks that none was skipped.
    pub dispatches: u32,
    pub begun: u32,
    pub(crate) ending_tiles: u32,
    pub(crate) free_tiles: u32,
    /// How many soups ended in this submission.
    pub(crate) endings: u32,
    /// How many bitmaps the GPU had to send, which may be more than the buffer holds.
    pub shapes: u32,
}

/// The GPU's record of how one soup ended, and of how many of each common object the soup has.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SoupEnding {
    pub turn: u32,
    /// Why the soup is handed back to the CPU, as an index in `FALLBACK_REASONS`, or 0 if the GPU finished it.
    pub(crate) fallback_reason: u32,
    pub generation: u32,
    pub counts: [u16; COMMON],
}

/// A bitmap of 24 rows of one soup's cells, which the GPU sends to the CPU.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShapeRecord {
    pub turn: u32,
    /// Nonzero if the bitmap is part of an unfinished soup that the CPU must go on with. 0 if it is a cluster for the
    /// CPU to identify.
    pub(crate) is_piece: u32,
    pub corner: [i32; 2],
    pub rows: [u32; 24],
}

/// A small repeating cluster of cells, in one phase and orientation, that the GPU can recognise.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Form {
    /// The cluster's cells, as a bitmap of 16 rows of 16.
    pub stamp: [u32; 8],
    /// The indices of the cluster's objects among the common objects, in four bits each.
    pub objects: u32,
    /// How many objects the cluster has, or 0 if the GPU cannot count them and must send the shape to the CPU.
    pub count: u32,
    /// The cluster's population in this phase.
    pub cells: u32,
    /// The cluster's population if every object were in its largest phase.
    pub(crate) peak: u32,
    /// The bounding box of all phases: the least x and y, and then the greatest.
    pub reach: [i32; 4],
    /// How far the cluster moves in one period.
    pub shift: [i32; 2],
    /// How far a spaceship's top left corner moves in `LOOK` generations.
    pub(crate) hop: [i32; 2],
    pub period: u32,
    /// The index of the entry for this spaceship `LOOK` generations later, or 0 for a cluster that stays in place.
    pub later: u32,
    pub padding: [u32; 2],
}

/// What the GPU needs to finish the SHA-256 hash of each soup's text. It is the start of the shader's `Known` buffer,
/// before the tables of known shapes and of a soup's cells.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hashing {
    pub(crate) constants: [u32; 64],
    pub state: [u32; 8],
    pub(crate) tail: [u32; 16],
    pub length: [u32; 2],
    pub stroke_count: u32,
    pub padding: u32,
}

/// The `cells` of one row of a tile that are live if a certain `bit` of a soup's hash is set. `at` is the row's first
/// cell.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SeedStroke {
    pub bit: u32,
    pub cells: u32,
    pub at: [i32; 2],
}

/// The byte offset, in the shader's `Known` buffer, of the hash table that finds a known shape.
pub(crate) const PLACES_AT: u64 = size_of::<Hashing>() as u64;
/// The byte offset, in the shader's `Known` buffer, of the array of known shapes.
pub(crate) const FORMS_AT: u64 = PLACES_AT + 4 * PLACES as u64;
/// The byte offset, in the shader's `Known` buffer, of the table that maps the bits of a soup's hash to cells.
pub(crate) const STROKES_AT: u64 = FORMS_AT + (FORMS * size_of::<Form>()) as u64;

#[cfg(test)]
mod tests {
    use glidefield_testing::shaders::{translate, wgsl_layout, wgsl_offset};

    use super::*;

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = crate::Stage::Seed.source(&Default::default(), glidefield_engine::GateSet::Plain).0;
        glidefield_testing::assert_layout!(&source, "SearchParams", SearchParams { step, slots, tiles } padded);
        glidefield_testing::assert_layout!(&source, "SeedStroke", SeedStroke { bit, cells, at });
        glidefield_testing::assert_layout!(
            &source,
            "Form",
            Form { stamp, objects, count, cells, peak, reach, shift, hop, period, later }
        );
        glidefield_testing::assert_layout!(&source, "Known", Hashing { constants, state, tail, length, stroke_count, padding } then "places");
        glidefield_testing::assert_layout!(&source, "SearchReport", SearchReport { order.serial, order.turn, order.count, order.number, order.stride, dispatches, begun,
            ending_tiles, free_tiles, endings, shapes } then "words");
        assert_eq!(["forms", "strokes"].map(|field| wgsl_offset(&source, "Known", field)), [FORMS_AT, STROKES_AT]);
        assert_eq!(wgsl_layout(&source, "Soup").1 as u64, SOUP_BYTES);
        // The shader writes these two word by word.
        let words = [size_of::<SoupEnding>() / 4, size_of::<ShapeRecord>() / 4];
        let sizes = format!("const_assert ENDING_WORDS == {} && SHAPE_WORDS == {};", words[0], words[1]);
        translate("the sizes of an ending and a shape", &(source + &sizes));
    }
}
