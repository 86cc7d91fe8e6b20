// What the kernels for range rules share. They step some patches, which are equal rectangles of tiles, by one
// generation. The rule is data, so the kernels serve every rule. In order:
//
//   gather.wgsl              lays the cells that each patch can see into its window, as bits
//   slide.wgsl or sums.wgsl  counts, and writes the tiles with `commit_row` of commit.wgsl
//
// The host plans the work in engine/gpu/range/patch_batches.rs, which also explains the words used here.

#import board/atlas

// The cells of a word.
const WORD = 32u;

struct PatchBatchHeader {
    // The columns of 32 cells, and the rows, of a patch and of its window; and where the patch lies in that, in cells.
    size: vec2<u32>,
    window: vec2<u32>,
    margin: vec2<u32>,
    // The bits of what a cell counts as. Bit b of `values.x` is set for state 0, and of `values.y` for state 1.
    values: vec2<u32>,
    value_bits: u32,
    // The columns of texels that one bit of a window takes.
    texels: u32,
    // An image has a lane for each of so many patches.
    images: u32,
    lanes: u32,
    sums_along_rows: u32,
    bias: u32,
    states: u32,
    // The lists of terms.
    lists: u32,
    // What a tile counts as in a submission report, and how many tiles and strips there are.
    cost: u32,
    tiles: u32,
    strips: u32,
    // The parts into which the rows of a strip are cut, where a whole tile would take too many turns of a loop.
    shares: u32,
    // Where the images start in `scratch`, which starts with the verdicts.
    first_image: u32,
    // The bits of the largest total.
    bits: u32,
    // Where each of the tables below starts in `words`, and where the last ends.
    starts: array<vec4<u32>, 4>,
}

// Two lists, of an offset in an image and a factor for each term.
const TERMS = 0u;
// Two lists, for dead cells and for live ones, of the totals at which the cell's fate flips.
const FLIPS = 2u;
// For each of four bits of a value, the states in which it is not as in state 0.
const VALUE_STATES = 4u;
// For each band of rows in a column of texels: that column, its first row and height, and where its pieces start and
// end.
const BANDS = 8u;
// For each part of a tile in a band: its slot or ALL for the outside, its corner there, and its column and width here.
const PIECES = 9u;
// For each tile to write: its slot, its patch, its place in that, how much of it is on the board, and its weight.
const TILES = 10u;
const TILE_WORDS = 5u;
// For each strip, which is tiles one below another: where they start and end among the tiles.
const STRIPS = 11u;

@group(1) @binding(0) var<uniform> plan: PatchBatchHeader;
@group(1) @binding(1) var<storage, read> words: array<u32>;

// The index in `words` at which one of the tables above starts.
fn start_of(table: u32) -> u32 {
    return plan.starts[table / 4u][table % 4u];
}

// What a cell of empty space counts as.
fn empty_value() -> u32 {
    return select(plan.values.x, plan.values.y, work.rule.background.x != 0u);
}

// Unpacks two 16-bit numbers, the low one first.
fn pair(word: u32) -> vec2<u32> {
    return vec2(word & 0xffffu, word >> 16u);
}

// The 128 cells from column `first`, up to 127, of two texels that lie side by side.
fn cells_from(left: vec4<u32>, right: vec4<u32>, first: u32) -> vec4<u32> {
    let near = select(left, vec4(left.zw, right.xy), (first & 64u) != 0u);
    let far = select(right.xy, right.zw, (first & 64u) != 0u);
    let low = select(near, vec4(near.yzw, far.x), (first & 32u) != 0u);
    let high = vec4(low.yzw, select(far.x, far.y, (first & 32u) != 0u));
    return (low >> vec4(first & 31u)) | (high << vec4(1u) << vec4(31u - (first & 31u)));
}
