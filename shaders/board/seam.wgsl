// Copies strips of cells across the board's joins, into the windows that `step.wgsl` lays over its halos.

struct Strip {
    slot: u32,
    // A byte each, from the lowest: the first cell's column and row, the length, and its bit in the word it goes to.
    place: u32,
    // The index of that word in `seams`.
    word: u32,
}

@group(1) @binding(0) var<storage, read> strips: array<Strip>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&strips) {
        return;
    }
    let strip = strips[id.x];
    let place = (vec4(strip.place) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let row = textureLoad(board, texel(corner(strip.slot), place.y), 0);
    let cells = (row[place.x / 32u] >> (place.x % 32u)) & (ALL >> (32u - place.z));
    if cells != 0u {
        atomicOr(&seams[strip.word], cells << place.w);
    }
}
