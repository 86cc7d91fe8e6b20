// Copies strips of cells across the board's joins, into the windows that `step.wgsl` lays over its halos.
//
// A window keeps its cells from one pass to the next, so a strip that differs from them wakes the tile that sees it.

#import board/atlas

struct PackedStrip {
    plane: u32,
    // A byte each, from the lowest: the first cell's column and row, the length, and its bit in the word it goes to.
    place: u32,
    // The index of that word in `seams`.
    word: u32,
    // The slot whose window that is.
    seen_by: u32,
}

// A square that touches no other tile, so that a change in it wakes only its own.
const INNER_SQUARE = 0x20u;

@group(1) @binding(0) var<storage, read> strips: array<PackedStrip>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_report(id.x);
    if id.x >= arrayLength(&strips) {
        return;
    }
    let strip = strips[id.x];
    let place = (vec4(strip.place) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let row = textureLoad(board, texel(corner(strip.plane), place.y), 0);
    let pair = select(row.xy, row.zw, place.x >= 64u);
    let cells = (select(pair.x, pair.y, place.x % 64u >= 32u) >> (place.x % 32u)) << place.w;
    // Other strips write other bits of the word.
    let differing = (atomicLoad(&seams[strip.word]) ^ cells) & ((ALL >> (32u - place.z)) << place.w);
    if differing != 0u {
        atomicXor(&seams[strip.word], differing);
        atomicOr(&status[strip.seen_by].changed, INNER_SQUARE);
    }
}
