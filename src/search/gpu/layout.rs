//! The numbers and the structures that the CPU shares with `shaders/search/shared.wgsl`, which describes them.

use bytemuck::{Pod, Zeroable};
use glidefield_analysis::{Arena, LOOK};

use crate::PATIENCE;

/// The cells along a tile's side.
pub(super) const SIDE: i64 = 24;
/// The tiles along the side of a soup's board. Those at the rim stay empty.
pub(crate) const ACROSS: i64 = 44;
/// The column, and the row, of a soup's first cell. It leaves a 16 × 16 soup and its halo within one tile.
pub(crate) const ORIGIN: i64 = ACROSS / 2 * SIDE + 4;
/// The passes, of four generations each, before a look.
pub(crate) const PASSES: u32 = LOOK as u32 / 4;
/// The looks in one submission.
pub(super) const LOOKS: u32 = 8;
/// A soup is handed back at this generation.
pub(super) const LAST: u64 = 1 << 14;

// The GPU's board is too small, and its soups too young, for the CPU to call any of them growing. So the two agree.
const _: () = assert!(ORIGIN - SIDE <= Arena::FAR && (ACROSS - 1) * SIDE - ORIGIN <= Arena::FAR && LAST < PATIENCE);

/// The objects that the GPU counts itself.
pub(crate) const COMMON: usize = 16;
/// The most forms that the GPU can be taught.
pub(crate) const FORMS: usize = 1 << 13;
/// The entries of the hash table that finds a form from its stamp.
pub(crate) const PLACES: usize = 2 * FORMS;
/// The invocations of a workgroup.
pub(crate) const GROUP: u32 = 64;
/// The size of a `Soup`.
pub(crate) const SOUP_BYTES: u64 = 4 * (15 + COMMON as u64 + 32 + 3 * 64);

/// Why a soup was handed back, by the shader's number for it.
pub(crate) const FALLBACK_REASONS: [&str; 8] =
    ["counted", "long period", "large object", "near the edge", "over the edge", "no room", "too large", "too old"];
/// The last of the [`FALLBACK_REASONS`] that leaves a soup's cells right.
pub(crate) const LAST_INTACT: u32 = 3;

/// The uniform of one dispatch. It is padded to the largest alignment that a device may ask of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SearchParams {
    pub step: u32,
    pub slots: u32,
    pub tiles: u32,
    pub padding: [u32; 61],
}

/// Which soups a submission is to begin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SoupOrder {
    pub(crate) serial: u32,
    pub turn: u32,
    pub count: u32,
    pub number: [u32; 20],
    pub stride: [u32; 20],
}

/// The head of a report, which the endings and then the shapes follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SearchReport {
    pub order: SoupOrder,
    pub dispatches: u32,
    pub begun: u32,
    pub(crate) ending_tiles: u32,
    pub(crate) free_tiles: u32,
    pub(crate) endings: u32,
    pub shapes: u32,
}

/// How one soup ended, and how many it has of each common object.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SoupEnding {
    pub turn: u32,
    pub(crate) fallback_reason: u32,
    pub generation: u32,
    pub counts: [u16; COMMON],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShapeRecord {
    pub turn: u32,
    /// Whether it is a piece of a soup that is handed back, and not a cluster to be named.
    pub(crate) is_piece: u32,
    pub corner: [i32; 2],
    pub rows: [u32; 24],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Form {
    pub stamp: [u32; 8],
    pub objects: u32,
    pub count: u32,
    pub cells: u32,
    pub(crate) peak: u32,
    pub reach: [i32; 4],
    pub shift: [i32; 2],
    pub(crate) hop: [i32; 2],
    pub period: u32,
    pub later: u32,
    pub padding: [u32; 2],
}

/// The start of `Known`, which the hash table, the forms and the strokes follow.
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SeedStroke {
    pub bit: u32,
    pub cells: u32,
    pub at: [i32; 2],
}

/// The byte offset of the hash table in `Known`. The next two are those of the forms and of the strokes.
pub(crate) const PLACES_AT: u64 = size_of::<Hashing>() as u64;
pub(crate) const FORMS_AT: u64 = PLACES_AT + 4 * PLACES as u64;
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
