// Counts and bounds the cells of each tile. The host adds the counts up, as their sum can pass 32 bits.

#import board/atlas

// For each slot, `TileCounts` in engine/gpu/transfer.rs. The first word has the count of cells in its low 16 bits, and
// the count of those in odd states in its high 16. The second has a byte each, from the lowest, for the left, top,
// right and bottom of their bounding box.
@group(1) @binding(0) var<storage, read_write> tallies: array<vec2<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_report(id.x);
    let slot = work.first + id.x;
    if id.x >= work.count {
        return;
    }
    let rows = select(0u, TILE_ROWS, atomicLoad(&status[slot].occupied) != 0u);
    var counts = vec4(0u);
    var columns = vec4(0u);
    var top = TILE_ROWS - 1u;
    var bottom = 0u;
    for (var y = 0u; y < rows; y++) {
        let odd = textureLoad(board, texel(corner(slot * work.planes), y), 0);
        var cells = odd;
        for (var plane = 1u; plane < work.planes; plane++) {
            cells |= textureLoad(board, texel(corner(slot * work.planes + plane), y), 0);
        }
        counts += countOneBits(cells) + (countOneBits(odd) << vec4(16u));
        columns |= cells;
        if any(cells != vec4(0u)) {
            top = min(top, y);
            bottom = y;
        }
    }
    let words = vec4(0u, 32u, 64u, 96u);
    let lefts = select(vec4(127u), words + firstTrailingBit(columns), columns != vec4(0u));
    let rights = select(vec4(0u), words + firstLeadingBit(columns), columns != vec4(0u));
    let left = min(min(lefts.x, lefts.y), min(lefts.z, lefts.w));
    let right = max(max(rights.x, rights.y), max(rights.z, rights.w));
    tallies[slot] = vec2(dot(counts, vec4(1u)), left | (top << 8u) | (right << 16u) | (bottom << 24u));
}
