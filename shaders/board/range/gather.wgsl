// The first stage of a range rule: copies the cells that each patch can see into its window.
//
// A window holds the bits of each cell's value that differ from those of empty space. As in the atlas, a texel is 128
// cells of a row, and the rows go across the texture. What no band covers is left over from other patches, and no tile
// sees it.

#import board/atlas
#import board/range/plan
#import host { GROUP, ROWS }

@group(1) @binding(2) var windows: texture_storage_2d<rgba32uint, write>;

// Rows that are GROUP apart.
alias Rows = array<vec4<u32>, ROWS>;

// The cells of a tile that are in `state`, from row `top`.
fn cells_in(slot: u32, top: u32, state: u32) -> Rows {
    var rows: Rows;
    @unroll for (var i = 0u; i < ROWS; i++) {
        rows[i] = vec4(ALL);
    }
    for (var plane = 0u; plane < work.planes; plane++) {
        let start = corner(slot * work.planes + plane);
        @unroll for (var i = 0u; i < ROWS; i++) {
            rows[i] &= textureLoad(board, texel(start, (top + GROUP * i) % TILE_ROWS), 0) ^ vec4((state >> plane & 1u) - 1u);
        }
    }
    return rows;
}

// Clears what the next stages add to, for one of the tiles to write.
fn open_tile(tile: u32) {
    let slot = words[start_of(TILES) + TILE_WORDS * tile];
    atomicStore(&next_status[slot].occupied, 0u);
    atomicStore(&next_status[slot].changed, 0u);
    // If the tile now falls asleep, both of its statuses must say so.
    atomicStore(&status[slot].changed, 0u);
    atomicAdd(&reports[work.part].awake[0], plan.cost);
}

// A workgroup takes a band. There are more bands than tiles to write, so it may open one of those too.
@compute @workgroup_size(GROUP)
fn gather(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) first: u32) {
    sign_report(group.x | first);
    if first == 0u && group.x < plan.tiles {
        open_tile(group.x);
    }
    let band = start_of(BANDS) + 4u * group.x;
    let span = pair(words[band + 1u]);
    let column = words[band];
    let pieces = start_of(PIECES) + vec2(words[band + 2u], words[band + 3u]);
    let outside = (0u - (work.rule.border & 1u)) ^ work.rule.background.x;
    let table = VALUE_STATES + column / plan.texels % plan.value_bits;
    // A software adapter ends loops after 65,535 iterations in all. With 255 states of 8 planes in 5 pieces, these
    // loops take 51,000.
    for (var top = first; top < span.y; top += GROUP * ROWS) {
        var rows = Rows();
        for (var piece = pieces.x; piece < pieces.y; piece += 3u) {
            let slot = words[piece];
            let source = pair(words[piece + 1u]);
            let place = pair(words[piece + 2u]);
            let columns = left_of(i32(place.x + place.y)) & ~left_of(i32(place.x));
            for (var at = start_of(table); at < start_of(table + 1u); at++) {
                let state = words[at];
                let inside = cells_in(select(slot, 0u, slot == ALL), source.y + top, state);
                @unroll for (var i = 0u; i < ROWS; i++) {
                    let cells = select(inside[i], vec4(select(0u, outside, state == 1u)), slot == ALL);
                    rows[i] |= cells_from(cells, cells, (source.x - place.x) & 127u) & columns;
                }
            }
        }
        @unroll for (var i = 0u; i < ROWS; i++) {
            if top + GROUP * i < span.y {
                textureStore(windows, vec2(span.x + top + GROUP * i, column), rows[i]);
            }
        }
    }
}
