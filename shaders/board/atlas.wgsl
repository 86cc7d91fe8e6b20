// What every stage that touches the board shares.
//
// A tile is 128 × 256 cells: 256 texels, a row each, side by side in the atlas. Bit 0 of x is the leftmost cell.
// With more than two states, a slot has such a plane for each bit of a state, one after another.
// Slot 0 is always clear, and stands for every tile that does not exist.

const TILE_ROWS = 256u;
const HALO = 16u;
const WINDOW_ROWS = TILE_ROWS + 2u * HALO;
const ALL = 0xffffffffu;

// The kinds of slot: one that holds no tile, and a tile away from any edge.
const FREE = 0u;
const INNER = 1u;
// A tile at an edge, or the one with the tracked cell.
const SPECIAL = 2u;

struct TileEntry {
    // The slots around, in reading order.
    around: array<u32, 8>,
    // The board's first column and row, and its last, counted from this tile's corner.
    inside: vec4<i32>,
    kind: u32,
    // The tile's window in `seams`. Window 0 is always clear.
    seam: u32,
    // An odd number made from the tile's position, which multiplies its `sum` in the board's fingerprint.
    weight: u32,
}

// The first two words have a bit for each 32 × 32 square of a tile: bit 4y + x. A bit may also be set for cells that
// lie up to eight rows above or below its square.
struct TileStatus {
    occupied: atomic<u32>,
    // Where this copy differs from the one a pass earlier.
    changed: atomic<u32>,
    // A checksum of the cells, as of the last pass that stepped them.
    sum: atomic<u32>,
}

// What the GPU itself says that it did for one `PassParams`. The host believes nothing until it has checked this.
struct SubmissionReport {
    // The part's serial number, added once by each dispatch whose size the host chose.
    ran: atomic<u32>,
    // The inner and the special tiles that were found awake, and how many of both were stepped.
    awake: array<atomic<u32>, 2>,
    stepped: atomic<u32>,
    // In how many generations the tracked cell was live.
    tracked: atomic<u32>,
    // A checksum of these slots before the pass.
    fingerprint: atomic<u32>,
}

const CONWAY = 0u;
const GREEN_RED = 1u;

struct Rule {
    // The coefficients of the rule as a polynomial over GF(2), 16 to a word.
    table: array<vec4<u32>, 8>,
    // CONWAY, GREEN_RED, or anything else for the table.
    kind: u32,
    // Bit g is the colour beyond an open edge after g generations.
    border: u32,
    // All ones where the background is live, before and after the pass.
    background: vec2<u32>,
}

struct PassParams {
    rule: Rule,
    // The tracked cell's bit in its row.
    tracked_cell: vec4<u32>,
    tracked_slot: u32,
    tracked_row: u32,
    generations: u32,
    // Whether the board's edges are open, which is to say not joined to one another.
    walled: u32,
    // The slots or jobs to work on.
    first: u32,
    count: u32,
    // Tiles that are stepped even if nothing near them has changed: none, WAKE_SEAMS or WAKE_ALL.
    wake: u32,
    // Whether one pipeline steps all tiles, so that they go on one list.
    one_list: u32,
    // The index of this part's submission report.
    part: u32,
    // The base-2 logarithm of the tiles in a row of the atlas.
    columns_shift: u32,
    // The tiles that a workgroup steps: of inner tiles, and of special ones.
    tiles_a_group: vec2<u32>,
    // The random number that each dispatch adds to its submission report, to show that it ran.
    serial: u32,
    takes_fingerprint: u32,
    // The bit planes of a tile.
    planes: u32,
    // 1 if a tile's first column, its first row, or the first generation of the pass is odd, and otherwise 0.
    odd_column: u32,
    odd_row: u32,
    odd_generation: u32,
}

const WAKE_SEAMS = 1u;
const WAKE_ALL = 2u;

@group(0) @binding(0) var<uniform> work: PassParams;
@group(0) @binding(1) var board: texture_2d<u32>;
@group(0) @binding(2) var next_board: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(3) var<storage, read> tiles: array<TileEntry>;
@group(0) @binding(4) var<storage, read_write> status: array<TileStatus>;
@group(0) @binding(5) var<storage, read_write> next_status: array<TileStatus>;
// The awake slots: inner ones from the front, and special ones from the back.
@group(0) @binding(6) var<storage, read_write> awake: array<u32>;
// What tiles see across seams: five words for each row of each window.
@group(0) @binding(7) var<storage, read_write> seams: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> reports: array<SubmissionReport>;

// Counts a dispatch as having run. Every invocation may call it, with its number in the dispatch.
fn sign_report(invocation: u32) {
    if invocation == 0u {
        atomicAdd(&reports[work.part].ran, work.serial);
    }
}

// The texel of the first row of a plane, counted over all slots.
fn corner(plane: u32) -> vec2<u32> {
    return vec2((plane & ((1u << work.columns_shift) - 1u)) * TILE_ROWS, plane >> work.columns_shift);
}

fn texel(corner: vec2<u32>, row: u32) -> vec2<u32> {
    return vec2(corner.x + row, corner.y);
}

// The bits of a `TileStatus` word for the squares in which these cells of a row lie.
fn squares(cells: vec4<u32>, row: u32) -> u32 {
    let any = min(cells, vec4(1u));
    return (any.x | (any.y << 1u) | (any.z << 2u) | (any.w << 3u)) << (row / 32u * 4u);
}

// The cells of a row that are left of column `end`.
fn left_of(end: i32) -> vec4<u32> {
    let count = clamp(vec4(end) - vec4(0, 32, 64, 96), vec4(0), vec4(32));
    return select((vec4(1u) << vec4<u32>(count)) - 1u, vec4(ALL), count == vec4(32));
}
