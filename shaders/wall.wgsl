// The rule explorer's wall: many small tori, each under a table of its own, stepped in one dispatch.
// A board is SIDE rows of two words, and bit 0 of a word is its leftmost cell.

const SIDE = 64u;
const WORDS = 128u;

// 512 bits for each board.
@group(0) @binding(0) var<storage, read> tables: array<u32>;
@group(0) @binding(1) var<storage, read> current: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: array<u32>;
// The boards one under another, a texel for each cell.
@group(0) @binding(3) var picture: texture_storage_2d<rgba8unorm, write>;

// One workgroup is one board, and one invocation one word of it.
@compute @workgroup_size(WORDS)
fn advance(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) word: u32) {
    let first = group.x * WORDS;
    var west: vec3u;
    var middle: vec3u;
    var east: vec3u;
    for (var row = 0u; row < 3u; row++) {
        let at = first + (word + WORDS + 2u * row - 2u) % WORDS;
        // With two words a row, the other one is the neighbour on both sides.
        let other = current[at ^ 1u];
        middle[row] = current[at];
        west[row] = (middle[row] << 1u) | (other >> 31u);
        east[row] = (middle[row] >> 1u) | (other << 31u);
    }
    var cells = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        let by = vec3u(bit);
        let one = vec3u(1u);
        let rows = ((west >> by) & one) * 4u + ((middle >> by) & one) * 2u + ((east >> by) & one);
        let index = rows.x * 64u + rows.y * 8u + rows.z;
        cells |= ((tables[group.x * 16u + index / 32u] >> (index % 32u)) & 1u) << bit;
    }
    next[first + word] = cells;
}

@compute @workgroup_size(WORDS)
fn show(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) word: u32) {
    let cells = current[group.x * WORDS + word];
    for (var bit = 0u; bit < 32u; bit++) {
        let texel = vec2u(word % 2u * 32u + bit, group.x * SIDE + word / 2u);
        textureStore(picture, texel, vec4f(f32((cells >> bit) & 1u)));
    }
}
