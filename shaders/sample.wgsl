// Draws tiles straight from the atlas into a picture of densities, one quad a tile, added up by blending.
//
// Up to 16 cells a pixel, every row is read. Beyond that a few rows stand for all, and the tile's map of occupied
// squares keeps a lone glider visible. So the cost follows the pixels and the tiles, never the cells.

struct SampleParams {
    size: vec2<f32>,
    // The base-2 logarithm of the cells along a pixel.
    shift: u32,
    columns_shift: u32,
    planes: u32,
    // The colour of each state, a word each.
    colours: array<vec4<u32>, 64>,
}

@group(0) @binding(0) var<uniform> view: SampleParams;
@group(0) @binding(1) var board: texture_2d<u32>;
// The occupied squares of each slot, and two words that are not used here.
@group(0) @binding(2) var<storage, read> status: array<array<u32, 3>>;

const TILE = vec2(128, 256);
// The faintest share that can be shown: just above the least normal 16-bit float.
const TRACE = 1e-4;
// `Sample::COLOUR_GAIN`.
const COLOUR_GAIN = 1024.0;

struct Quad {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) slot: u32,
    // The pixel of the tile's corner, and the corner's place within that pixel, in cells.
    @location(1) @interpolate(flat) place: vec4<i32>,
}

// A pixel that holds whole tiles is as good as one that holds exactly one.
fn pixel_side() -> i32 {
    return 1 << min(view.shift, 8u);
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, @location(0) slot: u32, @location(1) place: vec4<i32>) -> Quad {
    let size = (TILE + place.zw + pixel_side() - 1) / pixel_side();
    let pixel = vec2<f32>(place.xy + size * vec2(i32(vertex % 2u), i32(vertex / 2u)));
    return Quad(vec4((pixel / view.size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0), slot, place);
}

fn left_of(end: i32) -> vec4<u32> {
    let count = clamp(vec4(end) - vec4(0, 32, 64, 96), vec4(0), vec4(32));
    return select((vec4(1u) << vec4<u32>(count)) - 1u, vec4(0xffffffffu), count == vec4(32));
}

// The cells of a tile that a pixel reads.
struct Patch {
    columns: vec4<u32>,
    // The first row, the one past the last, and the step between them. There are none if the patch is empty.
    rows: vec3<i32>,
    // The least share that it shows.
    least: f32,
}

fn patch_of(quad: Quad) -> Patch {
    let start = (vec2<i32>(quad.position.xy) - quad.place.xy) * pixel_side() - quad.place.zw;
    let first = max(start, vec2(0));
    let end = min(start + pixel_side(), TILE);

    let squares = vec4<u32>(vec4(first, end - 1) / 32);
    let across = ((2u << squares.z) - (1u << squares.x)) * 0x11111111u;
    let down = (0xffffffffu << (4u * squares.y)) & (0xffffffffu >> (28u - 4u * squares.w));
    let occupied = (status[quad.slot][0] & across & down) != 0u;

    let coarse = view.shift > 4u;
    let stride = select(1, pixel_side() / 4, coarse);
    let rows = vec3(first.y + stride / 2, select(0, end.y, occupied), stride);
    return Patch(left_of(end.x) & ~left_of(first.x), rows, select(0.0, TRACE, coarse && occupied));
}

// A row of a plane, counted over all slots.
fn row_of(plane: u32, y: i32) -> vec4<u32> {
    let corner = vec2((plane & ((1u << view.columns_shift) - 1u)) * u32(TILE.y), plane >> view.columns_shift);
    return textureLoad(board, corner + vec2(u32(y), 0u), 0);
}

fn share_of(part: Patch, counts: vec4<u32>) -> f32 {
    return max(f32(dot(counts, vec4(1u))) * f32(part.rows.z) * exp2(-2.0 * f32(min(view.shift, 32u))), part.least);
}

// The fragment stage for two states: the share of the pixel that live cells of this tile cover.
@fragment
fn shade(quad: Quad) -> @location(0) vec4<f32> {
    let part = patch_of(quad);
    var counts = vec4(0u);
    for (var y = part.rows.x; y < part.rows.y; y += part.rows.z) {
        counts += countOneBits(row_of(quad.slot, y) & part.columns);
    }
    return vec4(share_of(part, counts));
}

// The fragment stage for more than two states. In each row, up to two cells of a word stand for the colours of the
// rest.
@fragment
fn colour(quad: Quad) -> @location(0) vec4<f32> {
    let part = patch_of(quad);
    var counts = vec4(0u);
    var sum = vec4(0.0);
    for (var y = part.rows.x; y < part.rows.y; y += part.rows.z) {
        var cells = vec4(0u);
        for (var plane = 0u; plane < view.planes; plane++) {
            cells |= row_of(quad.slot * view.planes + plane, y) & part.columns;
        }
        counts += countOneBits(cells);
        // The first cell's state in the low byte, and the last's above it.
        var states = vec4(0u);
        for (var plane = 0u; plane < view.planes; plane++) {
            let bits = row_of(quad.slot * view.planes + plane, y) & cells;
            states |= (((bits >> firstTrailingBit(cells)) & vec4(1u)) | ((bits >> firstLeadingBit(cells)) << vec4(8u))) << vec4(plane);
        }
        for (var word = 0u; word < 4u; word++) {
            if cells[word] != 0u {
                sum += vec4(ink(states[word] & 0xffu) + ink(states[word] >> 8u), 2.0) * f32(countOneBits(cells[word]));
            }
        }
    }
    let share = share_of(part, counts);
    let mean = select(sum.rgb / max(sum.a, 1.0), ink(1u), sum.a == 0.0);
    return vec4(share, mean * share * select(COLOUR_GAIN, 1.0, view.shift == 0u));
}

// What a cell adds to a pixel: its colour, or its state if the pixel is its own.
fn ink(state: u32) -> vec3<f32> {
    return select(unpack4x8unorm(view.colours[state / 4u][state % 4u]).rgb, vec3(f32(state) / 255.0, 0.0, 0.0), view.shift == 0u);
}
