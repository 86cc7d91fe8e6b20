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
    // The word above, this one and the one below. With two words a row, the other is the neighbour on both sides.
    let at = first + (word + vec3u(WORDS - 2u, 0u, 2u)) % WORDS;
    let middle = vec3u(current[at.x], current[at.y], current[at.z]);
    let other = vec3u(current[at.x ^ 1u], current[at.y ^ 1u], current[at.z ^ 1u]);
    let west = (middle << vec3u(1u)) | (other >> vec3u(31u));
    let east = (middle >> vec3u(1u)) | (other << vec3u(31u));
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
