// Counts the islands, or the clusters, that start in a tile. `host/counter` is `islands.wgsl` or `clusters.wgsl`.
//
// Each invocation scans one tile's envelope for cells that may be the first of an island or a cluster: those with no
// neighbour above or to the left. `count_at` then floods from the cell, and counts the result only if the cell really
// is its first, so nothing is counted twice.

#import search/shapes
#import search/shared
#import host/counter
#import host { GROUP, SIDE }

@compute @workgroup_size(GROUP)
fn count(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_off(id.x);
    if id.x >= atomicLoad(&report.ending_tiles) {
        return;
    }
    let place = lists.words[word(ENDING, id.x)];
    let start = start_of(tile_at(place), 1u);
    var above = vec2(0u);
    var firsts = 0u;
    var y = 0u;
    // This is a single loop so that invocations reach `count_at` together, whichever rows their cells are in.
    while atomicLoad(&soups[place / AREA].fallback_reason) == 0u && is_to_count(place / AREA) {
        for (; firsts == 0u && y < 24u; y++) {
            let row = cells[start + y / 4u][y % 4u];
            firsts = row & ~(spread(above.x | (above.y & FAR)) | (row << 1u) | ((row << 2u) & FAR));
            above = vec2(row, above.x);
        }
        if firsts == 0u {
            break;
        }
        count_at(place / AREA, square_of(place) * SIDE + vec2<i32>(vec2(firstTrailingBit(firsts) - 4u, y - 1u)));
        firsts &= firsts - 1u;
    }
}
