// Draws tiles straight from the atlas into a picture of densities, one quad a tile, added up by blending.
//
// Up to 16 cells a pixel, every row is read. Beyond that a few rows stand for all, and the tile's map of occupied
// squares keeps a lone glider visible. So the cost follows the pixels and the tiles, never the cells.

struct View {
    size: vec2<f32>,
    // The base-2 logarithm of the cells along a pixel.
    shift: u32,
    columns_shift: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var board: texture_2d<u32>;
// The occupied squares of each slot, and two words that are not used here.
@group(0) @binding(2) var<storage, read> status: array<array<u32, 3>>;

const TILE = vec2(128, 256);
// Shown as faintly as can be: just above the least normal 16-bit float.
const TRACE = 1e-4;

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

@fragment
fn shade(quad: Quad) -> @location(0) vec4<f32> {
    let start = (vec2<i32>(quad.position.xy) - quad.place.xy) * pixel_side() - quad.place.zw;
    let first = max(start, vec2(0));
    let end = min(start + pixel_side(), TILE);
    let squares = vec4<u32>(vec4(first, end - 1) / 32);
    let across = ((2u << squares.z) - (1u << squares.x)) * 0x11111111u;
    let down = (0xffffffffu << (4u * squares.y)) & (0xffffffffu >> (28u - 4u * squares.w));
    let occupied = (status[quad.slot][0] & across & down) != 0u;

    let columns = left_of(end.x) & ~left_of(first.x);
    let corner = vec2((quad.slot & ((1u << view.columns_shift) - 1u)) * u32(TILE.y), quad.slot >> view.columns_shift);
    let coarse = view.shift > 4u;
    let stride = select(1, pixel_side() / 4, coarse);
    var counts = vec4(0u);
    for (var y = first.y + stride / 2; y < end.y && occupied; y += stride) {
        counts += countOneBits(textureLoad(board, corner + vec2(u32(y), 0u), 0) & columns);
    }
    let share = f32(dot(counts, vec4(1u))) * f32(stride) * exp2(-2.0 * f32(min(view.shift, 32u)));
    return vec4(max(share, select(0.0, TRACE, coarse && occupied)));
}
