// A window holds the bits of each cell's value that are not as in empty space. As in the atlas, a texel is 128 cells of a
// row, and the rows go across the texture. What no band covers is left over from other patches, and no tile sees it.

@group(1) @binding(2) var windows: texture_storage_2d<rgba32uint, write>;

// Clears what the next stages add to, for one of the tiles to write.
fn open_tile(tile: u32) {
    let slot = words[start_of(TILES) + 4u * tile];
    atomicStore(&next_status[slot].occupied, 0u);
    atomicStore(&next_status[slot].changed, 0u);
    // If the tile now falls asleep, both of its statuses must say so.
    atomicStore(&status[slot].changed, 0u);
    atomicAdd(&receipts[work.part].awake[0], plan.cost);
}

// A workgroup takes a band. There are more bands than tiles to write, so it may open one of those too.
@compute @workgroup_size(GROUP)
fn gather(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) first: u32) {
    sign_receipt(group.x | first);
    if first == 0u && group.x < plan.tiles {
        open_tile(group.x);
    }
    let band = start_of(BANDS) + 4u * group.x;
    let span = pair(words[band + 1u]);
    let column = words[band];
    let pieces = start_of(PIECES) + vec2(words[band + 2u], words[band + 3u]);
    let outside = (0u - (work.rule.border & 1u)) ^ work.rule.background.x;
    for (var bit = 0u; bit < plan.value_bits; bit++) {
        let states = vec2(start_of(VALUE_STATES + bit), start_of(VALUE_STATES + bit + 1u));
        for (var top = first; top < span.y; top += GROUP * ROWS) {
            var rows = array<vec4<u32>, ROWS>();
            for (var piece = pieces.x; piece < pieces.y; piece += 3u) {
                let slot = words[piece];
                let source = pair(words[piece + 1u]);
                let place = pair(words[piece + 2u]);
                let columns = left_of(i32(place.x + place.y)) & ~left_of(i32(place.x));
                for (var at = states.x; at < states.y; at++) {
                    let state = words[at];
                    for (var i = 0u; i < ROWS; i++) {
                        if top + GROUP * i < span.y {
                            let inside = cells_in(select(slot, 0u, slot == ALL), source.y + top + GROUP * i, state);
                            let cells = select(inside, vec4(select(0u, outside, state == 1u)), slot == ALL);
                            rows[i] |= cells_from(cells, cells, (source.x - place.x) & 127u) & columns;
                        }
                    }
                }
            }
            for (var i = 0u; i < ROWS; i++) {
                if top + GROUP * i < span.y {
                    textureStore(windows, vec2(span.x + top + GROUP * i, column + bit * plan.texels), rows[i]);
                }
            }
        }
    }
}
